//! Names for the sequences that two ranks both know, and which of their elements have crossed.
//!
//! Each side keeps a ledger, and the two number their entries alike. A sequence is mirrored at its full length, so
//! that subscripts mean the same, but only the stretches that were asked for are filled, each once.

use std::ops::Range;

use malachite_bigint::BigInt;
use pyp_analyzer::ir::Storage;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use super::orders::Words;
use crate::heap::Heap;
use crate::seq::{Layout, Seq};

/// Numbers are sent in blocks of so many elements. References go one by one, since each brings all that it leads to.
const BLOCK: usize = 512;

#[derive(Default)]
pub struct Ledger {
    /// The name 0 is for the reference to nothing, and `n` for entry `n - 1`.
    entries: Vec<Entry>,
    names: FxHashMap<u64, u64>,
    /// The first view of each buffer that the host has lent, by its address and length.
    buffers: FxHashMap<(usize, usize), u64>,
    /// What has been named or asked for since the last parcel.
    heads: Vec<Head>,
    layouts: Vec<&'static Layout>,
    wanted: Vec<(u64, Range<usize>)>,
}

struct Entry {
    word: u64,
    /// The elements that this side may have to send, and a bit for each block that it has.
    len: usize,
    sent: SmallVec<[u64; 1]>,
    /// The entry whose memory it shares, or else its own name.
    memory: u64,
    /// The ledger frees it.
    is_mirror: bool,
}

/// New entries, and stretches of elements. Their bytes are a letter's bulk.
#[derive(Serialize, Deserialize)]
pub struct Parcel {
    /// How many of the old entries still stand.
    kept: usize,
    layouts: Vec<Vec<Storage>>,
    heads: Vec<Head>,
    stretches: Vec<(u64, Range<usize>)>,
}

#[derive(Serialize, Deserialize)]
enum Head {
    Rows {
        layout: usize,
        len: usize,
        origin: usize,
    },
    View {
        of: u64,
        origin: usize,
    },
    Handle {
        kind: usize,
        len: usize,
        origin: usize,
    },
    Long {
        digits: Vec<u8>,
        origin: usize,
    },
    /// It stands for a copy that each side will make.
    Reserved,
}

impl Ledger {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn knows(&self, word: u64) -> bool {
        self.names.contains_key(&word)
    }

    pub fn word(&self, name: u64) -> u64 {
        name.checked_sub(1).map_or(Seq::nothing(), |index| self.entries[index as usize].word)
    }

    pub fn resolve(&self, words: Words) -> Vec<u64> {
        let Words { mut all, references } = words;
        references.into_iter().for_each(|index| all[index] = self.word(all[index]));
        all
    }

    /// Forgets all but the first entries. The other side does so at the next parcel.
    pub fn truncate(&mut self, kept: usize) {
        if kept < self.entries.len() {
            self.buffers.retain(|_, name| *name <= kept as u64);
        }
        for entry in self.entries.drain(kept.min(self.entries.len())..) {
            self.names.remove(&entry.word);
            if entry.is_mirror {
                // SAFETY: `unpack` pinned it, and only later entries and finished work refer to it.
                unsafe { Seq::free(entry.word as *mut Seq) };
            }
        }
    }

    pub fn reserve(&mut self, word: u64) -> u64 {
        self.heads.push(Head::Reserved);
        self.enter(word, 0, None, false)
    }

    /// Makes a reserved name stand for this sequence.
    pub fn bind(&mut self, name: u64, word: u64) {
        self.names.remove(&std::mem::replace(&mut self.entries[name as usize - 1].word, word));
        self.names.insert(word, name);
    }

    /// Names a sequence, and has the next parcel hold these of its elements, unless they have been sent.
    ///
    /// # Safety
    /// The word must be a live reference, or else odd. It and all that it leads to must last until they are forgotten,
    /// and no reference among their elements may change meanwhile.
    pub unsafe fn want(&mut self, word: u64, rows: Range<usize>) -> u64 {
        let name = match self.names.get(&word) {
            Some(&name) => name,
            None if word == Seq::nothing() || word == 0 => return 0,
            None if word & 1 == 1 => return self.reserve(word),
            // SAFETY: the caller's promise.
            None => self.describe(unsafe { &*(word as *const Seq) }),
        };
        let memory = self.entries[name as usize - 1].memory;
        let rows = rows.start..rows.end.min(self.entries[memory as usize - 1].len);
        self.wanted.extend((!rows.is_empty()).then_some((memory, rows)));
        name
    }

