//! The accelerator that `decimal` looks for: the native module `_decimal_core`, and the Python in `python/` that
//! makes `_decimal` of it.
//!
//! `number/` is the arithmetic. What it declines, and the operations that it lacks, go to the standard library's
//! `_pydecimal`, which is imported only then. [`module_def`] and [`FROZEN_MODULES`] put it all into a VM.

mod arguments;
mod compare;
mod construct;
mod context;
mod current;
mod decimal;
mod methods;
mod module;
mod number;
mod operations;
mod signals;

pub use module::{FROZEN_MODULES, module_def};
