//! Which operations a thread can do, and the simpler ones that stand in for some.
//!
//! A thread goes on after a guard has failed, since a way out of a loop costs more than the rest of its body. So no
//! value needs to stay behind its guard.

use rustc_hash::FxHashMap;

use super::Refusal;
use crate::approximations;
use crate::ir::{Binary, Cursor, Emit, Exit, Func, Inst, Math, Op, Ty, Unary, Value};
use crate::kernel::Kernel;

pub fn check(kernel: &Kernel) -> Result<(), Refusal> {
    let func = &kernel.body;
    for inst in func.blocks.values().flat_map(|block| &block.insts).map(|&value| &func[value]) {
        match inst.op {
            Op::Patch(Math::Identify | Math::Ratio) => {}
            Op::Math(routine) | Op::Patch(routine) if approximations::has(routine) => {
                func.fast_math.then_some(()).ok_or(Refusal::Inexact(approximations::plain(routine)))?;
            }
            Op::Math(routine) | Op::Patch(routine) => {
                use Math::{Fmod, Gcd, IntPow, Isqrt, MulAddMod, PowMod};
                let is_exact = matches!(routine, Fmod | MulAddMod | PowMod | IntPow | Gcd | Isqrt);
                is_exact.then_some(()).ok_or(Refusal::Routine(routine))?;
            }
            Op::Store(..) if func[inst.args[2]].ty == Ty::Ref => return Err(Refusal::StoresReference),
            Op::Append(_) if is_log(func, inst.args[0], kernel.arguments) => {}
            Op::Invoke(_) | Op::Returned(_) | Op::Helpers | Op::IsOwn => return Err(Refusal::Recursion),
            Op::Origin | Op::Kind => return Err(Refusal::Objects),
            Op::Unary(_) | Op::Binary(_) | Op::Select | Op::Fma | Op::Checked(..) | Op::Guard(_) | Op::Poll(_) => {}
            Op::Within(..) | Op::Below | Op::Len(_) | Op::Column(..) | Op::Load(..) | Op::Store(..) => {}
            _ => return Err(Refusal::Sequences),
        }
    }
    Ok(())
}

fn is_log(func: &Func, seq: Value, arguments: usize) -> bool {
    matches!(func[seq].op, Op::Input(word) if word as usize >= arguments)
}

/// Removes polls, the bounds on logs, and whatever only says something about its operand.
pub fn strip(func: &mut Func, arguments: usize) {
    rewrite(func, |at, inst| match inst.op {
        Op::Poll(_) => Some(at.int(0)),
        Op::Len(_) if is_log(at.func, inst.args[0], arguments) => Some(at.int(0)),
        Op::Guard(exit) if inst.args.len() == 2 => {
            require(at, inst.args[0], exit);
            inst.forwarded()
        }
        _ => inst.forwarded(),
    });
}

/// Spells out checked arithmetic, and the routines that have approximations.
pub fn lower(func: &mut Func, fail: Exit, fuses: bool) {
    rewrite(func, |at, inst| match (inst.op, &inst.args[..]) {
        (Op::Checked(op, _), &[a, b]) => Some(checked(at, op, a, b, fail)),
        // Only the CPU can give a NaN its identity.
        (Op::Patch(Math::Identify | Math::Ratio), &[exact, shortcut, ..]) => {
            require(at, exact, fail);
            Some(shortcut)
        }
        // Its shortcut needs a fused multiply-add, whose imitation has a narrower range.
        (Op::Patch(Math::Fmod), &[_, _, x, y]) if !fuses => Some(at.emit(Op::Math(Math::Fmod), &[x, y], Ty::Float)),
        // A square or a square root. The root is not `pow`'s for minus infinity, and keeps the sign of zero.
        (Op::Patch(Math::Pow), &[_, shortcut, x, _]) => {
            let applies = at.with_float(Binary::FNe, x, f64::NEG_INFINITY);
            require(at, applies, fail);
            Some(at.unary(Unary::FAbs, shortcut))
        }
        (Op::Patch(routine), &[exact, shortcut, ref operands @ ..]) => {
            let (applies, value) = approximations::emit(at, routine, operands, fuses)?;
            let either = at.or(exact, applies);
            require(at, either, fail);
            Some(at.select(exact, shortcut, value))
        }
        (Op::Math(routine), operands) => {
            let (applies, value) = approximations::emit(at, routine, operands, fuses)?;
            require(at, applies, fail);
            Some(value)
        }
        _ => None,
    });
}

pub fn checked(at: &mut Cursor<'_>, op: Binary, a: Value, b: Value, fail: Exit) -> Value {
    let overflows = at.binary(op.overflow_test(), a, b);
    let fits = at.not(overflows);
    require(at, fits, fail);
    at.binary(op, a, b)
}

pub fn require(at: &mut Cursor<'_>, condition: Value, exit: Exit) {
    at.emit(Op::Guard(exit), &[condition], Ty::Unit);
}

/// Replaces each instruction for which `replace` gives a value, with what that has emitted.
pub fn rewrite(func: &mut Func, mut replace: impl FnMut(&mut Cursor<'_>, &Inst) -> Option<Value>) {
    let mut replacements = FxHashMap::default();
    for block in crate::cfg::reverse_postorder(func) {
        for value in std::mem::take(&mut func.blocks[block].insts) {
            let inst = func[value].clone();
            match replace(&mut Cursor::new(func, block), &inst) {
                Some(replacement) => drop(replacements.insert(value, replacement)),
                None => func.blocks[block].insts.push(value),
            }
        }
    }
    func.replace_uses(&replacements);
}
