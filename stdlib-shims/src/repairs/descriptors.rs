//! Upstream's specialiser skips parts of the attribute protocol once a line has run a few times:
//!
//! - a descriptor that has `__set__` or `__delete__` but no `__get__` no longer sees assignments;
//! - a subclass of `property` has its own `__get__` bypassed;
//! - a class attribute stays a plain value after its type has gained one of those methods;
//! - a metaclass's `__getattribute__` is not called.
//!
//! The specialiser leaves alone any class whose attribute slots are not exactly `object`'s. So classes are examined
//! when they are made or changed, and those at risk get slots that do the same from another address.

use std::ptr::fn_addr_eq;
use std::sync::OnceLock;

use rustpython_vm::builtins::{PyProperty, PyStr, PyType, PyTypeRef};
use rustpython_vm::bytecode::Instruction;
use rustpython_vm::function::{FuncArgs, PySetterValue};
use rustpython_vm::{AsObject, Context, Py, PyObject, PyResult, VirtualMachine};

use super::inplace_sites::never_specialise;
use crate::patch;

type New = fn(PyTypeRef, FuncArgs, &VirtualMachine) -> PyResult;
type GetAttr = fn(&PyObject, &Py<PyStr>, &VirtualMachine) -> PyResult;
type SetAttr = fn(&PyObject, &Py<PyStr>, PySetterValue, &VirtualMachine) -> PyResult<()>;

static STOCK_TYPE_SLOTS: OnceLock<(New, SetAttr)> = OnceLock::new();
/// The one slot function through which the VM calls any `__getattribute__` that is written in Python.
static PYTHON_GETATTRIBUTE: OnceLock<GetAttr> = OnceLock::new();

pub(super) fn repair_types(ctx: &Context) {
    let slots = &ctx.types.type_type.slots;
    let stock = slots.new.swap(Some(new_class)).zip(slots.setattro.swap(Some(set_class_attribute)));
    STOCK_TYPE_SLOTS.get_or_init(|| stock.expect("`type` has these slots"));
    patch::follow_slots(ctx, ctx.types.type_type, &["__setattr__", "__delattr__"]);
}

fn new_class(metaclass: PyTypeRef, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let is_definition = args.args.len() == 3;
    let made = (STOCK_TYPE_SLOTS.wait().0)(metaclass, args, vm)?;
    if let Some(class) = made.downcast_ref::<PyType>().filter(|_| is_definition) {
        examine(class, vm);
    }
    Ok(made)
}

fn set_class_attribute(class: &PyObject, name: &Py<PyStr>, value: PySetterValue, vm: &VirtualMachine) -> PyResult<()> {
    let adds_risk = matches!(&value, PySetterValue::Assign(value) if is_mishandled(value, vm));
    (STOCK_TYPE_SLOTS.wait().1)(class, name, value, vm)?;
    let class = class.downcast_ref::<PyType>().expect("this is a slot of `type`");
    match name.to_str().unwrap_or_default() {
        // Instances of the class may be attributes of any other.
        "__get__" | "__set__" | "__delete__" | "__bases__" => {
            examine_with_subclasses(vm.ctx.types.object_type, vm);
            vm.ctx.types.object_type.modified();
        }
        // The VM has just worked the slots out afresh.
        "__getattr__" | "__getattribute__" | "__setattr__" | "__delattr__" => examine_with_subclasses(class, vm),
        _ if adds_risk => examine_with_subclasses(class, vm),
        _ => {}
    }
    Ok(())
}

fn examine_with_subclasses(root: &Py<PyType>, vm: &VirtualMachine) {
    let mut seen = std::collections::HashSet::new();
    let mut pending = vec![root.to_owned()];
    while let Some(class) = pending.pop() {
        if seen.insert(class.get_id()) {
            examine(&class, vm);
            let subclasses = class.subclasses.read().clone();
            pending.extend(subclasses.iter().filter_map(|weak| weak.upgrade()?.downcast().ok()));
        }
    }
}

fn examine(class: &Py<PyType>, vm: &VirtualMachine) {
    if class.heaptype_ext().is_none() {
        return;
    }
    let (slots, object) = (&class.slots, &vm.ctx.types.object_type.slots);
    let holds_risk = |base: &PyTypeRef| {
        base.heaptype_ext().is_some() && base.attributes().entries().iter().any(|(_, value)| is_mishandled(value, vm))
    };
    if class.mro_collect().iter().any(holds_risk) {
        if slots.getattro.load().zip(object.getattro.load()).is_some_and(|(own, usual)| fn_addr_eq(own, usual)) {
            slots.getattro.store(Some(get_unspecialised));
        }
        if slots.setattro.load().zip(object.setattro.load()).is_some_and(|(own, usual)| fn_addr_eq(own, usual)) {
            slots.setattro.store(Some(set_unspecialised));
        }
        class.modified();
    }

    let getattribute = |class: &Py<PyType>| class.get_attr(vm.ctx.names.__getattribute__);
    if class.fast_issubclass(vm.ctx.types.type_type)
        && getattribute(class).is_some_and(|own| !own.class().is(vm.ctx.types.wrapper_descriptor_type))
        && let Some(slot) = slots.getattro.load()
        && !fn_addr_eq(slot, get_through_metaclass as GetAttr)
    {
        PYTHON_GETATTRIBUTE.get_or_init(|| slot);
        slots.getattro.store(Some(get_through_metaclass));
        class.modified();
    }
}

/// Whether the specialiser would treat this class attribute wrongly.
fn is_mishandled(attribute: &PyObject, vm: &VirtualMachine) -> bool {
    let slots = &attribute.class().slots;
    match (slots.descr_get.load(), vm.ctx.types.property_type.slots.descr_get.load()) {
        (Some(own), Some(usual)) => attribute.downcastable::<PyProperty>() && !fn_addr_eq(own, usual),
        _ => slots.descr_set.load().is_some(),
    }
}

fn get_unspecialised(object: &PyObject, name: &Py<PyStr>, vm: &VirtualMachine) -> PyResult {
    vm.ctx.types.object_type.slots.getattro.load().expect("`object` has this slot")(object, name, vm)
}

fn set_unspecialised(object: &PyObject, name: &Py<PyStr>, value: PySetterValue, vm: &VirtualMachine) -> PyResult<()> {
    vm.ctx.types.object_type.slots.setattro.load().expect("`object` has this slot")(object, name, value, vm)
}

/// Reads of class attributes are specialised whatever the slots are. But the read that specialises a site still
/// comes here, and undoes it.
fn get_through_metaclass(class: &PyObject, name: &Py<PyStr>, vm: &VirtualMachine) -> PyResult {
    // SAFETY: the pointer is null or this thread's running frame, which outlives this call.
    if let Some(frame) = unsafe { rustpython_vm::frame::current_thread_iframe().as_ref() }
        && let Some(site) = (frame.lasti.load(std::sync::atomic::Ordering::Relaxed) as usize).checked_sub(1)
        && site < frame.code().instructions.len()
        && let op @ Instruction::LoadAttrClassWithMetaclassCheck = frame.code().instructions.read_op(site)
    {
        never_specialise(frame.code(), site, op.deoptimize());
    }
    PYTHON_GETATTRIBUTE.wait()(class, name, vm)
}
