//! Gaussian elimination with partial pivoting.
//!
//! Small matrices follow the order of arithmetic of NumPy's OpenBLAS, so that the same ones come out exactly singular.

use std::ops::Range;

use super::matrix::{Matrix, Number, largest};

/// The order above which blocked methods are quicker.
const SMALL: usize = 24;

pub struct Lu<T> {
    factors: Matrix<T>,
    /// For each row of the factors, the one of the matrix that it came from.
    sources: Vec<usize>,
}

impl<T: Number> Lu<T> {
    pub fn new(mut a: Matrix<T>) -> Self {
        let n = a.rows;
        if n > SMALL {
            let (items, sources) = T::lu(&a.items, n);
            return Self { factors: Matrix { items, ..a }, sources };
        }
        let mut sources: Vec<usize> = (0..n).collect();
        for j in 0..n {
            for i in 1..n {
                let known = (0..i.min(j)).fold(T::ZERO, |sum, k| sum + a[(i, k)] * a[(k, j)]);
                a[(i, j)] -= known;
            }
            let pivot = j + largest(a.column(j)[j..].iter().map(|item| item.size()));
            a.swap_rows(j, pivot);
            sources.swap(j, pivot);
            if a[(j, j)].size() >= f64::MIN_POSITIVE {
                let reciprocal = T::ONE.over(a[(j, j)]);
                a.column_mut(j)[j + 1..].iter_mut().for_each(|item| *item *= reciprocal);
            }
        }
        Self { factors: a, sources }
    }

    pub fn is_singular(&self) -> bool {
        self.pivots().any(|pivot| pivot == T::ZERO)
    }

    /// The determinant's sign, and the logarithm of its modulus.
    pub fn log_determinant(&self) -> (T, f64) {
        if self.is_singular() {
            return (T::ZERO, f64::NEG_INFINITY);
        }
        let (mut sign, mut sources) = (T::ONE, self.sources.clone());
        for at in 0..sources.len() {
            while sources[at] != at {
                let other = sources[at];
                sources.swap(at, other);
                sign = -sign;
            }
        }
        let direction = |pivot: T| match T::PARTS {
            1 if pivot.real() < 0.0 => -T::ONE,
            1 => T::ONE,
            _ => pivot / pivot.modulus(),
        };
        self.pivots().fold((sign, 0.0), |(sign, sum), pivot| (sign * direction(pivot), sum + pivot.modulus().ln()))
    }

    pub fn solve(&self, b: &Matrix<T>) -> Matrix<T> {
        let mut x = Matrix::from_fn(b.rows, b.columns, |i, j| b[(self.sources[i], j)]);
        self.substitute(&mut x, 0..b.rows, false);
        self.substitute(&mut x, 0..b.rows, true);
        x
    }

    fn pivots(&self) -> impl Iterator<Item = T> {
        (0..self.factors.rows).map(|at| self.factors[(at, at)])
    }

    /// Solves by one of the factors, within the given rows.
    fn substitute(&self, x: &mut Matrix<T>, rows: Range<usize>, upper: bool) {
        if rows.len() > SMALL {
            let middle = rows.start.midpoint(rows.end);
            let (top, bottom) = (rows.start..middle, middle..rows.end);
            let (first, second) = if upper { (bottom, top) } else { (top, bottom) };
            self.substitute(x, first.clone(), upper);
            let solved = x.part(first.clone(), 0..x.columns).to_matrix();
            x.subtract_product((second.start, 0), self.factors.part(second.clone(), first), solved.whole());
            return self.substitute(x, second, upper);
        }
        for step in 0..rows.len() {
            let k = if upper { rows.end - 1 - step } else { rows.start + step };
            let rest = if upper { rows.start..k } else { k + 1..rows.end };
            let (pivot, factors) = (self.factors[(k, k)], &self.factors.column(k)[rest.clone()]);
            let reciprocal = (x.columns > 1).then(|| T::ONE.over(pivot));
            for column in x.items.chunks_exact_mut(x.rows) {
                if upper {
                    column[k] = reciprocal.map_or_else(|| column[k].over(pivot), |by| column[k] * by);
                }
                let known = column[k];
                column[rest.clone()].iter_mut().zip(factors).for_each(|(item, &factor)| *item -= factor * known);
            }
        }
    }
}
