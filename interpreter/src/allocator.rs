//! The command's allocator: mimalloc, but refusing what the machine could never hold.
//!
//! mimalloc asks the system not to count its memory, so `[0] * 10**13` would fill the machine and not raise.

use std::alloc::{GlobalAlloc, Layout};
use std::ptr::null_mut;

use mimalloc::MiMalloc;

/// Smaller requests are not worth a system call.
const LARGE: usize = 1 << 30;

pub struct Allocator;

// SAFETY: every block is mimalloc's, and null is the way to refuse one.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise, here and below.
        if could_fit(layout.size()) { unsafe { MiMalloc.alloc(layout) } } else { null_mut() }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        if could_fit(layout.size()) { unsafe { MiMalloc.alloc_zeroed(layout) } } else { null_mut() }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        if could_fit(size) { unsafe { MiMalloc.realloc(block, layout, size) } } else { null_mut() }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}

/// Has the start of the heap use small pages.
///
/// mimalloc asks for huge ones, and at first touches little of each. That doubles the memory of a short script, and
/// clearing it can take a third of its time, above all in a virtual machine.
pub fn start_small() {
    const HUGE_PAGE: usize = 2 << 20;
    const START: usize = 192 << 20;
    let first = std::ptr::from_ref(&*std::hint::black_box(Box::new(0u8))).addr();
    // SAFETY: this advice changes no memory, wherever it is given.
    unsafe { libc::madvise((first / HUGE_PAGE * HUGE_PAGE) as *mut _, START, libc::MADV_NOHUGEPAGE) };
}

#[inline]
fn could_fit(size: usize) -> bool {
    size < LARGE || size as u64 <= memory_and_swap()
}

/// The rule that Linux applies by default to CPython's requests.
#[cold]
fn memory_and_swap() -> u64 {
    // SAFETY: the structure is plain numbers, and `sysinfo` only fills it in.
    let info = unsafe {
        let mut info: libc::sysinfo = std::mem::zeroed();
        libc::sysinfo(&mut info);
        info
    };
    (info.totalram + info.totalswap) * u64::from(info.mem_unit)
}
