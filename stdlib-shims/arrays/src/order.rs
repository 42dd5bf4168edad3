//! The order of axes in memory, and broadcasting.
//!
//! A result's order is NumPy's, because the order of a later sum follows from it.

use std::ops::Range;
use std::sync::Arc;

use pyp_ufuncs::DType;
use smallvec::{SmallVec, smallvec};

use crate::array::copied;
use crate::{Array, Buffer, Error, Result, Shape, Strides, show_shape};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    C,
    F,
    /// F if the operands are in that order, and otherwise C.
    A,
    /// As near to the operands' as can be.
    #[default]
    K,
}

/// Numbers of axes. As an order, the outermost is first.
pub type Axes = SmallVec<[usize; 4]>;

pub fn broadcast_shapes(shapes: &[&[usize]]) -> Result<Shape> {
    let mut result: Shape = smallvec![1; shapes.iter().map(|shape| shape.len()).max().unwrap_or(0)];
    for shape in shapes {
        for (common, &len) in result.iter_mut().rev().zip(shape.iter().rev()) {
            if *common == 1 {
                *common = len;
            } else if len != 1 && len != *common {
                let shapes: String = shapes.iter().map(|shape| show_shape(shape) + " ").collect();
                return Err(Error::Value(format!("operands could not be broadcast together with shapes {shapes}")));
            }
        }
    }
    Ok(result)
}

/// The order in which to loop over operands that broadcast to `ndim` axes. An axis moves inward past another only if
/// some operand steps less along it, and none says otherwise.
pub fn loop_order(ndim: usize, operands: &[&Array], order: Order) -> Axes {
    let mut axes = in_turn(ndim);
    if order == Order::F || order == Order::A && operands.iter().all(|operand| operand.is_f_contiguous()) {
        axes.reverse();
    }
    for from in (0..ndim.saturating_sub(1)).rev().filter(|_| order == Order::K) {
        let mut to = from;
        for other in from + 1..ndim {
            let steps = operands.iter().map(|it| [from, other].map(|at| it.step(axes[at], ndim).unsigned_abs()));
            let votes = steps.filter(|steps| !steps.contains(&0)).map(|[own, other]| own < other);
            match votes.reduce(|all, vote| all && vote) {
                Some(true) => to = other,
                Some(false) => break,
                None => {}
            }
        }
        (from..to).for_each(|at| axes.swap(at, at + 1));
    }
    axes
}

#[inline]
fn in_turn(ndim: usize) -> Axes {
    if ndim <= 4 { Axes::from_buf_and_len([0, 1, 2, 3], ndim) } else { (0..ndim).collect() }
}

/// The strides that leave no gap, and the number of bytes.
#[inline]
pub(crate) fn packed(
    shape: &[usize],
    dtype: DType,
    axes: impl DoubleEndedIterator<Item = usize>,
) -> Result<(Strides, usize)> {
    let too_big = "array is too big; `arr.size * arr.dtype.itemsize` is larger than the maximum possible size.";
    let (mut strides, mut step): (Strides, _) = (smallvec![0; shape.len()], dtype.size() as isize);
    for axis in axes.rev() {
        strides[axis] = step;
        let next = isize::try_from(shape[axis].max(1)).ok().and_then(|len| step.checked_mul(len));
        step = next.ok_or_else(|| Error::Value(too_big.into()))?;
    }
    if shape.contains(&0) {
        strides.fill(0);
        step = 0;
    }
    Ok((strides, step as usize))
}

impl Array {
    /// `axes` are all of them, outermost first.
    pub fn zeros_along(shape: &[usize], dtype: DType, axes: &[usize]) -> Result<Self> {
        Self::allocated(shape, dtype, axes.iter().copied(), Buffer::zeroed)
    }

    /// For a caller that writes every element before any is read.
    pub fn unfilled_along(shape: &[usize], dtype: DType, axes: &[usize]) -> Result<Self> {
        Self::allocated(shape, dtype, axes.iter().copied(), Buffer::unfilled)
    }

    /// For a caller that writes every element. It is in C order, and must be small but not empty.
    #[inline]
    pub(crate) fn unfilled_like(&self, dtype: DType) -> Result<Self> {
        let (shape, mut strides, mut bytes) = (copied(&self.shape), copied(&self.strides), dtype.size());
        for (stride, &len) in strides.iter_mut().zip(&self.shape).rev() {
            (*stride, bytes) = (bytes as isize, bytes * len);
        }
        Ok(Self { buffer: Buffer::unfilled(bytes)?, offset: 0, shape, strides, dtype, writable: true })
    }

    #[inline]
    pub fn is_c_contiguous(&self) -> bool {
        self.has_no_gaps((0..self.ndim()).rev())
    }

    pub fn is_f_contiguous(&self) -> bool {
        self.has_no_gaps(0..self.ndim())
    }

