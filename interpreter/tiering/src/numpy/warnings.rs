//! Foresees that one of NumPy's warnings would do nothing, because it has been shown already or is filtered out.

use std::sync::atomic::Ordering;

use pyp_lifter::Warning;
use rustpython_vm::builtins::{PyDict, PyInt, PyList, PyStr, PyTuple, PyType};
use rustpython_vm::{AsObject, PyObject, PyObjectRef, VirtualMachine};

/// Doubt is a no. It runs no Python code.
pub fn is_silenced(warning: Warning, globals: Option<&PyObject>, vm: &VirtualMachine) -> bool {
    let Some(globals) = globals.and_then(|globals| globals.downcast_ref_if_exact::<PyDict>(vm)) else { return false };
    let text = vm.new_pyobj(warning.fault.message(warning.operation, warning.scalar));
    pyp_numpy::warned_faults(vm).has(warning.fault)
        && (was_shown(&text, warning.line, globals, vm) == Some(true) || is_ignored(&text, globals, vm) == Some(true))
}

fn was_shown(text: &PyObjectRef, line: u32, globals: &rustpython_vm::Py<PyDict>, vm: &VirtualMachine) -> Option<bool> {
    let registry = globals.get_item_opt("__warningregistry__", vm).ok()??.downcast_exact::<PyDict>(vm).ok()?;
    let version = registry.get_item_opt("version", vm).ok()??;
    let version = usize::try_from(version.downcast_ref::<PyInt>()?.as_bigint()).ok()?;
    let key = vm.new_tuple((text.clone(), vm.ctx.exceptions.runtime_warning.to_owned(), line));
    let entry = registry.get_item_opt(key.as_object(), vm).ok()??;
    Some(version == vm.state.warnings.filters_version.load(Ordering::SeqCst) && entry.is(&vm.ctx.true_value))
}

/// Whether the first filter that matches says so.
fn is_ignored(text: &PyObjectRef, globals: &rustpython_vm::Py<PyDict>, vm: &VirtualMachine) -> Option<bool> {
    let modules = vm.sys_module.get_attr("modules", vm).ok()?.downcast_exact::<PyDict>(vm).ok()?;
    let filters = modules.get_item_opt("warnings", vm).ok()??.dict()?.get_item_opt("filters", vm).ok()??;
    let module = globals.get_item_opt("__name__", vm).ok()??;
    let matches = |pattern: &PyObject, subject: &PyObjectRef| match pattern.downcast_ref::<PyStr>() {
        _ if vm.is_none(pattern) => Some(true),
        Some(whole) => Some(whole.as_bytes() == subject.downcast_ref::<PyStr>()?.as_bytes()),
        None if crate::world::is_native(pattern.class(), "Pattern") => {
            Some(!vm.is_none(&*vm.call_method(pattern, "match", (subject.clone(),)).ok()?))
        }
        None => None,
    };
    let has_own_filters = |variable: &PyObjectRef| {
        !vm.is_none(variable) && !vm.call_method(variable, "get", (vm.ctx.none(),)).is_ok_and(|it| vm.is_none(&it))
    };
    if vm.state.warnings.context_var.get().is_some_and(has_own_filters) {
        return None;
    }
    for filter in filters.downcast_ref::<PyList>()?.borrow_vec().iter() {
        let [action, message, category, place, line] = filter.downcast_ref::<PyTuple>()?.as_slice() else {
            return None;
        };
        if vm.ctx.exceptions.runtime_warning.fast_issubclass(category.downcast_ref::<PyType>()?)
            && matches(message, text)?
            && matches(place, &module)?
        {
            let is_for_any_line = line.downcast_ref::<PyInt>()?.as_bigint().bits() == 0;
            return Some(is_for_any_line && action.downcast_ref::<PyStr>()?.as_bytes() == b"ignore");
        }
    }
    None
}
