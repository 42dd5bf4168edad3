//! What a subscript selects.
//!
//! Integers, slices, new axes and the ellipsis give a view. Arrays of integers or bools pick [`Places`] in that view.

use pyp_ufuncs::DType;
use smallvec::SmallVec;

use crate::nonzero::true_offsets;
use crate::places::{Pick, Picked};
use crate::{Array, Error, MAX_AXES, Places, Result, Shape, Strides};

pub enum Index {
    At(isize),
    /// The step is neither 0 nor `isize::MIN`.
    Slice {
        start: Option<isize>,
        stop: Option<isize>,
        step: isize,
    },
    NewAxis,
    Ellipsis,
    /// Of integers or bools.
    Array(Box<Array>),
}

pub enum Selection {
    View(Array),
    Places(Box<Places>),
}

pub fn select(array: &Array, indices: &[Index]) -> Result<Selection> {
    let untouched = untouched_axes(array, indices)?;
    let (mut shape, mut strides) = (Shape::new(), Strides::new());
    let (mut axis, mut offset) = (0, 0isize);
    let mut picks: SmallVec<[Pick; 2]> = SmallVec::new();
    // The picked axes go where the first stood, unless something else comes between two of them.
    let (mut position, mut last_pick) = (0, None);
    for (nth, index) in indices.iter().enumerate() {
        if matches!(index, Index::At(_) | Index::Array(_)) {
            match last_pick.replace(nth) {
                None => position = shape.len(),
                Some(last) if last + 1 != nth => position = 0,
                Some(_) => {}
            }
        }
        match *index {
            Index::At(at) => offset += check_position(at, array.shape[axis], axis)? as isize * array.strides[axis],
            Index::Slice { start, stop, step } => {
                let (start, len) = resolve_slice(start, stop, step, array.shape[axis]);
                offset += start as isize * array.strides[axis];
                shape.push(len);
                strides.push(array.strides[axis].wrapping_mul(if len == 0 { 1 } else { step }));
            }
            Index::NewAxis => {
                shape.push(1);
                strides.push(0);
            }
            Index::Ellipsis => {
                shape.extend_from_slice(&array.shape[axis..axis + untouched]);
                strides.extend_from_slice(&array.strides[axis..axis + untouched]);
                axis += untouched;
            }
            Index::Array(ref chooser) => picks.push(pick(array, axis, chooser)?),
        }
        axis += index.axes_used();
    }
    shape.extend_from_slice(&array.shape[axis..]);
    strides.extend_from_slice(&array.strides[axis..]);

    let ndim = shape.len() + picks.iter().map(|pick| pick.shape.len()).max().unwrap_or(0);
    if ndim > MAX_AXES {
        let limit = format!("number of dimensions must be within [0, {MAX_AXES}]");
        return Err(Error::Index(format!("{limit}, indexing result would have {ndim}")));
    }
    let mut view = array.laid_out(shape, strides);
    if !array.is_empty() {
        view.advance(offset);
    }
    if picks.is_empty() {
        return Ok(Selection::View(view));
    }
    Ok(Selection::Places(Box::new(Places::combine(view, picks.into_vec(), position)?)))
}

/// Counts a negative position from the end.
#[inline]
pub fn check_position(position: isize, len: usize, axis: usize) -> Result<usize> {
    let from_start = if position < 0 { position + len as isize } else { position } as usize;
    if from_start < len { Ok(from_start) } else { Err(out_of_bounds(position, len, axis)) }
}

#[cold]
pub(crate) fn out_of_bounds(position: isize, len: usize, axis: usize) -> Error {
    Error::Index(format!("index {position} is out of bounds for axis {axis} with size {len}"))
}

/// The first position and the number of them. An empty slice starts at 0.
pub fn resolve_slice(start: Option<isize>, stop: Option<isize>, step: isize, len: usize) -> (usize, usize) {
    let len = len as isize;
    let (low, high) = if step > 0 { (0, len) } else { (-1, len - 1) };
    let clamp = |end: isize| (if end < 0 { end + len } else { end }).clamp(low, high);
    let (from, to) = if step > 0 { (low, high) } else { (high, low) };
    let (start, stop) = (start.map_or(from, clamp), stop.map_or(to, clamp));
    match (stop - start) * step.signum() {
        ..=0 => (0, 0),
        distance if step == 1 => (start as usize, distance as usize),
        distance => (start as usize, (distance as usize).div_ceil(step.unsigned_abs())),
    }
}

impl Index {
    fn axes_used(&self) -> usize {
        match self {
            Index::NewAxis | Index::Ellipsis => 0,
            Index::Array(mask) if mask.dtype == DType::Bool => mask.ndim(),
            _ => 1,
        }
    }
}

/// How many axes an ellipsis stands for.
fn untouched_axes(array: &Array, indices: &[Index]) -> Result<usize> {
    if indices.iter().filter(|index| matches!(index, Index::Ellipsis)).count() > 1 {
        return Err(Error::Index("an index can only have a single ellipsis ('...')".into()));
    }
    let (ndim, used) = (array.ndim(), indices.iter().map(Index::axes_used).sum());
    ndim.checked_sub(used).ok_or_else(|| {
        Error::Index(format!("too many indices for array: array is {ndim}-dimensional, but {used} were indexed"))
    })
}

fn pick(array: &Array, axis: usize, chooser: &Array) -> Result<Pick> {
    if chooser.dtype != DType::Bool {
        let (len, stride) = (array.shape[axis], array.strides[axis]);
        let picked = Picked::Positions { positions: chooser.clone(), axis, len, stride };
        return Ok(Pick { shape: chooser.shape.clone(), picked });
    }
    for (axis, &masked) in (axis..).zip(&chooser.shape) {
        let len = array.shape[axis];
        // NumPy lets an empty axis of a mask pass.
        if masked != len && masked != 0 {
            return Err(Error::Index(format!(
                "boolean index did not match indexed array along axis {axis}; size of axis is {len} but size of \
                 corresponding boolean axis is {masked}"
            )));
        }
    }
    let offsets = true_offsets(chooser, &array.strides[axis..axis + chooser.ndim()])?;
    Ok(Pick { shape: Shape::from_slice(&[offsets.len()]), picked: Picked::Offsets { offsets, axes: chooser.ndim() } })
}
