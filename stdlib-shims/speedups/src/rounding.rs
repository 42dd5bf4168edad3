//! Upstream's `round(x, n)` looks a method up, prints the float and parses it again.

use num_traits::ToPrimitive;
use pyp_stdlib_shims::patch;
use rustpython_vm::builtins::{PyFloat, PyInt};
use rustpython_vm::{PyObjectRef, PyResult, VirtualMachine};

use crate::{decimals, positional};

pub(crate) fn install(vm: &VirtualMachine) -> PyResult<()> {
    patch::function(vm, &vm.builtins, "round", |stock, args, vm| {
        round(positional(&args), vm).map_or_else(|| stock.call(args, vm), Ok)
    })
}

fn round(args: &[PyObjectRef], vm: &VirtualMachine) -> Option<PyObjectRef> {
    let float = args.first()?.downcast_ref_if_exact::<PyFloat>(vm)?.to_f64();
    match args {
        [_] => (float.abs() < 1e18).then(|| vm.new_pyobj(float.round_ties_even() as i64)),
        [_, places] => {
            let places = places.downcast_ref_if_exact::<PyInt>(vm)?.as_bigint().to_u32()?;
            Some(vm.new_pyobj(decimals::nearest(decimals::scaled(float, places)?, places)?.copysign(float)))
        }
        _ => None,
    }
}
