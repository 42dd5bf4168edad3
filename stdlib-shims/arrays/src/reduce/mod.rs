//! Reductions, with their arithmetic in NumPy's order, so that sums of floats agree to the bit.

mod extremes;
mod folder;
mod folding;
mod folds;
mod pairwise;
mod partial;
mod schedule;
mod stream;

use pyp_ufuncs::{DType, Faults, Scalar, Ufunc};

pub use extremes::arg_extreme;
pub use pairwise::pairwise_sum;
pub use partial::{accumulate, at, check_slice_starts, reduceat};

use crate::loops::{Nest, SMALL};
use crate::{Array, Axes, Error, Input, Order, Result, Shape, assign, cast_scalar, loop_order, show_shape};
use folder::{Cell, Folder};
use folding::Folding;
use folds::{Block, Freedom};
use schedule::Schedule;
use stream::with_stream;

#[derive(Clone, Copy)]
pub struct Reduction<'a> {
    pub ufunc: Ufunc,
    /// The loop takes two of this type, and gives one. The elements are cast to it.
    pub dtype: DType,
    /// Distinct, and within the array's.
    pub axes: &'a [usize],
    pub keepdims: bool,
    pub initial: Initial,
    /// Booleans, which say which elements count.
    pub mask: Option<&'a Array>,
    pub out: Option<&'a Array>,
}

/// What each total starts as.
#[derive(Clone, Copy)]
pub enum Initial {
    /// The ufunc's, if it has one, and otherwise nothing.
    Identity,
    /// So the first element.
    Nothing,
    Value(Scalar),
}

impl<'a> Reduction<'a> {
    pub fn new(ufunc: Ufunc, dtype: DType, axes: &'a [usize]) -> Self {
        Self { ufunc, dtype, axes, keepdims: false, initial: Initial::Identity, mask: None, out: None }
    }
}

/// Reducing all axes gives an array that has none.
pub fn reduce(array: &Array, reduction: &Reduction<'_>) -> Result<(Array, Faults)> {
    let Reduction { ufunc, dtype, axes, .. } = *reduction;
    let refuse = |why: String| Err(Error::Value(why));
    if axes.len() > 1 && !ufunc.is_reorderable() {
        return refuse(format!(
            "reduction operation '{ufunc}' is not reorderable, so at most one axis may be specified"
        ));
    }
    let initial = match reduction.initial {
        Initial::Identity => ufunc.identity(),
        Initial::Nothing => None,
        Initial::Value(value) => Some(value),
    };
    if let Some(total) = quickly(array, reduction, initial) {
        return Ok((Array::from_scalar(total.0)?, total.1));
    }
    let is_reduced = |axis: usize| axes.contains(&axis);
    let kept: Axes = (0..array.ndim()).filter(|&axis| reduction.keepdims || !is_reduced(axis)).collect();
    let shape: Shape = (0..array.ndim()).map(|axis| if is_reduced(axis) { 1 } else { array.shape[axis] }).collect();
    reduction.out.map_or(Ok(()), |out| check_out(out, &kept.iter().map(|&axis| shape[axis]).collect(), reduction))?;
    let mask = reduction.mask.map(|mask| broadcast_mask(mask, array)).transpose()?;
    if initial.is_none() && mask.is_some() {
        return refuse(format!(
            "reduction operation '{ufunc}' does not have an identity, so to use a where mask one has to specify 'initial'"
        ));
    }
    if initial.is_none() && axes.iter().any(|&axis| array.shape[axis] == 0) {
        return refuse(format!("zero-size array to reduction operation {ufunc} which has no identity"));
    }

    let operands = &[array, mask.as_ref().unwrap_or(array)][..1 + usize::from(mask.is_some())];
    let order = loop_order(array.ndim(), operands, Order::K);
    let (nest, folder) = (Nest { shape: &array.shape, order: &order }, Folder::new(ufunc, dtype));
    let initial = initial.map(|value| cast_scalar(cast_scalar(value, dtype).0, folder.dtype).0);
    let initial = initial.or(folder.neutral.filter(|_| folder.freedom == Freedom::Anywhere));
    let mut totals = Array::unfilled_along(&shape, folder.dtype, &order)?;
    let mut faults = initial.map_or(Ok(Faults::NONE), |value| assign(&totals, Input::Scalar(value)))?;
    if !array.is_empty() {
        let schedule = &Schedule::new(nest, is_reduced, operands, array.dtype != dtype);
        let folding =
            Folding { folder: &folder, schedule, totals: totals.to_write() as usize, is_fresh: initial.is_none() };
        let mask = mask.as_ref().map(|mask| mask.permuted(&order).copy(Order::C)).transpose()?;
        // SAFETY: the totals are laid out in the nest's order, as the schedule expects, and so is the mask.
        faults = with_stream(array, nest, [dtype, folder.dtype], |stream| unsafe {
            match &mask {
                None => folding.run(stream),
                Some(mask) => {
                    let mask = std::slice::from_raw_parts(mask.to_read(), mask.size());
                    stream.with_reader(|reader| folding.run_where(reader, mask));
                }
            }
        })?;
    }
    totals.strides = kept.iter().map(|&axis| totals.strides[axis]).collect();
    totals.shape = kept.iter().map(|&axis| shape[axis]).collect();
    let totals = if totals.dtype == dtype { totals } else { totals.astype(dtype, Order::K)?.0 };
    let Some(out) = reduction.out else { return Ok((totals, faults)) };
    faults |= assign(out, Input::Array(&totals))?;
    Ok((out.clone(), faults))
}

