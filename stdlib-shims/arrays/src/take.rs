//! New arrays in C order, from chosen parts of others: `take`, `repeat` and `choose`.

use std::mem::MaybeUninit;
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};

use pyp_ufuncs::DType;
use smallvec::{SmallVec, smallvec};

use crate::places::{scale, scaled_positions};
use crate::transfer::Block;
use crate::{Array, Axes, Error, MAX_AXES, Result, Shape, Stray, for_each_part, show_shape, with_room};

/// The axes of `positions` take the place of `axis`.
pub fn take(array: &Array, positions: &Array, axis: usize, stray: Stray) -> Result<Array> {
    let (len, stride) = (array.shape[axis], array.strides[axis]);
    let others_exist = array.shape.iter().enumerate().all(|(other, &len)| other == axis || len > 0);
    if len == 0 && others_exist && !positions.is_empty() {
        return Err(Error::Index("cannot do a non-empty take from an empty axes.".into()));
    }
    // With nothing outside the axis, NumPy never looks at the positions.
    if !others_exist && len > 0 && !array.shape[..axis].contains(&0) {
        scaled_positions(positions, len, stride, axis, stray)?;
    }
    let packed = positions.packed(DType::Int64)?;
    let all = packed.as_slice();
    gather_along(array, axis, &packed.shape, &|first, room| {
        scale(&all[first..][..room.len()], len, stride, axis, stray, room)
    })
}

/// `counts` has one element, or one for each position along the axis.
pub fn repeat(array: &Array, counts: &Array, axis: usize) -> Result<Array> {
    let (counts, len) = (counts.astype(DType::Int64, crate::Order::C)?.0, array.shape[axis]);
    let counts = counts.as_slice::<isize>();
    let total = match *counts {
        [..0] if len > 0 => return Err(Error::Value("negative dimensions are not allowed".into())),
        [count] => len.checked_mul(count as usize),
        _ if counts.len() != len => {
            let (ours, theirs) = (show_shape(&[len]), show_shape(&[counts.len()]));
            return Err(Error::Value(format!("operands could not be broadcast together with shape {ours} {theirs}")));
        }
        _ if counts.iter().any(|&count| count < 0) => {
            return Err(Error::Value("repeats may not contain negative values.".into()));
        }
        _ => counts.iter().try_fold(0, |total: usize, &count| total.checked_add(count as usize)),
    };
    let total = total.ok_or_else(|| Error::Value("the repeated array would be too big".into()))?;
    let stride = array.strides[axis];
    if let [count] = *counts {
        return gather_along(array, axis, &[total], &|first, room| {
            let (mut offset, mut left) = (first as isize / count * stride, count - first as isize % count);
            for place in room {
                place.write(offset);
                (offset, left) = if left == 1 { (offset + stride, count) } else { (offset, left - 1) };
            }
            Ok(())
        });
    }
    let mut offsets = with_room(total)?;
    (0..)
        .zip(counts)
        .for_each(|(position, &count)| offsets.extend(std::iter::repeat_n(position * stride, count as usize)));
    gather_along(array, axis, &[total], &|first, room| {
        room.write_copy_of_slice(&offsets[first..][..room.len()]);
        Ok(())
    })
}

/// Each element comes from the choice that `selector` names there. All have one shape, and the choices one type.
pub fn choose(selector: &Array, choices: &[Array], stray: Stray) -> Result<Array> {
    assert!(choices.iter().all(|choice| choice.shape == selector.shape && choice.dtype == choices[0].dtype));
    let chosen = selector.packed(DType::Int64)?;
    if stray == Stray::Raise && chosen.as_slice::<i64>().iter().any(|&nth| nth as usize >= choices.len()) {
        return Err(Error::Value("invalid entry in choice array".into()));
    }
    let chosen = scaled_positions(&chosen, choices.len(), 1, 0, stray)?;
    let result = Array::unfilled(&selector.shape, choices[0].dtype)?;
    let starts: Vec<*const u8> = choices.iter().map(Array::to_read).collect();
    let (block, mut to) = (Block::of_bytes(result.dtype.size()), result.to_write());
    for (position, nth) in chosen.into_iter().enumerate() {
        // SAFETY: the choice and the result both have an element at this position.
        to = unsafe { block.gather(starts[nth as usize], &[choices[nth as usize].flat_offset(position)], to) };
    }
    Ok(result)
}

/// Fills all of its room with the offsets of positions along an axis, from the given one in C order on.
type Offsets<'a> = dyn Fn(usize, &mut [MaybeUninit<isize>]) -> Result<()> + Sync + 'a;

/// Offsets are worked out a few at a time, so that they stay in the cache.
fn gather_along(array: &Array, axis: usize, picked_shape: &[usize], offsets: &Offsets<'_>) -> Result<Array> {
    const BATCH: usize = 1024;
    const BYTES_WORTH_A_THREAD: usize = 1 << 18;
    let (outer, inner) = (&array.shape[..axis], &array.shape[axis + 1..]);
    let shape: Shape = outer.iter().chain(picked_shape).chain(inner).copied().collect();
    if shape.len() > MAX_AXES {
        return Err(Error::Value(format!("number of dimensions must be within [0, {MAX_AXES}]")));
    }
    let result = Array::unfilled(&shape, array.dtype)?;
    if result.is_empty() {
        return Ok(result);
    }
    let part = |axes: std::ops::Range<usize>| array.permuted(&axes.collect::<Axes>());
    let block = if inner.is_empty() {
        Block::of_bytes(array.dtype.size())
    } else {
        Block::by_run(&part(axis + 1..array.ndim()))?
    };
    let starts: SmallVec<[isize; 1]> = if axis == 0 { smallvec![0] } else { part(0..axis).element_offsets()?.into() };
    let (count, bytes) = (picked_shape.iter().product::<usize>(), inner.iter().product::<usize>() * array.dtype.size());
    let (from, to) = (array.to_read().expose_provenance(), result.to_write().expose_provenance());
    let copy = |picked: std::ops::Range<usize>| {
        let mut room = [MaybeUninit::uninit(); BATCH];
        for first in picked.clone().step_by(BATCH) {
            let room = &mut room[..BATCH.min(picked.end - first)];
            offsets(first, room)?;
            for (nth, &start) in starts.iter().enumerate() {
                let (from, to) = (from.wrapping_add_signed(start), to + (nth * count + first) * bytes);
                // SAFETY: the room has been filled. The three offsets add up to that of an element, and this stretch of
                // the result is for just these blocks.
                unsafe {
                    block.gather(with_exposed_provenance(from), room.assume_init_ref(), with_exposed_provenance_mut(to))
                };
            }
        }
        Ok(())
    };
    let share = BYTES_WORTH_A_THREAD.div_ceil(bytes * starts.len()).max(if axis == 0 { 1 } else { BATCH });
    if count <= share {
        return copy(0..count).map(|()| result);
    }
    let mut shares: Vec<_> = (0..count).step_by(share).map(|first| (first..count.min(first + share), Ok(()))).collect();
    for_each_part(shares.iter_mut().collect(), &|(picked, outcome)| *outcome = copy(picked.clone()));
    shares.into_iter().try_for_each(|(_, outcome)| outcome).map(|()| result)
}
