//! Upstream ends the message of a `RecursionError` with a space.
//!
//! Making the exception cannot be intercepted, so the message is trimmed when it is first looked at.

use rustpython_vm::builtins::{PyBaseException, PyBaseExceptionRef, PyStr, PyStrRef, PyTupleRef};
use rustpython_vm::{AsObject, Context, PyObject, PyObjectRef, PyResult, VirtualMachine};

use crate::patch;

const MESSAGE: &str = "maximum recursion depth exceeded ";

pub(super) fn repair_types(ctx: &Context) {
    for name in ["__str__", "__reduce__"] {
        patch::method(ctx, ctx.exceptions.base_exception_type, name, |stock, args, vm| {
            args.args.first().map_or(Ok(()), |error| trim(error, vm))?;
            stock.call(args, vm)
        });
    }
    let class = ctx.exceptions.recursion_error;
    class.set_attr(ctx.intern_str("args"), ctx.new_static_getset("args", class, args, set_args).into());
    class.slots.repr.store(Some(repr));
    patch::follow_slots(ctx, class, &["__repr__"]);
}

fn trim(error: &PyObject, vm: &VirtualMachine) -> PyResult<()> {
    let own = error.downcast_ref::<PyBaseException>().filter(|_| error.class().is(vm.ctx.exceptions.recursion_error));
    if let Some(own) = own
        && let [message] = own.args().as_slice()
        && message.downcast_ref::<PyStr>().is_some_and(|text| text.as_bytes() == MESSAGE.as_bytes())
    {
        set_args(error.to_owned(), vm.new_tuple((MESSAGE.trim_end(),)).into(), vm)?;
    }
    Ok(())
}

fn args(error: PyBaseExceptionRef, vm: &VirtualMachine) -> PyResult<PyTupleRef> {
    trim(error.as_object(), vm).map(|()| error.args())
}

fn set_args(error: PyObjectRef, value: PyObjectRef, vm: &VirtualMachine) -> PyResult<()> {
    let stock = vm.ctx.exceptions.base_exception_type.get_attr(vm.ctx.intern_str("args")).expect("it has `args`");
    vm.call_method(&stock, "__set__", (error, value)).map(drop)
}

fn repr(error: &PyObject, vm: &VirtualMachine) -> PyResult<PyStrRef> {
    trim(error, vm)?;
    vm.ctx.exceptions.base_exception_type.slots.repr.load().expect("it has a repr")(error, vm)
}
