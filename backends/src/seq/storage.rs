//! Two more places for a sequence's elements: right behind its header, and in a buffer that strings share.

use std::alloc;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use malachite_bigint::BigInt;
use pyp_analyzer::ir::Storage;
use rustc_hash::FxBuildHasher;

use super::{LONG, Layout, Seq};

/// The most bytes that are kept behind a header.
const MOST_BEHIND: usize = 1024;

/// What comes before the bytes that strings share. Each string is a prefix of them, so the longest may grow in place.
#[repr(C)]
struct Shared {
    users: AtomicUsize,
    used: AtomicUsize,
    room: usize,
}

impl Seq {
    /// Puts it where it will stay, with so many words behind it. Only [`Seq::free`] frees it.
    #[inline(always)]
    pub(crate) fn pin<'a>(mut self, behind: u8) -> &'a mut Seq {
        self.behind = behind;
        // SAFETY: the block is not empty, and starts with room for a header.
        unsafe {
            let place = alloc::alloc(self.pinned_block()).cast::<Seq>();
            if place.is_null() {
                alloc::handle_alloc_error(self.pinned_block());
            }
            place.write(self);
            &mut *place
        }
    }

    /// An empty sequence that takes one allocation, if it is short enough.
    #[inline(always)]
    pub(crate) fn compact<'a>(layout: &'static Layout, capacity: usize) -> Option<&'a mut Seq> {
        let bytes = layout.width.checked_mul(capacity).filter(|&bytes| bytes <= MOST_BEHIND)?;
        let seq = Seq::new(layout).pin(bytes.div_ceil(8) as u8);
        (seq.data, seq.capacity) = (seq.place_behind(), capacity);
        Some(seq)
    }

    /// One with no elements, that stands for this integer.
    #[inline(always)]
    pub(crate) fn holding<'a>(value: BigInt) -> &'a mut Seq {
        const { assert!(align_of::<BigInt>() <= 8) };
        let seq = Seq::new(&LONG).pin(size_of::<BigInt>().div_ceil(8) as u8);
        // SAFETY: there is room behind the header, and it is aligned.
        unsafe { seq.place_behind().cast::<BigInt>().write(value) };
        seq
    }

    #[inline(always)]
    pub fn long(&self) -> Option<&BigInt> {
        // SAFETY: only `holding` gives a sequence this layout.
        std::ptr::eq(self.layout, &LONG).then(|| unsafe { &*self.place_behind().cast::<BigInt>() })
    }

    /// # Safety
    /// It came from [`Seq::pin`], and nothing refers to it any more.
    #[inline(always)]
    pub(crate) unsafe fn free(seq: *mut Seq) {
        // SAFETY: the caller's promise.
        unsafe {
            (*seq).release();
            if (*seq).long().is_some() {
                (*seq).place_behind().cast::<BigInt>().drop_in_place();
            }
            alloc::dealloc(seq.cast(), (*seq).pinned_block());
        }
    }

    #[inline(always)]
    fn pinned_block(&self) -> alloc::Layout {
        alloc::Layout::array::<u64>(size_of::<Seq>() / 8 + usize::from(self.behind)).expect("it is small")
    }

    #[inline(always)]
    pub(super) fn place_behind(&self) -> *mut u8 {
        (self.word() as usize + size_of::<Seq>()) as *mut u8
    }

    /// Two strings joined, in a way that makes adding to the result cost only what is added. Also gives the new bytes.
    pub(crate) fn joined_to_grow(&self, right: &Seq) -> (Seq, usize) {
        let (left, right) = (self.column(0), right.column(0));
        let (bytes, mut both) = (left.len() + right.len(), Seq::new(self.layout));
        let grows = |shared: &&Shared| {
            bytes <= shared.room && shared.used.compare_exchange(left.len(), bytes, Relaxed, Relaxed).is_ok()
        };
        // A string that has been joined once is likely to be joined again.
        let mut room = if self.is_shared { 2 * bytes } else { bytes };
        // SAFETY: the bytes from `left`'s end on are claimed or new, so no other string reads or writes them.
        unsafe {
            if let Some(shared) = self.shared().filter(grows) {
                shared.users.fetch_add(1, Relaxed);
                (both.data, room) = (self.data, 0);
            } else {
                let shared = alloc::alloc(shared_block(room)).cast::<Shared>();
                if shared.is_null() {
                    alloc::handle_alloc_error(shared_block(room));
                }
                shared.write(Shared { users: 1.into(), used: bytes.into(), room });
                both.data = shared.add(1).cast();
                both.data.copy_from_nonoverlapping(left.as_ptr(), left.len());
            }
            both.data.add(left.len()).copy_from_nonoverlapping(right.as_ptr(), right.len());
        }
        (both.len, both.capacity, both.is_shared) = (bytes / self.layout.width, bytes / self.layout.width, true);
        (both, room)
    }

    fn shared(&self) -> Option<&Shared> {
        // SAFETY: this comes before shared bytes, and lasts while they have a user.
        self.is_shared.then(|| unsafe { &*self.data.cast::<Shared>().sub(1) })
    }

    /// This string's part of the bytes that it shares.
    pub(super) fn bytes_shared(&self) -> usize {
        self.shared().map_or(0, |shared| shared.room / shared.users.load(Relaxed))
    }

    #[cold]
    pub(super) fn stop_sharing(&mut self) {
        if let Some(shared) = self.shared().filter(|shared| shared.users.fetch_sub(1, AcqRel) == 1) {
            // SAFETY: this was the last user, and `joined_to_grow` allocated such a block.
            unsafe { alloc::dealloc(self.data.sub(size_of::<Shared>()), shared_block(shared.room)) };
        }
        self.is_shared = false;
    }

    /// Of a sequence that never changes. It is worked out once.
    #[inline(always)]
    pub(crate) fn content_hash(&self) -> u32 {
        let mut hash = self.hash.load(Relaxed);
        if hash == 0 && self.len > 0 {
            for column in 0..self.layout.columns.len() {
                let is_deep = self.layout.storage(column) == Storage::Ref;
                hash = hash.rotate_left(11)
                    ^ if is_deep { self.deep_hash(column) } else { FxBuildHasher.hash_one(self.column(column)) as u32 };
            }
            self.hash.store(hash, Relaxed);
        }
        hash
    }

    #[inline(always)]
    pub(crate) fn has_elements_of(&self, other: &Seq) -> bool {
        match self.layout.columns.len() {
            _ if self.len != other.len || self.len == 0 => self.len == other.len,
            _ if !self.layout.references.is_empty() => self.has_deep_elements_of(other),
            1 => are_equal(self.column(0), other.column(0)),
            count => (0..count).all(|column| self.column(column) == other.column(column)),
        }
    }

    fn deep_hash(&self, column: usize) -> u32 {
        self.inner(column).fold(0, |hash, inner| FxBuildHasher.hash_one((hash, inner.content_hash())) as u32)
    }

    fn has_deep_elements_of(&self, other: &Seq) -> bool {
        (0..self.layout.columns.len()).all(|column| match self.layout.storage(column) {
            Storage::Ref => self.inner(column).zip(other.inner(column)).all(|(a, b)| a.has_elements_of(b)),
            _ => self.column(column) == other.column(column),
        })
    }

    /// The sequences in a column of references.
    fn inner(&self, column: usize) -> impl Iterator<Item = &Seq> {
        // SAFETY: a sequence keeps alive all that it refers to.
        (0..self.len).map(move |row| unsafe { &*(self.get(column, row) as *const Seq) })
    }

    /// Fills all its room with blank elements.
    #[inline(always)]
    pub(crate) fn pad(&mut self) {
        self.fill_with_zeros();
        for &column in &self.layout.references {
            self.blank_column(column, 0..self.len);
        }
    }

    /// Adds blank elements, for which it has room, until it has so many.
    pub(crate) fn pad_to(&mut self, len: usize) {
        assert!(self.len <= len && len <= self.capacity);
        let rows = std::mem::replace(&mut self.len, len)..len;
        (0..self.layout.columns.len()).for_each(|column| self.blank_column(column, rows.clone()));
    }

    /// A blank reference is the one to nothing, and any other blank is zero.
    #[inline(always)]
    pub(crate) fn blank_column(&mut self, column: usize, rows: Range<usize>) {
        assert!(rows.end <= self.len);
        let (start, storage) = (self.address(column, rows.start), self.layout.storage(column));
        // SAFETY: the rows were checked, and a column of references is aligned.
        unsafe {
            match storage {
                Storage::Ref => (0..rows.len()).for_each(|row| start.cast::<u64>().add(row).write(Seq::nothing())),
                _ => start.write_bytes(0, rows.len() * storage.size()),
            }
        }
    }

    /// Copies a row's columns from `first` on.
    pub(crate) fn move_row(&mut self, first: usize, from: usize, to: usize) {
        (first..self.layout.columns.len()).for_each(|column| self.set(column, to, self.get(column, from)));
    }
}

fn shared_block(room: usize) -> alloc::Layout {
    alloc::Layout::from_size_align(size_of::<Shared>() + room, 8).expect("both strings exist")
}

/// `==`, with no call for a few bytes.
#[inline(always)]
fn are_equal(one: &[u8], other: &[u8]) -> bool {
    #[inline(always)]
    fn at_ends<const N: usize>(one: &[u8], other: &[u8]) -> bool {
        (one.first_chunk::<N>() == other.first_chunk()) & (one.last_chunk::<N>() == other.last_chunk())
    }
    one.len() == other.len()
        && match one.len() {
            2..4 => at_ends::<2>(one, other),
            4..8 => at_ends::<4>(one, other),
            8..16 => at_ends::<8>(one, other),
            16..32 => at_ends::<16>(one, other),
            32..=64 => at_ends::<32>(one, other),
            1 => one[0] == other[0],
            _ => one == other,
        }
}
