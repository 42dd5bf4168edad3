//! Turns pyp's IR into machine code, and runs it: on Cranelift or LLVM, on one thread or on a pool.
//!
//! This crate never sees RustPython's types. An object of the VM is an opaque address, reached through [`Host`].

pub mod calibration;
pub mod cluster;
mod code;
mod context;
mod cores;
mod cranelift;
pub mod evaluate;
mod forks;
pub mod gpu;
mod heap;
mod helpers;
mod llvm;
mod long;
mod lower;
mod math;
pub mod nan;
mod parallel;
mod program;
mod rollback;
mod routines;
mod seq;
mod stopwatch;
mod table;
mod text;
mod transcendental;

pub use code::CompileError;
pub use context::{Attention, Host};
pub use forks::ForkStats;
pub use gpu::GpuUse;
pub use heap::Heap;
pub use llvm::free_unused_code;
pub use long::new_long;
pub use lower::Target;
pub use math::has_exact_powers;
pub use parallel::{ClusterStats, HostPool, KernelStats, Machine, Price, Prices};
pub use program::{Ended, Program};
pub use seq::{Layout, Seq};
pub use text::{new_text, push_float, push_text};
