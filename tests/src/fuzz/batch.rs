//! Runs many programs in one process, and carries on past one that brings it down.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fmt, fs, iter};

use tempfile::TempDir;

use crate::{Backend, Entry, Outcome, Report, Running, Setup, first_difference};

pub const DRIVER: &str = include_str!("driver.py");
pub const TRACER: &str = include_str!("trace.py");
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
    /// What a trace says against a loop that the report calls parallel.
    pub refuted: Option<String>,
}

#[derive(Clone)]
pub struct Tiers {
    pub compiled: bool,
    pub parallel: bool,
    pub lanes: bool,
    pub gpu: bool,
    /// The parts of its loops' plans, without their numbers.
    pub plans: BTreeSet<String>,
    /// The lines whose loops are all called parallel, as the tracer takes them.
    pub claims: Vec<String>,
}

impl Batch {
    pub fn new(programs: Vec<(String, String)>) -> Self {
        let batch = Self { programs, folder: tempfile::tempdir().expect("a temporary folder") };
        fs::write(batch.path("driver"), DRIVER).expect("a temporary file");
        fs::write(batch.path("trace_loops"), TRACER).expect("a temporary file");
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
            .map(|(output, path)| Ran { output: Ok(output.to_owned()), tiers: tiers(path), refuted: None })
            .collect();
        if !process.succeeded() || results.len() < paths.len() {
            // A crash at exit is laid on the last program.
            results.truncate(paths.len() - 1);
            results.push_back(Ran { output: Err(process.to_string()), tiers: None, refuted: None });
        }
        // Under the other back ends, the cost model decides which entries are analysed.
        if matches!(runner, Runner::Pyp(setup) if setup.has_threads()) {
            self.trace(results.iter_mut().zip(&paths));
        }
        results
    }

    /// Checks the verdicts of these runs against what their programs read and write in the interpreter.
    fn trace<'a>(&self, runs: impl Iterator<Item = (&'a mut Ran, &'a PathBuf)>) {
        let request = |(ran, path): (&'a mut Ran, &PathBuf)| {
            let claims = &ran.tiers.as_ref().filter(|tiers| !tiers.claims.is_empty())?.claims;
            Some((PathBuf::from(format!("{}:{}", path.display(), claims.join(","))), ran))
        };
        let (arguments, runs): (Vec<_>, Vec<_>) = runs.filter_map(request).unzip();
        if runs.is_empty() {
            return;
        }
        let process =
            Setup::INTERPRETER.start(iter::once(self.path("trace_loops")).chain(arguments)).finish(LIMIT).process;
        let failure = format!("the tracer failed: {process}");
        for (ran, answer) in runs.into_iter().zip(process.stdout.lines().chain([&*failure])) {
            ran.refuted = (!answer.is_empty()).then(|| answer.to_owned());
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(format!("{name}.py"))
    }
}

impl Ran {
    /// What is wrong with this run, if anything.
    pub fn fault(&self, expected: &str) -> Option<String> {
        match &self.output {
            Ok(output) => first_difference(expected, output)
                .map(|at| format!("differs from the interpreter: {at}"))
                .or_else(|| self.refuted.clone()),
            Err(crash) => Some(crash.clone()),
        }
    }
}

impl Tiers {
    fn of(report: &Report, file: &Path) -> Self {
        let loops = || report.loops.iter().filter(|entry| entry.is_in(file));
        let claim = |entry: &Entry| {
            let has_copies = entry.plan().any(|part| part.starts_with("private"));
            let has_folds = entry.plan().any(|part| part == "associative fold");
            format!("{}{}{}", entry.line, if has_copies { "+" } else { "" }, if has_folds { "*" } else { "" })
        };
        // A verdict says nothing of the entries that ran in the kernel of another loop.
        let is_whole = |entry: &Entry| entry.parallel && !entry.reason.contains("part of the loop on");
        let is_claim = |entry: &&Entry| loops().all(|other| other.line != entry.line || is_whole(other));
        let unnumbered =
            |part: &str| part.replace(|it: char| it.is_ascii_digit(), "").trim_end_matches("of ").trim().to_owned();
        Self {
            plans: loops().flat_map(Entry::plan).map(unnumbered).collect(),
            claims: loops().filter(is_claim).map(claim).collect(),
            compiled: report.compiled(file),
            parallel: report.entries_in(file).any(|entry| entry.parallel && entry.backend == Backend::Threads),
            gpu: report.entries_in(file).any(|entry| entry.backend == Backend::Gpu),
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
