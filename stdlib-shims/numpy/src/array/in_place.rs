//! The functions and methods that change an array's elements, or its size.

use pyp_arrays::{Array, Input, Order, Places, assign, assign_where, show_shape};
use pyp_ufuncs::{Casting, DType, result_type};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{AsObject, PyObject, PyResult, VirtualMachine};

use super::PyArray;
use super::index::{assign_object, check_writable};
use super::reshape::{as_line, gather_integers};
use crate::convert::{cast_into, to_array_safely, warn_if_imaginary_is_lost};
use crate::dtype::relations::{as_weak, check_cast};
use crate::picking::{to_positions, to_stray};
use crate::{
    Names, OrRaise, as_array, bind, new_array, new_view, report, to_array, to_casting, to_dtype, to_element, to_flag,
    to_isize, to_shape,
};

pub(crate) fn define(names: &mut Names) {
    names.function("copyto", copy_to);
    names.function("put", |args, vm| put(args, ["a", "ind", "v"], vm));
    names.array_method("put", |args, vm| put(args, ["self", "indices", "values"], vm));
    names.function("putmask", put_mask);
    names.array_method("fill", fill);
    names.array_method("resize", resize);
    names.method("byteswap", byte_swap);
    names.method("getfield", get_field);
    names.array_method("setfield", set_field);
}

fn target_of(function: &str, object: &PyObject, vm: &VirtualMachine) -> PyResult<Array> {
    as_array(object).ok_or_else(|| {
        vm.new_type_error(format!(
            "{function}() argument 1 must be a numpy.ndarray, not {}",
            object.class().slot_name()
        ))
    })
}

fn copy_to(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([target, source], [casting, mask]) = bind("copyto", ["dst", "src"], ["casting", "where"], args, vm)?;
    let (target, casting) = (target_of("copyto", &target, vm)?, to_casting(casting, Casting::SameKind, vm)?);
    let source = to_array(&source, as_weak(&source, vm).map(|weak| result_type(&[target.dtype.into(), weak])), vm)?;
    check_cast(source.dtype, target.dtype, casting, source.ndim() == 0, vm)?;
    match mask.map(|mask| to_array_safely(&mask, DType::Bool, Casting::Safe, vm)).transpose()? {
        None => cast_into(&target, Input::Array(&source), vm)?,
        Some(mask) => {
            let spread = mask.broadcast_to(&target.shape).map_err(|_| {
                let (from, to) = (show_shape(&mask.shape), show_shape(&target.shape));
                vm.new_value_error(format!("could not broadcast where mask from shape {from} into shape {to}"))
            })?;
            warn_if_imaginary_is_lost(source.dtype, target.dtype, vm)?;
            report(assign_where(&target, Input::Array(&source), &spread).or_raise(vm)?, "cast", vm)?;
        }
    }
    Ok(vm.ctx.none())
}

fn put(args: FuncArgs, parameters: [&str; 3], vm: &VirtualMachine) -> PyResult {
    let ([target, positions, values], [mode]) = bind("put", parameters, ["mode"], args, vm)?;
    let (target, stray) = (target_of("put", &target, vm)?, to_stray(mode, vm)?);
    check_writable(&target, "put: output array", vm)?;
    let positions = to_positions(&positions, Casting::Safe, vm)?;
    if target.is_empty() && !positions.is_empty() {
        return Err(vm.new_index_error("cannot replace elements of an empty array"));
    }
    let values = to_array(&values, Some(target.dtype), vm)?;
    if !values.is_empty() {
        Places::flat(&target, &positions, stray).and_then(|places| places.write_cyclically(&values)).or_raise(vm)?;
    }
    Ok(vm.ctx.none())
}

fn put_mask(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([target, mask, values], []) = bind("putmask", ["a", "mask", "values"], [], args, vm)?;
    let (target, mask) = (target_of("putmask", &target, vm)?, to_array(&mask, Some(DType::Bool), vm)?);
    check_writable(&target, "putmask: output array", vm)?;
    if mask.size() != target.size() {
        return Err(vm.new_value_error("putmask: mask and data must be the same size"));
    }
    let values = as_line(&to_array_safely(&values, target.dtype, Casting::Safe, vm)?, vm)?;
    if !values.is_empty() {
        // Each element gets the value at its own position, with the values repeated as often as it takes.
        let positions = pyp_arrays::nonzero(&as_line(&mask, vm)?).or_raise(vm)?.remove(0);
        let chosen = pyp_arrays::take(&values, &positions, 0, pyp_arrays::Stray::Wrap).or_raise(vm)?;
        Places::flat(&target, &positions, pyp_arrays::Stray::Raise).and_then(|at| at.write(&chosen)).or_raise(vm)?;
    }
    Ok(vm.ctx.none())
}

