//! A list comprehension that goes straight into `len`, `sum`, `min` or `max`, and so needs no list.
//!
//! Its list is a *tally*: what that builtin would make of the items so far. Only items that it can take without failing
//! are tallied, so nothing can tell that it got them early. The interpreter is handed back a list that the builtin
//! cannot tell from the real one. Where another kind of item may come, the pass is repeated with a real list.

use pyp_analyzer::ir::{Binary, Emit, Unary, Value};
use rustpython_compiler_core::bytecode::{BinaryOperator, Opcode};

use crate::builtin::Builtin;
use crate::code::{Author, Code, Instr};
use crate::lifter::{Flow, Lifter, Stop, raises};
use crate::live::{Look, Path, Step};
use crate::profile::Spot;
use crate::state::Object;
use crate::value::{ObjectId, Val};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tally {
    /// Its part is the count.
    Len,
    /// An int, or a float and what rounding has lost of it.
    Sum,
    /// The best item, once there is one.
    Min,
    Max,
}

/// A list comprehension that is the only argument of a call.
struct Comprehension {
    /// Where its `LIST_APPEND` is.
    append: u32,
    /// How far below its list the callee is on the stack.
    callee: usize,
}

impl Comprehension {
    /// `header` is that of its outermost loop.
    fn at(code: &Code, header: u32) -> Option<Self> {
        let range = code.loop_at(header).filter(|_| code.author != Author::Prelude)?;
        let before = |pc: u32| (0..pc).rev().find_map(|start| Some((start, code.at(start)?)));
        let (swap, _) = before(header).filter(|(_, it)| (it.op, it.arg) == (Opcode::Swap, 2))?;
        before(swap).filter(|(_, it)| (it.op, it.arg) == (Opcode::BuildList, 0))?;
        let append = range.clone().rfind(|&pc| code.at(pc).is_some_and(|it| it.op == Opcode::ListAppend))?;

        // After the loop, the variables that it has borrowed are put back.
        let mut after = std::iter::successors(code.at(code.at(header)?.target()?), |it| code.at(it.next));
        after.next().filter(|it| it.op == Opcode::PopIter)?;
        let borrowed = after.next().filter(|it| it.op == Opcode::Swap)?.arg as usize - 1;
        let mut left = borrowed;
        while left > 0 {
            left = left.checked_sub(match after.next()?.op {
                Opcode::StoreFast => 1,
                Opcode::StoreFastStoreFast => 2,
                _ => return None,
            })?;
        }
        after.next().filter(|it| (it.op, it.arg) == (Opcode::Call, 1))?;
        Some(Self { append, callee: borrowed + 2 })
    }
}

