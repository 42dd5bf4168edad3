//! Values on their way between Rust and Python.

mod arguments;
mod arrays;
mod standard;

use std::sync::Arc;

use rustpython_vm::{PyObjectRef, PyResult, VirtualMachine};

use crate::engine::Core;
use crate::{Error, Result, relay};
pub use arguments::{Argument, Arguments, Keyword};
pub use arrays::{Array, Element};
pub use standard::Bytes;

/// A Rust value that can be given to Python.
///
/// | Rust | Python |
/// | --- | --- |
/// | `()`, `None` | `None` |
/// | `bool`, integers, `f32`, `f64` | `bool`, `int`, `float` |
/// | `&str`, `String`, `char`, [`Bytes`] | `str`, `bytes` |
/// | `Vec<T>`, `[T; N]`, tuples, maps, sets | `list`, `tuple`, `dict`, `set` |
/// | [`Array<Vec<T>>`](Array) | a NumPy array |
/// | [`Object`](crate::Object), [`Function`](crate::Function) | that object, a callable |
/// | `Result<T, E>` | `T`, or an exception |
///
/// A type of your own converts through these:
///
/// ```
/// use pyp::{FromPython, IntoPython, Python, Value};
///
/// struct Point(f64, f64);
///
/// impl IntoPython for Point {
///     fn into_python(self, py: Python<'_>) -> pyp::Result<Value<'_>> {
///         py.import("builtins")?.get("complex")?.call_for_value((self.0, self.1))
///     }
/// }
///
/// impl FromPython for Point {
///     fn from_python(value: &Value<'_>) -> pyp::Result<Self> {
///         Ok(Point(value.get("real")?.extract()?, value.get("imag")?.extract()?))
///     }
/// }
///
/// let Point(x, y) = pyp::Runtime::new()?.call("pow", (Point(0.0, 2.0), 2))?;
/// assert_eq!((x, y), (-4.0, 0.0));
/// # Ok::<(), pyp::Error>(())
/// ```
pub trait IntoPython {
    /// Makes the Python value.
    fn into_python(self, py: Python<'_>) -> Result<Value<'_>>;
}

/// A Rust value that can be made from a Python one.
///
/// The types are those of [`IntoPython`]. A `Vec` comes from any iterable but a `str`, a number from whatever Python
/// would take as one, and `()` from anything. A value that does not fit gives a `TypeError` or an `OverflowError`.
pub trait FromPython: Sized {
    /// Reads the Python value.
    fn from_python(value: &Value<'_>) -> Result<Self>;
}

/// The running Python, while a value is being converted.
#[derive(Clone, Copy)]
pub struct Python<'py> {
    pub(crate) vm: &'py VirtualMachine,
    pub(crate) core: &'py Arc<Core>,
}

/// A Python object, while it is being converted. To keep one, extract an [`Object`](crate::Object).
#[derive(Clone)]
pub struct Value<'py> {
    pub(crate) object: PyObjectRef,
    pub(crate) py: Python<'py>,
}

impl<'py> Python<'py> {
    /// Imports a module. A name with dots gives the innermost.
    pub fn import(self, name: &str) -> Result<Value<'py>> {
        let (vm, name) = (self.vm, self.vm.ctx.new_str(name));
        self.checked(vm.import(&name, 0).and_then(|_| vm.sys_module.get_attr("modules", vm)?.get_item(&*name, vm)))
    }

    pub(crate) fn value(self, object: impl Into<PyObjectRef>) -> Value<'py> {
        Value { object: object.into(), py: self }
    }

    pub(crate) fn check<T>(self, result: PyResult<T>) -> Result<T> {
        // The exception of a stop is not worth describing, and doing so could run more of the program.
        result.map_err(|it| self.core.stopper.verdict().err().unwrap_or_else(|| relay::caught(self.vm, it)))
    }

    pub(crate) fn checked(self, result: PyResult) -> Result<Value<'py>> {
        self.check(result).map(|object| self.value(object))
    }
}

impl<'py> Value<'py> {
    /// Converts it to a Rust value.
    pub fn extract<T: FromPython>(&self) -> Result<T> {
        T::from_python(self)
    }

    /// Reads an attribute.
    pub fn get(&self, name: &str) -> Result<Self> {
        self.py.checked(self.object.get_attr(&self.py.vm.ctx.new_str(name), self.py.vm))
    }

    /// Reads `self[key]`.
    pub fn item(&self, key: impl IntoPython) -> Result<Self> {
        self.py.checked(self.object.get_item(&*key.into_python(self.py)?.object, self.py.vm))
    }

    /// Calls it, and converts the result.
    pub fn call<T: FromPython>(&self, arguments: impl Arguments) -> Result<T> {
        arguments::call(self, arguments, |result| result.extract())
    }

    /// Calls it, and gives the result as it is.
    pub fn call_for_value(&self, arguments: impl Arguments) -> Result<Self> {
        arguments::call(self, arguments, Ok)
    }

    pub(crate) fn mismatch(&self, expected: &str) -> Error {
        Error::exception("TypeError", format!("expected {expected}, not {}", self.object.class().name()))
    }
}

impl IntoPython for Value<'_> {
    fn into_python(self, py: Python<'_>) -> Result<Value<'_>> {
        Ok(py.value(self.object))
    }
}