fn fill(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this, value], []) = bind("fill", ["self", "value"], [], args, vm)?;
    let array = PyArray::of(&this, vm)?.array();
    check_writable(&array, "assignment destination", vm)?;
    cast_into(&array, Input::Scalar(to_element(&value, array.dtype, vm)?), vm).map(|()| vm.ctx.none())
}

fn resize(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this], [shape, check]) = bind("resize", ["self"], ["new_shape", "*refcheck"], gather_integers(args, vm), vm)?;
    let Some(shape) = shape.map(|shape| to_shape(&shape, vm)).transpose()? else { return Ok(vm.ctx.none()) };
    let (this, check) = (PyArray::of(&this, vm)?, to_flag(check, true, vm)?);
    let old = this.array();
    if !old.is_c_contiguous() && !old.is_f_contiguous() {
        return Err(vm.new_value_error("resize only works on single-segment arrays"));
    }
    let is_fortran = !old.is_c_contiguous();
    let in_memory = |array: &Array| as_line(&if is_fortran { array.transposed() } else { array.clone() }, vm);
    let order = if is_fortran { Order::F } else { Order::C };
    if shape.iter().try_fold(1, |size: usize, &len| size.checked_mul(len)) == Some(old.size()) && !old.is_empty() {
        let view = super::reshape::reshaped_view(&old, &shape, order).expect("the array is contiguous");
        return this.replace(view, vm).map(|()| vm.ctx.none());
    }
    if !this.owns_data() {
        return Err(vm.new_value_error("cannot resize this array: it does not own its data"));
    }
    // One reference is the caller's name for the array, and one is this call's.
    if check && this.as_object().strong_count() > 2 {
        return Err(vm.new_value_error(
            "cannot resize an array that references or is referenced by another object. Use the np.resize function or \
             refcheck=False",
        ));
    }
    let new =
        Array::zeros_along(&shape, old.dtype, &crate::creation::axes_of_order(shape.len(), order)).or_raise(vm)?;
    let kept = old.size().min(new.size());
    assign(&in_memory(&new)?.sliced(0, 0, kept, 1), Input::Array(&in_memory(&old)?.sliced(0, 0, kept, 1)))
        .or_raise(vm)?;
    this.replace(Array { writable: old.writable, ..new }, vm).map(|()| vm.ctx.none())
}

/// Reverses the bytes of each number in a new array, or of each part of a complex one.
pub(crate) fn with_bytes_swapped(array: &Array) -> pyp_arrays::Result<Array> {
    let copy = array.copy(Order::A)?;
    let mut in_memory = copy.permuted(&copy.axes_in(Order::A));
    in_memory.as_mut_slice::<u8>().chunks_exact_mut(array.dtype.part().size()).for_each(<[u8]>::reverse);
    Ok(copy)
}

fn byte_swap(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this], [in_place]) = bind("byteswap", ["self"], ["inplace"], args, vm)?;
    let array = to_array(&this, None, vm)?;
    let swapped = with_bytes_swapped(&array).or_raise(vm)?;
    if !to_flag(in_place, false, vm)? {
        return Ok(new_array(swapped, vm));
    }
    if as_array(&this).is_none() {
        return Err(vm.new_value_error("cannot byteswap a scalar in-place"));
    }
    check_writable(&array, "array to be byte-swapped", vm)?;
    cast_into(&array, Input::Array(&swapped), vm).map(|()| this)
}

/// Some of the bytes of each element, as another type.
fn field(this: &PyObject, dtype: &PyObject, offset: Option<&PyObject>, vm: &VirtualMachine) -> PyResult<Array> {
    let (dtype, offset) = (to_dtype(dtype, vm)?, offset.map_or(Ok(0), |offset| to_isize(offset, vm))?);
    let array = to_array(this, None, vm)?;
    match usize::try_from(offset) {
        _ if dtype.size() > array.dtype.size() => Err(vm.new_value_error("new type is larger than original type")),
        Err(_) => Err(vm.new_value_error("offset is negative")),
        Ok(offset) if offset + dtype.size() > array.dtype.size() => {
            Err(vm.new_value_error("new type plus offset is larger than original type"))
        }
        Ok(offset) => Ok(Array { dtype, offset: array.offset + offset * usize::from(!array.is_empty()), ..array }),
    }
}

fn get_field(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this, dtype], [offset]) = bind("getfield", ["self", "dtype"], ["offset"], args, vm)?;
    Ok(new_view(field(&this, &dtype, offset.as_deref(), vm)?, &this, vm))
}

fn set_field(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this, value, dtype], [offset]) = bind("setfield", ["self", "val", "dtype"], ["offset"], args, vm)?;
    assign_object(&field(&this, &dtype, offset.as_deref(), vm)?, &value, vm).map(|()| vm.ctx.none())
}