/// The total of a few adjacent elements, which need no schedule.
fn quickly(array: &Array, reduction: &Reduction<'_>, initial: Option<Scalar>) -> Option<(Scalar, Faults)> {
    let (dtype, len) = (array.dtype, array.size());
    let is_plain =
        reduction.mask.is_none() && reduction.out.is_none() && !reduction.keepdims && reduction.dtype == dtype;
    if !is_plain || reduction.axes.len() < array.ndim() || !(1..SMALL).contains(&len) || !array.is_c_contiguous() {
        return None;
    }
    let (folder, data, mut total) = (Folder::new(reduction.ufunc, dtype), array.to_read() as usize, Cell::default());
    let initial = initial
        .map(|value| cast_scalar(value, dtype).0)
        .or(folder.neutral.filter(|_| folder.freedom == Freedom::Anywhere));
    let initial = initial.filter(|_| folder.dtype == dtype && data.is_multiple_of(dtype.part().size()))?;
    let totals = total.as_mut_ptr().cast::<u8>();
    // SAFETY: the elements are adjacent, aligned and of the folder's type, and the cell holds one more.
    unsafe {
        initial.write(totals);
        let faults = folder.along(Block { totals: totals as usize, data, rows: 1, len });
        Some((Scalar::read(dtype, totals), faults))
    }
}

fn check_out(out: &Array, shape: &Shape, reduction: &Reduction<'_>) -> Result<()> {
    let (ufunc, found, expected) = (reduction.ufunc, out.ndim(), shape.len());
    Err(Error::Value(if found != expected {
        let note = if reduction.keepdims { " (must match the operand's when keepdims=True)" } else { "" };
        format!(
            "output parameter for reduction operation {ufunc} has the wrong number of dimensions: Found {found} but \
             expected {expected}{note}"
        )
    } else if !out.writable {
        "output array is read-only".into()
    } else if out.shape != *shape {
        let (found, expected) = (show_shape(&out.shape), show_shape(shape));
        format!("output parameter for reduction operation {ufunc} has shape {found}, but the result has {expected}")
    } else {
        return Ok(());
    }))
}

fn broadcast_mask(mask: &Array, array: &Array) -> Result<Array> {
    mask.broadcast_to(&array.shape).map_err(|_| {
        let (own, other) = (show_shape(&array.shape), show_shape(&mask.shape));
        Error::Value(if mask.ndim() > array.ndim() {
            "input operand has more dimensions than allowed by the axis remapping".into()
        } else {
            format!(
                "operands could not be broadcast together with remapped shapes [original->remapped]: {own} {other} "
            )
        })
    })
}
