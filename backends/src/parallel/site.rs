//! Answers a graph that offers the rest of a loop to its kernel.
//!
//! The loop's work is counted, and its first iterations are timed where they are. If the whole promises enough, the
//! kernel is compiled, a schedule is shown to be right, and they run strip by strip. A kernel that keeps losing is
//! asked less.

mod choice;
mod gpu;
mod pricing;
mod private;
mod strips;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use pyp_analyzer::cost;
use pyp_analyzer::kernel::{Commit, Kernel, Variable};

use super::KernelStats;
use super::checkpoint::Sweep;
use super::deal::Dealing;
use super::machine::Machine;
use super::proofs::Proofs;
use super::regrouped::Regrouped;
use super::schedules::{Choice, Entry, Schedules, Way};
use super::sharing::Sharing;
use super::strip::{Plan, Slot};
use super::undo::{Live, Undo};
use crate::code::CompileError;
use crate::context::Host;
use crate::cranelift;
use crate::gpu::Offload;
use crate::heap::Heap;
use crate::seq::Layout;
use crate::stopwatch::Stopwatch;
use choice::Leaning;
use pricing::Pricing;

/// A kernel that loses this often in a row is not offered loops of that size again.
const STRIKES: u32 = 4;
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
    /// See [`Entry::holds_only_order`].
    pub holds_only_order: bool,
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
    leaning: Leaning,
    sharing: Sharing,
    dealing: Dealing,
    /// The seconds that an iteration takes on one thread, as last measured.
    each: Option<f64>,
    /// The same in the graph.
    each_in_graph: f64,
    /// The stretch being timed: when it began, and the iterations left at its end.
    probe: Option<(Stopwatch, u64)>,
    probe_trips: u64,
    /// The seconds of work seen so far, and the iterations that were left when last asked.
    seen: f64,
    left: u64,
    /// The part of those seconds that has really passed, and since when the graph has run iterations that were refused.
    worked: f64,
    refused: Option<Stopwatch>,
    backoff: u64,
    strikes: u32,
    slots: Vec<Slot>,
    undo: Undo,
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
            holds_only_order: false,
            gpu_wait: 0,
            least_chunk: 1,
            pricing: Pricing::new(&kernel),
            leaning: Leaning::default(),
            sharing: Sharing::default(),
            dealing: Dealing::default(),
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
            worked: 0.0,
            refused: None,
            backoff: 1,
            strikes: 0,
            slots: Vec::new(),
            undo: Undo::default(),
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
        let trips = words[0];
        let never = trips + 1;
        self.time_refused(trips);
        // SAFETY: the caller's promise.
        unsafe {
            self.count(words, machine);
            if machine.gpu.forced {
                self.price_forced(words, machine);
                if let Some(wait) = self.run_on_gpu(true, words, heap, machine) {
                    return wait;
                }
            }
        }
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
        if !machine.forced && !is_predicted && self.compiled.is_none() && self.is_only_promised() {
            return self.look_again(trips, trips / 2);
        }
        let worth_llvm =
            self.pricing.is_worth_llvm(expected, self.stats.shortest_run.is_some() && machine.has_threads(), machine);
        if !machine.forced
            // SAFETY: the caller's promise.
            && let Some(wait) = unsafe { self.run_on_gpu_if_it_pays(worth_llvm, words, heap, machine) }
        {
            return wait;
        }
        if !worth_llvm && self.compiled.is_none() && expected < self.pricing.worth_a_kernel() {
            // A short loop is timed again too, since its iterations may be far dearer than when it last ran.
            return self.look_again(trips, trips / 2);
        }
        let alone =
            !self.pricing.pays_to_share(each * trips as f64, machine.threads) && !self.pays_to_deal(trips, machine);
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
        self.refuse(wait);
        if wait > self.left {
            self.left = 0;
        }
        wait
    }

    fn pays_to_deal(&mut self, trips: u64, machine: &Machine) -> bool {
        let seconds = self.each.expect("measured") * trips as f64;
        machine.width() > machine.threads
            && trips > 1
            && self.dealing.pays(seconds, &self.pricing.work, machine.threads, &mut self.stats.cluster)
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
        let seen = (!machine.forced).then(|| self.believed());
        let (plan, schedules) = self.compiled.as_mut().expect("prepared");
        let (kernel, args) = (&plan.kernel, &words[..plan.kernel.arguments]);
        let (trips, each) = (args[0].min(plan.headroom(args)), self.each.expect("measured"));
        if trips == 0 {
            return Next::Wait((plan.supplied(args) == 0).then_some(1));
        }
        // SAFETY: the proofs look only at sequences that the arguments refer to.
        let live = unsafe { Live::new() };
        let asked = Instant::now();
        let proof = self.proofs.prove(kernel, args, trips, &live, seen, &mut self.stats);
        let (run, is_carried) = (proof.trips(), kernel.variables.contains(&Variable::Carried));
        let blocks = |proof| Choice { way: Schedules::INDEPENDENT, proof, asked };
        self.stats.analysed += 1;
        let shares_inside =
            self.has_inner_kernels && !self.holds_only_order && each >= cost::WORTH_A_BLOCK.as_secs_f64();
        if run < trips
            && !is_carried
            && self
                .private
                .as_deref_mut()
                .is_some_and(|private| private.suits(args, trips, each, shares_inside, machine))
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
            let (has_inner_kernels, is_first) = (self.has_inner_kernels, self.stats.analysed == 1);
            let entry = Entry {
                kernel,
                args,
                trips,
                each,
                work: &self.pricing.work,
                seen,
                proof: &proof,
                has_inner_kernels,
                holds_only_order: self.holds_only_order,
                is_first,
            };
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
}

/// A site's kernel, with no hold on its other fields.
fn kernel_of<'a>(waiting: &'a Option<Kernel>, compiled: &'a Option<(Plan, Schedules)>) -> Option<&'a Kernel> {
    waiting.as_ref().or(compiled.as_ref().map(|(plan, _)| &plan.kernel))
}
