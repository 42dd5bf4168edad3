//! A few functions of `_codecs` are written in Python, and upstream keeps those of the first interpreter that calls them
//! for the whole process. Once that one has ended, encodings such as `cp1252` fail in all others.

use rustpython_vm::builtins::PyModule;
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{Py, PyResult, VirtualMachine};

use crate::patch::{self, Stock};

pub(super) fn repair(vm: &VirtualMachine, native: &Py<PyModule>) -> PyResult<()> {
    // Starting has imported it, and it has copied the names.
    let codecs = vm.import("codecs", 0)?;
    for name in ["charmap_build", "charmap_decode", "charmap_encode", "readbuffer_encode"] {
        patch::function(vm, native, name, call_own)?;
        codecs.set_attr(name, native.get_attr(name, vm)?, vm)?;
    }
    Ok(())
}

fn call_own(stock: Stock, mut args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    // After the data come the error handler and the table, for which `None` means the default.
    if args.args.len() == 3 && vm.is_none(&args.args[2]) {
        args.args.pop();
    }
    if let Some(errors) = args.args.get_mut(1).filter(|errors| vm.is_none(errors)) {
        *errors = vm.new_pyobj("strict");
    }
    vm.import("_pycodecs", 0)?.get_attr(stock.name(), vm)?.call(args, vm)
}
