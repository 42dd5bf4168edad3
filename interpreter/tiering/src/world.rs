//! What compiled code knows of one VM for as long as that lives: its code objects, its builtins and the prelude.

use std::rc::Rc;

use pyp_analyzer::ir::long::MOST_BITS;
pub use pyp_layout::{is_native, is_written_in_rust};
use pyp_lifter::{
    Author, Builtin, Code, CodeId, ENDED, IteratorKind, LONGEST_TUPLE, Look, Name, Native, Numpy, SeqKind, Stage,
    array_element,
};
use rustc_hash::FxHashMap;
use rustpython_vm::builtins::descriptor::PyMethodDescriptor;
use rustpython_vm::builtins::{
    PyCode, PyDict, PyDictRef, PyFunction, PyGenerator, PyInt, PyModule, PyStr, PyStrInterned, PyTuple, PyType,
};
use rustpython_vm::types::PyTypeFlags;
use rustpython_vm::{AsObject, Py, PyObject, PyObjectRef, PyRef, VirtualMachine};

use crate::prelude::{self, Prelude};
use crate::stages::{self, Reading};
use crate::tables::walks;
use crate::{facts, known, numpy};

pub struct World {
    ids: FxHashMap<usize, CodeId>,
    codes: FxHashMap<CodeId, (PyRef<PyCode>, Option<Rc<Code>>)>,
    next_id: u32,
    /// By the address of a definition or a type, neither of which is ever freed.
    natives: FxHashMap<usize, Option<Native>>,
    pub prelude: std::sync::Arc<Prelude>,
    /// The classes of other modules that have been met.
    pub classes: FxHashMap<Builtin, PyObjectRef>,
    stage_types: FxHashMap<Stage, PyObjectRef>,
    pub stdout: &'static PyStrInterned,
    /// For streams of random numbers.
    pub spare_rings: Vec<Vec<u32>>,
}

impl World {
    pub fn new(prelude: std::sync::Arc<Prelude>, vm: &VirtualMachine) -> Self {
        Self {
            stdout: vm.ctx.intern_str("stdout"),
            spare_rings: Vec::new(),
            ids: FxHashMap::default(),
            codes: FxHashMap::default(),
            next_id: 0,
            natives: FxHashMap::default(),
            prelude,
            classes: FxHashMap::default(),
            stage_types: FxHashMap::default(),
        }
    }

    pub fn known_id(&self, code: &Py<PyCode>) -> Option<CodeId> {
        self.ids.get(&code.get_id()).copied()
    }

    pub fn id(&mut self, code: &Py<PyCode>) -> CodeId {
        *self.ids.entry(code.get_id()).or_insert_with(|| {
            self.next_id += 1;
            self.codes.insert(CodeId(self.next_id), (code.to_owned(), None));
            CodeId(self.next_id)
        })
    }

    pub fn count(&self) -> usize {
        self.codes.len()
    }

    /// The code objects that nothing else refers to.
    pub fn unused(&self) -> Vec<CodeId> {
        self.codes.iter().filter(|(_, (code, _))| code.as_object().strong_count() == 1).map(|(&id, _)| id).collect()
    }

    pub fn forget(&mut self, id: CodeId) {
        if let Some((code, _)) = self.codes.remove(&id) {
            self.ids.remove(&code.get_id());
        }
    }

    pub fn object(&self, id: CodeId) -> Option<&Py<PyCode>> {
        self.codes.get(&id).map(|(code, _)| &**code)
    }

    pub fn decoded(&mut self, id: CodeId, vm: &VirtualMachine) -> Rc<Code> {
        let (code, decoded) = self.codes.get_mut(&id).expect("a code object in use is known");
        Rc::clone(decoded.get_or_insert_with(|| Rc::new(Code::decode(&code.code, author(code, vm), name_of))))
    }

