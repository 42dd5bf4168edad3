//! Turns the loops of each axis into one iteration of them: the one that the thread's coordinate names.

use rustc_hash::FxHashMap;

use super::axes::Nest;
use crate::ir::{Binary, Cursor, Emit, End, Func, Op, Ty, Value};

pub fn coordinate(func: &mut Func, axis: usize) -> Value {
    func.floating(Op::Argument(axis as u32), Ty::Int)
}

/// The body with these many axes, and how many iterations the loops of each would have had.
/// Unless they `may_be_empty`, the coordinates must be below those numbers. Otherwise they may also be 0.
pub fn run(nest: &Nest, axes: usize, may_be_empty: bool) -> (Func, Vec<Value>) {
    let mut func = nest.func.clone();
    let mut trips = vec![func.floating(Op::Input(0), Ty::Int)];
    for axis in &nest.axes[1..axes] {
        let first = func.jump_args(nest.cfg.loops[axis.loops[0]].preheader()).to_vec();
        trips.push(nest.counted(axis.loops[0]).trips(&mut Cursor::new(&mut func, axis.place), &first));
    }
    // Outer loops first, so that they also rewrite the bounds and the steps of those inside.
    let mut steps = FxHashMap::default();
    for (number, axis) in nest.axes[..axes].iter().enumerate() {
        for &index in &axis.loops {
            let own = one_iteration(&mut func, nest, index, number, trips[number], &steps);
            if may_be_empty && !axis.is_uniform() {
                skip_if_empty(&mut func, nest, index, trips[number], own.first);
            }
            // Only an axis of one loop has others inside it.
            if axis.loops.len() == 1 {
                steps.extend(own.replacements);
            }
        }
    }
    (func, trips)
}

struct Flattened {
    /// What the header's parameters were before the loop, and what stands for them inside it.
    first: Vec<Value>,
    replacements: FxHashMap<Value, Value>,
}

/// The header stays, after the iteration, so that what follows the loop still finds its parameters.
fn one_iteration(
    func: &mut Func,
    nest: &Nest,
    index: usize,
    axis: usize,
    trips: Value,
    outer: &FxHashMap<Value, Value>,
) -> Flattened {
    let (own, test) = (&nest.cfg.loops[index], nest.counted(index).tests[0]);
    let (params, first) = (func.blocks[own.header].params.clone(), func.jump_args(own.preheader()).to_vec());
    let counter_after = |at: &mut Cursor<'_>, position: usize, count: Value| {
        let step = nest.step(index, position)?;
        let distance = at.mul(count, *outer.get(&step).unwrap_or(&step));
        Some(at.add(first[position], distance))
    };

    let (coordinate, rest) = (coordinate(func, axis), std::mem::take(&mut func.blocks[test.stay].insts));
    let mut at = Cursor::new(func, test.stay);
    let inside = |position| (params[position], counter_after(&mut at, position, coordinate).unwrap_or(first[position]));
    let replacements: FxHashMap<_, _> = (0..params.len()).map(inside).collect();
    func.blocks[test.stay].insts.extend(rest);
    let replace = |value: &mut Value| *value = *replacements.get(value).unwrap_or(value);
    for &block in &own.blocks[1..] {
        let data = &mut func.blocks[block];
        data.insts.iter().for_each(|&value| func.values[value].args.iter_mut().for_each(replace));
        data.end.values_mut().iter_mut().for_each(replace);
    }

    for position in 0..params.len() {
        if let Some(last) = counter_after(&mut Cursor::new(func, own.latch()), position, trips) {
            func.jump_args_mut(own.latch())[position] = last;
        }
    }
    func.blocks[own.preheader()].end = End::Jump(test.stay, Vec::new());
    func.blocks[own.header].end = End::Jump(test.leave, Vec::new());
    Flattened { first, replacements }
}

fn skip_if_empty(func: &mut Func, nest: &Nest, index: usize, trips: Value, first: Vec<Value>) {
    let own = &nest.cfg.loops[index];
    let skip = func.new_block();
    func.blocks[skip].end = End::Jump(own.header, first);
    let mut at = Cursor::new(func, own.preheader());
    let runs = at.with_int(Binary::Ne, trips, 0);
    at.end(End::Branch(runs, nest.counted(index).tests[0].stay, skip));
}
