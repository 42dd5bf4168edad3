//! Runs many programs in one process, and carries on past one that brings it down.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fmt, fs, iter};

use tempfile::TempDir;

use crate::{Backend, Outcome, Report, Running, Setup, first_difference};

pub const DRIVER: &str = include_str!("driver.py");
const END: &str = "<<< end of program >>>\n";

/// A last resort: the driver gives each program its own, shorter limit.
const LIMIT: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub enum Runner {
    Pyp(Setup),
    CPython(PathBuf),
}

pub struct Batch {
    /// Names and sources.
    pub programs: Vec<(String, String)>,
    folder: TempDir,
}

/// One program's run.
pub struct Ran {
    /// What it printed, or how the process died.
    pub output: Result<String, String>,
    /// `None` if the process wrote no report.
    pub tiers: Option<Tiers>,
}

#[derive(Clone, Copy)]
pub struct Tiers {
    pub compiled: bool,
    pub parallel: bool,
    pub lanes: bool,
}

impl Batch {
    pub fn new(programs: Vec<(String, String)>) -> Self {
        let batch = Self { programs, folder: tempfile::tempdir().expect("a temporary folder") };
        fs::write(batch.path("driver"), DRIVER).expect("a temporary file");
        for (name, source) in &batch.programs {
            fs::write(batch.path(name), source).expect("a temporary file");
        }
        batch
    }

    /// One result for each program, in order.
    pub fn run(&self, runner: &Runner) -> impl Iterator<Item = Ran> {
        let mut ready = VecDeque::new();
        (0..self.programs.len()).map(move |index| {
            if ready.is_empty() {
                ready = self.run_from(index, runner);
            }
            ready.pop_front().expect("a process gives at least one result")
        })
    }

    /// The results of one process, which ends early if a program crashes it.
    fn run_from(&self, first: usize, runner: &Runner) -> VecDeque<Ran> {
        let paths: Vec<_> = self.programs[first..].iter().map(|(name, _)| self.path(name)).collect();
        let arguments = iter::once(self.path("driver")).chain(paths.iter().cloned());
        let Outcome { process, report } = match runner {
            Runner::Pyp(setup) => setup.start(arguments).finish(LIMIT),
            Runner::CPython(python) => Outcome {
                process: Running::start(Command::new(python).arg("-I").args(arguments)).finish(LIMIT),
                report: Err("CPython writes no report".to_owned()),
            },
        };
        let outputs = process.stdout.split_inclusive(END).filter_map(|output| output.strip_suffix(END));
        let tiers = |path| report.as_ref().ok().map(|report| Tiers::of(report, path));
        let mut results: VecDeque<_> = outputs
            .zip(&paths)
            .map(|(output, path)| Ran { output: Ok(output.to_owned()), tiers: tiers(path) })
            .collect();
        if !process.succeeded() || results.len() < paths.len() {
            // A crash at exit is laid on the last program.
            results.truncate(paths.len() - 1);
            results.push_back(Ran { output: Err(process.to_string()), tiers: None });
        }
        results
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(format!("{name}.py"))
    }
}

impl Ran {
    /// What is wrong with this run, if anything.
    pub fn fault(&self, expected: &str) -> Option<String> {
        match &self.output {
            Ok(output) => first_difference(expected, output).map(|at| format!("differs from the interpreter: {at}")),
            Err(crash) => Some(crash.clone()),
        }
    }
}

impl Tiers {
    fn of(report: &Report, file: &Path) -> Self {
        Self {
            compiled: report.compiled(file),
            parallel: report.entries_in(file).any(|entry| entry.parallel && entry.backend == Backend::Threads),
            lanes: report.entries_in(file).any(|entry| entry.lanes > 0),
        }
    }
}

impl fmt::Display for Runner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pyp(setup) => setup.fmt(f),
            Self::CPython(path) => path.display().fmt(f),
        }
    }
}
