//! Householder's QR factorisation, with LAPACK's signs, which faer does not keep for complex or deficient matrices.

use std::ops::Range;

use super::matrix::{Matrix, Number, Reflection, inner};

/// How many reflections are applied as one matrix product.
const PANEL: usize = 32;

pub struct Qr<T> {
    /// R, and below it the reflections' normals.
    pub packed: Matrix<T>,
    pub reflections: Vec<Reflection<T>>,
}

impl<T: Number> Qr<T> {
    pub fn new(mut a: Matrix<T>) -> Self {
        let (count, columns) = (a.rows.min(a.columns), a.columns);
        let mut reflections = Vec::with_capacity(count);
        for first in (0..count).step_by(PANEL) {
            let end = count.min(first + PANEL);
            for at in first..end {
                let (reflection, image) = Reflection::clearing(a.column(at)[at..].to_vec());
                a.column_mut(at)[at..].copy_from_slice(&reflection.normal);
                a[(at, at)] = image.into();
                a.reflect_rows(&reflection.adjoint(), at, at + 1..end);
                reflections.push(reflection);
            }
            apply_panel(&reflections[first..], &mut a, end..columns, true);
        }
        Self { packed: a, reflections }
    }
}

/// Multiplies `matrix` by the product of reflections, each of which acts on one fewer of the last rows.
pub fn apply<T: Number>(reflections: &[Reflection<T>], mut matrix: Matrix<T>) -> Matrix<T> {
    let columns = 0..matrix.columns;
    reflections.chunks(PANEL).rev().for_each(|panel| apply_panel(panel, &mut matrix, columns.clone(), false));
    matrix
}

/// Uses Schreiber and Van Loan's form of a product of reflections, `I - V * T * V^H` with `T` triangular.
fn apply_panel<T: Number>(panel: &[Reflection<T>], matrix: &mut Matrix<T>, columns: Range<usize>, adjoint: bool) {
    let (height, count) = (panel[0].normal.len(), panel.len());
    let first = matrix.rows - height;
    if columns.len() < PANEL {
        for step in 0..count {
            let at = if adjoint { step } else { count - 1 - step };
            let reflection = if adjoint { &panel[at].adjoint() } else { &panel[at] };
            matrix.reflect_rows(reflection, first + at, columns.clone());
        }
        return;
    }
    let normals = Matrix::from_fn(height, count, |i, j| if i < j { T::ZERO } else { panel[j].normal[i - j] });
    let mut triangle = Matrix::from_fn(count, count, |i, j| if i == j { panel[j].weight } else { T::ZERO });
    for j in 0..count {
        for k in 0..j {
            let overlap = panel[j].weight * inner(&normals.column(k)[j..], &panel[j].normal);
            for i in 0..=k {
                triangle[(i, j)] = triangle[(i, j)] - triangle[(i, k)] * overlap;
            }
        }
    }
    let triangle = if adjoint { triangle.adjoint() } else { triangle };
    let along = normals.adjoint().whole().times(matrix.part(first..matrix.rows, columns.clone()));
    matrix.subtract_product((first, columns.start), normals.whole(), triangle.whole().times(along.whole()).whole());
}
