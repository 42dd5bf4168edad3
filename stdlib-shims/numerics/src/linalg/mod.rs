//! The factorisations behind `numpy.linalg`, in double precision, one matrix at a time.
//!
//! Large matrices go to faer. Small ones, whose factors scripts print and compare, follow LAPACK's conventions.

mod eigen;
mod hermitian;
mod lu;
mod matrix;
mod qr;
mod schur;
mod svd;

use num_complex::Complex64;

use lu::Lu;
use matrix::{Matrix, Number};
use qr::Qr;
use schur::Schur;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Task {
    /// With this many right-hand sides.
    Solve(usize),
    Inverse,
    Determinant,
    LogDeterminant,
    Cholesky {
        upper: bool,
    },
    /// Q and R. With no `full`, R above the reflections' normals, and their weights.
    Qr {
        full: Option<bool>,
    },
    Hermitian {
        upper: bool,
        vectors: bool,
    },
    Eigen {
        vectors: bool,
    },
    /// The singular values, then the left vectors and the adjoint of the right ones if `full` says how many.
    Svd {
        full: Option<bool>,
    },
}

/// What the elements of a result are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    AsInput,
    Real,
    Complex,
}

/// The message of a `LinAlgError`.
pub type Failure = &'static str;

impl Task {
    pub fn needs_square(self) -> bool {
        !matches!(self, Task::Qr { .. } | Task::Svd { .. })
    }

    /// The shape and field of each result.
    pub fn results(self, rows: usize, columns: usize) -> Vec<(Vec<usize>, Field)> {
        let count = rows.min(columns);
        let (list, matrix) = (|field| (vec![count], field), |rows, columns| (vec![rows, columns], Field::AsInput));
        match self {
            Task::Solve(sides) => vec![matrix(rows, sides)],
            Task::Inverse | Task::Cholesky { .. } => vec![matrix(rows, rows)],
            Task::Determinant => vec![(vec![], Field::AsInput)],
            Task::LogDeterminant => vec![(vec![], Field::AsInput), (vec![], Field::Real)],
            Task::Qr { full: None } => vec![matrix(rows, columns), list(Field::AsInput)],
            Task::Qr { full: Some(false) } => vec![matrix(rows, count), matrix(count, columns)],
            Task::Qr { full: Some(true) } => vec![matrix(rows, rows), matrix(rows, columns)],
            Task::Hermitian { vectors: false, .. } | Task::Svd { full: None } => vec![list(Field::Real)],
            Task::Hermitian { vectors: true, .. } => vec![list(Field::Real), matrix(rows, rows)],
            Task::Eigen { vectors: false } => vec![list(Field::Complex)],
            Task::Eigen { vectors: true } => vec![list(Field::Complex), (vec![rows, rows], Field::Complex)],
            Task::Svd { full: Some(false) } => vec![list(Field::Real), matrix(rows, count), matrix(count, columns)],
            Task::Svd { full: Some(true) } => vec![list(Field::Real), matrix(rows, rows), matrix(columns, columns)],
        }
    }

    /// Matrices come and go row after row, with a complex number as its two parts. Only `Solve` reads `b`.
    pub fn run(self, complex: bool, shape: [usize; 2], a: &[f64], b: &[f64]) -> Result<Vec<Vec<f64>>, Failure> {
        if complex { self.run_on::<Complex64>(read(shape, a), b) } else { self.run_on::<f64>(read(shape, a), b) }
    }

