//! Lets a signal interrupt compiled code.
//!
//! The VM's own handler sets a flag that only the VM can read, so each signal's handler is wrapped in one that also
//! asks compiled code to hand back. While compiled code runs, and until its inlined frames have been rebuilt, the VM
//! is not told: Python's handler then sees the frames that it would have seen.

use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize, Ordering::SeqCst};

use pyp_backends::Attention;
use pyp_stdlib_shims::patch;
use rustpython_vm::builtins::PyModule;
use rustpython_vm::{PyRef, PyResult, VirtualMachine};

static ATTENTION: AtomicPtr<Attention> = AtomicPtr::new(std::ptr::null_mut());
/// The VM installs one function for every signal.
static VM_HANDLER: AtomicUsize = AtomicUsize::new(0);
static DEFERRALS: AtomicUsize = AtomicUsize::new(0);
/// A bit for each signal that the VM has not been told of.
static DEFERRED: AtomicU64 = AtomicU64::new(0);

/// Wraps the handler of Ctrl-C, and each that the program installs.
pub fn intercept_all(attention: &'static Attention, vm: &VirtualMachine) -> PyResult<()> {
    let signal: PyRef<PyModule> = vm.import("_signal", 0)?.try_into_value(vm)?;
    let inner = signal.get_attr("signal", vm)?;
    intercept(libc::SIGINT, attention);
    patch::function(vm, &signal, "signal", move |_, args, vm| {
        let number = args.args.first().and_then(|number| number.try_to_value(vm).ok());
        inner.call(args, vm).inspect(|_| number.into_iter().for_each(|number| intercept(number, attention)))
    })
}

/// Wraps the handler that the VM has just installed for `signal`, if it has installed one.
fn intercept(signal: i32, attention: &'static Attention) {
    let ours = handle as extern "C" fn(i32) as usize;
    // SAFETY: all zeros is a valid `sigaction`. The action is read, and set again with only its function changed.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        if libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && ![libc::SIG_DFL, libc::SIG_IGN, ours].contains(&action.sa_sigaction)
        {
            ATTENTION.store(std::ptr::from_ref(attention).cast_mut(), SeqCst);
            VM_HANDLER.store(std::mem::replace(&mut action.sa_sigaction, ours), SeqCst);
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

extern "C" fn handle(signal: i32) {
    DEFERRED.fetch_or(1 << (signal & 63), SeqCst);
    // SAFETY: `intercept` stored a static reference before it installed this handler.
    unsafe { &*ATTENTION.load(SeqCst) }.raise();
    if DEFERRALS.load(SeqCst) == 0 {
        deliver();
    }
}

fn deliver() {
    let mut signals = DEFERRED.swap(0, SeqCst);
    while signals != 0 {
        // SAFETY: a signal has come through `handle`, so `intercept` has stored the VM's handler, which has this type.
        let vm_handler = unsafe { std::mem::transmute::<usize, extern "C" fn(i32)>(VM_HANDLER.load(SeqCst)) };
        vm_handler(signals.trailing_zeros().cast_signed());
        signals &= signals - 1;
    }
}

/// Keeps signals from the VM for as long as it lives.
pub struct Deferral(());

impl Deferral {
    pub fn new() -> Self {
        DEFERRALS.fetch_add(1, SeqCst);
        Self(())
    }
}

impl Drop for Deferral {
    fn drop(&mut self) {
        if DEFERRALS.fetch_sub(1, SeqCst) == 1 && DEFERRED.load(SeqCst) != 0 {
            deliver();
        }
    }
}
