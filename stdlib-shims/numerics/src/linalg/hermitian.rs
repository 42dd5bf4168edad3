//! Eigenvalues and eigenvectors of Hermitian matrices.
//!
//! The sign of an eigenvector is decided by every step that led to it, and scripts print it. So a small matrix takes
//! the steps that LAPACK takes: reduction to tridiagonal form, then implicit QL or QR, whichever suits its grading.

use super::matrix::{Matrix, Number, ROUNDING, Reflection, Rotation};
use super::qr;

/// Above this order LAPACK divides and conquers, and so does faer.
const SMALL: usize = 25;

/// Reads one triangle. The eigenvalues rise. Without `vectors` the matrix returned is of no use.
pub fn eigen<T: Number>(a: &Matrix<T>, upper: bool, vectors: bool) -> Option<(Vec<f64>, Matrix<T>)> {
    let n = a.rows;
    let mut a = Matrix::from_fn(n, n, |i, j| match i == j {
        true => a[(i, i)].real().into(),
        false if (i < j) == upper => a[(i, j)],
        false => a[(j, i)].conjugate(),
    });
    if !a.is_finite() {
        // LAPACK does not iterate on two rows, and its way to the vectors of a large matrix lets NaN through.
        return (n <= 2 || vectors && n > SMALL)
            .then(|| (vec![f64::NAN; n], Matrix::from_fn(n, n, |_, _| f64::NAN.into())));
    }
    let scale = a.moderate();
    let (mut values, items) = if n > SMALL {
        T::hermitian_eigen(&a.items, n, vectors)?
    } else {
        let (mut diagonal, mut beside, mut basis) = tridiagonalise(a, upper, vectors);
        diagonalise(&mut diagonal, &mut beside, &mut basis)?;
        (diagonal, basis.items)
    };
    values.iter_mut().for_each(|value| *value *= scale);
    Some((values, Matrix { rows: n, columns: n, items }))
}

/// Works from the last column back if `upper`, by reversing the rows and the columns.
fn tridiagonalise<T: Number>(a: Matrix<T>, upper: bool, vectors: bool) -> (Vec<f64>, Vec<f64>, Matrix<T>) {
    let n = a.rows;
    let orient = |it: Matrix<T>| if upper { Matrix { items: it.items.into_iter().rev().collect(), ..it } } else { it };
    let (mut a, mut beside, mut reflections) = (orient(a), Vec::new(), Vec::new());
    for at in 1..n {
        let (reflection, image) = Reflection::clearing(a.column(at - 1)[at..].to_vec());
        a.reflect_rows(&reflection.adjoint(), at, at..n);
        a.reflect_columns(&reflection, at, at..n);
        beside.push(image);
        reflections.push(reflection);
    }
    let mut diagonal: Vec<f64> = (0..n).map(|at| a[(at, at)].real()).collect();
    if upper {
        diagonal.reverse();
        beside.reverse();
    }
    let basis = if vectors { orient(qr::apply(&reflections, Matrix::identity(n, n))) } else { Matrix::identity(0, n) };
    (diagonal, beside, basis)
}

fn diagonalise<T: Number>(d: &mut [f64], e: &mut [f64], basis: &mut Matrix<T>) -> Option<()> {
    let (n, mut first) = (d.len(), 0);
    while first < n {
        let splits = |&at: &usize| e[at].abs() <= d[at].abs().sqrt() * d[at + 1].abs().sqrt() * ROUNDING;
        let last = (first..n - 1).find(splits).unwrap_or(n - 1);
        let mut order: Vec<usize> = (first..=last).collect();
        if d[last].abs() < d[first].abs() {
            order.reverse();
        }
        diagonalise_block(d, e, basis, &order)?;
        first = last + 1;
    }
    for at in 0..n {
        let least = (at..n).fold(at, |least, next| if d[next] < d[least] { next } else { least });
        d.swap(at, least);
        basis.swap_columns(at, least);
    }
    Some(())
}

