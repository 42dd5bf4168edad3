//! A view of a buffer as elements along axes.

use std::sync::Arc;

use pyp_ufuncs::DType;
use smallvec::{SmallVec, smallvec};

use crate::{Buffer, Error, Result};

pub type Shape = SmallVec<[usize; 4]>;
/// In bytes.
pub type Strides = SmallVec<[isize; 4]>;

/// Cloning gives another view of the same elements. Every element lies inside the buffer.
#[derive(Clone)]
pub struct Array {
    pub buffer: Arc<Buffer>,
    /// Of the first element, in bytes.
    pub offset: usize,
    pub shape: Shape,
    pub strides: Strides,
    pub dtype: DType,
    pub writable: bool,
}

impl Array {
    pub fn zeros(shape: &[usize], dtype: DType) -> Result<Self> {
        Self::in_c_order(shape, dtype, Buffer::zeroed)
    }

    /// For a caller that writes every element before any is read.
    pub fn unfilled(shape: &[usize], dtype: DType) -> Result<Self> {
        Self::in_c_order(shape, dtype, Buffer::unfilled)
    }

    pub fn ndim(&self) -> usize {
        self.shape.len()
    }

    /// The number of elements.
    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }

    /// The first element, to read from.
    pub fn to_read(&self) -> *const u8 {
        self.buffer.to_read().wrapping_add(self.offset)
    }

    /// The first element, to read from and write to. The caller has checked `writable`.
    pub fn to_write(&self) -> *mut u8 {
        self.buffer.to_write().wrapping_add(self.offset)
    }

    fn in_c_order(shape: &[usize], dtype: DType, allocate: fn(usize) -> Result<Arc<Buffer>>) -> Result<Self> {
        let mut strides: Strides = smallvec![0; shape.len()];
        let mut step = dtype.size() as isize;
        for (stride, &len) in strides.iter_mut().zip(shape).rev() {
            *stride = step;
            step = isize::try_from(len.max(1)).ok().and_then(|len| step.checked_mul(len)).ok_or_else(too_big)?;
        }
        let bytes = if shape.contains(&0) { 0 } else { step as usize };
        Ok(Self { buffer: allocate(bytes)?, offset: 0, shape: shape.into(), strides, dtype, writable: true })
    }
}

fn too_big() -> Error {
    Error::Value("array is too big; `arr.size * arr.dtype.itemsize` is larger than the maximum possible size.".into())
}
