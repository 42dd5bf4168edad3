//! Ufuncs on real floats. Beyond single steps, a `float16` is worked on as a `float32` and rounded at the end.

use std::f32::consts::PI as SINGLE_PI;
use std::f64::consts::PI;

use pyp_analyzer::ir::{Binary, Emit, Math, Op, Ty, Unary, Value};
use smallvec::{SmallVec, smallvec};

use super::Body;
use crate::Ufunc::*;
use crate::{DType, Fault, Ufunc, routines};

/// glibc's `pow` errs by at most 0.511 ulp, plus 0.00003 for each doubling of the result, which is why the shortcut
/// is kept to [`MODERATE`]. It therefore rounds correctly unless the true value is over 0.484 ulp from the nearest float.
const STRETCH: f64 = 0.5 / 0.484;
const MODERATE: std::ops::Range<f64> = 1e-38..1e38;

/// `x // y` and `x % y` of `float64`s. They are Python's too, where `y` is not zero.
pub fn float_divmod(at: &mut dyn Emit, x: Value, y: Value) -> (Value, Value) {
    Body { at, dtype: DType::Float64, scalar: false, faults: SmallVec::new() }.divmod(x, y)
}

/// C's `pow`. With `exact_powers`, a constant `y` of 2 or 0.5 needs the call only near a rounding boundary.
pub fn float_power(at: &mut dyn Emit, x: Value, y: Value, exact_powers: bool) -> Value {
    let exponent = at.func().constant(y).map(f64::from_bits).filter(|_| exact_powers);
    let (shortcut, error, size) = if exponent == Some(2.0) {
        let square = at.fmul(x, x);
        let minus = at.unary(Unary::FNeg, square);
        (square, at.emit(Op::Fma, &[x, x, minus], Ty::Float), square)
    } else if exponent == Some(0.5) {
        let root = at.unary(Unary::Sqrt, x);
        let (minus, twice) = (at.unary(Unary::FNeg, root), at.fadd(root, root));
        let residual = at.emit(Op::Fma, &[minus, root, x], Ty::Float);
        (root, at.fdiv(residual, twice), x)
    } else {
        return at.math(Math::Pow, &[x, y]);
    };
    let (stretch, least, most) = (at.float(STRETCH), at.float(MODERATE.start), at.float(MODERATE.end));
    let moved = at.emit(Op::Fma, &[error, stretch, shortcut], Ty::Float);
    let tests = [(Binary::FEq, moved, shortcut), (Binary::FLt, least, size), (Binary::FLt, size, most)];
    let [clear, not_tiny, not_huge] = tests.map(|(op, a, b)| at.binary(op, a, b));
    let moderate = at.and(not_tiny, not_huge);
    let exact = at.and(clear, moderate);
    at.emit(Op::Patch(Math::Pow), &[exact, shortcut, x, y], Ty::Float)
}

