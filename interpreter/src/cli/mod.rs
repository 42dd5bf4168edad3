//! Turns the command line and the environment into a [`Builder`] and a program, and runs it.

mod arguments;
mod bench;
mod calibrate;
mod python_settings;
mod ranks;

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use pyp::{Builder, Error, Exit, Options};

use arguments::{Arguments, Request};

/// The status for a command line that makes no sense, as with `python`.
const USAGE: Exit = Exit::Status(2);

pub fn run() -> Exit {
    let outcome = try_run();
    pyp_backends::cluster::disband();
    match outcome {
        Ok(exit) => exit,
        Err(Error::Exit(status)) => Exit::Status(status),
        Err(Error::Option(problem)) => {
            let _ = writeln!(io::stderr(), "pyp: {problem}\nTry 'pyp --help' for more information.");
            USAGE
        }
        Err(failure) => {
            let _ = writeln!(io::stderr(), "pyp: {failure}");
            Exit::Status(1)
        }
    }
}

fn try_run() -> Result<Exit, Error> {
    let text = match arguments::parse().map_err(|error| Error::Option(error.to_string()))? {
        Request::Run(arguments) => {
            let mut options = own_options(&arguments)?;
            if !ranks::take_place(&mut options)? {
                return Ok(Exit::Status(0));
            }
            return Ok(configure(&arguments, options)?.build()?.run_main(arguments.program));
        }
        Request::Bench(arguments, settings) => {
            let pyp = executable().ok_or_else(|| Error::Option("--bench: cannot find this command".to_owned()))?;
            return bench::run(&pyp, &arguments, &own_options(&arguments)?, &settings);
        }
        Request::Help if std::env::args_os().any(|word| word == "--bench") => include_str!("bench/help.txt").to_owned(),
        Request::Calibrate => return Ok(calibrate::run()),
        Request::Help => include_str!("help.txt").to_owned(),
        Request::Version => pyp::version() + "\n",
    };
    // The reader may have left, as in `pyp --help | head -1`.
    let _ = io::stdout().write_all(text.as_bytes());
    Ok(Exit::Status(0))
}

fn configure(arguments: &Arguments, options: Options) -> Result<Builder, Error> {
    let settings = python_settings::read(arguments).map_err(Error::Option)?;
    let mut builder = Builder::new().options(options).argv(&arguments.argv);
    if let Some(folders) = arguments.variable("PYTHONPATH") {
        builder = env::split_paths(&folders).fold(builder, Builder::path);
    }
    let prefix = arguments.x_option("pycache_prefix").flatten().map(Into::into);
    if let Some(prefix) = prefix.or_else(|| arguments.variable("PYTHONPYCACHEPREFIX")) {
        builder = builder.pycache_prefix(prefix);
    }
    builder = match arguments.variable("PYP_PYTHON") {
        Some(python) => builder.companion_python(python),
        None => builder.companion(true),
    };
    let executable = executable();
    let home = executable.as_deref().and_then(|command| command.ancestors().nth(2)).map(Path::to_owned);
    let active = arguments.variable("VIRTUAL_ENV").map(PathBuf::from);
    if let Some(environment) = [home, active].into_iter().flatten().find(|folder| folder.join("pyvenv.cfg").is_file()) {
        builder = builder.virtual_env(environment);
    }
    if let Some(executable) = executable {
        builder = builder.executable(executable);
    }
    Ok(builder.python(|defaults| *defaults = settings))
}

fn own_options(arguments: &Arguments) -> Result<Options, Error> {
    let mut options = if arguments.ignores_environment() { Options::default() } else { Options::from_env()? };
    for (name, value) in &arguments.own_options {
        options.set(name, value).map_err(|error| Error::Option(format!("--{name}: {error}")))?;
    }
    // A child started through `sys.executable` would inherit the variable and overwrite this run's report.
    // SAFETY: no other thread has been started yet.
    unsafe { env::remove_var("PYP_REPORT") };
    Ok(options)
}

/// This command's path as it was called, so that a link in a virtual environment stays one.
fn executable() -> Option<PathBuf> {
    let real = env::current_exe().and_then(|path| path.canonicalize()).ok()?;
    let called = PathBuf::from(env::args_os().next().unwrap_or_default());
    let folders = match called.components().count() {
        1 => env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect(),
        _ => vec![PathBuf::new()],
    };
    let mut candidates = folders.iter().filter_map(|folder| std::path::absolute(folder.join(&called)).ok());
    Some(candidates.find(|path| path.canonicalize().is_ok_and(|target| target == real)).unwrap_or(real))
}
