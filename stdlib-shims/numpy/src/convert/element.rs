//! From one Python object to one element.
//!
//! Python's numbers must fit the type. NumPy's scalars are cast, and so wrap around, unless the type is signed.

use num_traits::ToPrimitive;
use pyp_ufuncs::{DType, Faults, Kind, Scalar};
use rustpython_vm::builtins::{PyBytes, PyComplex, PyFloat, PyInt};
use rustpython_vm::{AsObject, PyObject, PyResult, VirtualMachine};

use super::{cast_element, is_sequence, is_text};
use crate::scalar::PyScalar;
use crate::{as_array, as_scalar, report, unsupported};

/// As `a[i] = object` converts.
#[inline]
pub fn to_element(object: &PyObject, dtype: DType, vm: &VirtualMachine) -> PyResult<Scalar> {
    match as_element(object, Some(dtype), vm) {
        Some(element) => Ok(element),
        None => convert(object, dtype, vm),
    }
}

/// The common conversions, which run no Python code and can neither fail nor warn.
#[inline]
pub(crate) fn as_element(object: &PyObject, dtype: Option<DType>, vm: &VirtualMachine) -> Option<Scalar> {
    if let Some(float) = object.downcast_ref::<PyFloat>() {
        return from_float(float.to_f64(), dtype.unwrap_or(DType::Float64));
    }
    if let Some(int) = object.downcast_ref::<PyInt>() {
        let own = if object.class().is(vm.ctx.types.bool_type) { DType::Bool } else { DType::Int64 };
        return from_int(int.as_bigint().to_i64()?, dtype.unwrap_or(own));
    }
    if let Some(complex) = object.downcast_ref::<PyComplex>().map(|complex| complex.as_complex()) {
        return matches!(dtype, None | Some(DType::Complex128)).then(|| Scalar::complex128(complex.re, complex.im));
    }
    let value = object.downcast_ref::<PyScalar>()?.0;
    match (dtype.filter(|&dtype| dtype != value.dtype), value.dtype.kind()) {
        (None, _) => Some(value),
        (Some(dtype), Kind::Float) => from_float(f64::from_bits(value.words[0]), dtype),
        (Some(DType::Float32), _) | (_, Kind::Complex) => None,
        (Some(dtype), _) => from_int(integer_value(value)?, dtype),
    }
}

/// An `int` or a NumPy integer that fits, but not a bool.
#[inline]
pub(crate) fn as_index(object: &PyObject, vm: &VirtualMachine) -> Option<isize> {
    if let Some(int) = object.downcast_ref_if_exact::<PyInt>(vm) {
        return int.as_bigint().to_i64().map(|value| value as isize);
    }
    let value = object.downcast_ref::<PyScalar>()?.0;
    integer_value(value).filter(|_| value.dtype.is_integer()).map(|value| value as isize)
}

/// With the type that the object has on its own.
pub(super) fn to_own_element(object: &PyObject, vm: &VirtualMachine) -> PyResult<Scalar> {
    if let Some(element) = as_element(object, None, vm) {
        return Ok(element);
    }
    let what = match object.downcast_ref::<PyInt>().map(|int| int.as_bigint().to_u64()) {
        Some(Some(word)) => return Ok(Scalar { dtype: DType::UInt64, words: [word, 0] }),
        Some(None) => "arrays of integers beyond 64 bits (dtype=object)".into(),
        None if is_text(object) => format!("arrays of strings, such as {}", object.repr(vm)?),
        None => format!("arrays of objects (dtype=object), such as this '{}'", object.class().name()),
    };
    Err(unsupported(&what, vm))
}

/// To a type that promotion chose for it.
#[inline]
pub(super) fn widen(value: Scalar, dtype: DType) -> Scalar {
    match value.dtype.kind() {
        _ if value.dtype.is_inexact() || !dtype.is_inexact() => Scalar { dtype, ..value },
        Kind::Signed => Scalar { dtype, words: [(value.words[0].cast_signed() as f64).to_bits(), 0] },
        _ => Scalar { dtype, words: [(value.words[0] as f64).to_bits(), 0] },
    }
}

