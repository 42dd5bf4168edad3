//! What was done with each hot loop, and why: for `--explain` and `--report`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

use pyp_analyzer::kernel::Refusal;
use pyp_backends::{CompileError, KernelStats};
use pyp_lifter::{Author, Spot};
use rustpython_vm::VirtualMachine;
use serde::Serialize;

use crate::Settings;
use crate::site::Reason;
use crate::version::{Compiled, Failure};
use crate::world::{World, file_name};

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub loops: Vec<Entry>,
    /// Functions that were compiled from their start.
    pub functions: Vec<Entry>,
}

#[derive(Debug, Serialize)]
pub struct Entry {
    pub file: String,
    pub line: u32,
    /// Where most of its work ran.
    pub backend: Tier,
    /// Each time its iterations were analysed, they were shown to be independent.
    pub parallel: bool,
    pub reason: String,
    /// The time in its kernel, or else in the compiled region that holds it.
    pub seconds: f64,
    /// How many iterations one vector instruction serves, or 0.
    pub lanes: u32,
    /// How it was run, if only part of it was parallel.
    pub schedule: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Tier {
    Interpreter,
    Native,
    Threads,
}

/// Where a loop or a function is in the source.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label {
    file: String,
    line: u32,
    /// Tells apart loops on one line.
    spot: (u32, u32),
    is_function: bool,
}

impl Label {
    /// `None` in the prelude.
    pub fn of(spot: Spot, world: &mut World, vm: &VirtualMachine) -> Option<Label> {
        let code = world.decoded(spot.code, vm);
        let object = world.object(spot.code).filter(|_| code.author != Author::Prelude)?;
        let is_function = code.start() == spot.pc && code.loop_at(spot.pc).is_none();
        let line =
            if is_function { object.first_line_number.map_or(0, |line| line.get() as u32) } else { code.line(spot.pc) };
        Some(Label { file: file_name(object), line, spot: (spot.code.0, spot.pc), is_function })
    }
}

/// Gathers the facts, over all the regions that a loop has been part of.
pub struct Journal {
    /// Without this, nothing is kept.
    enabled: bool,
    strict: bool,
    /// Loops are cut short at random, so an analysis sees only part of one and shows nothing of the whole.
    stressed: bool,
    facts: BTreeMap<Label, Facts>,
}

#[derive(Default)]
struct Facts {
    compiled: bool,
    unrolled: bool,
    time: Duration,
    refusal: Option<Refusal>,
    kernel: Option<KernelStats>,
    split: bool,
    /// A chunk failed on a path that was not analysed.
    doubted: bool,
    /// The line of the parallel loop that ran it, and whether that had threads.
    inside: Option<(u32, bool)>,
    lanes: u32,
    given_up: Option<Reason>,
}

impl Journal {
    pub fn new(settings: &Settings) -> Self {
        Self {
            enabled: settings.reports,
            strict: settings.strict,
            stressed: settings.stress.is_some(),
            facts: BTreeMap::new(),
        }
    }

    /// A fault of the compiler's own. The program goes on without it, unless it is being tested.
    pub fn bug(&self, failure: &dyn std::fmt::Display) {
        if self.strict {
            eprintln!("pyp: internal error: {failure}");
            std::process::abort();
        }
    }

    pub fn give_up(&mut self, label: Option<Label>, reason: &Reason) {
        if let Some(label) = label.filter(|label| self.enabled && !label.is_function) {
            self.facts.entry(label).or_default().given_up = Some(reason.clone());
        }
    }

    pub fn record(&mut self, compiled: &Compiled) {
        let stats: Vec<_> = compiled.program.kernels().collect();
        let errors = stats.iter().filter_map(|stats| stats.error.clone()).map(Failure::Compile);
        errors.filter(Failure::is_a_bug).for_each(|failure| self.bug(&failure));
        if !self.enabled || compiled.entries == 0 {
            return;
        }
        let unrolled = compiled
            .region
            .loops
            .iter()
            .zip(&compiled.labels)
            .filter(|(source, _)| source.unrolled)
            .map(|(_, label)| label);
        for label in unrolled.flatten().chain(compiled.entry.iter().filter(|label| label.is_function)) {
            let facts = self.facts.entry(label.clone()).or_default();
            (facts.compiled, facts.unrolled, facts.time) = (true, true, facts.time + compiled.time);
        }
        let mut timed = Vec::new();
        for verdict in &compiled.verdicts {
            let label_of = |source: u32| compiled.labels[source as usize].as_ref();
            let outer = std::iter::successors(verdict.parent, |&kernel| compiled.verdict_of(kernel).parent)
                .filter(|&kernel| stats[kernel].trips > 0)
                .last();
            let Some(label) =
                label_of(verdict.source).filter(|_| outer.is_some() || compiled.program.has_reached(verdict.source))
            else {
                continue;
            };
            let facts = self.facts.entry(label.clone()).or_default();
            facts.compiled = true;
            if !timed.contains(&label) {
                timed.push(label);
                facts.time += outer.map_or(compiled.time, |outer| stats[outer].time);
            }
            for (loops, lanes) in stats.iter().filter_map(|stats| stats.lanes.as_ref()) {
                facts.lanes = if loops.contains(&verdict.source) { *lanes } else { facts.lanes };
            }
            if let Some(outer) = outer {
                let line = label_of(compiled.verdict_of(outer).source).map_or(label.line, |label| label.line);
                facts.inside = facts.inside.max(Some((line, stats[outer].is_mostly_threaded())));
            }
            match verdict.kernel {
                Err(refusal) => facts.refusal = Some(refusal),
                Ok(kernel) => {
                    facts.split |= verdict.split;
                    facts.doubted |= self.stressed || verdict.speculative && stats[kernel].failures > 0;
                    facts.kernel.get_or_insert_default().add(stats[kernel]);
                }
            }
        }
    }