    /// The order of axes that a copy gets.
    pub fn axes_in(&self, order: Order) -> Axes {
        let mut axes = in_turn(self.ndim());
        match order {
            Order::C => {}
            Order::F => axes.reverse(),
            _ if self.is_c_contiguous() => {}
            _ if self.is_f_contiguous() => axes.reverse(),
            Order::A => {}
            Order::K => axes.sort_by_key(|&axis| std::cmp::Reverse(self.strides[axis].unsigned_abs())),
        }
        axes
    }

    /// Judges by the first and last bytes alone.
    pub fn may_overlap(&self, other: &Array) -> bool {
        let shift = match Arc::ptr_eq(&self.buffer, &other.buffer) {
            true => 0,
            false if self.buffer.is_exported() && other.buffer.is_exported() => {
                other.buffer.to_read() as isize - self.buffer.to_read() as isize
            }
            false => return false,
        };
        let (own, others) = (self.extent(), other.extent());
        self.size() > 0 && other.size() > 0 && own.start < others.end + shift && others.start + shift < own.end
    }

    /// The stride along an axis of a shape that this broadcasts to.
    #[inline]
    pub(crate) fn step(&self, axis: usize, ndim: usize) -> isize {
        step(&self.shape, &self.strides, axis, ndim)
    }

    /// Whether two of its elements may share bytes, as those of a sliding window do.
    #[inline]
    pub(crate) fn may_overlap_itself(&self) -> bool {
        let axes = || self.shape.iter().zip(&self.strides).map(|(&len, stride)| (len, stride.unsigned_abs()));
        // Each axis must step over all those with shorter strides.
        axes().enumerate().filter(|(_, (len, _))| *len > 1).any(|(axis, (_, stride))| {
            let inner = axes().enumerate().filter(|&(other, (_, step))| other != axis && step <= stride);
            stride < self.dtype.size() + inner.map(|(_, (len, step))| len.saturating_sub(1) * step).sum::<usize>()
        })
    }

    /// Whether each element is in the same bytes in both, once they are broadcast to `ndim` axes.
    pub(crate) fn coincides(&self, other: &Array, ndim: usize) -> bool {
        Arc::ptr_eq(&self.buffer, &other.buffer)
            && (self.offset, self.dtype.size()) == (other.offset, other.dtype.size())
            && (0..ndim).all(|axis| self.step(axis, ndim) == other.step(axis, ndim))
    }

    #[inline]
    pub(crate) fn allocated(
        shape: &[usize],
        dtype: DType,
        axes: impl DoubleEndedIterator<Item = usize>,
        allocate: fn(usize) -> Result<Arc<Buffer>>,
    ) -> Result<Self> {
        let (strides, bytes) = packed(shape, dtype, axes)?;
        let buffer = allocate(bytes).map_err(|_| too_much(bytes, shape, dtype))?;
        Ok(Self { buffer, offset: 0, shape: Shape::from_slice(shape), strides, dtype, writable: true })
    }

    #[inline]
    fn has_no_gaps(&self, mut innermost_first: impl Iterator<Item = usize>) -> bool {
        let mut step = self.dtype.size() as isize;
        let follows = |axis: usize| {
            let expected = step;
            step = step.wrapping_mul(self.shape[axis] as isize);
            self.shape[axis] == 1 || self.strides[axis] == expected
        };
        innermost_first.all(follows) || self.shape.contains(&0)
    }

    /// The bytes of the buffer that the elements lie in, if there are any.
    fn extent(&self) -> Range<isize> {
        let mut extent = self.offset as isize..(self.offset + self.dtype.size()) as isize;
        for (&len, &stride) in self.shape.iter().zip(&self.strides) {
            let end = if stride < 0 { &mut extent.start } else { &mut extent.end };
            *end = end.wrapping_add(stride.wrapping_mul(len as isize - 1));
        }
        extent
    }
}

#[inline]
pub(crate) fn step(shape: &[usize], strides: &[isize], axis: usize, ndim: usize) -> isize {
    (axis + shape.len()).checked_sub(ndim).filter(|&own| shape[own] != 1).map_or(0, |own| strides[own])
}

#[cold]
pub(crate) fn too_much(bytes: usize, shape: &[usize], dtype: DType) -> Error {
    let unit = bytes.max(1).ilog2() / 10;
    let amount = bytes as f64 / 1024f64.powi(unit as i32);
    let amount = match amount {
        ..9.995 => format!("{amount:.2}"),
        ..99.95 => format!("{amount:.1}"),
        _ => format!("{amount:.0}."),
    };
    let unit = ["bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][unit as usize];
    let shape = show_shape(shape).replace(',', ", ").replace(", )", ",)");
    Error::Memory(format!("Unable to allocate {amount} {unit} for an array with shape {shape} and data type {dtype}"))
}
