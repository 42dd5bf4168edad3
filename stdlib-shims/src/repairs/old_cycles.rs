//! Upstream's automatic collections cover only the youngest generation, so a cycle that survives one is never freed.
//!
//! Nothing tells of a collection, and none can start during another. So a [`Bait`] poses as young garbage, and hears of
//! each one when it is cleared. Now and then it makes all old objects young again, and the VM's next collection is then
//! a full one, at a point that the VM knows to be safe and on whichever thread is allocating.
//!
//! A full collection waits until the old objects have grown by a share of their number, or until the young collections
//! have covered a multiple of it. So its cost is linear in the program's allocations.

use std::ptr::NonNull;

use parking_lot::Mutex;
use rustpython_vm::builtins::{PyList, PyModule};
use rustpython_vm::class::PyClassImpl;
use rustpython_vm::function::FuncArgs;
use rustpython_vm::gc_state::{GcDebugFlags, current_owner, gc_state};
use rustpython_vm::object::{Traverse, TraverseFn};
use rustpython_vm::vm::thread;
use rustpython_vm::{AsObject, Py, PyObjectRef, PyPayload, PyResult, VirtualMachine, pyclass};

use crate::patch::{self, Stock};

/// CPython's default for the third threshold. A larger one makes full collections rarer in proportion.
const OLDEST_THRESHOLD: u32 = 10;
/// So few objects are collected as often as CPython's middle generation is, since a small cycle can hold much memory.
const FEW: usize = 30_000;
/// Old objects that do not grow in number are collected once the young collections have covered this many times more.
const PATIENCE: usize = 16;

/// Has automatic collections free old cycles too. Call it after start-up's objects have been frozen.
pub fn collect_old_cycles(vm: &VirtualMachine) {
    vm.state.gc.generations[2].set_threshold(OLDEST_THRESHOLD);
    Bait::lay(Schedule::default(), vm);
}

/// The program must not count the bait, freeze it or keep it alive.
pub(super) fn repair(vm: &VirtualMachine, gc: &Py<PyModule>) -> PyResult<()> {
    for name in ["collect", "freeze", "set_debug"] {
        patch::function(vm, gc, name, without_bait)?;
    }
    patch::function(vm, gc, "get_objects", |stock, args, vm| {
        let objects = stock.call(args, vm)?;
        if let Some(list) = objects.downcast_ref::<PyList>() {
            list.borrow_vec_mut().retain(|object| !object.downcastable::<Bait>());
        }
        Ok(objects)
    })
}

fn without_bait(stock: Stock, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let schedule = Bait::take_up(vm);
    let result = stock.call(args, vm);
    // A finaliser or a callback may have come here too.
    let schedule = Bait::take_up(vm).or(schedule).unwrap_or_default();
    // Under this flag the bait would land in `gc.garbage`, and nothing is freed anyway.
    if !vm.state.gc.get_debug().contains(GcDebugFlags::SAVEALL) {
        Bait::lay(schedule, vm);
    }
    result
}

#[pyclass(name = "bait", module = "gc", traverse = "manual")]
#[derive(Debug, PyPayload)]
struct Bait {
    /// The only lasting reference to it.
    itself: Mutex<Option<PyObjectRef>>,
    interpreter: i64,
    schedule: Schedule,
}

#[pyclass(flags(DISALLOW_INSTANTIATION))]
impl Bait {
    fn lay(schedule: Schedule, vm: &VirtualMachine) {
        let _ = Self::make_static_type();
        let bait = Self { itself: Mutex::new(None), interpreter: vm.state.interpreter_id, schedule }.into_ref(&vm.ctx);
        *bait.itself.lock() = Some(bait.clone().into());
    }

    fn take_up(vm: &VirtualMachine) -> Option<Schedule> {
        let young = vm.state.gc.get_objects(Some(0));
        let baits = young.iter().filter_map(|object| object.downcast_ref::<Self>());
        baits.filter_map(|bait| bait.itself.lock().take().map(|_| bait.schedule)).reduce(|_, last| last)
    }

    /// Gives whether it is to stay. That of a runtime which has ended falls to the collections of the others.
    fn hear_of_collection(&mut self, vm: &VirtualMachine) -> bool {
        let is_at_home = self.interpreter == vm.state.interpreter_id;
        if is_at_home && self.schedule.advance(vm) {
            self.schedule = Schedule::after(rejuvenate(vm));
        }
        is_at_home
    }
}

// SAFETY: the one reference that it owns is visited once, and is not cloned.
unsafe impl Traverse for Bait {
    fn traverse(&self, visit: &mut TraverseFn<'_>) {
        self.itself.lock().iter().for_each(|itself| visit(itself));
    }

    fn clear(&mut self, released: &mut Vec<PyObjectRef>) {
        let Some(itself) = self.itself.get_mut().take() else { return };
        if thread::try_with_current_vm(|vm| self.hear_of_collection(vm)) != Some(true) {
            return released.push(itself);
        }
        let address = NonNull::from(&*itself);
        *self.itself.get_mut() = Some(itself);
        // SAFETY: it holds itself, so it is alive and the caller is the collector, which untracks what it clears.
        // A new bait in its place would count as an allocation, and under a threshold of 1 ask for the next collection.
        unsafe { gc_state().track_object(address, current_owner()) }
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Schedule {
    /// Young collections since the last full one.
    collections: usize,
    /// How many objects that one covered.
    covered: usize,
    /// The fewest old objects that there have been since.
    least: usize,
}

impl Schedule {
    fn after(covered: usize) -> Self {
        Self { collections: 0, covered, least: covered }
    }

    /// Counts a young collection, and gives whether a full one is due.
    fn advance(&mut self, vm: &VirtualMachine) -> bool {
        let (young, middle, oldest) = vm.state.gc.get_threshold();
        let (_, in_middle, in_oldest) = gc_state().get_count();
        let old = in_middle + in_oldest;
        self.collections += 1;
        self.least = self.least.min(old);

        // A full collection costs several times CPython's, so a heap that has only grown is left for longer.
        let has_shrunk = self.least < self.covered / 4 * 3;
        let room = if has_shrunk { self.least / 2 } else { self.least * 2 };
        let scaled =
            |count: usize| count.saturating_mul(oldest.max(OLDEST_THRESHOLD) as usize) / OLDEST_THRESHOLD as usize;
        let has_grown = old - self.least >= scaled(room);
        let has_waited = self.collections * young as usize >= scaled(self.least.saturating_sub(FEW) * PATIENCE);
        vm.state.gc.is_enabled() && self.collections > middle as usize && (has_grown || has_waited)
    }
}

/// Moves the old generations into the youngest, asks for a collection, and gives how many objects have moved.
fn rejuvenate(vm: &VirtualMachine) -> usize {
    let state = &vm.state;
    state.stop_the_world.stop_the_world(state);
    let old = [2, 1].map(|generation| state.gc.get_objects(Some(generation)));
    let owner = current_owner();
    // The lists have the newest first, and keep that order.
    for object in old.iter().flat_map(|generation| generation.iter().rev()) {
        let address = NonNull::from(object.as_object());
        // SAFETY: `old` keeps the object alive. It is tracked, since it was just listed and no other thread runs.
        unsafe {
            gc_state().untrack_object(address);
            gc_state().track_object(address, owner);
        }
    }
    state.stop_the_world.start_the_world(state);
    // Only an allocation looks at the threshold.
    drop(vm.ctx.new_list(Vec::new()));
    old.iter().map(Vec::len).sum()
}