#[inline]
fn integer_value(value: Scalar) -> Option<i64> {
    Some(value.words[0].cast_signed()).filter(|&signed| signed >= 0 || value.dtype.kind() == Kind::Signed)
}

#[inline]
fn from_float(value: f64, dtype: DType) -> Option<Scalar> {
    let value = match dtype.part() {
        DType::Float64 => value,
        DType::Float32 if (value as f32).is_finite() => (value as f32).into(),
        _ => return None,
    };
    Some(Scalar { dtype, words: [value.to_bits(), 0] })
}

#[inline]
pub(super) fn from_int(value: i64, dtype: DType) -> Option<Scalar> {
    let spare = 64 - 8 * dtype.size().min(8);
    let fits = match dtype.kind() {
        Kind::Bool => return Some(Scalar::bool(value != 0)),
        Kind::Signed => value << spare >> spare == value,
        Kind::Unsigned => value >= 0 && value.leading_zeros() as usize >= spare,
        Kind::Float | Kind::Complex => return from_float(value as f64, dtype),
    };
    fits.then_some(Scalar { dtype, words: [value.cast_unsigned(), 0] })
}

fn convert(object: &PyObject, dtype: DType, vm: &VirtualMachine) -> PyResult<Scalar> {
    let is_a_sequence = || vm.new_value_error("setting an array element with a sequence.");
    if let Some(array) = as_array(object) {
        let is_one = array.ndim() == 0 || dtype == DType::Bool && array.size() == 1;
        return cast_element(array.first().filter(|_| is_one).ok_or_else(is_a_sequence)?, dtype, vm);
    }
    if let Some(value) = as_scalar(object).filter(|_| dtype.kind() != Kind::Signed) {
        return cast_element(value, dtype, vm);
    }
    let wide = match dtype.kind() {
        Kind::Bool => return Ok(Scalar::bool(object.to_owned().is_true(vm)?)),
        Kind::Signed | Kind::Unsigned => return to_integer(object, dtype, vm),
        Kind::Float if vm.is_none(object) => Scalar::float64(f64::NAN),
        Kind::Complex if vm.is_none(object) => Scalar::complex128(f64::NAN, f64::NAN),
        Kind::Complex if object.downcastable::<PyBytes>() => {
            return convert(&*vm.call_method(object, "decode", ())?, dtype, vm);
        }
        Kind::Float if is_sequence(object) => return Err(is_a_sequence()),
        Kind::Float => to_own_element(&*vm.ctx.types.float_type.as_object().call((object.to_owned(),), vm)?, vm)?,
        Kind::Complex => to_own_element(&*vm.ctx.types.complex_type.as_object().call((object.to_owned(),), vm)?, vm)?,
    };
    let (element, faults) = pyp_arrays::cast_scalar(wide, dtype);
    // Of a Python number, only overflow is reported.
    report(Faults(faults.0 & Faults::from(pyp_ufuncs::Fault::Overflow).0), "cast", vm)?;
    Ok(element)
}

fn to_integer(object: &PyObject, dtype: DType, vm: &VirtualMachine) -> PyResult<Scalar> {
    let int = vm.ctx.types.int_type.as_object().call((object.to_owned(),), vm)?.try_index(vm)?;
    let int = int.as_bigint();
    let element = match (int.to_i64(), int.to_u64(), dtype) {
        (Some(value), ..) => from_int(value, dtype),
        (_, Some(word), DType::UInt64) => Some(Scalar { dtype, words: [word, 0] }),
        (_, Some(_), DType::UInt32) => None,
        _ => return Err(vm.new_overflow_error("Python int too large to convert to C long")),
    };
    element.ok_or_else(|| vm.new_overflow_error(format!("Python integer {int} out of bounds for {dtype}")))
}
