//! `a[index]`, `a[index] = value` and `len(a)`.

use pyp_arrays::{Array, Index, Input, Order, Places, Selection, Shape, Stray, assign_where, select};
use pyp_ufuncs::{DType, Kind, Scalar};
use rustpython_vm::builtins::{PyInt, PySlice, PyTuple};
use rustpython_vm::{AsObject, Py, PyObject, PyRef, PyResult, VirtualMachine};
use smallvec::SmallVec;

use super::PyArray;
use crate::convert::{as_array_object, as_element, as_index, cast_into, from_nested};
use crate::{Names, OrRaise, as_scalar, new_array, new_result, new_scalar, new_view, to_array, to_element};

pub(super) type Indices = SmallVec<[Index; 4]>;

pub(crate) fn define(names: &mut Names) {
    let (mapping, sequence) = (&names.array_slots().as_mapping, &names.array_slots().as_sequence);
    mapping.length.store(Some(|this, vm| length(this.obj, vm)));
    mapping.subscript.store(Some(|this, index, vm| get(PyArray::of(this.obj, vm)?, index, vm)));
    mapping.ass_subscript.store(Some(|this, index, value, vm| {
        let value = value.ok_or_else(|| vm.new_value_error("cannot delete array elements"))?;
        crate::fusion::note_if_last_use(&value, vm);
        set(PyArray::of(this.obj, vm)?, index, &value, vm)?;
        // The value may have been deferred.
        crate::report(Default::default(), "cast", vm)
    }));
    sequence.length.store(Some(|this, vm| length(this.obj, vm)));
    sequence.item.store(Some(|this, at, vm| get(PyArray::of(this.obj, vm)?, &vm.new_pyobj(at), vm)));
}

/// The shape of `array[index]`, and where its elements are in C order, in bytes from the array's first.
pub(crate) fn selected_offsets(array: &Array, index: &PyObject, vm: &VirtualMachine) -> PyResult<(Shape, Vec<isize>)> {
    match select(array, &parse(index, vm)?).or_raise(vm)? {
        Selection::View(view) => {
            let (first, mut offsets) =
                (view.offset as isize - array.offset as isize, view.element_offsets().or_raise(vm)?);
            offsets.iter_mut().for_each(|offset| *offset += first);
            Ok((view.shape, offsets))
        }
        Selection::Places(places) => Ok((places.shape(), places.offsets_in(array).or_raise(vm)?)),
    }
}

pub(crate) fn check_writable(array: &Array, role: &str, vm: &VirtualMachine) -> PyResult<()> {
    if array.writable { Ok(()) } else { Err(vm.new_value_error(format!("{role} is read-only"))) }
}

/// `target[...] = value`.
pub(crate) fn assign_object(target: &Array, value: &PyObject, vm: &VirtualMachine) -> PyResult<()> {
    check_writable(target, "assignment destination", vm)?;
    if let Some(source) = as_array_object(value, vm)? {
        return cast_into(target, Input::Array(&source.array()), vm);
    }
    if as_scalar(value).is_some() || as_element(value, Some(target.dtype), vm).is_some() {
        return cast_into(target, Input::Scalar(to_element(value, target.dtype, vm)?), vm);
    }
    cast_into(target, Input::Array(&from_nested(value, Some(target.dtype), target.ndim(), vm)?), vm)
}

fn length(this: &PyObject, vm: &VirtualMachine) -> PyResult<usize> {
    let len = PyArray::of(this, vm)?.borrow().shape.first().copied();
    len.ok_or_else(|| vm.new_type_error("len() of unsized object"))
}

fn get(this: &Py<PyArray>, index: &PyObject, vm: &VirtualMachine) -> PyResult {
    {
        let array = this.borrow();
        if let Some(offset) = element_offset(&array, index, vm) {
            // SAFETY: that is the offset of an element.
            return Ok(new_scalar(unsafe { Scalar::read(array.dtype, array.to_read().offset(offset)) }, vm));
        }
        if let Some(positions) = index.downcast_ref::<PyArray>()
            && let Some(rows) = take_rows(&array, &positions.borrow())
        {
            return Ok(new_array(rows, vm));
        }
    }
    let indices = parse(index, vm)?;
    // With an ellipsis, even a single element stays an array.
    let stays_array = || indices.iter().any(|index| matches!(index, Index::Ellipsis));
    let selection = select(&this.borrow(), &indices);
    Ok(match selection.or_raise(vm)? {
        Selection::View(view) if view.ndim() == 0 && !stays_array() => new_result(view, vm),
        Selection::View(view) => new_view(view, this.as_object(), vm),
        Selection::Places(places) if stays_array() => new_array(places.read().or_raise(vm)?, vm),
        Selection::Places(places) => new_result(places.read().or_raise(vm)?, vm),
    })
}

