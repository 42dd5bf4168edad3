//! Lets a pipeline be compiled though the loop that drains it is a builtin's, and not Python's.
//!
//! The builtin takes the first items itself, under a [`Watch`]. If they are many or slow, the rest of the work goes to
//! a function of the prelude, whose frame is taken over like any other, with the pipeline fused into its loop.

mod advice;
mod builtins;

use std::cell::Cell;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

pub use advice::Pipelines;
use advice::{Advice, Request};
use parking_lot::RwLock;
use pyp_layout::Frame;
use pyp_lifter::{Builtin, CodeId, Spot};
use rustpython_vm::builtins::PyGenerator;
use rustpython_vm::protocol::PyIter;
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyResult, VirtualMachine};

use crate::world::World;
use crate::{Tiers, prelude};

/// How many items a pipeline gives, or how long it runs, before it is worth compiling.
/// A generator's own loop gets hot a little later, and could not be compiled without its consumer.
const MANY: usize = 1200;
const LONG: Duration = Duration::from_millis(1);

/// What a frame of the prelude works for. Each has its own sites there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Client {
    pub call: Spot,
    /// That of the first generator or function in the pipeline, since one call may be given many.
    pub code: Option<CodeId>,
}

impl Client {
    pub fn is_gone(self, world: &World) -> bool {
        self.code.iter().chain([&self.call.code]).any(|&id| world.object(id).is_none())
    }
}

thread_local! {
    /// With whether compiling has been given up for it.
    static CLIENT: Cell<Option<(Client, bool)>> = const { Cell::new(None) };
}

/// Built-in types belong to the process, so they find a VM's tiers here, by the address of its state.
static TIERS: RwLock<Vec<(usize, Weak<Tiers>)>> = RwLock::new(Vec::new());

pub fn install(tiers: &Arc<Tiers>, vm: &VirtualMachine) -> PyResult<()> {
    let mut all = TIERS.write();
    all.retain(|(key, tiers)| *key != key_of(vm) && tiers.strong_count() > 0);
    all.push((key_of(vm), Arc::downgrade(tiers)));
    drop(all);
    builtins::install(vm)
}

fn key_of(vm: &VirtualMachine) -> usize {
    std::ptr::from_ref(&*vm.state) as usize
}

pub fn client() -> Option<Client> {
    CLIENT.get().map(|(client, _)| client)
}

pub fn on_behalf_of<T>(client: Client, work: impl FnOnce() -> T) -> T {
    let outer = CLIENT.replace(Some((client, false)));
    let result = work();
    CLIENT.set(outer);
    result
}

/// Tells the running function of the prelude that it will not be compiled, so that it can call the builtin after all.
pub fn abandon() {
    CLIENT.set(client().map(|client| (client, true)));
}

pub fn is_abandoned() -> bool {
    CLIENT.get().is_some_and(|(_, abandoned)| abandoned)
}

/// A pipeline that a builtin has begun to drain.
struct Watch<'a> {
    tiers: Arc<Tiers>,
    client: Client,
    items: PyObjectRef,
    taken: usize,
    /// `None` once it is hot.
    start: Option<Instant>,
    vm: &'a VirtualMachine,
}

impl<'a> Watch<'a> {
    /// `None` if the builtin should do as it always does. It calls `function` for each item.
    /// If it `folds`, it makes no object for an item, so even a pipeline without Python code is worth compiling.
    fn begin(iterable: &PyObject, function: Option<&PyObject>, folds: bool, vm: &'a VirtualMachine) -> Option<Self> {
        let (class, types) = (iterable.class(), &vm.ctx.types);
        let is_sequence = [types.list_type, types.tuple_type, types.range_type].iter().any(|it| class.is(*it));
        let is_pipeline = || {
            iterable.downcastable::<PyGenerator>()
                || class.is(types.zip_type)
                || class.is(types.enumerate_type)
                || pyp_layout::stages::may_be_stage(class, vm)
        };
        if !if is_sequence { function.is_some() } else { is_pipeline() } {
            return None;
        }
        let tiers = TIERS.read().iter().find(|(key, _)| *key == key_of(vm))?.1.upgrade()?;
        let items: PyObjectRef = iterable.get_iter(vm).ok()?.into();
        let request = Request { items: &items, function, folds, forced: tiers.forced };
        let (client, advice) = tiers.with_pipelines(vm, |all, world| all.advise(&request, world, vm))??;
        Some(Self { tiers, client, items, taken: 0, start: (advice == Advice::Watch).then(Instant::now), vm })
    }

    fn is_hot(&self) -> bool {
        self.start.is_none()
    }

    fn next(&mut self) -> PyResult<Option<PyObjectRef>> {
        let item = PyIter::new(&*self.items).next(self.vm)?.into_result().ok();
        self.taken += 1;
        let is_timed = self.taken.is_power_of_two();
        if item.is_some() {
            self.start.take_if(|start| self.taken >= MANY || is_timed && start.elapsed() > LONG);
        }
        Ok(item)
    }

    /// Calls a function of the prelude, with the iterator before `arguments`.
    fn resume(&self, name: &str, arguments: impl IntoIterator<Item = PyObjectRef>) -> PyResult {
        let (function, vm) = (self.global(name)?, self.vm);
        let arguments: Vec<_> = [self.items.clone()].into_iter().chain(arguments).collect();
        on_behalf_of(self.client, || prelude::uncounted(1, vm, || function.call(arguments, vm)))
    }

    /// Of the prelude, which can fail to load only for want of frames.
    fn global(&self, name: &str) -> PyResult {
        let found = self.tiers.prelude.get(name, self.vm);
        found.ok_or_else(|| self.vm.new_recursion_error("maximum recursion depth exceeded"))
    }

    /// Whether the call is the inner one of `len(list(...))`.
    fn is_only_counted(&self) -> bool {
        let is_counted = |_: &mut Pipelines, world: &mut World| {
            // SAFETY: the frame waits for the builtin that it has called, and has popped that call's operands.
            let caller = unsafe { Frame::current() }?;
            let outer = world.native(caller.operand(caller.depth().checked_sub(2)?)?, self.vm)?;
            let code = world.decoded(self.client.call.code, self.vm);
            let is_function = caller.operand(caller.depth() - 1).is_none();
            Some(
                outer.builtin == Some(Builtin::Len)
                    && is_function
                    && code.is_only_argument(self.client.call.pc, "list"),
            )
        };
        self.tiers.with_pipelines(self.vm, is_counted) == Some(Some(true))
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        if let Some(start) = self.start {
            self.tiers.with_pipelines(self.vm, |all, _| all.note_short(self.client, start.elapsed()));
        }
    }
}
