//! What works along one axis: running totals, `reduceat`, the places of extremes, and `trace`.

use pyp_arrays::{Array, Input, Order, accumulate, arg_extreme, assign, check_slice_starts, normalize_axis, reduceat};
use pyp_ufuncs::{Casting, DType, Ufunc};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{AsObject, PyObject, PyResult, VirtualMachine};

use super::{
    Argument, Request, check_binary, given, loop_dtype, out_of_tuple, reduced_axes, to_out, to_requested, wrap,
};
use crate::dtype::relations::check_cast;
use crate::{
    Names, OrRaise, as_array, axis_error, bind, bind_keeping_none, report, to_array, to_axis, to_flag, to_isize,
};

pub(super) fn define(names: &mut Names) {
    names.function_and_method("cumsum", |args, vm| running("cumsum", Ufunc::Add, args, vm));
    names.function_and_method("cumprod", |args, vm| running("cumprod", Ufunc::Multiply, args, vm));
    names.function_and_method("argmax", |args, vm| place("argmax", true, args, vm));
    names.function_and_method("argmin", |args, vm| place("argmin", false, args, vm));
    names.function_and_method("trace", trace);
}

pub(crate) fn ufunc_accumulate(ufunc: Ufunc, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    check_binary(ufunc, "accumulate", vm)?;
    let ([array], [axis, dtype, out]) = bind_keeping_none("accumulate", ["array"], ["axis", "dtype", "out"], args, vm)?;
    let array = to_array(&array, None, vm)?;
    let axis = only_axis("accumulate", &axis, &array, vm)?;
    running_totals(ufunc, &array, axis, &dtype, method_out(out, vm), vm)
}

pub(crate) fn ufunc_reduceat(ufunc: Ufunc, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    check_binary(ufunc, "reduceat", vm)?;
    let ([array, indices], [axis, dtype, out]) =
        bind_keeping_none("reduceat", ["array", "indices"], ["axis", "dtype", "out"], args, vm)?;
    let (indices, array, out) = (to_indices(&indices, vm)?, to_array(&array, None, vm)?, method_out(out, vm));
    let (axis, target) = (only_axis("reduceat", &axis, &array, vm)?, to_out(&out, vm)?);
    check_slice_starts(ufunc, &indices, array.shape[axis]).or_raise(vm)?;
    let dtype = loop_dtype(ufunc, array.dtype, to_requested(&dtype, vm)?, target.as_ref(), vm)?;
    let (result, faults) = reduceat(&array, ufunc, dtype, &indices, axis).or_raise(vm)?;
    deliver(&result, target.as_ref(), "provided out is the wrong size for the reduction.", vm)?;
    report(faults, "reduceat", vm)?;
    Ok(wrap(result, out, vm))
}

fn running(name: &str, ufunc: Ufunc, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([a], [axis, dtype, out]) = bind(name, ["a"], ["axis", "dtype", "out"], args, vm)?;
    let mut array = to_array(&a, None, vm)?;
    if (axis.is_none() || array.ndim() == 0) && array.ndim() != 1 {
        let flat = [array.size()];
        let packed = if array.is_c_contiguous() { array } else { array.copy(Order::C).or_raise(vm)? };
        array = packed.reshaped_view(&flat).expect("it is contiguous");
    }
    let axis = axis.map_or(Ok(0), |axis| to_axis(&axis, array.ndim(), vm))?;
    running_totals(ufunc, &array, axis, &dtype, out, vm)
}

fn running_totals(
    ufunc: Ufunc,
    array: &Array,
    axis: usize,
    dtype: &Argument,
    out: Argument,
    vm: &VirtualMachine,
) -> PyResult {
    let target = to_out(&out, vm)?;
    let dtype = loop_dtype(ufunc, array.dtype, to_requested(dtype, vm)?, target.as_ref(), vm)?;
    let (result, faults) = accumulate(array, ufunc, dtype, axis).or_raise(vm)?;
    deliver(&result, target.as_ref(), "provided out is the wrong size for the accumulation.", vm)?;
    report(faults, "accumulate", vm)?;
    Ok(wrap(result, out, vm))
}

