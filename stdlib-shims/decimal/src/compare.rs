//! `<`, `==` and the rest, between a `Decimal` and any other number. All are exact.

use rustpython_vm::builtins::{PyComplex, PyFloat};
use rustpython_vm::function::PyArithmeticValue::{Implemented, NotImplemented};
use rustpython_vm::function::PyComparisonValue;
use rustpython_vm::types::PyComparisonOp;
use rustpython_vm::{AsObject, PyObject, PyResult, VirtualMachine};

use crate::arguments::{as_operand, to_operand};
use crate::current::current;
use crate::module::member;
use crate::number::{Condition, Kind, Number};

#[inline]
pub(crate) fn compare(
    this: &Number,
    other: &PyObject,
    op: PyComparisonOp,
    vm: &VirtualMachine,
) -> PyResult<PyComparisonValue> {
    match as_operand(other) {
        Some(other) => decide(this, &other, op, vm),
        None => compare_mixed(this, other, op, vm),
    }
}

fn compare_mixed(
    this: &Number,
    other: &PyObject,
    op: PyComparisonOp,
    vm: &VirtualMachine,
) -> PyResult<PyComparisonValue> {
    let complex = other.downcast_ref::<PyComplex>().map(|complex| complex.as_complex());
    let real = complex.filter(|complex| is_equality(op) && complex.im == 0.0).map(|complex| complex.re);
    if let Some(float) = other.downcast_ref::<PyFloat>().map(|float| float.to_f64()).or(real) {
        let (context, mixing) = (current(vm)?, Condition::FloatOperation.bit());
        if is_equality(op) {
            context.note(mixing);
        } else {
            context.report(mixing, vm)?;
        }
        return decide(this, &Number::from_float(float), op, vm);
    }
    let is_plainly_not = vm.is_none(other) || other.class().is(vm.ctx.types.str_type);
    if is_plainly_not || !other.is_instance(&*member("numbers", "Rational", vm)?, vm)? {
        return Ok(NotImplemented);
    }
    let (numerator, denominator) = (other.get_attr("numerator", vm)?, other.get_attr("denominator", vm)?);
    let (numerator, denominator) = (to_operand(&numerator, vm)?, to_operand(&denominator, vm)?);
    decide(&if this.is_finite() { this.times(&denominator) } else { this.clone() }, &numerator, op, vm)
}

#[inline]
fn decide(left: &Number, right: &Number, op: PyComparisonOp, vm: &VirtualMachine) -> PyResult<PyComparisonValue> {
    if !left.is_nan() && !right.is_nan() {
        return Ok(Implemented(op.eval_ord(left.compare(right))));
    }
    if !is_equality(op) || left.kind == Kind::SignallingNan || right.kind == Kind::SignallingNan {
        current(vm)?.report(Condition::InvalidOperation.bit(), vm)?;
    }
    Ok(Implemented(op == PyComparisonOp::Ne))
}

fn is_equality(op: PyComparisonOp) -> bool {
    matches!(op, PyComparisonOp::Eq | PyComparisonOp::Ne)
}
