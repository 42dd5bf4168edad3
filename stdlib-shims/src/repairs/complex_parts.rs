//! Upstream's `complex(real, imag)` does not warn of a part that is itself complex. It also parses `real="1"`, and calls
//! the `__complex__` of `imag`.

use std::sync::OnceLock;

use rustpython_vm::builtins::{PyComplex, PyTypeRef};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::stdlib::_warnings::warn;
use rustpython_vm::{AsObject, Context, PyObject, PyObjectRef, PyResult, VirtualMachine};

static STOCK_NEW: OnceLock<fn(PyTypeRef, FuncArgs, &VirtualMachine) -> PyResult> = OnceLock::new();

pub(super) fn repair_types(ctx: &Context) {
    STOCK_NEW.get_or_init(|| ctx.types.complex_type.slots.new.swap(Some(new)).expect("it has a constructor"));
}

fn new(class: PyTypeRef, mut args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let is_plain =
        |part: &PyObjectRef| part.class().is(vm.ctx.types.float_type) || part.class().is(vm.ctx.types.int_type);
    // One argument without a name is converted as a whole.
    if !args.kwargs.is_empty() || args.args.len() == 2 && !args.args.iter().all(is_plain) {
        for (place, name) in ["real", "imag"].into_iter().enumerate() {
            if let Some(part) = args.args.get_mut(place) {
                *part = checked(part, name, vm)?;
            } else if let Some(part) = args.kwargs.get(name) {
                let part = checked(part, name, vm)?;
                args.kwargs.insert(name.into(), part);
            }
        }
    }
    STOCK_NEW.wait()(class, args, vm)
}

/// The part as an exact float or complex number.
fn checked(part: &PyObject, name: &str, vm: &VirtualMachine) -> PyResult {
    let complaint = || format!("complex() argument '{name}' must be a real number, not {}", part.class().name());
    let slots = &part.class().slots.as_number;
    let is_real = slots.float.load().is_some() || slots.index.load().is_some();
    let (value, is_complex) = match part.downcast_ref::<PyComplex>() {
        _ if name == "real" => part.to_owned().try_complex(vm)?.ok_or_else(|| vm.new_type_error(complaint()))?,
        Some(complex) => (complex.as_complex(), true),
        None if is_real => (part.try_float(vm)?.to_f64().into(), false),
        None => return Err(vm.new_type_error(complaint())),
    };
    if is_complex && (name == "imag" || !is_real) {
        warn(vm.ctx.exceptions.deprecation_warning, complaint(), 1, vm)?;
    }
    Ok(if is_complex { vm.new_pyobj(value) } else { vm.new_pyobj(value.re) })
}