impl Body<'_> {
    /// With one input, `y` is `x`.
    pub(super) fn floats(&mut self, ufunc: Ufunc, x: Value, y: Value) -> SmallVec<[Value; 2]> {
        let (zero, one) = (self.float(0.0), self.float(1.0));
        let result = match ufunc {
            Add => self.plus(x, y),
            Subtract => self.minus(x, y),
            Multiply | Square => self.times(x, y),
            Divide => self.over(x, y),
            Reciprocal => self.over(one, x),
            Sqrt => self.root(x),
            Conjugate => x,
            Negative => self.negated(x),
            Absolute | Fabs => self.abs(x),
            Copysign => self.binary(Binary::CopySign, x, y),
            Floor => self.unary(Unary::Floor, x),
            Ceil => self.unary(Unary::Ceil, x),
            Trunc => self.unary(Unary::Trunc, x),
            Rint => self.unary(Unary::Nearest, x),
            Isfinite => self.unary(Unary::IsFinite, x),
            Isinf => self.is_infinite(x),
            Isnan => self.is_nan(x),
            Signbit => {
                let bits = self.unary(Unary::Bits, x);
                self.with_int(Binary::Lt, bits, 0)
            }
            Sign => self.by_sign(x, -1.0, zero),
            Heaviside => self.by_sign(x, 0.0, y),
            Modf => {
                let (whole, is_infinite) = (self.unary(Unary::Trunc, x), self.is_infinite(x));
                let fraction = self.fsub(x, whole);
                let fraction = self.select(is_infinite, zero, fraction);
                return smallvec![self.binary(Binary::CopySign, fraction, x), whole];
            }
            Frexp => {
                let exponent = self.math(Math::Other(&routines::EXPONENT), &[x]);
                return smallvec![
                    self.math(Math::Other(&routines::MANTISSA), &[x]),
                    self.unary(Unary::ToInt, exponent)
                ];
            }
            Ldexp => self.ldexp(x, y),
            Nextafter => {
                let next = self.next_after(x, y);
                let underflow =
                    [self.bool(self.dtype != DType::Float16), self.is_tiny(next), self.binary(Binary::FNe, x, y)];
                self.fault(Fault::Underflow, &underflow);
                next
            }
            Spacing => self.spacing(x),
            // This one works out the quotient too, and has its faults.
            Remainder if self.scalar && self.dtype == DType::Float16 => self.floats(Divmod, x, y)[1],
            _ if self.dtype == DType::Float16 => {
                let results = self.in_type(DType::Float32, |body| body.floats(ufunc, x, y));
                return results.into_iter().map(|result| self.narrowed(result)).collect();
            }
            Deg2rad | Radians => self.scaled(x, SINGLE_PI / 180.0, PI / 180.0),
            Rad2deg | Degrees => self.scaled(x, 180.0 / SINGLE_PI, 180.0 / PI),
            Fmod => {
                let rest = self.fmod(x, y);
                self.watch(&[rest], &[x, y], None);
                rest
            }
            FloorDivide | Remainder | Divmod => return self.floor_division(ufunc, x, y),
            _ => self.library(ufunc, &[x, y][..ufunc.nin()]),
        };
        smallvec![result]
    }

    /// One for a positive `x`, and a NaN for a NaN.
    fn by_sign(&mut self, x: Value, if_negative: f64, if_zero: Value) -> Value {
        let [zero, one, if_negative] = [0.0, 1.0, if_negative].map(|constant| self.float(constant));
        let cases = [(Binary::FEq, x, zero, if_zero), (Binary::FLt, x, zero, if_negative), (Binary::FLt, zero, x, one)];
        cases.into_iter().fold(x, |otherwise, (op, a, b, result)| {
            let holds = self.binary(op, a, b);
            self.select(holds, result, otherwise)
        })
    }

    fn scaled(&mut self, x: Value, single: f32, double: f64) -> Value {
        let factor = self.float(if self.dtype == DType::Float32 { single.into() } else { double });
        self.times(x, factor)
    }

    /// A call of the routine for this ufunc in the loop's precision.
    pub(super) fn library(&mut self, ufunc: Ufunc, operands: &[Value]) -> Value {
        let quick = routines::quick(ufunc, self.dtype).filter(|_| ufunc != Power || !self.scalar);
        let result = self.math(quick.unwrap_or_else(|| routines::real(ufunc, self.dtype.part())), operands);
        let (x, result) = (operands[0], if quick.is_some() { self.rounded(result) } else { result });
        let pole = match ufunc {
            Log | Log2 | Log10 | Log1p | Arctanh => Some(self.bool(true)),
            Power | FloatPower => Some(self.is_zero(x)),
            _ => None,
        };
        self.watch(&[result], operands, pole);
        if matches!(ufunc, Exp | Exp2 | Power | FloatPower) {
            let finite = self.unary(Unary::IsFinite, operands[operands.len() - 1]);
            let conditions = [self.is_tiny(result), self.is_ordinary(x), finite];
            self.fault(Fault::Underflow, &conditions);
        }
        if matches!(ufunc, Logaddexp | Logaddexp2) {
            let nan = self.is_nan(result);
            self.fault(Fault::Invalid, &[nan]);
        }
        result
    }

    fn floor_division(&mut self, ufunc: Ufunc, x: Value, y: Value) -> SmallVec<[Value; 2]> {
        let (quotient, remainder) = self.divmod(x, y);
        let (by_zero, ratio) = (self.is_zero(y), self.fdiv(x, y));
        let quotient = self.select(by_zero, ratio, quotient);
        if ufunc != Remainder {
            self.watch(&[quotient], &[x, y], Some(by_zero));
            // Rounding an infinite quotient subtracts it from itself.
            let overflowed = [self.is_infinite(quotient), self.not(by_zero)];
            self.fault(Fault::Invalid, &overflowed);
        }
        if ufunc == FloorDivide {
            return smallvec![quotient];
        }
        self.watch(&[remainder], &[x, y], None);
        if ufunc == Remainder { smallvec![remainder] } else { smallvec![quotient, remainder] }
    }

    fn divmod(&mut self, x: Value, y: Value) -> (Value, Value) {
        let (zero, one) = (self.float(0.0), self.float(1.0));
        let step = |body: &mut Self, op, a, b| {
            let wide = body.binary(op, a, b);
            body.rounded(wide)
        };
        let rest = self.fmod(x, y);
        let multiple = step(self, Binary::FSub, x, rest);
        let quotient = step(self, Binary::FDiv, multiple, y);
        let (inexact, rest_is_negative, y_is_negative) = (
            self.binary(Binary::FNe, rest, zero),
            self.binary(Binary::FLt, rest, zero),
            self.binary(Binary::FLt, y, zero),
        );
        let signs_differ = self.xor(rest_is_negative, y_is_negative);
        let adjust = self.and(inexact, signs_differ);

        let (wrapped, signed_zero) = (step(self, Binary::FAdd, rest, y), self.binary(Binary::CopySign, zero, y));
        let rest = self.select(adjust, wrapped, rest);
        let remainder = self.select(inexact, rest, signed_zero);

        // The quotient is near a whole number, and is snapped to it.
        let lower = step(self, Binary::FSub, quotient, one);
        let quotient = self.select(adjust, lower, quotient);
        let floor = self.unary(Unary::Floor, quotient);
        let (excess, half, ceiling) = (self.fsub(quotient, floor), self.float(0.5), self.fadd(floor, one));
        let rounds_up = self.binary(Binary::FLt, half, excess);
        let whole = self.select(rounds_up, ceiling, floor);
        let ratio = self.fdiv(x, y);
        let (nonzero, signed_zero) =
            (self.binary(Binary::FNe, quotient, zero), self.binary(Binary::CopySign, zero, ratio));
        (self.select(nonzero, whole, signed_zero), remainder)
    }

    /// The library's `fmod` takes a step for each bit of the quotient. While the quotient is a whole float, rounding
    /// can only make it one too large, and one fused step leaves the exact rest.
    fn fmod(&mut self, x: Value, y: Value) -> Value {
        let (top, bottom, zero) = (self.abs(x), self.abs(y), self.float(0.0));
        let ratio = self.fdiv(top, bottom);
        let (whole, minus) = (self.unary(Unary::Floor, ratio), self.negated(bottom));
        let rest = self.emit(Op::Fma, &[whole, minus, top], Ty::Float);
        let (overshot, corrected) = (self.binary(Binary::FLt, rest, zero), self.fadd(rest, bottom));
        let rest = self.select(overshot, corrected, rest);
        let shortcut = self.binary(Binary::CopySign, rest, x);
        let exact = [self.with_float(Binary::FLt, ratio, f64::EPSILON.recip()), self.unary(Unary::IsFinite, y)];
        let exact = self.all(&exact);
        self.emit(Op::Patch(Math::Fmod), &[exact, shortcut, x, y], Ty::Float)
    }

    fn ldexp(&mut self, x: Value, exponent: Value) -> Value {
        let wide = self.math(Math::Other(&routines::LDEXP), &[x, exponent]);
        let (result, zero) = (self.rounded(wide), self.int(0));
        self.watch(&[result], &[x], None);
        let back = self.sub(zero, exponent);
        let back = self.math(Math::Other(&routines::LDEXP), &[result, back]);
        let lost = [self.is_tiny(result), self.binary(Binary::FNe, back, x)];
        self.fault(Fault::Underflow, &lost);
        result
    }

    fn next_after(&mut self, x: Value, toward: Value) -> Value {
        let next = self.math(routines::real(Nextafter, self.dtype), &[x, toward]);
        let overflow = [self.unary(Unary::IsFinite, x), self.is_infinite(next)];
        self.fault(Fault::Overflow, &overflow);
        next
    }

    /// The step away from zero, with its sign. For a `float16` it is the step upward.
    fn spacing(&mut self, x: Value) -> Value {
        let is_half = self.dtype == DType::Float16;
        let [up, down] = [f64::INFINITY, f64::NEG_INFINITY].map(|constant| self.float(constant));
        let is_negative = self.with_float(Binary::FLt, x, 0.0);
        let toward = if is_half { up } else { self.select(is_negative, down, up) };
        let next = self.next_after(x, toward);
        let (step, finite, nan) = (self.fsub(next, x), self.unary(Unary::IsFinite, x), self.float(f64::NAN));
        let invalid = [self.bool(is_half), self.not(finite)];
        self.fault(Fault::Invalid, &invalid);
        self.select(finite, step, nan)
    }
}
