//! `map`, `filter` and the iterators of `itertools`.
//!
//! Their module may never be imported, so each class has a self-test of its own, for when it is first met.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use rustpython_vm::builtins::PyType;
use rustpython_vm::common::lock::{PyMutex, PyRwLock};
use rustpython_vm::types::PyTypeFlags;
use rustpython_vm::{AsObject, Py, PyObject, PyObjectRef, VirtualMachine};

use crate::payload;

pub enum Stage<'a> {
    Map(&'a Map),
    /// `filter`, `filterfalse`, `starmap` and `compress`.
    Pair(&'a Pair),
    TakeWhile(&'a While),
    DropWhile(&'a While),
    Accumulate(&'a Accumulate),
    Slice(&'a Slice),
    Chain(&'a Chain),
    Pairwise(&'a Pairwise),
    Count(&'a Count),
    Repeat(&'a Repeat),
    Product(&'a Product),
    Combinations(&'a Combinations),
    Multisets(&'a Multisets),
    Permutations(&'a Permutations),
}

pub struct Map {
    pub function: PyObjectRef,
    pub iterators: Vec<PyObjectRef>,
    pub strict: AtomicBool,
}

pub struct Pair {
    pub first: PyObjectRef,
    pub items: PyObjectRef,
}

pub struct While {
    pub predicate: PyObjectRef,
    pub items: PyObjectRef,
    pub has_failed: AtomicBool,
}

pub struct Accumulate {
    pub items: PyObjectRef,
    pub function: Option<PyObjectRef>,
    pub initial: Option<PyObjectRef>,
    pub total: PyRwLock<Option<PyObjectRef>>,
}

pub struct Slice {
    pub items: PyMutex<Option<PyObjectRef>>,
    pub taken: AtomicUsize,
    pub next: AtomicUsize,
    pub stop: Option<usize>,
    pub step: usize,
}

pub struct Chain {
    pub source: PyRwLock<Option<PyObjectRef>>,
    pub active: PyRwLock<Option<PyObjectRef>>,
}

pub struct Pairwise {
    pub items: PyObjectRef,
    pub old: PyRwLock<Option<PyObjectRef>>,
}

/// The VM's `pairwise` cannot end for good, so one that has holds this, which no program can reach, as its old item.
static CLOSED: OnceLock<PyObjectRef> = OnceLock::new();

impl Pairwise {
    pub fn is_closed(&self) -> bool {
        self.old.read().as_ref().zip(CLOSED.get()).is_some_and(|(old, closed)| old.is(closed))
    }

    /// Gives the item that it has let go of.
    pub fn close(&self, vm: &VirtualMachine) -> Option<PyObjectRef> {
        let closed = CLOSED.get_or_init(|| vm.ctx.new_float(0.0).into());
        self.old.write().replace(closed.clone())
    }
}

pub struct Count {
    pub next: PyRwLock<PyObjectRef>,
    pub step: PyObjectRef,
}

pub struct Repeat {
    pub item: PyObjectRef,
    pub times: Option<PyRwLock<usize>>,
}

pub struct Product {
    pub pools: Vec<Vec<PyObjectRef>>,
    /// Those of the next item.
    pub indices: PyRwLock<Vec<usize>>,
    /// Between items it is the last place.
    pub place: AtomicUsize,
    pub ended: AtomicBool,
}

pub struct Combinations {
    pub pool: Vec<PyObjectRef>,
    /// Those of `last`, if there is one.
    pub indices: PyRwLock<Vec<usize>>,
    pub last: PyRwLock<Option<Vec<PyObjectRef>>>,
    pub width: AtomicUsize,
    pub ended: AtomicBool,
}

/// `combinations_with_replacement`.
pub struct Multisets {
    pub pool: Vec<PyObjectRef>,
    /// Those of the next item.
    pub indices: PyRwLock<Vec<usize>>,
    pub width: AtomicUsize,
    pub ended: AtomicBool,
}

pub struct Permutations {
    pub pool: Vec<PyObjectRef>,
    /// Those of `last`, and then the others in order.
    pub indices: PyRwLock<Vec<usize>>,
    /// For each place, how many choices are left, counting the present one.
    pub cycles: PyRwLock<Vec<usize>>,
    pub last: PyRwLock<Option<Vec<usize>>>,
    pub width: AtomicUsize,
    pub ended: AtomicBool,
}

/// Whether this is `map`, `filter` or a class of `itertools`, and no subclass.
pub fn may_be_stage(class: &Py<PyType>, vm: &VirtualMachine) -> bool {
    class.is(vm.ctx.types.map_type)
        || class.is(vm.ctx.types.filter_type)
        || !class.slots.flags.has_feature(PyTypeFlags::HEAPTYPE) && class.slot_name().starts_with("itertools.")
}

/// What it gives can be relied on once [`is_stage_as_expected`] has passed its class.
pub fn stage<'a>(object: &'a PyObject, vm: &VirtualMachine) -> Option<Stage<'a>> {
    let class = Some(object.class()).filter(|class| may_be_stage(class, vm))?;
    // SAFETY: each mirror is for the payload of that exact type.
    unsafe {
        Some(match &*class.name() {
            "map" => Stage::Map(payload(object)),
            "filter" | "filterfalse" | "starmap" | "compress" => Stage::Pair(payload(object)),
            "takewhile" => Stage::TakeWhile(payload(object)),
            "dropwhile" => Stage::DropWhile(payload(object)),
            "accumulate" => Stage::Accumulate(payload(object)),
            "islice" => Stage::Slice(payload(object)),
            "chain" => Stage::Chain(payload(object)),
            "pairwise" => Stage::Pairwise(payload(object)),
            "count" => Stage::Count(payload(object)),
            "repeat" => Stage::Repeat(payload(object)),
            "product" => Stage::Product(payload(object)),
            "combinations" => Stage::Combinations(payload(object)),
            "combinations_with_replacement" => Stage::Multisets(payload(object)),
            "permutations" => Stage::Permutations(payload(object)),
            _ => return None,
        })
    }
}

/// Makes an instance, and looks for its arguments in the mirror. It runs no Python code.
pub fn is_stage_as_expected(class: &Py<PyType>, vm: &VirtualMachine) -> bool {
    let number = |value: usize| vm.new_pyobj(value);
    let items = || vm.new_pyobj((7, 8, 9)).get_iter(vm).map(PyObjectRef::from);
    let (Ok(a), Ok(b), two) = (items(), items(), number(2)) else { return false };
    let arguments = match &*class.name() {
        "islice" => vec![a.clone(), number(1), number(5), two.clone()],
        "pairwise" => vec![a.clone()],
        "count" => vec![number(1), two.clone()],
        "repeat" | "combinations" | "combinations_with_replacement" | "permutations" => vec![a.clone(), two.clone()],
        _ => vec![a.clone(), b.clone()],
    };
    let Ok(made) = class.as_object().call(arguments, vm) else { return false };
    let holds = |part: &Option<PyObjectRef>, wanted| part.as_ref().is_some_and(|part| part.is(wanted));
    let is_fresh = |pool: &[PyObjectRef], width: &AtomicUsize, ended: &AtomicBool| {
        pool.len() == 3 && width.load(Relaxed) == 2 && !ended.load(Relaxed)
    };
    stage(&made, vm).is_some_and(|stage| match stage {
        Stage::Map(it) => it.function.is(&a) && it.iterators.len() == 1 && !it.strict.load(Relaxed),
        Stage::Pair(it) => it.first.is(&a) && it.items.is(&b),
        Stage::TakeWhile(it) | Stage::DropWhile(it) => {
            it.predicate.is(&a) && it.items.is(&b) && !it.has_failed.load(Relaxed)
        }
        Stage::Accumulate(it) => {
            it.items.is(&a) && holds(&it.function, &b) && it.initial.is_none() && it.total.read().is_none()
        }
        Stage::Slice(it) => {
            (it.taken.load(Relaxed), it.next.load(Relaxed), it.stop, it.step) == (0, 1, Some(5), 2)
                && holds(&it.items.lock(), &a)
        }
        Stage::Chain(it) => it.source.read().is_some() && it.active.read().is_none(),
        Stage::Pairwise(it) => it.items.is(&a) && it.old.read().is_none(),
        Stage::Count(it) => it.step.is(&two),
        Stage::Repeat(it) => it.item.is(&a) && it.times.as_ref().is_some_and(|times| *times.read() == 2),
        Stage::Product(it) => {
            it.pools.len() == 2
                && it.place.load(Relaxed) == 1
                && !it.ended.load(Relaxed)
                && *it.indices.read() == [0, 0]
        }
        Stage::Combinations(it) => {
            is_fresh(&it.pool, &it.width, &it.ended) && it.last.read().is_none() && *it.indices.read() == [0, 1]
        }
        Stage::Multisets(it) => is_fresh(&it.pool, &it.width, &it.ended) && *it.indices.read() == [0, 0],
        Stage::Permutations(it) => {
            is_fresh(&it.pool, &it.width, &it.ended) && it.last.read().is_none() && *it.cycles.read() == [3, 2]
        }
    })
}
