//! What compiled code may rely on about a class. Nothing here runs Python code.

use pyp_lifter::{Author, Fact, Look, Name};
use pyp_speedups::abc_cache;
use rustpython_vm::builtins::descriptor::PyMemberDescriptor;
use rustpython_vm::builtins::{PyDict, PyFunction, PyInt, PyStr, PyStrInterned, PyTuple, PyType};
use rustpython_vm::types::PyTypeFlags;
use rustpython_vm::{AsObject, Py, PyObject, PyObjectRef, VirtualMachine};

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
        Fact::InitialisedError => metaclass.is(types.type_type) && is_initialised_error(class, vm),
        Fact::Inherited => is_like_type(names.__instancecheck__),
        Fact::Shows(name) => {
            let getter = |class: &Py<PyType>| class.slots.getattro.load().map(|it| it as usize);
            getter(metaclass) == getter(types.type_type)
                && metaclass.get_attr(interned(name)).is_none_or(|it| it.class().slots.descr_set.load().is_none())
        }
        Fact::Owns(name) => {
            let is_plain = |value: PyObjectRef| value.class().slots.descr_get.load().is_none();
            !is_written_in_rust(class)
                && !name.text.starts_with("__")
                && name.text != "_fields"
                && [names.__getattribute__, names.__setattr__].into_iter().all(is_like_type)
                && metaclass.get_attr(interned(name)).is_none()
                && class.get_direct_attr(interned(name)).is_some_and(is_plain)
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
        Fact::Keyed => key_fields(class, vm).is_some(),
    }
}

/// See [`Fact::Distinct`].
pub fn is_distinct(class: &Py<PyType>, vm: &VirtualMachine) -> bool {
    [vm.ctx.names.__eq__, vm.ctx.names.__ne__].into_iter().all(|name| inherits(class, name, vm.ctx.types.object_type))
}

pub fn is_hashable(class: &Py<PyType>, vm: &VirtualMachine) -> bool {
    let hash = vm.ctx.names.__hash__;
    let is_by_name = || class.get_attr(hash).is_some_and(|method| is_from_library(&method, "Enum.__hash__", vm));
    is_distinct(class, vm) && (inherits(class, hash, vm.ctx.types.object_type) || is_by_name())
}

/// See [`Fact::Keyed`].
pub fn key_fields(class: &Py<PyType>, vm: &VirtualMachine) -> Option<Vec<Name>> {
    let (names, tuple) = (&vm.ctx.names, vm.ctx.types.tuple_type);
    (may_have_records(class, vm) && tells_its_class(class, vm)).then_some(())?;
    if class.fast_issubclass(tuple) {
        let is_plain = [names.__hash__, names.__eq__].into_iter().all(|name| inherits(class, name, tuple));
        return tuple_fields(class.as_object(), vm).filter(|_| is_plain);
    }
    // The names in a method that `dataclasses` has written.
    let used_by = |method: &'static PyStrInterned| {
        let code = world::function_code(class.get_attr(method)?.downcast_ref::<PyFunction>()?.as_object(), vm)?;
        let is_written = code.qualname.as_bytes().strip_prefix(b"__create_fn__.<locals>.") == Some(method.as_bytes());
        is_written.then(|| code.names.iter().map(name_of).collect::<Vec<_>>())
    };
    let (hashed, compared, _frozen) = (used_by(names.__hash__)?, used_by(names.__eq__)?, used_by(names.__setattr__)?);
    let ([_hash, fields @ ..], [_class, same @ .., _declined]) = (&hashed[..], &compared[..]) else { return None };
    (fields == same).then(|| fields.to_vec())
}

/// The function behind an enum member's `name` or `value`.
pub fn enum_getter(descriptor: &PyObject, vm: &VirtualMachine) -> Option<PyObjectRef> {
    let get = descriptor.class().get_attr(vm.ctx.names.__get__)?;
    is_from_library(&get, "property.__get__", vm).then_some(())?;
    let getter = descriptor.dict()?.get_item_opt("fget", vm).ok()??;
    ["Enum.name", "Enum.value"].iter().any(|name| is_from_library(&getter, name, vm)).then_some(getter)
}

