//! The ways to run a script: pyp's back ends at each number of threads, and Python.

use std::ffi::OsString;
use std::io;
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use pyp::{Backend, Options, Program};
use pyp_measure::process;
use strum::VariantNames;

use crate::cli::arguments::Arguments;

/// Beyond this many threads, their number doubles from one way to the next.
const EVERY_COUNT: usize = 8;

pub struct Way {
    /// As in `threads, 2 threads`.
    pub name: String,
    /// `None` for Python.
    pub backend: Option<Backend>,
    pub threads: Option<usize>,
    program: OsString,
    options: Vec<OsString>,
}

/// The fastest come first, as far as that can be told, so that the others can be given a time limit.
pub fn of_pyp(pyp: &Path, arguments: &Arguments, options: &Options) -> Vec<Way> {
    let most = options.threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let is_chosen = arguments.own_options.iter().any(|(name, _)| name == "backend");
    let all = Backend::VARIANTS.iter().filter_map(|name| name.parse().ok());
    let mut backends: Vec<Backend> = all.filter(|&backend| !is_chosen || backend == options.backend).collect();
    backends.sort_by_key(|&backend| backend == Backend::Interpreter);

    let passed_on = arguments.own_options.iter().filter(|(name, _)| !["backend", "threads"].contains(&&**name));
    let passed_on = passed_on.map(|(name, value)| OsString::from_iter([format!("--{name}=").into(), value.clone()]));
    let way = |backend: Backend, threads: Option<usize>| Way {
        name: match threads {
            Some(threads) => format!("{backend}, {threads} thread{}", if threads > 1 { "s" } else { "" }),
            None => backend.to_string(),
        },
        backend: Some(backend),
        threads,
        program: pyp.into(),
        options: [format!("--backend={backend}"), format!("--threads={}", threads.unwrap_or(most))]
            .into_iter()
            .map(OsString::from)
            .chain(passed_on.clone())
            .collect(),
    };
    let ways = backends.into_iter().flat_map(|backend| match backend {
        Backend::Auto | Backend::Threads => counts(most).into_iter().rev().map(|it| way(backend, Some(it))).collect(),
        _ => vec![way(backend, None)],
    });
    ways.collect()
}

/// Asks a Python what it is, and where: a shim such as pyenv's would add its own time to every run.
pub fn of_python(command: &OsString) -> io::Result<Way> {
    const QUESTION: &str = "import platform as p, sys; \
        print(p.python_implementation() + ' ' + p.python_version() + ':' + sys.executable)";
    let mut asking = Command::new(command);
    asking.args(["-I", "-c", QUESTION]).stdin(Stdio::null());
    let answer = process::run(&mut asking, Duration::from_secs(60), || ())?;
    match String::from_utf8_lossy(&answer.stdout).trim_end().split_once(':') {
        Some((name, path)) if answer.status.success() => {
            // Without `PATH`, it does not know.
            let program = if path.is_empty() { command.clone() } else { path.into() };
            Ok(Way { name: name.to_owned(), backend: None, threads: None, program, options: Vec::new() })
        }
        _ => Err(io::Error::other(format!("{} does not answer as Python 3 does", command.display()))),
    }
}

/// Python's options, the program and its arguments. `None` if the program cannot be run twice.
pub fn script(arguments: &Arguments) -> Option<Vec<OsString>> {
    let mut words: Vec<OsString> = arguments.switches.iter().map(|switch| format!("-{switch}").into()).collect();
    words.extend(arguments.warnings.iter().map(|filter| format!("-W{filter}").into()));
    words.extend(arguments.x_options.iter().map(|(name, value)| match value {
        Some(value) => format!("-X{name}={value}").into(),
        None => format!("-X{name}").into(),
    }));
    let name = arguments.argv[0].clone();
    match &arguments.program {
        _ if arguments.has('i') => return None,
        Program::Code(text) | Program::Module(text) => words.extend([name, text.clone()]),
        Program::File(path) | Program::FileAfterFirstLine(path)
            if path.is_file() || path.is_dir() || !path.exists() =>
        {
            words.extend(name.as_encoded_bytes().starts_with(b"-").then(|| "--".into()).into_iter().chain([name]));
        }
        _ => return None,
    }
    words.extend_from_slice(&arguments.argv[1..]);
    Some(words)
}

impl Way {
    /// All but the script.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.options).env_remove("PYP_EXPLAIN").env_remove("PYP_REPORT");
        command
    }
}

fn counts(most: usize) -> Vec<usize> {
    let next = |&count: &usize| if count < EVERY_COUNT { Some(count + 1) } else { count.checked_mul(2) };
    std::iter::successors(Some(1), next).take_while(|&count| count < most).chain([most]).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn thread_counts_start_at_one_and_end_at_the_most() {
        assert_eq!(super::counts(1), [1]);
        assert_eq!(super::counts(3), [1, 2, 3]);
        assert_eq!(super::counts(48), [1, 2, 3, 4, 5, 6, 7, 8, 16, 32, 48]);
    }
}
