//! A Python runtime that gives CPython's results, compiles hot loops and runs them in parallel.
//!
//! ```no_run
//! let runtime = pyp::Builder::new().backend(pyp::Backend::Auto).build()?;
//! runtime.run_string("print(sum(i * i for i in range(10)))")?;
//! # Ok::<(), pyp::Error>(())
//! ```
//!
//! The `pyp` command is a thin layer over the same [`Builder`] and [`Runtime`].

mod builder;
mod error;
mod exit;
mod program;
mod prompt;
mod python_thread;
mod runtime;
mod search_path;
mod startup;
mod tiers;

pub use builder::Builder;
pub use error::Error;
pub use exit::Exit;
pub use program::Program;
pub use pyp_tiering::{CalibrationError, calibrate};
pub use runtime::Runtime;
pub use rustpython_vm as vm;
pub use tiers::{Backend, Options};

/// The release of pyp and of the language it runs, as `pyp -V` prints it.
pub fn version() -> String {
    use vm::version::{MAJOR, MICRO, MINOR};
    format!("Python {MAJOR}.{MINOR}.{MICRO} (pyp {})", env!("CARGO_PKG_VERSION"))
}
