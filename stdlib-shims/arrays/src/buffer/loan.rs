//! Memory of the program that embeds pyp, as a buffer for the length of one call.
//!
//! Operations ask a buffer for its address anew each time. So between two of them the bytes can move to memory of the
//! buffer's own, and they do if anything still refers to it when the loan ends. Another thread could be in the middle
//! of an operation then, so they must move before one can reach them: see [`Loan::move_all`].

use std::alloc::{Layout, handle_alloc_error};
use std::cell::RefCell;
use std::ptr::{NonNull, null_mut};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::Buffer;
use crate::memory;

thread_local! {
    /// The buffers of this thread's loans whose bytes are still the lender's.
    static UNMOVED: RefCell<Vec<Arc<Buffer>>> = const { RefCell::new(Vec::new()) };
}

pub struct Loan {
    buffer: Arc<Buffer>,
    start: NonNull<u8>,
}

impl Loan {
    /// # Safety
    /// The loan must be dropped, and until then the bytes must be readable and changed by nothing else. If `writable`,
    /// they must be the loan's alone. No other thread may reach the buffer before [`Loan::move_all`], except to help
    /// with an operation of this one.
    pub unsafe fn new(bytes: NonNull<[u8]>, writable: bool) -> Self {
        let mut buffer = Buffer::at(bytes.cast(), bytes.len());
        (buffer.is_read_only, buffer.is_of_loan) = (!writable, true);
        let buffer = Arc::new(buffer);
        UNMOVED.with_borrow_mut(|all| all.push(Arc::clone(&buffer)));
        Self { buffer, start: bytes.cast() }
    }

    pub fn buffer(&self) -> Arc<Buffer> {
        Arc::clone(&self.buffer)
    }

    /// The buffer whose lent bytes these are.
    pub fn buffer_of(bytes: NonNull<[u8]>) -> Option<Arc<Buffer>> {
        let has_them = |it: &&Arc<Buffer>| (it.start.load(Acquire), it.len) == (bytes.as_ptr().cast(), bytes.len());
        UNMOVED.with_borrow(|all| all.iter().find(has_them).cloned())
    }

    /// Makes each of this thread's loans work on a copy, which is written back when the loan ends.
    pub fn move_all() {
        UNMOVED.take().iter().for_each(|buffer| move_out(buffer));
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        let is_own = |buffer: &mut Arc<Buffer>| Arc::ptr_eq(buffer, &self.buffer);
        if UNMOVED.with_borrow_mut(|all| all.extract_if(.., is_own).count() == 0) {
            if !self.buffer.is_read_only {
                // SAFETY: the loan is still on, and the buffer has as many bytes elsewhere.
                unsafe { self.start.as_ptr().copy_from_nonoverlapping(self.buffer.to_read(), self.buffer.len) };
            }
        } else if let Some(buffer) = Arc::get_mut(&mut self.buffer) {
            // It has nothing to free.
            *buffer.start.get_mut() = null_mut();
        } else {
            move_out(&self.buffer);
        }
    }
}

fn move_out(buffer: &Buffer) {
    let layout = || Layout::array::<u8>(buffer.len).expect("a slice has this size");
    let own = memory::allocate(buffer.len, false).unwrap_or_else(|| handle_alloc_error(layout()));
    // SAFETY: the loan is still on, and the new block has the same length.
    unsafe { own.as_ptr().copy_from_nonoverlapping(buffer.to_read(), buffer.len) };
    buffer.start.store(own.as_ptr(), Release);
}
