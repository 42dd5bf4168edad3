//! Linear recursion as loops, which can then be kernels like any others.
//!
//! ```python
//! def total(xs):
//!     return f(xs[0]) + total(xs[1:]) if xs else 0
//! ```
//!
//! The *descent* runs each level up to its call, and parks what that still needs in a list. The *ascent* finishes the
//! levels from the deepest up. So every operation keeps its operands and its order. If a level has no loop and no
//! effect, and its arguments follow from its depth, nothing is parked: the descent only finds the base case, and the
//! ascent runs whole levels *backward*.
//!
//! The levels have no frames, so every exit goes back to before the outermost call, and the interpreter repeats it.
//! Code that does what must not be repeated is lifted again, as plain recursion.

mod cells;
mod lazy;
mod levels;
pub(crate) mod outline;
mod parking;
mod piles;
mod windows;

pub use lazy::Lazy;

use pyp_analyzer::ir::{self, Emit, Op, Value};
use pyp_analyzer::skeleton::Skeleton;
use rustc_hash::FxHashMap;
use rustpython_compiler_core::bytecode::Opcode;

use crate::code::{Code, CodeId, Instr};
use crate::lifter::{Flow, Lifter, Stop};
use crate::profile::{Doubt, Origin};
use crate::state::{Frame, Link, Object, Shape};
use crate::value::Val;
use cells::Nil;
use parking::Pending;
use piles::Growth;

/// One function may be this many loops deep, as `map` is in a map of maps.
const MOST_NESTED: usize = 3;

// What a frame that runs as loops keeps under its operands.
/// A [`Lazy::Levels`].
const OWN: usize = 0;
/// The first level's arguments.
const GIVEN: usize = 1;
/// The list of what was parked.
const PARKED: usize = 2;
/// How many calls deep the descent has been, and how many levels the ascent has yet to finish.
const DEPTH: usize = 3;
const LEFT: usize = 4;
/// What the level below returned, until the call takes it.
const RESULT: usize = 5;
/// What the running level started from: its arguments, then that result, and then its items if it is a short tuple.
const STARTS: usize = 6;
const KEPT: usize = 7;

/// What a call adds to an int, or to the two ends of a window. Zeros stand for any argument that is passed as it is.
type Stride = [i64; 2];

/// What earlier passes found.
#[derive(Default)]
pub(crate) struct LinearHints {
    /// By the calls that lead to the function.
    plans: FxHashMap<Origin, Plan>,
    /// The states in which functions have become loops. A position here names the loops in every pass.
    entries: Vec<Shape>,
    /// The most frames that are inlined at once.
    frames: usize,
    /// How often a pass has stopped at a result whose type had not settled.
    cuts: u32,
}

#[derive(Clone, Default, PartialEq)]
struct Plan {
    refused: bool,
    /// The parameters that are windows.
    windows: Vec<usize>,
    /// Positions among [`STARTS`] that are piles, and those that must not be.
    piles: Vec<(usize, Growth)>,
    no_piles: Vec<usize>,
    /// No parameter is taken as a chain of cons cells.
    no_cells: bool,
    /// How many values a level parks at most, if any has work left after its call.
    width: Option<usize>,
    /// Levels park in more than one way, so each says in which.
    tagged: bool,
    /// Known once the types have settled.
    strides: Option<Vec<Option<Stride>>>,
    /// A level may take long or have an effect, so none may run before those above it have made their calls.
    in_order: bool,
}

impl Plan {
    /// The strides, if the ascent runs whole levels.
    fn backward(&self) -> Option<Vec<Stride>> {
        self.strides.as_ref().filter(|_| self.width.is_some() && !self.in_order)?.iter().copied().collect()
    }

    fn pile(&self, position: usize) -> Option<Growth> {
        let is_wanted = !self.no_piles.contains(&position) && !self.windows.contains(&position);
        self.piles.iter().find(|(other, _)| *other == position && is_wanted).map(|&(_, growth)| growth)
    }
}

/// The state of one pass.
#[derive(Default)]
pub(crate) struct Linear {
    /// By their positions in [`LinearHints::entries`].
    all: FxHashMap<u32, Levels>,
    /// The number of the first value of the current instruction.
    first: usize,
    /// The lengths of windows that have been taken, each with the window's ends.
    lengths: FxHashMap<Value, [Value; 2]>,
    /// The results of tests for the end of a chain of cells.
    nil_tests: Vec<Value>,
}

/// One call that runs as loops.
struct Levels {
    origin: Origin,
    code: CodeId,
    /// As it was when the call began.
    plan: Plan,
    restart: ir::State,
    /// Values with lower numbers are from before the call.
    first: usize,
    /// How many calls deep it may go.
    room: Value,
    /// The parameters that are chains of cells. [`GIVEN`] has their heads.
    chains: Vec<(usize, Nil)>,
    pending: Vec<Pending>,
    /// Where a level first tests the length of a window, and that window's stop.
    first_test: Option<(u32, Value)>,
    /// What all its recursive calls agree on, once there has been one.
    strides: Option<Vec<Option<Stride>>>,
    takes_only_numbers: bool,
    is_in_helper: bool,
    /// A level calls a helper.
    invokes: bool,
    has_returned: bool,
    needs_interpreter: bool,
}

