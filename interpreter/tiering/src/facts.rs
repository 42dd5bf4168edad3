//! What compiled code may rely on about a class. Nothing here runs Python code.

use pyp_lifter::{Author, Fact, Look, Name};
use pyp_speedups::abc_cache;
use rustpython_vm::builtins::descriptor::PyMemberDescriptor;
use rustpython_vm::builtins::{PyInt, PyStr, PyStrInterned, PyTuple, PyType};
use rustpython_vm::types::PyTypeFlags;
use rustpython_vm::{AsObject, Py, PyObject, VirtualMachine};

use crate::paths::Found;
use crate::records::{Way, may_have_records, tells_its_class};
use crate::world::{self, interned, is_written_in_rust, name_of, short_tuple};

pub fn holds(class: Option<&PyObject>, fact: Fact, found: &Found, vm: &VirtualMachine) -> bool {
    let Some(class) = class.and_then(|class| class.downcast_ref::<PyType>()) else { return false };
    let (metaclass, types, names) = (class.class(), &vm.ctx.types, &vm.ctx.names);
    let is_like_type = |name| metaclass.is(types.type_type) || inherits(metaclass, name, types.type_type);
    match fact {
        Fact::Python => !is_written_in_rust(class),
        Fact::Instantiable => {
            may_have_records(class, vm)
                && is_like_type(names.__call__)
                && class.slots.del.load().is_none()
                && tells_its_class(class, vm)
                && !is_abstract(class, vm)
        }
        Fact::PlainError => metaclass.is(types.type_type) && is_plain_error(class, vm),
        Fact::Inherited => is_like_type(names.__instancecheck__),
        Fact::Shows(name) => {
            let getter = |class: &Py<PyType>| class.slots.getattro.load().map(|it| it as usize);
            getter(metaclass) == getter(types.type_type)
                && metaclass.get_attr(interned(name)).is_none_or(|it| it.class().slots.descr_set.load().is_none())
        }
        Fact::Leaf => class.subclasses.read().is_empty(),
        Fact::Derives(base) => found.get(base).is_some_and(|base| class.mro.read().iter().any(|it| it.is(base))),
        Fact::Adopts(own) => {
            let own = found.get(own).and_then(|own| own.downcast_ref());
            is_abc_meta(metaclass, vm)
                && own.and_then(|own| abc_cache::cached(class.as_object(), own, vm)) == Some(true)
        }
        Fact::HasSlot(name) => match Way::of(class, name) {
            Way::Slot(slot) => {
                slot.downcast_ref::<PyMemberDescriptor>().is_some_and(|it| class.fast_issubclass(&*it.common.typ))
            }
            _ => false,
        },
        Fact::Distinct => is_distinct(class, vm),
        Fact::Hashable => is_hashable(class, vm),
    }
}

/// See [`Fact::Distinct`].
pub fn is_distinct(class: &Py<PyType>, vm: &VirtualMachine) -> bool {
    [vm.ctx.names.__eq__, vm.ctx.names.__ne__].into_iter().all(|name| inherits(class, name, vm.ctx.types.object_type))
}

pub fn is_hashable(class: &Py<PyType>, vm: &VirtualMachine) -> bool {
    is_distinct(class, vm) && inherits(class, vm.ctx.names.__hash__, vm.ctx.types.object_type)
}

pub fn inherits(class: &Py<PyType>, name: &'static PyStrInterned, base: &Py<PyType>) -> bool {
    class.get_attr(name).map(|it| it.get_id()) == base.get_attr(name).map(|it| it.get_id())
}

/// Whether it is the library's `ABCMeta`, with its own checks.
fn is_abc_meta(metaclass: &Py<PyType>, vm: &VirtualMachine) -> bool {
    [vm.ctx.names.__instancecheck__, vm.ctx.names.__subclasscheck__].into_iter().all(|name| {
        let code = metaclass.get_direct_attr(name).and_then(|check| world::function_code(&check, vm));
        code.is_some_and(|code| {
            code.qualname.as_bytes().starts_with(b"ABCMeta.") && world::author(&code, vm) == Author::Library
        })
    })
}

fn is_abstract(class: &Py<PyType>, vm: &VirtualMachine) -> bool {
    let missing = class.get_attr(vm.ctx.names.__abstractmethods__);
    class.slots.flags.has_feature(PyTypeFlags::IS_ABSTRACT)
        || missing.is_some_and(|it| !it.class().is(vm.ctx.types.frozenset_type) || !matches!(it.length(vm), Ok(0)))
}

fn is_plain_error(class: &Py<PyType>, vm: &VirtualMachine) -> bool {
    let (errors, names) = (&vm.ctx.exceptions, &vm.ctx.names);
    // These look at their arguments.
    let fussy = [errors.os_error, errors.unicode_error, errors.syntax_error, errors.base_exception_group];
    let has_own_way = |base: &Py<PyType>| {
        !is_written_in_rust(base)
            && [names.__init__, names.__new__, names.__del__].into_iter().any(|it| base.get_direct_attr(it).is_some())
    };
    class.fast_issubclass(errors.exception_type)
        && !fussy.into_iter().any(|it| class.fast_issubclass(it))
        && !class.mro.read().iter().any(|base| has_own_way(base))
}

/// For an object that has a `__get__` or a `__set__`.
pub fn look_at_descriptor(object: &PyObject, vm: &VirtualMachine) -> Look {
    let (class, types) = (object.class(), &vm.ctx.types);
    let index = || {
        let recipe = vm.call_method(object, "__reduce__", ()).ok()?;
        let index = short_tuple(short_tuple(&recipe, vm)?.get(1)?, vm)?.first()?.downcast_ref::<PyInt>()?;
        u32::try_from(index.as_bigint()).ok()
    };
    match object.downcast_ref::<PyMemberDescriptor>() {
        Some(slot) if !is_written_in_rust(&slot.common.typ) => Look::Slot(name_of(&slot.common.name)),
        _ if class.is(types.staticmethod_type) => Look::StaticMethod,
        _ if class.is(types.classmethod_type) => Look::ClassMethod,
        _ if world::is_native(class, "_tuplegetter") => index().map_or(Look::Descriptor, Look::TupleItem),
        _ => Look::Descriptor,
    }
}

/// The names that a tuple's class gives to its items.
pub fn tuple_fields(class: &PyObject, vm: &VirtualMachine) -> Option<Vec<Name>> {
    let class = class.downcast_ref::<PyType>().filter(|class| class.fast_issubclass(vm.ctx.types.tuple_type))?;
    names_in(&*class.get_attr(vm.ctx.names._fields)?, vm)
}

pub fn names_in(tuple: &PyObject, vm: &VirtualMachine) -> Option<Vec<Name>> {
    let name = |item: &PyObject| Some(name_of(&vm.ctx.intern_str(item.downcast_ref_if_exact::<PyStr>(vm)?.as_wtf8())));
    tuple.downcast_ref_if_exact::<PyTuple>(vm)?.as_slice().iter().map(|item| name(item)).collect()
}
