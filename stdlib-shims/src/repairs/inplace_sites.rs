//! Upstream's specialiser breaks four in-place instructions once they have run a few times.
//!
//! After `+=`, `-=` or `*=` has seen numbers or strings, any other operand gets plain `+`, `-` or `*`, so lists and
//! sets are no longer changed in place. And `xs[i] = x` drops the old item with the list locked, which hangs if a
//! finaliser reads the list.
//!
//! Those sites are pinned to a correct form wherever a code object is made. All others specialise as usual.

use std::sync::OnceLock;
use std::sync::atomic::Ordering;

use rustpython_vm::builtins::{PyCode, PyModule, PyTypeRef};
use rustpython_vm::bytecode::{BinaryOperator, Instruction};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{Context, Py, PyObject, PyResult, VirtualMachine};

use crate::patch::{self, Stock};

/// The VM counts down in the upper twelve bits and specialises below 15, so this never gets there.
pub const NEVER: u16 = 0x000F;

static STOCK_NEW: OnceLock<fn(PyTypeRef, FuncArgs, &VirtualMachine) -> PyResult> = OnceLock::new();

pub(super) fn repair_types(ctx: &Context) {
    let class = ctx.types.code_type;
    patch::method(ctx, class, "replace", prepare_result);
    patch::method(ctx, class, "__replace__", prepare_result);
    let stock =
        class.slots.new.swap(Some(|class, args, vm| STOCK_NEW.wait()(class, args, vm).inspect(|code| prepare(code))));
    STOCK_NEW.get_or_init(|| stock.expect("code objects have a constructor"));
}

pub(super) fn repair_marshal(vm: &VirtualMachine, marshal: &Py<PyModule>) -> PyResult<()> {
    patch::function(vm, marshal, "load", prepare_result)?;
    patch::function(vm, marshal, "loads", prepare_result)
}

/// Pins the sites of a code object that has not run yet, and of those inside it. Ignores any other object.
pub(super) fn prepare(object: &PyObject) {
    let Some(code) = object.downcast_ref::<PyCode>() else { return };
    // The VM would do this when the code first runs, and overwrite the counters.
    if code.quickened.swap(true, Ordering::Relaxed) {
        return;
    }
    code.instructions.quicken();
    let mut site = 0;
    while site < code.instructions.len() {
        let op = code.instructions.read_op(site).deoptimize();
        match op {
            Instruction::BinaryOp { .. } if is_mishandled(code.instructions.read_arg(site).into()) => {
                never_specialise(code, site, op);
            }
            // The form for dicts takes the general path for anything else.
            Instruction::StoreSubscr => never_specialise(code, site, Instruction::StoreSubscrDict),
            Instruction::ForIter { .. } => never_specialise(code, site, super::traced_ranges::plain_form(op)),
            _ => {}
        }
        site += 1 + op.cache_entries();
    }
    code.constants.iter().for_each(|constant| prepare(std::borrow::Borrow::borrow(constant)));
}

/// Fixes the instruction at `site` in the form `op`.
pub fn never_specialise(code: &Py<PyCode>, site: usize, op: Instruction) {
    assert_eq!(u8::from(code.instructions.read_op(site).deoptimize()), u8::from(op.deoptimize()));
    assert!(op.cache_entries() > 0);
    // SAFETY: `op` is a form of the instruction that is there, so it has the same operands and a counter, as asserted.
    // Both stores are atomic, and the forms passed here read nothing from their caches.
    unsafe {
        code.instructions.write_adaptive_counter(site + 1, NEVER);
        code.instructions.replace_op(site, op);
    }
}

fn is_mishandled(operator: u8) -> bool {
    use BinaryOperator::{InplaceAdd, InplaceMultiply, InplaceSubtract};
    matches!(BinaryOperator::try_from(u32::from(operator)), Ok(InplaceAdd | InplaceSubtract | InplaceMultiply))
}

fn prepare_result(stock: Stock, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    stock.call(args, vm).inspect(|code| prepare(code))
}
