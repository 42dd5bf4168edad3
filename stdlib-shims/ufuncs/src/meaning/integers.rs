//! Ufuncs on booleans and integers. Results wrap, and a division by zero gives zero.

use pyp_analyzer::ir::{Binary, Emit, Math, Unary, Value};

use super::Body;
use crate::Ufunc::*;
use crate::{DType, Fault, Kind, Ufunc, routines};

/// A constant power up to this one is a few products.
const SMALL_POWER: i64 = 16;

impl Body<'_> {
    pub(super) fn booleans(&mut self, ufunc: Ufunc, a: Value, b: Value) -> Value {
        match ufunc {
            Add | BitwiseOr | LogicalOr => self.or(a, b),
            Multiply | BitwiseAnd | LogicalAnd => self.and(a, b),
            BitwiseXor | LogicalXor => self.xor(a, b),
            Invert | LogicalNot => self.not(a),
            Isfinite | Isinf | Isnan => self.bool(ufunc == Isfinite),
            Absolute | Ceil | Floor | Trunc => a,
            _ => unreachable!("{ufunc} has no loop for booleans"),
        }
    }

    pub(super) fn integers(&mut self, ufunc: Ufunc, a: Value, b: Value) -> Value {
        let (zero, is_signed) = (self.int(0), self.dtype.kind() == Kind::Signed);
        match ufunc {
            Add => self.wrapping(Binary::Add, a, b),
            Subtract => self.wrapping(Binary::Sub, a, b),
            Multiply | Square => self.wrapping(Binary::Mul, a, b),
            Negative => self.wrapping(Binary::Sub, zero, a),
            Absolute if is_signed => {
                let negative = self.wrapping(Binary::Sub, zero, a);
                self.max(a, negative)
            }
            Absolute | Conjugate | Ceil | Floor | Trunc => a,
            Sign if is_signed => {
                let at_most_one = self.with_int(Binary::Min, a, 1);
                self.with_int(Binary::Max, at_most_one, -1)
            }
            Sign => {
                let nonzero = self.with_int(Binary::Ne, a, 0);
                self.unary(Unary::FromBool, nonzero)
            }
            FloorDivide | Remainder | Fmod => self.integer_division(ufunc, a, b),
            Reciprocal => {
                let (one, x) =
                    (self.float(1.0), self.unary(if is_signed { Unary::ToFloat } else { Unary::UnsignedToFloat }, a));
                let (ratio, pole) = (self.fdiv(one, x), self.eq(a, zero));
                self.fault(Fault::Divide, &[pole]);
                self.truncated(ratio)
            }
            Power => self.integer_power(a, b),
            Gcd | Lcm => {
                let sizes = [self.magnitude(a), self.magnitude(b)];
                let result = self.math(Math::Other(if ufunc == Gcd { &routines::GCD } else { &routines::LCM }), &sizes);
                self.wrapped(result)
            }
            BitwiseAnd => self.and(a, b),
            BitwiseOr => self.or(a, b),
            BitwiseXor => self.xor(a, b),
            Invert => self.with_int(Binary::Xor, a, if is_signed { -1 } else { self.dtype.range().1 as i64 }),
            LeftShift | RightShift => self.shift(ufunc, a, b),
            BitwiseCount => {
                let size = self.magnitude(a);
                self.unary(Unary::CountOnes, size)
            }
            Isfinite | Isinf | Isnan => self.bool(ufunc == Isfinite),
            _ => unreachable!("{ufunc} has no loop for integers"),
        }
    }

    fn wrapping(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let wide = self.binary(op, a, b);
        let result = self.wrapped(wide);
        if !self.scalar {
            return result;
        }
        let overflows = match (self.dtype, op) {
            (DType::Int64, Binary::Add) => self.binary(Binary::AddOverflows, a, b),
            (DType::Int64, Binary::Sub) => self.binary(Binary::SubOverflows, a, b),
            (DType::Int64, _) => self.binary(Binary::MulOverflows, a, b),
            (DType::UInt64, Binary::Add) => self.binary(Binary::ULt, result, a),
            (DType::UInt64, Binary::Sub) => self.binary(Binary::ULt, a, b),
            (DType::UInt64, _) => {
                // The product as a float is off by far less than the 2**64 that wrapping takes away.
                let [x, y, kept] = [a, b, result].map(|value| self.unary(Unary::UnsignedToFloat, value));
                let (product, limit) = (self.fmul(x, y), self.with_float(Binary::FAdd, kept, 1e18));
                self.binary(Binary::FLt, limit, product)
            }
            _ => self.binary(Binary::Ne, wide, result),
        };
        self.fault(Fault::Overflow, &[overflows]);
        result
    }

    /// The absolute value, as an unsigned integer.
    fn magnitude(&mut self, a: Value) -> Value {
        if self.dtype.kind() == Kind::Unsigned {
            return a;
        }
        let zero = self.int(0);
        let negative = self.sub(zero, a);
        self.max(a, negative)
    }

    fn integer_division(&mut self, ufunc: Ufunc, a: Value, b: Value) -> Value {
        let (zero, one, is_signed) = (self.int(0), self.int(1), self.dtype.kind() == Kind::Signed);
        let by_zero = self.eq(b, zero);
        self.fault(Fault::Divide, &[by_zero]);
        let least = self.dtype.range().0 as i64;
        let overflows = [self.bool(is_signed), self.with_int(Binary::Eq, b, -1), self.with_int(Binary::Eq, a, least)];
        // Dividing by one instead gives the least integer again, and no remainder.
        let overflows = self.all(&overflows);
        let is_unsafe = self.or(by_zero, overflows);
        let divisor = self.select(is_unsafe, one, b);
        match ufunc {
            FloorDivide => {
                self.fault(Fault::Overflow, &[overflows]);
                let quotient = self.binary(if is_signed { Binary::FloorDiv } else { Binary::UDiv }, a, divisor);
                self.select(by_zero, zero, quotient)
            }
            _ if !is_signed => self.binary(Binary::URem, a, divisor),
            Remainder => self.binary(Binary::FloorMod, a, divisor),
            _ => {
                let (top, bottom) = (self.magnitude(a), self.magnitude(divisor));
                let rest = self.binary(Binary::URem, top, bottom);
                let (is_negative, negative) = (self.lt(a, zero), self.sub(zero, rest));
                self.select(is_negative, negative, rest)
            }
        }
    }

    fn integer_power(&mut self, base: Value, exponent: Value) -> Value {
        let negative = [self.bool(self.dtype.kind() == Kind::Signed), self.with_int(Binary::Lt, exponent, 0)];
        self.fault(Fault::NegativePower, &negative);
        let power = match self.func().int_constant(exponent) {
            Some(small @ 1..=SMALL_POWER) => (0..small.ilog2()).rev().fold(base, |power, bit| {
                let square = self.mul(power, power);
                if small >> bit & 1 == 1 { self.mul(square, base) } else { square }
            }),
            _ => self.math(Math::Other(&routines::WRAPPING_POW), &[base, exponent]),
        };
        self.wrapped(power)
    }

    /// A count that is negative or past the width shifts all the bits out.
    fn shift(&mut self, ufunc: Ufunc, a: Value, count: Value) -> Value {
        let within = self.with_int(Binary::ULt, count, 8 * self.dtype.size() as i64);
        let (zero, most) = (self.int(0), self.int(63));
        let count = self.select(within, count, most);
        let shifted = match (ufunc, self.dtype.kind()) {
            (LeftShift, _) => {
                let raised = self.binary(Binary::Shl, a, count);
                self.wrapped(raised)
            }
            (_, Kind::Signed) => return self.binary(Binary::Shr, a, count),
            _ => self.binary(Binary::UShr, a, count),
        };
        self.select(within, shifted, zero)
    }
}
