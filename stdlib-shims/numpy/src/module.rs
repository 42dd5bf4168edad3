//! The module `_numpy`, the classes in it, and the way that each part of this crate adds names to them.
//!
//! Classes belong to the process, and are made by its first import.

use std::sync::OnceLock;

use pyp_ufuncs::DType;
use rustpython_vm::builtins::{PyGetSet, PyModule, PyModuleDef, PyModuleSlots, PyType};
use rustpython_vm::class::{PyClassImpl, StaticType};
use rustpython_vm::frozen::FrozenLib;
use rustpython_vm::function::{Callee, FuncArgs, ItemDoc, PyMethodDef, PyMethodFlags, PyNativeFn};
use rustpython_vm::types::{PyTypeFlags, PyTypeSlots};
use rustpython_vm::{AsObject, Context, Py, PyObject, PyObjectRef, PyPayload, PyResult, VirtualMachine, py_freeze};

use crate::scalar::ScalarClasses;
use crate::{PARTS, PyArray, as_array, new_result};

/// The Python package, compiled.
pub const FROZEN_PACKAGE: &FrozenLib = py_freeze!(dir = "../python", crate_name = "rustpython_compiler_core");

/// A function, or a method, whose first argument is then the instance.
pub(crate) type Native = fn(FuncArgs, &VirtualMachine) -> PyResult;
pub(crate) type Getter = fn(&PyObject, &VirtualMachine) -> PyResult;
pub(crate) type Setter = fn(&PyObject, &PyObject, &VirtualMachine) -> PyResult<()>;
pub(crate) type Class = &'static Py<PyType>;

/// What the parts have defined so far.
pub(crate) struct Names {
    pub ctx: &'static Context,
    pub array: Class,
    pub scalars: &'static ScalarClasses,
    /// Those that get their special methods once every part has filled its slots. Bases come first.
    classes: Vec<Class>,
    exports: Vec<(&'static str, PyObjectRef)>,
}

static EXPORTS: OnceLock<Vec<(&'static str, PyObjectRef)>> = OnceLock::new();

/// What the VM needs in order to import `_numpy`.
pub fn module_def(ctx: &Context) -> &'static PyModuleDef {
    static DEF: OnceLock<PyModuleDef> = OnceLock::new();
    let slots = PyModuleSlots { create: None, exec: Some(fill_module) };
    DEF.get_or_init(|| PyModuleDef { name: ctx.intern_str("_numpy"), doc: None, methods: &[], slots })
}

/// Whether this process has imported NumPy. Until then, no array or scalar exists.
pub fn is_loaded() -> bool {
    EXPORTS.get().is_some()
}

/// Whether it is one of the things that `_numpy` defines.
pub fn is_export(object: &PyObject) -> bool {
    EXPORTS.get().is_some_and(|all| all.iter().any(|(_, export)| export.is(object)))
}

/// Something from a module of the Python package, which is imported if need be.
pub(crate) fn from_package(module: &str, name: &'static str, vm: &VirtualMachine) -> PyResult {
    let module = vm.ctx.new_str(format!("numpy.{module}"));
    let loaded = || vm.sys_module.get_attr("modules", vm)?.get_item(&*module, vm)?.get_attr(name, vm);
    loaded().or_else(|_| vm.import(&*module, 0).and_then(|_| loaded()))
}

fn fill_module(vm: &VirtualMachine, module: &Py<PyModule>) -> PyResult<()> {
    for (name, value) in EXPORTS.get_or_init(define_all) {
        module.dict().set_item(vm.ctx.intern_str(*name), value.clone(), vm)?;
    }
    crate::scalar::register_as_numbers(vm)
}

fn define_all() -> Vec<(&'static str, PyObjectRef)> {
    let ctx = Context::genesis();
    let scalars = ScalarClasses::create(ctx);
    let array = PyArray::init_builtin_type();
    let mut names = Names { ctx, array, scalars, classes: vec![array], exports: Vec::new() };
    names.classes.extend(scalars.all());
    for define in PARTS {
        define(&mut names);
    }
    for class in names.classes {
        // This does nothing that is particular to arrays: it wraps the slots, and inherits the empty ones.
        PyArray::extend_class(ctx, class);
    }
    names.exports
}

impl Names {
    pub fn constant(&mut self, name: &'static str, value: impl Into<PyObjectRef>) {
        self.exports.push((name, value.into()));
    }

    pub fn function(&mut self, name: &'static str, body: Native) {
        self.constant(name, self.new_function(name, body));
    }

