//! Upstream hashes each item of a tuple through its whole protocol, and divides for each int.

use std::sync::OnceLock;

use num_traits::ToPrimitive;
use pyp_stdlib_shims::patch;
use rustpython_vm::builtins::{PyInt, PyTuple};
use rustpython_vm::common::hash::{PyHash, hash_tuple};
use rustpython_vm::{Context, PyObject, PyResult, VirtualMachine};

type Hash = fn(&PyObject, &VirtualMachine) -> PyResult<PyHash>;

static STOCK: OnceLock<Hash> = OnceLock::new();

pub(crate) fn install_in_types(ctx: &Context) {
    let class = ctx.types.tuple_type;
    STOCK.get_or_init(|| class.slots.hash.swap(Some(hash)).expect("tuples have a hash"));
    patch::follow_slots(ctx, class, &["__hash__"]);
}

fn hash(tuple: &PyObject, vm: &VirtualMachine) -> PyResult<PyHash> {
    let Some(items) = tuple.downcast_ref::<PyTuple>() else { return STOCK.wait()(tuple, vm) };
    hash_tuple(items.as_slice().iter().map(|item| {
        let small = item.downcast_ref_if_exact::<PyInt>(vm).and_then(|int| int.as_bigint().to_u32());
        small.map_or_else(|| item.hash(vm), |int| Ok(int.into()))
    }))
}
