//! Makes the stock VM faster where compiled code cannot help, by replacing slots, methods and functions.
//!
//! Each file says what upstream spends its time on. As a rule a replacement handles only common cases, in which no
//! Python code can run. It gives up before it has changed anything, and the stock version then does the work and
//! raises any error.

pub mod abc_cache;
mod appending;
mod class_attributes;
mod comparisons;
mod constructors;
pub mod csv_rows;
mod decimals;
mod extremes;
mod fields;
mod hashing;
mod heaps;
mod plain;
mod rounding;
mod searching;
mod sorting;
mod templates;
mod utf8_encoder;

use std::sync::Once;

use pyp_stdlib_shims::patch;
use rustpython_vm::builtins::PyModule;
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{Context, Py, PyObjectRef, PyRef, PyResult, VirtualMachine};

/// Speeds up a VM that has been repaired, and has run none of the user's code.
pub fn install(vm: &VirtualMachine) -> PyResult<()> {
    static TYPES: Once = Once::new();
    TYPES.call_once(|| install_in_types(&vm.ctx));
    abc_cache::install(vm, &*module(vm, "_abc")?)?;
    class_attributes::install(vm)?;
    extremes::install(vm)?;
    rounding::install(vm)?;
    sorting::install(vm)?;
    utf8_encoder::install(vm)?;
    patch::over_function(vm, &*module(vm, "_imp")?, "create_builtin", |stock, args, vm| {
        let module = stock.call(args, vm)?;
        module.downcast_ref().map_or(Ok(()), |module| install_in_module(vm, module))?;
        Ok(module)
    })
}

/// Types belong to the process.
fn install_in_types(ctx: &Context) {
    appending::install_in_types(ctx);
    comparisons::install_in_types(ctx);
    constructors::install_in_types(ctx);
    fields::install_in_types(ctx);
    hashing::install_in_types(ctx);
    searching::install_in_types(ctx);
    sorting::install_in_types(ctx);
    templates::install_in_types(ctx);
}

fn install_in_module(vm: &VirtualMachine, module: &Py<PyModule>) -> PyResult<()> {
    match module.name.map(|name| name.as_str()) {
        Some("_csv") => csv_rows::install(vm, module),
        Some("_heapq") => heaps::install(vm, module),
        _ => Ok(()),
    }
}

fn module(vm: &VirtualMachine, name: &'static str) -> PyResult<PyRef<PyModule>> {
    vm.import(name, 0)?.try_into_value(vm)
}

/// The arguments of a call that has no keywords, and none otherwise.
fn positional(args: &FuncArgs) -> &[PyObjectRef] {
    if args.kwargs.is_empty() { &args.args } else { &[] }
}
