//! Decides when an operation on large arrays is deferred, so that the next one in the statement can fuse with it.
//!
//! The choice comes from the caller's bytecode and variables. Where the result still goes elsewhere, that costs time
//! and may delay a warning, which keeps its line and its settings. It never changes a value.

mod origin;
mod paths;
mod reuse;
mod sites;

use std::cell::RefCell;
use std::sync::{Arc, OnceLock, Weak};

use pyp_arrays::{Array, Buffer, Call, Label, defer};
use pyp_layout::Frame;
use pyp_ufuncs::Fault;
use rustpython_vm::builtins::{PyDict, PyList, PyStr, PyTuple, PyType};
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyResult, VirtualMachine};

use crate::errstate::{check_may_warn, ignored_faults, warned_faults};
use crate::{OrRaise, PyArray, report};
pub(crate) use origin::Origin;
pub(crate) use reuse::reuse;
use sites::Role;
pub use sites::forget_code;

/// A code object's address, and a position in it.
type Place = (usize, u32);

thread_local! {
    /// The latest result that each place deferred.
    static PENDING: RefCell<Vec<(Place, Weak<Buffer>)>> = const { RefCell::new(Vec::new()) };
}

/// The call's result, not yet computed, if that is likely to pay. `name` is what its warnings will say.
#[inline]
pub(crate) fn deferred(call: &Call<'_>, name: &'static str, vm: &VirtualMachine) -> PyResult<Option<Array>> {
    // Compiled code, which may not warn, also keeps the addresses of arrays, and writes to them without asking.
    if !call.is_large() || check_may_warn(vm).is_err() { Ok(None) } else { defer_large(call, name, vm) }
}

/// Computes all that is deferred, and gives its warnings. For when a statement raises, or runs the program's own code.
pub(crate) fn settle(vm: &VirtualMachine) -> PyResult<()> {
    if check_may_warn(vm).is_err() { Ok(()) } else { settle_where(|_| true, vm) }
}

/// Called with the right side of an update or an assignment, so that `a += a * b` can run in place.
#[inline]
pub(crate) fn note_if_last_use(value: &PyObject, vm: &VirtualMachine) {
    if let Some(array) = value.downcast_ref::<PyArray>().filter(|_| value.strong_count() == 1) {
        let array = array.borrow();
        // The stack may only borrow a variable's reference, so the count alone proves nothing.
        let consumes = || current_frame().is_some_and(|frame| sites::at(frame).role == Role::Consumes);
        if array.buffer.is_deferred() && check_may_warn(vm).is_ok() && consumes() {
            array.buffer.note_last_use();
        }
    }
}

fn defer_large(call: &Call<'_>, name: &'static str, vm: &VirtualMachine) -> PyResult<Option<Array>> {
    let feeds = |frame: &Frame<'_>| {
        let site = sites::at(*frame);
        site.role == Role::Feeds && site.condition.is_none_or(|condition| condition.holds(*frame, vm))
    };
    let Some(frame) = current_frame().filter(feeds) else { return Ok(None) };
    let (warned, mut harmless) = (warned_faults(vm), ignored_faults(vm));
    harmless |= warned;
    let all = [Fault::Divide, Fault::Overflow, Fault::Underflow, Fault::Invalid];
    if !all.into_iter().all(|fault| harmless.has(fault)) || may_raise_warnings(vm) {
        return Ok(None);
    }
    let (place, origin) = ((frame.public().code().get_id(), frame.position()), Origin::new(frame, warned));
    // If the last result from here is still deferred, something has kept it, and with it all that it reads.
    settle_where(|other| other == place, vm)?;
    let result = defer(call, Label { name, origin: Some(Arc::new(origin)) }).or_raise(vm)?;
    PENDING.with_borrow_mut(|pending| pending.extend(result.iter().map(|it| (place, Arc::downgrade(&it.buffer)))));
    Ok(result)
}

fn settle_where(is_due: impl Fn(Place) -> bool, vm: &VirtualMachine) -> PyResult<()> {
    let due: Vec<_> = PENDING.with_borrow_mut(|pending| {
        let ended = pending.extract_if(.., |(place, buffer)| buffer.strong_count() == 0 || is_due(*place));
        ended.filter_map(|(_, buffer)| buffer.upgrade()).collect()
    });
    due.iter().for_each(|buffer| _ = buffer.to_read());
    report(Default::default(), "", vm)
}

fn current_frame<'a>() -> Option<Frame<'a>> {
    static IS_READABLE: OnceLock<bool> = OnceLock::new();
    // SAFETY: this thread's innermost frame waits for the operation that is asking, which only reads its variables.
    unsafe { Frame::current() }.filter(|frame| *IS_READABLE.get_or_init(|| frame.check().is_ok()))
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
