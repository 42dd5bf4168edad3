//! Ints of any size.
//!
//! Such an int is a union of an `Int` and a [`Val::Huge`]. The operations here take it whole, with a branch for values
//! that are both small. Any other splits it, and then gets the huge one as an object of the VM.

use std::rc::Rc;

use pyp_analyzer::ir::long::LongOp;
use pyp_analyzer::ir::{Binary, Class, Emit, End, Op, SeqOp, Ty, Unary, Value};
use rustpython_compiler_core::bytecode::BinaryOperator;

use super::ints::bitwise;
use crate::builtin::Builtin;
use crate::lifter::{Flow, Lifter, Stop};
use crate::live::Look;
use crate::profile::Doubt;
use crate::value::{BigOp, Val};

/// As [`LongOp`] takes an operand.
type Long = [Value; 2];

impl Val {
    /// Whether it is an int that may be huge.
    pub(crate) fn is_long(&self) -> bool {
        let is_huge = |one: &Val| matches!(one, Val::Huge(_));
        matches!(self, Val::Union(_, all) if all.iter().any(is_huge) && all.iter().all(|it| is_huge(it) || it.is_integer()))
    }
}

impl Lifter<'_> {
    /// Whether they are all ints, and one may be huge.
    pub(crate) fn are_long(&mut self, all: &[Val]) -> bool {
        all.iter().any(Val::is_long) && all.iter().all(|val| self.is_any_int(val))
    }

    pub(crate) fn is_any_int(&mut self, val: &Val) -> bool {
        match *val {
            Val::Entry(path) => matches!(self.glance(path), Look::Power(_)),
            _ => val.is_integer() || val.is_long(),
        }
    }

    /// `None` if there is no fast form.
    pub(crate) fn long_arithmetic(&mut self, op: BinaryOperator, a: &Val, b: &Val) -> Flow<Option<Val>> {
        // Two bools give a bool.
        let may_be_bool = |val: &Val| match val {
            Val::Union(_, all) => all.iter().any(|it| matches!(it, Val::Bool(_))),
            _ => matches!(val, Val::Bool(_)),
        };
        let is_int = self.is_any_int(a) && self.is_any_int(b) && !(may_be_bool(a) && may_be_bool(b));
        if !is_int || routine(op).is_none() || self.learned(Doubt::Huge) {
            return [a, b].into_iter().find(|it| it.is_long()).map_or(Ok(None), |it| Err(Stop::Split(it.clone())));
        }
        let (x, y) = (self.as_long(a)?, self.as_long(b)?);
        let result = self.operate(op, x, y)?;
        let is_mask = |val: &Val| matches!(*val, Val::Int(it) if self.func.int_constant(it).is_some_and(|it| it >= 0));
        let is_small = match op {
            BinaryOperator::Remainder => matches!(b, Val::Int(_)),
            BinaryOperator::And => is_mask(a) || is_mask(b),
            _ => false,
        };
        Ok(Some(if is_small { Val::Int(result[0]) } else { self.long_value(result) }))
    }

    /// A number that compares with 0 as `a` does with `b`.
    pub(crate) fn long_order(&mut self, a: &Val, b: &Val) -> Flow<Value> {
        let (x, y) = (self.as_long(a)?, self.as_long(b)?);
        let are_small = self.are_small(&[x, y]);
        let quick = |this: &mut Self| {
            let (less, more) = (this.lt(x[0], y[0]), this.lt(y[0], x[0]));
            let [less, more] = [less, more].map(|it| this.unary(Unary::FromBool, it));
            [this.sub(more, less)]
        };
        let [order] = self.either(are_small, quick, |this| Ok([this.long_op(LongOp::Compare, &[x, y].concat())]))?;
        Ok(order)
    }

    /// `None` if there is no fast form.
    pub(crate) fn long_builtin(&mut self, builtin: Builtin, args: &[Val]) -> Flow<Option<Val>> {
        let zero = Val::Int(self.int(0));
        Ok(match (builtin, args) {
            (Builtin::Int, [only]) if matches!(only, Val::Union(_, all) if !all.iter().any(|it| matches!(it, Val::Bool(_)))) => {
                Some(only.clone())
            }
            (Builtin::BitLength, [only]) => {
                let operand = self.as_long(only)?;
                Some(Val::Int(self.long_op(LongOp::BitLength, &operand)))
            }
            (Builtin::Abs, [only]) => {
                let (order, operand, zero) = (self.long_order(only, &zero)?, self.as_long(only)?, self.as_long(&zero)?);
                let is_natural = self.le(zero[0], order);
                let size =
                    self.either(is_natural, |_| operand, |this| this.operate(BinaryOperator::Subtract, zero, operand))?;
                Some(self.long_value(size))
            }
            (Builtin::Pow, [a, b]) => self.long_arithmetic(BinaryOperator::Power, a, b)?,
            (Builtin::Divmod, [a, b]) => {
                let quotient = self.long_arithmetic(BinaryOperator::FloorDivide, a, b)?;
                quotient.zip(self.long_arithmetic(BinaryOperator::Remainder, a, b)?).map(|(q, r)| Val::tuple([q, r]))
            }
            _ => None,
        })
    }

    pub(super) fn long_value(&mut self, [small, huge]: Long) -> Val {
        let nothing = self.zero(Ty::Ref);
        let is_huge = self.binary(Binary::Ne, huge, nothing);
        Val::Union(self.unary(Unary::FromBool, is_huge), Rc::new([Val::Int(small), Val::Huge(huge)]))
    }

    pub(super) fn as_long(&mut self, val: &Val) -> Flow<Long> {
        let (zero, nothing) = (self.int(0), self.zero(Ty::Ref));
        Ok(match *val {
            Val::Int(int) => [int, nothing],
            Val::Bool(truth) => [self.unary(Unary::FromBool, truth), nothing],
            Val::Huge(huge) => [zero, huge],
            Val::Word(bits) => {
                let fits = self.le(zero, bits);
                self.either(fits, |_| [bits, nothing], |this| Ok([zero, this.long_op(LongOp::FromWord, &[bits])]))?
            }
            Val::Big(op, ref operands) => {
                let (x, y) = (self.as_long(&operands[0])?, self.as_long(&operands[1])?);
                self.operate(operator(op), x, y)?
            }
            // An alternative that is not in use is zero, or the reference to nothing.
            Val::Union(_, ref all) => {
                let mut either = [zero, nothing];
                for one in all.iter() {
                    let [small, huge] = self.as_long(one)?;
                    let is_other = self.eq(huge, nothing);
                    either = [
                        self.or(either[0], small),
                        if either[1] == nothing { huge } else { self.select(is_other, either[1], huge) },
                    ];
                }
                either
            }
            Val::Entry(path) => {
                self.look(path);
                let unboxed = self.unbox(path);
                if !unboxed.is_long() {
                    return crate::lifter::unsupported("an int of several types");
                }
                self.as_long(&unboxed)?
            }
            _ => unreachable!("{val:?} is no int"),
        })
    }

    fn operate(&mut self, op: BinaryOperator, x: Long, y: Long) -> Flow<Long> {
        use BinaryOperator::*;
        let ([a, b], zero, nothing) = ([x[0], y[0]], self.int(0), self.zero(Ty::Ref));
        let machine = [(Add, Binary::Add), (Subtract, Binary::Sub), (Multiply, Binary::Mul)];
        let checked = machine.into_iter().find(|&(it, _)| it == op).map(|(_, machine)| machine);
        let fits = match (op, checked) {
            (_, Some(machine)) => {
                let overflows = self.binary(machine.overflow_test(), a, b);
                self.not(overflows)
            }
            (FloorDivide | Remainder, _) => self.lt(zero, b),
            (Rshift, _) => self.between(b, 0, 63),
            _ => self.bool(matches!(op, And | Or | Xor)),
        };
        let are_small = self.are_small(&[x, y]);
        let is_quick = self.and(are_small, fits);
        // These are harmless whatever the operands, since they may be computed ahead of the test.
        let quick = |this: &mut Self| {
            let (machine, b) = match op {
                FloorDivide => (Binary::FloorDiv, this.with_int(Binary::Max, b, 1)),
                Remainder => (Binary::FloorMod, this.with_int(Binary::Max, b, 1)),
                Rshift => (Binary::Shr, this.with_int(Binary::And, b, 63)),
                _ => (checked.unwrap_or(bitwise(op)), b),
            };
            [this.binary(machine, a, b), nothing]
        };
        self.ensure_checkpoint();
        self.either(is_quick, quick, |this| {
            let made = this.long_op(routine(op).expect("it has one"), &[x, y].concat());
            let exists = this.binary(Binary::Ne, made, nothing);
            this.require(exists, Doubt::Huge);
            let small = this.long_op(LongOp::Small, &[made]);
            let is_huge = this.with_int(Binary::Eq, small, i64::MIN);
            Ok([this.select(is_huge, zero, small), this.select(is_huge, made, nothing)])
        })
    }

    fn are_small(&mut self, all: &[Long]) -> Value {
        let nothing = self.zero(Ty::Ref);
        all.iter().fold(self.bool(true), |so_far, &[_, huge]| {
            let is_small = self.eq(huge, nothing);
            self.and(so_far, is_small)
        })
    }

    fn long_op(&mut self, op: LongOp, operands: &[Value]) -> Value {
        // Like strings, these are never written, so they need no class of their own.
        self.emit(Op::Seq(SeqOp::Long(op), Class::TEXT), operands, op.result())
    }

    /// The values of `yes` if `condition` holds, and else those of `no`.
    fn either<const N: usize>(
        &mut self,
        condition: Value,
        yes: impl FnOnce(&mut Self) -> [Value; N],
        no: impl FnOnce(&mut Self) -> Flow<[Value; N]>,
    ) -> Flow<[Value; N]> {
        let ((first, second), join) = (self.branch(condition), self.func.new_block());
        self.block = first;
        let values = yes(self);
        self.end(End::Jump(join, values.to_vec()));
        self.block = second;
        let others = no(self)?;
        self.end(End::Jump(join, others.to_vec()));
        self.block = join;
        Ok(values.map(|value| self.func.new_param(join, self.func[value].ty, false)))
    }
}

fn routine(op: BinaryOperator) -> Option<LongOp> {
    Some(match op {
        BinaryOperator::Add => LongOp::Add,
        BinaryOperator::Subtract => LongOp::Sub,
        BinaryOperator::Multiply => LongOp::Mul,
        BinaryOperator::FloorDivide => LongOp::FloorDiv,
        BinaryOperator::Remainder => LongOp::FloorMod,
        BinaryOperator::And => LongOp::And,
        BinaryOperator::Or => LongOp::Or,
        BinaryOperator::Xor => LongOp::Xor,
        BinaryOperator::Lshift => LongOp::Shl,
        BinaryOperator::Rshift => LongOp::Shr,
        BinaryOperator::Power => LongOp::Pow,
        _ => return None,
    })
}

fn operator(op: BigOp) -> BinaryOperator {
    match op {
        BigOp::Add => BinaryOperator::Add,
        BigOp::Sub => BinaryOperator::Subtract,
        BigOp::Mul => BinaryOperator::Multiply,
        BigOp::Shl => BinaryOperator::Lshift,
        BigOp::And => BinaryOperator::And,
        BigOp::Or => BinaryOperator::Or,
        BigOp::Xor => BinaryOperator::Xor,
    }
}
