//! Python's arithmetic, spelled out as IR. Whatever would raise, or give a value out of the ordinary, is guarded.

mod big;
mod cmath;
mod complex;
mod counting;
mod floats;
mod ints;
mod long;
mod math;

use pyp_analyzer::ir::{Binary, Emit, Unary, Value};
use pyp_ufuncs::{DType, Kind};
use rustpython_compiler_core::bytecode::BinaryOperator;

use crate::host::{Doing, Guess};
use crate::lifter::{Flow, Lifter, Stop, raises};
use crate::live::Sample;
use crate::profile::Doubt;
use crate::region::HostOp;
use crate::types::{EXACT, Type};
use crate::value::Val;

impl Lifter<'_> {
    pub(crate) fn binary_operator(&mut self, written: BinaryOperator, a: &Val, b: &Val) -> Flow<Val> {
        let op = out_of_place(written);
        if (a.is_numpy() || b.is_numpy())
            && let Some(result) = self.numpy_operator(op, op != written, a, b)?
        {
            return Ok(result);
        }
        if !self.generic && !a.is_array() && !b.is_array() && !a.is_long() && !b.is_long() {
            if let Some(result) = self.by_power_of_two(op, a, b)? {
                return Ok(result);
            }
            let fast = if a.is_number() && b.is_number() {
                self.arithmetic(op, a, b)?
            } else if op == BinaryOperator::Remainder {
                self.fill_template(&self.peek(1), b)?
            } else {
                self.sequence_operator(op, op != written, a, b)?
            };
            if let Some(result) = fast {
                return Ok(result);
            }
        }
        if let Some(result) = self.long_arithmetic(op, a, b)? {
            return Ok(result);
        }
        if *a == Val::None || *b == Val::None && !a.is_text() {
            return raises();
        }
        let guess = match (a, b) {
            _ if a.is_array() || b.is_array() => Guess::Type(Type::Never),
            _ if a.is_text() => Guess::Type(self.text_type()),
            _ if a.is_opaque() => Guess::From(a.clone(), Sample::Itself),
            _ if b.is_opaque() => Guess::From(b.clone(), Sample::Itself),
            _ => Guess::Type(Type::Never),
        };
        // In place, an object of unknown type may be changed. Native sequences have been dealt with, or are declined.
        let doing = if op != written && !a.is_number() && !a.is_text() && !a.is_numpy() {
            Doing::Once(2)
        } else {
            Doing::Nothing
        };
        self.host(HostOp::Binary(written), &[a.clone(), b.clone()], guess, doing)
    }

    /// `None` if there is no fast form.
    pub(crate) fn arithmetic(&mut self, op: BinaryOperator, a: &Val, b: &Val) -> Flow<Option<Val>> {
        let either = |test: fn(&Val) -> bool| test(a) || test(b);
        if either(|val| matches!(val, Val::Complex(..))) {
            self.complex_arithmetic(op, a, b)
        } else if either(|val| matches!(val, Val::Float(_))) {
            let (Some(x), Some(y)) = (self.as_float(a)?, self.as_float(b)?) else { return Ok(None) };
            Ok(self.float_arithmetic(op, x, y)?.map(Val::Float))
        } else if either(|val| matches!(val, Val::Number { .. })) {
            self.mixed_arithmetic(op, a, b)
        } else {
            self.integer_arithmetic(op, a, b)
        }
    }

    /// Ints within 2**53 add, subtract, multiply and divide as floats do, so most of a mix needs no branch.
    fn mixed_arithmetic(&mut self, op: BinaryOperator, a: &Val, b: &Val) -> Flow<Option<Val>> {
        use BinaryOperator::{Add, Multiply, Subtract, TrueDivide};
        let number = if matches!(a, Val::Number { .. }) { a } else { b };
        if !matches!(op, Add | Subtract | Multiply | TrueDivide) || self.learned(Doubt::Overflow) {
            return Err(Stop::Split(number.clone()));
        }
        let [Some((a_is_int, x)), Some((b_is_int, y))] =
            [self.as_mixed(a, Doubt::Overflow)?, self.as_mixed(b, Doubt::Overflow)?]
        else {
            return Err(Stop::Split(number.clone()));
        };
        let mut value = self.float_arithmetic(op, x, y)?.expect("floats have these");
        if op == TrueDivide {
            return Ok(Some(Val::Float(value)));
        }
        let is_int = self.and(a_is_int, b_is_int);
        let size = self.unary(Unary::FAbs, value);
        let (exact, is_float) = (self.with_float(Binary::FLt, size, EXACT as f64), self.not(is_int));
        let right = self.or(exact, is_float);
        self.guard(right, Doubt::Overflow)?;
        if op == Multiply {
            // No int is a negative zero.
            let unsigned = self.with_float(Binary::FAdd, value, 0.0);
            value = self.select(is_int, unsigned, value);
        }
        Ok(Some(Val::Number { is_int, value }))
    }

    /// Whether it is an int, and its exact value as a float.
    pub(crate) fn as_mixed(&mut self, val: &Val, doubt: Doubt) -> Flow<Option<(Value, Value)>> {
        Ok(match *val {
            Val::Number { is_int, value } => Some((is_int, value)),
            Val::Float(value) => Some((self.bool(false), value)),
            _ if let Some(int) = self.as_int(val)? => {
                let exact = self.between(int, -EXACT, EXACT);
                self.guard(exact, doubt)?;
                Some((self.bool(true), self.unary(Unary::ToFloat, int)))
            }
            _ => None,
        })
    }

    /// `float(val)` of a real number.
    pub(crate) fn as_float(&mut self, val: &Val) -> Flow<Option<Value>> {
        Ok(match *val {
            Val::Float(value) | Val::Number { value, .. } => Some(value),
            Val::Scalar(dtype, x) if dtype.kind() == Kind::Float => Some(x.real()),
            Val::Word(word) => Some(self.unary(Unary::UnsignedToFloat, word)),
            _ => self.as_int(val)?.map(|int| self.unary(Unary::ToFloat, int)),
        })
    }

    /// The value of an int that fits in 64 bits.
    pub(crate) fn as_int(&mut self, val: &Val) -> Flow<Option<Value>> {
        Ok(match *val {
            Val::Int(int) => Some(int),
            Val::Bool(truth) => Some(self.unary(Unary::FromBool, truth)),
            Val::Word(_) | Val::Big(..) if !self.generic => Some(self.compute(val)?),
            _ => None,
        })
    }

    /// The same, for an index or a count, where a mix of ints and floats is looked at one type at a time.
    pub(crate) fn as_index(&mut self, val: &Val) -> Flow<Option<Value>> {
        if let Val::Blend(blend, _, element) = self.resolve(val)
            && blend.dtype.is_integer()
        {
            return Ok(Some(element.real()));
        }
        match self.narrow(val)? {
            number @ Val::Number { .. } => Err(Stop::Split(number)),
            Val::Scalar(DType::UInt64, word) => self.as_int(&Val::Word(word.real())),
            Val::Scalar(dtype, int) if dtype.is_integer() => Ok(Some(int.real())),
            one => self.as_int(&one),
        }
    }

    /// `value`, behind a guard that it is not negative.
    pub(crate) fn natural(&mut self, value: Value, doubt: Doubt) -> Flow<Value> {
        let zero = self.int(0);
        let holds = self.le(zero, value);
        self.guard_value(holds, value, doubt)
    }

    pub(crate) fn unary_operator(&mut self, op: HostOp, val: &Val) -> Flow<Val> {
        let (zero, minus_one) = (Val::Int(self.int(0)), Val::Int(self.int(-1)));
        let fast = match (op, val) {
            _ if self.generic => None,
            _ if val.is_numpy() => self.numpy_unary(op, val)?,
            (_, Val::Number { .. }) => return Err(Stop::Split(val.clone())),
            (HostOp::Positive, Val::Float(_) | Val::Complex(..)) => Some(val.clone()),
            (HostOp::Negative, &Val::Float(x)) => Some(Val::Float(self.change_sign(Unary::FNeg, x))),
            (HostOp::Negative, &Val::Complex(x, y)) => {
                Some(Val::Complex(self.unary(Unary::FNeg, x), self.unary(Unary::FNeg, y)))
            }
            // This one warns.
            (HostOp::Invert, Val::Bool(_)) => return raises(),
            (HostOp::Positive, _) if val.is_integer() => self.integer_arithmetic(BinaryOperator::Add, val, &zero)?,
            (HostOp::Negative, _) if val.is_integer() => {
                self.integer_arithmetic(BinaryOperator::Subtract, &zero, val)?
            }
            (HostOp::Invert, _) if val.is_integer() => self.integer_arithmetic(BinaryOperator::Xor, val, &minus_one)?,
            _ if val.is_opaque() => None,
            _ => return raises(),
        };
        fast.map_or_else(
            || self.host(op, std::slice::from_ref(val), Guess::From(val.clone(), Sample::Itself), Doing::Nothing),
            Ok,
        )
    }

    /// `val.real` or `val.imag`.
    pub(crate) fn part(&mut self, val: &Val, real: bool) -> Flow<Val> {
        Ok(match *val {
            Val::Complex(x, y) => {
                let part = if real { x } else { y };
                Val::Float(self.renewed(part, part))
            }
            Val::Bool(truth) if real => Val::Int(self.unary(Unary::FromBool, truth)),
            _ if real => val.clone(),
            Val::Float(_) => Val::Float(self.float(0.0)),
            Val::Number { is_int, .. } => Val::Number { is_int, value: self.float(0.0) },
            _ => Val::Int(self.int(0)),
        })
    }
}

pub fn out_of_place(op: BinaryOperator) -> BinaryOperator {
    let number = u32::from(op);
    let in_place = u32::from(BinaryOperator::InplaceAdd)..=u32::from(BinaryOperator::InplaceXor);
    if in_place.contains(&number) { BinaryOperator::try_from(number - in_place.start()).unwrap_or(op) } else { op }
}
