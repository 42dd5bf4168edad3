//! The short way for a ufunc on numbers, which remembers the loop for each pair of their types.
//!
//! It leaves anything unusual to [`run`](super::run), which gives the same results.

use std::sync::OnceLock;

use pyp_arrays::ScalarLoop;
use pyp_ufuncs::{DType, Operand, Scalar, Ufunc};
use rustpython_vm::{PyObject, PyResult, VirtualMachine};
use strum::VariantArray;

use crate::convert::as_element;
use crate::dtype::relations::as_weak;
use crate::errstate::report_in;
use crate::{as_scalar, new_scalar};

#[derive(Clone, Copy)]
pub(super) enum Form {
    Call,
    Operator,
}

struct Known {
    code: ScalarLoop,
    /// What a Python number is converted to.
    inputs: [DType; 2],
    scalar: bool,
}

const OPERANDS: usize = DType::VARIANTS.len() + 3;

/// By the first operand and the last.
type Table = Box<[OnceLock<Option<Known>>]>;

/// By ufunc and form.
static TABLES: [[OnceLock<Table>; 2]; Ufunc::VARIANTS.len()] = [const { [const { OnceLock::new() }; 2] }; _];

/// A ufunc with one input is given it twice.
pub(super) fn on_numbers(
    ufunc: Ufunc,
    form: Form,
    a: &PyObject,
    b: &PyObject,
    vm: &VirtualMachine,
) -> Option<PyResult> {
    let (left, right) = (as_scalar(a), as_scalar(b));
    let operand =
        |scalar: Option<Scalar>, object| scalar.map_or_else(|| as_weak(object, vm), |it| Some(it.dtype.into()));
    let operands = [operand(left, a)?, operand(right, b)?];
    let table = TABLES[ufunc as usize][form as usize]
        .get_or_init(|| (0..OPERANDS * OPERANDS).map(|_| OnceLock::new()).collect());
    let known = table[number(operands[0]) * OPERANDS + number(operands[1])].get_or_init(|| find(ufunc, form, operands));
    let Known { code, inputs, scalar } = *known.as_ref()?;
    let inputs =
        [left.or_else(|| as_element(a, Some(inputs[0]), vm))?, right.or_else(|| as_element(b, Some(inputs[1]), vm))?];
    let (result, faults) = code.run(&inputs[..ufunc.nin()]);
    Some(report_in(faults, ufunc.name(), scalar, vm).map(|()| new_scalar(result, vm)))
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
    Some(Known { code: ScalarLoop::new(ufunc, &signature, &inputs[..nin]), inputs, scalar: signature.scalar })
}
