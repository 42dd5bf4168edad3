//! A place where a frame can be taken over: its versions, when to compile another, and when to stop trying.

use std::time::{Duration, Instant};

use pyp_analyzer::skeleton::Skeleton;
use pyp_layout::Frame;
use pyp_lifter::{Author, Cause, Doubt, Spot};
use rustpython_vm::VirtualMachine;

use crate::budget::Budget;
use crate::report::Journal;
use crate::version::{Engine, Failure, Misfit, Version, Visit};
use crate::{recursion, saving};

/// The most versions for different types, and the most compilations of them all.
const MOST_VERSIONS: usize = 4;
const MOST_COMPILATIONS: u32 = 30;
/// While compiling has to pause, or goes on in the background, this many events pass between attempts to enter.
const PAUSED_EVENTS: u32 = 8;
/// Half of a tree recursion's calls, or more, are base cases, which have nothing to compile. So many may come in a row.
const BASE_CASES: u32 = 12;
/// A site is judged after this many visits, or sooner if they have wasted this much time.
const WINDOW: u32 = 256;
const WASTE: Duration = Duration::from_millis(20);
/// Getting in and out costs as much as the interpreter takes for work that compiled code does in about this time.
const TRIVIAL: Duration = Duration::from_nanos(45);
/// The same for a visit that makes a recursive call.
const TRIVIAL_CALL: Duration = Duration::from_nanos(120);
/// The same for a visit that ends in the middle of an iteration, whose time is mostly the host's.
const FUTILE: Duration = Duration::from_nanos(200);
/// Working in place is about this many times slower, so it pays only if copying costs more than that.
const IN_PLACE_FACTOR: u32 = 20;
/// The same for a recursion along a list, which would then copy each tail.
const WALK_IN_PLACE_FACTOR: u32 = 500;
const SMALL_MOVE: Duration = Duration::from_micros(4);

/// Why a site was left to the interpreter.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Reason {
    #[error("every iteration needs the interpreter: {}", .0.doubt)]
    HandsBack(Cause),
    #[error("it does too little each time to pay for entering compiled code")]
    TooLittleWork,
    #[error("it mostly works on strings, which the interpreter does as fast")]
    MostlyText,
    #[error("it needs the interpreter's objects so much that compiled code was slower")]
    Slower,
    #[error("its types kept changing")]
    Unstable,
    #[error("it overwrites an object that has a finaliser, or runs near the recursion limit")]
    Delicate,
    #[error("{0}")]
    Failed(String),
}

#[derive(Default)]
pub struct Site {
    versions: Vec<Version>,
    compilations: u32,
    is_library: bool,
    pub given_up: Option<Reason>,
    /// Events to let pass before the next attempt, and how many attempts have come to nothing.
    rest: u32,
    misses: u32,
    /// The seconds spent on those attempts, less what visits have saved since.
    wasted: f64,
    window: Window,
}

#[derive(Default)]
struct Window {
    visits: u32,
    running: Duration,
    moving: Duration,
}

/// What a site needs besides the frame.
pub struct Tools<'a> {
    pub engine: &'a mut Engine,
    pub journal: &'a mut Journal,
    /// `None` if the back end is forced.
    pub budget: Option<&'a mut Budget>,
    pub alone: bool,
    pub before_running: &'a mut dyn FnMut(Duration),
    pub vm: &'a VirtualMachine,
}

impl Tools<'_> {
    fn dump(&mut self, spot: Spot, what: impl FnOnce() -> String) {
        if self.engine.dump.visits {
            let code = self.engine.world.decoded(spot.code, self.vm);
            eprintln!(
                "[{:?} code {}, line {}, pc {}] {}",
                code.author,
                spot.code.0,
                code.line(spot.pc),
                spot.pc,
                what()
            );
        }
    }
}

impl Site {
    pub fn is_compiled(&self) -> bool {
        self.compilations > 0
    }

    /// Runs compiled code for the frame if it can, compiling first if need be.
    pub fn enter(&mut self, spot: Spot, frame: Frame<'_>, tools: &mut Tools<'_>) -> Option<Visit> {
        if self.rest > 0 {
            self.rest -= 1;
            return None;
        }
        let (start, compilations) = (Instant::now(), self.compilations);
        let visit = self.try_versions(spot, frame, tools);
        let Some(budget) = tools.budget.as_mut().filter(|_| compilations == self.compilations) else { return visit };
        match &visit {
            Some(visit) => self.wasted = (self.wasted - visit.saving.max(0.0)).max(0.0),
            None => {
                let cost = start.elapsed();
                budget.note_waiting(cost + saving::EVENT * (1 + self.rest));
                self.wasted += cost.as_secs_f64();
                if self.wasted > WASTE.as_secs_f64() {
                    self.given_up.get_or_insert(Reason::Unstable);
                }
            }
        }
        visit
    }

