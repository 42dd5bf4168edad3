//! Keeps what a chunk may overwrite, so that it can be undone.
//!
//! The dependence analysis names the elements beforehand, so kernels pay nothing for each store, and the copy brings
//! the elements into cache just before they are used.

use pyp_analyzer::dependence::{Independent, Memory, Span};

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
}

#[derive(Default)]
pub struct Undo {
    /// One for each layout met.
    copies: Vec<Seq>,
    /// Each span, with the copy that holds it and where.
    spans: Vec<(Span, usize, usize)>,
}

impl Undo {
    pub fn save(&mut self, proof: &Independent, start: u64, end: u64, live: &Live) {
        self.spans.clear();
        self.copies.iter_mut().for_each(Seq::clear);
        proof.footprint(start, end, live, &mut |span| {
            let seq = live.seq(span.seq);
            let copy =
                self.copies.iter().position(|copy| std::ptr::eq(copy.layout(), seq.layout())).unwrap_or_else(|| {
                    self.copies.push(Seq::new(seq.layout()));
                    self.copies.len() - 1
                });
            self.spans.push((span, copy, self.copies[copy].len()));
            self.copies[copy].extend_stepping(seq, span.first as usize, span.stride as isize, span.count as usize);
        });
    }

    /// The references that are now in the elements that were saved.
    pub fn references(&self, live: &Live) -> impl Iterator<Item = u64> {
        self.spans.iter().flat_map(|&(span, ..)| {
            let indexes = (0..span.count).map(move |step| (span.first + step * span.stride) as usize);
            live.seq(span.seq).references_at(indexes)
        })
    }

    pub fn restore(&self, live: &Live) {
        for &(span, copy, from) in &self.spans {
            live.seq(span.seq).restore(
                &self.copies[copy],
                from,
                span.first as usize,
                span.stride as usize,
                span.count as usize,
            );
        }
    }
}
