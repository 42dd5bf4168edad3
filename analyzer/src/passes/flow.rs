//! Simplifies control flow: takes constant branches, joins straight lines, and gives each loop one entry and one latch.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use crate::cfg::Cfg;
use crate::ir::{Block, BlockData, End, Func, Op, Unary};

/// Returns whether a branch was decided.
pub fn run(func: &mut Func) -> bool {
    let decided = decide_branches(func);
    let mut cfg = Cfg::new(func);
    if join_lines(func, &cfg) {
        cfg = Cfg::new(func);
    }
    for nest in &cfg.loops {
        gather(func, nest.header, &nest.entries);
        gather(func, nest.header, &nest.latches);
    }
    decided
}

fn decide_branches(func: &mut Func) -> bool {
    let mut decided = false;
    for block in func.blocks.keys() {
        let always_leaves =
            |&value: &_| matches!(func[value].op, Op::Guard(_)) && func.constant(func[value].args[0]) == Some(0);
        if let Some(index) = func.blocks[block].insts.iter().position(always_leaves) {
            let exit = func[func.blocks[block].insts[index]].op.exit().expect("a guard");
            func.blocks[block].insts.truncate(index);
            func.blocks[block].end = End::Exit(exit);
            decided = true;
        }
        let End::Branch(condition, yes, no) = func.blocks[block].end else { continue };
        if let Some(bit) = func.constant(condition) {
            func.blocks[block].end = End::Jump(if bit == 1 { yes } else { no }, Vec::new());
            decided = true;
        } else if func[condition].op == Op::Unary(Unary::Not) {
            func.blocks[block].end = End::Branch(func[condition].args[0], no, yes);
        }
    }
    decided
}

/// Appends each block to its predecessor if that is its only one and jumps to it. Empties unreachable blocks.
fn join_lines(func: &mut Func, cfg: &Cfg) -> bool {
    let (mut replacements, mut reachable, mut joined) = (FxHashMap::default(), EntitySet::new(), false);
    for &block in &cfg.order {
        reachable.insert(block);
        while let End::Jump(next, _) = func.blocks[block].end
            && cfg.preds[next].len() == 1
        {
            let tail = std::mem::take(&mut func.blocks[next]);
            replacements.extend(tail.params.into_iter().zip(func.jump_args(block).iter().copied()));
            func.blocks[block].insts.extend(tail.insts);
            func.blocks[block].end = tail.end;
            joined = true;
        }
    }
    for (_, data) in func.blocks.iter_mut().filter(|(block, _)| !reachable.contains(*block)) {
        *data = BlockData::default();
    }
    func.replace_uses(&replacements);
    joined
}

/// Sends the jumps from `preds` to `header` through one block.
fn gather(func: &mut Func, header: Block, preds: &[Block]) {
    if preds.len() < 2 {
        return;
    }
    let meeting = func.new_block();
    let params = func.blocks[header].params.clone();
    let args = params.into_iter().map(|param| func.new_param(meeting, func[param].ty, func[param].wide)).collect();
    func.blocks[meeting].end = End::Jump(header, args);
    for &pred in preds {
        if let End::Jump(target, _) = &mut func.blocks[pred].end {
            *target = meeting;
        }
    }
}
