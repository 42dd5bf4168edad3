//! The control flow of the two loops: into them, from one level to the next, and out.

use pyp_analyzer::ir::{Binary, Emit, Func, Op, SeqOp, Ty, Value};
use rustpython_compiler_core::bytecode::{ComparisonOperator, Opcode};

use super::outline::{self, DOWN, LEAVE, LEVEL, MOST_PARAMETERS, NEXT, Outline, TURN, UP};
use super::piles::with_items;
use super::{DEPTH, GIVEN, KEPT, LEFT, Lazy, Levels, PARKED, RESULT, STARTS, Stride};
use crate::calls::Arguments;
use crate::code::{Code, CodeId, Instr};
use crate::lifter::{Flow, Lifter, Stop, raises};
use crate::live::Step;
use crate::profile::Doubt;
use crate::region::Check;
use crate::state::Object;
use crate::types::SeqKind;
use crate::value::Val;

/// No recursion is deeper. With these three, an argument that follows from the depth cannot overflow.
const DEEPEST: i64 = 1 << 32;
const LONGEST_STRIDE: i64 = 1 << 20;
const LARGEST_START: i64 = 1 << 61;
/// Each pass that is cut short puts off what the rest of the region has to teach.
const MOST_CUTS: u32 = 12;
/// Past the numbers that tell an instruction's other classes apart.
const PARKED_CLASSES: u32 = 1 << 10;

