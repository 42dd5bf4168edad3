//! An exact solver for linear constraints on integers, with `and`, `or`, and `//` and `%` by constants.
//!
//! ```
//! use pyp_analyzer::solver::{Affine, Formula, Problem};
//!
//! let mut problem = Problem::default();
//! let x = problem.variable(0, 100);
//! let (_, rest) = problem.divide(&x.times(6), 4);
//! let odd = Formula::equal(&rest, &Affine::constant(1));
//! assert_eq!(problem.solve(&odd, &mut 10_000), Some(false));
//! ```
//!
//! It is never wrong. When its work is used up, or a number outgrows 128 bits, it gives no answer.

mod omega;
#[cfg(test)]
mod tests;

use omega::System;
use smallvec::{SmallVec, smallvec};

/// A constant, and then the factor of each variable. Its arithmetic is exact on operands that fit in 64 bits.
#[derive(Clone, Debug, PartialEq)]
pub struct Affine(SmallVec<[i128; 8]>);

#[derive(Clone, Debug, PartialEq)]
pub enum Formula {
    NotNegative(Affine),
    Zero(Affine),
    All(Vec<Formula>),
    Any(Vec<Formula>),
}

/// Variables, and what is required of them.
#[derive(Clone, Default)]
pub struct Problem {
    /// The least and greatest value of each.
    variables: Vec<(i128, i128)>,
    required: Vec<Formula>,
}

impl Problem {
    pub fn variable(&mut self, least: i128, most: i128) -> Affine {
        self.variables.push((least, most));
        let mut factors = smallvec![0; self.variables.len()];
        factors.push(1);
        let variable = Affine(factors);
        self.require(Formula::at_most(&Affine::constant(least), &variable));
        self.require(Formula::at_most(&variable, &Affine::constant(most)));
        variable
    }

    pub fn require(&mut self, formula: Formula) {
        self.required.push(formula);
    }

    /// Python's `divmod`, for a positive divisor.
    pub fn divide(&mut self, value: &Affine, divisor: i128) -> (Affine, Affine) {
        let (least, most) = self.range(value);
        let (least, most) = (least.div_euclid(divisor), most.div_euclid(divisor));
        if least == most {
            return (Affine::constant(least), value.plus_constant(-least * divisor));
        }
        let (quotient, rest) = (self.variable(least, most), self.variable(0, divisor - 1));
        self.require(Formula::equal(value, &quotient.times(divisor).plus(&rest)));
        (quotient, rest)
    }

    /// Bounds on a value, from those of each variable alone.
    pub fn range(&self, value: &Affine) -> (i128, i128) {
        let terms = value.0[1..].iter().zip(&self.variables);
        terms.fold((value.0[0], value.0[0]), |(least, most), (&factor, &(low, high))| {
            let (a, b) = (factor.saturating_mul(low), factor.saturating_mul(high));
            (least.saturating_add(a.min(b)), most.saturating_add(a.max(b)))
        })
    }

    /// Whether some integers satisfy `also` and all that is required. A unit of `work` is about a nanosecond.
    pub fn solve(&self, also: &Formula, work: &mut u64) -> Option<bool> {
        search(System::new(self.variables.len()), self.required.iter().chain([also]).collect(), Vec::new(), work)
    }
}

/// Adds `certain` to the system, and then tries each way through `choices`.
fn search<'a>(
    mut system: System,
    mut certain: Vec<&'a Formula>,
    mut choices: Vec<&'a [Formula]>,
    work: &mut u64,
) -> Option<bool> {
    while let Some(formula) = certain.pop() {
        match formula {
            Formula::NotNegative(value) => system.add_inequality(&value.0),
            Formula::Zero(value) => system.add_equality(&value.0),
            Formula::All(parts) => certain.extend(parts),
            Formula::Any(parts) if parts.is_empty() => return Some(false),
            Formula::Any(parts) => choices.push(parts),
        }
    }
    let Some(choice) = choices.pop() else { return system.solve(work) };
    if system.clone().solve(work)? {
        for part in choice {
            if search(system.clone(), vec![part], choices.clone(), work)? {
                return Some(true);
            }
        }
    }
    Some(false)
}

impl Affine {
    pub fn constant(value: i128) -> Affine {
        Affine(smallvec![value])
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.0[1..].iter().all(|&factor| factor == 0).then_some(self.0[0])
    }

    pub fn fits_64_bits(&self) -> bool {
        self.0.iter().all(|&number| i64::try_from(number).is_ok())
    }

    pub fn plus(&self, other: &Affine) -> Affine {
        let at = |it: &Affine, index: usize| it.0.get(index).copied().unwrap_or(0);
        Affine((0..self.0.len().max(other.0.len())).map(|index| at(self, index) + at(other, index)).collect())
    }

    pub fn minus(&self, other: &Affine) -> Affine {
        self.plus(&other.times(-1))
    }

    pub fn plus_constant(&self, value: i128) -> Affine {
        self.plus(&Affine::constant(value))
    }

    pub fn times(&self, factor: i128) -> Affine {
        Affine(self.0.iter().map(|number| number * factor).collect())
    }
}

impl Formula {
    pub const TRUE: Formula = Formula::All(Vec::new());
    pub const FALSE: Formula = Formula::Any(Vec::new());

    pub fn at_most(a: &Affine, b: &Affine) -> Formula {
        Formula::NotNegative(b.minus(a))
    }

    pub fn less(a: &Affine, b: &Affine) -> Formula {
        Formula::NotNegative(b.minus(a).plus_constant(-1))
    }

    pub fn equal(a: &Affine, b: &Affine) -> Formula {
        Formula::Zero(a.minus(b))
    }
}

pub(crate) fn gcd(a: i128, b: i128) -> i128 {
    // Dividing 128 bits is a call, and is seldom needed.
    match (u64::try_from(a.unsigned_abs()), u64::try_from(b.unsigned_abs())) {
        (Ok(mut a), Ok(mut b)) => {
            while b != 0 {
                (a, b) = (b, a % b);
            }
            a.into()
        }
        _ if b == 0 => a.abs(),
        _ => gcd(b, a % b),
    }
}
