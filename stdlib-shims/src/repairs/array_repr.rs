//! Upstream prints the items of a float `array` with Rust's formatting: `1` for `1.0`, and `1e20` in full.

use std::sync::OnceLock;

use rustpython_vm::builtins::{PyModule, PyStrRef};
use rustpython_vm::{Py, PyObject, PyResult, VirtualMachine};

use crate::patch;

type Repr = fn(&PyObject, &VirtualMachine) -> PyResult<PyStrRef>;

/// The type, its stock `repr`, and nothing a subclass could override.
struct Array {
    class: &'static Py<rustpython_vm::builtins::PyType>,
    repr: Repr,
    to_list: patch::Stock,
}

static ARRAY: OnceLock<Array> = OnceLock::new();

pub(super) fn repair(vm: &VirtualMachine, module: &Py<PyModule>) -> PyResult<()> {
    let class = patch::class_in(vm, module, "array")?;
    ARRAY.get_or_init(|| {
        let stock = class.slots.repr.swap(Some(repr)).expect("arrays have a repr");
        patch::follow_slots(&vm.ctx, class, &["__repr__"]);
        Array { class, repr: stock, to_list: patch::Stock::method(class, "tolist", &vm.ctx) }
    });
    Ok(())
}

fn repr(array: &PyObject, vm: &VirtualMachine) -> PyResult<PyStrRef> {
    let stock = ARRAY.wait();
    let getter = stock.class.get_attr(vm.ctx.intern_str("typecode")).expect("arrays have a typecode");
    let typecode: String = vm.call_if_get_descriptor(&getter, array.to_owned())?.try_into_value(vm)?;
    if typecode != "d" && typecode != "f" {
        return (stock.repr)(array, vm);
    }
    let items = stock.to_list.call((array.to_owned(),), vm)?;
    if items.length(vm)? == 0 {
        return (stock.repr)(array, vm);
    }
    let items = items.repr(vm)?;
    Ok(vm.ctx.new_str(format!("{}('{typecode}', {items})", array.class().name())))
}
