//! Performs operations on the VM's objects for compiled code, or declines.
//!
//! No Python code may run, since it could see stale twins and variables. The recursion limit is set so that no frame
//! can start, and an operation that tries is declined. What is left to check here is that the operation reaches no
//! twin that is stale, changes none, and drops nothing that has a finaliser.

use pyp_backends::{Heap, Host, Seq};
use pyp_layout::Twister;
use pyp_lifter::{Effect, HostOp, HostSite, Val};
use rustc_hash::FxHashSet;
use rustpython_vm::builtins::{
    PyBaseExceptionRef, PyDict, PyList, PyModule, PySet, PyStr, PyStrInterned, PyTuple, PyType,
};
use rustpython_vm::bytecode::{BinaryOperator, ConvertValueOparg};
use rustpython_vm::common::wtf8::Wtf8Buf;
use rustpython_vm::protocol::{PyIter, PyIterReturn};
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyPayload, PyResult, VirtualMachine};
use smallvec::SmallVec;

use crate::fragile::is_fragile;
use crate::session::{Session, origin};
use crate::take::{Hold, Taker, Words};
use crate::world::{self, interned};

/// Why an operation did not give compiled code its result.
pub enum Trouble {
    /// Nothing was done.
    Declined,
    /// It was done, and gave this, which is not of the expected type.
    Unexpected(Option<PyObjectRef>),
    Raised(PyBaseExceptionRef),
}

pub struct Server<'a, 'b> {
    pub session: &'a mut Session<'b>,
    pub sites: &'a [HostSite],
    /// The addresses of the dicts, cells and iterators whose contents the region keeps to itself.
    pub watched: &'a [usize],
    /// The references among the region's inputs.
    pub inputs: Vec<u64>,
    /// The recursion limit of the program, or `None` if other threads are stopped, and may hold a stream's lock.
    pub printing_limit: Option<usize>,
    /// The region may assign `sys.stdout`, so the VM's may not be the one to print to.
    pub assigns_stdout: bool,
    /// The sequence that the graph expects the current operation to change.
    pub changing: Option<u64>,
    /// The generator of random numbers that was last drawn from.
    pub twister: Option<Twister>,
    pub trouble: Option<Trouble>,
}

type Outcome = Result<Option<PyObjectRef>, Trouble>;

impl Host for Server<'_, '_> {
    fn perform(&mut self, site: u32, words: &mut [u64], heap: &mut Heap) -> u64 {
        let site = &self.sites[site as usize];
        if site.op == HostOp::Draw {
            let drawn = self.draw(site, words);
            (words[0], self.trouble) = (drawn.unwrap_or(0), drawn.is_none().then_some(Trouble::Declined));
            return drawn.is_none().into();
        }
        self.changing = site.changes.then(|| words[0]);
        let operands: Option<SmallVec<[_; 6]>> =
            site.operands.iter().map(|val| self.session.give(val, words)).collect();
        let outcome = operands.ok_or(Trouble::Declined).and_then(|operands| self.operate(site, &operands, heap));
        self.session.exposed.clear();
        let (mut taker, mut result) = (Taker { session: self.session, heap, depth: 0 }, Words::new());
        let hold = if site.completion.is_some() { Hold::Last } else { Hold::Borrowed };
        self.trouble = match outcome {
            Ok(object) => taker
                .take(object.as_deref(), &site.result, hold, &mut result)
                .is_none()
                .then_some(Trouble::Unexpected(object)),
            Err(Trouble::Raised(error))
                if site.completion.is_none()
                    || error.fast_isinstance(taker.session.vm.ctx.exceptions.recursion_error) =>
            {
                Some(Trouble::Declined)
            }
            Err(trouble) => Some(trouble),
        };
        if self.trouble.is_none() {
            words[..result.len()].copy_from_slice(&result);
        }
        self.trouble.is_some().into()
    }

