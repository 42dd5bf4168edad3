//! `concatenate` and `roll`, and the questions of whether arrays share memory.

use pyp_arrays::{Array, Axes, Order, broadcast_shapes, join_into, joined_shape, normalize_axis, room_to_join};
use pyp_ufuncs::{Casting, DType};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{PyResult, VirtualMachine};
use smallvec::{SmallVec, smallvec};

use crate::array::reshape::as_line;
use crate::convert::{as_index, sequence_items, to_common_arrays, warn_if_imaginary_is_lost};
use crate::dtype::relations::check_cast;
use crate::{
    Names, OrRaise, as_array, bind, bind_keeping_none, drop_nones, new_array, report, to_array, to_axis, to_casting,
    to_integers, to_isize, to_optional_dtype,
};

pub(crate) fn define(names: &mut Names) {
    names.function("concatenate", concatenate);
    names.function("roll", roll);
    names.function("shares_memory", |args, vm| share_memory("shares_memory", true, args, vm));
    names.function("may_share_memory", |args, vm| share_memory("may_share_memory", false, args, vm));
}

fn concatenate(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([parts], mut options) =
        bind_keeping_none("concatenate", ["arrays"], ["axis", "out", "*dtype", "casting"], args, vm)?;
    drop_nones(&mut options[1..], vm);
    let [axis, out, dtype, casting] = options;
    let (dtype, casting) = (to_optional_dtype(dtype, vm)?, to_casting(casting, Casting::SameKind, vm)?);
    let parts = sequence_items(&parts, vm)?;
    let parts = parts.ok_or_else(|| vm.new_type_error("The first input argument needs to be a sequence"))?;
    if parts.is_empty() {
        return Err(vm.new_value_error("need at least one array to concatenate"));
    }
    if out.is_some() && dtype.is_some() {
        let message = "concatenate() only takes `out` or `dtype` as an argument, but both were provided.";
        return Err(vm.new_type_error(message));
    }
    let given = out.as_ref().map(|out| as_array(out).ok_or_else(|| vm.new_type_error("'out' must be an array")));
    let given = given.transpose()?;
    let (mut arrays, dtype) = to_common_arrays(&parts, dtype.or(given.as_ref().map(|out| out.dtype)), vm)?;
    let flattens = axis.as_ref().is_some_and(|axis| vm.is_none(axis));
    if flattens {
        arrays = arrays.iter().map(|array| as_line(array, vm)).collect::<PyResult<_>>()?;
    } else if arrays[0].ndim() == 0 {
        return Err(vm.new_value_error("zero-dimensional arrays cannot be concatenated"));
    }
    let axis = axis.filter(|_| !flattens).map_or(Ok(0), |axis| to_axis(&axis, arrays[0].ndim(), vm))?;
    let shape = joined_shape(&arrays, axis).or_raise(vm)?;
    let target = match given {
        Some(given) if given.shape == shape => given,
        Some(given) => {
            return Err(vm.new_value_error(match (given.ndim() == shape.len(), flattens) {
                (false, false) => "Output array has wrong dimensionality",
                (true, false) => "Output array is the wrong shape",
                (false, true) => "Output array must be 1D",
                (true, true) => "Output array is the wrong size",
            }));
        }
        None => room_to_join(&arrays, &shape, dtype).or_raise(vm)?,
    };
    for array in arrays.iter().filter(|array| array.dtype != dtype) {
        check_cast(array.dtype, dtype, casting, false, vm)?;
        warn_if_imaginary_is_lost(array.dtype, dtype, vm)?;
    }
    report(join_into(&target, &arrays, axis).or_raise(vm)?, "cast", vm)?;
    Ok(out.unwrap_or_else(|| new_array(target, vm)))
}

fn roll(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([array, shifts], [axes]) = bind("roll", ["a", "shift"], ["axis"], args, vm)?;
    let array = to_array(&array, None, vm)?;
    let mut rolled = if axes.is_some() { array.clone() } else { as_line(&array, vm)? };
    let given = axes.as_ref().map_or(Ok(smallvec![0]), |axes| to_integers(axes, vm))?;
    let given =
        given.into_iter().map(|axis| normalize_axis(axis, rolled.ndim())).collect::<Result<Axes, _>>().or_raise(vm)?;
    let shifts: SmallVec<[isize; 4]> = match as_index(&shifts, vm) {
        Some(shift) => smallvec![shift],
        None => match to_array(&shifts, Some(DType::Int64), vm)? {
            shifts if shifts.ndim() > 1 => {
                return Err(vm.new_value_error("'shift' and 'axis' should be scalars or 1D sequences"));
            }
            shifts => shifts.packed(DType::Int64).or_raise(vm)?.as_slice().into(),
        },
    };
    let count = broadcast_shapes(&[&[shifts.len()], &[given.len()]]).map_err(|_| {
        vm.new_value_error(format!(
            "shape mismatch: objects cannot be broadcast to a single shape.  Mismatch is between arg 0 with shape \
             ({},) and arg 1 with shape ({},).",
            shifts.len(),
            given.len()
        ))
    })?[0];
    for (&shift, &axis) in shifts.iter().cycle().zip(given.iter().cycle()).take(count) {
        rolled = pyp_arrays::roll(&rolled, axis, shift).or_raise(vm)?;
    }
    if count == 0 {
        rolled = rolled.copy(Order::K).or_raise(vm)?;
    }
    Ok(new_array(rolled.reshaped_view(&array.shape).expect("it has this shape, or is one contiguous line"), vm))
}

/// `max_work=0` compares only the bounds. Any other amount gives the exact answer.
fn share_memory(name: &str, is_exact: bool, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([a, b], [work]) = bind(name, ["a", "b"], ["max_work"], args, vm)?;
    let (a, b): (Array, Array) = (to_array(&a, None, vm)?, to_array(&b, None, vm)?);
    let is_exact = work.map_or(Ok(is_exact), |work| to_isize(&work, vm).map(|work| work != 0))?;
    let may = !a.is_empty() && !b.is_empty() && a.may_overlap(&b);
    Ok(vm.new_pyobj(may && (!is_exact || pyp_arrays::share_memory(&a, &b).or_raise(vm)?)))
}
