//! Upstream refuses to convert an integer above the largest float, even one that rounds down to it.

use malachite_bigint::BigInt;
use num_traits::{One, Signed};
use rustpython_vm::builtins::{PyInt, try_bigint_to_f64};
use rustpython_vm::{Context, PyResult, VirtualMachine};

use crate::patch;

pub(super) fn repair_types(ctx: &Context) {
    ctx.types.int_type.slots.as_number.float.store(Some(|number, vm| {
        let int = number.obj.downcast_ref::<PyInt>().expect("a slot is given instances of its class");
        to_float(int.as_bigint(), vm).map(|float| vm.ctx.new_float(float).into())
    }));
    patch::follow_slots(ctx, ctx.types.int_type, &["__float__"]);
}

pub(super) fn to_float(int: &BigInt, vm: &VirtualMachine) -> PyResult<f64> {
    try_bigint_to_f64(int, vm).or_else(|overflow| {
        let halfway = (BigInt::one() << 1024u32) - (BigInt::one() << 970u32);
        let largest = if int.is_negative() { f64::MIN } else { f64::MAX };
        if int.abs() < halfway { Ok(largest) } else { Err(overflow) }
    })
}