    fn roots(&mut self, roots: &mut Vec<u64>) {
        let held_elsewhere =
            |seq: &u64| origin(crate::session::seq(*seq)).is_some_and(|object| object.strong_count() > 1);
        roots.extend(&self.inputs);
        roots.extend(
            self.session
                .twins
                .values()
                .filter(|twin| twin.kind.is_mutable())
                .map(|twin| twin.seq)
                .filter(held_elsewhere),
        );
    }

    fn release(&mut self, seq: &Seq) {
        let object = self.session.release(seq);
        if object.strong_count() == 1 && is_fragile(&object) {
            self.session.released.push(object);
        }
    }
}

impl Server<'_, '_> {
    /// Makes no objects, since that would cost ten times the drawing.
    fn draw(&mut self, site: &HostSite, words: &[u64]) -> Option<u64> {
        let word = |val: &Val| {
            if let Val::Int(word) | Val::Object(word, _) = val { Some(words[word.as_u32() as usize]) } else { None }
        };
        let generator = match &site.operands[0] {
            Val::Entry(path) => self.session.found.get(*path)?,
            handle => origin(crate::session::seq(word(handle)?))?,
        };
        if !self.twister.as_ref().is_some_and(|twister| twister.is_of(generator)) {
            // SAFETY: no other thread runs for as long as the server lives.
            self.twister = unsafe { Twister::of(generator) };
        }
        let twister = self.twister.as_mut()?;
        Some(match site.operands.get(1) {
            Some(bits) => (twister.word() >> (32 - word(bits)?)).into(),
            None => twister.float().to_bits(),
        })
    }

    fn operate(&mut self, site: &HostSite, operands: &[PyObjectRef], heap: &mut Heap) -> Outcome {
        let vm = self.session.vm;
        let result = match (site.op, operands) {
            (HostOp::Convert, [object]) => Ok(object.clone()),
            (HostOp::Is, [a, b]) => Ok(vm.new_pyobj(a.is(b))),
            (HostOp::Type, [object]) => Ok(object.class().to_owned().into()),
            (HostOp::Truth, [object]) => {
                self.may_look_in(object).map(|()| object.try_to_bool(vm).map(|it| vm.new_pyobj(it)))?
            }
            (HostOp::Len, [object]) => {
                self.may_look_in(object).map(|()| object.length(vm).map(|it| vm.new_pyobj(it)))?
            }
            (HostOp::GetAttribute(name), [object]) => {
                require(
                    !object.downcastable::<PyModule>()
                        || object.dict().is_some_and(|dict| !self.watched.contains(&dict.get_id())),
                )?;
                return attribute(object, interned(name), vm).map(Some).ok_or(Trouble::Declined);
            }
            (HostOp::SetAttribute(name), [object, value]) => {
                require(is_instance(object, vm) && !name.text.starts_with("__"))?;
                self.may_displace(object.generic_getattr_opt(interned(name), None, vm).ok().flatten())?;
                object.set_attr(interned(name), value.clone(), vm).map(|()| vm.ctx.none())
            }
            (HostOp::Lacks(name), [object]) => {
                require(object.dict().is_none_or(|dict| !dict.contains_key(interned(name), vm)))
                    .map(|()| Ok(vm.ctx.none()))?
            }
            (HostOp::Call, [callee, arguments @ .., names]) => {
                return self.call(callee, arguments, names, heap).map(Some);
            }
            (HostOp::Next, [iterator]) => {
                require(self.is_harmless_iterator(iterator))?;
                let next = PyIter::new(&**iterator).next(vm).map_err(Trouble::Raised)?;
                return Ok(if let PyIterReturn::Return(item) = next { Some(item) } else { None });
            }
            (
                HostOp::GetItem
                | HostOp::SetItem
                | HostOp::DeleteItem
                | HostOp::Contains
                | HostOp::Iter
                | HostOp::Unpack(_),
                _,
            )
            | (HostOp::Append | HostOp::SetAdd | HostOp::BuildDict, _) => self.on_container(site.op, operands)?,
            (HostOp::Binary(op), [a, b]) if site.completion.is_some() && !is_leaf(a, vm) => {
                self.may_change(a)?;
                self.may_read(b)?;
                require(is_container(a, vm) || a.downcastable::<PyTuple>())?;
                // It fails, if at all, before it has changed anything.
                return binary(op, a, b, vm).map(Some).map_err(|_| Trouble::Declined);
            }
            _ => {
                operands.iter().try_for_each(|operand| self.may_read(operand))?;
                compute(site.op, operands, vm)
            }
        };
        result.map(Some).map_err(Trouble::Raised)
    }

