//! Decides when an operation on large arrays is deferred, so that the next one in the statement can fuse with it.
//!
//! The choice is a guess from the caller's bytecode. A wrong one costs time, and may delay a warning until the array
//! is first read. It never changes a value.

mod reuse;
mod sites;

use pyp_arrays::{Array, Call, defer};
use pyp_ufuncs::Fault;
use rustpython_vm::builtins::{PyDict, PyList, PyStr, PyTuple, PyType};
use rustpython_vm::frame::current_thread_iframe;
use rustpython_vm::{PyObject, PyObjectRef, PyResult, VirtualMachine};

use crate::errstate::{check_may_warn, ignored_faults, warned_faults};
use crate::{OrRaise, PyArray};
pub(crate) use reuse::reuse;
use sites::{Role, Site};

/// The call's result, not yet computed, if that is likely to pay. `name` is what its warnings will say.
#[inline]
pub(crate) fn deferred(call: &Call<'_>, name: &'static str, vm: &VirtualMachine) -> PyResult<Option<Array>> {
    if !call.is_large() || current_site().role != Role::Feeds || !may_report_late(vm) {
        return Ok(None);
    }
    defer(call, name).or_raise(vm)
}

/// Called with the right side of an update or an assignment, so that `a += a * b` can run in place.
#[inline]
pub(crate) fn note_if_last_use(value: &PyObject, vm: &VirtualMachine) {
    if let Some(array) = value.downcast_ref::<PyArray>().filter(|_| value.strong_count() == 1) {
        let array = array.borrow();
        // The stack may only borrow a variable's reference, so the count alone proves nothing.
        if array.buffer.is_deferred() && current_site().role == Role::Consumes && check_may_warn(vm).is_ok() {
            array.buffer.note_last_use();
        }
    }
}

fn current_site() -> Site {
    // SAFETY: the pointer is null or this thread's innermost frame, which outlives the call that it is making.
    unsafe { current_thread_iframe().as_ref() }
        .map_or_else(Site::default, |frame| sites::at(frame.code(), frame.get_lasti()))
}

/// Whether a fault can do no more than print a warning. Compiled code, which may not even do that, also keeps the
/// addresses of arrays, and writes to them without asking.
fn may_report_late(vm: &VirtualMachine) -> bool {
    let mut harmless = ignored_faults(vm);
    harmless |= warned_faults(vm);
    let all = [Fault::Divide, Fault::Overflow, Fault::Underflow, Fault::Invalid];
    check_may_warn(vm).is_ok() && all.into_iter().all(|fault| harmless.has(fault)) && !may_raise_warnings(vm)
}

/// Whether any filter could turn a `RuntimeWarning` into an exception.
fn may_raise_warnings(vm: &VirtualMachine) -> bool {
    let module = vm.sys_module.get_attr(vm.ctx.names.modules, vm).ok();
    let module = module.and_then(|modules| modules.downcast::<PyDict>().ok());
    let module = module.and_then(|modules| modules.get_item_opt("warnings", vm).ok()?);
    // Only that module adds filters.
    let Some(filters) = module.and_then(|module| module.get_attr("filters", vm).ok()) else { return false };
    let raises = |filter: &PyObjectRef| match filter.downcast_ref::<PyTuple>().map(|filter| filter.as_slice()) {
        Some([action, _, category, ..]) => {
            action.downcast_ref::<PyStr>().is_none_or(|action| action.as_bytes() == b"error")
                && category
                    .downcast_ref::<PyType>()
                    .is_none_or(|it| vm.ctx.exceptions.runtime_warning.fast_issubclass(it))
        }
        _ => true,
    };
    filters.downcast_ref::<PyList>().is_none_or(|filters| filters.borrow_vec().iter().any(raises))
}