impl Frame {
    fn is_looped(&self) -> bool {
        self.pc >= outline::LEVEL
    }
}

impl Lifter<'_> {
    /// Whether leaving compiled code here means that a recursive call is made again.
    pub(crate) fn is_restartable(&self) -> bool {
        !self.linear.all.is_empty() && self.state.frames.iter().any(Frame::is_looped)
    }

    /// The state from before that call, and the function.
    pub(crate) fn restart(&self) -> Option<(ir::State, CodeId)> {
        self.all_levels().next().map(|id| (self.linear.all[&id].restart, self.linear.all[&id].code))
    }

    /// A state that holds all that a collection must keep.
    pub(crate) fn roots(&mut self) -> ir::State {
        let Some((restart, _)) = self.restart() else { return self.ensure_checkpoint() };
        let mut both = self.state.clone();
        let mut before = self.snapshots[self.func.states[restart].snapshot as usize].clone();
        before.visit(&mut |_, val| both.top_mut().stack.extend((!val.holds_virtual()).then(|| val.clone())));
        let state = self.snapshot(both);
        // Only the states of exits get their values.
        self.func.exits.push(ir::ExitData { state: Some(state), cause: 0, hoisted: false });
        state
    }

    /// How many of Python's frames the loops around here stand for.
    pub(crate) fn levels_used(&mut self) -> Value {
        let frames = self.state.frames.iter().filter(|frame| frame.is_looped());
        let told = self.state.frames[0].stack.first().filter(|_| self.is_in_helper());
        let depths: Vec<_> = frames.map(|frame| &frame.stack[DEPTH]).chain(told).flat_map(Val::words).collect();
        depths.into_iter().fold(self.int(0), |all, depth| self.add(all, depth))
    }

    /// The runtime tells the outermost helper how many frames are left, and knows nothing of those. So that helper gets
    /// their number too, as the only operand of the frame under its own.
    pub(crate) fn levels_for_helper(&mut self) -> Option<Val> {
        (self.is_restartable() && !self.is_in_helper()).then(|| Val::Int(self.levels_used()))
    }

    /// Whether a call of this code from the first `callers` frames runs as loops.
    pub(crate) fn becomes_loops(&self, id: CodeId, code: &Code, link: Link, callers: usize) -> bool {
        if !code.is_linear() || !matches!(link, Link::Call(_)) {
            return false;
        }
        // Only the frame that was taken over has not had the chance itself.
        let same = || self.state.frames[..callers].iter().skip(1).filter(|frame| frame.code == id);
        same().all(Frame::is_looped)
            && same().count() < MOST_NESTED
            && !(self.is_in_helper() && callers == 1)
            && !self.profile.refuses(id)
            && !self.hints.linear.plans.get(&self.origin_of_call(callers)).is_some_and(|plan| plan.refused)
    }

    fn origin_of_call(&self, callers: usize) -> Origin {
        (self.state.frames[..callers].iter().map(Frame::spot).collect(), 0)
    }

    /// Returns whether it has done the instruction.
    pub(crate) fn execute_in_levels(&mut self, instr: Instr) -> Flow<bool> {
        use Opcode::*;
        let (callers, &Frame { code: id, pc, link, .. }) = (self.state.frames.len() - 1, self.state.top());
        if pc == 0 && callers > 0 {
            let code = self.code(id);
            if self.becomes_loops(id, &code, link, callers) {
                return self.enter_levels(&code);
            }
        }
        if !self.is_restartable() {
            return Ok(false);
        }
        self.linear.first = self.func.values.len();
        if matches!(instr.op, ForIter | JumpBackward | StoreGlobal | StoreDeref | StoreAttr) {
            self.keep_in_order();
        }
        if self.state.top().is_looped() && self.execute_in_level(instr)? || self.execute_lazily(instr)? {
            return Ok(true);
        }
        // It might hold something that only the loops know how to make.
        let stored = match instr.op {
            StoreGlobal | StoreDeref => self.peek(0),
            StoreAttr => self.peek(1),
            _ => Val::None,
        };
        if stored.holds_virtual() { self.refuse() } else { Ok(false) }
    }

    /// After a side effect, which the loops can have only on the sequences that they made.
    pub(crate) fn note_effect(&mut self) {
        if !self.is_restartable() {
            return;
        }
        let func = &self.func;
        let made = |value: Value| if func[value].op.allocates() { value.as_u32() as usize } else { 0 };
        let target = |inst: &ir::Inst| match inst.op {
            Op::Host(..) | Op::Invoke(_) => Some(0),
            Op::Store(..) => Some(made(func[inst.args[0]].args[0])),
            op => op.writes().or(op.resizes()).map(|_| made(inst.args[0])),
        };
        let oldest = func.values.values().skip(self.linear.first).filter_map(target).min().unwrap_or(0);
        for id in self.all_levels().filter(|id| oldest < self.linear.all[id].first).collect::<Vec<_>>() {
            self.revise_plan_of(id, |plan| plan.refused = true);
        }
    }

    pub(crate) fn note_doubt(&mut self, doubt: Doubt) {
        if matches!(doubt, Doubt::Unsupported(_)) {
            for id in self.all_levels().collect::<Vec<_>>() {
                self.linear.all.entry(id).and_modify(|levels| levels.needs_interpreter = true);
            }
        }
    }

    /// At the end of a pass. Once the types have settled, decides what becomes of each function.
    pub(crate) fn review_levels(&mut self) {
        if !self.linear.all.is_empty() && self.hints.linear.frames < self.depth {
            (self.hints.linear.frames, self.stale) = (self.depth, true);
        }
        if self.stale || self.profile.classes.changed {
            return;
        }
        let (mut skeletons, shares) = (Vec::new(), self.recursion.drafts.iter().any(|draft| draft.shares));
        for levels in self.linear.all.values() {
            let plan = self.hints.linear.plans.entry(levels.origin.clone()).or_default();
            let is_whole = levels.strides.is_some() && levels.has_returned;
            let counts = levels.strides.iter().flatten().flatten().any(|stride| *stride != [0, 0]);
            // Such as a power by squaring, which is too shallow to pay for a list.
            let is_short = plan.width.is_some() && levels.takes_only_numbers && !counts && plan.piles.is_empty();
            plan.refused |= levels.needs_interpreter && !is_whole || is_short && plan.strides.is_none();
            // That helper could then change a list from before the call.
            plan.refused |= levels.invokes && (shares || levels.is_in_helper);
            let stands_still = |&(index, _): &(usize, Nil)| levels.strides.iter().any(|all| all[index] == Some([0, 0]));
            plan.no_cells |= levels.chains.iter().any(stands_still);
            if plan.strides.is_none() && counts {
                plan.strides.clone_from(&levels.strides);
            }
            self.stale |= *plan != levels.plan;
            let skeleton = match counts {
                true if plan.piles.iter().any(|&(position, _)| plan.pile(position).is_some()) => Skeleton::Map,
                true => Skeleton::MapReduce,
                false if plan.width.is_none() => Skeleton::TailRecursion,
                false => Skeleton::LinearRecursion,
            };
            skeletons.extend(is_whole.then_some((levels.code, skeleton)));
        }
        skeletons.into_iter().for_each(|(code, skeleton)| self.note_skeleton(code, skeleton));
    }

    /// Outermost first.
    fn all_levels(&self) -> impl DoubleEndedIterator<Item = u32> {
        self.state.frames.iter().filter(|frame| frame.is_looped()).map(|frame| match frame.stack[OWN] {
            Val::Virtual(own) if let Object::Lazy(Lazy::Levels(id), _) = self.state.objects[own] => id,
            _ => unreachable!("such a frame keeps its name"),
        })
    }

    /// The innermost.
    fn levels(&mut self) -> &mut Levels {
        let id = self.all_levels().next_back().expect("a frame runs as loops");
        self.linear.all.get_mut(&id).expect("they were entered in this pass")
    }

    fn kept(&self, position: usize) -> Val {
        self.state.frames.iter().rfind(|frame| frame.is_looped()).expect("a frame runs as loops").stack[position]
            .clone()
    }

    fn keep(&mut self, position: usize, val: Val) {
        self.state.top_mut().stack[position] = val;
    }

    fn revise_plan(&mut self, change: impl FnOnce(&mut Plan)) {
        let id = self.all_levels().next_back().expect("a frame runs as loops");
        self.revise_plan_of(id, change);
    }

    fn revise_plan_of(&mut self, id: u32, change: impl FnOnce(&mut Plan)) {
        let levels = &self.linear.all[&id];
        let plan = self.hints.linear.plans.entry(levels.origin.clone()).or_default();
        change(plan);
        self.stale |= *plan != levels.plan;
    }

    /// Gives the innermost loops up, from the next pass on.
    fn refuse<T>(&mut self) -> Flow<T> {
        self.revise_plan(|plan| plan.refused = true);
        Err(Stop::Ended)
    }

    /// A level that ran early might never end, where the program would have raised before it began.
    pub(crate) fn keep_in_order(&mut self) {
        for id in self.all_levels().collect::<Vec<_>>() {
            self.revise_plan_of(id, |plan| plan.in_order = true);
        }
    }

    /// A guard in the form of a test, from which a loop's trips can be counted.
    fn insist(&mut self, condition: Value, doubt: Doubt) -> Flow {
        self.unless(condition, |_| Err(Stop::HandBack(doubt)))
    }
}
