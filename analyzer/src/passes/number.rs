//! Value numbering: an instruction that repeats one that dominates it is replaced by it.
//!
//! That covers guards, and loads while nothing may have written their class. A load after a store takes the stored
//! value, and a condition is a constant wherever a guard or a branch has decided it.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::fold;
use crate::cfg::Cfg;
use crate::ir::{Args, Block, Class, End, Exit, Func, Inst, Op, Storage, Ty, Value, resolve};

pub fn run(func: &mut Func) {
    let cfg = Cfg::new(func);
    let mut numbering = Numbering { cfg: &cfg, known: FxHashMap::default(), decided: FxHashMap::default(), clock: 0 };
    let mut replacements = FxHashMap::default();
    let mut memory_after: SecondaryMap<Block, Memory> = SecondaryMap::new();
    for &block in &cfg.order {
        let mut memory = numbering.memory_before(func, block, &memory_after);
        let mut insts = std::mem::take(&mut func.blocks[block].insts);
        insts.retain(|&value| {
            let mut inst = func[value].clone();
            inst.args.iter_mut().for_each(|arg| *arg = resolve(&replacements, *arg));
            match numbering.visit(func, block, value, &mut inst, &mut memory) {
                Some(equal) => replacements.insert(value, equal).is_some(),
                None => {
                    func.values[value] = inst;
                    true
                }
            }
        });
        func.blocks[block].insts = insts;
        if let End::Branch(condition, yes, no) = func.blocks[block].end {
            let condition = resolve(&replacements, condition);
            func.blocks[block].end = End::Branch(numbering.decide(func, condition, block), yes, no);
            numbering.decided.entry(condition).or_default().extend([(yes, true), (no, false)]);
        }
        memory_after[block] = memory;
    }
    func.replace_uses(&replacements);
}

/// For each class, when its lengths and its elements were last changed.
type Memory = Vec<[u32; 2]>;

/// An instruction, whether it is wide, and the version of the memory that it reads.
type Key = (Op, Args, bool, u32);

struct Numbering<'a> {
    cfg: &'a Cfg,
    known: FxHashMap<Key, SmallVec<[(Block, Value); 1]>>,
    decided: FxHashMap<Value, SmallVec<[(Block, bool); 2]>>,
    clock: u32,
}

impl Numbering<'_> {
    fn visit(
        &mut self,
        func: &mut Func,
        block: Block,
        value: Value,
        inst: &mut Inst,
        memory: &mut Memory,
    ) -> Option<Value> {
        // A guard that passes a value on stays, to keep that value's uses from moving above the deciding branch.
        if inst.op == Op::Select || matches!(inst.op, Op::Guard(_)) && inst.args.len() == 1 {
            inst.args[0] = self.decide(func, inst.args[0], block);
        }
        if let Some(equal) = fold::simplify(func, inst) {
            return Some(equal);
        }
        self.clobber(inst.op, memory);
        let elements = |class: Class| memory[class.as_u32() as usize][1];
        let time = match inst.op {
            Op::Len(class) | Op::Column(class, _) => memory[class.as_u32() as usize][0],
            Op::Load(class, _) | Op::LoadRun(class, _) => elements(class),
            Op::Store(class, column) => {
                let storage = func.classes[class][usize::from(column)];
                if !inst.wide && storage == Storage::of(storage.ty()) {
                    let key = (Op::Load(class, column), inst.args[..2].into(), false, elements(class));
                    self.known.entry(key).or_default().push((block, inst.args[2]));
                }
                return None;
            }
            Op::Guard(_) => {
                self.decided.entry(inst.args[0]).or_default().push((block, true));
                0
            }
            Op::Checked(..) | Op::Within(..) | Op::Below => 0,
            op if op.is_pure() => 0,
            _ => return None,
        };
        let key = (inst.op.with_exit(Exit::default()), inst.args.clone(), inst.wide, time);
        let earlier = self.known.entry(key).or_default();
        let found = earlier.iter().find(|(home, _)| self.cfg.dominates(*home, block)).map(|&(_, equal)| equal);
        if found.is_none() {
            earlier.push((block, value));
        }
        found
    }

    /// The constant that `condition` must be in `block`, or else itself.
    fn decide(&self, func: &mut Func, condition: Value, block: Block) -> Value {
        let mut decisions = self.decided.get(&condition).into_iter().flatten();
        match decisions.find(|(place, _)| self.cfg.dominates(*place, block)) {
            Some(&(_, truth)) => func.floating(Op::Const(truth.into()), Ty::Bool),
            None => condition,
        }
    }

    fn clobber(&mut self, op: Op, memory: &mut Memory) {
        for (part, class) in [op.resizes(), op.writes()].into_iter().enumerate() {
            if let Some(class) = class {
                self.clock += 1;
                memory[class.as_u32() as usize][part] = self.clock;
            }
        }
    }

    fn memory_before(&mut self, func: &Func, block: Block, after: &SecondaryMap<Block, Memory>) -> Memory {
        let cfg = self.cfg;
        self.clock += 1;
        let unknown = vec![[self.clock; 2]; func.classes.len()];
        let (back, forward): (Vec<Block>, Vec<Block>) =
            cfg.preds[block].iter().partition(|&&pred| cfg.goes_back(pred, block));
        let Some(&first) = forward.first().filter(|_| back.iter().all(|&pred| cfg.dominates(block, pred))) else {
            return unknown;
        };
        let mut memory = after[first].clone();
        for &pred in &forward[1..] {
            let times = memory.as_flattened_mut().iter_mut().zip(after[pred].as_flattened());
            times.filter(|(ours, theirs)| *ours != *theirs).for_each(|(ours, _)| *ours = self.clock);
        }
        for value in cfg.loop_at(block).into_iter().flat_map(|nest| nest.insts(func)) {
            self.clobber(func[value].op, &mut memory);
        }
        memory
    }
}
