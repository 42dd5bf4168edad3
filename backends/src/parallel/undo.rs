//! Keeps what a chunk may overwrite, so that it can be undone.
//!
//! The dependence analysis names the elements beforehand, so kernels pay nothing for each store, and the copy brings
//! the elements into cache just before they are used. Only the columns that are written are kept, since another
//! chunk may write the rest.

use std::ops::Range;
use std::ptr;
use std::sync::{Arc, Weak};

use pyp_analyzer::dependence::{self, Backup, Elements, Independent, Memory, Span};
use pyp_analyzer::ir::Storage;
use pyp_analyzer::kernel::column_bit;
use serde::{Deserialize, Serialize};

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
    outline: Outline,
    /// The old elements of each part, side by side.
    bytes: Vec<u8>,
    /// Or else the run's backup, and the chunk's iterations.
    backed: Option<(Weak<Backup>, u64, u64)>,
}

/// The elements that some iterations may write.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Outline {
    parts: Vec<Part>,
    /// Of the parts that are listed.
    indexes: Vec<usize>,
}

/// Some elements of one column.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Part {
    /// If `is_listed`, this counts through `indexes`.
    span: Span,
    is_listed: bool,
    column: u16,
    storage: Storage,
}

impl Undo {
    pub fn clear(&mut self) {
        self.outline.parts.clear();
        self.outline.indexes.clear();
        self.bytes.clear();
        self.backed = None;
    }

    pub fn save(&mut self, proof: &Independent, start: u64, end: u64, live: &Live) {
        self.clear();
        self.backed = proof.backup().map(|backup| (Arc::downgrade(backup), start, end));
        if let Some(backup) = proof.backup() {
            return backup.complete(live);
        }
        self.outline.add(proof, start..end, live);
        self.outline.copy_out(live, &mut self.bytes);
    }

    /// Saves these elements, and gives them the values at the start of `new`, which it passes over.
    pub fn overwriting(outline: Outline, new: &mut &[u8], live: &Live) -> Undo {
        let mut bytes = Vec::new();
        outline.copy_out(live, &mut bytes);
        outline.copy_in(live, new.split_off(..bytes.len()).expect("the other rank has the same outline"));
        Undo { outline, bytes, backed: None }
    }

    /// The references that are now in the elements that were saved.
    pub fn references(&self, live: &Live) -> impl Iterator<Item = u64> {
        self.outline.parts.iter().filter(|part| part.storage == Storage::Ref).flat_map(move |part| {
            let index = |place: usize| if part.is_listed { self.outline.indexes[place] } else { place };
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
        self.outline.copy_in(live, &self.bytes);
    }
}

impl Outline {
    pub fn of(proof: &Independent, iterations: Range<u64>, live: &Live) -> Outline {
        // The backup must be of the time before any chunk.
        proof.backup().inspect(|backup| backup.complete(live));
        let mut outline = Outline::default();
        outline.add(proof, iterations, live);
        outline
    }

    fn add(&mut self, proof: &Independent, iterations: Range<u64>, live: &Live) {
        proof.footprint(iterations.start, iterations.end, live, &mut |columns, elements| {
            let (span, is_listed) = match elements {
                Elements::Span(span) => (span, false),
                Elements::List { seq, indexes } => (self.list(seq, indexes, live), true),
            };
            let written = |&(column, _): &(usize, Storage)| span.count > 0 && columns & column_bit(column) != 0;
            for (column, storage) in live.seq(span.seq).layout().columns().enumerate().filter(written) {
                self.parts.push(Part { span, is_listed, column: column as u16, storage });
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

    /// Replaces each part's sequence. `rename` is also given a range that holds the part.
    pub fn rename(&mut self, mut rename: impl FnMut(u64, Range<usize>) -> u64) {
        for part in &mut self.parts {
            let Span { seq, first, stride, count } = part.span;
            let mut rows = first as usize..(first + (count - 1) * stride) as usize + 1;
            if part.is_listed {
                let listed = self.indexes[rows].iter();
                let (least, most) = listed.fold((usize::MAX, 0), |(least, most), &it| (it.min(least), it.max(most)));
                rows = least..most + 1;
            }
            part.span.seq = rename(seq, rows);
        }
    }

    pub fn copy_out(&self, live: &Live, bytes: &mut Vec<u8>) {
        for part in &self.parts {
            bytes.reserve(part.size());
            // SAFETY: there is room, all of which is then filled. No other thread writes these elements.
            unsafe {
                part.transfer(&self.indexes, live, bytes.as_mut_ptr().add(bytes.len()), |element, kept| {
                    (element, kept)
                });
                bytes.set_len(bytes.len() + part.size());
            }
        }
    }

    fn copy_in(&self, live: &Live, bytes: &[u8]) {
        let mut from = 0;
        for part in &self.parts {
            let copy = bytes[from..][..part.size()].as_ptr().cast_mut();
            // SAFETY: the copy is only read. No running chunk writes these, and none resizes a sequence that it was given.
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
