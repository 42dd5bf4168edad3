//! Exceptions and warnings.

use pyp_arrays::Error;
use rustpython_vm::builtins::{PyBaseExceptionRef, PyType, PyTypeRef};
use rustpython_vm::{Py, PyResult, VirtualMachine};

use crate::from_package;

pub(crate) trait OrRaise<T> {
    fn or_raise(self, vm: &VirtualMachine) -> PyResult<T>;
}

impl<T> OrRaise<T> for pyp_arrays::Result<T> {
    #[inline]
    fn or_raise(self, vm: &VirtualMachine) -> PyResult<T> {
        self.map_err(|error| raise(error, vm))
    }
}

#[cold]
pub(crate) fn raise(error: Error, vm: &VirtualMachine) -> PyBaseExceptionRef {
    if let Err(earlier) = crate::fusion::settle(vm) {
        return earlier;
    }
    match error {
        Error::Value(message) => vm.new_value_error(message),
        Error::Type(message) => vm.new_type_error(message),
        Error::Index(message) => vm.new_index_error(message),
        Error::Memory(message) => vm.new_memory_error(message),
        Error::Axis { axis, ndim } => axis_error(axis, ndim, None, vm),
    }
}

/// `argument` says which of several axes is wrong.
pub(crate) fn axis_error(axis: isize, ndim: usize, argument: Option<&str>, vm: &VirtualMachine) -> PyBaseExceptionRef {
    let made = from_package("exceptions", "AxisError", vm).and_then(|class| class.call((axis, ndim, argument), vm));
    made.and_then(|error| error.try_into_value(vm)).unwrap_or_else(|failure| failure)
}

/// For what NumPy has and this one lacks.
#[cold]
pub(crate) fn unsupported(what: &str, vm: &VirtualMachine) -> PyBaseExceptionRef {
    vm.new_not_implemented_error(format!("pyp's numpy does not support {what}"))
}

/// A class from `numpy.exceptions`.
pub(crate) fn exception_class(name: &'static str, vm: &VirtualMachine) -> PyResult<PyTypeRef> {
    from_package("exceptions", name, vm)?.try_into_value(vm)
}

/// Every warning leaves from here, but for those of deferred operations.
pub(crate) fn warn(category: &Py<PyType>, message: String, vm: &VirtualMachine) -> PyResult<()> {
    crate::errstate::check_may_warn(vm)?;
    rustpython_vm::warn::warn(vm.new_pyobj(message), Some(category.to_owned()), 1, None, vm)
}
