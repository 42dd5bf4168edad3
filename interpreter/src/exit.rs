//! The end of a program: its status, its last code, and the VM's teardown, in CPython's order.

use rustpython_vm::builtins::PyBaseExceptionRef;
use rustpython_vm::{AsObject, Interpreter, PyObjectRef, PyResult, VirtualMachine};

use crate::finalisers;
use crate::threads::Threads;

/// How a program ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// With this exit status.
    Status(u8),
    /// By a `KeyboardInterrupt` that nothing caught.
    Interrupted,
}

/// CPython's status when buffered output could not be written.
const FLUSH_FAILED: Exit = Exit::Status(120);

impl Exit {
    /// Ends this process as `python` would.
    pub fn end_process(self) -> ! {
        match self {
            Self::Status(status) => std::process::exit(status.into()),
            Self::Interrupted => {
                // A shell stops its own script only if its child died of the signal.
                // SAFETY: neither call takes a pointer, and the default action is always valid.
                unsafe {
                    libc::signal(libc::SIGINT, libc::SIG_DFL);
                    libc::raise(libc::SIGINT);
                }
                std::process::exit(128 + libc::SIGINT)
            }
        }
    }

    /// Prints an exception that nothing caught, and gives the status that follows from it.
    pub(crate) fn report(vm: &VirtualMachine, exception: PyBaseExceptionRef) -> Self {
        flush_streams(vm);
        if exception.fast_isinstance(vm.ctx.exceptions.system_exit) {
            return Self::Status(vm.handle_exit_exception(exception) as u8);
        }
        match print_exception(vm, &exception) {
            Some(exit) => exit,
            None if exception.class().is(vm.ctx.exceptions.keyboard_interrupt) => Self::Interrupted,
            None => Self::Status(1),
        }
    }
}

/// Records an exception for `pdb.pm()` and hands it to `sys.excepthook`. Gives a status if the hook exits.
pub(crate) fn print_exception(vm: &VirtualMachine, exception: &PyBaseExceptionRef) -> Option<Exit> {
    let (class, value, traceback) = vm.split_exception(exception.clone());
    let sys = vm.sys_module.dict();
    for (name, item) in
        [("last_exc", &value), ("last_type", &class), ("last_value", &value), ("last_traceback", &traceback)]
    {
        let _ = sys.set_item(name, item.clone(), vm);
    }
    let call = |hook: &str, exception: &PyBaseExceptionRef| {
        sys.get_item(hook, vm)?.call(vm.split_exception(exception.clone()), vm)
    };
    let failure = call("excepthook", exception).err()?;
    if failure.fast_isinstance(vm.ctx.exceptions.system_exit) {
        return Some(Exit::Status(vm.handle_exit_exception(failure) as u8));
    }
    for (heading, exception) in [("Error in sys.excepthook:\n", &failure), ("\nOriginal exception was:\n", exception)] {
        write_error(vm, heading);
        let _ = call("__excepthook__", exception);
    }
    None
}

/// Writes to `sys.stderr`, if there is one that works.
pub(crate) fn write_error(vm: &VirtualMachine, text: &str) {
    if let Some(stderr) = open_stream(vm, "stderr") {
        let _ = vm.call_method(&stderr, "write", (text,));
    }
}

/// Writes out what Python has buffered. A failure shows again at the last flush, which reports it.
pub(crate) fn flush_streams(vm: &VirtualMachine) {
    for name in ["stderr", "stdout"] {
        let _ = flush(vm, name);
    }
}

/// Waits for the threads that are not daemons, then runs the `atexit` functions.
pub(crate) fn run_last_code(vm: &VirtualMachine) {
    let threading = vm.sys_module.get_attr("modules", vm).and_then(|modules| modules.get_item("threading", vm));
    if let Ok(threading) = threading
        && !vm.is_none(&threading)
        && let Err(exception) = vm.call_method(&threading, "_shutdown", ())
    {
        vm.run_unraisable(exception, Some("Exception ignored on threading shutdown".to_owned()), vm.ctx.none());
    }
    rustpython_vm::stdlib::atexit::_run_exitfuncs(vm);
    flush_streams(vm);
}

/// Tears the VM down, which runs the remaining finalisers, and gives the final status. The process must end next.
pub(crate) fn finalize(interpreter: Interpreter, threads: &Threads, exit: Exit) -> Exit {
    let flushed = interpreter.enter(|vm| {
        // The VM would import `threading` only to shut it down, which is slow and was done above.
        if let Ok(modules) = vm.sys_module.get_attr("modules", vm) {
            let _ = vm.call_method(&modules, "setdefault", ("threading", vm.ctx.none()));
        }
        let Err(exception) = flush(vm, "stdout") else { return true };
        vm.run_unraisable(exception, Some("Exception ignored while flushing sys.stdout".to_owned()), vm.ctx.none());
        // Otherwise the VM reports the same failure twice more.
        let _ = vm.sys_module.set_attr("stdout", vm.ctx.none(), vm);
        false
    });
    if flushed
        && interpreter.enter(|vm| !threads.any(vm) && flush(vm, "stderr").is_ok() && finalisers::are_all_idle(vm))
    {
        std::mem::forget(interpreter);
        return exit;
    }
    let clean = interpreter.finalize(None) == 0 && flushed;
    if clean || exit == Exit::Interrupted { exit } else { FLUSH_FAILED }
}

fn flush(vm: &VirtualMachine, name: &'static str) -> PyResult<()> {
    open_stream(vm, name).map_or(Ok(()), |stream| vm.call_method(&stream, "flush", ()).map(drop))
}

pub(crate) fn open_stream(vm: &VirtualMachine, name: &'static str) -> Option<PyObjectRef> {
    let stream = vm.sys_module.get_attr(name, vm).ok().filter(|stream| !vm.is_none(stream))?;
    let closed = stream.get_attr("closed", vm).and_then(|closed| closed.is_true(vm)).unwrap_or(false);
    (!closed).then_some(stream)
}
