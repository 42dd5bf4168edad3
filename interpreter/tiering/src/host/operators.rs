//! The host's operators, conversions and displays, which it leaves to the VM as they are.

use pyp_lifter::HostOp;
use rustpython_vm::builtins::{PySet, PyStr};
use rustpython_vm::bytecode::{BinaryOperator, ConvertValueOparg};
use rustpython_vm::common::wtf8::Wtf8Buf;
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyPayload, PyResult, VirtualMachine};

/// The operations that only read their operands.
pub(super) fn compute(op: HostOp, operands: &[PyObjectRef], vm: &VirtualMachine) -> PyResult {
    let specification =
        || operands.get(1).and_then(|it| it.clone().downcast().ok()).unwrap_or_else(|| vm.ctx.empty_str.to_owned());
    match (op, operands) {
        (HostOp::Binary(op), [a, b]) => binary(op, a, b, vm),
        (HostOp::Compare(op), [a, b]) => a.clone().rich_compare(b.clone(), op.into(), vm),
        (HostOp::Negative, [a]) => vm._neg(a),
        (HostOp::Positive, [a]) => vm._pos(a),
        (HostOp::Invert, [a]) if !a.class().is(vm.ctx.types.bool_type) => vm._invert(a),
        (HostOp::Format, [a, ..]) => vm.format(a, specification()).map(Into::into),
        (HostOp::Stringify(ConvertValueOparg::Repr), [a]) => a.repr(vm).map(Into::into),
        (HostOp::Stringify(ConvertValueOparg::Ascii), [a]) => a.ascii(vm).map(Into::into),
        (HostOp::Stringify(_), [a]) => a.str(vm).map(Into::into),
        (HostOp::Join, _) => Ok(vm
            .ctx
            .new_str(
                operands.iter().filter_map(|it| it.downcast_ref::<PyStr>()).map(|it| it.as_wtf8()).collect::<Wtf8Buf>(),
            )
            .into()),
        (HostOp::BuildSet, _) => {
            let set = PySet::default().into_ref(&vm.ctx);
            operands.iter().try_for_each(|item| set.add(item.clone(), vm)).map(|()| set.into())
        }
        (HostOp::SetUpdate, [set, items]) => vm.call_method(set, "update", (items.clone(),)),
        _ => Err(vm.new_type_error("left to the interpreter")),
    }
}

pub fn binary(op: BinaryOperator, a: &PyObject, b: &PyObject, vm: &VirtualMachine) -> PyResult {
    use BinaryOperator::*;
    let operator = match op {
        Power => return vm._pow(a, b, vm.ctx.none.as_object()),
        InplacePower => return vm._ipow(a, b, vm.ctx.none.as_object()),
        Subscr => return a.get_item(b, vm),
        Add => VirtualMachine::_add,
        And => VirtualMachine::_and,
        FloorDivide => VirtualMachine::_floordiv,
        Lshift => VirtualMachine::_lshift,
        MatrixMultiply => VirtualMachine::_matmul,
        Multiply => VirtualMachine::_mul,
        Remainder => VirtualMachine::_mod,
        Or => VirtualMachine::_or,
        Rshift => VirtualMachine::_rshift,
        Subtract => VirtualMachine::_sub,
        TrueDivide => VirtualMachine::_truediv,
        Xor => VirtualMachine::_xor,
        InplaceAdd => VirtualMachine::_iadd,
        InplaceAnd => VirtualMachine::_iand,
        InplaceFloorDivide => VirtualMachine::_ifloordiv,
        InplaceLshift => VirtualMachine::_ilshift,
        InplaceMatrixMultiply => VirtualMachine::_imatmul,
        InplaceMultiply => VirtualMachine::_imul,
        InplaceRemainder => VirtualMachine::_imod,
        InplaceOr => VirtualMachine::_ior,
        InplaceRshift => VirtualMachine::_irshift,
        InplaceSubtract => VirtualMachine::_isub,
        InplaceTrueDivide => VirtualMachine::_itruediv,
        InplaceXor => VirtualMachine::_ixor,
    };
    operator(vm, a, b)
}
