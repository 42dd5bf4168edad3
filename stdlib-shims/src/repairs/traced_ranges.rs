//! Upstream's general `FOR_ITER` tells a trace function of a `StopIteration` when a loop over a range ends.
//!
//! Its form for ranges does not, and takes the general path for any other iterator, so every loop is pinned to that.

use rustpython_vm::bytecode::Instruction;

/// The form that `op` should have whenever it is not instrumented.
pub fn plain_form(op: Instruction) -> Instruction {
    match op.deoptimize() {
        Instruction::ForIter { .. } => Instruction::ForIterRange,
        plain => plain,
    }
}
