//! Runs the script one way, as often as it should be, and compares each run with the very first.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::time::Duration;

use pyp::Backend;
use pyp_measure::process::{self, Finished};
use pyp_measure::{Seconds, Summary};
use serde_json::Value;

use super::progress::Progress;
use super::ways::Way;
use super::{Settings, input};

/// The runs of one way, unless `--runs` says otherwise: as many as fit in these seconds, within these bounds.
const BUDGET: f64 = 3.0;
pub const RUNS: (usize, usize) = (3, 10);
/// From these many seconds, a first run is no mere warm-up, and then it is the only one.
const LONG: f64 = 1.0;
const VERY_LONG: f64 = 10.0;
/// Without `--time-limit`, a run may take this long, or this many times as long as the very first.
const PATIENCE: (f64, f64) = (20.0, 10.0);

pub struct Trial {
    pub way: Way,
    /// Of each counted run.
    pub seconds: Vec<f64>,
    pub cpu_seconds: Vec<f64>,
    pub ending: Ending,
    /// How the first run that was unlike the very first differed from it.
    pub difference: Option<String>,
    /// How the output of its own runs differed.
    pub variation: Option<String>,
    /// The back end was forced, yet had most of the work of no loop or function.
    pub is_idle: bool,
    /// The name of the GPU that `gpu` used.
    pub adapter: Option<String>,
}

#[derive(PartialEq)]
pub enum Ending {
    Complete,
    /// A run was stopped after these many seconds.
    Stopped(f64),
    /// A Python that lacks a module or some syntax, with its complaint.
    Unable(String),
    /// The very first run failed, so there is nothing to time.
    Failed,
    Interrupted,
}

pub struct Judge<'a> {
    pub settings: &'a Settings,
    pub script: &'a [OsString],
    /// The first run that finished, and the name of its way.
    pub first: Option<(String, Finished)>,
}

impl Judge<'_> {
    pub fn try_out(&mut self, way: Way, progress: &Progress) -> io::Result<Trial> {
        let (seconds, cpu_seconds, ending) = (Vec::new(), Vec::new(), Ending::Complete);
        let mut trial = Trial {
            way,
            seconds,
            cpu_seconds,
            ending,
            difference: None,
            variation: None,
            is_idle: false,
            adapter: None,
        };
        trial.ending = match self.repeat(&mut trial, progress) {
            Err(error) if error.kind() == io::ErrorKind::TimedOut => Ending::Stopped(self.limit().as_secs_f64()),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => Ending::Interrupted,
            ending => ending?,
        };
        Ok(trial)
    }

    fn repeat(&mut self, trial: &mut Trial, progress: &Progress) -> io::Result<Ending> {
        // A back end that cannot take a loop leaves it to the next one down, which its times alone would not show.
        let folder = tempfile::tempdir()?;
        let report = folder.path().join("report.json");
        let may_idle = trial.way.threads != Some(1)
            && trial
                .way
                .backend
                .is_some_and(|it| ![Backend::Auto, Backend::Interpreter, Backend::Native].contains(&it));
        let first = self.run(&trial.way, may_idle.then_some(&report), || progress.show(0, None))?;
        if let Some(entries) = trial.way.backend.and_then(|it| entries_on(it, &report)) {
            trial.is_idle = entries.is_empty();
            trial.adapter = entries.iter().find_map(|entry| Some(entry["adapter"].as_str()?.to_owned()));
        }

        let complaint = first.complaint();
        let lacks = ["ModuleNotFoundError", "ImportError", "SyntaxError"].iter().any(|it| complaint.starts_with(it));
        let differs = self.first.as_ref().is_some_and(|(_, other)| other.status != first.status);
        if trial.way.backend.is_none() && lacks && differs {
            return Ok(Ending::Unable(complaint));
        }
        let (warm_up, runs) = self.plan(first.seconds);
        let (planned, printed) = (warm_up.saturating_add(runs), first.stdout.clone());
        let fails = self.first.is_none() && !first.status.success() && !self.settings.ignores_failure;
        self.count(trial, first, warm_up == 0 && !fails);
        if fails {
            return Ok(Ending::Failed);
        }
        for done in 1..planned {
            let run = self.run(&trial.way, None, || progress.show(done, Some(planned)))?;
            if trial.variation.is_none() && !self.settings.ignores_output {
                trial.variation = unlike("its own first run", &printed, &run.stdout);
            }
            self.count(trial, run, done >= warm_up);
        }
        Ok(Ending::Complete)
    }

    fn run(&self, way: &Way, report: Option<&Path>, show: impl Fn()) -> io::Result<Finished> {
        let mut command = way.command();
        command.args(report.iter().flat_map(|path| ["--report".as_ref(), path.as_os_str()]));
        command.args(self.script).stdin(input::replay()?);
        show();
        process::run(&mut command, self.limit(), show)
    }

    /// How many runs to leave out, and how many to count, if the first took this long.
    fn plan(&self, seconds: f64) -> (usize, usize) {
        let fitting = if seconds < VERY_LONG { ((BUDGET / seconds) as usize).clamp(RUNS.0, RUNS.1) } else { 1 };
        (self.settings.warm_up.unwrap_or((seconds < LONG).into()), self.settings.runs.map_or(fitting, Into::into))
    }

    fn limit(&self) -> Duration {
        let patience = |(_, first): &(_, Finished)| PATIENCE.0.max((PATIENCE.1 * first.seconds).ceil());
        let own = self.first.as_ref().map(patience).map_or(Duration::MAX, Duration::from_secs_f64);
        self.settings.limit.unwrap_or(own)
    }

    fn count(&mut self, trial: &mut Trial, run: Finished, is_timed: bool) {
        trial.seconds.extend(is_timed.then_some(run.seconds));
        trial.cpu_seconds.extend(is_timed.then_some(run.cpu_seconds));
        let Some((name, first)) = &self.first else { return self.first = Some((trial.way.name.clone(), run)) };
        if trial.difference.is_none() {
            let other = if *name == trial.way.name { "its own first run" } else { name };
            trial.difference = if run.status != first.status {
                let (status, expected) = (run.status, first.status);
                let complaint = Some(run.complaint()).filter(|it| !it.is_empty());
                let complaint = complaint.map_or(String::new(), |it| format!("\n    {it:.200}"));
                Some(format!("ended with {status}, and {other} with {expected}{complaint}"))
            } else {
                unlike(other, &first.stdout, &run.stdout).filter(|_| !self.settings.ignores_output)
            };
        }
    }
}

