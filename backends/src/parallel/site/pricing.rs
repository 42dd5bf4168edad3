//! Finds out what a loop's iterations cost: by counting them from the arguments, and by timing some in the graph.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use pyp_analyzer::cost::{self, Shape, Work};
use pyp_analyzer::ir::Op;
use pyp_analyzer::kernel::Kernel;
use rustc_hash::FxBuildHasher;

use super::{GUESS, STRIKES, Site, kernel_of};
use crate::calibration::rates;
use crate::parallel::machine::Machine;
use crate::parallel::undo::Live;
use crate::stopwatch::Stopwatch;

/// A shorter entry keeps the count of the one before, which takes about a hundredth of this to make.
const WORTH_COUNTING: f64 = 2e-5;
/// An iteration that is predicted to take this long is not timed in the graph first, where it would have one thread.
const TOO_LONG_TO_TIME: f64 = 1e-4;
/// A prediction may be this many times too high.
const DOUBT: f64 = 2.0;
/// Cache misses may make a loop many times slower than its count, but not this many.
const UNEVEN: f64 = 100.0;
/// What a chunk allocates, the calling thread must fetch from another core and free. That is timed as no part of the
/// loop, so one that allocates needs this many times the work before it is shared.
const FOREIGN_MEMORY: f64 = 16.0;
/// A kernel of more instructions takes longer to compile than the calibration says, in proportion.
const SMALL_KERNEL: f64 = 150.0;
/// The first stretch runs cold code and prices the loops inside it, so it is believed only if it took this long.
const WARM: Duration = Duration::from_micros(500);
/// The seconds of iterations that are timed before anything is compiled for them.
const SAMPLE: f64 = 2e-4;
/// A loop must outlast LLVM's work by this ratio, or its code comes too late to gain anything.
const PAYBACK: f64 = 1.5;
/// A scalar iteration this long would hold up the change to LLVM's code, and make a race dear.
const WORTH_A_WAIT: f64 = 2.5e-4;
/// More entries than this have probably wrapped around.
const MOST_ENTRIES: u64 = 1 << 40;

/// What is known of the loop's size.
pub(super) struct Pricing {
    shape: Option<Shape>,
    /// Of the last entry that was counted.
    pub work: Work,
    /// The entries that the loops around it still have for it, with this one, and those that it has had.
    pub entries: f64,
    pub entered: f64,
    /// Where the graph leaves the first of those.
    word: usize,
    parent: Option<usize>,
    /// The same for the kernels that other regions cut out of the same loop, and for few others.
    fingerprint: u64,
    instructions: usize,
    allocates: bool,
    is_warm: bool,
    wants_llvm: bool,
}

impl Pricing {
    pub fn new(kernel: &Kernel) -> Self {
        let ops = kernel.body.blocks.values().flat_map(|block| &block.insts).map(|&value| kernel.body[value].op);
        let is_telling = |op: &Op| match op {
            Op::Binary(op) => op.takes_floats() || op.divides(),
            op => matches!(op, Op::Math(_) | Op::Load(..) | Op::Store(..)),
        };
        let hash = |op: Op| match op {
            Op::Binary(_) | Op::Math(_) => FxBuildHasher.hash_one(op),
            _ => FxBuildHasher.hash_one(std::mem::discriminant(&op)),
        };
        let (instructions, allocates) = (ops.clone().count(), ops.clone().any(Op::allocates));
        let fingerprint = ops.filter(is_telling).map(hash).fold(kernel.body.blocks.len() as u64, u64::wrapping_add);
        let (word, parent) = (kernel.arguments, kernel.parent);
        Self {
            shape: None,
            work: Work::default(),
            entries: 1.0,
            entered: 0.0,
            word,
            parent,
            fingerprint,
            instructions,
            allocates,
            is_warm: false,
            wants_llvm: false,
        }
    }

    pub fn cycles(&self, trips: u64) -> f64 {
        self.work.operations.cycles() / self.work.trips.max(1.0) * trips as f64
    }
}

impl Site {
    /// Reads how many entries are to come. A loop around this one that is being timed may yet take them over.
    pub fn look_ahead(sites: &mut [Site], id: usize, words: &[u64]) {
        let parent = |&inner: &usize| sites[inner].pricing.parent;
        let is_in_doubt = std::iter::successors(parent(&id), parent).any(|outer| sites[outer].probe.is_some());
        let pricing = &mut sites[id].pricing;
        let entries = Some(words[pricing.word]).filter(|&it| !is_in_doubt && (1..MOST_ENTRIES).contains(&it));
        pricing.entries = entries.unwrap_or(1) as f64;
    }

