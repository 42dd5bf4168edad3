//! When a class lacks an attribute, upstream's `hasattr` and `getattr` with a default make an exception and drop it.

use pyp_stdlib_shims::patch;
use rustpython_vm::builtins::{PyStr, PyType};
use rustpython_vm::{PyObject, PyResult, VirtualMachine};

use crate::positional;

pub(crate) fn install(vm: &VirtualMachine) -> PyResult<()> {
    patch::function(vm, &vm.builtins, "getattr", |stock, args, vm| match positional(&args) {
        [class, name, default] if lacks(class, name, vm) => Ok(default.clone()),
        _ => stock.call(args, vm),
    })?;
    patch::function(vm, &vm.builtins, "hasattr", |stock, args, vm| match positional(&args) {
        [class, name] if lacks(class, name, vm) => Ok(vm.new_pyobj(false)),
        _ => stock.call(args, vm),
    })
}

/// Only for a class with no metaclass of its own, which could have `__getattr__`.
fn lacks(class: &PyObject, name: &PyObject, vm: &VirtualMachine) -> bool {
    if let Some(class) = class.downcast_ref_if_exact::<PyType>(vm)
        && let Some(name) = name.downcast_ref_if_exact::<PyStr>(vm)
        && let Some(name) = vm.ctx.interned_str(name)
    {
        return class.get_attr(name).is_none() && vm.ctx.types.type_type.get_attr(name).is_none();
    }
    false
}
