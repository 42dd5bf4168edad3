//! Finds the elements that are true.

use pyp_ufuncs::DType;

use crate::{Array, Order, Result, Strides, for_each_run, with_room};

pub fn count_nonzero(array: &Array) -> Result<usize> {
    let mask = as_mask(array)?;
    let mask = mask.permuted(&mask.axes_in(Order::K));
    let (start, mut count) = (mask.to_read(), 0);
    for_each_run(&mask.shape, &[&mask.strides], |starts: &[isize], len: usize, steps: &[isize]| {
        let run = start.wrapping_offset(starts[0]);
        // SAFETY: a run is made of elements of the mask.
        count += unsafe {
            match steps[0] {
                0 => len * usize::from(*run != 0),
                1 => count_bytes(std::slice::from_raw_parts(run, len)),
                step => (0..len as isize).filter(|at| *run.offset(at * step) != 0).count(),
            }
        };
    });
    Ok(count)
}

/// For each axis, the positions along it of the true elements, in C order.
pub fn nonzero(array: &Array) -> Result<Vec<Array>> {
    let mask = as_mask(array)?;
    let along = |axis| {
        let strides: Strides = (0..mask.ndim()).map(|other| isize::from(other == axis)).collect();
        let positions = true_offsets(&mask, &strides)?;
        Array::from_slice(&[positions.len()], DType::Int64, &positions)
    };
    (0..mask.ndim()).map(along).collect()
}

/// Where the true elements would be, in C order, in an array of the mask's shape that had these strides.
pub(crate) fn true_offsets(mask: &Array, strides: &[isize]) -> Result<Vec<isize>> {
    const GROUP: usize = 8;
    assert_eq!(mask.dtype, DType::Bool);
    let count = count_nonzero(mask)?;
    let mut offsets: Vec<isize> = with_room(count + GROUP)?;
    let (start, out, mut found) = (mask.to_read(), offsets.as_mut_ptr(), 0);
    for_each_run(&mask.shape, &[&mask.strides, strides], |starts: &[isize], len: usize, steps: &[isize]| {
        let (run, first, mask_step, step) = (start.wrapping_offset(starts[0]), starts[1], steps[0], steps[1]);
        let mut next = found;
        for group in (0..len).step_by(GROUP) {
            let is_whole = mask_step == 1 && group + GROUP <= len;
            // SAFETY: the bytes read are elements of the mask. A group writes to at most `GROUP` places from `next`,
            // which is kept within `count` even if another thread changes the mask.
            unsafe {
                // Every offset is written, and only the true ones are kept, since a branch would be mispredicted.
                let mut note = |at: usize, byte: u8| {
                    *out.add(next) = first + (group + at) as isize * step;
                    next += usize::from(byte != 0);
                };
                if is_whole {
                    let bytes = run.add(group).cast::<[u8; GROUP]>().read();
                    if bytes != [0; GROUP] {
                        (0..GROUP).for_each(|at| note(at, bytes[at]));
                    }
                } else {
                    (0..GROUP.min(len - group)).for_each(|at| note(at, *run.offset((group + at) as isize * mask_step)));
                }
            }
            next = next.min(count);
        }
        found = next;
    });
    // SAFETY: that many have been written.
    unsafe { offsets.set_len(found) };
    Ok(offsets)
}

fn as_mask(array: &Array) -> Result<Array> {
    if array.dtype == DType::Bool { Ok(array.clone()) } else { Ok(array.astype(DType::Bool, Order::K)?.0) }
}

fn count_bytes(bytes: &[u8]) -> usize {
    // A sum that stays in a byte gets the widest vectors.
    bytes.chunks(128).map(|chunk| usize::from(chunk.iter().map(|&byte| u8::from(byte != 0)).sum::<u8>())).sum()
}
