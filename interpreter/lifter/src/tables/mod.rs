//! Dicts, sets and deques, as native [tables and rings](pyp_analyzer::ir::table).
//!
//! The element of such a class is a tuple: a key and a value, or just an item. A key is first given the type of the
//! table's keys, so two are equal if their words are. Where no such type exists, or a table is used in a way that has
//! no form here, the region is lifted again with those tables left to the VM.

mod caches;
mod entries;
mod keys;
mod methods;
mod operators;
mod ordered;
mod rings;

pub use entries::Aspect;
use pyp_analyzer::ir::table::{COUNT, EDGE, HEADER, Keys, RING_COLUMNS, TABLE_COLUMNS, TableOp};
use pyp_analyzer::ir::{Binary, Class, Emit, Op, SeqOp, Storage, Ty, Value};
use rustpython_compiler_core::bytecode::{BinaryOperator, Opcode};

use crate::builtin::Builtin;
use crate::calls::Arguments;
use crate::code::{CodeId, Instr};
use crate::lifter::{Flow, Lifter, Stop, raises};
use crate::live::Step;
use crate::profile::Doubt;
use crate::state::{Link, Object};
use crate::types::{SeqKind, Type};
use crate::value::Val;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TableKind {
    Dict,
    DefaultDict(Factory),
    Counter,
    /// Compiled code does not go through one, since its iterators could not be handed back.
    Ordered,
    Set,
    FrozenSet,
    Deque,
}

/// What makes a `defaultdict`'s missing values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Factory {
    Type(Builtin),
    /// A function with no closure and no parameters. If it uses any name, it has the globals of the region's frame.
    Function(CodeId),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Table {
    pub kind: TableKind,
    pub class: Class,
    pub seq: Value,
}

impl TableKind {
    pub fn has_values(self) -> bool {
        matches!(self, TableKind::Dict | TableKind::DefaultDict(_) | TableKind::Counter | TableKind::Ordered)
    }

    /// The columns that come before those of the element.
    pub fn front(self) -> &'static [Storage] {
        if self == TableKind::Deque { RING_COLUMNS } else { TABLE_COLUMNS }
    }

    pub fn builtin(self) -> Builtin {
        match self {
            TableKind::Dict => Builtin::Dict,
            TableKind::DefaultDict(_) => Builtin::DefaultDict,
            TableKind::Counter => Builtin::Counter,
            TableKind::Ordered => Builtin::OrderedDict,
            TableKind::Set => Builtin::Set,
            TableKind::FrozenSet => Builtin::FrozenSet,
            TableKind::Deque => Builtin::Deque,
        }
    }

    /// The kind of `defaultdict` with this factory, if compiled code can call that.
    pub fn with_factory(factory: Builtin) -> Option<TableKind> {
        use Builtin::*;
        matches!(factory, Int | Float | Bool | List | Set | Dict | Deque | Counter)
            .then_some(Self::DefaultDict(Factory::Type(factory)))
    }
}