    pub fn new_function(&self, name: &'static str, body: Native) -> PyObjectRef {
        let def = method_def(name, PyMethodFlags::EMPTY, move |vm: &VirtualMachine, args: FuncArgs, _: Callee| {
            match crate::elsewhere::function_for(name, &args, vm) {
                Some(real) => real?.call(args, vm),
                None => body(args, vm),
            }
        });
        def.to_function().with_module(self.ctx.intern_str("numpy")).into_ref(self.ctx).into()
    }

    pub fn array_method(&mut self, name: &'static str, body: Native) {
        self.method_of(self.array, name, body);
    }

    /// A method of both arrays and scalars. Called on a scalar, it gives a scalar in place of an array with no axes.
    pub fn method(&mut self, name: &'static str, body: Native) {
        self.array_method(name, body);
        self.add_method(self.scalars.generic, name, move |args, vm| {
            let result = body(args, vm)?;
            Ok(as_array(&result).filter(|array| array.ndim() == 0).map_or(result, |array| new_result(array, vm)))
        });
    }

    pub fn function_and_method(&mut self, name: &'static str, body: Native) {
        self.function(name, body);
        self.method(name, body);
    }

    pub fn array_slots(&self) -> &'static PyTypeSlots {
        &self.array.slots
    }

    /// Those of each class that has instances.
    pub fn scalar_slots(&self) -> impl Iterator<Item = &'static PyTypeSlots> + use<> {
        let scalars = self.scalars;
        <DType as strum::VariantArray>::VARIANTS.iter().map(move |&dtype| &scalars.of(dtype).slots)
    }

    /// Makes the class of a payload whose `#[pyclass]` block is empty, to be filled like the others.
    pub fn class<Payload: StaticType + PyClassImpl>(&mut self) -> Class {
        self.classes.push(Payload::init_builtin_type());
        Payload::static_type()
    }

    pub fn method_of(&mut self, class: Class, name: &'static str, body: Native) {
        self.add_method(class, name, body);
    }

    /// Allows `class[...]` in annotations.
    pub fn make_generic(&mut self, class: Class) {
        let subscript =
            |vm: &VirtualMachine, args: FuncArgs, _: Callee| vm.ctx.types.generic_alias_type.as_object().call(args, vm);
        let def = method_def("__class_getitem__", PyMethodFlags::CLASS, subscript);
        class.set_str_attr(def.name, def.to_proper_method(class, self.ctx), self.ctx);
    }

    pub fn attribute(&mut self, class: Class, name: &'static str, get: Getter, set: Option<Setter>) {
        let mut attribute =
            PyGetSet::new(name, class, self.ctx).with_get(move |this: PyObjectRef, vm: &VirtualMachine| get(&this, vm));
        if let Some(set) = set {
            attribute =
                attribute.with_set(move |this: PyObjectRef, to: PyObjectRef, vm: &VirtualMachine| set(&this, &to, vm));
        }
        class.set_str_attr(name, attribute.into_ref(self.ctx), self.ctx);
    }

    pub fn add_method(
        &mut self,
        class: Class,
        name: &'static str,
        body: impl Fn(FuncArgs, &VirtualMachine) -> PyResult + Send + Sync + 'static,
    ) {
        let def = method_def(name, PyMethodFlags::METHOD, move |vm: &VirtualMachine, args: FuncArgs, _: Callee| {
            // The VM checks the instance's type, but not that there is one.
            if args.args.is_empty() {
                return Err(vm.new_type_error(format!("unbound method {}.{name}() needs an argument", class.name())));
            }
            body(args, vm)
        });
        class.set_str_attr(name, def.to_proper_method(class, self.ctx), self.ctx);
    }
}

/// A class with no payload of its own, which Python code cannot change or derive from.
pub(crate) fn new_class(name: &'static str, base: Class, flags: &[u8], size: usize, ctx: &Context) -> Class {
    let mut slots = PyTypeSlots::new(name, PyTypeFlags::from_slice(flags));
    slots.flags.insert(PyTypeFlags::IMMUTABLETYPE);
    #[cfg(debug_assertions)]
    slots.flags.insert(PyTypeFlags::_CREATED_WITH_FLAGS);
    slots.basicsize = size;
    let class = PyType::new_static(base.to_owned(), Default::default(), slots, ctx.types.type_type.to_owned());
    let class = Box::leak(Box::new(class.expect("one base is never in conflict")));
    class.as_object().make_immortal();
    class
}

fn method_def(name: &'static str, kind: PyMethodFlags, body: impl PyNativeFn) -> &'static PyMethodDef {
    let flags = kind | PyMethodFlags::FASTCALL | PyMethodFlags::KEYWORDS;
    let blank = PyMethodDef::new_const(name, || (), flags, ItemDoc::NONE);
    Box::leak(Box::new(PyMethodDef { func: Box::leak(Box::new(body)), ..blank }))
}
