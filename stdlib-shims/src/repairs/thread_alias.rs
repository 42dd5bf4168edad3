//! Upstream has no `_thread.start_new`, an old name of `start_new_thread`.

use rustpython_vm::builtins::PyModule;
use rustpython_vm::{Py, PyResult, VirtualMachine};

pub(super) fn repair(vm: &VirtualMachine, thread: &Py<PyModule>) -> PyResult<()> {
    thread.set_attr("start_new", thread.get_attr("start_new_thread", vm)?, vm)
}
