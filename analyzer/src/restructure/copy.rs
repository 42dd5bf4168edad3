//! Copies pieces of a kernel's loops to new places in a clone of its body.

use rustc_hash::FxHashMap;

use crate::cfg::{Cfg, Loop};
use crate::ir::{Block, Cursor, Emit, End, Func, Op, Ty, Value};
use crate::kernel::counted::{Counted, Test};

/// A counted loop that is left only from its header, which touches no memory.
pub struct Plain<'a> {
    pub nest: &'a Loop,
    pub test: Test,
    pub params: Vec<Value>,
    /// For each parameter that counts, its step.
    pub steps: Vec<Option<Value>>,
}

impl<'a> Plain<'a> {
    pub fn of(func: &mut Func, cfg: &Cfg, nest: &'a Loop) -> Option<Self> {
        let counted = Counted::find(func, cfg, nest).filter(|counted| counted.decides_all_exits(func, nest))?;
        let header = &func.blocks[nest.header];
        let is_idle = |&value: &Value| func[value].op.is_pure() || matches!(func[value].op, Op::Poll(_));
        let [test] = counted.tests[..] else { return None };
        let steps = (0..header.params.len()).map(|index| Some(counted.counter(index)?.step)).collect();
        (test.block == nest.header && header.insts.iter().all(is_idle)).then(|| Plain {
            nest,
            test,
            params: header.params.clone(),
            steps,
        })
    }

    /// Of values for the header's parameters, those for the ones that do not count.
    pub fn state(&self, values: &[Value]) -> impl Iterator<Item = Value> {
        values.iter().zip(&self.steps).filter(|(_, step)| step.is_none()).map(|(&value, _)| value)
    }

    /// The iterations that are left when the header's parameters are `values`.
    pub fn trips(&self, at: &mut Cursor<'_>, copier: &Copier<'_>, values: &[Value]) -> Value {
        let test = Test { limit: copier.value(self.test.limit), ..self.test };
        Counted { counters: Vec::new(), tests: vec![test] }.trips(at, values)
    }
}

/// The kernel's loop and the one loop directly inside it, which every row must reach.
pub fn levels<'a>(func: &mut Func, cfg: &'a Cfg) -> Option<(Plain<'a>, Plain<'a>)> {
    let [outer, inner, deeper @ ..] = &cfg.loops[..] else { return None };
    let returns = |plain: &Plain<'_>, func: &Func| matches!(func.blocks[plain.test.leave].end, End::Return(_));
    (deeper.iter().all(|nest| nest.depth > 2) && inner.depth == 2 && cfg.dominates(inner.header, outer.latch()))
        .then_some(())?;
    Some((Plain::of(func, cfg, outer).filter(|it| returns(it, func))?, Plain::of(func, cfg, inner)?))
}

/// One copy of some of the old function's values. The others mean the same in both functions.
pub struct Copier<'a> {
    old: &'a Func,
    values: FxHashMap<Value, Value>,
    /// Instructions that are not copied, each with the old value that takes its place.
    pub stand_ins: &'a [(Value, Value)],
}

impl<'a> Copier<'a> {
    pub fn new(old: &'a Func) -> Self {
        Self { old, values: FxHashMap::default(), stand_ins: &[] }
    }

    pub fn value(&self, old: Value) -> Value {
        self.values.get(&old).copied().unwrap_or(old)
    }

    pub fn define(&mut self, old: &[Value], new: &[Value]) {
        self.values.extend(old.iter().copied().zip(new.iter().copied()));
    }

    pub fn inst(&mut self, at: &mut Cursor<'_>, old: Value) {
        if let Some(&(_, other)) = self.stand_ins.iter().find(|it| it.0 == old) {
            return self.define(&[old], &[self.value(other)]);
        }
        let mut inst = self.old[old].clone();
        inst.args.iter_mut().for_each(|arg| *arg = self.value(*arg));
        self.values.insert(old, at.emit_inst(inst));
    }

    /// Enters a loop's header with these values. Whoever runs the copy polls for it.
    pub fn header(&mut self, at: &mut Cursor<'_>, plain: &Plain<'_>, values: &[Value]) {
        let old = self.old;
        self.define(&plain.params, values);
        let insts = old.blocks[plain.nest.header].insts.iter();
        insts.filter(|&&value| old[value].op.is_pure()).for_each(|&value| self.inst(at, value));
    }

    /// Copies blocks that are entered at the first and left only for `to`. Gives what they pass to it.
    pub fn blocks(&mut self, at: &mut Cursor<'_>, blocks: &[Block], to: Block) -> Vec<Value> {
        self.old.blocks[blocks[0]].insts.iter().for_each(|&value| self.inst(at, value));
        self.onward(at, blocks, to)
    }

    /// The same, from the end of the first block.
    pub fn onward(&mut self, at: &mut Cursor<'_>, blocks: &[Block], to: Block) -> Vec<Value> {
        let old = self.old;
        let (after, results) = block_like(at.func, &old.blocks[to].params);
        let mut copies: FxHashMap<_, _> = [(to, after)].into_iter().collect();
        for &block in &blocks[1..] {
            let data = &old.blocks[block];
            let (copy, params) = block_like(at.func, &data.params);
            (at.func.blocks[copy].cold, at.func.blocks[copy].source) = (data.cold, data.source);
            self.define(&data.params, &params);
            copies.insert(block, copy);
        }
        for &block in blocks {
            if block != blocks[0] {
                at.block = copies[&block];
                old.blocks[block].insts.iter().for_each(|&value| self.inst(at, value));
            }
            at.end(match &old.blocks[block].end {
                End::Jump(to, args) => End::Jump(copies[to], args.iter().map(|&arg| self.value(arg)).collect()),
                End::Branch(condition, yes, no) => End::Branch(self.value(*condition), copies[yes], copies[no]),
                end => unreachable!("{end:?} does not lead back to a loop's header"),
            });
        }
        at.block = after;
        results
    }
}

/// A new block, with a parameter of the type of each value.
pub fn block_like(func: &mut Func, values: &[Value]) -> (Block, Vec<Value>) {
    let block = func.new_block();
    (block, values.iter().map(|&value| func.new_param(block, func[value].ty, false)).collect())
}

/// Jumps to a new block, and goes on there. Gives it, and its parameters.
pub fn enter(at: &mut Cursor<'_>, values: Vec<Value>) -> (Block, Vec<Value>) {
    let (block, params) = block_like(at.func, &values);
    at.end(End::Jump(block, values));
    at.block = block;
    (block, params)
}

/// Goes on where `condition` holds. Gives the block for where it does not.
pub fn go_on_if(at: &mut Cursor<'_>, condition: Value) -> Block {
    let (yes, no) = at.branch(condition);
    at.block = yes;
    no
}

pub fn require(at: &mut Cursor<'_>, condition: Value) {
    let fail = at.func.exits.keys().next().expect("a kernel has a way to fail");
    at.emit(Op::Guard(fail), &[condition], Ty::Unit);
}
