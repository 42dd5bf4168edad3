//! Removes instructions and parameters that nothing with an effect depends on.

use cranelift_entity::EntitySet;

use crate::cfg::Cfg;
use crate::ir::{End, Func, Op};

pub fn run(func: &mut Func) {
    let cfg = Cfg::new(func);
    let mut pending = Vec::new();
    for &block in &cfg.order {
        let data = &func.blocks[block];
        pending.extend(data.insts.iter().filter(|&&value| func[value].op.has_effect()));
        match &data.end {
            End::Exit(exit) => pending.extend(func.exit_values(*exit)),
            End::Jump(..) => {}
            end => pending.extend(end.values()),
        }
    }
    let (mut live, mut states) = (EntitySet::new(), EntitySet::new());
    while let Some(value) = pending.pop() {
        if !live.insert(value) {
            continue;
        }
        let inst = &func[value];
        pending.extend(&inst.args);
        let state = match inst.op {
            Op::Param => {
                pending.extend(cfg.sources(func, value));
                None
            }
            Op::Collect(state) => Some(state),
            op => op.exit().and_then(|exit| func.exits[exit].state),
        };
        if let Some(state) = state.filter(|&state| states.insert(state)) {
            pending.extend(&func.states[state].values);
        }
    }
    for &block in &cfg.order {
        func.blocks[block].insts.retain(|&value| live.contains(value));
    }
    super::params::remove(func, &cfg, |param| !live.contains(param));
}
