//! Other ways to look at the same elements. Nothing here copies them.

use pyp_ufuncs::{DType, Scalar};
use smallvec::{SmallVec, smallvec};

use crate::order::loop_order;
use crate::{Array, Error, Order, Result, Shape, Strides};

/// The most axes that an array can have.
pub const MAX_AXES: usize = 64;

/// Counts a negative axis from the end.
pub fn normalize_axis(axis: isize, ndim: usize) -> Result<usize> {
    let from_start = if axis < 0 { axis + ndim as isize } else { axis } as usize;
    if from_start < ndim { Ok(from_start) } else { Err(Error::Axis { axis, ndim }) }
}

/// A shape as messages show it: `(2,3)` or `(2,)`.
pub fn show_shape(shape: &[usize]) -> String {
    let lens: Vec<String> = shape.iter().map(usize::to_string).collect();
    format!("({}{})", lens.join(","), if shape.len() == 1 { "," } else { "" })
}

impl Array {
    /// A new array with no axes.
    pub fn from_scalar(value: Scalar) -> Result<Self> {
        let array = Self::unfilled(&[], value.dtype)?;
        // SAFETY: the array has one element, of this type.
        unsafe { value.write(array.to_write()) };
        Ok(array)
    }

    pub fn first(&self) -> Option<Scalar> {
        // SAFETY: the array is not empty, so it has a first element.
        (!self.is_empty()).then(|| unsafe { Scalar::read(self.dtype, self.to_read()) })
    }

    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    /// The same buffer with any layout, if all its elements lie inside.
    pub fn with_layout(&self, offset: usize, shape: &[usize], strides: &[isize]) -> Option<Self> {
        let size = self.dtype.size();
        let bytes = shape.iter().try_fold(size, |bytes, &len| bytes.checked_mul(len.max(1)))?;
        let (mut low, mut high) = (offset as i128, offset as i128 + size as i128);
        for (&len, &stride) in shape.iter().zip(strides) {
            let reach = len.saturating_sub(1) as i128 * stride as i128;
            *if reach < 0 { &mut low } else { &mut high } += reach;
        }
        let room = self.buffer.size();
        let fits = if shape.contains(&0) { offset <= room } else { low >= 0 && high <= room as i128 };
        (fits && bytes <= isize::MAX as usize && shape.len() == strides.len() && shape.len() <= MAX_AXES)
            .then(|| Self { offset, ..self.laid_out(shape.into(), strides.into()) })
    }

    /// With the axes in the order in which a loop would read them, the outermost first.
    pub fn in_reading_order(&self, order: Order) -> Self {
        self.permuted(&if order == Order::K { loop_order(self.ndim(), &[self], order) } else { self.axes_in(order) })
    }

    pub fn transposed(&self) -> Self {
        self.laid_out(self.shape.iter().rev().copied().collect(), self.strides.iter().rev().copied().collect())
    }

    /// Axis `i` of the result is `axes[i]`. An axis that is left out is fixed at 0, so it must not be empty.
    pub fn permuted(&self, axes: &[usize]) -> Self {
        let shape = axes.iter().map(|&axis| self.shape[axis]).collect();
        self.laid_out(shape, axes.iter().map(|&axis| self.strides[axis]).collect())
    }

    pub fn with_axes_swapped(&self, a: usize, b: usize) -> Self {
        let mut view = self.clone();
        view.shape.swap(a, b);
        view.strides.swap(a, b);
        view
    }

    pub fn with_axis_moved(&self, from: usize, to: usize) -> Self {
        let mut axes: SmallVec<[usize; 4]> = (0..self.ndim()).filter(|&axis| axis != from).collect();
        axes.insert(to, from);
        self.permuted(&axes)
    }

    pub fn with_new_axis(&self, axis: usize) -> Self {
        let mut view = self.clone();
        view.shape.insert(axis, 1);
        view.strides.insert(axis, 0);
        view
    }

    /// `len` positions along an axis, which must all exist.
    pub fn sliced(&self, axis: usize, start: usize, len: usize, step: isize) -> Self {
        let mut view = self.clone();
        view.shape[axis] = len;
        if len > 0 {
            let last = start as isize + (len - 1) as isize * step;
            assert!(start.max(last as usize) < self.shape[axis]);
            view.strides[axis] = self.strides[axis].wrapping_mul(step);
            view.advance(self.strides[axis].wrapping_mul(start as isize));
        }
        view
    }

    /// One position along an axis, which goes away.
    pub fn at(&self, axis: usize, position: usize) -> Self {
        let mut view = self.sliced(axis, position, 1, 1);
        view.shape.remove(axis);
        view.strides.remove(axis);
        view
    }

