//! Iterators. Those over ranges and native sequences are counters, and a generator's frame is run in place.
//! The rest are in [`crate::stages`].

use pyp_analyzer::ir::{Binary, Emit, End, Inst, Op, Ty, Value};
use rustpython_compiler_core::bytecode::Opcode;

use crate::code::Instr;
use crate::host::{Doing, Guess};
use crate::lifter::{Flow, Lifter, Stop, raises, unsupported};
use crate::live::Step;
use crate::live::{IteratorKind, Sample};
use crate::profile::Doubt;
use crate::region::HostOp;
use crate::state::{ENDED, Frame, Link, Object};
use crate::tables::{Aspect, TableKind};
use crate::types::Type;
use crate::value::{ObjectId, Val};

/// A loop is unrolled if its body, of at most this many code units, has no loop of its own.
const SHORT_BODY: u32 = 250;
const SHORT_RANGE: i64 = 4;

/// What to do where an iterator has ended. It sends control elsewhere.
pub(crate) type Ending<'a> = &'a dyn Fn(&mut Lifter<'_>) -> Flow;

impl Lifter<'_> {
    /// `iter(val)`. If `looped_over`, nothing but the loop that follows will see it.
    pub(crate) fn iterator(&mut self, val: &Val, looped_over: bool) -> Flow<Val> {
        let zero = Val::Int(self.int(0));
        let val = &self
            .settle(val)
            .and_then(|val| if self.instance(&val).is_some() { self.escaped(&val) } else { Ok(val) })?;
        let object = match *val {
            Val::Range(words) => match self.short_range(words).filter(|_| looped_over && self.may_unroll()) {
                Some(items) => Object::Unrolled(items, 0),
                None => Object::Iterator(IteratorKind::Range, words.map(Val::Int).to_vec()),
            },
            Val::Tuple(_) if self.may_unroll() => Object::Unrolled(val.clone(), 0),
            Val::Seq(..) | Val::Tuple(_) | Val::Char(_) | Val::Array(_) => {
                Object::Iterator(IteratorKind::Forward, vec![val.clone(), zero])
            }
            Val::Table(table) if table.kind == TableKind::Ordered => return self.refuse_ordered(table),
            Val::Table(table) => return Ok(self.table_iterator(table, Aspect::Keys)),
            _ if let Some((table, aspect)) = self.viewed(val) => return Ok(self.table_iterator(table, aspect)),
            Val::Virtual(id) if self.state.objects[id].is_iterator() => return Ok(val.clone()),
            Val::Entry(path) if self.wants_adopted(path) => return Err(Stop::Ended),
            _ if val.is_opaque() && looped_over && self.takes_only_iterators() => return Ok(val.clone()),
            _ if val.is_opaque() => {
                // The iterator takes the container's example, to guess its items from.
                let example = self.example_of(val);
                return self.host_with_result(HostOp::Iter, std::slice::from_ref(val), Type::Object(example));
            }
            _ => return raises(),
        };
        Ok(self.state.create(object))
    }

    /// Whether this frame is a stage's step or `next`, neither of which calls `__iter__`.
    fn takes_only_iterators(&mut self) -> bool {
        let next = Val::Entry(self.path(Step::Prelude("next_of")));
        self.state.top().link == Link::Step || self.state.top().function == next
    }

    fn short_range(&mut self, words: [Value; 3]) -> Option<Val> {
        let [start, stop, step] = words.map(|word| self.func.int_constant(word));
        let (start, stop) = (start?, stop?);
        (step == Some(1) && stop.saturating_sub(start) <= SHORT_RANGE)
            .then(|| Val::tuple((start..stop).map(|item| Val::Int(self.int(item)))))
    }

    /// Judges by the next loop in this function, or says yes if there is none, as for an argument of `sum`.
    fn may_unroll(&mut self) -> bool {
        let (code, pc) = (self.current_code(), self.state.top().pc);
        let unrolled = self
            .state
            .objects
            .iter()
            .filter(|object| matches!(object, Object::Unrolled(_, position) if *position > 0))
            .count();
        let mut later = code.loops.iter().filter(|range| *range.start() >= pc);
        let short = later.next().is_none_or(|next| {
            next.end() - next.start() <= SHORT_BODY && later.next().is_none_or(|after| after.start() > next.end())
        });
        short && unrolled < 2
    }

    /// Whether an iterator gives one item for each of a short tuple's, at most.
    pub(crate) fn has_few_items(&mut self, iterator: &Val) -> bool {
        let &Val::Virtual(id) = iterator else { return false };
        match self.state.objects[id].clone() {
            Object::Unrolled(..) => true,
            Object::Iterator(kind @ (IteratorKind::Enumerate | IteratorKind::Zip { .. }), parts) => {
                parts[..kind.fixed_parts()].iter().all(|inner| self.has_few_items(inner))
            }
            Object::Suspended { frame, .. } if frame.pc == 0 => {
                // Only a generator expression is sure to loop over its argument, and a filter is a second way back.
                let code = self.code(frame.code);
                let count = |op: Opcode| code.instrs().filter(|instr| instr.op == op).count();
                let is_expression = code.parameters.first().is_some_and(|name| name.text == ".0");
                is_expression && count(Opcode::JumpBackward) == 1 && self.has_few_items(&frame.locals[0])
            }
            _ => false,
        }
    }

    /// Whether an iterator steps without running a frame or asking the host.
    pub(crate) fn is_simple(&self, iterator: &Val) -> bool {
        let &Val::Virtual(id) = iterator else { return false };
        match &self.state.objects[id] {
            Object::Iterator(IteratorKind::Stage(_), _) => false,
            Object::Iterator(kind @ (IteratorKind::Enumerate | IteratorKind::Zip { .. }), parts) => {
                parts[..kind.fixed_parts()].iter().all(|inner| self.is_simple(inner))
            }
            object => matches!(object, Object::Iterator(..) | Object::Unrolled(..)),
        }
    }

    pub(crate) fn for_iter(&mut self, instr: Instr) -> Flow {
        let (iterator, end) = (self.operand(0)?, instr.target().expect("a `FOR_ITER` jumps"));
        let item = match iterator {
            Val::Virtual(id) if self.is_simple(&iterator) => self.step_or_jump(id, end)?,
            Val::Virtual(id) if let Object::Iterator(kind, parts) = self.state.objects[id].clone() => {
                self.step_stage(id, kind, parts, end)?
            }
            Val::Virtual(id) => return self.resume_generator(id, end),
            Val::Entry(path) if self.wants_adopted(path) => return Err(Stop::Ended),
            _ => {
                let next = self.host(
                    HostOp::Next,
                    std::slice::from_ref(&iterator),
                    Guess::From(iterator.clone(), Sample::Item),
                    Doing::Once(0),
                )?;
                let Val::Union(tag, all) = next else { unreachable!("an item or the end") };
                let more = self.with_int(Binary::Ne, tag, 0);
                self.unless(more, |this| this.jump(end))?;
                match &all[1..] {
                    // An item of unknown type has been handed back.
                    [] => return raises(),
                    [only] => only.clone(),
                    several => Val::Union(self.with_int(Binary::Sub, tag, 1), several.into()),
                }
            }
        };
        self.replace(0, [item])
    }

    /// A step of `yield from`. What is sent stays on the stack meanwhile, and is the result if there is no other.
    pub(crate) fn send(&mut self, instr: Instr) -> Flow {
        let (source, end) = (self.operand(1)?, instr.target().expect("a `SEND` jumps"));
        match source {
            _ if self.peek(0) != Val::None => unsupported("sending a value to a generator"),
            Val::Virtual(id) if self.is_simple(&source) => {
                self.step_or_jump(id, end).and_then(|it| self.replace(1, [it]))
            }
            Val::Virtual(id) if !matches!(self.state.objects[id], Object::Iterator(..)) => {
                self.resume_generator(id, end)
            }
            _ => unsupported("`yield from` on this kind of iterator"),
        }
    }

    fn step_or_jump(&mut self, id: ObjectId, end: u32) -> Flow<Val> {
        // Stepping changes the state as it goes, so any guard on the way must go back to before it.
        self.ensure_checkpoint();
        match self.step(id, &|this| this.jump(end)) {
            Err(Stop::HandBack(doubt)) => self.undo_step(doubt),
            stepped => stepped,
        }
    }

    fn resume_generator(&mut self, id: ObjectId, end: u32) -> Flow {
        let (frame, consumer) = match &self.state.objects[id] {
            Object::Suspended { frame, consumer } => (Frame::clone(frame), *consumer),
            Object::Finished(_) => return self.jump(end),
            _ => return raises(),
        };
        if self.state.frames.len() > 32 {
            return unsupported("so long a chain of generators");
        }
        self.ensure_checkpoint();
        let mut frame = frame;
        if frame.pc > 0 {
            frame.stack.push(Val::None);
        }
        if consumer != Some(self.consumer()) {
            frame.peeling = self.code(frame.code).loops_around(frame.pc).count();
        }
        self.state.objects[id] = Object::Running;
        self.enter_frame(frame)
    }

    /// Hands back at the checkpoint, where no iterator has moved yet.
    fn undo_step<T>(&mut self, doubt: Doubt) -> Flow<T> {
        let exit = self.exit(doubt);
        self.end(End::Exit(exit));
        Err(Stop::Ended)
    }

    /// Gives the next item, and goes on with `end` where there is none.
    fn step(&mut self, id: ObjectId, end: Ending<'_>) -> Flow<Val> {
        let (kind, mut parts) = match self.state.objects[id].clone() {
            Object::Iterator(kind, parts) => (kind, parts),
            Object::Unrolled(Val::Tuple(items), position) if position < items.len() => {
                self.state.objects[id] = Object::Unrolled(Val::Tuple(items.clone()), position + 1);
                return Ok(items[position].clone());
            }
            Object::Unrolled(Val::Tuple(_), _) => return end(self).and(Err(Stop::Ended)),
            _ => return unsupported("this iterator"),
        };
        let (item, changed, next) = match (kind, &parts[..]) {
            (IteratorKind::Range, &[Val::Int(next), Val::Int(stop), Val::Int(step)]) => {
                let item = self.step_range(next, stop, step, end)?;
                (Val::Int(item), 0, self.add(item, step))
            }
            (IteratorKind::Forward, &[ref sequence, Val::Int(position)]) => {
                let len = self.length(sequence)?;
                let more = self.unfolded(Binary::Lt, position, len);
                self.unless(more, |this| {
                    this.state.objects[id] = Object::Iterator(kind, vec![sequence.clone(), Val::Int(this.int(ENDED))]);
                    end(this)
                })?;
                let index = self.emit(Op::Within(0, i64::MAX), &[position], Ty::Int);
                let index = self.emit(Op::Below, &[index, len], Ty::Int);
                (self.item(sequence, index)?, 1, self.with_int(Binary::Add, index, 1))
            }
            (IteratorKind::Backward, &[ref sequence, Val::Int(position)]) => {
                let (len, zero) = (self.length(sequence)?, self.int(0));
                let more = self.unfolded(Binary::Le, zero, position);
                self.unless(more, |this| end(this))?;
                let inside = self.binary(Binary::ULt, position, len);
                let index = self.guard_value(inside, position, Doubt::Raises)?;
                (self.item(sequence, index)?, 1, self.with_int(Binary::Sub, index, 1))
            }
            (
                IteratorKind::Entries(aspect),
                &[Val::Table(table), Val::Int(next), Val::Int(stop), Val::Int(changes)],
            ) => {
                let (item, after) = self.step_entries(id, (table, aspect), [next, stop, changes], end)?;
                (item, 1, after)
            }
            (IteratorKind::Enumerate, &[ref items, Val::Int(count)]) => {
                let item = self.step_part(items, end)?;
                // It starts far from the limit, and could not be counted up to it.
                let count = self.emit(Op::Within(-ENDED, ENDED), &[count], Ty::Int);
                (Val::tuple([Val::Int(count), item]), 1, self.with_int(Binary::Add, count, 1))
            }
            (IteratorKind::Zip { strict: false, .. }, all) => {
                return Ok(Val::tuple(all.iter().map(|one| self.step_part(one, end)).collect::<Flow<Vec<_>>>()?));
            }
            (IteratorKind::Zip { strict: true, .. }, [first, rest @ ..]) => {
                let mut items = vec![self.step_part(first, &|this| this.end_together(rest, end))?];
                for one in rest {
                    items.push(self.step_part(one, &|this| this.undo_step(Doubt::Raises))?);
                }
                return Ok(Val::tuple(items));
            }
            _ => return unsupported("an iterator over values of several types"),
        };
        parts[changed] = Val::Int(next);
        self.state.objects[id] = Object::Iterator(kind, parts);
        Ok(item)
    }

    fn step_part(&mut self, part: &Val, end: Ending<'_>) -> Flow<Val> {
        if let Val::Virtual(id) = *part { self.step(id, end) } else { unsupported("this iterator") }
    }

    /// Goes on with `end` if none of the iterators has an item left.
    fn end_together(&mut self, iterators: &[Val], end: Ending<'_>) -> Flow {
        let Some((first, rest)) = iterators.split_first() else { return end(self) };
        match self.step_part(first, &|this| this.end_together(rest, end)) {
            Ok(_) | Err(Stop::HandBack(_) | Stop::Split(_)) => self.undo_step(Doubt::Raises),
            Err(Stop::Ended) => Err(Stop::Ended),
        }
    }

    /// A range's numbers are within `2**61`, or it counts by ones, so stepping past its end cannot overflow.
    fn step_range(&mut self, next: Value, stop: Value, step: Value, end: Ending<'_>) -> Flow<Value> {
        let zero = self.int(0);
        let upward = self.lt(zero, step);
        if self.func.constant(upward).is_none() && self.learned(Doubt::Range) {
            let (below, above) = (self.lt(next, stop), self.lt(stop, next));
            let more = self.select(upward, below, above);
            self.unless(more, |this| end(this))?;
            return Ok(next);
        }
        if self.func.constant(upward) == Some(0) {
            let more = self.unfolded(Binary::Lt, stop, next);
            self.unless(more, |this| end(this))?;
            let least = self.func.int_constant(stop).map_or(-2 * ENDED, |stop| stop + 1);
            return Ok(self.emit(Op::Within(least, 2 * ENDED), &[next], Ty::Int));
        }
        self.guard(upward, Doubt::Range)?;
        let more = self.unfolded(Binary::Lt, next, stop);
        self.unless(more, |this| end(this))?;
        let item = self.emit(Op::Within(-2 * ENDED, i64::MAX), &[next], Ty::Int);
        Ok(self.emit(Op::Below, &[item, stop], Ty::Int))
    }

    /// A loop's test that is left for the optimiser to fold, so that the first pass already sees both of its ways.
    pub(crate) fn unfolded(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let test = self.func.values.push(Inst {
            op: Op::Binary(op),
            args: [a, b].into_iter().collect(),
            ty: Ty::Bool,
            wide: false,
        });
        self.func.blocks[self.block].insts.push(test);
        test
    }

    pub(crate) fn iterators(&mut self, iterables: &[Val]) -> Flow<Vec<Val>> {
        let iterables = iterables.iter().map(|val| self.narrow(val)).collect::<Flow<Vec<_>>>()?;
        iterables.iter().map(|val| self.iterator(val, false)).collect()
    }
}