    pub(super) fn kernel(&self) -> Option<&Kernel> {
        kernel_of(&self.waiting, &self.compiled)
    }

    /// Counts the work of an entry, unless it is the rest of one or too short.
    ///
    /// # Safety
    /// `words` must start with the kernel's arguments.
    pub(super) unsafe fn count(&mut self, words: &[u64], machine: &Machine) {
        let trips = words[0];
        if trips <= self.left || self.probe.is_some_and(|(_, left)| left == trips) {
            return;
        }
        self.pricing.entered += 1.0;
        if self.pricing.shape.is_none() {
            self.pricing.shape = self.kernel().map(|kernel| Shape::of(&kernel.body));
        } else if self.each.is_some_and(|each| each * (trips as f64) < WORTH_COUNTING) || self.probe.is_some() {
            return;
        }
        let Some(shape) = &self.pricing.shape else { return };
        // SAFETY: it looks only at sequences that the arguments refer to.
        let work = shape.count(&words[..self.pricing.word], &unsafe { Live::new() });
        let prices = &mut self.stats.prices;
        if prices.work.is_none_or(|largest| largest.operations.cycles() < work.operations.cycles()) {
            (prices.work, prices.threads) = (Some(work), machine.threads);
        }
        self.pricing.work = work;
    }

    /// Takes the model's word for the time of an iteration, if none has been measured and measuring would be dear.
    pub(super) fn predict(&mut self) -> bool {
        let work = &self.pricing.work;
        if self.each.is_some() || self.probe.is_some() || !work.is_exact || self.pricing.entered > 1.0 {
            return false;
        }
        let each = rates().on_cpu(work, false, 1) / work.trips;
        if each >= TOO_LONG_TO_TIME && each * work.trips >= DOUBT * self.pricing.worth_a_kernel() {
            (self.each, self.each_in_graph) = (Some(each), each);
        }
        self.each.is_some()
    }

    /// The seconds of work that the loop has had, with those that it is sure to have.
    pub(super) fn expected(&self, each: f64, trips: u64) -> f64 {
        self.seen + each * trips as f64 * (self.pricing.entries - 1.0)
    }

    /// Whether the count of the loop's work fails to bear out its timed iterations. Those may be far the dearest, as in a
    /// sieve, so what they promise then counts only as it comes true.
    fn is_in_doubt(&self) -> bool {
        let work = &self.pricing.work;
        !work.is_exact || self.each_in_graph * work.trips > UNEVEN * rates().on_cpu(work, false, 1)
    }

    /// The seconds of work of which proofs may spend a share.
    pub(super) fn believed(&self) -> f64 {
        if self.is_in_doubt() { self.seen.min(DOUBT * self.worked) } else { self.seen }
    }

    /// Whether too little of the loop has been timed to pay for compiling a kernel. A few cold microseconds say nothing.
    pub(super) fn is_only_promised(&self) -> bool {
        self.worked < SAMPLE || DOUBT * self.worked < self.pricing.worth_a_kernel() && self.is_in_doubt()
    }

    /// Notes that the graph will run the next `wait` iterations, or all that are left.
    pub(super) fn refuse(&mut self, wait: u64) {
        let time = self.each.unwrap_or(GUESS) * wait.min(self.left) as f64;
        if (1..self.left).contains(&wait) && time >= cost::MEASURABLE.as_secs_f64() && self.is_in_doubt() {
            self.refused = Some(Stopwatch::start());
        } else {
            self.worked += time.min(cost::WORTH_A_BLOCK.as_secs_f64());
        }
    }

    /// Counts the time of those iterations, if this offer is for the rest of the same entry.
    pub(super) fn time_refused(&mut self, trips: u64) {
        if let Some(start) = self.refused.take().filter(|_| trips < self.left) {
            let time = start.elapsed().as_secs_f64();
            self.worked += time;
            self.stats.prices.in_graph.add(time, self.pricing.cycles(self.left - trips));
        }
    }

