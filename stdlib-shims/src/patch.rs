//! Replaces parts of the stock VM from outside: functions, methods and type slots.
//!
//! A replacement keeps the name, module, signature and docstring of what it replaces, and can call it.

use std::any::{Any, TypeId};

use parking_lot::Mutex;
use rustpython_vm::builtins::descriptor::PyMethodDescriptor;
use rustpython_vm::builtins::{PyModule, PyType};
use rustpython_vm::function::{Callee, FuncArgs, IntoFuncArgs, PyMethodDef};
use rustpython_vm::{Context, Py, PyResult, VirtualMachine};

/// The stock version of a function or method.
#[derive(Clone, Copy)]
pub struct Stock {
    def: &'static PyMethodDef,
    is_method: bool,
}

impl Stock {
    pub fn function(module: &Py<PyModule>, name: &str) -> Self {
        let def = module.def.and_then(|module| module.methods.iter().find(|def| def.name == name));
        Self { def: def.unwrap_or_else(|| panic!("RustPython has no function `{name}`")), is_method: false }
    }

    pub fn method(class: &Py<PyType>, name: &str, ctx: &Context) -> Self {
        let attribute = class.get_direct_attr(ctx.intern_str(name));
        let def = attribute.and_then(|found| found.downcast_ref::<PyMethodDescriptor>().map(|found| found.method));
        Self { def: def.unwrap_or_else(|| panic!("RustPython has no method `{name}`")), is_method: true }
    }

    pub(crate) fn name(self) -> &'static str {
        self.def.name
    }

    /// For a method, the first argument is the instance.
    pub fn call(self, args: impl IntoFuncArgs, vm: &VirtualMachine) -> PyResult {
        (self.def.func)(vm, args.into_args(vm), Callee::named(self.def.name).with_instance_arg(self.is_method))
    }

    fn wrapped(self, repair: impl Repair) -> &'static PyMethodDef {
        // A definition is never freed, so all interpreters share that of a repair which captures nothing.
        static SHARED: Mutex<Vec<((TypeId, usize), &PyMethodDef)>> = Mutex::new(Vec::new());
        let key = (size_of_val(&repair) == 0).then(|| (repair.type_id(), std::ptr::from_ref(self.def).addr()));
        let mut shared = SHARED.lock();
        if let Some(&(_, def)) = shared.iter().find(|(known, _)| Some(*known) == key) {
            return def;
        }
        let func = move |vm: &VirtualMachine, args: FuncArgs, _: Callee| repair(self, args, vm);
        let def = &*Box::leak(Box::new(PyMethodDef { func: Box::leak(Box::new(func)), ..self.def.clone() }));
        shared.extend(key.map(|key| (key, def)));
        def
    }
}

/// The body of a replacement.
pub trait Repair: Fn(Stock, FuncArgs, &VirtualMachine) -> PyResult + Send + Sync + 'static {}
impl<F: Fn(Stock, FuncArgs, &VirtualMachine) -> PyResult + Send + Sync + 'static> Repair for F {}

/// Replaces a function of a native module, in one interpreter.
pub fn function(vm: &VirtualMachine, module: &Py<PyModule>, name: &str, repair: impl Repair) -> PyResult<()> {
    set_function(vm, module, name, Stock::function(module, name).wrapped(repair))
}

/// The same for a function that may have been replaced already. What the replacement calls as stock is that one.
pub fn over_function(vm: &VirtualMachine, module: &Py<PyModule>, name: &str, repair: impl Repair) -> PyResult<()> {
    let present = module.dict().get_item(name, vm)?;
    let (def, _) = pyp_layout::method_def(&present, vm).unwrap_or_else(|| panic!("`{name}` is not a built-in"));
    set_function(vm, module, name, Stock { def, is_method: false }.wrapped(repair))
}

fn set_function(vm: &VirtualMachine, module: &Py<PyModule>, name: &str, def: &'static PyMethodDef) -> PyResult<()> {
    let function = def.to_function();
    let owner = module.name.expect("a native module has a name");
    let function = function.with_module(owner).with_module_object(module.to_owned().into());
    module.dict().set_item(vm.ctx.intern_str(name), function.into_ref(&vm.ctx).into(), vm)
}

/// Replaces a method of a built-in type. Types belong to the process, so this must be done only once.
pub fn method(ctx: &Context, class: &'static Py<PyType>, name: &str, repair: impl Repair) {
    let def = Stock::method(class, name, ctx).wrapped(repair);
    class.set_attr(ctx.intern_str(name), def.to_proper_method(class, ctx));
}

/// Makes special methods such as `__pow__` call the slots that a built-in type has now.
pub fn follow_slots(ctx: &Context, class: &'static Py<PyType>, names: &[&str]) {
    let before = class.attributes().interned_names(ctx);
    class.modified();
    for name in names {
        class.attributes().remove(ctx.intern_str(*name));
    }
    // This also wraps the slots that the type only inherits, which it must go on finding in its base.
    rustpython_vm::class::add_operators(class, ctx, &[]);
    for added in class.attributes().interned_names(ctx) {
        if !before.contains(&added) {
            class.attributes().remove(added);
        }
    }
}

/// A built-in type that the VM gives no other way to name. Such types are never freed.
pub(crate) fn class_in(
    vm: &VirtualMachine,
    module: &Py<PyModule>,
    name: &'static str,
) -> PyResult<&'static Py<PyType>> {
    let class: rustpython_vm::builtins::PyTypeRef = module.get_attr(name, vm)?.try_into_value(vm)?;
    Ok(Box::leak(Box::new(class)))
}
