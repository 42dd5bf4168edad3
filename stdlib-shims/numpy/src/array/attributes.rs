//! The attributes of arrays. Scalars have most of them too, as arrays with no axes.

use pyp_arrays::{Array, Order};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyResult, VirtualMachine};

use super::PyArray;
use super::index::assign_object;
use super::reshape::{infer_shape, reshaped_view};
use crate::convert::{as_array_object, shape_of_nested};
use crate::dtype::type_string;
use crate::module::{Getter, Setter};
use crate::{
    Names, OrRaise, as_scalar, bind, new_array, new_dtype, new_view, to_array, to_axes, to_dtype, to_integers, warn,
};

pub(crate) fn define(names: &mut Names) {
    let shared: &[(&str, Getter, Option<Setter>)] = &[
        ("shape", |this, vm| about(this, vm, |array| new_tuple(&array.shape, vm)), Some(set_shape)),
        ("strides", |this, vm| about(this, vm, |array| new_tuple(&array.strides, vm)), Some(set_strides)),
        ("ndim", |this, vm| about(this, vm, |array| vm.new_pyobj(array.ndim())), None),
        ("size", |this, vm| about(this, vm, |array| vm.new_pyobj(array.size())), None),
        ("itemsize", |this, vm| about(this, vm, |array| vm.new_pyobj(array.dtype.size())), None),
        ("nbytes", |this, vm| about(this, vm, |array| vm.new_pyobj(array.size() * array.dtype.size())), None),
        ("dtype", dtype, Some(set_dtype)),
        ("base", |this, vm| Ok(vm.new_pyobj(base(this))), None),
        ("T", transposed, None),
        ("data", |this, vm| vm.ctx.types.memoryview_type.as_object().call((this.to_owned(),), vm), None),
        ("device", |_, vm| Ok(vm.new_pyobj("cpu")), None),
        ("__array_interface__", interface, None),
    ];
    for &(name, get, set) in shared {
        names.attribute(names.array, name, get, set);
        names.attribute(names.scalars.generic, name, get, None);
    }
    names.attribute(names.array, "real", real, Some(set_real));
    names.attribute(names.array, "imag", imaginary, Some(set_imaginary));
    names.attribute(names.array, "mT", matrices_transposed, None);
    names.attribute(names.array, "__array_priority__", |_, vm| Ok(vm.new_pyobj(0.0)), None);
    names.attribute(names.scalars.generic, "__array_priority__", |_, vm| Ok(vm.new_pyobj(-1e6)), None);

    names.function("shape", |args, vm| Ok(new_tuple(&shape_of_argument("shape", args, vm)?, vm)));
    names.function("ndim", |args, vm| Ok(vm.new_pyobj(shape_of_argument("ndim", args, vm)?.len())));
    names.function("size", size);
}

pub(crate) fn new_tuple<T>(items: &[T], vm: &VirtualMachine) -> PyObjectRef
where
    T: Copy + rustpython_vm::convert::ToPyObject,
{
    vm.ctx.new_tuple(items.iter().map(|&item| vm.new_pyobj(item)).collect()).into()
}

fn about(this: &PyObject, vm: &VirtualMachine, fact: impl FnOnce(&Array) -> PyObjectRef) -> PyResult {
    // Making a tuple can start a collection, and so run Python code, which is why the array is not borrowed.
    Ok(fact(&to_array(this, None, vm)?))
}

fn dtype(this: &PyObject, vm: &VirtualMachine) -> PyResult {
    Ok(new_dtype(match as_scalar(this) {
        Some(value) => value.dtype,
        None => PyArray::of(this, vm)?.borrow().dtype,
    }))
}

fn base(this: &PyObject) -> Option<PyObjectRef> {
    this.downcast_ref::<PyArray>()?.base().map(PyObject::to_owned)
}

fn transposed(this: &PyObject, vm: &VirtualMachine) -> PyResult {
    let view = this.downcast_ref::<PyArray>().map(|array| array.borrow().transposed());
    Ok(view.map_or_else(|| this.to_owned(), |view| new_view(view, this, vm)))
}

fn matrices_transposed(this: &PyObject, vm: &VirtualMachine) -> PyResult {
    let array = PyArray::of(this, vm)?.array();
    match array.ndim() {
        ndim @ 2.. => Ok(new_view(array.with_axes_swapped(ndim - 1, ndim - 2), this, vm)),
        _ => Err(vm.new_value_error("matrix transpose with ndim < 2 is undefined")),
    }
}

