//! `a.flat`: the elements in C order, to iterate over and to index as if along one axis.

use std::sync::atomic::{AtomicUsize, Ordering};

use pyp_arrays::{Array, Index, Order, Places, Stray, resolve_slice};
use pyp_ufuncs::{DType, Scalar};
use rustpython_vm::function::{Either, FuncArgs};
use rustpython_vm::protocol::PyIterReturn;
use rustpython_vm::{AsObject, Py, PyObject, PyPayload, PyRef, PyResult, VirtualMachine, pyclass};

use super::PyArray;
use super::attributes::new_tuple;
use super::index::{check_writable, parse};
use super::reshape::flattened;
use crate::convert::{as_index, to_array_object};
use crate::{Names, OrRaise, bind, new_array, new_result, new_scalar, new_view, to_array, to_element};

#[pyclass(name = "flatiter", module = "numpy", unhashable = true)]
#[derive(Debug, PyPayload)]
struct PyFlat {
    array: PyRef<PyArray>,
    next: AtomicUsize,
}

#[pyclass(flags(DISALLOW_INSTANTIATION))]
impl PyFlat {}

pub(crate) fn define(names: &mut Names) {
    let class = names.class::<PyFlat>();
    names.constant("flatiter", class.to_owned());
    names.attribute(names.array, "flat", flat_of, Some(set_all));
    names.attribute(names.scalars.generic, "flat", flat_of, None);
    class.slots.iter.store(Some(|this, _| Ok(this)));
    class.slots.iternext.store(Some(next));
    class.slots.as_mapping.length.store(Some(|this, vm| Ok(own(this.obj, vm)?.array.borrow().size())));
    class.slots.as_mapping.subscript.store(Some(|this, index, vm| get(&own(this.obj, vm)?.restarted(), index, vm)));
    class.slots.as_mapping.ass_subscript.store(Some(|this, index, value, vm| {
        let value = value.ok_or_else(|| vm.new_type_error("Cannot delete iterator elements"))?;
        set(&own(this.obj, vm)?.restarted(), index, &value, vm)
    }));
    class.slots.richcompare.store(Some(|this, other, op, vm| {
        copy(vec![this.to_owned()].into(), vm)?.rich_compare(other.to_owned(), op, vm).map(Either::A)
    }));
    names.attribute(class, "base", |this, vm| Ok(own(this, vm)?.array.clone().into()), None);
    names.attribute(class, "index", |this, vm| Ok(vm.new_pyobj(own(this, vm)?.next.load(Ordering::Relaxed))), None);
    names.attribute(class, "coords", coordinates, None);
    names.method_of(class, "copy", copy);
    names.method_of(class, "__array__", as_array);
}

/// Counts a negative position from the end.
pub(super) fn check_flat_position(position: isize, size: usize, vm: &VirtualMachine) -> PyResult<usize> {
    pyp_arrays::check_position(position, size, 0)
        .map_err(|_| vm.new_index_error(format!("index {position} is out of bounds for size {size}")))
}

impl PyFlat {
    /// In NumPy, indexing starts the iteration again.
    fn restarted(&self) -> Array {
        self.next.store(0, Ordering::Relaxed);
        self.array.array()
    }
}

fn own<'a>(this: &'a PyObject, vm: &VirtualMachine) -> PyResult<&'a Py<PyFlat>> {
    this.try_downcast_ref(vm)
}

fn flat_of(array: &PyObject, vm: &VirtualMachine) -> PyResult {
    Ok(PyFlat { array: to_array_object(array, vm)?, next: AtomicUsize::new(0) }.into_pyobject(vm))
}

fn next(this: &PyObject, vm: &VirtualMachine) -> PyResult<PyIterReturn> {
    let this = own(this, vm)?;
    let position = this.next.load(Ordering::Relaxed);
    let Some(element) = this.array.borrow().flat_element(position) else {
        return Ok(PyIterReturn::StopIteration(None));
    };
    this.next.store(position + 1, Ordering::Relaxed);
    Ok(PyIterReturn::Return(new_scalar(element, vm)))
}

