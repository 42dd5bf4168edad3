//! Looks values up in a sorted array, to find their places or to interpolate. Counts them too.

use pyp_ufuncs::{DType, Kind};

use super::keys::Keys;
use crate::{Array, Error, Result};

/// Where each value would go, before its equals or after them. Both arrays have one type, and `sorted` one axis.
pub fn search_sorted(sorted: &Array, values: &Array, after_equals: bool) -> Result<Array> {
    let (len, code) = (sorted.size(), Keys::of(sorted.dtype, false));
    let (sorted, values) = (sorted.packed(sorted.dtype)?, values.packed(sorted.dtype)?);
    let mut result = Array::zeros(&values.shape, DType::Int64)?;
    let (hay, needles, places) = (sorted.as_slice(), values.as_slice(), result.as_mut_slice());
    if sorted.dtype.kind() == Kind::Complex {
        bisect(len, |at| code.complex_at(hay, at), |at| code.complex_at(needles, at), after_equals, places);
    } else if places.len() < len / 16 {
        bisect(len, |at| code.at(hay, at), |at| code.at(needles, at), after_equals, places);
    } else {
        let mut keys = Vec::new();
        code.read(hay, &mut keys)?;
        bisect(len, |at| keys[at], |at| code.at(needles, at), after_equals, places);
    }
    Ok(result)
}

/// `places` start as zeros. Several searches advance together, so that their loads overlap.
fn bisect<Key: Ord + Copy + Default>(
    len: usize,
    hay: impl Fn(usize) -> Key,
    needle: impl Fn(usize) -> Key,
    after_equals: bool,
    places: &mut [u64],
) {
    const TOGETHER: usize = 16;
    for (group, places) in places.chunks_mut(TOGETHER).enumerate() {
        let mut needles = [Key::default(); TOGETHER];
        (0..places.len()).for_each(|nth| needles[nth] = needle(group * TOGETHER + nth));
        // Each answer lies from its place to `left` further on.
        let mut left = len;
        while left > 0 {
            let step = left.div_ceil(2);
            for (place, needle) in places.iter_mut().zip(&needles) {
                let probe = hay(*place as usize + step - 1);
                let is_beyond = (probe < *needle) | (after_equals & (probe == *needle));
                *place += std::hint::select_unpredictable(is_beyond, step as u64, 0);
            }
            left -= step;
        }
    }
}

/// A function that is straight between known points.
pub struct Polyline<'a> {
    /// Rising, and not empty.
    pub xs: &'a [f64],
    pub ys: &'a [f64],
    pub left: f64,
    pub right: f64,
    /// For the parts of complex numbers, NumPy multiplies by the inverse of a width instead of dividing by it.
    pub by_inverse: bool,
}

impl Polyline<'_> {
    /// `near` is a segment to try first, and becomes the one that was used.
    #[inline]
    pub fn at(&self, x: f64, near: &mut usize) -> f64 {
        let (xs, ys, last) = (self.xs, self.ys, self.xs.len() - 1);
        if x.is_nan() && last > 0 {
            return x;
        } else if x > xs[last] && (last > 0 || x >= xs[0]) {
            return self.right;
        } else if x < xs[0] {
            return self.left;
        }
        if !(*near < last && xs[*near] <= x && x < xs[*near + 1]) {
            *near = xs.partition_point(|&known| known <= x).saturating_sub(1);
        }
        let from = *near;
        if from == last || xs[from] == x {
            return ys[from];
        }
        let (rise, width) = (ys[from + 1] - ys[from], xs[from + 1] - xs[from]);
        let slope = if self.by_inverse { rise * (1.0 / width) } else { rise / width };
        // With an infinite end, the line may still have a value when it is drawn from the other.
        let drawn = [from, from + 1].into_iter().map(|end| slope * (x - xs[end]) + ys[end]).find(|y| !y.is_nan());
        drawn.unwrap_or(if ys[from] == ys[from + 1] { ys[from] } else { f64::NAN })
    }
}

/// How often each integer occurs, or the sum of its weights. Both arrays have one axis, of the same length.
pub fn count_bins(bins: &Array, weights: Option<&Array>, least_len: usize) -> Result<Array> {
    let bins = bins.packed(DType::Int64)?;
    let bins = bins.as_slice::<u64>();
    let Some(&highest) = bins.iter().max() else { return Array::zeros(&[least_len], DType::Int64) };
    if highest.cast_signed() < 0 {
        return Err(Error::Value("'list' argument must have no negative elements".into()));
    }
    let dtype = if weights.is_some() { DType::Float64 } else { DType::Int64 };
    let mut result = Array::zeros(&[least_len.max(highest as usize + 1)], dtype)?;
    if let Some(weights) = weights {
        let (weights, sums) = (weights.packed(DType::Float64)?, result.as_mut_slice::<f64>());
        bins.iter().zip(weights.as_slice::<f64>()).for_each(|(&bin, weight)| sums[bin as usize] += weight);
    } else {
        let counts = result.as_mut_slice::<u64>();
        bins.iter().for_each(|&bin| counts[bin as usize] += 1);
    }
    Ok(result)
}
