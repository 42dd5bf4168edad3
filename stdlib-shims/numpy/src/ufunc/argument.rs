//! The inputs of a ufunc, sorted into the kinds that promotion tells apart.

use num_traits::{Signed, ToPrimitive};
use pyp_arrays::{Array, Input};
use pyp_ufuncs::{DType, Operand, Scalar};
use rustpython_vm::builtins::{PyFloat, PyInt};
use rustpython_vm::{AsObject, PyObject, PyResult, VirtualMachine};

use crate::{as_array, as_scalar, to_array, to_element};

pub(crate) enum Argument<'a> {
    Array(Array),
    Scalar(Scalar),
    /// Exactly an `int`, `float` or `complex`. It has no value until the loop's type is known.
    Weak(Operand, &'a PyObject),
}

impl<'a> Argument<'a> {
    /// Takes only arrays and numbers, so it runs no Python.
    #[inline]
    pub fn known(object: &'a PyObject, vm: &VirtualMachine) -> Option<Self> {
        let (class, types) = (object.class(), &vm.ctx.types);
        Some(match () {
            _ if class.is(types.float_type) => Self::Weak(Operand::WeakFloat, object),
            _ if class.is(types.int_type) => Self::Weak(Operand::WeakInt, object),
            _ if let Some(scalar) = as_scalar(object) => Self::Scalar(scalar),
            _ if let Some(array) = as_array(object) => Self::Array(array),
            _ if class.is(types.bool_type) => Self::Scalar(Scalar::bool(object.is(&vm.ctx.true_value))),
            _ if class.is(types.complex_type) => Self::Weak(Operand::WeakComplex, object),
            _ => return None,
        })
    }

    pub fn of(object: &'a PyObject, vm: &VirtualMachine) -> PyResult<Self> {
        Self::known(object, vm).map_or_else(|| to_array(object, None, vm).map(Self::Array), Ok)
    }

    /// The same, where a Python number has the type that it would have in an array of its own.
    pub fn typed(object: &'a PyObject, vm: &VirtualMachine) -> PyResult<Self> {
        match Self::of(object, vm)? {
            weak @ Self::Weak(Operand::WeakInt, _) if weak.integer().is_none_or(|int| i64::try_from(int).is_err()) => {
                to_array(object, None, vm).map(Self::Array)
            }
            Self::Weak(operand, _) => convert(object, operand.dtype(), vm).map(Self::Scalar),
            typed => Ok(typed),
        }
    }

    #[inline]
    pub fn operand(&self) -> Operand {
        match self {
            Self::Array(array) => array.dtype.into(),
            Self::Scalar(scalar) => scalar.dtype.into(),
            Self::Weak(operand, _) => *operand,
        }
    }

    pub fn has_axes(&self) -> bool {
        matches!(self, Self::Array(array) if array.ndim() > 0)
    }

    /// The value of a Python `int`, held to the range of an `i128`.
    pub fn integer(&self) -> Option<i128> {
        let Self::Weak(Operand::WeakInt, object) = self else { return None };
        let int = object.downcast_ref::<PyInt>()?.as_bigint();
        Some(int.to_i128().unwrap_or(if int.is_negative() { i128::MIN } else { i128::MAX }))
    }

    /// A Python number is converted to `dtype`. The rest are left for the loop to cast.
    #[inline]
    pub fn input(&self, dtype: DType, vm: &VirtualMachine) -> PyResult<Input<'_>> {
        Ok(match self {
            Self::Array(array) => Input::Array(array),
            Self::Scalar(scalar) => Input::Scalar(*scalar),
            Self::Weak(_, object) => Input::Scalar(convert(object, dtype, vm)?),
        })
    }
}

#[inline]
fn convert(number: &PyObject, dtype: DType, vm: &VirtualMachine) -> PyResult<Scalar> {
    match number.downcast_ref::<PyFloat>() {
        Some(float) if dtype == DType::Float64 => Ok(Scalar::float64(float.to_f64())),
        _ => to_element(number, dtype, vm),
    }
}
