//! Lays out the control flow of one iteration as straight, masked code.
//!
//! A value that is the same in every lane stays scalar. Inner loops stay loops, and run until their last lane leaves.

use rustc_hash::{FxHashMap, FxHashSet};

use super::masks::{Mask, Masks};
use super::turns::Turn;
use super::{Given, chains};
use crate::cfg::{Cfg, Loop};
use crate::cost;
use crate::ir::{Block, Cursor, Emit, End, Func, Math, Op, Ty, Value};
use crate::kernel::counted::{Counted, Test};

/// Pure work up to this many cycles is done without asking whether any lane needs it.
const NOT_WORTH_SKIPPING: f64 = 6.0;

/// What an earlier attempt found to differ between lanes: a parameter of an inner loop, or the moment it is left.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Varying {
    Param(Block, usize),
    Exit(Block),
}

pub struct Widener<'a> {
    pub old: &'a Func,
    pub at: Cursor<'a>,
    pub(super) given: Given,
    pub(super) cfg: &'a Cfg,
    varying: &'a mut FxHashSet<Varying>,
    turns: &'a [Turn],
    /// The next value of each variable on a chain.
    pub(super) handed_on: FxHashMap<Value, Value>,
    masks: Masks,
    values: FxHashMap<Value, Value>,
    /// New values that grow by a constant from lane to lane: the first lane's value, and that constant.
    pub(super) ramps: FxHashMap<Value, (Value, i64)>,
    /// Those that grow by 1 in most vectors, such as a subscript that wraps around.
    pub(super) bent: FxHashSet<Value>,
    /// The lanes that have failed a guard since the last test.
    pub(super) failed: Option<Value>,
    arrivals: FxHashMap<Block, Vec<(Mask, Vec<Value>)>>,
}

/// An inner loop that is being laid out.
struct Inner {
    exits: Vec<(Block, Block)>,
    /// The values that are used after the loop.
    results: Vec<Value>,
    /// For each exit, the lanes that took it. Then each result, as it was when each lane left.
    saved: Vec<Value>,
    /// The blocks that jump past the loop, with `saved` as it is there.
    leaving: Vec<(Block, Vec<Value>)>,
}

impl<'a> Widener<'a> {
    /// `new` starts as a copy of `old`, so values from outside the loop mean the same in both.
    pub(super) fn new(
        old: &'a Func,
        cfg: &'a Cfg,
        new: &'a mut Func,
        varying: &'a mut FxHashSet<Varying>,
        turns: &'a [Turn],
        given: Given,
    ) -> Self {
        let (handed_on, masks, values, ramps, bent, failed, arrivals) = Default::default();
        Self {
            old,
            at: Cursor::new(new, Func::ENTRY),
            given,
            cfg,
            varying,
            turns,
            handed_on,
            masks,
            values,
            ramps,
            bent,
            failed,
            arrivals,
        }
    }

    pub fn define(&mut self, old: Value, new: Value) {
        self.values.insert(old, new);
    }

    pub fn define_counter(&mut self, old: Value, base: Value, step: Value, lane: Value) {
        let offsets = self.at.mul(lane, step);
        let counter = self.at.add(offsets, base);
        if let Some(step) = self.at.func.int_constant(step) {
            self.ramps.insert(counter, (base, step));
        }
        self.define(old, counter);
    }

    pub(super) fn value(&self, old: Value) -> Value {
        self.values.get(&old).copied().unwrap_or(old)
    }

    /// Lays out an iteration of the loop that gets the lanes. Gives the next values of its variables.
    pub fn own_iteration(&mut self, nest: &Loop, counted: &Counted, active: Value) -> Option<Vec<Value>> {
        let mut nowhere = Inner { exits: Vec::new(), results: Vec::new(), saved: Vec::new(), leaving: Vec::new() };
        self.iteration(nest, &counted.tests, active, &mut nowhere).map(|(_, next)| next)
    }

