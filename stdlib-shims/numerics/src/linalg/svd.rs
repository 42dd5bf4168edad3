//! The singular value decomposition.
//!
//! The signs of singular vectors are decided by every step that led to them. Scripts print them, and the stream of
//! `multivariate_normal` depends on them. So a small matrix takes the steps that LAPACK takes: QR if it is far from
//! square, reduction to bidiagonal form, then Demmel and Kahan's iteration.

use super::matrix::{Matrix, Number, ROUNDING, Reflection, Rotation};
use super::qr::{self, Qr};

/// Above this many singular values LAPACK divides and conquers, and so does faer.
const SMALL: usize = 25;
/// The relative accuracy sought: `ROUNDING` to the power 7/8.
const TOLERANCE: f64 = 98.701_492_826_108_21 * ROUNDING;

/// The singular values in falling order, and the left and right vectors if `full` says how many.
pub fn svd<T: Number>(mut a: Matrix<T>, full: Option<bool>) -> Option<(Vec<f64>, [Matrix<T>; 2])> {
    let (rows, columns, count) = (a.rows, a.columns, a.rows.min(a.columns));
    let width = |side: usize| full.map_or(0, |full| if full { side } else { count });
    if !a.is_finite() {
        return None;
    }
    let scale = a.moderate();
    let (mut values, vectors) = if count > SMALL {
        let (values, [left, right]) = T::svd(&a.items, rows, columns, full)?;
        let shaped = |side, items| Matrix { rows: side, columns: width(side), items };
        (values, [shaped(rows, left), shaped(columns, right)])
    } else {
        small(a, [width(rows), width(columns)])?
    };
    values.iter_mut().for_each(|value| *value *= scale);
    Some((values, vectors))
}

fn small<T: Number>(a: Matrix<T>, widths: [usize; 2]) -> Option<(Vec<f64>, [Matrix<T>; 2])> {
    let wide = a.rows < a.columns;
    let mut tall = if wide { a.adjoint() } else { a };
    let (length, count) = (tall.rows, tall.columns);
    let (long, short) = (usize::from(wide), usize::from(!wide));
    if length > count && length >= if T::PARTS == 1 { count * 11 / 6 } else { count * 17 / 9 } {
        let Qr { packed, reflections } = Qr::new(tall);
        let square = if wide { packed.upper(count).adjoint() } else { packed.upper(count) };
        let (values, mut vectors) = small(square, widths.map(|width| width.min(count)))?;
        vectors[long] = qr::apply(&reflections, vectors[long].padded(length, widths[long]));
        return Some((values, vectors));
    }
    let size = widths[short];
    let mut band = Bidiagonal { d: Vec::new(), e: Vec::new(), bases: [0, 1].map(|_| Matrix::identity(size, count)) };
    let mut reflections = [Vec::new(), Vec::new()];
    for at in 0..count {
        let (reflection, image) = Reflection::clearing(tall.column(at)[at..].to_vec());
        tall.reflect_rows(&reflection.adjoint(), at, at + 1..count);
        band.d.push(image);
        reflections[long].push(reflection);
        if at + 1 < count {
            let (reflection, image) =
                Reflection::clearing((at + 1..count).map(|j| tall[(at, j)].conjugate()).collect());
            tall.reflect_columns(&reflection, at + 1, at + 1..length);
            band.e.push(image);
            reflections[short].push(reflection);
        }
    }
    if wide {
        band.raise();
    }
    band.diagonalise()?;
    let vectors = [0, 1].map(|side| {
        let core = Matrix::from_fn(size, size, |i, j| T::from(band.bases[side][(i, j)]));
        qr::apply(&reflections[side], core.padded(if side == long { length } else { count }, widths[side]))
    });
    Some((band.d, vectors))
}

/// A diagonal, the one above it, and the left and right rotations so far.
struct Bidiagonal {
    d: Vec<f64>,
    e: Vec<f64>,
    bases: [Matrix<f64>; 2],
}

