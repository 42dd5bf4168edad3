//! Decimal numbers and their arithmetic, with no Python in sight.
//!
//! Results and conditions are those of the General Decimal Arithmetic, and of CPython where that leaves a choice.
//! Operations expect finite operands, except that sums, signs and comparisons also take infinities. They decline
//! whatever is invalid, so that no rule about NaNs is written here.

mod arithmetic;
mod binary;
mod coefficient;
mod format;
mod power;
mod rounding;
mod text;

use std::cmp::Ordering;

pub use coefficient::Coefficient;
pub use format::Format;
pub use rounding::{Arithmetic, LIMIT, Rounding};

/// `coefficient × 10 ^ exponent`. A NaN's coefficient is its payload, and only finite numbers have an exponent.
#[derive(Clone, Debug)]
pub struct Number {
    pub kind: Kind,
    pub negative: bool,
    pub coefficient: Coefficient,
    pub exponent: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Finite,
    Infinite,
    QuietNan,
    SignallingNan,
}

/// Why an operation has no result here.
#[derive(Clone, Copy, Debug)]
pub enum Declined {
    /// It is invalid, or too rare to be worth native code.
    Rare,
    /// Its digits would not fit in memory.
    TooLarge,
}

pub type Outcome<T = Number> = Result<T, Declined>;

/// What an operation can report, in the order in which a context prints its flags.
#[derive(Clone, Copy, Debug, strum::IntoStaticStr, strum::VariantArray)]
pub enum Condition {
    Clamped,
    ConversionSyntax,
    DivisionByZero,
    DivisionImpossible,
    DivisionUndefined,
    Inexact,
    InvalidContext,
    InvalidOperation,
    FloatOperation,
    Overflow,
    Rounded,
    Subnormal,
    Underflow,
}

/// A set of conditions, with a bit for each.
pub type Conditions = u32;

impl Condition {
    pub const fn bit(self) -> Conditions {
        1 << self as u32
    }
}

impl Number {
    #[inline]
    pub fn new(negative: bool, coefficient: impl Into<Coefficient>, exponent: i64) -> Self {
        Self { kind: Kind::Finite, negative, coefficient: coefficient.into(), exponent }
    }

    pub fn special(kind: Kind, negative: bool) -> Self {
        Self { kind, ..Self::new(negative, 0, 0) }
    }

    pub fn with_sign(&self, negative: bool) -> Self {
        Self { negative, ..self.clone() }
    }

    pub fn is_finite(&self) -> bool {
        self.kind == Kind::Finite
    }

    pub fn is_nan(&self) -> bool {
        matches!(self.kind, Kind::QuietNan | Kind::SignallingNan)
    }

    pub fn is_zero(&self) -> bool {
        self.is_finite() && self.coefficient.is_zero()
    }

    /// The exponent of the first digit.
    #[inline]
    pub fn adjusted(&self) -> i64 {
        self.exponent + self.coefficient.digits() - 1
    }

    /// Neither may be a NaN.
    pub fn compare(&self, other: &Self) -> Ordering {
        let sign = |number: &Self| if number.is_zero() { 0 } else { 1 - 2 * i8::from(number.negative) };
        match (sign(self), sign(other)) {
            (1, 1) => self.compare_sizes(other),
            (-1, -1) => other.compare_sizes(self),
            (own, others) => own.cmp(&others),
        }
    }

    /// Neither may be zero or a NaN.
    fn compare_sizes(&self, other: &Self) -> Ordering {
        if !(self.is_finite() && other.is_finite()) {
            return other.is_finite().cmp(&self.is_finite());
        }
        if self.exponent == other.exponent {
            return self.coefficient.cmp(&other.coefficient);
        }
        self.adjusted().cmp(&other.adjusted()).then_with(|| {
            let (own, others) = self.aligned(other).expect("neither grows longer than the other");
            own.cmp(&others)
        })
    }

    /// Both coefficients, for the lower of the two exponents.
    #[inline]
    fn aligned(&self, other: &Self) -> Outcome<(Coefficient, Coefficient)> {
        let exponent = self.exponent.min(other.exponent);
        Ok((self.coefficient.shifted(self.exponent - exponent)?, other.coefficient.shifted(other.exponent - exponent)?))
    }
}
