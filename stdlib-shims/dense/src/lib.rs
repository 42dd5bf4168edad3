//! faer's products and factorisations and rustfft's transforms, on one thread.
//!
//! Both are generic and slow to compile. This crate instantiates them and does nothing else, so it is seldom rebuilt.

use std::sync::Arc;

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par, Side};
use num_complex::Complex64;
pub use rustfft::Fft;
use rustfft::{FftDirection, FftPlanner};

/// A matrix that lies anywhere.
#[derive(Clone, Copy)]
pub struct View<T> {
    pub start: *const T,
    pub rows: usize,
    pub columns: usize,
    /// In elements: to the next row, and to the next column.
    pub steps: [isize; 2],
}

pub trait Multiply: Sized {
    /// Sets `out` to `left * right`, or subtracts that from it.
    ///
    /// # Safety
    /// The views' elements must be valid and aligned. Those of `out` must be writable, and in no other view.
    unsafe fn multiply(out: View<Self>, left: View<Self>, right: View<Self>, subtract: bool);
}

/// Every matrix here is stored column after column. `None` means that the method broke down.
pub trait Factor: Sized {
    /// Both triangular factors in one matrix, and for each of its rows the one of `a` that it came from.
    fn lu(a: &[Self], n: usize) -> (Vec<Self>, Vec<usize>);

    /// Reads the lower triangle, and gives the lower factor.
    fn cholesky(a: &[Self], n: usize) -> Option<Vec<Self>>;

    /// Reads the lower triangle, and gives the eigenvalues in rising order, and the eigenvectors if asked.
    fn hermitian_eigen(a: &[Self], n: usize, vectors: bool) -> Option<(Vec<f64>, Vec<Self>)>;

    /// The eigenvalues, and if asked the eigenvectors, of any length.
    fn eigen(a: &[Self], n: usize, vectors: bool) -> Option<(Vec<Complex64>, Vec<Complex64>)>;

    /// The singular values in falling order, and the left and right vectors if `full` says how many.
    fn svd(a: &[Self], rows: usize, columns: usize, full: Option<bool>) -> Option<(Vec<f64>, [Vec<Self>; 2])>;
}

/// Prepares a discrete Fourier transform, with no scaling.
#[inline(never)]
pub fn plan_transform(len: usize, inverse: bool) -> Arc<dyn Fft<f64>> {
    FftPlanner::new().plan_fft(len, if inverse { FftDirection::Inverse } else { FftDirection::Forward })
}

macro_rules! multiply {
    ($($number:ty: $one:expr),*) => {$(
        impl Multiply for $number {
            #[inline(never)]
            unsafe fn multiply(out: View<Self>, left: View<Self>, right: View<Self>, subtract: bool) {
                // SAFETY: the caller vouches for the elements.
                let [left, right] = [left, right].map(|View { start, rows, columns, steps }| unsafe {
                    MatRef::from_raw_parts(start, rows, columns, steps[0], steps[1])
                });
                let View { start, rows, columns, steps } = out;
                // SAFETY: as above.
                let out = unsafe { MatMut::from_raw_parts_mut(start.cast_mut(), rows, columns, steps[0], steps[1]) };
                let (accumulate, factor) = if subtract { (Accum::Add, -$one) } else { (Accum::Replace, $one) };
                matmul(out, accumulate, left, right, factor, Par::Seq);
            }
        }
    )*};
}

multiply!(f32: 1f32, f64: 1f64, Complex64: Complex64::ONE);

macro_rules! factor {
    ($($number:ty),*) => {$(
        impl Factor for $number {
            #[inline(never)]
            fn lu(a: &[Self], n: usize) -> (Vec<Self>, Vec<usize>) {
                let lu = MatRef::from_column_major_slice(a, n, n).partial_piv_lu();
                let (lower, upper) = (lu.L(), lu.U());
                let column = |j| (0..n).map(move |i| if i > j { lower[(i, j)] } else { upper[(i, j)] });
                ((0..n).flat_map(column).collect(), lu.P().arrays().0.to_vec())
            }

            #[inline(never)]
            fn cholesky(a: &[Self], n: usize) -> Option<Vec<Self>> {
                Some(flatten(MatRef::from_column_major_slice(a, n, n).llt(Side::Lower).ok()?.L()))
            }

            #[inline(never)]
            fn hermitian_eigen(a: &[Self], n: usize, vectors: bool) -> Option<(Vec<f64>, Vec<Self>)> {
                let a = MatRef::from_column_major_slice(a, n, n);
                if !vectors {
                    return Some((a.self_adjoint_eigenvalues(Side::Lower).ok()?, Vec::new()));
                }
                let found = a.self_adjoint_eigen(Side::Lower).ok()?;
                Some(((0..n).map(|at| Complex64::from(found.S()[at]).re).collect(), flatten(found.U())))
            }

            #[inline(never)]
            fn eigen(a: &[Self], n: usize, vectors: bool) -> Option<(Vec<Complex64>, Vec<Complex64>)> {
                let a = MatRef::from_column_major_slice(a, n, n);
                if !vectors {
                    return Some((a.eigenvalues().ok()?, Vec::new()));
                }
                let found = a.eigen().ok()?;
                Some(((0..n).map(|at| found.S()[at]).collect(), flatten(found.U())))
            }

            #[inline(never)]
            fn svd(a: &[Self], rows: usize, columns: usize, full: Option<bool>) -> Option<(Vec<f64>, [Vec<Self>; 2])> {
                let a = MatRef::from_column_major_slice(a, rows, columns);
                let found = match full {
                    None => return Some((a.singular_values().ok()?, Default::default())),
                    Some(true) => a.svd().ok()?,
                    Some(false) => a.thin_svd().ok()?,
                };
                let values = (0..rows.min(columns)).map(|at| Complex64::from(found.S()[at]).re).collect();
                Some((values, [flatten(found.U()), flatten(found.V())]))
            }
        }
    )*};
}

factor!(f64, Complex64);

fn flatten<T: Copy>(matrix: MatRef<'_, T>) -> Vec<T> {
    (0..matrix.ncols()).flat_map(|j| (0..matrix.nrows()).map(move |i| matrix[(i, j)])).collect()
}