fn place(name: &str, greatest: bool, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([a], [axis, out, keepdims]) = bind(name, ["a"], ["axis", "out", "*keepdims"], args, vm)?;
    let (array, target) = (to_array(&a, None, vm)?, to_out(&out, vm)?);
    let axis = axis.map(|axis| to_axis(&axis, array.ndim().max(1), vm)).transpose()?.filter(|_| array.ndim() > 0);
    let mut result = arg_extreme(&array, axis, greatest).or_raise(vm)?;
    if to_flag(keepdims, false, vm)? {
        let dropped = axis.map_or(0..array.ndim(), |axis| axis..axis + 1);
        result = dropped.fold(result, |result, axis| result.with_new_axis(axis));
    }
    if let Some(target) = target.as_ref().filter(|target| target.shape == result.shape) {
        check_cast(target.dtype, DType::Int64, Casting::Safe, target.ndim() == 0, vm)?;
    }
    let misfit = if greatest {
        "output array does not match result of np.argmax."
    } else {
        "output array does not match result of np.argmin."
    };
    deliver(&result, target.as_ref(), misfit, vm)?;
    report(Default::default(), name, vm)?;
    Ok(wrap(result, out, vm))
}

fn trace(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let optional = ["offset", "axis1", "axis2", "dtype", "out"];
    let ([a], [offset, rows, columns, dtype, out]) = bind("trace", ["a"], optional, args, vm)?;
    let array = to_array(&a, None, vm)?;
    if array.ndim() < 2 {
        return Err(vm.new_value_error("diag requires an array of at least two dimensions"));
    }
    let integer = |argument: Argument, default| argument.map_or(Ok(default), |it| to_isize(&it, vm));
    let axis =
        |axis, name| normalize_axis(axis, array.ndim()).map_err(|_| axis_error(axis, array.ndim(), Some(name), vm));
    let (rows, columns) = (axis(integer(rows, 0)?, "axis1")?, axis(integer(columns, 1)?, "axis2")?);
    if rows == columns {
        return Err(vm.new_value_error("axis1 and axis2 cannot be the same"));
    }
    let request = Request { axis: Some(vm.new_pyobj(-1)), dtype, out, ..Request::default() };
    let result = request.run(Ufunc::Add, &array.diagonal(integer(offset, 0)?, rows, columns), vm)?;
    Ok(wrap(result, request.out, vm))
}

fn only_axis(method: &str, axis: &Argument, array: &Array, vm: &VirtualMachine) -> PyResult<usize> {
    let axes = axis.as_ref().map(|_| reduced_axes(given(axis, vm), array, vm)).transpose()?;
    match axes.as_deref() {
        _ if array.ndim() == 0 => Err(vm.new_type_error(format!("cannot {method} on a scalar"))),
        None => Ok(0),
        Some(&[axis]) => Ok(axis),
        Some(_) => Err(vm.new_value_error(format!("{method} does not allow multiple axes"))),
    }
}

/// These results always have an axis, so `out=...` changes nothing.
fn method_out(out: Argument, vm: &VirtualMachine) -> Argument {
    out.map(out_of_tuple).filter(|out| !out.is(&vm.ctx.ellipsis))
}

fn to_indices(indices: &PyObject, vm: &VirtualMachine) -> PyResult<Vec<i64>> {
    as_array(indices).map_or(Ok(()), |given| check_cast(given.dtype, DType::Int64, Casting::Safe, false, vm))?;
    let indices = to_array(indices, Some(DType::Int64), vm)?.copy(Order::C).or_raise(vm)?;
    match indices.ndim() {
        0 => Err(vm.new_value_error("object of too small depth for desired array")),
        // SAFETY: a copy is aligned and has no gaps.
        1 => Ok(unsafe { std::slice::from_raw_parts(indices.to_read().cast(), indices.size()) }.to_vec()),
        _ => Err(vm.new_value_error("object too deep for desired array")),
    }
}

/// `misfit` is the complaint if the shapes differ.
fn deliver(result: &Array, target: Option<&Array>, misfit: &str, vm: &VirtualMachine) -> PyResult<()> {
    match target {
        Some(target) if target.shape != result.shape => Err(vm.new_value_error(misfit.to_owned())),
        Some(target) => report(assign(target, Input::Array(result)).or_raise(vm)?, "cast", vm),
        None => Ok(()),
    }
}
