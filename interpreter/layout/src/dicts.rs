//! The dict behind a view or an iterator, which the VM does not show to its own collector.

use std::sync::atomic::AtomicBool;

use rustpython_vm::builtins::{IterStatus, PositionIterInternal, PyDictRef};
use rustpython_vm::common::lock::PyMutex;
use rustpython_vm::{AsObject, PyObject, PyObjectRef, VirtualMachine};

use crate::payload;

#[expect(dead_code, reason = "the VM makes these")]
struct Iterator {
    size: [usize; 4],
    changed: AtomicBool,
    walk: PyMutex<PositionIterInternal<PyDictRef>>,
}

/// `None` for other objects, and for an iterator that has ended.
pub fn dict_behind(object: &PyObject, vm: &VirtualMachine) -> Option<PyObjectRef> {
    let types = &vm.ctx.types;
    let is = |class: &&'static rustpython_vm::Py<rustpython_vm::builtins::PyType>| object.class().is(*class);
    if [types.dict_keys_type, types.dict_values_type, types.dict_items_type].iter().any(is) {
        // SAFETY: a view's payload is its dict, as the self-test shows.
        return Some(unsafe { payload::<PyDictRef>(object) }.clone().into());
    }
    let is_iterator =
        [types.dict_keyiterator_type, types.dict_valueiterator_type, types.dict_itemiterator_type].iter().any(is);
    // SAFETY: the self-test shows that this is the payload of those types.
    match &is_iterator.then(|| unsafe { payload::<Iterator>(object) })?.walk.lock().status {
        IterStatus::Active(dict) => Some(dict.clone().into()),
        IterStatus::Exhausted => None,
    }
}

pub(crate) fn self_test(vm: &VirtualMachine) -> Option<bool> {
    let dict = vm.ctx.new_dict();
    let view = vm.call_method(dict.as_object(), "items", ()).ok()?;
    let iterator = view.get_iter(vm).ok()?;
    Some(dict_behind(&view, vm)?.is(&dict) && dict_behind(&iterator, vm)?.is(&dict))
}
