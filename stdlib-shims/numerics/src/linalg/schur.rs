//! QR iteration, from Hessenberg form to Schur form, with LAPACK's shifts and tests.

use std::ops::Range;

use num_complex::Complex64;

use super::matrix::{Matrix, Number, Reflection, Rotation};

pub trait Schur: Number {
    /// The size of the blocks that may stay on the diagonal, which is also the number of shifts in a sweep.
    const BLOCK: usize;

    /// Puts a block into standard form.
    fn settle(_h: &mut Matrix<Self>, _basis: &mut Matrix<Self>, _block: Range<usize>) {}

    /// The row at which a sweep of the block starts, and the direction that the shifts give to its first column.
    /// Where progress has stalled, the shifts come from a diagonal element and the size of those below the diagonal.
    fn start(h: &Matrix<Self>, block: Range<usize>, stalled: Option<(usize, f64)>) -> (usize, Vec<Self>);

    fn triangularise(h: &mut Matrix<Self>, basis: &mut Matrix<Self>, active: Range<usize>) -> Option<()> {
        let (mut block, mut sweeps) = (active.clone(), 0);
        while block.end > active.start {
            block.start = (block.start + 1..block.end).rfind(|&at| splits(h, at, &active)).unwrap_or(block.start);
            if block.start > active.start {
                h[(block.start, block.start - 1)] = Self::ZERO;
            }
            if block.len() <= Self::BLOCK {
                Self::settle(h, basis, block.clone());
                (block, sweeps) = (active.start..block.start, 0);
                continue;
            }
            sweeps += 1;
            if sweeps > 30 * active.len().max(10) {
                return None;
            }
            let below = |first: usize| (first..first + Self::BLOCK).map(|at| h[(at + 1, at)].modulus()).sum();
            let stalled = match sweeps % 20 {
                0 => Some((block.end - 1, below(block.end - 1 - Self::BLOCK))),
                10 => Some((block.start, below(block.start))),
                _ => None,
            };
            let (first, direction) = Self::start(h, block.clone(), stalled);
            sweep(h, basis, first..block.end, direction);
        }
        Some(())
    }
}

/// Ahues and Tisseur's test of whether the element to the left of the diagonal in row `at` is negligible.
fn splits<T: Number>(h: &Matrix<T>, at: usize, active: &Range<usize>) -> bool {
    let tiny = f64::MIN_POSITIVE * (active.len() as f64 / f64::EPSILON);
    let (below, above, corner) = (h[(at, at - 1)].size(), h[(at - 1, at)].size(), h[(at, at)].size());
    let mut near = h[(at - 1, at - 1)].size() + corner;
    if near == 0.0 {
        let neighbours = [at - 1, at + 1].into_iter().filter(|&row| row > active.start && row < active.end);
        near = neighbours.map(|row| h[(row, row - 1)].size()).sum();
    }
    let gap = (h[(at - 1, at - 1)] - h[(at, at)]).size();
    let scale = corner.max(gap) + below.max(above);
    let (coupling, separation) = (below * (above / scale), corner * (gap / scale));
    below <= tiny || (below <= f64::EPSILON * near && coupling <= tiny.max(f64::EPSILON * separation))
}

/// Makes a bulge at the top of `rows`, and chases it off the bottom.
fn sweep<T: Number>(h: &mut Matrix<T>, basis: &mut Matrix<T>, rows: Range<usize>, direction: Vec<T>) {
    for at in rows.start..rows.end - 1 {
        let bulge = at..rows.end.min(at + direction.len());
        let vector = if at == rows.start { direction.clone() } else { h.column(at - 1)[bulge.clone()].to_vec() };
        let (reflection, image) = Reflection::clearing(vector);
        if at > rows.start {
            h.column_mut(at - 1)[bulge.clone()].fill(T::ZERO);
            h[(at, at - 1)] = image.into();
        } else if at > 0 {
            h[(at, at - 1)] *= T::ONE - reflection.weight.conjugate();
        }
        h.reflect_rows(&reflection.adjoint(), at, at..h.columns);
        h.reflect_columns(&reflection, at, 0..rows.end.min(bulge.end + 1));
        basis.reflect_columns(&reflection, at, 0..basis.rows);
    }
}

impl Schur for Complex64 {
    const BLOCK: usize = 1;

    /// Wilkinson's shift.
    fn start(h: &Matrix<Self>, block: Range<usize>, stalled: Option<(usize, f64)>) -> (usize, Vec<Self>) {
        let (first, last) = (block.start, block.end - 1);
        let (corner, coupling) = (h[(last, last)], h[(last - 1, last)] * h[(last, last - 1)]);
        let half = (h[(last - 1, last - 1)] - corner) / 2.0;
        // Adding zero clears the sign of a zero imaginary part, which would pick the other root.
        let root = (half * half + coupling + Self::ZERO).sqrt();
        let root = if (half.conj() * root).re < 0.0 { -root } else { root };
        let shift = match stalled {
            Some((at, size)) => h[(at, at)] + 0.75 * size,
            None if coupling == Self::ZERO => corner,
            None => corner - coupling.over(half + root),
        };
        (first, vec![h[(first, first)] - shift, h[(first + 1, first)]])
    }
}