    /// The same for a loop that may be left. Gives the lanes that go on, and the blocks that are reached if none does.
    pub fn trial(&mut self, nest: &Loop, active: Value) -> Option<(Value, Vec<Block>)> {
        let mut inner = self.describe(nest);
        let (staying, _) = self.iteration(nest, &[], active, &mut inner)?;
        Some((self.masks.vector(&mut self.at, staying), inner.leaving.into_iter().map(|(block, _)| block).collect()))
    }

    /// Gives the lanes that reach the latch, and what they pass. `tests` are known to hold.
    fn iteration(
        &mut self,
        nest: &Loop,
        tests: &[Test],
        active: Value,
        inner: &mut Inner,
    ) -> Option<(Mask, Vec<Value>)> {
        let (old, cfg) = (self.old, self.cfg);
        for &block in &nest.blocks {
            let child = cfg.loop_at(block).filter(|child| child.depth == nest.depth + 1);
            if child.is_none() && cfg.depth(block) > nest.depth {
                continue;
            }
            let (mask, args) = match block == nest.header {
                true => (self.masks.root(&mut self.at, active), Vec::new()),
                false => self.meet(block),
            };
            if let Some(child) = child {
                for (edge, mask) in self.inner_loop(child, mask, args)? {
                    self.follow(nest, inner, edge, mask);
                }
                continue;
            }
            self.values.extend(old.blocks[block].params.iter().copied().zip(args));
            self.block(block, mask)?;
            match (&old.blocks[block].end, tests.iter().find(|test| test.block == block)) {
                (_, Some(test)) => self.follow(nest, inner, (block, test.stay), mask),
                (&End::Jump(to, _), _) => self.follow(nest, inner, (block, to), mask),
                (&End::Branch(condition, yes, no), _) => {
                    self.branch(nest, inner, block, mask, self.value(condition), [yes, no])
                }
                _ => return None,
            }
        }
        Some(self.meet(nest.header))
    }

    /// Joins the lanes that arrive at `block`, and chooses each one's arguments.
    fn meet(&mut self, block: Block) -> (Mask, Vec<Value>) {
        let (masks, mut args): (Vec<_>, Vec<_>) = self.arrivals.remove(&block).unwrap_or_default().into_iter().unzip();
        let mut chosen = args.pop().expect("a block of a loop has a predecessor in it");
        for (condition, args) in self.masks.conditions(&mut self.at, &masks).into_iter().zip(args) {
            chosen.iter_mut().zip(args).for_each(|(chosen, arg)| *chosen = self.at.select(condition, arg, *chosen));
        }
        (self.masks.join(&mut self.at, &masks), chosen)
    }

    fn block(&mut self, block: Block, mask: Mask) -> Option<()> {
        let insts = &self.old.blocks[block].insts;
        let ops = || insts.iter().map(|&value| self.old[value].op).filter(|op| cost::cycles(*op) > 0.0);
        let harmless = self.needs_no_lane(insts) && ops().map(cost::cycles).sum::<f64>() <= NOT_WORTH_SKIPPING;
        let is_for_all = |turn: &Turn| chains::is_chain(self.old, turn) && turn.iter().any(|it| insts.contains(it));
        if harmless || self.masks.is_occupied(mask) || self.turns.iter().any(is_for_all) {
            let active = self.masks.vector(&mut self.at, mask);
            return self.steps(insts, active);
        }
        // Scalar loads and guards are right only if some lane is here.
        let (active, skipped) = self.go_on_if_any(mask);
        self.steps(insts, active)?;
        let is_kept =
            |value: &Value| self.old[*value].ty != Ty::Unit && !self.turns.iter().any(|it| it.contains(value));
        let defined: Vec<_> = insts.iter().copied().filter(is_kept).collect();
        let computed = defined.iter().map(|&value| self.value(value)).collect();
        let nothing = defined.iter().map(|&value| self.at.zero(self.old[value].ty)).collect();
        let merged = self.merge(vec![(self.at.block, computed), (skipped, nothing)]);
        self.values.extend(defined.into_iter().zip(merged));
        Some(())
    }

