//! The quick way for a small call whose arrays have one shape and no gaps. Such calls fill inner loops, where
//! planning a nest would take longer than the arithmetic.

use std::mem::MaybeUninit;

use pyp_ufuncs::{DType, Faults, Kind};

use super::kernel::{Kernel, Node};
use super::pass::Room;
use super::{Input, SMALL};
use crate::Array;

/// The array that gives the call its shape, if the inputs allow it to go this way. None so small is ever deferred.
#[inline]
pub fn model<'a>(inputs: &[Input<'a>]) -> Option<&'a Array> {
    let model = inputs.iter().find_map(Input::array)?;
    let fits = |input: &Input<'_>| input.array().map_or(input.dtype().kind() != Kind::Complex, |it| is_like(it, model));
    ((1..SMALL).contains(&model.size()) && inputs.iter().all(fits)).then_some(model)
}

#[inline]
pub fn is_like(array: &Array, model: &Array) -> bool {
    array.shape.iter().eq(&model.shape) && array.dtype.kind() != Kind::Complex && array.is_c_contiguous()
}

/// The inputs must have a model, and `out` must be like that. Declines if overlap calls for more room than there is.
#[inline]
pub fn run(node: Node, inputs: &[Input<'_>], out: &Array, is_new: bool) -> Option<Faults> {
    let (mut leaves, mut cells, mut columns) = ([(DType::Bool, false); 3], [0u64; 3], [0; 4]);
    let (len, target) = (out.size(), out.to_write());
    for (index, (input, cell)) in inputs.iter().zip(&mut cells).enumerate() {
        leaves[index] = (input.dtype(), input.array().is_none());
        columns[index] = match input {
            Input::Array(array) => array.to_read() as usize,
            Input::Scalar(scalar) => {
                let cell = std::ptr::from_mut(cell);
                // SAFETY: a word holds any real element.
                unsafe { scalar.write(cell.cast()) };
                cell as usize
            }
        };
    }
    let (mut room, bytes) = (MaybeUninit::<Room>::uninit(), len * out.dtype.size());
    let is_staged = !is_new && inputs.iter().filter_map(Input::array).any(|array| array.may_overlap(out));
    if is_staged && bytes > size_of::<Room>() {
        return None;
    }
    columns[inputs.len()] = if is_staged { room.as_mut_ptr() as usize } else { target as usize };
    let (kernel, mut held) = (Kernel::single(node, &leaves[..inputs.len()], &[out.dtype]), 0);
    kernel.evaluator.warm(len);
    // SAFETY: each array has `len` adjacent elements, and the results go where no input is.
    unsafe {
        kernel.evaluator.run(len, &columns[..=inputs.len()], &mut held);
        if is_staged {
            target.copy_from_nonoverlapping(room.as_ptr().cast(), bytes);
        }
    }
    Some(kernel.faults(held, 0))
}
