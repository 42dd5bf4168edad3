//! The memory that an array and its views share.

use std::alloc::{self, Layout};
use std::any::Any;
use std::ptr::NonNull;
use std::sync::Arc;

use crate::{Error, Result};

/// Enough for any element.
const ALIGNMENT: usize = 16;

/// Bytes that never move or change their number.
pub struct Buffer {
    start: NonNull<u8>,
    len: usize,
    /// Keeps memory alive that is not the buffer's own.
    lender: Option<Box<dyn Any + Send + Sync>>,
}

// SAFETY: the bytes are plain numbers, reached only through raw pointers. As in NumPy, threads that race on them get
// arbitrary numbers.
unsafe impl Send for Buffer {}
// SAFETY: as above.
unsafe impl Sync for Buffer {}

impl Buffer {
    pub fn zeroed(len: usize) -> Result<Arc<Self>> {
        // SAFETY: the layout is never empty.
        Self::allocate(len, |layout| unsafe { alloc::alloc_zeroed(layout) })
    }

    /// For a caller that writes every byte before any is read.
    pub fn unfilled(len: usize) -> Result<Arc<Self>> {
        // SAFETY: the layout is never empty.
        Self::allocate(len, |layout| unsafe { alloc::alloc(layout) })
    }

    /// # Safety
    /// The `len` bytes from `start` must stay where they are for as long as `lender` lives.
    pub unsafe fn borrowed(start: NonNull<u8>, len: usize, lender: Box<dyn Any + Send + Sync>) -> Arc<Self> {
        Arc::new(Self { start, len, lender: Some(lender) })
    }

    pub fn size(&self) -> usize {
        self.len
    }

    /// The first byte, to read from. Ask anew for each operation.
    pub fn to_read(&self) -> *const u8 {
        self.start.as_ptr()
    }

    /// The first byte, to read from and write to. Ask anew for each operation.
    pub fn to_write(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    /// The first byte, for one who keeps the address, and may write through it at any time.
    pub fn to_export(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    fn allocate(len: usize, allocator: impl FnOnce(Layout) -> *mut u8) -> Result<Arc<Self>> {
        let start = Self::layout(len).and_then(|layout| NonNull::new(allocator(layout)));
        let start = start.ok_or_else(|| Error::Memory(format!("Unable to allocate {len} bytes for an array")))?;
        Ok(Arc::new(Self { start, len, lender: None }))
    }

    fn layout(len: usize) -> Option<Layout> {
        Layout::from_size_align(len.max(1), ALIGNMENT).ok()
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let (None, Some(layout)) = (&self.lender, Self::layout(self.len)) {
            // SAFETY: `allocate` got these bytes with the same layout.
            unsafe { alloc::dealloc(self.start.as_ptr(), layout) }
        }
    }
}
