//! Tells which changes to sequences no call that was started early can see.
//!
//! `merged.append(x)` is such a change if the function made `merged` and hands it to nothing but its caller.
//! So is `new[i] = x` if no call lies between it and the making of `new`. In doubt, a change is taken to be seen.

use cranelift_entity::EntitySet;

use crate::cfg::Cfg;
use crate::helpers::Helper;
use crate::ir::{Block, End, Func, Op, Ty, Value};

/// For each helper, the references to sequences that nothing outside its own frame can reach.
pub fn unshared(helpers: &[Helper], cfgs: &[Cfg]) -> Vec<EntitySet<Value>> {
    let mut all: Vec<_> = helpers.iter().zip(cfgs).map(|(helper, cfg)| kept(&helper.body, cfg)).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (index, (Helper { body: func, .. }, cfg)) in helpers.iter().zip(cfgs).enumerate() {
            for value in all[index].iter().collect::<Vec<_>>() {
                let holds = |helper: usize, value| all[helper].contains(value) || is_nothing(&helpers[helper], value);
                let stays = match (func[value].op, &func[value].args[..]) {
                    (Op::Param, _) => cfg.sources(func, value).all(|source| holds(index, source)),
                    (Op::Select, &[_, yes, no]) => holds(index, yes) && holds(index, no),
                    (Op::Returned(word), &[call]) if let Op::Invoke(callee) = func[call].op => {
                        let callee = usize::from(callee.helper);
                        returned(&helpers[callee].body, word).all(|result| holds(callee, result))
                    }
                    (op, _) => op.allocates(),
                };
                changed |= !stays && all[index].remove(value);
            }
        }
    }
    all
}

/// Whether the instruction at `index` of `block` always comes after the making of `target` with no call between.
pub fn is_just_made(func: &Func, cfg: &Cfg, target: Value, block: Block, index: usize) -> bool {
    let (mut pending, mut seen) = (vec![(block, index)], EntitySet::new());
    while let Some((block, end)) = pending.pop().filter(|_| func[target].op.allocates()) {
        let mut earlier = func.blocks[block].insts[..end].iter().rev();
        match earlier.find(|&&value| value == target || matches!(func[value].op, Op::Invoke(_))) {
            Some(&value) if value != target => return false,
            Some(_) => {}
            None => {
                let preds = cfg.preds[block].iter().filter(|&&pred| seen.insert(pred));
                pending.extend(preds.map(|&pred| (pred, func.blocks[pred].insts.len())));
            }
        }
    }
    func[target].op.allocates()
}

pub fn returned(func: &Func, word: u32) -> impl Iterator<Item = Value> {
    let ends = func.blocks.values().map(|block| &block.end);
    ends.filter(|end| matches!(end, End::Return(_))).map(move |end| end.values()[word as usize])
}

fn is_nothing(helper: &Helper, value: Value) -> bool {
    helper.body.constant(value).is_some()
}

/// The references that are neither stored nor passed to a call, under any of their names.
fn kept(func: &Func, cfg: &Cfg) -> EntitySet<Value> {
    let blocks = || cfg.order.iter().map(|&block| &func.blocks[block]);
    let values = || blocks().flat_map(|data| data.params.iter().chain(&data.insts)).copied();
    let (mut kept, mut lost) = (EntitySet::new(), Vec::new());
    kept.extend(values().filter(|&value| func[value].ty == Ty::Ref));
    for inst in values().map(|value| &func[value]) {
        match inst.op {
            Op::Invoke(_) => lost.extend(&inst.args),
            Op::Store(..) | Op::Append(_) => lost.extend(&inst.args[1..]),
            _ => {}
        }
    }
    while let Some(value) = lost.pop() {
        match func[value].op {
            _ if !kept.remove(value) => {}
            Op::Param => lost.extend(cfg.sources(func, value)),
            // Another of the same call's results may be the same sequence.
            Op::Returned(_) => lost.extend(values().filter(|&other| func[other].args == func[value].args)),
            Op::Select | Op::Guard(_) => lost.extend(&func[value].args[1..]),
            _ => {}
        }
    }
    kept
}
