//! A Python runtime that gives CPython's results, compiles hot loops and runs them in parallel.
//!
//! ```
//! let runtime = pyp::Runtime::new()?;
//! runtime.run_string("def square(xs):\n    for i in range(len(xs)):\n        xs[i] *= xs[i]")?;
//! let mut xs = vec![3.0; 100_000];
//! runtime.call::<()>("square", (&mut xs,))?;
//! assert_eq!(xs[99_999], runtime.eval::<f64>("3 ** 2")?);
//! # Ok::<(), pyp::Error>(())
//! ```
//!
//! | to | see |
//! | --- | --- |
//! | choose options, threads and a time limit | [`Builder`] |
//! | run code, call functions and get the report | [`Runtime`], [`Object`] |
//! | pass values, and lend slices as NumPy arrays | [`IntoPython`], [`Array`] |
//! | let Python call Rust, in parallel loops too | [`Function`], [`Module`] |
//! | read what Python prints | [`Capture`] |
//! | stop a call | [`InterruptHandle`] |
//!
//! **This is no sandbox.** Python code can do all that the process can, so run only code that you trust.
//!
//! pyp is under the MIT licence. Through RustPython it links Python's standard library (PSF licence) and the malachite
//! integer library (LGPL 3.0), whose terms apply to a program that you distribute.
//!
//! The Cargo feature `gpu`, which is on by default, adds the GPU back end.
//! The `pyp` command is a thin layer over the same [`Builder`] and [`Runtime`].

#![warn(missing_docs)]

/// Applies a macro to the names and types of each length of tuple, from one to twelve.
macro_rules! for_each_length {
    ($apply:ident) => {
        for_each_length!($apply, a: A, b: B, c: C, d: D, e: E, f: F, g: G, h: H, i: I, j: J, k: K, l: L);
    };
    ($apply:ident, $name:ident: $ty:ident $(, $($rest:tt)+)?) => {
        $apply!($name: $ty $(, $($rest)+)?);
        $(for_each_length!($apply, $($rest)+);)?
    };
}

mod builder;
mod convert;
mod engine;
mod error;
mod exit;
mod finalisers;
mod function;
mod object;
mod output;
mod program;
mod prompt;
mod relay;
mod runtime;
mod search_path;
mod startup;
mod stop;
mod teardown;
mod threads;
mod tiers;

pub use builder::Builder;
pub use convert::{Argument, Arguments, Array, Bytes, Element, FromPython, IntoPython, Keyword, Python, Value};
pub use error::{Error, Result};
pub use exit::Exit;
pub use function::{Function, Module, Number, PureFn, RustFn};
pub use object::Object;
pub use output::Capture;
pub use program::Program;
pub use pyp_tiering::{CalibrationError, calibrate};
pub use pyp_tiering::{Candidate, Dependences, Edge, Entry, Link, Listing, Node, Report, Role, Tier};
pub use runtime::Runtime;
/// RustPython, for [`Runtime::enter`] and [`Builder::python`]. Nothing else needs it.
#[doc(no_inline)]
pub use rustpython_vm as vm;
pub use stop::InterruptHandle;
pub use tiers::{Backend, Options};

/// Has the manual's programs run as tests.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/embedding.md")]
struct Manual;

/// The release of pyp and of the language it runs, as `pyp -V` prints it.
pub fn version() -> String {
    use vm::version::{MAJOR, MICRO, MINOR};
    format!("Python {MAJOR}.{MINOR}.{MICRO} (pyp {})", env!("CARGO_PKG_VERSION"))
}
