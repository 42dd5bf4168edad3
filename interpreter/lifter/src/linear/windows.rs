//! Windows: the tails of an argument, such as `xs[1:]` and the `rest` of `head, *rest`, which are not copied.
//!
//! A window's ends only move inward, and may cross. So one that spans its whole sequence is that sequence itself.
//! Nothing changes the sequence meanwhile, since the loops write only to what their own level made.

use pyp_analyzer::ir::{Binary, Class, Emit, End, Op, SeqOp, Ty, Value};
use rustpython_compiler_core::bytecode::{BinaryOperator, ComparisonOperator, Opcode};

use super::Lazy;
use super::cells::Nil;
use super::outline::{DOWN, TURN};
use crate::builtin::Builtin;
use crate::code::{Constant, Instr};
use crate::lifter::{Flow, Lifter};
use crate::live::Look;
use crate::profile::Doubt;
use crate::slices::around_star;
use crate::state::Object;
use crate::types::SeqKind;
use crate::value::Val;

/// An end moves by less than this at a time, so it cannot overflow within the limit on depth.
const FURTHEST: i64 = 1 << 16;

#[derive(Clone, Copy)]
pub struct Window {
    pub kind: SeqKind,
    class: Class,
    pub seq: Value,
    pub start: Value,
    pub stop: Value,
    /// If it stands for a cons cell.
    pub nil: Option<Nil>,
}

