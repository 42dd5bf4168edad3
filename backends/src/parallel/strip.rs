//! Runs a strip: consecutive iterations, cut into chunks that threads claim in order as they become free.
//!
//! The chunks before the first that fails are committed in order, and the rest are undone. So whatever happens,
//! the loop is left as it would be after some whole number of iterations.

mod dealer;
mod guest;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pyp_analyzer::cost;
use pyp_analyzer::dependence::Independent;
use pyp_analyzer::ir::{Binary, Ty};
use pyp_analyzer::kernel::{self, Commit, Kernel, Step, Supply, Variable};

use super::claims::Claims;
use super::deal::Deal;
use super::machine::Machine;
use super::regrouped::{Regrouped, Summaries};
use super::relay::Baton;
use super::undo::{Live, Undo};
use super::{merge, replay};
use crate::cluster;
use crate::code::{Code, RETURNED};
use crate::context::{Attention, Context, Host};
use crate::heap::Heap;
use crate::routines::charging;
use crate::seq::{Layout, Seq};
use dealer::Dealer;
pub use guest::Guest;

/// Sums stay below this, so that adding up the chunks' sums cannot overflow.
const LARGEST_SUM: u64 = 1 << 62;
/// A strip ends early once its logs hold this many bytes, so running ahead takes bounded memory.
const LOGGED: usize = 16 << 20;
/// The longest that a print should wait for the end of its strip.
const PRINT_DELAY: Duration = Duration::from_millis(20);

/// What all strips of a kernel need.
pub struct Plan {
    pub kernel: Kernel,
    /// For each log, its layout and the code of its fold.
    pub logs: Vec<(&'static Layout, Option<Code>)>,
    regrouped: Regrouped,
    /// The positions of the results that are references.
    roots: Vec<usize>,
}

pub struct Strip<'a> {
    pub plan: &'a Plan,
    /// `None` if the strip is sure, or a checkpoint covers it, so that a failure is not undone here.
    pub proof: Option<&'a Independent>,
    /// A rehearsal has shown that it cannot fail. It is not interrupted either.
    pub is_sure: bool,
    /// The code for even and for odd chunks.
    pub codes: [&'a Code; 2],
    /// Where in the proof's iterations the strip starts, how many it has, and how many each chunk.
    pub first: u64,
    pub trips: u64,
    pub chunk: u64,
    /// How many threads the chunks are dealt to. Chunks that wait for each other need 1.
    pub seats: usize,
    pub baton: Option<&'a Baton>,
}

#[derive(Default)]
pub struct Outcome {
    /// Iterations committed.
    pub trips: u64,
    /// Which of the two codes failed, if one did.
    pub failed: Option<usize>,
    pub printed: u64,
    /// For each code, the iterations committed and the time spent in it. Those of other ranks are left out.
    pub work: [(u64, Duration); 2],
    /// If it was dealt, the iterations committed from each rank.
    pub ranks: Vec<u64>,
}

impl Outcome {
    fn add_work(&mut self, chunk: usize, trips: u64, time: Duration) {
        self.work[chunk % 2] = (self.work[chunk % 2].0 + trips, self.work[chunk % 2].1 + time);
    }
}

/// Where one chunk leaves its results. Reused from strip to strip.
#[derive(Default)]
pub struct Slot {
    done: AtomicBool,
    results: Mutex<Results>,
}

#[derive(Default)]
struct Results {
    words: Vec<u64>,
    logs: Vec<Seq>,
    summaries: Summaries,
    time: Duration,
}

/// What the threads of a strip share.
struct Shared<'a> {
    args: &'a [u64],
    slots: &'a [Slot],
    claims: Claims,
    /// The bytes that finished chunks have logged, and how many end the strip.
    logged: AtomicUsize,
    most_logged: usize,
    attention: &'static Attention,
    live: Live,
    /// What each thread left: the sequences it made, and the chunks that it could not yet forget how to undo.
    left: Mutex<Vec<(Heap, Undos)>>,
}

/// Each with the number of its chunk.
type Undos = VecDeque<(usize, Undo)>;

thread_local! {
    static SPARE: RefCell<Vec<Undo>> = const { RefCell::new(Vec::new()) };
}

