//! Upstream passes `None` to a signal handler in place of the frame that was interrupted.
//!
//! Each handler written in Python is installed behind a relay that supplies the frame, and that `signal` never shows.

use rustpython_vm::builtins::PyModule;
use rustpython_vm::class::PyClassImpl;
use rustpython_vm::function::FuncArgs;
use rustpython_vm::types::Callable;
use rustpython_vm::{AsObject, Py, PyObjectRef, PyPayload, PyResult, VirtualMachine, pyclass};

use crate::patch;

pub(super) fn repair(vm: &VirtualMachine, signal: &Py<PyModule>) -> PyResult<()> {
    patch::function(vm, signal, "getsignal", |stock, args, vm| stock.call(args, vm).map(unwrap))?;
    patch::function(vm, signal, "signal", |stock, mut args, vm| {
        if let Some(handler) = args.args.get_mut(1)
            && handler.is_callable()
            && !handler.class().is(vm.ctx.types.builtin_function_or_method_type)
        {
            let class = Relay::make_static_type();
            *handler = Relay(handler.clone()).into_ref_with_type(vm, class)?.into();
        }
        stock.call(args, vm).map(unwrap)
    })
}

#[pyclass(name = "signal_relay", module = false)]
#[derive(Debug, PyPayload)]
struct Relay(PyObjectRef);

#[pyclass(with(Callable))]
impl Relay {}

impl Callable for Relay {
    type Args = FuncArgs;

    fn call(relay: &Py<Self>, mut args: FuncArgs, vm: &VirtualMachine) -> PyResult {
        if let Some(frame) = args.args.get_mut(1) {
            *frame = vm.new_pyobj(rustpython_vm::frame::current_thread_frame_materialize(vm));
        }
        relay.0.call(args, vm)
    }
}

fn unwrap(handler: PyObjectRef) -> PyObjectRef {
    handler.downcast::<Relay>().map_or_else(|own| own, |relay| relay.0.clone())
}
