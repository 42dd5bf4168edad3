//! How a thread's accesses follow the axes: which axis runs along memory, and which share their loads.
//!
//! These are only hints for speed, but for [`Reuse::copies`] never naming an axis along which threads may part ways.

use cranelift_entity::SecondaryMap;

use super::{IDLE, MOST_AXES, PerAxis};
use crate::cfg::Cfg;
use crate::ir::{Binary, Block, End, Func, Op, Value};

/// The most iterations that one thread runs side by side, and the most instructions that it then has.
const MOST_COPIES: u64 = 16;
const MOST_INSTS: u64 = 4000;
/// A tile must save at least this share of the loads.
const WORTH: f64 = 0.3;
/// Subscripts with more levels than this are not followed.
const DEPTH: u32 = 10;

pub struct Reuse {
    /// The axis along which neighbouring threads should lie.
    pub fastest: usize,
    /// Along it, an inner loop loads elements that are far apart.
    pub is_scattered: bool,
    /// For each load in the deepest loops that depends on an axis, a bit for each such axis.
    loads: Vec<u8>,
    /// The axes that can have no copies.
    divergent: u8,
    insts: u64,
}

impl Reuse {
    /// `func` is that of a thread with no copies.
    pub fn new(func: &Func, axis_count: usize) -> Self {
        let cfg = Cfg::new(func);
        let axes = axes_of(func, &cfg);
        let insts = || cfg.order.iter().flat_map(|&block| func.blocks[block].insts.iter().copied());
        let accesses: Vec<_> = insts().filter(|&it| matches!(func[it].op, Op::Load(..) | Op::Store(..))).collect();
        let depth = |value: Value| cfg.depth(cfg.home(value));
        let is_near = |access: Value, axis: usize| moves_by_one(func, func[access].args[1], axis, DEPTH);
        let votes = |&axis: &usize| -> u64 {
            accesses
                .iter()
                .filter(|&&access| is_near(access, axis))
                .map(|&access| 1 << (2 * depth(access)).min(40))
                .sum()
        };
        let fastest = (0..axis_count).max_by_key(votes).expect("there is an axis");

        let is_load = |access: &Value| matches!(func[*access].op, Op::Load(..));
        let deepest = accesses.iter().copied().filter(is_load).map(depth).max().unwrap_or(0).max(1);
        let loads: Vec<_> = accesses.iter().copied().filter(|load| is_load(load) && depth(*load) == deepest).collect();
        let is_scattered = loads.iter().any(|&load| axes[load] >> fastest & 1 == 1 && !is_near(load, fastest));

        let done = cfg.order.iter().copied().find(|&block| matches!(func.blocks[block].end, End::Return(_)));
        let parts = |&block: &Block| match func.blocks[block].end {
            End::Branch(_, busy, idle) if is_idle(func, idle) && done.is_some_and(|done| cfg.dominates(busy, done)) => {
                0
            }
            End::Branch(condition, ..) => axes[condition],
            End::Exit(_) if !is_idle(func, block) => u8::MAX,
            _ => 0,
        };
        let divergent = cfg.order.iter().map(parts).fold(0, |all, axes| all | axes);
        // What all threads load is broadcast, which costs too little to pay for compiling a tile.
        let loads = loads.into_iter().map(|load| axes[load]).filter(|&axes| axes != 0).collect();
        Self { fastest, is_scattered, loads, divergent, insts: insts().count() as u64 }
    }

    /// The tile that loads least for each iteration, among those that leave at least this many threads.
    pub fn copies(&self, extents: &PerAxis, fewest_threads: u64) -> PerAxis {
        let most =
            MOST_COPIES.min(MOST_INSTS / self.insts.max(1)).min(extents.iter().product::<u64>() / fewest_threads);
        let loads = |copies: &PerAxis| {
            let threads = (0..MOST_AXES).map(|axis| extents[axis].div_ceil(copies[axis])).product::<u64>();
            let each =
                |&axes: &u8| (0..MOST_AXES).filter(|axis| axes >> axis & 1 == 1).map(|it| copies[it]).product::<u64>();
            // Of two tiles that load as much, the smaller is better.
            threads as f64
                * (self.loads.iter().map(each).sum::<u64>() as f64 + 0.01 * copies.iter().product::<u64>() as f64)
        };
        let is_allowed = |copies: &PerAxis| {
            let suits =
                |axis: usize| copies[axis] == 1 || self.divergent >> axis & 1 == 0 && copies[axis] <= extents[axis];
            copies.iter().product::<u64>() <= most && (0..MOST_AXES).all(suits)
        };
        let single = [1; MOST_AXES];
        let count = if self.loads.is_empty() { 0 } else { 3u32.pow(MOST_AXES as u32) };
        let tiles = (0..count).map(|number| std::array::from_fn(|axis| 1 << (number / 3u32.pow(axis as u32) % 3)));
        let best = tiles.filter(is_allowed).min_by(|a, b| loads(a).total_cmp(&loads(b)));
        best.filter(|best| loads(best) < (1.0 - WORTH) * loads(&single)).unwrap_or(single)
    }
}

/// For each value, a bit for each axis whose coordinate it is computed from.
pub fn axes_of(func: &Func, cfg: &Cfg) -> SecondaryMap<Value, u8> {
    let mut axes = SecondaryMap::new();
    for (value, inst) in &func.values {
        if let Op::Argument(axis) = inst.op {
            axes[value] = 1 << axis;
        }
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for data in cfg.order.iter().map(|&block| &func.blocks[block]) {
            for &value in &data.insts {
                axes[value] = func[value].args.iter().fold(0, |all, &arg| all | axes[arg]);
            }
            if let End::Jump(target, args) = &data.end {
                for (&param, &arg) in func.blocks[*target].params.iter().zip(args) {
                    changed |= axes[arg] & !axes[param] != 0;
                    axes[param] |= axes[arg];
                }
            }
        }
    }
    axes
}

pub fn is_idle(func: &Func, block: Block) -> bool {
    matches!(func.blocks[block].end, End::Exit(exit) if func.exits[exit].cause == IDLE)
}

fn moves_by_one(func: &Func, index: Value, axis: usize, depth: u32) -> bool {
    let follows = |operands: &[Value]| depth > 0 && operands.iter().any(|&it| moves_by_one(func, it, axis, depth - 1));
    match (func[index].op, &func[index].args[..]) {
        (Op::Argument(other), _) => other as usize == axis,
        (Op::Binary(Binary::Add | Binary::Sub | Binary::Min | Binary::Max) | Op::Select, operands) => follows(operands),
        (Op::Binary(Binary::FloorMod | Binary::URem), operands) => follows(&operands[..1]),
        (Op::Binary(Binary::Mul), &[moving, by]) => func.int_constant(by) == Some(-1) && follows(&[moving]),
        _ => false,
    }
}
