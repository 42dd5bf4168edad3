//! Simplifies one instruction by looking at its operands.
//!
//! Float operations are folded only when the result is the same in every bit, so `x + 0.0` and `x * 1.0` stay.

use crate::ir::{Binary, Func, Inst, Op, Ty, Unary, Value};

/// A value that `inst` always equals. Otherwise `inst` may have been rewritten to a cheaper form.
pub fn simplify(func: &mut Func, inst: &mut Inst) -> Option<Value> {
    match inst.op {
        Op::Unary(op) => unary(func, op, inst),
        Op::Binary(op) => binary(func, op, inst),
        Op::Checked(op, _) => checked(func, op, inst),
        Op::Select => select(func, inst),
        Op::Patch(_) => (func.constant(inst.args[0]) == Some(1)).then_some(inst.args[1]),
        Op::Guard(_) => (func.constant(inst.args[0]) == Some(1)).then(|| inst.args[inst.args.len() - 1]),
        Op::Any => (!func[inst.args[0]].wide).then_some(inst.args[0]),
        _ => None,
    }
}

/// `x` for `x == x ? x : x + x`, which only makes a NaN quiet. Arithmetic and comparisons cannot tell them apart.
fn before_quieting(func: &Func, value: Value) -> Value {
    let (Op::Select, &[test, x, quiet]) = (func[value].op, &func[value].args[..]) else { return value };
    let is = |value: Value, op| func[value].op == Op::Binary(op) && func[value].args[..] == [x, x];
    if is(test, Binary::FEq) && is(quiet, Binary::FAdd) { x } else { value }
}

fn unary(func: &mut Func, op: Unary, inst: &Inst) -> Option<Value> {
    let operand = &func[inst.args[0]];
    if op == Unary::Not && operand.op == inst.op {
        return Some(operand.args[0]);
    }
    let is_narrow = match operand.op {
        Op::Unary(Unary::Single) => op == Unary::Single,
        Op::Unary(Unary::Half) => matches!(op, Unary::Single | Unary::Half),
        _ => false,
    };
    if is_narrow {
        return Some(inst.args[0]);
    }
    let bits = func.constant(inst.args[0])?;
    Some(func.floating(Op::Const(evaluate_unary(op, bits)), inst.ty))
}

/// The operation on a word.
#[inline(always)]
pub fn evaluate_unary(op: Unary, bits: u64) -> u64 {
    let x = f64::from_bits(bits);
    match op {
        Unary::Not => bits ^ 1,
        Unary::FromBool | Unary::Bits | Unary::FromBits => bits,
        Unary::CountOnes => bits.count_ones().into(),
        Unary::LeadingZeros => bits.leading_zeros().into(),
        Unary::ToFloat => (bits.cast_signed() as f64).to_bits(),
        Unary::UnsignedToFloat => (bits as f64).to_bits(),
        Unary::ToInt => (x as i64).cast_unsigned(),
        Unary::FNeg => (-x).to_bits(),
        Unary::FAbs => x.abs().to_bits(),
        Unary::Sqrt => x.sqrt().to_bits(),
        Unary::Floor => x.floor().to_bits(),
        Unary::Ceil => x.ceil().to_bits(),
        Unary::Nearest => x.round_ties_even().to_bits(),
        Unary::Trunc => x.trunc().to_bits(),
        Unary::Single => f64::from(x as f32).to_bits(),
        Unary::Half => nearest_half(x).to_bits(),
        Unary::IsFinite => x.is_finite().into(),
    }
}

/// Adding a power of two that is 42 bits larger leaves 11 bits of the number.
#[inline(always)]
fn nearest_half(x: f64) -> f64 {
    let exponent = (x.abs().to_bits() >> 52).clamp(1023 - 14, 1023 + 16);
    let large = f64::from_bits((exponent + 42) << 52);
    let size = (x.abs() + large) - large;
    (if size > 65504.0 { f64::INFINITY } else { size }).copysign(x)
}

