//! Takes dicts, sets and deques in as native tables, and writes them back. They are twins, as lists are.

mod keys;
mod kinds;
pub mod walks;

pub use keys::KeyClasses;
use keys::NativeHashes;
pub use kinds::entries;
use pyp_analyzer::ir::Class;
use pyp_analyzer::ir::table::{CHANGES, COUNT, LIMIT, THINNED, UNLIMITED};
use pyp_backends::Seq;
use pyp_lifter::{Builtin, Factory, SeqKind, TableKind, Type, Val};
use rustpython_vm::builtins::{PyDict, PyFloat, PyFrozenSet, PyInt, PySet, PyTuple, PyType};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyPayload, PyResult};

use crate::session::{Session, Twin, attach, seq};
use crate::take::{Hold, Taker, Words};
use crate::world::short_tuple;

impl Taker<'_, '_> {
    pub fn table(&mut self, object: &PyObject, kind: TableKind, class: Class) -> Option<u64> {
        let (vm, address) = (self.session.vm, object.get_id());
        if let Some(twin) = self.session.twins.get(&address) {
            return ((twin.kind, twin.class) == (SeqKind::Table(kind), class)).then_some(twin.seq);
        }
        if self.session.world.table_kind(object, vm)? != kind || self.session.watched.contains(&address) {
            return None;
        }
        let entries = entries(object, vm)?;
        if self.session.info(class).has_instances_as_keys && !self.session.finds_all(object, &entries) {
            return None;
        }
        let table = self.heap.allocate_table(self.session.info(class).layout, entries.len());
        attach(table, object.to_owned());
        if kind == TableKind::Deque {
            let limit = object.get_attr("maxlen", vm).ok()?.try_into_value::<Option<u32>>(vm).ok()?;
            table.set_header(LIMIT, limit.map_or(UNLIMITED as usize, |limit| limit as usize));
        }
        self.session.twins.insert(address, Twin::new(table, SeqKind::Table(kind), class));
        let taken = self.deeper(|this| this.fill_table(table, kind, class, &entries));
        if taken.is_none() {
            self.session.twins.remove(&address);
        }
        table.set_header(CHANGES, 0);
        taken.map(|()| table.word())
    }

    fn fill_table(
        &mut self,
        table: &mut Seq,
        kind: TableKind,
        class: Class,
        entries: &[(PyObjectRef, Option<PyObjectRef>)],
    ) -> Option<()> {
        let (data, vm, mut row) = (self.session.classes.get(class), self.session.vm, Words::new());
        let Type::Tuple(parts) = &data.element else { return None };
        let keys = if kind == TableKind::Deque { None } else { Some(self.session.info(class).keys?) };
        let hold = if data.written { Hold::Last } else { Hold::Borrowed };
        for (key, value) in entries {
            row.clear();
            if keys.is_some() {
                self.key(key, &parts[0], hold, &mut row)
            } else {
                self.take(Some(key), &parts[0], hold, &mut row)
            }?;
            value.as_ref().map_or(Some(()), |value| self.take(Some(value), &parts[1], hold, &mut row))?;
            match keys {
                Some(keys) => {
                    self.session.key_classes.is_plain(key, vm).then(|| self.heap.add_entry(table, keys, &row))?
                }
                None => table.push_in_ring(&row),
            }
        }
        Some(())
    }

    fn key(&mut self, key: &PyObject, ty: &Type, hold: Hold, row: &mut Words) -> Option<()> {
        let vm = self.session.vm;
        match ty {
            Type::Keyed(class, parts) => {
                let (handle, types) = parts.split_last()?;
                let fields = self.session.key_classes.fields(key, vm)?;
                (key.class().get_id() == *class && fields.len() == types.len()).then_some(())?;
                fields.iter().zip(types).try_for_each(|(field, ty)| self.key(field, ty, hold, row))?;
                self.take(Some(key), handle, hold, row)
            }
            Type::Tuple(parts) => {
                let items = short_tuple(key, vm).filter(|items| items.len() == parts.len())?;
                items.iter().zip(parts).try_for_each(|(item, ty)| self.key(item, ty, hold, row))
            }
            // A handle holds anything, but compares by identity.
            Type::Object(_) | Type::Union(_) if self.goes_by_fields(key) => None,
            _ => self.take(Some(key), ty, hold, row),
        }
    }

    /// Whether a plain key is, or holds, an instance that is not compared by its identity.
    fn goes_by_fields(&mut self, key: &PyObject) -> bool {
        match key.downcast_ref_if_exact::<PyTuple>(self.session.vm) {
            Some(tuple) => tuple.as_slice().iter().any(|item| self.goes_by_fields(item)),
            None => self.session.key_classes.fields(key, self.session.vm).is_some(),
        }
    }
}

