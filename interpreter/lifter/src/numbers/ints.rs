//! Arithmetic on ints that fit in 64 bits.

use pyp_analyzer::ir::{Binary, Emit, Math, Op, Ty, Unary, Value};
use rustpython_compiler_core::bytecode::BinaryOperator;

use crate::lifter::{Flow, Lifter};
use crate::profile::Doubt;
use crate::types::EXACT;
use crate::value::Val;

impl Lifter<'_> {
    pub(super) fn integer_arithmetic(&mut self, op: BinaryOperator, a: &Val, b: &Val) -> Flow<Option<Val>> {
        use BinaryOperator::*;
        if let (And | Or | Xor, &Val::Bool(x), &Val::Bool(y)) = (op, a, b) {
            return Ok(Some(Val::Bool(self.binary(bitwise(op), x, y))));
        }
        if let Some(result) = self.wide_arithmetic(op, a, b)? {
            return Ok(Some(result));
        }
        let (Some(x), Some(y)) = (self.as_int(a)?, self.as_int(b)?) else { return Ok(None) };
        Ok(Some(Val::Int(match op {
            Add => self.checked(Binary::Add, x, y, Doubt::Overflow),
            Subtract => self.checked(Binary::Sub, x, y, Doubt::Overflow),
            Multiply => self.checked(Binary::Mul, x, y, Doubt::Overflow),
            And | Or | Xor => self.binary(bitwise(op), x, y),
            FloorDivide | Remainder => {
                let y = self.divisor(x, y)?;
                self.binary(if op == Remainder { Binary::FloorMod } else { Binary::FloorDiv }, x, y)
            }
            TrueDivide => return self.ratio(x, y).map(|ratio| Some(Val::Float(ratio))),
            Lshift => {
                let count = self.shift_count(y, 63)?;
                self.shift_left(x, count, Doubt::Overflow)?
            }
            Rshift => {
                let count = self.natural(y, Doubt::Raises)?;
                let count = self.with_int(Binary::Min, count, 63);
                self.binary(Binary::Shr, x, count)
            }
            Power => return self.integer_power(x, y),
            _ => return Ok(None),
        })))
    }

    pub(crate) fn checked(&mut self, op: Binary, a: Value, b: Value, doubt: Doubt) -> Value {
        let exit = self.exit(doubt);
        self.emit(Op::Checked(op, exit), &[a, b], Ty::Int)
    }

    /// `y`, behind a guard that `x` can be divided by it. Nearly all divisors are positive, which takes one test.
    fn divisor(&mut self, x: Value, y: Value) -> Flow<Value> {
        let zero = self.int(0);
        let positive = self.lt(zero, y);
        if self.func.constant(positive) != Some(0) && !self.learned(Doubt::Index) {
            return self.guard_value(positive, y, Doubt::Index);
        }
        let (nonzero, modest) = (self.with_int(Binary::Ne, y, 0), self.with_int(Binary::Ne, x, i64::MIN));
        let fine = self.and(nonzero, modest);
        self.guard_value(fine, y, Doubt::Unusual)
    }

    fn ratio(&mut self, x: Value, y: Value) -> Flow<Value> {
        let nonzero = self.with_int(Binary::Ne, y, 0);
        self.guard(nonzero, Doubt::Raises)?;
        let [(a_is_exact, a), (b_is_exact, b)] =
            [x, y].map(|it| (self.between(it, -EXACT, EXACT), self.unary(Unary::ToFloat, it)));
        let (exact, quotient) = (self.and(a_is_exact, b_is_exact), self.fdiv(a, b));
        Ok(self.emit(Op::Patch(Math::Ratio), &[exact, quotient, x, y], Ty::Float))
    }

    pub(super) fn shift_count(&mut self, count: Value, most: i64) -> Flow<Value> {
        let modest = self.between(count, 0, most);
        self.guard_value(modest, count, Doubt::Unusual)
    }

    pub(super) fn shift_left(&mut self, x: Value, count: Value, doubt: Doubt) -> Flow<Value> {
        if let Some(count) = self.func.int_constant(count).filter(|&count| count < 63) {
            let factor = self.int(1 << count);
            return Ok(self.checked(Binary::Mul, x, factor, doubt));
        }
        let shifted = self.binary(Binary::Shl, x, count);
        let back = self.binary(Binary::Shr, shifted, count);
        let fits = self.eq(back, x);
        self.guard(fits, doubt)?;
        Ok(shifted)
    }

    fn integer_power(&mut self, base: Value, exponent: Value) -> Flow<Option<Val>> {
        match self.func.int_constant(exponent) {
            Some(..0) => {
                let [base, exponent] = [base, exponent].map(|it| self.unary(Unary::ToFloat, it));
                Ok(Some(Val::Float(self.power(base, exponent)?)))
            }
            Some(times @ 0..=4) => {
                let (base, mut product) = (Val::Int(base), Some(Val::Int(self.int(1))));
                for _ in 0..times {
                    let Some(so_far) = product else { break };
                    product = self.integer_arithmetic(BinaryOperator::Multiply, &so_far, &base)?;
                }
                Ok(product)
            }
            _ => {
                // The routine gives this for a negative exponent too.
                let power = self.math(Math::IntPow, &[base, exponent]);
                let fits = self.with_int(Binary::Ne, power, i64::MIN);
                self.guard(fits, Doubt::Unusual)?;
                Ok(Some(Val::Int(power)))
            }
        }
    }
}

pub(super) fn bitwise(op: BinaryOperator) -> Binary {
    match op {
        BinaryOperator::And => Binary::And,
        BinaryOperator::Or => Binary::Or,
        _ => Binary::Xor,
    }
}
