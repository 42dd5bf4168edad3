//! Takes the branch out of a merge: `if a[i] <= b[j]: out.append(a[i]); i += 1`, or else the same with `b` and `j`.
//!
//! No predictor can learn such a test. Both arms end up as one append or store of a chosen value. This is only for
//! helpers, where it does not matter which of two guards fails first.

use crate::cfg::Cfg;
use crate::cost;
use crate::ir::{Binary, Block, Cursor, Emit, End, Func, Op, Ty, Unary, Value};

/// The most work, in cycles, that an arm may have besides its effect.
const SHORT: f64 = 6.0;

pub fn run(func: &mut Func) {
    let cfg = Cfg::new(func);
    let mut changed = false;
    for &block in cfg.order.iter().filter(|&&block| cfg.depth(block) > 0) {
        changed |= convert(func, &cfg, block).is_some();
    }
    if changed {
        super::tidy(func);
    }
}

fn convert(func: &mut Func, cfg: &Cfg, block: Block) -> Option<()> {
    let End::Branch(condition, yes, no) = func.blocks[block].end else { return None };
    let (End::Jump(join, if_yes), End::Jump(other, if_no)) =
        (func.blocks[yes].end.clone(), func.blocks[no].end.clone())
    else {
        return None;
    };
    let orders = matches!(func[condition].op, Op::Binary(Binary::Lt | Binary::Le | Binary::FLt | Binary::FLe));
    if join != other || !orders || !func[condition].args.iter().all(|&arg| matches!(func[arg].op, Op::Load(..))) {
        return None;
    }
    let (first, second) = (Arm::of(func, cfg, block, yes)?, Arm::of(func, cfg, block, no)?);
    let (a, b) = (func[first.effect].clone(), func[second.effect].clone());
    let tests = |arm: &Arm| arm.guards.iter().map(|&guard| func[guard].args.clone()).collect::<Vec<_>>();
    if a.op != b.op || a.args[0] != b.args[0] || !first.guards.is_empty() && tests(&first) != tests(&second) {
        return None;
    }
    if first.guards.len() != second.guards.len() {
        return None;
    }
    for &value in first.rest.iter().chain(&second.rest) {
        if let Op::Checked(op, _) = func[value].op {
            func.values[value].op = Op::Binary(op);
        }
    }
    func.blocks[block].insts.extend([first.guards, second.guards, first.rest, second.rest].concat());
    [yes, no].into_iter().for_each(|arm| func.blocks[arm].insts.clear());
    let mut at = Cursor::new(func, block);
    let args: Vec<_> = a.args.iter().zip(&b.args).map(|(&x, &y)| choose(&mut at, condition, x, y)).collect();
    at.emit(a.op, &args, a.ty);
    let args = if_yes.into_iter().zip(if_no).map(|(x, y)| choose(&mut at, condition, x, y)).collect();
    at.end(End::Jump(join, args));
    Some(())
}

struct Arm {
    effect: Value,
    /// They test what was computed before the branch.
    guards: Vec<Value>,
    /// What is harmless on either path.
    rest: Vec<Value>,
}

impl Arm {
    fn of(func: &Func, cfg: &Cfg, branch: Block, arm: Block) -> Option<Arm> {
        let (mut effects, mut guards, mut rest) = (Vec::new(), Vec::new(), Vec::new());
        for &value in &func.blocks[arm].insts {
            let inst = &func[value];
            match inst.op {
                Op::Append(_) | Op::Store(..) => effects.push(value),
                Op::Guard(_) if inst.args.iter().all(|&arg| cfg.home(arg) != arm) => guards.push(value),
                Op::Checked(Binary::Add, _) if steps_an_index(func, cfg, branch, &inst.args) => rest.push(value),
                op if op.is_pure() && !matches!(op, Op::Binary(op) if op.divides()) => rest.push(value),
                _ => return None,
            }
        }
        let is_short = rest.iter().map(|&value| cost::cycles(func[value].op)).sum::<f64>() <= SHORT;
        (effects.len() == 1 && is_short).then(|| Arm { effect: effects[0], guards, rest })
    }
}

/// Whether this adds 1 to a number that has been found to be below a length, so that it cannot overflow.
fn steps_an_index(func: &Func, cfg: &Cfg, block: Block, args: &[Value]) -> bool {
    let bounds_it = |&value: &Value| {
        let is_guard = matches!(func[value].op, Op::Guard(_));
        func[value].args.first().is_some_and(|&test| {
            let test = &func[test];
            is_guard
                && test.op == Op::Binary(Binary::ULt)
                && func.plain(test.args[0]) == func.plain(args[0])
                && matches!(func[test.args[1]].op, Op::Len(_))
        })
    };
    let above = cfg.order.iter().filter(|&&above| cfg.dominates(above, block));
    func.int_constant(args[1]) == Some(1) && above.flat_map(|&above| &func.blocks[above].insts).any(bounds_it)
}

/// Floats are chosen as integers, since Cranelift would branch.
fn choose(at: &mut Cursor<'_>, condition: Value, yes: Value, no: Value) -> Value {
    if at.func[yes].ty != Ty::Float || yes == no {
        return at.select(condition, yes, no);
    }
    let [yes, no] = [yes, no].map(|value| at.unary(Unary::Bits, value));
    let bits = at.select(condition, yes, no);
    at.unary(Unary::FromBits, bits)
}