impl Bidiagonal {
    /// Given `e` below the diagonal, moves it above.
    fn raise(&mut self) {
        for at in 0..self.e.len() {
            let rotation;
            (rotation, self.d[at]) = Rotation::clearing(self.d[at], self.e[at]);
            (self.e[at], self.d[at + 1]) = rotation.turn(0.0, self.d[at + 1]);
            self.bases[0].rotate_columns(at, at + 1, rotation);
        }
    }

    fn diagonalise(&mut self) -> Option<()> {
        let n = self.d.len();
        let everything: Vec<usize> = (0..n).collect();
        let least = self.lower_bounds(&everything).into_iter().fold(f64::INFINITY, f64::min) / (n as f64).sqrt();
        let negligible = (TOLERANCE * least).max((6 * n * n) as f64 * f64::MIN_POSITIVE);
        let (mut end, mut previous, mut downwards, mut budget) = (n, 0..0, true, 40 * n);
        while end > 1 {
            budget = budget.checked_sub(1)?;
            let first = (1..end).rfind(|&at| self.e[at - 1].abs() <= negligible).unwrap_or(0);
            if first > 0 {
                self.e[first - 1] = 0.0;
            }
            if end - first == 2 {
                let rotations;
                (self.d[first], self.d[first + 1], rotations) =
                    svd_of_two(self.d[first], self.e[first], self.d[first + 1]);
                self.rotate(first, first + 1, rotations);
            }
            if end - first <= 2 {
                end = first;
                continue;
            }
            if first >= previous.end || end <= previous.start {
                downwards = self.d[first].abs() >= self.d[end - 1].abs();
            }
            let order: Vec<usize> = if downwards { (first..end).collect() } else { (first..end).rev().collect() };
            if self.step(&order) {
                previous = first..end;
            }
        }
        self.sort();
        Some(())
    }

    /// For each row in turn, an estimate of the least singular value of the block so far.
    fn lower_bounds(&self, order: &[usize]) -> Vec<f64> {
        let mut bounds: Vec<f64> = order.iter().map(|&at| self.d[at].abs()).collect();
        for (at, pair) in order.windows(2).enumerate() {
            if bounds[at] != 0.0 {
                bounds[at + 1] *= bounds[at] / (bounds[at] + self.e[link(pair)].abs());
            }
        }
        bounds
    }

    /// Splits the block whose rows are `order` if it can, and otherwise sweeps it and returns true.
    fn step(&mut self, order: &[usize]) -> bool {
        let (bounds, tail) = (self.lower_bounds(order), &order[order.len() - 2..]);
        let links = order.windows(2).map(link).zip(bounds.iter().copied());
        let mut tests = [(link(tail), self.d[tail[1]].abs())].into_iter().chain(links);
        if let Some((at, _)) = tests.find(|&(at, bound)| self.e[at].abs() <= TOLERANCE * bound) {
            self.e[at] = 0.0;
            return false;
        }
        let items = order.iter().map(|&at| self.d[at]).chain(order.windows(2).map(|pair| self.e[link(pair)]));
        let most = items.map(f64::abs).fold(0.0, f64::max);
        let least = bounds.into_iter().fold(f64::INFINITY, f64::min);
        let shift = svd_of_two(self.d[tail[0]], self.e[link(tail)], self.d[tail[1]]).1.abs();
        // A shift would spoil the relative accuracy of a tiny singular value.
        if self.d.len() as f64 * (least / most) <= ROUNDING / TOLERANCE || (shift / self.d[order[0]]).powi(2) < ROUNDING
        {
            self.sweep_unshifted(order);
        } else {
            self.sweep(order, shift);
        }
        true
    }

    fn sweep(&mut self, order: &[usize], shift: f64) {
        let (head, mut behind) = (self.d[order[0]], None);
        let (mut lead, mut bulge) = ((head.abs() - shift) * (head.signum() + shift / head), self.e[link(order)]);
        for (step, pair) in order.windows(2).enumerate() {
            let (here, next, at) = (pair[0], pair[1], link(pair));
            let (right, length) = Rotation::clearing(lead, bulge);
            if let Some(behind) = behind.replace(at) {
                self.e[behind] = length;
            }
            let ((top, beside), (below, bottom)) =
                (right.turn(self.d[here], self.e[at]), right.turn(0.0, self.d[next]));
            let left;
            (left, self.d[here]) = Rotation::clearing(top, below);
            (lead, self.d[next]) = left.turn(beside, bottom);
            self.e[at] = lead;
            if let Some(ahead) = order.get(step + 1..step + 3).map(link) {
                (bulge, self.e[ahead]) = left.turn(0.0, self.e[ahead]);
            }
            self.rotate(here, next, [left, right]);
        }
    }

