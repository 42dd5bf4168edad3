//! Native sequences: the storage of lists, tuples, strings and buffers in compiled code.
//!
//! An element is a row of unboxed words, and each column is contiguous: a list of `(x, y)` tuples is an array of
//! `x` and an array of `y`. A sequence with no columns is the handle of an object of the host.

mod forked;
mod mirrored;
mod sorting;
mod storage;

use std::alloc;
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU8, AtomicU32};

pub(crate) use forked::{READ, SMALL_ROOM, WRITTEN};
use parking_lot::Mutex;
use pyp_analyzer::ir::Storage;
use rustc_hash::FxHashMap;

/// Where each column starts, in bytes per element of capacity.
#[derive(Debug)]
pub struct Layout {
    columns: Vec<(Storage, usize)>,
    width: usize,
    /// The columns that hold references.
    references: Vec<usize>,
}

impl Layout {
    pub const HANDLE: &'static Layout = &HANDLE;

    /// Layouts are few and small, so each is kept for good.
    pub fn of(columns: &[Storage]) -> &'static Layout {
        static ALL: LazyLock<Mutex<FxHashMap<Vec<Storage>, &'static Layout>>> = LazyLock::new(Mutex::default);
        ALL.lock().entry(columns.to_vec()).or_insert_with(|| {
            // Wider columns come first, so that each is aligned whatever the capacity.
            let offset = |index: usize| {
                let before = |&(other, it): &(usize, &Storage)| (columns[index].size(), other) < (it.size(), index);
                columns.iter().enumerate().filter(before).map(|(_, it)| it.size()).sum()
            };
            let placed = columns.iter().enumerate().map(|(index, &storage)| (storage, offset(index))).collect();
            let references = (0..columns.len()).filter(|&index| columns[index] == Storage::Ref).collect();
            Box::leak(Box::new(Layout { columns: placed, width: columns.iter().map(|it| it.size()).sum(), references }))
        })
    }

    /// The bytes of an element.
    pub(crate) fn width(&self) -> usize {
        self.width
    }

    pub fn offset(&self, column: usize) -> usize {
        self.columns[column].1
    }

    pub fn columns(&self) -> impl ExactSizeIterator<Item = Storage> {
        self.columns.iter().map(|&(storage, _)| storage)
    }

    fn block(&self, capacity: usize) -> alloc::Layout {
        let size = self.width.checked_mul(capacity).expect("callers limit the capacity");
        alloc::Layout::from_size_align(size, 8).expect("callers limit the capacity")
    }
}

static HANDLE: Layout = Layout { columns: Vec::new(), width: 0, references: Vec::new() };

/// For a sequence that stands for an integer of any size.
static LONG: Layout = Layout { columns: Vec::new(), width: 0, references: Vec::new() };

/// What a reference that stands for nothing points to, so that reading its length is always safe.
static EMPTY: Seq = {
    let mut empty = Seq::new(&HANDLE);
    empty.marked = true;
    empty
};

#[repr(C)]
pub struct Seq {
    pub(crate) data: *mut u8,
    pub(crate) len: usize,
    pub(crate) capacity: usize,
    /// The host's object that this stands for, if it has one yet.
    pub origin: *const (),
    layout: &'static Layout,
    /// Otherwise `data` is the host's, lies behind this header or is shared, and is copied before it grows.
    owned: bool,
    is_shared: bool,
    /// How many words were allocated behind this header.
    behind: u8,
    pub(crate) marked: bool,
    /// It was made or saved during the invocation of a helper that is still running, which may therefore change it.
    pub(crate) of_call: bool,
    /// The number of the task whose heap holds it, or 0.
    pub(crate) maker: u32,
    /// For a task's copy: a byte for each column of each element, which says what the task has done to it. Else null.
    pub(crate) marks: *const AtomicU8,
    /// A read of any element below this needs no mark.
    pub(crate) settled: u32,
    /// Of its elements, once it has been a key. Else 0.
    hash: AtomicU32,
}

