//! Makes one thread run a tile of iterations side by side, so that what they all load is loaded once.
//!
//! In `c[i, j] += a[i, k] * b[k, j]`, four values of `i` and four of `j` need eight loads for sixteen products. Every
//! instruction that depends on those axes is copied, and value numbering then finds the copies that are equal. Each
//! iteration keeps its own operations, in their order. The copies must branch alike, except that some may be idle:
//! those compute with whatever they load, but store nothing and fail no guard.

use cranelift_entity::SecondaryMap;

use super::operations::{checked, require};
use super::reuse::{axes_of, is_idle};
use super::{MOST_AXES, Output, PerAxis};
use crate::cfg::Cfg;
use crate::ir::{Binary, Block, Cursor, Emit, End, Exit, Func, Op, Ty, Value};
use crate::kernel::identity;

/// The argument `axis + MOST_AXES * n` is the coordinate of that axis's copy `n`.
pub fn run(old: &Func, copies: &PerAxis, outputs: &[Output], fail: Exit) -> Func {
    let (cfg, mut func) = (Cfg::new(old), old.clone());
    let jammed: u8 = (0..MOST_AXES).filter(|&axis| copies[axis] > 1).map(|axis| 1 << axis).sum();
    let (axes, count) = (axes_of(old, &cfg), copies.iter().product::<u64>() as usize);
    let varies = |value: Value| axes[value] & jammed != 0;
    let mut tile = Tile { values: SecondaryMap::new() };
    for (value, inst) in &old.values {
        if let Op::Argument(axis) = inst.op {
            // The copies are in the order of their iterations.
            let (own, inner) = (copies[axis as usize], copies[axis as usize + 1..].iter().product::<u64>());
            let argument = |copy| Op::Argument(axis + (MOST_AXES as u64 * (copy / inner % own)) as u32);
            tile.values[value] = (0..count as u64).map(|copy| func.floating(argument(copy), Ty::Int)).collect();
        }
    }
    for &block in &cfg.order {
        func.blocks[block].params.retain(|&param| !varies(param));
        for &param in old.blocks[block].params.iter().filter(|&&param| varies(param)) {
            tile.values[param] = (0..count).map(|_| func.new_param(block, old[param].ty, false)).collect();
        }
    }

    let mut masks: SecondaryMap<Block, Vec<Value>> = SecondaryMap::new();
    masks[Func::ENTRY] = vec![func.floating(Op::Const(1), Ty::Bool); count];
    for &block in &cfg.order {
        if masks[block].is_empty() {
            masks[block] = masks[cfg.dominator(block)].clone();
        }
        func.blocks[block].insts.clear();
        let (mut at, mask) = (Cursor::new(&mut func, block), masks[block].clone());
        for &value in &old.blocks[block].insts {
            match varies(value) {
                true => {
                    tile.values[value] = (0..count).map(|copy| tile.inst(&mut at, value, copy, mask[copy])).collect()
                }
                false => at.func.blocks[block].insts.push(value),
            }
        }
        match old.blocks[block].end {
            End::Jump(target, ref args) => {
                let pairs = || old.blocks[target].params.iter().zip(args);
                let shared = pairs().filter(|(param, _)| !varies(**param)).map(|(_, &arg)| arg);
                let own = pairs().filter(|(param, _)| varies(**param));
                let own = own.flat_map(|(_, &arg)| (0..count).map(move |copy| (arg, copy)));
                at.end(End::Jump(target, shared.chain(own.map(|(arg, copy)| tile.get(arg, copy))).collect()));
            }
            End::Branch(condition, busy, idle) if varies(condition) => {
                assert!(is_idle(old, idle), "an axis that a branch depends on has no copies");
                masks[busy] = (0..count).map(|copy| at.and(mask[copy], tile.get(condition, copy))).collect();
                let any = masks[busy].iter().copied().reduce(|a, b| at.or(a, b)).expect("there are copies");
                at.end(End::Branch(any, busy, idle));
            }
            End::Return(ref values) => {
                let joined = (0..outputs.len()).map(|index| tile.join(&mut at, outputs, values, index, &mask, fail));
                let joined = joined.collect();
                at.end(End::Return(joined));
            }
            _ => {}
        }
    }
    func
}

struct Tile {
    /// Empty for a value that all copies share.
    values: SecondaryMap<Value, Vec<Value>>,
}

impl Tile {
    fn get(&self, value: Value, copy: usize) -> Value {
        *self.values[value].get(copy).unwrap_or(&value)
    }

    fn inst(&self, at: &mut Cursor<'_>, value: Value, copy: usize, is_busy: Value) -> Value {
        let mut inst = at.func[value].clone();
        inst.args.iter_mut().for_each(|arg| *arg = self.get(*arg, copy));
        match inst.op {
            Op::Store(..) => inst.args.push(is_busy),
            Op::Guard(exit) => {
                let is_idle = at.not(is_busy);
                let holds = at.or(inst.args[0], is_idle);
                require(at, holds, exit);
                return holds;
            }
            _ => {}
        }
        at.emit_inst(inst)
    }

    /// One output for the whole tile.
    fn join(
        &self,
        at: &mut Cursor<'_>,
        outputs: &[Output],
        values: &[Value],
        index: usize,
        mask: &[Value],
        fail: Exit,
    ) -> Value {
        let start = if let Output::Reduction { op, .. } = outputs[index] { identity(op).cast_unsigned() } else { 0 };
        let start = at.func.floating(Op::Const(start), at.func[values[index]].ty);
        mask.iter().enumerate().fold(start, |joined, (copy, &is_busy)| {
            let own = self.get(values[index], copy);
            let stamp = match outputs[index] {
                Output::Reduction { op, .. } => {
                    let own = at.select(is_busy, own, start);
                    return if op == Binary::Add {
                        checked(at, op, joined, own, fail)
                    } else {
                        at.binary(op, joined, own)
                    };
                }
                Output::Stamp { .. } => own,
                Output::Last { stamp, .. } => self.get(values[stamp], copy),
            };
            let is_assigned = at.with_int(Binary::Ne, stamp, 0);
            let counts = at.and(is_assigned, is_busy);
            at.select(counts, own, joined)
        })
    }
}
