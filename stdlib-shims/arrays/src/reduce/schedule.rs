//! The order of a reduction's arithmetic, as NumPy's iterator makes it.
//!
//! Elements are visited in the order of their strides. If the innermost axis is kept, each is simply added to its
//! total. If it is reduced, a *run* of elements belongs to one total, and is summed in *segments*, each pairwise.
//! A segment is what one stride reaches or, where NumPy would copy to its buffer, what fits in that.

use smallvec::SmallVec;

use crate::Array;
use crate::loops::Nest;

/// NumPy's buffer, in elements.
const BUFFER: usize = 8192;

/// The elements are blocks of `rows` rows of `len`. Each row has one total, or else each column has.
pub struct Schedule {
    pub is_along: bool,
    pub len: usize,
    pub rows: usize,
    /// The levels outside a block, from the inside out: their lengths, and whether they are reduced.
    outer: SmallVec<[(usize, bool); 2]>,
    /// A run is cut at each multiple of `span`, and between those after each `segment` elements.
    span: usize,
    segment: usize,
}

impl Schedule {
    /// `operands` are the array and its mask. `casts` says whether the array's type is not the loop's.
    pub fn new(nest: Nest<'_>, is_reduced: impl Fn(usize) -> bool, operands: &[&Array], casts: bool) -> Self {
        let mut levels = SmallVec::<[(usize, bool); 4]>::new();
        for &axis in nest.order.iter().rev().filter(|&&axis| nest.shape[axis] != 1) {
            match levels.last_mut() {
                Some((len, reduced)) if *reduced == is_reduced(axis) => *len *= nest.shape[axis],
                _ => levels.push((nest.shape[axis], is_reduced(axis))),
            }
        }
        let mut levels = levels.into_iter();
        let ((len, is_along), rows) = (levels.next().unwrap_or((1, false)), levels.next().map_or(1, |level| level.0));
        let (span, segment) = if is_along { segments(nest, is_reduced, operands, casts, len) } else { (len, len) };
        Self { is_along, len, rows, outer: levels.collect(), span, segment }
    }

    pub fn blocks(&self) -> usize {
        self.outer.iter().map(|level| level.0).product()
    }

    /// The totals of one block.
    pub fn width(&self) -> usize {
        if self.is_along { self.rows } else { self.len }
    }

    /// The length of the outermost level, if it is outside the blocks and kept. Its parts share no total.
    pub fn independent_parts(&self) -> usize {
        self.outer.last().filter(|level| !level.1).map_or(1, |level| level.0)
    }

    /// The index of a block's first total, and whether no earlier block has the same ones.
    pub fn totals_of(&self, mut block: usize) -> (usize, bool) {
        let (mut first, mut step, mut is_first) = (0, self.width(), true);
        for &(len, is_reduced) in &self.outer {
            if is_reduced {
                is_first &= block.is_multiple_of(len);
            } else {
                first += block % len * step;
                step *= len;
            }
            block /= len;
        }
        (first, is_first)
    }

    pub fn has_whole_runs(&self) -> bool {
        self.segment == self.len
    }

    /// The start and length of each segment of a run.
    pub fn segments(&self) -> impl Iterator<Item = (usize, usize)> {
        let Self { len, span, segment, .. } = *self;
        let within = move |start: usize| (0..span).step_by(segment).map(move |at| (start + at, segment.min(span - at)));
        (0..len).step_by(span).flat_map(within)
    }
}

/// NumPy takes in one more axis while the elements for each call grow at least as fast as the operands that it must
/// copy, counting the call as one. It stops at the first axis that is kept.
fn segments(
    nest: Nest<'_>,
    is_reduced: impl Fn(usize) -> bool,
    operands: &[&Array],
    casts: bool,
    run: usize,
) -> (usize, usize) {
    let ndim = nest.shape.len();
    // The totals have no gaps, so the lengths of the kept axes further in make their strides.
    let inside = |axis: usize| nest.order.iter().rev().take_while(move |&&other| other != axis);
    let step = |operand: usize, axis: usize| match operands.get(operand) {
        Some(array) => array.step(axis, ndim),
        None if is_reduced(axis) => 0,
        None => inside(axis).filter(|&&other| !is_reduced(other)).map(|&other| nest.shape[other] as isize).product(),
    };
    let spans = nest.spans(operands.len() + 1, step);
    let mut copied = [casts, false, false];
    let cost = |copied: [bool; 3]| 1.0 + copied.iter().filter(|&&it| it).count() as f64;
    let (mut size, mut best) = (spans[0].len, (cost(copied), 1, spans[0].len));
    for (inner, outer) in spans.iter().zip(&spans[1..]) {
        if !is_reduced(inner.axis) || size >= BUFFER && cost(copied) > 1.0 {
            break;
        }
        for (operand, copied) in copied.iter_mut().enumerate().take(operands.len() + 1) {
            *copied |= step(operand, inner.axis).wrapping_mul(inner.len as isize) != step(operand, outer.axis);
        }
        let core = size;
        size *= outer.len;
        if cost(copied) * best.2 as f64 <= best.0 * size.min(BUFFER) as f64 {
            best = (cost(copied), core, size);
        }
    }
    match best {
        (_, _, span) if span > run => (run, run),
        (cost, core, span) if cost > 1.0 && span > BUFFER => (span, core * (BUFFER / core).max(1)),
        (_, _, span) => (span, span),
    }
}
