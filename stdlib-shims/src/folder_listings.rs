//! Tells that a folder on `sys.path` has no module of some name, without running the import system's Python.
//!
//! Each import of the built-in library asks this of the folders before it. The answer comes from the listing that the
//! folder's `FileFinder` keeps, while that is as fresh as the finder itself would require. Doubt is `None`.

use std::os::unix::fs::MetadataExt;

use rustpython_vm::builtins::{PyDict, PyFloat, PyList, PySet, PyStr, PyTuple};
use rustpython_vm::{AsObject, PyObject, PyObjectRef, VirtualMachine};

/// `Some` if `PathFinder` would find nothing for `name` under `entry`. `importlib` is `_frozen_importlib_external`.
pub(crate) fn rule_out(name: &str, entry: &PyObject, importlib: &PyObject, vm: &VirtualMachine) -> Option<()> {
    let finder = finder(entry, vm)?;
    if vm.is_none(&finder) {
        return Some(());
    }
    finder.class().is(&importlib.get_attr("FileFinder", vm).ok()?).then_some(())?;
    let field = |name: &'static str| finder.get_attr(vm.ctx.intern_str(name), vm).ok();

    let folder = std::fs::metadata(field("path")?.downcast_ref::<PyStr>()?.to_str()?).ok()?;
    let changed = folder.mtime() as f64 + folder.mtime_nsec() as f64 * 1e-9;
    (field("_path_mtime")?.downcast_ref::<PyFloat>()?.to_f64() == changed).then_some(())?;

    let listing = field("_path_cache")?.downcast::<PySet>().ok()?;
    let lacks = |suffix: &str| {
        let file = vm.ctx.new_str([name, suffix].concat());
        (!listing.contains(file.as_object(), vm).ok()?).then_some(())
    };
    lacks("")?;
    let loaders = field("_loaders")?.downcast_ref::<PyList>()?.borrow_vec().to_vec();
    loaders.iter().try_for_each(|loader| {
        lacks(loader.downcast_ref::<PyTuple>()?.as_slice().first()?.downcast_ref::<PyStr>()?.to_str()?)
    })
}

fn finder(entry: &PyObject, vm: &VirtualMachine) -> Option<PyObjectRef> {
    let finders = vm.sys_module.get_attr("path_importer_cache", vm).ok()?.downcast::<PyDict>().ok()?;
    let found = match entry.downcast_ref::<PyStr>()?.to_str()? {
        "" => finders.get_item_opt(std::env::current_dir().ok()?.to_str()?, vm),
        _ => finders.get_item_opt(entry, vm),
    };
    found.ok()?
}
