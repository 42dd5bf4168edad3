//! Remembers what an invocation overwrites in sequences that are older than it, so that its failure leaves no trace.
//!
//! Elements are noted one by one, which suits a short call on a long list. Once that has cost as much as a copy, the
//! whole sequence is saved, and counts as the call's own from then on.

use rustc_hash::FxHashSet;

use crate::seq::Seq;

/// A sequence is saved whole when there are this many notes, and one more for so many of its elements.
const FREE_NOTES: usize = 32;
const ELEMENTS_PER_NOTE: usize = 16;

#[derive(Default)]
pub struct Rollback {
    notes: Vec<(u64, Note)>,
    /// Sequences that the call did not make, but that may refer to some that it did.
    pub holders: FxHashSet<u64>,
}

enum Note {
    Element { column: usize, index: usize, word: u64 },
    Length(usize),
    Whole(Box<Seq>),
}

impl Rollback {
    pub fn save_element(&mut self, seq: &mut Seq, column: usize, index: usize) {
        if self.has_room(seq, 1) {
            self.notes.push((seq.word(), Note::Element { column, index, word: seq.get(column, index) }));
        }
    }

    /// Before a change to its length, or to any element from `start` on.
    pub fn save_from(&mut self, seq: &mut Seq, start: usize) {
        let columns = seq.layout().columns().len();
        if self.has_room(seq, seq.len().saturating_sub(start) * columns) {
            for (index, column) in (start..seq.len()).flat_map(|index| (0..columns).map(move |it| (index, it))) {
                self.notes.push((seq.word(), Note::Element { column, index, word: seq.get(column, index) }));
            }
            self.notes.push((seq.word(), Note::Length(seq.len())));
        }
    }

    /// Returns whether this many notes are to be made. If not, none is needed.
    fn has_room(&mut self, seq: &mut Seq, count: usize) -> bool {
        if seq.of_call {
            return false;
        }
        if seq.layout().has_references() {
            self.holders.insert(seq.word());
        }
        if self.notes.len() + count > FREE_NOTES + seq.len() / ELEMENTS_PER_NOTE {
            self.notes.push((seq.word(), Note::Whole(Box::new(seq.part(0..seq.len())))));
            seq.of_call = true;
        }
        !seq.of_call
    }

    /// Ends the invocation, and restores everything if it failed.
    #[inline]
    pub fn finish(&mut self, failed: bool) {
        if !self.notes.is_empty() {
            self.unwind(failed);
        }
    }

    fn unwind(&mut self, failed: bool) {
        self.holders.clear();
        for (word, note) in self.notes.drain(..).rev() {
            // SAFETY: nothing older than an invocation is freed during it, and compiled code is paused.
            let seq = unsafe { Seq::at(word) };
            seq.of_call = false;
            match note {
                _ if !failed => {}
                Note::Element { column, index, word } => seq.set(column, index, word),
                // Capacity never shrinks, and the notes before this one restore what was cut off.
                Note::Length(len) => seq.len = len,
                Note::Whole(saved) => seq.splice(0, seq.len(), &saved),
            }
        }
    }
}
