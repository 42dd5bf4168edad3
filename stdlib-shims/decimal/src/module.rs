//! The module `_decimal_core`, and the means to add names to it and its classes.
//!
//! Classes belong to the process, and are made by its first import. Each VM has its own ready-made contexts.

use std::sync::OnceLock;

use rustpython_vm::builtins::{PyGetSet, PyModule, PyModuleDef, PyModuleSlots, PyType};
use rustpython_vm::frozen::FrozenLib;
use rustpython_vm::function::{Callee, FuncArgs, ItemDoc, PyMethodDef, PyMethodFlags, PyNativeFn, PySetterValue};
use rustpython_vm::{Context, Py, PyObject, PyObjectRef, PyPayload, PyRef, PyResult, VirtualMachine, py_freeze};
use strum::VariantArray;

use crate::arguments::Given;
use crate::number::{Arithmetic, LIMIT, Rounding};
use crate::{construct, context, current, decimal, methods, operations, signals};

/// The Python modules, compiled.
pub const FROZEN_MODULES: &FrozenLib = py_freeze!(dir = "../python", crate_name = "rustpython_compiler_core");

pub(crate) const CORE: &str = "_decimal_core";
pub(crate) const PARTS: &str = "_decimal_parts";
pub(crate) const RARE: &str = "_decimal_rare";

