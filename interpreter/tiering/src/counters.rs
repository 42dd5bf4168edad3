//! Counts the events of each code object, and decides when one of its sites is hot.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use pyp_layout::Frame;
use pyp_lifter::{Author, CodeId, Doubt, Spot};
use rustc_hash::FxHashMap;
use rustpython_vm::VirtualMachine;
use rustpython_vm::bytecode::CodeFlags;

use crate::budget::Budget;
use crate::consumers::{self, Client, Pipelines};
use crate::forecast::{self, Calls, Forecaster, Verdict};
use crate::losers::Losers;
use crate::overlap::{self, Wish};
use crate::recursion::{self, Heat, Starts};
use crate::report::Journal;
use crate::site::{Site, Tools};
use crate::solo::{self, Timer};
use crate::version::Engine;
use crate::{Settings, resume, rewind, signals, world};

/// Back edges before a loop is compiled. Compiling takes as long as a few thousand interpreted iterations.
const HOT: u32 = 1500;
/// The standard library's loops mostly run while modules are imported, and then never again.
const LIBRARY_FACTOR: u32 = 10;
/// An inner loop waits this many times longer, in the hope that a loop around it is compiled first.
const INNER_FACTOR: u32 = 3;
/// How long a caller's loop has to come round, and be compiled in place of its callee's.
const CALLER_GRACE: Duration = Duration::from_millis(3);
/// An interpreted back edge and its iteration take about this long.
const ITERATION: Duration = Duration::from_nanos(300);
/// These back edges are timed. Each later one counts once more for each `SLOW` that they took on average, up to a limit.
const TIMED: RangeInclusive<u32> = 32..=96;
const SLOW: Duration = Duration::from_micros(2);
const MOST_BONUS: u32 = 11;
const CALLERS: usize = 4;
/// Compiling a caller is expected to save one part in this many of the time that its callee runs.
const PARALLEL_GAIN: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Event {
    BackEdge,
    /// The first item of a `for` loop.
    FirstItem,
    Start,
}

/// Whether the VM should go on reporting an event.
#[derive(PartialEq)]
pub enum Interest {
    Keep,
    Drop,
}

pub struct Counters {
    pub engine: Engine,
    pub journal: Journal,
    pub pipelines: Pipelines,
    forced: bool,
    budget: Budget,
    losers: Losers,
    forecaster: Forecaster,
    codes: FxHashMap<CodeId, Counter>,
    /// The table is pruned when it has grown to this size.
    prune_at: usize,
    timer: Timer,
    attention: &'static pyp_backends::Attention,
}

#[derive(Default)]
struct Counter {
    heat: u32,
    /// Until then, its loops are hot because a callee's is.
    invited: Option<Instant>,
    timed_since: Option<Instant>,
    /// The extra heat of a back edge.
    bonus: u32,
    /// By position, and in the prelude by the call that is served.
    sites: FxHashMap<(u32, Option<Client>), Site>,
    starts: Starts,
    calls: Calls,
}

impl Counter {
    fn count(&mut self, author: impl FnOnce() -> Author) {
        self.heat = self.heat.saturating_add(1 + self.bonus);
        if self.heat == *TIMED.start() {
            self.timed_since = Some(Instant::now());
        } else if let Some(start) = self.timed_since.filter(|_| self.heat == *TIMED.end() && author() == Author::User) {
            let each = start.elapsed() / (TIMED.end() - TIMED.start());
            self.bonus = (each.div_duration_f64(SLOW) as u32).min(MOST_BONUS);
        }
    }
}

impl Counters {
    pub fn new(engine: Engine, settings: &Settings, attention: &'static pyp_backends::Attention) -> Self {
        let journal = Journal::new(settings);
        Self {
            engine,
            journal,
            pipelines: Pipelines::default(),
            forced: settings.forced,
            budget: Budget::default(),
            losers: Losers::default(),
            forecaster: Forecaster::default(),
            codes: FxHashMap::default(),
            prune_at: 512,
            timer: Timer::new(attention),
            attention,
        }
    }

