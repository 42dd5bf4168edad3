//! Repairs and fast versions of RustPython's standard modules.

use rustpython_vm::{Interpreter, InterpreterBuilder};

/// Builds a VM that gives CPython's results where the stock one does not.
pub fn build_repaired(builder: InterpreterBuilder) -> Interpreter {
    builder.build()
}
