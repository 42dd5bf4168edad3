//! Arrays as Rust slices, for the algorithms that are not loops over elements.

use std::cell::Cell;
use std::marker::PhantomData;

use parking_lot::Mutex;
use pyp_backends::evaluate::vectors::{Loop, widest};
use pyp_ufuncs::{DType, Scalar};

use crate::{Array, Error, Order, Result, crew, for_each_run};

/// A number for which any bits are valid.
pub trait Plain: Copy {}
impl Plain for u8 {}
impl Plain for u16 {}
impl Plain for u32 {}
impl Plain for u64 {}
impl Plain for i64 {}
impl Plain for isize {}
impl Plain for f32 {}
impl Plain for f64 {}
impl Plain for num_complex::Complex64 {}

impl Array {
    /// A new array of these bytes, which must be as many as it needs.
    pub fn from_slice<T: Plain>(shape: &[usize], dtype: DType, items: &[T]) -> Result<Self> {
        let mut array = Self::unfilled(shape, dtype)?;
        array.as_mut_slice().copy_from_slice(items);
        Ok(array)
    }

    /// The elements side by side in C order, and aligned. They are copied only if need be.
    pub fn packed(&self, dtype: DType) -> Result<Self> {
        if dtype == self.dtype && self.is_packed() { Ok(self.clone()) } else { Ok(self.astype(dtype, Order::C)?.0) }
    }

    pub fn is_aligned(&self) -> bool {
        let strides = self.shape.iter().zip(&self.strides).filter(|(len, _)| **len > 1);
        let bits = strides.fold(self.to_read().addr(), |bits, (_, &stride)| bits | stride as usize);
        self.is_empty() || bits.is_multiple_of(self.dtype.part().size())
    }

    /// The bytes of a packed array.
    pub fn as_slice<T: Plain>(&self) -> &[T] {
        // SAFETY: `span` has checked that these bytes are the array's, and aligned.
        unsafe { &*self.span(self.to_read().cast_mut()) }
    }

    /// The bytes of a packed array that the caller made.
    pub fn as_mut_slice<T: Plain>(&mut self) -> &mut [T] {
        assert!(self.writable);
        // SAFETY: as above.
        unsafe { &mut *self.span(self.to_write()) }
    }

    /// Where each element is, in C order, in bytes from the first.
    pub fn element_offsets(&self) -> Result<Vec<isize>> {
        let mut offsets = with_room(self.size())?;
        for_each_run(&self.shape, &[&self.strides], |starts: &[isize], len: usize, steps: &[isize]| {
            offsets.extend((0..len as isize).map(|at| starts[0] + at * steps[0]));
        });
        Ok(offsets)
    }

    /// The element at a position in C order, if there is one.
    pub fn flat_element(&self, position: usize) -> Option<Scalar> {
        // SAFETY: the position is that of an element.
        let read = || unsafe { Scalar::read(self.dtype, self.to_read().offset(self.flat_offset(position))) };
        (position < self.size()).then(read)
    }

    /// Where the element is that is at this position in C order.
    pub(crate) fn flat_offset(&self, mut position: usize) -> isize {
        let mut offset = 0;
        for (&len, &stride) in self.shape.iter().zip(&self.strides).rev() {
            offset += (position % len) as isize * stride;
            position /= len;
        }
        offset
    }

    fn is_packed(&self) -> bool {
        self.is_c_contiguous() && self.is_aligned()
    }

    fn span<T>(&self, start: *mut u8) -> *mut [T] {
        let start = if self.is_empty() { std::ptr::dangling_mut() } else { start.cast::<T>() };
        assert!(self.is_c_contiguous() && start.is_aligned());
        std::ptr::slice_from_raw_parts_mut(start, self.size() * self.dtype.size() / size_of::<T>())
    }
}

/// An empty vector. A broadcast array can have more elements than memory holds, and that must not end the process.
pub fn with_room<T>(len: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(len).map_err(|_| Error::Memory(format!("Unable to allocate room for {len} elements")))?;
    Ok(items)
}

/// Runs `task` on each part, on several threads if they are free.
pub(crate) fn for_each_part<T: Send>(mut parts: Vec<T>, task: &(dyn Fn(&mut T) + Sync)) {
    if let [only] = parts.as_mut_slice() {
        return task(only);
    }
    let parts: Vec<Mutex<T>> = parts.into_iter().map(Mutex::new).collect();
    crew::for_each(parts.len(), &|nth| task(&mut parts[nth].lock()));
}

/// Compiles `work` for each width of vector, and runs the widest that the processor has. It must be inlined.
pub(crate) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    struct Work<F, R>(PhantomData<(F, R)>);
    impl<F: FnOnce() -> R, R> Loop for Work<F, R> {
        type Args = (Cell<Option<F>>, Cell<Option<R>>);

        #[inline(always)]
        unsafe fn run((work, result): &Self::Args) {
            if let Some(work) = work.take() {
                result.set(Some(work()));
            }
        }
    }
    let args = (Cell::new(Some(work)), Cell::new(None));
    // SAFETY: this loop asks nothing of its arguments.
    unsafe { widest::<Work<_, R>>()(&args) };
    args.1.into_inner().expect("the work has run")
}