/// `order` lists the block's rows, starting from the end at which eigenvalues are to settle.
fn diagonalise_block<T: Number>(
    d: &mut [f64],
    e: &mut [f64],
    basis: &mut Matrix<T>,
    mut order: &[usize],
) -> Option<()> {
    for _ in 0..32 * order.len() {
        let small = |pair: &[usize]| {
            let bound = ROUNDING * ROUNDING * d[pair[0]].abs() * d[pair[1]].abs() + f64::MIN_POSITIVE;
            e[pair[0].min(pair[1])].powi(2) <= bound
        };
        let joined = order.windows(2).position(small).map_or(order.len(), |at| at + 1);
        if let Some(&after) = order.get(joined) {
            e[after.min(order[joined - 1])] = 0.0;
        }
        match order[..joined] {
            [] => return Some(()),
            [_] => order = &order[1..],
            [a, b] => {
                let at = a.min(b);
                let rotation;
                (d[at], d[at + 1], rotation) = eigen_of_two(d[at], e[at], d[at + 1]);
                basis.rotate_columns(at, at + 1, rotation);
                order = &order[2..];
            }
            _ => sweep(d, e, basis, &order[..joined]),
        }
    }
    None
}

/// One implicit step with Wilkinson's shift, chasing the bulge from the end of `order` to its start.
fn sweep<T: Number>(d: &mut [f64], e: &mut [f64], basis: &mut Matrix<T>, order: &[usize]) {
    let (near, far, link) = (order[0], order[order.len() - 1], order[0].min(order[1]));
    let gap = (d[order[1]] - d[near]) / (2.0 * e[link]);
    let mut lead = d[far] - d[near] + e[link] / (gap + gap.hypot(1.0).copysign(gap));
    let (mut rotation, mut moved, mut behind) = (Rotation { cos: 1.0, sin: 1.0 }, 0.0, None);
    for pair in order.windows(2).rev() {
        let (to, from, link) = (pair[0], pair[1], pair[0].min(pair[1]));
        let kept = rotation.cos * e[link];
        let length;
        (rotation, length) = Rotation::clearing(lead, rotation.sin * e[link]);
        if let Some(behind) = behind.replace(link) {
            e[behind] = length;
        }
        let reduced = d[from] - moved;
        let mixed = (d[to] - reduced) * rotation.sin + 2.0 * rotation.cos * kept;
        moved = rotation.sin * mixed;
        d[from] = reduced + moved;
        lead = rotation.cos * mixed - kept;
        basis.rotate_columns(from, to, rotation);
    }
    d[near] -= moved;
    e[link] = lead;
}

/// The eigenvalues of `[[a, b], [b, c]]`, the larger in size first, and the rotation to its eigenvector.
fn eigen_of_two(a: f64, b: f64, c: f64) -> (f64, f64, Rotation) {
    let (sum, difference) = (a + c, a - c);
    let spread = difference.hypot(2.0 * b);
    let larger = 0.5 * if sum < 0.0 { sum - spread } else { sum + spread };
    let (most, least) = if a.abs() > c.abs() { (a, c) } else { (c, a) };
    let smaller = if sum == 0.0 { -larger } else { most / larger * least - b / larger * b };
    let run = if difference < 0.0 { difference - spread } else { difference + spread };
    let unit = |slope: f64| (1.0 / (1.0 + slope * slope).sqrt(), slope * (1.0 / (1.0 + slope * slope).sqrt()));
    let (cos, sin) = if run.abs() > (2.0 * b).abs() {
        let (sin, cos) = unit(-2.0 * b / run);
        (cos, sin)
    } else {
        unit(-run / (2.0 * b))
    };
    let rotation =
        if (sum < 0.0) == (difference < 0.0) { Rotation { cos: -sin, sin: cos } } else { Rotation { cos, sin } };
    (larger, smaller, rotation)
}
