//! Acts on floating-point errors, as the current context's settings say. `_errstate.py` changes those settings.

use std::cell::Cell;
use std::sync::OnceLock;

use pyp_ufuncs::{Fault, Faults};
use rustpython_vm::builtins::{PyStr, PyTuple};
use rustpython_vm::function::{FuncArgs, KwArgs};
use rustpython_vm::{PyObjectRef, PyResult, VirtualMachine};

use crate::fusion::Origin;
use crate::{Names, warn};

#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
enum Mode {
    Ignore,
    Warn,
    Raise,
    Call,
    Print,
    Log,
}

const DEFAULTS: [(Fault, Mode); 4] = [
    (Fault::Divide, Mode::Warn),
    (Fault::Overflow, Mode::Warn),
    (Fault::Underflow, Mode::Ignore),
    (Fault::Invalid, Mode::Warn),
];

/// A `ContextVar` that holds the names of the modes, then the handler. Most programs never need it.
static SETTINGS: OnceLock<PyObjectRef> = OnceLock::new();

thread_local! {
    static MUST_NOT_WARN: Cell<bool> = const { Cell::new(false) };
}

/// Warns, raises or stays silent about what happened in an operation, and in the deferred ones that it ran.
#[inline]
pub(crate) fn report(faults: Faults, operation: &str, vm: &VirtualMachine) -> PyResult<()> {
    report_in(faults, operation, false, vm)
}

/// The same, where the operation may be an operator on scalars.
#[inline]
pub(crate) fn report_in(faults: Faults, operation: &str, scalar: bool, vm: &VirtualMachine) -> PyResult<()> {
    if pyp_arrays::has_late_faults() {
        report_late(vm)?;
    }
    if faults == Faults::NONE { Ok(()) } else { act(faults, operation, scalar, vm) }
}

#[cold]
fn report_late(vm: &VirtualMachine) -> PyResult<()> {
    let late = pyp_arrays::take_late_faults(|label| label.origin.is_none() || !MUST_NOT_WARN.get());
    late.into_iter().try_for_each(|(label, faults)| {
        match label.origin.as_deref().and_then(|it| it.downcast_ref::<Origin>()) {
            Some(origin) => DEFAULTS
                .iter()
                .filter(|&&(fault, _)| faults.has(fault) && origin.warned.has(fault))
                .try_for_each(|(fault, _)| origin.warn(fault.message(label.name, false), vm)),
            None => act(faults, label.name, false, vm),
        }
    })
}

/// The faults that would now pass in silence. It runs no Python.
pub fn ignored_faults(vm: &VirtualMachine) -> Faults {
    faults_with(Mode::Ignore, vm)
}

/// Those that would now give a warning.
pub fn warned_faults(vm: &VirtualMachine) -> Faults {
    faults_with(Mode::Warn, vm)
}

fn faults_with(wanted: Mode, vm: &VirtualMachine) -> Faults {
    let mut faults = Faults::NONE;
    settings(vm).0.iter().filter(|(_, mode)| *mode == wanted).for_each(|&(fault, _)| faults |= fault.into());
    faults
}

/// Makes whatever would warn, print or call a handler raise instead, for callers under which no Python may run.
pub fn without_warnings<T>(work: impl FnOnce() -> T) -> T {
    let outer = MUST_NOT_WARN.replace(true);
    let result = work();
    MUST_NOT_WARN.set(outer);
    result
}

pub(crate) fn check_may_warn(vm: &VirtualMachine) -> PyResult<()> {
    // Such a caller stops Python code with the recursion limit, and so already takes this error to mean "not here".
    if MUST_NOT_WARN.get() { Err(vm.new_recursion_error("a warning is due where none may be given")) } else { Ok(()) }
}

pub(crate) fn define(names: &mut Names) {
    names.function("_error_settings", |_, vm| {
        if let Some(variable) = SETTINGS.get() {
            return Ok(variable.clone());
        }
        let modes = DEFAULTS.iter().map(|&(_, mode)| vm.new_pyobj(<&str>::from(mode)));
        let default = vm.ctx.new_tuple(modes.chain([vm.ctx.none()]).collect());
        let keywords: KwArgs = [("default".to_owned(), default.into())].into_iter().collect();
        let args = FuncArgs::new(vec![vm.new_pyobj("numpy.errstate")], keywords);
        let variable = vm.import("_contextvars", 0)?.get_attr("ContextVar", vm)?.call(args, vm)?;
        Ok(SETTINGS.get_or_init(|| variable).clone())
    });
}

fn settings(vm: &VirtualMachine) -> ([(Fault, Mode); 4], Option<PyObjectRef>) {
    let mut modes = DEFAULTS;
    let current = SETTINGS.get().and_then(|variable| vm.call_method(variable, "get", ()).ok());
    let items = current.as_ref().and_then(|it| it.downcast_ref::<PyTuple>()).map_or(&[][..], |it| it.as_slice());
    for ((_, mode), name) in modes.iter_mut().zip(items) {
        *mode = name.downcast_ref::<PyStr>().and_then(|name| name.to_str()?.parse().ok()).unwrap_or(*mode);
    }
    (modes, items.get(DEFAULTS.len()).filter(|handler| !vm.is_none(handler)).cloned())
}

#[cold]
fn act(faults: Faults, operation: &str, scalar: bool, vm: &VirtualMachine) -> PyResult<()> {
    if faults.has(Fault::NegativePower) {
        return Err(vm.new_value_error("Integers to negative integer powers are not allowed."));
    }
    let ((modes, handler), exceptions) = (settings(vm), &vm.ctx.exceptions);
    for (fault, mode) in modes.into_iter().filter(|&(fault, mode)| faults.has(fault) && mode != Mode::Ignore) {
        check_may_warn(vm)?;
        let message = fault.message(operation, scalar);
        let line = || format!("Warning: {message}\n");
        match (mode, &handler) {
            (Mode::Raise, _) => {
                return Err(vm.new_exception_msg(exceptions.floating_point_error.to_owned(), message.into()));
            }
            (Mode::Print, _) => drop(vm.call_method(&*vm.sys_module.get_attr("stderr", vm)?, "write", (line(),))?),
            (Mode::Call, Some(handler)) => drop(handler.call((fault.words(), faults.0), vm)?),
            (Mode::Log, Some(handler)) => drop(vm.call_method(handler, "write", (line(),))?),
            (Mode::Call | Mode::Log, None) => {
                let (what, place) = (fault.words(), format!("{}{operation}", if scalar { "scalar " } else { "" }));
                let message = match mode {
                    Mode::Call => format!("python callback specified for {what} (in  {place}) but no function found."),
                    _ => format!("log specified for {what} (in {place}) but no object with write method found."),
                };
                return Err(vm.new_exception_msg(exceptions.name_error.to_owned(), message.into()));
            }
            (Mode::Warn | Mode::Ignore, _) => warn(exceptions.runtime_warning, message, vm)?,
        }
    }
    Ok(())
}
