//! Arithmetic on complex numbers, by the rules of Python 3.14: a real operand is not widened to complex first.
//!
//! Products and quotients have special cases for infinities, so one that is not finite is left to the VM.

use pyp_analyzer::ir::{Binary, Emit, Unary, Value};
use rustpython_compiler_core::bytecode::BinaryOperator;

use crate::lifter::{Flow, Lifter};
use crate::profile::Doubt;
use crate::value::Val;

type Pair = (Value, Value);

impl Lifter<'_> {
    pub(super) fn complex_arithmetic(&mut self, op: BinaryOperator, a: &Val, b: &Val) -> Flow<Option<Val>> {
        use BinaryOperator::*;
        let (Some((ar, ai)), Some((br, bi))) = (self.parts(a)?, self.parts(b)?) else { return Ok(None) };
        let (real, imaginary) = match (op, ai, bi) {
            (Add, Some(ai), Some(bi)) => (self.fadd(ar, br), self.fadd(ai, bi)),
            (Add, Some(only), None) | (Add, None, Some(only)) => (self.fadd(ar, br), only),
            (Subtract, Some(ai), Some(bi)) => (self.fsub(ar, br), self.fsub(ai, bi)),
            (Subtract, Some(ai), None) => (self.fsub(ar, br), ai),
            (Subtract, None, Some(bi)) => (self.fsub(ar, br), self.unary(Unary::FNeg, bi)),
            (Multiply, Some(ai), None) => (self.fmul(ar, br), self.fmul(ai, br)),
            (Multiply, None, Some(bi)) => (self.fmul(br, ar), self.fmul(bi, ar)),
            (Multiply, Some(ai), Some(bi)) => {
                let product = self.product((ar, ai), (br, bi));
                self.both_finite(product)?
            }
            (TrueDivide, Some(ai), None) => {
                let nonzero = self.with_float(Binary::FNe, br, 0.0);
                self.guard(nonzero, Doubt::Raises)?;
                (self.fdiv(ar, br), self.fdiv(ai, br))
            }
            (TrueDivide, ai, Some(bi)) => {
                let quotient = self.quotient(ar, ai, (br, bi));
                self.both_finite(quotient)?
            }
            (Power, Some(ai), None) if let Some(times) = self.small_exponent(br) => {
                let power = self.repeated_product((ar, ai), times);
                self.both_finite(power)?
            }
            _ => return Ok(None),
        };
        Ok(Some(Val::Complex(real, imaginary)))
    }

    pub(super) fn parts(&mut self, val: &Val) -> Flow<Option<(Value, Option<Value>)>> {
        match *val {
            Val::Complex(real, imaginary) => Ok(Some((real, Some(imaginary)))),
            _ => Ok(self.as_float(val)?.map(|real| (real, None))),
        }
    }

    fn small_exponent(&self, exponent: Value) -> Option<u32> {
        let exponent = f64::from_bits(self.func.constant(exponent)?);
        (exponent.fract() == 0.0 && (1.0..=100.0).contains(&exponent)).then_some(exponent as u32)
    }

    /// An infinity or a NaN in either part shows in their sum.
    fn both_finite(&mut self, (real, imaginary): Pair) -> Flow<Pair> {
        let sum = self.fadd(real, imaginary);
        self.finite(sum)?;
        Ok((real, imaginary))
    }

    fn product(&mut self, (a, b): Pair, (c, d): Pair) -> Pair {
        let [ac, bd, ad, bc] = [(a, c), (b, d), (a, d), (b, c)].map(|(x, y)| self.fmul(x, y));
        (self.fsub(ac, bd), self.fadd(ad, bc))
    }

    /// By squaring, starting from 1, which matters for the signs of zeros.
    fn repeated_product(&mut self, mut square: Pair, mut times: u32) -> Pair {
        let mut result = (self.float(1.0), self.float(0.0));
        while times > 0 {
            if times & 1 == 1 {
                result = self.product(result, square);
            }
            (square, times) = (self.product(square, square), times >> 1);
        }
        result
    }

    /// Smith's method: divides through by the larger part of the divisor. A zero divisor gives NaN.
    fn quotient(&mut self, a: Value, b: Option<Value>, (c, d): Pair) -> Pair {
        let (c_size, d_size) = (self.unary(Unary::FAbs, c), self.unary(Unary::FAbs, d));
        let real_is_larger = self.binary(Binary::FLe, d_size, c_size);
        let (large, small) = (self.select(real_is_larger, c, d), self.select(real_is_larger, d, c));
        let ratio = self.fdiv(small, large);
        let scaled = self.fmul(small, ratio);
        let denominator = self.fadd(large, scaled);
        let a_scaled = self.fmul(a, ratio);
        let (by_real, by_imaginary) = match b {
            Some(b) => {
                let b_scaled = self.fmul(b, ratio);
                ((self.fadd(a, b_scaled), self.fsub(b, a_scaled)), (self.fadd(a_scaled, b), self.fsub(b_scaled, a)))
            }
            None => ((a, self.unary(Unary::FNeg, a_scaled)), (a_scaled, self.unary(Unary::FNeg, a))),
        };
        let real = self.select(real_is_larger, by_real.0, by_imaginary.0);
        let imaginary = self.select(real_is_larger, by_real.1, by_imaginary.1);
        (self.fdiv(real, denominator), self.fdiv(imaginary, denominator))
    }
}
