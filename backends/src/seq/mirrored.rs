//! Sequences that stand in for those of another process, and are filled a stretch at a time.

use std::alloc;
use std::ops::Range;

use super::{Layout, Seq};

impl Seq {
    /// One of `len` blank elements. Pages of zeros stay untouched unless they are used.
    pub(crate) fn blank(layout: &'static Layout, len: usize) -> Seq {
        let (mut seq, block) = (Seq::new(layout), layout.block(len));
        if block.size() > 0 {
            // SAFETY: the size is not zero.
            (seq.data, seq.owned) = (unsafe { alloc::alloc_zeroed(block) }, true);
            if seq.data.is_null() {
                alloc::handle_alloc_error(block);
            }
        }
        (seq.capacity, seq.len) = (len, len);
        layout.references.iter().for_each(|&column| seq.blank_column(column, 0..len));
        seq
    }

    /// The bytes of these elements of a column.
    pub(crate) fn stretch(&self, column: usize, rows: Range<usize>) -> &[u8] {
        let size = self.layout.storage(column).size();
        &self.column(column)[rows.start * size..rows.end * size]
    }

    /// Overwrites such a stretch with the first of `bytes`, and gives the rest.
    pub(crate) fn fill_stretch<'a>(&mut self, column: usize, rows: Range<usize>, bytes: &'a [u8]) -> &'a [u8] {
        let (own, rest) = bytes.split_at(self.stretch(column, rows.clone()).len());
        // SAFETY: the stretch was just checked.
        unsafe { self.address(column, rows.start).copy_from_nonoverlapping(own.as_ptr(), own.len()) };
        rest
    }
}