impl Lifter<'_> {
    pub(super) fn window(&self, val: &Val) -> Option<Window> {
        let (kind, nil, parts) = match self.lazy(val)? {
            (Lazy::Window(kind), parts) => (kind, None, parts),
            (Lazy::Cell(nil), parts) => (SeqKind::List, Some(nil), parts),
            _ => return None,
        };
        let [Val::Seq(_, class, seq), Val::Int(start), Val::Int(stop)] = parts[..] else { return None };
        Some(Window { kind, class: self.profile.classes.root(class), seq, start, stop, nil })
    }

    pub(super) fn create_window(&mut self, Window { kind, class, seq, start, stop, nil }: Window) -> Val {
        // The tail of a tuple may be a list, and its sequence must then keep its type.
        let stored = if kind == SeqKind::Tuple { SeqKind::List } else { kind };
        let parts = vec![Val::Seq(stored, class, seq), Val::Int(start), Val::Int(stop)];
        self.state.create(Object::Lazy(nil.map_or(Lazy::Window(kind), Lazy::Cell), parts))
    }

    /// A window on all of a sequence. Any other value stays as it is.
    pub(super) fn window_on(&mut self, val: &Val, nil: Option<Nil>) -> Val {
        let Val::Seq(kind @ (SeqKind::List | SeqKind::Tuple | SeqKind::Str), class, seq) = self.resolve(val) else {
            return val.clone();
        };
        let (start, stop) = (self.int(0), self.emit(Op::Len(class), &[seq], Ty::Int));
        self.create_window(Window { kind, class, seq, start, stop, nil })
    }

    pub(super) fn copy_window(&mut self, window: Window) -> Val {
        let Window { kind, class, seq, start, stop, .. } = window;
        if self.func.constant(start) == Some(0) && self.is_open_ended(window) {
            return Val::Seq(kind, class, seq);
        }
        let (len, count) = (self.emit(Op::Len(class), &[seq], Ty::Int), self.window_length(window));
        let (from_start, to_end) = (self.with_int(Binary::Eq, start, 0), self.eq(stop, len));
        let is_whole = self.and(from_start, to_end);
        let ((whole, part), join) = (self.branch(is_whole), self.func.new_block());
        self.func.blocks[whole].end = End::Jump(join, vec![seq]);
        self.block = part;
        let arguments = [seq, self.min(start, len), self.int(1), count];
        let copy = self.emit(Op::Seq(SeqOp::Slice, class), &arguments, Ty::Ref);
        self.end(End::Jump(join, vec![copy]));
        self.block = join;
        Val::Seq(kind, class, self.func.new_param(join, Ty::Ref, false))
    }

    fn is_open_ended(&self, window: Window) -> bool {
        matches!(self.func[window.stop].op, Op::Len(_)) && self.func[window.stop].args[0] == window.seq
    }

    /// Returns whether the instruction was one that a window can do.
    pub(super) fn use_window(&mut self, instr: Instr, operator: Option<BinaryOperator>) -> Flow<bool> {
        use Opcode::*;
        let depth = match instr.op {
            CompareOp => return self.compare_window(instr),
            ToBool | UnaryNot | GetLen | MatchSequence | UnpackEx | UnpackSequence => 0,
            Call if instr.arg == 1 && self.is_len(&self.peek(2)) && self.peek(1) == Val::Unbound => 0,
            BinaryOp if operator == Some(BinaryOperator::Subscr) => 1,
            BinarySlice => 2,
            _ => return Ok(false),
        };
        let Some(window) = self.window(&self.peek(depth)).filter(|it| it.nil.is_none()) else { return Ok(false) };
        let (popped, results) = match instr.op {
            ToBool | UnaryNot => {
                let ends = [window.start, window.stop];
                let has_items = if self.outlasts_first(ends, 0)? { self.bool(true) } else { self.is_longer(ends, 0) };
                (1, vec![Val::Bool(if instr.op == ToBool { has_items } else { self.not(has_items) })])
            }
            GetLen | Call => (if instr.op == Call { 3 } else { 0 }, vec![Val::Int(self.window_length(window))]),
            MatchSequence => (0, vec![Val::Bool(self.bool(window.kind != SeqKind::Str))]),
            UnpackSequence => {
                let len = self.window_length(window);
                let fits = self.with_int(Binary::Eq, len, instr.arg.into());
                self.guard(fits, Doubt::Raises)?;
                (1, (0..instr.arg.into()).rev().map(|it| self.window_item(window, it)).collect::<Flow<_>>()?)
            }
            UnpackEx if window.kind == SeqKind::Str || instr.arg == 0 => return Ok(false),
            UnpackEx => (1, self.unpack_window(window, instr.arg)?),
            _ => {
                let key = if instr.op == BinarySlice { self.slice_on_stack() } else { self.peek(0) };
                let Some(result) = self.subscript_window(window, &key)? else { return Ok(false) };
                (depth + 1, vec![result])
            }
        };
        self.replace(popped, results).map(|()| true)
    }

    fn is_len(&mut self, callee: &Val) -> bool {
        let is_it = |look| matches!(look, Look::Native(native) if native.builtin == Some(Builtin::Len));
        matches!(*callee, Val::Entry(path) if is_it(self.glance(path)) && is_it(self.look(path)))
    }

    fn window_length(&mut self, Window { start, stop, .. }: Window) -> Value {
        let (distance, known) = (self.sub(stop, start), self.func.values.len());
        let length = self.with_int(Binary::Max, distance, 0);
        if self.func.constant(length).is_none() && length.as_u32() as usize >= known {
            self.linear.lengths.insert(length, [start, stop]);
        }
        length
    }

    /// Compares the end that moves, as it is, with the other. That is the test of a loop that counts.
    pub(super) fn is_longer(&mut self, [start, stop]: [Value; 2], than: i64) -> Value {
        if than < 0 {
            return self.bool(true);
        }
        let (low, high) = match self.func.constant(start) {
            Some(_) => (self.with_int(Binary::Add, start, than), stop),
            None => (start, self.with_int(Binary::Sub, stop, than)),
        };
        self.lt(low, high)
    }

    /// At a test of a window's length. Returns whether it is longer, on the speculation that of several windows that move
    /// in step, the one tested first ends first. The depth is then the same for all `ys` in `dot(xs, ys)`, as lanes need.
    fn outlasts_first(&mut self, ends @ [_, stop]: [Value; 2], than: i64) -> Flow<bool> {
        let pc = self.state.top().pc;
        if !(DOWN..TURN).contains(&pc) {
            return Ok(false);
        }
        let levels = self.levels();
        let (at, first) =
            *levels.first_test.insert(levels.first_test.filter(|&(at, _)| at != pc).unwrap_or((pc, stop)));
        let in_step = levels
            .plan
            .strides
            .as_ref()
            .is_some_and(|all| all.iter().flatten().filter(|&&it| it != [0, 0]).count() > 1);
        if at == pc || first == stop || !in_step || self.learned(Doubt::Index) {
            return Ok(false);
        }
        let is_longer = self.is_longer(ends, than);
        self.insist(is_longer, Doubt::Index).map(|()| true)
    }

    fn unpack_window(&mut self, window: Window, arg: u32) -> Flow<Vec<Val>> {
        let (before, after) = around_star(arg);
        if before + after > 1 {
            let fits = self.is_longer([window.start, window.stop], before + after - 1);
            self.guard(fits, Doubt::Raises)?;
        }
        let mut items =
            (0..before).chain(-after..0).map(|it| self.window_item(window, it)).collect::<Flow<Vec<_>>>()?;
        let star = self.narrowed(Window { kind: SeqKind::List, ..window }, before, after);
        items.insert(before as usize, star);
        items.reverse();
        Ok(items)
    }

    pub(super) fn narrowed(&mut self, window: Window, before: i64, after: i64) -> Val {
        let start = self.with_int(Binary::Add, window.start, before);
        let stop = self.with_int(Binary::Sub, window.stop, after);
        self.create_window(Window { start, stop, ..window })
    }

    pub(super) fn window_item(&mut self, window: Window, index: i64) -> Flow<Val> {
        let position = self.with_int(Binary::Add, if index < 0 { window.stop } else { window.start }, index);
        let inside = match index {
            // This is the form that a kernel checks before its loop.
            0.. if self.is_open_ended(window) => self.binary(Binary::ULt, position, window.stop),
            _ => self.is_longer([window.start, window.stop], index.max(-1 - index)),
        };
        let position = self.guard_value(inside, position, Doubt::Raises)?;
        self.item(&Val::Seq(window.kind, window.class, window.seq), position)
    }

    fn subscript_window(&mut self, window: Window, key: &Val) -> Flow<Option<Val>> {
        let constant = |val: &Val| match *val {
            Val::Int(int) => self.func.int_constant(int).filter(|it| it.unsigned_abs() < FURTHEST as u64),
            _ => None,
        };
        if let Val::Slice(parts) = key {
            let before = if parts[0] == Val::None { Some(0) } else { constant(&parts[0]).filter(|&it| it >= 0) };
            let after = if parts[1] == Val::None { Some(0) } else { constant(&parts[1]).filter(|&it| it < 0) };
            let ends = before.zip(after).filter(|&ends| ends != (0, 0) && parts[2] == Val::None);
            return Ok(ends.map(|(before, after)| self.narrowed(window, before, -after)));
        }
        if let Some(index) = constant(key) {
            return self.window_item(window, index).map(Some);
        }
        let Some(index) = self.as_index(key)? else { return Ok(None) };
        let len = self.window_length(window);
        let index = self.position(index, len, false)?;
        let position = self.add(window.start, index);
        self.item(&Val::Seq(window.kind, window.class, window.seq), position).map(Some)
    }

    /// A window's length against a constant, or the window itself against an empty sequence.
    fn compare_window(&mut self, instr: Instr) -> Flow<bool> {
        use ComparisonOperator::*;
        let (Ok(op), left, right) = (ComparisonOperator::try_from(instr.arg), self.peek(1), self.peek(0)) else {
            return Ok(false);
        };
        let (ends, length) = match (&left, &right, self.window(&left).filter(|it| it.nil.is_none())) {
            (_, _, Some(window)) if matches!(op, Equal | NotEqual) && self.is_empty(&right, window.kind) => {
                ([window.start, window.stop], 0)
            }
            (Val::Int(length), &Val::Int(other), _)
                if let Some(&ends) = self.linear.lengths.get(length)
                    && let Some(other @ 0..FURTHEST) = self.func.int_constant(other) =>
            {
                (ends, other)
            }
            _ => return Ok(false),
        };
        let (longer, as_long) = (self.is_longer(ends, length), self.is_longer(ends, length - 1));
        let outlasts = self.outlasts_first(ends, length - i64::from(matches!(op, GreaterOrEqual | Less)))?;
        let holds = match op {
            _ if outlasts => self.bool(true),
            Greater | LessOrEqual => longer,
            GreaterOrEqual | Less => as_long,
            // The speculation is that the descent stops at this length.
            _ if (DOWN..TURN).contains(&self.state.top().pc) && !self.learned(Doubt::Range) => {
                self.insist(as_long, Doubt::Range)?;
                longer
            }
            _ => {
                let shorter = self.not(as_long);
                self.or(longer, shorter)
            }
        };
        let result = if matches!(op, Greater | GreaterOrEqual | NotEqual) { holds } else { self.not(holds) };
        self.replace(2, [Val::Bool(result)]).map(|()| true)
    }

    fn is_empty(&mut self, val: &Val, kind: SeqKind) -> bool {
        match kind {
            SeqKind::List => matches!(self.lazy(val), Some((Lazy::Literal, items)) if items.is_empty()),
            SeqKind::Tuple => *val == Val::tuple([]),
            _ => matches!(self.constant_of(val), Some(Constant::Text(text)) if text.is_empty()),
        }
    }
}
