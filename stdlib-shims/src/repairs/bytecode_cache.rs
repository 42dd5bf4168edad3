//! Upstream names and stamps its `.pyc` files as CPython 3.14 does, so each runs bytecode that the other compiled.

use rustpython_vm::builtins::PyModule;
use rustpython_vm::version::{MAJOR, MINOR};
use rustpython_vm::{Py, PyResult, VirtualMachine};

/// Far from CPython's numbers. Raise it whenever pyp would compile the same source differently.
const MAGIC_NUMBER: u16 = 0x7001;

pub(super) fn repair(vm: &VirtualMachine, imp: &Py<PyModule>) -> PyResult<()> {
    let tag = vm.ctx.new_str(format!("pyp-{MAJOR}{MINOR}"));
    vm.sys_module.get_attr("implementation", vm)?.set_attr("cache_tag", tag, vm)?;

    // The tag keeps caches apart. The number also refuses a `.pyc` that is run directly, or that has no source.
    let [low, high] = MAGIC_NUMBER.to_le_bytes();
    let stamp = [low, high, b'\r', b'\n'];
    imp.set_attr("pyc_magic_number_token", vm.ctx.new_int(u32::from_le_bytes(stamp)), vm)?;
    vm.import("_frozen_importlib_external", 0)?.set_attr("MAGIC_NUMBER", vm.ctx.new_bytes(stamp.to_vec()), vm)
}
