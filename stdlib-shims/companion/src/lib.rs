//! The companion: a CPython process that imports the packages that need C extensions.
//!
//! The work is done by the Python package in `python/`. This crate only ties it to failed imports and to the end of
//! the program, so a program whose imports all succeed never loads it.

use std::path::Path;

use rustpython_vm::builtins::{PyBaseExceptionRef, PyStr};
use rustpython_vm::frozen::FrozenLib;
use rustpython_vm::function::{Callee, FuncArgs, ItemDoc, PyMethodDef, PyMethodFlags};
use rustpython_vm::{AsObject, PyObjectRef, PyResult, VirtualMachine, py_freeze};

/// The Python package, compiled.
pub const FROZEN_PACKAGE: &FrozenLib = py_freeze!(dir = "../python", crate_name = "rustpython_compiler_core");

macro_rules! sources {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../python/_companion/", $name, ".py")))),*] };
}

/// The modules that CPython is sent, each after those that it imports.
const SOURCES: [(&str, &str); 10] = sources![
    "channel",
    "arrays",
    "twins",
    "operations",
    "proxies",
    "errors",
    "values",
    "peer",
    "random_state",
    "server"
];

/// What the package finds in `_imp._companion`.
pub struct Settings<'a> {
    /// The CPython that the user named. Without one, the package looks for it.
    pub python: Option<&'a Path>,
    pub virtual_env: Option<&'a Path>,
    /// Whether to keep the account that [`finish`] gives.
    pub explain: bool,
}

/// Gives every import that fails from now on a second chance in the companion.
pub fn install(vm: &VirtualMachine, settings: &Settings<'_>) -> PyResult<()> {
    let path = |path: Option<&Path>| path.map_or_else(|| vm.ctx.none(), |path| vm.fsdecode(path).into());
    let sources = vm.ctx.new_list(SOURCES.iter().map(|&source| vm.new_tuple(source).into()).collect());
    let importlib = vm.import("_frozen_importlib", 0)?;
    let stock = importlib.get_attr(LOADER.name, vm)?;
    let given = (stock, path(settings.python), path(settings.virtual_env), settings.explain, sources);
    vm.import("_imp", 0)?.set_attr("_companion", vm.new_tuple(given), vm)?;
    importlib.set_attr(LOADER.name, LOADER.build_function(&vm.ctx), vm)
}

/// Ends the companion, if one was started, and gives what `--explain` says of it.
pub fn finish(vm: &VirtualMachine) -> String {
    let client = vm.sys_module.get_attr("modules", vm).and_then(|modules| modules.get_item("_companion.client", vm));
    let Ok(client) = client else { return String::new() };
    match vm.call_method(&client, "finish", ()).and_then(|account| account.try_into_value(vm)) {
        Ok(account) => account,
        Err(error) => {
            vm.run_unraisable(error, Some("Exception ignored while ending CPython".to_owned()), vm.ctx.none());
            String::new()
        }
    }
}

/// It is native so that tracebacks and warnings see no frame of it.
static LOADER: PyMethodDef = PyMethodDef {
    func: &load,
    ..PyMethodDef::new_const("_find_and_load_unlocked", || (), PyMethodFlags::EMPTY, ItemDoc::NONE)
};

fn load(vm: &VirtualMachine, args: FuncArgs, _: Callee) -> PyResult {
    let name = args.args.first().cloned();
    let stock = vm.import("_imp", 0)?.get_attr("_companion", vm)?.get_item(vm.ctx.new_int(0).as_object(), vm)?;
    let refusal = name.as_ref().map_or(Ok(()), |name| refuse_if_hopeless(name, vm));
    refusal.and_then(|()| stock.call(args, vm)).or_else(|error| match name {
        Some(name) if may_be_served(&name, &error, vm) => rescue(name, error, vm),
        _ => Err(error),
    })
}

/// These get far before they fail, and SciPy may warn on the way about the built-in NumPy's version.
fn refuse_if_hopeless(name: &PyObjectRef, vm: &VirtualMachine) -> PyResult<()> {
    match name.downcast_ref::<PyStr>().and_then(|name| name.to_str()) {
        Some(name @ ("matplotlib" | "pandas" | "scipy")) => {
            vm.call_method(&*vm.import("_companion", 0)?, "refuse_if_installed", (name,)).map(drop)
        }
        _ => Ok(()),
    }
}

/// The standard library probes for private modules and for those of other systems.
fn may_be_served(name: &PyObjectRef, error: &PyBaseExceptionRef, vm: &VirtualMachine) -> bool {
    let name = name.downcast_ref::<PyStr>().and_then(|name| name.to_str()).unwrap_or("_");
    let is_probe = matches!(name, "nt" | "msvcrt" | "winreg" | "_winapi" | "_wmi") || name.starts_with("_companion");
    !is_probe && error.fast_isinstance(vm.ctx.exceptions.exception_type)
}

fn rescue(name: PyObjectRef, error: PyBaseExceptionRef, vm: &VirtualMachine) -> PyResult {
    // A program may have broken the import system, and must then still get its own error.
    let Ok(package) = vm.import("_companion", 0) else { return Err(error) };
    let module = vm.call_method(&package, "rescue", (name, error.clone()))?;
    if vm.is_none(&module) { Err(error) } else { Ok(module) }
}
