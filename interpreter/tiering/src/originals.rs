//! Gives a short list the very objects that its items were copied from, where their values show which those were.
//!
//! Compiled code holds numbers and short tuples unboxed, and so forgets which objects they were. The language allows
//! that, but a program may still look for a sorted or filtered item with `is`. Long lists are not worth the search.

use pyp_lifter::{SeqKind, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use rustpython_vm::builtins::{PyFloat, PyInt, PyList};
use rustpython_vm::{AsObject, Py, PyObject, PyObjectRef, VirtualMachine};

use crate::session::{Session, Twin, origin, seq};
use crate::world::short_tuple;

/// The most items in a short list, and in all those that are searched.
const SHORT: usize = 256;
const SEARCHED: usize = 4 * SHORT;
const DEEPEST: u32 = 5;

/// `None` for a value that several objects have.
#[derive(Default)]
pub struct Originals(FxHashMap<Key, Option<PyObjectRef>>);

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Float(u64),
    Int(i64),
    Tuple(Vec<Key>),
    Address(usize),
}

/// The twin's list, if it is short and is about to get new objects. One of plain numbers keeps those that are unchanged.
pub fn wanting_originals<'a>(twin: Twin, session: &Session<'_>) -> Option<&'a Py<PyList>> {
    (twin.kind == SeqKind::List).then_some(())?;
    let (seq, class) = (&*seq(twin.seq), session.classes.get(twin.class));
    let list = origin(seq)?.downcast_ref::<PyList>().filter(|_| seq.len() <= SHORT)?;
    let is_rewritten = class.written && !matches!(class.element, Type::Float | Type::Int);
    (is_rewritten || list.borrow_vec().len() < seq.len()).then_some(list)
}

impl Originals {
    /// Those in the short lists that have been taken in.
    pub fn of(session: &Session<'_>) -> Self {
        let mut originals = Self::default();
        let lists = session
            .twins
            .values()
            .filter(|twin| twin.kind == SeqKind::List)
            .filter_map(|twin| origin(seq(twin.seq))?.downcast_ref::<PyList>());
        let lists: Vec<_> = lists.map(|list| list.borrow_vec()).filter(|items| items.len() <= SHORT).collect();
        if lists.iter().map(|items| items.len()).sum::<usize>() <= SEARCHED {
            lists.iter().flat_map(|items| items.iter()).for_each(|item| originals.add(item, 0, session.vm));
        }
        originals
    }

    /// Each is used once, so that items that were computed apart stay apart.
    pub fn restore(&self, items: &mut [PyObjectRef], vm: &VirtualMachine) {
        let mut used = FxHashSet::default();
        if !self.0.is_empty() {
            items.iter_mut().for_each(|item| self.restore_one(item, &mut used, 1, vm));
        }
    }

    fn add(&mut self, object: &PyObject, depth: u32, vm: &VirtualMachine) {
        let key = Key::of(object, depth, vm);
        if !matches!(key, Key::Address(_)) {
            self.0.entry(key).or_insert_with(|| Some(object.to_owned())).take_if(|known| !known.is(object));
            short_tuple(object, vm).into_iter().flatten().for_each(|part| self.add(part, depth + 1, vm));
        }
    }

    /// Only a copy is replaced. That has no references but its `holders`.
    fn restore_one(&self, item: &mut PyObjectRef, used: &mut FxHashSet<usize>, holders: usize, vm: &VirtualMachine) {
        if item.strong_count() > holders {
            return;
        }
        if let Some(original) = self.0.get(&Key::of(item, 0, vm)).and_then(Option::as_ref)
            && used.insert(original.get_id())
        {
            *item = original.clone();
        } else if let Some(mut parts) = short_tuple(item, vm).map(<[_]>::to_vec) {
            parts.iter_mut().for_each(|part| self.restore_one(part, used, 2, vm));
            *item = vm.ctx.new_tuple(parts).into();
        }
    }
}

impl Key {
    fn of(object: &PyObject, depth: u32, vm: &VirtualMachine) -> Key {
        if let Some(float) = object.downcast_ref_if_exact::<PyFloat>(vm).filter(|float| !float.to_f64().is_nan()) {
            Key::Float(float.to_f64().to_bits())
        } else if let Some(Ok(int)) = object.downcast_ref_if_exact::<PyInt>(vm).map(|int| int.as_bigint().try_into()) {
            Key::Int(int)
        } else if let Some(parts) = short_tuple(object, vm).filter(|_| depth < DEEPEST) {
            Key::Tuple(parts.iter().map(|part| Key::of(part, depth + 1, vm)).collect())
        } else {
            Key::Address(object.get_id())
        }
    }
}
