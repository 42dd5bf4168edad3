//! Operations on many elements of a native sequence at once: slices, `+`, `*`, extending and deleting.
//!
//! A copy keeps its source's class, and sequences that are joined are put in one class, so elements move as bytes.

use pyp_analyzer::ir::{Binary, Class, Emit, End, Op, SeqOp, Ty, Value};
use rustpython_compiler_core::bytecode::{BinaryOperator, Opcode};

use crate::calls::Arguments;
use crate::lifter::{Flow, Lifter, raises, unsupported};
use crate::profile::Doubt;
use crate::region::HostOp;
use crate::state::Link;
use crate::types::{LONGEST_TUPLE, SeqKind};
use crate::value::Val;

/// A repetition to more elements than this is left to the VM, which knows how to run out of memory.
const LONGEST: i64 = 1 << 34;

/// The elements that a slice names.
pub(crate) struct Stretch {
    pub start: Value,
    pub step: Value,
    pub count: Value,
}

/// How many targets of an `UNPACK_EX` come before its star, and how many after.
pub(crate) fn around_star(arg: u32) -> (i64, i64) {
    ((arg & 255).into(), (arg >> 8).into())
}

impl Lifter<'_> {
    /// `first, *rest = items`, and the like.
    pub(crate) fn unpack_with_star(&mut self, arg: u32) -> Flow {
        let source = match self.operand(0)? {
            Val::Tuple(items) => self.make_sequence(SeqKind::List, &items)?,
            source => source,
        };
        let Val::Seq(SeqKind::List | SeqKind::Tuple, class, seq) = source else {
            return unsupported("unpacking this kind of iterable with `*`");
        };
        let ((before, after), len) = (around_star(arg), self.length(&source)?);
        let (zero, count) = (self.int(0), self.with_int(Binary::Sub, len, before + after));
        let fits = self.le(zero, count);
        let count = self.guard_value(fits, count, Doubt::Raises)?;
        let mut items = Vec::new();
        for (base, offset) in (0..before).map(|it| (zero, it)).chain((-after..0).map(|it| (len, it))) {
            let index = self.with_int(Binary::Add, base, offset);
            items.push(self.guard_value(fits, index, Doubt::Raises).and_then(|index| self.item(&source, index))?);
        }
        let arguments = [seq, self.int(before), self.int(1), count];
        let rest = self.emit(Op::Seq(SeqOp::Slice, class), &arguments, Ty::Ref);
        items.insert(before as usize, Val::Seq(SeqKind::List, class, rest));
        self.replace(1, items.into_iter().rev())
    }

    /// Whether a pattern such as `[first, *rest]` may match the top operand.
    pub(crate) fn match_sequence(&mut self) -> Flow {
        let matches = match self.operand(0)? {
            Val::Seq(SeqKind::List | SeqKind::Tuple, ..) | Val::Tuple(_) | Val::Range(_) => true,
            Val::Table(table) => table.kind == crate::TableKind::Deque,
            other if other == Val::None || other.is_number() || other.is_text() => false,
            _ => return unsupported("this pattern"),
        };
        let matches = Val::Bool(self.bool(matches));
        self.replace(0, [matches])
    }

    pub(crate) fn slice(&mut self, container: &Val, parts: &[Val; 3]) -> Flow<Option<Val>> {
        let Some(Stretch { start, step, count }) = self.stretch(container, parts)? else { return Ok(None) };
        Ok(match *container {
            Val::Seq(kind, class, seq) => Some(Val::Seq(
                kind,
                class,
                self.emit(Op::Seq(SeqOp::Slice, class), &[seq, start, step, count], Ty::Ref),
            )),
            Val::Char(_) => {
                let (class, text) = (self.profile.classes.text(), self.text(container)?);
                return self.slice(&Val::Seq(SeqKind::Str, class, text), parts);
            }
            Val::Tuple(ref items)
                if let [Some(start), Some(step), Some(count)] =
                    [start, step, count].map(|it| self.func.int_constant(it)) =>
            {
                Some(Val::tuple((0..count).map(|n| items[(start + n * step) as usize].clone())))
            }
            _ => None,
        })
    }

    fn stretch(&mut self, container: &Val, parts: &[Val; 3]) -> Flow<Option<Stretch>> {
        let Some(numbers) = self.slice_numbers(parts)? else { return Ok(None) };
        let len = self.length(container)?;
        self.stretch_of(len, numbers).map(Some)
    }

    /// The start, stop and step, where they are given.
    pub(crate) fn slice_numbers(&mut self, parts: &[Val; 3]) -> Flow<Option<[Option<Value>; 3]>> {
        let mut numbers = [None; 3];
        for (number, part) in numbers.iter_mut().zip(parts) {
            if matches!(self.resolve(part), Val::Blend(..)) || self.narrow(part)? != Val::None {
                let Some(index) = self.as_index(part)? else { return Ok(None) };
                *number = Some(index);
            }
        }
        Ok(Some(numbers))
    }

    pub(crate) fn stretch_of(&mut self, len: Value, numbers: [Option<Value>; 3]) -> Flow<Stretch> {
        let zero = self.int(0);
        let step = numbers[2].unwrap_or_else(|| self.int(1));
        let backward = self.func.int_constant(step).is_some_and(|step| step < 0);
        let expected = if backward { self.between(step, -LONGEST, -1) } else { self.between(step, 1, LONGEST) };
        self.guard(expected, Doubt::Unusual)?;
        let [least, most] = [zero, len].map(|bound| self.with_int(Binary::Sub, bound, backward.into()));
        let mut clamp = |index: Option<Value>, default| {
            let Some(index) = index else { return default };
            let (negative, from_end) = (self.lt(index, zero), self.add(index, len));
            let index = self.select(negative, from_end, index);
            let index = self.max(index, least);
            self.min(index, most)
        };
        let (first, last) = if backward { (most, least) } else { (least, most) };
        let (start, stop) = (clamp(numbers[0], first), clamp(numbers[1], last));
        Ok(Stretch { start, step, count: self.steps(start, stop, step) })
    }

    /// A new list or tuple with the items of a list or a tuple.
    pub(crate) fn copy_as(&mut self, kind: SeqKind, source: &Val) -> Flow<Val> {
        match *source {
            Val::Seq(_, class, seq) => {
                let args = [seq, self.int(0), self.int(1), self.length(source)?];
                Ok(Val::Seq(kind, class, self.emit(Op::Seq(SeqOp::Slice, class), &args, Ty::Ref)))
            }
            Val::Tuple(ref items) => self.make_sequence(kind, items),
            _ => unsupported("copying this value"),
        }
    }

    /// `source` as a sequence of `class`, if its elements are stored in the same way.
    fn in_class(&mut self, kind: SeqKind, class: Class, source: &Val) -> Flow<Option<Value>> {
        use SeqKind::*;
        Ok(match (kind, source) {
            (List | Tuple, &Val::Seq(List | Tuple, other, seq))
            | (Bytes | ByteArray, &Val::Seq(Bytes | ByteArray, other, seq)) => {
                self.profile.classes.unify(class, other);
                Some(seq)
            }
            (Array(code), &Val::Seq(Array(same), other, seq)) if code == same => {
                self.profile.classes.unify(class, other);
                Some(seq)
            }
            (List | Tuple, Val::Tuple(items)) => {
                let made = self.make_sequence(List, items)?;
                self.in_class(kind, class, &made)?
            }
            _ => None,
        })
    }

    /// Returns whether it could be done without a loop of the prelude.
    pub(crate) fn extend(&mut self, target: &Val, source: &Val) -> Flow<bool> {
        let Val::Seq(kind, class, seq) = *target else { return Ok(false) };
        if let Val::Tuple(items) = source {
            // Every item is checked before the first is added.
            for row in self.rows(class, items)? {
                self.emit(Op::Append(class), &[&[seq], &row[..]].concat(), Ty::Unit);
            }
            self.changed(class, true);
        } else if let Some(source) = self.in_class(kind, class, source)? {
            let len = self.length(target)?;
            self.splice(class, seq, len, len, Some(source));
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    pub(crate) fn splice(&mut self, class: Class, seq: Value, start: Value, stop: Value, source: Option<Value>) {
        let source = source.unwrap_or_else(|| self.zero(Ty::Ref));
        self.emit(Op::Seq(SeqOp::Splice, class), &[seq, start, stop, source], Ty::Unit);
        self.changed(class, true);
    }

    pub(crate) fn assign_slice(
        &mut self,
        kind: SeqKind,
        class: Class,
        seq: Value,
        parts: &[Val; 3],
        source: &Val,
    ) -> Flow {
        let source = self.narrow(source)?;
        let stretch = if self.generic { None } else { self.stretch(&Val::Seq(kind, class, seq), parts)? };
        let needs_listing = match source {
            Val::Virtual(id) => self.state.objects[id].is_iterator(),
            _ => matches!(source, Val::Range(_) | Val::Table(_)) || source.is_text(),
        };
        if needs_listing && kind == SeqKind::List && stretch.is_some() {
            let arguments = [&[Val::Seq(kind, class, seq)], &parts[..], &[source]].concat();
            let link = Link::Statement(if self.current().op == Opcode::StoreSlice { 4 } else { 3 });
            return self.call_prelude("assign_items", Arguments::positional(arguments), link).map(drop);
        }
        let (Some(Stretch { start, step, count }), Some(items)) = (stretch, self.in_class(kind, class, &source)?)
        else {
            return unsupported("this assignment to a slice");
        };
        if self.func.constant(step) == Some(1) {
            let stop = self.add(start, count);
            self.splice(class, seq, start, stop, Some(items));
            return Ok(());
        }
        let len = self.emit(Op::Len(class), &[items], Ty::Int);
        let (matches, distinct) = (self.eq(len, count), self.binary(Binary::Ne, items, seq));
        let fine = self.and(matches, distinct);
        self.guard(fine, Doubt::Raises)?;
        self.count_to(count, Vec::new(), |this, n, nothing| {
            let (row, offset) = (this.load(class, items, n), this.mul(n, step));
            let index = this.add(start, offset);
            this.store(class, seq, index, &row);
            nothing
        });
        self.changed(class, false);
        Ok(())
    }

    /// Emits a loop over `0..count` that passes values from one iteration to the next, and gives the last.
    /// If it has guards, the checkpoint must be from before it.
    pub(crate) fn count_to(
        &mut self,
        count: Value,
        first: Vec<Value>,
        body: impl FnOnce(&mut Self, Value, Vec<Value>) -> Vec<Value>,
    ) -> Vec<Value> {
        let (header, zero) = (self.func.new_block(), self.int(0));
        let carried: Vec<_> = first.iter().map(|&it| self.func.new_param(header, self.func[it].ty, false)).collect();
        let counter = self.func.new_param(header, Ty::Int, false);
        self.end(End::Jump(header, [first, vec![zero]].concat()));
        self.block = header;
        let more = self.lt(counter, count);
        let (inside, after) = self.branch(more);
        self.block = inside;
        let index = self.emit(Op::Below, &[counter, count], Ty::Int);
        let mut next = body(self, index, carried.clone());
        next.push(self.with_int(Binary::Add, index, 1));
        self.end(End::Jump(header, next));
        self.block = after;
        carried
    }

    pub(crate) fn delete_subscript(&mut self, container: &Val, key: &Val) -> Flow {
        let container = self.narrow(container)?;
        let Val::Seq(kind, class, seq) = container else {
            return if container.is_opaque() {
                self.host_statement(HostOp::DeleteItem, &[container, key.clone()])
            } else {
                raises()
            };
        };
        let (start, count) = match key {
            _ if !kind.is_mutable() || self.generic => return raises(),
            Val::Slice(parts) => match self.stretch(&container, parts)? {
                Some(Stretch { start, step, count }) if self.func.constant(step) == Some(1) => (start, count),
                _ => return unsupported("deleting this slice"),
            },
            _ => {
                let Some(index) = self.as_index(key)? else { return raises() };
                let len = self.length(&container)?;
                (self.position(index, len, true)?, self.int(1))
            }
        };
        let stop = self.add(start, count);
        self.splice(class, seq, start, stop, None);
        Ok(())
    }

    /// `None` if there is no fast form.
    pub(crate) fn sequence_operator(
        &mut self,
        op: BinaryOperator,
        in_place: bool,
        a: &Val,
        b: &Val,
    ) -> Flow<Option<Val>> {
        let changes = in_place && matches!(*a, Val::Seq(kind, ..) if kind.is_mutable());
        match (op, a, b) {
            (BinaryOperator::Add, Val::Seq(SeqKind::List, ..), _) | (BinaryOperator::Add, _, Val::Seq(..))
                if changes =>
            {
                if self.extend(a, b)? {
                    Ok(Some(a.clone()))
                } else {
                    unsupported("`+=` with this kind of iterable")
                }
            }
            _ if changes => unsupported("this operator, in place on a list"),
            (BinaryOperator::Add, ..) => self.concatenate(a, b),
            (BinaryOperator::Multiply, _, _) if a.is_real() || a.is_numpy() => self.repeat(b, a),
            (BinaryOperator::Multiply, _, _) => self.repeat(a, b),
            _ => Ok(None),
        }
    }

    fn concatenate(&mut self, a: &Val, b: &Val) -> Flow<Option<Val>> {
        let (kind, class, left, right) = match (a, b) {
            _ if a.is_text() && b.is_text() => {
                (SeqKind::Str, self.profile.classes.text(), self.text(a)?, Some(self.text(b)?))
            }
            (Val::Tuple(a), Val::Tuple(b)) if a.len() + b.len() <= LONGEST_TUPLE && !self.is_in_loop_that_grows() => {
                return Ok(Some(Val::tuple(a.iter().chain(b.iter()).cloned())));
            }
            (Val::Tuple(_), Val::Tuple(_) | Val::Seq(SeqKind::Tuple, ..)) => {
                let a = self.copy_as(SeqKind::Tuple, a)?;
                return self.concatenate(&a, b);
            }
            (&Val::Seq(SeqKind::Tuple, class, seq), Val::Tuple(_)) => {
                (SeqKind::Tuple, class, seq, self.in_class(SeqKind::Tuple, class, b)?)
            }
            (&Val::Seq(kind, class, seq), &Val::Seq(same, ..)) if kind == same => {
                (kind, class, seq, self.in_class(kind, class, b)?)
            }
            _ => return Ok(None),
        };
        Ok(right.map(|right| Val::Seq(kind, class, self.emit(Op::Seq(SeqOp::Concat, class), &[left, right], Ty::Ref))))
    }

    /// `path += (step,)` in a loop would otherwise make a type for each length.
    fn is_in_loop_that_grows(&mut self) -> bool {
        self.forked || self.current().arg == u32::from(BinaryOperator::InplaceAdd)
    }

    fn repeat(&mut self, sequence: &Val, times: &Val) -> Flow<Option<Val>> {
        let sequence = match sequence {
            Val::Char(_) => Val::Seq(SeqKind::Str, self.profile.classes.text(), self.text(sequence)?),
            Val::Tuple(_) => self.copy_as(SeqKind::Tuple, sequence)?,
            _ => sequence.clone(),
        };
        let (Val::Seq(kind, class, seq), Some(times)) = (sequence.clone(), self.as_index(times)?) else {
            return Ok(None);
        };
        let (len, times) = (self.length(&sequence)?, self.with_int(Binary::Max, times, 0));
        let total = self.checked(Binary::Mul, len, times, Doubt::Raises);
        let modest = self.with_int(Binary::Lt, total, LONGEST);
        self.guard(modest, Doubt::Raises)?;
        let (made, nothing) = (self.emit(Op::Seq(SeqOp::Repeat, class), &[seq, times], Ty::Ref), self.zero(Ty::Ref));
        let had_memory = self.binary(Binary::Ne, made, nothing);
        self.guard(had_memory, Doubt::Raises)?;
        Ok(Some(Val::Seq(kind, class, made)))
    }
}