    /// The frame is about to run the instruction at `pc`.
    pub fn event(&mut self, event: Event, frame: Frame<'_>, pc: u32, vm: &VirtualMachine) -> Interest {
        if self.engine.world.count() >= self.prune_at {
            self.prune();
        }
        let object = frame.public().code();
        if self.losers.has(object) {
            return Interest::Drop;
        }
        let id = match self.engine.world.known_id(object) {
            Some(id) => id,
            None if event == Event::Start && !self.is_worth_a_look(frame, vm) => return Interest::Drop,
            None => self.engine.world.id(object),
        };
        let counter = self.codes.entry(id).or_default();
        if event == Event::BackEdge {
            counter.count(|| world::author(object, vm));
        }
        if event == Event::BackEdge
            && counter.heat < HOT
            && counter.sites.is_empty()
            && counter.invited.is_none()
            && !self.forced
            && consumers::client().is_none()
        {
            return Interest::Keep;
        }

        let heat = if event == Event::Start { counter.starts.count(frame, self.forced, vm) } else { Heat::Cold };
        let Engine { overlaps, world, machine, .. } = &mut self.engine;
        let may_overlap = event == Event::Start && machine.has_threads();
        let wish = if may_overlap { overlaps.wish(id, frame, self.forced, world, vm) } else { Wish::None };
        if wish == Wish::Recompile {
            counter.sites.drain().for_each(|(_, mut site)| site.record(&mut self.journal));
        }
        let heat = if wish == Wish::None { heat } else { Heat::Hot };
        let verdict = (event == Event::Start && !self.forced && heat != Heat::Hot && counter.sites.is_empty())
            .then(|| self.forecaster.judge(&mut counter.calls, frame, &mut self.engine.world, vm));
        match verdict {
            Some(Verdict::Interpret) => return Interest::Keep,
            Some(Verdict::Count(missed)) => counter.heat = counter.heat.max(missed.min(HOT)),
            _ => {}
        }
        let heat = if verdict == Some(Verdict::Compile) { Heat::Hot } else { heat };
        if heat == Heat::Watched && counter.sites.is_empty() && !self.forced
            || heat == Heat::Hot && self.engine.repetition.goes_on(vm)
        {
            return Interest::Keep;
        }

        let code = self.engine.world.decoded(id, vm);
        let client = consumers::client().filter(|_| code.author == Author::Prelude);
        let (spot, forced) = (Spot { code: id, pc }, self.forced && code.author != Author::Library);
        let is_hot = match event {
            _ if code.author == Author::Prelude && client.is_none() => return Interest::Keep,
            Event::BackEdge => forced || client.is_some() || self.is_hot(spot, frame, vm),
            Event::FirstItem => forced && client.is_none(),
            Event::Start if client.is_some() => object.obj_name.as_bytes().starts_with(b"resume_"),
            Event::Start => {
                let has_compiled_loop =
                    self.codes[&id].sites.values().any(|site| site.is_compiled() && site.given_up.is_none());
                (forced && !code.loops.is_empty() || has_compiled_loop || heat == Heat::Hot)
                    && code.flags.contains(CodeFlags::OPTIMIZED)
                    && !code.is_generator()
            }
        };
        let keep = if event == Event::BackEdge || code.author == Author::Prelude || heat == Heat::Watched {
            Interest::Keep
        } else {
            Interest::Drop
        };
        // A loop that was heated by its last iteration may never run again.
        let is_new = || !forced && event == Event::BackEdge && !self.codes[&id].sites.contains_key(&(pc, client));
        if !is_hot || is_new() && rewind::is_spent(frame, &code, pc, vm) {
            return keep;
        }
        // The event is then dropped, so the interpreter cannot be sent back twice.
        let rewound =
            (event == Event::FirstItem).then(|| rewind::to_header(frame, &code, pc, &mut self.engine.released, vm));
        match self.enter(Spot { pc: rewound.flatten().unwrap_or(pc), ..spot }, client, frame, vm) {
            false if code.author != Author::Prelude => Interest::Drop,
            _ if event == Event::Start => Interest::Keep,
            _ => keep,
        }
    }

    /// Most functions have no hot loop and do not recur, so they are forgotten at their first start.
    fn is_worth_a_look(&self, frame: Frame<'_>, vm: &VirtualMachine) -> bool {
        (self.forced || consumers::client().is_some()) && world::author(frame.public().code(), vm) != Author::Library
            || recursion::may_recur(frame, vm)
            || forecast::applies(frame, vm)
            || overlap::applies(frame, vm)
    }

    /// Forgets the code that the program has dropped, and what was compiled for it.
    #[cold]
    fn prune(&mut self) {
        // Forgetting some code lets go of the code that is nested in it.
        while let unused @ [_, ..] = &self.engine.world.unused()[..] {
            for &id in unused {
                for mut site in self.codes.remove(&id).into_iter().flat_map(|counter| counter.sites.into_values()) {
                    site.record(&mut self.journal);
                }
                self.engine.world.forget(id);
                self.engine.overlaps.forget(id);
            }
        }
        let world = &self.engine.world;
        for counter in self.codes.values_mut() {
            let orphans = counter.sites.extract_if(|(_, client), _| client.is_some_and(|it| it.is_gone(world)));
            orphans.for_each(|(_, mut site)| site.record(&mut self.journal));
        }
        self.pipelines.prune(world);
        self.journal.prune(world);
        self.prune_at = self.prune_at.max(2 * world.count());
    }

    fn is_hot(&mut self, spot: Spot, frame: Frame<'_>, vm: &VirtualMachine) -> bool {
        let (code, counter) =
            (self.engine.world.decoded(spot.code, vm), self.codes.get_mut(&spot.code).expect("counted"));
        if counter.sites.contains_key(&(spot.pc, None)) {
            return true;
        }
        let hot = if code.author == Author::Library { HOT * LIBRARY_FACTOR } else { HOT };
        if counter.invited.take().is_some_and(|until| Instant::now() < until) {
            counter.heat = counter.heat.max(hot);
        }
        let is_open = |header: &u32| counter.sites.get(&(*header, None)).is_none_or(|site| site.given_up.is_none());
        let is_inner =
            code.loops_around(spot.pc).map(|range| range.start()).any(|header| *header != spot.pc && is_open(header));
        let each = 1 + counter.bonus;
        match counter.heat {
            heat if heat < hot => false,
            heat if heat >= hot * INNER_FACTOR => true,
            heat if heat < hot + each => !self.heat_callers(frame, None, vm) && !is_inner,
            // A caller's loop may itself be an inner one, and should be the first to stop waiting.
            _ => !self.heat_callers(frame, Some(2 * each), vm) && !is_inner,
        }
    }