fn set(this: &Py<PyArray>, index: &PyObject, value: &PyObject, vm: &VirtualMachine) -> PyResult<()> {
    {
        let array = this.borrow();
        if let Some(offset) = element_offset(&array, index, vm).filter(|_| array.writable)
            && let Some(element) = as_element(value, Some(array.dtype), vm)
        {
            // SAFETY: that is the offset of an element, and the array is writable.
            unsafe { element.write(array.to_write().offset(offset)) };
            return Ok(());
        }
    }
    let array = this.array();
    check_writable(&array, "assignment destination", vm)?;
    let element = as_element(value, Some(array.dtype), vm);
    if let (Some(element), 1, Some(positions)) = (element, array.ndim(), index.downcast_ref::<PyArray>())
        && let positions = positions.array()
        && positions.dtype.is_integer()
    {
        return Places::flat(&array, &positions, Stray::Raise).and_then(|places| places.fill(element)).or_raise(vm);
    }
    let mut indices = parse(index, vm)?;
    if let [Index::Array(mask)] = indices.as_slice()
        && mask.dtype == DType::Bool
        && mask.shape == array.shape
    {
        return set_masked(&array, mask, &to_array(value, Some(array.dtype), vm)?, vm);
    }
    indices.iter_mut().for_each(lone_integer_to_position);
    match select(&array, &indices).or_raise(vm)? {
        Selection::View(view) if view.ndim() == 0 && indices.iter().all(|index| matches!(index, Index::At(_))) => {
            // A scalar that is cast is stored before its fault is reported.
            let cast = as_scalar(value).filter(|_| array.dtype.kind() != Kind::Signed);
            cast_into(&view, Input::Scalar(cast.map_or_else(|| to_element(value, array.dtype, vm), Ok)?), vm)
        }
        Selection::View(view) => assign_object(&view, value, vm),
        Selection::Places(places) => places.write(&to_array(value, Some(array.dtype), vm)?).or_raise(vm),
    }
}

fn set_masked(array: &Array, mask: &Array, values: &Array, vm: &VirtualMachine) -> PyResult<()> {
    if values.ndim() > 1 {
        return Err(vm.new_type_error(format!(
            "NumPy boolean array indexing assignment requires a 0 or 1-dimensional input, input has {} dimensions",
            values.ndim()
        )));
    }
    if let Some(value) = values.first().filter(|_| values.size() == 1) {
        return assign_where(array, Input::Scalar(value), mask).map(drop).or_raise(vm);
    }
    let places = masked_places(array, mask, vm)?;
    let (given, needed) = (values.size(), places.shape()[0]);
    if given != needed {
        return Err(vm.new_value_error(format!(
            "NumPy boolean array indexing assignment cannot assign {given} input values to the {needed} output values \
             where the mask is true"
        )));
    }
    places.write(values).or_raise(vm)
}

fn masked_places(array: &Array, mask: &Array, vm: &VirtualMachine) -> PyResult<Box<Places>> {
    match select(array, &[Index::Array(Box::new(mask.clone()))]).or_raise(vm)? {
        Selection::Places(places) => Ok(places),
        Selection::View(_) => unreachable!("an array picks places"),
    }
}

/// When writing, an array of one integer with no axes is just that integer.
fn lone_integer_to_position(index: &mut Index) {
    if let Index::Array(array) = index
        && let Some(value) = array.first().filter(|value| array.ndim() == 0 && value.dtype.is_integer())
    {
        *index = Index::At(value.words[0] as isize);
    }
}

/// The quick way to one element: a plain integer for each axis, all within bounds.
#[inline]
fn element_offset(array: &Array, index: &PyObject, vm: &VirtualMachine) -> Option<isize> {
    let along = |position: &PyObject, len: usize, stride: isize| {
        let position = as_index(position, vm)?;
        let position = if position < 0 { position + len as isize } else { position };
        ((position as usize) < len).then(|| position * stride)
    };
    if let ([len], [stride]) = (array.shape.as_slice(), array.strides.as_slice()) {
        return along(index, *len, *stride);
    }
    let positions = index.downcast_ref::<PyTuple>()?.as_slice();
    if positions.len() != array.ndim() {
        return None;
    }
    let axes = positions.iter().zip(&array.shape).zip(&array.strides);
    axes.map(|((position, &len), &stride)| along(position, len, stride)).sum()
}

