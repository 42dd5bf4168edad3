//! Answers a graph that offers the rest of a loop to its kernel.
//!
//! The loop's work is counted, and its first iterations are timed where they are. If the whole promises enough, the
//! kernel is compiled, a schedule is shown to be right, and they run strip by strip. A kernel that keeps losing is
//! asked less.

mod gpu;
mod pricing;
mod private;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use pyp_analyzer::cost;
use pyp_analyzer::kernel::{Commit, Kernel, Variable};
use pyp_analyzer::restructure::Schedule;

use super::KernelStats;
use super::checkpoint::{Checkpoint, Sweep};
use super::machine::Machine;
use super::prices::Meter;
use super::proofs::Proofs;
use super::regrouped::Regrouped;
use super::schedules::{CHUNKS, Choice, Entry, Schedules, Way};
use super::sharing::Sharing;
use super::strip::{Plan, Slot, Strip};
use super::undo::Live;
use crate::calibration::rates;
use crate::code::CompileError;
use crate::context::Host;
use crate::cranelift;
use crate::gpu::Offload;
use crate::heap::Heap;
use crate::seq::Layout;
use pricing::Pricing;

/// A kernel that loses this often in a row is not offered loops of that size again.
const STRIKES: u32 = 4;
/// While its threads rest, it may be this many times slower than the graph, since they will gain that back.
const INDULGENCE: f64 = 1.3;
/// The time of an iteration, in seconds, where it has not been measured.
const GUESS: f64 = 1e-7;

pub struct Site {
    pub stats: KernelStats,
    pub proofs: Proofs,
    /// Set if its strips may rely on a checkpoint.
    pub sweep: Option<Sweep>,
    pub offload: Offload,
    /// A loop inside it may go to the GPU, and how many iterations it last left to the graph for that.
    pub holds_offloads: bool,
    gpu_wait: u64,
    /// The kernel, until it is compiled.
    waiting: Option<Kernel>,
    compiled: Option<(Plan, Schedules)>,
    /// For the same loop with private copies.
    private: Option<Box<Site>>,
    /// The fewest iterations that pay for the copies of a chunk.
    least_chunk: u64,
    has_inner_kernels: bool,
    has_recovered: bool,
    pricing: Pricing,
    sharing: Sharing,
    /// The seconds that an iteration takes on one thread, as last measured.
    each: Option<f64>,
    /// The same in the graph.
    each_in_graph: f64,
    /// The stretch being timed: when it began, and the iterations left at its end.
    probe: Option<(Instant, u64)>,
    probe_trips: u64,
    /// The seconds of work seen so far, and the iterations that were left when last asked.
    seen: f64,
    left: u64,
    backoff: u64,
    strikes: u32,
    slots: Vec<Slot>,
}

/// What to do with the next iterations.
enum Next {
    /// Run so many.
    Run(Choice, u64),
    /// Give them to the kernel with private copies.
    Private,
    /// Leave them to the graph, and be asked again after so many, if at all.
    Wait(Option<u64>),
}

impl Site {
    pub const FIRST_THRESHOLD: u64 = 2;

    pub fn new(mut kernel: Kernel, has_inner_kernels: bool) -> Self {
        Self {
            stats: KernelStats::default(),
            proofs: Proofs::new(&kernel),
            sweep: Sweep::of(&kernel),
            private: kernel.private.take().map(|private| Box::new(Site::new(*private, has_inner_kernels))),
            offload: Offload::default(),
            holds_offloads: false,
            gpu_wait: 0,
            least_chunk: 1,
            pricing: Pricing::new(&kernel),
            sharing: Sharing::default(),
            waiting: Some(kernel),
            compiled: None,
            has_inner_kernels,
            has_recovered: false,
            each: None,
            each_in_graph: 0.0,
            probe: None,
            probe_trips: 1,
            seen: 0.0,
            left: 0,
            backoff: 1,
            strikes: 0,
            slots: Vec::new(),
        }
    }