    fn on_container(&mut self, op: HostOp, operands: &[PyObjectRef]) -> Result<PyResult, Trouble> {
        let vm = self.session.vm;
        let done = |result: PyResult<()>| result.map(|()| vm.ctx.none());
        if op == HostOp::BuildDict {
            let dict = vm.ctx.new_dict();
            for pair in operands.chunks(2) {
                self.may_read(&pair[0])?;
                dict.set_item(&*pair[0], pair[1].clone(), vm).map_err(Trouble::Raised)?;
            }
            return Ok(Ok(dict.into()));
        }
        let container = &operands[0];
        if op == HostOp::Iter && self.is_harmless_iterator(container) {
            return Ok(Ok(container.clone()));
        }
        require(is_container(container, vm) || is_leaf(container, vm) || container.downcastable::<PyTuple>())?;
        self.may_look_in(container)?;
        if !matches!(op, HostOp::Append) {
            operands.get(1).map_or(Ok(()), |key| self.may_read(key))?;
        }
        let is_hashed = container.downcastable::<PyDict>()
            || container.downcastable::<PySet>()
            || container.class().is(vm.ctx.types.frozenset_type);
        Ok(match (op, &operands[1..]) {
            (HostOp::GetItem, [key]) => container.get_item(&**key, vm),
            (HostOp::Contains, [item]) => {
                if !is_hashed {
                    self.may_read(container)?;
                }
                vm._contains(container, item).map(|found| vm.new_pyobj(found))
            }
            (HostOp::Iter, []) => {
                require(!self.session.is_twin(container)).map(|()| container.get_iter(vm).map(Into::into))?
            }
            (HostOp::Unpack(count), []) => {
                require(container.length(vm).is_ok_and(|len| len == count as usize))?;
                container.try_to_value::<Vec<PyObjectRef>>(vm).map(|items| vm.ctx.new_tuple(items).into())
            }
            (_, rest) => {
                self.may_change(container)?;
                match (op, rest) {
                    (HostOp::Append, [item]) => vm.call_method(container, "append", (item.clone(),)),
                    (HostOp::SetAdd, [item]) => {
                        done(container.downcast_ref::<PySet>().ok_or(Trouble::Declined)?.add(item.clone(), vm))
                    }
                    (_, [key, value @ ..]) => {
                        require(!key.class().is(vm.ctx.types.slice_type))?;
                        self.may_displace(current_item(container, key, vm))?;
                        done(value.first().map_or_else(
                            || container.del_item(&**key, vm),
                            |value| container.set_item(&**key, value.clone(), vm),
                        ))
                    }
                    _ => return Err(Trouble::Declined),
                }
            }
        })
    }