/// The quick way for one array of integers, where the result is in C order. Any error is left to the usual way.
fn take_rows(array: &Array, positions: &Array) -> Option<Array> {
    let is_plain = |array: &Array| array.ndim() == 1 || array.ndim() > 1 && array.is_c_contiguous();
    let applies = positions.dtype.is_integer() && is_plain(array) && is_plain(positions) && !array.is_empty();
    applies.then(|| pyp_arrays::take(array, positions, 0, Stray::Raise).ok())?
}

pub(super) fn parse(index: &PyObject, vm: &VirtualMachine) -> PyResult<Indices> {
    let mut indices = Indices::new();
    match index.downcast_ref::<PyTuple>() {
        Some(tuple) => {
            for item in tuple.as_slice() {
                indices.push(parse_one(item, vm)?);
            }
        }
        None => indices.push(parse_one(index, vm)?),
    }
    Ok(indices)
}

#[inline]
fn parse_one(index: &PyObject, vm: &VirtualMachine) -> PyResult<Index> {
    if let Some(slice) = index.downcast_ref::<PySlice>() {
        let step = slice_part(slice.step.as_deref(), vm)?.unwrap_or(1).max(-isize::MAX);
        if step == 0 {
            return Err(vm.new_value_error("slice step cannot be zero"));
        }
        let (start, stop) = (slice_part(slice.start.as_deref(), vm)?, slice_part(Some(&slice.stop), vm)?);
        Ok(Index::Slice { start, stop, step })
    } else if let Some(position) = as_index(index, vm) {
        Ok(Index::At(position))
    } else if vm.is_none(index) {
        Ok(Index::NewAxis)
    } else if index.is(&vm.ctx.ellipsis) {
        Ok(Index::Ellipsis)
    } else {
        parse_other(index, vm)
    }
}

fn parse_other(index: &PyObject, vm: &VirtualMachine) -> PyResult<Index> {
    let invalid = || {
        vm.new_index_error(
            "only integers, slices (`:`), ellipsis (`...`), numpy.newaxis (`None`) and integer or boolean arrays are \
             valid indices",
        )
    };
    let is_array = index.downcastable::<PyArray>();
    if !is_array && !index.class().is(vm.ctx.types.bool_type) && index.number().is_index() {
        let position = index.try_index(vm)?;
        return match (position.try_to_primitive(vm), position.try_to_primitive::<u64>(vm)) {
            (Ok(position), _) => Ok(Index::At(position)),
            (_, Ok(_)) => Err(vm.new_overflow_error("Python int too large to convert to C long")),
            _ => Err(invalid()),
        };
    }
    let array = to_array(index, None, vm).map_err(|error| {
        if error.fast_isinstance(vm.ctx.exceptions.not_implemented_error) { invalid() } else { error }
    })?;
    match array.dtype {
        DType::Bool if is_array || !array.is_empty() => Ok(Index::Array(Box::new(array))),
        dtype if dtype.is_integer() => Ok(Index::Array(Box::new(array))),
        _ if is_array => Err(vm.new_index_error("arrays used as indices must be of integer (or boolean) type")),
        _ if array.is_empty() => Ok(Index::Array(Box::new(array.astype(DType::Int64, Order::C).or_raise(vm)?.0))),
        _ => Err(invalid()),
    }
}

#[inline]
fn slice_part(part: Option<&PyObject>, vm: &VirtualMachine) -> PyResult<Option<isize>> {
    let Some(part) = part.filter(|part| !vm.is_none(part)) else { return Ok(None) };
    if let Some(value) = as_index(part, vm) {
        return Ok(Some(value));
    }
    let refusal = || Err(vm.new_type_error("slice indices must be integers or None or have an __index__ method"));
    let value: PyRef<PyInt> = part.try_index_opt(vm).unwrap_or_else(refusal)?;
    let furthest = if num_traits::Signed::is_negative(value.as_bigint()) { isize::MIN } else { isize::MAX };
    Ok(Some(value.try_to_primitive(vm).unwrap_or(furthest)))
}
