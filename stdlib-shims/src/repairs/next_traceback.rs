//! Upstream's `next` replaces the `StopIteration` of a `__next__` with a new one, which loses its class and its frames.

use rustpython_vm::convert::ToPyResult;
use rustpython_vm::{PyResult, VirtualMachine};

use crate::patch;

pub(super) fn repair(vm: &VirtualMachine) -> PyResult<()> {
    patch::function(vm, &vm.builtins, "next", |stock, args, vm| {
        if let [iterator] = &args.args[..]
            && args.kwargs.is_empty()
            && let Some(step) = iterator.class().slots.iternext.load()
        {
            return match iterator.class().heaptype_ext {
                Some(_) => vm.call_special_method(iterator, vm.ctx.names.__next__, ()),
                None => step(iterator, vm).to_pyresult(vm),
            };
        }
        stock.call(args, vm)
    })
}
