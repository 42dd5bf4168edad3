//! NumPy's element types, and what each ufunc means.
//!
//! A meaning is straight-line IR, written once. Whole arrays, single scalars and compiled loops all run that IR.

mod dtype;
mod element;
mod fault;
mod scalar;

pub use dtype::{DType, Kind};
pub use element::Element;
pub use fault::{Fault, Faults};
pub use scalar::Scalar;
