//! Finds the loops that may be axes, as far as their variables and their control flow tell.
//!
//! Code around the loops of an axis is repeated by all its threads, so it must have no effect. One axis may be several
//! loops, if they count alike: a thread then runs the same iteration of each.

use rustc_hash::FxHashSet;

use super::{MOST_AXES, Refusal};
use crate::cfg::{Cfg, Loop};
use crate::ir::{Block, End, Func, Op, Ty, Value};
use crate::kernel::Variable;
use crate::kernel::carried::Uses;
use crate::kernel::counted::{Counted, Test};

/// A bound that is computed in more steps than this is not followed.
const DEPTH: u32 = 10;

pub struct Nest {
    pub func: Func,
    pub cfg: Cfg,
    /// For each loop that is left only by a test of a counter, which is all that its header does.
    counted: Vec<Option<Counted>>,
    /// The variables that are reductions, and all that depends on them.
    reducing: FxHashSet<Value>,
    pub axes: Vec<Axis>,
    /// With fewer, a thread could add any number of rows to a log.
    pub fewest_axes: usize,
}

pub struct Axis {
    /// Positions in [`Cfg::loops`].
    pub loops: Vec<usize>,
    /// The block at whose end their number of iterations is known. A thread passes it at most once.
    pub place: Block,
}

impl Axis {
    /// Whether its loops are as long for all threads.
    pub fn is_uniform(&self) -> bool {
        self.place == Func::ENTRY
    }
}

impl Nest {
    pub fn find(mut func: Func, variables: &[Variable]) -> Result<Nest, Refusal> {
        let cfg = Cfg::new(&func);
        let uses = Uses::new(&func, &cfg.loops[0]);
        let counted = cfg.loops.iter().map(|nest| plain(&mut func, &cfg, nest, &uses)).collect();
        let results = func.blocks.values().find(|block| matches!(block.end, End::Return(_))).expect("a return");
        let reductions = variables.iter().zip(results.end.values());
        let reductions = reductions.filter(|(variable, _)| matches!(variable, Variable::Reduction(_)));
        let reducing = reductions.flat_map(|(_, &result)| uses.closure(result, |_, _| true)).collect();
        let own = Axis { loops: vec![0], place: Func::ENTRY };
        let mut nest = Nest { func, cfg, counted, reducing, axes: vec![own], fewest_axes: 1 };
        if !nest.carries_nothing(0, &uses) {
            return Err(Refusal::Carried);
        }
        while let Some(axis) = nest.next_axis(&uses) {
            nest.axes.push(axis);
        }
        for append in nest.cfg.loops[0].insts(&nest.func).filter(|&it| matches!(nest.func[it].op, Op::Append(_))) {
            let home = nest.cfg.innermost(nest.cfg.home(append));
            let is_home = |axis: &Axis| Some(axis.loops[0]) == home;
            nest.fewest_axes = 1 + nest.axes.iter().position(is_home).ok_or(Refusal::UnboundedLog)?;
        }
        Ok(nest)
    }

    pub fn headers(&self, axis: usize) -> Vec<Block> {
        self.axes[axis].loops.iter().map(|&index| self.cfg.loops[index].header).collect()
    }

    pub fn counted(&self, index: usize) -> &Counted {
        self.counted[index].as_ref().expect("the loops of an axis count")
    }

    /// What each iteration adds to this parameter of a loop's header, if it is a counter.
    pub fn step(&self, index: usize, position: usize) -> Option<Value> {
        let param = self.func.blocks[self.cfg.loops[index].header].params[position];
        let counter = self.counted[index].as_ref()?.counter(position)?;
        (!self.reducing.contains(&param)).then_some(counter.step)
    }

    /// The parameters of a loop's header that are neither counters nor reductions, with their positions.
    fn others(&self, index: usize) -> impl Iterator<Item = (usize, Value)> {
        let params = self.func.blocks[self.cfg.loops[index].header].params.iter().copied().enumerate();
        params.filter(move |&(position, param)| self.step(index, position).is_none() && !self.reducing.contains(&param))
    }