    /// # Safety
    /// As for [`Ledger::want`].
    pub unsafe fn whole(&mut self, word: u64) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { self.want(word, 0..usize::MAX) }
    }

    /// # Safety
    /// As for [`Ledger::want`], for the words at these positions.
    pub unsafe fn words(&mut self, words: &[u64], references: Vec<usize>) -> Words {
        let mut all = words.to_vec();
        // SAFETY: the caller's promise.
        references.iter().for_each(|&index| all[index] = unsafe { self.whole(words[index]) });
        Words { all, references }
    }

    /// Adds what is wanted to `bulk`, so that it is known what else that leads to.
    pub fn gather(&mut self, bulk: &mut Vec<u8>, stretches: &mut Vec<(u64, Range<usize>)>) {
        while let Some((name, rows)) = self.wanted.pop() {
            // SAFETY: the promise made to `want`.
            let seq = unsafe { &*(self.word(name) as *const Seq) };
            for rows in self.entries[name as usize - 1].take_unsent(seq, rows) {
                for (column, storage) in seq.layout().columns().enumerate() {
                    if storage == Storage::Ref {
                        // SAFETY: the same.
                        let names = rows.clone().map(|index| unsafe { self.whole(seq.get(column, index)) });
                        bulk.extend(names.flat_map(u64::to_ne_bytes));
                    } else {
                        bulk.extend_from_slice(seq.stretch(column, rows.clone()));
                    }
                }
                stretches.push((name, rows));
            }
        }
    }

    /// `bulk` and `stretches` are what was gathered before, if anything.
    pub fn pack(&mut self, bulk: &mut Vec<u8>, mut stretches: Vec<(u64, Range<usize>)>) -> Parcel {
        self.gather(bulk, &mut stretches);
        let layouts = self.layouts.drain(..).map(|layout| layout.columns().collect()).collect();
        Parcel { kept: self.len() - self.heads.len(), layouts, heads: std::mem::take(&mut self.heads), stretches }
    }

    /// New sequences go to `heap`, or else are the ledger's. Gives the rest of the bulk.
    pub fn unpack<'a>(&mut self, parcel: Parcel, mut bulk: &'a [u8], mut heap: Option<&mut Heap>) -> &'a [u8] {
        self.truncate(parcel.kept);
        let layouts: Vec<_> = parcel.layouts.iter().map(|columns| Layout::of(columns)).collect();
        for head in parcel.heads {
            let Some(mut seq) = self.build(head, &layouts) else {
                self.enter(2 * self.len() as u64 + 1, 0, None, false);
                continue;
            };
            if let Some(heap) = &mut heap {
                seq = heap.own(seq.bytes_held(), seq);
            }
            seq.marked = true;
            self.enter(seq.word(), 0, None, heap.is_none());
        }
        for (name, rows) in parcel.stretches {
            // SAFETY: a stretch is of a sequence that a parcel has brought, and no work is running.
            let seq = unsafe { Seq::at(self.word(name)) };
            for (column, storage) in seq.layout().columns().enumerate() {
                bulk = seq.fill_stretch(column, rows.clone(), bulk);
                if storage == Storage::Ref {
                    rows.clone().for_each(|index| seq.set(column, index, self.word(seq.get(column, index))));
                }
            }
        }
        bulk
    }

    fn describe(&mut self, seq: &Seq) -> u64 {
        let (layout, len, origin, name) = (seq.layout(), seq.len(), seq.origin as usize, self.len() as u64 + 1);
        let is_lent = seq.is_borrowed() && len > 0 && layout.columns().len() == 1;
        let memory = if is_lent { *self.buffers.entry((seq.start() as usize, len)).or_insert(name) } else { name };
        // SAFETY: the promise made to `want`.
        let is_alike = |other: u64| std::ptr::eq(unsafe { &*(self.word(other) as *const Seq) }.layout(), layout);
        let memory = Some(memory).filter(|&it| it != name && is_alike(it));
        let head = match (seq.long(), memory) {
            (Some(value), _) => Head::Long { digits: value.to_signed_bytes_le(), origin },
            (_, Some(of)) => Head::View { of, origin },
            _ if std::ptr::eq(layout, Layout::HANDLE) => Head::Handle { kind: seq.data as usize, len, origin },
            _ => {
                let known = self.layouts.iter().position(|&it| std::ptr::eq(it, layout));
                self.layouts.extend(known.is_none().then_some(layout));
                Head::Rows { layout: known.unwrap_or(self.layouts.len() - 1), len, origin }
            }
        };
        self.heads.push(head);
        self.enter(seq.word(), if layout.width() == 0 { 0 } else { len }, memory, false)
    }

    fn build<'a>(&self, head: Head, layouts: &[&'static Layout]) -> Option<&'a mut Seq> {
        let (seq, origin) = match head {
            Head::Rows { layout, len, origin } => (Seq::blank(layouts[layout], len).pin(0), origin),
            Head::Long { digits, origin } => (Seq::holding(BigInt::from_signed_bytes_le(&digits)), origin),
            Head::Handle { kind, len, origin } => {
                let handle = Seq::blank(Layout::HANDLE, len).pin(0);
                handle.set_kind(kind as _);
                (handle, origin)
            }
            // SAFETY: the first view is an earlier entry, so it lasts as long, and it has one column.
            Head::View { of, origin } => unsafe {
                let first = Seq::at(self.word(of));
                let view = Seq::new(first.layout()).pin(0);
                view.borrow(first.start(), first.len());
                (view, origin)
            },
            Head::Reserved => return None,
        };
        seq.origin = origin as _;
        Some(seq)
    }

    fn enter(&mut self, word: u64, len: usize, memory: Option<u64>, is_mirror: bool) -> u64 {
        let name = self.len() as u64 + 1;
        self.entries.push(Entry { word, len, sent: smallvec![], memory: memory.unwrap_or(name), is_mirror });
        self.names.insert(word, name);
        name
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        self.truncate(0);
    }
}

