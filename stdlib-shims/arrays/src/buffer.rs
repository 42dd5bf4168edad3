//! The memory that an array and its views share.
//!
//! A buffer may be *deferred*: it holds an expression in place of its bytes. That cannot be seen. Whoever asks for its
//! bytes has them computed first, and so does whoever asks to write to a buffer that the expression reads.

mod loan;

use std::any::Any;
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::loops::Deferred;
use crate::{Error, Result, memory};
pub use loan::Loan;

/// Bytes that never change their number, and move only out of a [`Loan`]. As in NumPy, threads that race on them get
/// arbitrary numbers.
#[derive(Default)]
pub struct Buffer {
    /// Null while it is deferred.
    start: AtomicPtr<u8>,
    len: usize,
    /// Keeps memory alive that is not the buffer's own.
    lender: Option<Box<dyn Any + Send + Sync>>,
    /// The bytes may change without anybody asking to write.
    exported: AtomicBool,
    deferred: Mutex<Option<Arc<Deferred>>>,
    /// Room for the bytes while it is deferred, since computing them must not fail.
    reserved: AtomicPtr<u8>,
    /// Deferred buffers that read this one, and whether there may be any.
    readers: Mutex<Vec<Weak<Buffer>>>,
    has_readers: AtomicBool,
    is_read_only: bool,
    is_of_loan: bool,
}

impl Buffer {
    pub fn zeroed(len: usize) -> Result<Arc<Self>> {
        Ok(Arc::new(Self::at(allocate(len, true)?, len)))
    }

    /// For a caller that writes every byte before any is read.
    pub fn unfilled(len: usize) -> Result<Arc<Self>> {
        Ok(Arc::new(Self::at(allocate(len, false)?, len)))
    }

    /// # Safety
    /// The `len` bytes from `start` must stay where they are for as long as `lender` lives.
    pub unsafe fn borrowed(start: NonNull<u8>, len: usize, lender: Box<dyn Any + Send + Sync>) -> Arc<Self> {
        let mut buffer = Self::at(start, len);
        (buffer.lender, buffer.exported) = (Some(lender), true.into());
        Arc::new(buffer)
    }

    pub fn size(&self) -> usize {
        self.len
    }

    /// Whether no array may ever write to it.
    pub fn is_read_only(&self) -> bool {
        self.is_read_only
    }

    /// Whether it began as a [`Loan`].
    pub fn is_of_loan(&self) -> bool {
        self.is_of_loan
    }

    /// Whether it starts at a multiple of `size`. A buffer that is not borrowed or lent always does.
    pub fn is_aligned_to(&self, size: usize) -> bool {
        self.start.load(Relaxed).addr().is_multiple_of(size)
    }

    pub fn lender(&self) -> Option<&(dyn Any + Send + Sync)> {
        self.lender.as_deref()
    }

    /// The first byte, to read from. Ask anew for each operation.
    #[inline]
    pub fn to_read(&self) -> *const u8 {
        let start = self.start.load(Acquire);
        if start.is_null() { self.compute() } else { start }
    }

    /// The first byte, to read from and write to. Ask anew for each operation.
    #[inline]
    pub fn to_write(&self) -> *mut u8 {
        if self.has_readers.load(Acquire) {
            self.compute_readers();
        }
        self.to_read().cast_mut()
    }

    /// The first byte, for one who keeps the address, and may write through it at any time.
    pub fn to_export(&self) -> *mut u8 {
        self.exported.store(true, Relaxed);
        self.to_write()
    }

    #[inline]
    pub fn is_deferred(&self) -> bool {
        self.start.load(Acquire).is_null()
    }

    /// Promises that only the next operation will read it. That may then overwrite what it would be computed from.
    pub fn note_last_use(&self) {
        self.deferred().inspect(|deferred| deferred.is_last_use.store(true, Relaxed));
    }

    /// Lets this be written to without `reader` being computed first.
    pub(crate) fn forget_reader(&self, reader: &Arc<Buffer>) {
        self.readers.lock().retain(|known| known.as_ptr() != Arc::as_ptr(reader));
    }

    /// The expression must read no buffer that is exported or deferred.
    pub(crate) fn deferring(len: usize, deferred: Deferred) -> Result<Arc<Self>> {
        let reserved = memory::reserve(len).ok_or_else(|| no_room(len))?;
        let (mut buffer, deferred) = (Self::default(), Arc::new(deferred));
        (buffer.len, buffer.deferred) = (len, Some(Arc::clone(&deferred)).into());
        buffer.reserved = reserved.as_ptr().into();
        let buffer = Arc::new(buffer);
        for source in deferred.arrays().map(|array| &array.buffer) {
            let mut readers = source.readers.lock();
            readers.retain(|reader| reader.strong_count() > 0);
            readers.push(Arc::downgrade(&buffer));
            source.has_readers.store(true, Release);
        }
        Ok(buffer)
    }

    #[inline]
    pub(crate) fn deferred(&self) -> Option<Arc<Deferred>> {
        if self.is_deferred() { self.deferred.lock().clone() } else { None }
    }

    pub(crate) fn is_exported(&self) -> bool {
        self.exported.load(Relaxed)
    }

    fn at(start: NonNull<u8>, len: usize) -> Self {
        let mut buffer = Self::default();
        (buffer.start, buffer.len) = (start.as_ptr().into(), len);
        buffer
    }

    #[cold]
    fn compute(&self) -> *mut u8 {
        let mut deferred = self.deferred.lock();
        if let Some(deferred) = deferred.take() {
            // The block that was dropped last is the likeliest to be in the cache.
            let start = memory::allocate(self.len, false).inspect(|_| self.release_reserved());
            let start = start.map_or_else(|| self.reserved.swap(null_mut(), Relaxed), NonNull::as_ptr);
            // SAFETY: the block is new, and of the length that was worked out for the expression.
            unsafe { deferred.compute(start) };
            self.start.store(start, Release);
        }
        self.start.load(Acquire)
    }

    fn release_reserved(&self) {
        if let Some(reserved) = NonNull::new(self.reserved.swap(null_mut(), Relaxed)) {
            // SAFETY: it was reserved with this length, and nothing else has its address.
            unsafe { memory::release(reserved, self.len, false) }
        }
    }

    #[cold]
    fn compute_readers(&self) {
        let mut readers = self.readers.lock();
        readers.drain(..).filter_map(|reader| reader.upgrade()).for_each(|reader| _ = reader.to_read());
        self.has_readers.store(false, Release);
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // An exception may have come between an operation and the one that was to find its faults.
        match self.deferred.get_mut().as_deref().map(Deferred::owes_faults) {
            Some(true) => _ = self.compute(),
            Some(false) => self.release_reserved(),
            None => {}
        }
        if let (None, Some(start)) = (&self.lender, NonNull::new(*self.start.get_mut())) {
            // SAFETY: these bytes were allocated with this length.
            unsafe { memory::release(start, self.len, true) }
        }
    }
}

#[inline]
fn allocate(len: usize, zeroed: bool) -> Result<NonNull<u8>> {
    memory::allocate(len, zeroed).ok_or_else(|| no_room(len))
}

fn no_room(len: usize) -> Error {
    Error::Memory(format!("Unable to allocate {len} bytes for an array"))
}