// SAFETY: a sequence is plain memory. Threads share one only in kernels, where no two touch the same element.
unsafe impl Sync for Seq {}
// SAFETY: as above. The host's object is never touched through `origin` here.
unsafe impl Send for Seq {}

impl Seq {
    pub const fn new(layout: &'static Layout) -> Seq {
        let data = NonNull::<u64>::dangling().as_ptr().cast();
        let (origin, marks) = (ptr::null(), ptr::null());
        Seq {
            data,
            len: 0,
            capacity: 0,
            origin,
            layout,
            owned: false,
            is_shared: false,
            behind: 0,
            hash: AtomicU32::new(0),
            marked: false,
            of_call: false,
            maker: 0,
            marks,
            settled: u32::MAX,
        }
    }

    /// The sequence that a word of compiled code refers to.
    ///
    /// # Safety
    /// The word must be a live reference, and nothing else may use that sequence meanwhile.
    pub unsafe fn at<'a>(word: u64) -> &'a mut Seq {
        // SAFETY: the caller's promise.
        unsafe { &mut *(word as *mut Seq) }
    }

    /// The word for a reference that stands for nothing.
    pub fn nothing() -> u64 {
        EMPTY.word()
    }

    pub fn word(&self) -> u64 {
        ptr::from_ref(self) as u64
    }

    /// Works on the host's memory where it lies.
    ///
    /// # Safety
    /// The layout must have one column, and `data` must hold `len` such elements, aligned, for as long as this is used.
    pub unsafe fn borrow(&mut self, data: *mut u8, len: usize) {
        self.release();
        (self.data, self.len, self.capacity) = (data, len, len);
    }

    /// Records the type of the object behind a handle, where a sequence would have its data.
    pub fn set_kind(&mut self, kind: *const ()) {
        assert!(self.layout.columns.is_empty());
        self.data = kind.cast_mut().cast();
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether this is memory that the host lent.
    pub fn is_borrowed(&self) -> bool {
        !self.owned && !self.is_shared && self.data != self.place_behind()
    }

    /// Copies memory that the host lent.
    pub fn own(&mut self) {
        self.reserve(self.capacity - self.len + 1);
    }

    /// Hands its memory to a new sequence, and goes on using it as if that had lent it.
    pub fn give_up_memory(&mut self) -> Seq {
        let owner = Seq { origin: ptr::null(), hash: AtomicU32::new(0), ..*self };
        self.owned = false;
        owner
    }

    /// The address of its first column's first element.
    pub fn start(&self) -> *mut u8 {
        self.address(0, 0)
    }

    pub fn layout(&self) -> &'static Layout {
        self.layout
    }

    pub fn bytes_held(&self) -> usize {
        if let Some(value) = self.long() {
            return size_of::<Seq>() + size_of_val(value) + value.bits() as usize / 8;
        }
        size_of::<Seq>() + if self.is_shared { self.bytes_shared() } else { self.capacity * self.layout.width }
    }

    pub(crate) fn bytes_used(&self) -> usize {
        self.len * self.layout.width
    }

    #[inline]
    pub fn column(&self, column: usize) -> &[u8] {
        // SAFETY: each column holds `len` initialised elements.
        unsafe { std::slice::from_raw_parts(self.address(column, 0), self.len * self.layout.columns[column].0.size()) }
    }

    /// An element of a column, widened to a word.
    #[inline(always)]
    pub fn get(&self, column: usize, index: usize) -> u64 {
        assert!(index < self.len);
        let at = self.address(column, index);
        // SAFETY: the index is in range, and the column holds aligned values of this type.
        unsafe {
            match self.layout.columns[column].0 {
                Storage::I64 | Storage::F64 | Storage::Ref => *at.cast(),
                Storage::Bool | Storage::U8 => (*at).into(),
                Storage::U16 => (*at.cast::<u16>()).into(),
                Storage::U32 => (*at.cast::<u32>()).into(),
                Storage::I8 => i64::from(*at.cast::<i8>()).cast_unsigned(),
                Storage::I16 => i64::from(*at.cast::<i16>()).cast_unsigned(),
                Storage::I32 => i64::from(*at.cast::<i32>()).cast_unsigned(),
                Storage::F32 => f64::from(*at.cast::<f32>()).to_bits(),
            }
        }
    }

