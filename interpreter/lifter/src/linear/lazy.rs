//! Sequences that the loops of a recursion do not make unless they must.
//!
//! Each is a virtual object that a few instructions can use as it is. Before any other gets it, it is *realised*: the
//! sequence is made, and takes its place throughout the state. So it keeps its identity.

use rustpython_compiler_core::bytecode::{BinaryOperator, Opcode};

use super::cells::Nil;
use super::piles::Growth;
use crate::code::Instr;
use crate::lifter::{Flow, Lifter};
use crate::live::Look;
use crate::state::{Link, Object};
use crate::types::{LONGEST_TUPLE, SeqKind};
use crate::value::Val;

/// Past the numbers of parked rows' classes.
const LITERAL_CLASSES: u32 = 1 << 20;

/// What the parts of an [`Object::Lazy`] are. The interpreter never gets one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lazy {
    /// A slice: a sequence, a start and a stop.
    Window(SeqKind),
    /// A concatenation that nothing else refers to: its items in the order they came, what it began as, and for a
    /// sequence whether anything has been added to that.
    Pile(Growth),
    /// A cons cell, or the end of a chain: a window on the chain's heads.
    Cell(Nil),
    /// A list that is only on the operand stack: its items.
    Literal,
    /// What one of these was realised as.
    Made,
    /// Names the loops that a frame runs as, and holds the virtual objects from before them.
    Levels(u32),
}

impl Lazy {
    /// For a state's shape.
    pub(crate) fn number(self) -> u32 {
        match self {
            Lazy::Window(SeqKind::List) => 0,
            Lazy::Window(SeqKind::Tuple) => 1,
            Lazy::Window(_) => 2,
            Lazy::Pile(growth) => 3 + growth as u32,
            Lazy::Cell(nil) => 6 + nil as u32,
            Lazy::Literal => 8,
            Lazy::Made => 9,
            Lazy::Levels(id) => 10 + id,
        }
    }
}