impl Lifter<'_> {
    /// Ends the flow if it does the instruction.
    pub(crate) fn execute_on_tables(&mut self, instr: Instr) -> Flow {
        use Opcode::*;
        let count = instr.arg as usize;
        let is_subscript = instr.arg == u32::from(BinaryOperator::Subscr);
        match instr.op {
            _ if self.generic => Ok(()),
            BuildMap => self.build_table(TableKind::Dict, 2 * count),
            BuildSet => self.build_table(TableKind::Set, count),
            MapAdd if let Some(table) = self.table_at(count + 1)? => {
                self.set_entry(table, &self.peek(1), Some(&self.peek(0)))?;
                self.finish_with(2, [])
            }
            SetAdd if let Some(table) = self.table_at(count)? => {
                self.set_entry(table, &self.peek(0), None)?;
                self.finish_with(1, [])
            }
            SetUpdate | DictUpdate if let Some(table) = self.table_at(count)? => self.fill_display(table, count),
            BinaryOp if is_subscript && let Some(table) = self.table_at(1)? => self.load_entry(table),
            BinaryOp if let Some(table) = self.table_at(1)? => self.table_operator(table, instr.arg),
            StoreSubscr if let Some(table) = self.table_at(1)? => {
                match table.kind {
                    TableKind::Deque => self.store_in_ring(table, &self.peek(0), &self.peek(2))?,
                    kind if kind.has_values() => self.set_entry(table, &self.peek(0), Some(&self.peek(2)))?,
                    _ => return raises(),
                }
                self.finish_with(3, [])
            }
            DeleteSubscr if let Some(table) = self.table_at(1)? => {
                match table.kind {
                    TableKind::Dict | TableKind::DefaultDict(_) | TableKind::Ordered => {
                        self.remove_entry(table, &self.peek(0), true)?
                    }
                    TableKind::Counter => self.remove_entry(table, &self.peek(0), false)?,
                    _ => return self.leave_to_the_vm(table),
                }
                self.finish_with(2, [])
            }
            CompareOp if let Some(table) = self.table_at(1)? => self.compare_tables(table, instr.arg),
            ContainsOp => self.contains_key(count == 1),
            MatchMapping if let Some(table) = self.table_at(0)? => {
                let matches = Val::Bool(self.bool(table.kind.has_values()));
                self.finish_with(0, [matches])
            }
            MatchKeys if let Some(table) = self.table_at(1)?.filter(|it| it.kind.has_values()) => {
                self.match_keys(table)
            }
            _ => Ok(()),
        }
    }

    fn table_at(&mut self, depth: usize) -> Flow<Option<Table>> {
        Ok(match self.resolve(&self.peek(depth)) {
            Val::Table(table) => Some(table),
            ref several @ Val::Union(_, ref all) if all.iter().any(|one| matches!(one, Val::Table(_))) => {
                return Err(Stop::Split(several.clone()));
            }
            _ => None,
        })
    }

    /// `None` if those that this instruction makes are left to the VM.
    pub(crate) fn new_table(&mut self, kind: TableKind) -> Option<Table> {
        let class = self.made_class(SeqKind::Table(kind));
        self.empty_table(kind, class)
    }

    fn empty_table(&mut self, kind: TableKind, class: Class) -> Option<Table> {
        if self.profile.hosts_tables_at(&self.origin(0)) {
            return None;
        }
        let class = self.profile.classes.root(class);
        let table = Table { kind, class, seq: self.emit(Op::Seq(SeqOp::Table(TableOp::New), class), &[], Ty::Ref) };
        Some(table)
    }

    /// Has the region lifted again, without native tables where this one came from.
    fn leave_to_the_vm<T>(&mut self, table: Table) -> Flow<T> {
        self.profile.host_tables_of(table.class);
        Err(Stop::Ended)
    }

    fn build_table(&mut self, kind: TableKind, count: usize) -> Flow {
        let class = self.made_class(SeqKind::Table(kind));
        let Some(table) = self.table_of(kind, class, &self.peek_many(count))? else { return Ok(()) };
        self.finish_with(count, [Val::Table(table)])
    }

    /// A new one with these items, or with these keys and values in turn.
    pub(crate) fn table_of(&mut self, kind: TableKind, class: Class, items: &[Val]) -> Flow<Option<Table>> {
        let Some(table) = self.empty_table(kind, class) else { return Ok(None) };
        for entry in items.chunks(1 + usize::from(kind.has_values())) {
            self.put(table, &entry[0], entry.get(1))?;
        }
        Ok(Some(table))
    }

    pub(crate) fn is_never_filled(&mut self, table: Table) -> bool {
        self.part_of(table, 1).is_ok_and(|(ty, _)| ty == Type::Never)
    }

    /// A display of constants starts empty, and is then filled from a frozen set. So does `{**other}`.
    fn fill_display(&mut self, table: Table, depth: usize) -> Flow {
        let mut recent = self.func.blocks.values().rev().flat_map(|data| data.insts.iter().rev());
        let is_empty = matches!(self.func[table.seq].op, Op::Seq(SeqOp::Table(TableOp::New), _))
            && recent.find(|&&it| self.func[it].args.contains(&table.seq) || it == table.seq) == Some(&table.seq);
        match self.table_at(0)? {
            Some(source) if is_empty && depth == 1 && matches!(self.peek(1), Val::Table(made) if made == table) => {
                if source.kind == TableKind::Deque || source.kind.has_values() != table.kind.has_values() {
                    return self.leave_to_the_vm(table);
                }
                let copy = self.copy_table(source, table.kind);
                self.finish_with(2, [copy])
            }
            Some(source) if table.kind == TableKind::Dict && source.kind.has_values() => {
                self.add_entries(table, source).and_then(|()| self.finish_with(1, []))
            }
            _ => self.leave_to_the_vm(table),
        }
    }

    /// To a dict that a display is making. Should a guard fail, adding some of them again does no harm.
    fn add_entries(&mut self, table: Table, source: Table) -> Flow {
        let (count, edge, mut outcome) = (self.table_length(source), self.table_header(source, EDGE), Ok(()));
        let has_no_gaps = self.eq(count, edge);
        self.require(has_no_gaps, Doubt::Unsupported("`**` on a dict that has lost entries"));
        if !self.is_never_filled(source) {
            self.count_to(count, Vec::new(), |this, row, nothing| {
                let [key, value] = [0, 1].map(|part| this.load_part(source, part, row));
                outcome = key.and_then(|key| this.put(table, &key, Some(&value?)));
                nothing
            });
        }
        outcome
    }

    fn copy_table(&mut self, source: Table, kind: TableKind) -> Val {
        let Table { class, seq, .. } = source;
        let arguments = [seq, self.int(0), self.int(1), self.emit(Op::Len(class), &[seq], Ty::Int)];
        Val::Table(Table { kind, class, seq: self.emit(Op::Seq(SeqOp::Slice, class), &arguments, Ty::Ref) })
    }

    /// The index of an element of the header. It ties the access to this place, where the table is known to exist.
    fn header_index(&mut self, table: Table, element: usize) -> [Value; 2] {
        let (index, room) = (self.int(element as i64), self.emit(Op::Len(table.class), &[table.seq], Ty::Int));
        [
            self.emit(Op::Column(table.class, HEADER), &[table.seq], Ty::Int),
            self.emit(Op::Below, &[index, room], Ty::Int),
        ]
    }

    fn table_header(&mut self, table: Table, element: usize) -> Value {
        let place = self.header_index(table, element);
        self.emit(Op::Load(table.class, HEADER), &place, Ty::Int)
    }

    fn set_table_header(&mut self, table: Table, element: usize, value: Value) {
        let [column, index] = self.header_index(table, element);
        self.emit(Op::Store(table.class, HEADER), &[column, index, value], Ty::Unit);
    }

    pub(crate) fn table_length(&mut self, table: Table) -> Value {
        self.table_header(table, COUNT)
    }

    /// The type of the keys or items, or with 1 of the values, and its first column.
    fn part_of(&mut self, table: Table, part: usize) -> Flow<(Type, u8)> {
        let Type::Tuple(parts) = self.profile.classes.get(table.class).element.clone() else {
            return self.leave_to_the_vm(table);
        };
        let before: usize = parts[..part].iter().map(|ty| ty.words().len()).sum();
        Ok((parts[part].clone(), (table.kind.front().len() + before) as u8))
    }

    /// The words to store for `val` as that part, which is widened to hold it.
    fn part_words(&mut self, table: Table, part: usize, val: &Val) -> Flow<Vec<Value>> {
        let val = self.storable(val)?;
        let ty = self.stored_type(&val);
        self.widened_words(table, part, &val, ty)
    }

    fn widened_words(&mut self, table: Table, part: usize, val: &Val, ty: Type) -> Flow<Vec<Value>> {
        let mut element = vec![Type::Never; 1 + usize::from(table.kind.has_values())];
        element[part] = ty;
        self.profile.classes.widen(table.class, &Type::Tuple(element));
        let (ty, _) = self.part_of(table, part)?;
        if part == 0 && table.kind != TableKind::Deque && self.profile.classes.keys(&ty).is_none() {
            // The VM's short tuples may yet go with those that `tuple` makes, as sequences.
            if !self.profile.whole_tuples && ty.any(&|part| matches!(part, Type::Seq(SeqKind::Tuple, _))) {
                (self.profile.whole_tuples, self.profile.is_void) = (true, true);
                return Err(Stop::Ended);
            }
            return self.leave_to_the_vm(table);
        }
        self.coerce(val, &ty)
    }

    pub(crate) fn load_part(&mut self, table: Table, part: usize, row: Value) -> Flow<Val> {
        let (ty, words) = self.load_words(table, part, row)?;
        Ok(Val::assemble(&ty, &self.profile.classes, &mut words.into_iter()))
    }

    fn load_words(&mut self, table: Table, part: usize, row: Value) -> Flow<(Type, Vec<Value>)> {
        let (ty, first) = self.part_of(table, part)?;
        if ty == Type::Never {
            return raises();
        }
        let room = self.emit(Op::Len(table.class), &[table.seq], Ty::Int);
        let row = self.emit(Op::Below, &[row, room], Ty::Int);
        let word = |(storage, column): (Storage, u8)| {
            let base = self.emit(Op::Column(table.class, column), &[table.seq], Ty::Int);
            self.emit(Op::Load(table.class, column), &[base, row], storage.ty())
        };
        let words = ty.words().into_iter().zip(first..).map(word).collect();
        Ok((ty, words))
    }

    fn store_part(&mut self, table: Table, part: usize, row: Value, words: &[Value]) -> Flow {
        for (&word, column) in words.iter().zip(self.part_of(table, part)?.1..) {
            let base = self.emit(Op::Column(table.class, column), &[table.seq], Ty::Int);
            self.emit(Op::Store(table.class, column), &[base, row, word], Ty::Unit);
        }
        Ok(())
    }

    /// The key's row, and whether it has one.
    pub(crate) fn find_entry(&mut self, table: Table, key: &Val) -> Flow<(Value, Value)> {
        let (keys, words) = self.key_words(table, key, false)?;
        let row = self.emit(Op::Seq(SeqOp::Table(TableOp::Find(keys)), table.class), &words, Ty::Int);
        Ok((row, self.with_int(Binary::Ne, row, -1)))
    }

    /// Every guard comes before the change.
    fn put(&mut self, table: Table, key: &Val, value: Option<&Val>) -> Flow {
        let value = value.map(|val| self.part_words(table, 1, val)).transpose()?;
        let (keys, words) = self.key_words(table, key, true)?;
        let row = self.insert_unless_walked(table, keys, &words);
        value.map_or(Ok(()), |words| self.store_part(table, 1, row, &words))
    }

    fn set_entry(&mut self, table: Table, key: &Val, value: Option<&Val>) -> Flow {
        self.put(table, key, value)?;
        self.changed(table.class, true);
        Ok(())
    }

    fn remove_entry(&mut self, table: Table, key: &Val, must_exist: bool) -> Flow {
        if must_exist {
            let (_, found) = self.find_entry(table, key)?;
            self.raise_unless(found, "KeyError")?;
        }
        let (keys, words) = self.key_words(table, key, false)?;
        self.remove_key(table, keys, &words);
        Ok(())
    }

    /// It holds an entry.
    fn remove_row(&mut self, table: Table, row: Value) -> Flow {
        let (ty, words) = self.load_words(table, 0, row)?;
        let Some(keys) = self.profile.classes.keys(&ty) else { return self.leave_to_the_vm(table) };
        self.remove_key(table, keys, &[&[table.seq], &words[..]].concat());
        Ok(())
    }

    fn remove_key(&mut self, table: Table, keys: Keys, words: &[Value]) {
        self.emit(Op::Seq(SeqOp::Table(TableOp::Remove(keys)), table.class), words, Ty::Int);
        self.changed(table.class, true);
    }

    /// Where the table has the key, the instruction gives its value. This goes on where it has not.
    fn give_if_found(&mut self, table: Table, key: &Val, operands: usize) -> Flow {
        let (row, found) = self.find_entry(table, key)?;
        let missing = self.not(found);
        self.forked = true;
        self.unless(missing, |this| this.load_part(table, 1, row).and_then(|val| this.finish_with(operands, [val])))
    }

    fn load_entry(&mut self, table: Table) -> Flow {
        let key = self.peek(0);
        let val = match table.kind {
            TableKind::Set | TableKind::FrozenSet => return raises(),
            TableKind::Deque => self.ring_row(table, &key).and_then(|row| self.load_part(table, 0, row))?,
            TableKind::Dict | TableKind::Ordered => {
                let (row, found) = self.find_entry(table, &key)?;
                self.raise_unless(found, "KeyError")?;
                self.load_part(table, 1, row)?
            }
            TableKind::Counter => self.give_if_found(table, &key, 2).map(|()| Val::Int(self.int(0)))?,
            // A table that is only read can be shared among threads.
            TableKind::DefaultDict(_) if !self.may_miss(table) => {
                let (row, found) = self.find_entry(table, &key)?;
                self.guard(found, Doubt::Missing)?;
                self.load_part(table, 1, row)?
            }
            TableKind::DefaultDict(Factory::Function(code)) => {
                self.give_if_found(table, &key, 2)?;
                let factory = Object::function(code, self.root_globals());
                let arguments = Arguments::positional(vec![Val::Table(table), key, self.state.create(factory)]);
                self.call_prelude("missing", arguments, Link::Result(2))?
            }
            TableKind::DefaultDict(Factory::Type(factory)) => {
                self.give_if_found(table, &key, 2)?;
                let factory = Val::Entry(self.path(Step::Known(factory)));
                let made = self.call(&factory, Arguments::positional(Vec::new()), 2)?;
                self.set_entry(table, &key, Some(&made)).map(|()| made)?
            }
        };
        self.finish_with(2, [val])
    }

    /// Whether a subscript has found no key, or looks as if it were there to add one.
    fn may_miss(&mut self, table: Table) -> bool {
        let (code, instr) = (self.current_code(), self.current());
        let is_changed = code.at(instr.next).is_some_and(|next| next.op == Opcode::LoadAttr);
        let is_stored =
            self.state.top().stack.iter().filter(|&val| self.known_value(val) == Val::Table(table)).count() > 1;
        let is_empty = self.is_never_filled(table);
        is_changed
            || is_stored
            || is_empty
            || self.profile.classes.get(table.class).resized
            || self.learned(Doubt::Missing)
    }

    fn contains_key(&mut self, negated: bool) -> Flow {
        let table = match self.peek(0) {
            Val::Virtual(id) if let Object::View(Aspect::Keys, Val::Table(table)) = self.state.objects[id] => table,
            _ if let Some(table) = self.table_at(0)? => table,
            _ => return Ok(()),
        };
        if table.kind == TableKind::Deque {
            let arguments = Arguments::positional(vec![Val::Table(table), self.peek(1)]);
            return self.call_prelude("contains", arguments, Link::Contains).map(drop);
        }
        let (_, found) = self.find_entry(table, &self.peek(1))?;
        let result = Val::Bool(if negated { self.not(found) } else { found });
        self.finish_with(2, [result])
    }

    /// The keys of a pattern such as `{"x": x}`. The compiler has made sure that constant ones differ.
    fn match_keys(&mut self, table: Table) -> Flow {
        let is_constant = self.current_code().at(self.state.top().pc - 1).is_some_and(|it| it.op == Opcode::LoadConst);
        let (Val::Tuple(keys), true) = (self.operand(0)?, is_constant) else { return Ok(()) };
        let (mut rows, mut has_all) = (Vec::new(), self.bool(true));
        for key in keys.iter() {
            let (row, found) = self.find_entry(table, key)?;
            rows.push(row);
            has_all = self.and(has_all, found);
        }
        self.forked = true;
        self.unless(has_all, |this| this.finish_with(0, [Val::None]))?;
        let values = rows.into_iter().map(|row| self.load_part(table, 1, row)).collect::<Flow<Vec<_>>>()?;
        self.finish_with(0, [Val::tuple(values)])
    }
}