    fn sweep_unshifted(&mut self, order: &[usize]) {
        let (mut left, mut right, mut behind) = (Rotation::NONE, Rotation::NONE, None);
        for pair in order.windows(2) {
            let length;
            (right, length) = Rotation::clearing(self.d[pair[0]] * right.cos, self.e[link(pair)]);
            if let Some(behind) = behind.replace(link(pair)) {
                self.e[behind] = left.sin * length;
            }
            (left, self.d[pair[0]]) = Rotation::clearing(left.cos * length, self.d[pair[1]] * right.sin);
            self.rotate(pair[0], pair[1], [left, right]);
        }
        let tail = &order[order.len() - 2..];
        (self.e[link(tail)], self.d[tail[1]]) = left.turn(0.0, self.d[tail[1]] * right.cos);
    }

    /// Going upwards is working on the transpose, whose sides are exchanged.
    fn rotate(&mut self, here: usize, next: usize, rotations: [Rotation; 2]) {
        for (side, rotation) in rotations.into_iter().enumerate() {
            self.bases[side ^ usize::from(next < here)].rotate_columns(here, next, rotation);
        }
    }

    fn sort(&mut self) {
        // LAPACK gives a sign to the right vector, unless there is only one.
        let side = usize::from(self.d.len() > 1);
        for (at, value) in self.d.iter_mut().enumerate() {
            if *value < 0.0 {
                self.bases[side].column_mut(at).iter_mut().for_each(|item| *item = -*item);
            }
            *value = value.abs();
        }
        for last in (1..self.d.len()).rev() {
            let least = (0..=last).fold(0, |least, next| if self.d[next] <= self.d[least] { next } else { least });
            self.d.swap(least, last);
            self.bases.iter_mut().for_each(|basis| basis.swap_columns(least, last));
        }
    }
}

/// Where in `e` the element between the first two of these rows is.
fn link(rows: &[usize]) -> usize {
    rows[0].min(rows[1])
}

/// The signed singular values of `[[f, g], [0, h]]`, the larger first, and the left and right rotations. `g` is not 0.
fn svd_of_two(f: f64, g: f64, h: f64) -> (f64, f64, [Rotation; 2]) {
    let swapped = h.abs() > f.abs();
    let (big, little) = if swapped { (h, f) } else { (f, h) };
    let (larger, smaller, left, right) = if (big / g).abs() < ROUNDING {
        (g.abs(), (big / g * little).abs(), Rotation { cos: 1.0, sin: little / g }, Rotation { cos: big / g, sin: 1.0 })
    } else {
        let (gap, slope) = ((big.abs() - little.abs()) / big.abs(), g / big);
        let (outer, inner) = ((2.0 - gap).hypot(slope), gap.hypot(slope));
        let growth = 0.5 * (outer + inner);
        let tangent = (slope / (outer + (2.0 - gap)) + slope / (inner + gap)) * (1.0 + growth);
        let right = Rotation::clearing(2.0, tangent).0;
        let left = Rotation { cos: (right.cos + right.sin * slope) / growth, sin: little / big * right.sin / growth };
        (big.abs() * growth, little.abs() / growth, left, right)
    };
    let flip = |rotation: Rotation| Rotation { cos: rotation.sin, sin: rotation.cos };
    let [left, right] = if swapped { [flip(right), flip(left)] } else { [left, right] };
    // The largest element tells the sign most surely.
    let factors = match (g.abs() > big.abs(), swapped) {
        (true, _) => [left.cos, g, right.sin],
        (false, true) => [left.sin, h, right.sin],
        (false, false) => [left.cos, f, right.cos],
    };
    let sign: f64 = factors.map(f64::signum).iter().product();
    (larger * sign, smaller * sign * f.signum() * h.signum(), [left, right])
}
