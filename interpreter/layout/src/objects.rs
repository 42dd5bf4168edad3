//! Cells, numbers and built-in functions.

use malachite_bigint::BigInt;
use rustpython_vm::builtins::{PyFloat, PyInt};
use rustpython_vm::common::lock::PyMutex;
use rustpython_vm::function::PyMethodDef;
use rustpython_vm::{AsObject, PyObject, PyObjectRef, VirtualMachine};

use crate::{payload, payload_address};

type Cell = PyMutex<Option<PyObjectRef>>;

/// The start of `PyNativeFunction`, which is `repr(C)`.
#[repr(C)]
struct NativeFunction {
    def: &'static PyMethodDef,
    receiver: Option<PyObjectRef>,
    module: Option<PyObjectRef>,
}

/// `None` for an empty cell, and for anything that is no cell.
pub fn cell_contents(object: &PyObject, vm: &VirtualMachine) -> Option<PyObjectRef> {
    cell(object, vm)?.lock().clone()
}

/// Gives the old contents.
pub fn set_cell_contents(object: &PyObject, contents: Option<PyObjectRef>, vm: &VirtualMachine) -> Option<PyObjectRef> {
    std::mem::replace(&mut cell(object, vm)?.lock(), contents)
}

fn cell<'a>(object: &'a PyObject, vm: &VirtualMachine) -> Option<&'a Cell> {
    // SAFETY: the self-test shows that this is a cell's payload.
    object.class().is(vm.ctx.types.cell_type).then(|| unsafe { payload(object) })
}

/// A built-in function's definition, and the module or object that it belongs to.
pub fn method_def<'a>(
    object: &'a PyObject,
    vm: &VirtualMachine,
) -> Option<(&'static PyMethodDef, Option<&'a PyObject>)> {
    // SAFETY: the self-test shows that its payload starts like this.
    let function: &NativeFunction =
        object.class().is(vm.ctx.types.builtin_function_or_method_type).then(|| unsafe { payload(object) })?;
    Some((function.def, function.receiver.as_deref().or(function.module.as_deref())))
}

/// Gives a built-in function another definition, and does nothing to any other object.
///
/// # Safety
/// Nothing may be using the function.
pub unsafe fn set_method_def(object: &PyObject, def: &'static PyMethodDef, vm: &VirtualMachine) {
    if method_def(object, vm).is_some() {
        // SAFETY: its payload starts like this, and the caller promises that nothing reads it.
        unsafe { (*payload_address::<NativeFunction>(object)).def = def };
    }
}

/// Changes a float that nothing else refers to, which is cheaper than making one. Returns whether it could.
#[inline]
pub fn reuse_float(object: &mut PyObjectRef, value: f64, vm: &VirtualMachine) -> bool {
    let alone = object.class().is(vm.ctx.types.float_type) && object.strong_count() == 1;
    if alone {
        // SAFETY: it is a float, and the one reference to it is ours.
        unsafe { *payload_address(object) = PyFloat::from(value) };
    }
    alone
}

/// The same for an int. The small ones that the VM shares are never made this way.
#[inline]
pub fn reuse_int(object: &mut PyObjectRef, value: i64, vm: &VirtualMachine) -> bool {
    let alone = !(-5..=256).contains(&value) && object.class().is(vm.ctx.types.int_type) && object.strong_count() == 1;
    if alone {
        // SAFETY: it is an int, and the one reference to it is ours.
        unsafe { *payload_address(object) = PyInt::from(BigInt::from(value)) };
    }
    alone
}

pub(crate) fn self_test(vm: &VirtualMachine) -> Option<bool> {
    let (mut float, mut int) = (vm.new_pyobj(1.5), vm.new_pyobj(1000));
    let reused = reuse_float(&mut float, 2.5, vm) && reuse_int(&mut int, -2000, vm);
    let cell = vm.ctx.types.cell_type.as_object().call((float.clone(),), vm).ok()?;
    let len = vm.builtins.get_attr("len", vm).ok()?;
    Some(
        reused
            && float.downcast_ref::<PyFloat>()?.to_f64() == 2.5
            && *int.downcast_ref::<PyInt>()?.as_bigint() == BigInt::from(-2000)
            && set_cell_contents(&cell, Some(int.clone()), vm)?.is(&float)
            && cell.get_attr("cell_contents", vm).ok()?.is(&int)
            && method_def(&len, vm)
                .is_some_and(|(def, owner)| def.name == "len" && owner.is_some_and(|owner| owner.is(&vm.builtins))),
    )
}