fn coordinates(this: &PyObject, vm: &VirtualMachine) -> PyResult {
    let this = own(this, vm)?;
    let (mut coordinates, mut left) = (this.array.array().shape, this.next.load(Ordering::Relaxed));
    for (axis, len) in coordinates.iter_mut().enumerate().rev() {
        let whole = (*len).max(1);
        (*len, left) = (if axis == 0 { left } else { left % whole }, left / whole);
    }
    Ok(new_tuple(&coordinates, vm))
}

fn copy(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this], []) = bind("copy", ["self"], [], args, vm)?;
    Ok(new_array(flattened(&own(&this, vm)?.array.array(), Order::C).or_raise(vm)?, vm))
}

/// A view if the elements are in order. Otherwise a copy, which is read-only so that no write is lost unnoticed.
fn as_array(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    // As in NumPy, whoever asks for a type or a copy makes it.
    let ([this], _) = bind("__array__", ["self"], ["dtype", "*copy"], args, vm)?;
    let parent = &own(&this, vm)?.array;
    let array = parent.array();
    Ok(match array.reshaped_view(&[array.size()]).filter(|_| array.is_c_contiguous()) {
        Some(line) => new_view(line, parent.as_object(), vm),
        None => new_array(Array { writable: false, ..flattened(&array, Order::C).or_raise(vm)? }, vm),
    })
}

fn get(array: &Array, index: &PyObject, vm: &VirtualMachine) -> PyResult {
    if let Some(element) = as_index(index, vm).and_then(|position| array.flat_element(position as usize)) {
        return Ok(new_scalar(element, vm));
    }
    Ok(new_result(places(array, index, vm)?.read().or_raise(vm)?, vm))
}

fn set(array: &Array, index: &PyObject, value: &PyObject, vm: &VirtualMachine) -> PyResult<()> {
    check_writable(array, "underlying array", vm)?;
    let places = places(array, index, vm)?;
    let values = match as_index(index, vm) {
        Some(_) => Array::from_scalar(to_element(value, array.dtype, vm)?).or_raise(vm)?,
        None => to_array(value, Some(array.dtype), vm)?,
    };
    places.write_cyclically(&values).or_raise(vm)
}

fn set_all(this: &PyObject, value: &PyObject, vm: &VirtualMachine) -> PyResult<()> {
    set(&PyArray::of(this, vm)?.array(), &vm.new_pyobj(vm.ctx.ellipsis.clone()), value, vm)
}

fn places(array: &Array, index: &PyObject, vm: &VirtualMachine) -> PyResult<Places> {
    let size = array.size();
    let steps = |first: usize, step: isize, len: usize| {
        let position = |at: isize| Scalar::int64(at as i64);
        pyp_arrays::continue_steps(position(first as isize), position((first as isize).wrapping_add(step)), len)
    };
    let too_many = |used: usize| {
        let limit = "too many indices for flat iterator: flat iterator is 1-dimensional";
        Err(vm.new_index_error(format!("{limit}, but {used} were indexed")))
    };
    let positions = match parse(index, vm)?.as_slice() {
        [] | [Index::Ellipsis] => steps(0, 1, size),
        &[Index::At(position)] => Array::from_scalar(Scalar::int64(position as i64)),
        &[Index::Slice { start, stop, step }] => {
            let (first, len) = resolve_slice(start, stop, step, size);
            steps(first, step, len)
        }
        [Index::Array(positions)] if positions.dtype != DType::Bool => Ok((**positions).clone()),
        [Index::Array(mask)] if *mask.shape == [size] => pyp_arrays::nonzero(mask).map(|mut found| found.remove(0)),
        [Index::Array(mask)] if mask.ndim() > 1 => return too_many(mask.ndim()),
        [Index::Array(mask)] => {
            return Err(vm.new_index_error(format!(
                "boolean index did not match indexed flat iterator along axis 0; size of axis is {size} but size of \
                 corresponding boolean axis is {}",
                mask.size()
            )));
        }
        [Index::NewAxis] => {
            let valid = "only integers, slices (`:`), ellipsis (`...`) and integer or boolean arrays are valid indices";
            return Err(vm.new_index_error(valid));
        }
        several => return too_many(several.len()),
    };
    Places::flat(array, &positions.or_raise(vm)?, Stray::Raise).map_err(|error| match error {
        pyp_arrays::Error::Index(message) => vm.new_index_error(message.replace("axis 0 with ", "")),
        other => crate::raise(other, vm),
    })
}