fn binary(func: &mut Func, op: Binary, inst: &mut Inst) -> Option<Value> {
    use Binary::*;
    if op.commutes() && func.constant(inst.args[0]).is_some() {
        inst.args.swap(0, 1);
    }
    if matches!(op, FAdd | FSub | FMul | FDiv | FEq | FNe | FLt | FLe) {
        inst.args.iter_mut().for_each(|arg| *arg = before_quieting(func, *arg));
    }
    let (a, b, ty) = (inst.args[0], inst.args[1], inst.ty);
    if let (Some(x), Some(y)) = (func.constant(a), func.constant(b)) {
        return evaluate(op, x, y).map(|bits| func.floating(Op::Const(bits), ty));
    }
    if a == b {
        match op {
            And | Or | Min | Max => return Some(a),
            Sub | Xor | Ne | Lt | ULt => return Some(func.floating(Op::Const(0), ty)),
            Eq | Le => return Some(func.floating(Op::Const(1), ty)),
            _ => {}
        }
    }
    let y = func.constant(b)?;
    let all_ones = if ty == Ty::Bool { 1 } else { u64::MAX };
    let (cheaper, operand) = match op {
        Add | Sub | Or | Xor | Shl | Shr | UShr if y == 0 => return Some(a),
        Mul | FloorDiv | UDiv if y == 1 => return Some(a),
        Mul | And if y == 0 => return Some(b),
        And if y == all_ones => return Some(a),
        Or if y == all_ones => return Some(b),
        FloorDiv if y.is_power_of_two() && y < 1 << 63 => (Shr, y.trailing_zeros().into()),
        UDiv if y.is_power_of_two() => (UShr, y.trailing_zeros().into()),
        FloorMod | URem if y.is_power_of_two() && y < 1 << 63 => (And, y - 1),
        // The reciprocal of a power of two is exact.
        FDiv if y << 12 == 0 && f64::from_bits(y).is_normal() && f64::from_bits(y).recip().is_normal() => {
            (FMul, f64::from_bits(y).recip().to_bits())
        }
        _ => return None,
    };
    inst.op = Op::Binary(cheaper);
    inst.args[1] = func.floating(Op::Const(operand), ty);
    None
}

fn checked(func: &mut Func, op: Binary, inst: &mut Inst) -> Option<Value> {
    if op.commutes() && func.constant(inst.args[0]).is_some() {
        inst.args.swap(0, 1);
    }
    let y = func.int_constant(inst.args[1])?;
    if y == i64::from(op == Binary::Mul) {
        return Some(inst.args[0]);
    }
    let x = func.int_constant(inst.args[0])?;
    let result = match op {
        Binary::Add => x.checked_add(y),
        Binary::Sub => x.checked_sub(y),
        _ => x.checked_mul(y),
    };
    Some(func.floating(Op::Const(result?.cast_unsigned()), Ty::Int))
}

fn select(func: &Func, inst: &mut Inst) -> Option<Value> {
    if func[inst.args[0]].op == Op::Unary(Unary::Not) {
        inst.args = [func[inst.args[0]].args[0], inst.args[2], inst.args[1]].into();
    }
    let [condition, yes, no] = inst.args[..] else { return None };
    match func.constant(condition) {
        Some(bit) => Some(if bit == 1 { yes } else { no }),
        None if yes == no => Some(yes),
        None if inst.ty == Ty::Bool && (func.constant(yes), func.constant(no)) == (Some(1), Some(0)) => Some(condition),
        None => None,
    }
}

/// The operation on two words, or `None` for a division that has no result.
#[inline(always)]
pub fn evaluate(op: Binary, a: u64, b: u64) -> Option<u64> {
    use Binary::*;
    let (i, j, x, y) = (a.cast_signed(), b.cast_signed(), f64::from_bits(a), f64::from_bits(b));
    let floor_div = || Some(i.checked_div(j)? - i64::from(i % j != 0 && (i < 0) != (j < 0)));
    Some(match op {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        FloorDiv => floor_div()?.cast_unsigned(),
        FloorMod => i.wrapping_sub(floor_div()?.wrapping_mul(j)).cast_unsigned(),
        Div => i.checked_div(j)?.cast_unsigned(),
        UDiv => a.checked_div(b)?,
        URem => a.checked_rem(b)?,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl => a << (b & 63),
        Shr => (i >> (b & 63)).cast_unsigned(),
        UShr => a >> (b & 63),
        Min => i.min(j).cast_unsigned(),
        Max => i.max(j).cast_unsigned(),
        Eq => (a == b).into(),
        Ne => (a != b).into(),
        Lt => (i < j).into(),
        Le => (i <= j).into(),
        ULt => (a < b).into(),
        AddOverflows => i.checked_add(j).is_none().into(),
        SubOverflows => i.checked_sub(j).is_none().into(),
        MulOverflows => i.checked_mul(j).is_none().into(),
        FAdd => (x + y).to_bits(),
        FSub => (x - y).to_bits(),
        FMul => (x * y).to_bits(),
        FDiv => (x / y).to_bits(),
        CopySign => x.copysign(y).to_bits(),
        FEq => (x == y).into(),
        FNe => (x != y).into(),
        FLt => (x < y).into(),
        FLe => (x <= y).into(),
    })
}
