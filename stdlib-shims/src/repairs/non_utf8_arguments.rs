//! Upstream panics while it fills in `sys.orig_argv` if an argument of the process is not UTF-8.
//!
//! Rust reads the C array afresh each time it is asked, so such arguments are swapped for empty ones while the VM
//! starts. The embedder then sets `sys.orig_argv` itself.

use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicPtr, Ordering};

use parking_lot::Mutex;

pub(super) fn hidden_during<T>(start: impl FnOnce() -> T) -> T {
    if std::env::args_os().all(|argument| argument.to_str().is_some()) {
        return start();
    }
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let array = argument_array();
    let count = if array.is_null() { 0 } else { std::env::args_os().len() };
    let mut hidden = Vec::new();
    for index in 0..count {
        // SAFETY: the array has `count` pointers to C strings, and it and they last as long as the process.
        let (slot, text) = unsafe { (AtomicPtr::from_ptr(array.add(index)), CStr::from_ptr(*array.add(index))) };
        if text.to_str().is_err() {
            hidden.push((slot, slot.swap(c"".as_ptr().cast_mut(), Ordering::SeqCst)));
        }
    }
    let started = start();
    hidden.into_iter().for_each(|(slot, argument)| slot.store(argument, Ordering::SeqCst));
    started
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn argument_array() -> *mut *mut c_char {
    static ARRAY: AtomicPtr<*mut c_char> = AtomicPtr::new(std::ptr::null_mut());
    extern "C" fn remember(_count: libc::c_int, array: *mut *mut c_char, _environment: *mut *mut c_char) {
        ARRAY.store(array, Ordering::Relaxed);
    }
    // glibc calls the functions in this section with the arguments of `main`.
    #[used]
    #[unsafe(link_section = ".init_array")]
    static AT_START: extern "C" fn(libc::c_int, *mut *mut c_char, *mut *mut c_char) = remember;
    ARRAY.load(Ordering::Relaxed)
}

#[cfg(target_os = "macos")]
fn argument_array() -> *mut *mut c_char {
    // SAFETY: the system keeps this variable for the life of the process.
    unsafe { *libc::_NSGetArgv() }
}

#[cfg(not(any(all(target_os = "linux", target_env = "gnu"), target_os = "macos")))]
fn argument_array() -> *mut *mut c_char {
    std::ptr::null_mut()
}
