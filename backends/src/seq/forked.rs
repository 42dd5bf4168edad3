//! What recursive calls need of sequences: short ones that are recycled, and copies for calls that are made early.

use std::alloc;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use pyp_analyzer::ir::Storage;

use super::{Layout, Seq};

/// A task has read this element before writing it, or has written it.
pub const READ: u8 = 1;
pub const WRITTEN: u8 = 2;
/// The bytes that a helper's short sequences all start with, so that any can take the place of another.
pub const SMALL_ROOM: usize = 64;

impl Layout {
    pub(crate) fn storage(&self, column: usize) -> Storage {
        self.columns[column].0
    }

    pub(crate) fn has_references(&self) -> bool {
        !self.references.is_empty()
    }

    /// How many elements fill the small room exactly, if so many are at least `wanted`.
    #[inline]
    pub(crate) fn small_capacity(&self, wanted: usize) -> Option<usize> {
        Some(SMALL_ROOM >> self.width.trailing_zeros().min(7))
            .filter(|&it| self.width.is_power_of_two() && it >= wanted.max(1))
    }
}

impl Seq {
    #[inline]
    pub(crate) fn has_small_room(&self) -> bool {
        self.owned && self.capacity * self.layout.width == SMALL_ROOM
    }

    /// Empties one that has the small room, for another use.
    #[inline]
    pub(crate) fn recycle(&mut self, layout: &'static Layout, capacity: usize) {
        assert!(capacity * layout.width == self.capacity * self.layout.width);
        (self.layout, self.capacity, self.len, self.hash) = (layout, capacity, 0, 0.into());
    }

    /// A copy of these elements.
    pub(crate) fn part(&self, range: Range<usize>) -> Seq {
        let mut part = Seq::new(self.layout);
        part.start_with(range.len());
        part.extend(self, range.start, range.len());
        part
    }

    /// A sequence of `len` elements, with these from `first` on and zeros around them.
    pub(crate) fn placed(&self, first: usize, len: usize) -> Seq {
        if len == self.len {
            return self.part(0..len);
        }
        assert!(first + self.len <= len && self.layout.width > 0 && !self.layout.has_references());
        let (mut whole, block) = (Seq::new(self.layout), self.layout.block(len));
        // SAFETY: the size is not zero. Fresh pages stay untouched this way, unless they are used.
        whole.data = unsafe { alloc::alloc_zeroed(block) };
        if whole.data.is_null() {
            alloc::handle_alloc_error(block);
        }
        (whole.owned, whole.capacity, whole.len) = (true, len, len);
        // SAFETY: the ranges were checked above.
        unsafe { whole.copy(first, self, 0, self.len) };
        whole
    }

    pub(crate) fn rename_references(&mut self, rename: impl Fn(u64) -> u64) {
        for (column, _) in self.layout.columns().enumerate().filter(|&(_, storage)| storage == Storage::Ref) {
            (0..self.len).for_each(|index| self.set(column, index, rename(self.get(column, index))));
        }
    }

    /// Whether it would equal `other`, which has the same layout, if its references were renamed.
    pub(crate) fn equals_renamed(&self, rename: impl Fn(u64) -> u64, other: &Seq) -> bool {
        self.len == other.len
            && self.layout.columns().enumerate().all(|(column, storage)| match storage {
                Storage::Ref => (0..self.len).all(|index| rename(self.get(column, index)) == other.get(column, index)),
                _ => self.column(column) == other.column(column),
            })
    }

    /// Notes a use of an element's column, if this is a task's copy.
    #[inline]
    pub(crate) fn mark(&self, place: usize, how: u8) {
        if !self.marks.is_null() {
            assert!(place < self.len * self.layout.columns.len());
            // SAFETY: there is a mark for each place, and a copy with marks never changes its length.
            let mark = unsafe { &*self.marks.add(place) };
            let old = mark.load(Relaxed);
            mark.store(if how == READ && old != 0 { old } else { old | how }, Relaxed);
        }
    }

    /// The same for a read of these whole elements.
    #[inline]
    pub(crate) fn mark_read(&self, indexes: impl Iterator<Item = usize>) {
        self.mark_elements(indexes, READ);
    }

    /// Before `count` elements replace these. A copy whose length changes has been read whole, and marks no more.
    #[inline]
    pub(crate) fn mark_splice(&mut self, replaced: Range<usize>, count: usize) {
        if replaced.len() == count {
            self.mark_elements(replaced, WRITTEN);
        } else if !self.marks.is_null() {
            self.mark_read(0..self.len);
            self.marks = std::ptr::null();
        }
    }

    #[inline]
    fn mark_elements(&self, indexes: impl Iterator<Item = usize>, how: u8) {
        if !self.marks.is_null() {
            let columns = self.layout.columns.len();
            indexes.flat_map(|index| index * columns..(index + 1) * columns).for_each(|place| self.mark(place, how));
        }
    }
}