    /// Whether they do nothing that matters if no lane is active. A branch around them would often be mispredicted.
    fn needs_no_lane(&self, insts: &[Value]) -> bool {
        let mut wide = Vec::new();
        insts.iter().all(|&value| {
            let inst = &self.old[value];
            let is_wide = inst.args.iter().any(|arg| wide.contains(arg) || self.at.func[self.value(*arg)].wide);
            wide.extend(is_wide.then_some(value));
            let is_masked = match inst.op {
                Op::Store(..) if self.given.vectors.is_avx512 => {
                    self.ramps.get(&self.value(self.old.plain(inst.args[1]))).is_some_and(|it| it.1 == 1)
                }
                Op::Guard(_) => wide.contains(&inst.args[0]),
                op => op == Op::Patch(Math::Identify),
            };
            let has_turn = self.turns.iter().any(|turn| turn.contains(&value));
            inst.op.is_pure() || cost::cycles(inst.op) == 0.0 || is_masked && !has_turn
        })
    }

    fn steps(&mut self, insts: &[Value], active: Value) -> Option<()> {
        for &value in insts {
            match self.turns.iter().find(|turn| turn.contains(&value)) {
                Some(turn) if turn.last() == Some(&value) => self.take_turns(turn, active),
                Some(_) => {}
                None => self.inst(value, active)?,
            }
        }
        self.settle();
        Some(())
    }

    fn branch(
        &mut self,
        nest: &Loop,
        inner: &mut Inner,
        block: Block,
        mask: Mask,
        condition: Value,
        targets: [Block; 2],
    ) {
        let conditions = [condition, self.at.not(condition)];
        let out = targets.iter().position(|&target| !nest.contains(target));
        let Some(out) = out.filter(|_| self.cfg.dominates(block, nest.latch())) else {
            for (target, mask) in targets.into_iter().zip(self.masks.split(&mut self.at, mask, &conditions)) {
                self.follow(nest, inner, (block, target), mask);
            }
            return;
        };
        // Every lane that is still in the loop is here, so the loop ends if none stays.
        let (exit, stay) = ((block, targets[out]), (block, targets[1 - out]));
        if self.at.func[condition].wide {
            let masks = self.masks.split(&mut self.at, mask, &conditions);
            self.follow(nest, inner, exit, masks[out]);
            let (staying, empty) = self.go_on_if_any(masks[1 - out]);
            inner.leaving.push((empty, inner.saved.clone()));
            let staying = self.masks.root(&mut self.at, staying);
            self.follow(nest, inner, stay, staying);
        } else {
            let (leave, next) = self.at.branch(conditions[out]);
            self.at.block = leave;
            let together = !self.varying.contains(&Varying::Exit(nest.header));
            let lanes = if together { self.at.bool(true) } else { self.masks.vector(&mut self.at, mask) };
            inner.leaving.push((leave, self.save(inner, exit, lanes)));
            self.at.block = next;
            self.follow(nest, inner, stay, mask);
        }
    }

    /// Sends the lanes of `mask` along an edge.
    fn follow(&mut self, nest: &Loop, inner: &mut Inner, edge: (Block, Block), mask: Mask) {
        if nest.contains(edge.1) {
            let args = self.old.jump_args(edge.0).iter().map(|&arg| self.value(arg)).collect();
            self.arrivals.entry(edge.1).or_default().push((mask, args));
        } else {
            self.varying.insert(Varying::Exit(nest.header));
            let lanes = self.masks.vector(&mut self.at, mask);
            inner.saved = self.save(inner, edge, lanes);
        }
    }

    /// What is saved once `lanes` have left by `exit`.
    fn save(&mut self, inner: &Inner, exit: (Block, Block), lanes: Value) -> Vec<Value> {
        let mut saved = inner.saved.clone();
        let (taken, results) = saved.split_at_mut(inner.exits.len());
        let index = inner.exits.iter().position(|&edge| edge == exit).expect("an exit of this loop");
        taken[index] = self.at.or(taken[index], lanes);
        for (saved, &result) in results.iter_mut().zip(&inner.results) {
            if self.cfg.dominates(self.cfg.home(result), exit.0) {
                *saved = self.at.select(lanes, self.value(result), *saved);
            }
        }
        saved
    }

