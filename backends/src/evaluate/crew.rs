//! The threads that work on whole arrays. Until a runtime hires some, all runs on the caller and nothing is compiled.
//!
//! They are a machine of their own, since compiled code may ask for such work while it holds the runtime's.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::{Machine, Target};

/// The functions below act on the crew that this thread is using, or else on the process's.
#[derive(Default)]
pub struct Crew {
    machine: Mutex<Option<Machine>>,
    threads: AtomicUsize,
    eager: AtomicBool,
}

thread_local! {
    static IN_USE: Cell<*const Crew> = const { Cell::new(std::ptr::null()) };
}

impl Crew {
    /// Has this thread use the crew during `work`.
    pub fn using<T>(&self, work: impl FnOnce() -> T) -> T {
        struct Restore(*const Crew);
        impl Drop for Restore {
            fn drop(&mut self) {
                IN_USE.set(self.0);
            }
        }
        let _restore = Restore(IN_USE.replace(self));
        work()
    }
}

/// The caller must not keep the result beyond its own return.
fn crew<'a>() -> &'a Crew {
    static OF_PROCESS: Crew =
        Crew { machine: Mutex::new(None), threads: AtomicUsize::new(1), eager: AtomicBool::new(false) };
    // SAFETY: the pointer is set only while a call of `using` further up this stack borrows the crew.
    unsafe { IN_USE.get().as_ref() }.unwrap_or(&OF_PROCESS)
}

/// Starts no thread yet.
pub fn hire(machine: Machine) {
    crew().threads.store(machine.threads, Relaxed);
    crew().eager.store(machine.forced && machine.target.stress, Relaxed);
    *crew().machine.lock() = Some(machine);
}

/// As a `fork` needs. They start again on demand.
pub fn stop_threads() {
    crew().machine.lock().iter_mut().for_each(Machine::stop_threads);
}

/// Waits for the compiler, which must not be running when the process exits.
pub fn dismiss() {
    crew().threads.store(1, Relaxed);
    crew().machine.lock().take();
}

pub fn threads() -> usize {
    crew().threads.load(Relaxed).max(1)
}

/// Runs `task` for each number below `count`, on as many threads as are free.
///
/// Each thread starts on a share of its own, so that it finds in its cache what it wrote in the last operation.
pub fn for_each(count: usize, task: &(dyn Fn(usize) + Sync)) {
    let mut guard = if count > 1 && threads() > 1 { crew().machine.try_lock() } else { None };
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
    crew().eager.load(Relaxed)
}

/// Runs a compiler in the background. A machine that is forced waits for it.
pub(super) fn compile(job: impl FnOnce(Target) + Send + 'static) {
    if let Some(machine) = crew().machine.lock().as_mut() {
        let target = machine.target;
        let done = machine.in_background(move || job(target));
        if machine.forced {
            let _ = done.recv();
        }
    }
}
