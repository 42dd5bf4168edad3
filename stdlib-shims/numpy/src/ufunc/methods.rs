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
use crate::{Names, OrRaise, as_array, to_array};

pub(super) fn define(names: &mut Names, class: Class) {
    names.method_of(class, "outer", |args, vm| dispatch("outer", outer, args, vm));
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