/// What has been defined so far.
pub(crate) struct Names {
    pub ctx: &'static Context,
    exports: Vec<(&'static str, PyObjectRef)>,
}

/// The body of a function or method.
pub(crate) trait Body<This: ?Sized>:
    Fn(&This, Given<'_>, &VirtualMachine) -> PyResult + Send + Sync + 'static
{
}
impl<This: ?Sized, F: Fn(&This, Given<'_>, &VirtualMachine) -> PyResult + Send + Sync + 'static> Body<This> for F {}

/// What the VM needs in order to import `_decimal_core`.
pub fn module_def(ctx: &Context) -> &'static PyModuleDef {
    static DEF: OnceLock<PyModuleDef> = OnceLock::new();
    let slots = PyModuleSlots { create: None, exec: Some(fill_module) };
    DEF.get_or_init(|| PyModuleDef { name: ctx.intern_str(CORE), doc: None, methods: &[], slots })
}

/// Something from a module, which is imported if need be.
pub(crate) fn member(module: &'static str, name: &'static str, vm: &VirtualMachine) -> PyResult {
    let loaded = || vm.sys_module.get_attr("modules", vm)?.get_item(module, vm)?.get_attr(name, vm);
    loaded().or_else(|_| vm.import(module, 0)?.get_attr(name, vm))
}

fn fill_module(vm: &VirtualMachine, module: &Py<PyModule>) -> PyResult<()> {
    static EXPORTS: OnceLock<Vec<(&'static str, PyObjectRef)>> = OnceLock::new();
    current::prepare(vm)?;
    for (name, value) in EXPORTS.get_or_init(define_all).iter().cloned().chain(context::templates(vm)) {
        module.dict().set_item(vm.ctx.intern_str(name), value, vm)?;
    }
    Ok(())
}

fn define_all() -> Vec<(&'static str, PyObjectRef)> {
    let ctx = Context::genesis();
    let mut names = Names { ctx, exports: Vec::new() };
    let tiny = Arithmetic::WIDEST.tiny();
    for (name, value) in [("MAX_PREC", LIMIT), ("MAX_EMAX", LIMIT), ("MIN_EMIN", -LIMIT), ("MIN_ETINY", tiny)] {
        names.constant(name, ctx.new_int(value));
    }
    for name in Rounding::VARIANTS.iter().map(<&str>::from) {
        names.constant(name, ctx.intern_str(name).to_owned());
    }
    // The two classes come before what adds methods to them.
    let parts = [decimal::define, context::define, signals::define, current::define, construct::define];
    parts.into_iter().chain([methods::define, operations::define]).for_each(|define| define(&mut names));
    names.exports
}

impl Names {
    pub fn constant(&mut self, name: &'static str, value: impl Into<PyObjectRef>) {
        self.exports.push((name, value.into()));
    }

    /// `signature` is as Python writes it. It is for `inspect` and `help`, and checks nothing.
    pub fn function(&mut self, signature: &str, body: fn(Given<'_>, &VirtualMachine) -> PyResult) {
        let call = move |vm: &VirtualMachine, args: FuncArgs, _: Callee| body(Given::new(&args, 0), vm);
        let def = method_def(signature, PyMethodFlags::EMPTY, call);
        self.constant(def.name, def.to_function().with_module(self.ctx.intern_str("_decimal")).into_ref(self.ctx));
    }

    pub fn method<This: PyPayload>(&self, signature: &str, body: impl Body<Py<This>>) {
        self.add_method(This::class(self.ctx), PyMethodFlags::METHOD, signature, body);
    }

    pub fn class_method(&self, class: &'static Py<PyType>, signature: &str, body: impl Body<Py<PyType>>) {
        self.add_method(class, PyMethodFlags::CLASS, signature, body);
    }

    fn add_method<This: PyPayload>(
        &self,
        class: &'static Py<PyType>,
        kind: PyMethodFlags,
        signature: &str,
        body: impl Body<Py<This>>,
    ) {
        let call = move |vm: &VirtualMachine, args: FuncArgs, _: Callee| {
            let this = args.args.first().ok_or_else(|| vm.new_type_error("unbound method needs an argument"))?;
            body(this.try_to_ref(vm)?, Given::new(&args, 1), vm)
        };
        let def = method_def(&signature.replacen('(', "($self, ", 1).replace(", )", ", /)"), kind, call);
        class.set_str_attr(def.name, def.to_proper_method(class, self.ctx), self.ctx);
    }

    pub fn read_only<This: PyPayload>(&self, name: &'static str, get: fn(&Py<This>, &VirtualMachine) -> PyObjectRef) {
        let class = This::class(self.ctx);
        let get = move |this: PyRef<This>, vm: &VirtualMachine| get(&this, vm);
        class.set_str_attr(name, PyGetSet::new(name, class, self.ctx).with_get(get).into_ref(self.ctx), self.ctx);
    }

    pub fn setting(
        &self,
        name: &'static str,
        get: impl Fn(&Py<context::PyContext>, &VirtualMachine) -> PyResult + Send + Sync + 'static,
        set: impl Fn(&Py<context::PyContext>, &PyObject, &VirtualMachine) -> PyResult<()> + Send + Sync + 'static,
    ) {
        let class = context::PyContext::class(self.ctx);
        let get = move |this: PyRef<context::PyContext>, vm: &VirtualMachine| get(&this, vm);
        let set = move |this: PyRef<context::PyContext>, value: PySetterValue, vm: &VirtualMachine| match value {
            PySetterValue::Assign(value) => set(&this, &value, vm),
            PySetterValue::Delete => Err(vm.new_attribute_error("context attributes cannot be deleted")),
        };
        let attribute = PyGetSet::new(name, class, self.ctx).with_get(get).with_set(set);
        class.set_str_attr(name, attribute.into_ref(self.ctx), self.ctx);
    }
}

fn method_def(signature: &str, kind: PyMethodFlags, body: impl PyNativeFn) -> &'static PyMethodDef {
    let doc = &*format!("{signature}\n--\n\n").leak();
    let name = doc.split('(').next().unwrap_or(doc);
    let blank =
        PyMethodDef::new_const(name, || (), kind | PyMethodFlags::FASTCALL | PyMethodFlags::KEYWORDS, ItemDoc::NONE);
    Box::leak(Box::new(PyMethodDef { func: Box::leak(Box::new(body)), doc: Some(doc), ..blank }))
}
