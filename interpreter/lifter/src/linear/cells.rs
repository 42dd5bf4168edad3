//! Cons cells: chains of pairs such as `(1, (2, (3, None)))`, which have no type of their own.
//!
//! The host lists a chain's heads before the loops, and a cell is then a window on that list. That reads the whole
//! chain, so it is only for recursion that ends where a chain does, and never needs a cell as an object.
//! A chain that the recursion builds is a pile of heads, which the host links at the end.

use pyp_analyzer::ir::{Emit, Op, SeqOp, Ty, Value};
use rustpython_compiler_core::bytecode::{BinaryOperator, ComparisonOperator, Opcode};

use super::Lazy;
use super::outline::{DOWN, Outline, TURN};
use super::piles::Growth;
use super::windows::Window;
use crate::code::{Code, Instr};
use crate::host::{Doing, Guess};
use crate::lifter::{Flow, Lifter, Stop};
use crate::profile::Doubt;
use crate::region::HostOp;
use crate::state::Object;
use crate::types::{SeqKind, Type};
use crate::value::Val;

/// Past the numbers of arrays' classes, and before those of parked rows.
const HEAD_CLASSES: u32 = 1 << 9;

/// What follows the last cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Nil {
    None,
    EmptyTuple,
}

impl Lifter<'_> {
    /// The heads of this argument and what follows them, if it seems to be a chain that the function walks.
    pub(super) fn list_heads(&mut self, code: &Code, index: usize, val: &Val) -> Flow<Option<(Val, Nil)>> {
        if self.levels().plan.no_cells || val.holds_virtual() || !is_taken_apart(code, index) {
            return Ok(None);
        }
        let is_open = |ty: &Type| matches!(ty, Type::Object(_) | Type::Any);
        let is_pair = |ty: &Type| matches!(ty, Type::Tuple(parts) if parts.len() == 2);
        let is_cell = |ty: &Type| match ty {
            Type::Tuple(parts) if let [_, tail] = &parts[..] => {
                tail.alternatives().iter().any(|one| is_pair(one) || is_open(one))
            }
            _ => is_open(ty),
        };
        let known = self.resolve(val);
        if !self.type_of(&known).alternatives().iter().any(is_cell) {
            return Ok(None);
        }
        let listed = self.host(HostOp::Heads, std::slice::from_ref(val), Guess::Type(Type::Never), Doing::Nothing)?;
        let Val::Tuple(parts) = listed else { return self.without_cells() };
        match &parts[..] {
            [heads @ Val::Seq(..), Val::None] => Ok(Some((heads.clone(), Nil::None))),
            [heads @ Val::Seq(..), nil] if *nil == Val::tuple([]) => Ok(Some((heads.clone(), Nil::EmptyTuple))),
            _ => self.without_cells(),
        }
    }

    /// Leaves cells as the VM's objects, from the next pass on.
    pub(super) fn without_cells<T>(&mut self) -> Flow<T> {
        for id in self.all_levels().filter(|id| !self.linear.all[id].chains.is_empty()).collect::<Vec<_>>() {
            self.revise_plan_of(id, |plan| plan.no_cells = true);
        }
        self.revise_plan(|plan| plan.no_cells = true);
        Err(Stop::Ended)
    }

    /// Before an instruction of the function itself. A search may end long before its chain does.
    pub(super) fn check_for_early_end(&mut self, outline: &Outline, instr: Instr) -> Flow {
        use Opcode::*;
        let is_test = matches!(instr.op, PopJumpIfFalse | PopJumpIfTrue | PopJumpIfNone | PopJumpIfNotNone);
        let ends = |next| outline.may_end(next) && !outline.may_recur(next);
        let pc = self.state.top().pc;
        if !is_test
            || !(DOWN..TURN).contains(&pc)
            || self.levels().chains.is_empty()
            || !outline.may_recur(pc)
            || !instr.successors().any(ends)
        {
            return Ok(());
        }
        match self.peek(0) {
            Val::Bool(holds) if self.func.constant(holds).is_some() || self.linear.nil_tests.contains(&holds) => Ok(()),
            ref cell if self.cell(cell).is_some() => Ok(()),
            _ => self.without_cells(),
        }
    }

    fn cell(&self, val: &Val) -> Option<(Window, Nil)> {
        self.window(val).and_then(|window| Some((window, window.nil?)))
    }

    /// Returns whether the instruction was one that takes a cell apart, tests one or makes one.
    pub(super) fn use_cell(&mut self, instr: Instr, operator: Option<BinaryOperator>) -> Flow<bool> {
        use Opcode::*;
        let depth = match instr.op {
            BuildTuple if instr.arg == 2 => return self.add_cell(),
            ToBool | UnaryNot | PopJumpIfNone | PopJumpIfNotNone | MatchSequence | GetLen | UnpackSequence => 0,
            IsOp | CompareOp => 1,
            BinaryOp if operator == Some(BinaryOperator::Subscr) => 1,
            _ => return Ok(false),
        };
        let Some((window, nil)) = self.cell(&self.peek(depth)) else { return Ok(false) };
        let is_pair = self.is_longer([window.start, window.stop], 0);
        let (is_nil, never, top) = (self.not(is_pair), self.bool(false), self.peek(0));
        let [is_none, is_empty] = if nil == Nil::None { [is_nil, never] } else { [never, is_nil] };
        let tested = |this: &mut Self, holds: Value, negated: bool| {
            let result = if negated { this.not(holds) } else { holds };
            this.linear.nil_tests.push(result);
            vec![Val::Bool(result)]
        };
        let comparison = ComparisonOperator::try_from(instr.arg).ok();
        let differs = comparison == Some(ComparisonOperator::NotEqual);
        let is_equality = differs || comparison == Some(ComparisonOperator::Equal);
        let (popped, results) = match (instr.op, instr.target()) {
            (PopJumpIfNone | PopJumpIfNotNone, Some(target)) => {
                let stays = if instr.op == PopJumpIfNone { self.not(is_none) } else { is_none };
                self.replace(1, [])?;
                return self.unless(stays, |this| this.jump(target)).map(|()| true);
            }
            (ToBool | UnaryNot, _) => (1, tested(self, is_pair, instr.op == UnaryNot)),
            (IsOp, _) if top == Val::None => (2, tested(self, is_none, instr.arg == 1)),
            (CompareOp, _) if is_equality && top == Val::None => (2, tested(self, is_none, differs)),
            (CompareOp, _) if is_equality && top == Val::tuple([]) => (2, tested(self, is_empty, differs)),
            (MatchSequence, _) => (0, tested(self, is_none, true)),
            (GetLen, _) => {
                let zero = Val::Int(self.int(0));
                match nil {
                    Nil::None => self.guard(is_pair, Doubt::Raises)?,
                    Nil::EmptyTuple => {
                        self.unless(is_pair, |this| this.replace(0, [zero]).and_then(|()| this.jump(instr.next)))?;
                    }
                }
                (0, vec![Val::Int(self.int(2))])
            }
            (UnpackSequence, _) if instr.arg == 2 => {
                (1, vec![self.narrowed(window, 1, 0), self.window_item(window, 0)?])
            }
            (BinaryOp, _) if let Val::Int(index) = top => match self.func.int_constant(index) {
                Some(0) => (2, vec![self.window_item(window, 0)?]),
                Some(1) => {
                    self.guard(is_pair, Doubt::Raises)?;
                    (2, vec![self.narrowed(window, 1, 0)])
                }
                _ => return Ok(false),
            },
            _ => return Ok(false),
        };
        self.replace(popped, results).map(|()| true)
    }

    /// Before `val` goes on in place of this one of the level's starts. Ends the pass if it is that with one more cell.
    pub(super) fn suggest_chain(&mut self, val: &Val, position: usize) -> Flow {
        let is_new = self.levels().plan.piles.iter().all(|(other, _)| *other != position);
        match val {
            Val::Tuple(pair) if is_new && pair.len() == 2 && self.starts().get(position) == Some(&pair[1]) => {
                self.revise_plan(|plan| plan.piles.push((position, Growth::Cells)));
                Err(Stop::Ended)
            }
            _ => Ok(()),
        }
    }

    /// A pile of no cells in front of `last`.
    pub(super) fn start_chain(&mut self, last: &Val, position: usize) -> Val {
        let (class, none) = (self.class_made_here(SeqKind::List, HEAD_CLASSES + position as u32), self.int(0));
        let class = self.profile.classes.root(class);
        let heads = Val::Seq(SeqKind::List, class, self.emit(Op::Seq(SeqOp::New, class), &[none], Ty::Ref));
        self.state.create(Object::Lazy(Lazy::Pile(Growth::Cells), vec![heads, last.clone()]))
    }

    fn add_cell(&mut self) -> Flow<bool> {
        let tail = self.peek(0);
        let Some((Lazy::Pile(Growth::Cells), parts)) = self.lazy(&tail) else { return Ok(false) };
        let (Val::Seq(_, class, heads), true) = (parts[0].clone(), self.is_last_use(&tail)) else { return Ok(false) };
        let row = self.realise(&self.peek(1)).and_then(|head| self.row(class, &head))?;
        self.emit(Op::Append(self.profile.classes.root(class)), &[&[heads], &row[..]].concat(), Ty::Unit);
        self.replace(2, [tail]).map(|()| true)
    }
}

/// Whether the code unpacks this parameter as a pair, matches it or takes its second item.
fn is_taken_apart(code: &Code, parameter: usize) -> bool {
    use Opcode::*;
    let instrs: Vec<_> = code.instrs().filter(|instr| !matches!(instr.op, Nop | Copy)).collect();
    instrs.windows(3).any(|three| {
        let loaded = match three[0].op {
            LoadFast | LoadFastBorrow | LoadFastCheck => three[0].arg,
            LoadFastLoadFast | LoadFastBorrowLoadFastBorrow | StoreFastLoadFast => three[0].arg & 15,
            _ => return false,
        };
        let is_subscript =
            three[2].op == BinaryOp && BinaryOperator::try_from(three[2].arg).ok() == Some(BinaryOperator::Subscr);
        loaded as usize == parameter
            && match (three[1].op, three[1].arg) {
                (UnpackSequence, 2) | (MatchSequence, _) => true,
                (LoadSmallInt, 1) => is_subscript,
                _ => false,
            }
    })
}
