//! Arithmetic on floats.

use pyp_analyzer::ir::{Binary, Emit, Op, Unary, Value};
use pyp_ufuncs::{float_divmod, float_power};
use rustpython_compiler_core::bytecode::BinaryOperator;

use crate::lifter::{Flow, Lifter};
use crate::profile::Doubt;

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
            FloorDivide => float_divmod(self, x, y).0,
            Remainder => float_divmod(self, x, y).1,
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

    /// Wherever C's `pow` gives a finite result, Python's gives the same.
    pub(crate) fn power(&mut self, x: Value, y: Value) -> Flow<Value> {
        let exact_powers = self.entry.exact_powers;
        let power = float_power(self, x, y, exact_powers);
        self.finite(power)
    }

    /// `x`, after a guard that it is finite.
    pub(crate) fn finite(&mut self, x: Value) -> Flow<Value> {
        let finite = self.unary(Unary::IsFinite, x);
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
