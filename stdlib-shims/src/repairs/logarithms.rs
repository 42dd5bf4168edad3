//! Upstream's `math.log` and `math.log10` get the last digit wrong for integers too large for a float, by fusing a
//! multiplication and an addition. `log(x, base)` also refuses such a base, and raises the wrong error for base 1.

use malachite_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};
use rustpython_vm::builtins::{PyInt, PyModule};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{Py, PyResult, VirtualMachine};

use crate::patch::{self, Stock};

pub(super) fn repair(vm: &VirtualMachine, math: &Py<PyModule>) -> PyResult<()> {
    patch::function(vm, math, "log10", |stock, args, vm| logarithm(f64::log10, stock, args, vm))?;
    patch::function(vm, math, "log", |stock, args, vm| {
        let ([x, base], true) = (args.args.as_slice(), args.kwargs.is_empty()) else {
            return logarithm(f64::ln, stock, args, vm);
        };
        let above = logarithm(f64::ln, stock, vec![x.clone()].into(), vm)?;
        let below = logarithm(f64::ln, stock, vec![base.clone()].into(), vm)?;
        vm._truediv(&above, &below)
    })
}

fn logarithm(log: fn(f64) -> f64, stock: Stock, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    if let ([x], true) = (args.args.as_slice(), args.kwargs.is_empty())
        && let Some(int) = x.downcast_ref::<PyInt>().map(|int| int.as_bigint())
        && int.bits() >= f64::MAX_EXP as u64
        && int.is_positive()
    {
        let (fraction, exponent) = split(int);
        let value = match exponent {
            // It is a float after all.
            1024 => log(fraction * 2.0 * 2f64.powi(1023)),
            _ => log(fraction) + log(2.0) * exponent as f64,
        };
        return Ok(vm.ctx.new_float(value).into());
    }
    stock.call(args, vm)
}

/// `frexp` for a positive integer of more than 64 bits: a correctly rounded fraction in `[0.5, 1)`, and a power of two.
fn split(int: &BigInt) -> (f64, u64) {
    let dropped = int.bits() - 64;
    // A lowest bit that stands for all the dropped ones keeps a near-tie from rounding as a tie.
    let inexact = int.trailing_zeros().is_some_and(|zeros| zeros < dropped);
    let top = (int >> dropped).to_u64().expect("64 bits are left") | u64::from(inexact);
    let fraction = top as f64 / 2f64.powi(64);
    if fraction == 1.0 { (0.5, int.bits() + 1) } else { (fraction, int.bits()) }
}