    pub fn report(&self) -> Report {
        let entries = |functions| {
            self.facts
                .iter()
                .filter(move |(label, _)| label.is_function == functions)
                .map(|(label, facts)| facts.entry(label))
        };
        Report { loops: entries(false).collect(), functions: entries(true).collect() }
    }
}

impl Facts {
    fn entry(&self, label: &Label) -> Entry {
        let ran = self.kernel.as_ref().filter(|kernel| kernel.trips > 0);
        let backend = match self.inside {
            _ if ran.is_some_and(KernelStats::is_mostly_threaded) => Tier::Threads,
            Some((_, true)) => Tier::Threads,
            _ if ran.is_some() || self.inside.is_some() || self.compiled && self.given_up.is_none() => Tier::Native,
            _ => Tier::Interpreter,
        };
        let shown = |kernel: &KernelStats| kernel.analysed > 0 && kernel.shortest_run.is_none();
        let parallel =
            self.kernel.as_ref().is_some_and(shown) && self.refusal.is_none() && !self.split && !self.doubted;
        let schedule = ran.and_then(|kernel| match kernel.shortest_run {
            _ if self.split => Some("a recurrence runs in order, after the rest has run in parallel".to_owned()),
            Some(_) => Some("runs of independent iterations, one after another".to_owned()),
            None => None,
        });
        let mut reason = if label.is_function { "compiled from its start".to_owned() } else { self.reason(backend) };
        if let Some(error) = self.kernel.as_ref().and_then(|kernel| kernel.error.as_ref()) {
            let _ = write!(
                reason,
                "; {error}{}",
                if matches!(error, CompileError::NoLlvm) { ", so Cranelift compiled it, without vectors" } else { "" }
            );
        }
        let seconds = ran.map_or(self.time, |kernel| kernel.time).as_secs_f64();
        Entry {
            file: label.file.clone(),
            line: label.line,
            backend,
            parallel,
            reason,
            seconds,
            lanes: self.lanes,
            schedule,
        }
    }

    fn reason(&self, backend: Tier) -> String {
        match (&self.given_up, &self.kernel, self.inside) {
            (Some(reason), ..) if backend == Tier::Interpreter => reason.to_string(),
            (_, kernel, Some((line, _))) if kernel.as_ref().is_none_or(|it| it.trips == 0) => {
                format!("runs inside the parallel loop on line {line}")
            }
            (_, None, _) => {
                self.refusal.map_or_else(|| "unrolled".to_owned(), |refusal| format!("in order, because {refusal}"))
            }
            (_, Some(kernel), _) => match kernel.shortest_run {
                _ if kernel.analysed == 0 => "in order, because it is too little work to pay for threads".to_owned(),
                Some(0) => "in order, because it reads a list that it appends to".to_owned(),
                Some(run) => format!("an iteration may use an element that one {run} earlier wrote or read"),
                None if let Some(refusal) = self.refusal => {
                    format!("independent at times, and at others in order, because {refusal}")
                }
                None if self.doubted => {
                    "independent, but for some iterations that needed the interpreter's objects".to_owned()
                }
                None if self.split => "part of each iteration depends on the one before".to_owned(),
                None if kernel.unprofitable => "independent, but it measured faster in order".to_owned(),
                None if kernel.failures > 0 => {
                    "independent, up to an iteration that left the loop or raised".to_owned()
                }
                None => "its iterations are independent".to_owned(),
            },
        }
    }
}

impl Report {
    pub fn to_json(&self) -> String {
        format!("{:#}\n", serde_json::json!({ "version": 1, "loops": self.loops, "functions": self.functions }))
    }

    /// One line for each loop.
    pub fn explain(&self) -> String {
        if self.loops.is_empty() {
            return "pyp: no loop was hot enough to compile\n".to_owned();
        }
        self.loops.iter().fold(String::new(), |mut text, entry| {
            let lanes = if entry.lanes > 0 { format!(", {} lanes", entry.lanes) } else { String::new() };
            let Entry { file, line, backend, seconds, reason, .. } = entry;
            let _ = writeln!(text, "{file}:{line}: {backend}{lanes}, {seconds:.3} s: {reason}");
            text
        })
    }
}
