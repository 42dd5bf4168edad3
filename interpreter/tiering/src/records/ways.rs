//! Where the instances of a class keep an attribute, if getting and setting it does nothing else.

use pyp_lifter::Name;
use rustpython_vm::builtins::descriptor::PyMemberDescriptor;
use rustpython_vm::builtins::{PyBaseObject, PyDict, PyDictRef, PyTuple, PyType};
use rustpython_vm::function::PySetterValue;
use rustpython_vm::types::PyTypeFlags;
use rustpython_vm::{AsObject, Py, PyObject, PyObjectRef, VirtualMachine};

use crate::world::{self, interned};

pub enum Way {
    /// In the instance's dict, and nowhere else.
    Own,
    /// In the instance's dict, or else in the class, which has this if it is no descriptor.
    Dict(Option<PyObjectRef>),
    /// Behind the descriptor of a slot, or of an item of a named tuple.
    Slot(PyObjectRef),
    /// The class has a say in it, or there is no room for it.
    Hidden,
}

impl Way {
    pub fn of(class: &Py<PyType>, name: Name) -> Way {
        let Some(member) = class.get_attr(interned(name)) else {
            return if class.slots.flags.has_feature(PyTypeFlags::HAS_DICT) { Way::Own } else { Way::Hidden };
        };
        let slots = &member.class().slots;
        match (slots.descr_get.load().is_some(), slots.descr_set.load().is_some()) {
            (false, false) => Way::Dict(Some(member)),
            (true, false) => Way::Dict(None),
            _ if is_slot(&member, name) || world::is_native(member.class(), "_tuplegetter") => Way::Slot(member),
            _ => Way::Hidden,
        }
    }

    /// `dict` is the instance's. With `inherited`, the class's value will do.
    pub fn get(
        &self,
        object: &PyObject,
        dict: Option<&Py<PyDict>>,
        name: Name,
        inherited: bool,
        vm: &VirtualMachine,
    ) -> Option<PyObjectRef> {
        let own = || dict.map_or(Ok(None), |dict| dict.inner_getitem_opt(interned(name), vm));
        match self {
            Way::Own => own().ok()?,
            Way::Dict(shared) => own().ok()?.or_else(|| shared.clone().filter(|_| inherited)),
            Way::Slot(slot) => slot.class().slots.descr_get.load()?(slot, Some(object), None, vm).ok(),
            Way::Hidden => None,
        }
    }

    /// Whether an instance without the attribute is sure to raise on getting it, and to gain it on setting it.
    pub fn can_add(&self, object: &PyObject, dict: Option<&Py<PyDict>>, name: Name, vm: &VirtualMachine) -> bool {
        let is_missing = || dict.is_none_or(|dict| matches!(dict.inner_getitem_opt(interned(name), vm), Ok(None)));
        is_settable(object, vm)
            && match self {
                Way::Own => is_missing(),
                Way::Slot(slot) => {
                    slot.downcast_ref::<PyMemberDescriptor>().is_some_and(|it| object.fast_isinstance(&it.common.typ))
                }
                _ => false,
            }
    }

    /// Sets an attribute that the instance has, or has room for.
    pub fn set(
        &self,
        object: &PyObject,
        dict: Option<&Py<PyDict>>,
        name: Name,
        value: PyObjectRef,
        vm: &VirtualMachine,
    ) {
        let done = match self {
            Way::Slot(slot) => {
                let set = slot.class().slots.descr_set.load().expect("a slot can be set");
                set(slot, object.to_owned(), PySetterValue::Assign(value), vm)
            }
            _ => dict.expect("the field was found in it").inner_setitem(interned(name), value, vm),
        };
        done.expect("the field was read in the same way");
    }
}

/// Of a class written in Python that gets attributes in the default way, with only `object` or `tuple` built in beneath it.
pub fn may_be_record(object: &PyObject, vm: &VirtualMachine) -> bool {
    (object.downcastable::<PyBaseObject>() || object.downcastable::<PyTuple>()) && may_have_records(object.class(), vm)
}

pub fn may_have_records(class: &Py<PyType>, vm: &VirtualMachine) -> bool {
    let types = &vm.ctx.types;
    let getter = |class: &Py<PyType>| class.slots.getattro.load().map(|it| it as usize);
    let is_plain =
        |base: &Py<PyType>| !world::is_written_in_rust(base) || base.is(types.object_type) || base.is(types.tuple_type);
    !world::is_written_in_rust(class)
        && getter(class) == getter(types.object_type)
        && class.mro.read().iter().all(|base| is_plain(base))
}

pub fn is_settable(object: &PyObject, vm: &VirtualMachine) -> bool {
    world::has_plain_attributes(object.class(), vm) && !object.downcastable::<PyTuple>()
}

/// The instance's dict, if it has one. Fails if anything else could reach that: `known` counts pyp's own references to it.
pub fn own_dict(
    object: &PyObject,
    known: impl FnOnce(usize) -> usize,
    vm: &VirtualMachine,
) -> Result<Option<PyDictRef>, ()> {
    let Some(dict) = object.dict() else { return Ok(None) };
    // One reference is the instance's, and one is `dict`.
    let others = dict.as_object().strong_count() - 2;
    let alone = others == 0 || others <= known(dict.get_id());
    if alone && dict.class().is(vm.ctx.types.dict_type) { Ok(Some(dict)) } else { Err(()) }
}

/// Whether this attribute may lead to others without running Python code, as `__dict__` does, or a slot's second name.
pub fn is_back_door(class: &Py<PyType>, name: Name, vm: &VirtualMachine) -> bool {
    let opens = |member: PyObjectRef| {
        member.class().is(vm.ctx.types.getset_type)
            || member.downcastable::<PyMemberDescriptor>() && !is_slot(&member, name)
    };
    class.get_attr(interned(name)).is_some_and(opens) && !(name.text == "__class__" && tells_its_class(class, vm))
}

/// Whether `__class__` is the one that all objects have.
pub fn tells_its_class(class: &Py<PyType>, vm: &VirtualMachine) -> bool {
    let member = |class: &Py<PyType>| class.get_attr(vm.ctx.names.__class__).map(|it| it.get_id());
    member(class) == member(vm.ctx.types.object_type)
}

/// One that `__slots__` made, under its own name.
fn is_slot(member: &PyObject, name: Name) -> bool {
    member.downcast_ref::<PyMemberDescriptor>().is_some_and(|slot| {
        std::ptr::eq(slot.common.name, interned(name)) && !world::is_written_in_rust(&slot.common.typ)
    })
}
