//! `--bench`: runs a script in every way, each in fresh processes, checks that they agree, and compares their times.
//!
//! The times are of whole processes, so start-up and compiling count. Progress goes to stderr and results to stdout.

mod input;
mod progress;
mod results;
mod settings;
mod trial;
mod ways;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;

use pyp::{Backend, Error, Exit, Options};

use super::arguments::Arguments;
use progress::{Progress, say};
use results::Results;
pub use settings::Settings;
use trial::{Ending, Judge, RUNS};
use ways::Way;

/// Fails only for a command line that makes no sense.
pub fn run(pyp: &Path, arguments: &Arguments, options: &Options, settings: &Settings) -> Result<Exit, Error> {
    let refuse = |why: &str| Error::Option(format!("--bench: {why}"));
    let script = ways::script(arguments);
    let script = script.ok_or_else(|| refuse("expected a script file, -c or -m, and no -i, to run many times"))?;
    if let pyp::Program::File(path) = &arguments.program {
        path.metadata().map_err(|error| refuse(&format!("cannot open '{}': {error}", path.display())))?;
    }
    if arguments.own_options.iter().any(|(name, _)| name == "explain" || name == "report") {
        return Err(refuse("--explain and --report describe one run; --export-json and --export-svg save the times"));
    }
    let mut ways = ways::of_pyp(pyp, arguments, options);
    let python = match &settings.python {
        Some(none) if none == "none" => None,
        Some(command) => Some(ways::of_python(command).map_err(|error| refuse(&error.to_string()))?),
        None => ways::of_python(&"python3".into()).ok(),
    };
    // Both may be very slow, and Python's time matters more.
    let before_interpreter =
        ways.iter().skip(1).take_while(|way| way.backend != Some(Backend::Interpreter)).count() + 1;
    ways.splice(before_interpreter..before_interpreter, python);
    Ok(compare(ways, &script, settings).unwrap_or_else(|error| {
        say(&format!("pyp: {error}\n"));
        Exit::Status(1)
    }))
}

fn compare(ways: Vec<Way>, script: &[OsString], settings: &Settings) -> io::Result<Exit> {
    let title = script.join(" ".as_ref()).to_string_lossy().replace('\n', " ");
    announce(&title, ways.len(), settings);
    let (mut judge, mut trials, count) = (Judge { settings, script, first: None }, Vec::new(), ways.len());
    let mut is_interrupted = false;
    for (index, way) in ways.into_iter().enumerate() {
        let progress = Progress::new(index, count, &way.name);
        let trial = judge.try_out(way, &progress)?;
        progress.finish(&trial.result());
        if let (Ending::Failed, Some((_, run))) = (&trial.ending, &judge.first) {
            say(&String::from_utf8_lossy(&run.stderr));
            if run.complaint().starts_with("EOFError") {
                say("pyp: every run gets the same input, from a pipe or from `< FILE`, and none from a terminal\n");
            }
            return Err(io::Error::other(format!(
                "the script failed with {}; --ignore-failure times it anyway",
                run.status
            )));
        }
        is_interrupted = trial.ending == Ending::Interrupted;
        trials.push(trial);
        if is_interrupted {
            break;
        }
    }

    let results = Results::new(title, trials, !settings.ignores_output);
    if results.has_times() {
        say("\n");
        // The reader may have left, and the files are still wanted.
        let _ = io::stdout().write_all(results.to_text().as_bytes());
        for (path, text) in [(&settings.json, results.to_json()), (&settings.svg, results.to_svg())] {
            if let Some(path) = path {
                let failure = |error| io::Error::other(format!("cannot write '{}': {error}", path.display()));
                std::fs::write(path, text).map_err(failure)?;
            }
        }
    } else if !is_interrupted {
        return Err(io::Error::other("no run finished within the time limit"));
    }
    Ok(if is_interrupted { Exit::Interrupted } else { Exit::Status((!results.agree()).into()) })
}

fn announce(title: &str, ways: usize, settings: &Settings) {
    let each = settings.runs.map_or(RUNS.1, Into::into).saturating_add(settings.warm_up.unwrap_or(1));
    let (most, plural) = (ways.saturating_mul(each), if ways > 1 { "s" } else { "" });
    say(&format!(
        "pyp will run `{title:.60}` many times: up to {most}, in {ways} way{plural}.\n\
         Whatever it writes or sends will happen each time. Ctrl-C stops, and shows the results so far.\n\n"
    ));
}
