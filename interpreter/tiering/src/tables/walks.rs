//! The VM's iterators over dicts, sets and deques. Compiled code counts their steps, since a table that has just been
//! taken in has no gaps.

use pyp_analyzer::ir::table::CHANGES;
use pyp_layout::Walk;
use pyp_lifter::{Aspect, ENDED, SeqKind, TableKind};
use rustpython_vm::builtins::{PyDict, PyInt};
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyResult, VirtualMachine};

use crate::session::{Session, seq};
use crate::world::{is_native, short_tuple};

/// What an iterator goes through, unless it has ended.
pub fn container(iterator: &PyObject, vm: &VirtualMachine) -> Option<PyObjectRef> {
    match Walk::of(iterator, vm) {
        Some(walk) => walk.container(),
        None => in_deque(iterator, vm).map(|(deque, _)| deque),
    }
}

/// What an iterator gives, unless it has ended or is about to raise.
pub fn aspect(iterator: &PyObject, vm: &VirtualMachine) -> Option<Aspect> {
    let (fresh, types) = (new(&*container(iterator, vm)?, Aspect::Keys, vm).ok()?, &vm.ctx.types);
    pyp_layout::saw_the_same(iterator, &fresh, vm).then(|| match iterator.class() {
        class if class.is(types.dict_valueiterator_type) => Aspect::Values,
        class if class.is(types.dict_itemiterator_type) => Aspect::Items,
        _ => Aspect::Keys,
    })
}

/// See [`pyp_lifter::IteratorKind::Entries`].
pub fn part(iterator: &PyObject, index: usize, vm: &VirtualMachine) -> Option<PyObjectRef> {
    let container = container(iterator, vm)?;
    let number = match index {
        0 => return Some(container),
        1 => steps_taken(iterator, &container, vm)?,
        2 => container.downcast_ref::<PyDict>().map(|dict| dict.__len__()).or_else(|| container.length(vm).ok())?,
        _ => 0,
    };
    Some(vm.new_pyobj(number))
}

pub fn new(container: &PyObject, aspect: Aspect, vm: &VirtualMachine) -> PyResult {
    match container.downcastable::<PyDict>() {
        true => view(container, aspect, vm)?.get_iter(vm).map(Into::into),
        false => container.get_iter(vm).map(Into::into),
    }
}

/// The one that `dict` gives, whatever the dict's class.
pub fn view(dict: &PyObject, aspect: Aspect, vm: &VirtualMachine) -> PyResult {
    vm.call_method(vm.ctx.types.dict_type.as_object(), aspect.into(), (dict.to_owned(),))
}

fn in_deque(iterator: &PyObject, vm: &VirtualMachine) -> Option<(PyObjectRef, usize)> {
    let recipe =
        is_native(iterator.class(), "_deque_iterator").then(|| vm.call_method(iterator, "__reduce__", ()))?.ok()?;
    let [deque, index] = short_tuple(short_tuple(&recipe, vm)?.get(1)?, vm)? else { return None };
    Some((deque.clone(), index.downcast_ref::<PyInt>()?.as_bigint().try_into().ok()?))
}

fn steps_taken(iterator: &PyObject, container: &PyObject, vm: &VirtualMachine) -> Option<usize> {
    let Some(walk) = Walk::of(iterator, vm) else { return in_deque(iterator, vm).map(|(_, index)| index) };
    if container.downcast_ref::<PyDict>().is_some_and(|dict| dict.size().entries_size == dict.size().used) {
        return Some(walk.position());
    }
    let fresh = new(container, Aspect::Keys, vm).ok()?;
    let (follower, mut steps) = (Walk::of(&fresh, vm)?, 0);
    while follower.position() < walk.position() && advance(&fresh, vm) {
        steps += 1;
    }
    Some(steps)
}

fn advance(iterator: &PyObject, vm: &VirtualMachine) -> bool {
    iterator.get_iter(vm).and_then(|it| it.next(vm)).is_ok_and(|next| next.into_result().is_ok())
}

impl Session<'_> {
    /// Brings an iterator to where compiled code has got with the table, which has been written back.
    pub fn move_walk(&mut self, iterator: &PyObject, (kind, table): (TableKind, u64), position: i64, changes: i64) {
        let (vm, table) = (self.vm, seq(table));
        let Some(container) = container(iterator, vm) else { return };
        match Walk::of(iterator, vm) {
            Some(walk) if position == ENDED => return self.released.extend(walk.end()),
            Some(walk) if table.header(CHANGES) as i64 != changes => return walk.spoil(),
            // Writing the deque back once more has the same effect.
            None if position != ENDED && table.header(CHANGES) as i64 != changes => {
                let twin = self.twins.get_mut(&container.get_id()).filter(|it| it.kind == SeqKind::Table(kind));
                return twin.into_iter().for_each(|twin| twin.empty = true);
            }
            _ => {}
        }
        let steps = match kind {
            TableKind::Deque => position as usize,
            _ => table.entries().take_while(|&row| (row as i64) < position).count(),
        };
        let taken = steps_taken(iterator, &container, vm).unwrap_or(steps);
        (taken..steps).take_while(|_| advance(iterator, vm)).for_each(drop);
    }
}
