//! What one iteration of a loop takes in, what it leaves behind, and which of the first go into which of the second.
//!
//! Only reports use this. A value counts as coming from the conditions that chose it, but a store does not count as
//! coming from the condition that it is under, and nothing is followed through memory. So flows can be missing.

use rustc_hash::FxHashMap;

use crate::cfg::{Cfg, Loop};
use crate::ir::{Block, End, Func, Op, Ty, Value};
use crate::kernel::carried::Uses;
use crate::kernel::counted;

#[derive(Default)]
pub struct Outline {
    /// Parameters of the header that are read and are no counters, and then loads of elements.
    pub inputs: Vec<Value>,
    /// The same parameters, for their next values, and then stores, appends and operations of the host.
    pub outputs: Vec<Value>,
    /// Positions in the two.
    pub flows: Vec<(usize, usize)>,
    /// An operation that reads each of the parameters.
    pub readers: FxHashMap<Value, Value>,
}

/// Inputs, as bits. Later ones than it has room for flow nowhere.
type Set = u128;

pub fn of(func: &Func, cfg: &Cfg, nest: &Loop) -> Outline {
    let (mut outline, uses) = (Outline::default(), Uses::new(func, nest));
    let passes_on = |value: Value| matches!(func[value].op, Op::Param | Op::Select);
    for (index, &param) in func.blocks[nest.header].params.iter().enumerate() {
        let copies = uses.closure(param, |_, user| passes_on(user));
        let reader = copies.iter().flat_map(|&copy| uses.of(copy)).copied().filter(|&user| !passes_on(user)).min();
        let is_counter = || nest.latches.len() == 1 && counted::step(func, cfg, nest, index).is_some();
        if let Some(reader) = reader.filter(|_| !is_counter()) {
            outline.inputs.push(param);
            outline.outputs.push(param);
            outline.readers.insert(param, reader);
        }
    }
    let usual = nest.blocks.iter().map(|&block| &func.blocks[block]).filter(|data| !data.cold);
    for &value in usual.flat_map(|data| &data.insts) {
        match func[value].op {
            // A row is only the way to its elements.
            Op::Load(..) if func[value].ty != Ty::Ref => outline.inputs.push(value),
            Op::Store(..) | Op::Append(_) | Op::Host(..) => outline.outputs.push(value),
            _ => {}
        }
    }

    let origins = origins(func, cfg, nest, &outline.inputs);
    for (to, &output) in outline.outputs.iter().enumerate() {
        let operands = match func[output].op {
            Op::Param => cfg.sources(func, output).collect(),
            _ => func[output].args.to_vec(),
        };
        let set = union(&origins, &operands);
        outline.flows.extend((0..Set::BITS as usize).filter(|from| set >> from & 1 == 1).map(|from| (from, to)));
    }
    outline
}

/// The inputs that each value of the loop is computed from.
fn origins(func: &Func, cfg: &Cfg, nest: &Loop, inputs: &[Value]) -> FxHashMap<Value, Set> {
    let mut rules: Vec<(Value, Vec<Value>)> = Vec::new();
    for &block in &nest.blocks {
        let (data, choices) = (&func.blocks[block], choices(func, cfg, block));
        let params = data.params.iter().filter(|_| block != nest.header);
        rules.extend(params.map(|&param| (param, cfg.sources(func, param).chain(choices.clone()).collect())));
        rules.extend(data.insts.iter().map(|&value| (value, func[value].args.to_vec())));
    }
    let mut origins: FxHashMap<_, Set> = inputs.iter().zip(0..Set::BITS).map(|(&it, bit)| (it, 1 << bit)).collect();
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for (value, operands) in &rules {
            let found = union(&origins, operands);
            let set = origins.entry(*value).or_default();
            has_grown |= found & !*set != 0;
            *set |= found;
        }
    }
    origins
}

/// The conditions that decide what a block's parameters are: those that end its loop, or else the way into it.
fn choices(func: &Func, cfg: &Cfg, block: Block) -> Vec<Value> {
    let (nest, above) = (cfg.loop_at(block), [cfg.dominator(block)]);
    let decides = |yes, no| nest.is_none_or(|nest| !nest.contains(yes) || !nest.contains(no));
    let condition = |&block: &Block| match func.blocks[block].end {
        End::Branch(condition, yes, no) if decides(yes, no) => Some(condition),
        _ => None,
    };
    nest.map_or(&above[..], |nest| &nest.blocks).iter().filter_map(condition).collect()
}

fn union(origins: &FxHashMap<Value, Set>, values: &[Value]) -> Set {
    values.iter().filter_map(|value| origins.get(value)).fold(0, |all, set| all | set)
}
