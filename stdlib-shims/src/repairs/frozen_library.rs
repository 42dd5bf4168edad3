//! Upstream's built-in standard library comes before every folder on `sys.path`, so a program's own `queue.py` or
//! `token.py` is ignored. Its code also has module names for file names, so tracebacks cannot show its lines.
//!
//! Here it acts as if it were in the folder it was built from, whether or not that still exists. So does pyp's `numpy`.

use std::path::Path;

use rustpython_vm::builtins::{PyModule, PyStr};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{Py, PyObjectRef, PyResult, VirtualMachine};

use super::inplace_sites;
use crate::patch::{self, Stock};
use crate::{folder_listings, frozen_code};

/// The modules that CPython too builds in, or loads before any folder of the user's is searched.
const NEVER_HIDDEN: &[&str] = &[
    "_collections_abc",
    "_frozen_importlib",
    "_frozen_importlib_external",
    "_sitebuiltins",
    "abc",
    "codecs",
    "encodings",
    "genericpath",
    "importlib",
    "io",
    "linecache",
    "ntpath",
    "os",
    "posixpath",
    "runpy",
    "site",
    "stat",
    "zipimport",
];

/// Where the built-in `numpy` was built from.
const NUMPY_FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/numpy/python");

/// Whether code with this `co_filename` is part of the built-in standard library, or of the built-in `numpy`.
pub fn is_library_file(file: &str, vm: &VirtualMachine) -> bool {
    // The few modules that run before the repairs keep their module's name.
    file.starts_with("<frozen ")
        || vm.state.frozen.contains_key(file)
        || file.starts_with(NUMPY_FOLDER)
        || folder(vm).is_some_and(|folder| file.starts_with(folder))
}

pub(super) fn repair(vm: &VirtualMachine, imp: &Py<PyModule>) -> PyResult<()> {
    patch::function(vm, imp, "find_frozen", find)?;
    let rename = Stock::function(imp, "_fix_co_filename");
    patch::function(vm, imp, "get_frozen_object", move |stock, args, vm| {
        let file = module_name(&args).and_then(|name| source_file(name, vm));
        let code = match file.as_ref().and_then(|file| decode(&args, file, vm)) {
            Some(code) => code,
            None => {
                let code = stock.call(args, vm)?;
                file.map(|file| rename.call((code.clone(), file), vm)).transpose()?;
                code
            }
        };
        inplace_sites::prepare(&code);
        Ok(code)
    })
}

fn decode(args: &FuncArgs, file: &str, vm: &VirtualMachine) -> Option<PyObjectRef> {
    let name = module_name(args).filter(|_| args.args.len() == 1 && args.kwargs.is_empty())?;
    frozen_code::decode(vm.state.frozen.get(name)?, file, vm).map(Into::into)
}

fn folder(vm: &VirtualMachine) -> Option<&str> {
    vm.state.config.paths.stdlib_dir.as_deref()
}

fn module_name(args: &FuncArgs) -> Option<&str> {
    args.args.first()?.downcast_ref::<PyStr>()?.to_str()
}

fn source_file(module: &str, vm: &VirtualMachine) -> Option<String> {
    let ending = if vm.state.frozen.get(module)?.package { "/__init__.py" } else { ".py" };
    let folder = if module.split('.').next() == Some("numpy") { NUMPY_FOLDER } else { folder(vm)? };
    Some(format!("{folder}/{}{ending}", module.replace('.', "/")))
}

fn find(stock: Stock, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    match module_name(&args) {
        Some(name) if vm.state.frozen.contains_key(name) && is_hidden(name, vm)? => Ok(vm.ctx.none()),
        _ => stock.call(args, vm),
    }
}

/// Whether a module of the user's takes the place of the library's.
fn is_hidden(name: &str, vm: &VirtualMachine) -> PyResult<bool> {
    let package = name.split('.').next().unwrap_or(name);
    if NEVER_HIDDEN.contains(&package) {
        return Ok(false);
    }
    if package != name {
        let loaded = vm.sys_module.get_attr("modules", vm)?.get_item(package, vm);
        let origin = loaded.and_then(|package| package.get_attr("__spec__", vm)?.get_attr("origin", vm)?.str(vm));
        return Ok(origin.is_ok_and(|origin| origin.to_str() != Some("frozen")));
    }
    let Ok(path) = vm.sys_module.get_attr("path", vm).and_then(|path| path.try_to_value::<Vec<PyObjectRef>>(vm)) else {
        return Ok(false);
    };
    let is_library =
        |entry: &PyObjectRef| entry.downcast_ref::<PyStr>().is_some_and(|entry| entry.to_str() == folder(vm));
    let earlier = &path[..path.iter().position(is_library).unwrap_or(0)];
    if earlier.is_empty() {
        return Ok(false);
    }
    let importlib = vm.import("_frozen_importlib_external", 0)?;
    if earlier.iter().all(|entry| folder_listings::rule_out(name, entry, &importlib, vm).is_some()) {
        return Ok(false);
    }
    let finder = importlib.get_attr("PathFinder", vm)?;
    let spec = vm.call_method(&finder, "find_spec", (name, vm.ctx.new_list(earlier.to_vec())))?;
    let origin = if vm.is_none(&spec) { spec } else { spec.get_attr("origin", vm)? };
    // A folder with no `__init__.py` has no origin, and hides nothing.
    Ok(origin.downcast_ref::<PyStr>().is_some_and(|origin| !(name == "numpy" && is_real_numpy(origin))))
}

/// Real NumPy cannot be loaded, so the built-in one is used even where it is installed. Its build writes this file.
fn is_real_numpy(origin: &Py<PyStr>) -> bool {
    let origin = origin.to_string_lossy();
    let origin = Path::new(&*origin);
    origin.ends_with("numpy/__init__.py") && origin.with_file_name("__config__.py").exists()
}
