//! Upstream's `in`, `index` and `count` for lists take a lock, a reference and the comparison protocol for each item.

use std::sync::OnceLock;

use pyp_stdlib_shims::patch;
use rustpython_vm::builtins::PyList;
use rustpython_vm::protocol::PySequence;
use rustpython_vm::{Context, PyObject, PyResult, VirtualMachine};

use crate::{plain, positional};

type Contains = fn(PySequence<'_>, &PyObject, &VirtualMachine) -> PyResult<bool>;

static STOCK_CONTAINS: OnceLock<Contains> = OnceLock::new();

pub(crate) fn install_in_types(ctx: &Context) {
    let class = ctx.types.list_type;
    STOCK_CONTAINS.get_or_init(|| class.slots.as_sequence.contains.swap(Some(contains)).expect("lists have `in`"));
    patch::method(ctx, class, "index", |stock, args, vm| match positional(&args) {
        [list, needle] if let Some(Some(index)) = find(list, needle, vm) => Ok(vm.new_pyobj(index)),
        _ => stock.call(args, vm),
    });
    patch::method(ctx, class, "count", |stock, args, vm| match positional(&args) {
        [list, needle] if let Some(count) = count(list, needle, vm) => Ok(vm.new_pyobj(count)),
        _ => stock.call(args, vm),
    });
}

fn contains(list: PySequence<'_>, needle: &PyObject, vm: &VirtualMachine) -> PyResult<bool> {
    find(list.obj, needle, vm).map_or_else(|| STOCK_CONTAINS.wait()(list, needle, vm), |index| Ok(index.is_some()))
}

/// The outer `None` means that the VM must search.
fn find(list: &PyObject, needle: &PyObject, vm: &VirtualMachine) -> Option<Option<usize>> {
    for (index, item) in list.downcast_ref::<PyList>()?.borrow_vec().iter().enumerate() {
        if plain::same(item, needle, vm)? {
            return Some(Some(index));
        }
    }
    Some(None)
}

fn count(list: &PyObject, needle: &PyObject, vm: &VirtualMachine) -> Option<usize> {
    list.downcast_ref::<PyList>()?.borrow_vec().iter().map(|item| plain::same(item, needle, vm).map(usize::from)).sum()
}