    fn run_on<T: Schur>(self, a: Matrix<T>, b: &[f64]) -> Result<Vec<Vec<f64>>, Failure> {
        let (rows, count) = (a.rows, a.rows.min(a.columns));
        let solve = |a, b: Matrix<T>| match Lu::new(a) {
            lu if lu.is_singular() => Err("Singular matrix"),
            lu => Ok(vec![write(&lu.solve(&b))]),
        };
        Ok(match self {
            Task::Solve(sides) => solve(a, read([rows, sides], b))?,
            Task::Inverse => solve(a, Matrix::identity(rows, rows))?,
            Task::Determinant => {
                let (sign, logarithm) = Lu::new(a).log_determinant();
                vec![parts([sign * logarithm.exp().into()].into_iter())]
            }
            Task::LogDeterminant => {
                let (sign, logarithm) = Lu::new(a).log_determinant();
                vec![parts([sign].into_iter()), vec![logarithm]]
            }
            Task::Cholesky { upper } => {
                let orient = |it: Matrix<T>| if upper { it.adjoint() } else { it };
                vec![write(&orient(cholesky(orient(a)).ok_or("Matrix is not positive definite")?))]
            }
            Task::Qr { full } => {
                let Qr { packed, reflections } = Qr::new(a);
                match full.map(|full| if full { rows } else { count }) {
                    None => vec![write(&packed), parts(reflections.iter().map(|reflection| reflection.weight))],
                    Some(n) => {
                        // LAPACK negates what is below the diagonal, and zeros show that when they are printed.
                        let start =
                            Matrix::from_fn(rows, n, |i, j| if i > j { -0.0 } else { f64::from(i == j) }.into());
                        vec![write(&qr::apply(&reflections, start)), write(&packed.upper(n))]
                    }
                }
            }
            Task::Hermitian { upper, vectors } => {
                let (values, basis) = hermitian::eigen(&a, upper, vectors).ok_or(NO_EIGENVALUES)?;
                if vectors { vec![values, write(&basis)] } else { vec![values] }
            }
            Task::Eigen { .. } if !a.is_finite() => return Err("Array must not contain infs or NaNs"),
            Task::Eigen { vectors } => {
                let (values, basis) = eigen::eigen(a, vectors).ok_or(NO_EIGENVALUES)?;
                vec![parts(values.into_iter()), write(&basis)]
            }
            Task::Svd { full } => {
                let (values, [left, right]) = svd::svd(a, full).ok_or("SVD did not converge")?;
                vec![values, write(&left), write(&right.adjoint())]
            }
        })
    }
}

const NO_EIGENVALUES: Failure = "Eigenvalues did not converge";

/// Small matrices are factored here, since that is quicker. So are those with a NaN, which spreads without an error.
fn cholesky<T: Number>(a: Matrix<T>) -> Option<Matrix<T>> {
    let n = a.rows;
    if n > 24 && a.is_finite() {
        return Some(Matrix { items: T::cholesky(&a.items, n)?, ..a });
    }
    let mut lower = Matrix::from_fn(n, n, |i, j| if i >= j { a[(i, j)] } else { T::ZERO });
    for j in 0..n {
        for i in j..n {
            let known = (0..j).fold(T::ZERO, |sum, k| sum + lower[(i, k)] * lower[(j, k)].conjugate());
            lower[(i, j)] -= known;
        }
        if lower[(j, j)].real() <= 0.0 {
            return None;
        }
        let root = lower[(j, j)].real().sqrt();
        lower.column_mut(j)[j..].iter_mut().for_each(|item| *item *= (1.0 / root).into());
        lower[(j, j)] = root.into();
    }
    Some(lower)
}

fn read<T: Number>([rows, columns]: [usize; 2], parts: &[f64]) -> Matrix<T> {
    Matrix::from_fn(rows, columns, |i, j| T::from_parts(&parts[(i * columns + j) * T::PARTS..]))
}

fn write<T: Number>(matrix: &Matrix<T>) -> Vec<f64> {
    parts((0..matrix.rows).flat_map(|i| (0..matrix.columns).map(move |j| matrix[(i, j)])))
}

fn parts<T: Number>(numbers: impl Iterator<Item = T>) -> Vec<f64> {
    let mut parts = Vec::new();
    numbers.map(T::into).for_each(|number: Complex64| parts.extend_from_slice(&[number.re, number.im][..T::PARTS]));
    parts
}
