//! Frees a VM's objects, for a process that goes on.
//!
//! RustPython's own teardown sets a flag of the process that slows every later interpreter. And its collector cannot see
//! through a class's descriptors, so most classes would stay, with all that they reach. What is missed here only costs
//! memory. What RustPython's native modules made is left alone, since other runtimes may share it.

use rustpython_vm::builtins::{PyDict, PyFunction, PyType, PyTypeRef};
use rustpython_vm::{AsObject, Py, PyObject, PyObjectRef, VirtualMachine};

use crate::{exit, stop};

/// Runs the remaining finalisers, and breaks the cycles that are left.
pub(crate) fn dismantle(vm: &VirtualMachine) {
    let state = &vm.state;
    let streams = ["stderr", "stdout"].map(|name| exit::open_stream(vm, name));
    // Daemon threads never run again, so none may then have the process's import lock.
    let _ = vm.import("_imp", 0).and_then(|module| vm.call_method(&module, "acquire_lock", ()));
    state.stop_the_world.stop_the_world(state);
    rustpython_vm::vm::thread::set_other_threads_shutting_down(state);
    state.stop_the_world.start_the_world(state);
    stop::release_import_lock(vm);

    state.gc.collect_force(2);
    vm.finalize_modules();
    for stream in streams.into_iter().flatten() {
        let _ = vm.call_method(&stream, "flush", ());
    }
    pyp_numpy::forget_code();
    state.gc.unfreeze();
    let bases = break_cycles(vm);
    state.gc.collect_force(2);
    // A shared class keeps a weak reference for each subclass that it ever had.
    bases.iter().for_each(|base| base.subclasses.write().retain(|subclass| subclass.upgrade().is_some()));
    // The wrappers of built-ins are never freed, and refer to this module.
    let _ = vm.builtins.as_object().set_dict(Some(vm.ctx.new_dict()));
}

/// Empties the VM's classes and the namespaces of its functions. Gives the other classes that they derive from.
fn break_cycles(vm: &VirtualMachine) -> Vec<PyTypeRef> {
    let objects = vm.state.gc.get_objects(None);
    let (mut bases, mut contents) = (Vec::<PyTypeRef>::new(), Vec::<PyObjectRef>::new());
    for class in objects.iter().filter_map(|object| object.downcast_ref::<PyType>()).filter(|it| is_own(it, vm)) {
        // Its `__del__` is about to go.
        class.slots.del.store(None);
        class.modified();
        let attributes = class.attributes();
        contents.extend(attributes.interned_names(&vm.ctx).into_iter().filter_map(|name| attributes.remove(name)));
        bases
            .extend(class.mro.read().iter().filter(|base| base.heaptype_ext().is_none() || !is_own(base, vm)).cloned());
    }
    let namespaces = objects.iter().filter_map(|object| own_globals(object, vm));
    namespaces.for_each(|globals| _ = globals.downcast_ref::<PyDict>().map(|globals| globals.clear()));
    bases.sort_by_key(|base| base.get_id());
    bases.dedup_by_key(|base| base.get_id());
    bases
}

/// Whether this VM's Python code made the class, as a `class` statement or a named tuple.
fn is_own(class: &Py<PyType>, vm: &VirtualMachine) -> bool {
    class
        .heaptype_ext()
        .filter(|it| it.interpreter_id == Some(vm.state.interpreter_id))
        .is_some_and(|it| it.slots.is_some() || class.get_direct_attr(vm.ctx.intern_str("__firstlineno__")).is_some())
}

fn own_globals(object: &PyObject, vm: &VirtualMachine) -> Option<PyObjectRef> {
    let is_own =
        object.downcastable::<PyFunction>() && object.get_attr("__builtins__", vm).ok()?.is(&vm.builtins.dict());
    is_own.then(|| object.get_attr("__globals__", vm).ok())?
}