    /// Gives the edges that leave the loop, with the lanes that took each.
    fn inner_loop(&mut self, nest: &Loop, mask: Mask, first: Vec<Value>) -> Option<Vec<((Block, Block), Mask)>> {
        let mut inner = self.describe(nest);
        let entering = self.leave_if_empty(mask, &mut inner);
        let header = self.at.func.new_block();
        let start = [&first[..], &inner.saved, &[entering]].concat();
        let param = |(index, &value): (usize, &Value)| {
            let wide = self.at.func[value].wide || self.varying.contains(&Varying::Param(nest.header, index));
            self.at.func.new_param(header, self.at.func[value].ty, wide)
        };
        let params: Vec<_> = start.iter().enumerate().map(param).collect();
        self.at.end(End::Jump(header, start));
        self.at.block = header;
        self.values.extend(self.old.blocks[nest.header].params.iter().copied().zip(params.iter().copied()));
        inner.saved = params[first.len()..params.len() - 1].to_vec();

        let (staying, mut next) = self.iteration(nest, &[], params[params.len() - 1], &mut inner)?;
        let active = self.leave_if_empty(staying, &mut inner);
        next.extend(inner.saved.iter().chain([&active]));
        let widened =
            (0..next.len()).filter(|&index| self.at.func[next[index]].wide && !self.at.func[params[index]].wide);
        self.varying.extend(widened.map(|index| Varying::Param(nest.header, index)));
        self.at.end(End::Jump(header, next));

        let saved = self.merge(Some(inner.leaving).filter(|leaving| !leaving.is_empty())?);
        let (taken, results) = saved.split_at(inner.exits.len());
        self.values.extend(inner.results.into_iter().zip(results.iter().copied()));
        Some(inner.exits.into_iter().zip(self.masks.split(&mut self.at, mask, taken)).collect())
    }

    fn describe(&mut self, nest: &Loop) -> Inner {
        let (old, cfg) = (self.old, self.cfg);
        let edges = nest
            .blocks
            .iter()
            .flat_map(|&from| old.blocks[from].end.successors().into_iter().map(move |to| (from, to)));
        let exits: Vec<_> = edges.filter(|&(_, to)| !nest.contains(to)).collect();
        let outside = cfg.order.iter().filter(|&&block| !nest.contains(block)).map(|&block| &old.blocks[block]);
        let used =
            outside.flat_map(|data| data.insts.iter().flat_map(|&value| &old[value].args).chain(data.end.values()));
        let mut results: Vec<_> = used.copied().filter(|&value| nest.contains(cfg.home(value))).collect();
        results.sort_unstable();
        results.dedup();
        let types = exits.iter().map(|_| Ty::Bool).chain(results.iter().map(|&result| old[result].ty));
        let saved = types.map(|ty| self.at.zero(ty)).collect();
        Inner { exits, results, saved, leaving: Vec::new() }
    }

    /// Gives the lanes that go on.
    fn leave_if_empty(&mut self, mask: Mask, inner: &mut Inner) -> Value {
        if self.masks.is_occupied(mask) {
            return self.masks.vector(&mut self.at, mask);
        }
        let (lanes, empty) = self.go_on_if_any(mask);
        inner.leaving.push((empty, inner.saved.clone()));
        lanes
    }

    /// Goes on in a block that runs only if a lane is set. Gives its lanes, and the block that runs otherwise.
    fn go_on_if_any(&mut self, mask: Mask) -> (Value, Block) {
        let (any, lanes) = self.masks.any(&mut self.at, mask);
        let (some, none) = self.at.branch(any);
        self.at.block = some;
        (lanes, none)
    }

    /// Goes on in a block that all these blocks jump to. Gives its parameters.
    fn merge(&mut self, ways: Vec<(Block, Vec<Value>)>) -> Vec<Value> {
        let func = &mut *self.at.func;
        self.at.block = func.new_block();
        let param = |index: usize| {
            let wide = ways.iter().any(|(_, args)| func[args[index]].wide);
            func.new_param(self.at.block, func[ways[0].1[index]].ty, wide)
        };
        let params = (0..ways[0].1.len()).map(param).collect();
        ways.into_iter().for_each(|(from, args)| func.blocks[from].end = End::Jump(self.at.block, args));
        params
    }
}
