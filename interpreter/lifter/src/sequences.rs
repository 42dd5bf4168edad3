//! Native sequences: making them, and reading and writing single elements.

use pyp_analyzer::ir::{Binary, Class, Emit, Math, Op, SeqOp, Storage, Ty, Unary, Value};
use pyp_ufuncs::{DType, Element, Kind};

use crate::calls::Arguments;
use crate::host::{Doing, Guess};
use crate::lifter::{Flow, Lifter, raises, unsupported};
use crate::live::Sample;
use crate::numpy::form::ArrayType;
use crate::profile::Doubt;
use crate::region::HostOp;
use crate::state::ENDED;
use crate::state::Link;
use crate::tables::TableKind;
use crate::types::{LONGEST_TUPLE, SeqKind, Type};
use crate::value::Val;

impl Lifter<'_> {
    pub(crate) fn build_sequence(&mut self, count: usize, is_list: bool) -> Flow {
        let items = self.peek_many(count);
        let made = match is_list || count > LONGEST_TUPLE {
            true => self.make_sequence(if is_list { SeqKind::List } else { SeqKind::Tuple }, &items)?,
            false => self.make_tuple(&items)?,
        };
        self.replace(count, [made])
    }

    pub(crate) fn make_tuple(&mut self, items: &[Val]) -> Flow<Val> {
        Ok(Val::tuple(items.iter().map(|item| self.settle(item)).collect::<Flow<Vec<_>>>()?))
    }

    pub(crate) fn make_sequence(&mut self, kind: SeqKind, items: &[Val]) -> Flow<Val> {
        let class = self.made_class(kind);
        self.make_in_class(kind, class, items)
    }

    pub(crate) fn make_in_class(&mut self, kind: SeqKind, class: Class, items: &[Val]) -> Flow<Val> {
        let rows = self.rows(class, items)?;
        let class = self.profile.classes.root(class);
        Ok(Val::Seq(kind, class, self.allocate(class, &rows)))
    }

    /// The class of the sequences that the current instruction makes.
    pub(crate) fn made_class(&mut self, kind: SeqKind) -> Class {
        let number = match kind {
            SeqKind::List | SeqKind::Tuple => 0,
            SeqKind::Array(code) => code.into(),
            SeqKind::Table(TableKind::Deque) => 3,
            SeqKind::Table(kind) => 4 + u32::from(kind.has_values()),
            _ => 1,
        };
        self.class_made_here(kind, number)
    }

    pub(crate) fn class_made_here(&mut self, kind: SeqKind, number: u32) -> Class {
        let (origin, classes) = (self.origin(number), &mut self.profile.classes);
        *self.profile.made.entry(origin).or_insert_with(|| classes.create(kind))
    }

    /// The same for NumPy's arrays.
    pub(crate) fn array_class(&mut self, dtype: DType) -> Class {
        let storage = ArrayType::storage(dtype).expect("only arrays that have a storage are made");
        let (origin, classes) = (self.origin(256 + storage as u32), &mut self.profile.classes);
        let class = *self.profile.made.entry(origin).or_insert_with(|| classes.create_for_arrays(storage));
        classes.root(class)
    }

    pub(crate) fn allocate(&mut self, class: Class, rows: &[Vec<Value>]) -> Value {
        let capacity = self.int(rows.len() as i64);
        let seq = self.emit(Op::Seq(SeqOp::New, class), &[capacity], Ty::Ref);
        rows.iter().for_each(|row| _ = self.emit(Op::Append(class), &[&[seq], &row[..]].concat(), Ty::Unit));
        seq
    }

    /// The words to store for `val` in a sequence of `class`, which is widened to hold it.
    pub(crate) fn row(&mut self, class: Class, val: &Val) -> Flow<Vec<Value>> {
        if let Some(storage) = self.profile.classes.get(class).packed {
            return self.packed(class, storage, val).map(|word| vec![word]);
        }
        let val = self.storable(val)?;
        let own = self.stored_type(&val);
        self.profile.classes.widen(class, &own);
        self.coerce(&val, &self.profile.classes.get(class).element.clone())
    }

    /// The value in a form that has a type.
    pub(crate) fn storable(&mut self, val: &Val) -> Flow<Val> {
        let val = self.escaped(val).and_then(|val| self.with_real_views(&val))?;
        if val.holds_virtual() {
            return unsupported("putting a generator, an iterator or a closure in a container");
        }
        self.settle(&val).map(|val| self.identified(&val))
    }

    pub(crate) fn rows(&mut self, class: Class, items: &[Val]) -> Flow<Vec<Vec<Value>>> {
        items.iter().map(|item| self.row(class, item)).collect()
    }

    /// A buffer refuses what does not fit in it.
    fn packed(&mut self, class: Class, storage: Storage, val: &Val) -> Flow<Value> {
        let val = self.narrow(val)?;
        match (self.profile.classes.get(class).element.clone(), &val) {
            (Type::Float, _) => self.as_float(&val)?.map_or_else(raises, Ok),
            (Type::Word, &Val::Word(word)) => Ok(word),
            (element, _) => {
                let Some(int) = self.as_index(&val)? else { return raises() };
                let (least, most) = if element == Type::Word { (0, i64::MAX) } else { storage.range() };
                if least != i64::MIN {
                    let fits = self.between(int, least, most);
                    self.guard(fits, Doubt::Raises)?;
                }
                Ok(int)
            }
        }
    }

    /// A computed NaN gets its identity when it is first stored, so that its copies share it.
    pub(crate) fn identified(&mut self, val: &Val) -> Val {
        let mut identify = |x: Value| {
            let op = self.func[x].op;
            if op.is_floating()
                || matches!(op, Op::Load(class, _) if self.profile.classes.get(class).packed.is_none())
                || matches!(op, Op::Output(_) | Op::Patch(Math::Identify) | Op::Unary(Unary::ToFloat))
            {
                return x;
            }
            let ordinary = self.binary(Binary::FEq, x, x);
            let identified = self.emit(Op::Patch(Math::Identify), &[ordinary, x, x], Ty::Float);
            if self.func.blocks[self.block].insts.contains(&x) {
                self.state.visit(&mut |_, val| {
                    if let Val::Float(copy) | Val::Scalar(_, Element::Real(copy)) = val
                        && *copy == x
                    {
                        *copy = identified;
                    }
                });
            }
            identified
        };
        match *val {
            Val::Float(x) => Val::Float(identify(x)),
            Val::Scalar(dtype, Element::Real(x)) if dtype.kind() == Kind::Float => {
                Val::Scalar(dtype, Element::Real(identify(x)))
            }
            Val::Number { is_int, value } => Val::Number { is_int, value: identify(value) },
            Val::Array(ref view) => self.identified_view(view),
            Val::Tuple(ref items) => Val::Tuple(items.iter().map(|item| self.identified(item)).collect()),
            _ => val.clone(),
        }
    }

    pub(crate) fn length(&mut self, val: &Val) -> Flow<Value> {
        Ok(match *val {
            Val::Seq(_, class, seq) => self.emit(Op::Len(class), &[seq], Ty::Int),
            Val::Table(table) => self.table_length(table),
            _ if let Some((table, _)) = self.viewed(val) => self.table_length(table),
            Val::Tuple(ref items) => self.int(items.len() as i64),
            Val::Vector(_, ref items) => self.int(items.len() as i64),
            Val::Array(ref view) => {
                let first = self.axes(view)[0];
                self.axis_length(&first)
            }
            Val::Char(_) => self.int(1),
            Val::Range([start, stop, step]) => {
                let modest = self.with_int(Binary::Le, stop, ENDED);
                self.guard(modest, Doubt::Raises)?;
                self.steps(start, stop, step)
            }
            _ if val.is_opaque() => {
                self.host_with_result(HostOp::Len, std::slice::from_ref(val), Type::Int)?.words()[0]
            }
            _ => return unsupported("the length of this value"),
        })
    }

    /// How many of `start`, `start + step`, ... come before `stop`.
    pub(crate) fn steps(&mut self, start: Value, stop: Value, step: Value) -> Value {
        let zero = self.int(0);
        let (upward, ahead, behind, minus) =
            (self.lt(zero, step), self.sub(stop, start), self.sub(start, stop), self.sub(zero, step));
        let (distance, stride) = (self.select(upward, ahead, behind), self.select(upward, step, minus));
        let (distance, stride) = (self.max(distance, zero), self.with_int(Binary::Max, stride, 1));
        let rounding = self.with_int(Binary::Sub, stride, 1);
        let distance = self.add(distance, rounding);
        self.binary(Binary::UDiv, distance, stride)
    }

    /// The element at an index that is known to be in range.
    pub(crate) fn item(&mut self, sequence: &Val, index: Value) -> Flow<Val> {
        match *sequence {
            Val::Seq(_, class, seq) => {
                let element = self.profile.classes.get(class).element.clone();
                if element == Type::Never {
                    return raises();
                }
                let words = self.load(class, seq, index);
                Ok(Val::assemble(&element, &self.profile.classes, &mut words.into_iter()))
            }
            Val::Tuple(ref items) if let Some(index) = self.func.constant(self.func.plain(index)) => {
                items.get(index as usize).cloned().map_or_else(raises, Ok)
            }
            Val::Tuple(ref items) => {
                let Some((last, rest)) = items.split_last() else { return raises() };
                rest.iter().zip(0..).try_fold(last.clone(), |chosen, (item, position)| {
                    let is_it = self.with_int(Binary::Eq, index, position);
                    self.choose(is_it, item, &chosen)
                })
            }
            Val::Range([start, _, step]) => {
                let offset = self.mul(index, step);
                Ok(Val::Int(self.add(start, offset)))
            }
            Val::Array(ref view) => Ok(self.array_item(view, index)),
            _ => Ok(sequence.clone()),
        }
    }

    pub(crate) fn load(&mut self, class: Class, seq: Value, index: Value) -> Vec<Value> {
        let columns = self.profile.classes.columns(class);
        let column = |(storage, column): (Storage, u8)| {
            let base = self.emit(Op::Column(class, column), &[seq], Ty::Int);
            self.emit(Op::Load(class, column), &[base, index], storage.ty())
        };
        columns.into_iter().zip(0..).map(column).collect()
    }

    pub(crate) fn store(&mut self, class: Class, seq: Value, index: Value, row: &[Value]) {
        for (&word, column) in row.iter().zip(0..) {
            let base = self.emit(Op::Column(class, column), &[seq], Ty::Int);
            self.emit(Op::Store(class, column), &[base, index, word], Ty::Unit);
        }
    }

    /// Records a change to a sequence, after which nothing may be repeated.
    pub(crate) fn changed(&mut self, class: Class, resized: bool) {
        self.profile.classes.note_write(class, resized);
        self.side_effect();
    }

    /// Checks an index. It is taken not to be negative until one has been, which keeps subscripts affine.
    pub(crate) fn position(&mut self, index: Value, len: Value, is_store: bool) -> Flow<Value> {
        let wraps = self.learned(Doubt::Index) || !is_store && self.learned_nearby(Doubt::Index);
        let (index, doubt) = match self.func.int_constant(index) {
            Some(0..) => (index, Doubt::Raises),
            None if !wraps => (index, Doubt::Index),
            _ => {
                let (negative, from_end) = (self.with_int(Binary::Lt, index, 0), self.add(index, len));
                (self.select(negative, from_end, index), Doubt::Raises)
            }
        };
        let inside = self.binary(Binary::ULt, index, len);
        if doubt == Doubt::Raises && self.may_catch("IndexError") {
            self.raise_unless(inside, "IndexError")?;
        }
        self.guard_value(inside, index, doubt)
    }

    pub(crate) fn subscript(&mut self, container: &Val, key: &Val) -> Flow<Val> {
        if container.is_array() {
            return self.subscript_array(container, key);
        }
        let is_native = matches!(container, Val::Seq(..) | Val::Tuple(_) | Val::Char(_) | Val::Range(_));
        if is_native && !self.generic {
            if let Val::Slice(parts) = key {
                if let Some(slice) = self.slice(container, parts)? {
                    return Ok(slice);
                }
            } else if let Some(index) = self.as_index(key)? {
                let len = self.length(container)?;
                let index = self.position(index, len, false)?;
                return self.item(container, index);
            }
        }
        if !container.is_opaque() && !matches!(key, Val::Slice(_)) {
            return raises();
        }
        let sample = if matches!(key, Val::Slice(_)) { Sample::Itself } else { Sample::Value };
        // A `defaultdict` may gain an entry, but asking again then gives the same.
        let item = self.host(
            HostOp::GetItem,
            &[container.clone(), key.clone()],
            Guess::From(container.clone(), sample),
            Doing::Nothing,
        )?;
        self.side_effect();
        Ok(item)
    }

    pub(crate) fn store_subscript(&mut self, container: &Val, key: &Val, val: &Val) -> Flow {
        match (self.narrow(container)?, key) {
            (Val::Seq(kind, class, seq), Val::Slice(parts)) if kind.is_mutable() => {
                self.assign_slice(kind, class, seq, parts, val)
            }
            (ref container @ Val::Seq(kind, class, seq), _) if kind.is_mutable() => {
                let Some(index) = self.as_index(key)? else { return raises() };
                let row = self.row(class, val)?;
                let len = self.length(container)?;
                let index = self.position(index, len, true)?;
                self.store(class, seq, index, &row);
                self.changed(class, false);
                Ok(())
            }
            (Val::Array(view), _) => self.store_in_array(&view, key, val),
            (container, _) if container.is_opaque() => {
                self.host_statement(HostOp::SetItem, &[container, key.clone(), val.clone()])
            }
            _ => raises(),
        }
    }

    pub(crate) fn append(&mut self, target: &Val, val: &Val) -> Flow {
        let Val::Seq(_, class, seq) = self.narrow(target)? else {
            return self.host_statement(HostOp::Append, &[target.clone(), val.clone()]);
        };
        let row = self.row(class, val)?;
        self.emit(Op::Append(class), &[&[seq], &row[..]].concat(), Ty::Unit);
        self.changed(class, true);
        Ok(())
    }

    pub(crate) fn unpack(&mut self, count: usize) -> Flow {
        let source = self.operand(0)?;
        let items = match source {
            Val::Tuple(ref items) if items.len() == count => items.to_vec(),
            Val::Seq(..) | Val::Char(_) | Val::Range(_) | Val::Array(_) => {
                let len = self.length(&source)?;
                let right = self.with_int(Binary::Eq, len, count as i64);
                let item = |index| {
                    let index = self.int(index);
                    self.guard_value(right, index, Doubt::Raises).and_then(|index| self.item(&source, index))
                };
                let items = (0..count as i64).map(item).collect::<Flow<_>>()?;
                self.guard(right, Doubt::Raises)?;
                items
            }
            _ if source.is_opaque() && count <= LONGEST_TUPLE => {
                match self.host(HostOp::Unpack(count as u32), &[source], Guess::Type(Type::Never), Doing::Nothing)? {
                    Val::Tuple(items) => items.to_vec(),
                    _ => return unsupported("unpacking values of so many types"),
                }
            }
            Val::Virtual(_) | Val::Table(_) if count <= LONGEST_TUPLE && !self.generic => {
                let operands = vec![self.iterator(&source, false)?, Val::tuple([]), Val::Int(self.int(count as i64))];
                return self.call_prelude("unpacked", Arguments::positional(operands), Link::Unpack).map(drop);
            }
            Val::Virtual(_) => return unsupported("unpacking an iterator"),
            _ => return raises(),
        };
        self.replace(1, items.into_iter().rev())
    }
}
