//! Lets an exception pass through a Rust function unchanged.
//!
//! An [`Error`] is plain data, from which only a likeness of an exception can be made. So while a Rust function runs, the
//! last exception of the Python that it called is kept. If the function fails with that one's error, it is raised again.

use std::cell::Cell;

use rustpython_vm::builtins::PyBaseExceptionRef;
use rustpython_vm::{PyResult, VirtualMachine};

use crate::{Error, Result};

thread_local! {
    /// That of the innermost Rust function.
    static RELAY: Cell<Option<Relay>> = const { Cell::new(None) };
}

struct Relay {
    /// The function may also call other runtimes, whose objects must stay there.
    interpreter_id: i64,
    /// With the text of its error.
    last: Option<(String, PyBaseExceptionRef)>,
}

/// Runs a Rust function, which must not unwind.
pub(crate) fn raising<T>(vm: &VirtualMachine, function: impl FnOnce() -> Result<T>) -> PyResult<T> {
    let outer = RELAY.replace(Some(Relay { interpreter_id: vm.state.interpreter_id, last: None }));
    let result = function();
    let last = RELAY.replace(outer).and_then(|relay| relay.last);
    result.map_err(|error| match last {
        Some((text, exception)) if text == error.to_string() => exception,
        _ => error.into_exception(vm),
    })
}

/// What Rust sees of an exception.
pub(crate) fn caught(vm: &VirtualMachine, exception: PyBaseExceptionRef) -> Error {
    let error = Error::from_exception(vm, exception.clone());
    let mut relay = RELAY.take();
    let own = relay.as_mut().filter(|relay| relay.interpreter_id == vm.state.interpreter_id);
    // Dropping the one before may run Python.
    let _earlier = own.and_then(|relay| relay.last.replace((error.to_string(), exception)));
    RELAY.set(relay);
    error
}
