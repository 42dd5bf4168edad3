//! Evenly spaced values, as `arange` makes them.

use pyp_ufuncs::{DType, Kind, Scalar};

use crate::{Array, Order, Result};

/// Goes on from the first two elements, by multiples of their difference in their own type.
pub fn continue_steps(first: Scalar, second: Scalar, len: usize) -> Result<Array> {
    let dtype = first.dtype;
    let wide = match dtype.kind() {
        Kind::Float => DType::Float64,
        Kind::Complex => DType::Complex128,
        _ => DType::Int64,
    };
    let mut array = Array::unfilled(&[len], wide)?;
    if dtype.is_inexact() {
        let parts = wide.size() / size_of::<f64>();
        for part in 0..parts {
            let (start, next) = (f64::from_bits(first.words[part]), f64::from_bits(second.words[part]));
            let values = array.as_mut_slice::<f64>();
            match (dtype.part(), parts) {
                (DType::Float64, 1) => (0..).zip(&mut *values).for_each(|(at, value): (i64, _)| {
                    *value = start + at as f64 * (next - start);
                }),
                (part_type, _) => (0..).zip(values.chunks_exact_mut(parts)).for_each(|(at, value): (i64, _)| {
                    value[part] = match part_type {
                        DType::Float64 => start + at as f64 * (next - start),
                        // Halves too are worked out as singles.
                        _ => (start as f32 + at as f32 * (next as f32 - start as f32)).into(),
                    };
                }),
            }
            values.chunks_exact_mut(parts).zip([start, next]).for_each(|(value, given)| value[part] = given);
        }
    } else {
        let (mut next, step) = (first.words[0], second.words[0].wrapping_sub(first.words[0]));
        for value in array.as_mut_slice::<u64>() {
            (*value, next) = (next, next.wrapping_add(step));
        }
    }
    match dtype {
        _ if dtype == wide => Ok(array),
        DType::UInt64 => array.reinterpreted(dtype),
        _ => Ok(array.astype(dtype, Order::C)?.0),
    }
}
