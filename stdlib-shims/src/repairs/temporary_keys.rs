//! Upstream's iterators over a dict or a set raise after any change to its table, even when a key has been added and
//! removed again since the last step.
//!
//! When one raises although the entries seem to be the same, it is told the table's new size and tries again. Growing
//! closes the gaps between entries, so each iterator counts its steps, to find its place again.

use std::sync::{Once, OnceLock};

use pyp_layout::{TableSize, Walk, payload};
use rustpython_vm::builtins::PyDict;
use rustpython_vm::protocol::{PyIter, PyIterReturn};
use rustpython_vm::{PyObject, PyResult, VirtualMachine};

use crate::patch;

type Next = fn(&PyObject, &VirtualMachine) -> PyResult<PyIterReturn>;

/// A table that has grown and then filled up again can look as if it had not. Up to this size the place is always
/// sought. Beyond it, that would make loops quadratic, and the mistake takes dozens of keys in one step.
const FEW: usize = 256;

/// The places in [`STOCK`] from this one on are those of iterators that go backward.
const BACKWARD: usize = 4;

static STOCK: [OnceLock<Next>; 7] = [const { OnceLock::new() }; _];

pub(super) fn repair(vm: &VirtualMachine) {
    static TYPES: Once = Once::new();
    TYPES.call_once(|| {
        if pyp_layout::self_test(vm).is_err() {
            return;
        }
        let types = &vm.ctx.types;
        let repairs: [(_, Next); _] = [
            (types.set_iterator_type, next::<0>),
            (types.dict_keyiterator_type, next::<1>),
            (types.dict_valueiterator_type, next::<2>),
            (types.dict_itemiterator_type, next::<3>),
            (types.dict_reversekeyiterator_type, next::<4>),
            (types.dict_reversevalueiterator_type, next::<5>),
            (types.dict_reverseitemiterator_type, next::<6>),
        ];
        for ((class, next), stock) in repairs.into_iter().zip(&STOCK) {
            stock.get_or_init(|| class.slots.iternext.swap(Some(next)).expect("it is an iterator"));
            patch::follow_slots(&vm.ctx, class, &["__next__"]);
        }
    });
}

fn next<const PLACE: usize>(this: &PyObject, vm: &VirtualMachine) -> PyResult<PyIterReturn> {
    // SAFETY: a slot is given instances of its class, and all seven have the fields of the mirror that was tested.
    let walk: &Walk = unsafe { payload(this) };
    let (stock, was_spoilt, steps) = (STOCK[PLACE].wait(), walk.is_spoilt(), walk.count_step(PLACE >= BACKWARD));
    match stock(this, vm) {
        // Copying the result whole, just after it was written in parts, would stall the processor.
        Ok(PyIterReturn::Return(item)) => Ok(PyIterReturn::Return(item)),
        Err(_) if !was_spoilt && resume(walk, steps, PLACE >= BACKWARD, vm).is_some() => stock(this, vm),
        step => step,
    }
}

/// `None` if the container has other entries than before.
#[cold]
fn resume(walk: &Walk, steps: usize, is_backward: bool, vm: &VirtualMachine) -> Option<()> {
    let container = walk.container()?;
    let class = if container.downcastable::<PyDict>() { vm.ctx.types.dict_type } else { vm.ctx.types.set_type };
    let fresh = class.slots.iter.load()?(container, vm).ok()?;
    let scout = Walk::of(&fresh, vm)?;
    let (old, new) = (walk.size(), scout.size());
    let advance = || matches!(PyIter::new(&*fresh).next(vm), Ok(PyIterReturn::Return(_)));
    if new.entries != old.entries {
        return None;
    }

    // The rows before the iterator's place, and how many entries were in them.
    let mut rows = walk.position() + usize::from(is_backward);
    let entries = if is_backward { old.entries.checked_sub(steps)? } else { steps };
    if rows > entries && may_have_closed_gaps(old, new) {
        (0..entries).all(|_| advance()).then_some(())?;
        rows = rows.min(scout.position());
    }
    scout.resume(old.rows, new);
    if advance() {
        return None;
    }
    if is_backward && rows == 0 {
        walk.end();
    }
    walk.resume(rows.saturating_sub(is_backward.into()), new);
    Some(())
}

fn may_have_closed_gaps(old: TableSize, new: TableSize) -> bool {
    old.entries <= FEW || new.slots != old.slots || new.rows < old.rows || new.filled < old.filled
}
