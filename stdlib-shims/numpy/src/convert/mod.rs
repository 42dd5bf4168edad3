//! From Python objects to arrays and elements, by NumPy's rules.

mod element;
mod nested;

pub use element::to_element;
pub(crate) use element::{as_element, as_index};
use pyp_arrays::{Array, Input, Order, assign, cast_scalar};
use pyp_ufuncs::{Casting, DType, Kind, Operand, Scalar, result_type};
use rustpython_vm::builtins::{PyBytes, PyList, PyStr, PyTuple, PyType};
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyPayload, PyRef, PyResult, VirtualMachine};
use smallvec::SmallVec;

pub(crate) use self::nested::{from_nested, shape_of_nested};
use crate::array::buffer::from_exporter;
use crate::dtype::relations::{as_weak, check_cast};
use crate::{OrRaise, PyArray, as_scalar, exception_class, report, warn};

/// As `np.asarray`: copies only if it must.
pub fn to_array(object: &PyObject, dtype: Option<DType>, vm: &VirtualMachine) -> PyResult<Array> {
    match as_array_object(object, vm)? {
        Some(found) => with_dtype(found.array(), dtype, vm),
        None => build_array(object, dtype, pyp_arrays::MAX_AXES, vm),
    }
}

/// As `to_array`, for a caller that may make a view of the result.
pub(crate) fn to_array_object(object: &PyObject, vm: &VirtualMachine) -> PyResult<PyRef<PyArray>> {
    match as_array_object(object, vm)? {
        Some(found) => Ok(found),
        None => Ok(PyArray::new(build_array(object, None, pyp_arrays::MAX_AXES, vm)?, None).into_ref(&vm.ctx)),
    }
}

/// Python's numbers are converted as usual, but an array must have a type that `rule` allows to be cast.
pub(crate) fn to_array_safely(object: &PyObject, dtype: DType, rule: Casting, vm: &VirtualMachine) -> PyResult<Array> {
    let Some(array) = as_array_object(object, vm)?.map(|found| found.array()) else {
        return build_array(object, Some(dtype), pyp_arrays::MAX_AXES, vm);
    };
    check_cast(array.dtype, dtype, rule, array.ndim() == 0, vm)?;
    with_dtype(array, Some(dtype), vm)
}

/// An array for each object, and the type to which they promote unless one is `wanted`. Python's numbers are weak.
pub(crate) fn to_common_arrays(
    objects: &[PyObjectRef],
    wanted: Option<DType>,
    vm: &VirtualMachine,
) -> PyResult<(Vec<Array>, DType)> {
    let mut strong = Vec::with_capacity(objects.len());
    let mut operands = SmallVec::<[Operand; 4]>::new();
    for object in objects {
        let weak = as_weak(object, vm);
        let array = weak.is_none().then(|| to_array(object, None, vm)).transpose()?;
        operands.extend(weak.or(array.as_ref().map(|array| array.dtype.into())).filter(|it| !operands.contains(it)));
        strong.push(array);
    }
    let dtype = wanted.unwrap_or_else(|| result_type(&operands));
    let convert =
        |object: &PyObject| to_array(object, as_weak(object, vm).map(|weak| result_type(&[dtype.into(), weak])), vm);
    let arrays = strong.into_iter().zip(objects).map(|(array, object)| array.map_or_else(|| convert(object), Ok));
    Ok((arrays.collect::<PyResult<_>>()?, dtype))
}

/// A new array, from an object for which `as_array_object` finds none.
pub(crate) fn build_array(
    object: &PyObject,
    dtype: Option<DType>,
    most_axes: usize,
    vm: &VirtualMachine,
) -> PyResult<Array> {
    match as_scalar(object) {
        Some(value) => Array::from_scalar(cast_element(value, dtype.unwrap_or(value.dtype), vm)?).or_raise(vm),
        None => from_nested(object, dtype, most_axes, vm),
    }
}