impl<'a> Shared<'a> {
    /// # Safety
    /// All that the arguments refer to must outlast it.
    unsafe fn new(args: &'a [u64], slots: &'a [Slot], seats: usize, most_logged: usize, machine: &Machine) -> Self {
        let (claims, attention) = (Claims::new(slots.len(), seats), machine.target.attention);
        // SAFETY: the caller's promise.
        let live = unsafe { Live::new() };
        Shared {
            args,
            slots,
            claims,
            logged: AtomicUsize::new(0),
            most_logged,
            attention,
            live,
            left: Mutex::default(),
        }
    }

    fn has_room(&self) -> bool {
        self.logged.load(Ordering::Relaxed) < self.most_logged
    }

    /// How many chunks in a row have succeeded.
    fn done(&self) -> usize {
        self.slots.iter().take_while(|slot| slot.done.load(Ordering::Acquire)).count()
    }
}

impl Plan {
    pub fn new(kernel: Kernel, logs: Vec<(&'static Layout, Option<Code>)>, regrouped: Regrouped) -> Self {
        let body = &kernel.body;
        let returned = body.blocks.values().find(|block| matches!(block.end, pyp_analyzer::ir::End::Return(_)));
        let results = returned.map_or(&[][..], |block| block.end.values());
        let roots = (0..results.len()).filter(|&it| body[results[it]].ty == Ty::Ref).collect();
        Self { kernel, logs, regrouped, roots }
    }

    /// The iterations in a chunk and in the next strip, given what would suit a kernel with no logs.
    /// One takes `each` seconds, and `done` have run since the kernel was entered.
    pub fn cut(&self, chunk: u64, mut chunks: u64, threads: usize, each: f64, done: u64, left: u64) -> (u64, u64) {
        for log in &self.kernel.logs {
            match log.commit {
                Commit::Print { .. } => chunks = chunks.min(cost::trips_in(PRINT_DELAY, each * chunk as f64).max(1)),
                // A search is given something to beat.
                Commit::Fold { filtered: true, .. } if done == 0 && chunk >= 1024 => return (512, left.min(512)),
                _ => {}
            }
        }
        (chunk, left.min(chunk * chunks * threads as u64))
    }

    /// Whether the guards of the next `trips` iterations all hold.
    ///
    /// # Safety
    /// `args` must be the kernel's arguments, and `guards` its rehearsal.
    pub unsafe fn rehearse(guards: &Code, args: &[u64], trips: u64, heap: &mut Heap) -> bool {
        let inputs: smallvec::SmallVec<[_; 32]> = [trips].iter().chain(&args[1..]).copied().collect();
        // SAFETY: the caller's promise.
        unsafe { guards.call(&mut Context::new(&inputs, &mut vec![0; guards.words], heap, 0)) == RETURNED }
    }

    /// Takes in the results of the next `trips` iterations, but for the logs that may be refused.
    ///
    /// # Safety
    /// `args` must be the kernel's arguments before those iterations, and nothing may be running.
    pub unsafe fn commit(&self, results: &[u64], logs: &[Seq], trips: u64, args: &mut [u64], heap: &mut Heap) {
        let kernel = &self.kernel;
        for (index, (variable, &result)) in kernel.variables.iter().zip(results).enumerate() {
            let old = args[1 + index];
            args[1 + index] = match *variable {
                Variable::Counter(step) => advanced(old, step_of(step, args), trips),
                Variable::Reduction(op) => kernel::combine(op, old, result),
                Variable::Carried => result,
                Variable::Last { assigned } if results[assigned] == 1 => result,
                Variable::Last { .. } | Variable::Unchanged | Variable::Folded => old,
            };
        }
        for ((log, (_, fold)), rows) in kernel.logs.iter().zip(&self.logs).zip(logs) {
            match (&log.commit, fold) {
                (Commit::Extend(target), _) => {
                    // SAFETY: the argument is a sequence of the log's class, and the threads are done.
                    charging(heap, unsafe { Seq::at(args[*target as usize]) }, |target| {
                        target.extend(rows, 0, rows.len())
                    });
                }
                (Commit::Fold { variables, .. }, fold) => {
                    let fold = fold.as_ref().expect("folds are compiled with the plan");
                    let mut words = smallvec::SmallVec::<[u64; 8]>::from_elem(0, fold.words);
                    args[0] = rows.word();
                    // SAFETY: a fold takes the kernel's arguments, with its log first.
                    unsafe { fold.call(&mut Context::new(args, &mut words, heap, 0)) };
                    variables.iter().zip(words).for_each(|(&variable, word)| args[1 + variable] = word);
                }
                (Commit::Print { .. } | Commit::Merge { .. } | Commit::Regrouped { .. }, _) => {}
            }
        }
    }

    /// The most iterations that can run from these arguments with no counter or sum near overflow, and no supply used up.
    pub fn headroom(&self, args: &[u64]) -> u64 {
        let room = |(variable, &value): (&Variable, &u64)| match *variable {
            Variable::Counter(step) => {
                let (value, step) = (value.cast_signed(), step_of(step, args));
                value.abs_diff(if step < 0 { i64::MIN } else { i64::MAX }) / step.unsigned_abs().max(1)
            }
            Variable::Reduction(Binary::Add) if value.cast_signed().unsigned_abs() >= LARGEST_SUM => 0,
            _ => u64::MAX,
        };
        self.kernel.variables.iter().zip(&args[1..]).map(room).fold(self.supplied(args), u64::min)
    }

    /// The most iterations that can run before the graph must ask the host for more.
    pub fn supplied(&self, args: &[u64]) -> u64 {
        let lasts = |&Supply { used, limit }: &Supply| match self.kernel.variables[used] {
            Variable::Counter(step) => {
                args[1 + limit].saturating_sub(args[1 + used]).checked_div(step_of(step, args) as u64)
            }
            _ => None,
        };
        self.kernel.supplies.iter().flatten().filter_map(lasts).min().unwrap_or(u64::MAX)
    }
}

impl Strip<'_> {
    /// Leaves the loop's variables in `args`.
    ///
    /// # Safety
    /// `args` must be the kernel's arguments at iteration `first` of the proof.
    pub unsafe fn run(
        &self,
        args: &mut [u64],
        slots: &mut Vec<Slot>,
        (threads, deal): (usize, Option<&mut Deal<'_>>),
        heap: &mut Heap,
        host: &mut dyn Host,
        machine: &mut Machine,
    ) -> Outcome {
        let count = self.trips.div_ceil(self.chunk) as usize;
        slots.resize_with(count.max(slots.len()), Slot::default);
        let slots = &mut slots[..count];
        slots.iter_mut().for_each(|slot| *slot.done.get_mut() = false);
        // SAFETY: the proof names only sequences that the arguments refer to.
        let shared = unsafe { Shared::new(args, slots, self.seats, LOGGED, machine) };
        let mut outcome =
            Outcome { ranks: vec![0; deal.as_ref().map_or(0, |it| it.ledgers.len())], ..Outcome::default() };
        let mut owners = Vec::new();
        match deal {
            Some(deal) => owners = self.work_with_ranks(&shared, deal, threads.min(count), machine),
            None => machine.share(threads.min(count), &|| self.work(&shared, &|| {})),
        }
        shared.attention.stop_cancelling();

        let done = shared.done();
        let Shared { claims, attention, live, left, .. } = shared;
        let (made, undos): (Vec<_>, Vec<_>) = left.into_inner().into_iter().unzip();
        made.into_iter().for_each(|made| heap.absorb(made));
        let (mut good, mut failed) = (0, claims.is_claimed(done));
        for (chunk, slot) in slots[..done].iter_mut().enumerate() {
            // Printing is slow, and leaves garbage.
            if outcome.printed > 0 && (attention.is_raised() || heap.debt > 4 * LOGGED as i64) {
                failed = false;
                break;
            }
            let (results, trips) = (slot.results.get_mut(), self.trips_of(chunk));
            // SAFETY: the caller's promise, and the chunk succeeded.
            let Some(printed) = (unsafe { self.try_commit(results, trips, args, heap, host) }) else {
                failed = true;
                break;
            };
            good += 1;
            outcome.printed += printed;
            outcome.trips += trips;
            owners.get(chunk).inspect(|&&rank| outcome.ranks[rank] += trips);
            if owners.get(chunk).is_none_or(|&rank| rank == 0) {
                outcome.add_work(chunk, trips, results.time);
            }
        }
        assert!(!self.is_sure || good == count, "a strip failed after its rehearsal");
        for undos in undos {
            undos.iter().filter(|(chunk, _)| *chunk >= good).for_each(|(_, undo)| undo.restore(&live));
            // A few are kept, so that the next strip finds their memory.
            SPARE.with_borrow_mut(|spare| {
                spare.extend(undos.into_iter().map(|(_, undo)| undo).take(2usize.saturating_sub(spare.len())))
            });
        }
        let held = slots.iter_mut().flat_map(|slot| &slot.results.get_mut().logs).map(Seq::bytes_held).sum::<usize>();
        if held > 4 * LOGGED {
            slots.iter_mut().for_each(|slot| slot.results.get_mut().logs.clear());
        }
        Outcome { failed: failed.then_some(good % 2), ..outcome }
    }

    fn trips_of(&self, chunk: usize) -> u64 {
        self.chunk.min(self.trips - chunk as u64 * self.chunk)
    }

    fn iterations(&self, chunk: usize) -> Range<u64> {
        let start = self.first + chunk as u64 * self.chunk;
        start..start + self.trips_of(chunk)
    }

    /// Gives the rank of each chunk.
    fn work_with_ranks(
        &self,
        shared: &Shared<'_>,
        deal: &mut Deal<'_>,
        threads: usize,
        machine: &mut Machine,
    ) -> Vec<usize> {
        let dealer = Mutex::new(Dealer::new(deal, shared.slots.len()));
        let poll = || dealer.try_lock().iter_mut().for_each(|dealer| dealer.poll(self, shared));
        poll();
        cluster::attending(&poll, || machine.share(threads, &|| self.work(shared, &poll)));
        let mut dealer = dealer.into_inner();
        cluster::orders::wait(|| {
            dealer.poll(self, shared);
            (!dealer.is_waiting()).then_some(())
        });
        shared.left.lock().push((dealer.made, dealer.undos));
        dealer.owners
    }

    /// Runs chunks while there are any, and calls `between` after each.
    fn work(&self, shared: &Shared<'_>, between: &dyn Fn()) {
        let (mut young, mut made) = (Heap::for_worker(), Heap::for_worker());
        let (mut undos, mut settled, mut inputs) = (Undos::new(), 0, Vec::new());
        let may_settle = !self.plan.kernel.commits_may_fail();
        while shared.has_room() {
            let Some(chunk) = shared.claims.claim().filter(|&chunk| self.is_sure || shared.attention.allows(chunk))
            else {
                break;
            };
            // A chunk can no longer be undone once it and all before it have succeeded.
            settled += shared.slots[settled..].iter().take_while(|slot| slot.done.load(Ordering::Acquire)).count();
            let mut undo = None;
            while let Some((_, old)) = undos.pop_front_if(|(old, _)| may_settle && *old < settled) {
                undo = Some(old);
            }
            let mut undo = undo.or_else(|| SPARE.with_borrow_mut(Vec::pop)).unwrap_or_default();
            let Range { start, end } = self.iterations(chunk);
            match self.proof {
                Some(proof) => undo.save(proof, start, end, &shared.live),
                None => undo.clear(),
            }
            let (_, undo) = undos.push_back_mut((chunk, undo));

            let mut results = shared.slots[chunk].results.lock();
            if !self.chunk(shared, chunk, undo, &mut results, &mut inputs, &mut young) {
                shared.attention.cancel_after(chunk);
                // What it stored will be undone, and nothing else of it is used.
                young.promote(Vec::new, &mut made);
                break;
            }
            let roots = || {
                let returned = self.plan.roots.iter().map(|&it| results.words[it]);
                returned
                    .chain(results.logs.iter().flat_map(Seq::references))
                    .chain(undo.references(&shared.live))
                    .collect()
            };
            young.promote(roots, &mut made);
            if !results.logs.is_empty() {
                shared.logged.fetch_add(results.logs.iter().map(Seq::bytes_used).sum(), Ordering::Relaxed);
            }
            shared.slots[chunk].done.store(true, Ordering::Release);
            drop(results);
            between();
        }
        shared.left.lock().push((made, undos));
    }

    /// `args` are the strip's.
    fn arguments_of(&self, chunk: usize, args: &[u64], inputs: &mut Vec<u64>) {
        inputs.clear();
        inputs.extend(args);
        inputs[0] = self.trips_of(chunk);
        for (variable, word) in self.plan.kernel.variables.iter().zip(&mut inputs[1..]) {
            match *variable {
                Variable::Counter(step) => *word = advanced(*word, step_of(step, args), chunk as u64 * self.chunk),
                Variable::Reduction(op) => *word = kernel::identity(op).cast_unsigned(),
                _ => {}
            }
        }
    }

    /// Returns whether it succeeded.
    fn chunk(
        &self,
        shared: &Shared<'_>,
        chunk: usize,
        undo: &Undo,
        results: &mut Results,
        inputs: &mut Vec<u64>,
        heap: &mut Heap,
    ) -> bool {
        let code = self.codes[chunk % 2];
        self.arguments_of(chunk, shared.args, inputs);
        let known = results.logs.len();
        results.logs.extend(self.plan.logs[known..].iter().map(|&(layout, _)| Seq::new(layout)));
        results.logs.iter_mut().for_each(Seq::clear);
        for (log, copy) in self.plan.kernel.logs.iter().zip(&mut results.logs) {
            if let Commit::Merge { target, merge, .. } = log.commit {
                merge::start(merge, shared.live.seq(shared.args[target as usize]), copy);
            }
        }
        inputs.extend(results.logs.iter_mut().map(|log| std::ptr::from_mut(log) as u64));
        results.words.resize(code.words, 0);

        let stored = || {
            let logs = inputs[shared.args.len()..].iter().flat_map(|&log| shared.live.seq(log).references());
            logs.chain(undo.references(&shared.live)).collect()
        };
        heap.start_chunk();
        let mut context = Context {
            stored: Some(&stored),
            baton: self.baton,
            ..Context::new(inputs, &mut results.words, heap, chunk)
        };
        if self.is_sure {
            context.rank = i64::MIN;
        }
        let start = Instant::now();
        // SAFETY: these are the kernel's arguments for this chunk, and the proof shows that no other touches what it writes.
        let status = unsafe { code.call(&mut context) };
        // SAFETY: the chunk has succeeded.
        let summaries =
            (status == RETURNED).then(|| unsafe { self.plan.regrouped.sum_up(inputs, &mut results.logs, heap) });
        results.time = start.elapsed();
        let Some(summaries) = summaries.flatten() else { return false };
        results.summaries = summaries;
        self.are_sums_modest(&results.words, shared)
    }

    fn are_sums_modest(&self, results: &[u64], shared: &Shared<'_>) -> bool {
        let too_large = |(variable, sum): (&Variable, &u64)| {
            *variable == Variable::Reduction(Binary::Add)
                && sum.cast_signed().unsigned_abs() >= LARGEST_SUM / shared.slots.len() as u64
        };
        !self.plan.kernel.variables.iter().zip(results).any(too_large)
    }

    /// Commits a chunk, with the logs that may yet be refused. Gives how many rows it printed.
    unsafe fn try_commit(
        &self,
        results: &mut Results,
        trips: u64,
        args: &mut [u64],
        heap: &mut Heap,
        host: &mut dyn Host,
    ) -> Option<u64> {
        // SAFETY: the caller's promise.
        let folded =
            unsafe { self.plan.regrouped.apply(&args[..self.plan.kernel.arguments], &results.summaries, heap) }?;
        let mut merges = Vec::new();
        for (log, copy) in self.plan.kernel.logs.iter().zip(&results.logs) {
            if let Commit::Merge { target, merge, .. } = log.commit {
                // SAFETY: the argument is a sequence that is no other log's target, and the threads are done.
                let target = unsafe { Seq::at(args[target as usize]) };
                merges.push((merge::prepare(merge, target, copy)?, merge, target, copy));
            }
        }
        // Prints come last among what may fail, since they cannot be taken back.
        let (mut kept, mut printed) = (replay::Kept::default(), 0);
        for (log, rows) in self.plan.kernel.logs.iter().zip(&results.logs).filter(|(_, rows)| !rows.is_empty()) {
            if let Commit::Print { scripts, tag } = &log.commit {
                let start = Instant::now();
                (kept, printed) = (replay::print(scripts, *tag, rows, host, heap)?, rows.len() as u64);
                // The graph would have spent this too.
                results.time += start.elapsed();
            }
        }
        merges.into_iter().for_each(|(prepared, merge, target, copy)| merge::finish(merge, target, copy, &prepared));
        // SAFETY: the caller's promise.
        unsafe { self.plan.commit(&results.words, &results.logs, trips, args, heap) };
        kept.into_iter().chain(folded).for_each(|(variable, word)| args[1 + variable] = word);
        Some(printed)
    }
}

fn step_of(step: Step, args: &[u64]) -> i64 {
    match step {
        Step::Constant(step) => step,
        Step::Argument(word) => args[word as usize].cast_signed(),
    }
}

fn advanced(counter: u64, step: i64, trips: u64) -> u64 {
    counter.wrapping_add(step.cast_unsigned().wrapping_mul(trips))
}