    fn call(
        &mut self,
        callee: &PyObject,
        arguments: &[PyObjectRef],
        names: &PyObject,
        heap: &mut Heap,
    ) -> Result<PyObjectRef, Trouble> {
        let vm = self.session.vm;
        let (callee, mut arguments) = match world::unbind(callee, vm) {
            Some((descriptor, receiver)) => (descriptor, [&[receiver.to_owned()], arguments].concat()),
            None => (callee.to_owned(), arguments.to_vec()),
        };
        let effect = self.session.world.native(&callee, vm).ok_or(Trouble::Declined)?.effect;
        let names = names.downcast_ref::<PyTuple>().map(|names| names.as_slice());
        let positional = arguments.len() - names.map_or(0, <[_]>::len);
        let first = arguments.first().cloned().unwrap_or_else(|| vm.ctx.none());
        let twin = self.session.twins.get(&first.get_id()).copied().filter(|_| effect == Effect::Changes);
        match effect {
            Effect::Unknown => return Err(Trouble::Declined),
            Effect::Reads => arguments.iter().try_for_each(|argument| self.may_read(argument))?,
            Effect::Changes => {
                // The graph knows of the change only if the sequence was among its words.
                require(twin.is_none() || self.changing == twin.map(|twin| twin.seq))?;
                self.may_look_in(&first)?;
                let skipped = usize::from(!first.downcastable::<PyList>());
                arguments[skipped..].iter().try_for_each(|argument| self.may_read(argument))?;
            }
            Effect::Keyed | Effect::Shallow => {
                self.may_change(&first)?;
                arguments.get(1).filter(|_| effect == Effect::Keyed).map_or(Ok(()), |key| self.may_read(key))?;
            }
            Effect::Prints => return self.print(&callee, &mut arguments, positional, names),
        }
        let result = callee.vectorcall(arguments, positional, names, vm).map_err(Trouble::Raised);
        // A twin keeps what was done to it before an error, unless the call is to be made again.
        let repeats =
            matches!(&result, Err(Trouble::Raised(error)) if error.fast_isinstance(vm.ctx.exceptions.recursion_error));
        if let Some(twin) = twin.filter(|_| !repeats) {
            Taker { session: self.session, heap, depth: 0 }
                .fill(&first, twin)
                .expect("its elements have not changed type");
        }
        result
    }

    /// The arguments are turned to text first, so that nothing is written unless all of it can be.
    fn print(
        &mut self,
        callee: &PyObject,
        arguments: &mut [PyObjectRef],
        positional: usize,
        names: Option<&[PyObjectRef]>,
    ) -> Result<PyObjectRef, Trouble> {
        let (vm, limit) = (self.session.vm, self.printing_limit.ok_or(Trouble::Declined)?);
        let is_method = pyp_layout::method_def(callee, vm).is_none();
        let is_file = |name: &PyObjectRef| name.downcast_ref::<PyStr>().is_some_and(|name| name.as_bytes() == b"file");
        let named = names.and_then(|names| names.iter().position(is_file)).map(|index| positional + index);
        let stream = match if is_method { Some(0) } else { named } {
            Some(index) => arguments.get(index).cloned(),
            None => vm.sys_module.dict().get_item_opt("stdout", vm).ok().flatten().filter(|_| !self.assigns_stdout),
        };
        require(stream.is_some_and(|stream| is_plain_stream(&stream, vm)))?;
        for (index, argument) in
            arguments.iter_mut().enumerate().skip(is_method.into()).filter(|&(index, _)| Some(index) != named)
        {
            self.may_read(argument)?;
            if index < positional && !is_method {
                *argument = argument.str(vm).map_err(|_| Trouble::Declined)?.into();
            }
        }
        // An encoder may be written in Python.
        let fence = vm.recursion_limit.replace(limit);
        let result = callee.vectorcall(arguments.to_vec(), positional, names, vm);
        vm.recursion_limit.set(fence);
        result.map_err(Trouble::Raised)
    }

    /// The object's own entries are about to be read.
    fn may_look_in(&mut self, object: &PyObject) -> Result<(), Trouble> {
        self.session.refresh(object.get_id());
        let watched = |object: &PyObject| self.watched.contains(&object.get_id());
        require(!watched(object) && !(is_view(object) && object.gc_get_referents().iter().any(|dict| watched(dict))))
    }

    fn may_change(&mut self, object: &PyObject) -> Result<(), Trouble> {
        require(!self.session.is_twin(object) && !self.watched.contains(&object.get_id()))
    }

    fn may_displace(&self, old: Option<PyObjectRef>) -> Result<(), Trouble> {
        require(old.is_none_or(|old| is_leaf(&old, self.session.vm) || !is_fragile(&old)))
    }