    /// Times iterations in the graph. Gives how many more to run for that, if the cost is not known yet.
    pub(super) fn measure(&mut self, trips: u64, threshold: &AtomicU64) -> Option<u64> {
        match self.probe.take() {
            Some((start, left)) if left == trips => {
                let time = start.elapsed();
                if time >= cost::MEASURABLE || trips == 0 {
                    if !std::mem::replace(&mut self.pricing.is_warm, true) && time < WARM {
                        return Some(self.start_probe(self.probe_trips, trips));
                    }
                    let each = time.as_secs_f64() / self.probe_trips as f64;
                    self.seen += time.as_secs_f64();
                    self.worked += time.as_secs_f64();
                    (self.each, self.each_in_graph) = (Some(each), each);
                    self.strikes = 0;
                    threshold.store(cost::trips_in(cost::WORTH_ENTERING, each).max(Self::FIRST_THRESHOLD), Relaxed);
                    self.stats.prices.in_graph.add(time.as_secs_f64(), self.pricing.cycles(self.probe_trips));
                    if !self.pricing.work.is_exact && self.stats.prices.weight.is_none() {
                        self.stats.prices.weight = Some(self.pricing.weight(each, false));
                    }
                    // The rest is costed afresh.
                    self.left = 0;
                    return None;
                }
                self.probe_trips *= 8;
            }
            // The loop ended early. One that always does is not worth asking about.
            Some(_) => {
                self.strikes += 1;
                if self.strikes >= 4 * STRIKES {
                    self.strikes = 0;
                    threshold.store(trips.saturating_mul(2), Relaxed);
                }
            }
            None if self.each.is_some() => return None,
            None => {}
        }
        Some(self.start_probe(self.probe_trips, trips))
    }

    pub(super) fn start_probe(&mut self, length: u64, trips: u64) -> u64 {
        self.probe_trips = length.min(trips).max(1);
        self.probe = (trips > 0).then(|| (Stopwatch::start(), trips - self.probe_trips));
        self.probe_trips
    }

    /// Lets the graph go on for a while, timing it, since later iterations may be dearer or better code may arrive.
    pub(super) fn look_again(&mut self, trips: u64, most: u64) -> u64 {
        let stretch = cost::trips_in(4 * cost::CHUNK, self.each.unwrap_or(GUESS)).min(most);
        if stretch < trips {
            let wait = self.start_probe(stretch, trips);
            // What was promised beyond this stretch will be costed again.
            self.seen -= self.each.unwrap_or(0.0) * trips as f64;
            return wait;
        }
        self.left = 0;
        trips + 1
    }
}

impl Pricing {
    /// The seconds of work that pay for compiling the kernel with Cranelift.
    pub fn worth_a_kernel(&self) -> f64 {
        cost::WORTH_A_KERNEL * rates().cranelift * self.size()
    }

    /// How many times longer than a small kernel it takes to compile.
    fn size(&self) -> f64 {
        (self.instructions as f64 / SMALL_KERNEL).max(1.0)
    }

    /// Whether so many seconds of work gain from these threads.
    pub fn pays_to_share(&self, seconds: f64, threads: usize) -> bool {
        rates().pays_to_share(if self.allocates { seconds / FOREIGN_MEMORY } else { seconds }, threads)
    }

    /// Whether so many seconds of work pay for LLVM. They do if it has compiled this loop for another region.
    pub fn is_worth_llvm(&mut self, expected: f64, is_in_order: bool, machine: &mut Machine) -> bool {
        // While it compiles, a loop that could have had two cores has one. One in order leaves a core idle.
        let needed =
            PAYBACK * rates().llvm * self.size() * if is_in_order { 0.5 } else { machine.threads.min(2) as f64 };
        if !self.wants_llvm && (expected >= needed || machine.optimised.contains(&self.fingerprint)) {
            machine.optimised.insert(self.fingerprint);
            self.wants_llvm = true;
        }
        self.wants_llvm || machine.forced
    }

    /// Whether the loop should stand still until LLVM's code is there, because lanes will soon make up for that.
    pub fn is_worth_a_wait(&self, each: f64, trips: u64, threads: usize) -> bool {
        let Work { is_exact, operations, .. } = self.work;
        let left = each * trips as f64 * self.entries / threads as f64;
        is_exact
            && 4.0 * operations.called < operations.inline
            && each >= WORTH_A_WAIT
            && left >= PAYBACK * rates().llvm
    }

    /// How many times its count an iteration does, if one thread takes `each` seconds for it.
    pub fn weight(&self, each: f64, has_lanes: bool) -> f64 {
        match self.work.is_exact || self.work.trips == 0.0 {
            true => 1.0,
            false => each * self.work.trips / rates().on_cpu(&self.work, has_lanes, 1),
        }
    }
}
