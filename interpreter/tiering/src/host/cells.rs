//! Takes chains of pairs apart and links new ones, for recursion over cons cells. Only references are read.

use rustpython_vm::builtins::{PyList, PyTuple};
use rustpython_vm::{PyObject, PyObjectRef, VirtualMachine};

/// A list of the heads, and the first tail that is no pair.
pub fn heads(mut cell: &PyObject, vm: &VirtualMachine) -> PyObjectRef {
    let mut heads = Vec::new();
    while let Some([head, tail]) = cell.downcast_ref_if_exact::<PyTuple>(vm).map(|pair| pair.as_slice()) {
        heads.push(head.clone());
        cell = tail;
    }
    vm.new_tuple((vm.ctx.new_list(heads), cell.to_owned())).into()
}

/// Puts each of a list's items in front of `last`, in turn.
pub fn link(heads: &PyObject, last: &PyObject, vm: &VirtualMachine) -> Option<PyObjectRef> {
    let heads = heads.downcast_ref::<PyList>()?.borrow_vec();
    Some(heads.iter().fold(last.to_owned(), |tail, head| vm.new_tuple((head.clone(), tail)).into()))
}