    /// Runs some of the iterations, and leaves the loop's variables in `words`.
    /// Gives how many the graph should run before it asks again.
    ///
    /// # Safety
    /// `words` must start with the kernel's arguments.
    pub unsafe fn offer(
        &mut self,
        words: &mut [u64],
        threshold: &AtomicU64,
        heap: &mut Heap,
        host: &mut dyn Host,
        machine: &mut Machine,
    ) -> u64 {
        let (trips, before) = (words[0], self.stats.trips);
        // SAFETY: the caller's promise.
        let wait = unsafe { self.answer(words, threshold, heap, host, machine) };
        if self.sweep.as_ref().is_some_and(|sweep| sweep.is_innermost) && wait > 0 && self.stats.trips - before < trips
        {
            machine.checkpoint.disturb();
        }
        wait
    }

    unsafe fn answer(
        &mut self,
        words: &mut [u64],
        threshold: &AtomicU64,
        heap: &mut Heap,
        host: &mut dyn Host,
        machine: &mut Machine,
    ) -> u64 {
        // SAFETY: the caller's promise.
        if let Some(wait) = machine.gpu.forced.then(|| unsafe { self.run_on_gpu(words, heap, machine) }).flatten() {
            return wait;
        }
        let trips = words[0];
        let never = trips + 1;
        // SAFETY: the caller's promise.
        unsafe { self.count(words, machine) };
        let is_predicted = !machine.forced && self.predict();
        if machine.forced {
            self.each.get_or_insert(GUESS);
        } else if let Some(wait) = self.measure(trips, threshold) {
            return wait;
        }
        let each = self.each.expect("measured above");
        if trips > self.left {
            (self.seen, self.backoff) = (self.seen + each * trips as f64, 1);
        }
        self.left = trips;
        let expected = self.expected(each, trips);
        if trips < threshold.load(Relaxed) || self.has_inner_kernels && trips < machine.threads as u64 {
            self.left = 0;
            return never;
        }
        let worth_llvm = self.pricing.is_worth_llvm(expected, machine);
        if !worth_llvm && self.compiled.is_none() && expected < self.pricing.worth_a_kernel() {
            // A short loop is timed again too, since its iterations may be far dearer than when it last ran.
            return self.look_again(trips, trips / 2);
        }
        let alone = !rates().pays_to_share(each * trips as f64, machine.threads);
        let is_plain = |(_, it): &mut (Plan, Schedules)| it.way(Schedules::INDEPENDENT).variants.has_only_cranelift();
        if alone && !worth_llvm && self.compiled.as_mut().is_none_or(is_plain) {
            return self.look_again(trips, trips);
        }
        if let Err(error) = self.prepare(machine) {
            self.stats.error = Some(error);
        }
        if self.compiled.is_none() {
            threshold.store(u64::MAX, Relaxed);
            return never;
        }

        if !self.leave_gpu(machine) {
            return 0;
        }
        let start = Instant::now();
        // SAFETY: the caller's promise.
        let (done, wait) = match unsafe { self.choose(words, worth_llvm && !is_predicted, machine) } {
            Next::Run(mut choice, length) => {
                let waits =
                    choice.way == Schedules::INDEPENDENT && self.pricing.is_worth_a_wait(each, length, machine.threads);
                let way = self.update(choice.way, worth_llvm, waits.then_some(each), machine);
                if !machine.forced && way.needs_llvm(alone) && way.variants.has_only_cranelift() {
                    if !way.variants.may_improve() && choice.way == Schedules::INDEPENDENT {
                        threshold.store(trips.saturating_mul(2), Relaxed);
                    } else if !way.variants.may_improve() {
                        self.compiled.as_mut().expect("prepared").1.give_up(choice.way);
                    }
                    return self.look_again(trips, trips);
                }
                if waits {
                    choice.asked = Instant::now();
                }
                // SAFETY: the same, and the choice was made from these words.
                unsafe { self.run(&choice, length, words, heap, host, machine) }
            }
            // SAFETY: the same.
            Next::Private => unsafe { self.run_private(words, heap, host, machine) },
            // Other schedules are judged against the graph, so that must be timed after all.
            Next::Wait(_) if is_predicted => {
                (self.each, self.seen) = (None, 0.0);
                return self.start_probe(1, trips);
            }
            Next::Wait(wait) => (0, wait),
        };
        self.stats.time += start.elapsed();
        self.left = trips - done;
        let gives_up = self.strikes >= STRIKES && !machine.forced;
        if gives_up {
            (self.strikes, self.stats.unprofitable) = (0, true);
            threshold.store(trips.saturating_mul(2), Relaxed);
        }
        let wait = wait.filter(|&wait| !gives_up && wait < self.left).unwrap_or(self.left + 1);
        self.stats.skipped_trips += wait.min(self.left);
        if wait > self.left {
            self.left = 0;
        }
        wait
    }

