//! Owned matrices of real or complex numbers, and the reflections and rotations that the factorisations are made of.

use std::ops::{Add, AddAssign, Div, Index, IndexMut, Mul, MulAssign, Neg, Range, Sub, SubAssign};

use num_complex::Complex64;
use pyp_dense::{Factor, Multiply, View};

/// Half the distance from 1 to the next number, which is what LAPACK calls epsilon.
pub const ROUNDING: f64 = f64::EPSILON / 2.0;

pub trait Number:
    Copy
    + PartialEq
    + From<f64>
    + Into<Complex64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Neg<Output = Self>
    + Div<f64, Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + Multiply
    + Factor
{
    const ZERO: Self;
    const ONE: Self;
    /// How many `f64` it is stored as.
    const PARTS: usize;

    fn from_parts(parts: &[f64]) -> Self;
    fn conjugate(self) -> Self;
    fn modulus(self) -> f64;
    /// Division, without needless overflow.
    fn over(self, divisor: Self) -> Self;

    fn real(self) -> f64 {
        self.into().re
    }

    /// The cheap measure that pivots are chosen by.
    fn size(self) -> f64 {
        self.into().l1_norm()
    }
}

impl Number for f64 {
    const ZERO: Self = 0.0;
    const ONE: Self = 1.0;
    const PARTS: usize = 1;

    fn from_parts(parts: &[f64]) -> Self {
        parts[0]
    }

    fn conjugate(self) -> Self {
        self
    }

    fn modulus(self) -> f64 {
        self.abs()
    }

    fn over(self, divisor: Self) -> Self {
        self / divisor
    }
}

impl Number for Complex64 {
    const ZERO: Self = Complex64::new(0.0, 0.0);
    const ONE: Self = Complex64::new(1.0, 0.0);
    const PARTS: usize = 2;

    fn from_parts(parts: &[f64]) -> Self {
        Self::new(parts[0], parts[1])
    }

    fn conjugate(self) -> Self {
        self.conj()
    }

    fn modulus(self) -> f64 {
        self.norm()
    }

    fn over(self, divisor: Self) -> Self {
        let scale = divisor.re.abs().max(divisor.im.abs());
        let unit = divisor / scale;
        self * unit.conj() / (unit.norm_sqr() * scale)
    }
}

/// Stored column after column.
#[derive(Clone)]
pub struct Matrix<T> {
    pub rows: usize,
    pub columns: usize,
    pub items: Vec<T>,
}

impl<T> Index<(usize, usize)> for Matrix<T> {
    type Output = T;

    fn index(&self, (row, column): (usize, usize)) -> &T {
        &self.items[column * self.rows + row]
    }
}

impl<T> IndexMut<(usize, usize)> for Matrix<T> {
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut T {
        &mut self.items[column * self.rows + row]
    }
}

impl<T: Number> Matrix<T> {
    pub fn from_fn(rows: usize, columns: usize, item: impl Fn(usize, usize) -> T) -> Self {
        let mut items = Vec::with_capacity(rows * columns);
        for column in 0..columns {
            items.extend((0..rows).map(|row| item(row, column)));
        }
        Self { rows, columns, items }
    }

    pub fn identity(rows: usize, columns: usize) -> Self {
        Self::from_fn(rows, columns, |i, j| if i == j { T::ONE } else { T::ZERO })
    }

    pub fn adjoint(&self) -> Self {
        Self::from_fn(self.columns, self.rows, |i, j| self[(j, i)].conjugate())
    }

    /// The first rows of the upper triangle.
    pub fn upper(&self, rows: usize) -> Self {
        Self::from_fn(rows, self.columns, |i, j| if i <= j { self[(i, j)] } else { T::ZERO })
    }

    /// This matrix in the corner of a larger identity.
    pub fn padded(&self, rows: usize, columns: usize) -> Self {
        let inside = |i, j| i < self.rows && j < self.columns;
        Self::from_fn(rows, columns, |i, j| if inside(i, j) { self[(i, j)] } else { f64::from(i == j).into() })
    }

