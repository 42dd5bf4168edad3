//! Gives the ranges pass more to go on in a helper, whose short loops are bound by their branches.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;

use super::ranges::Ranges;
use crate::cfg::Cfg;
use crate::ir::{Binary, Cursor, Emit, ExitData, Func, Op, Ty, Value};

/// The sum of a few integers within this of zero cannot overflow.
const MODEST: i64 = 1 << 60;

/// `may_guess` says whether a guard with that cause may be made stricter.
pub fn run(func: &mut Func, may_guess: &dyn Fn(u32) -> bool) {
    super::tidy(func);
    let cfg = Cfg::new(func);
    reuse_guarded_arguments(func, &cfg);
    guard_operands(func, &cfg, may_guess);
}

/// `range(row)` checks that `row` is small. After that, `row - r` and `row + 1` need no test for overflow.
fn reuse_guarded_arguments(func: &mut Func, cfg: &Cfg) {
    // For each block, the arguments that are guarded when it ends, each with its guard's result.
    let mut known: Vec<Vec<(Value, Value)>> = vec![Vec::new(); func.blocks.len()];
    for &block in &cfg.order {
        let mut guarded = known[cfg.dominator(block).index()].clone();
        for value in func.blocks[block].insts.clone() {
            let inst = &func[value];
            match (inst.op, &inst.args[..]) {
                (Op::Checked(..), _) => {
                    for arg in &mut func.values[value].args {
                        *arg = guarded.iter().find(|(argument, _)| argument == arg).map_or(*arg, |it| it.1);
                    }
                }
                (Op::Guard(_), &[_, passed]) if inst.ty == Ty::Int && matches!(func[passed].op, Op::Argument(_)) => {
                    guarded.push((passed, value));
                }
                _ => {}
            }
        }
        known[block.index()] = guarded;
    }
}

/// Where a sum is checked and then checked again, as in `abs(x - i)` or `x + i - 1`, one test that `x` is modest
/// serves for both. If that fails, the helper is compiled again without it.
fn guard_operands(func: &mut Func, cfg: &Cfg, may_guess: &dyn Fn(u32) -> bool) {
    let ranges = Ranges::solve(func, cfg);
    let is_modest = |value: Value| ranges.is_within(func, value, MODEST);
    let in_loops = || cfg.order.iter().filter(|&&it| cfg.depth(it) > 0).flat_map(|&it| &func.blocks[it].insts);
    // The one operand that may make a test for overflow fail.
    let doubtful = |value: Value| match (func[value].op, &func[value].args[..]) {
        (Op::Checked(Binary::Add | Binary::Sub, _), &[a, b]) if is_modest(a) != is_modest(b) => {
            Some(if is_modest(a) { b } else { a })
        }
        (Op::Binary(Binary::Ne), &[a, b]) if func.int_constant(b) == Some(i64::MIN) => Some(a),
        _ => None,
    };
    let checked_again: FxHashSet<_> = in_loops().filter_map(|&value| doubtful(value)).collect();
    let first_check = |&sum: &Value| {
        let (exit, operand) = (func[sum].op.exit()?, doubtful(sum)?);
        let is_first = doubtful(operand).is_none();
        (is_first && checked_again.contains(&sum) && may_guess(func.exits[exit].cause)).then_some((sum, operand, exit))
    };
    for (sum, operand, exit) in in_loops().filter_map(first_check).collect::<Vec<_>>() {
        let (block, exit) = (cfg.home(sum), func.exits.push(ExitData { hoisted: true, ..func.exits[exit] }));
        let insts = &mut func.blocks[block].insts;
        let rest = insts.split_off(insts.iter().position(|&value| value == sum).expect("it is at home"));
        let mut at = Cursor::new(func, block);
        let holds = at.between(operand, -MODEST, MODEST);
        let modest = at.emit(Op::Guard(exit), &[holds, operand], Ty::Int);
        func.blocks[block].insts.extend(rest);
        func.values[sum].args.iter_mut().filter(|arg| **arg == operand).for_each(|arg| *arg = modest);
    }
}
