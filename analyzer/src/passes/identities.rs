//! Gives a computed NaN its identity once, before any of its copies is made.
//!
//! The front end asks for one at each store. This must run before numbering, which would take two NaNs that were
//! computed alike for copies.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{flow, params};
use crate::cfg::Cfg;
use crate::ir::{Binary, Block, Cursor, Emit, End, Func, Math, Op, State, Ty, Value};

pub fn run(func: &mut Func) {
    if !func.values.values().any(|inst| inst.op == Op::Patch(Math::Identify)) {
        return;
    }
    // Copies then have one name.
    flow::run(func);
    params::run(func);
    let cfg = Cfg::new(func);
    let stored = |patch: Value| match (func[patch].op, &func[patch].args[..]) {
        (Op::Patch(Math::Identify), &[_, x, same]) if x == same && is_computed(func, x) => {
            Some((patch, x, cfg.home(patch)))
        }
        _ => None,
    };
    let asked: Vec<_> =
        cfg.order.iter().flat_map(|&block| &func.blocks[block].insts).copied().filter_map(stored).collect();
    let shared = shared_origins(func, &cfg, asked.iter().map(|&(_, x, store)| (x, store)));

    // For each float, where it has been identified, and by what.
    let mut made: FxHashMap<Value, Vec<(Block, Value)>> = FxHashMap::default();
    let mut replacements = FxHashMap::default();
    let wanted = asked.into_iter().map(|(patch, x, store)| (Some(patch), x, store));
    for (patch, x, user) in wanted.chain(shared.into_iter().map(|(x, user)| (None, x, user))) {
        let Some(block) = place(&cfg, x, user) else { continue };
        let places = made.entry(x).or_default();
        if !places.iter().any(|it| it.0 == block) {
            places.push((block, identify(func, x, block)));
        }
        replacements.extend(patch.zip(places.iter().find(|it| it.0 == block).map(|it| it.1)));
    }
    for &block in &cfg.order {
        func.blocks[block].insts.retain(|value| !replacements.contains_key(value));
    }

    let identified = |value: Value, blocks: &[Block], user: Option<Value>| {
        let covers = |(place, own): &&(Block, Value)| {
            blocks.iter().all(|&block| cfg.dominates(*place, block)) && user != Some(*own)
        };
        made.get(&value).and_then(|places| places.iter().find(covers)).map_or(value, |it| it.1)
    };
    let mut leaving: FxHashMap<State, Vec<Block>> = FxHashMap::default();
    for &block in &cfg.order {
        let data = &mut func.blocks[block];
        for &value in &data.insts {
            // The front end counts on the others getting a NaN with no identity, where they might keep its bits.
            let inst = &mut func.values[value];
            if matches!(inst.op, Op::Select | Op::Host(..) | Op::Invoke(_) | Op::Patch(Math::Identify)) {
                inst.args.iter_mut().for_each(|arg| *arg = identified(*arg, &[block], Some(value)));
            }
        }
        data.end.values_mut().iter_mut().for_each(|value| *value = identified(*value, &[block], None));
        let last = if let End::Exit(exit) = data.end { Some(exit) } else { None };
        let exits = data.insts.iter().filter_map(|&value| func.values[value].op.exit()).chain(last);
        exits.filter_map(|exit| func.exits[exit].state).for_each(|state| leaving.entry(state).or_default().push(block));
    }
    for (state, blocks) in leaving {
        func.states[state].values.iter_mut().for_each(|value| *value = identified(*value, &blocks, None));
    }
    func.replace_uses(&replacements);
}

/// Otherwise it came with any identity that it has.
fn is_computed(func: &Func, x: Value) -> bool {
    !func[x].op.is_floating() && !matches!(func[x].op, Op::Output(_) | Op::Patch(Math::Identify))
}

/// The floats that a stored one may be a copy of, and that may be stored twice that way. Each has a block that copies it.
fn shared_origins(func: &Func, cfg: &Cfg, stored: impl Iterator<Item = (Value, Block)>) -> Vec<(Value, Block)> {
    let (mut found, mut stores) = (Vec::new(), FxHashMap::<Value, u32>::default());
    for (x, store) in stored {
        let (mut pending, mut seen) = (vec![x], FxHashSet::from_iter([x]));
        while let Some(copy) = pending.pop() {
            let is_repeated = cfg.innermost(store).is_some_and(|nest| !cfg.loops[nest].contains(cfg.home(copy)))
                || func[copy].op == Op::Param && is_around(cfg, cfg.home(copy), store);
            *stores.entry(copy).or_default() += 1 + u32::from(is_repeated);
            for (origin, user) in origins(func, cfg, copy, store) {
                if is_computed(func, origin) && seen.insert(origin) {
                    pending.push(origin);
                    found.push((origin, user));
                }
            }
        }
    }
    found.retain(|(origin, _)| stores[origin] > 1);
    found
}

fn origins(func: &Func, cfg: &Cfg, copy: Value, store: Block) -> Vec<(Value, Block)> {
    let home = cfg.home(copy);
    match func[copy].op {
        Op::Select => func[copy].args[1..].iter().map(|&arm| (arm, home)).collect(),
        Op::Param => {
            // What goes round an earlier loop is mostly a sum, which a test in each iteration would keep in order.
            let arriving = cfg.sources(func, copy).zip(cfg.preds[home].iter().copied());
            arriving.filter(|&(_, pred)| !cfg.goes_back(pred, home) || is_around(cfg, home, store)).collect()
        }
        _ => Vec::new(),
    }
}

fn is_around(cfg: &Cfg, header: Block, block: Block) -> bool {
    cfg.loop_at(header).is_some_and(|nest| nest.contains(block))
}

/// The first block on the way from `x` to a user that lies in no further loop. Headers are kept for their tests.
fn place(cfg: &Cfg, x: Value, user: Block) -> Option<Block> {
    let above = std::iter::successors(Some(user), |&block| (block != cfg.home(x)).then(|| cfg.dominator(block)));
    let is_no_deeper = |block: Block| cfg.innermost(block).is_none_or(|nest| cfg.loops[nest].contains(user));
    above.filter(|&block| is_no_deeper(block) && cfg.loop_at(block).is_none()).last()
}

/// Does it as early in the block as it can be done.
fn identify(func: &mut Func, x: Value, block: Block) -> Value {
    let insts = &mut func.blocks[block].insts;
    let rest = insts.split_off(insts.iter().position(|&value| value == x).map_or(0, |index| index + 1));
    let mut at = Cursor::new(func, block);
    let is_ordinary = at.binary(Binary::FEq, x, x);
    let patch = at.emit(Op::Patch(Math::Identify), &[is_ordinary, x, x], Ty::Float);
    func.blocks[block].insts.extend(rest);
    patch
}
