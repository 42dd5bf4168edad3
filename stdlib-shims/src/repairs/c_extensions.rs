//! Upstream does not see compiled extension modules, so importing one says that it does not exist.
//!
//! They still cannot be loaded. They are now found, after any Python source of the same name, and refused with the
//! reason.

use rustpython_vm::builtins::PyModule;
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{AsObject, Py, PyObjectRef, PyResult, VirtualMachine};

use crate::patch::{self, Stock};

pub(super) fn repair(vm: &VirtualMachine, imp: &Py<PyModule>) -> PyResult<()> {
    patch::function(vm, imp, "create_dynamic", refuse)?;

    let importlib = vm.import("_frozen_importlib_external", 0)?;
    let loader = |class: &'static str, suffixes: PyObjectRef| -> PyResult {
        Ok(vm.new_tuple((importlib.get_attr(class, vm)?, suffixes)).into())
    };
    let loaders = (
        loader("SourceFileLoader", importlib.get_attr("SOURCE_SUFFIXES", vm)?)?,
        loader("SourcelessFileLoader", importlib.get_attr("BYTECODE_SUFFIXES", vm)?)?,
        loader("ExtensionFileLoader", suffixes(vm)?)?,
    );
    let hook = vm.call_method(&*importlib.get_attr("FileFinder", vm)?, "path_hook", loaders)?;
    // The hook for folders comes after the one for archives.
    vm.sys_module.get_attr("path_hooks", vm)?.set_item(vm.ctx.new_int(-1).as_object(), hook, vm)?;
    vm.call_method(&*vm.sys_module.get_attr("path_importer_cache", vm)?, "clear", ()).map(drop)
}

/// How the CPythons that may have filled a virtual environment name their extensions.
fn suffixes(vm: &VirtualMachine) -> PyResult {
    let platform = vm.sys_module.get_attr("implementation", vm)?.get_attr("_multiarch", vm)?.str(vm)?;
    let tagged = ["39", "310", "311", "312", "313", "313t", "314", "314t", "315"]
        .map(|version| format!(".cpython-{version}-{platform}.so"));
    let all = tagged.iter().map(String::as_str).chain([".abi3.so", ".so"]);
    Ok(vm.ctx.new_list(all.map(|suffix| vm.ctx.new_str(suffix).into()).collect()).into())
}

fn refuse(stock: Stock, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let Some(spec) = args.args.first() else { return stock.call(args, vm) };
    let (name, path) = (spec.get_attr("name", vm)?.str(vm)?, spec.get_attr("origin", vm)?);
    let message = format!("'{name}' is a C extension, and pyp can import only Python modules ({})", path.str(vm)?);
    let error = vm.new_import_error(message, name);
    error.as_object().set_attr("path", path, vm)?;
    Err(error)
}
