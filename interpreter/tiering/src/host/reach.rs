//! Decides whether the host may touch an object: it must see nothing stale, change no twin, and run no finaliser.

use pyp_lifter::{Name, Path, Step};
use rustc_hash::FxHashSet;
use rustpython_vm::builtins::{PyDict, PyFunction, PyList, PyStrInterned, PyTuple, PyType, PyTypeRef};
use rustpython_vm::{AsObject, Py, PyObject, PyObjectRef, VirtualMachine};

use super::{Server, Trouble, require};
use crate::fragile::is_fragile_at_all;
use crate::tables::walks;
use crate::world;

impl Server<'_, '_> {
    /// The object's own entries are about to be read.
    pub(super) fn may_look_in(&mut self, object: &PyObject) -> Result<(), Trouble> {
        self.may_trust(object.class())?;
        let address = pyp_layout::dict_behind(object, self.session.vm).map_or(object.get_id(), |dict| dict.get_id());
        if let Some(twin) = self.session.twins.get(&address).filter(|twin| twin.kind.is_mutable()) {
            self.survey.afford(crate::session::seq(twin.seq).len())?;
            self.session.refresh(address);
            self.survey.checked();
        }
        require(!self.is_watched(object))
    }

    /// Its length or its truth is about to be read. A proxy, or the view of an `OrderedDict`, would ask another object.
    pub(super) fn may_measure(&mut self, object: &PyObject) -> Result<(), Trouble> {
        let (class, vm) = (object.class(), self.session.vm);
        let has_length =
            class.slots.as_sequence.length.load().is_some() || class.slots.as_mapping.length.load().is_some();
        let is_its_own = || {
            is_container(object, vm)
                || is_leaf(object, vm)
                || object.downcastable::<PyTuple>()
                || pyp_numpy::as_array(object).is_some()
        };
        require(!has_length || !world::is_written_in_rust(class) || is_its_own())?;
        self.may_look_in(object)
    }

    /// Itself, or the dict that it shows.
    fn is_watched(&self, object: &PyObject) -> bool {
        let dict = pyp_layout::dict_behind(object, self.session.vm);
        self.session.watched.contains(&dict.as_deref().unwrap_or(object).get_id())
    }

    /// A class's own Python code is stopped by the recursion limit. A built-in that it borrows, as with
    /// `__len__ = items.__len__`, is not, and may be bound to anything.
    pub(super) fn may_trust(&mut self, class: &Py<PyType>) -> Result<(), Trouble> {
        if world::is_written_in_rust(class) || self.trusted.contains(&class.get_id()) {
            return Ok(());
        }
        let vm = self.session.vm;
        let is_borrowed = |name: &PyStrInterned, member: PyObjectRef| {
            if member.class().is(vm.ctx.types.property_type) {
                return ["fget", "fset"]
                    .into_iter()
                    .any(|part| member.get_attr(part, vm).is_ok_and(|it| is_bound_native(&it, vm)));
            }
            name.as_bytes().starts_with(b"__") && name.as_bytes() != b"__new__" && is_bound_native(&member, vm)
        };
        let borrows = |base: &PyTypeRef| {
            let names = base.attributes().interned_names(&vm.ctx);
            names.into_iter().any(|name| base.get_direct_attr(name).is_some_and(|member| is_borrowed(name, member)))
        };
        require(!class.mro.read().iter().filter(|base| !world::is_written_in_rust(base)).any(borrows))?;
        self.trusted.push(class.get_id());
        Ok(())
    }

    pub(super) fn may_change(&mut self, object: &PyObject) -> Result<(), Trouble> {
        require(!self.session.is_twin(object) && !self.session.watched.contains(&object.get_id()))
    }

    pub(super) fn may_use_attribute(&self, object: &PyObject, name: Name, setting: bool) -> Result<(), Trouble> {
        require(
            object
                .dict()
                .is_none_or(|dict| !self.holds_variables(dict.get_id()) && !self.session.is_twin(dict.as_object())),
        )?;
        require(self.session.records.as_ref().is_none_or(|it| it.allows(object, name, setting, self.session.vm)))
    }

    /// An instance may have been given the globals as its dict.
    fn holds_variables(&self, dict: usize) -> bool {
        let is_it = |path: Path| {
            matches!(self.paths.step(path), Step::Globals | Step::Names | Step::GlobalsOf(_) | Step::Builtins)
                && self.session.found.get(path).is_some_and(|it| it.get_id() == dict)
        };
        self.session.watched.contains(&dict) && (0..self.paths.count() as u32).map(Path).any(is_it)
    }

    pub(super) fn may_displace(&self, old: Option<PyObjectRef>) -> Result<(), Trouble> {
        // One reference is its holder's, and one is `old`.
        let is_noticed = |old: &PyObject| match old.strong_count() {
            ..=2 if is_fragile_at_all(old) => true,
            _ => self.session.is_fragile(old),
        };
        require(old.is_none_or(|old| is_leaf(&old, self.session.vm) || !is_noticed(&old)))
    }

    /// The object is about to be read all the way down.
    pub(super) fn may_read(&mut self, object: &PyObject) -> Result<(), Trouble> {
        self.walk(object, false)
    }

    /// Any of the container's items may be dropped.
    pub(super) fn may_thin_out(&mut self, container: &PyObject) -> Result<(), Trouble> {
        self.walk(container, true)
    }

