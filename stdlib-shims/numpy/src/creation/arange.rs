//! `arange`. Its length and second value come from the arithmetic of the arguments' own types, as in NumPy.

use pyp_arrays::{Array, continue_steps};
use pyp_ufuncs::{DType, Kind, Scalar, promote};
use rustpython_vm::builtins::PyComplex;
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{PyObject, PyObjectRef, PyResult, VirtualMachine};

use crate::convert::{as_element, as_index};
use crate::{Names, OrRaise, bind, check_placement, new_array, to_array, to_element, to_optional_dtype};

pub(crate) fn define(names: &mut Names) {
    names.function("arange", arange);
}

fn arange(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let has_positional = !args.args.is_empty();
    let ([], [start, stop, step, dtype, device, like]) =
        bind("arange", [], ["start", "stop", "step", "dtype", "*device", "like"], args, vm)?;
    check_placement(device, like, vm)?;
    let (start, stop) = match (start, stop) {
        (start, Some(stop)) => (start.unwrap_or_else(|| vm.new_pyobj(0)), stop),
        (Some(stop), None) if has_positional => (vm.new_pyobj(0), stop),
        _ => return Err(vm.new_type_error("arange() requires stop to be specified.")),
    };
    let step = step.unwrap_or_else(|| vm.new_pyobj(1));
    let dtype = match to_optional_dtype(dtype, vm)? {
        Some(dtype) => dtype,
        None => [&start, &stop, &step].into_iter().try_fold(DType::Int64, |dtype, bound| {
            let own =
                as_element(bound, None, vm).map_or_else(|| Ok(to_array(bound, None, vm)?.dtype), |it| Ok(it.dtype));
            own.map(|own| if own == dtype { dtype } else { promote(dtype, own) })
        })?,
    };
    let len = length(&start, &stop, &step, dtype, vm)?;
    if len == 0 {
        return Ok(new_array(Array::zeros(&[0], dtype).or_raise(vm)?, vm));
    }
    if dtype == DType::Bool && len > 2 {
        return Err(vm.new_type_error("arange() is only supported for booleans when the result has at most length 2."));
    }
    let first = to_element(&start, dtype, vm)?;
    let second: Scalar = if len > 1 { to_element(&*vm._add(&start, &step)?, dtype, vm)? } else { first };
    Ok(new_array(continue_steps(first, second, len).or_raise(vm)?, vm))
}

fn length(start: &PyObject, stop: &PyObject, step: &PyObjectRef, dtype: DType, vm: &VirtualMachine) -> PyResult<usize> {
    let span = vm._sub(stop, start)?;
    if let (Some(span), Some(1)) = (as_index(&span, vm), as_index(step, vm)) {
        return Ok(span.max(0) as usize);
    }
    let steps = vm._truediv(&span, step)?;
    let round_up = |steps: f64| match steps.ceil() {
        steps if steps.is_nan() => Err(vm.new_value_error("arange: cannot compute length")),
        steps if steps.abs() >= isize::MAX as f64 => Err(vm.new_value_error("Maximum allowed size exceeded")),
        steps => Ok(steps as usize),
    };
    if let Some(steps) = steps.downcast_ref::<PyComplex>().filter(|_| dtype.kind() == Kind::Complex) {
        return Ok(round_up(steps.as_complex().re)?.min(round_up(steps.as_complex().im)?));
    }
    match steps.try_float(vm)?.to_f64() {
        // A step so large that the quotient underflows still leaves room for the start.
        steps if steps == 0.0 && span.is_true(vm)? => Ok(usize::from(steps.is_sign_positive())),
        steps => round_up(steps),
    }
}
