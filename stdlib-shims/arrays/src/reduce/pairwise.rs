//! The order in which NumPy adds up a run of floats.
//!
//! A long run is halved until it has at most 128 floats. Those go round eight totals, which are then added as a tree,
//! and what is left over is added last. The parts of a complex number count as two floats.

use std::ops::Add;

use num_complex::Complex;

const TOTALS: usize = 8;
const LEAF: usize = 128;

pub trait Term: Copy + Add<Output = Self> {
    /// Negative zero, which adds nothing even to itself.
    const NOTHING: Self;
    const PARTS: usize;
}

macro_rules! terms {
    ($($float:ty)*) => {$(
        impl Term for $float {
            const NOTHING: Self = -0.0;
            const PARTS: usize = 1;
        }

        impl Term for Complex<$float> {
            const NOTHING: Self = Complex::new(-0.0, -0.0);
            const PARTS: usize = 2;
        }
    )*};
}

terms!(f32 f64);

/// What `sum` adds to its initial value, which is zero, for adjacent elements.
#[inline(always)]
pub fn pairwise_sum<T: Term>(terms: &[T]) -> T {
    match terms {
        [] => T::NOTHING,
        [first, rest @ ..] if terms.len() * T::PARTS < TOTALS => rest.iter().fold(*first, |total, &term| total + term),
        _ => tree(terms),
    }
}

/// The length of the first half of a run of more than 128 floats.
pub fn halves(len: usize, parts: usize) -> usize {
    len * parts / 2 / TOTALS * TOTALS / parts
}

fn tree<T: Term>(terms: &[T]) -> T {
    if terms.len() * T::PARTS > LEAF {
        let (left, right) = terms.split_at(halves(terms.len(), T::PARTS));
        return tree(left) + tree(right);
    }
    let pairs = |t: &[T]| (t[0] + t[1]) + (t[2] + t[3]);
    let total = if T::PARTS == 1 {
        let totals = lanes::<T, TOTALS>(terms);
        pairs(&totals[..4]) + pairs(&totals[4..])
    } else {
        pairs(&lanes::<T, { TOTALS / 2 }>(terms))
    };
    terms[terms.len() - terms.len() % (TOTALS / T::PARTS)..].iter().fold(total, |total, &term| total + term)
}

/// Apart from its caller, whose tree would lead the compiler to shuffle the lanes on each trip.
#[inline(never)]
fn lanes<T: Term, const N: usize>(terms: &[T]) -> [T; N] {
    let (chunks, _) = terms.as_chunks::<N>();
    let add = |totals: [T; N], chunk: &[T; N]| std::array::from_fn(|lane| totals[lane] + chunk[lane]);
    chunks[1..].iter().fold(chunks[0], add)
}
