//! The lifter's prelude as a module of the VM, run when first needed.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use rustpython_vm::builtins::{PyBaseExceptionRef, PyDictRef, PyStr};
use rustpython_vm::scope::Scope;
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyResult, VirtualMachine, py_compile};

use crate::world::file_name;

pub const FILE: &str = "<pyp>";
/// Cargo does not know that `py_compile!` reads the files.
const _: &str = pyp_lifter::PRELUDE;

pub struct Prelude {
    /// The builtins as they were before any program could replace one.
    builtins: PyDictRef,
    by_name: FxHashMap<String, PyObjectRef>,
    module: OnceLock<PyDictRef>,
}

impl Prelude {
    pub fn new(vm: &VirtualMachine) -> Self {
        let (builtins, mut by_name) = (vm.ctx.new_dict(), FxHashMap::default());
        for (name, value) in vm.builtins.dict().items_vec() {
            builtins.set_item(&*name, value.clone(), vm).expect("a string is hashable");
            by_name.extend(name.downcast_ref::<PyStr>().map(|name| (name.to_string(), value)));
        }
        Self { builtins, by_name, module: OnceLock::new() }
    }

    /// Runs Python code, so it must come before a compilation and not during one.
    pub fn load(&self, vm: &VirtualMachine) -> Option<&PyDictRef> {
        if self.module.get().is_none() {
            let module = vm.ctx.new_dict();
            module.set_item("__builtins__", self.builtins.clone().into(), vm).ok()?;
            let abandoned = vm.new_function("abandoned", crate::consumers::is_abandoned);
            module.set_item("abandoned", abandoned.into(), vm).ok()?;
            let keep_result = vm.new_function("keep_result", pyp_stdlib_shims::keep_result);
            module.set_item("keep_result", keep_result.into(), vm).ok()?;
            // Compiling them here would take longer than compiling most loops.
            for code in [
                py_compile!(file = "../../lifter/src/prelude.py", module_name = "<pyp>"),
                py_compile!(file = "../../lifter/src/operators.py", module_name = "<pyp>"),
                py_compile!(file = "../../lifter/src/containers.py", module_name = "<pyp>"),
                py_compile!(file = "../../lifter/src/strings.py", module_name = "<pyp>"),
            ] {
                vm.run_code_obj(vm.ctx.new_code(code), Scope::new(None, module.clone())).ok()?;
            }
            let _ = self.module.set(module);
        }
        self.module.get()
    }

    pub fn get(&self, name: &str, vm: &VirtualMachine) -> Option<PyObjectRef> {
        self.builtin(name).or_else(|| self.load(vm)?.get_item_opt(name, vm).ok()?)
    }

    pub fn builtin(&self, name: &str) -> Option<PyObjectRef> {
        self.by_name.get(name).cloned()
    }

    pub fn has_builtins(&self, builtins: &PyObject) -> bool {
        self.builtins.is(builtins)
    }
}

/// Runs so many frames of the prelude, which must not count toward the recursion limit, since the builtin would not.
pub fn uncounted(frames: usize, vm: &VirtualMachine, work: impl FnOnce() -> PyResult) -> PyResult {
    let limit = vm.recursion_limit.get();
    vm.recursion_limit.set(limit + frames);
    let result = work();
    // Unless the program has set another.
    if vm.recursion_limit.get() == limit + frames {
        vm.recursion_limit.set(limit);
    }
    result.map_err(unlisted)
}

/// Removes the prelude's frames from the top of a traceback, since the builtins that they stand for have none.
pub fn unlisted(exception: PyBaseExceptionRef) -> PyBaseExceptionRef {
    while let Some(top) = exception.traceback().filter(|top| file_name(top.frame.iframe().code()) == FILE) {
        exception.set_traceback(top.next.lock().clone());
    }
    exception
}
