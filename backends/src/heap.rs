//! Owns native sequences, and frees those that nothing refers to.
//!
//! Compiled code keeps no counts. A loop that allocates asks for a collection at its header, where its frame state
//! names every root. Outside a collection all sequences are marked, except those that a chunk of a kernel is making,
//! so a worker can collect its own without touching what is shared. A helper likewise collects only what was made
//! during its outermost invocation, starting also from the older sequences that it has changed. So does a task.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::rollback::Rollback;
use crate::seq::{Layout, SMALL_ROOM, Seq};

/// Bytes to allocate before the first collection: little enough for freed memory to be reused while in cache.
const FIRST_COLLECTION: usize = 1 << 20;
/// The same between a helper's collections, which cost little, since few sequences survive them.
const CALL_COLLECTION: usize = 128 << 10;
/// As many short sequences as that allows are kept for use again.
const MOST_SPARE: usize = 2 * CALL_COLLECTION / (size_of::<Seq>() + SMALL_ROOM);

#[repr(C)]
pub struct Heap {
    /// A collection is due when this is positive.
    pub(crate) debt: i64,
    sequences: Vec<*mut Seq>,
    /// New sequences start unmarked, in a worker's heap.
    young: bool,
    /// While a helper runs, how many of the sequences are older than its invocation.
    call: Option<usize>,
    pub(crate) rollback: Rollback,
    /// Not 0 in the heap of a task.
    maker: u32,
    /// Short sequences that helpers no longer need.
    spare: Vec<*mut Seq>,
    /// The bytes that were live when it was last settled, and after the last collection since.
    settled: usize,
    live: usize,
}

// SAFETY: the heap owns its sequences.
unsafe impl Send for Heap {}

impl Default for Heap {
    fn default() -> Self {
        let (sequences, rollback, spare) = Default::default();
        let debt = -(FIRST_COLLECTION as i64);
        Self { debt, sequences, young: false, call: None, rollback, maker: 0, spare, settled: 0, live: 0 }
    }
}

impl Heap {
    pub(crate) fn for_worker() -> Self {
        let mut heap = Self::default();
        (heap.debt, heap.young) = (0, true);
        heap
    }

    /// For a call that is made early, on any thread.
    pub(crate) fn for_task() -> Self {
        static TASKS: AtomicU32 = AtomicU32::new(0);
        let mut heap = Self::default();
        (heap.call, heap.maker) = (Some(0), TASKS.fetch_add(2, Relaxed) | 1);
        heap
    }

    /// Takes over what a task has made, showing each sequence to `prepare`.
    pub(crate) fn adopt(&mut self, task: &mut Heap, prepare: impl Fn(&mut Seq)) {
        for &seq in &task.sequences {
            // SAFETY: the task is done, and its heap owns this.
            let seq = unsafe { &mut *seq };
            prepare(seq);
            seq.maker = self.maker;
            self.debt += seq.bytes_held() as i64;
        }
        self.sequences.append(&mut task.sequences);
    }

