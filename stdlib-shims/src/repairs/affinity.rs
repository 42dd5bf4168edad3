//! Upstream has no `os.sched_getaffinity`, with which scripts and `os.process_cpu_count` count the cores they may use.

use rustpython_vm::builtins::{PyModule, PySet};
use rustpython_vm::convert::ToPyException;
use rustpython_vm::{Py, PyPayload, PyRef, PyResult, VirtualMachine};

pub(super) fn repair(vm: &VirtualMachine, posix: &Py<PyModule>) -> PyResult<()> {
    posix.set_attr("sched_getaffinity", vm.new_function("sched_getaffinity", allowed_cores), vm)
}

fn allowed_cores(process: libc::pid_t, vm: &VirtualMachine) -> PyResult<PyRef<PySet>> {
    // Linux can be built for 8,192 cores.
    let mut words = [0u64; 128];
    // SAFETY: a set of cores is plain bits, of the size that is given.
    if unsafe { libc::sched_getaffinity(process, size_of_val(&words), words.as_mut_ptr().cast()) } != 0 {
        return Err(std::io::Error::last_os_error().to_pyexception(vm));
    }
    let cores = PySet::default().into_ref(&vm.ctx);
    let mut allowed = (0..64 * words.len()).filter(|core| words[core / 64] >> (core % 64) & 1 == 1);
    allowed.try_for_each(|core| cores.add(vm.new_pyobj(core), vm)).map(|()| cores)
}
