//! The stack that Python runs on, whichever thread calls it.
//!
//! The VM uses native stack for most Python calls, so deep recursion needs far more of it than a thread has. Only the
//! pages that are reached cost memory. Code that measures its room must ask [`bounds`], and not the system.

use std::cell::Cell;
use std::io;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// Enough for two million levels of the most expensive kind of call.
const LARGEST: u64 = 8 << 30;
const SMALLEST: usize = 16 << 20;
/// Addresses at the low end that fault. It is a whole number of pages on any machine.
const GUARD: usize = 64 << 10;

thread_local! {
    static SWITCHED: Cell<Option<(usize, usize)>> = const { Cell::new(None) };
    static OF_THREAD: Range<usize> = ask_system();
}

pub struct Stack(Range<usize>);

impl Stack {
    /// The largest that the system grants.
    pub fn new() -> io::Result<Self> {
        let mut size = usize::try_from(LARGEST.min(address_space() / 8)).unwrap_or(0).max(SMALLEST);
        loop {
            match Self::map(size.next_multiple_of(GUARD)) {
                Err(_) if size > SMALLEST => size /= 2,
                attempt => return attempt,
            }
        }
    }

    /// Calls `work` on this thread and this stack.
    pub fn run<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let (start, end) = (self.0.start + GUARD, self.0.end);
        let outer = SWITCHED.replace(Some((start, end)));
        // SAFETY: the memory is aligned to pages and has a guard, `&mut` shows that it is unused, and nothing unwinds.
        let result = unsafe { psm::on_stack(start as *mut u8, end - start, || catch_unwind(AssertUnwindSafe(work))) };
        SWITCHED.set(outer);
        result.unwrap_or_else(|panic| resume_unwind(panic))
    }

    fn map(size: usize) -> io::Result<Self> {
        let kind = cfg_select! {
            target_os = "linux" => libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_NORESERVE | libc::MAP_STACK,
            _ => libc::MAP_PRIVATE | libc::MAP_ANON,
        };
        // SAFETY: a new mapping disturbs nothing.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), size, libc::PROT_READ | libc::PROT_WRITE, kind, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let stack = Self(start as usize..start as usize + size);
        // SAFETY: these are the first pages of that mapping.
        if unsafe { libc::mprotect(start, GUARD, libc::PROT_NONE) } == 0 {
            Ok(stack)
        } else {
            Err(io::Error::last_os_error())
        }
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and nothing runs on it.
        unsafe { libc::munmap(self.0.start as *mut _, self.0.len()) };
    }
}

/// The addresses of the stack that is in use.
pub fn bounds() -> Range<usize> {
    SWITCHED.get().map_or_else(thread_bounds, |(start, end)| start..end)
}

/// Those of the stack that the system gave this thread.
pub fn thread_bounds() -> Range<usize> {
    OF_THREAD.with(Range::clone)
}

/// Whether a [`Stack`] is in use.
pub fn is_switched() -> bool {
    SWITCHED.get().is_some()
}

/// The bytes between here and the end of the stack.
pub fn left() -> usize {
    here().saturating_sub(bounds().start)
}

pub fn here() -> usize {
    psm::stack_pointer().addr()
}

/// The limit set by `ulimit -v`, most of which must stay free for the heap.
fn address_space() -> u64 {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: `limit` is a valid place for the result.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    limit.rlim_cur
}

#[cfg(target_os = "linux")]
fn ask_system() -> Range<usize> {
    let (mut end, mut size) = (std::ptr::null_mut(), 0);
    let mut attributes = std::mem::MaybeUninit::uninit();
    // SAFETY: the attributes are read and destroyed only once the first call has filled them in.
    unsafe {
        assert_eq!(libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()), 0, "no stack is known");
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut end, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    end.addr()..end.addr() + size
}

#[cfg(target_os = "macos")]
fn ask_system() -> Range<usize> {
    // SAFETY: both calls only read the description of the running thread.
    let (top, size) = unsafe {
        (libc::pthread_get_stackaddr_np(libc::pthread_self()), libc::pthread_get_stacksize_np(libc::pthread_self()))
    };
    top.addr() - size..top.addr()
}
