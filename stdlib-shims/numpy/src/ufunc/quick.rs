//! The short way for a ufunc on numbers or small arrays, which remembers the loop for each pair of their types.
//!
//! It leaves anything unusual to [`run`](super::run), which gives the same results.

use std::sync::OnceLock;

use pyp_arrays::{Call, Input, ScalarLoop, elementwise_one};
use pyp_ufuncs::{DType, Operand, Scalar, Signature, Ufunc};
use rustpython_vm::{PyObject, PyResult, VirtualMachine};
use strum::VariantArray;

use crate::convert::as_element;
use crate::dtype::relations::as_weak;
use crate::errstate::report_in;
use crate::{OrRaise, PyArray, as_scalar, new_result, new_scalar};

#[derive(Clone, Copy)]
pub(super) enum Form {
    Call,
    Operator,
}

struct Known {
    code: OnceLock<ScalarLoop>,
    /// What a Python number is converted to.
    inputs: [DType; 2],
    signature: Signature,
}

const OPERANDS: usize = DType::VARIANTS.len() + 3;

/// By the first operand and the last.
type Table = Box<[OnceLock<Option<Known>>]>;

/// By ufunc and form.
static TABLES: [[OnceLock<Table>; 2]; Ufunc::VARIANTS.len()] = [const { [const { OnceLock::new() }; 2] }; _];

/// A ufunc with one input is given it twice.
pub(super) fn quickly(ufunc: Ufunc, form: Form, a: &PyObject, b: &PyObject, vm: &VirtualMachine) -> Option<PyResult> {
    if a.downcastable::<PyArray>() || b.downcastable::<PyArray>() {
        return on_arrays(ufunc, a, b, None, vm);
    }
    let (left, right) = (as_scalar(a), as_scalar(b));
    let operand =
        |scalar: Option<Scalar>, object| scalar.map_or_else(|| as_weak(object, vm), |it| Some(it.dtype.into()));
    let Known { code, inputs, signature } = known(ufunc, form, [operand(left, a)?, operand(right, b)?])?;
    let code = code.get_or_init(|| ScalarLoop::new(ufunc, signature, &inputs[..ufunc.nin()]));
    let inputs =
        [left.or_else(|| as_element(a, Some(inputs[0]), vm))?, right.or_else(|| as_element(b, Some(inputs[1]), vm))?];
    let (result, faults) = code.run(&inputs[..ufunc.nin()]);
    Some(report_in(faults, ufunc.name(), signature.scalar, vm).map(|()| new_scalar(result, vm)))
}

/// An operand or `target`, which takes the result, must be an array.
pub(super) fn on_arrays(
    ufunc: Ufunc,
    a: &PyObject,
    b: &PyObject,
    target: Option<&PyObject>,
    vm: &VirtualMachine,
) -> Option<PyResult> {
    let (left, right) =
        (a.downcast_ref::<PyArray>().map(|it| it.borrow()), b.downcast_ref::<PyArray>().map(|it| it.borrow()));
    let typed = |object: &PyObject| as_scalar(object).map(Input::Scalar);
    let (first, last) = (
        left.as_deref().map(Input::Array).or_else(|| typed(a)),
        right.as_deref().map(Input::Array).or_else(|| typed(b)),
    );
    let operand = |input: &Option<Input<'_>>, object| {
        input.as_ref().map_or_else(|| as_weak(object, vm), |it| Some(it.dtype().into()))
    };
    let Known { inputs, signature, .. } = known(ufunc, Form::Call, [operand(&first, a)?, operand(&last, b)?])?;
    let weak = |object, dtype| as_element(object, Some(dtype), vm).map(Input::Scalar);
    let inputs = [first.or_else(|| weak(a, inputs[0]))?, last.or_else(|| weak(b, inputs[1]))?];
    let out = match target {
        Some(target) => {
            Some(target.downcast_ref::<PyArray>().map(|it| it.borrow()).filter(|it| it.dtype == signature.outputs[0])?)
        }
        None => None,
    };
    let call = Call { outs: &[out.as_deref()], ..Call::new(ufunc, signature, &inputs[..signature.inputs.len()]) };
    if call.is_large() {
        return None;
    }
    let outcome = elementwise_one(&call);
    // Python may run from here on.
    drop((left, right, out));
    Some(outcome.or_raise(vm).and_then(|(result, faults)| {
        report_in(faults, ufunc.name(), false, vm)?;
        Ok(target.map_or_else(|| new_result(result, vm), PyObject::to_owned))
    }))
}

#[inline]
fn known(ufunc: Ufunc, form: Form, operands: [Operand; 2]) -> Option<&'static Known> {
    let table = TABLES[ufunc as usize][form as usize]
        .get_or_init(|| (0..OPERANDS * OPERANDS).map(|_| OnceLock::new()).collect());
    table[number(operands[0]) * OPERANDS + number(operands[1])].get_or_init(|| find(ufunc, form, operands)).as_ref()
}

fn number(operand: Operand) -> usize {
    match operand {
        Operand::WeakInt => 0,
        Operand::WeakFloat => 1,
        Operand::WeakComplex => 2,
        Operand::Typed(dtype) => 3 + dtype as usize,
    }
}

#[cold]
fn find(ufunc: Ufunc, form: Form, operands: [Operand; 2]) -> Option<Known> {
    let nin = ufunc.nin();
    let signature = match form {
        Form::Call => ufunc.resolve(&operands[..nin], None).ok()?,
        Form::Operator => ufunc.resolve_for_scalars(&operands[..nin]).ok()?,
    };
    // The loop of `power` depends on the exponent's value.
    if ufunc.nout() > 1 || ufunc == Ufunc::Power && !signature.scalar {
        return None;
    }
    let inputs =
        [0, nin - 1].map(|at| if operands[at].is_weak() { signature.inputs[at] } else { operands[at].dtype() });
    Some(Known { code: OnceLock::new(), inputs, signature })
}