    fn prepare(&mut self, machine: &Machine) -> Result<(), CompileError> {
        if let Some(kernel) = self.waiting.take() {
            let log = |log: &pyp_analyzer::kernel::Log| {
                let fold = match &log.commit {
                    Commit::Fold { func, .. } => Some(cranelift::compile(func, machine.target)?),
                    _ => None,
                };
                Ok((Layout::of(&kernel.body.classes[log.class]), fold))
            };
            let logs = kernel.logs.iter().map(log).collect::<Result<_, _>>()?;
            let schedules = Schedules::new(&kernel, machine)?;
            let regrouped = Regrouped::compile(&kernel, machine.target)?;
            self.compiled = Some((Plan::new(kernel, logs, regrouped), schedules));
        }
        Ok(())
    }

    unsafe fn choose(&mut self, words: &[u64], may_restructure: bool, machine: &Machine) -> Next {
        let (plan, schedules) = self.compiled.as_mut().expect("prepared");
        let (kernel, args) = (&plan.kernel, &words[..plan.kernel.arguments]);
        let (trips, each) = (args[0].min(plan.headroom(args)), self.each.expect("measured"));
        if trips == 0 {
            return Next::Wait(None);
        }
        // SAFETY: the proofs look only at sequences that the arguments refer to.
        let (live, seen) = (unsafe { Live::new() }, (!machine.forced).then_some(self.seen));
        let asked = Instant::now();
        let proof = self.proofs.prove(kernel, args, trips, &live, seen, &mut self.stats);
        let (run, is_carried) = (proof.trips(), kernel.variables.contains(&Variable::Carried));
        let blocks = |proof| Choice { way: Schedules::INDEPENDENT, proof, asked };
        self.stats.analysed += 1;
        if run < trips
            && !is_carried
            && self.private.as_deref_mut().is_some_and(|private| private.suits(args, trips, each, machine))
        {
            return Next::Private;
        }
        if run < trips {
            self.stats.shortest_run = Some(run.min(self.stats.shortest_run.unwrap_or(u64::MAX)));
        } else if !is_carried {
            return Next::Run(blocks(proof), trips);
        }

        let least = |time| if machine.forced { 16 } else { cost::trips_in(time, each).max(2) };
        let is_long = |time| !is_carried && run >= least(time);
        let is_large = machine.forced || each * trips as f64 >= cost::WORTH_THREADS.as_secs_f64();
        if run > 0 && may_restructure && !kernel.commits_may_fail() && is_large && !is_long(cost::WORTH_A_BLOCK) {
            let entry =
                Entry { kernel, args, trips, each, seen, proof: &proof, has_inner_kernels: self.has_inner_kernels };
            match schedules.choose(&entry, &live, machine) {
                Ok(Some((way, writes))) => {
                    return Next::Run(Choice { way, proof: writes.unwrap_or(proof), asked }, trips);
                }
                Ok(None) => {}
                Err(error) => self.stats.error = Some(error),
            }
        }
        if is_long(cost::WORTH_ENTERING) {
            return Next::Run(blocks(proof), run);
        }
        let wait = if is_carried { self.backoff } else { run.max(self.backoff) };
        self.backoff = self.backoff.saturating_mul(4);
        // Asking costs a large entry next to nothing, and the next may have other arguments.
        self.strikes += u32::from(wait >= trips && each * (trips as f64) < cost::WORTH_A_BLOCK.as_secs_f64());
        Next::Wait(Some(wait))
    }