impl Trial {
    /// `None` if a run was stopped, since the others would then flatter it.
    pub fn summary(&self) -> Option<Summary> {
        Summary::of(&self.seconds).filter(|_| !matches!(self.ending, Ending::Stopped(_)))
    }

    /// Its name, with a warning if its time is really a lower back end's.
    pub fn label(&self) -> String {
        format!("{}{}", self.way.name, if self.is_idle { " (unused)" } else { "" })
    }

    /// How it went, in a few words.
    pub fn result(&self) -> String {
        match (&self.ending, self.summary()) {
            (Ending::Stopped(limit), _) => format!("stopped after {}", Seconds(*limit)),
            (Ending::Unable(_), _) => "cannot run it".to_owned(),
            (Ending::Failed, _) => "failed".to_owned(),
            (Ending::Complete, Some(Summary { median, .. })) => {
                format!("{}{}", Seconds(median), if self.difference.is_some() { ", but it differs" } else { "" })
            }
            _ => "interrupted".to_owned(),
        }
    }
}

/// The report's loops and functions that ran on a back end. `None` if the script ended before it could be written.
fn entries_on(backend: Backend, report: &Path) -> Option<Vec<Value>> {
    let report: Value = serde_json::from_slice(&std::fs::read(report).ok()?).ok()?;
    let entries = report["loops"].as_array()?.iter().chain(report["functions"].as_array()?);
    Some(entries.filter(|entry| entry["backend"] == backend.to_string()).cloned().collect())
}

/// Says where the output `its` parts from `theirs`, which `other` printed.
fn unlike(other: &str, theirs: &[u8], its: &[u8]) -> Option<String> {
    let (number, [theirs, its]) = first_difference(theirs, its)?;
    Some(format!("differs from {other} on line {number} of its output:\n    - {theirs}\n    + {its}"))
}

/// The number of the first line that is not the same in both, and the part of each where they part.
fn first_difference(one: &[u8], other: &[u8]) -> Option<(usize, [String; 2])> {
    const CONTEXT: usize = 40;
    let same = (one != other).then(|| one.iter().zip(other).take_while(|(a, b)| a == b).count())?;
    let line = one[..same].iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
    let start = line.max(same.saturating_sub(CONTEXT));
    let excerpt = |output: &[u8]| match &output[start..output.len().min(same + CONTEXT)] {
        [] => "(no more output)".to_owned(),
        // Quoted, so that spaces and control characters show.
        rest => format!("{:?}", String::from_utf8_lossy(rest).split_inclusive('\n').next().unwrap_or_default()),
    };
    Some((one[..same].iter().filter(|&&byte| byte == b'\n').count() + 1, [one, other].map(excerpt)))
}