    /// If `in_place`, mutable containers are no data.
    pub fn look(&mut self, object: Option<&PyObject>, in_place: bool, vm: &VirtualMachine) -> Look {
        let Some(object) = object else { return Look::Unbound };
        let (class, types) = (object.class(), &vm.ctx.types);
        if let Some(function) = object.downcast_ref::<PyFunction>() {
            let ordinary = function
                .as_object()
                .get_attr("__builtins__", vm)
                .is_ok_and(|it| it.is(&vm.builtins.dict()) || self.prelude.has_builtins(&it));
            let id = function_code(object, vm).map(|code| self.id(&code));
            let id = id.filter(|&id| ordinary || self.decoded(id, vm).makes_a_named_tuple());
            return id.map_or(Look::Descriptor, Look::Function);
        }
        if let Some(int) = object.downcast_ref_if_exact::<PyInt>(vm).map(|int| int.as_bigint()) {
            return match int.trailing_zeros() {
                _ if i64::try_from(int).is_ok() || u64::try_from(int).is_ok() => Look::Data,
                Some(zeros) if zeros + 1 == int.bits() && num_traits::Signed::is_positive(int) => {
                    Look::Power(zeros as u32)
                }
                _ if int.bits() <= MOST_BITS => Look::Data,
                _ => Look::Other,
            };
        }
        let is_scalar = [types.float_type, types.bool_type, types.none_type, types.complex_type, types.range_type]
            .iter()
            .any(|it| class.is(*it));
        let is_numpy = || pyp_numpy::as_scalar(object).is_some() || numpy::describe(object).is_some();
        if is_scalar || is_numpy() || self.kind(object, vm).is_some_and(|kind| !in_place || !kind.is_mutable()) {
            return Look::Data;
        }
        if let Some(native) = self.native(object, vm) {
            return Look::Native(native);
        }
        if let Some(class) = object.downcast_ref::<PyType>() {
            return Look::Class {
                plain: has_plain_attributes(class, vm),
                has_dict: class.slots.flags.has_feature(PyTypeFlags::HAS_DICT),
            };
        }
        if let Some(code) = object.downcast_ref::<PyCode>() {
            return Look::Code(self.id(code));
        }
        if let Some(generator) = object.downcast_ref::<PyGenerator>().map(|it| it.as_coro()) {
            let Some(frame) =
                generator.frame_opt().filter(|it| !generator.running() && it.iframe().func_obj().is_some())
            else {
                return Look::Other;
            };
            // SAFETY: the generator is not running, and no other thread is.
            let frame = unsafe { pyp_layout::Frame::of(&frame) };
            return Look::Generator {
                code: self.id(frame.public().code()),
                pc: frame.position(),
                depth: frame.depth() as u32,
            };
        }
        match iterator(object, ENDED / 2, vm) {
            Some(pyp_layout::Iterator::Range { .. }) => Look::Iterator(IteratorKind::Range),
            Some(pyp_layout::Iterator::Forward(..)) => Look::Iterator(IteratorKind::Forward),
            Some(pyp_layout::Iterator::Backward(..)) => Look::Iterator(IteratorKind::Backward),
            Some(pyp_layout::Iterator::Enumerate(..)) => Look::Iterator(IteratorKind::Enumerate),
            Some(pyp_layout::Iterator::Zip(all, strict)) => {
                Look::Iterator(IteratorKind::Zip { count: all.len() as u32, strict })
            }
            None if let Some(stage) = self.read_stage(object, vm) => Look::Iterator(IteratorKind::Stage(stage.form)),
            None if let Some(partial) = self.look_at_partial(object, vm) => partial,
            None if let Some(indexes) = gotten_indexes(object, vm) => Look::ItemGetter(indexes),
            None if let Some(name) = gotten_name(object, vm) => Look::AttrGetter(name),
            None if let Some(cache) = pyp_stdlib_shims::plain_cache(object) => Look::Cached(cache.bound()),
            None if class.is(types.dict_type) => Look::Dict,
            None if self.table_kind(object, vm).is_some() => Look::Table,
            None if let Some(aspect) = walks::aspect(object, vm) => Look::Iterator(IteratorKind::Entries(aspect)),
            None if class.is(types.module_type) => Look::Module,
            None if class.is(types.property_type) => Look::Property,
            None if class.is(types.bound_method_type) || unbind(object, vm).is_some() => Look::Bound,
            None if class.slots.descr_get.load().is_some() || class.slots.descr_set.load().is_some() => {
                facts::look_at_descriptor(object, vm)
            }
            None => Look::Other,
        }
    }