    /// A helper's short sequences get more room than they ask for, and are recycled.
    #[inline]
    pub(crate) fn allocate_at_least<'a>(&mut self, layout: &'static Layout, wanted: usize) -> &'a mut Seq {
        let Some(capacity) = self.call.and_then(|_| layout.small_capacity(wanted)) else {
            // What a chunk starts empty is mostly a temporary that is about to be filled.
            let room = if self.young && wanted == 0 { 2 * SMALL_ROOM / layout.width().max(1) } else { wanted };
            return self.allocate_compact(layout, room);
        };
        let Some(seq) = self.spare.pop() else { return self.allocate(layout, capacity) };
        // SAFETY: the heap owns it, and nothing else refers to it.
        let seq = unsafe { &mut *seq };
        seq.recycle(layout, capacity);
        seq.marked = !self.young;
        self.charge(size_of::<Seq>() + SMALL_ROOM);
        self.sequences.push(seq);
        seq
    }

    /// A short one gets its elements and its header in one block, so its memory cannot be given away.
    #[inline(always)]
    pub fn allocate_compact<'a>(&mut self, layout: &'static Layout, capacity: usize) -> &'a mut Seq {
        match Seq::compact(layout, capacity) {
            Some(seq) => self.own(size_of::<Seq>() + capacity * layout.width(), seq),
            None => self.allocate(layout, capacity),
        }
    }

    /// The new sequence lives until a collection does not reach it, or until the heap is cleared.
    pub fn allocate<'a>(&mut self, layout: &'static Layout, capacity: usize) -> &'a mut Seq {
        let seq = self.keep(Seq::new(layout));
        crate::routines::charging(self, seq, |seq| seq.start_with(capacity));
        seq
    }

    #[inline]
    pub(crate) fn keep<'a>(&mut self, seq: Seq) -> &'a mut Seq {
        self.own(seq.bytes_held(), seq.pin(0))
    }

    pub(crate) fn keep_costing<'a>(&mut self, seq: Seq, bytes: usize) -> &'a mut Seq {
        self.own(bytes, seq.pin(0))
    }

    #[inline]
    pub(crate) fn own<'a>(&mut self, bytes: usize, seq: &'a mut Seq) -> &'a mut Seq {
        (seq.marked, seq.of_call, seq.maker) = (!self.young, self.call.is_some(), self.maker);
        self.charge(bytes);
        self.sequences.push(seq);
        seq
    }

    /// Whether a helper is running.
    #[inline]
    pub(crate) fn is_in_call(&self) -> bool {
        self.call.is_some()
    }

    /// Counts memory that a collection may free, such as that of an object of the host.
    pub fn charge(&mut self, bytes: usize) {
        self.debt += bytes as i64;
    }

    /// Takes all that has been allocated so far as live, so that it does not count toward a collection.
    pub fn settle(&mut self) {
        self.debt = -(self.debt + FIRST_COLLECTION as i64).max(FIRST_COLLECTION as i64);
        (self.settled, self.live) = (-self.debt as usize, 0);
    }

    /// Whether what collections keep has doubled since it was settled, and is more than `least` bytes.
    pub fn has_doubled(&self, least: usize) -> bool {
        self.live > least.max(2 * self.settled)
    }

    /// Frees everything, showing each sequence that has an object of the host to `release` first.
    pub fn clear(&mut self, mut release: impl FnMut(&Seq)) {
        self.sweep(|_| false, &mut release);
        self.debt = -(FIRST_COLLECTION as i64);
    }

    pub(crate) fn collect(&mut self, roots: Vec<u64>, mut release: impl FnMut(&Seq)) {
        // SAFETY: the heap owns these, and compiled code is paused.
        self.sequences.iter().for_each(|&seq| unsafe { (*seq).marked = false });
        mark(roots, |_| true);
        self.live = self.sweep(|seq| seq.marked, &mut release);
        self.debt = -(self.live.max(FIRST_COLLECTION) as i64);
    }

    /// Frees what the running chunk has made and can no longer reach.
    pub(crate) fn collect_young(&mut self, roots: Vec<u64>) {
        mark(roots, |_| true);
        let live = self.sweep(|seq| seq.marked, &mut |_| {});
        // SAFETY: this worker made these, and no other thread can reach them yet.
        self.sequences.iter().for_each(|&seq| unsafe { (*seq).marked = false });
        self.debt = -(live.max(FIRST_COLLECTION) as i64);
    }

    /// Gives what [`Heap::end_call`] takes.
    #[inline]
    pub(crate) fn start_call(&mut self) -> i64 {
        self.call = Some(self.sequences.len());
        std::mem::replace(&mut self.debt, -(CALL_COLLECTION as i64))
    }

    /// Frees what the running invocation has made and can no longer reach.
    pub(crate) fn collect_call(&mut self, mut roots: Vec<u64>) {
        let first = self.call.expect("a helper is running");
        // SAFETY: this heap owns these, and no other thread looks at their marks.
        self.sequences[first..].iter().for_each(|&seq| unsafe { (*seq).marked = false });
        // SAFETY: a holder outlives the invocation.
        roots.extend(self.rollback.holders.iter().flat_map(|&holder| unsafe { Seq::at(holder) }.references()));
        let (mut scanned, mut kept) = (size_of_val(&roots[..]), first);
        mark(roots, |seq| seq.maker == self.maker && seq.of_call);
        for index in first..self.sequences.len() {
            // SAFETY: as above.
            let seq = unsafe { &mut *self.sequences[index] };
            if std::mem::replace(&mut seq.marked, !self.young) {
                scanned += if seq.layout().has_references() { seq.bytes_held() } else { size_of::<Seq>() };
                self.sequences[kept] = seq;
                kept += 1;
                continue;
            }
            if seq.has_small_room() && self.spare.len() < MOST_SPARE {
                self.spare.push(seq);
            } else {
                // SAFETY: the heap pinned it, and nothing refers to it any more.
                unsafe { Seq::free(seq) };
            }
        }
        self.sequences.truncate(kept);
        self.debt = -((2 * scanned).max(CALL_COLLECTION) as i64);
    }

    #[inline]
    pub(crate) fn end_call(&mut self, debt: i64, failed: bool) {
        self.rollback.finish(failed);
        self.debt = debt;
        for &seq in &self.sequences[self.call.take().expect("a helper was running")..] {
            // SAFETY: this thread made it, and compiled code is paused.
            let seq = unsafe { &mut *seq };
            seq.of_call = false;
            self.debt += seq.bytes_held() as i64;
        }
    }

    pub(crate) fn start_chunk(&mut self) {
        self.debt = -(FIRST_COLLECTION as i64);
    }

    /// Frees what a chunk made and did not hand on, and moves the rest to `survivors`.
    pub(crate) fn promote(&mut self, roots: impl FnOnce() -> Vec<u64>, survivors: &mut Heap) {
        if self.sequences.is_empty() {
            return;
        }
        mark(roots(), |_| true);
        let live = self.sweep(|seq| seq.marked, &mut |_| {});
        survivors.sequences.append(&mut self.sequences);
        survivors.charge(live);
    }

    pub(crate) fn absorb(&mut self, mut other: Heap) {
        self.sequences.append(&mut other.sequences);
        self.debt += other.debt;
    }

    /// Gives the bytes that stay.
    fn sweep(&mut self, stays: impl Fn(&Seq) -> bool, release: &mut impl FnMut(&Seq)) -> usize {
        let mut live = 0;
        self.sequences.retain(|&address| {
            // SAFETY: the heap owns it, and compiled code is paused.
            let seq = unsafe { &*address };
            if stays(seq) {
                live += seq.bytes_held();
                return true;
            }
            if !seq.origin.is_null() {
                release(seq);
            }
            // SAFETY: the heap pinned it, and nothing refers to it any more.
            unsafe { Seq::free(address) };
            false
        });
        live
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        self.sequences.append(&mut self.spare);
        self.clear(|_| {});
    }
}

fn mark(mut pending: Vec<u64>, is_candidate: impl Fn(&Seq) -> bool) {
    while let Some(word) = pending.pop() {
        let seq = word as *mut Seq;
        // SAFETY: roots and the elements of live sequences are live. Only unmarked ones, which no other thread
        // can reach, are written.
        unsafe {
            if is_candidate(&*seq) && !(*seq).marked {
                (*seq).marked = true;
                pending.extend((*seq).references());
            }
        }
    }
}
