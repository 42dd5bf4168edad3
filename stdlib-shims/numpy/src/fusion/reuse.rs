//! Where NumPy would compute an operator into a large temporary operand.
//!
//! pyp has no need to, but that shows. The result has the temporary's layout, which decides the order of a later sum.
//! A temporary on the right changes places with the left operand, which decides the last bit of a complex product.

use pyp_arrays::Order;
use pyp_ufuncs::{Casting, Operand, Ufunc, can_cast};
use rustpython_vm::{AsObject, PyObject, VirtualMachine};

use super::{current_frame, sites};
use crate::dtype::relations::as_weak;
use crate::{PyArray, as_scalar};

const LEAST_BYTES: usize = 256 << 10;

/// For an operand with one reference, which the stack may only have borrowed from a variable.
fn is_temporary(operand: &PyObject) -> bool {
    current_frame().is_some_and(|frame| {
        let mut variables = (0..frame.public().code().localspluskinds.len()).filter_map(|index| frame.local(index));
        sites::at(frame).is_operator && !variables.any(|variable| variable.is(operand))
    })
}

/// Whether the operands change places, and the order of the result.
pub(crate) fn reuse(ufunc: Ufunc, a: &PyObject, b: &PyObject, vm: &VirtualMachine) -> (bool, Order) {
    use Ufunc::*;
    let commutes = matches!(ufunc, Add | Multiply | BitwiseAnd | BitwiseOr | BitwiseXor);
    let order_of = |side: usize| {
        let (own, other) = if side == 0 { (a, b) } else { (b, a) };
        let array = own.downcast_ref::<PyArray>().filter(|it| own.strong_count() == 1 && it.base().is_none())?.borrow();
        if array.size() * array.dtype.size() < LEAST_BYTES || ufunc == Divide && !array.dtype.is_inexact() {
            return None;
        }
        let other = match other.downcast_ref::<PyArray>().map(|it| it.borrow()) {
            Some(other) => (other.ndim() == 0 || other.shape == array.shape).then_some(other.dtype)?,
            // On the left, one of NumPy's scalars has an operator of its own.
            None => {
                as_scalar(other).filter(|_| side == 0).map(|it| it.dtype).or(as_weak(other, vm).map(Operand::dtype))?
            }
        };
        let order = if array.is_c_contiguous() {
            Order::C
        } else if array.is_f_contiguous() {
            Order::F
        } else {
            Order::K
        };
        (can_cast(other, array.dtype, Casting::Safe) && is_temporary(own)).then_some((side == 1, order))
    };
    let is_reusing = commutes || matches!(ufunc, Subtract | Divide | FloorDivide | LeftShift | RightShift);
    (0..usize::from(is_reusing) + usize::from(commutes)).find_map(order_of).unwrap_or_default()
}
