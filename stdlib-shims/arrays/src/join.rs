//! Joins arrays end to end, or the two parts of one in the other order.

use pyp_ufuncs::{DType, Faults};

use crate::order::Axes;
use crate::{Array, Error, Input, Order, Result, Shape, assign};

/// The shape of what joining gives. Each array has the axis, if it has as many axes as the first.
pub fn joined_shape(arrays: &[Array], axis: usize) -> Result<Shape> {
    let mut shape = arrays[0].shape.clone();
    for (nth, array) in arrays.iter().enumerate().skip(1) {
        if array.ndim() != shape.len() {
            return Err(Error::Value(format!(
                "all the input arrays must have same number of dimensions, but the array at index 0 has {} \
                 dimension(s) and the array at index {nth} has {} dimension(s)",
                shape.len(),
                array.ndim()
            )));
        }
        if let Some(other) = (0..shape.len()).find(|&other| other != axis && array.shape[other] != shape[other]) {
            return Err(Error::Value(format!(
                "all the input array dimensions except for the concatenation axis must match exactly, but along \
                 dimension {other}, the array at index 0 has size {} and the array at index {nth} has size {}",
                shape[other], array.shape[other]
            )));
        }
        shape[axis] = shape[axis].saturating_add(array.shape[axis]);
    }
    Ok(shape)
}

/// Room for joined arrays, with its axes in the order on which they agree.
pub fn room_to_join(arrays: &[Array], shape: &[usize], dtype: DType) -> Result<Array> {
    Array::unfilled_along(shape, dtype, &common_axis_order(arrays, shape.len()))
}

/// `target` has the joined shape.
pub fn join_into(target: &Array, arrays: &[Array], axis: usize) -> Result<Faults> {
    let (mut start, mut faults) = (0, Faults::NONE);
    for array in arrays {
        faults |= assign(&target.sliced(axis, start, array.shape[axis], 1), Input::Array(array))?;
        start += array.shape[axis];
    }
    Ok(faults)
}

/// A copy in which the elements have moved on along an axis, with the last ones coming back at the start.
pub fn roll(array: &Array, axis: usize, shift: isize) -> Result<Array> {
    let len = array.shape[axis];
    let back = shift.checked_rem_euclid(len as isize).unwrap_or(0) as usize;
    let rolled = Array::unfilled_along(&array.shape, array.dtype, &array.axes_in(Order::K))?;
    join_into(&rolled, &[array.sliced(axis, len - back, back, 1), array.sliced(axis, 0, len - back, 1)], axis)?;
    Ok(rolled)
}

/// Outermost first. An axis moves outwards only if all arrays have it further out. Unlike in a loop's order, a stride
/// of zero has a vote.
fn common_axis_order(arrays: &[Array], ndim: usize) -> Axes {
    let mut axes = Axes::new();
    for axis in 0..ndim {
        let mut place = axis;
        for earlier in (0..axis).rev() {
            let other = axes[earlier];
            let voters = arrays.iter().filter(|array| array.shape[axis] != 1 && array.shape[other] != 1);
            let votes = voters.map(|array| array.strides[axis].unsigned_abs() > array.strides[other].unsigned_abs());
            match votes.reduce(|a, b| a && b) {
                Some(true) => place = earlier,
                Some(false) => break,
                None => {}
            }
        }
        axes.insert(place, axis);
    }
    axes
}
