//! Upstream copies the whole string for each `s += piece` or `s = s + piece`, so a loop of them is quadratic.
//!
//! If only the variable that is about to be overwritten holds the string, nobody can see it change. It then grows in
//! place.

mod site;

use std::sync::OnceLock;

use rustpython_vm::builtins::{PyDict, PyStr};
use rustpython_vm::common::str::StrData;
use rustpython_vm::common::wtf8::Wtf8Buf;
use rustpython_vm::object::Traverse;
use rustpython_vm::protocol::PySequence;
use rustpython_vm::{AsObject, Context, Py, PyObject, PyResult, VirtualMachine};

use site::{Site, Target};

/// Below this many bytes, copying costs less than showing that it is not needed.
const LONG: usize = 1024;

type Concat = fn(PySequence<'_>, &PyObject, &VirtualMachine) -> PyResult;

static STOCK: OnceLock<Concat> = OnceLock::new();

pub(crate) fn install_in_types(ctx: &Context) {
    STOCK.get_or_init(|| ctx.types.str_type.slots.as_sequence.concat.swap(Some(concat)).expect("strings have `+`"));
}

fn concat(left: PySequence<'_>, right: &PyObject, vm: &VirtualMachine) -> PyResult {
    let (Some(text), Some(piece)) = (left.obj.downcast_ref_if_exact::<PyStr>(vm), right.downcast_ref_if_exact(vm))
    else {
        return STOCK.wait()(left, right, vm);
    };
    if append(text, piece, vm).is_some() {
        return Ok(left.obj.to_owned());
    }
    let mut joined = Wtf8Buf::with_capacity(text.as_bytes().len() + piece.as_bytes().len());
    joined.push_wtf8(text.as_wtf8());
    joined.push_wtf8(piece.as_wtf8());
    // SAFETY: two strings side by side are a string of the wider kind.
    let joined = unsafe { StrData::new_str_unchecked(joined.into(), text.kind() | piece.kind()) };
    Ok(vm.ctx.new_str(joined).into())
}

fn append(text: &Py<PyStr>, piece: &Py<PyStr>, vm: &VirtualMachine) -> Option<()> {
    // SAFETY: the thread's frame waits for this slot, and `site` ends before it returns.
    let site = unsafe { Site::current() }?;
    site.keep_general(text);
    // A tracer could look at the variable before it is stored.
    if text.as_bytes().len() < LONG || text.is(piece) || vm.use_tracing.get() {
        return None;
    }
    let grow_if = |is_held_by_target: bool, references: usize| {
        // SAFETY: the only references are the variable's and the operand's. The variable is overwritten next, the
        // operand is used no more, and no other thread is running that could read the variable.
        (is_held_by_target && text.as_object().strong_count() == references)
            .then(|| unsafe { pyp_layout::grow_string(text, piece) })?
    };
    let in_dict = |dict: &Py<PyDict>, name| {
        let is_held = dict.inner_getitem_opt(name, vm).ok()?.is_some_and(|value| value.is(text));
        grow_if(is_held, 2)
    };
    match site.target()? {
        Target::Local(index) => {
            let is_held = site.local(index)?.is(text);
            // An operand that is borrowed from the variable is not counted.
            let is_counted = text.as_object().strong_count() == 2 && !site.may_have_borrowed(index);
            grow_if(is_held, 1 + usize::from(is_counted))
        }
        Target::Cell(index) => alone(vm, || {
            let mut is_held = false;
            site.local(index)?.traverse(&mut |contents| is_held |= contents.is(text));
            grow_if(is_held, 2)
        }),
        Target::Global(name) => alone(vm, || in_dict(site.globals().downcast_ref_if_exact(vm)?, name)),
        Target::Name(name) => alone(vm, || in_dict(site.namespace()?.downcast_ref_if_exact(vm)?, name)),
    }
}

/// Runs `work` if there are no other threads. One that is only starting is not counted yet, so it is held back.
fn alone(vm: &VirtualMachine, work: impl FnOnce() -> Option<()>) -> Option<()> {
    let state = &vm.state;
    if state.thread_count.load() > 0 {
        return None;
    }
    state.stop_the_world.stop_the_world(state);
    let outcome = work();
    state.stop_the_world.start_the_world(state);
    outcome
}
