//! Reductions that give many results along an axis: running totals, totals of slices, and updates at indexes.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use pyp_ufuncs::{DType, Faults, Scalar, Signature, Ufunc};

use super::folder::Folder;
use super::folding::segment;
use super::folds::{Block, Updates};
use super::stream::with_stream;
use crate::loops::{Kernel, Nest, Node, share};
use crate::{Array, Axes, Error, Input, Order, Result, assign, cast_scalar, loop_order};

/// The running totals along an axis.
pub fn accumulate(array: &Array, ufunc: Ufunc, dtype: DType, axis: usize) -> Result<(Array, Faults)> {
    let folder = if dtype == DType::Float16 { Folder::general(ufunc, dtype) } else { Folder::new(ufunc, dtype) };
    let order = loop_order(array.ndim(), &[array], Order::K);
    let totals = Array::unfilled_along(&array.shape, dtype, &order)?;
    let faults = AtomicU8::new(assign(&totals, Input::Array(array))?.0);
    if totals.is_empty() {
        return Ok((totals, Faults::NONE));
    }
    let totals = if folder.dtype == dtype { totals } else { totals.astype(folder.dtype, Order::K)?.0 };
    let (rows, size, start) = (array.shape[axis], folder.dtype.size(), totals.to_write() as usize);
    let len: usize = order.iter().rev().take_while(|&&inner| inner != axis).map(|&inner| array.shape[inner]).product();
    share(totals.size() / (rows * len), 8 * rows * len, &|blocks| {
        // SAFETY: the totals have no gaps, so they are blocks of this shape.
        let scan =
            |block| unsafe { folder.scan(Block { totals: 0, data: start + block * rows * len * size, rows, len }) };
        faults.fetch_or(blocks.map(scan).fold(0, |all, faults| all | faults.0), Relaxed);
    });
    let totals = if folder.dtype == dtype { totals } else { totals.astype(dtype, Order::K)?.0 };
    Ok((totals, Faults(faults.into_inner())))
}

/// The total from each index up to the next, or to the end. Where the next is not greater, it is just one element.
pub fn reduceat(array: &Array, ufunc: Ufunc, dtype: DType, indices: &[i64], axis: usize) -> Result<(Array, Faults)> {
    let len = array.shape[axis];
    check_slice_starts(ufunc, indices, len)?;
    let (folder, mut shape) = (Folder::new(ufunc, dtype), array.shape.clone());
    shape[axis] = indices.len();
    let order: Axes = (0..array.ndim()).filter(|&other| other != axis).chain([axis]).collect();
    let totals = Array::unfilled_along(&shape, folder.dtype, &order)?;
    let result = Array::unfilled(&shape, dtype)?;
    if result.is_empty() {
        return Ok((result, Faults::NONE));
    }
    let (first, size) = (totals.to_write() as usize, folder.dtype.size());
    // Some elements are read twice and some never, so a deferred array is computed first.
    array.to_read();
    let faults = with_stream(array, Nest { shape: &array.shape, order: &order }, [dtype, folder.dtype], |stream| {
        stream.with_reader(|reader| {
            for number in 0..totals.size() {
                let (row, place, total) = (number / indices.len(), number % indices.len(), first + number * size);
                let (start, end) = (indices[place] as usize, indices.get(place + 1).map_or(len, |&end| end as usize));
                // SAFETY: the indexes have been checked, and the totals are in the stream's order.
                unsafe {
                    (total as *mut u8).copy_from_nonoverlapping(reader.read(row * len + start, 1) as *const u8, size);
                    segment(&folder, reader, total, row * len + start + 1, end.saturating_sub(start + 1));
                }
            }
        });
    })?;
    assign(&result, Input::Array(&totals))?;
    Ok((result, faults))
}

pub fn check_slice_starts(ufunc: Ufunc, indices: &[i64], len: usize) -> Result<()> {
    if let Some(index) = indices.iter().find(|&&index| index < 0 || index as usize >= len) {
        return Err(Error::Index(format!("index {index} out-of-bounds in {ufunc}.reduceat [0, {len})")));
    }
    Ok(())
}

/// Applies the ufunc in place to the element at each offset in turn, so one that comes twice is updated twice.
/// `values` are its second operands: one for each offset, in C order, or one for all.
pub fn at(
    array: &Array,
    ufunc: Ufunc,
    signature: &Signature,
    offsets: &[isize],
    values: Option<&Array>,
) -> Result<Faults> {
    if !array.writable {
        return Err(Error::Value("ufunc.at: output array is read-only".into()));
    }
    let (dtype, last) = (array.dtype, signature.inputs[ufunc.nin() - 1]);
    let (values, faults) = values.map(|it| it.astype(last, Order::C)).transpose()?.unzip();
    let (mut faults, count) = (faults.unwrap_or_default(), values.as_ref().map_or(1, Array::size));
    assert!(count == 1 || count == offsets.len());
    let (first, step) =
        (values.as_ref().map_or(0, |it| it.to_read() as usize), if count == 1 { 0 } else { last.size() });
    let node = Node::on_leaves(ufunc, signature);
    let kernel = Kernel::for_scalars(node, [dtype, last].into_iter().take(ufunc.nin()));
    let is_plain = *signature.inputs == [dtype; 2] && *signature.outputs == [dtype] && values.is_some();
    let inside = -(array.offset as isize)..=array.buffer.size() as isize - (array.offset + dtype.size()) as isize;
    assert!(offsets.iter().fold(true, |all, offset| all & inside.contains(offset)));
    let updates = Updates { totals: array.to_write() as usize, offsets, data: first, step };
    // SAFETY: the elements are inside the buffer, and the values are a copy that has one for each.
    unsafe {
        if let Some(raised) = is_plain.then(|| Folder::new(ufunc, dtype).update(dtype, &updates)).flatten() {
            return Ok(Faults(faults.0 | raised.0));
        }
        for (index, &offset) in offsets.iter().enumerate() {
            let total = updates.totals.wrapping_add_signed(offset) as *mut u8;
            let old = Scalar::read(dtype, total);
            let value = if values.is_some() { Scalar::read(last, (first + index * step) as *const u8) } else { old };
            let ([result, _], raised) = kernel.on_scalars(&[old, value][..ufunc.nin()]);
            let (new, lost) = cast_scalar(result, dtype);
            new.write(total);
            faults |= Faults(raised.0 | lost.0);
        }
    }
    Ok(faults)
}
