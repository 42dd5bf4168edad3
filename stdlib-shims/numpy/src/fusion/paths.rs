//! Looks up what a later instruction will work on, from the frame's variables. It runs no Python.

use std::sync::Arc;

use pyp_layout::{Frame, cell_contents};
use rustpython_vm::builtins::PyDict;
use rustpython_vm::types::PyTypeFlags;
use rustpython_vm::{AsObject, Py, PyObjectRef, VirtualMachine};

use crate::{PyArray, is_export};

/// The numbers are the instructions' indexes of variables and names.
pub enum Path {
    Local(usize),
    Cell(usize),
    Name(usize),
    Global(usize),
    Attribute(Arc<Path>, usize),
    /// Any item. That of an array is taken to be the array.
    Item(Arc<Path>),
}

/// What must be so for a result to go to NumPy, and not to the program's own code.
#[derive(Clone)]
pub enum Condition {
    /// What it is passed to is NumPy's, or `abs`.
    Native(Arc<Path>),
    /// What it is stored in is an array.
    Array(Arc<Path>),
    /// The operand on its left is not known to have a class written in Python.
    Plain(Arc<Path>),
}

impl Condition {
    pub fn holds(&self, frame: Frame<'_>, vm: &VirtualMachine) -> bool {
        let is_abs = |it: &PyObjectRef| item(&vm.builtins.dict(), "abs", vm).is_some_and(|abs| abs.is(it));
        match self {
            Self::Native(path) => path.find(frame, vm).is_some_and(|it| is_export(&it) || is_abs(&it)),
            Self::Array(path) => path.find(frame, vm).is_some_and(|it| it.downcastable::<PyArray>()),
            Self::Plain(path) => {
                path.find(frame, vm).is_none_or(|it| !it.class().slots.flags.has_feature(PyTypeFlags::HEAPTYPE))
            }
        }
    }
}

impl Path {
    fn find(&self, frame: Frame<'_>, vm: &VirtualMachine) -> Option<PyObjectRef> {
        let public = frame.public();
        let name = |index: usize| public.code().names.get(index)?.to_str();
        match *self {
            Path::Local(index) => frame.local(index).map(ToOwned::to_owned),
            Path::Cell(index) => cell_contents(frame.local(index)?, vm),
            Path::Name(index) => {
                let locals = public.locals.get().and_then(|locals| locals.obj().downcast_ref::<PyDict>());
                locals.and_then(|locals| item(locals, name(index)?, vm)).or_else(|| Path::Global(index).find(frame, vm))
            }
            Path::Global(index) => item(public.globals(), name(index)?, vm)
                .or_else(|| item(public.builtins().downcast_ref()?, name(index)?, vm)),
            Path::Attribute(ref owner, index) => match (owner.find(frame, vm)?, name(index)?) {
                (owner, "T" | "real" | "imag") if owner.downcastable::<PyArray>() => Some(owner),
                (owner, name) => item(&*owner.dict()?, name, vm),
            },
            Path::Item(ref owner) => owner.find(frame, vm).filter(|owner| owner.downcastable::<PyArray>()),
        }
    }
}

fn item(dict: &Py<PyDict>, name: &str, vm: &VirtualMachine) -> Option<PyObjectRef> {
    dict.inner_getitem_opt(name, vm).ok()?
}
