//! The keys of native tables, as objects of the VM: which may be taken in, and how they go back with no Python code run.

use std::rc::Rc;

use pyp_lifter::Name;
use rustpython_vm::builtins::{PyComplex, PyFloat, PyFunction, PyInt, PyTuple, PyType, PyTypeRef};
use rustpython_vm::common::hash::PyHash;
use rustpython_vm::{AsObject, Py, PyObject, PyObjectRef, PyResult, VirtualMachine};

use crate::facts;
use crate::records::{field_of, may_be_record};
use crate::session::Session;

/// Keys within keys are followed this far.
const DEEPEST: u32 = 6;

/// What is known of the classes met, while no Python code runs.
#[derive(Default)]
pub struct KeyClasses(Vec<(usize, Option<Equality>)>);

#[derive(Clone)]
enum Equality {
    Identity,
    Fields(Rc<[Name]>),
}

impl KeyClasses {
    /// Whether it equals another key just when their words do.
    pub fn is_plain(&mut self, key: &PyObject, vm: &VirtualMachine) -> bool {
        self.is_plain_within(key, DEEPEST, vm)
    }

    /// The values that a named tuple or a frozen dataclass is compared by.
    pub fn fields(&mut self, key: &PyObject, vm: &VirtualMachine) -> Option<Vec<PyObjectRef>> {
        let Equality::Fields(names) = self.equality(key, vm)? else { return None };
        match key.downcast_ref::<PyTuple>() {
            Some(tuple) => Some(tuple.as_slice().to_vec()).filter(|items| items.len() == names.len()),
            None => names.iter().map(|&name| field_of(key, name, vm)?).collect(),
        }
    }

    fn is_plain_within(&mut self, key: &PyObject, depth: u32, vm: &VirtualMachine) -> bool {
        let (class, types) = (key.class(), &vm.ctx.types);
        let are_plain = |this: &mut Self, items: &[PyObjectRef]| {
            depth > 0 && items.iter().all(|item| this.is_plain_within(item, depth - 1, vm))
        };
        if let Some(int) = key.downcast_ref_if_exact::<PyInt>(vm) {
            int.as_bigint().bits() <= 64
        } else if let Some(float) = key.downcast_ref_if_exact::<PyFloat>(vm) {
            !float.to_f64().is_nan()
        } else if let Some(complex) = key.downcast_ref_if_exact::<PyComplex>(vm) {
            !complex.to_complex().is_nan()
        } else if let Some(tuple) = key.downcast_ref_if_exact::<PyTuple>(vm) {
            are_plain(self, tuple.as_slice())
        } else {
            [types.str_type, types.bool_type, types.none_type, types.bytes_type].into_iter().any(|it| class.is(it))
                || self.is_distinct(key, vm)
                || self.fields(key, vm).is_some_and(|fields| are_plain(self, &fields))
        }
    }

    /// Whether a plain handle may stand for it in a key.
    pub fn is_distinct(&mut self, key: &PyObject, vm: &VirtualMachine) -> bool {
        matches!(self.equality(key, vm), Some(Equality::Identity))
    }

    fn equality(&mut self, key: &PyObject, vm: &VirtualMachine) -> Option<Equality> {
        let class = key.class();
        if let Some((_, known)) = self.0.iter().find(|(address, _)| *address == class.get_id()) {
            return known.clone();
        }
        let equality = match may_be_record(key, vm) {
            true if facts::is_hashable(class, vm) => Some(Equality::Identity),
            true => facts::key_fields(class, vm).map(|names| Equality::Fields(names.into())),
            false => None,
        };
        self.0.push((class.get_id(), equality.clone()));
        equality
    }
}

/// While this lives, the classes in it are hashed in Rust and compared by identity, which is right among one table's keys.
#[derive(Default)]
pub struct NativeHashes(Vec<(PyTypeRef, RestoreSlots)>);

type RestoreSlots = Box<dyn FnOnce(&Py<PyType>)>;

impl NativeHashes {
    /// Before a key is given to one of the VM's containers. Returns whether any key so far has needed this.
    pub fn admit(&mut self, key: &PyObject, session: &mut Session<'_>) -> bool {
        self.admit_within(key, session);
        !self.0.is_empty()
    }

    fn admit_within(&mut self, key: &PyObject, session: &mut Session<'_>) {
        let (class, vm) = (key.class(), session.vm);
        if let Some(tuple) = key.downcast_ref::<PyTuple>() {
            return tuple.as_slice().iter().for_each(|item| self.admit_within(item, session));
        }
        if crate::world::is_written_in_rust(class) {
            return;
        }
        if let Some(Equality::Fields(_)) = session.key_classes.equality(key, vm) {
            session.fill_early(key);
            session
                .key_classes
                .fields(key, vm)
                .into_iter()
                .flatten()
                .for_each(|field| self.admit_within(&field, session));
        }
        let is_in_python = || class.get_attr(vm.ctx.names.__hash__).is_some_and(|it| it.downcastable::<PyFunction>());
        if self.0.iter().all(|(other, _)| !other.is(class)) && is_in_python() {
            let by_identity = vm.ctx.types.object_type.slots.richcompare.load();
            let (hash, compare) = (class.slots.hash.swap(Some(native_hash)), class.slots.richcompare.swap(by_identity));
            let restore = move |class: &Py<PyType>| {
                class.slots.hash.store(hash);
                class.slots.richcompare.store(compare);
            };
            self.0.push((class.to_owned(), Box::new(restore)));
        }
    }
}

impl Drop for NativeHashes {
    fn drop(&mut self) {
        self.0.drain(..).for_each(|(class, restore)| restore(&class));
    }
}

/// What the `__hash__` of a dataclass or of an enum gives. After `hash`, its names are the attributes that count.
fn native_hash(key: &PyObject, vm: &VirtualMachine) -> PyResult<PyHash> {
    let method = key.class().get_attr(vm.ctx.names.__hash__);
    let code = method.and_then(|it| crate::world::function_code(&it, vm)).expect("it is written in Python");
    let values = code.names[1..].iter().map(|&name| key.generic_getattr(name, vm)).collect::<PyResult<Vec<_>>>()?;
    let is_enum = code.qualname.as_bytes().starts_with(b"Enum.");
    if is_enum { values[0].hash(vm) } else { vm.ctx.new_tuple(values).as_object().hash(vm) }
}
