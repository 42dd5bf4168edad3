//! Upstream's `os._exit` runs the C library's exit handlers, which CPython's does not.
//!
//! They would take LLVM and the GPU's driver apart under the threads that are still using them.

use rustpython_vm::builtins::PyModule;
use rustpython_vm::{Py, PyResult, VirtualMachine};

use crate::patch;

pub(super) fn repair(vm: &VirtualMachine, posix: &Py<PyModule>) -> PyResult<()> {
    patch::function(vm, posix, "_exit", |stock, args, vm| {
        let mut given = args.args.iter().chain(args.kwargs.get("status"));
        match given.next().filter(|_| args.args.len() + args.kwargs.len() == 1) {
            Some(status) => {
                let status = status.try_index(vm)?.try_to_primitive(vm)?;
                // SAFETY: ending the process needs nothing of the caller.
                unsafe { libc::_exit(status) }
            }
            // For its complaint.
            None => stock.call(args, vm),
        }
    })
}
