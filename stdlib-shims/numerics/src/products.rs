//! Matrix products and correlations.
//!
//! The order of a sum depends only on shapes and strides. Inner products and small matrix products take the order of
//! OpenBLAS's kernels for Haswell, which NumPy uses on most machines.

use std::num::Wrapping;
use std::ops::{Add, Mul};

use num_complex::Complex64;
use pyp_dense::Multiply;
pub use pyp_dense::View;

/// The length from which an inner product is summed in lanes.
const LONG: usize = 16;
/// Up to this many multiplications, a plain loop is quicker than a call to faer.
/// Compiled loops rely on a matrix of order 7 or less, times a vector, being the inner product with each row.
const FEW: usize = 64;
/// A tile of a product is about this long each way, or longer if that makes fewer multiplications than `TILE_WORK`.
const TILE_SIDE: usize = 384;
const TILE_WORK: usize = 1 << 21;

/// Runs a task for each number below a count, on any threads.
pub type Share = fn(usize, &(dyn Fn(usize) + Sync));

/// What products are computed in. Integers and bools of every width use 64 bits, which wrap alike whatever their sign.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ring {
    Integer,
    Single,
    Double,
    Complex,
}

macro_rules! in_ring {
    ($ring:expr, $function:ident($($argument:expr),*)) => {
        match $ring {
            Ring::Integer => $function::<Wrapping<u64>>($($argument),*),
            Ring::Single => $function::<f32>($($argument),*),
            Ring::Double => $function::<f64>($($argument),*),
            Ring::Complex => $function::<Complex64>($($argument),*),
        }
    };
}

impl Ring {
    /// # Safety
    /// The views must hold valid, aligned elements of this ring, in shapes that fit. Those of `out` must be writable,
    /// adjacent within a row, and in no other view.
    pub unsafe fn multiply(self, out: View<u8>, left: View<u8>, right: View<u8>, share: Share) {
        // SAFETY: the caller's promise is passed on.
        unsafe { in_ring!(self, multiply(typed(out), typed(left), typed(right), share)) }
    }

    /// Sets `out[i]` to the sum of `signal[i + j - lead] * kernel[j]`, over the terms that exist.
    ///
    /// # Safety
    /// As for [`Ring::multiply`], but each view is one row of adjacent elements.
    pub unsafe fn correlate(self, out: View<u8>, signal: View<u8>, kernel: View<u8>, lead: usize) {
        // SAFETY: the caller's promise is passed on.
        unsafe { in_ring!(self, correlate(row(typed(out)), row(typed(signal)), row(typed(kernel)), lead)) }
    }
}

/// `dot` of two vectors, whatever their strides were. Below 16 terms it is the plain sum of products, in order.
pub fn dot_double(a: &[f64], b: &[f64]) -> f64 {
    inner(a, b)
}

/// As [`dot_double`], with every step rounded to single precision.
pub fn dot_single(a: &[f32], b: &[f32]) -> f32 {
    inner(a, b)
}

trait Term: Copy + Default + Add<Output = Self> + Mul<Output = Self> {
    fn fused(self, factor: Self, sum: Self) -> Self {
        sum + self * factor
    }

    /// # Safety
    /// As for [`Ring::multiply`].
    unsafe fn multiply_large(out: View<Self>, left: View<Self>, right: View<Self>);
}

impl Term for Wrapping<u64> {
    unsafe fn multiply_large(out: View<Self>, left: View<Self>, right: View<Self>) {
        // SAFETY: every index is within the shapes, and the rows that become slices have adjacent elements.
        unsafe {
            if right.steps[1] != 1 || right.columns < 4 {
                return multiply_plainly(out, left, right, false);
            }
            for i in 0..out.rows {
                let sums = &mut *row(View { start: at(out, i, 0), ..out });
                sums.fill(Wrapping(0));
                for k in 0..left.columns {
                    let (factor, terms) = (*at(left, i, k), &*row(View { start: at(right, k, 0), ..right }));
                    sums.iter_mut().zip(terms).for_each(|(sum, &term)| *sum += factor * term);
                }
            }
        }
    }
}

macro_rules! inexact_term {
    ($($number:ty $(: $fused:ident)?),*) => {$(
        impl Term for $number {
            $(#[inline(always)] fn fused(self, factor: Self, sum: Self) -> Self {
                self.$fused(factor, sum)
            })?

            unsafe fn multiply_large(out: View<Self>, left: View<Self>, right: View<Self>) {
                // SAFETY: the caller's promise is passed on.
                unsafe { Self::multiply(out, left, right, false) }
            }
        }
    )*};
}

inexact_term!(f32: mul_add, f64: mul_add, Complex64);

unsafe fn multiply<T: Term>(out: View<T>, mut left: View<T>, mut right: View<T>, share: Share) {
    let (rows, depth, columns) = (left.rows, left.columns, right.columns);
    // A step that is never taken must not look like adjacency to faer, which chooses its loop by that.
    if rows == 1 {
        left.steps[0] = 0;
    }
    if columns == 1 {
        right.steps[1] = 0;
    }
    // SAFETY: the caller's promise is passed on, and every index is within the shapes.
    unsafe {
        match rows * columns {
            1 if left.steps[1] == 1 && right.steps[0] == 1 => {
                *out.start.cast_mut() = inner(&*row(left), &*row(View { columns: depth, ..right }));
            }
            1 => *out.start.cast_mut() = sum_products(depth, |k| (*at(left, 0, k), *at(right, k, 0))),
            count if count.saturating_mul(depth) <= FEW => multiply_plainly(out, left, right, rows > 1 && columns > 1),
            count if count.saturating_mul(depth) <= TILE_WORK => T::multiply_large(out, left, right),
            _ => multiply_in_tiles(out, left, right, share),
        }
    }
}

