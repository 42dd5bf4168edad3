//! Walks several strided operands together, a run at a time.

use smallvec::{SmallVec, smallvec};

use crate::Strides;
use crate::loops::Nest;

/// Calls `visit(offsets, len, steps)` for each run of elements, in C order. Each operand has one stride for each axis,
/// and gets one offset from its first element and one step, all in bytes.
pub fn for_each_run(shape: &[usize], strides: &[&[isize]], mut visit: impl FnMut(&[isize], usize, &[isize])) {
    if shape.contains(&0) {
        return;
    }
    let order: SmallVec<[usize; 4]> = (0..shape.len()).collect();
    let spans = Nest { shape, order: &order }.spans(strides.len(), |operand, axis| strides[operand][axis]);
    let (len, outer) = spans.split_first().map_or((1, &[][..]), |(inner, outer)| (inner.len, outer));
    let steps: Strides = strides.iter().map(|strides| spans.first().map_or(0, |inner| strides[inner.axis])).collect();
    let mut offsets: Strides = smallvec![0; strides.len()];
    let mut counts: SmallVec<[usize; 4]> = smallvec![0; outer.len()];
    'runs: loop {
        visit(&offsets, len, &steps);
        for (span, count) in outer.iter().zip(&mut counts) {
            let next = if *count + 1 < span.len { *count + 1 } else { 0 };
            let moves = next as isize - std::mem::replace(count, next) as isize;
            offsets.iter_mut().zip(strides).for_each(|(offset, strides)| *offset += moves * strides[span.axis]);
            if next > 0 {
                continue 'runs;
            }
        }
        return;
    }
}