    pub fn column(&self, at: usize) -> &[T] {
        &self.items[at * self.rows..][..self.rows]
    }

    pub fn column_mut(&mut self, at: usize) -> &mut [T] {
        &mut self.items[at * self.rows..][..self.rows]
    }

    pub fn is_finite(&self) -> bool {
        self.items.iter().all(|&item| item.into().is_finite())
    }

    /// Brings huge or tiny elements near 1, so that squares are safe. Returns the factor that undoes it.
    pub fn moderate(&mut self) -> f64 {
        let largest = self.items.iter().fold(0.0, |largest, item| item.size().max(largest));
        if largest == 0.0 || (1e-100..1e100).contains(&largest) {
            return 1.0;
        }
        let scale = largest.log2().round().clamp(-1000.0, 1000.0).exp2();
        self.items.iter_mut().for_each(|item| *item = *item / scale);
        scale
    }

    pub fn swap_rows(&mut self, a: usize, b: usize) {
        (0..self.columns).for_each(|column| self.items.swap(column * self.rows + a, column * self.rows + b));
    }

    pub fn swap_columns(&mut self, a: usize, b: usize) {
        (0..self.rows).for_each(|row| self.items.swap(a * self.rows + row, b * self.rows + row));
    }

    pub fn rotate_columns(&mut self, a: usize, b: usize, rotation: Rotation) {
        (0..self.rows).for_each(|row| (self[(row, a)], self[(row, b)]) = rotation.turn(self[(row, a)], self[(row, b)]));
    }

    /// Multiplies the rows from `first` on by the reflection, in the given columns.
    pub fn reflect_rows(&mut self, reflection: &Reflection<T>, first: usize, columns: Range<usize>) {
        for column in columns.filter(|_| reflection.weight != T::ZERO) {
            let part = &mut self.column_mut(column)[first..];
            let along = reflection.weight * inner(&reflection.normal, part);
            part.iter_mut().zip(&reflection.normal).for_each(|(item, &normal)| *item -= normal * along);
        }
    }

    /// Multiplies the columns from `first` on by the reflection, in the given rows.
    pub fn reflect_columns(&mut self, reflection: &Reflection<T>, first: usize, rows: Range<usize>) {
        let mut along = vec![T::ZERO; rows.len()];
        for (column, &normal) in (first..).zip(&reflection.normal) {
            along.iter_mut().zip(&self.column(column)[rows.clone()]).for_each(|(sum, &item)| *sum += item * normal);
        }
        for (column, &normal) in (first..).zip(&reflection.normal) {
            let factor = reflection.weight * normal.conjugate();
            self.column_mut(column)[rows.clone()].iter_mut().zip(&along).for_each(|(item, &sum)| *item -= sum * factor);
        }
    }

    pub fn part(&self, rows: Range<usize>, columns: Range<usize>) -> Part<'_, T> {
        assert!(rows.end <= self.rows && columns.end <= self.columns);
        Part { matrix: self, rows, columns }
    }

    pub fn whole(&self) -> Part<'_, T> {
        self.part(0..self.rows, 0..self.columns)
    }

    /// Subtracts a product from the part of this matrix that starts at `corner`.
    pub fn subtract_product(&mut self, corner: (usize, usize), left: Part<T>, right: Part<T>) {
        self.take_product(corner, left, right, true);
    }

    fn take_product(&mut self, (row, column): (usize, usize), left: Part<T>, right: Part<T>, subtract: bool) {
        assert_eq!(left.columns.len(), right.rows.len());
        let out = self.part(row..row + left.rows.len(), column..column + right.columns.len()).view();
        let start = self.items.as_mut_ptr().wrapping_add(column * self.rows + row).cast_const();
        // SAFETY: `part` checks that each view is inside its matrix, and `&mut self` rules out overlap.
        unsafe { T::multiply(View { start, ..out }, left.view(), right.view(), subtract) }
    }
}

