//! Upstream warns that `fork` may deadlock whenever the process has a second thread, and pyp always has its own.
//!
//! The warning is kept for programs that have started a thread themselves.

use rustpython_vm::builtins::{PyList, PyModule};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{AsObject, Py, PyObjectRef, PyRef, PyResult, VirtualMachine};

use crate::patch::{self, Stock};

pub(super) fn repair(vm: &VirtualMachine, posix: &Py<PyModule>) -> PyResult<()> {
    for name in ["fork", "forkpty"] {
        if posix.dict().contains_key(name, vm) {
            patch::function(vm, posix, name, fork)?;
        }
    }
    Ok(())
}

fn fork(stock: Stock, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    if vm.state.thread_count.load() > 0 {
        return stock.call(args, vm);
    }
    // The Python module's list is the one in force once that has been imported.
    let loaded = vm.sys_module.get_attr("modules", vm)?.get_item("warnings", vm);
    let warnings = loaded.or_else(|_| vm.import("_warnings", 0))?;
    let filters: PyRef<PyList> = warnings.get_attr("filters", vm)?.try_into_value(vm)?;
    let category = vm.ctx.exceptions.deprecation_warning.to_owned();
    let ignore: PyObjectRef = vm.new_tuple(("ignore", vm.ctx.none(), category, vm.ctx.none(), 0)).into();

    filters.borrow_vec_mut().insert(0, ignore.clone());
    let result = stock.call(args, vm);
    filters.borrow_vec_mut().retain(|filter| !filter.is(&ignore));
    result
}