    /// The object is about to be read all the way down.
    fn may_read(&mut self, object: &PyObject) -> Result<(), Trouble> {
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
            match object.downcast_ref::<PyList>() {
                Some(list) => pending.extend(list.borrow_vec().iter().filter(|item| !is_leaf(item, vm)).cloned()),
                None => pending.extend(object.gc_get_referents().into_iter().filter(|part| !is_leaf(part, vm))),
            }
        }
        Ok(())
    }

    fn is_harmless_iterator(&mut self, object: &PyObject) -> bool {
        use pyp_layout::Iterator::*;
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
        let vm = self.session.vm;
        !self.watched.contains(&object.get_id())
            && match pyp_layout::iterator(object, i64::MAX, vm) {
                Some(Range { .. }) => true,
                Some(Forward(sequence, _) | Backward(sequence, _)) => {
                    !self.session.is_twin(&sequence) && self.session.world.kind(&sequence, vm).is_some()
                }
                Some(Enumerate(inner, _)) => self.is_harmless_iterator(inner),
                Some(Zip(all, _)) => all.iter().all(|inner| self.is_harmless_iterator(inner)),
                None => {
                    let known =
                        world::is_written_in_rust(object.class()) && OWN_ITEMS.contains(&&*object.class().name());
                    known && self.check_source(object)
                }
            }
    }

    /// Whether an iterator is over something other than a watched dict.
    fn check_source(&self, iterator: &PyObject) -> bool {
        let over_dict = iterator.class().name().starts_with("dict_");
        !over_dict || !iterator.gc_get_referents().iter().any(|source| self.watched.contains(&source.get_id()))
    }
}

fn require(condition: bool) -> Result<(), Trouble> {
    if condition { Ok(()) } else { Err(Trouble::Declined) }
}

/// An attribute that can be had without running Python code or looking into a frame or a cell.
pub fn attribute(object: &PyObject, name: &'static PyStrInterned, vm: &VirtualMachine) -> Option<PyObjectRef> {
    let ordinary = is_instance(object, vm)
        || is_leaf(object, vm)
        || is_container(object, vm)
        || object.downcastable::<PyType>()
        || object.downcastable::<PyModule>();
    ordinary.then(|| object.get_attr(name, vm).ok())?
}

/// An immutable value with nothing inside it.
fn is_leaf(object: &PyObject, vm: &VirtualMachine) -> bool {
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
}

/// Of a class written in Python, with nothing built in beneath it but `object` or `tuple`.
fn is_instance(object: &PyObject, vm: &VirtualMachine) -> bool {
    let class = object.class();
    !world::is_written_in_rust(class)
        && world::has_plain_attributes(class, vm)
        && (object.downcastable::<rustpython_vm::builtins::PyBaseObject>() || object.downcastable::<PyTuple>())
        && class.mro.read().iter().all(|base| {
            !world::is_written_in_rust(base) || base.is(vm.ctx.types.object_type) || base.is(vm.ctx.types.tuple_type)
        })
}

pub fn is_view(object: &PyObject) -> bool {
    !object.downcastable::<PyDict>()
        && world::is_written_in_rust(object.class())
        && matches!(&*object.class().name(), "dict_keys" | "dict_values" | "dict_items" | "deque")
}

/// A mutable built-in container, or a view of one. The methods of a subclass of `dict` are Python's, or `dict`'s.
fn is_container(object: &PyObject, vm: &VirtualMachine) -> bool {
    let (class, types) = (object.class(), &vm.ctx.types);
    object.downcastable::<PyDict>()
        || [types.list_type, types.set_type, types.frozenset_type, types.bytearray_type].iter().any(|it| class.is(*it))
        || is_view(object)
        || world::is_native(class, "array")
}

fn current_item(container: &PyObject, key: &PyObject, vm: &VirtualMachine) -> Option<PyObjectRef> {
    match container.downcast_ref::<PyDict>() {
        Some(dict) => dict.inner_getitem_opt(key, vm).ok()?,
        None => container.get_item(key, vm).ok(),
    }
}