/// Whether it is the standard library's function with this qualified name.
pub fn is_from_library(function: &PyObject, name: &str, vm: &VirtualMachine) -> bool {
    let code = function.downcastable::<PyFunction>().then(|| world::function_code(function, vm)).flatten();
    code.is_some_and(|code| code.qualname.as_bytes() == name.as_bytes() && world::author(&code, vm) == Author::Library)
}

pub fn inherits(class: &Py<PyType>, name: &'static PyStrInterned, base: &Py<PyType>) -> bool {
    class.get_attr(name).map(|it| it.get_id()) == base.get_attr(name).map(|it| it.get_id())
}

/// Whether it is the library's `ABCMeta`, with its own checks.
fn is_abc_meta(metaclass: &Py<PyType>, vm: &VirtualMachine) -> bool {
    [vm.ctx.names.__instancecheck__, vm.ctx.names.__subclasscheck__].into_iter().all(|name| {
        metaclass.get_direct_attr(name).is_some_and(|check| is_from_library(&check, &format!("ABCMeta.{name}"), vm))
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

fn is_initialised_error(class: &Py<PyType>, vm: &VirtualMachine) -> bool {
    let (errors, names) = (&vm.ctx.exceptions, &vm.ctx.names);
    // Their `__init__` only keeps its arguments.
    let plain = [
        errors.base_exception_type,
        errors.exception_type,
        errors.arithmetic_error,
        errors.index_error,
        errors.key_error,
        errors.lookup_error,
        errors.runtime_error,
        errors.type_error,
        errors.value_error,
        vm.ctx.types.object_type,
    ];
    let special = [
        names.__new__,
        names.__del__,
        names.__getattribute__,
        names.__getattr__,
        names.__setattr__,
        names.__class__,
        vm.ctx.intern_str("args"),
    ];
    let is_plain = |base: &Py<PyType>| match is_written_in_rust(base) {
        true => plain.iter().any(|it| base.is(*it)),
        false => {
            special.iter().all(|name| base.get_direct_attr(name).is_none())
                && base.get_direct_attr(names.__init__).is_none_or(|init| init.downcastable::<PyFunction>())
        }
    };
    class.fast_issubclass(errors.exception_type)
        && class.get_attr(names.__init__).is_some_and(|init| init.downcastable::<PyFunction>())
        && class.mro.read().iter().all(|base| is_plain(base))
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
        _ if enum_getter(object, vm).is_some() => Look::Property,
        _ => Look::Descriptor,
    }
}

/// The names that a tuple's class gives to its items.
pub fn tuple_fields(class: &PyObject, vm: &VirtualMachine) -> Option<Vec<Name>> {
    let class = class.downcast_ref::<PyType>().filter(|class| class.fast_issubclass(vm.ctx.types.tuple_type))?;
    names_in(&*class.get_attr(vm.ctx.names._fields)?, vm)
}

pub fn names_in(tuple: &PyObject, vm: &VirtualMachine) -> Option<Vec<Name>> {
    tuple.downcast_ref_if_exact::<PyTuple>(vm)?.as_slice().iter().map(|item| as_name(item, vm)).collect()
}

pub fn keys_in(dict: &PyObject, vm: &VirtualMachine) -> Option<Vec<Name>> {
    const MOST: usize = 16;
    let dict = dict.downcast_ref_if_exact::<PyDict>(vm).filter(|dict| dict.__len__() <= MOST)?;
    dict.into_iter().map(|(key, _)| as_name(&key, vm)).collect()
}

pub fn as_name(text: &PyObject, vm: &VirtualMachine) -> Option<Name> {
    Some(name_of(&vm.ctx.intern_str(text.downcast_ref_if_exact::<PyStr>(vm)?.to_str()?)))
}
