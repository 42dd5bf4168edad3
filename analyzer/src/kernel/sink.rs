//! Moves work from each iteration of an inner loop to its end. Only a kernel can: if it fails, all of it is undone.
//!
//! In `c[i, j] += a[i, k] * b[k, j]` over `k`, the element stays in a register and is stored once. A sum that has
//! become infinite stays so, and is checked once.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::cfg::{Cfg, Loop};
use crate::ir::{Block, Cursor, Emit, End, Func, Op, Storage, Ty, Unary, Value};
use crate::passes::finite;

pub fn run(func: &mut Func) {
    loops_from(func, 1);
}

/// Leaves the loops before the one numbered `first` as they are.
pub fn loops_from(func: &mut Func, first: usize) {
    finite::run(func);
    // Inner loops first. No block is added, so the loops keep their numbers.
    for index in (first..Cfg::new(func).loops.len()).rev() {
        for step in [stores, finite_guards] {
            let cfg = Cfg::new(func);
            if let Some(after) = only_exit(func, &cfg.loops[index]) {
                let rest = std::mem::take(&mut func.blocks[after].insts);
                step(func, &cfg, &cfg.loops[index], after);
                func.blocks[after].insts.extend(rest);
                finite::run(func);
            }
        }
    }
}

/// Where the loop leaves to, if only its header does.
fn only_exit(func: &Func, nest: &Loop) -> Option<Block> {
    let leaves = |&block: &Block| func.blocks[block].end.successors().iter().any(|&to| !nest.contains(to));
    let End::Branch(_, yes, no) = func.blocks[nest.header].end else { return None };
    let after = [yes, no].into_iter().find(|&to| !nest.contains(to))?;
    (!nest.blocks[1..].iter().any(leaves)).then_some(after)
}

/// Whether every whole iteration runs it once, after the loop's test.
fn is_routine(cfg: &Cfg, nest: &Loop, value: Value) -> bool {
    let home = cfg.home(value);
    home != nest.header && cfg.depth(home) == nest.depth && cfg.dominates(home, nest.latch())
}

fn stores(func: &mut Func, cfg: &Cfg, nest: &Loop, after: Block) {
    let insts: Vec<_> = nest.insts(func).collect();
    let mut replacements = FxHashMap::default();
    for (position, &store) in insts.iter().enumerate() {
        let (Op::Store(class, column), &[base, index, stored]) = (func[store].op, &func[store].args[..]) else {
            continue;
        };
        let storage = func.classes[class][usize::from(column)];
        let is_exact = storage == Storage::of(storage.ty()) && storage != Storage::Ref
            || storage == Storage::F32 && func[stored].op == Op::Unary(Unary::Single);
        let is_load =
            |value: &Value| func[*value].op == Op::Load(class, column) && func[*value].args[..] == [base, index];
        let loads: Vec<_> = insts[..position].iter().copied().filter(is_load).collect();
        let touches = |value: &&Value| match func[**value].op {
            Op::Load(other, _) | Op::Seq(_, other) => other == class,
            op => [op.writes(), op.resizes()].contains(&Some(class)),
        };
        if !is_exact
            || !is_routine(cfg, nest, store)
            || [base, index].iter().any(|&it| nest.contains(cfg.home(it)))
            || loads.is_empty()
            || loads.iter().any(|&load| cfg.home(load) == nest.header)
            || insts.iter().filter(touches).count() != loads.len() + 1
        {
            continue;
        }
        let first = Cursor::new(func, nest.preheader()).emit(Op::Load(class, column), &[base, index], storage.ty());
        let held = func.new_param(nest.header, storage.ty(), false);
        func.jump_args_mut(nest.preheader()).push(first);
        func.jump_args_mut(nest.latch()).push(stored);
        func.blocks[cfg.home(store)].insts.retain(|&value| value != store);
        Cursor::new(func, after).emit(Op::Store(class, column), &[base, index, held], Ty::Unit);
        replacements.extend(loads.into_iter().map(|load| (load, held)));
    }
    func.replace_uses(&replacements);
}

fn finite_guards(func: &mut Func, cfg: &Cfg, nest: &Loop, after: Block) {
    let carried: Vec<_> =
        func.blocks[nest.header].params.iter().copied().zip(func.jump_args(nest.latch()).to_vec()).collect();
    for guard in nest.insts(func).filter(|&value| cfg.home(value) != nest.header).collect::<Vec<_>>() {
        let Some((checked, exit)) = finite::guarded(func, guard) else { continue };
        let mut sources = FxHashSet::default();
        finite::trace(func, checked, |source| sources.insert(source));
        if let Some(&(sum, _)) = carried.iter().find(|(sum, next)| *next == checked && sources.contains(sum)) {
            func.blocks[cfg.home(guard)].insts.retain(|&value| value != guard);
            let mut at = Cursor::new(func, after);
            let is_finite = at.unary(Unary::IsFinite, sum);
            at.emit(Op::Guard(exit), &[is_finite], Ty::Unit);
        }
    }
}
