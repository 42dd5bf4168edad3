//! Python objects that the host keeps between calls.
//!
//! A handle is only a number, so any thread may drop it, and the runtime can free its objects while handles remain.

use std::sync::Arc;

use parking_lot::Mutex;
use rustpython_vm::PyObjectRef;

use crate::engine::Core;
use crate::{Arguments, Error, FromPython, IntoPython, Python, Result, Value};

/// Any Python object, such as a function, a module or an instance. Cloning gives another handle to the same one.
///
/// Once its [`Runtime`](crate::Runtime) is dropped, every method gives [`Error::Closed`].
///
/// ```
/// let runtime = pyp::Runtime::new()?;
/// let queue: pyp::Object = runtime.import("collections")?.call_method("deque", ())?;
/// queue.call_method::<()>("extend", (vec![1, 2, 3],))?;
/// assert_eq!(queue.call_method::<i32>("popleft", ())?, 1);
/// assert_eq!(queue.extract::<Vec<i32>>()?, [2, 3]);
/// # Ok::<(), pyp::Error>(())
/// ```
#[derive(Clone)]
pub struct Object(Arc<Handle>);

struct Handle {
    core: Arc<Core>,
    number: usize,
}

#[derive(Default)]
pub(crate) struct Registry(Mutex<Table>);

#[derive(Default)]
struct Table {
    objects: Vec<Option<PyObjectRef>>,
    vacant: Vec<usize>,
    /// Their handles are gone. Dropping one may run Python, so it waits for a call.
    unused: Vec<PyObjectRef>,
    is_cleared: bool,
}

impl Object {
    /// Calls it, as [`Runtime::call`](crate::Runtime::call) does.
    pub fn call<T: FromPython>(&self, arguments: impl Arguments) -> Result<T> {
        self.with(|object| object.call(arguments))
    }

    /// Calls one of its methods, or a function of a module.
    pub fn call_method<T: FromPython>(&self, name: &str, arguments: impl Arguments) -> Result<T> {
        self.with(|object| object.get(name)?.call(arguments))
    }

    /// Reads an attribute.
    pub fn get<T: FromPython>(&self, name: &str) -> Result<T> {
        self.with(|object| object.get(name)?.extract())
    }

    /// Sets an attribute.
    pub fn set(&self, name: &str, value: impl IntoPython) -> Result<()> {
        self.with(|Value { object, py }| {
            py.check(object.set_attr(&py.vm.ctx.new_str(name), value.into_python(py)?.object, py.vm))
        })
    }

    /// Converts it to a Rust value.
    pub fn extract<T: FromPython>(&self) -> Result<T> {
        self.with(|object| object.extract())
    }

    pub(crate) fn with<T>(&self, work: impl FnOnce(Value<'_>) -> Result<T>) -> Result<T> {
        self.0.core.enter(|py| work(self.into_python(py)?))
    }
}

impl IntoPython for &Object {
    fn into_python(self, py: Python<'_>) -> Result<Value<'_>> {
        if !Arc::ptr_eq(&self.0.core, py.core) {
            return Err(Error::exception("TypeError", "this object belongs to another runtime"));
        }
        let object = py.core.objects.0.lock().objects.get(self.0.number).cloned().flatten();
        Ok(py.value(object.ok_or(Error::Closed)?))
    }
}

impl IntoPython for Object {
    fn into_python(self, py: Python<'_>) -> Result<Value<'_>> {
        (&self).into_python(py)
    }
}

impl FromPython for Object {
    fn from_python(value: &Value<'_>) -> Result<Self> {
        // A long call may hand many objects to Rust functions.
        value.py.core.objects.drop_unused();
        let mut table = value.py.core.objects.0.lock();
        if table.is_cleared {
            return Err(Error::Closed);
        }
        let number = table.vacant.pop().unwrap_or_else(|| {
            table.objects.push(None);
            table.objects.len() - 1
        });
        table.objects[number] = Some(value.object.clone());
        Ok(Self(Arc::new(Handle { core: Arc::clone(value.py.core), number })))
    }
}

impl std::fmt::Debug for Object {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Object").field(&self.0.number).finish()
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        let mut table = self.core.objects.0.lock();
        if let Some(object) = table.objects.get_mut(self.number).and_then(Option::take) {
            table.unused.push(object);
            table.vacant.push(self.number);
        }
    }
}

impl Registry {
    pub fn drop_unused(&self) {
        let unused = std::mem::take(&mut self.0.lock().unused);
        drop(unused);
    }

    pub fn clear(&self) {
        let table = std::mem::replace(&mut *self.0.lock(), Table { is_cleared: true, ..Table::default() });
        drop(table);
    }
}
