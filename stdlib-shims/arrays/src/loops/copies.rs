//! Assignment, copies and casts.

use pyp_ufuncs::{DType, Faults, Kind, Scalar};

use super::kernel::{Kernel, Node, Source};
use super::pass::share;
use super::strided::{Nest, Strided, View};
use super::{Deferred, Input, SMALL, flat, run};
use crate::order::{Axes, loop_order};
use crate::walk::for_each_run;
use crate::{Array, Error, Order, Result, show_shape};

/// `target[...] = source`. It casts as `astype` does, and the two may overlap.
pub fn assign(target: &Array, source: Input<'_>) -> Result<Faults> {
    assign_to(target, source, None)
}

/// Assigns only where the mask, which is of booleans, is true.
pub fn assign_where(target: &Array, source: Input<'_>, mask: &Array) -> Result<Faults> {
    assign_to(target, source, Some(mask))
}

pub fn cast_scalar(value: Scalar, to: DType) -> (Scalar, Faults) {
    if value.dtype == to {
        return (value, Faults::NONE);
    }
    let kernel = Kernel::for_scalars(Node::cast(Source::Leaf(0), to), [value.dtype].into_iter());
    let (results, faults) = kernel.on_scalars(&[value]);
    (results[0], faults)
}

impl Array {
    pub fn copy(&self, order: Order) -> Result<Array> {
        Ok(self.astype(self.dtype, order)?.0)
    }

    /// Always gives a new array.
    pub fn astype(&self, dtype: DType, order: Order) -> Result<(Array, Faults)> {
        let is_flat = order != Order::F && (1..SMALL).contains(&self.size()) && self.is_c_contiguous();
        let result = if is_flat {
            self.unfilled_like(dtype)?
        } else {
            Array::unfilled_along(&self.shape, dtype, &self.axes_in(order))?
        };
        let faults = assign(&result, Input::Array(self))?;
        Ok((result, faults))
    }
}

fn assign_to(target: &Array, source: Input<'_>, mask: Option<&Array>) -> Result<Faults> {
    if !target.writable {
        return Err(Error::Value("assignment destination is read-only".into()));
    }
    if let Some(faults) = mask.is_none().then(|| assign_small(target, source)).flatten() {
        return Ok(faults);
    }
    check_fits("input array", source.shape(), &target.shape)?;
    mask.map_or(Ok(()), |mask| check_fits("where mask", &mask.shape, &target.shape))?;
    let (size, ndim) = (target.size(), target.ndim());
    if size == 0 {
        return Ok(Faults::NONE);
    }
    let order = loop_order(ndim, &[target], Order::K);
    let nest = Nest { shape: &target.shape, order: &order };
    match source {
        Input::Scalar(scalar) if mask.is_none() => {
            let ((scalar, faults), mut cell) = (cast_scalar(scalar, target.dtype), [0u64; 2]);
            // SAFETY: the cell holds any element.
            unsafe { scalar.write(cell.as_mut_ptr().cast()) };
            copy(
                View::to_write(target),
                View { address: cell.as_ptr() as usize, dtype: target.dtype, shape: &[], strides: &[] },
                nest,
            );
            return Ok(faults);
        }
        Input::Array(array)
            if mask.is_none()
                && array.dtype == target.dtype
                && Deferred::of(source, size).is_none()
                && !target.may_overlap_itself() =>
        {
            if !array.may_overlap(target) {
                copy(View::to_write(target), View::to_read(array), nest);
            } else if let (&[to], &[from]) = (&target.strides[..], &array.strides[..])
                && to != from
                && to.signum() * from.signum() == 1
                && array.shape == target.shape
            {
                copy_in_turn(target, array);
            } else if !array.coincides(target, ndim) {
                copy(View::to_write(target), View::to_read(&array.copy(Order::K)?), nest);
            }
        }
        _ => return run(&|sources| Node::cast(sources[0], target.dtype), &[source], &[target], mask, nest),
    }
    Ok(Faults::NONE)
}

