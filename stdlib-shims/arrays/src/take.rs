//! New arrays in C order, from chosen parts of others: `take`, `repeat` and `choose`.

use pyp_ufuncs::DType;
use smallvec::SmallVec;

use crate::places::scaled_positions;
use crate::transfer::Block;
use crate::{Array, Error, MAX_AXES, Result, Stray, show_shape, with_room};

/// The axes of `positions` take the place of `axis`.
pub fn take(array: &Array, positions: &Array, axis: usize, stray: Stray) -> Result<Array> {
    let others_exist = array.shape.iter().enumerate().all(|(other, &len)| other == axis || len > 0);
    if array.shape[axis] == 0 && !positions.is_empty() && (others_exist || stray != Stray::Raise) {
        if !others_exist {
            return gather_along(array, axis, &[], &positions.shape);
        }
        return Err(Error::Index("cannot do a non-empty take from an empty axes.".into()));
    }
    // With nothing outside the axis, NumPy never looks at the positions.
    let offsets = if array.shape[..axis].contains(&0) {
        Vec::new()
    } else {
        scaled_positions(positions, array.shape[axis], array.strides[axis], axis, stray)?
    };
    gather_along(array, axis, &offsets, &positions.shape)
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
    let mut offsets = with_room(total)?;
    for (position, &count) in (0..len as isize).zip(counts.iter().cycle()).take(if total > 0 { len } else { 0 }) {
        offsets.extend(std::iter::repeat_n(position * array.strides[axis], count as usize));
    }
    gather_along(array, axis, &offsets, &[total])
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
    let (block, mut to) = (Block::element(result.dtype.size()), result.to_write());
    for (position, nth) in chosen.into_iter().enumerate() {
        // SAFETY: the choice and the result both have an element at this position.
        to = unsafe { block.gather(starts[nth as usize], &[choices[nth as usize].flat_offset(position)], to) };
    }
    Ok(result)
}

/// `offsets` are of positions along the axis, as many as `picked_shape` holds, unless the result is empty.
fn gather_along(array: &Array, axis: usize, offsets: &[isize], picked_shape: &[usize]) -> Result<Array> {
    let shape = [&array.shape[..axis], picked_shape, &array.shape[axis + 1..]].concat();
    if shape.len() > MAX_AXES {
        return Err(Error::Value(format!("number of dimensions must be within [0, {MAX_AXES}]")));
    }
    let result = Array::unfilled(&shape, array.dtype)?;
    if result.is_empty() {
        return Ok(result);
    }
    assert_eq!(offsets.len(), picked_shape.iter().product::<usize>());
    let part = |axes: std::ops::Range<usize>| array.permuted(&axes.collect::<SmallVec<[usize; 4]>>());
    let block = Block::by_run(&part(axis + 1..array.ndim()))?;
    let (from, mut to) = (array.to_read(), result.to_write());
    for start in part(0..axis).element_offsets()? {
        // SAFETY: the three offsets add up to that of an element, and the result has room for each in this order.
        to = unsafe { block.gather(from.wrapping_offset(start), offsets, to) };
    }
    Ok(result)
}
