//! `searchsorted`, `bincount` and `interp`.

use pyp_arrays::{Array, Order, Polyline, Sorting, Stray};
use pyp_ufuncs::{Casting, DType, Kind, promote};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{PyObject, PyObjectRef, PyResult, VirtualMachine};

use crate::convert::{to_array_safely, with_dtype};
use crate::dtype::relations::check_cast;
use crate::{Names, OrRaise, bind, new_array, new_result, to_array, to_element, to_isize, to_text};

pub(crate) fn define(names: &mut Names) {
    names.function_and_method("searchsorted", search_sorted);
    names.function("bincount", count_bins);
    names.function("interp", interpolate);
}

fn with_one_axis(array: Array, vm: &VirtualMachine) -> PyResult<Array> {
    match array.ndim() {
        0 => Err(vm.new_value_error("object of too small depth for desired array")),
        1 => Ok(array),
        _ => Err(vm.new_value_error("object too deep for desired array")),
    }
}

fn search_sorted(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([sorted, values], [side, sorter]) = bind("searchsorted", ["a", "v"], ["side", "sorter"], args, vm)?;
    let after_equals = match side.map(|side| to_text(&side, "search side", vm)).transpose()?.as_deref() {
        None | Some("left") => false,
        Some("right") => true,
        Some(side) => return Err(vm.new_value_error(format!("search side must be 'left' or 'right' (got '{side}')"))),
    };
    let (mut sorted, values) = (with_one_axis(to_array(&sorted, None, vm)?, vm)?, to_array(&values, None, vm)?);
    if let Some(sorter) = sorter {
        let sorter = with_one_axis(to_array(&sorter, None, vm)?, vm)?;
        if !sorter.dtype.is_integer() {
            return Err(vm.new_type_error("sorter must only contain integers"));
        } else if sorter.size() != sorted.size() {
            return Err(vm.new_value_error("sorter.size must equal a.size"));
        }
        let sorter = sorter.packed(DType::Int64).or_raise(vm)?;
        if sorter.as_slice::<u64>().iter().any(|&position| position as usize >= sorted.size()) {
            return Err(vm.new_value_error("Sorter index out of range."));
        }
        sorted = pyp_arrays::take(&sorted, &sorter, 0, Stray::Raise).or_raise(vm)?;
    }
    let dtype = Some(promote(sorted.dtype, values.dtype));
    let (sorted, values) = (with_dtype(sorted, dtype, vm)?, with_dtype(values, dtype, vm)?);
    Ok(new_result(pyp_arrays::search_sorted(&sorted, &values, after_equals).or_raise(vm)?, vm))
}

fn count_bins(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([given], [weights, least]) = bind("bincount", ["x"], ["weights", "minlength"], args, vm)?;
    let bins = with_one_axis(to_array(&given, None, vm)?, vm)?;
    let is_empty_list = bins.is_empty() && crate::as_array(&given).is_none();
    if !bins.dtype.is_integer() && !is_empty_list {
        check_cast(bins.dtype, DType::Int64, Casting::Safe, false, vm)?;
    }
    let least = usize::try_from(least.map_or(Ok(0), |least| to_isize(&least, vm))?);
    let least = least.map_err(|_| vm.new_value_error("'minlength' must not be negative"))?;
    let weights = weights.map(|weights| to_line(&weights, DType::Float64, vm)).transpose()?;
    if weights.as_ref().is_some_and(|weights| weights.size() != bins.size() && !bins.is_empty()) {
        return Err(vm.new_value_error("The weights and list don't have the same length."));
    }
    Ok(new_array(pyp_arrays::count_bins(&bins, weights.as_ref(), least).or_raise(vm)?, vm))
}

fn to_line(object: &PyObject, dtype: DType, vm: &VirtualMachine) -> PyResult<Array> {
    with_one_axis(to_array_safely(object, dtype, Casting::Safe, vm)?, vm)
}

fn interpolate(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([at, xs, ys], [mut left, mut right, period]) =
        bind("interp", ["x", "xp", "fp"], ["left", "right", "period"], args, vm)?;
    let ys = with_one_axis(to_array(&ys, None, vm)?, vm)?;
    let dtype = if ys.dtype.kind() == Kind::Complex { DType::Complex128 } else { DType::Float64 };
    let (mut xs, mut ys) = (to_line(&xs, DType::Float64, vm)?, with_dtype(ys, Some(dtype), vm)?);
    let mut at = to_array_safely(&at, DType::Float64, Casting::Safe, vm)?;
    if xs.size() != ys.size() {
        return Err(vm.new_value_error("fp and xp are not of the same length."));
    } else if xs.is_empty() && !at.is_empty() {
        return Err(vm.new_value_error("array of sample points is empty"));
    }
    if let Some(period) = period {
        let period = period.try_float(vm)?.to_f64().abs();
        if period == 0.0 {
            return Err(vm.new_value_error("period must be a non-zero value"));
        }
        (at, left, right) = (wrapped(&at, period).or_raise(vm)?, None, None);
        (xs, ys) = one_period(&xs, &ys, period).or_raise(vm)?;
    }
    let (at, xs) = (at.packed(DType::Float64).or_raise(vm)?, xs.packed(DType::Float64).or_raise(vm)?);
    let mut result = Array::unfilled(&at.shape, dtype).or_raise(vm)?;
    let parts: Vec<Array> = [Some(ys.real_part()), ys.imaginary_part()].into_iter().flatten().collect();
    for (nth, part) in parts.iter().enumerate().filter(|_| !at.is_empty()) {
        let part = part.packed(DType::Float64).or_raise(vm)?;
        let beyond = |given: &Option<PyObjectRef>, end: usize| match given {
            Some(value) => to_element(value, dtype, vm).map(|value| f64::from_bits(value.words[nth])),
            None => Ok(part.as_slice()[end]),
        };
        let (left, right) = (beyond(&left, 0)?, beyond(&right, part.size() - 1)?);
        let line = Polyline { xs: xs.as_slice(), ys: part.as_slice(), left, right, by_inverse: parts.len() > 1 };
        let mut near = 0;
        for (value, &x) in result.as_mut_slice().chunks_exact_mut(parts.len()).zip(at.as_slice()) {
            value[nth] = if nth == 1 && f64::is_nan(x) && part.size() > 1 { 0.0 } else { line.at(x, &mut near) };
        }
    }
    Ok(new_result(result, vm))
}

fn wrapped(xs: &Array, period: f64) -> pyp_arrays::Result<Array> {
    let mut xs = xs.copy(Order::C)?;
    xs.as_mut_slice::<f64>().iter_mut().for_each(|x| *x = x.rem_euclid(period) + 0.0);
    Ok(xs)
}

/// The points in order within one period, and the nearest one on each side of it.
fn one_period(xs: &Array, ys: &Array, period: f64) -> pyp_arrays::Result<(Array, Array)> {
    let xs = wrapped(xs, period)?;
    let order = pyp_arrays::sorted_positions(std::slice::from_ref(&xs), 0, Sorting::default())?;
    let order = order.as_slice::<i64>();
    let (Some(&first), Some(&last)) = (order.first(), order.last()) else { return Ok((xs, ys.clone())) };
    let around = Array::from_slice(&[order.len() + 2], DType::Int64, &[&[last], order, &[first]].concat())?;
    let mut xs = pyp_arrays::take(&xs, &around, 0, Stray::Raise)?;
    xs.as_mut_slice::<f64>()[0] -= period;
    xs.as_mut_slice::<f64>()[order.len() + 1] += period;
    Ok((xs, pyp_arrays::take(ys, &around, 0, Stray::Raise)?))
}
