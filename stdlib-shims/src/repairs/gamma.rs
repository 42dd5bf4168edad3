//! Upstream fuses the multiplications and additions in `math.gamma` and `math.lgamma`, which changes their last digits.
//!
//! This is Lanczos's approximation with CPython's 13 coefficients, rounded at every step. The stock function still
//! answers for poles, infinities and the ends of the range, and raises the errors.

use std::f64::consts::PI;

use rustpython_vm::builtins::PyModule;
use rustpython_vm::function::{ArgIntoFloat, FuncArgs};
use rustpython_vm::{Py, PyResult, VirtualMachine};

use crate::patch::{self, Stock};

const G: f64 = 6.024_680_040_776_73;
const LOG_PI: f64 = 1.144_729_885_849_400_2;

/// The numerator's and the denominator's coefficient of each power, from the constant term up.
const COEFFICIENTS: [(f64, f64); 13] = [
    (23531376880.41076, 0.0),
    (42919803642.6491, 39916800.0),
    (35711959237.35567, 120543840.0),
    (17921034426.03721, 150917976.0),
    (6039542586.352028, 105258076.0),
    (1439720407.3117216, 45995730.0),
    (248874557.86205417, 13339535.0),
    (31426415.585400194, 2637558.0),
    (2876370.6289353725, 357423.0),
    (186056.26539522348, 32670.0),
    (8071.672002365816, 1925.0),
    (210.82427775157936, 66.0),
    (2.5066282746310002, 1.0),
];

pub(super) fn repair(vm: &VirtualMachine, math: &Py<PyModule>) -> PyResult<()> {
    patch::function(vm, math, "gamma", |stock, args, vm| evaluate(ordinary_gamma, stock, args, vm))?;
    patch::function(vm, math, "lgamma", |stock, args, vm| evaluate(ordinary_lgamma, stock, args, vm))
}

fn evaluate(formula: extern "C" fn(f64) -> f64, stock: Stock, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([x], true) = (args.args.as_slice(), args.kwargs.is_empty()) else { return stock.call(args, vm) };
    let x = x.clone().try_into_value::<ArgIntoFloat>(vm)?.into_float();
    match formula(x) {
        value if value.is_finite() => Ok(vm.ctx.new_float(value).into()),
        _ => stock.call((x,), vm),
    }
}

/// These two are right wherever their result is finite. Compiled code calls them too.
pub extern "C" fn ordinary_gamma(x: f64) -> f64 {
    ordinary(gamma, x)
}

pub extern "C" fn ordinary_lgamma(x: f64) -> f64 {
    ordinary(lgamma, x)
}

fn ordinary(formula: fn(f64) -> Option<f64>, x: f64) -> f64 {
    (x.is_finite() && x.abs() >= 1e-20).then(|| formula(x)).flatten().unwrap_or(f64::NAN)
}

fn gamma(x: f64) -> Option<f64> {
    let size = x.abs();
    if x == x.floor() && x <= 23.0 {
        // These factorials are exact as floats, and the integers below them are poles.
        return (x > 0.0).then(|| (1..x as u8).map(f64::from).product());
    }
    if size > 200.0 {
        return None;
    }
    let shift = G - 0.5;
    let base = size + shift;
    // What that addition rounded away, as a first-order correction to the result.
    let lost = if size > shift { (base - size) - shift } else { (base - shift) - size };
    let correction = lost * G / base;
    // Far from zero, the power alone would overflow, so it is applied in two halves.
    let (power, times) = if size < 140.0 { (base.powf(size - 0.5), 1) } else { (base.powf(size / 2.0 - 0.25), 2) };
    Some(if x < 0.0 {
        let rest = -PI / sin_pi(size) / size * base.exp() / lanczos_sum(size);
        (0..times).fold(rest - correction * rest, |value, _| value / power)
    } else {
        let rest = lanczos_sum(size) / base.exp();
        (0..times).fold(rest + correction * rest, |value, _| value * power)
    })
}

fn lgamma(x: f64) -> Option<f64> {
    if x == x.floor() && x <= 2.0 {
        return None;
    }
    let size = x.abs();
    let value = (lanczos_sum(size).ln() - G) + (size - 0.5) * ((size + G - 0.5).ln() - 1.0);
    Some(if x < 0.0 { LOG_PI - sin_pi(size).abs().ln() - size.ln() - value } else { value })
}

/// By Horner's rule: in `x` when it is small, and in `1 / x` when powers of `x` could overflow.
fn lanczos_sum(x: f64) -> f64 {
    let (above, below) = if x < 5.0 {
        COEFFICIENTS.iter().rev().fold((0.0, 0.0), |(above, below), (a, b)| (above * x + a, below * x + b))
    } else {
        COEFFICIENTS.iter().fold((0.0, 0.0), |(above, below), (a, b)| (above / x + a, below / x + b))
    };
    above / below
}

/// `sin(pi * x)` for positive `x`, with the argument reduced exactly.
fn sin_pi(x: f64) -> f64 {
    let turn = x % 2.0;
    match (2.0 * turn).round() as u8 {
        0 => (PI * turn).sin(),
        1 => (PI * (turn - 0.5)).cos(),
        2 => (PI * (1.0 - turn)).sin(),
        3 => -(PI * (turn - 1.5)).cos(),
        _ => (PI * (turn - 2.0)).sin(),
    }
}
