//! Keeps what a chunk may overwrite, so that it can be undone.
//!
//! The dependence analysis names the elements beforehand, so kernels pay nothing for each store, and the copy brings
//! the elements into cache just before they are used. Only the columns that are written are kept, since another
//! chunk may write the rest.

use std::ptr;
use std::sync::{Arc, Weak};

use pyp_analyzer::dependence::{self, Backup, Elements, Independent, Memory, Span};
use pyp_analyzer::ir::Storage;
use pyp_analyzer::kernel::column_bit;

use crate::seq::Seq;

/// The sequences that a running kernel refers to.
pub struct Live(());

impl Live {
    /// # Safety
    /// Every word that is shown to this view must be a live reference.
    pub unsafe fn new() -> Self {
        Live(())
    }

    pub fn seq(&self, word: u64) -> &Seq {
        // SAFETY: the promise made to `new`.
        unsafe { &*(word as *const Seq) }
    }
}

impl Memory for Live {
    fn len(&self, seq: u64) -> u64 {
        self.seq(seq).len() as u64
    }

    fn identity(&self, word: u64) -> u64 {
        let seq = self.seq(word);
        if seq.is_borrowed() && !seq.is_empty() { seq.data as u64 } else { word }
    }

    fn row(&self, seq: u64, column: u8, index: u64) -> Option<u64> {
        Some(self.seq(seq).get(column.into(), index as usize)).filter(|&row| row != Seq::nothing())
    }

    fn bytes(&self, seq: u64, column: usize) -> &[u8] {
        self.seq(seq).column(column)
    }

    fn load(&self, seq: u64, column: u8, indexes: &mut [i64]) {
        let (seq, column) = (self.seq(seq), usize::from(column));
        let Some(storage) = seq.layout().columns().nth(column) else { return indexes.fill(0) };
        let (words, len) = (seq.address(column, 0).cast::<u64>(), seq.len());
        let is_word = storage.size() == 8;
        for index in indexes {
            let word = match *index as usize {
                at if at >= len => 0,
                // SAFETY: the index is in range, and the column holds aligned words.
                at if is_word => unsafe { *words.add(at) },
                at => seq.get(column, at),
            };
            *index = word.cast_signed();
        }
    }
}

#[derive(Default)]
pub struct Undo {
    parts: Vec<Part>,
    /// The old elements of each part, side by side, and the indexes of those that are listed.
    bytes: Vec<u8>,
    indexes: Vec<usize>,
    /// Or else the run's backup, and the chunk's iterations.
    backed: Option<(Weak<Backup>, u64, u64)>,
}

/// Some elements of one column.
#[derive(Clone, Copy)]
struct Part {
    /// If `is_listed`, this counts through `indexes`.
    span: Span,
    is_listed: bool,
    column: u16,
    storage: Storage,
}

impl Undo {
    pub fn clear(&mut self) {
        self.parts.clear();
        self.bytes.clear();
        self.indexes.clear();
        self.backed = None;
    }

    pub fn save(&mut self, proof: &Independent, start: u64, end: u64, live: &Live) {
        self.clear();
        self.backed = proof.backup().map(|backup| (Arc::downgrade(backup), start, end));
        if let Some(backup) = proof.backup() {
            return backup.complete(live);
        }
        proof.footprint(start, end, live, &mut |columns, elements| {
            let (span, is_listed) = match elements {
                Elements::Span(span) => (span, false),
                Elements::List { seq, indexes } => (self.list(seq, indexes, live), true),
            };
            let written = |&(column, _): &(usize, Storage)| span.count > 0 && columns & column_bit(column) != 0;
            for (column, storage) in live.seq(span.seq).layout().columns().enumerate().filter(written) {
                let part = Part { span, is_listed, column: column as u16, storage };
                self.parts.push(part);
                self.bytes.reserve(part.size());
                // SAFETY: there is room, all of which is then filled. No other thread writes these elements.
                unsafe {
                    let copy = self.bytes.as_mut_ptr().add(self.bytes.len());
                    part.transfer(&self.indexes, live, copy, |element, kept| (element, kept));
                    self.bytes.set_len(self.bytes.len() + part.size());
                }
            }
        });
    }

