//! What happens when a floating-point fault occurs.

use pyp_ufuncs::Faults;
use rustpython_vm::{PyResult, VirtualMachine};

pub(crate) fn report(faults: Faults, name: &str, vm: &VirtualMachine) -> PyResult<()> {
    if faults == Faults::NONE {
        return Ok(());
    }
    crate::warn(vm.ctx.exceptions.runtime_warning, format!("invalid value encountered in {name}"), vm)
}
