//! Upstream spends kilobytes of native stack on most Python calls, so it raises `RecursionError` long before a raised
//! limit, and on other threads even before the default one.
//!
//! The embedder runs the main thread on a huge `pyp_stack::Stack`, and new threads get large ones here. But recursion that makes no
//! Python call, such as comparing two lists that contain themselves, is stopped only by the end of the stack. So that
//! it does not fill gigabytes first, the VM may use only as much of the main stack as the recursion limit calls for.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use rustpython_vm::builtins::PyModule;
use rustpython_vm::{Py, PyResult, VirtualMachine};

use crate::patch;

/// Several times what the most expensive kind of call takes.
const STACK_PER_CALL: usize = 16 << 10;
const SMALLEST_ALLOWANCE: usize = 64 << 20;
/// What stays free below the point where the VM gives up, for the code that does not check.
const MARGIN: usize = 1 << 20;
/// How much more stack the VM needs than CPython, for a program that sets `threading.stack_size`.
const APPETITE: usize = 16;

/// Where in a VM the lowest usable stack address is kept, in words.
static FLOOR_FIELDS: OnceLock<Vec<usize>> = OnceLock::new();

/// A new VM believes that it is on its thread's own stack. This must come before it runs anything.
pub(super) fn adopt_stack(vm: &mut VirtualMachine) {
    FLOOR_FIELDS.get_or_init(|| find_floor_fields(vm));
    // A debug build of the VM starts with less, to fit a thread's stack.
    vm.recursion_limit.set(1000);
    allow_main_stack(vm);
}

pub(super) fn repair(vm: &VirtualMachine, thread: &Py<PyModule>) -> PyResult<()> {
    // The stock field now holds the real size of new stacks, and this what the program has asked for.
    let asked = Arc::new(AtomicUsize::new(0));
    let main_stack = pyp_stack::bounds().len();
    let size_new_stacks = move |asked: usize, vm: &VirtualMachine| {
        let wanted = allowance(vm).max(asked.saturating_mul(APPETITE));
        vm.state.stacksize.store(wanted.clamp(main_stack / 32, main_stack / 4).max(asked).next_multiple_of(MARGIN));
    };
    size_new_stacks(0, vm);

    let last_asked = Arc::clone(&asked);
    patch::function(vm, &vm.sys_module, "setrecursionlimit", move |stock, args, vm| {
        let result = stock.call(args, vm)?;
        allow_main_stack(vm);
        size_new_stacks(last_asked.load(Ordering::Relaxed), vm);
        Ok(result)
    })?;
    patch::function(vm, thread, "stack_size", move |stock, args, vm| {
        stock.call(args, vm)?;
        let size = vm.state.stacksize.load();
        size_new_stacks(size, vm);
        Ok(vm.new_pyobj(asked.swap(size, Ordering::Relaxed)))
    })
}

fn allowance(vm: &VirtualMachine) -> usize {
    vm.recursion_limit.get().saturating_mul(STACK_PER_CALL).max(SMALLEST_ALLOWANCE)
}

fn allow_main_stack(vm: &VirtualMachine) {
    let Some(fields) = FLOOR_FIELDS.get().filter(|_| vm.state.is_main && pyp_stack::is_switched()) else { return };
    let floor = pyp_stack::here().saturating_sub(allowance(vm)).max(pyp_stack::bounds().start + MARGIN);
    for &field in fields {
        // SAFETY: `find_floor_fields` showed that this word is padding or the `Cell<usize>`, which only we use now.
        unsafe { &*std::ptr::from_ref(vm).cast::<Cell<usize>>().add(field) }.set(floor);
    }
}

/// The field is private. Only it points just above the end of the thread's stack, unless padding holds a stale copy.
fn find_floor_fields(vm: &VirtualMachine) -> Vec<usize> {
    let stack = pyp_stack::thread_bounds();
    // Twice the VM's `STACK_MARGIN_BYTES`, in a release build and in a debug build.
    let floors = [4096, 16384].map(|words| stack.start + (2 * words * size_of::<usize>()).min(stack.len() / 2));
    let words = std::ptr::from_ref(vm).cast::<usize>();
    // SAFETY: every index is inside the VM, which is aligned for words and not being written.
    let is_floor = |index: &usize| floors.contains(&unsafe { words.add(*index).read_volatile() });
    (0..size_of::<VirtualMachine>() / size_of::<usize>()).filter(is_floor).collect()
}