/// The operations that only read their operands.
fn compute(op: HostOp, operands: &[PyObjectRef], vm: &VirtualMachine) -> PyResult {
    let specification =
        || operands.get(1).and_then(|it| it.clone().downcast().ok()).unwrap_or_else(|| vm.ctx.empty_str.to_owned());
    match (op, operands) {
        (HostOp::Binary(op), [a, b]) => binary(op, a, b, vm),
        (HostOp::Compare(op), [a, b]) => a.clone().rich_compare(b.clone(), op.into(), vm),
        (HostOp::Negative, [a]) => vm._neg(a),
        (HostOp::Positive, [a]) => vm._pos(a),
        (HostOp::Invert, [a]) if !a.class().is(vm.ctx.types.bool_type) => vm._invert(a),
        (HostOp::Format, [a, ..]) => vm.format(a, specification()).map(Into::into),
        (HostOp::Stringify(ConvertValueOparg::Repr), [a]) => a.repr(vm).map(Into::into),
        (HostOp::Stringify(ConvertValueOparg::Ascii), [a]) => a.ascii(vm).map(Into::into),
        (HostOp::Stringify(_), [a]) => a.str(vm).map(Into::into),
        (HostOp::Join, _) => Ok(vm
            .ctx
            .new_str(
                operands.iter().filter_map(|it| it.downcast_ref::<PyStr>()).map(|it| it.as_wtf8()).collect::<Wtf8Buf>(),
            )
            .into()),
        (HostOp::BuildSet, _) => {
            let set = PySet::default().into_ref(&vm.ctx);
            operands.iter().try_for_each(|item| set.add(item.clone(), vm)).map(|()| set.into())
        }
        (HostOp::SetUpdate, [set, items]) => vm.call_method(set, "update", (items.clone(),)),
        _ => Err(vm.new_type_error("left to the interpreter")),
    }
}

fn binary(op: BinaryOperator, a: &PyObject, b: &PyObject, vm: &VirtualMachine) -> PyResult {
    use BinaryOperator::*;
    let operator = match op {
        Power => return vm._pow(a, b, vm.ctx.none.as_object()),
        InplacePower => return vm._ipow(a, b, vm.ctx.none.as_object()),
        Subscr => return a.get_item(b, vm),
        Add => VirtualMachine::_add,
        And => VirtualMachine::_and,
        FloorDivide => VirtualMachine::_floordiv,
        Lshift => VirtualMachine::_lshift,
        MatrixMultiply => VirtualMachine::_matmul,
        Multiply => VirtualMachine::_mul,
        Remainder => VirtualMachine::_mod,
        Or => VirtualMachine::_or,
        Rshift => VirtualMachine::_rshift,
        Subtract => VirtualMachine::_sub,
        TrueDivide => VirtualMachine::_truediv,
        Xor => VirtualMachine::_xor,
        InplaceAdd => VirtualMachine::_iadd,
        InplaceAnd => VirtualMachine::_iand,
        InplaceFloorDivide => VirtualMachine::_ifloordiv,
        InplaceLshift => VirtualMachine::_ilshift,
        InplaceMatrixMultiply => VirtualMachine::_imatmul,
        InplaceMultiply => VirtualMachine::_imul,
        InplaceRemainder => VirtualMachine::_imod,
        InplaceOr => VirtualMachine::_ior,
        InplaceRshift => VirtualMachine::_irshift,
        InplaceSubtract => VirtualMachine::_isub,
        InplaceTrueDivide => VirtualMachine::_itruediv,
        InplaceXor => VirtualMachine::_ixor,
    };
    operator(vm, a, b)
}

/// A text file of the built-in kind, all the way down to its descriptor.
fn is_plain_stream(stream: &PyObject, vm: &VirtualMachine) -> bool {
    let mut layer = stream.to_owned();
    for (kind, inner) in [("TextIOWrapper", "buffer"), ("BufferedWriter", "raw")] {
        if world::is_native(layer.class(), kind) && layer.dict().is_none_or(|dict| !dict.contains_key("write", vm)) {
            let Ok(next) = layer.get_attr(inner, vm) else { return false };
            layer = next;
        }
    }
    !layer.is(stream) && world::is_native(layer.class(), "FileIO")
}