    /// Adds the indexes that are in range to the list.
    fn list(&mut self, seq: u64, indexes: &[i64], live: &Live) -> Span {
        let (first, len) = (self.indexes.len(), live.seq(seq).len());
        let all = indexes.iter().map(|&index| index as usize);
        match dependence::are_below(indexes, len as i64) {
            true => self.indexes.extend(all),
            false => self.indexes.extend(all.filter(|&index| index < len)),
        }
        Span { seq, first: first as u64, stride: 1, count: (self.indexes.len() - first) as u64 }
    }

    /// The references that are now in the elements that were saved.
    pub fn references(&self, live: &Live) -> impl Iterator<Item = u64> {
        self.parts.iter().filter(|part| part.storage == Storage::Ref).flat_map(move |part| {
            let index = |place: usize| if part.is_listed { self.indexes[place] } else { place };
            part.places().map(move |place| live.seq(part.span.seq).get(part.column.into(), index(place)))
        })
    }

    pub fn restore(&self, live: &Live) {
        if let Some((backup, start, end)) = &self.backed {
            let backup = backup.upgrade().expect("a chunk is undone while its proof lasts");
            // SAFETY: the backup names elements that exist, with as many bytes as each has. The threads are done.
            backup.undo(*start, *end, live, &mut |seq, column, index, old| unsafe {
                ptr::copy_nonoverlapping(old.as_ptr(), live.seq(seq).address(column, index), old.len());
            });
        }
        let mut from = 0;
        for part in &self.parts {
            let copy = self.bytes[from..][..part.size()].as_ptr().cast_mut();
            // SAFETY: the copy is only read. The threads are done, and a kernel resizes no sequence that it was given.
            unsafe { part.transfer(&self.indexes, live, copy, |element, kept| (kept, element)) };
            from += part.size();
        }
    }
}

impl Part {
    fn size(&self) -> usize {
        self.span.count as usize * self.storage.size()
    }

    fn places(&self) -> impl Iterator<Item = usize> + use<> {
        let Span { first, stride, count, .. } = self.span;
        (0..count).map(move |step| (first + step * stride) as usize)
    }

    /// Copies between the sequence and `copy`. Given an element and where it is kept, `order` gives source and target.
    ///
    /// # Safety
    /// `copy` must have room for the part, and the indexes must be those that it was made with.
    #[inline]
    unsafe fn transfer(
        &self,
        indexes: &[usize],
        live: &Live,
        copy: *mut u8,
        order: impl Fn(*mut u8, *mut u8) -> (*mut u8, *mut u8),
    ) {
        let (seq, Span { first, stride, count, .. }) = (live.seq(self.span.seq), self.span);
        assert!(self.is_listed || first + (count - 1) * stride < seq.len() as u64);
        let column = seq.address(self.column.into(), 0);
        let mover = |size: usize, length: usize| {
            let order = &order;
            move |(step, index): (usize, usize)| {
                let (from, to) = order(column.wrapping_add(index * size), copy.wrapping_add(step * size));
                // SAFETY: a span was just checked, listed indexes were when they were listed, and the copy has room.
                unsafe { ptr::copy_nonoverlapping(from, to, length) }
            }
        };
        let listed = || indexes[first as usize..][..count as usize].iter().copied().enumerate();
        // With a constant size, a copy is a move and not a call.
        match (self.is_listed, self.storage.size()) {
            (false, size) if stride == 1 && count > 1 => mover(size, self.size())((0, first as usize)),
            (false, 8) => self.places().enumerate().for_each(mover(8, 8)),
            (false, 1) => self.places().enumerate().for_each(mover(1, 1)),
            (false, size) => self.places().enumerate().for_each(mover(size, size)),
            (true, 8) => listed().for_each(mover(8, 8)),
            (true, 4) => listed().for_each(mover(4, 4)),
            (true, size) => listed().for_each(mover(size, size)),
        }
    }
}