    fn walk(&mut self, object: &PyObject, dropping: bool) -> Result<(), Trouble> {
        let vm = self.session.vm;
        if is_leaf(object, vm)
            || object
                .downcast_ref::<PyTuple>()
                .is_some_and(|tuple| tuple.as_slice().iter().all(|item| is_leaf(item, vm)))
        {
            return Ok(());
        }
        let (mut pending, mut seen) = (vec![object.to_owned()], FxHashSet::default());
        while let Some(object) = pending.pop() {
            self.may_trust(object.class())?;
            require(!dropping || !self.session.is_fragile(&object))?;
            // A kernel has run on since the moment of the print that is being rehearsed.
            require(!self.printer.rehearsing || object.class().is(vm.ctx.types.tuple_type))?;
            // Compiled code stores straight into an array, so none is stale. On a large one, the interpreter fuses.
            if let Some(array) = pyp_numpy::as_array(&object) {
                require(array.size() < pyp_arrays::WORTH_DEFERRING)?;
                continue;
            }
            // Whatever an instance or a class does with its attributes, it does in Python.
            if is_instance(&object, vm) && !object.downcastable::<PyTuple>()
                || object.downcastable::<PyType>()
                || !seen.insert(object.get_id())
            {
                continue;
            }
            require(
                is_container(&object, vm)
                    || object.downcastable::<PyTuple>()
                    || object.class().is(vm.ctx.types.slice_type),
            )?;
            self.may_look_in(&object)?;
            self.survey.afford(object.length_opt(vm).and_then(Result::ok).unwrap_or(0))?;
            pending.extend(pyp_layout::dict_behind(&object, vm));
            match object.downcast_ref::<PyList>() {
                Some(list) => pending.extend(list.borrow_vec().iter().filter(|item| !is_leaf(item, vm)).cloned()),
                None => pending.extend(object.gc_get_referents().into_iter().filter(|part| !is_leaf(part, vm))),
            }
        }
        self.survey.checked();
        Ok(())
    }

    pub(super) fn is_harmless_iterator(&mut self, object: &PyObject) -> bool {
        use pyp_layout::Iterator::*;
        let vm = self.session.vm;
        !self.is_watched(object)
            && match pyp_layout::iterator(object, i64::MAX, vm) {
                Some(Range { .. }) => true,
                Some(Forward(sequence, _) | Backward(sequence, _)) => {
                    !self.session.is_twin(&sequence) && self.session.world.kind(&sequence, vm).is_some()
                }
                Some(Enumerate(inner, _)) => self.is_harmless_iterator(inner),
                Some(Zip(all, _)) => all.iter().all(|inner| self.is_harmless_iterator(inner)),
                None => {
                    let is_stale = || walks::container(object, vm).is_some_and(|it| self.session.may_be_stale(&it));
                    gives_own_items(object) && (self.session.twins.is_empty() || !is_stale())
                }
            }
    }
}

/// An iterator that runs no Python code, and reads no list.
pub fn gives_own_items(object: &PyObject) -> bool {
    const OWN_ITEMS: [&str; 9] = [
        "set_iterator",
        "_deque_iterator",
        "product",
        "permutations",
        "combinations",
        "count",
        "dict_keyiterator",
        "dict_valueiterator",
        "dict_itemiterator",
    ];
    world::is_written_in_rust(object.class()) && OWN_ITEMS.contains(&&*object.class().name())
}

/// A callable that may use objects besides its arguments, and do so without running Python code.
pub(super) fn is_bound_native(object: &PyObject, vm: &VirtualMachine) -> bool {
    let types = &vm.ctx.types;
    let takes_its_object =
        [types.wrapper_descriptor_type, types.method_descriptor_type].iter().any(|it| object.class().is(*it));
    object.is_callable()
        && !object.downcastable::<PyFunction>()
        && !object.downcastable::<PyType>()
        && !takes_its_object
}

/// An immutable value with nothing inside it.
pub(super) fn is_leaf(object: &PyObject, vm: &VirtualMachine) -> bool {
    let (class, types) = (object.class(), &vm.ctx.types);
    let leaves = [
        types.int_type,
        types.str_type,
        types.float_type,
        types.none_type,
        types.bool_type,
        types.bytes_type,
        types.complex_type,
        types.range_type,
    ];
    leaves.iter().any(|leaf| class.is(*leaf))
        || !object.is_gc_tracked() && ["date", "timedelta"].iter().any(|name| world::is_native(class, name))
        || pyp_numpy::as_scalar(object).is_some()
        || pyp_numpy::is_dtype(object)
}

/// Of a class written in Python, with nothing built in beneath it but `object` or `tuple`.
pub(super) fn is_instance(object: &PyObject, vm: &VirtualMachine) -> bool {
    crate::records::may_be_record(object, vm) && world::has_plain_attributes(object.class(), vm)
}

pub fn is_view(object: &PyObject) -> bool {
    !object.downcastable::<PyDict>()
        && world::is_written_in_rust(object.class())
        && matches!(&*object.class().name(), "dict_keys" | "dict_values" | "dict_items" | "deque")
}

/// A mutable built-in container, or a view of one. The methods of a subclass of `dict` are Python's, or `dict`'s.
pub(super) fn is_container(object: &PyObject, vm: &VirtualMachine) -> bool {
    let (class, types) = (object.class(), &vm.ctx.types);
    object.downcastable::<PyDict>()
        || [types.list_type, types.set_type, types.frozenset_type, types.bytearray_type].iter().any(|it| class.is(*it))
        || is_view(object)
        || world::is_native(class, "array")
}
