//! Finishes an operator whose method was inlined, and has now been run to its end by the interpreter.

use pyp_lifter::{Attempt, Instr, method_names, out_of_place};
use rustpython_vm::bytecode::{BinaryOperator, ComparisonOperator, Opcode};
use rustpython_vm::{AsObject, PyObjectRef, PyResult, VirtualMachine};

pub struct Operation {
    pub instr: Instr,
    pub attempt: Attempt,
    pub operands: [PyObjectRef; 2],
}

impl Operation {
    /// If the method has declined, the rest of the operator's methods get their turn.
    pub fn finish(self, result: PyObjectRef, vm: &VirtualMachine) -> PyResult {
        let (Operation { instr, attempt, operands: [a, b] }, declined) = (self, &vm.ctx.not_implemented);
        if !result.is(declined) {
            return if attempt == Attempt::Negated {
                result.try_to_bool(vm).map(|it| vm.new_pyobj(!it))
            } else {
                Ok(result)
            };
        }
        let binary = BinaryOperator::try_from(instr.arg).ok().filter(|_| instr.op == Opcode::BinaryOp);
        if let (Attempt::InPlace, Some(op)) = (attempt, binary) {
            return crate::host::binary(out_of_place(op), &a, &b, vm);
        }
        let (_, reflected, _) = method_names(instr).expect("it has methods");
        if attempt != Attempt::Reflected
            && (binary.is_none() || !a.class().is(b.class()))
            && let Some(method) = b.class().get_attr(vm.ctx.intern_str(reflected))
            && let result = vm.call_if_get_descriptor(&method, b.clone())?.call((a.clone(),), vm)?
            && !result.is(declined)
        {
            return Ok(result);
        }
        match (binary, ComparisonOperator::try_from(instr.arg)) {
            (Some(op), _) => Err(vm.new_unsupported_bin_op_error(&a, &b, &op.to_string())),
            (_, Ok(op @ (ComparisonOperator::Equal | ComparisonOperator::NotEqual))) => {
                Ok(vm.new_pyobj(a.is(&b) == (op == ComparisonOperator::Equal)))
            }
            (_, op) => {
                let [left, right] = [a, b].map(|operand| operand.class().name().to_string());
                let symbol = op.map(|op| op.to_string()).unwrap_or_default();
                Err(vm.new_type_error(format!("'{symbol}' not supported between instances of '{left}' and '{right}'")))
            }
        }
    }
}
