//! Gathers the facts about each loop, over all the regions that it has been part of.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use pyp_backends::KernelStats;
use pyp_lifter::{Pattern, Profile, Spot};
use rustpython_vm::VirtualMachine;

use super::dependences::Sketch;
use super::functions::{self, Found, FunctionFacts};
use super::listings::{Listing, Listings};
use super::obstacle::{Obstacle, Voice};
use super::plan::Part;
use super::source::{Label, Place, Sources};
use super::{Clues, Report, wording};
use crate::Settings;
use crate::site::Reason;
use crate::version::{Compiled, Failure};
use crate::world::World;

/// A host may run new code for ever, so only this many entries outlive their code.
const MOST_GONE: usize = 1000;

#[derive(Clone)]
pub struct Journal {
    /// Without this, nothing is kept.
    enabled: bool,
    strict: bool,
    forced: bool,
    /// Loops are cut short at random, so an analysis sees only part of one and shows nothing of the whole.
    stressed: bool,
    start: Instant,
    facts: BTreeMap<Label, Facts>,
}

#[derive(Clone, Default)]
pub struct Facts {
    pub compiled: bool,
    pub time: Duration,
    /// It is a function, and has the time of a region that began outside it.
    pub has_callers_time: bool,
    pub kernel: Option<KernelStats>,
    pub refused: bool,
    pub split: bool,
    /// A chunk failed on a path that was not analysed.
    pub doubted: bool,
    writes: bool,
    /// What refused it a kernel or split it, and the shortest dependence that its kernels met.
    pub obstacle: Option<Obstacle>,
    pub dependence: Option<Obstacle>,
    /// What its kernel would fail for, and where an iteration was left to the interpreter.
    pub risk: Option<Obstacle>,
    pub departure: Option<Obstacle>,
    pub commits: Vec<Part>,
    /// These are from the region in which it had the most time, which was this much.
    pub sketch: Option<Sketch>,
    pub listings: Vec<Listing>,
    longest: Duration,
    pub inside: Option<Outer>,
    /// As part of that, its iterations had the GPU's threads too.
    pub is_spread: bool,
    /// A loop inside it ran on threads or on the GPU.
    pub holds_threads: bool,
    pub lanes: u32,
    /// What kind of pipeline it is, if any.
    pub patterns: BTreeSet<Pattern>,
    pub given_up: Option<(Reason, Option<Place>)>,
    pub function: FunctionFacts,
}

/// The loop whose kernel ran another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Outer {
    pub is_on_gpu: bool,
    pub has_threads: bool,
    pub line: u32,
}

