//! Upstream gets corners of three operators wrong at run time:
//!
//! - `int / int` loses the sign of a zero result, as in `0 / -1`;
//! - `float ** y` takes `-0.0` and `-inf` for ordinary negative numbers, and a tiny exponent for an integer;
//! - `complex ** y` gives NaNs where the angle overflows, instead of raising.

use std::sync::OnceLock;

use num_complex::Complex64;
use num_traits::{Signed, ToPrimitive, Zero};
use rustpython_vm::builtins::{PyComplex, PyFloat, PyInt};
use rustpython_vm::{Context, PyObject, PyResult, VirtualMachine};

use super::largest_float::to_float;
use crate::patch;

type Binary = fn(&PyObject, &PyObject, &VirtualMachine) -> PyResult;
type Ternary = fn(&PyObject, &PyObject, &PyObject, &VirtualMachine) -> PyResult;

struct StockSlots {
    int_divide: Binary,
    float_power: Ternary,
    complex_power: Ternary,
}

static STOCK: OnceLock<StockSlots> = OnceLock::new();

pub(super) fn repair_types(ctx: &Context) {
    let types = &ctx.types;
    STOCK.get_or_init(|| StockSlots {
        int_divide: types.int_type.slots.as_number.true_divide.load().expect("ints divide"),
        float_power: types.float_type.slots.as_number.power.load().expect("floats have powers"),
        complex_power: types.complex_type.slots.as_number.power.load().expect("complex numbers have powers"),
    });
    for class in [types.int_type, types.bool_type] {
        class.slots.as_number.true_divide.store(Some(int_divide));
        class.slots.as_number.right_true_divide.store(Some(int_divide));
        patch::follow_slots(ctx, class, &["__truediv__", "__rtruediv__"]);
    }
    for (class, power) in [(types.float_type, float_power as Ternary), (types.complex_type, complex_power)] {
        class.slots.as_number.power.store(Some(power));
        class.slots.as_number.right_power.store(Some(power));
        patch::follow_slots(ctx, class, &["__pow__", "__rpow__"]);
    }
}

fn int_divide(a: &PyObject, b: &PyObject, vm: &VirtualMachine) -> PyResult {
    let stock = || (STOCK.wait().int_divide)(a, b, vm);
    let (Some(above), Some(below)) = (a.downcast_ref::<PyInt>(), b.downcast_ref::<PyInt>()) else { return stock() };
    let (above, below) = (above.as_bigint(), below.as_bigint());
    // With both operands exact as floats, one division rounds correctly, and is much faster than the stock fractions.
    let exact = |int: &malachite_bigint::BigInt| int.to_i64().filter(|int| int.unsigned_abs() <= 1 << 53);
    let quotient = match (exact(above), exact(below)) {
        _ if below.is_zero() => return stock(),
        (Some(above), Some(below)) => above as f64 / below as f64,
        _ => {
            let size = stock()?.try_float(vm)?.to_f64().abs();
            if above.is_negative() == below.is_negative() { size } else { -size }
        }
    };
    Ok(vm.ctx.new_float(quotient).into())
}

fn float_power(a: &PyObject, b: &PyObject, modulus: &PyObject, vm: &VirtualMachine) -> PyResult {
    let stock = || (STOCK.wait().float_power)(a, b, modulus, vm);
    if !vm.is_none(modulus) {
        return stock();
    }
    let Some(base) = real(a, vm)? else { return stock() };
    let Some(exponent) = real(b, vm)? else { return stock() };
    let finite = base.is_finite() && exponent.is_finite();
    if finite && base == 0.0 && exponent < 0.0 {
        return stock();
    }
    if finite && base < 0.0 && exponent != exponent.floor() {
        return complex_power(a, b, modulus, vm);
    }
    // C's `pow` agrees with Python on every remaining special case.
    let power = base.powf(exponent);
    if finite && power.is_infinite() {
        let args = vec![vm.new_pyobj(libc::ERANGE), vm.new_pyobj("Numerical result out of range")];
        return Err(vm.new_exception(vm.ctx.exceptions.overflow_error.to_owned(), args));
    }
    Ok(vm.ctx.new_float(power).into())
}

fn complex_power(a: &PyObject, b: &PyObject, modulus: &PyObject, vm: &VirtualMachine) -> PyResult {
    let power = (STOCK.wait().complex_power)(a, b, modulus, vm)?;
    if power.downcast_ref::<PyComplex>().is_some_and(|power| power.as_complex().re.is_nan()) {
        let (base, exponent) = (complex(a, vm)?, complex(b, vm)?);
        let mut angle = base.im.atan2(base.re) * exponent.re;
        if exponent.im != 0.0 {
            angle += exponent.im * base.re.hypot(base.im).ln();
        }
        // CPython takes the domain error from `cos` for the one it sets itself, and words it so.
        if angle.is_infinite() {
            return Err(vm.new_zero_division_error("zero to a negative or complex power"));
        }
    }
    Ok(power)
}

fn real(number: &PyObject, vm: &VirtualMachine) -> PyResult<Option<f64>> {
    match number.downcast_ref::<PyFloat>() {
        Some(float) => Ok(Some(float.to_f64())),
        None => number.downcast_ref::<PyInt>().map(|int| to_float(int.as_bigint(), vm)).transpose(),
    }
}

fn complex(number: &PyObject, vm: &VirtualMachine) -> PyResult<Complex64> {
    match number.downcast_ref::<PyComplex>() {
        Some(complex) => Ok(complex.as_complex()),
        None => Ok(real(number, vm)?.unwrap_or(f64::NAN).into()),
    }
}
