//! The positions of the built-in iterators.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use malachite_bigint::BigInt;
use rustpython_vm::builtins::{IterStatus, PositionIterInternal};
use rustpython_vm::common::lock::{PyMutex, PyRwLock};
use rustpython_vm::protocol::PyIterReturn;
use rustpython_vm::{AsObject, PyObject, PyObjectRef, VirtualMachine};

use crate::payload;

pub enum Iterator<'a> {
    /// `stop` is a whole number of steps from `next`.
    Range {
        next: i64,
        stop: i64,
        step: i64,
    },
    /// Over a sequence, with the next index.
    Forward(PyObjectRef, usize),
    Backward(PyObjectRef, usize),
    Enumerate(&'a PyObject, usize),
    /// With whether it is strict.
    Zip(&'a [PyObjectRef], bool),
}

struct Range {
    index: AtomicUsize,
    start: isize,
    step: isize,
    length: usize,
}

type Indexed = PyMutex<PositionIterInternal<PyObjectRef>>;
/// With the offset of the next character in bytes, or `usize::MAX` to have it found again.
type Characters = PyMutex<(PositionIterInternal<PyObjectRef>, usize)>;

#[expect(dead_code, reason = "the VM makes these")]
enum Counter {
    Small(usize),
    Big(BigInt),
}

struct Enumerate {
    counter: PyRwLock<Counter>,
    inner: PyObjectRef,
}

struct Zip {
    inner: Vec<PyObjectRef>,
    strict: AtomicBool,
}

enum Mirror<'a> {
    Range(&'a Range),
    Forward(&'a Indexed),
    Backward(&'a Indexed),
    Characters(&'a Characters),
    Enumerate(&'a Enumerate),
    Zip(&'a Zip),
}

/// `None` for other objects, for an iterator that has let go of its sequence, and for numbers past `limit`.
/// A range that counts by ones may stop anywhere.
pub fn iterator<'a>(object: &'a PyObject, limit: i64, vm: &VirtualMachine) -> Option<Iterator<'a>> {
    let active = |walk: &PositionIterInternal<PyObjectRef>| match &walk.status {
        IterStatus::Active(sequence) if walk.position as u64 <= limit as u64 => Some((sequence.clone(), walk.position)),
        _ => None,
    };
    match mirror(object, vm)? {
        Mirror::Range(range) => {
            let after = |steps: usize| range.start as i128 + steps as i128 * range.step as i128;
            let numbers = [after(range.index.load(Relaxed).min(range.length)), after(range.length), range.step as i128];
            let [next, stop, step] = numbers.map(|number| number as i64);
            let is_modest = |index: usize| {
                numbers[index].abs() <= i128::from(if index == 1 && step == 1 && stop > 0 { i64::MAX } else { limit })
            };
            (0..3).all(is_modest).then_some(Iterator::Range { next, stop, step })
        }
        Mirror::Forward(walk) => active(&walk.lock()).map(|(sequence, index)| Iterator::Forward(sequence, index)),
        Mirror::Characters(walk) => active(&walk.lock().0).map(|(sequence, index)| Iterator::Forward(sequence, index)),
        Mirror::Backward(walk) => active(&walk.lock()).map(|(sequence, index)| Iterator::Backward(sequence, index)),
        Mirror::Enumerate(enumerate) => match *enumerate.counter.read() {
            Counter::Small(count) if count as u64 <= limit as u64 => Some(Iterator::Enumerate(&enumerate.inner, count)),
            _ => None,
        },
        Mirror::Zip(zip) => (!zip.inner.is_empty()).then(|| Iterator::Zip(&zip.inner, zip.strict.load(Relaxed))),
    }
}

/// Sets a range's next value, a sequence's next index, or the next count. A negative index ends the iterator.
/// Gives the sequence, if it was let go of.
pub fn move_iterator(object: &PyObject, next: i64, vm: &VirtualMachine) -> Option<PyObjectRef> {
    let seek = |walk: &mut PositionIterInternal<PyObjectRef>| match usize::try_from(next) {
        Ok(index) => {
            walk.position = index;
            None
        }
        Err(_) => walk.exhaust(),
    };
    match mirror(object, vm)? {
        Mirror::Range(range) => {
            range.index.store(((i128::from(next) - range.start as i128) / range.step as i128) as usize, Relaxed)
        }
        Mirror::Forward(walk) | Mirror::Backward(walk) => return seek(&mut walk.lock()),
        Mirror::Characters(walk) => {
            let mut walk = walk.lock();
            walk.1 = usize::MAX;
            return seek(&mut walk.0);
        }
        Mirror::Enumerate(enumerate) => *enumerate.counter.write() = Counter::Small(next as usize),
        Mirror::Zip(_) => {}
    }
    None
}

/// Has what `reversed` gave go through another sequence, from its end.
pub fn reverse_over(object: &PyObject, sequence: PyObjectRef, length: usize, vm: &VirtualMachine) {
    if let Some(Mirror::Backward(walk)) =
        mirror(object, vm).filter(|_| object.class().is(vm.ctx.types.reverse_iter_type))
    {
        let status = if length == 0 { IterStatus::Exhausted } else { IterStatus::Active(sequence) };
        let old =
            std::mem::replace(&mut *walk.lock(), PositionIterInternal { status, position: length.saturating_sub(1) });
        drop(old);
    }
}

fn mirror<'a>(object: &'a PyObject, vm: &VirtualMachine) -> Option<Mirror<'a>> {
    let (class, types) = (object.class(), &vm.ctx.types);
    let is = |other: &rustpython_vm::Py<rustpython_vm::builtins::PyType>| class.is(other);
    // SAFETY: each mirror is for the payload of that exact type, as the self-test shows.
    unsafe {
        Some(if is(types.range_iterator_type) {
            Mirror::Range(payload(object))
        } else if [
            types.list_iterator_type,
            types.tuple_iterator_type,
            types.bytes_iterator_type,
            types.bytearray_iterator_type,
        ]
        .into_iter()
        .any(is)
        {
            Mirror::Forward(payload(object))
        } else if is(types.list_reverseiterator_type) || is(types.reverse_iter_type) {
            Mirror::Backward(payload(object))
        } else if is(types.str_iterator_type) {
            Mirror::Characters(payload(object))
        } else if is(types.enumerate_type) {
            Mirror::Enumerate(payload(object))
        } else if is(types.zip_type) {
            Mirror::Zip(payload(object))
        } else if !class.slots.methods.is_empty() && &*class.name() == "arrayiterator" {
            Mirror::Forward(payload(object))
        } else {
            return None;
        })
    }
}

/// Reads and moves one iterator of each shape, and asks the VM what comes next.
pub(crate) fn self_test(vm: &VirtualMachine) -> Option<bool> {
    let types = &vm.ctx.types;
    let gives = |iterator: &PyObject, next: i64, expected: &str| {
        move_iterator(iterator, next, vm);
        let item = iterator.get_iter(vm).and_then(|iterator| iterator.next(vm));
        matches!(item, Ok(PyIterReturn::Return(item)) if item.repr(vm).is_ok_and(|text| text.as_bytes() == expected.as_bytes()))
    };
    let read = |object| iterator(object, i64::MAX, vm);
    let iterate = |object: &PyObject| object.get_iter(vm).ok().map(PyObjectRef::from);
    let (list, text): (PyObjectRef, PyObjectRef) =
        (vm.ctx.new_list([7, 8, 9].map(|it| vm.new_pyobj(it)).into()).into(), vm.new_pyobj("abc"));
    let range = iterate(&*types.range_type.as_object().call((5, 20, 3), vm).ok()?)?;
    let (forward, characters) = (iterate(&list)?, iterate(&text)?);
    let backward = vm.call_method(&list, "__reversed__", ()).ok()?;
    let enumerate = types.enumerate_type.as_object().call((forward.clone(), 40), vm).ok()?;
    let zip = types.zip_type.as_object().call((range.clone(), forward.clone()), vm).ok()?;
    Some(
        matches!(read(&range)?, Iterator::Range { next: 5, stop: 20, step: 3 })
            && matches!(read(&forward)?, Iterator::Forward(sequence, 0) if sequence.is(&list))
            && matches!(read(&characters)?, Iterator::Forward(sequence, 0) if sequence.is(&text))
            && matches!(read(&backward)?, Iterator::Backward(sequence, 2) if sequence.is(&list))
            && matches!(read(&enumerate)?, Iterator::Enumerate(inner, 40) if inner.is(&forward))
            && matches!(read(&zip)?, Iterator::Zip([first, second], false) if first.is(&range) && second.is(&forward))
            && vm.call_method(&zip, "__setstate__", (true,)).is_ok()
            && matches!(read(&zip)?, Iterator::Zip(_, true))
            && gives(&range, 11, "11")
            && gives(&forward, 1, "8")
            && gives(&characters, 2, "'c'")
            && gives(&backward, 0, "7")
            && gives(&enumerate, 3, "(3, 9)"),
    )
}
