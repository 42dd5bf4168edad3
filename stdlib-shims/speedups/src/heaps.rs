//! Upstream's `heappush` and `heappop` lock the list several times, and count two references, for each comparison.
//!
//! Here the way of the item is found first, under one lock, and the list changes only if every comparison was plain.
//! The way is `heapq`'s own, so equal items end in the same places.

use pyp_stdlib_shims::patch;
use rustpython_vm::builtins::{PyList, PyModule};
use rustpython_vm::{Py, PyObject, PyObjectRef, PyResult, VirtualMachine};

use crate::{plain, positional};

pub(crate) fn install(vm: &VirtualMachine, module: &Py<PyModule>) -> PyResult<()> {
    patch::function(vm, module, "heappush", |stock, args, vm| match positional(&args) {
        [heap, item] if push(heap, item, vm).is_some() => Ok(vm.ctx.none()),
        _ => stock.call(args, vm),
    })?;
    patch::function(vm, module, "heappop", |stock, args, vm| match positional(&args) {
        [heap] if let Some(least) = pop(heap, vm) => Ok(least),
        _ => stock.call(args, vm),
    })
}

fn push(heap: &PyObject, item: &PyObject, vm: &VirtualMachine) -> Option<()> {
    let mut heap = heap.downcast_ref::<PyList>()?.borrow_vec_mut();
    let mut place = heap.len();
    while place > 0 && plain::order(item, &heap[parent(place)], vm)?.is_lt() {
        place = parent(place);
    }
    heap.try_reserve(1).ok()?;
    let mut at = heap.len();
    heap.push(item.to_owned());
    while at > place {
        heap.swap(at, parent(at));
        at = parent(at);
    }
    Some(())
}

fn pop(heap: &PyObject, vm: &VirtualMachine) -> Option<PyObjectRef> {
    let mut heap = heap.downcast_ref::<PyList>()?.borrow_vec_mut();
    let (last, rest) = heap.split_last()?;
    // The lesser child moves up, all the way to a leaf. Of two equal ones it is the right one.
    let mut place = 0;
    while let left = 2 * place + 1
        && left < rest.len()
    {
        let is_left = left + 1 == rest.len() || plain::order(&rest[left], &rest[left + 1], vm)?.is_lt();
        place = if is_left { left } else { left + 1 };
    }
    // The last item climbs from that leaf. What would be its parent has not moved yet, so it is still at `place`.
    while place > 0 && plain::order(last, &rest[place], vm)?.is_lt() {
        place = parent(place);
    }
    let mut carried = heap.pop()?;
    while let Some(item) = heap.get_mut(place) {
        std::mem::swap(item, &mut carried);
        if place == 0 {
            break;
        }
        place = parent(place);
    }
    Some(carried)
}

fn parent(child: usize) -> usize {
    (child - 1) / 2
}
