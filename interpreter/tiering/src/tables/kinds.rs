//! Tells which of the VM's containers native tables can stand for.

use pyp_lifter::{Builtin, Factory, Look, TableKind};
use rustpython_vm::builtins::{PyDict, PyFunction, PyType};
use rustpython_vm::bytecode::Opcode;
use rustpython_vm::{AsObject, Py, PyObject, PyObjectRef, VirtualMachine};

use crate::facts;

use crate::world::{self, World};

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
            Builtin::OrderedDict => object.dict().is_none_or(|own| own.is_empty()).then_some(TableKind::Ordered),
            Builtin::Counter => object.dict().is_none_or(|own| own.is_empty()).then_some(TableKind::Counter),
            _ => {
                let factory = object.get_attr("default_factory", vm).ok()?;
                if factory.downcastable::<PyType>() {
                    return TableKind::with_factory(self.native(&factory, vm)?.builtin?);
                }
                self.factory(&factory, vm).map(TableKind::DefaultDict)
            }
        }
    }

    fn factory(&mut self, function: &PyObject, vm: &VirtualMachine) -> Option<Factory> {
        let Look::Function(id) = function.downcastable::<PyFunction>().then(|| self.look(Some(function), false, vm))?
        else {
            return None;
        };
        let (code, globals) = (self.decoded(id, vm), world::function_globals(function, vm)?);
        let needs_globals = !code.names.is_empty() || code.instrs().any(|it| it.op == Opcode::MakeFunction);
        (code.is_factory() && (!needs_globals || globals.is(&vm.current_globals()))).then_some(Factory::Function(id))
    }

    /// Which class of `collections` this is. It is remembered, so that others can be made.
    pub fn collection(&mut self, class: &Py<PyType>, vm: &VirtualMachine) -> Option<Builtin> {
        let builtin = match (&*class.name(), world::is_written_in_rust(class)) {
            ("deque", true) => Builtin::Deque,
            ("OrderedDict", true) => Builtin::OrderedDict,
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
        let function = class.get_direct_attr(vm.ctx.intern_str(name));
        function.is_some_and(|it| facts::is_from_library(&it, &format!("Counter.{name}"), vm))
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
        Some(dict) if world::is_native(object.class(), "OrderedDict") => {
            let entry = |key: PyObjectRef| Some((key.clone(), Some(dict.inner_getitem_opt(&*key, vm).ok()??)));
            // The methods of `dict` can add entries that its order leaves out.
            let keys = object.try_to_value::<Vec<PyObjectRef>>(vm).ok().filter(|keys| keys.len() == dict.__len__())?;
            keys.into_iter().map(entry).collect::<Option<_>>()?
        }
        Some(dict) => dict.items_vec().into_iter().map(|(key, value)| (key, Some(value))).collect(),
        None => object.try_to_value::<Vec<PyObjectRef>>(vm).ok()?.into_iter().map(|item| (item, None)).collect(),
    })
}