impl Entry {
    /// A mirror starts as zeros, so blocks of those are left out.
    fn take_unsent(&mut self, seq: &Seq, rows: Range<usize>) -> SmallVec<[Range<usize>; 1]> {
        let has_references = seq.layout().has_references();
        let (size, mut unsent) = (if has_references { 1 } else { BLOCK }, SmallVec::<[Range<usize>; 1]>::new());
        self.sent.resize(self.len.div_ceil(size).div_ceil(64), 0);
        for block in rows.start / size..rows.end.div_ceil(size) {
            let (bits, rows) = (&mut self.sent[block / 64], block * size..self.len.min((block + 1) * size));
            let is_new = std::mem::replace(bits, *bits | 1 << (block % 64)) >> (block % 64) & 1 == 0;
            let is_zero = |column| seq.stretch(column, rows.clone()).iter().fold(0, |all, byte| all | byte) == 0;
            match unsent.last_mut() {
                _ if !is_new || !has_references && (0..seq.layout().columns().len()).all(is_zero) => {}
                Some(last) if last.end == rows.start => last.end = rows.end,
                _ => unsent.push(rows),
            }
        }
        unsent
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(values: impl Iterator<Item = u64>) -> Box<Seq> {
        let mut seq = Box::new(Seq::new(Layout::of(&[Storage::I64])));
        values.for_each(|value| seq.push(&[value]));
        seq
    }

    /// Gives how many bytes crossed.
    fn cross(from: &mut Ledger, to: &mut Ledger) -> usize {
        let mut bulk = Vec::new();
        let parcel = from.pack(&mut bulk, Vec::new());
        assert!(to.unpack(parcel, &bulk, None).is_empty());
        bulk.len()
    }

    #[test]
    fn only_the_rows_that_are_wanted_cross_and_each_only_once() {
        let rows: Vec<_> = (1..=3).map(|row| numbers((0..2000).map(|index| row * 10_000 + index))).collect();
        let mut grid = Seq::new(Layout::of(&[Storage::Ref]));
        [0, 1, 1, 2].into_iter().for_each(|row| grid.push(&[rows[row].word()]));
        let (mut here, mut there) = (Ledger::default(), Ledger::default());
        // SAFETY: all these outlive both ledgers, and do not change.
        unsafe {
            let name = here.want(grid.word(), 1..3);
            assert_eq!(cross(&mut here, &mut there), 8 * (2 + 2000));
            let mirror = Seq::at(there.word(name));
            assert_eq!((mirror.get(0, 0), mirror.get(0, 1)), (Seq::nothing(), mirror.get(0, 2)));
            assert_eq!(Seq::at(mirror.get(0, 1)).words(), rows[1].words());

            here.want(grid.word(), 2..3);
            let last = here.want(rows[2].word(), 600..610);
            assert_eq!(cross(&mut here, &mut there), 8 * BLOCK);
            assert_eq!([0, 605].map(|index| Seq::at(there.word(last)).get(0, index)), [0, 30_605]);
        }
    }
}
