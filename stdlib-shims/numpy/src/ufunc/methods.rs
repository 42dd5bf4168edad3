//! The methods of a ufunc. The bodies of those that reduce are with the other reductions.

use pyp_arrays::{Array, MAX_AXES, Order};
use pyp_ufuncs::{Casting, Ufunc};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{PyResult, VirtualMachine};

use super::argument::Argument;
use super::run::{check_cast, resolve, run};
use super::{call, overrides, own};
use crate::errstate::report;
use crate::module::Class;
use crate::reductions::{ufunc_accumulate, ufunc_reduce, ufunc_reduceat};
use crate::{Names, OrRaise, as_array, to_array};

pub(super) fn define(names: &mut Names, class: Class) {
    names.method_of(class, "reduce", |args, vm| dispatch("reduce", ufunc_reduce, args, vm));
    names.method_of(class, "accumulate", |args, vm| dispatch("accumulate", ufunc_accumulate, args, vm));
    names.method_of(class, "reduceat", |args, vm| dispatch("reduceat", ufunc_reduceat, args, vm));
    names.method_of(class, "outer", |args, vm| dispatch("outer", outer, args, vm));
    names.method_of(class, "at", |args, vm| dispatch("at", at, args, vm));
}

fn dispatch(
    name: &str,
    body: fn(Ufunc, FuncArgs, &VirtualMachine) -> PyResult,
    mut args: FuncArgs,
    vm: &VirtualMachine,
) -> PyResult {
    let ufunc = own(&args.args.remove(0));
    overrides::try_them(ufunc, name, &args, vm)?.map_or_else(|| body(ufunc, args, vm), Ok)
}

fn outer(ufunc: Ufunc, mut args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    if ufunc.nin() != 2 {
        return Err(vm.new_value_error("outer product only supported for binary functions"));
    }
    let [a, b] = &std::mem::take(&mut args.args)[..] else {
        return Err(vm.new_type_error("exactly two arguments expected"));
    };
    let (a, b) = (to_array(a, None, vm)?, to_array(b, None, vm)?);
    let ndim = a.ndim() + b.ndim();
    if ndim > MAX_AXES {
        let message = format!(
            "maximum supported dimension for an ndarray is {MAX_AXES}, but `{ufunc}.outer()` result would have {ndim}."
        );
        return Err(vm.new_value_error(message));
    }
    let arguments = [(a.ndim()..ndim).fold(a, |a, axis| a.with_new_axis(axis)), b].map(Argument::Array);
    run(ufunc, &arguments, &call::options(ufunc, &arguments, &[], args, vm)?, vm)
}

fn at(ufunc: Ufunc, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    if !args.kwargs.is_empty() {
        return Err(vm.new_type_error("ufunc.at() takes no keyword arguments"));
    }
    let (target, index, values) = match (&args.args[..], ufunc.nin()) {
        _ if ufunc.nout() > 1 => return Err(vm.new_value_error("Only single output ufuncs supported at this time")),
        ([_, _], 2) => return Err(vm.new_value_error("second operand needed for ufunc")),
        ([_, _, _], 1) => return Err(vm.new_value_error("second operand provided when ufunc is unary")),
        ([target, index, values @ ..], _) if values.len() < 2 => (target, index, values.first()),
        (given, _) => return Err(vm.new_type_error(format!("at() takes 2 or 3 arguments ({} given)", given.len()))),
    };
    let target = as_array(target).ok_or_else(|| vm.new_type_error("first operand must be array"))?;
    let values = values.map(|values| to_array(values, None, vm)).transpose()?;
    let (shape, offsets) = crate::array::index::selected_offsets(&target, index, vm)?;
    let arguments: Vec<_> = [&target].into_iter().chain(&values).cloned().map(Argument::Array).collect();
    let signature = resolve(ufunc, &arguments, None, vm)?;
    check_cast(format_args!("'{ufunc}' output"), signature.outputs[0], target.dtype, Casting::Unsafe, vm)?;
    let spread = |values: Array| {
        let refusal = |_| vm.new_value_error("array is not broadcastable to correct shape");
        let spread = values.broadcast_to(&shape).map_err(refusal)?;
        // A copy, since the values may be part of the target.
        if values.size() == 1 { values } else { spread }.copy(Order::C).or_raise(vm)
    };
    let values = values.map(spread).transpose()?;
    let faults = pyp_arrays::at(&target, ufunc, &signature, &offsets, values.as_ref()).or_raise(vm)?;
    report(faults, "at", vm)?;
    Ok(vm.ctx.none())
}
