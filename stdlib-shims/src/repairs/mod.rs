//! What the stock VM gets wrong, and the repairs for it.
//!
//! Each file starts by saying what the fault is, so that it can be deleted, with its line here, once upstream is
//! fixed. A repair is installed at one of three times: once for the process, once for an interpreter, or when its
//! module is first imported.

mod affinity;
mod array_repr;
mod bisect;
mod bytecode_cache;
mod c_extensions;
mod cmath;
mod compile;
mod complex_parts;
mod constant_folding;
mod container_truth;
mod descriptors;
mod dict_equality;
mod empty_reversed;
mod expat;
pub(crate) mod extremes;
mod fork_warning;
pub(crate) mod frozen_library;
pub(crate) mod gamma;
pub(crate) mod inplace_sites;
mod int_format;
pub(crate) mod interruptible_waits;
mod itertools;
mod largest_float;
mod logarithms;
pub(crate) mod lru_cache;
mod next_traceback;
mod non_utf8_arguments;
pub(crate) mod old_cycles;
mod operators;
mod platform_cbrt;
mod proxy_text;
mod python_codecs;
mod recursion;
mod recursion_message;
mod set_operators;
mod signal_frames;
mod slice_order;
mod sudden_exit;
pub(crate) mod sum;
mod surrogate_format;
mod temporary_keys;
mod thread_alias;
pub(crate) mod traced_ranges;

use std::sync::Once;

use rustpython_vm::builtins::PyModule;
use rustpython_vm::{Interpreter, InterpreterBuilder, Py, PyRef, PyResult, VirtualMachine};

use crate::patch;

/// Builds a VM that gives CPython's results where the stock one does not.
///
/// Call it on the `pyp_stack::Stack` that will run Python. Recursion can go as deep as that allows.
pub fn build_repaired(builder: InterpreterBuilder) -> Interpreter {
    static TYPES: Once = Once::new();
    // Before any class has copied the slots of a built-in type.
    TYPES.call_once(|| {
        complex_parts::repair_types(&builder.ctx);
        container_truth::repair_types(&builder.ctx);
        descriptors::repair_types(&builder.ctx);
        inplace_sites::repair_types(&builder.ctx);
        int_format::repair_types(&builder.ctx);
        largest_float::repair_types(&builder.ctx);
        operators::repair_types(&builder.ctx);
        proxy_text::repair_types(&builder.ctx);
        dict_equality::repair_types(&builder.ctx);
        recursion_message::repair_types(&builder.ctx);
        set_operators::repair_types(&builder.ctx);
        slice_order::repair_types(&builder.ctx);
        surrogate_format::repair_types(&builder.ctx);
    });
    let interpreter = non_utf8_arguments::hidden_during(|| builder.init_hook(recursion::adopt_stack).build());
    interpreter.enter_and_expect(repair_interpreter, "the repairs do not fit this VM");
    interpreter
}

fn repair_interpreter(vm: &VirtualMachine) -> PyResult<()> {
    let imp = native_module(vm, "_imp")?;
    let thread = native_module(vm, "_thread")?;
    let posix = native_module(vm, "posix")?;
    affinity::repair(vm, &posix)?;
    bytecode_cache::repair(vm, &imp)?;
    c_extensions::repair(vm, &imp)?;
    compile::repair(vm)?;
    empty_reversed::repair(vm)?;
    extremes::repair(vm)?;
    fork_warning::repair(vm, &posix)?;
    frozen_library::repair(vm, &imp)?;
    inplace_sites::repair_marshal(vm, &*native_module(vm, "marshal")?)?;
    interruptible_waits::repair(vm, &thread)?;
    next_traceback::repair(vm)?;
    python_codecs::repair(vm, &*native_module(vm, "_codecs")?)?;
    recursion::repair(vm, &thread)?;
    signal_frames::repair(vm, &*native_module(vm, "_signal")?)?;
    sudden_exit::repair(vm, &posix)?;
    sum::repair(vm)?;
    temporary_keys::repair(vm);
    thread_alias::repair(vm, &thread)?;
    patch::function(vm, &imp, "create_builtin", |stock, args, vm| {
        let module = stock.call(args, vm)?;
        module.downcast_ref().map_or(Ok(()), |module| repair_module(vm, module))?;
        Ok(module)
    })
}

fn repair_module(vm: &VirtualMachine, module: &Py<PyModule>) -> PyResult<()> {
    match module.name.map(|name| name.as_str()) {
        Some("_bisect") => bisect::repair(vm, module),
        Some("_collections") => container_truth::repair(vm, module).and_then(|()| dict_equality::repair(vm, module)),
        Some("_elementtree") => expat::element_tree::repair(vm, module),
        Some("_functools") => lru_cache::repair(vm, module),
        Some("array") => array_repr::repair(vm, module),
        Some("cmath") => cmath::repair(vm, module),
        Some("gc") => old_cycles::repair(vm, module),
        Some("itertools") => {
            itertools::repair(vm, module);
            Ok(())
        }
        Some("math") => {
            gamma::repair(vm, module)?;
            logarithms::repair(vm, module)?;
            platform_cbrt::repair(vm, module)
        }
        Some("pyexpat") => expat::repair(vm, module),
        _ => Ok(()),
    }
}

fn native_module(vm: &VirtualMachine, name: &'static str) -> PyResult<PyRef<PyModule>> {
    vm.import(name, 0)?.try_into_value(vm)
}
