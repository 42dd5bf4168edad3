//! The container behind a view or an iterator, which the VM does not show to its own collector.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::Relaxed};

use rustpython_vm::builtins::{IterStatus, PositionIterInternal, PyDict, PyDictRef, PyType};
use rustpython_vm::common::lock::PyMutex;
use rustpython_vm::{AsObject, Py, PyObject, PyObjectRef, VirtualMachine};

use crate::payload;

/// An iterator over a dict or a set.
pub struct Walk {
    size: [AtomicUsize; 4],
    walk: PyMutex<PositionIterInternal<PyObjectRef>>,
    tail: Tail,
}

#[repr(C)]
struct Tail {
    changed: AtomicBool,
    /// Ours, in what is padding to the VM. The first [`Walk::count_step`] sets it.
    steps: AtomicU32,
}

const _: () = assert!(std::mem::offset_of!(Walk, tail) + size_of::<usize>() == size_of::<Walk>());

/// What an iterator remembers of its container. It raises when any of these has changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct TableSize {
    pub slots: usize,
    /// It counts the gaps between entries too.
    pub rows: usize,
    pub entries: usize,
    /// The slots that hold an entry, or once did.
    pub filled: usize,
}

#[expect(dead_code, reason = "the VM makes these")]
struct DequeWalk {
    state: usize,
    left: AtomicUsize,
    walk: PyMutex<PositionIterInternal<PyObjectRef>>,
}

impl Walk {
    pub fn of<'a>(object: &'a PyObject, vm: &VirtualMachine) -> Option<&'a Walk> {
        let types = &vm.ctx.types;
        let over_dicts = [types.dict_keyiterator_type, types.dict_valueiterator_type, types.dict_itemiterator_type];
        // SAFETY: the self-test shows that this is the payload of those types.
        (is_among(object, &over_dicts) || is_among(object, &[types.set_iterator_type]))
            .then(|| unsafe { payload(object) })
    }

    /// `None` once it has ended.
    pub fn container(&self) -> Option<PyObjectRef> {
        if let IterStatus::Active(container) = &self.walk.lock().status { Some(container.clone()) } else { None }
    }

    /// It counts the gaps between entries too.
    pub fn position(&self) -> usize {
        self.walk.lock().position
    }

    /// Gives the container that it lets go of.
    pub fn end(&self) -> Option<PyObjectRef> {
        self.walk.lock().exhaust()
    }

    /// Has it raise from now on, as it does when its container has changed.
    pub fn spoil(&self) {
        self.tail.changed.store(true, Relaxed);
    }

    #[inline]
    pub fn is_spoilt(&self) -> bool {
        self.tail.changed.load(Relaxed)
    }

    pub fn size(&self) -> TableSize {
        let [slots, rows, entries, filled] = self.size.each_ref().map(|word| word.load(Relaxed));
        TableSize { slots, rows, entries, filled }
    }

    /// Has it go on from `position`, in a container of this size.
    pub fn resume(&self, position: usize, size: TableSize) {
        let mut walk = self.walk.lock();
        walk.position = position;
        for (word, value) in self.size.iter().zip([size.slots, size.rows, size.entries, size.filled]) {
            word.store(value, Relaxed);
        }
        self.tail.changed.store(false, Relaxed);
    }

    /// Must come before every step or none. Gives the number of steps so far.
    #[inline]
    pub fn count_step(&self, is_backward: bool) -> usize {
        // SAFETY: the word is aligned, and lives as long as `self`. Reading it without the lock can only miscount, and
        // only if threads share the iterator.
        let position = unsafe { AtomicUsize::from_ptr(&raw mut (*self.walk.data_ptr()).position) }.load(Relaxed);
        let is_first = if is_backward { position + 1 >= self.size().rows } else { position == 0 };
        let steps = if is_first { 0 } else { self.tail.steps.load(Relaxed).wrapping_add(1) };
        self.tail.steps.store(steps, Relaxed);
        steps as usize
    }
}

/// Whether two iterators over one dict, set or deque started with no change to it in between.
pub fn saw_the_same(first: &PyObject, second: &PyObject, vm: &VirtualMachine) -> bool {
    if let Some((first, second)) = Walk::of(first, vm).zip(Walk::of(second, vm)) {
        return first.size() == second.size() && !first.is_spoilt();
    }
    let state = |object: &PyObject| {
        let is_it = !object.class().slots.methods.is_empty() && &*object.class().name() == "_deque_iterator";
        // SAFETY: the mirror has the size of the payload, whose every word is set, and only a number is read.
        is_it.then(|| unsafe { payload::<DequeWalk>(object) }.state)
    };
    state(first).is_some_and(|own| state(second) == Some(own))
}

/// `None` for other objects, and for an iterator that has ended.
pub fn dict_behind(object: &PyObject, vm: &VirtualMachine) -> Option<PyObjectRef> {
    let types = &vm.ctx.types;
    if is_among(object, &[types.dict_keys_type, types.dict_values_type, types.dict_items_type]) {
        // SAFETY: a view's payload is its dict, as the self-test shows.
        return Some(unsafe { payload::<PyDictRef>(object) }.clone().into());
    }
    Walk::of(object, vm)?.container().filter(|container| container.downcastable::<PyDict>())
}

fn is_among(object: &PyObject, classes: &[&Py<PyType>]) -> bool {
    classes.iter().any(|&class| object.class().is(class))
}

pub(crate) fn self_test(vm: &VirtualMachine) -> Option<bool> {
    let (dict, set) = (vm.ctx.new_dict(), vm.ctx.types.set_type.as_object().call(("ab",), vm).ok()?);
    let view = vm.call_method(dict.as_object(), "items", ()).ok()?;
    let (over_dict, over_set) = (view.get_iter(vm).ok()?, set.get_iter(vm).ok()?);
    over_set.next(vm).ok()?;
    let walk = Walk::of(&over_set, vm)?;
    let is_read = walk.container()?.is(&set) && walk.position() == 1;
    vm.call_method(&set, "remove", ("a",)).ok()?;
    let later = set.get_iter(vm).ok()?;
    let is_sized = Walk::of(&later, vm)?.size() == TableSize { slots: 8, rows: 2, entries: 1, filled: 2 };
    walk.resume(1, Walk::of(&later, vm)?.size());
    let has_resumed = over_set.next(vm).is_ok();
    walk.spoil();
    Some(
        dict_behind(&view, vm)?.is(&dict)
            && dict_behind(&over_dict, vm)?.is(&dict)
            && is_read
            && is_sized
            && has_resumed
            && over_set.next(vm).is_err(),
    )
}