    /// Appends one word for each column.
    #[inline]
    pub fn push(&mut self, row: &[u64]) {
        assert_eq!(row.len(), self.layout.columns.len());
        self.reserve(1);
        self.len += 1;
        for (column, &word) in row.iter().enumerate() {
            self.set(column, self.len - 1, word);
        }
    }

    /// A narrow column keeps the low bits.
    #[inline(always)]
    pub(crate) fn set(&mut self, column: usize, index: usize, word: u64) {
        assert!(index < self.len);
        let (at, storage) = (self.address(column, index), self.layout.columns[column].0);
        // SAFETY: the index is in range, and the column is aligned for its type.
        unsafe {
            match (storage, storage.size()) {
                (_, 8) => *at.cast() = word,
                (Storage::F32, _) => *at.cast() = f64::from_bits(word) as f32,
                (_, 4) => *at.cast() = word as u32,
                (_, 2) => *at.cast() = word as u16,
                _ => *at = word as u8,
            }
        }
    }

    /// Appends to a sequence of one column of whole words, for as long as there are words.
    #[inline]
    pub fn extend_words(&mut self, words: impl ExactSizeIterator<Item = Option<u64>>) -> Option<()> {
        assert!(self.layout.columns.len() == 1 && self.layout.width == 8);
        self.reserve(words.len());
        let start = self.data.cast::<u64>();
        for (index, word) in (self.len..self.capacity).zip(words) {
            // SAFETY: the index is below the capacity.
            unsafe { start.add(index).write(word?) };
            self.len = index + 1;
        }
        Some(())
    }

    /// Appends to a sequence of one column of code points, of which there are at most `most`.
    #[inline]
    pub fn extend_codes(&mut self, codes: impl Iterator<Item = u32>, most: usize) {
        assert!(self.layout.columns.len() == 1 && self.layout.width == 4);
        self.reserve(most);
        let (start, mut len) = (self.data.cast::<u32>(), self.len);
        for code in codes.take(most) {
            // SAFETY: there is room for so many.
            unsafe { start.add(len).write(code) };
            len += 1;
        }
        self.len = len;
    }