/// The quick way, for few elements with no gaps.
fn assign_small(target: &Array, source: Input<'_>) -> Option<Faults> {
    let size = Some(target.size()).filter(|size| (1..SMALL).contains(size) && target.is_c_contiguous())?;
    match source {
        Input::Array(array) if !array.shape.iter().eq(&target.shape) || !array.is_c_contiguous() => None,
        Input::Array(array) if array.dtype == target.dtype => {
            // SAFETY: both are that many adjacent bytes, and this copy allows overlap.
            unsafe { target.to_write().copy_from(array.to_read(), size * target.dtype.size()) };
            Some(Faults::NONE)
        }
        _ if [source.dtype(), target.dtype].iter().any(|dtype| dtype.kind() == Kind::Complex) => None,
        _ => flat::run(Node::cast(Source::Leaf(0), target.dtype), &[source], target, false),
    }
}

/// A source may have more axes, of length 1.
fn check_fits(what: &str, mut from: &[usize], to: &[usize]) -> Result<()> {
    while from.len() > to.len() && from[0] == 1 {
        from = &from[1..];
    }
    if from.len() <= to.len() && from.iter().rev().zip(to.iter().rev()).all(|(from, to)| from == to || *from == 1) {
        return Ok(());
    }
    let (from, to) = (show_shape(from), show_shape(to));
    Err(Error::Value(format!("could not broadcast {what} from shape {from} into shape {to}")))
}

/// For two overlapping lines that run the same way at different rates, NumPy makes no copy. It goes up through
/// memory, or down if the target starts inside the source, and so may read what it has just written.
fn copy_in_turn(target: &Array, source: &Array) {
    let (len, size) = (target.size(), target.dtype.size());
    let [target, source] =
        [target, source].map(|it| if it.strides[0] < 0 { it.sliced(0, len - 1, len, -1) } else { it.clone() });
    let (to, from) = (target.to_write(), source.to_read());
    let (to_step, from_step) = (target.strides[0] as usize, source.strides[0] as usize);
    let goes_down = (from as usize + 1..from as usize + len * from_step).contains(&(to as usize));
    for index in (0..len).map(|index| if goes_down { len - 1 - index } else { index }) {
        // SAFETY: both have this element, and this copy allows overlap.
        unsafe { to.add(index * to_step).copy_from(from.add(index * from_step), size) };
    }
}

/// For a target whose elements overlap, so that the last to be written wins. NumPy goes up through memory along each
/// axis, with the longest stride outermost. The others have its type or are booleans, and are apart from it.
pub(super) fn write_in_turn(target: &Array, source: &Array, mask: Option<&Array>) {
    let (ndim, size) = (target.ndim(), target.dtype.size());
    let mut axes: Axes = (0..ndim).collect();
    axes.sort_by_key(|&axis| std::cmp::Reverse(target.strides[axis].unsigned_abs()));
    let [(to, to_steps), (from, from_steps), (chosen, chosen_steps)] =
        [target, source, mask.unwrap_or(source)].map(|array| {
            let (mut first, mut steps) = (0, Vec::new());
            for &axis in &axes {
                let (step, is_reversed) = (array.step(axis, ndim), target.strides[axis] < 0);
                first += if is_reversed { step * (target.shape[axis] as isize - 1) } else { 0 };
                steps.push(if is_reversed { -step } else { step });
            }
            (first, steps)
        });
    let (to, from) = (target.to_write().wrapping_offset(to), source.to_read().wrapping_offset(from));
    let chosen = mask.map(|mask| mask.to_read().wrapping_offset(chosen));
    let shape: Vec<_> = axes.iter().map(|&axis| target.shape[axis]).collect();
    for_each_run(&shape, &[&to_steps, &from_steps, &chosen_steps], |starts, len, steps| {
        for index in 0..len as isize {
            let at = |operand: usize| starts[operand] + index * steps[operand];
            // SAFETY: these are the offsets of elements.
            unsafe {
                if chosen.is_none_or(|chosen| *chosen.offset(at(2)) != 0) {
                    to.offset(at(0)).copy_from(from.offset(at(1)), size);
                }
            }
        }
    });
}

/// The views have one type, and do not overlap.
fn copy(to: View<'_>, from: View<'_>, nest: Nest<'_>) {
    let spans = nest.spans(2, |operand, axis| [&to, &from][operand].step(axis, nest));
    let (to, from) = (Strided::along(to, nest, &spans), Strided::along(from, nest, &spans));
    // SAFETY: both views broadcast to the nest, and the ranges are disjoint.
    share(nest.size(), to.size.div_ceil(2), &|range| unsafe { to.copy_from(&from, range) });
}
