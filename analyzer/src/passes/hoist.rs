//! Moves work that is the same in every iteration out of its loop.
//!
//! Guards move too, if every iteration runs them. A moved guard leaves with the state of the loop's start, and may
//! fail for a loop that would not have reached it: its exit is marked, so that the front end can forbid the move.

use rustc_hash::FxHashMap;

use crate::cfg::{Cfg, Loop};
use crate::cost;
use crate::ir::{Class, ExitData, Func, Op, State, StateData, Value};

pub fn run(func: &mut Func, may_hoist: &dyn Fn(u32) -> bool) {
    let mut cfg = Cfg::new(func);
    for nest in std::mem::take(&mut cfg.loops).iter().rev() {
        hoist(func, &mut cfg, nest, may_hoist);
    }
}

fn hoist(func: &mut Func, cfg: &mut Cfg, nest: &Loop, may_hoist: &dyn Fn(u32) -> bool) {
    let changes = Changes::of(func, nest);
    let start = start_state(func, nest);
    for &block in &nest.blocks {
        let always = cfg.dominates(block, nest.latch());
        for value in std::mem::take(&mut func.blocks[block].insts) {
            let inst = &func[value];
            let moves = inst.args.iter().all(|&arg| !nest.contains(cfg.home(arg)))
                && match inst.op {
                    Op::Len(class) | Op::Column(class, _) => !changes.may_resize(func, cfg, class, inst.args[0]),
                    Op::Load(class, _) => !changes.written.contains(&class),
                    Op::Guard(exit) | Op::Checked(_, exit) => {
                        always && start.is_some() && may_hoist(func.exits[exit].cause)
                    }
                    op => op.is_pure() && (always || cost::cycles(op) < cost::CALL),
                };
            let home = if moves { nest.preheader() } else { block };
            if moves && let Some(exit) = inst.op.exit() {
                let exit = func.exits.push(ExitData { state: start, hoisted: true, ..func.exits[exit] });
                func.values[value].op = func[value].op.with_exit(exit);
            }
            func.blocks[home].insts.push(value);
            cfg.set_home(value, home);
        }
    }
}

/// The state of the header's poll, as it is before the first iteration.
fn start_state(func: &mut Func, nest: &Loop) -> Option<State> {
    let header = &func.blocks[nest.header];
    let Op::Poll(exit) = func[*header.insts.first()?].op else { return None };
    let first: FxHashMap<_, _> = header.params.iter().zip(func.jump_args(nest.preheader())).collect();
    let state = &func.states[func.exits[exit].state?];
    let values = state.values.iter().map(|value| **first.get(value).unwrap_or(&value)).collect();
    Some(func.states.push(StateData { snapshot: state.snapshot, values }))
}

struct Changes {
    written: Vec<Class>,
    resized: Vec<(Class, Value)>,
}

impl Changes {
    fn of(func: &Func, nest: &Loop) -> Self {
        let insts = || nest.insts(func).map(|value| &func[value]);
        let written = insts().filter_map(|inst| inst.op.writes()).collect();
        let resized = insts().filter_map(|inst| Some((inst.op.resizes()?, inst.args[0]))).collect();
        Self { written, resized }
    }

    fn may_resize(&self, func: &Func, cfg: &Cfg, class: Class, sequence: Value) -> bool {
        // A sequence that was known before another was made is not that one.
        let made_after = |new: Value, old: Value| {
            let (new_home, old_home) = (cfg.home(new), cfg.home(old));
            func[new].op.allocates()
                && (func[old].op.is_floating() || new_home != old_home && cfg.dominates(old_home, new_home))
        };
        let may_be_it = |other| other == sequence || !made_after(other, sequence) && !made_after(sequence, other);
        self.resized.iter().any(|&(resized, other)| resized == class && may_be_it(other))
    }
}
