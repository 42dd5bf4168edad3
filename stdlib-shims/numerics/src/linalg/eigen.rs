//! Eigenvalues and eigenvectors of general matrices.
//!
//! The order of the eigenvalues and the signs of real eigenvectors are decided by every step that led to them, and
//! scripts rely on both. So a small matrix takes the steps that LAPACK takes: balancing, reduction to Hessenberg form,
//! QR iteration, and back substitution.

use std::ops::Range;

use num_complex::Complex64;

use super::matrix::{Matrix, Number, Reflection, largest, length};
use super::schur::Schur;

/// Above this order LAPACK deflates aggressively, and so does faer.
const SMALL: usize = 75;

/// The matrix must be finite. Each vector has length 1, and its largest element is real.
pub fn eigen<T: Schur>(mut a: Matrix<T>, vectors: bool) -> Option<(Vec<Complex64>, Matrix<Complex64>)> {
    let (n, scale) = (a.rows, a.moderate());
    let (sources, active) = isolate(&mut a);
    let weights = balance(&mut a, active.clone());
    let (values, items) = if active.len() > SMALL {
        T::eigen(&a.items, n, vectors)?
    } else {
        let mut basis = Matrix::identity(if vectors { n } else { 0 }, n);
        to_hessenberg(&mut a, &mut basis, active.clone());
        T::triangularise(&mut a, &mut basis, active)?;
        let values: Vec<Complex64> = (0..n).map(|at| eigenvalue(&a, at)).collect();
        let widened = Matrix::from_fn(basis.rows, n, |i, j| basis[(i, j)].into());
        let items = (0..basis.rows).flat_map(|at| back_substitute(&a, at, values[at])).collect();
        (values, widened.whole().times(Matrix { rows: n, columns: basis.rows, items }.whole()).items)
    };
    let mut found = Matrix { rows: n, columns: if vectors { n } else { 0 }, items };
    for (column, &value) in found.items.chunks_mut(n.max(1)).zip(&values) {
        let balanced = column.to_vec();
        (0..n).for_each(|row| column[sources[row]] = balanced[row] * weights[row]);
        normalise(column, T::PARTS == 1, value);
    }
    Some((values.into_iter().map(|value| value * scale).collect(), found))
}

/// Moves rows and columns that already show an eigenvalue to the ends. Gives each row's source, and those that remain.
fn isolate<T: Number>(a: &mut Matrix<T>) -> (Vec<usize>, Range<usize>) {
    let (mut sources, mut active): (Vec<usize>, _) = ((0..a.rows).collect(), 0..a.rows);
    let mut exchange = |a: &mut Matrix<T>, from: usize, to: usize| {
        a.swap_rows(from, to);
        a.swap_columns(from, to);
        sources.swap(from, to);
    };
    for by_rows in [true, false] {
        let mut before = 0..0;
        while before != active {
            before = active.clone();
            for step in before.clone() {
                let at = if by_rows { before.end - 1 - step } else { step };
                let is_zero = |other| other == at || a[if by_rows { (at, other) } else { (other, at) }] == T::ZERO;
                if active.clone().all(is_zero) {
                    let end = if by_rows { active.next_back() } else { active.next() };
                    exchange(a, at, end.unwrap_or(at));
                }
            }
        }
    }
    (sources, active)
}

/// Parlett and Reinsch's scaling by powers of two, until each row is about as long as its column.
fn balance<T: Number>(a: &mut Matrix<T>, active: Range<usize>) -> Vec<f64> {
    let (mut weights, mut changed) = (vec![1.0; a.rows], true);
    while std::mem::take(&mut changed) {
        for at in active.clone() {
            let column = length(&a.column(at)[active.clone()]);
            let row = length(&active.clone().map(|j| a[(at, j)]).collect::<Vec<T>>());
            if column == 0.0 || row == 0.0 {
                continue;
            }
            let mut factor = 1.0;
            while column * factor < row / factor / 2.0 {
                factor *= 2.0;
            }
            while column * factor / 2.0 >= row / factor {
                factor /= 2.0;
            }
            if column * factor + row / factor < 0.95 * (column + row)
                && (1e-150..1e150).contains(&(weights[at] * factor))
            {
                (weights[at], changed) = (weights[at] * factor, true);
                (0..a.columns).for_each(|j| a[(at, j)] = a[(at, j)] / factor);
                a.column_mut(at).iter_mut().for_each(|item| *item *= factor.into());
            }
        }
    }
    weights
}