/// A rectangle within a matrix.
pub struct Part<'a, T> {
    matrix: &'a Matrix<T>,
    rows: Range<usize>,
    columns: Range<usize>,
}

impl<T: Number> Part<'_, T> {
    pub fn times(self, right: Part<T>) -> Matrix<T> {
        let mut product = Matrix::from_fn(self.rows.len(), right.columns.len(), |_, _| T::ZERO);
        product.take_product((0, 0), self, right, false);
        product
    }

    pub fn to_matrix(&self) -> Matrix<T> {
        let (top, left) = (self.rows.start, self.columns.start);
        Matrix::from_fn(self.rows.len(), self.columns.len(), |i, j| self.matrix[(top + i, left + j)])
    }

    fn view(&self) -> View<T> {
        let height = self.matrix.rows;
        let start = self.matrix.items.as_ptr().wrapping_add(self.columns.start * height + self.rows.start);
        View { start, rows: self.rows.len(), columns: self.columns.len(), steps: [1, height as isize] }
    }
}

/// Householder's `I - weight * normal * normal^H`, where `normal` starts with 1.
#[derive(Clone)]
pub struct Reflection<T> {
    pub normal: Vec<T>,
    pub weight: T,
}

impl<T: Number> Reflection<T> {
    /// The one whose adjoint takes `vector` to a real multiple of the first axis, and that multiple.
    /// As in LAPACK, its sign is opposite to the first element's, unless there is nothing to do.
    pub fn clearing(mut vector: Vec<T>) -> (Self, f64) {
        let (head, tail) = (std::mem::replace(&mut vector[0], T::ONE), length(&vector[1..]));
        if tail == 0.0 && head.into().im == 0.0 {
            return (Self { normal: vector, weight: T::ZERO }, head.real());
        }
        let image = -head.modulus().hypot(tail).copysign(head.real());
        vector[1..].iter_mut().for_each(|item| *item = item.over(head - image.into()));
        (Self { normal: vector, weight: (T::from(image) - head) / image }, image)
    }

    pub fn adjoint(&self) -> Self {
        Self { normal: self.normal.clone(), weight: self.weight.conjugate() }
    }
}

#[derive(Clone, Copy)]
pub struct Rotation {
    pub cos: f64,
    pub sin: f64,
}

impl Rotation {
    pub const NONE: Self = Self { cos: 1.0, sin: 0.0 };

    /// The one that turns `(x, y)` to `(r, 0)`, and `r`. As in LAPACK, the cosine is never negative.
    pub fn clearing(x: f64, y: f64) -> (Self, f64) {
        if y == 0.0 {
            return (Self::NONE, x);
        }
        let r = if x < 0.0 { -x.hypot(y) } else { x.hypot(y) };
        (Self { cos: x / r, sin: y / r }, r)
    }

    pub fn turn<T: Number>(self, x: T, y: T) -> (T, T) {
        let (cos, sin) = (T::from(self.cos), T::from(self.sin));
        (cos * x + sin * y, cos * y - sin * x)
    }
}

/// The inner product, conjugating the first vector.
pub fn inner<T: Number>(a: &[T], b: &[T]) -> T {
    a.iter().zip(b).fold(T::ZERO, |sum, (&a, &b)| sum + a.conjugate() * b)
}

/// The Euclidean length, without needless overflow or underflow.
pub fn length<T: Number>(vector: &[T]) -> f64 {
    let square = inner(vector, vector).real();
    if (1e-280..1e280).contains(&square) {
        return square.sqrt();
    }
    vector.iter().fold(0.0, |length, item| length.hypot(item.modulus()))
}

/// The place of the first of the largest.
pub fn largest(sizes: impl Iterator<Item = f64>) -> usize {
    sizes.enumerate().reduce(|best, next| if next.1 > best.1 { next } else { best }).map_or(0, |best| best.0)
}
