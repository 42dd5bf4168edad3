//! Single steps of float arithmetic, each rounded to the loop's type, with the faults that the hardware would flag.

use pyp_analyzer::ir::{Binary, Emit, Op, Ty, Unary, Value};
use smallvec::SmallVec;

use super::Body;
use crate::{DType, Fault};

/// Brings a result that has lost bits to underflow back among the normal numbers.
const RESCALE: f64 = f64::from_bits((1023 + 300) << 52);

impl Body<'_> {
    pub(super) fn rounded(&mut self, x: Value) -> Value {
        match self.dtype.part() {
            DType::Float16 => self.unary(Unary::Half, x),
            DType::Float32 => self.unary(Unary::Single, x),
            _ => x,
        }
    }

    /// Rounds a wider float.
    pub(super) fn narrowed(&mut self, x: Value) -> Value {
        let result = self.rounded(x);
        let overflow = [self.unary(Unary::IsFinite, x), self.is_infinite(result)];
        self.fault(Fault::Overflow, &overflow);
        let underflow = [self.is_tiny(x), self.binary(Binary::FNe, x, result)];
        self.fault(Fault::Underflow, &underflow);
        result
    }

    pub(super) fn constant(&mut self, x: f64) -> Value {
        let x = self.float(x);
        self.rounded(x)
    }

    pub(super) fn plus(&mut self, a: Value, b: Value) -> Value {
        let sum = self.fadd(a, b);
        self.checked(sum, &[a, b], None)
    }

    pub(super) fn minus(&mut self, a: Value, b: Value) -> Value {
        let difference = self.fsub(a, b);
        self.checked(difference, &[a, b], None)
    }

    pub(super) fn times(&mut self, a: Value, b: Value) -> Value {
        let product = self.fmul(a, b);
        let result = self.checked(product, &[a, b], None);
        let (x, y) = (self.with_float(Binary::FMul, a, RESCALE), self.with_float(Binary::FMul, b, RESCALE));
        let rescaled = self.fmul(x, y);
        self.underflow(result, rescaled, a, b);
        result
    }

    pub(super) fn over(&mut self, a: Value, b: Value) -> Value {
        let (quotient, pole) = (self.fdiv(a, b), self.is_zero(b));
        let result = self.checked(quotient, &[a, b], Some(pole));
        let x = self.with_float(Binary::FMul, a, RESCALE * RESCALE);
        let rescaled = self.fdiv(x, b);
        self.underflow(result, rescaled, a, b);
        result
    }

    /// `a * b + c`, rounded once.
    pub(super) fn fused(&mut self, a: Value, b: Value, c: Value) -> Value {
        let mut sum = self.emit(Op::Fma, &[a, b, c], Ty::Float);
        if self.dtype.part() != DType::Float64 {
            // The product is exact. An inexact sum is moved to its odd neighbour, which no second rounding misleads.
            let product = self.fmul(a, b);
            let from_c = self.fsub(sum, product);
            let from_product = self.fsub(sum, from_c);
            let (first, second) = (self.fsub(product, from_product), self.fsub(c, from_c));
            let error = self.fadd(first, second);
            let (side, zero) = (self.fmul(error, sum), self.float(0.0));
            let (too_large, too_small) = (self.binary(Binary::FLt, side, zero), self.binary(Binary::FLt, zero, side));
            let inexact = self.or(too_large, too_small);
            let (bits, down) = (self.unary(Unary::Bits, sum), self.unary(Unary::FromBool, too_large));
            let (truncated, sticky) = (self.sub(bits, down), self.unary(Unary::FromBool, inexact));
            let odd = self.or(truncated, sticky);
            sum = self.unary(Unary::FromBits, odd);
        }
        self.checked(sum, &[a, b, c], None)
    }

    pub(super) fn root(&mut self, x: Value) -> Value {
        let (root, zero) = (self.unary(Unary::Sqrt, x), self.float(0.0));
        let is_negative = self.binary(Binary::FLt, x, zero);
        self.fault(Fault::Invalid, &[is_negative]);
        self.rounded(root)
    }

    fn checked(&mut self, wide: Value, operands: &[Value], pole: Option<Value>) -> Value {
        let result = self.rounded(wide);
        self.watch(&[result], operands, pole);
        result
    }

    /// Notes the faults of making a NaN from numbers, or an infinity from finite ones. At a pole that is a division by
    /// zero, and elsewhere an overflow.
    pub(super) fn watch(&mut self, results: &[Value], operands: &[Value], pole: Option<Value>) {
        let numbers: SmallVec<[_; 4]> = operands.iter().map(|&x| self.binary(Binary::FEq, x, x)).collect();
        let finite: SmallVec<[_; 4]> = operands.iter().map(|&x| self.unary(Unary::IsFinite, x)).collect();
        let (numbers, finite, pole) = (self.all(&numbers), self.all(&finite), pole.unwrap_or(self.bool(false)));
        let elsewhere = self.not(pole);
        for &result in results {
            let (infinite, nan) = (self.is_infinite(result), self.is_nan(result));
            self.fault(Fault::Divide, &[infinite, finite, pole]);
            self.fault(Fault::Overflow, &[infinite, finite, elsewhere]);
            self.fault(Fault::Invalid, &[nan, numbers]);
        }
    }

    /// `rescaled` is the product or quotient of `a` and `b`, times the square of [`RESCALE`].
    fn underflow(&mut self, result: Value, rescaled: Value, a: Value, b: Value) {
        let kept = self.with_float(Binary::FMul, result, RESCALE * RESCALE);
        let (changed, vanished) = (self.binary(Binary::FNe, kept, rescaled), self.is_zero(result));
        let conditions = [self.is_tiny(result), self.or(changed, vanished), self.is_ordinary(a), self.is_ordinary(b)];
        self.fault(Fault::Underflow, &conditions);
    }

    /// Whether it is finite and not zero.
    pub(super) fn is_ordinary(&mut self, x: Value) -> Value {
        let (finite, nonzero) = (self.unary(Unary::IsFinite, x), self.with_float(Binary::FNe, x, 0.0));
        self.and(finite, nonzero)
    }

    /// Whether it is zero or subnormal.
    pub(super) fn is_tiny(&mut self, x: Value) -> Value {
        let least = match self.dtype.part() {
            DType::Float16 => half::f16::MIN_POSITIVE.into(),
            DType::Float32 => f32::MIN_POSITIVE.into(),
            _ => f64::MIN_POSITIVE,
        };
        let size = self.abs(x);
        self.with_float(Binary::FLt, size, least)
    }

    pub(super) fn is_nan(&mut self, x: Value) -> Value {
        self.binary(Binary::FNe, x, x)
    }

    pub(super) fn is_infinite(&mut self, x: Value) -> Value {
        let size = self.abs(x);
        self.with_float(Binary::FEq, size, f64::INFINITY)
    }

    pub(super) fn is_zero(&mut self, x: Value) -> Value {
        self.with_float(Binary::FEq, x, 0.0)
    }

    pub(super) fn abs(&mut self, x: Value) -> Value {
        self.unary(Unary::FAbs, x)
    }

    pub(super) fn negated(&mut self, x: Value) -> Value {
        self.unary(Unary::FNeg, x)
    }
}