fn to_hessenberg<T: Number>(a: &mut Matrix<T>, basis: &mut Matrix<T>, active: Range<usize>) {
    for at in active.start + 1..active.end {
        let below = &mut a.column_mut(at - 1)[at..active.end];
        let (reflection, image) = Reflection::clearing(below.to_vec());
        below.fill(T::ZERO);
        below[0] = image.into();
        a.reflect_columns(&reflection, at, 0..active.end);
        a.reflect_rows(&reflection.adjoint(), at, at..a.columns);
        basis.reflect_columns(&reflection, at, 0..basis.rows);
    }
}

/// The first row of the 2 by 2 block that row `at` of a real Schur form is in, if it is in one.
fn block<T: Number>(form: &Matrix<T>, at: usize) -> Option<usize> {
    (at.saturating_sub(1)..=at).find(|&top| top + 1 < form.rows && form[(top + 1, top)] != T::ZERO)
}

fn eigenvalue<T: Number>(form: &Matrix<T>, at: usize) -> Complex64 {
    let Some(top) = block(form, at) else { return form[(at, at)].into() };
    let imaginary = form[(top, top + 1)].size().sqrt() * form[(top + 1, top)].size().sqrt();
    Complex64::new(form[(at, at)].real(), if at == top { imaginary } else { -imaginary })
}

/// The eigenvector of a Schur form for its eigenvalue in row `at`.
fn back_substitute<T: Number>(form: &Matrix<T>, at: usize, value: Complex64) -> Vec<Complex64> {
    let item = |i, j| -> Complex64 { form[(i, j)].into() };
    let mut x = vec![Complex64::ZERO; form.rows];
    let mut end = block(form, at).unwrap_or(at);
    match block(form, at).map(|top| (item(top, top + 1).re, item(top + 1, top).re)) {
        None => x[at] = Complex64::ONE,
        Some((above, below)) if above.abs() >= below.abs() => {
            (x[end], x[end + 1]) = (Complex64::ONE, Complex64::new(0.0, value.im / above));
        }
        Some((_, below)) => (x[end], x[end + 1]) = ((-value.im.abs() / below).into(), Complex64::I * value.im.signum()),
    }
    // A repeated eigenvalue would divide by zero.
    let least = (f64::EPSILON * value.size()).max(1e-292);
    let usable = |divisor: Complex64| if divisor.size() < least { least.into() } else { divisor };
    while end > 0 {
        let known = |row| -(end..x.len()).map(|j| item(row, j) * x[j]).sum::<Complex64>();
        let last = end - 1;
        let (d, v) = (item(last, last) - value, known(last));
        end = block(form, last).unwrap_or(last);
        if end == last {
            x[last] = v.over(usable(d));
        } else {
            let u = -(last + 1..x.len()).map(|j| item(end, j) * x[j]).sum::<Complex64>();
            let upper = [item(end, end) - value, item(end, last), u];
            let lower = [item(last, end), d, v];
            let (pivot, other) = if upper[0].size() >= lower[0].size() { (upper, lower) } else { (lower, upper) };
            let ratio = other[0].over(pivot[0]);
            x[last] = (other[2] - ratio * pivot[2]).over(usable(other[1] - ratio * pivot[1]));
            x[end] = (pivot[2] - pivot[1] * x[last]).over(pivot[0]);
        }
        let growth = x[end].size().max(x[last].size());
        if growth > 1e8 {
            x.iter_mut().for_each(|item| *item /= growth);
        }
    }
    x
}

fn normalise(vector: &mut [Complex64], real_matrix: bool, value: Complex64) {
    let factor = 1.0 / length(vector);
    vector.iter_mut().for_each(|item| *item *= factor);
    if real_matrix && value.im == 0.0 {
        return vector.iter_mut().for_each(|item| item.im = 0.0);
    }
    let at = largest(vector.iter().map(Complex64::norm_sqr));
    // For a real matrix LAPACK keeps the sign of the real part, and for a complex one it makes that positive.
    let peak = vector[at];
    let phase = peak.conj() / if real_matrix && peak.re < 0.0 { -peak.norm() } else { peak.norm() };
    vector.iter_mut().for_each(|item| *item *= phase);
    // The second of a pair is the conjugate of the first, to the sign of this zero.
    vector[at].im = if real_matrix { 0f64.copysign(value.im) } else { 0.0 };
}
