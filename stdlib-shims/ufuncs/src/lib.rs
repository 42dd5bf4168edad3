//! NumPy's element types, and what each ufunc means.
//!
//! A meaning is straight-line IR, written once. Whole arrays, single scalars and compiled loops all run that IR.

mod dtype;
mod element;
mod fault;
mod meaning;
mod promotion;
mod resolve;
mod routines;
mod scalar;
mod ufunc;

pub use dtype::{DType, Kind};
pub use element::Element;
pub use fault::{Fault, Faults};
pub use meaning::{Applied, apply, cast, float_divmod, float_power};
pub use promotion::{Casting, Operand, can_cast, promote, result_type};
pub use resolve::{NoLoop, Signature};
pub use scalar::Scalar;
pub use ufunc::Ufunc;