impl Journal {
    pub fn new(settings: &Settings) -> Self {
        Self {
            enabled: settings.reports,
            strict: settings.strict,
            forced: settings.forced,
            stressed: settings.stress.is_some(),
            start: Instant::now(),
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

    pub fn give_up(&mut self, spot: Spot, reason: &Reason, world: &mut World, vm: &VirtualMachine) {
        if let Some(label) = Label::of(spot, world, vm).filter(|label| self.enabled && !label.is_function) {
            let place = if let Reason::HandsBack(cause) = reason { Place::of(&[cause.spot], world, vm) } else { None };
            self.facts.entry(label).or_default().given_up = Some((reason.clone(), place));
        }
    }

    pub fn record(&mut self, compiled: &Compiled) {
        let stats: Vec<_> = compiled.program.kernels().collect();
        let errors = stats.iter().filter_map(|stats| stats.error.clone()).map(Failure::Compile);
        errors.filter(Failure::is_a_bug).for_each(|failure| self.bug(&failure));
        let Some(clues) = compiled.clues.as_ref().filter(|_| compiled.entries > 0) else { return };
        let listings = Listings::new(&compiled.region, &stats);
        let loops = compiled.region.loops.iter().zip(&clues.labels);
        let unrolled = loops.filter(|(source, _)| source.unrolled).filter_map(|(_, label)| label.as_ref());
        for label in unrolled.chain(clues.entry.iter().filter(|label| label.is_function)) {
            let facts = self.facts.entry(label.clone()).or_default();
            (facts.compiled, facts.time) = (true, facts.time + compiled.time);
            facts.show(compiled.time, None, listings.of(None));
        }
        self.record_loops(compiled, clues, &stats, &listings);
        for (source, label) in compiled.region.loops.iter().zip(&clues.labels) {
            if let Some(facts) = label.as_ref().and_then(|label| self.facts.get_mut(label)) {
                facts.patterns.extend(&source.patterns);
            }
        }
        self.record_functions(compiled, clues);
        for (&source, departure) in &clues.departures {
            if let Some(label) = &clues.labels[source as usize] {
                let facts = self.facts.entry(label.clone()).or_default();
                facts.compiled = true;
                facts.departure.get_or_insert_with(|| departure.clone());
            }
        }
    }

    /// Of the entries for code that is gone, forgets all but those with the most time.
    pub fn prune(&mut self, world: &World) {
        let gone = self.facts.iter().filter(|(label, _)| label.is_gone(world));
        let mut gone: Vec<_> = gone.map(|(label, facts)| (facts.time, label.clone())).collect();
        gone.sort_unstable();
        gone.iter().rev().skip(MOST_GONE).for_each(|(_, label)| _ = self.facts.remove(label));
    }

    /// Takes note of the recursive functions that a compilation has left to the interpreter.
    pub fn note_obstructions(&mut self, profile: &Profile, world: &mut World, vm: &VirtualMachine) {
        for (code, obstruction) in profile.obstructions().filter(|_| self.enabled) {
            if let Some(label) = functions::label(code, world, vm) {
                self.facts.entry(label).or_default().function.add_obstruction(obstruction, world, vm);
            }
        }
    }

    fn record_functions(&mut self, compiled: &Compiled, clues: &Clues) {
        for clue in &clues.functions {
            let labels = clue.loops.iter().filter_map(|&source| clues.labels[source as usize].as_ref());
            let loops = || labels.clone().filter_map(|label| self.facts.get(label));
            let has_threads = loops().filter_map(|it| it.kernel.as_ref()).any(KernelStats::is_mostly_threaded);
            let is_parallel = loops().any(Facts::is_parallel);
            let facts = self.facts.entry(clue.label.clone()).or_default();
            (facts.compiled, facts.time) = (true, facts.time.max(compiled.time));
            facts.has_callers_time |= clues.entry.as_ref() != Some(&clue.label);
            match clue.found {
                Found::Helper(index) => {
                    let (plan, stats) = compiled.program.forks(index).expect("the region has helpers");
                    facts.function.add_helper(plan, index, stats, self.forced);
                }
                Found::Skeleton(skeleton) => facts.function.add_loop(skeleton, has_threads, is_parallel),
            }
        }
    }

    fn record_loops(&mut self, compiled: &Compiled, clues: &Clues, stats: &[&KernelStats], listings: &Listings) {
        let label_of = |source: u32| clues.labels[source as usize].as_ref();
        let mut timed = Vec::new();
        for (index, (verdict, own)) in compiled.verdicts.iter().zip(&clues.loops).enumerate() {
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
            let runner = outer.or(verdict.kernel.ok());
            let time = runner.map(|kernel| stats[kernel]).filter(|it| it.trips > 0).map_or(compiled.time, |it| it.time);
            facts.show(time, Some(&own.sketch), listings.of(runner));
            if !timed.contains(&label) {
                timed.push(label);
                facts.time += outer.map_or_else(|| most_time(label, compiled, clues, stats), |outer| stats[outer].time);
            }
            for (loops, lanes) in stats.iter().filter_map(|stats| stats.lanes.as_ref()) {
                facts.lanes = if loops.contains(&verdict.source) { *lanes } else { facts.lanes };
            }
            if let Some(outer) = outer {
                let line = label_of(compiled.verdict_of(outer).source).map_or(label.line, |label| label.line);
                let is_on_gpu = stats[outer].is_mostly_on_gpu();
                facts.inside =
                    facts.inside.max(Some(Outer { is_on_gpu, has_threads: stats[outer].is_mostly_threaded(), line }));
                facts.is_spread |= is_on_gpu && stats[outer].gpu.sources.contains(&verdict.source);
            }
            facts.holds_threads |=
                own.inner.iter().any(|&kernel| stats[kernel].is_mostly_threaded() || stats[kernel].is_mostly_on_gpu());
            facts.obstacle = own.obstacle.clone().or(facts.obstacle.take());
            facts.risk = own.risk.clone().or(facts.risk.take());
            let Ok(kernel) = verdict.kernel.map(|kernel| stats[kernel]) else {
                facts.refused = true;
                continue;
            };
            let has_gaps = verdict.speculative || clues.departures.contains_key(&verdict.source);
            facts.split |= verdict.split;
            facts.writes |= own.writes;
            facts.doubted |= self.stressed || has_gaps && (kernel.failures > 0 || kernel.trips == 0);
            if kernel.trips > 0 {
                facts.commits.clone_from(&own.commits);
            }
            let all = facts.kernel.get_or_insert_default();
            all.add(kernel);
            if let Some(witness) = kernel.witness.filter(|_| kernel.shortest_run == all.shortest_run) {
                facts.dependence = Some(clues.dependence(index, verdict, &witness, kernel.method));
            }
        }
    }

    pub fn report(&self) -> Report {
        let sources = &Sources::default();
        let entries = |functions| {
            let chosen = self.facts.iter().filter(|(label, _)| label.is_function == functions);
            chosen.map(|(label, facts)| wording::entry(facts, Voice { label, sources })).collect()
        };
        Report { seconds: self.start.elapsed().as_secs_f64(), loops: entries(false), functions: entries(true) }
    }
}

/// A region's time, less that of the kernels that are no part of this loop.
fn most_time(label: &Label, compiled: &Compiled, clues: &Clues, stats: &[&KernelStats]) -> Duration {
    let loops = compiled.verdicts.iter().zip(&clues.loops);
    let copies = loops.filter(|(verdict, _)| clues.labels[verdict.source as usize].as_ref() == Some(label));
    let own: Vec<_> = copies.flat_map(|(verdict, own)| own.inner.iter().copied().chain(verdict.kernel)).collect();
    let others = stats.iter().enumerate().filter(|(kernel, _)| !own.contains(kernel));
    compiled.time.saturating_sub(others.map(|(_, stats)| stats.time).sum())
}

impl Facts {
    fn show(&mut self, time: Duration, sketch: Option<&Sketch>, listings: Vec<Listing>) {
        if time >= self.longest {
            (self.longest, self.sketch, self.listings) = (time, sketch.cloned().or(self.sketch.take()), listings);
        }
    }

    pub fn is_parallel(&self) -> bool {
        let shown = |kernel: &KernelStats| kernel.analysed > 0 && kernel.shortest_run.is_none();
        self.kernel.as_ref().is_some_and(shown)
            && !(self.refused || self.split || self.doubted || self.parts_may_meet())
    }

    /// The parts of a `chain` are analysed one at a time, so one may write what another uses.
    pub fn parts_may_meet(&self) -> bool {
        self.writes && self.patterns.contains(&Pattern::Chain)
    }
}
