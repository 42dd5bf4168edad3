//! A view of a buffer as elements along axes.

use std::sync::Arc;

use pyp_ufuncs::DType;
use smallvec::SmallVec;

use crate::{Buffer, Result};

pub type Shape = SmallVec<[usize; 4]>;
/// In bytes.
pub type Strides = SmallVec<[isize; 4]>;

/// Cloning gives another view of the same elements. Every element lies inside the buffer.
pub struct Array {
    pub buffer: Arc<Buffer>,
    /// Of the first element, in bytes.
    pub offset: usize,
    pub shape: Shape,
    pub strides: Strides,
    pub dtype: DType,
    pub writable: bool,
}

impl Clone for Array {
    /// The derived version would copy the shape and strides item by item.
    #[inline]
    fn clone(&self) -> Self {
        let (shape, strides) = (copied(&self.shape), copied(&self.strides));
        Self { buffer: self.buffer.clone(), shape, strides, ..*self }
    }
}

#[inline]
pub(crate) fn copied<T: Copy>(items: &SmallVec<[T; 4]>) -> SmallVec<[T; 4]> {
    // SAFETY: one that has not spilled owns nothing but its plain items.
    if items.spilled() { SmallVec::from_slice(items) } else { unsafe { std::ptr::read(items) } }
}

impl Array {
    pub fn zeros(shape: &[usize], dtype: DType) -> Result<Self> {
        Self::allocated(shape, dtype, 0..shape.len(), Buffer::zeroed)
    }

    /// For a caller that writes every element before any is read.
    pub fn unfilled(shape: &[usize], dtype: DType) -> Result<Self> {
        Self::allocated(shape, dtype, 0..shape.len(), Buffer::unfilled)
    }

    #[inline]
    pub fn ndim(&self) -> usize {
        self.shape.len()
    }

    /// The number of elements.
    #[inline]
    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }

    /// The first element, to read from.
    #[inline]
    pub fn to_read(&self) -> *const u8 {
        self.buffer.to_read().wrapping_add(self.offset)
    }

    /// The first element, to read from and write to. The caller has checked `writable`.
    #[inline]
    pub fn to_write(&self) -> *mut u8 {
        self.buffer.to_write().wrapping_add(self.offset)
    }
}