    fn try_versions(&mut self, spot: Spot, frame: Frame<'_>, tools: &mut Tools<'_>) -> Option<Visit> {
        let author = || tools.engine.world.decoded(spot.code, tools.vm).author;
        let (mut unfit, may_compile) = (None, tools.budget.as_ref().is_none_or(|it| it.allows_compiling(author)));
        let began = (self.versions.len() > 1).then(Instant::now);
        for index in 0..self.versions.len() {
            if self.versions[index].outdated && self.compilations < MOST_COMPILATIONS && may_compile {
                unfit = Some(index);
                continue;
            }
            if self.versions[index].outdated && self.versions[index].balance <= 0.0 && tools.budget.is_some() {
                continue;
            }
            let search = began.filter(|_| index > 0).map(|began| began.elapsed());
            match self.visit(index, frame, tools) {
                Ok(visit) => {
                    // Finding that a version does not fit may mean copying lists. Unless that is the main cost, the order
                    // stays, since a later version may take all that an earlier one does, and be far slower for it.
                    if search.is_some_and(|search| search > visit.running + visit.moving) {
                        self.versions[..=index].rotate_right(1);
                    }
                    return Some(visit);
                }
                Err(Misfit::Moment) => return self.miss(Reason::Delicate, 12),
                Err(Misfit::Pending) => return self.pause(),
                Err(Misfit::Values) => {}
                Err(Misfit::Constant(path)) => {
                    self.versions[index].profile.varying.insert(path);
                    unfit = Some(index);
                }
            }
        }
        if self.compilations >= MOST_COMPILATIONS {
            return self.miss(Reason::Unstable, 8);
        }
        if !may_compile {
            return self.pause();
        }
        let index = unfit.unwrap_or_else(|| {
            if self.versions.len() < MOST_VERSIONS {
                self.versions.push(Version::default());
            }
            self.versions.len() - 1
        });
        // A type that was widened for one value may need widening again for one seen before it.
        for _ in 0..3 {
            self.compile(index, spot, frame, tools)?;
            match self.visit(index, frame, tools) {
                Ok(visit) => return Some(visit),
                Err(Misfit::Moment) => return self.miss(Reason::Delicate, 12),
                Err(Misfit::Pending) => return self.pause(),
                Err(_) => self.versions[index].thorough = true,
            }
        }
        // What cannot be copied in can still be used where it is.
        self.versions[index].copy_less();
        self.miss(Reason::Unstable, 3)
    }

    /// Like `record`, but keeps the code.
    pub fn describe(&self, journal: &mut Journal) {
        self.versions.iter().filter_map(|version| version.compiled.as_ref()).for_each(|it| journal.record(it));
    }

    pub fn record(&mut self, journal: &mut Journal) {
        self.versions
            .iter_mut()
            .filter_map(|version| version.compiled.take())
            .for_each(|compiled| journal.record(&compiled));
    }

    fn compile(&mut self, index: usize, spot: Spot, frame: Frame<'_>, tools: &mut Tools<'_>) -> Option<()> {
        let version = &mut self.versions[index];
        if let Some(old) = version.compiled.take() {
            tools.journal.record(&old);
        }
        self.compilations += 1;
        self.is_library = tools.engine.world.decoded(spot.code, tools.vm).author == Author::Library;
        version.is_unhurried = tools.budget.as_ref().is_some_and(|budget| budget.is_in_debt());
        let start = Instant::now();
        let compiled = version.compile(spot, frame, tools.engine, tools.vm);
        tools.budget.iter_mut().for_each(|budget| budget.spend(start.elapsed()));
        tools.dump(spot, || {
            format!("compiled in {:?}: {:?}", start.elapsed(), compiled.as_ref().map(|it| it.region.func.values.len()))
        });
        let is_optional =
            tools.budget.is_some() && tools.engine.world.decoded(spot.code, tools.vm).author == Author::Prelude;
        let is_needless = compiled.map(|compiled| is_optional && compiled.region.is_mostly_text());
        tools.journal.note_obstructions(&version.profile, &mut tools.engine.world, tools.vm);
        match is_needless {
            Ok(true) => self.miss(Reason::MostlyText, 0),
            Ok(false) => Some(()),
            Err(Failure::NoLoop(cause)) => {
                version.outdated = true;
                // What lacks a compiled form will go on lacking it. Anything else may depend on the values of the moment.
                let patience = match cause.doubt {
                    Doubt::Unsupported(_) => 0,
                    Doubt::Returned if recursion::may_recur(frame, tools.vm) => BASE_CASES,
                    _ => 3,
                };
                self.miss(Reason::HandsBack(cause), patience)
            }
            Err(failure) => {
                if failure.is_a_bug() {
                    tools.journal.bug(&failure);
                }
                self.miss(Reason::Failed(failure.to_string()), 0)
            }
        }
    }

