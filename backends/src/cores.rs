//! Keeps a helping thread off the core of the thread that it helps.
//!
//! The system may wake it there, and in a virtual machine then leave the two together for hundreds of milliseconds.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// With more threads than free cores, moving gains nothing, so a thread does it no more often than this.
const RESPITE: Duration = Duration::from_millis(20);

/// The core that this thread is on, or a number that is no core's.
pub fn current() -> usize {
    // SAFETY: it takes nothing, and fails with -1.
    unsafe { libc::sched_getcpu() as usize }
}

/// Moves this thread to another core if it is on this one. It may then run wherever it could before.
pub fn leave(core: usize) {
    thread_local!(static MOVED: Cell<Option<Instant>> = const { Cell::new(None) });
    if current() != core || core >= libc::CPU_SETSIZE as usize || MOVED.get().is_some_and(|it| it.elapsed() < RESPITE) {
        return;
    }
    MOVED.set(Some(Instant::now()));
    let size = size_of::<libc::cpu_set_t>();
    // SAFETY: a set is plain bits, of that size, and has room for the core. The system refuses an empty one.
    unsafe {
        let mut allowed: libc::cpu_set_t = std::mem::zeroed();
        if libc::sched_getaffinity(0, size, &mut allowed) == 0 {
            let mut others = allowed;
            libc::CPU_CLR(core, &mut others);
            libc::sched_setaffinity(0, size, &others);
            libc::sched_setaffinity(0, size, &allowed);
        }
    }
}

/// The cores that this thread may run on.
pub fn allowed() -> Vec<usize> {
    // SAFETY: a set is plain bits, of that size. It stays empty if the call fails.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        libc::sched_getaffinity(0, size_of_val(&set), &mut set);
        (0..libc::CPU_SETSIZE as usize).filter(|&core| libc::CPU_ISSET(core, &set)).collect()
    }
}
