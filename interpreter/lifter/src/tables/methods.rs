//! Calls of the types of tables, and of their methods.

use pyp_analyzer::ir::table::{EDGE, FIRST, TableOp};
use pyp_analyzer::ir::{Binary, Emit, Op, SeqOp, Ty};

use rustpython_compiler_core::bytecode::Opcode;

use super::{Aspect, Factory, Table, TableKind};
use crate::builtin::{Builtin, Effect, Native};
use crate::calls::Arguments;
use crate::lifter::{Flow, Lifter, raises};
use crate::live::{Look, Step};
use crate::state::{Link, Object};
use crate::value::{ObjectId, Val};

impl Lifter<'_> {
    /// A call of one of the types. `None` if there is no fast form.
    pub(crate) fn make_table(&mut self, class: Builtin, arguments: &Arguments, link: Link) -> Flow<Option<Val>> {
        let values = arguments.values.iter().map(|val| self.narrow(val)).collect::<Flow<Vec<_>>>()?;
        let (source, limit) = match (class, &values[..], &arguments.keywords[..]) {
            (Builtin::DefaultDict, &[Val::Entry(factory)], []) => {
                let Look::Native(Native { builtin: Some(factory), .. }) = self.look(factory) else { return Ok(None) };
                return Ok(TableKind::with_factory(factory).and_then(|kind| self.new_table(kind)).map(Val::Table));
            }
            (Builtin::DefaultDict, &[Val::Virtual(id)], []) => {
                let kind = self.factory(id).map(TableKind::DefaultDict);
                return Ok(kind.and_then(|kind| self.new_table(kind)).map(Val::Table));
            }
            (Builtin::OrderedDict, [], []) => return Ok(self.new_table(TableKind::Ordered).map(Val::Table)),
            (Builtin::DefaultDict | Builtin::OrderedDict, ..) => return Ok(None),
            (Builtin::Dict, values, keywords @ [_, ..]) => {
                let (source, values) = values.split_at(values.len() - keywords.len());
                return self.dict_with(source, keywords, values);
            }
            (Builtin::Deque, [limit], [only]) if only == "maxlen" => (None, limit),
            (Builtin::Deque, [source, limit], keywords) if keywords.is_empty() || keywords == ["maxlen"] => {
                (Some(source), limit)
            }
            (_, [] | [_], []) => (values.first(), &Val::None),
            _ => return Ok(None),
        };
        let kind = match class {
            Builtin::Dict => TableKind::Dict,
            Builtin::Counter => TableKind::Counter,
            Builtin::Set => TableKind::Set,
            Builtin::FrozenSet => TableKind::FrozenSet,
            _ => TableKind::Deque,
        };
        let filler = match (kind, source) {
            (_, None) => None,
            (TableKind::FrozenSet, Some(same @ Val::Table(Table { kind: TableKind::FrozenSet, .. }))) => {
                return Ok(Some(same.clone()));
            }
            (TableKind::Set | TableKind::FrozenSet, Some(&Val::Table(other)))
                if matches!(other.kind, TableKind::Set | TableKind::FrozenSet) =>
            {
                return Ok(Some(self.copy_table(other, kind)));
            }
            (TableKind::Dict | TableKind::Counter, Some(&Val::Table(other))) if other.kind.has_values() => {
                return Ok(Some(self.copy_table(other, kind)));
            }
            (_, Some(source)) if !source.is_iterable() => return Ok(None),
            (TableKind::FrozenSet, Some(_)) => {
                return self.call_prelude("frozen_of", arguments.clone(), link).map(Some);
            }
            (TableKind::Dict, Some(_)) => Some("with_all_pairs"),
            (TableKind::Counter, Some(_)) => Some("with_all_counted"),
            (TableKind::Set, Some(_)) => Some("with_all_added"),
            (_, Some(_)) => Some("with_all_appended"),
        };
        let table = if kind == TableKind::Deque { self.new_ring(limit)? } else { self.new_table(kind) };
        match (table.map(Val::Table), filler.zip(source)) {
            (Some(table), Some((filler, source))) => {
                self.call_prelude(filler, Arguments::positional(vec![table, source.clone()]), link).map(Some)
            }
            (None, Some((_, source @ Val::Virtual(_)))) if kind == TableKind::Set => {
                self.call_prelude("set_of", Arguments::positional(vec![source.clone()]), link).map(Some)
            }
            (table, _) => Ok(table),
        }
    }

    /// `dict.fromkeys`, whose first argument is the class.
    pub(crate) fn dict_of_keys(&mut self, arguments: &Arguments, link: Link) -> Flow<Option<Val>> {
        let ([class, keys, value @ ..], []) = (&arguments.values[..], &arguments.keywords[..]) else { return Ok(None) };
        let keys = self.narrow(keys)?;
        if value.len() > 1 || !keys.is_iterable() || !self.is_builtin(class, Builtin::Dict) {
            return Ok(None);
        }
        let values = vec![keys, value.first().cloned().unwrap_or(Val::None)];
        self.call_prelude("dict_of_keys", Arguments::positional(values), link).map(Some)
    }

    /// `dict(x=1)` or `dict(other, x=1)`.
    fn dict_with(&mut self, source: &[Val], keywords: &[String], values: &[Val]) -> Flow<Option<Val>> {
        let Some(table) = self.new_table(TableKind::Dict) else { return Ok(None) };
        match *source {
            [] => {}
            [Val::Table(source)] if source.kind.has_values() => self.add_entries(table, source)?,
            _ => return Ok(None),
        }
        for (keyword, value) in keywords.iter().zip(values) {
            let name = self.live.intern(keyword);
            let key = self.constant_text(Step::Name(name));
            self.put(table, &key, Some(value))?;
        }
        Ok(Some(Val::Table(table)))
    }

    /// It must have been made for this call alone, since each table that is handed back gets a function of its own.
    fn factory(&mut self, id: ObjectId) -> Option<Factory> {
        let Object::Function { code, globals, defaults: Val::None, closure: Val::None, annotate: Val::None } =
            self.state.objects[id]
        else {
            return None;
        };
        let before = self.current_code().at(self.state.top().pc - 1)?;
        let is_own =
            before.op == Opcode::MakeFunction && !self.current().is_target && self.current().op == Opcode::Call;
        (is_own && self.code(code).is_factory() && globals == self.root_globals()).then_some(Factory::Function(code))
    }

    /// `None` leaves it to the host, which may only read the table.
    pub(crate) fn table_method(
        &mut self,
        table: Table,
        (name, native): (&str, Native),
        arguments: &Arguments,
        operands: usize,
    ) -> Flow<Option<Val>> {
        if native.owner.is_none_or(|owner| !table.kind.builtin().derives_from(owner)) {
            return raises();
        }
        let done = match table.kind {
            TableKind::Ordered => {
                let done = self.ordered_method(table, (name, native), arguments, operands)?;
                return if done.is_some() { Ok(done) } else { self.refuse_ordered(table) };
            }
            _ if !arguments.keywords.is_empty() => None,
            TableKind::Deque => self.deque_method(table, name, &arguments.values[1..], operands)?,
            TableKind::Set | TableKind::FrozenSet => self.set_method(table, name, &arguments.values[1..], operands)?,
            _ => self.dict_method(table, (name, native), &arguments.values[1..], operands)?,
        };
        if done.is_none() && native.effect != Effect::Reads { self.leave_to_the_vm(table) } else { Ok(done) }
    }

    pub(super) fn dict_method(
        &mut self,
        table: Table,
        (name, native): (&str, Native),
        rest: &[Val],
        operands: usize,
    ) -> Flow<Option<Val>> {
        let default = rest.get(1).unwrap_or(&Val::None);
        Ok(Some(match (name, rest) {
            ("get", [key] | [key, _]) => self.give_if_found(table, key, operands).map(|()| default.clone())?,
            ("setdefault", [key] | [key, _]) => {
                self.give_if_found(table, key, operands)?;
                self.set_entry(table, key, Some(default)).map(|()| default.clone())?
            }
            ("pop", [key] | [key, _]) => {
                let (row, found) = self.find_entry(table, key)?;
                match rest {
                    [_] => self.raise_unless(found, "KeyError")?,
                    _ => self.unless(found, |this| this.finish_with(operands, [default.clone()]))?,
                }
                self.forked = true;
                let value = self.load_part(table, 1, row)?;
                self.remove_entry(table, key, false).map(|()| value)?
            }
            ("popitem", []) => self.pop_entry(table, true)?,
            ("clear", []) => self.clear_table(table),
            // The copy has the very same function.
            ("copy", []) if matches!(table.kind, TableKind::DefaultDict(Factory::Function(_))) => return Ok(None),
            ("copy", []) => {
                self.copy_table(table, if native.owner == Some(Builtin::Dict) { TableKind::Dict } else { table.kind })
            }
            ("update", [other]) => {
                let (helper, source) = match self.narrow(other)? {
                    other @ Val::Table(Table { kind, .. }) if kind.has_values() => ("update_from", other),
                    other if other.is_iterable() => ("update_with", other),
                    _ => return Ok(None),
                };
                self.in_prelude(helper, table, source, operands)?
            }
            (_, []) if let Ok(aspect) = name.parse::<Aspect>() => {
                self.state.create(Object::View(aspect, Val::Table(table)))
            }
            _ => return Ok(None),
        }))
    }

    fn set_method(&mut self, table: Table, name: &str, rest: &[Val], operands: usize) -> Flow<Option<Val>> {
        Ok(Some(match (name, rest) {
            ("copy", []) if table.kind == TableKind::FrozenSet => Val::Table(table),
            ("copy", []) => self.copy_table(table, table.kind),
            ("add", [item]) => self.set_entry(table, item, None).map(|()| Val::None)?,
            ("discard" | "remove", [item]) => self.remove_entry(table, item, name == "remove").map(|()| Val::None)?,
            ("pop", []) => self.pop_entry(table, true)?,
            ("clear", []) => self.clear_table(table),
            (_, [other]) => {
                let other = self.narrow(other)?;
                let is_set = matches!(other, Val::Table(Table { kind: TableKind::Set | TableKind::FrozenSet, .. }));
                let helper = match name {
                    _ if !other.is_iterable() => return Ok(None),
                    "isdisjoint" if is_set => "are_disjoint",
                    "isdisjoint" => "is_disjoint",
                    "issuperset" => "is_superset",
                    "issubset" if is_set => "is_subset",
                    _ if table.kind == TableKind::FrozenSet => return Ok(None),
                    "update" => "add_all",
                    "difference_update" if is_set => "discard_all",
                    "union" => "union_of",
                    "intersection" if is_set => "intersection_of",
                    "difference" if is_set => "difference_of",
                    "symmetric_difference" if is_set => "symmetric_difference_of",
                    _ => return Ok(None),
                };
                self.in_prelude(helper, table, other, operands)?
            }
            _ => return Ok(None),
        }))
    }

    fn deque_method(&mut self, ring: Table, name: &str, rest: &[Val], operands: usize) -> Flow<Option<Val>> {
        Ok(Some(match (name, rest) {
            ("append" | "appendleft", [item]) => self.push(ring, item, name == "appendleft").map(|()| Val::None)?,
            ("pop" | "popleft", []) => self.pop_end(ring, name == "popleft")?,
            ("copy", []) => self.copy_table(ring, ring.kind),
            ("clear", []) => {
                let zero = self.int(0);
                self.move_ends(ring, zero, zero);
                Val::None
            }
            ("rotate", [] | [_]) => {
                let one = Val::Int(self.int(1));
                let Some(steps) = self.as_index(rest.first().unwrap_or(&one))? else { return Ok(None) };
                self.in_prelude("rotate", ring, Val::Int(steps), operands)?
            }
            ("extend", [items]) => match self.narrow(items)? {
                Val::Table(other) if other.kind == TableKind::Deque => {
                    let copy = self.copy_table(other, other.kind);
                    self.in_prelude("extend_with", ring, copy, operands)?
                }
                items if items.is_iterable() => self.in_prelude("extend_with", ring, items, operands)?,
                _ => return Ok(None),
            },
            _ => return Ok(None),
        }))
    }

    fn in_prelude(&mut self, name: &'static str, table: Table, other: Val, operands: usize) -> Flow<Val> {
        self.call_prelude(name, Arguments::positional(vec![Val::Table(table), other]), Link::Call(operands))
    }

    /// Removes the last entry or else the first, and gives it, or just its key if it has no value.
    pub(super) fn pop_entry(&mut self, table: Table, is_last: bool) -> Flow<Val> {
        let edge = self.table_header(table, EDGE);
        let has_entries = self.with_int(Binary::Ne, edge, 0);
        self.raise_unless(has_entries, "KeyError")?;
        let row = if is_last { self.with_int(Binary::Sub, edge, 1) } else { self.table_header(table, FIRST) };
        let key = self.load_part(table, 0, row)?;
        let entry = if table.kind.has_values() {
            Val::tuple([key.clone(), self.load_part(table, 1, row)?])
        } else {
            key.clone()
        };
        self.remove_row(table, row).map(|()| entry)
    }

    fn clear_table(&mut self, table: Table) -> Val {
        self.emit(Op::Seq(SeqOp::Table(TableOp::Clear), table.class), &[table.seq], Ty::Unit);
        self.changed(table.class, true);
        Val::None
    }
}
