//! Upstream orders slices by asking which of each pair of parts is less, even of two that are `None`. They should
//! compare as tuples do.

use rustpython_vm::builtins::PySlice;
use rustpython_vm::function::{Either, PyComparisonValue};
use rustpython_vm::{Context, PyObject, PyObjectRef, VirtualMachine};

use crate::patch;

pub(super) fn repair_types(ctx: &Context) {
    ctx.types.slice_type.slots.richcompare.store(Some(|a, b, op, vm| match parts(a, vm).zip(parts(b, vm)) {
        Some((a, b)) => a.rich_compare(b, op, vm).map(Either::A),
        None => Ok(Either::B(PyComparisonValue::NotImplemented)),
    }));
    patch::follow_slots(ctx, ctx.types.slice_type, &["__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"]);
}

fn parts(slice: &PyObject, vm: &VirtualMachine) -> Option<PyObjectRef> {
    let slice = slice.downcast_ref::<PySlice>()?;
    Some(vm.new_tuple((slice.start.clone(), slice.stop.clone(), slice.step.clone())).into())
}
