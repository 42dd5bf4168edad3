//! Rust's slices as NumPy's arrays: lent for one call, or copied.

use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;

use pyp_arrays::{Loan, Strides, show_shape};
use pyp_ufuncs::{Casting, DType, can_cast};

use super::arguments::sealed::{Call, Lent, Pass};
use super::{FromPython, IntoPython, Python, Value};
use crate::{Error, Result};

/// Elements with a shape, in C's order: the last axis varies fastest.
///
/// With a slice as its data, it is an [`Argument`](crate::Argument) that is lent with no copy, and is read-only unless
/// the slice is `&mut`. If Python keeps the array, a view or a `memoryview` beyond the call, what it kept becomes a
/// private copy as the call returns. With a `Vec`, it is copied, to Python or from it.
///
/// ```
/// use pyp::Array;
///
/// let runtime = pyp::Runtime::new()?;
/// runtime.run_string("def centre(table):\n    means = table.mean(axis=0)\n    table -= means\n    return means")?;
/// let mut table = [1.0, 10.0, 3.0, 30.0];
/// let means: Array<Vec<f64>> = runtime.call("centre", (Array::new(&mut table, [2, 2]),))?;
/// assert_eq!(table, [-1.0, -10.0, 1.0, 10.0]);
/// assert_eq!(means, Array::new(vec![2.0, 20.0], [2]));
/// # Ok::<(), pyp::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Array<Data> {
    /// The elements.
    pub data: Data,
    /// The length of each axis. If their product is not the number of elements, Python is given nothing: that is a
    /// `ValueError`.
    pub shape: Vec<usize>,
}

impl<Data> Array<Data> {
    /// Gives `data` this shape.
    pub fn new(data: Data, shape: impl Into<Vec<usize>>) -> Self {
        Self { data, shape: shape.into() }
    }
}

/// What a NumPy array can hold: `bool`, `f32`, `f64`, and the integers of up to 64 bits.
pub trait Element: Copy + sealed::Typed {}

mod sealed {
    pub trait Typed {
        const DTYPE: super::DType;
    }
}

macro_rules! elements {
    ($($ty:ty: $dtype:expr),*) => {$(
        impl Element for $ty {}
        impl sealed::Typed for $ty {
            const DTYPE: DType = $dtype;
        }
    )*};
}

use DType::{Bool, Float32, Float64, Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64};
elements!(bool: Bool, f32: Float32, f64: Float64, i8: Int8, i16: Int16, i32: Int32, i64: Int64);
elements!(u8: UInt8, u16: UInt16, u32: UInt32, u64: UInt64);
#[cfg(target_pointer_width = "64")]
elements!(isize: Int64, usize: UInt64);

macro_rules! lendable {
    ($([$($generics:tt)*] $ty:ty, $lend:ident;)*) => {$(
        impl<T: Element, $($generics)*> Pass for $ty {
            fn pass(self, call: &mut Call<'_>) -> Result<()> {
                let shape = [self.len()];
                $lend::<T>(self, &shape, call)
            }
        }

        impl<T: Element, $($generics)*> Pass for Array<$ty> {
            fn pass(self, call: &mut Call<'_>) -> Result<()> {
                $lend::<T>(self.data, &self.shape, call)
            }
        }
    )*};
}

lendable! {
    [] &[T], lend_to_read;
    [] &Vec<T>, lend_to_read;
    [const N: usize] &[T; N], lend_to_read;
    [] &mut [T], lend_to_write;
    [] &mut Vec<T>, lend_to_write;
    [const N: usize] &mut [T; N], lend_to_write;
}

fn lend_to_read<T: Element>(data: &[T], shape: &[usize], call: &mut Call<'_>) -> Result<()> {
    // SAFETY: `data` is an argument of the call, so it outlives that.
    unsafe { lend(bytes_of(data.into()), T::DTYPE, false, shape, call) }
}

fn lend_to_write<T: Element>(data: &mut [T], shape: &[usize], call: &mut Call<'_>) -> Result<()> {
    // SAFETY: the same, and the call has the only reference.
    unsafe { lend(bytes_of(data.into()), T::DTYPE, true, shape, call) }
}