impl Lifter<'_> {
    pub(super) fn lazy(&self, val: &Val) -> Option<(Lazy, Vec<Val>)> {
        match *val {
            Val::Virtual(id) if let Object::Lazy(kind, parts) = &self.state.objects[id] => Some((*kind, parts.clone())),
            _ => None,
        }
    }

    /// The value with no lazy sequence in it.
    pub(super) fn realise(&mut self, val: &Val) -> Flow<Val> {
        let made = match (val, self.lazy(val)) {
            (Val::Tuple(items), _) if val.holds_virtual() => {
                return items.iter().map(|item| self.realise(item)).collect::<Flow<_>>().map(Val::Tuple);
            }
            (_, Some((Lazy::Made, parts))) => return Ok(parts[0].clone()),
            (_, Some((Lazy::Literal, items))) => self.make_literal(val, &items)?,
            (_, Some((Lazy::Pile(growth), parts))) => self.finish_pile(growth, &parts)?,
            (_, Some((Lazy::Cell(_), _))) => return self.without_cells(),
            _ if let Some(window) = self.window(val) => self.copy_window(window),
            _ => return Ok(val.clone()),
        };
        self.state.visit(&mut |_, other| {
            if other == val {
                *other = made.clone();
            }
        });
        if let Val::Virtual(id) = *val {
            self.state.objects[id] = Object::Lazy(Lazy::Made, vec![made.clone()]);
        }
        Ok(made)
    }

    /// One instruction may realise several, as in `return [], []`, and their items need not be of one type.
    fn make_literal(&mut self, literal: &Val, items: &[Val]) -> Flow<Val> {
        let depth = self.state.top().stack.iter().rev().position(|operand| operand == literal).unwrap_or(0);
        let class = self.class_made_here(SeqKind::List, LITERAL_CLASSES + depth as u32);
        self.make_in_class(SeqKind::List, class, items)
    }

    /// Before a call of a helper with these locals, which may also reach any cell.
    pub(crate) fn realise_for_helper(&mut self, locals: &mut [Val]) -> Flow {
        self.keep_in_order();
        for id in self.all_levels().collect::<Vec<_>>() {
            self.linear.all.entry(id).and_modify(|levels| levels.invokes = true);
        }
        for id in 0..self.state.objects.len() {
            if let Object::Cell(held) = self.state.objects[id].clone() {
                self.realise(&held)?;
            }
        }
        locals.iter_mut().try_for_each(|val| self.realise(val).map(|made| *val = made))
    }

    /// Before a level ends. What it passes on or parks goes its own way from there, so must not be held twice.
    pub(super) fn realise_shared<'v>(&mut self, arguments: &'v [Val], needed: impl Iterator<Item = &'v Val>) -> Flow {
        let (outer, mut held, mut older) = (self.outer_objects(), Vec::new(), Vec::new());
        let own = arguments.iter().chain(needed).filter(|val| !outer.contains(val));
        own.for_each(|val| self.find_lazy(val, &mut held));
        outer.iter().for_each(|val| self.find_lazy(val, &mut older));
        for (index, val) in held.iter().enumerate() {
            if held[..index].contains(val) || older.contains(val) {
                self.realise(val)?;
            }
        }
        Ok(())
    }

    fn find_lazy(&self, val: &Val, found: &mut Vec<Val>) {
        match *val {
            Val::Tuple(ref items) => items.iter().for_each(|item| self.find_lazy(item, found)),
            Val::Virtual(id) => match &self.state.objects[id] {
                Object::Lazy(..) => found.push(val.clone()),
                Object::Cell(held) => self.find_lazy(held, found),
                _ => {}
            },
            _ => {}
        }
    }

    /// Does the instruction if it is one for a lazy sequence, and otherwise realises its operands. Returns which.
    pub(super) fn execute_lazily(&mut self, instr: Instr) -> Flow<bool> {
        use Opcode::*;
        let popped = instr.op.stack_effect_info(instr.arg).popped() as usize;
        let operator = BinaryOperator::try_from(instr.arg).ok().filter(|_| instr.op == BinaryOp);
        let done = match (instr.op, operator) {
            (_, Some(BinaryOperator::Add)) => self.add_to_pile(false)?,
            (_, Some(BinaryOperator::InplaceAdd)) => self.add_to_pile(true)?,
            (ListExtend, _) if instr.arg == 1 && self.lazy(&self.peek(1)).is_some() => self.add_to_pile(false)?,
            _ => self.use_cell(instr, operator)? || self.use_window(instr, operator)?,
        };
        if done {
            return Ok(true);
        }
        let is_tuple = popped > 0 && matches!(self.peek(0), Val::Tuple(_));
        let only_moves = match instr.op {
            Swap | PopTop => return Ok(false),
            ReturnValue if matches!(self.state.top().link, Link::Call(_)) => return Ok(false),
            Copy | StoreFast | StoreFastStoreFast | StoreFastLoadFast => true,
            BuildTuple => popped <= LONGEST_TUPLE,
            UnpackSequence | GetLen | MatchSequence => is_tuple,
            Call | CallKw => self.is_python_function(&self.peek(popped - 1)),
            _ => false,
        };
        // `COPY` leaves those above its operand alone.
        for depth in if instr.op == Copy { popped - 1 } else { 0 }..popped {
            let operand = self.peek(depth);
            if !only_moves || matches!(self.lazy(&operand), Some((Lazy::Literal, _))) {
                self.realise(&operand)?;
            }
        }
        // A comprehension swaps its new list under its iterator.
        let is_filled = self.current_code().at(instr.next).is_some_and(|next| next.op == Swap);
        if instr.op != BuildList || popped > LONGEST_TUPLE || is_filled {
            return Ok(false);
        }
        match self.make_tuple(&self.peek_many(popped))? {
            ref all @ Val::Tuple(ref items) if !all.holds_virtual() => {
                let literal = self.state.create(Object::Lazy(Lazy::Literal, items.to_vec()));
                self.replace(popped, [literal]).map(|()| true)
            }
            _ => Ok(false),
        }
    }

    fn is_python_function(&mut self, callee: &Val) -> bool {
        match *callee {
            Val::Entry(path) => matches!(self.glance(path), Look::Function(_)),
            Val::Virtual(id) => matches!(self.state.objects[id], Object::Function { .. }),
            _ => false,
        }
    }
}