    /// The elements of a sequence of one column of whole words.
    pub fn words(&self) -> &[u64] {
        assert!(self.layout.columns.len() == 1 && self.layout.width == 8);
        // SAFETY: there are `len` of them, and they are aligned.
        unsafe { std::slice::from_raw_parts(self.data.cast(), self.len) }
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    #[inline]
    pub fn reserve(&mut self, extra: usize) {
        if extra > self.capacity - self.len {
            let capacity = (self.len + extra).max(2 * self.len).max(4);
            if !self.try_resize(capacity) {
                alloc::handle_alloc_error(self.layout.block(capacity));
            }
        }
    }

    /// Gives a new sequence its first room. Short slices are common enough for this to be worth keeping apart.
    #[inline]
    pub(crate) fn start_with(&mut self, capacity: usize) {
        assert!(self.capacity == 0);
        let block = self.layout.block(capacity);
        if block.size() > 0 {
            // SAFETY: the size is not zero.
            (self.data, self.owned) = (unsafe { alloc::alloc(block) }, true);
            if self.data.is_null() {
                alloc::handle_alloc_error(block);
            }
        }
        self.capacity = capacity;
    }

    /// Returns whether there was memory for it.
    pub(crate) fn try_resize(&mut self, capacity: usize) -> bool {
        let block = self.layout.block(capacity);
        let mut grown = Seq::new(self.layout);
        (grown.capacity, grown.origin, grown.behind) = (capacity, self.origin, self.behind);
        (grown.marked, grown.of_call, grown.maker) = (self.marked, self.of_call, self.maker);
        if block.size() > 0 {
            // SAFETY: the size is not zero.
            grown.data = unsafe { alloc::alloc(block) };
            if grown.data.is_null() {
                return false;
            }
            grown.owned = true;
        }
        grown.extend(self, 0, self.len);
        *self = grown;
        true
    }

    /// Appends `count` elements of `source`, from `start`.
    #[inline]
    pub fn extend(&mut self, source: &Seq, start: usize, count: usize) {
        assert!(ptr::eq(self.layout, source.layout) && start + count <= source.len);
        self.reserve(count);
        // SAFETY: both ranges were just checked.
        unsafe { self.copy(self.len, source, start, count) };
        self.len += count;
    }

    /// Appends the elements at `start`, `start + step`, and so on.
    #[inline]
    pub(crate) fn extend_stepping(&mut self, source: &Seq, start: usize, step: isize, count: usize) {
        match step {
            _ if count == 0 => {}
            1 => self.extend(source, start, count),
            _ => self.extend_from(source, (0..count).map(|n| start.wrapping_add_signed(step * n.cast_signed()))),
        }
    }

    fn extend_from(&mut self, source: &Seq, indexes: impl ExactSizeIterator<Item = usize> + Clone) {
        assert!(ptr::eq(self.layout, source.layout));
        self.reserve(indexes.len());
        for (column, &(storage, _)) in self.layout.columns.iter().enumerate() {
            let (from, to) = (source.address(column, 0), self.address(column, self.len));
            for (place, index) in indexes.clone().enumerate() {
                assert!(index < source.len);
                // SAFETY: the index was checked, there is room, and the sequences are distinct.
                unsafe {
                    copy_element(from.add(index * storage.size()), to.add(place * storage.size()), storage.size())
                };
            }
        }
        self.len += indexes.len();
    }

    /// Fills all its room.
    #[inline]
    pub(crate) fn fill_with_zeros(&mut self) {
        // SAFETY: these are the bytes of its capacity.
        unsafe { self.data.write_bytes(0, self.capacity * self.layout.width) };
        self.len = self.capacity;
    }

    pub(crate) fn become_zeros(&mut self, len: usize) {
        if self.capacity != len {
            *self = Seq { behind: self.behind, hash: AtomicU32::new(0), ..Seq::new(self.layout) };
            self.start_with(len);
        }
        self.fill_with_zeros();
    }

    /// Repeats its elements until there are `len`, for which there must be room.
    pub(crate) fn fill_to(&mut self, len: usize) {
        assert!(len <= self.capacity && self.len > 0);
        // Doubling stops at a block that stays in the first-level cache.
        let mut block = self.len;
        while self.len < len {
            let count = block.min(len - self.len);
            // SAFETY: `count` elements exist, and there is room for them.
            unsafe { self.copy(self.len, self, 0, count) };
            self.len += count;
            block = if block < 1024 { self.len } else { block };
        }
    }

    /// Replaces `start..stop` with the elements of `source`.
    pub(crate) fn splice(&mut self, start: usize, stop: usize, source: &Seq) {
        self.splice_part(start..stop, source, 0..source.len);
    }

    #[inline]
    pub(crate) fn splice_part(&mut self, Range { start, end: stop }: Range<usize>, source: &Seq, part: Range<usize>) {
        assert!(start <= stop && stop <= self.len && part.end <= source.len);
        assert!(part.is_empty() || ptr::eq(self.layout, source.layout));
        self.reserve(part.len().saturating_sub(stop - start));
        let (end, tail) = (start + part.len(), self.len - stop);
        // SAFETY: the ranges were checked, and there is room for the new length.
        unsafe {
            if end != stop {
                self.copy(end, self, stop, tail);
            }
            self.copy(start, source, part.start, part.len());
        }
        self.len = end + tail;
    }

    pub(crate) fn reverse(&mut self) {
        if self.layout.columns().any(|storage| storage.size() != 8) {
            return self.permute((0..self.len).rev());
        }
        for column in 0..self.layout.columns.len() {
            // SAFETY: the column holds `len` aligned words.
            unsafe { std::slice::from_raw_parts_mut(self.address(column, 0).cast::<u64>(), self.len) }.reverse();
        }
    }

    /// Rearranges the elements so that those at `order` come in turn.
    fn permute(&mut self, order: impl ExactSizeIterator<Item = usize> + Clone) {
        let mut arranged = Seq::new(self.layout);
        arranged.extend_from(self, order);
        self.splice(0, self.len, &arranged);
    }

    /// The sequences that the elements refer to.
    pub(crate) fn references(&self) -> impl Iterator<Item = u64> {
        // SAFETY: each of these columns holds `len` aligned words.
        let words = |&column| unsafe { std::slice::from_raw_parts(self.address(column, 0).cast::<u64>(), self.len) };
        self.layout.references.iter().flat_map(words).copied()
    }

    #[inline]
    pub(crate) fn address(&self, column: usize, index: usize) -> *mut u8 {
        let (storage, offset) = self.layout.columns[column];
        self.data.wrapping_add(self.capacity * offset + index * storage.size())
    }

    /// # Safety
    /// The source's range must exist, and there must be capacity for the target's. They may overlap.
    #[inline(always)]
    unsafe fn copy(&self, to: usize, source: &Seq, from: usize, count: usize) {
        if count == 0 {
            return;
        }
        for (column, &(storage, _)) in self.layout.columns.iter().enumerate() {
            // SAFETY: the caller's promise.
            unsafe { copy_bytes(source.address(column, from), self.address(column, to), count * storage.size()) };
        }
    }

    #[inline]
    fn release(&mut self) {
        if self.is_shared {
            self.stop_sharing();
        }
        if std::mem::take(&mut self.owned) {
            // SAFETY: `try_resize` allocated it with this layout.
            unsafe { alloc::dealloc(self.data, self.layout.block(self.capacity)) };
        }
    }
}

impl Drop for Seq {
    fn drop(&mut self) {
        self.release();
    }
}

/// `ptr::copy`, with no call for a few bytes.
#[inline(always)]
pub(crate) unsafe fn copy_bytes(from: *const u8, to: *mut u8, count: usize) {
    /// Two copies that may overlap each other, with both read before either is written.
    #[inline(always)]
    unsafe fn ends<T>(from: *const u8, to: *mut u8, count: usize) {
        let last = count - size_of::<T>();
        // SAFETY: the caller's promise, and there are at least so many bytes.
        unsafe {
            let (head, tail) = (from.cast::<T>().read_unaligned(), from.add(last).cast::<T>().read_unaligned());
            to.cast::<T>().write_unaligned(head);
            to.add(last).cast::<T>().write_unaligned(tail);
        }
    }
    // SAFETY: the caller's promise.
    unsafe {
        match count {
            0 => {}
            1 => *to = *from,
            2..4 => ends::<u16>(from, to, count),
            4..8 => ends::<u32>(from, to, count),
            8..16 => ends::<u64>(from, to, count),
            16..=32 => ends::<u128>(from, to, count),
            _ => ptr::copy(from, to, count),
        }
    }
}

/// A copy of one of the few sizes that elements have, which compiles to a move and not to a call.
#[inline]
unsafe fn copy_element(from: *const u8, to: *mut u8, size: usize) {
    // SAFETY: the caller's promise, as for `ptr::copy_nonoverlapping`.
    unsafe {
        match size {
            8 => ptr::copy_nonoverlapping(from, to, 8),
            1 => *to = *from,
            _ => ptr::copy_nonoverlapping(from, to, size),
        }
    }
}
