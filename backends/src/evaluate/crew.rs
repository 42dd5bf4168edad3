//! The threads that work on whole arrays. Until a runtime hires some, all runs on the caller and nothing is compiled.
//!
//! They are a machine of their own, since compiled code may ask for such work while it holds the runtime's.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::{Machine, Target};

static MACHINE: Mutex<Option<Machine>> = Mutex::new(None);
static THREADS: AtomicUsize = AtomicUsize::new(1);
static EAGER: AtomicBool = AtomicBool::new(false);

/// Starts no thread yet.
pub fn hire(machine: Machine) {
    THREADS.store(machine.threads, Relaxed);
    EAGER.store(machine.forced && machine.target.stress, Relaxed);
    *MACHINE.lock() = Some(machine);
}

/// As a `fork` needs. They start again on demand.
pub fn stop_threads() {
    MACHINE.lock().iter_mut().for_each(Machine::stop_threads);
}

/// Waits for the compiler, which must not be running when the process exits.
pub fn dismiss() {
    THREADS.store(1, Relaxed);
    MACHINE.lock().take();
}

pub fn threads() -> usize {
    THREADS.load(Relaxed)
}

/// Runs `task` for each number below `count`, on as many threads as are free.
///
/// Each thread starts on a share of its own, so that it finds in its cache what it wrote in the last operation.
pub fn for_each(count: usize, task: &(dyn Fn(usize) + Sync)) {
    let mut guard = if count > 1 && threads() > 1 { MACHINE.try_lock() } else { None };
    let Some(machine) = guard.as_deref_mut().and_then(Option::as_mut) else { return (0..count).for_each(task) };
    let threads = machine.free_threads().min(count);
    let shares: SmallVec<[_; 8]> = (0..threads).map(|share| AtomicUsize::new(share * count / threads)).collect();
    let (arrivals, panic) = (AtomicUsize::new(0), Mutex::new(None));
    let work = || {
        let own = arrivals.fetch_add(1, Relaxed);
        for share in (own..own + threads).map(|share| share % threads) {
            let claims = std::iter::repeat_with(|| shares[share].fetch_add(1, Relaxed));
            claims.take_while(|&number| number < (share + 1) * count / threads).for_each(task);
        }
    };
    // Nothing may unwind while others still hold the work.
    machine.share(threads, &|| catch_unwind(AssertUnwindSafe(&work)).unwrap_or_else(|it| *panic.lock() = Some(it)));
    if let Some(panic) = panic.into_inner() {
        resume_unwind(panic);
    }
}

/// Whether each formula is to be compiled at its first use, as a test of that code.
pub(super) fn is_eager() -> bool {
    EAGER.load(Relaxed)
}

/// Runs a compiler in the background. A machine that is forced waits for it.
pub(super) fn compile(job: impl FnOnce(Target) + Send + 'static) {
    if let Some(machine) = MACHINE.lock().as_mut() {
        let target = machine.target;
        let done = machine.in_background(move || job(target));
        if machine.forced {
            let _ = done.recv();
        }
    }
}
