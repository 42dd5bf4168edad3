//! Decides whether anything could notice the VM's teardown at the end of the process.
//!
//! Teardown collects three times and frees every module, only so that finalisers and the callbacks of weak references
//! run. Most programs end with none that has anything left to do. Doubt counts as one that has.

use rustpython_vm::builtins::{PyDict, PyFunction, PyGenerator, PyStr, PyType};
use rustpython_vm::object::Traverse;
use rustpython_vm::types::PyTypeFlags;
use rustpython_vm::{AsObject, PyObject, PyObjectRef, VirtualMachine};

/// Native modules that tidy up outside the process, or end other interpreters, with no finaliser to show for it.
const UNTIDY_MODULES: [&str; 4] = ["_ctypes", "_interpreters", "_sqlite3", "_ssl"];

/// Whether the process may end with its objects as they are. It must have one thread, and have flushed its streams.
pub(crate) fn are_all_idle(vm: &VirtualMachine) -> bool {
    let modules = vm.sys_module.get_attr("modules", vm).ok().and_then(|modules| modules.downcast::<PyDict>().ok());
    let is_untidy = modules.is_none_or(|modules| UNTIDY_MODULES.iter().any(|&name| modules.contains_key(name, vm)));
    if is_untidy || !vm.state.gc.get_debug().is_empty() {
        return false;
    }
    let Some(streams) = standard_streams(vm) else { return false };
    suspects(vm).iter().all(|object| {
        let is_spent = !has_finaliser(object) || streams.iter().any(|stream| stream.is(object)) || is_spent(object, vm);
        is_spent && object.get_weak_references().iter().flatten().all(|weak| is_idle(weak.as_object(), vm))
    })
}

/// The streams that the VM opened, with their buffers and files, if the program has not put others in their place.
fn standard_streams(vm: &VirtualMachine) -> Option<Vec<PyObjectRef>> {
    let mut layers = Vec::new();
    for (name, original) in [("stdin", "__stdin__"), ("stdout", "__stdout__"), ("stderr", "__stderr__")] {
        let stream = vm.sys_module.get_attr(name, vm).ok().filter(|stream| is_native_file(stream, vm))?;
        stream.is(&vm.sys_module.get_attr(original, vm).ok()?).then_some(())?;
        let buffer = stream.get_attr("buffer", vm).ok().filter(|buffer| is_native_file(buffer, vm))?;
        layers.extend(buffer.get_attr("raw", vm).ok().filter(|raw| is_native_file(raw, vm)));
        layers.extend([stream, buffer]);
    }
    Some(layers)
}

/// The objects that have a finaliser or a weak reference. The collector lists every instance of a Python class, and
/// what it does not list is found through what it does.
fn suspects(vm: &VirtualMachine) -> Vec<PyObjectRef> {
    let mut suspects = Vec::new();
    let mut consider = |object: &PyObject| {
        if has_finaliser(object) || object.weak_count().is_some_and(|count| count > 0) {
            suspects.push(object.to_owned());
        }
    };
    for object in vm.state.gc.get_objects(None) {
        consider(&object);
        PyObject::traverse(&object, &mut |child| {
            // Built-in types never die.
            if !child.is_gc_tracked() && !child.downcastable::<PyType>() {
                consider(child);
            }
        });
    }
    suspects
}

fn has_finaliser(object: &PyObject) -> bool {
    object.class().slots.del.load().is_some()
}

/// Whether the object's finaliser is known to do nothing.
fn is_spent(object: &PyObject, vm: &VirtualMachine) -> bool {
    let is = |name: &'static str, value: bool| object.get_attr(name, vm).is_ok_and(|it| it.is(&vm.ctx.new_bool(value)));
    if object.downcastable::<PyGenerator>() {
        return is("gi_suspended", false);
    }
    is_native_file(object, vm) && is("closed", true)
}

fn is_native_file(object: &PyObject, vm: &VirtualMachine) -> bool {
    let class = object.class();
    class.slots.flags.has_feature(PyTypeFlags::IMMUTABLETYPE)
        && class.as_object().get_attr("__module__", vm).is_ok_and(|module| is_text(&module, "_io"))
}

/// Whether a weak reference has no callback, or only that by which a weak set or dictionary forgets an entry.
fn is_idle(weak: &PyObject, vm: &VirtualMachine) -> bool {
    // A proxy would pass the question on to its object.
    let is_plain = weak.fast_isinstance(vm.ctx.types.weakref_type);
    let Some(callback) = is_plain.then(|| weak.get_attr("__callback__", vm).ok()).flatten() else { return false };
    let has = |name: &'static str, texts: [&str; 2]| {
        callback.get_attr(name, vm).is_ok_and(|found| texts.iter().any(|text| is_text(&found, text)))
    };
    vm.is_none(&callback)
        || callback.downcastable::<PyFunction>()
            && has("__module__", ["weakref", "_weakrefset"])
            && has("__name__", ["remove", "_remove"])
}

fn is_text(object: &PyObject, text: &str) -> bool {
    object.downcast_ref::<PyStr>().is_some_and(|found| found.to_str() == Some(text))
}
