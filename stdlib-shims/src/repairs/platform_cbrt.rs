//! Upstream's `math.cbrt` is Rust's own, whose last digit differs from the C library's for about half of all inputs.

use rustpython_vm::builtins::PyModule;
use rustpython_vm::function::ArgIntoFloat;
use rustpython_vm::{Py, PyResult, VirtualMachine};

use crate::patch;

pub(super) fn repair(vm: &VirtualMachine, math: &Py<PyModule>) -> PyResult<()> {
    // Linking by name would find Rust's again, so the C library's is looked up at run time.
    // SAFETY: the name ends in a NUL, and `RTLD_NEXT` is a valid handle.
    let address = unsafe { libc::dlsym(libc::RTLD_NEXT, c"cbrt".as_ptr()) };
    if address.is_null() {
        return Ok(());
    }
    // SAFETY: this is C's `double cbrt(double)`, in a library that stays loaded.
    let cbrt = unsafe { std::mem::transmute::<*mut libc::c_void, extern "C" fn(f64) -> f64>(address) };
    patch::function(vm, math, "cbrt", move |stock, args, vm| match (args.args.as_slice(), args.kwargs.is_empty()) {
        ([x], true) => Ok(vm.new_pyobj(cbrt(x.clone().try_into_value::<ArgIntoFloat>(vm)?.into_float()))),
        _ => stock.call(args, vm),
    })
}
