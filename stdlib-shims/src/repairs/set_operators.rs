//! Upstream's `|=`, `&=`, `-=` and `^=` on a set raise for an operand that is no set, such as a dict's keys, where they
//! should give that operand its turn.

use std::sync::OnceLock;

use rustpython_vm::builtins::{PyFrozenSet, PySet};
use rustpython_vm::{Context, PyObject, PyResult, VirtualMachine};

use crate::patch;

type Binary = fn(&PyObject, &PyObject, &VirtualMachine) -> PyResult;

static STOCK: OnceLock<[Binary; 4]> = OnceLock::new();

pub(super) fn repair_types(ctx: &Context) {
    let slots = &ctx.types.set_type.slots.as_number;
    let repairs: [(_, Binary); 4] = [
        (&slots.inplace_or, in_place::<0>),
        (&slots.inplace_and, in_place::<1>),
        (&slots.inplace_subtract, in_place::<2>),
        (&slots.inplace_xor, in_place::<3>),
    ];
    STOCK.get_or_init(|| repairs.map(|(slot, repair)| slot.swap(Some(repair)).expect("sets change in place")));
    patch::follow_slots(ctx, ctx.types.set_type, &["__ior__", "__iand__", "__isub__", "__ixor__"]);
}

fn in_place<const PLACE: usize>(set: &PyObject, other: &PyObject, vm: &VirtualMachine) -> PyResult {
    if other.downcastable::<PySet>() || other.downcastable::<PyFrozenSet>() {
        STOCK.wait()[PLACE](set, other, vm)
    } else {
        Ok(vm.ctx.not_implemented())
    }
}
