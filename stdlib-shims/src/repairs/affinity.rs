//! Upstream has no `os.sched_getaffinity`, with which scripts and `os.process_cpu_count` count the cores they may use,
//! and no `os.sched_setaffinity`.

use rustpython_vm::builtins::{PyInt, PyModule, PySet};
use rustpython_vm::convert::ToPyException;
use rustpython_vm::{AsObject, Py, PyObjectRef, PyPayload, PyRef, PyResult, VirtualMachine};

/// Linux can be built for 8,192 cores.
const WORDS: usize = 128;

pub(super) fn repair(vm: &VirtualMachine, posix: &Py<PyModule>) -> PyResult<()> {
    posix.set_attr("sched_getaffinity", vm.new_function("sched_getaffinity", allowed_cores), vm)?;
    posix.set_attr("sched_setaffinity", vm.new_function("sched_setaffinity", allow_cores), vm)
}

fn allowed_cores(process: libc::pid_t, vm: &VirtualMachine) -> PyResult<PyRef<PySet>> {
    let mut words = [0u64; WORDS];
    // SAFETY: a set of cores is plain bits, of the size that is given.
    if unsafe { libc::sched_getaffinity(process, size_of_val(&words), words.as_mut_ptr().cast()) } != 0 {
        return Err(std::io::Error::last_os_error().to_pyexception(vm));
    }
    let cores = PySet::default().into_ref(&vm.ctx);
    let mut allowed = (0..64 * words.len()).filter(|core| words[core / 64] >> (core % 64) & 1 == 1);
    allowed.try_for_each(|core| cores.add(vm.new_pyobj(core), vm)).map(|()| cores)
}

fn allow_cores(process: libc::pid_t, cores: PyObjectRef, vm: &VirtualMachine) -> PyResult<()> {
    let mut words = [0u64; WORDS];
    for core in vm.extract_elements_with(&cores, Ok)? {
        let Some(number) = core.downcast_ref::<PyInt>() else {
            let class = core.class().as_object().repr(vm)?;
            return Err(vm.new_type_error(format!("expected an iterator of ints, but iterator yielded {class}")));
        };
        match number.try_to_primitive::<i64>(vm)? {
            ..0 => return Err(vm.new_value_error("negative CPU number")),
            0x7fff_ffff.. => return Err(vm.new_overflow_error("CPU number too large")),
            // The system ignores cores that it does not have.
            core => words.get_mut(core as usize / 64).into_iter().for_each(|word| *word |= 1 << (core % 64)),
        }
    }
    // SAFETY: a set of cores is plain bits, of the size that is given.
    if unsafe { libc::sched_setaffinity(process, size_of_val(&words), words.as_ptr().cast()) } != 0 {
        return Err(std::io::Error::last_os_error().to_pyexception(vm));
    }
    Ok(())
}
