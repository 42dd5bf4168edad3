//! The context that operators use. It is in a context variable, so each thread and task has its own.

use std::sync::OnceLock;

use rustpython_vm::class::PyClassImpl;
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{Py, PyObject, PyObjectRef, PyPayload, PyRef, PyResult, Traverse, VirtualMachine, pyclass};

use crate::context::{PyContext, SETTINGS};
use crate::module::{Names, member};

/// One for the process, since its values are in each VM's own `contextvars.Context`.
static VARIABLE: OnceLock<PyObjectRef> = OnceLock::new();

/// What `localcontext` gives.
#[pyclass(name = "ContextManager", module = "decimal", traverse)]
#[derive(Debug, PyPayload)]
struct Manager {
    inside: PyRef<PyContext>,
    outside: PyRef<PyContext>,
}

#[pyclass(flags(DISALLOW_INSTANTIATION))]
impl Manager {
    #[pymethod]
    fn __enter__(zelf: &Py<Self>, vm: &VirtualMachine) -> PyResult<PyRef<PyContext>> {
        install(zelf.inside.clone(), vm)
    }

    #[pymethod]
    fn __exit__(zelf: &Py<Self>, _exception: FuncArgs, vm: &VirtualMachine) -> PyResult<()> {
        set(&zelf.outside, vm)
    }
}

#[inline]
pub(crate) fn current(vm: &VirtualMachine) -> PyResult<PyRef<PyContext>> {
    // `ContextVar.get` is slower, and its cache takes a new thread's variables for a dead one's at the same address.
    let found = vm.context_stack.borrow().last().map(|variables| variables.try_mapping(vm)?.subscript(variable(), vm));
    match found.and_then(|found| found.ok()?.downcast().ok()) {
        Some(context) => Ok(context),
        None => install(PyContext::from_default(vm)?.without_flags().into_ref(&vm.ctx), vm),
    }
}

/// The value of a parameter `context=None`.
#[inline]
pub(crate) fn given_or_current(context: Option<&PyObject>, vm: &VirtualMachine) -> PyResult<PyRef<PyContext>> {
    given(context, vm)?.map_or_else(|| current(vm), |context| Ok(context.to_owned()))
}

#[inline]
pub(crate) fn given<'a>(context: Option<&'a PyObject>, vm: &VirtualMachine) -> PyResult<Option<&'a Py<PyContext>>> {
    let check = |context: &'a PyObject| {
        context.downcast_ref().ok_or_else(|| vm.new_type_error("optional argument must be a context"))
    };
    context.filter(|context| !vm.is_none(context)).map(check).transpose()
}

pub(crate) fn prepare(vm: &VirtualMachine) -> PyResult<()> {
    let variable = member("_contextvars", "ContextVar", vm)?.call(("current_context",), vm)?;
    VARIABLE.get_or_init(|| variable).make_immortal();
    Ok(())
}

pub(crate) fn define(names: &mut Names) {
    _ = Manager::make_static_type();
    names.function("getcontext()", |given, vm| given.none(vm).and_then(|()| Ok(current(vm)?.into())));
    names.function("setcontext(context, /)", |given, vm| {
        let context = given.one(vm)?.downcast_ref().ok_or_else(|| vm.new_type_error("argument must be a context"))?;
        set(context, vm).map(|()| vm.ctx.none())
    });
    names.function("localcontext(ctx=None, **kwargs)", |given, vm| {
        let names: [&str; 9] = std::array::from_fn(|at| if at == 0 { "ctx" } else { SETTINGS[at - 1] });
        let [context, settings @ ..] = given.named::<9>(&names, 0, vm)?;
        let inside = given_or_current(context, vm)?.copy();
        inside.adopt(&settings, vm)?;
        Ok(Manager { inside: inside.into_ref(&vm.ctx), outside: current(vm)? }.into_pyobject(vm))
    });
}

/// A ready-made context is copied, so that arithmetic does not change it.
fn set(context: &Py<PyContext>, vm: &VirtualMachine) -> PyResult<()> {
    let context =
        if context.is_template { context.copy().without_flags().into_ref(&vm.ctx) } else { context.to_owned() };
    install(context, vm).map(drop)
}

fn install(context: PyRef<PyContext>, vm: &VirtualMachine) -> PyResult<PyRef<PyContext>> {
    vm.call_method(variable(), "set", (context.clone(),))?;
    Ok(context)
}

fn variable() -> &'static PyObjectRef {
    VARIABLE.get().expect("the module is loaded")
}
