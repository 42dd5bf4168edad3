//! Loads the elements of a gather one by one, where their addresses need not be taken out of a vector each time.
//!
//! That holds for a walk down the columns of an array, and for one along several rows at once. On a Zen 5 a gather
//! takes about three times as long as those loads. It is kept for vectors in which some lanes are idle.

use pyp_analyzer::cfg::Cfg;
use pyp_analyzer::ir::{Binary, Emit, End, Func, Inst, Op, Storage, Ty, Value};
use rustc_hash::FxHashSet;

use super::Lowering;

/// Each costs LLVM time, so a kernel with more keeps its gathers.
const MOST: usize = 8;
/// Subscripts with more levels than this are not followed.
const DEPTH: u32 = 8;

/// The loads that are worth it.
pub(super) fn find(func: &Func) -> FxHashSet<Value> {
    if func.lanes == 1 {
        return FxHashSet::default();
    }
    let cfg = Cfg::new(func);
    let is_regular = |&load: &Value| {
        let (inst, depth) = (&func[load], cfg.depth(cfg.home(load)));
        let is_steady = |base: Value| !func[base].wide || cfg.depth(cfg.home(base)) < depth;
        let is_innermost = || cfg.loops.iter().all(|nest| nest.parent != cfg.innermost(cfg.home(load)));
        matches!(inst.op, Op::Load(..))
            && inst.wide
            && is_steady(inst.args[0])
            && is_affine(func, inst.args[1], DEPTH)
            && is_innermost()
    };
    let all: FxHashSet<_> =
        cfg.order.iter().flat_map(|&block| &func.blocks[block].insts).copied().filter(is_regular).collect();
    if all.len() <= MOST { all } else { FxHashSet::default() }
}

/// Whether it grows by the same amount from each lane to the next.
fn is_affine(func: &Func, value: Value, depth: u32) -> bool {
    let Inst { op, ref args, wide, .. } = func[value];
    let all = || depth > 0 && args.iter().all(|&arg| is_affine(func, arg, depth - 1));
    match op {
        _ if !wide => true,
        Op::Binary(Binary::Add | Binary::Sub) => all(),
        Op::Binary(Binary::Mul) => args.iter().any(|&arg| !func[arg].wide) && all(),
        op => op == Op::Lane,
    }
}

impl Lowering {
    pub(super) fn gather(&mut self, storage: Storage, args: &[Value], ty: Ty) -> Value {
        let idle = self.not(args[2]);
        let has_idle = self.emit(Op::Any, &[idle], Ty::Bool);
        let ((partial, whole), join) = (self.branch(has_idle), self.func.new_block());
        self.block = partial;
        let gathered = self.emit(Op::Read(storage), args, ty);
        self.end(End::Jump(join, vec![gathered]));

        self.block = whole;
        let (mut index, second) = (self.in_lane(args[1], 0), self.in_lane(args[1], 1));
        let (step, numbers) = (
            self.sub(second, index),
            self.emit_inst(Inst { op: Op::Lane, args: Default::default(), ty: Ty::Int, wide: true }),
        );
        let mut elements = Vec::new();
        for lane in 0..self.func.lanes {
            let only = self.with_int(Binary::Eq, numbers, lane.into());
            let base = if self.func[args[0]].wide { self.emit(Op::Pick, &[args[0], only], Ty::Int) } else { args[0] };
            elements.push(self.emit(Op::Read(storage), &[base, index], ty));
            index = self.add(index, step);
        }
        let loaded = self.emit_inst(Inst { op: Op::Vector, args: elements.into(), ty, wide: true });
        self.block_params(join, vec![loaded])[0]
    }

    fn in_lane(&mut self, value: Value, lane: i64) -> Value {
        match self.func[value].clone() {
            Inst { wide: false, .. } => value,
            Inst { op: Op::Lane, .. } => self.int(lane),
            Inst { op, args, ty, .. } => {
                let args: Vec<_> = args.iter().map(|&arg| self.in_lane(arg, lane)).collect();
                self.emit(op, &args, ty)
            }
        }
    }
}