    /// Repeats axes of length 1, and adds axes in front.
    pub fn broadcast_to(&self, shape: &[usize]) -> Result<Self> {
        let mismatch = || {
            let (from, to) = (show_shape(&self.shape), show_shape(shape));
            Error::Value(format!("could not broadcast input array from shape {from} into shape {to}"))
        };
        let added = shape.len().checked_sub(self.ndim()).ok_or_else(mismatch)?;
        let mut strides: Strides = smallvec![0; shape.len()];
        for (axis, &len) in self.shape.iter().enumerate().filter(|(_, len)| **len != 1) {
            if len != shape[added + axis] {
                return Err(mismatch());
            }
            strides[added + axis] = self.strides[axis];
        }
        self.with_layout(self.offset, shape, &strides).ok_or_else(|| Error::Value("iterator is too large".into()))
    }

    /// The elements in C order, under a shape of the same size, if strides can express that.
    pub fn reshaped_view(&self, shape: &[usize]) -> Option<Self> {
        assert_eq!(shape.iter().product::<usize>(), self.size());
        if *self.shape == *shape {
            return Some(self.clone());
        }
        let mut strides: Strides = smallvec![0; shape.len()];
        let mut old = self.shape.iter().zip(&self.strides).rev().filter(|(len, _)| **len != 1).peekable();
        let is_empty = self.is_empty();
        // From the last axis on, new axes use up `left` elements that are `step` apart.
        let mut step = old.peek().filter(|_| !is_empty).map_or(self.dtype.size() as isize, |(_, stride)| **stride);
        let mut left = 1;
        for (stride, &len) in strides.iter_mut().zip(shape).rev() {
            while !is_empty && left % len != 0 {
                let (&old_len, &old_stride) = old.next()?;
                if left == 1 {
                    step = old_stride;
                } else if old_stride != step * left as isize {
                    return None;
                }
                left *= old_len;
            }
            *stride = step;
            step = step.wrapping_mul(len.max(1) as isize);
            left /= len.max(1);
        }
        Some(self.laid_out(shape.into(), strides))
    }

    /// The diagonal becomes the last axis. The two axes must differ.
    pub fn diagonal(&self, offset: isize, rows: usize, columns: usize) -> Self {
        let (skip_rows, skip_columns) = if offset < 0 { (offset.unsigned_abs(), 0) } else { (0, offset as usize) };
        let len = self.shape[rows].saturating_sub(skip_rows).min(self.shape[columns].saturating_sub(skip_columns));
        let square = self.sliced(rows, skip_rows, len, 1).sliced(columns, skip_columns, len, 1);
        let mut axes: SmallVec<[usize; 4]> = (0..self.ndim()).filter(|&axis| axis != rows && axis != columns).collect();
        axes.push(rows);
        let mut view = square.permuted(&axes);
        view.strides[axes.len() - 1] = self.strides[rows].wrapping_add(self.strides[columns]);
        view
    }

    pub fn real_part(&self) -> Self {
        Self { dtype: self.dtype.part(), ..self.clone() }
    }

    pub fn imaginary_part(&self) -> Option<Self> {
        let mut view = self.real_part();
        view.advance(view.dtype.size() as isize);
        (view.dtype != self.dtype).then_some(view)
    }

    /// The same bytes as another type. If its size differs, so does the length of the last axis.
    pub fn reinterpreted(&self, dtype: DType) -> Result<Self> {
        let mut view = Self { dtype, ..self.clone() };
        let (old, new) = (self.dtype.size(), dtype.size());
        let refuse = |why: &str| Err(Error::Value(why.into()));
        if old == new {
            return Ok(view);
        }
        let Some(last) = self.ndim().checked_sub(1) else {
            return refuse("Changing the dtype of a 0d array is only supported if the itemsize is unchanged");
        };
        if self.shape[last] != 1 && !self.is_empty() && self.strides[last] != old as isize {
            return refuse("To change to a dtype of a different size, the last axis must be contiguous");
        }
        if !(self.shape[last] * old).is_multiple_of(new) {
            return refuse(
                "When changing to a larger dtype, its size must be a divisor of the total size in bytes of the last \
                 axis of the array.",
            );
        }
        view.shape[last] = self.shape[last] * old / new;
        view.strides[last] = new as isize;
        Ok(view)
    }

    pub(crate) fn laid_out(&self, shape: Shape, strides: Strides) -> Self {
        let (buffer, offset, dtype, writable) = (self.buffer.clone(), self.offset, self.dtype, self.writable);
        Self { buffer, offset, shape, strides, dtype, writable }
    }

    /// Moves the first element. An empty array has none, and stays inside its buffer.
    pub(crate) fn advance(&mut self, bytes: isize) {
        if !self.is_empty() {
            self.offset = self.offset.wrapping_add_signed(bytes);
        }
    }
}
