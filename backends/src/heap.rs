//! Owns native sequences, and frees those that nothing refers to.
//!
//! Compiled code keeps no counts. A loop that allocates asks for a collection at its header, where its frame state
//! names every root. Outside a collection all sequences are marked, except those that a chunk of a kernel is making,
//! so a worker can collect its own without touching what is shared. A helper likewise collects only what was made
//! during its outermost invocation, since nothing older can have come to refer to that.

use crate::seq::{Layout, Seq};

/// Bytes to allocate before the first collection: little enough for freed memory to be reused while in cache.
const FIRST_COLLECTION: usize = 1 << 20;

#[repr(C)]
pub struct Heap {
    /// A collection is due when this is positive.
    pub(crate) debt: i64,
    sequences: Vec<*mut Seq>,
    /// New sequences start unmarked, in a worker's heap.
    young: bool,
    /// While a helper runs, how many of the sequences are older than its invocation.
    call: Option<usize>,
}

// SAFETY: the heap owns its sequences.
unsafe impl Send for Heap {}

impl Default for Heap {
    fn default() -> Self {
        Self { debt: -(FIRST_COLLECTION as i64), sequences: Vec::new(), young: false, call: None }
    }
}

impl Heap {
    pub(crate) fn for_worker() -> Self {
        Self { debt: 0, sequences: Vec::new(), young: true, call: None }
    }

    /// The new sequence lives until a collection does not reach it, or until the heap is cleared.
    pub fn allocate<'a>(&mut self, layout: &'static Layout, capacity: usize) -> &'a mut Seq {
        let seq = self.keep(Seq::new(layout));
        crate::routines::charging(self, seq, |seq| seq.start_with(capacity));
        seq
    }

    #[inline]
    pub(crate) fn keep<'a>(&mut self, mut seq: Seq) -> &'a mut Seq {
        (seq.marked, seq.of_call) = (!self.young, self.call.is_some());
        self.charge(seq.bytes_held());
        let seq = Box::leak(Box::new(seq));
        self.sequences.push(seq);
        seq
    }

    /// Counts memory that a collection may free, such as that of an object of the host.
    pub fn charge(&mut self, bytes: usize) {
        self.debt += bytes as i64;
    }

    /// Takes all that has been allocated so far as live, so that it does not count toward a collection.
    pub fn settle(&mut self) {
        self.debt = -(self.debt + FIRST_COLLECTION as i64).max(FIRST_COLLECTION as i64);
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
        let live = self.sweep(|seq| seq.marked, &mut release);
        self.debt = -(live.max(FIRST_COLLECTION) as i64);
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
        std::mem::replace(&mut self.debt, -(FIRST_COLLECTION as i64))
    }

    /// Frees what the running invocation has made and can no longer reach.
    pub(crate) fn collect_call(&mut self, roots: Vec<u64>) {
        let own = self.sequences.split_off(self.call.expect("a helper is running"));
        let older = std::mem::replace(&mut self.sequences, own);
        // SAFETY: this thread made these, and no other can reach them yet.
        let set_marks = |all: &[*mut Seq], marked| all.iter().for_each(|&seq| unsafe { (*seq).marked = marked });
        set_marks(&self.sequences, false);
        let scanned = size_of_val(&roots[..]);
        mark(roots, |seq| seq.of_call);
        let live = self.sweep(|seq| seq.marked, &mut |_| {});
        set_marks(&self.sequences, !self.young);
        let own = std::mem::replace(&mut self.sequences, older);
        self.sequences.extend(own);
        self.debt = -((live + scanned).max(FIRST_COLLECTION) as i64);
    }

    #[inline]
    pub(crate) fn end_call(&mut self, debt: i64) {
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
            // SAFETY: `keep` leaked this box, and nothing refers to it any more.
            drop(unsafe { Box::from_raw(address) });
            false
        });
        live
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        self.clear(|_| {});
    }
}

fn mark(mut pending: Vec<u64>, is_candidate: impl Fn(&Seq) -> bool) {
    while let Some(word) = pending.pop() {
        let seq = word as *mut Seq;
        // SAFETY: roots and the elements of live sequences are live. Only unmarked ones, which no other thread
        // can reach, are written.
        unsafe {
            if !(*seq).marked && is_candidate(&*seq) {
                (*seq).marked = true;
                pending.extend((*seq).references());
            }
        }
    }
}
