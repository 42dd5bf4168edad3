//! Upstream's iterators of `itertools` are not left where CPython's are when something that they call fails or ends.
//!
//! `compress` takes its selector before its item. `chain` ends at an error in one of its parts, while `islice` and
//! `pairwise` go on after one. A `StopIteration` from the function of four others escapes, instead of ending the loop.
//! Compiled pipelines follow CPython, so without this a result would depend on the tier.

use std::sync::{Once, OnceLock};

use pyp_layout::payload;
use pyp_layout::stages::{Chain, Pair, Pairwise, Slice, is_stage_as_expected};
use rustpython_vm::builtins::PyModule;
use rustpython_vm::protocol::{PyIter, PyIterReturn};
use rustpython_vm::{Py, PyObject, PyResult, VirtualMachine, raise_if_stop};

use crate::patch;

type Next = fn(&PyObject, &VirtualMachine) -> PyResult<PyIterReturn>;

/// The number that a repair is given is its place here, and in [`STOCK`].
const REPAIRS: [(&str, Next); 8] = [
    ("accumulate", calling::<0>),
    ("dropwhile", calling::<1>),
    ("filterfalse", calling::<2>),
    ("takewhile", calling::<3>),
    ("islice", islice::<4>),
    ("pairwise", pairwise::<5>),
    ("chain", chain),
    ("compress", compress),
];

static STOCK: [OnceLock<Next>; REPAIRS.len()] = [const { OnceLock::new() }; _];

pub(super) fn repair(vm: &VirtualMachine, itertools: &Py<PyModule>) {
    static TYPES: Once = Once::new();
    TYPES.call_once(|| {
        for ((name, next), stock) in REPAIRS.into_iter().zip(&STOCK) {
            let class = patch::class_in(vm, itertools, name).expect("`itertools` has this class");
            if is_stage_as_expected(class, vm) {
                stock.get_or_init(|| class.slots.iternext.swap(Some(next)).expect("it is an iterator"));
                patch::follow_slots(&vm.ctx, class, &["__next__"]);
            }
        }
    });
}

fn calling<const PLACE: usize>(this: &PyObject, vm: &VirtualMachine) -> PyResult<PyIterReturn> {
    STOCK[PLACE].wait()(this, vm).or_else(|error| PyIterReturn::from_pyresult(Err(error), vm))
}

fn islice<const PLACE: usize>(this: &PyObject, vm: &VirtualMachine) -> PyResult<PyIterReturn> {
    // SAFETY: a slot is given instances of its class, whose mirror has passed its test.
    let mirror: &Slice = unsafe { payload(this) };
    STOCK[PLACE].wait()(this, vm).inspect_err(|_| {
        let source = mirror.items.lock().take();
        drop(source);
    })
}

fn pairwise<const PLACE: usize>(this: &PyObject, vm: &VirtualMachine) -> PyResult<PyIterReturn> {
    // SAFETY: as for `islice`.
    let mirror: &Pairwise = unsafe { payload(this) };
    if mirror.is_closed() {
        return Ok(PyIterReturn::StopIteration(None));
    }
    let next = STOCK[PLACE].wait()(this, vm);
    if !matches!(next, Ok(PyIterReturn::Return(_))) {
        mirror.close(vm);
    }
    next
}

fn chain(this: &PyObject, vm: &VirtualMachine) -> PyResult<PyIterReturn> {
    // SAFETY: as for `islice`.
    let mirror: &Chain = unsafe { payload(this) };
    // No lock is held while Python code runs, which includes dropping an iterator.
    loop {
        let active = mirror.active.read().clone();
        if let Some(active) = active {
            if let item @ PyIterReturn::Return(_) = PyIter::new(&*active).next(vm)? {
                return Ok(item);
            }
            let ended = mirror.active.write().take();
            drop(ended);
        }
        let Some(source) = mirror.source.read().clone() else { return Ok(PyIterReturn::StopIteration(None)) };
        let part = PyIter::new(&*source).next(vm).and_then(|next| match next {
            PyIterReturn::Return(part) => Ok(Some(part.get_iter(vm)?.into())),
            PyIterReturn::StopIteration(_) => Ok(None),
        });
        if !matches!(part, Ok(Some(_))) {
            mirror.source.write().take();
        }
        let part = part?;
        let replaced = std::mem::replace(&mut *mirror.active.write(), part);
        drop(replaced);
    }
}

fn compress(this: &PyObject, vm: &VirtualMachine) -> PyResult<PyIterReturn> {
    // SAFETY: as for `islice`.
    let Pair { first: data, items: selectors } = unsafe { payload(this) };
    loop {
        let item = raise_if_stop!(PyIter::new(&**data).next(vm)?);
        if raise_if_stop!(PyIter::new(&**selectors).next(vm)?).try_to_bool(vm)? {
            return Ok(PyIterReturn::Return(item));
        }
    }
}
