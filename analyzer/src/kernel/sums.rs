//! Takes the guard that a running sum is finite off the sum, so that the sum can be folded in order afterwards.
//!
//! It cannot overflow if it starts well below the largest float and its terms are far smaller, so those are checked.

use super::carried::Uses;
use super::extract::FAIL;
use crate::cfg::Cfg;
use crate::ir::{Binary, Cursor, Emit, Func, Op, Ty, Unary, Value};
use crate::passes::finite;

/// The limits for the start and for a term, in double and in single precision. A strip has far fewer than 10¹³ terms.
const DOUBLE: [f64; 2] = [1e307, 1e290];
const SINGLE: [f64; 2] = [1e37, 1e24];

pub fn run(func: &mut Func) {
    let cfg = Cfg::new(func);
    let Some(nest) = cfg.loops.first() else { return };
    let uses = Uses::new(func, nest);
    let variables = func.blocks[nest.header].params.iter().copied().zip(func.jump_args(nest.preheader()).to_vec());
    for (sum, start) in variables.filter(|&(sum, _)| func[sum].ty == Ty::Float).collect::<Vec<_>>() {
        let members = uses.closure(sum, |_, user| func[user].ty == Ty::Float);
        let is_member = |value: &Value| members.contains(value);
        let only_adds = |&value: &Value| match (func[value].op, &func[value].args[..]) {
            (Op::Param, _) => {
                cfg.sources(func, value).all(|source| is_member(&source) || value == sum && source == start)
            }
            (Op::Select, [_, yes, no]) => is_member(yes) && is_member(no),
            (Op::Binary(Binary::FAdd | Binary::FSub), [a, b]) => is_member(a) != is_member(b),
            (op, _) => op == Op::Unary(Unary::Single),
        };
        let is_its_guard =
            |&value: &Value| finite::guarded(func, value).is_some_and(|(checked, _)| is_member(&checked));
        let guards: Vec<_> = nest.insts(func).filter(is_its_guard).collect();
        if guards.is_empty() || !members.iter().all(only_adds) {
            continue;
        }
        let is_single = members.iter().any(|&member| func[member].op == Op::Unary(Unary::Single));
        let [most, most_of_a_term] = if is_single { SINGLE } else { DOUBLE };
        let terms = members.iter().filter(|&&member| matches!(func[member].op, Op::Binary(_))).map(|&add| {
            let term = func[add].args.iter().copied().find(|arg| !is_member(arg)).expect("one operand is the term");
            (cfg.home(add), term, most_of_a_term)
        });
        let checks: Vec<_> = terms.chain([(nest.preheader(), start, most)]).collect();
        for guard in guards {
            func.blocks[cfg.home(guard)].insts.retain(|&value| value != guard);
        }
        let fail = func.exits.push(FAIL);
        for (block, value, limit) in checks {
            let mut at = Cursor::new(func, block);
            let size = at.unary(Unary::FAbs, value);
            let modest = at.with_float(Binary::FLt, size, limit);
            at.emit(Op::Guard(fail), &[modest], Ty::Unit);
        }
    }
}
