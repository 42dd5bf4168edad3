//! Pickling, in real NumPy's form, so that each can load the other's arrays and scalars.

use pyp_arrays::{Array, Order};
use rustpython_vm::builtins::PyTuple;
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{AsObject, PyResult, VirtualMachine};

use super::PyArray;
use super::attributes::new_tuple;
use super::buffer::bytes_of_exporter;
use super::contents::bytes_of;
use crate::creation::axes_of_order;
use crate::{Names, OrRaise, bind, from_package, new_dtype, to_array, to_dtype, to_shape};

pub(crate) fn define(names: &mut Names) {
    names.array_method("__reduce__", reduce_array);
    names.array_method("__setstate__", set_state);
    names.method_of(names.scalars.generic, "__reduce__", reduce_scalar);
    names.method("dumps", |args, vm| {
        let ([this], [protocol]) = bind("dumps", ["self"], ["protocol"], args, vm)?;
        vm.call_method(&*vm.import("pickle", 0)?, "dumps", (this, protocol.unwrap_or_else(|| vm.new_pyobj(2))))
    });
}

fn reduce_array(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this], []) = bind("__reduce__", ["self"], [], args, vm)?;
    let array = PyArray::of(&this, vm)?.array();
    let is_fortran = array.is_f_contiguous() && !array.is_c_contiguous();
    let state = (1, new_tuple(&array.shape, vm), new_dtype(array.dtype), is_fortran, bytes_of(&array, Order::A, vm)?);
    let blank = (this.class().to_owned(), (0,), vm.ctx.new_bytes(b"b".into()));
    Ok(vm.new_pyobj((from_package("_core.multiarray", "_reconstruct", vm)?, blank, state)))
}

fn set_state(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this, state], []) = bind("__setstate__", ["self", "state"], [], args, vm)?;
    let Some([_, shape, dtype, is_fortran, bytes]) = state.downcast_ref::<PyTuple>().map(|state| state.as_slice())
    else {
        return Err(vm.new_type_error("the state of an array must be a tuple of 5 items"));
    };
    let (shape, dtype, bytes) = (to_shape(shape, vm)?, to_dtype(dtype, vm)?, bytes_of_exporter(bytes, vm)?);
    if shape.iter().try_fold(dtype.size(), |size, &len| size.checked_mul(len)) != Some(bytes.size()) {
        return Err(vm.new_value_error("buffer size does not match array size"));
    }
    let this = PyArray::of(&this, vm)?;
    if !this.owns_data() {
        return Err(vm.new_value_error("cannot set the state of an array that does not own its data"));
    }
    let axes = axes_of_order(shape.len(), if is_fortran.clone().is_true(vm)? { Order::F } else { Order::C });
    let array = Array::unfilled_along(&shape, dtype, &axes).or_raise(vm)?;
    array.permuted(&axes).as_mut_slice::<u8>().copy_from_slice(bytes.as_slice());
    this.replace(array, vm).map(|()| vm.ctx.none())
}

fn reduce_scalar(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this], []) = bind("__reduce__", ["self"], [], args, vm)?;
    let array = to_array(&this, None, vm)?;
    let state = (new_dtype(array.dtype), bytes_of(&array, Order::C, vm)?);
    Ok(vm.new_pyobj((from_package("_core.multiarray", "scalar", vm)?, state)))
}
