//! The thread that Python calls its main one.
//!
//! The VM uses native stack for most Python calls, so deep recursion needs far more of it than a process starts
//! with. Only the pages that are reached cost memory.

use std::io;
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use parking_lot::Mutex;

/// Enough for two million levels of the most expensive kind of call.
const LARGEST_STACK: u64 = 8 << 30;
const SMALLEST_STACK: usize = 16 << 20;

/// Runs `body` on a thread with the largest stack that the system grants.
pub(crate) fn spawn<T: Send + 'static>(body: impl FnOnce() -> T + Send + 'static) -> io::Result<JoinHandle<T>> {
    // A failed spawn drops its closure, so the body is lent to each attempt.
    let body = Arc::new(Mutex::new(Some(body)));
    let mut size = usize::try_from(LARGEST_STACK.min(address_space() / 8)).unwrap_or(0).max(SMALLEST_STACK);
    loop {
        let lent = Arc::clone(&body);
        let attempt = thread::Builder::new().stack_size(size).spawn(move || {
            let body = lent.lock().take();
            body.expect("only one attempt starts a thread")()
        });
        if attempt.is_ok() || size <= SMALLEST_STACK {
            return attempt;
        }
        size /= 2;
    }
}

/// Runs `wait` with signals blocked on this thread.
///
/// The kernel prefers the first thread of a process. A signal taken there would not wake Python's from a `sleep`.
pub(crate) fn yielding_signals<T>(wait: impl FnOnce() -> T) -> T {
    let mut all = MaybeUninit::uninit();
    let mut before = MaybeUninit::uninit();
    // SAFETY: `sigfillset` initialises `all` before it is read, and `before` is only written.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_BLOCK, all.as_ptr(), before.as_mut_ptr());
    }
    let result = wait();
    // SAFETY: the call above, which cannot fail with a valid `how`, initialised `before`.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), std::ptr::null_mut()) };
    result
}

/// The limit set by `ulimit -v`, most of which must stay free for the heap.
fn address_space() -> u64 {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: `limit` is a valid place for the result.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    limit.rlim_cur
}
