//! Tells which of the VM's containers native tables can stand for.

use pyp_lifter::{Author, Builtin, TableKind};
use rustpython_vm::builtins::{PyDict, PyFloat, PyFunction, PyInt, PyTuple, PyType};
use rustpython_vm::{AsObject, Py, PyObject, PyObjectRef, VirtualMachine};

use crate::facts;
use crate::records::may_be_record;
use crate::world::{self, World};

/// Tuples within tuples are followed this far.
const DEEPEST_KEY: u32 = 6;

impl World {
    pub fn table_kind(&mut self, object: &PyObject, vm: &VirtualMachine) -> Option<TableKind> {
        let (class, types) = (object.class(), &vm.ctx.types);
        let plain = [
            (types.dict_type, TableKind::Dict),
            (types.set_type, TableKind::Set),
            (types.frozenset_type, TableKind::FrozenSet),
        ];
        if let Some((_, kind)) = plain.into_iter().find(|(it, _)| class.is(*it)) {
            return Some(kind);
        }
        class.slots.as_sequence.contains.load()?;
        match self.collection(class, vm)? {
            Builtin::Deque => Some(TableKind::Deque),
            Builtin::Counter => object.dict().is_none_or(|own| own.is_empty()).then_some(TableKind::Counter),
            _ => {
                let factory = object.get_attr("default_factory", vm).ok().filter(|it| it.downcastable::<PyType>())?;
                TableKind::with_factory(self.native(&factory, vm)?.builtin?)
            }
        }
    }

    /// Which class of `collections` this is. It is remembered, so that others can be made.
    pub fn collection(&mut self, class: &Py<PyType>, vm: &VirtualMachine) -> Option<Builtin> {
        let builtin = match (&*class.name(), world::is_written_in_rust(class)) {
            ("deque", true) => Builtin::Deque,
            ("defaultdict", true) => Builtin::DefaultDict,
            ("Counter", false) if is_the_counter(class, vm) => Builtin::Counter,
            _ => return None,
        };
        // A module that was loaded twice has made a second class.
        self.classes.entry(builtin).or_insert_with(|| class.to_owned().into()).is(class).then_some(builtin)
    }
}

/// Whether it is the library's, with no change to what compiled code does in its place.
fn is_the_counter(class: &Py<PyType>, vm: &VirtualMachine) -> bool {
    let (names, dict) = (&vm.ctx.names, vm.ctx.types.dict_type);
    let is_its_own = |name: &str| {
        let function = class.get_direct_attr(vm.ctx.intern_str(name)).filter(|it| it.downcastable::<PyFunction>());
        function.and_then(|it| world::function_code(&it, vm)).is_some_and(|code| {
            world::author(&code, vm) == Author::Library
                && code.qualname.as_bytes().strip_prefix(b"Counter.") == Some(name.as_bytes())
        })
    };
    let inherited =
        [names.__getitem__, names.__setitem__, names.__contains__, names.__iter__, names.__len__, names.__new__];
    class.fast_issubclass(dict)
        && ["__init__", "__missing__", "__delitem__", "update"].into_iter().all(is_its_own)
        && inherited.into_iter().all(|name| facts::inherits(class, name, dict))
}

/// A table's keys with their values, or a set's or a deque's items.
pub fn entries(object: &PyObject, vm: &VirtualMachine) -> Option<Vec<(PyObjectRef, Option<PyObjectRef>)>> {
    Some(match object.downcast_ref::<PyDict>() {
        Some(dict) => dict.items_vec().into_iter().map(|(key, value)| (key, Some(value))).collect(),
        None => object.try_to_value::<Vec<PyObjectRef>>(vm).ok()?.into_iter().map(|item| (item, None)).collect(),
    })
}

/// Whether it equals another key just when their words do, and hashing it runs no Python code.
pub fn is_plain_key(key: &PyObject, vm: &VirtualMachine) -> bool {
    is_plain_within(key, DEEPEST_KEY, vm)
}

fn is_plain_within(key: &PyObject, depth: u32, vm: &VirtualMachine) -> bool {
    let (class, types) = (key.class(), &vm.ctx.types);
    if let Some(int) = key.downcast_ref_if_exact::<PyInt>(vm) {
        int.as_bigint().bits() <= 64
    } else if let Some(float) = key.downcast_ref_if_exact::<PyFloat>(vm) {
        !float.to_f64().is_nan()
    } else if let Some(tuple) = key.downcast_ref_if_exact::<PyTuple>(vm) {
        depth > 0 && tuple.as_slice().iter().all(|item| is_plain_within(item, depth - 1, vm))
    } else {
        [types.str_type, types.bool_type, types.none_type, types.bytes_type].into_iter().any(|it| class.is(it))
            || may_be_record(key, vm) && facts::is_hashable(class, vm)
    }
}