    fn next_axis(&self, uses: &Uses) -> Option<Axis> {
        let (func, cfg) = (&self.func, &self.cfg);
        let (last, before) = self.axes.split_last().filter(|_| self.axes.len() < MOST_AXES)?;
        let outer = last.loops[0];
        if before.last().is_some_and(|before| !self.runs_once(&last.loops, before.loops[0])) {
            return None;
        }
        let holds = |index: usize, block: Block| cfg.loops[index].contains(block);
        let inner = || (outer + 1..cfg.loops.len()).filter(|&index| holds(outer, cfg.loops[index].header));
        let mut loops: Vec<usize> = Vec::new();
        for index in inner() {
            let is_outermost = loops.iter().all(|&other| !holds(other, cfg.loops[index].header));
            if is_outermost && self.carries_nothing(index, uses) && self.moves_its_stores(index, uses) {
                loops.push(index);
            }
        }
        let effects: Vec<_> = cfg.loops[outer].insts(func).filter(|&value| self.has_effect(value)).collect();
        let first = cfg.home(*effects.first()?);
        let range = self.range(*loops.iter().find(|&&index| holds(index, first))?);
        loops.retain(|&index| self.range(index) == range);

        let is_spread = |block: Block| loops.iter().any(|&index| holds(index, block));
        // Repeating a whole loop in every thread would multiply its work.
        let is_repeated = |index: usize| {
            !is_spread(cfg.loops[index].header) && loops.iter().all(|&other| !holds(index, cfg.loops[other].header))
        };
        let runs_once = self.runs_once(&loops, outer);
        let is_in_order = |&value: &Value| runs_once || !matches!(func[value].op, Op::Append(_));
        let suits = effects.iter().all(|value| is_spread(cfg.home(*value)) && is_in_order(value))
            && !inner().any(is_repeated)
            && loops.iter().all(|&index| self.leaves_last_values(index, runs_once, uses));
        let place = self.place([range.0, range.1], outer).filter(|_| suits)?;
        Some(Axis { loops, place })
    }

    fn runs_once(&self, loops: &[usize], outer: usize) -> bool {
        matches!(*loops, [only] if self.cfg.loops[only].parent == Some(outer))
    }

    fn has_effect(&self, value: Value) -> bool {
        let op = self.func[value].op;
        matches!(op, Op::Store(..) | Op::Append(_)) || self.reducing.contains(&value) && op != Op::Select
    }

    /// The first value of a loop's counter and its limit, and how it goes from one to the other.
    fn range(&self, index: usize) -> (Value, Value, Value, bool) {
        let Test { counter, limit, inclusive, .. } = self.counted(index).tests[0];
        (self.func.jump_args(self.cfg.loops[index].preheader())[counter.index], limit, counter.step, inclusive)
    }

    /// Where a thread learns these bounds, if the host can find them too.
    fn place(&self, bounds: [Value; 2], outer: usize) -> Option<Block> {
        let cfg = &self.cfg;
        let homes = bounds.map(|bound| cfg.home(bound));
        let deeper = |a: Block, b: Block| if cfg.dominates(a, b) { b } else { a };
        let place = homes.into_iter().fold(self.counted(outer).tests[0].stay, deeper);
        let is_known = cfg.innermost(place) == Some(outer) && bounds.iter().all(|&bound| self.is_given(bound, DEPTH));
        is_known.then_some(if homes == [Func::ENTRY; 2] { Func::ENTRY } else { place })
    }

    /// Whether it comes from the arguments, the counters of axes and the lengths of rows.
    fn is_given(&self, value: Value, depth: u32) -> bool {
        let inst = &self.func[value];
        match inst.op {
            Op::Param => self.axes.iter().any(|axis| {
                let (index, nest) = (axis.loops[0], &self.cfg.loops[axis.loops[0]]);
                let position = self.func.blocks[nest.header].params.iter().position(|&param| param == value);
                position.and_then(|position| Some((position, self.step(index, position)?))).is_some_and(|(at, step)| {
                    self.is_given(step, depth) && self.is_given(self.func.jump_args(nest.preheader())[at], depth)
                })
            }),
            Op::Load(..) if inst.ty != Ty::Ref => false,
            Op::Math(_) | Op::Patch(_) | Op::Fma => false,
            _ => inst.args.iter().all(|&arg| depth > 0 && self.is_given(arg, depth - 1)),
        }
    }