    pub fn read_stage<'a>(&mut self, object: &'a PyObject, vm: &VirtualMachine) -> Option<Reading<'a>> {
        let class = Some(object.class()).filter(|class| pyp_layout::stages::may_be_stage(class, vm))?;
        self.native(class.as_object(), vm).and_then(|_| stages::read(object, vm))
    }

    pub fn is_known_stage(&self, object: &PyObject) -> bool {
        self.stage_types.values().any(|class| class.is(object.class()))
    }

    fn look_at_partial(&mut self, object: &PyObject, vm: &VirtualMachine) -> Option<Look> {
        let [function, arguments, named] = partial_parts(object, vm)?;
        let arguments = short_tuple(&arguments, vm)?;
        let has_gap = arguments.iter().any(|argument| &*argument.class().name() == "_PlaceholderType");
        if has_gap || is_partial(&function) || !self.look(Some(&function), false, vm).is_stage_function() {
            return None;
        }
        let mut keywords = [None; 2];
        for (index, (key, _)) in named.downcast_ref_if_exact::<PyDict>(vm)?.items_vec().into_iter().enumerate() {
            *keywords.get_mut(index)? =
                Some(name_of(&vm.ctx.interned_str(key.downcast_ref_if_exact::<PyStr>(vm)?.as_wtf8())?));
        }
        Some(Look::Partial { positional: arguments.len() as u8, keywords })
    }

    /// The kind of native sequence that can stand for this object.
    pub fn kind(&mut self, object: &PyObject, vm: &VirtualMachine) -> Option<SeqKind> {
        let (class, types) = (object.class(), &vm.ctx.types);
        let kinds = [
            (types.list_type, SeqKind::List),
            (types.tuple_type, SeqKind::Tuple),
            (types.str_type, SeqKind::Str),
            (types.bytes_type, SeqKind::Bytes),
            (types.bytearray_type, SeqKind::ByteArray),
        ];
        if let Some(&(_, kind)) = kinds.iter().find(|(it, _)| class.is(*it)) {
            return Some(kind);
        }
        if class.slots.as_buffer.load().is_none() || !is_native(class, "array") {
            return None;
        }
        self.classes.entry(Builtin::Array).or_insert_with(|| class.to_owned().into());
        let code = *object.get_attr("typecode", vm).ok()?.downcast_ref::<PyStr>()?.as_bytes().first()?;
        array_element(code).map(|_| SeqKind::Array(code))
    }

    /// A built-in function, an unbound method of a built-in type, or such a type if calling it is known.
    pub fn native(&mut self, object: &PyObject, vm: &VirtualMachine) -> Option<Native> {
        if let Some((def, owner)) = pyp_layout::method_def(object, vm) {
            let module = owner.map(|owner| owner.downcast_ref::<PyModule>()?.name);
            let function = || match module {
                Some(module) => Some(known::function(module?.as_str(), def.name)),
                None => pyp_numpy::is_export(object).then(|| numpy::known::by_name(def.name, false)),
            };
            // A bound method shares its definition with the descriptor.
            let is_bound = matches!(module, Some(None));
            return if is_bound {
                None
            } else {
                *self.natives.entry(std::ptr::from_ref(def) as usize).or_insert_with(function)
            };
        }
        if let Some(descriptor) = object.downcast_ref::<PyMethodDescriptor>() {
            let (owner, name) = (&descriptor.common.typ, descriptor.method.name);
            let method = || {
                Some(match owner.slot_name().strip_prefix("numpy.") {
                    None if matches!(&*owner.slot_name(), "_Generator" | "_RandomState") => numpy::known::DRAW,
                    Some("ndarray" | "generic") => numpy::known::by_name(name, true),
                    Some(_) => numpy::known::by_name("", true),
                    _ => known::method(&owner.name(), name),
                })
            };
            return *self.natives.entry(std::ptr::from_ref(descriptor.method) as usize).or_insert_with(method);
        }
        if let Some(function) = object.downcast_ref::<crate::RustFunction>() {
            return function.native();
        }
        if let Some(native) = numpy::known::object(object, vm) {
            return Some(native);
        }
        let class = object.downcast_ref::<PyType>()?;
        if self.collection(class, vm).is_some() {
            return known::class(&class.name());
        }
        is_written_in_rust(class).then_some(())?;
        for (name, builtin) in
            [("array", Builtin::Array), ("attrgetter", Builtin::AttrGetter), ("itemgetter", Builtin::ItemGetter)]
        {
            if is_native(class, name) {
                self.classes.entry(builtin).or_insert_with(|| object.to_owned());
            }
        }
        if pyp_layout::stages::may_be_stage(class, vm) {
            return *self.natives.entry(class.get_id()).or_insert_with(|| {
                let native =
                    known::stage(&class.name()).filter(|_| pyp_layout::stages::is_stage_as_expected(class, vm))?;
                self.stage_types.insert(class.name().parse().ok()?, object.to_owned());
                Some(native)
            });
        }
        *self.natives.entry(class.get_id()).or_insert_with(|| known::class(&class.name()))
    }

    pub fn builtin(&self, builtin: Builtin) -> Option<PyObjectRef> {
        match builtin {
            Builtin::Array
            | Builtin::AttrGetter
            | Builtin::Counter
            | Builtin::DefaultDict
            | Builtin::Deque
            | Builtin::ItemGetter
            | Builtin::OrderedDict => self.classes.get(&builtin).cloned(),
            Builtin::Stage(stage) => self.stage_types.get(&stage).cloned(),
            Builtin::Numpy(Numpy::Scalar(dtype)) => pyp_numpy::scalar_class(dtype).map(Into::into),
            Builtin::Numpy(Numpy::DType(dtype)) => Some(pyp_numpy::new_dtype(dtype)),
            Builtin::Numpy(_) => pyp_numpy::array_class().map(Into::into),
            Builtin::AssertionError | Builtin::NotImplementedError => self.prelude.builtin(&format!("{builtin:?}")),
            _ => self.prelude.builtin(&format!("{builtin:?}").to_lowercase()),
        }
    }
}

