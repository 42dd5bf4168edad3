//! What can go wrong, as plain data that holds nothing of Python's.

use std::time::Duration;

use rustpython_vm::builtins::{PyBaseExceptionRef, PyType};
use rustpython_vm::{AsObject, VirtualMachine};

/// The result of anything that runs Python.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a runtime did not start, or a program did not run to its end. The runtime can be used again after all but
/// [`Error::Closed`].
///
/// ```
/// let error = pyp::Runtime::new()?.run_string("def half(x): return x / 0\nhalf(1)").unwrap_err();
/// assert!(matches!(&error, pyp::Error::Exception { class, .. } if class == "ZeroDivisionError"));
/// assert!(error.to_string().contains("line 1, in half"));
/// # Ok::<(), pyp::Error>(())
/// ```
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An option has a value that makes no sense.
    #[error("{0}")]
    Option(String),
    /// The system refused Python's stack, or the thread that keeps its time limit.
    #[error("the system refused a stack or a thread for Python: {0}")]
    Thread(#[from] std::io::Error),
    /// Python code raised an exception that nothing caught, or a value could not be converted.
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
    /// An [`InterruptHandle`](crate::InterruptHandle) stopped the call.
    #[error("the program was interrupted")]
    Interrupted,
    /// The call ran for longer than this time limit.
    #[error("the program exceeded its time limit of {0:?}")]
    TimedOut(Duration),
    /// The runtime has been dropped, or a panic has passed through it.
    #[error("the runtime has ended")]
    Closed,
}

impl Error {
    /// An exception for a Rust function to return. `class` names a built-in one, such as `ValueError`. Python sees any
    /// other as a `RuntimeError`.
    pub fn exception(class: impl Into<String>, message: impl Into<String>) -> Self {
        let (class, message) = (class.into(), message.into());
        Self::Exception { traceback: format!("{class}: {message}"), class, message }
    }

    pub(crate) fn into_exception(self, vm: &VirtualMachine) -> PyBaseExceptionRef {
        match self {
            Self::Exception { class, message, .. } => {
                let found = vm.builtins.dict().get_item_opt(class.as_str(), vm).ok().flatten();
                let found = found.and_then(|found| found.downcast::<PyType>().ok());
                let found = found.filter(|found| found.fast_issubclass(vm.ctx.exceptions.base_exception_type));
                let made = found.and_then(|found| vm.invoke_exception(&found, vec![vm.new_pyobj(&*message)]).ok());
                made.unwrap_or_else(|| vm.new_runtime_error(format!("{class}: {message}")))
            }
            Self::Exit(status) => vm.new_system_exit(vec![vm.new_pyobj(status)].into()),
            other => vm.new_runtime_error(other.to_string()),
        }
    }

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
