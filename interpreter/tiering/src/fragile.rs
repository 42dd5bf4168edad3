//! Tells whether dropping an object could be noticed.
//!
//! Compiled code keeps no reference counts, so what it lets go of dies only when it hands back. It therefore does not
//! take in, or displace, an object that has a finaliser or a weak reference, or that alone keeps such an object alive.

use std::collections::VecDeque;

use rustpython_vm::builtins::{PyDict, PyList, PyModule, PyStr, PyTuple, PyType};
use rustpython_vm::vm::thread::with_current_vm;
use rustpython_vm::{PyObject, PyObjectRef, VirtualMachine};

use crate::world::{is_native, is_written_in_rust};

/// How many of an object's own parts are looked at, the nearest first.
const PARTS: usize = 64;

pub fn is_fragile_itself(object: &PyObject) -> bool {
    let watched = || {
        object.weak_count().is_some_and(|count| count > 0)
            && !object.downcastable::<PyType>()
            && !object.downcastable::<PyModule>()
    };
    object.class().slots.del.load().is_some() || watched()
}

pub fn is_fragile(object: &PyObject) -> bool {
    is_fragile_with(object, |_| 0)
}

/// `taken` gives the number of references that compiled code has to an object, which do not keep it for the program.
pub fn is_fragile_with(object: &PyObject, taken: impl Fn(&PyObject) -> usize) -> bool {
    search(object, taken, PARTS)
}

/// For an object that is about to be freed. The search has no bound, since it costs no more than the freeing.
pub fn is_fragile_at_all(object: &PyObject) -> bool {
    search(object, |_| 0, usize::MAX)
}

fn search(object: &PyObject, taken: impl Fn(&PyObject) -> usize, most: usize) -> bool {
    if is_fragile_itself(object) {
        return true;
    }
    if object.downcastable::<PyStr>() && is_written_in_rust(object.class()) {
        return false;
    }
    let (mut pending, mut looked_at): (VecDeque<PyObjectRef>, _) = (parts(object, most / 4).into(), 0);
    while let Some(part) = pending.pop_front().filter(|_| looked_at < most) {
        looked_at += 1;
        // One reference is its owner's, and one is `part`.
        if part.strong_count() <= 2 || part.strong_count() <= 2 + taken(&part) {
            if is_fragile_itself(&part) {
                return true;
            }
            pending.extend(parts(&part, most / 4));
        }
    }
    false
}

fn parts(object: &PyObject, most: usize) -> Vec<PyObjectRef> {
    // The start of a large container stands for the rest, so that the cost is bounded.
    if let Some(list) = object.downcast_ref::<PyList>() {
        list.borrow_vec().iter().take(most).cloned().collect()
    } else if let Some(dict) = object.downcast_ref::<PyDict>() {
        let entries = std::iter::successors(dict.next_entry(0), |(next, ..)| dict.next_entry(*next));
        entries.take(most).map(|(_, _, value)| value).collect()
    } else if let Some(tuple) = object.downcast_ref::<PyTuple>().filter(|_| !object.has_instance_dict()) {
        tuple.as_slice().iter().take(most).cloned().collect()
    } else if object.class().slots.as_sequence.length.load().is_some() && !object.has_instance_dict() {
        let has_items = ["set", "frozenset", "deque"].iter().any(|name| is_native(object.class(), name));
        let first = |vm: &VirtualMachine| {
            let items = object.get_iter(vm).ok();
            std::iter::from_fn(|| items.as_ref()?.next(vm).ok()?.into_result().ok()).take(most).collect()
        };
        if has_items { with_current_vm(first) } else { Vec::new() }
    } else if let Some((_, receiver)) = with_current_vm(|vm| pyp_layout::method_def(object, vm)) {
        // A built-in method, such as a file's `write`, does not tell the collector of its object.
        receiver.filter(|it| !it.downcastable::<PyModule>()).map(ToOwned::to_owned).into_iter().collect()
    } else if object.is_gc_tracked() && !object.downcastable::<PyType>() {
        object.gc_get_referents()
    } else {
        Vec::new()
    }
}
