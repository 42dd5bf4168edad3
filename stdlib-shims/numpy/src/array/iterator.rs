//! `iter(a)`, which goes along the first axis.

use std::sync::atomic::{AtomicUsize, Ordering};

use pyp_ufuncs::Scalar;
use rustpython_vm::function::FuncArgs;
use rustpython_vm::protocol::PyIterReturn;
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyPayload, PyRef, PyResult, VirtualMachine, pyclass};

use super::PyArray;
use crate::{Names, bind, new_scalar, new_view};

#[pyclass(name = "ndarray_iterator", module = "numpy")]
#[derive(Debug, PyPayload)]
struct PyArrayIterator {
    array: PyRef<PyArray>,
    next: AtomicUsize,
}

#[pyclass(flags(DISALLOW_INSTANTIATION))]
impl PyArrayIterator {}

/// Beyond any length, so that an iterator stays finished if its array grows.
const FINISHED: usize = usize::MAX;

/// The array and the next position of an iterator that has not finished.
pub fn array_iterator(object: &PyObject) -> Option<(PyObjectRef, usize)> {
    let iterator = object.downcast_ref::<PyArrayIterator>()?;
    let next = iterator.next.load(Ordering::Relaxed);
    (next != FINISHED).then(|| (iterator.array.clone().into(), next))
}

/// `None` finishes it.
pub fn move_array_iterator(object: &PyObject, next: Option<usize>) {
    if let Some(iterator) = object.downcast_ref::<PyArrayIterator>() {
        iterator.next.store(next.unwrap_or(FINISHED), Ordering::Relaxed);
    }
}

pub(crate) fn define(names: &mut Names) {
    let class = names.class::<PyArrayIterator>();
    class.slots.iter.store(Some(|this, _| Ok(this)));
    class.slots.iternext.store(Some(next));
    names.method_of(class, "__length_hint__", length_hint);
    names.array_slots().iter.store(Some(|this, vm| {
        let array = PyArray::of(&this, vm)?.to_owned();
        if array.borrow().ndim() == 0 {
            return Err(vm.new_type_error("iteration over a 0-d array"));
        }
        Ok(PyArrayIterator { array, next: AtomicUsize::new(0) }.into_pyobject(vm))
    }));
}

fn next(this: &PyObject, vm: &VirtualMachine) -> PyResult<PyIterReturn> {
    let this = this.try_downcast_ref::<PyArrayIterator>(vm)?;
    let (array, position) = (this.array.borrow(), this.next.load(Ordering::Relaxed));
    if array.shape.first().is_none_or(|&len| position >= len) {
        this.next.store(FINISHED, Ordering::Relaxed);
        return Ok(PyIterReturn::StopIteration(None));
    }
    this.next.store(position + 1, Ordering::Relaxed);
    Ok(PyIterReturn::Return(match *array.strides {
        // SAFETY: the position is within the one axis.
        [step] => {
            new_scalar(unsafe { Scalar::read(array.dtype, array.to_read().offset(position as isize * step)) }, vm)
        }
        _ => new_view(array.at(0, position), this.array.as_object(), vm),
    }))
}

fn length_hint(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this], []) = bind("__length_hint__", ["self"], [], args, vm)?;
    let this = this.try_downcast_ref::<PyArrayIterator>(vm)?;
    let len = this.array.borrow().shape.first().copied().unwrap_or(0);
    Ok(vm.new_pyobj(len.saturating_sub(this.next.load(Ordering::Relaxed))))
}
