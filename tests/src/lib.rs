//! Runs whole programs with the `pyp` command and judges them by their output and its report.
//!
//! Nothing here links pyp or RustPython: these tests see only what a user sees.

pub mod fuzz;
mod marks;
mod process;
mod program;
mod report;
mod setup;

pub use process::{Finished, Running, first_difference};
pub use program::{Program, programs_folder};
pub use report::{Backend, Entry, Report};
pub use setup::{Outcome, Setup, Started, mpirun, pyp_path, vulkan_driver};
