//! New arrays from chosen elements: `take`, `compress`, `repeat` and `choose`. Also finds and counts true elements.

use pyp_arrays::{Array, Error, Order, Stray, broadcast_shapes};
use pyp_ufuncs::{Casting, DType, Scalar};
use rustpython_vm::function::{FuncArgs, KwArgs};
use rustpython_vm::{PyObject, PyObjectRef, PyResult, VirtualMachine};

use crate::array::contents::deliver;
use crate::array::reshape::as_line;
use crate::convert::{sequence_items, to_array_safely, to_common_arrays, with_dtype};
use crate::{Names, OrRaise, bind, new_array, new_scalar, to_array, to_axis, to_flag, to_text};

pub(crate) fn define(names: &mut Names) {
    names.function_and_method("take", take);
    names.function("compress", |args, vm| {
        let ([condition, array], rest) = bind("compress", ["condition", "a"], ["axis", "out"], args, vm)?;
        compress(&array, &condition, rest, vm)
    });
    names.method("compress", |args, vm| {
        let ([array, condition], rest) = bind("compress", ["self", "condition"], ["axis", "out"], args, vm)?;
        compress(&array, &condition, rest, vm)
    });
    names.function_and_method("repeat", repeat);
    names.function("choose", choose);
    names.method("choose", |args, vm| choose(crate::array::reshape::gather_integers(args, vm), vm));
    names.function_and_method("nonzero", nonzero);
    names.function("count_nonzero", count_nonzero);
}

/// Python's floats are cut to integers, but an array of floats is refused.
pub(crate) fn to_positions(object: &PyObject, rule: Casting, vm: &VirtualMachine) -> PyResult<Array> {
    to_array_safely(object, DType::Int64, rule, vm)
}

pub(crate) fn to_stray(mode: Option<PyObjectRef>, vm: &VirtualMachine) -> PyResult<Stray> {
    let Some(mode) = mode else { return Ok(Stray::Raise) };
    match to_text(&mode, "clipmode", vm)?.as_str() {
        "raise" => Ok(Stray::Raise),
        "wrap" => Ok(Stray::Wrap),
        "clip" => Ok(Stray::Clip),
        other => Err(vm.new_value_error(format!("clipmode must be one of 'clip', 'raise', or 'wrap' (got '{other}')"))),
    }
}

/// With no axis, the array is flattened. One with no axes counts as having one.
pub(crate) fn along_axis(object: &PyObject, axis: Option<&PyObject>, vm: &VirtualMachine) -> PyResult<(Array, usize)> {
    let mut array = to_array(object, None, vm)?;
    if axis.is_none() || array.ndim() == 0 {
        array = as_line(&array, vm)?;
    }
    let axis = axis.map_or(Ok(0), |axis| to_axis(axis, array.ndim(), vm))?;
    Ok((array, axis))
}

fn take(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([array, positions], [axis, out, mode]) = bind("take", ["a", "indices"], ["axis", "out", "mode"], args, vm)?;
    let (stray, (array, axis)) = (to_stray(mode, vm)?, along_axis(&array, axis.as_deref(), vm)?);
    let taken = pyp_arrays::take(&array, &to_positions(&positions, Casting::SameKind, vm)?, axis, stray);
    deliver_taken(taken.or_raise(vm)?, out, vm)
}

fn deliver_taken(taken: Array, out: Option<PyObjectRef>, vm: &VirtualMachine) -> PyResult {
    deliver(taken, out, || Error::Value("output array does not match result of ndarray.take".into()), vm)
}

fn compress(array: &PyObject, condition: &PyObject, rest: [Option<PyObjectRef>; 2], vm: &VirtualMachine) -> PyResult {
    let (condition, [axis, out]) = (to_array(condition, None, vm)?, rest);
    if condition.ndim() != 1 {
        return Err(vm.new_value_error("condition must be a 1-d array"));
    }
    let (array, axis) = along_axis(array, axis.as_deref(), vm)?;
    let positions = pyp_arrays::nonzero(&condition).or_raise(vm)?.remove(0);
    deliver_taken(pyp_arrays::take(&array, &positions, axis, Stray::Raise).or_raise(vm)?, out, vm)
}

fn repeat(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([array, counts], [axis]) = bind("repeat", ["a", "repeats"], ["axis"], args, vm)?;
    let counts = to_positions(&counts, Casting::Safe, vm)?;
    if counts.ndim() > 1 {
        return Err(vm.new_value_error("object too deep for desired array"));
    }
    let (array, axis) = along_axis(&array, axis.as_deref(), vm)?;
    Ok(new_array(pyp_arrays::repeat(&array, &counts, axis).or_raise(vm)?, vm))
}

fn choose(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([selector, choices], [out, mode]) = bind("choose", ["a", "choices"], ["out", "mode"], args, vm)?;
    let choices = sequence_items(&choices, vm)?.ok_or_else(|| vm.new_type_error("the choices must be a sequence"))?;
    if choices.is_empty() {
        return Err(vm.new_value_error("0-length sequence."));
    }
    let (mut arrays, dtype) = to_common_arrays(&choices, None, vm)?;
    arrays = arrays.into_iter().map(|choice| with_dtype(choice, Some(dtype), vm)).collect::<PyResult<_>>()?;
    let selector = to_array(&selector, None, vm)?;
    crate::dtype::relations::check_cast(selector.dtype, DType::Int64, Casting::Safe, selector.ndim() == 0, vm)?;
    arrays.push(selector);
    let shape = broadcast_shapes(&arrays.iter().map(|array| &*array.shape).collect::<Vec<_>>())
        .map_err(|_| vm.new_value_error("shape mismatch: objects cannot be broadcast to a single shape."))?;
    let spread = arrays.iter().map(|array| array.broadcast_to(&shape)).collect::<Result<Vec<_>, _>>().or_raise(vm)?;
    let chosen = pyp_arrays::choose(&spread[choices.len()], &spread[..choices.len()], to_stray(mode, vm)?);
    deliver(chosen.or_raise(vm)?, out, || Error::Type("choose: invalid shape for output array.".into()), vm)
}

fn nonzero(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([array], []) = bind("nonzero", ["a"], [], args, vm)?;
    nonzero_positions(&to_array(&array, None, vm)?, vm)
}

/// A tuple with an array for each axis.
pub(crate) fn nonzero_positions(array: &Array, vm: &VirtualMachine) -> PyResult {
    if array.ndim() == 0 {
        let message = "Calling nonzero on 0d arrays is not allowed. Use np.atleast_1d(scalar).nonzero() instead.";
        return Err(vm.new_value_error(message));
    }
    let positions = pyp_arrays::nonzero(array).or_raise(vm)?;
    Ok(vm.ctx.new_tuple(positions.into_iter().map(|along| new_array(along, vm)).collect()).into())
}

fn count_nonzero(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([array], [axis, keep]) = bind("count_nonzero", ["a"], ["axis", "*keepdims"], args, vm)?;
    let (array, keep) = (to_array(&array, None, vm)?, to_flag(keep, false, vm)?);
    if axis.is_none() && !keep {
        return Ok(new_scalar(Scalar::int64(pyp_arrays::count_nonzero(&array).or_raise(vm)? as i64), vm));
    }
    let mask = if array.dtype == DType::Bool { array } else { array.astype(DType::Bool, Order::K).or_raise(vm)?.0 };
    let options: KwArgs = [("axis", vm.new_pyobj(axis)), ("keepdims", vm.new_pyobj(keep))].into_iter().collect();
    vm.call_method(&new_array(mask, vm), "sum", FuncArgs::from(options))
}
