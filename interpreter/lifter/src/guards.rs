//! Leaving compiled code: checkpoints, guards, and the forks that an instruction can take.

use pyp_analyzer::ir::{self, Binary, Emit, End, Exit, ExitData, Op, StateData, Ty, Value};

use crate::code::Author;
use crate::lifter::{Flow, Lifter, Stop};
use crate::profile::{Cause, Doubt, Lessons};
use crate::region::HostOp;
use crate::state::State;
use crate::types::Type;
use crate::value::Val;

impl Lifter<'_> {
    pub(crate) fn ensure_checkpoint(&mut self) -> ir::State {
        if let Some((before, _)) = self.restart() {
            return before;
        }
        let state = self.checkpoint.unwrap_or_else(|| self.snapshot(self.state.clone()));
        *self.checkpoint.insert(state)
    }

    pub(crate) fn snapshot(&mut self, state: State) -> ir::State {
        self.refuse_handler(&state);
        self.snapshots.push(state);
        self.func.states.push(StateData { snapshot: self.snapshots.len() as u32 - 1, values: Vec::new() })
    }

    /// After this, the interpreter must not repeat what has been done.
    pub(crate) fn side_effect(&mut self) {
        self.checkpoint = None;
        self.note_effect();
    }

    /// Forgets a checkpoint that would need more frames rebuilt than the current state does.
    pub(crate) fn prefer_shallow_checkpoint(&mut self, depth: usize) {
        let frames = |state: ir::State| self.snapshots[self.func.states[state].snapshot as usize].frames.len();
        self.checkpoint = self.checkpoint.filter(|&state| frames(state) < depth || self.is_handling());
    }

    pub(crate) fn exit(&mut self, doubt: Doubt) -> Exit {
        let (in_prelude, restarts) = (self.current_code().author == Author::Prelude, self.restart().map(|it| it.1));
        let cause = Cause { spot: self.state.top().spot(), doubt, in_prelude, restarts };
        self.note_doubt(doubt);
        self.causes.push(cause);
        let state = Some(self.ensure_checkpoint());
        self.func.exits.push(ExitData { state, cause: self.causes.len() as u32 - 1, hoisted: false })
    }

    pub(crate) fn hand_back(&mut self, doubt: Doubt) {
        self.prefer_shallow_checkpoint(self.state.frames.len());
        let exit = self.exit(doubt);
        self.end(End::Exit(exit));
    }

    pub(crate) fn guard(&mut self, condition: Value, doubt: Doubt) -> Flow {
        self.guard_with(condition, None, doubt).map(drop)
    }

    /// A guard that lifting goes on after, even if it must fail.
    pub(crate) fn require(&mut self, condition: Value, doubt: Doubt) {
        assert!(self.guard(condition, doubt).is_ok(), "only a doubt about raising stops lifting");
    }

    /// Gives `value` back, for uses that are right only behind the guard.
    pub(crate) fn guard_value(&mut self, condition: Value, value: Value, doubt: Doubt) -> Flow<Value> {
        self.guard_with(condition, Some(value), doubt)
    }

    fn guard_with(&mut self, condition: Value, value: Option<Value>, doubt: Doubt) -> Flow<Value> {
        match self.func.constant(condition) {
            Some(1) => return Ok(value.unwrap_or(condition)),
            Some(_) if doubt == Doubt::Raises => return Err(Stop::HandBack(doubt)),
            _ => {}
        }
        if doubt == Doubt::Unusual && !self.generic && self.learned(doubt) {
            self.fork_generic(condition);
        }
        let (exit, ty) = (self.exit(doubt), value.map_or(Ty::Unit, |value| self.func[value].ty));
        Ok(self.emit(Op::Guard(exit), &[&[condition], value.as_slice()].concat(), ty))
    }

    /// Goes on where `condition` holds, and has the instruction done by the host where it does not.
    pub(crate) fn fork_generic(&mut self, condition: Value) {
        let (usual, unusual) = self.branch(condition);
        self.func.blocks[unusual].cold = true;
        self.block = unusual;
        self.forks.push((self.here(), true));
        (self.block, self.forked) = (usual, true);
    }

    /// Has the current instruction run again for each type of `val`, which is among its operands.
    pub(crate) fn split(&mut self, val: &Val) {
        let stack = self.state.top().stack.clone();
        let places: Vec<_> = (0..stack.len()).filter(|&index| self.known_value(&stack[index]) == *val).collect();
        if places.is_empty() {
            return self.hand_back(Doubt::Unsupported("a value of several types"));
        }
        let (generic, outside) = (self.generic, self.state.clone());
        self.for_each_case(val, |this, case| {
            this.state = outside.clone();
            let case = match case {
                Val::Huge(_) => match this.host_with_result(HostOp::Convert, &[case], Type::Any) {
                    Ok(object) => object,
                    Err(_) => return this.hand_back(Doubt::Huge),
                },
                other => other,
            };
            places.iter().for_each(|&index| this.state.top_mut().stack[index] = case.clone());
            this.forks.push((this.here(), generic));
        });
        self.forked = true;
    }

    /// Calls `work` in a block of its own for each type that a union, a blend or a number may have.
    pub(crate) fn for_each_case(&mut self, val: &Val, mut work: impl FnMut(&mut Self, Val)) {
        let tags: Vec<_> = if let Val::Blend(blend, ..) = val { blend.tags().collect() } else { Vec::new() };
        let count = if let Val::Union(_, all) = val { all.len() } else { tags.len().max(2) };
        let checkpoint = self.checkpoint;
        for index in 0..count {
            let is_it = match *val {
                _ if index + 1 == count => self.bool(true),
                Val::Number { is_int, .. } => is_int,
                Val::Union(tag, _) => self.with_int(Binary::Eq, tag, index as i64),
                Val::Blend(_, tag, _) => self.with_int(Binary::Eq, tag, tags[index] as i64),
                _ => unreachable!("{val:?} has one type"),
            };
            let rest = match self.func.constant(is_it) {
                Some(0) => continue,
                Some(_) => None,
                None => {
                    let (this, rest) = self.branch(is_it);
                    self.block = this;
                    Some(rest)
                }
            };
            let case = match *val {
                Val::Number { value, .. } if index == 0 => Val::Int(self.unary(ir::Unary::ToInt, value)),
                Val::Number { value, .. } => Val::Float(value),
                Val::Union(_, ref all) => all[index].clone(),
                Val::Blend(blend, _, element) => self.blend_as(tags[index], blend.dtype, element),
                _ => unreachable!("{val:?} has one type"),
            };
            work(self, case);
            self.checkpoint = checkpoint;
            let Some(rest) = rest else { return };
            self.block = rest;
        }
    }

    /// Whether this speculation has failed at the current instruction.
    pub(crate) fn learned(&mut self, doubt: Doubt) -> bool {
        let spot = self.state.top().spot();
        self.current_lessons().has(spot, doubt, false)
    }

    /// Whether it has failed anywhere in the current function.
    pub(crate) fn learned_nearby(&mut self, doubt: Doubt) -> bool {
        let code = self.state.top().code;
        self.current_lessons().has_in(code, doubt)
    }

    fn current_lessons(&mut self) -> &Lessons {
        if self.current_code().author == Author::Prelude { &self.profile.lessons } else { self.lessons }
    }
}
