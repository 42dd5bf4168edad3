//! The class `ndarray`: an [`Array`], and the object whose memory that is.

pub(crate) mod attributes;
pub(crate) mod buffer;
pub(crate) mod contents;
pub(crate) mod flags;
pub(crate) mod flat;
pub(crate) mod in_place;
pub(crate) mod index;
pub(crate) mod iterator;
pub(crate) mod pickle;
pub(crate) mod reshape;

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::{RwLock, RwLockReadGuard};
use pyp_arrays::Array;
use rustpython_vm::builtins::PyTypeRef;
use rustpython_vm::class::StaticType;
use rustpython_vm::{Py, PyObject, PyObjectRef, PyPayload, PyResult, VirtualMachine, pyclass};

use crate::{is_loaded, new_scalar};

#[pyclass(name = "ndarray", module = "numpy", unhashable = true)]
#[derive(PyPayload)]
pub(crate) struct PyArray {
    /// Written only by the few operations that change an array's shape, flags or size in place.
    array: RwLock<Array>,
    /// The array that this is a view of, or the object that lends it memory.
    base: Option<PyObjectRef>,
    /// How many consumers of the buffer protocol rely on the memory staying where it is.
    exports: AtomicUsize,
}

#[pyclass(flags(HAS_WEAKREF))]
impl PyArray {}

#[inline]
pub fn as_array(object: &PyObject) -> Option<Array> {
    object.downcast_ref::<PyArray>().map(|found| found.array())
}

pub fn array_class() -> Option<PyTypeRef> {
    is_loaded().then(|| PyArray::static_type().to_owned())
}

/// An array that owns its memory.
#[inline]
pub fn new_array(array: Array, vm: &VirtualMachine) -> PyObjectRef {
    PyArray::new(array, None).into_ref(&vm.ctx).into()
}

/// A view of the array that `to_array` gave for `base`.
pub fn new_view(array: Array, base: &PyObject, vm: &VirtualMachine) -> PyObjectRef {
    let base = match base.downcast_ref::<PyArray>() {
        // A view of a view belongs to the first one's array.
        Some(parent) => Some(parent.base().filter(|owner| owner.downcastable::<PyArray>()).unwrap_or(base)),
        None => Some(base).filter(|lender| !array.writable || lender.check_buffer()),
    };
    PyArray::new(array, base.map(PyObject::to_owned)).into_ref(&vm.ctx).into()
}

/// Makes an `ndarray` another view of the memory that it has.
pub fn give_shape(object: &PyObject, view: Array) {
    let mut own = object.downcast_ref::<PyArray>().expect("an array").array.write();
    assert!(std::sync::Arc::ptr_eq(&own.buffer, &view.buffer));
    *own = view;
}

/// A new array, or a scalar if it has no axes.
#[inline]
pub fn new_result(array: Array, vm: &VirtualMachine) -> PyObjectRef {
    match array.shape.is_empty().then(|| array.first()).flatten() {
        Some(value) => new_scalar(value, vm),
        None => new_array(array, vm),
    }
}

impl PyArray {
    #[inline]
    pub fn new(array: Array, base: Option<PyObjectRef>) -> Self {
        Self { array: RwLock::new(array), base, exports: AtomicUsize::new(0) }
    }

    /// The instance that a slot or attribute was given.
    #[inline]
    pub fn of<'a>(this: &'a PyObject, vm: &VirtualMachine) -> PyResult<&'a Py<Self>> {
        this.try_downcast_ref(vm)
    }

    #[inline]
    pub fn array(&self) -> Array {
        self.borrow().clone()
    }

    /// No Python code may run while this is held.
    #[inline]
    pub fn borrow(&self) -> RwLockReadGuard<'_, Array> {
        self.array.read_recursive()
    }

    pub fn base(&self) -> Option<&PyObject> {
        self.base.as_deref()
    }

    /// One that does not may never be given other memory, since the owner would miss what is written there.
    pub fn owns_data(&self) -> bool {
        self.base.is_none() && !self.borrow().buffer.is_of_loan()
    }

    /// Views that exist keep the memory and layout that they have.
    pub fn replace(&self, array: Array, vm: &VirtualMachine) -> PyResult<()> {
        let mut own = self.array.write();
        if self.exports.load(Ordering::SeqCst) > 0 && !std::sync::Arc::ptr_eq(&own.buffer, &array.buffer) {
            drop(own);
            return Err(vm.new_buffer_error("cannot replace the memory of an array while it is exported"));
        }
        let old = std::mem::replace(&mut *own, array);
        // Letting go of lent memory can run Python code.
        drop(own);
        drop(old);
        Ok(())
    }
}

impl fmt::Debug for PyArray {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("ndarray")
    }
}