    /// Brings a way's code up to date. If the time of a scalar iteration is given, it waits for better code.
    fn update(&mut self, way: usize, worth_llvm: bool, scalar: Option<f64>, machine: &mut Machine) -> &Way {
        let way = self.compiled.as_mut().expect("prepared").1.way(way);
        let updated = way.variants.update(worth_llvm, machine);
        if let Err(error) = updated.and_then(|()| scalar.map_or(Ok(()), |each| way.variants.wait(each, machine))) {
            self.stats.error = Some(error);
        }
        way
    }

    /// Runs up to `length` iterations. Gives how many it did, and how many to wait if it should be asked again.
    unsafe fn run(
        &mut self,
        choice: &Choice,
        length: u64,
        words: &mut [u64],
        heap: &mut Heap,
        host: &mut dyn Host,
        machine: &mut Machine,
    ) -> (u64, Option<u64>) {
        let (plan, schedules) = self.compiled.as_mut().expect("prepared");
        let (args, way) = (&mut words[..plan.kernel.arguments], schedules.way(choice.way));
        let is_block = length < args[0].min(plan.headroom(args));
        self.stats.schedule = way.schedule().or(is_block.then_some(Schedule::Blocks)).or(self.stats.schedule);
        let (mut done, mut each, mut clock) = (0, self.each.expect("measured"), choice.asked);
        let mut spent = self.seen - each * length as f64;
        while done < length && plan.headroom(args) > 0 {
            let left = length - done;
            let spread = !self.sharing.is_resting() && rates().pays_to_share(each * left as f64, machine.threads);
            // Sharing a core with LLVM would stall a short strip, but not a long one.
            let is_long = machine.forced || each >= cost::LONG_ITERATION.as_secs_f64();
            let threads = if is_long {
                machine.threads
            } else if spread {
                machine.free_threads()
            } else {
                1
            };
            // Threads differ in speed and in what their caches hold, which would decide a race.
            let threads =
                if way.variants.is_racing() && !is_long { 1 } else { way.threads(threads, each, machine.forced) };
            // A failure is dear under a checkpoint, and where there was one there may be more.
            let may_repeat = way.may_repeat() && self.stats.failures == 0 && !self.has_recovered;
            // SAFETY: it looks only at sequences that the arguments refer to.
            let live = unsafe { Live::new() };
            let covered = match self.sweep.as_mut().filter(|_| may_repeat) {
                Some(sweep) => {
                    Checkpoint::covers(machine, sweep, args, each * length as f64, &live).then(|| Box::from(&*args))
                }
                None => {
                    machine.checkpoint.disturb();
                    None
                }
            };
            let entrants = way.variants.entrants();
            let own_lanes = entrants
                .iter()
                .filter_map(|it| it.lanes.as_ref())
                .find(|(loops, _)| loops.contains(&plan.kernel.source));
            let chunk =
                way.chunk(each, left, threads, own_lanes.map_or(1, |&(_, lanes)| lanes.into()), covered.is_some());
            // Strips are kept short while better code may be on its way.
            let chunks = if way.variants.is_settled() {
                CHUNKS
            } else {
                cost::trips_in(cost::LONG_ITERATION, each * chunk as f64).clamp(2, CHUNKS)
            };
            let (chunk, trips) = plan.cut(chunk.max(self.least_chunk), chunks, threads, each, done, left);
            let baton = way.baton.as_ref().inspect(|baton| baton.reset(args, trips.div_ceil(chunk) as usize));
            let started = Instant::now();
            // Long logs end a strip early, which must leave no gap.
            let seats = if way.schedule().is_none() && plan.kernel.logs.is_empty() { threads } else { 1 };
            let (codes, proof) = (entrants.map(|it| &*it.code), covered.is_none().then_some(&choice.proof));
            let strip = Strip { plan, proof, codes, first: done, trips, chunk, seats, baton };
            // SAFETY: `args` have been kept up to date since the proof.
            let outcome = unsafe { strip.run(args, &mut self.slots, threads, heap, host, machine) };
            machine.checkpoint.pass(started.elapsed().as_secs_f64());
            if let Some(args) = covered {
                machine.checkpoint.note(&entrants[0].code, args, outcome.trips);
                if outcome.trips < trips {
                    self.has_recovered = true;
                    // SAFETY: the threads are done, and the graph and the other sites report what they change.
                    unsafe { machine.checkpoint.recover(heap) };
                }
            }

            done += outcome.trips;
            self.stats.trips += outcome.trips;
            self.stats.printed += outcome.printed;
            self.stats.threaded_trips += if threads > 1 { outcome.trips } else { 0 };
            self.stats.lanes.clone_from(&way.variants.best().lanes);
            self.stats.code = Some(way.variants.best().body.clone());
            let work = (outcome.work[0].1 + outcome.work[1].1).as_secs_f64();
            spent += work;
            if outcome.trips > 0 {
                each = way.revise(each, (work / outcome.trips as f64).max(1e-10), threads);
                self.each = Some(each);
                way.end_strip(threads, started.elapsed().as_secs_f64() / outcome.trips as f64);
            }
            let wall = std::mem::replace(&mut clock, Instant::now()).elapsed().as_secs_f64();
            let is_plain = way.schedule().is_none();
            if is_plain {
                self.sharing.note(threads, wall, work);
            }
            let prices = &mut self.stats.prices;
            if prices.has_lanes != self.stats.lanes.is_some() {
                (prices.has_lanes, prices.alone, prices.shared) =
                    (!prices.has_lanes, Meter::default(), Meter::default());
            }
            let meter = if threads > 1 { &mut prices.shared } else { &mut prices.alone };
            meter.add(wall, self.pricing.cycles(outcome.trips));
            // Threads that lose say nothing against the code.
            if !way.variants.may_improve() && (!is_plain || threads == 1) {
                // Restructured code is not the graph's loop, so its own time says little about that.
                let beats_graph = !is_plain && wall < self.each_in_graph * outcome.trips as f64;
                let allowed = work * way.variants.speed() * if self.sharing.is_resting() { INDULGENCE } else { 1.0 };
                self.strikes = if wall > allowed && !beats_graph { self.strikes + 1 } else { 0 };
            }
            way.variants.learn(&outcome);

            if machine.target.attention.is_raised() || heap.debt > 0 && outcome.failed.is_none() {
                return (done, Some(0));
            }
            if outcome.failed.is_some() {
                self.stats.failures += 1;
                self.backoff = if done < 4 * chunk { self.backoff.saturating_mul(2) } else { 1 };
                return (done, Some(chunk.saturating_mul(self.backoff)));
            }
            if self.strikes >= STRIKES && !machine.forced {
                // Other entries may still gain from other ways.
                if choice.way != Schedules::INDEPENDENT {
                    self.strikes = 0;
                    schedules.give_up(choice.way);
                }
                return (done, None);
            }
            let worth_llvm = self.pricing.is_worth_llvm(spent + each * (length - done) as f64, machine);
            if let Err(error) = way.variants.update(worth_llvm, machine) {
                self.stats.error = Some(error);
            }
        }
        self.backoff = 1;
        (done, Some(0))
    }
}