impl Lifter<'_> {
    /// For a `BUILD_LIST`, if it starts such a comprehension.
    pub(crate) fn new_tally(&mut self, instr: Instr) -> Option<Val> {
        let code = self.current_code();
        let comprehension = Comprehension::at(&code, code.at(instr.next).filter(|_| instr.arg == 0)?.next)?;
        // The iterator is on top, where the list will go.
        let tally = self.tally_for(&comprehension, self.state.top().stack.len() - 1)?;
        let parts = if matches!(tally, Tally::Len | Tally::Sum) { vec![Val::Int(self.int(0))] } else { Vec::new() };
        Some(self.state.create(Object::Tally(tally, parts)))
    }

    /// Makes a tally of the list so far, if the region starts at one of such a comprehension's loops.
    pub(crate) fn adopt_tally(&mut self, stack: &[Path]) -> Option<()> {
        let (code, pc) = (self.current_code(), self.state.top().pc);
        let headers: Vec<_> = code.loops_around(pc).map(|range| *range.start()).collect();
        let found = |(header, iterators)| Some((Comprehension::at(&code, header)?, iterators));
        let (comprehension, iterators) = headers.into_iter().rev().zip(1..).find_map(found)?;
        code.loop_at(pc).filter(|range| range.contains(&comprehension.append))?;
        let list = stack.len().checked_sub(iterators + 1)?;
        let tally = self.tally_for(&comprehension, list)?;
        // Where lists are left in the VM, entries are too many to go through one at each.
        (self.glance(stack[list]) == Look::Data).then_some(())?;
        let so_far = Val::Entry(self.path(Step::Tally(stack[list], tally)));
        let Val::Tuple(parts) = self.resolve(&so_far) else { return None };
        parts.iter().all(|part| matches!(part, Val::Int(_) | Val::Float(_))).then_some(())?;
        self.state.top_mut().stack[list] = self.state.create(Object::Tally(tally, parts.to_vec()));
        Some(())
    }

    fn tally_for(&mut self, comprehension: &Comprehension, list: usize) -> Option<Tally> {
        let (callee, frame) = (list.checked_sub(comprehension.callee)?, self.state.top());
        let [callee, receiver] = [callee, callee + 1].map(|index| frame.stack[index].clone());
        if self.hints.untallied.contains(&Spot { code: frame.code, pc: comprehension.append }) {
            return None;
        }
        let all = [
            (Builtin::Len, Tally::Len),
            (Builtin::Sum, Tally::Sum),
            (Builtin::Min, Tally::Min),
            (Builtin::Max, Tally::Max),
        ];
        let (_, tally) = all.into_iter().find(|&(builtin, _)| self.is_builtin(&callee, builtin))?;
        self.is_null(&receiver).then_some(tally)
    }

    pub(crate) fn tally(&self, val: &Val) -> Option<ObjectId> {
        match *val {
            Val::Virtual(id) if matches!(self.state.objects[id], Object::Tally(..)) => Some(id),
            _ => None,
        }
    }

    /// A `LIST_APPEND` whose list is this tally, with `iterators` between them on the stack.
    pub(crate) fn add_to_tally(&mut self, id: ObjectId, iterators: usize) -> Flow {
        let Object::Tally(tally, old) = self.state.objects[id].clone() else { unreachable!("it is a tally") };
        let new = self.tallied(tally, &old)?;
        // A tally that gains a part starts another copy of the loop, and inside a nest that would be no nest.
        let Some(new) = new.filter(|new| new.len() == old.len() || iterators == 1) else {
            self.hints.untallied.insert(self.state.top().spot());
            self.stale = true;
            return Err(Stop::Ended);
        };
        if new.len() != old.len() {
            self.reenter_stages();
        }
        self.state.objects[id] = Object::Tally(tally, new);
        Ok(())
    }

    fn tallied(&mut self, tally: Tally, parts: &[Val]) -> Flow<Option<Vec<Val>>> {
        let item = if tally == Tally::Len { Val::Int(self.int(1)) } else { self.operand(0)? };
        let item = self.settle(&item)?;
        Ok(Some(match (tally, parts, &item) {
            (Tally::Sum, [Val::Int(_)], Val::Number { .. }) => return Err(Stop::Split(item)),
            (Tally::Len | Tally::Sum, [total @ Val::Int(_)], Val::Bool(_) | Val::Int(_) | Val::Float(_)) => {
                match self.binary_operator(BinaryOperator::Add, total, &item).and_then(|sum| self.settle(&sum))? {
                    sum @ Val::Int(_) => vec![sum],
                    sum @ Val::Float(_) => vec![sum, Val::Float(self.float(0.0))],
                    _ => return Ok(None),
                }
            }
            (Tally::Sum, &[Val::Float(high), Val::Float(lost)], _)
                if item.is_real()
                    && let Some(term) = self.as_float(&item)? =>
            {
                self.compensated(high, lost, term).map(Val::Float).to_vec()
            }
            (Tally::Min | Tally::Max, [], Val::Int(_) | Val::Float(_)) => vec![item],
            (Tally::Min | Tally::Max, [best @ Val::Int(_)], Val::Int(_))
            | (Tally::Min | Tally::Max, [best @ Val::Float(_)], Val::Float(_)) => {
                vec![self.better(tally == Tally::Max, best, &item)?]
            }
            _ => return Ok(None),
        }))
    }

    /// One step of the float sum in the prelude's `resume_sum`.
    fn compensated(&mut self, high: Value, lost: Value, term: Value) -> [Value; 2] {
        let (rounded, [a, b]) = (self.fadd(high, term), [high, term].map(|it| self.unary(Unary::FAbs, it)));
        let is_high_larger = self.binary(Binary::FLe, b, a);
        let (large, small) = (self.select(is_high_larger, high, term), self.select(is_high_larger, term, high));
        let gap = self.binary(Binary::FSub, large, rounded);
        let error = self.fadd(gap, small);
        [rounded, self.fadd(lost, error)]
    }

    /// What its builtin gives, if this is a tally.
    pub(crate) fn finish_tally(&mut self, val: &Val) -> Flow<Option<Val>> {
        let &Val::Virtual(id) = val else { return Ok(None) };
        let Object::Tally(_, parts) = self.state.objects[id].clone() else { return Ok(None) };
        match parts[..] {
            [ref only] => Ok(Some(only.clone())),
            [Val::Float(high), Val::Float(lost)] => {
                let (gap, whole) = (self.binary(Binary::FSub, lost, lost), self.fadd(high, lost));
                let is_finite = self.with_float(Binary::FEq, gap, 0.0);
                // The total is never `-0.0`, so adding a zero changes nothing.
                Ok(Some(Val::Float(self.select(is_finite, whole, high))))
            }
            _ => raises(),
        }
    }
}
