//! The signatures of the loops over whole arrays, until those exist.
#![allow(missing_docs)]
use pyp_ufuncs::{DType, Faults, Scalar};

use crate::{Array, Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    C,
    F,
    A,
    K,
}
#[derive(Clone, Copy)]
pub enum Input<'a> {
    Array(&'a Array),
    Scalar(Scalar),
}
impl Input<'_> {
    pub fn dtype(&self) -> DType {
        match self {
            Input::Array(a) => a.dtype,
            Input::Scalar(s) => s.dtype,
        }
    }
}
pub fn assign(_: &Array, _: Input<'_>) -> Result<Faults> {
    Err(Error::Value("no loops yet".into()))
}
pub fn cast_scalar(_: Scalar, _: DType) -> (Scalar, Faults) {
    unimplemented!()
}
impl Array {
    pub fn astype(&self, _: DType, _: Order) -> Result<(Array, Faults)> {
        Err(Error::Value("no loops yet".into()))
    }
    pub fn is_c_contiguous(&self) -> bool {
        unimplemented!()
    }
    pub fn is_f_contiguous(&self) -> bool {
        unimplemented!()
    }
}