/// The tiles depend only on the shapes, so the result is the same on any number of threads.
unsafe fn multiply_in_tiles<T: Term>(out: View<T>, left: View<T>, right: View<T>, share: Share) {
    struct Views<T>([View<T>; 3]);
    // SAFETY: the tasks only read the factors, and each writes its own tile.
    unsafe impl<T> Sync for Views<T> {}

    let side = |len: usize, other: usize| {
        let wanted = TILE_SIDE.max(TILE_WORK / (left.columns * other.min(TILE_SIDE)));
        len.div_ceil(len.div_ceil(wanted)).next_multiple_of(16)
    };
    let (height, width) = (side(out.rows, out.columns), side(out.columns, out.rows));
    let (across, views) = (out.columns.div_ceil(width), &Views([out, left, right]));
    share(out.rows.div_ceil(height) * across, &|tile| {
        let &Views([out, left, right]) = views;
        let (i, j) = (tile / across * height, tile % across * width);
        let (rows, columns) = (height.min(out.rows - i), width.min(out.columns - j));
        let (left, right) =
            (View { start: at(left, i, 0), rows, ..left }, View { start: at(right, 0, j), columns, ..right });
        // SAFETY: each is a part of a view that the caller vouches for.
        unsafe { T::multiply_large(View { start: at(out, i, j), rows, columns, ..out }, left, right) }
    });
}

fn inner<T: Term>(a: &[T], b: &[T]) -> T {
    #[cfg(target_arch = "x86_64")]
    if a.len() >= LONG && is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        #[target_feature(enable = "avx2,fma")]
        fn with_vectors<T: Term>(a: &[T], b: &[T]) -> T {
            inner_anywhere(a, b)
        }
        // SAFETY: the processor has these features.
        return unsafe { with_vectors(a, b) };
    }
    inner_anywhere(a, b)
}

#[inline(always)]
fn inner_anywhere<T: Term>(a: &[T], b: &[T]) -> T {
    // SAFETY: each index is below both lengths.
    sum_products(a.len().min(b.len()), |k| unsafe { (*a.get_unchecked(k), *b.get_unchecked(k)) })
}

/// Sums in 16 lanes, and adds the last terms one by one.
#[inline(always)]
fn sum_products<T: Term>(len: usize, term: impl Fn(usize) -> (T, T)) -> T {
    let (in_lanes, mut sum) = (len - len % LONG, T::default());
    if in_lanes > 0 {
        let mut lanes = [T::default(); LONG];
        for block in 0..len / LONG {
            for (k, lane) in lanes.iter_mut().enumerate() {
                let (a, b) = term(block * LONG + k);
                *lane = a.fused(b, *lane);
            }
        }
        let pair = |k: usize| lanes[k] + lanes[k + 2];
        let half = |k: usize| (pair(k) + pair(k + 4)) + (pair(k + 8) + pair(k + 12));
        sum = half(0) + half(1);
    }
    (in_lanes..len).map(term).fold(sum, |sum, (a, b)| sum + a * b)
}

unsafe fn multiply_plainly<T: Term>(out: View<T>, left: View<T>, right: View<T>, fused: bool) {
    for i in 0..out.rows {
        for j in 0..out.columns {
            // SAFETY: every index is within the shapes.
            unsafe {
                let terms = (0..left.columns).map(|k| (*at(left, i, k), *at(right, k, j)));
                *at(out, i, j).cast_mut() = match fused {
                    true => terms.fold(T::default(), |sum, (a, b)| a.fused(b, sum)),
                    false => terms.fold(T::default(), |sum, (a, b)| sum + a * b),
                };
            }
        }
    }
}

unsafe fn correlate<T: Term>(out: *mut [T], signal: *const [T], kernel: *const [T], lead: usize) {
    // SAFETY: the caller vouches for the elements, and that `out` overlaps neither of the others.
    let (out, signal, kernel) = unsafe { (&mut *out, &*signal, &*kernel) };
    if kernel.len() < LONG {
        // Term by term for a block of outputs at once, which vectorises and keeps the order of each sum.
        for (block, first) in out.chunks_mut(1024).zip((0..).step_by(1024)) {
            block.fill(T::default());
            for (reach, &weight) in (first..).zip(kernel) {
                let sums = block.get_mut(lead.saturating_sub(reach)..).unwrap_or_default();
                let terms = signal.get(usize::saturating_sub(reach, lead)..).unwrap_or_default();
                sums.iter_mut().zip(terms).for_each(|(sum, &term)| *sum = *sum + term * weight);
            }
        }
        return;
    }
    for (i, sum) in out.iter_mut().enumerate() {
        let (terms, weights) = (&signal[i.saturating_sub(lead)..], &kernel[lead.saturating_sub(i)..]);
        *sum = inner(terms, weights);
    }
}

fn typed<T>(View { start, rows, columns, steps }: View<u8>) -> View<T> {
    View { start: start.cast(), rows, columns, steps }
}

fn at<T>(view: View<T>, i: usize, j: usize) -> *const T {
    view.start.wrapping_offset(i as isize * view.steps[0] + j as isize * view.steps[1])
}

/// The first row, if its elements are adjacent.
fn row<T>(view: View<T>) -> *mut [T] {
    std::ptr::slice_from_raw_parts_mut(view.start.cast_mut(), view.columns)
}
