//! `__array_ufunc__`, by which another class takes over the ufuncs that are given one of its instances.

use pyp_ufuncs::Ufunc;
use rustpython_vm::builtins::PyTuple;
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyResult, VirtualMachine};

use super::new_ufunc;

/// Only classes written in Python have one.
pub(super) fn method(object: &PyObject, vm: &VirtualMachine) -> Option<PyObjectRef> {
    object.class().heaptype_ext.as_ref()?;
    object.class().get_attr(vm.ctx.intern_str("__array_ufunc__"))
}

/// The result of the first override that gives one, or `None` if no argument has any.
pub(super) fn try_them(ufunc: Ufunc, how: &str, args: &FuncArgs, vm: &VirtualMachine) -> PyResult<Option<PyObjectRef>> {
    let outs = args
        .kwargs
        .get("out")
        .map_or(&[][..], |out| out.downcast_ref::<PyTuple>().map_or(std::slice::from_ref(out), |outs| outs.as_slice()));
    let mut declined = false;
    for (object, method) in args.args.iter().chain(outs).filter_map(|it| Some((it, method(it, vm)?))) {
        if vm.is_none(&method) {
            let class = object.class().name().to_string();
            return Err(vm.new_type_error(format!("operand '{class}' does not support ufuncs (__array_ufunc__=None)")));
        }
        let mut passed = args.clone();
        let positional = if how == "__call__" { passed.args.split_off(ufunc.nin()) } else { Vec::new() };
        if !positional.is_empty() || !outs.is_empty() {
            passed.kwargs.insert("out".into(), vm.ctx.new_tuple([&positional, outs].concat()).into());
        }
        passed.args.splice(..0, [object.clone(), new_ufunc(ufunc), vm.new_pyobj(how)]);
        let result = method.call(passed, vm)?;
        if !result.is(&vm.ctx.not_implemented) {
            return Ok(Some(result));
        }
        declined = true;
    }
    if declined {
        return Err(
            vm.new_type_error(format!("operand type(s) all returned NotImplemented from __array_ufunc__ for {ufunc}"))
        );
    }
    Ok(None)
}
