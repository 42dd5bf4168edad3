//! Gives the VM the instances that compiled code has made.
//!
//! The object for a record starts blank, since the record is the truth, and gets its attributes when records are
//! written back. So giving one costs the same however much it leads to. Only a named tuple is whole from the start.

use pyp_backends::Seq;
use pyp_lifter::{Birth, Records};
use rustpython_vm::builtins::{PyBaseObject, PyType};
use rustpython_vm::function::{FuncArgs, PySetterValue};
use rustpython_vm::types::PyTypeFlags;
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyRef};

use super::Entry;
use crate::session::{Session, attach};
use crate::take::Words;
use crate::world::interned;

impl<'b> Session<'b> {
    pub fn birth(&self, number: u32) -> &'b Birth {
        &self.births[number as usize]
    }

    /// An instance with no attributes, or a named tuple with these items.
    pub fn blank_instance(&self, birth: &Birth, items: Vec<PyObjectRef>) -> PyObjectRef {
        let (vm, class) = (self.vm, self.found.get(birth.class).and_then(|it| it.downcast_ref::<PyType>()));
        let class = class.expect("the class is pinned").to_owned();
        if birth.is_tuple {
            let new = vm.ctx.types.tuple_type.slots.new.load().expect("tuples can be made");
            let items: PyObjectRef = vm.ctx.new_tuple(items).into();
            return new(class, FuncArgs::from(vec![items]), vm).expect("the class derives from `tuple`");
        }
        if birth.is_error {
            let new = class.slots.new.load().expect("exceptions can be made");
            return new(class, FuncArgs::default(), vm).expect("it takes any arguments");
        }
        let dict = class.slots.flags.has_feature(PyTypeFlags::HAS_DICT).then(|| vm.ctx.new_dict());
        PyRef::new_ref(PyBaseObject, class, dict).into()
    }

    /// Gives a blank instance the attributes of its birth.
    pub fn fill_instance(&self, instance: &PyObject, birth: &Birth, fields: Vec<PyObjectRef>) {
        for (&name, value) in birth.names.iter().zip(fields).filter(|_| !birth.is_tuple) {
            let set = instance.generic_setattr(interned(name), PySetterValue::Assign(value), self.vm);
            set.expect("the lifter saw that it has room");
        }
    }

    /// Gives a frozen instance its attributes now, if compiled code has made it, so that it can be hashed.
    pub fn fill_early(&mut self, instance: &PyObject) {
        let birth = self.records.as_ref().and_then(|it| it.birth(*it.by_address.get(&instance.get_id())?));
        let fields = birth.and_then(|it| it.names.iter().map(|&name| self.changed_field(instance, name)).collect());
        if let Some((birth, fields)) = birth.zip(fields) {
            self.fill_instance(instance, birth, fields);
        }
    }

    /// The object for a record that has none yet.
    pub fn give_record(&mut self, record: &mut Seq) -> Option<PyObjectRef> {
        let birth = self.birth(birth_of(record)?);
        let shape = self.register().shape;
        let mut item = |name| {
            let field = shape.field(name)?;
            let words: Words = field.columns().map(|column| record.get(column, 0)).collect();
            self.give(&self.info(field.class).element, &words)
        };
        let items = birth.names.iter().filter(|_| birth.is_tuple).map(|&name| item(name)).collect::<Option<_>>()?;
        // One of its items may have led back to it.
        if let Some(object) = crate::session::origin(record) {
            return Some(object.to_owned());
        }
        let (object, found, vm) = (self.blank_instance(birth, items), self.found, self.vm);
        let register = self.register();
        let plan = register.plan(&object, found, vm).expect("its class can have records");
        attach(record, object.clone());
        register.by_address.insert(object.get_id(), register.entries.len());
        register.entries.push(Entry { seq: record.word(), plan });
        register.originals.extend(register.written.iter().map(|&column| record.get(column, 0)));
        (register.filled, register.can_add) = (register.filled + 1, true);
        Some(object)
    }
}

/// `None` if the record was made for one of the VM's instances, or is no record.
pub(super) fn birth_of(record: &Seq) -> Option<u32> {
    (!record.is_empty()).then(|| (record.get(Records::BIRTH.into(), 0) as u32).checked_sub(1))?
}
