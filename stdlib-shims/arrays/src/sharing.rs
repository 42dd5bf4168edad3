//! Whether two arrays really have a byte in common.

use crate::{Array, Error, Result};

/// Beyond this many steps the search gives up, since in general it takes exponential time.
const MOST_STEPS: u64 = 1 << 28;

pub fn share_memory(a: &Array, b: &Array) -> Result<bool> {
    if a.is_empty() || b.is_empty() || !a.may_overlap(b) {
        return Ok(false);
    }
    // Some byte of `a`, counted up from its lowest, must meet some byte of `b`, counted down from its highest.
    let (mut terms, mut target) = (Vec::new(), b.to_read().addr() as i128 - a.to_read().addr() as i128);
    for (array, upwards) in [(a, true), (b, false)] {
        let axes = array.shape.iter().copied().zip(array.strides.iter().copied()).chain([(array.dtype.size(), 1)]);
        for (len, stride) in axes.filter(|&(len, stride)| len > 1 && stride != 0) {
            let term = Term { stride: stride.unsigned_abs() as i128, most: len as i128 - 1 };
            target += if (stride < 0) == upwards { term.stride * term.most } else { 0 };
            match terms.iter_mut().find(|other: &&mut Term| other.stride == term.stride) {
                Some(other) => other.most += term.most,
                None => terms.push(term),
            }
        }
    }
    terms.sort_by_key(|term| -term.stride);
    let too_hard = || Error::Value("these arrays are too intricate to tell whether they share memory".into());
    can_reach(&terms, target, &mut { MOST_STEPS }).ok_or_else(too_hard)
}

impl Array {
    /// All the bytes of the buffer.
    pub(crate) fn whole_buffer(&self) -> Array {
        let bytes = Array { dtype: pyp_ufuncs::DType::UInt8, ..self.clone() };
        bytes.with_layout(0, &[self.buffer.size()], &[1]).expect("a buffer holds its own bytes")
    }
}

/// Any multiple of `stride`, from 0 to `most` times.
struct Term {
    stride: i128,
    most: i128,
}

fn can_reach(terms: &[Term], target: i128, steps_left: &mut u64) -> Option<bool> {
    let Some((first, rest)) = terms.split_first() else { return Some(target == 0) };
    let reach: i128 = rest.iter().map(|term| term.stride * term.most).sum();
    let divisor = terms.iter().fold(0, |divisor, term| greatest_common_divisor(divisor, term.stride));
    if target < 0 || target % divisor != 0 {
        return Some(false);
    }
    let least = ((target - reach).max(0) + first.stride - 1) / first.stride;
    for times in least..=first.most.min(target / first.stride) {
        *steps_left = steps_left.checked_sub(1)?;
        if can_reach(rest, target - times * first.stride, steps_left)? {
            return Some(true);
        }
    }
    Some(false)
}

fn greatest_common_divisor(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
