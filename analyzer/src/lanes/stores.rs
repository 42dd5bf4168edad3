//! Makes one store of those that the arms of a branch end in, if all name the same element.
//!
//! `if c: out[i] = x` with `else: out[i] = y` then needs no mask, which without AVX-512 is a branch for each lane.

use crate::cfg::Cfg;
use crate::ir::{Block, Cursor, Emit, Func, Inst, Op, Ty, Value};

/// Addresses with more levels than this are not followed.
const DEPTH: u32 = 12;

pub fn merge(func: &mut Func) {
    let mut cfg = Cfg::new(func);
    for join in cfg.order.clone() {
        while merge_last(func, &cfg, join).is_some() {
            cfg = Cfg::new(func);
        }
    }
}

fn merge_last(func: &mut Func, cfg: &Cfg, join: Block) -> Option<()> {
    let arms = &cfg.preds[join];
    (arms.len() > 1 && cfg.loop_at(join).is_none()).then_some(())?;
    let last = |&arm: &Block| func.blocks[arm].insts.iter().copied().rfind(|&it| !func[it].op.is_pure());
    let stores: Vec<_> = arms.iter().map(last).collect::<Option<_>>()?;
    let Inst { op: op @ Op::Store(..), args, .. } = func[stores[0]].clone() else { return None };
    let is_there = |value: Value| cfg.dominates(cfg.home(value), join);
    let is_alike = |&other: &Value| {
        func[other].op == op && (0..2).all(|at| is_same(func, args[at], func[other].args[at], &is_there, DEPTH))
    };
    stores.iter().all(is_alike).then_some(())?;

    let stored = func.new_param(join, func[args[2]].ty, false);
    for (&arm, store) in arms.iter().zip(stores) {
        let value = func[store].args[2];
        func.blocks[arm].insts.retain(|&it| it != store);
        func.jump_args_mut(arm).push(value);
    }
    let later = std::mem::take(&mut func.blocks[join].insts);
    let mut at = Cursor::new(func, join);
    let [column, index] = [args[0], args[1]].map(|it| compute_again(&mut at, it, &is_there));
    at.emit(op, &[column, index, stored], Ty::Unit);
    func.blocks[join].insts.extend(later);
    Some(())
}

/// Whether both come by the same arithmetic from values that are there at the join.
fn is_same(func: &Func, a: Value, b: Value, is_there: &impl Fn(Value) -> bool, depth: u32) -> bool {
    let (a, b) = (func.plain(a), func.plain(b));
    if is_there(a) {
        return a == b;
    }
    let op = unchecked(func[a].op);
    depth > 0
        && matches!(op, Op::Unary(_) | Op::Binary(_) | Op::Select)
        && op == unchecked(func[b].op)
        && func[a].args.iter().zip(&func[b].args).all(|(&a, &b)| is_same(func, a, b, is_there, depth - 1))
}

/// The checks stay in the arms, which have passed them. So nothing may move this above the join.
fn compute_again(at: &mut Cursor<'_>, value: Value, is_there: &impl Fn(Value) -> bool) -> Value {
    let value = at.func.plain(value);
    if is_there(value) {
        return value;
    }
    let Inst { op, args, ty, .. } = at.func[value].clone();
    let args: Vec<_> = args.iter().map(|&arg| compute_again(at, arg, is_there)).collect();
    at.emit(unchecked(op), &args, ty)
}

fn unchecked(op: Op) -> Op {
    if let Op::Checked(op, _) = op { Op::Binary(op) } else { op }
}
