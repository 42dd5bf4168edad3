//! Each `write` to an upstream text file calls its encoder's `encode`, which for UTF-8 is written in Python.
//!
//! Text without surrogates is its own UTF-8, whatever the error handler.

use rustpython_vm::builtins::PyStr;
use rustpython_vm::function::{FuncArgs, ItemDoc, PyMethodFlags};
use rustpython_vm::{PyResult, VirtualMachine};

use crate::positional;

pub(crate) fn install(vm: &VirtualMachine) -> PyResult<()> {
    vm.import("encodings.utf_8", 0)?;
    let module = vm.sys_module.get_attr("modules", vm)?.get_item("encodings.utf_8", vm)?;
    let class = module.get_attr("IncrementalEncoder", vm)?;
    // A definition is never freed, so it holds only a weak reference. The class keeps the function alive.
    let in_python = class.get_attr("encode", vm)?;
    let weak = in_python.downgrade(None, vm)?;
    class.set_attr("_encode_in_python", in_python, vm)?;
    let encode = move |args: FuncArgs, vm: &VirtualMachine| match positional(&args) {
        [_, text] if let Some(text) = text.downcast_ref::<PyStr>().and_then(|text| text.to_str()) => {
            Ok(vm.ctx.new_bytes(text.as_bytes().to_vec()).into())
        }
        _ => vm.unwrap_or_none(weak.upgrade()).call(args, vm),
    };
    let definition = vm.ctx.new_method_def("encode", encode, PyMethodFlags::METHOD, ItemDoc::NONE);
    class.set_attr("encode", definition.build_method(vm.ctx.types.object_type, vm), vm)
}
