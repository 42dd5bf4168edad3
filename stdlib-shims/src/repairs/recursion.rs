//! Upstream spends kilobytes of native stack on most Python calls, so it raises `RecursionError` long before a raised
//! limit, and on other threads even before the default one.
//!
//! The embedder gives the main thread a huge stack, and new threads get large ones here. But recursion that makes no
//! Python call, such as comparing two lists that contain themselves, is stopped only by the end of the stack. So that
//! it does not fill gigabytes first, the VM may use only as much of the main stack as the recursion limit calls for.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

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

thread_local! {
    /// Where in this thread's VM the lowest usable stack address is kept, in words. Known only for the main thread.
    static FLOOR_FIELD: Cell<Option<usize>> = const { Cell::new(None) };
    static STACK: Range<usize> = stack_bounds();
}

pub(super) fn repair(vm: &VirtualMachine, thread: &Py<PyModule>) -> PyResult<()> {
    FLOOR_FIELD.set(find_floor_field(vm));
    allow_main_stack(vm);

    // The stock field now holds the real size of new stacks, and this what the program has asked for.
    let asked = Arc::new(AtomicUsize::new(0));
    let main_stack = STACK.with(Range::len);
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

/// The bytes between here and the end of this thread's stack.
pub(super) fn stack_left() -> usize {
    STACK.with(|stack| here().saturating_sub(stack.start))
}

fn allowance(vm: &VirtualMachine) -> usize {
    vm.recursion_limit.get().saturating_mul(STACK_PER_CALL).max(SMALLEST_ALLOWANCE)
}

fn allow_main_stack(vm: &VirtualMachine) {
    let Some(field) = FLOOR_FIELD.get().filter(|_| vm.state.is_main) else { return };
    let floor = STACK.with(|stack| here().saturating_sub(allowance(vm)).max(stack.start + MARGIN));
    // SAFETY: `find_floor_field` showed that this word is the VM's `Cell<usize>`, which only this thread uses.
    unsafe { &*std::ptr::from_ref(vm).cast::<Cell<usize>>().add(field) }.set(floor);
}

/// The field is private. It is the only word of the VM that points just above the end of a stack not yet used.
fn find_floor_field(vm: &VirtualMachine) -> Option<usize> {
    let end = STACK.with(|stack| stack.start);
    // Twice the VM's `STACK_MARGIN_BYTES`.
    let floor = end + 2 * 4096 * size_of::<usize>();
    let words = std::ptr::from_ref(vm).cast::<usize>();
    // SAFETY: every index is inside the VM, which is aligned for words and not being written.
    let is_floor = |index: &usize| unsafe { words.add(*index).read_volatile() } == floor;
    let mut found = (0..size_of::<VirtualMachine>() / size_of::<usize>()).filter(is_floor);
    found.next().filter(|_| found.next().is_none())
}

fn here() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

#[cfg(target_os = "linux")]
fn stack_bounds() -> Range<usize> {
    let (mut end, mut size) = (std::ptr::null_mut(), 0);
    let mut attributes = std::mem::MaybeUninit::uninit();
    // SAFETY: the attributes are read and destroyed only once the first call has filled them in.
    unsafe {
        assert_eq!(libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()), 0);
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut end, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    end.addr()..end.addr() + size
}

#[cfg(target_os = "macos")]
fn stack_bounds() -> Range<usize> {
    // SAFETY: both calls only read the description of the running thread.
    let (top, size) = unsafe {
        (libc::pthread_get_stackaddr_np(libc::pthread_self()), libc::pthread_get_stacksize_np(libc::pthread_self()))
    };
    top.addr() - size..top.addr()
}
