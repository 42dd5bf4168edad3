//! The transform along one axis, from which `numpy.fft` makes the others.

use pyp_arrays::{Array, Input, Order, assign};
use pyp_numerics::fourier::{self, Transform};
use pyp_ufuncs::{DType, Kind};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{PyResult, VirtualMachine};

use crate::convert::cast_into;
use crate::{Names, OrRaise, bind, new_array, to_array, to_axis, to_isize};

pub(super) fn define(names: &mut Names) {
    names.function("_transform", transform);
}

/// `n` is the length of the whole sequence. `real` says that the input of a forward transform, or the output of an
/// inverse one, is real.
fn transform(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([a, n, axis, inverse, real, factor], []) =
        bind("_transform", ["a", "n", "axis", "inverse", "real", "factor"], [], args, vm)?;
    let (a, n, factor) = (to_array(&a, None, vm)?, to_isize(&n, vm)?, factor.try_float(vm)?.to_f64());
    let (axis, last) = (to_axis(&axis, a.ndim(), vm)?, a.ndim() - 1);
    let Some(n) = usize::try_from(n).ok().filter(|&n| n > 0) else {
        return Err(vm.new_value_error(format!("Invalid number of FFT data points ({n}) specified.")));
    };
    let (kind, taken, given) = match (inverse.is_true(vm)?, real.is_true(vm)?) {
        (false, false) => (Transform::Forward, n, n),
        (true, false) => (Transform::Inverse, n, n),
        (false, true) => (Transform::FromReal, n, n / 2 + 1),
        (true, true) => (Transform::ToReal, n / 2 + 1, n),
    };
    if kind == Transform::FromReal && a.dtype.kind() == Kind::Complex {
        return Err(vm.new_type_error(format!("a real transform cannot take an array of {}", a.dtype)));
    }
    let dtype = match (kind, a.dtype.part()) {
        (Transform::ToReal, narrow @ (DType::Float16 | DType::Float32)) => narrow,
        (Transform::ToReal, _) => DType::Float64,
        (_, DType::Float16 | DType::Float32) => DType::Complex64,
        _ => DType::Complex128,
    };

    let source = a.with_axis_moved(axis, last).sliced(last, 0, taken.min(a.shape[axis]), 1);
    let mut shape = source.shape.clone();
    shape[last] = n;
    let allocate = if source.shape[last] < taken { Array::zeros } else { Array::unfilled };
    let mut work = allocate(&shape, DType::Complex128).or_raise(vm)?;
    assign(&work.sliced(last, 0, source.shape[last], 1), Input::Array(&source)).or_raise(vm)?;
    fourier::transform(work.as_mut_slice(), n, kind, factor);

    let found = work.sliced(last, 0, given, 1).with_axis_moved(last, axis);
    let (found, order) = (if kind == Transform::ToReal { found.real_part() } else { found }, a.axes_in(Order::K));
    if found.dtype == dtype && given == n && found.permuted(&order).is_c_contiguous() {
        return Ok(new_array(found, vm));
    }
    let result = Array::unfilled_along(&found.shape, dtype, &order).or_raise(vm)?;
    cast_into(&result, Input::Array(&found), vm)?;
    Ok(new_array(result, vm))
}
