//! Arithmetic on floats.

use pyp_analyzer::ir::{Binary, Emit, Math, Op, Ty, Unary, Value};
use rustpython_compiler_core::bytecode::BinaryOperator;

use crate::lifter::{Flow, Lifter};
use crate::profile::Doubt;

/// glibc's `pow` errs by at most 0.511 ulp, plus 0.00003 for each doubling of the result, which is why the shortcut
/// is kept to [`MODERATE`]. It therefore rounds correctly unless the true value is over 0.484 ulp from the nearest float.
const STRETCH: f64 = 0.5 / 0.484;
const MODERATE: std::ops::Range<f64> = 1e-38..1e38;

impl Lifter<'_> {
    pub(super) fn float_arithmetic(&mut self, op: BinaryOperator, x: Value, y: Value) -> Flow<Option<Value>> {
        use BinaryOperator::*;
        if matches!(op, TrueDivide | FloorDivide | Remainder) {
            let nonzero = self.with_float(Binary::FNe, y, 0.0);
            self.guard(nonzero, Doubt::Raises)?;
        }
        let result = match op {
            Add => self.fadd(x, y),
            Subtract => self.fsub(x, y),
            Multiply => self.fmul(x, y),
            TrueDivide => self.fdiv(x, y),
            FloorDivide => self.float_divmod(x, y).0,
            Remainder => self.float_divmod(x, y).1,
            Power => self.power(x, y)?,
            _ => return Ok(None),
        };
        // LLVM replaces `x * 1.0` and its like with `x`.
        let is_neutral =
            |value| self.func.constant(value).is_some_and(|bits| [0.0, 1.0].contains(&f64::from_bits(bits).abs()));
        let kept = [(x, y), (y, x)].into_iter().find(|&(_, other)| is_neutral(other));
        Ok(Some(kept.map_or(result, |(operand, _)| self.renewed(result, operand))))
    }

    /// `-x` or `abs(x)`.
    pub(crate) fn change_sign(&mut self, op: Unary, x: Value) -> Value {
        let result = self.unary(op, x);
        self.renewed(result, x)
    }

    /// A result that may have the bits of its operand is still a new object, so a NaN must lose its identity.
    pub(crate) fn renewed(&mut self, result: Value, operand: Value) -> Value {
        use Binary::{FAdd, FDiv, FMul, FSub};
        match self.func[operand].op {
            Op::Binary(FAdd | FSub | FMul | FDiv) | Op::Unary(Unary::ToFloat | Unary::Sqrt) | Op::Const(_) => result,
            _ => {
                let (ordinary, quiet) = (self.binary(Binary::FEq, result, result), self.fadd(result, result));
                self.select(ordinary, result, quiet)
            }
        }
    }

    fn float_divmod(&mut self, x: Value, y: Value) -> (Value, Value) {
        let (zero, one) = (self.float(0.0), self.float(1.0));
        let rest = self.math(Math::Fmod, &[x, y]);
        let multiple = self.fsub(x, rest);
        let quotient = self.fdiv(multiple, y);
        let (inexact, rest_is_negative, y_is_negative) = (
            self.binary(Binary::FNe, rest, zero),
            self.binary(Binary::FLt, rest, zero),
            self.binary(Binary::FLt, y, zero),
        );
        let signs_differ = self.xor(rest_is_negative, y_is_negative);
        let adjust = self.and(inexact, signs_differ);

        let (wrapped, signed_zero) = (self.fadd(rest, y), self.binary(Binary::CopySign, zero, y));
        let rest = self.select(adjust, wrapped, rest);
        let remainder = self.select(inexact, rest, signed_zero);

        // The quotient is near a whole number, and is snapped to it.
        let lower = self.fsub(quotient, one);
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

    /// Wherever C's `pow` gives a finite result, Python's gives the same.
    pub(crate) fn power(&mut self, x: Value, y: Value) -> Flow<Value> {
        let exponent = self.func.constant(y).map(f64::from_bits).filter(|_| self.entry.exact_powers);
        let (shortcut, error, size) = if exponent == Some(2.0) {
            let square = self.fmul(x, x);
            let minus = self.unary(Unary::FNeg, square);
            (square, self.emit(Op::Fma, &[x, x, minus], Ty::Float), square)
        } else if exponent == Some(0.5) {
            let root = self.unary(Unary::Sqrt, x);
            let (minus, twice) = (self.unary(Unary::FNeg, root), self.fadd(root, root));
            let residual = self.emit(Op::Fma, &[minus, root, x], Ty::Float);
            (root, self.fdiv(residual, twice), x)
        } else {
            let power = self.math(Math::Pow, &[x, y]);
            return self.finite(power);
        };
        let (stretch, least, most) = (self.float(STRETCH), self.float(MODERATE.start), self.float(MODERATE.end));
        let moved = self.emit(Op::Fma, &[error, stretch, shortcut], Ty::Float);
        let tests = [(Binary::FEq, moved, shortcut), (Binary::FLt, least, size), (Binary::FLt, size, most)];
        let [clear, not_tiny, not_huge] = tests.map(|(op, a, b)| self.binary(op, a, b));
        let moderate = self.and(not_tiny, not_huge);
        let exact = self.and(clear, moderate);
        let power = self.emit(Op::Patch(Math::Pow), &[exact, shortcut, x, y], Ty::Float);
        // It is not negative, so this also rules out NaN.
        let finite = self.with_float(Binary::FLt, power, f64::INFINITY);
        self.guard(finite, Doubt::Unusual)?;
        Ok(power)
    }

    pub(crate) fn is_finite(&mut self, x: Value) -> Value {
        let size = self.unary(Unary::FAbs, x);
        self.with_float(Binary::FLt, size, f64::INFINITY)
    }

    /// `x`, after a guard that it is finite.
    pub(crate) fn finite(&mut self, x: Value) -> Flow<Value> {
        let finite = self.is_finite(x);
        self.guard(finite, Doubt::Unusual)?;
        Ok(x)
    }

    /// `int(x)`.
    pub(crate) fn truncate(&mut self, x: Value) -> Flow<Value> {
        let size = self.unary(Unary::FAbs, x);
        let fits = self.with_float(Binary::FLt, size, -(i64::MIN as f64));
        self.guard(fits, Doubt::Unusual)?;
        Ok(self.unary(Unary::ToInt, x))
    }
}
