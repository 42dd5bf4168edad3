//! Upstream fuses the multiplications and additions in ten `cmath` functions, which changes their last digits.
//!
//! These are the same formulas, rounded at every step. The stock function still runs first: it raises the errors, and
//! its result stands for infinite, NaN and very large arguments, whose formulas have nothing to fuse.

use std::f64::consts::LN_10;

use num_complex::Complex64;
use rustpython_vm::builtins::PyModule;
use rustpython_vm::function::{ArgIntoComplex, FuncArgs};
use rustpython_vm::{Py, PyObjectRef, PyResult, VirtualMachine};

use crate::patch::{self, Stock};

/// Gives `None` where the stock result is right.
type Formula = fn(Complex64) -> Option<Complex64>;

/// Above this, the formulas switch to forms that cannot overflow.
const LARGE: f64 = f64::MAX / 4.0;

unsafe extern "C" {
    /// Rust's own `asinh` is a formula, not the platform's function.
    #[link_name = "asinh"]
    safe fn real_asinh(x: f64) -> f64;
}

pub(super) fn repair(vm: &VirtualMachine, module: &Py<PyModule>) -> PyResult<()> {
    let formulas: [(&str, Formula); 9] = [
        ("acos", acos),
        ("acosh", acosh),
        ("asin", |z| rotated(asinh, z)),
        ("asinh", asinh),
        ("atan", |z| rotated(atanh, z)),
        ("atanh", atanh),
        ("log10", |z| log(z).map(|w| Complex64::new(w.re / LN_10, w.im / LN_10))),
        ("tan", |z| rotated(tanh, z)),
        ("tanh", tanh),
    ];
    for (name, formula) in formulas {
        patch::function(vm, module, name, move |stock, args, vm| evaluate(formula, stock, args, vm))?;
    }
    patch::function(vm, module, "log", log_with_base)
}

fn evaluate(formula: Formula, stock: Stock, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    if args.args.len() != 1 || !args.kwargs.is_empty() {
        return stock.call(args, vm);
    }
    let z = convert(&args.args[0], vm)?;
    let result = stock.call((z,), vm)?;
    Ok(z.is_finite().then(|| formula(z)).flatten().map_or(result, |w| vm.ctx.new_complex(w).into()))
}

fn log_with_base(stock: Stock, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([z, base], true) = (args.args.as_slice(), args.kwargs.is_empty()) else {
        return evaluate(log, stock, args, vm);
    };
    let (z, base) = (convert(z, vm)?, convert(base, vm)?);
    let result = stock.call((z, base), vm)?;
    if log(z).is_none() && log(base).is_none() {
        return Ok(result);
    }
    let natural = |z: Complex64| evaluate(log, stock, vec![vm.new_pyobj(z)].into(), vm);
    match (natural(z), natural(base)) {
        (Ok(above), Ok(below)) => vm._truediv(&above, &below),
        _ => Ok(result),
    }
}

fn convert(number: &PyObjectRef, vm: &VirtualMachine) -> PyResult<Complex64> {
    number.clone().try_into_value(vm).map(ArgIntoComplex::into_complex)
}

/// `-i f(iz)`, which turns a hyperbolic function into its circular twin.
fn rotated(f: Formula, z: Complex64) -> Option<Complex64> {
    f(Complex64::new(-z.im, z.re)).map(|w| Complex64::new(w.im, -w.re))
}

fn moderate(z: Complex64) -> Option<()> {
    (z.re.abs().max(z.im.abs()) <= LARGE).then_some(())
}

fn acos(z: Complex64) -> Option<Complex64> {
    moderate(z)?;
    let (a, b) = (sqrt(1.0 - z.re, -z.im), sqrt(1.0 + z.re, z.im));
    Some(Complex64::new(2.0 * a.re.atan2(b.re), real_asinh(b.re * a.im - b.im * a.re)))
}

fn acosh(z: Complex64) -> Option<Complex64> {
    moderate(z)?;
    let (a, b) = (sqrt(z.re - 1.0, z.im), sqrt(z.re + 1.0, z.im));
    Some(Complex64::new(real_asinh(a.re * b.re + a.im * b.im), 2.0 * a.im.atan2(b.re)))
}

fn asinh(z: Complex64) -> Option<Complex64> {
    moderate(z)?;
    let (a, b) = (sqrt(1.0 + z.im, -z.re), sqrt(1.0 - z.im, z.re));
    Some(Complex64::new(real_asinh(a.re * b.im - b.re * a.im), z.im.atan2(a.re * b.re - a.im * b.im)))
}

fn atanh(z: Complex64) -> Option<Complex64> {
    if z.re < 0.0 {
        return atanh(-z).map(|w| -w);
    }
    let near_pole = z.re == 1.0 && z.im.abs() < f64::MIN_POSITIVE.sqrt();
    if near_pole || z.re.max(z.im.abs()) > LARGE.sqrt() {
        return None;
    }
    let (gap, height) = (1.0 - z.re, z.im * z.im);
    let re = (4.0 * z.re / (gap * gap + height)).ln_1p() / 4.0;
    Some(Complex64::new(re, -(-2.0 * z.im).atan2(gap * (1.0 + z.re) - height) / 2.0))
}

fn tanh(z: Complex64) -> Option<Complex64> {
    if z.re.abs() > LARGE.ln() {
        return None;
    }
    let (x, y, sech) = (z.re.tanh(), z.im.tan(), 1.0 / z.re.cosh());
    let below = 1.0 + (x * y) * (x * y);
    Some(Complex64::new(x * (1.0 + y * y) / below, y / below * sech * sech))
}

/// Only near the unit circle, where the logarithm of the modulus would lose digits.
fn log(z: Complex64) -> Option<Complex64> {
    let (long, short) = (z.re.abs().max(z.im.abs()), z.re.abs().min(z.im.abs()));
    let re = ((long - 1.0) * (long + 1.0) + short * short).ln_1p() / 2.0;
    (0.71..=1.73).contains(&z.re.hypot(z.im)).then(|| Complex64::new(re, z.im.atan2(z.re)))
}

/// The principal root, scaled so that no step overflows or goes subnormal.
fn sqrt(re: f64, im: f64) -> Complex64 {
    const UP: f64 = (1u64 << 53) as f64;
    const DOWN: f64 = (1u64 << 27) as f64;
    let (x, y) = (re.abs(), im.abs());
    if x == 0.0 && y == 0.0 {
        return Complex64::new(0.0, im);
    }
    let larger = if x.max(y) < f64::MIN_POSITIVE {
        (x * UP + (x * UP).hypot(y * UP)).sqrt() / DOWN
    } else {
        2.0 * (x / 8.0 + (x / 8.0).hypot(y / 8.0)).sqrt()
    };
    let smaller = y / (2.0 * larger);
    if re >= 0.0 { Complex64::new(larger, smaller.copysign(im)) } else { Complex64::new(smaller, larger.copysign(im)) }
}
