//! pyp's IR, and everything that reasons about it: passes, kernels, dependence, lanes and cost.
//!
//! This crate never sees RustPython, machine code or a device.
//!
//! ```
//! use pyp_analyzer::ir::{Cursor, Emit, End, Func, Ty};
//!
//! let mut func = Func::new();
//! let mut at = Cursor::new(&mut func, Func::ENTRY);
//! let x = at.input(0, Ty::Int);
//! let (once, again) = (at.mul(x, x), at.mul(x, x));
//! let sum = at.add(once, again);
//! at.end(End::Return(vec![sum]));
//!
//! pyp_analyzer::passes::optimise(&mut func, &|_| true).unwrap();
//! assert_eq!(func.to_string(), "b0:\n  v0: int = mul in0, in0\n  v1: int = add v0, v0\n  return v1\n");
//! ```

pub mod approximations;
pub mod associative;
pub mod cfg;
pub mod chains;
pub mod cost;
pub mod dependence;
pub mod forks;
pub mod grid;
pub mod helpers;
pub mod ir;
pub mod kernel;
pub mod lanes;
pub mod outline;
pub mod passes;
pub mod restructure;
pub mod skeleton;
pub mod solver;
