//! Computes both arms of a branch before its test, and chooses between the results, so that nothing has to predict it.
//!
//! Short and harmless arms always are. Longer ones are if the test is part of a recurrence that they feed, as in
//! `x = 3 * x + 1 if x % 2 else x // 2`: such a test is hard to predict, and each miss stalls the whole chain.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::cfg::Cfg;
use crate::cost;
use crate::ir::{Binary, Block, Cursor, Emit, End, Func, Op, Value};

/// The most work, in cycles, that an arm may add to the other's path.
const SHORT: f64 = 4.0;
/// The same in a recurrence: about half of what a missed prediction costs.
const RECURRING: f64 = 8.0;

pub fn run(func: &mut Func) {
    let mut changed = true;
    while std::mem::take(&mut changed) {
        let cfg = Cfg::new(func);
        for &block in cfg.order.iter().rev() {
            changed |= convert(func, &cfg, block);
        }
        if changed {
            super::flow::run(func);
        }
    }
}

fn convert(func: &mut Func, cfg: &Cfg, block: Block) -> bool {
    let End::Branch(condition, yes, no) = func.blocks[block].end else { return false };
    let (End::Jump(join, if_yes), End::Jump(other, if_no)) =
        (func.blocks[yes].end.clone(), func.blocks[no].end.clone())
    else {
        return false;
    };
    if join != other || !(is_short(func, yes) && is_short(func, no) || recurs(func, cfg, block, condition, join)) {
        return false;
    }
    let (mut at, mut made) = (Cursor::new(func, block), FxHashMap::default());
    for arm in [yes, no] {
        for value in std::mem::take(&mut at.func.blocks[arm].insts) {
            check_if_taken(&mut at, value, condition, arm == yes);
            at.func.blocks[block].insts.push(value);
        }
    }
    let pairs = if_yes.into_iter().zip(if_no);
    let args = pairs.map(|(a, b)| *made.entry((a, b)).or_insert_with(|| at.select(condition, a, b))).collect();
    at.end(End::Jump(join, args));
    true
}

fn is_short(func: &Func, arm: Block) -> bool {
    let insts = || func.blocks[arm].insts.iter().map(|&value| func[value].op);
    insts().all(|op| op.is_pure()) && insts().map(cost::cycles).sum::<f64>() <= SHORT
}

/// Whether both arms work on a variable of their loop that the condition reads, and that takes their result.
fn recurs(func: &Func, cfg: &Cfg, block: Block, condition: Value, join: Block) -> bool {
    let arms = func.blocks[block].end.successors();
    let state = |op: Op| op.exit().map(|exit| func.exits[exit].state);
    // A check must leave with a state from before the test, which is right whichever arm is due.
    let may_move = |op: Op| {
        let above = cfg.order.iter().filter(|&&above| cfg.dominates(above, block));
        let mut earlier = above.flat_map(|&above| &func.blocks[above].insts);
        matches!(op, Op::Checked(..)) && earlier.any(|&value| state(func[value].op) == state(op))
    };
    let is_light = |arm: &Block| {
        let ops = || func.blocks[*arm].insts.iter().map(|&value| func[value].op);
        ops().all(|op| (op.is_pure() || may_move(op)) && cost::cycles(op) <= SHORT)
            && ops().map(cost::cycles).sum::<f64>() <= RECURRING
    };
    let Some(nest) = cfg.innermost(join).map(|index| &cfg.loops[index]).filter(|_| arms.iter().all(is_light)) else {
        return false;
    };
    let sources = |value: Value| {
        let (mut pending, mut seen) = (vec![value], FxHashSet::default());
        while let Some(value) = pending.pop() {
            if seen.insert(value) {
                pending.extend(&func[value].args);
            }
        }
        seen
    };
    let tested = sources(condition);
    let variables = func.blocks[nest.header].params.iter().zip(func.jump_args(nest.latch()));
    variables.filter(|(variable, _)| tested.contains(variable)).any(|(variable, &next)| {
        let reads_it = |value: &Value| sources(*value).contains(variable);
        // Another variable's checked sum might be a reduction, which the check's new form would hide.
        let works_on_it = |arm: &Block| {
            let insts = &func.blocks[*arm].insts;
            insts.iter().any(reads_it) && insts.iter().all(|value| func[*value].op.is_pure() || reads_it(value))
        };
        let fed = sources(next);
        arms.iter().all(works_on_it) && func.blocks[join].params.iter().any(|result| fed.contains(result))
    })
}

/// Lets a checked operation wrap. A twin, which nothing waits for, checks it: with a zero if its arm is not taken.
fn check_if_taken(at: &mut Cursor<'_>, value: Value, condition: Value, taken: bool) {
    let mut twin = at.func[value].clone();
    let Op::Checked(op, _) = twin.op else { return };
    let (zero, operand) = (at.int(0), &mut twin.args[usize::from(op == Binary::Sub)]);
    *operand = if taken { at.select(condition, *operand, zero) } else { at.select(condition, zero, *operand) };
    at.emit_inst(twin);
    at.func.values[value].op = Op::Binary(op);
}