impl Lifter<'_> {
    /// At the start of the function.
    pub(super) fn enter_levels<T>(&mut self, code: &Code) -> Flow<T> {
        let (count, callers) = (code.parameters.len(), self.state.frames.len() - 1);
        self.keep_in_order();
        self.escape_all()?;
        for index in 0..count {
            self.realise(&self.state.top().locals[index].clone())?;
        }
        let (origin, restart) = (self.origin_of_call(callers), self.ensure_checkpoint());
        let plan = self.hints.linear.plans.entry(origin.clone()).or_default().clone();
        let (room, shape, entries) = (self.room(), self.state.canonicalise(), &mut self.hints.linear.entries);
        let id = entries.iter().position(|known| *known == shape).unwrap_or_else(|| {
            entries.push(shape);
            entries.len() - 1
        }) as u32;
        let mut given = self.state.top().locals[..count].to_vec();
        let levels = Levels {
            origin,
            code: self.state.top().code,
            plan: plan.clone(),
            restart,
            first: self.func.values.len(),
            room,
            chains: Vec::new(),
            pending: Vec::new(),
            first_test: None,
            strides: None,
            takes_only_numbers: true,
            is_in_helper: self.is_in_helper(),
            invokes: false,
            has_returned: false,
            needs_interpreter: false,
        };
        self.linear.all.insert(id, levels);

        let is_plain = |&object: &usize| !matches!(self.state.objects[object], Object::Lazy(..));
        let outer = (0..self.state.objects.len()).filter(is_plain).map(Val::Virtual).collect();
        let (own, zero) = (self.state.create(Object::Lazy(Lazy::Levels(id), outer)), Val::Int(self.int(0)));
        let frame = self.state.top_mut();
        frame.stack = vec![own, Val::tuple(given.clone()), Val::None, zero.clone(), zero, Val::Unbound, Val::None];
        frame.pc = LEVEL;
        self.linear.first = self.func.values.len();

        for (index, val) in given.iter_mut().enumerate() {
            self.state.top_mut().locals[index] = match plan.pile(index) {
                Some(growth) => self.pile_from(val, index, growth)?,
                None => {
                    if let Some((heads, nil)) = self.list_heads(code, index, val)? {
                        self.levels().chains.push((index, nil));
                        *val = heads;
                    }
                    self.first_argument(val, index)
                }
            };
        }
        self.keep(GIVEN, Val::tuple(given.clone()));
        if let Some(strides) = plan.backward() {
            for (val, _) in given.iter().zip(strides).filter(|(_, stride)| *stride != [0, 0]) {
                if let Val::Int(start) = self.resolve(val) {
                    let modest = self.between(start, -LARGEST_START, LARGEST_START);
                    self.guard(modest, Doubt::Raises)?;
                }
            }
        } else if let Some(width) = plan.width {
            let locals = self.state.top().locals.clone();
            let capacity = match locals.iter().find_map(|val| self.window(val)) {
                Some(window) => self.with_int(Binary::Min, window.stop, 1024),
                None => self.int(0),
            };
            // The rows of an earlier plan must not widen those of this one.
            let layout = (width * MOST_PARAMETERS + plan.windows.len()) * 2 + usize::from(plan.tagged);
            let class = self.class_made_here(SeqKind::List, PARKED_CLASSES + layout as u32);
            let parked = self.emit(Op::Seq(SeqOp::New, class), &[capacity], Ty::Ref);
            self.keep(PARKED, Val::Seq(SeqKind::List, class, parked));
        }
        self.arrive(false);
        Err(Stop::Ended)
    }

    /// What the first level gets for this one of [`GIVEN`].
    fn first_argument(&mut self, val: &Val, index: usize) -> Val {
        let nil = self.levels().chains.iter().find(|(other, _)| *other == index).map(|&(_, nil)| nil);
        if nil.is_some() || self.levels().plan.windows.contains(&index) {
            self.window_on(val, nil)
        } else {
            val.clone()
        }
    }

    /// How many calls deep a recursion that starts here may go, whatever is inlined around it and in it.
    fn room(&mut self) -> Value {
        let all = if self.is_in_helper() {
            self.func.floating(Op::Argument(0), Ty::Int)
        } else {
            let path = self.path(Step::Room);
            self.unbox(path).words()[0]
        };
        let all = self.with_int(Binary::Min, all, DEEPEST);
        // A helper that is called from the deepest level inlines frames too.
        let inlined = 2 * self.hints.linear.frames as i64 + 2;
        let (free, used) = (self.with_int(Binary::Sub, all, inlined), self.levels_used());
        self.sub(free, used)
    }

    /// For an instruction of the function itself. Returns whether it has done it.
    pub(super) fn execute_in_level(&mut self, instr: Instr) -> Flow<bool> {
        let (pc, code) = (self.state.top().pc, self.current_code());
        let outline = code.outline.as_ref().expect("it runs as loops");
        match pc {
            LEVEL => {
                let starts = Val::tuple(self.state.top().locals[..code.parameters.len()].to_vec());
                self.keep(STARTS, starts);
                return self.jump(DOWN);
            }
            TURN => return self.turn(&code),
            NEXT => return self.ascend(&code),
            LEAVE => return self.leave_levels(),
            _ => {}
        }
        self.check_for_early_end(outline, instr)?;
        match (self.levels().plan.backward(), instr.op) {
            (Some(strides), _) if pc < TURN && outline.must_recur(pc) => {
                let one = self.int(1);
                let arguments = self.advanced(&self.starts(), &strides, one)?;
                self.levels().strides = Some(strides.into_iter().map(Some).collect());
                self.descend(arguments, &code)
            }
            (_, Opcode::ReturnValue) => self.finish_level(&code, instr),
            (Some(_), _) if pc >= UP && self.kept(RESULT) != Val::Unbound => self.retrace(outline, instr),
            (_, Opcode::CompareOp | Opcode::ToBool) if pc < TURN => self.test_counter(instr),
            _ => Ok(false),
        }
    }

    pub(super) fn starts(&self) -> Vec<Val> {
        if let Val::Tuple(starts) = self.kept(STARTS) { starts.to_vec() } else { Vec::new() }
    }

    /// Whether the current instruction is the call of the next level.
    pub(crate) fn is_next_level(&mut self, function: &Val, id: CodeId, code: &Code) -> bool {
        let frame = self.state.top();
        if !frame.is_looped() || frame.code != id || !code.outline.as_ref().is_some_and(|it| it.is_call(frame.pc)) {
            return false;
        }
        match (function, frame.function.clone()) {
            (&Val::Entry(callee), Val::Entry(own)) if callee != own => {
                let [a, b] = [callee, own].map(|path| self.live.address(&self.profile.paths, path));
                if a == b {
                    self.inputs.check(callee, Check::Same(own));
                }
                a == b
            }
            (callee, own) => *callee == own,
        }
    }

    /// Only a level that runs backward gets its result at once. `operands` is how many the call pops.
    pub(crate) fn call_next_level(&mut self, code: &Code, arguments: Arguments, operands: usize) -> Flow<Val> {
        let function = self.state.top().function.clone();
        let mut arguments = self.bind(&function, code, arguments)?;
        arguments.truncate(code.parameters.len());
        let strides: Vec<_> = self.starts().iter().zip(&arguments).map(|(old, new)| self.stride(old, new)).collect();
        let plan = self.levels().plan.clone();
        if self.state.top().pc >= UP {
            let result = self.kept(RESULT);
            if Some(strides) != plan.strides || result == Val::Unbound {
                return self.run_forward();
            }
            self.keep(RESULT, Val::Unbound);
            return Ok(result);
        }
        let are_numbers = arguments.iter().all(|val| self.known_value(val).is_number());
        self.levels().takes_only_numbers &= are_numbers;
        let agreed = self.levels().strides.get_or_insert_with(|| strides.clone());
        agreed.iter_mut().zip(strides).filter(|(all, own)| **all != *own).for_each(|(all, _)| *all = None);

        let needed = self.needed_after_call(code, operands);
        self.realise_shared(&arguments, needed.iter().flatten())?;
        for (index, val) in arguments.iter_mut().enumerate() {
            *val = self.next_argument(val, index)?;
        }
        if needed.is_some() {
            self.park(code, operands)?;
        }
        self.descend(arguments, code)
    }

    fn next_argument(&mut self, val: &Val, index: usize) -> Flow<Val> {
        self.suggest_chain(val, index)?;
        let plan = self.levels().plan.clone();
        if plan.pile(index).is_some() {
            if matches!(self.lazy(val), Some((Lazy::Pile(growth), _)) if plan.pile(index) == Some(growth)) {
                return Ok(val.clone());
            }
            self.revise_plan(|plan| plan.no_piles.push(index));
        }
        if matches!(self.lazy(val), Some((Lazy::Cell(_), _))) {
            return Ok(val.clone());
        }
        let is_slice = |func: &Func| match *val {
            Val::Seq(_, _, seq) => matches!(func[seq].op, Op::Seq(SeqOp::Slice, _)),
            _ => false,
        };
        if !plan.windows.contains(&index) && (self.window(val).is_some() || is_slice(&self.func)) {
            self.revise_plan(|plan| plan.windows.push(index));
        } else if self.window(val).is_some() {
            return Ok(val.clone());
        }
        let val = self.realise(val)?;
        // A closure of this level would make the next level's state unlike this one's.
        if val.holds_virtual() && !self.outer_objects().contains(&val) {
            return self.refuse();
        }
        Ok(if plan.windows.contains(&index) { self.window_on(&val, None) } else { val })
    }

    fn descend<T>(&mut self, mut arguments: Vec<Val>, code: &Code) -> Flow<T> {
        let (depth, room) = (self.kept(DEPTH).words()[0], self.levels().room);
        let has_room = self.lt(depth, room);
        match self.levels().plan.backward() {
            Some(_) => self.insist(has_room, Doubt::Raises)?,
            None => self.guard(has_room, Doubt::Raises)?,
        }
        let deeper = Val::Int(self.with_int(Binary::Add, depth, 1));
        self.keep(DEPTH, deeper);
        arguments.resize(code.locals, Val::Unbound);
        self.go_to(LEVEL, arguments)
    }

    fn go_to<T>(&mut self, pc: u32, locals: Vec<Val>) -> Flow<T> {
        self.keep(STARTS, Val::None);
        let frame = self.state.top_mut();
        frame.stack.truncate(KEPT);
        frame.locals = locals;
        self.jump(pc)
    }

    /// At a `return`.
    fn finish_level<T>(&mut self, code: &Code, instr: Instr) -> Flow<T> {
        let (result, is_base) = (self.peek(0), self.state.top().pc < TURN);
        if self.kept(RESULT) != Val::Unbound {
            return self.run_forward();
        }
        // The `None` after a `match` whose cases cover everything would otherwise be part of the result's type.
        let is_last =
            code.instrs().filter(|it| it.op == Opcode::ReturnValue).last().is_some_and(|it| it.at == instr.at);
        let matches = code.instrs().any(|it| it.op == Opcode::MatchSequence);
        if result == Val::None && is_base && is_last && matches && !self.learned(Doubt::Unusual) {
            return Err(Stop::HandBack(Doubt::Unusual));
        }
        let position = code.parameters.len();
        self.suggest_chain(&result, position)?;
        let result = self.with_only_piles(&result, position, is_base)?;
        self.keep(RESULT, result);
        self.go_to(if is_base { TURN } else { NEXT }, vec![Val::Unbound; code.locals])
    }

    fn turn<T>(&mut self, code: &Code) -> Flow<T> {
        let (plan, position) = (self.levels().plan.clone(), code.parameters.len());
        let left = match self.kept(PARKED) {
            _ if plan.backward().is_some() => self.kept(DEPTH),
            Val::None => return self.jump(LEAVE),
            parked => Val::Int(self.length(&parked)?),
        };
        let result = self.start_piles(&self.kept(RESULT), position)?;
        self.keep(RESULT, result);
        self.keep(LEFT, left);
        self.jump(NEXT)
    }

    fn ascend<T>(&mut self, code: &Code) -> Flow<T> {
        let (left, zero) = (self.kept(LEFT).words()[0], self.int(0));
        let more = self.lt(zero, left);
        self.unless(more, |this| this.jump(LEAVE))?;
        let left = self.emit(Op::Within(1, DEEPEST), &[left], Ty::Int);
        let (level, plan) = (self.with_int(Binary::Sub, left, 1), self.levels().plan.clone());
        self.keep(LEFT, Val::Int(level));
        let (Some(strides), Val::Tuple(given)) = (plan.backward(), self.kept(GIVEN)) else {
            let starts = vec![Val::None; code.parameters.len()].into_iter().chain(with_items(&self.kept(RESULT)));
            self.keep(STARTS, Val::tuple(starts));
            return self.unpark(level);
        };
        let first: Vec<_> = given.iter().enumerate().map(|(index, val)| self.first_argument(val, index)).collect();
        let arguments = self.advanced(&first, &strides, level)?;
        self.keep(STARTS, Val::tuple(arguments.iter().cloned().chain(with_items(&self.kept(RESULT)))));
        self.state.top_mut().locals[..arguments.len()].clone_from_slice(&arguments);
        self.jump(UP)
    }

    /// Before the call of a level that runs backward. The descent has been here, and did not go toward a base case.
    fn retrace(&mut self, outline: &Outline, instr: Instr) -> Flow<bool> {
        use Opcode::*;
        let pc = self.state.top().pc;
        if !outline.may_recur(pc) {
            return if outline.may_end(pc) { self.run_forward() } else { raises() };
        }
        let is_test = matches!(instr.op, PopJumpIfFalse | PopJumpIfTrue | PopJumpIfNone | PopJumpIfNotNone);
        match instr.successors().filter(|&next| outline.may_recur(next)).collect::<Vec<_>>()[..] {
            [only] if is_test && outline.may_end(pc) => self.replace(1, []).and_then(|()| self.jump(only)),
            _ => Ok(false),
        }
    }

    fn run_forward<T>(&mut self) -> Flow<T> {
        self.revise_plan(|plan| plan.in_order = true);
        Err(Stop::Ended)
    }

    fn leave_levels<T>(&mut self) -> Flow<T> {
        let result = self.realise(&self.kept(RESULT)).and_then(|it| self.likely_type(it))?;
        self.levels().has_returned = true;
        self.state.top_mut().stack.push(result);
        // It would be harmless to repeat the call, but it may have been long.
        self.checkpoint = None;
        self.return_value().and(Err(Stop::Ended))
    }

    /// A sum of floats from `0` is an int only if it has no terms, and a list that may hold both is slower to use.
    fn likely_type(&mut self, result: Val) -> Flow<Val> {
        match result {
            // This may be only the base case's type, and a list's type never narrows again.
            _ if self.stale && self.hints.linear.cuts < MOST_CUTS && matches!(self.resolve(&result), Val::Int(_)) => {
                self.hints.linear.cuts += 1;
                self.outdated()
            }
            // A count is often zero, but a list is seldom empty.
            Val::Number { value, is_int }
                if !self.levels().plan.windows.is_empty() && !self.learned(Doubt::Unusual) =>
            {
                let is_float = self.not(is_int);
                self.guard(is_float, Doubt::Unusual).map(|()| Val::Float(value))
            }
            _ => Ok(result),
        }
    }

    fn stride(&mut self, old: &Val, new: &Val) -> Option<Stride> {
        let gain = |func: &Func, old, new| {
            let [(from, a), (to, b)] = [old, new].map(|it| without_constants(func, it));
            b.checked_sub(a).filter(|gain| from == to && gain.unsigned_abs() <= LONGEST_STRIDE as u64)
        };
        match (old, new, self.window(old), self.window(new)) {
            (_, _, Some(old), Some(new)) if (old.kind, old.seq) == (new.kind, new.seq) => {
                Some([gain(&self.func, old.start, new.start)?, gain(&self.func, old.stop, new.stop)?])
            }
            (&Val::Int(old), &Val::Int(new), ..) => Some([gain(&self.func, old, new)?, 0]),
            _ => (old == new && self.lazy(old).is_none()).then_some([0, 0]),
        }
    }

    /// These arguments, as they are so many levels further down.
    fn advanced(&mut self, arguments: &[Val], strides: &[Stride], levels: Value) -> Flow<Vec<Val>> {
        let mut advanced = Vec::new();
        for (val, stride) in arguments.iter().zip(strides) {
            if *stride == [0, 0] {
                advanced.push(val.clone());
                continue;
            }
            let [ahead, behind] = stride.map(|it| self.with_int(Binary::Mul, levels, it));
            advanced.push(match (self.resolve(val), self.window(val)) {
                (_, Some(mut window)) => {
                    (window.start, window.stop) = (self.add(window.start, ahead), self.add(window.stop, behind));
                    self.create_window(window)
                }
                (Val::Int(start), _) => Val::Int(self.add(start, ahead)),
                _ => return self.run_forward(),
            });
        }
        Ok(advanced)
    }

    /// Takes `n == 0` for `n <= 0`, and the like, on the speculation that a counter stops there. That makes the loop count.
    fn test_counter(&mut self, instr: Instr) -> Flow<bool> {
        let (operands, [a, b], negated) = match ComparisonOperator::try_from(instr.arg) {
            _ if instr.op == Opcode::ToBool => (1, [self.peek(0), Val::Int(self.int(0))], true),
            Ok(ComparisonOperator::Equal) => (2, [self.peek(1), self.peek(0)], false),
            Ok(ComparisonOperator::NotEqual) => (2, [self.peek(1), self.peek(0)], true),
            _ => return Ok(false),
        };
        let (starts, strides) = (self.starts(), self.levels().plan.strides.clone().unwrap_or_default());
        let step = |val: &Val| match (val, strides.get(starts.iter().position(|start| start == val)?)?) {
            (Val::Int(_), &Some([step @ (1 | -1), 0])) => Some(step),
            _ => None,
        };
        let (Some(gain), false) = (step(&a).or(step(&b).map(|it| -it)), self.learned(Doubt::Range)) else {
            return Ok(false);
        };
        let (Val::Int(a), Val::Int(b)) = (self.resolve(&a), self.resolve(&b)) else { return Ok(false) };
        let (low, high) = if gain > 0 { (a, b) } else { (b, a) };
        let (in_order, differ) = (self.le(low, high), self.lt(low, high));
        self.insist(in_order, Doubt::Range)?;
        let result = if negated { differ } else { self.not(differ) };
        self.replace(operands, [Val::Bool(result)]).map(|()| true)
    }

    /// The locals and operands that the level needs after the current call, or `None` if it only returns the result.
    pub(super) fn needed_after_call(&mut self, code: &Code, operands: usize) -> Option<Vec<Val>> {
        let mut after = self.current().next;
        while let Some(instr) = code.at(after).filter(|it| matches!(it.op, Opcode::Nop | Opcode::JumpForward)) {
            after = instr.target().unwrap_or(instr.next);
        }
        let frame = self.state.top();
        let live = frame.locals.iter().enumerate().map(|(index, val)| match outline::is_live(code, after, index) {
            true => val.clone(),
            false => Val::Unbound,
        });
        let waiting = frame.stack[KEPT..frame.stack.len() - operands].iter().cloned();
        (code.at(after)?.op != Opcode::ReturnValue).then(|| live.chain(waiting).collect())
    }
}

/// An int as another one, if there is one, and a constant that is added to it.
fn without_constants(func: &Func, value: Value) -> (Option<Value>, i64) {
    let value = func.plain(value);
    let (sign, term) = match func[value].op {
        Op::Const(bits) => return (None, bits.cast_signed()),
        Op::Binary(Binary::Add) | Op::Checked(Binary::Add, _) => (1, func.int_constant(func[value].args[1])),
        Op::Binary(Binary::Sub) | Op::Checked(Binary::Sub, _) => (-1, func.int_constant(func[value].args[1])),
        _ => (0, None),
    };
    term.and_then(|term| {
        let (rest, constant) = without_constants(func, func[value].args[0]);
        Some((rest, constant.checked_add(term.checked_mul(sign)?)?))
    })
    .unwrap_or((Some(value), 0))
}
