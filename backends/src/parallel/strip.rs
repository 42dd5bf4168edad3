//! Runs a strip: consecutive iterations, cut into chunks that threads claim in order as they become free.
//!
//! The chunks before the first that fails are committed in order, and the rest are undone. So whatever happens,
//! the loop is left as it would be after some whole number of iterations.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pyp_analyzer::dependence::Independent;
use pyp_analyzer::ir::{Binary, Ty};
use pyp_analyzer::kernel::{self, Commit, Kernel, Step, Variable};

use super::machine::Machine;
use super::undo::{Live, Undo};
use crate::code::{Code, RETURNED};
use crate::context::{Attention, Context};
use crate::heap::Heap;
use crate::routines::charging;
use crate::seq::{Layout, Seq};

/// Sums stay below this, so that adding up the chunks' sums cannot overflow.
const LARGEST_SUM: u64 = 1 << 62;

/// What all strips of a kernel need.
pub struct Plan {
    pub kernel: Kernel,
    /// For each log, its layout and the code of its fold.
    pub logs: Vec<(&'static Layout, Option<Code>)>,
    /// The positions of the results that are references.
    roots: Vec<usize>,
}

pub struct Strip<'a> {
    pub plan: &'a Plan,
    pub proof: &'a Independent,
    /// The code for even and for odd chunks.
    pub codes: [&'a Code; 2],
    /// Where in the proof's iterations the strip starts, how many it has, and how many each chunk.
    pub first: u64,
    pub trips: u64,
    pub chunk: u64,
}

#[derive(Default)]
pub struct Outcome {
    /// Iterations committed.
    pub trips: u64,
    /// Which of the two codes failed, if one did.
    pub failed: Option<usize>,
    /// For each code, the iterations committed and the time spent in it.
    pub work: [(u64, Duration); 2],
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
    time: Duration,
}

/// What the threads of a strip share.
struct Shared<'a> {
    args: &'a [u64],
    slots: &'a [Slot],
    next: AtomicUsize,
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

impl Plan {
    pub fn new(kernel: Kernel, logs: Vec<(&'static Layout, Option<Code>)>) -> Self {
        let body = &kernel.body;
        let returned = body.blocks.values().find(|block| matches!(block.end, pyp_analyzer::ir::End::Return(_)));
        let results = returned.map_or(&[][..], |block| block.end.values());
        let roots = (0..results.len()).filter(|&it| body[results[it]].ty == Ty::Ref).collect();
        Self { kernel, logs, roots }
    }

    /// The most iterations that can run from these arguments with no counter or sum near overflow.
    pub fn headroom(&self, args: &[u64]) -> u64 {
        let room = |(variable, &value): (&Variable, &u64)| match *variable {
            Variable::Counter(step) => {
                let (value, step) = (value.cast_signed(), step_of(step, args));
                value.abs_diff(if step < 0 { i64::MIN } else { i64::MAX }) / step.unsigned_abs().max(1)
            }
            Variable::Reduction(Binary::Add) if value.cast_signed().unsigned_abs() >= LARGEST_SUM => 0,
            _ => u64::MAX,
        };
        self.kernel.variables.iter().zip(&args[1..]).map(room).min().unwrap_or(u64::MAX)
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
        threads: usize,
        heap: &mut Heap,
        machine: &mut Machine,
    ) -> Outcome {
        let count = self.trips.div_ceil(self.chunk) as usize;
        slots.resize_with(count.max(slots.len()), Slot::default);
        let slots = &mut slots[..count];
        slots.iter_mut().for_each(|slot| *slot.done.get_mut() = false);
        // SAFETY: the proof names only sequences that the arguments refer to.
        let live = unsafe { Live::new() };
        let shared = Shared {
            args,
            slots,
            next: AtomicUsize::new(0),
            attention: machine.target.attention,
            live,
            left: Mutex::default(),
        };
        machine.share(threads.min(count), &|| self.work(&shared));
        shared.attention.stop_cancelling();

        let good = shared.slots.iter().take_while(|slot| slot.done.load(Ordering::Acquire)).count();
        for (made, undos) in shared.left.into_inner() {
            heap.absorb(made);
            undos.iter().filter(|(chunk, _)| *chunk >= good).for_each(|(_, undo)| undo.restore(&shared.live));
            // A few are kept, so that the next strip finds their memory.
            SPARE.with_borrow_mut(|spare| {
                spare.extend(undos.into_iter().map(|(_, undo)| undo).take(2usize.saturating_sub(spare.len())))
            });
        }
        let mut outcome = Outcome { failed: (good < count).then_some(good % 2), ..Outcome::default() };
        for (chunk, slot) in slots[..good].iter_mut().enumerate() {
            let (results, trips) = (slot.results.get_mut(), self.trips_of(chunk));
            // SAFETY: the caller's promise, and the chunk succeeded.
            unsafe { self.commit(results, trips, args, heap) };
            outcome.trips += trips;
            outcome.work[chunk % 2].0 += trips;
            outcome.work[chunk % 2].1 += results.time;
        }
        outcome
    }

    fn trips_of(&self, chunk: usize) -> u64 {
        self.chunk.min(self.trips - chunk as u64 * self.chunk)
    }

    fn work(&self, shared: &Shared<'_>) {
        let (mut young, mut made) = (Heap::for_worker(), Heap::for_worker());
        let (mut undos, mut settled, mut inputs) = (Undos::new(), 0, Vec::new());
        loop {
            let chunk = shared.next.fetch_add(1, Ordering::Relaxed);
            if chunk >= shared.slots.len() || !shared.attention.allows(chunk) {
                break;
            }
            // A chunk can no longer be undone once it and all before it have succeeded.
            settled += shared.slots[settled..].iter().take_while(|slot| slot.done.load(Ordering::Acquire)).count();
            let mut undo = None;
            while let Some((_, old)) = undos.pop_front_if(|(old, _)| *old < settled) {
                undo = Some(old);
            }
            let mut undo = undo.or_else(|| SPARE.with_borrow_mut(Vec::pop)).unwrap_or_default();
            let start = self.first + chunk as u64 * self.chunk;
            undo.save(self.proof, start, start + self.trips_of(chunk), &shared.live);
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
            shared.slots[chunk].done.store(true, Ordering::Release);
        }
        shared.left.lock().push((made, undos));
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
        let (variables, code) = (&self.plan.kernel.variables, self.codes[chunk % 2]);
        inputs.clear();
        inputs.extend(shared.args);
        inputs[0] = self.trips_of(chunk);
        for (variable, word) in variables.iter().zip(&mut inputs[1..]) {
            match *variable {
                Variable::Counter(step) => {
                    *word = advanced(*word, step_of(step, shared.args), chunk as u64 * self.chunk)
                }
                Variable::Reduction(op) => *word = kernel::identity(op).cast_unsigned(),
                _ => {}
            }
        }
        let known = results.logs.len();
        results.logs.extend(self.plan.logs[known..].iter().map(|&(layout, _)| Seq::new(layout)));
        results.logs.iter_mut().for_each(Seq::clear);
        inputs.extend(results.logs.iter_mut().map(|log| std::ptr::from_mut(log) as u64));
        results.words.resize(code.words, 0);

        let stored = || {
            let logs = inputs[shared.args.len()..].iter().flat_map(|&log| shared.live.seq(log).references());
            logs.chain(undo.references(&shared.live)).collect()
        };
        heap.start_chunk();
        let mut context = Context { stored: Some(&stored), ..Context::new(inputs, &mut results.words, heap, chunk) };
        let start = Instant::now();
        // SAFETY: these are the kernel's arguments for this chunk, and the proof shows that no other touches what it writes.
        let status = unsafe { code.call(&mut context) };
        results.time = start.elapsed();
        let too_large = |(variable, sum): (&Variable, &u64)| {
            *variable == Variable::Reduction(Binary::Add)
                && sum.cast_signed().unsigned_abs() >= LARGEST_SUM / shared.slots.len() as u64
        };
        status == RETURNED && !variables.iter().zip(&results.words).any(too_large)
    }

    unsafe fn commit(&self, results: &Results, trips: u64, args: &mut [u64], heap: &mut Heap) {
        let kernel = &self.plan.kernel;
        for (index, (variable, &result)) in kernel.variables.iter().zip(&results.words).enumerate() {
            let old = args[1 + index];
            args[1 + index] = match *variable {
                Variable::Counter(step) => advanced(old, step_of(step, args), trips),
                Variable::Reduction(Binary::Add) => old.wrapping_add(result),
                Variable::Reduction(Binary::And) => old & result,
                Variable::Reduction(Binary::Or) => old | result,
                Variable::Reduction(_) => old ^ result,
                Variable::Last { assigned } if results.words[assigned] == 1 => result,
                Variable::Last { .. } | Variable::Unchanged | Variable::Folded => old,
            };
        }
        for ((log, (_, fold)), rows) in kernel.logs.iter().zip(&self.plan.logs).zip(&results.logs) {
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
            }
        }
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