impl Session<'_> {
    /// It will not if a key was changed after it was added, or its class calls another `hash` than the built-in.
    fn finds_all(&mut self, container: &PyObject, entries: &[(PyObjectRef, Option<PyObjectRef>)]) -> bool {
        let (mut hashes, vm) = (NativeHashes::default(), self.vm);
        entries.iter().all(|(key, _)| {
            self.key_classes.is_plain(key, vm)
                && (!hashes.admit(key, self) || matches!(container.sequence_unchecked().contains(key, vm), Ok(true)))
        })
    }

    /// One that can change is empty until it is written back.
    pub fn new_table(&mut self, table: &Seq, kind: TableKind, class: Class) -> PyResult {
        let vm = self.vm;
        let of = |builtin| self.world.builtin(builtin).expect("the lifter has seen it");
        match kind {
            TableKind::Dict => Ok(vm.ctx.new_dict().into()),
            TableKind::Set => Ok(PySet::default().into_ref(&vm.ctx).into()),
            TableKind::DefaultDict(Factory::Type(factory)) => of(Builtin::DefaultDict).call((of(factory),), vm),
            TableKind::DefaultDict(Factory::Function(code)) => {
                let code = self.world.object(code).expect("a constant of code in use").to_owned();
                let factory = vm.ctx.types.function_type.as_object().call((code, vm.current_globals()), vm)?;
                of(Builtin::DefaultDict).call((factory,), vm)
            }
            TableKind::Ordered => of(Builtin::OrderedDict).call((), vm),
            TableKind::Counter => {
                let new = vm.ctx.types.dict_type.slots.new.load().expect("dicts can be made");
                new(of(Builtin::Counter).downcast::<PyType>().expect("a class"), FuncArgs::default(), vm)
            }
            TableKind::Deque => {
                let limit = Some(table.header(LIMIT)).filter(|&limit| limit != UNLIMITED as usize);
                of(Builtin::Deque).call((vm.ctx.empty_tuple.clone(), limit), vm)
            }
            TableKind::FrozenSet => {
                let hashes = &mut NativeHashes::default();
                let items: Vec<_> = table.entries().map(|row| self.key(table, class, row, hashes)).collect();
                Ok(PyFrozenSet::from_iter(vm, items)?.into_ref(&vm.ctx).into())
            }
        }
    }

    fn key(&mut self, table: &Seq, class: Class, row: usize, hashes: &mut NativeHashes) -> PyObjectRef {
        let key = self.part(table, class, 0, row);
        hashes.admit(&key, self);
        key
    }

    /// The key or the item in this row, or with 1 the value.
    fn part(&mut self, table: &Seq, class: Class, part: usize, row: usize) -> PyObjectRef {
        let Val::Tuple(parts) = &self.info(class).element else { unreachable!("it was compiled as a table") };
        let columns = self.classes.get(class).front.len()..table.layout().columns().len();
        let words: Words = columns.map(|column| table.get(column, row)).collect();
        self.give(&parts[part], &words).expect("a part is bound")
    }

    /// Unless entries have been removed, those that the container has already stay where they are.
    pub fn write_table(&mut self, object: &PyObject, twin: Twin) -> PyResult<()> {
        let (table, vm, class) = (seq(twin.seq), self.vm, twin.class);
        let is_ordered = twin.kind == SeqKind::Table(TableKind::Ordered);
        let is_ring = twin.kind == SeqKind::Table(TableKind::Deque);
        let is_rearranged =
            if is_ring { twin.empty || table.header(CHANGES) != twin.changes } else { table.header(THINNED) != 0 };
        if is_rearranged {
            // The search for finalisers is bounded, and none can run yet.
            self.released.extend(object.gc_get_referents().into_iter().filter(|it| it.is_gc_tracked()));
            match object.downcast_ref::<PyDict>().filter(|_| !is_ordered) {
                Some(dict) => dict.clear(),
                None => drop(vm.call_method(object, "clear", ())?),
            }
        }
        let kept = if let Some(dict) = object.downcast_ref::<PyDict>() { dict.__len__() } else { object.length(vm)? };
        if is_ring {
            let items: Vec<_> = table.ring_rows().map(|row| self.part(table, class, 0, row)).collect();
            if kept != table.header(COUNT) {
                return vm.call_method(object, "extend", (vm.ctx.new_list(items),)).map(drop);
            }
            let deque = object.sequence_unchecked();
            self.released.extend(object.gc_get_referents().into_iter().filter(|it| it.is_gc_tracked()));
            return items.into_iter().zip(0..).try_for_each(|(item, index)| deque.set_item(index, item, vm));
        }
        table.set_header(THINNED, 0);
        let hashes = &mut NativeHashes::default();
        let Some(dict) = object.downcast_ref::<PyDict>() else {
            let set = object.downcast_ref::<PySet>().expect("a table that can change is a dict or a set");
            return table.entries().skip(kept).try_for_each(|row| set.add(self.key(table, class, row, hashes), vm));
        };
        if is_ordered {
            self.released.extend(object.gc_get_referents().into_iter().filter(|it| it.is_gc_tracked()));
            let mut set =
                |row| object.set_item(&*self.key(table, class, row, hashes), self.part(table, class, 1, row), vm);
            return table.entries().try_for_each(&mut set);
        }
        let old = std::iter::successors(dict.next_entry(0), |(next, ..)| dict.next_entry(*next));
        for (row, (_, key, value)) in table.entries().zip(old) {
            if !self.has_value(table, class, row, &value) {
                hashes.admit(&key, self);
                dict.inner_setitem(&*key, self.part(table, class, 1, row), vm)?;
                self.released.extend(Some(value).filter(|old| old.is_gc_tracked()));
            }
        }
        let mut new = table.entries().skip(kept);
        new.try_for_each(|row| {
            dict.inner_setitem(&*self.key(table, class, row, hashes), self.part(table, class, 1, row), vm)
        })
    }

    /// Whether the row's value is a number that is plainly this one.
    fn has_value(&self, table: &Seq, class: Class, row: usize, value: &PyObject) -> bool {
        let Val::Tuple(parts) = &self.info(class).element else { return false };
        let word = table.get(table.layout().columns().len() - 1, row);
        match parts[1] {
            Val::Int(_) => value
                .downcast_ref_if_exact::<PyInt>(self.vm)
                .is_some_and(|it| it.as_bigint().try_into() == Ok(word as i64)),
            Val::Float(_) => {
                value.downcast_ref_if_exact::<PyFloat>(self.vm).is_some_and(|it| it.to_f64().to_bits() == word)
            }
            _ => false,
        }
    }
}
