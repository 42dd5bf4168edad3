//! Where imports are looked for: the user's folders, the built-in library, then installed packages.

use std::path::{Path, PathBuf};

use rustpython_vm::version::{MAJOR, MINOR};
use rustpython_vm::vm::Paths;
use rustpython_vm::{PyObjectRef, PyResult, VirtualMachine};

use crate::Builder;

/// The VM's idea of where it is installed. Left to itself, it would adopt the library of a CPython nearby.
pub(crate) fn layout(builder: &Builder) -> Paths {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let executable = builder.executable.as_deref();
    let installed = executable.and_then(|command| command.canonicalize().ok());
    let base_prefix = installed.as_deref().and_then(|command| command.ancestors().nth(2)).map(text).unwrap_or_default();
    let prefix = builder.virtual_env.as_deref().map_or_else(|| base_prefix.clone(), text);
    // The library is inside the binary. This is where its sources were, which tracebacks use if they still are.
    let library = rustpython_pylib::LIB_PATH.to_owned();
    Paths {
        executable: executable.map(text).unwrap_or_default(),
        base_executable: installed.as_deref().map(text).unwrap_or_default(),
        exec_prefix: prefix.clone(),
        prefix,
        base_exec_prefix: base_prefix.clone(),
        base_prefix,
        module_search_paths: vec![library.clone()],
        stdlib_dir: Some(library),
    }
}

/// Sets what [`layout`] cannot, because the VM takes only UTF-8 paths there.
pub(crate) fn set(vm: &VirtualMachine, builder: &Builder) -> PyResult<()> {
    if let Some(executable) = &builder.executable {
        vm.sys_module.set_attr("executable", vm.fsdecode(executable), vm)?;
    }
    let listed = builder.settings.path_list.iter().map(PathBuf::from);
    let folders: Vec<_> = builder.paths.iter().cloned().chain(listed).collect();
    folders.iter().rev().try_for_each(|folder| vm.insert_sys_path(vm.fsdecode(absolute(folder)).into()))
}

/// Imports `site`, and adds the packages of a virtual environment that any Python 3 made.
pub(crate) fn add_site_packages(vm: &VirtualMachine, builder: &Builder) -> PyResult<()> {
    let site = vm.import("site", 0)?;
    if let Some(packages) = builder.virtual_env.as_deref().and_then(packages_of) {
        let path: Vec<PyObjectRef> = vm.sys_module.get_attr("path", vm)?.try_to_value(vm)?;
        let packages: PyObjectRef = vm.fsdecode(packages).into();
        // Adding a folder twice would run its `.pth` files twice.
        if !path.iter().any(|folder| vm.bool_eq(folder, &packages).unwrap_or(false)) {
            vm.call_method(&site, "addsitedir", (packages,))?;
        }
    }
    Ok(())
}

/// `path` joined to the current folder, with links left as they are.
pub(crate) fn absolute(path: &Path) -> PathBuf {
    match std::env::current_dir() {
        Ok(current) if path.as_os_str().is_empty() || path == Path::new(".") => current,
        Ok(current) => current.join(path),
        Err(_) => path.to_owned(),
    }
}

fn packages_of(environment: &Path) -> Option<PathBuf> {
    let own_version = format!("python{MAJOR}.{MINOR}");
    let versions = environment.join("lib").read_dir().ok()?.flatten();
    versions
        .map(|version| (version.file_name() == *own_version, version.path().join("site-packages")))
        .filter(|(_, packages)| packages.is_dir())
        .max()
        .map(|(_, packages)| packages)
}
