//! The exception of a stop, which the program's `except` and `finally` blocks never see.
//!
//! The VM tells monitoring tools before it enters a handler, and if a tool raises, the exception leaves the frame.
//! A `with` block is left as usual, and the standard library has a moment to clean up. If either swallows the
//! exception, the next signal raises another.

use std::sync::Arc;
use std::time::Instant;

use pyp_tiering::RustFunction;
use rustpython_vm::builtins::{PyBaseExceptionRef, PyCode};
use rustpython_vm::bytecode::{Opcode, find_exception_handler};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{Py, PyRef, VirtualMachine};

use super::{DEAF, GRACE, Stop, Stopper};

/// Python reserves no purpose for this tool number.
const TOOL: usize = 3;
const EXCEPTION_HANDLED: usize = 12;

/// Starts skipping handlers, and gives the exception to raise. `raised` is when this thread first did so.
pub(super) fn begin(stopper: &Arc<Stopper>, raised: Instant, vm: &VirtualMachine) -> PyBaseExceptionRef {
    let stopper = Arc::downgrade(stopper);
    let before_handler = move |args: FuncArgs, vm: &VirtualMachine| {
        let (code, offset, exception): (PyRef<PyCode>, u32, PyBaseExceptionRef) = args.bind(vm)?;
        let Some(stop) = stopper.upgrade().and_then(|stopper| stopper.current()) else { return Ok(vm.ctx.none()) };
        let may_run = is_spared(&code, Some(raised), stop, vm) || !is_clause(&code, offset / 2);
        if may_run { Ok(vm.ctx.none()) } else { Err(exception) }
    };
    let callback = RustFunction::object("stop", before_handler, None, vm);
    let mut tools = vm.state.monitoring.lock();
    tools.callbacks.insert((TOOL, EXCEPTION_HANDLED), callback);
    tools.global_events[TOOL] |= 1 << EXCEPTION_HANDLED;
    vm.state.monitoring_events.store(tools.combined_events());
    drop(tools);
    // A thread dies of the second in silence.
    let is_main = vm.state.main_thread_ident.load() == rustpython_vm::stdlib::_thread::get_ident();
    let class = if is_main { vm.ctx.exceptions.keyboard_interrupt } else { vm.ctx.exceptions.system_exit };
    vm.new_exception_empty(class.to_owned())
}

pub(super) fn end(vm: &VirtualMachine) {
    let mut tools = vm.state.monitoring.lock();
    tools.callbacks.remove(&(TOOL, EXCEPTION_HANDLED));
    tools.global_events[TOOL] &= !(1 << EXCEPTION_HANDLED);
    vm.state.monitoring_events.store(tools.combined_events());
    drop(tools);
    // A handler that was cut short has not put this back.
    vm.set_exception(None);
    release_import_lock(vm);
}

/// The import lock is the process's, so one that was left held would hang other runtimes.
pub(crate) fn release_import_lock(vm: &VirtualMachine) {
    if let Ok(module) = vm.sys_module.get_attr("modules", vm).and_then(|all| all.get_item("_imp", vm)) {
        while vm.call_method(&module, "release_lock", ()).is_ok() {}
    }
}

/// Whether this code may go on for now: the import system, whose locks an exception could leave held, and the standard
/// library while it cleans up.
pub(super) fn is_spared(code: &Py<PyCode>, raised: Option<Instant>, stop: Stop, vm: &VirtualMachine) -> bool {
    let file = code.source_path().as_wtf8().to_string_lossy();
    file.starts_with("<frozen importlib._bootstrap") && raised.unwrap_or(stop.since).elapsed() < DEAF
        || raised.is_some_and(|raised| raised.elapsed() < GRACE) && pyp_stdlib_shims::is_library_file(&file, vm)
}

/// Whether the handler for this instruction is an `except` or a `finally`. The others only tidy up, or leave a `with`.
fn is_clause(code: &Py<PyCode>, position: u32) -> bool {
    let op = |at: u32| code.instructions.read_op(at as usize).deoptimize().as_opcode();
    find_exception_handler(&code.exceptiontable, position)
        .is_some_and(|it| op(it.target) == Opcode::PushExcInfo && op(it.target + 1) != Opcode::WithExceptStart)
}