/// The array that an object is, lends through the buffer protocol, or gives from `__array__`.
pub(crate) fn as_array_object(object: &PyObject, vm: &VirtualMachine) -> PyResult<Option<PyRef<PyArray>>> {
    if let Some(array) = object.downcast_ref::<PyArray>() {
        return Ok(Some(array.to_owned()));
    }
    let types = &vm.ctx.types;
    let plain = [types.list_type, types.float_type, types.int_type, types.tuple_type, types.bool_type];
    if plain.iter().any(|class| object.class().is(*class)) || as_scalar(object).is_some() || is_text(object) {
        return Ok(None);
    }
    if object.check_buffer() {
        return Ok(Some(PyArray::new(from_exporter(object, vm)?, Some(object.to_owned())).into_ref(&vm.ctx)));
    }
    if object.downcastable::<PyType>() {
        return Ok(None);
    }
    let Some(method) = vm.get_attribute_opt(object, "__array__")? else { return Ok(None) };
    let given = method.call((), vm)?.downcast();
    given.map(Some).map_err(|_| vm.new_value_error("object __array__ method not producing an array"))
}

/// The items of a sequence. Text is not one.
pub(crate) fn sequence_items(object: &PyObject, vm: &VirtualMachine) -> PyResult<Option<Vec<PyObjectRef>>> {
    if let Some(list) = object.downcast_ref::<PyList>() {
        Ok(Some(list.borrow_vec().to_vec()))
    } else if let Some(tuple) = object.downcast_ref::<PyTuple>() {
        Ok(Some(tuple.as_slice().to_vec()))
    } else if is_sequence(object) {
        object.length(vm)?;
        object.try_to_value(vm).map(Some)
    } else {
        Ok(None)
    }
}

fn is_sequence(object: &PyObject) -> bool {
    let slots = &object.class().slots.as_sequence;
    object.sequence_unchecked().check() && slots.length.load().is_some() && !is_text(object)
}

fn is_text(object: &PyObject) -> bool {
    object.downcastable::<PyStr>() || object.downcastable::<PyBytes>()
}

/// The array itself, if it already has that type.
pub(crate) fn with_dtype(array: Array, dtype: Option<DType>, vm: &VirtualMachine) -> PyResult<Array> {
    match dtype {
        Some(dtype) if dtype != array.dtype => cast_array(&array, dtype, Order::K, vm),
        _ => Ok(array),
    }
}

/// A new array, with the warnings that `astype` gives.
pub(crate) fn cast_array(array: &Array, dtype: DType, order: Order, vm: &VirtualMachine) -> PyResult<Array> {
    warn_if_imaginary_is_lost(array.dtype, dtype, vm)?;
    let (cast, faults) = array.astype(dtype, order).or_raise(vm)?;
    report(faults, "cast", vm)?;
    Ok(cast)
}

pub(crate) fn cast_element(value: Scalar, dtype: DType, vm: &VirtualMachine) -> PyResult<Scalar> {
    if value.dtype == dtype {
        return Ok(value);
    }
    warn_if_imaginary_is_lost(value.dtype, dtype, vm)?;
    let (cast, faults) = cast_scalar(value, dtype);
    report(faults, "cast", vm)?;
    Ok(cast)
}

/// `target[...] = source`, with its warnings.
pub(crate) fn cast_into(target: &Array, source: Input<'_>, vm: &VirtualMachine) -> PyResult<()> {
    warn_if_imaginary_is_lost(source.dtype(), target.dtype, vm)?;
    report(assign(target, source).or_raise(vm)?, "cast", vm)
}

pub(crate) fn warn_if_imaginary_is_lost(from: DType, to: DType, vm: &VirtualMachine) -> PyResult<()> {
    if from.kind() != Kind::Complex || matches!(to.kind(), Kind::Complex | Kind::Bool) {
        return Ok(());
    }
    let message = "Casting complex values to real discards the imaginary part";
    warn(&*exception_class("ComplexWarning", vm)?, message.into(), vm)
}
