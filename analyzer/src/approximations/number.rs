//! Floats that emit IR when they are computed with, so that a formula can be written as one.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Sub};

use crate::ir::{Binary, Emit, Op, Ty, Unary, Value};

/// Adding this rounds to a whole number, and leaves that in the low bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

pub struct Writer<'a> {
    pub at: RefCell<&'a mut dyn Emit>,
    /// The target has a fused multiply-add.
    pub fuses: bool,
}

/// Hides the lifetime of what a [`Writer`] writes to.
pub trait Sink {
    fn with(&self, emit: &dyn Fn(&mut dyn Emit) -> Value) -> Value;
    fn fuses(&self) -> bool;
}

impl Sink for Writer<'_> {
    fn with(&self, emit: &dyn Fn(&mut dyn Emit) -> Value) -> Value {
        emit(*self.at.borrow_mut())
    }

    fn fuses(&self) -> bool {
        self.fuses
    }
}

/// A float, or a truth or an integer that was made from one.
#[derive(Clone, Copy)]
pub struct Number<'a> {
    pub sink: &'a dyn Sink,
    pub value: Value,
}

/// A number as the sum of a float and a much smaller one.
pub type Pair<'a> = (Number<'a>, Number<'a>);

pub trait Operand: Copy {
    fn value(self, at: &mut dyn Emit) -> Value;
}

impl Operand for Number<'_> {
    fn value(self, _: &mut dyn Emit) -> Value {
        self.value
    }
}

impl Operand for f64 {
    fn value(self, at: &mut dyn Emit) -> Value {
        at.float(self)
    }
}

impl Operand for i64 {
    fn value(self, at: &mut dyn Emit) -> Value {
        at.int(self)
    }
}

impl<'a> Number<'a> {
    fn emit(self, emit: impl Fn(&mut dyn Emit) -> Value) -> Self {
        Self { value: self.sink.with(&emit), ..self }
    }

    pub fn constant(self, value: f64) -> Self {
        self.emit(|at| at.float(value))
    }

    pub fn unary(self, op: Unary) -> Self {
        self.emit(|at| at.unary(op, self.value))
    }

    pub fn binary(self, op: Binary, other: impl Operand) -> Self {
        self.emit(|at| {
            let other = other.value(at);
            at.binary(op, self.value, other)
        })
    }

    /// `self` is the condition.
    pub fn choose(self, yes: impl Operand, no: impl Operand) -> Self {
        self.emit(|at| {
            let (yes, no) = (yes.value(at), no.value(at));
            at.select(self.value, yes, no)
        })
    }

    pub fn abs(self) -> Self {
        self.unary(Unary::FAbs)
    }

    pub fn sqrt(self) -> Self {
        self.unary(Unary::Sqrt)
    }

    pub fn bits(self) -> Self {
        self.unary(Unary::Bits)
    }

    pub fn below(self, limit: impl Operand) -> Self {
        self.binary(Binary::FLt, limit)
    }

    pub fn within(self, least: f64, most: f64) -> Self {
        self.constant(least).binary(Binary::FLe, self) & self.binary(Binary::FLe, most)
    }

    pub fn equals(self, other: impl Operand) -> Self {
        self.binary(Binary::FEq, other)
    }

    /// `self` is an integer.
    pub fn has_bit(self, bit: u32) -> Self {
        self.binary(Binary::And, 1i64 << bit).binary(Binary::Ne, 0)
    }

    /// With its sign changed if that of `other` is negative.
    pub fn signed_by(self, other: Self) -> Self {
        self.bits().binary(Binary::Xor, other.bits().binary(Binary::And, i64::MIN)).unary(Unary::FromBits)
    }

    pub fn at_most(self, most: f64) -> Self {
        self.below(most).choose(self, most)
    }

    pub fn at_least(self, least: f64) -> Self {
        self.below(least).choose(least, self)
    }

    /// The whole number nearest to a modest product, as a float and as an integer.
    pub fn rounded(self, factor: f64) -> (Self, Self) {
        let shifted = self.mul_add(factor, ROUNDER);
        (shifted - ROUNDER, shifted.bits().binary(Binary::Sub, ROUNDER.to_bits().cast_signed()))
    }

    /// Rounded once or twice.
    pub fn mul_add(self, factor: impl Operand, term: impl Operand) -> Self {
        if !self.sink.fuses() {
            return self * factor + term;
        }
        self.emit(|at| {
            let operands = [self.value, factor.value(at), term.value(at)];
            at.emit(Op::Fma, &operands, Ty::Float)
        })
    }

    /// The factors are from the constant term on.
    pub fn polynomial(self, factors: impl DoubleEndedIterator<Item = f64>) -> Self {
        let mut factors = factors.rev();
        let highest = self.constant(factors.next().expect("a polynomial has a term"));
        factors.fold(highest, |sum, factor| sum.mul_add(self, factor))
    }

    /// The exact sum.
    pub fn plus(self, other: Self) -> Pair<'a> {
        let sum = self + other;
        let from_other = sum - self;
        (sum, (self - (sum - from_other)) + (other - from_other))
    }

    /// The exact sum, where `self` is zero or no smaller than `other`.
    pub fn plus_smaller(self, other: Self) -> Pair<'a> {
        let sum = self + other;
        (sum, other - (sum - self))
    }

    /// The product, to over a hundred bits.
    pub fn times(self, other: Self) -> Pair<'a> {
        let product = self * other;
        if self.sink.fuses() {
            return (product, self.mul_add(other, -product));
        }
        let [a, b] = [self, other].map(|it| it.bits().binary(Binary::And, -1i64 << 27).unary(Unary::FromBits));
        (product, (a * b - product) + a * (other - b) + (self - a) * b + (self - a) * (other - b))
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident,)*) => {$(
        impl<T: Operand> $trait<T> for Number<'_> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(Binary::$op, other)
            }
        }

        impl<'a> $trait<Number<'a>> for f64 {
            type Output = Number<'a>;

            fn $method(self, other: Number<'a>) -> Number<'a> {
                other.constant(self).binary(Binary::$op, other)
            }
        }
    )*};
}

operators! { Add add FAdd, Sub sub FSub, Mul mul FMul, Div div FDiv, }

impl Neg for Number<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(Unary::FNeg)
    }
}

impl BitAnd for Number<'_> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.binary(Binary::And, other)
    }
}

impl BitOr for Number<'_> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.binary(Binary::Or, other)
    }
}
