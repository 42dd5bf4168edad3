//! Upstream's `reversed` starts an empty sequence at index 0, and counts on an `IndexError` that a class need not raise.

use rustpython_vm::{PyResult, VirtualMachine};

use crate::patch;

pub(super) fn repair(vm: &VirtualMachine) -> PyResult<()> {
    patch::function(vm, &vm.builtins, "reversed", |stock, args, vm| match &args.args[..] {
        [sequence]
            if args.kwargs.is_empty()
                && sequence.class().heaptype_ext.is_some()
                && !sequence.class().has_attr(vm.ctx.names.__reversed__)
                && sequence.class().has_attr(vm.ctx.names.__getitem__) =>
        {
            // Giving the stock function the sequence itself would call `__len__` a second time.
            let (length, iterator) = (sequence.length(vm)?, stock.call((vm.ctx.empty_tuple.clone(),), vm)?);
            pyp_layout::reverse_over(&iterator, sequence.clone(), length, vm);
            Ok(iterator)
        }
        _ => stock.call(args, vm),
    })
}