pub fn author(code: &Py<PyCode>, vm: &VirtualMachine) -> Author {
    match file_name(code).as_str() {
        prelude::FILE => Author::Prelude,
        file if pyp_stdlib_shims::is_library_file(file, vm) => Author::Library,
        _ => Author::User,
    }
}

pub fn file_name(code: &Py<PyCode>) -> String {
    code.source_path().as_wtf8().to_string_lossy().into_owned()
}

pub fn name_of(name: &&'static PyStrInterned) -> Name {
    Name { handle: std::ptr::from_ref(*name) as usize, text: name.as_wtf8().as_str().unwrap_or("") }
}

pub fn interned(name: Name) -> &'static PyStrInterned {
    // SAFETY: `name_of` made the handle from such a reference.
    unsafe { &*(name.handle as *const PyStrInterned) }
}

pub fn function_code(function: &PyObject, vm: &VirtualMachine) -> Option<PyRef<PyCode>> {
    function.get_attr("__code__", vm).ok()?.downcast().ok()
}

pub fn function_globals(function: &PyObject, vm: &VirtualMachine) -> Option<PyDictRef> {
    function.get_attr("__globals__", vm).ok()?.downcast().ok()
}

/// The method descriptor and the receiver of a bound built-in method.
pub fn unbind<'a>(method: &'a PyObject, vm: &VirtualMachine) -> Option<(PyObjectRef, &'a PyObject)> {
    let (def, receiver) = pyp_layout::method_def(method, vm)?;
    let descriptor = receiver?.class().get_attr(vm.ctx.interned_str(def.name)?)?;
    std::ptr::eq(descriptor.downcast_ref::<PyMethodDescriptor>()?.method, def).then_some((descriptor, receiver?))
}

fn is_exactly(object: &PyObject, class: &str) -> bool {
    !object.class().slots.flags.has_feature(PyTypeFlags::HEAPTYPE) && &*object.class().slot_name() == class
}

fn is_partial(object: &PyObject) -> bool {
    is_exactly(object, "functools.partial")
}

/// Those of an `operator.itemgetter`, if they are few and small.
fn gotten_indexes(object: &PyObject, vm: &VirtualMachine) -> Option<[Option<i16>; 3]> {
    let keys = made_from(object, "operator.itemgetter", vm)?;
    let mut indexes = [None; 3];
    for (place, key) in keys.iter().enumerate() {
        *indexes.get_mut(place)? = Some(key.downcast_ref_if_exact::<PyInt>(vm)?.as_bigint().try_into().ok()?);
    }
    Some(indexes)
}

/// That of an `operator.attrgetter`, if it has one and that has no dot.
fn gotten_name(object: &PyObject, vm: &VirtualMachine) -> Option<Name> {
    let [name] = &made_from(object, "operator.attrgetter", vm)?[..] else { return None };
    facts::as_name(name, vm).filter(|name| !name.text.contains('.'))
}

/// The few arguments that an instance of this built-in class was made from.
fn made_from(object: &PyObject, class: &str, vm: &VirtualMachine) -> Option<Vec<PyObjectRef>> {
    let recipe = is_exactly(object, class).then(|| vm.call_method(object, "__reduce__", ()).ok())??;
    Some(short_tuple(short_tuple(&recipe, vm)?.get(1)?, vm)?.to_vec())
}

/// The function, the arguments and the keywords of a `functools.partial`.
pub fn partial_parts(object: &PyObject, vm: &VirtualMachine) -> Option<[PyObjectRef; 3]> {
    let part = |name| object.get_attr(name, vm).ok();
    is_partial(object).then(|| Some([part("func")?, part("args")?, part("keywords")?]))?
}

/// Where one of the VM's iterators is, or one over an array.
pub fn iterator<'a>(object: &'a PyObject, limit: i64, vm: &VirtualMachine) -> Option<pyp_layout::Iterator<'a>> {
    let over_array =
        || pyp_numpy::array_iterator(object).map(|(array, next)| pyp_layout::Iterator::Forward(array, next));
    pyp_layout::iterator(object, limit, vm).or_else(over_array)
}

pub fn has_plain_attributes(class: &Py<PyType>, vm: &VirtualMachine) -> bool {
    let slots = |class: &Py<PyType>| {
        (class.slots.getattro.load().map(|it| it as usize), class.slots.setattro.load().map(|it| it as usize))
    };
    slots(class) == slots(vm.ctx.types.object_type)
}

/// The items of a tuple that is short enough to be held as separate values.
pub fn short_tuple<'a>(object: &'a PyObject, vm: &VirtualMachine) -> Option<&'a [PyObjectRef]> {
    object
        .downcast_ref_if_exact::<PyTuple>(vm)
        .map(|tuple| tuple.as_slice())
        .filter(|items| items.len() <= LONGEST_TUPLE)
}
