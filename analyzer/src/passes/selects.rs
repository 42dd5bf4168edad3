//! Turns a branch whose arms are short and harmless into selects, so that nothing has to predict it.

use rustc_hash::FxHashMap;

use crate::cfg::Cfg;
use crate::cost;
use crate::ir::{Block, Cursor, Emit, End, Func};

/// The most work, in cycles, that an arm may add to the other's path.
const SHORT: f64 = 4.0;

pub fn run(func: &mut Func) {
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for block in Cfg::new(func).order.into_iter().rev() {
            changed |= convert(func, block);
        }
        if changed {
            super::flow::run(func);
        }
    }
}

fn convert(func: &mut Func, block: Block) -> bool {
    let End::Branch(condition, yes, no) = func.blocks[block].end else { return false };
    let (End::Jump(join, if_yes), End::Jump(other, if_no)) =
        (func.blocks[yes].end.clone(), func.blocks[no].end.clone())
    else {
        return false;
    };
    if join != other || !is_short(func, yes) || !is_short(func, no) {
        return false;
    }
    for arm in [yes, no] {
        let insts = std::mem::take(&mut func.blocks[arm].insts);
        func.blocks[block].insts.extend(insts);
    }
    let (mut at, mut made) = (Cursor::new(func, block), FxHashMap::default());
    let pairs = if_yes.into_iter().zip(if_no);
    let args = pairs.map(|(a, b)| *made.entry((a, b)).or_insert_with(|| at.select(condition, a, b))).collect();
    at.end(End::Jump(join, args));
    true
}

fn is_short(func: &Func, arm: Block) -> bool {
    let insts = || func.blocks[arm].insts.iter().map(|&value| func[value].op);
    insts().all(|op| op.is_pure()) && insts().map(cost::cycles).sum::<f64>() <= SHORT
}