    fn pause<T>(&mut self) -> Option<T> {
        self.rest = PAUSED_EVENTS;
        None
    }

    /// Waits longer after each miss, and gives up after `patience` of them.
    fn miss<T>(&mut self, reason: Reason, patience: u32) -> Option<T> {
        self.rest = 1 << self.misses;
        self.misses += 1;
        if self.misses > patience {
            self.given_up = Some(reason);
        }
        None
    }

    fn visit(&mut self, index: usize, frame: Frame<'_>, tools: &mut Tools<'_>) -> Result<Visit, Misfit> {
        let visit =
            self.versions[index].visit(frame, tools.engine, tools.alone, &mut *tools.before_running, tools.vm)?;
        tools.dump(visit.cause.spot, || {
            format!("left after {:?} + {:?}: {}", visit.running, visit.moving + visit.recording, visit.cause.doubt)
        });
        tools.budget.iter_mut().for_each(|budget| budget.earn(visit.saving, visit.moving + visit.recording));
        let (version, is_library) = (&mut self.versions[index], self.is_library);
        self.misses = 0;
        let is_cut_short = visit.is_cut_short;
        // A visit that had something to teach says nothing of how long the next will last.
        if version.outdated && self.compilations < MOST_COMPILATIONS {
            return Ok(visit);
        }
        // A helper cannot have the host use attributes for it.
        let has_helpers = version.compiled.as_ref().is_some_and(|it| !it.region.helpers.is_empty());
        if let Some(wanted) = version.worth.note(&visit, is_cut_short || !tools.engine.machine.forced && !has_helpers) {
            version.use_records(wanted);
            version.profile.confined = is_cut_short && !wanted;
            self.window = Window::default();
            return Ok(visit);
        }
        let window = &mut self.window;
        (window.visits, window.running, window.moving) =
            (window.visits + 1, window.running + visit.running, window.moving + visit.moving);
        // One costly start may be the start of something long.
        let is_losing = tools.budget.is_some()
            && version.balance < -saving::BEARABLE.as_secs_f64()
            && (window.visits >= 4 || visit.running > visit.moving + visit.recording);
        // The standard library's loops seldom make up for one.
        let is_losing = is_losing || visit.saving < -saving::BEARABLE.as_secs_f64() && is_library;
        if !is_losing && window.visits < WINDOW && (window.moving < WASTE || window.visits < 4) {
            return Ok(visit);
        }

        let Window { visits, running, moving } = std::mem::take(window);
        let region = version.compiled.as_ref().map(|compiled| &compiled.region);
        let recurs = region.is_some_and(|region| !region.helpers.is_empty() || !region.skeletons.is_empty());
        let walks = |&(_, skeleton): &(_, Skeleton)| matches!(skeleton, Skeleton::Map | Skeleton::MapReduce);
        let has_walks = region.is_some_and(|region| region.skeletons.iter().any(walks));
        let factor = if has_walks { WALK_IN_PLACE_FACTOR } else { IN_PLACE_FACTOR };
        if !version.in_place && moving > running * if is_cut_short { 2 } else { factor } && moving > SMALL_MOVE * visits
        {
            version.copy_less();
            version.profile.confined = is_cut_short;
        } else if tools.engine.stress.is_some() {
            // Visits are short by design.
        } else if is_cut_short && running < FUTILE * visits {
            self.given_up = Some(Reason::HandsBack(visit.cause));
        } else if running < if recurs { TRIVIAL_CALL } else { TRIVIAL } * visits {
            self.given_up = Some(Reason::TooLittleWork);
        } else if is_losing {
            self.given_up = Some(match () {
                _ if is_cut_short => Reason::HandsBack(visit.cause),
                _ if visit.running < visit.moving + visit.recording => Reason::TooLittleWork,
                _ => Reason::Slower,
            });
        }
        Ok(visit)
    }
}
