//! What can go wrong, as plain data that may leave Python's thread.

use rustpython_vm::builtins::PyBaseExceptionRef;
use rustpython_vm::{AsObject, VirtualMachine};

/// Why a runtime did not start, or a program did not run to its end.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An option has a value that makes no sense.
    #[error("{0}")]
    Option(String),
    /// The system refused a thread for Python.
    #[error("cannot start Python's thread: {0}")]
    Thread(#[from] std::io::Error),
    /// Python code raised an exception that nothing caught.
    #[error("{traceback}")]
    Exception {
        /// The name of the exception's class, such as `ValueError`.
        class: String,
        /// The exception as `str()` gives it.
        message: String,
        /// The text that `python` would print.
        traceback: String,
    },
    /// Python code called `sys.exit`.
    #[error("the program exited with status {0}")]
    Exit(u8),
}

impl Error {
    pub(crate) fn from_exception(vm: &VirtualMachine, exception: PyBaseExceptionRef) -> Self {
        if exception.fast_isinstance(vm.ctx.exceptions.system_exit) {
            return Self::Exit(vm.handle_exit_exception(exception) as u8);
        }
        let mut traceback = String::new();
        // Writing to a string cannot fail.
        let _ = vm.write_exception(&mut traceback, &exception);
        let message = exception.as_object().str(vm).map(|text| text.to_string_lossy().into_owned());
        Self::Exception {
            class: exception.class().name().to_string(),
            message: message.unwrap_or_default(),
            traceback: traceback.trim_end().to_owned(),
        }
    }
}
