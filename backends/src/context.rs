//! What compiled code is given, and how it reaches the world outside.

use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::Relaxed};

use crate::forks::Strand;
use crate::heap::Heap;
use crate::helpers::Helpers;
use crate::parallel::Baton;
use crate::program::Run;
use crate::seq::Seq;

/// The most lanes that a kernel may have.
pub const MOST_LANES: usize = 32;

/// The owner of the objects that handles stand for. It is called only on the thread that runs the graph.
pub trait Host {
    /// Performs an operation whose operands are in `words`, and leaves its result there. Gives 0 if that went well.
    fn perform(&mut self, site: u32, words: &mut [u64], heap: &mut Heap) -> u64;
    /// The same for an operation that a kernel left until later, except that a print is only prepared.
    fn rehearse(&mut self, site: u32, words: &mut [u64], heap: &mut Heap) -> bool;
    /// Writes the prints that were prepared, or forgets them. If this gives false, the graph must make them all again.
    fn end_rehearsal(&mut self, write: bool) -> bool;
    /// Adds the sequences that the host may still need.
    fn roots(&mut self, roots: &mut Vec<u64>, heap: &Heap);
    /// A sequence that stands for an object of the host is about to be freed.
    fn release(&mut self, seq: &Seq);
}

/// The word that compiled loops poll. Code leaves when it is below the code's rank: 0 for a graph, and its number for
/// a chunk. So one word both interrupts everything and cancels the chunks after one that failed.
#[repr(transparent)]
pub struct Attention(AtomicI64);

impl Default for Attention {
    fn default() -> Self {
        Self(AtomicI64::new(i64::MAX))
    }
}

impl Attention {
    /// Asks compiled code to hand back. Safe in a signal handler.
    pub fn raise(&self) {
        self.0.store(-1, Relaxed);
    }

    pub fn is_raised(&self) -> bool {
        !self.allows(0)
    }

    pub fn lower(&self) {
        self.0.store(i64::MAX, Relaxed);
    }

    pub(crate) fn allows(&self, rank: usize) -> bool {
        self.0.load(Relaxed) >= rank as i64
    }

    pub(crate) fn cancel_after(&self, rank: usize) {
        self.0.fetch_min(rank as i64, Relaxed);
    }

    pub(crate) fn stop_cancelling(&self) {
        let _ = self.0.fetch_update(Relaxed, Relaxed, |word| (word >= 0).then_some(i64::MAX));
    }
}

#[repr(C)]
pub struct Context<'a> {
    pub inputs: *const u64,
    /// Operands and results of calls out, and the values of the state at an exit.
    pub words: *mut u64,
    pub heap: *mut Heap,
    pub rank: i64,
    /// For a graph: each kernel's threshold, and the rest of what it may call.
    pub thresholds: *const AtomicU64,
    pub run: *mut Run<'static>,
    pub helpers: *const Helpers,
    /// For a graph: a flag for each source loop, set when it is reached.
    pub reached: *mut bool,
    /// For a graph: not 0 if it may have written what a checkpoint depends on, since it last called a kernel.
    pub changes: AtomicI64,
    /// For a graph: the [needs](crate::gpu::barriers::Needs) that what is on the GPU stands in the way of.
    pub held: AtomicU64,
    /// For a chunk: gives the references that it has stored outside its variables.
    pub stored: Option<&'a dyn Fn() -> Vec<u64>>,
    /// For a chunk of a restructured kernel.
    pub baton: Option<&'a Baton>,
    /// For an interchanged nest: which part of each row to run, and of how many.
    pub part: [i64; 2],
    /// For a graph under stress, how many more guards may pass. For a chunk that runs ahead of itself, how many more
    /// iterations its loops may take if they might never end.
    pub fuel: i64,
    /// For a helper: it fails unless the attention word is above this. Another thread raises it to cancel a task.
    pub patience: AtomicI64,
    /// For a helper: a call with more frames left than this forks. Idle threads lower it.
    pub frontier: AtomicI64,
    pub strand: *const Strand<'static>,
    /// For the entrance of a helper: its caller's frame of roots.
    pub frame: u64,
    /// Where lanes wait for a scalar routine: a mask, the results, and seven operands.
    pub lanes: std::mem::MaybeUninit<[[u64; MOST_LANES]; 9]>,
}

impl Context<'_> {
    pub fn new(inputs: &[u64], words: &mut [u64], heap: &mut Heap, rank: usize) -> Self {
        Self {
            inputs: inputs.as_ptr(),
            words: words.as_mut_ptr(),
            heap,
            rank: rank as i64,
            thresholds: std::ptr::null(),
            run: std::ptr::null_mut(),
            helpers: std::ptr::null(),
            reached: std::ptr::null_mut(),
            changes: AtomicI64::new(0),
            held: AtomicU64::new(0),
            stored: None,
            baton: None,
            part: [0, 1],
            fuel: 1 << 25,
            patience: AtomicI64::new(-1),
            frontier: AtomicI64::new(i64::MAX),
            strand: std::ptr::null(),
            frame: 0,
            lanes: std::mem::MaybeUninit::uninit(),
        }
    }

    #[inline]
    pub fn for_helper(inputs: *const u64, words: *mut u64, heap: &mut Heap, rank: i64) -> Self {
        let mut context = Self::new(&[], &mut [], heap, 0);
        (context.inputs, context.words, context.patience) = (inputs, words, rank.saturating_sub(1).into());
        context
    }
}