    /// `param`, and the values that may pass it on until the kernel's next iteration.
    fn web(&self, param: Value, uses: &Uses) -> Vec<Value> {
        uses.closure(param, |member, user| match self.func[user].op {
            Op::Param => self.cfg.home(user) != self.cfg.loops[0].header,
            Op::Select => self.func[user].args[0] != member,
            _ => false,
        })
    }

    /// Whether it counts, and nothing ever reads what one of its iterations leaves to the next.
    fn carries_nothing(&self, index: usize, uses: &Uses) -> bool {
        let (func, header) = (&self.func, self.cfg.loops[index].header);
        let is_unread = |(_, param): (usize, Value)| {
            let passes_on = |member: Value, user: Value| match func[user].op {
                Op::Param => self.cfg.home(user) != header || user == param,
                op => op == Op::Select && func[user].args[0] != member,
            };
            let is_idle = |&member: &Value| {
                !uses.is_condition(member) && uses.of(member).iter().all(|&user| passes_on(member, user))
            };
            self.web(param, uses).iter().all(is_idle)
        };
        self.counted[index].is_some() && self.others(index).all(is_unread)
    }

    /// A store that stays in one place ties the iterations together, whatever the arguments.
    fn moves_its_stores(&self, index: usize, uses: &Uses) -> bool {
        let (func, nest) = (&self.func, &self.cfg.loops[index]);
        let counters = self.counted(index).counters.iter().map(|it| func.blocks[nest.header].params[it.index]);
        let inside = |_, user| nest.contains(self.cfg.home(user));
        let moving: FxHashSet<_> = counters.flat_map(|counter| uses.closure(counter, inside)).collect();
        let mut stores = nest.insts(func).filter(|&value| matches!(func[value].op, Op::Store(..)));
        stores.all(|store| func[store].args[..2].iter().any(|arg| moving.contains(arg)))
    }

    /// Whether the last thread that assigns a variable has its last value. That is so if every iteration assigns it,
    /// or if nothing else does and the threads are in the order of the assignments.
    fn leaves_last_values(&self, index: usize, runs_once: bool, uses: &Uses) -> bool {
        let (func, cfg, nest) = (&self.func, &self.cfg, &self.cfg.loops[index]);
        let is_assigned_only_inside = |web: &Vec<Value>| {
            web.iter().all(|&member| match func[member].op {
                Op::Param => {
                    let mut sources = cfg.preds[cfg.home(member)].iter().zip(cfg.sources(func, member));
                    sources.all(|(&pred, source)| web.contains(&source) || nest.contains(pred) || pred == Func::ENTRY)
                }
                _ => nest.contains(cfg.home(member)) || func[member].args[1..].iter().all(|arm| web.contains(arm)),
            })
        };
        let webs = self.others(0).map(|(_, variable)| self.web(variable, uses));
        let own: FxHashSet<_> = webs.filter(|web| runs_once && is_assigned_only_inside(web)).flatten().collect();
        self.others(index).all(|(position, param)| {
            own.contains(&param) || !self.web(param, uses).contains(&func.jump_args(nest.latch())[position])
        })
    }
}

fn plain(func: &mut Func, cfg: &Cfg, nest: &Loop, uses: &Uses) -> Option<Counted> {
    let counted = Counted::find(func, cfg, nest).filter(|counted| counted.decides_all_exits(func, nest))?;
    let only_tests = matches!(func.blocks[nest.header].insts[..], [test] if uses.of(test).is_empty());
    (only_tests && matches!(counted.tests[..], [test] if test.block == nest.header)).then_some(counted)
}