    /// Heats the callers that are in a loop, or else invites them. Returns whether there is one that may be compiled.
    fn heat_callers(&mut self, frame: Frame<'_>, heat: Option<u32>, vm: &VirtualMachine) -> bool {
        let mut found = false;
        for caller in std::iter::successors(frame.caller(), |frame| frame.caller()).take(CALLERS) {
            let id = self.engine.world.id(caller.public().code());
            let (code, counter) = (self.engine.world.decoded(id, vm), self.codes.entry(id).or_default());
            let is_open = |header: &u32| counter.sites.get(&(*header, None)).is_none_or(|site| site.given_up.is_none());
            if let Some(heat) = heat.filter(|_| code.is_linear()) {
                counter.starts.warm(heat);
            }
            if code.author == Author::User && code.loops_around(caller.position()).any(|range| is_open(range.start())) {
                found = true;
                match heat {
                    Some(heat) => counter.heat = counter.heat.saturating_add(heat),
                    None => counter.invited = Some(Instant::now() + CALLER_GRACE),
                }
            }
        }
        found
    }

    /// Returns whether the site is still worth entering.
    fn enter(&mut self, spot: Spot, client: Option<Client>, frame: Frame<'_>, vm: &VirtualMachine) -> bool {
        let counter = self.codes.get_mut(&spot.code).expect("counted");
        // A script's loops share one counter, and the next must earn its own heat.
        if !counter.sites.contains_key(&(spot.pc, client))
            && !frame.public().code().flags.contains(CodeFlags::OPTIMIZED)
        {
            (counter.heat, counter.bonus) = (0, 0);
        }
        let site = counter.sites.entry((spot.pc, client)).or_default();
        if site.given_up.is_some() {
            return false;
        }
        let was_compiled = site.is_compiled();
        if !was_compiled
            && (self.engine.world.prelude.load(vm).is_none()
                || frame.check().map_err(|it| self.journal.bug(&it)).is_err())
        {
            return true;
        }
        self.forecaster.before_compiled_code(&mut self.engine.world, vm);
        let deferral = signals::Deferral::new();
        // The VM may have been told of a signal that it has not yet handled.
        if self.attention.is_raised() {
            self.attention.lower();
            return true;
        }
        let solo = self.timer.stop_others(vm);
        let alone = solo.is_none();
        let before_running = &mut |overhead| {
            if !alone {
                self.timer.start_slice(overhead)
            }
        };
        let is_library = !self.forced && self.engine.world.decoded(spot.code, vm).author == Author::Library;
        let start = is_library.then(Instant::now);
        let (engine, journal, budget) =
            (&mut self.engine, &mut self.journal, (!self.forced).then_some(&mut self.budget));
        let visit = site.enter(spot, frame, &mut Tools { engine, journal, budget, alone, before_running, vm });
        drop((solo, deferral));
        if let Some(start) = start {
            self.losers.charge(frame.public().code(), start.elapsed(), visit.as_ref());
        }

        if let Some(reason) = &site.given_up {
            self.journal.give_up(spot, reason, &mut self.engine.world, vm);
            if let Some(client) = client {
                self.pipelines.give_up(client);
                consumers::abandon();
            }
            return false;
        }
        let Some(visit) = visit else { return true };
        if !was_compiled {
            resume::announce_start(frame.public().code());
        }
        if let Some(is_sequential) = visit.long.filter(|_| !self.forced) {
            self.engine.overlaps.note_long_visit(frame, is_sequential, &mut self.engine.world, vm);
        }
        self.timer.stretch(!alone && visit.dropped_call && visit.cause.doubt == Doubt::Interrupted, visit.running);
        if !alone && visit.cause.doubt == Doubt::Interrupted {
            solo::give_turn(vm);
        }
        // A caller that is compiled saves the cost of getting in and out here, and its loop may be parallel.
        if !self.forced && visit.cause.doubt == Doubt::Returned {
            let saving = visit.moving + visit.recording + visit.running / PARALLEL_GAIN;
            self.heat_callers(
                frame,
                Some((saving.as_nanos() / ITERATION.as_nanos()).min((HOT * INNER_FACTOR).into()) as u32),
                vm,
            );
        }
        true
    }

    /// What has been done so far.
    pub fn report(&self) -> crate::Report {
        let mut journal = self.journal.clone();
        self.codes.values().flat_map(|counter| counter.sites.values()).for_each(|site| site.describe(&mut journal));
        journal.report()
    }

    pub fn record_all(&mut self) {
        self.codes
            .values_mut()
            .flat_map(|counter| counter.sites.values_mut())
            .for_each(|site| site.record(&mut self.journal));
    }
}