fn bytes_of<T>(data: NonNull<[T]>) -> NonNull<[u8]> {
    NonNull::slice_from_raw_parts(data.cast(), data.len() * size_of::<T>())
}

/// # Safety
/// The bytes must be borrowed for as long as `call` lives, and exclusively if `writable`.
unsafe fn lend(bytes: NonNull<[u8]>, dtype: DType, writable: bool, shape: &[usize], call: &mut Call<'_>) -> Result<()> {
    let py = call.py;
    load_numpy(py)?;
    // SAFETY: the caller's promise, and `call` drops the loan. Other threads are dealt with below, and as they start.
    let loan = unsafe { Loan::new(bytes, writable) };
    let buffer = loan.buffer();
    call.loans.push(Lent { loan: Some(loan), bools: Some(bytes).filter(|_| writable && dtype == Bool) });
    if py.core.threads.any(py.vm) {
        Loan::move_all();
    }
    let empty =
        pyp_arrays::Array { buffer, offset: 0, shape: [0][..].into(), strides: [1][..].into(), dtype, writable };
    call.push(pyp_numpy::new_array(shaped(&empty, shape)?, py.vm));
    Ok(())
}

/// All of the array's buffer, in this shape.
fn shaped(array: &pyp_arrays::Array, shape: &[usize]) -> Result<pyp_arrays::Array> {
    let (size, mut strides) = (array.dtype.size(), Strides::from_elem(0, shape.len()));
    let mut step = size;
    for (stride, &len) in strides.iter_mut().zip(shape).rev() {
        (*stride, step) = (step as isize, step.saturating_mul(len.max(1)));
    }
    let fits = array.buffer.size() == if shape.contains(&0) { 0 } else { step };
    fits.then(|| array.with_layout(0, shape, &strides)).flatten().ok_or_else(|| {
        let count = array.buffer.size() / size;
        Error::exception("ValueError", format!("{count} elements cannot have the shape {}", show_shape(shape)))
    })
}

/// Its classes exist only once it has been imported.
fn load_numpy(py: Python<'_>) -> Result<()> {
    if !py.core.has_numpy.load(Relaxed) {
        py.import("numpy")?;
        py.core.has_numpy.store(true, Relaxed);
    }
    Ok(())
}

fn no_memory(_: pyp_arrays::Error) -> Error {
    Error::exception("MemoryError", "there is no room for the array")
}

impl<T: Element> IntoPython for Array<Vec<T>> {
    fn into_python(self, py: Python<'_>) -> Result<Value<'_>> {
        load_numpy(py)?;
        // SAFETY: an element has no padding.
        let bytes = unsafe { bytes_of(self.data.as_slice().into()).as_ref() };
        let flat = pyp_arrays::Array::from_slice(&[self.data.len()], T::DTYPE, bytes).map_err(no_memory)?;
        Ok(py.value(pyp_numpy::new_array(shaped(&flat, &self.shape)?, py.vm)))
    }
}

/// It comes from whatever `numpy.asarray` takes, if NumPy would cast that to `T` safely.
impl<T: Element> FromPython for Array<Vec<T>> {
    fn from_python(value: &Value<'_>) -> Result<Self> {
        load_numpy(value.py)?;
        let array = value.py.check(pyp_numpy::to_array(&value.object, None, value.py.vm))?;
        if !array.is_empty() && !can_cast(array.dtype, T::DTYPE, Casting::Safe) {
            return Err(Error::exception(
                "TypeError",
                format!("expected an array of {}, not {}", T::DTYPE, array.dtype),
            ));
        }
        let packed = array.packed(T::DTYPE).map_err(no_memory)?;
        let (bytes, mut data) = (packed.as_slice::<u8>(), Vec::<T>::with_capacity(array.size()));
        let room = data.as_mut_ptr().cast::<u8>();
        // SAFETY: there is room for these bytes. Any are a valid element, once a `bool` has been made 0 or 1.
        unsafe {
            room.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            if T::DTYPE == Bool {
                std::slice::from_raw_parts_mut(room, bytes.len()).iter_mut().for_each(|it| *it = (*it != 0).into());
            }
            data.set_len(array.size());
        }
        Ok(Self::new(data, &array.shape[..]))
    }
}
