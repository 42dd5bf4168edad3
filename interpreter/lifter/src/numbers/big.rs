//! Ints past 64 bits, as hashes and generators of random numbers make them.
//!
//! Where an operation has overflowed before, its result is left as an expression. A mask or a power-of-two modulus
//! then needs only wrapping arithmetic, and another modulus 128 bits. Any other use computes it, in 64 bits while
//! that works and as [`super::long`] does after that.

use std::rc::Rc;

use pyp_analyzer::ir::{Binary, Emit, Math, Unary, Value};
use rustpython_compiler_core::bytecode::BinaryOperator;

use super::ints::bitwise;
use crate::lifter::{Flow, Lifter};
use crate::live::Look;
use crate::profile::Doubt;
use crate::value::{BigOp, Val};

/// The most operations that are left uncomputed in one expression.
const LARGEST: usize = 12;

impl Lifter<'_> {
    /// `None` if plain 64-bit arithmetic should be tried.
    pub(super) fn wide_arithmetic(&mut self, op: BinaryOperator, a: &Val, b: &Val) -> Flow<Option<Val>> {
        use BinaryOperator::*;
        let is_big = matches!(a, Val::Big(..)) || matches!(b, Val::Big(..));
        let is_wide = is_big || matches!(a, Val::Word(_)) || matches!(b, Val::Word(_));
        let overflows = is_wide
            || self.learned(Doubt::Overflow)
            || matches!(op, Multiply | Lshift) && self.learned_nearby(Doubt::Overflow);
        let lazy = match op {
            Add if overflows => BigOp::Add,
            Subtract if overflows => BigOp::Sub,
            Multiply if overflows => BigOp::Mul,
            Lshift if overflows => {
                let Some(count) = self.as_int(b)? else { return Ok(None) };
                let count = Val::Int(self.shift_count(count, 64)?);
                return Ok(self.postpone(BigOp::Shl, a, &count));
            }
            _ if !is_wide => return Ok(None),
            And => return self.mask(a, b),
            Or | Xor if !is_big && !self.is_negative(a) && !self.is_negative(b) => {
                let (x, y) = (self.unsigned(a)?, self.unsigned(b)?);
                return Ok(Some(Val::Word(self.binary(bitwise(op), x, y))));
            }
            Or => BigOp::Or,
            Xor => BigOp::Xor,
            Remainder if is_big => return self.wide_remainder(a, b),
            Rshift | Remainder | FloorDivide if !is_big => return self.word_arithmetic(op, a, b),
            _ => return Ok(None),
        };
        Ok(self.postpone(lazy, a, b))
    }

    fn postpone(&mut self, op: BigOp, a: &Val, b: &Val) -> Option<Val> {
        let big = Val::Big(op, Rc::new([a.clone(), b.clone()]));
        Some(big).filter(|big| big.words().len() <= LARGEST)
    }

    fn is_negative(&self, val: &Val) -> bool {
        matches!(*val, Val::Int(value) if self.func.int_constant(value).is_some_and(|value| value < 0))
    }

    /// The bits of a word, or of an int behind a guard that it is not negative.
    fn unsigned(&mut self, val: &Val) -> Flow<Value> {
        let bits = self.low_bits(val);
        if matches!(val, Val::Int(_)) { self.natural(bits, Doubt::Unusual) } else { Ok(bits) }
    }

    fn mask(&mut self, a: &Val, b: &Val) -> Flow<Option<Val>> {
        // The better mask comes last: a constant, then a word, then an int.
        let merit = |val: &Val| match *val {
            _ if self.is_negative(val) => 0,
            Val::Int(bits) | Val::Word(bits) if self.func.constant(bits).is_some() => 3,
            Val::Word(_) => 2,
            Val::Big(..) => 0,
            _ => 1,
        };
        let (value, mask) = if merit(a) > merit(b) { (b, a) } else { (a, b) };
        if merit(mask) == 0 {
            return Ok(self.postpone(BigOp::And, a, b));
        }
        let (bits, mask_bits) = (self.low_bits(value), self.unsigned(mask)?);
        let masked = self.and(bits, mask_bits);
        Ok(Some(if matches!(mask, Val::Word(_)) { Val::Word(masked) } else { Val::Int(masked) }))
    }

    fn word_arithmetic(&mut self, op: BinaryOperator, a: &Val, b: &Val) -> Flow<Option<Val>> {
        let (x, y) = (self.unsigned(a)?, self.unsigned(b)?);
        let constant = self.func.constant(y);
        let (result, is_small) = if op == BinaryOperator::Rshift {
            let count = self.shift_count(y, 63)?;
            (self.binary(Binary::UShr, x, count), constant.is_some_and(|count| count > 0))
        } else {
            let nonzero = self.with_int(Binary::Ne, y, 0);
            let y = self.guard_value(nonzero, y, Doubt::Raises)?;
            match op {
                BinaryOperator::Remainder => (self.binary(Binary::URem, x, y), !matches!(b, Val::Word(_))),
                _ => (self.binary(Binary::UDiv, x, y), constant.is_some_and(|divisor| divisor > 1)),
            }
        };
        Ok(Some(if is_small { Val::Int(result) } else { Val::Word(result) }))
    }

    /// `(a * b + c) % m`.
    fn wide_remainder(&mut self, value: &Val, modulus: &Val) -> Flow<Option<Val>> {
        let (zero, one) = (Val::Int(self.int(0)), Val::Int(self.int(1)));
        let product =
            |val: &Val| if let Val::Big(BigOp::Mul, factors) = val { Some((**factors).clone()) } else { None };
        let ([a, b], c) = match value {
            Val::Big(BigOp::Add, terms) if let Some(factors) = product(&terms[1]) => (factors, &terms[0]),
            Val::Big(BigOp::Add, terms) => (product(&terms[0]).unwrap_or_else(|| [terms[0].clone(), one]), &terms[1]),
            _ if let Some(factors) = product(value) => (factors, &zero),
            _ => return Ok(None),
        };
        let mut words = Vec::new();
        for operand in [&a, &b, c, modulus] {
            let Some(word) = self.as_int(operand)? else { return Ok(None) };
            words.push(word);
        }
        let zero = self.int(0);
        let positive = self.lt(zero, words[3]);
        self.guard(positive, Doubt::Unusual)?;
        Ok(Some(Val::Int(self.math(Math::MulAddMod, &words))))
    }

    /// `a % 2**k` and `a / 2**k`, where either operand may be past 63 bits.
    pub(super) fn by_power_of_two(&mut self, op: BinaryOperator, a: &Val, b: &Val) -> Flow<Option<Val>> {
        let exponent = match *b {
            _ if !a.is_integer() => return Ok(None),
            Val::Int(bits) | Val::Word(bits)
                if let Some(bits) = self.func.constant(bits).filter(|it| it.is_power_of_two()) =>
            {
                if self.is_negative(b) { return Ok(None) } else { bits.trailing_zeros() }
            }
            Val::Entry(path) if let Look::Power(exponent) = self.glance(path) => {
                self.look(path);
                exponent
            }
            _ => return Ok(None),
        };
        Ok(match op {
            BinaryOperator::Remainder if exponent <= 64 => {
                let (bits, mask) = (self.low_bits(a), ((1u128 << exponent) - 1) as u64);
                let masked = self.with_int(Binary::And, bits, mask.cast_signed());
                Some(if exponent == 64 { Val::Word(masked) } else { Val::Int(masked) })
            }
            // Scaling by a power of two is exact, so the one rounding is the conversion's.
            BinaryOperator::TrueDivide if exponent < 900 => self
                .as_float(a)?
                .map(|value| Val::Float(self.with_float(Binary::FMul, value, 0.5f64.powi(exponent.cast_signed())))),
            _ => None,
        })
    }

    /// The value modulo 2**64.
    fn low_bits(&mut self, val: &Val) -> Value {
        match *val {
            Val::Int(bits) | Val::Word(bits) => bits,
            Val::Bool(truth) => self.unary(Unary::FromBool, truth),
            Val::Big(op, ref operands) => {
                let [a, b] = operands.each_ref().map(|operand| self.low_bits(operand));
                if op != BigOp::Shl {
                    return self.binary(machine_op(op), a, b);
                }
                let (count, zero) = (self.with_int(Binary::And, b, 63), self.int(0));
                let (shifted, whole) = (self.binary(Binary::Shl, a, count), self.with_int(Binary::Eq, b, 64));
                self.select(whole, zero, shifted)
            }
            _ => unreachable!("{val:?} is no int"),
        }
    }

    /// Computes an int in 64 bits, behind guards. Once those have failed, the generic form takes over where they would.
    pub(super) fn compute(&mut self, val: &Val) -> Flow<Value> {
        if self.learned(Doubt::BigInt) {
            let (value, fits) = self.attempt(val);
            self.fork_generic(fits);
            return Ok(value);
        }
        let Val::Big(op, operands) = val else {
            let bits = self.low_bits(val);
            return if matches!(val, Val::Word(_)) { self.natural(bits, Doubt::BigInt) } else { Ok(bits) };
        };
        let (a, b) = (self.compute(&operands[0])?, self.compute(&operands[1])?);
        match op {
            BigOp::Add | BigOp::Sub | BigOp::Mul => Ok(self.checked(machine_op(*op), a, b, Doubt::BigInt)),
            BigOp::Shl => {
                let modest = self.with_int(Binary::Lt, b, 64);
                let count = self.guard_value(modest, b, Doubt::BigInt)?;
                self.shift_left(a, count, Doubt::BigInt)
            }
            _ => Ok(self.binary(machine_op(*op), a, b)),
        }
    }

    /// The low bits of an int, and whether they are all of it.
    fn attempt(&mut self, val: &Val) -> (Value, Value) {
        let (bits, zero) = (self.low_bits(val), self.int(0));
        let Val::Big(op, operands) = val else {
            return (bits, if matches!(val, Val::Word(_)) { self.le(zero, bits) } else { self.bool(true) });
        };
        let [(a, a_fits), (b, b_fits)] = operands.each_ref().map(|operand| self.attempt(operand));
        let overflows = match op {
            BigOp::Add => self.binary(Binary::AddOverflows, a, b),
            BigOp::Sub => self.binary(Binary::SubOverflows, a, b),
            BigOp::Mul => self.binary(Binary::MulOverflows, a, b),
            BigOp::Shl => {
                let count = self.with_int(Binary::And, b, 63);
                let back = self.binary(Binary::Shr, bits, count);
                self.binary(Binary::Ne, back, a)
            }
            _ => self.bool(false),
        };
        let (own, operands) = (self.not(overflows), self.and(a_fits, b_fits));
        (bits, self.and(own, operands))
    }

    /// Gives an expression a type.
    pub(crate) fn settle(&mut self, val: &Val) -> Flow<Val> {
        match val {
            Val::Big(..) if self.learned(Doubt::BigInt) => self.as_long(val).map(|long| self.long_value(long)),
            Val::Big(..) => self.compute(val).map(Val::Int),
            Val::Vector(dtype, items) => Ok(Val::Array(self.stored_vector(*dtype, items))),
            _ => Ok(val.clone()),
        }
    }
}

fn machine_op(op: BigOp) -> Binary {
    match op {
        BigOp::Add => Binary::Add,
        BigOp::Sub => Binary::Sub,
        BigOp::Mul => Binary::Mul,
        BigOp::Shl => Binary::Shl,
        BigOp::And => Binary::And,
        BigOp::Or => Binary::Or,
        BigOp::Xor => Binary::Xor,
    }
}
