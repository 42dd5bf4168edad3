//! CPython's `_bisect` takes an upper bound of -1 for the length. Upstream takes it for an empty range.

use rustpython_vm::builtins::{PyInt, PyModule};
use rustpython_vm::common::wtf8::Wtf8;
use rustpython_vm::{Py, PyResult, VirtualMachine};

use crate::patch;

pub(super) fn repair(vm: &VirtualMachine, module: &Py<PyModule>) -> PyResult<()> {
    ["bisect_left", "bisect_right", "insort_left", "insort_right"].into_iter().try_for_each(|name| {
        patch::function(vm, module, name, |stock, mut args, vm| {
            if let Some(bound) = args.args.get_mut(3).or(args.kwargs.get_mut(Wtf8::new("hi")))
                && bound.downcast_ref::<PyInt>().is_some_and(|bound| i64::try_from(bound.as_bigint()) == Ok(-1))
            {
                *bound = vm.ctx.none();
            }
            stock.call(args, vm)
        })
    })
}