fn real(this: &PyObject, vm: &VirtualMachine) -> PyResult {
    let array = PyArray::of(this, vm)?.array();
    Ok(if array.dtype.part() == array.dtype { this.to_owned() } else { new_view(array.real_part(), this, vm) })
}

fn imaginary(this: &PyObject, vm: &VirtualMachine) -> PyResult {
    let array = PyArray::of(this, vm)?.array();
    if let Some(part) = array.imaginary_part() {
        return Ok(new_view(part, this, vm));
    }
    let zeros = Array::zeros_along(&array.shape, array.dtype, &array.axes_in(Order::A)).or_raise(vm)?;
    Ok(new_array(Array { writable: false, ..zeros }, vm))
}

fn set_real(this: &PyObject, value: &PyObject, vm: &VirtualMachine) -> PyResult<()> {
    assign_object(&PyArray::of(this, vm)?.array().real_part(), value, vm)
}

fn set_imaginary(this: &PyObject, value: &PyObject, vm: &VirtualMachine) -> PyResult<()> {
    let part = PyArray::of(this, vm)?.array().imaginary_part();
    assign_object(&part.ok_or_else(|| vm.new_type_error("Cannot set imaginary part of non-complex array."))?, value, vm)
}

fn set_shape(this: &PyObject, shape: &PyObject, vm: &VirtualMachine) -> PyResult<()> {
    let (this, wanted) = (deprecated(this, "shape", "reshape", vm)?, to_integers(shape, vm)?);
    let array = this.array();
    let view = reshaped_view(&array, &infer_shape(&array, &wanted, vm)?, Order::C).ok_or_else(|| {
        vm.new_attribute_error(
            "Incompatible shape for in-place modification. Use `.reshape()` to make a copy with the desired shape.",
        )
    })?;
    this.replace(view, vm)
}

fn set_strides(this: &PyObject, strides: &PyObject, vm: &VirtualMachine) -> PyResult<()> {
    let (this, strides) = (deprecated(this, "strides", "as_strided", vm)?, to_integers(strides, vm)?);
    let array = this.array();
    let view = array.with_layout(array.offset, &array.shape, &strides);
    this.replace(view.ok_or_else(|| vm.new_value_error("strides is not compatible with available memory"))?, vm)
}

fn set_dtype(this: &PyObject, dtype: &PyObject, vm: &VirtualMachine) -> PyResult<()> {
    let (this, dtype) = (deprecated(this, "dtype", "view", vm)?, to_dtype(dtype, vm)?);
    this.replace(this.array().reinterpreted(dtype).or_raise(vm)?, vm)
}

fn deprecated<'a>(this: &'a PyObject, attribute: &str, instead: &str, vm: &VirtualMachine) -> PyResult<&'a PyArray> {
    let message = format!("Setting the {attribute} on a NumPy array has been deprecated. Use `{instead}` instead.");
    warn(vm.ctx.exceptions.deprecation_warning, message, vm)?;
    Ok(PyArray::of(this, vm)?)
}

fn interface(this: &PyObject, vm: &VirtualMachine) -> PyResult {
    let array = to_array(this, None, vm)?;
    let address = array.buffer.to_export().addr() + array.offset;
    let strides = (!array.is_c_contiguous()).then(|| new_tuple(&array.strides, vm));
    let facts = vm.ctx.new_dict();
    for (key, value) in [
        ("data", vm.new_pyobj((address, !array.writable))),
        ("strides", vm.new_pyobj(strides)),
        ("descr", new_dtype(array.dtype).get_attr("descr", vm)?),
        ("typestr", vm.new_pyobj(type_string(array.dtype))),
        ("shape", new_tuple(&array.shape, vm)),
        ("version", vm.new_pyobj(3)),
    ] {
        facts.set_item(key, value, vm)?;
    }
    Ok(facts.into())
}

fn shape_of_argument(function: &str, args: FuncArgs, vm: &VirtualMachine) -> PyResult<pyp_arrays::Shape> {
    let ([object], []) = bind(function, ["a"], [], args, vm)?;
    match as_array_object(&object, vm)? {
        Some(array) => Ok(array.array().shape),
        None => shape_of_nested(&object, vm),
    }
}

fn size(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([object], [axes]) = bind("size", ["a"], ["axis"], args, vm)?;
    let shape = shape_of_argument("size", vec![object].into(), vm)?;
    let axes = axes.map_or_else(|| Ok((0..shape.len()).collect()), |axes| to_axes(&axes, shape.len(), vm))?;
    Ok(vm.new_pyobj(axes.iter().map(|&axis| shape[axis]).product::<usize>()))
}