impl Schur for f64 {
    const BLOCK: usize = 2;

    fn settle(h: &mut Matrix<Self>, basis: &mut Matrix<Self>, block: Range<usize>) {
        let (top, bottom) = (block.start, block.end - 1);
        if top == bottom {
            return;
        }
        let places = [(top, top), (top, bottom), (bottom, top), (bottom, bottom)];
        let (standard, rotation) = standardise(places.map(|place| h[place]));
        for j in bottom + 1..h.columns {
            (h[(top, j)], h[(bottom, j)]) = rotation.turn(h[(top, j)], h[(bottom, j)]);
        }
        h.rotate_columns(top, bottom, rotation);
        basis.rotate_columns(top, bottom, rotation);
        places.into_iter().zip(standard).for_each(|(place, item)| h[place] = item);
    }

    /// Francis' double shift: a conjugate pair, or twice the real eigenvalue that is nearer to the corner.
    fn start(h: &Matrix<Self>, block: Range<usize>, stalled: Option<(usize, f64)>) -> (usize, Vec<Self>) {
        let last = block.end - 1;
        let [a, b, c, d] = match stalled {
            Some((at, size)) => [h[(at, at)] + 0.75 * size, -0.4375 * size, size, h[(at, at)] + 0.75 * size],
            None => [h[(last - 1, last - 1)], h[(last - 1, last)], h[(last, last - 1)], h[(last, last)]],
        };
        let mean = (a + d) / 2.0;
        let product = (a - mean) * (d - mean) - b * c;
        let root = product.abs().sqrt();
        let nearer = if (mean + root - d).abs() <= (mean - root - d).abs() { mean + root } else { mean - root };
        let (real, imaginary) = if product >= 0.0 { (mean, root) } else { (nearer, 0.0) };
        let mut first = last - 1;
        loop {
            first -= 1;
            let item = |i: usize, j: usize| h[(first + i, first + j)];
            let offset = item(0, 0) - real;
            let scale = offset.abs() + imaginary + item(1, 0).abs();
            let below = item(1, 0) / scale;
            let x = below * item(0, 1) + offset * (offset / scale) + imaginary * (imaginary / scale);
            let (y, z) = (below * (item(0, 0) + item(1, 1) - real - real), below * item(2, 1));
            // Two small elements in a row below the diagonal let the sweep start early.
            let starts_early = || {
                let near = h[(first - 1, first - 1)].abs() + item(0, 0).abs() + item(1, 1).abs();
                h[(first, first - 1)].abs() * (y.abs() + z.abs()) <= f64::EPSILON * x.abs() * near
            };
            if first == block.start || starts_early() {
                return (first, vec![x, y, z]);
            }
        }
    }
}

/// Rotates a block until it is triangular, or has equal diagonal elements and the others of opposite signs.
fn standardise([a, b, c, d]: [f64; 4]) -> ([f64; 4], Rotation) {
    if b == 0.0 && c != 0.0 {
        return ([d, -c, 0.0, a], Rotation { cos: 0.0, sin: 1.0 });
    }
    if c == 0.0 || (a == d && b.signum() != c.signum()) {
        return ([a, b, c, d], Rotation::NONE);
    }
    let (half, most, least) = ((a - d) / 2.0, b.abs().max(c.abs()), b.abs().min(c.abs()) * b.signum() * c.signum());
    let scale = half.abs().max(most);
    let discriminant = half / scale * half + most / scale * least;
    if discriminant >= 4.0 * f64::EPSILON {
        let z = half + (scale.sqrt() * discriminant.sqrt()).copysign(half);
        return ([d + z, b - c, 0.0, d - most / z * least], Rotation { cos: z / c.hypot(z), sin: c / c.hypot(z) });
    }
    let radius = (b + c).hypot(a - d);
    let cos = (0.5 * (1.0 + (b + c).abs() / radius)).sqrt();
    let first = Rotation { cos, sin: -(half / (radius * cos)) * (b + c).signum() };
    let ((a, b), (c, d)) = (first.turn(a, b), first.turn(c, d));
    let ((a, c), (b, d)) = (first.turn(a, c), first.turn(b, d));
    let mean = (a + d) / 2.0;
    if c == 0.0 || (b != 0.0 && b.signum() != c.signum()) {
        return ([mean, b, c, mean], first);
    }
    let (along, across, length) = (b.abs().sqrt(), c.abs().sqrt(), (b + c).abs().sqrt());
    let (cos, sin) = Rotation { cos: along / length, sin: -across / length }.turn(first.cos, first.sin);
    let offset = (along * across).copysign(c);
    ([mean + offset, b - c, 0.0, mean - offset], Rotation { cos, sin })
}
