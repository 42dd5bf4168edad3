//! Frames that were inlined, and so never existed, and that the interpreter must now go on with.
//!
//! The VM has no public way to make a frame. So the frame below is sent back to the instruction that called, with a
//! [`Resumer`] in place of the callee. That calls the function with dummy arguments, and when the VM reports that the
//! function has started, its locals, stack and position are replaced. A generator is restarted in the same way.

mod operators;
mod resumer;

use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

pub use operators::Operation;
use pyp_layout::Frame;
pub use resumer::{Job, Resumer, behind};
use rustpython_vm::builtins::{PyCode, PyFunction};
use rustpython_vm::bytecode::{Instruction, Opcode};
use rustpython_vm::function::{FuncArgs, KwArgs};
use rustpython_vm::{AsObject, Py, PyObject, PyObjectRef, PyResult, VirtualMachine};

use crate::consumers::{self, Client};
use crate::signals::Deferral;
use crate::{prelude, world};

pub struct Contents {
    pub pc: u32,
    pub locals: Vec<Option<PyObjectRef>>,
    pub stack: Vec<Option<PyObjectRef>>,
}

/// A frame that waits to be started. Signals wait with it, so that a handler sees all the frames.
pub struct Waiting {
    contents: Contents,
    _deferral: Deferral,
}

/// How many frames wait, on all threads. Meanwhile no function's start may be made silent.
static WAITING: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// Each with the address of its generator's frame, or of its function's code.
    static STARTING: RefCell<Vec<(usize, Waiting)>> = const { RefCell::new(Vec::new()) };
}

impl Waiting {
    pub fn new(contents: Contents) -> Self {
        WAITING.fetch_add(1, SeqCst);
        Self { contents, _deferral: Deferral::new() }
    }

    pub fn any() -> bool {
        WAITING.load(SeqCst) > 0
    }

    /// Has the generator go on from these contents when it is next advanced.
    pub fn in_generator(self, frame: Frame<'_>, old: &mut Vec<PyObjectRef>) {
        frame.set_stack(Vec::new(), old);
        frame.jump(announce_start(frame.public().code()));
        STARTING.with_borrow_mut(|starting| starting.push((std::ptr::from_ref(frame.public()) as usize, self)));
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        WAITING.fetch_sub(1, SeqCst);
    }
}

impl Contents {
    /// Adds what the frame held to `old`.
    pub fn install(self, frame: Frame<'_>, old: &mut Vec<PyObjectRef>) {
        frame.set_stack(self.stack, old);
        old.extend(self.locals.into_iter().enumerate().filter_map(|(index, value)| frame.set_local(index, value)));
        frame.jump(self.pc);
    }
}

/// Called when a frame has started. Returns whether it was one that waited.
pub fn started(frame: Frame<'_>) -> bool {
    let keys = [std::ptr::from_ref(frame.public()) as usize, frame.public().code().get_id()];
    let waiting = Waiting::any().then(|| {
        STARTING.with_borrow_mut(|all| all.iter().rposition(|(key, _)| keys.contains(key)).map(|it| all.remove(it)))
    });
    let Some((_, mut waiting)) = waiting.flatten() else { return false };
    let empty = Contents { pc: 0, locals: Vec::new(), stack: Vec::new() };
    std::mem::replace(&mut waiting.contents, empty).install(frame, &mut Vec::new());
    true
}

/// Makes the VM report when this code starts. Gives the position of the instruction that does.
pub fn announce_start(code: &Py<PyCode>) -> u32 {
    let is_start = |&index: &usize| code.instructions.read_op(index).deoptimize().as_opcode() == Opcode::Resume;
    let index = (0..code.instructions.len()).find(is_start).expect("all code has a `RESUME`");
    // SAFETY: this is the instrumented form of the instruction that is there.
    unsafe { code.instructions.replace_op(index, Instruction::InstrumentedResume) };
    index as u32
}

/// Calls a function with `None` for each parameter.
pub fn call_blank(function: &PyObject, vm: &VirtualMachine) -> PyResult {
    let code = world::function_code(function, vm).expect("a function has code");
    let names = &code.varnames[code.arg_count as usize..][..code.kwonlyarg_count as usize];
    let keywords: KwArgs = names.iter().map(|name| (name.to_string(), vm.ctx.none())).collect();
    function
        .downcast_ref::<PyFunction>()
        .expect("a function")
        .invoke(FuncArgs::new(vec![vm.ctx.none(); code.arg_count as usize], keywords), vm)
}

/// A call that goes on from the middle.
pub struct Continuation {
    pub function: PyObjectRef,
    pub waiting: Waiting,
    /// `None` if only frames of the prelude are below it, whose client is its own too.
    pub client: Option<Client>,
}

impl Continuation {
    fn run(self, is_step: bool, vm: &VirtualMachine) -> PyResult {
        let Continuation { function, waiting, client } = self;
        let code = world::function_code(&function, vm).expect("a function has code");
        announce_start(&code);
        STARTING.with_borrow_mut(|starting| starting.push((code.get_id(), waiting)));
        let call = || match client {
            Some(client) => consumers::on_behalf_of(client, || call_blank(&function, vm)),
            None => call_blank(&function, vm),
        };
        // One frame of the prelude has been allowed for the next, unless that is a step.
        let is_prelude = |code: &Py<PyCode>| world::file_name(code) == prelude::FILE;
        let is_first = is_step || !vm.current_frame().is_some_and(|below| is_prelude(below.iframe().code()));
        let result = if is_prelude(&code) && is_first { prelude::uncounted(1, vm, call) } else { call() };
        // It is still there if the frame could not be started.
        STARTING.with_borrow_mut(|starting| starting.retain(|(key, _)| *key != code.get_id()));
        result.map_err(prelude::unlisted)
    }
}
