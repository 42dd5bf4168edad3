//! The elements that arrays in a subscript pick, to read or to write.
//!
//! All positions are checked and turned into offsets first, so a bad one leaves the array as it was.

use std::mem::MaybeUninit;

use pyp_ufuncs::{DType, Scalar};
use smallvec::SmallVec;

use crate::index::out_of_bounds;
use crate::order::{Axes, loop_order};
use crate::transfer::Block;
use crate::{Array, Error, Order, Result, Shape, broadcast_shapes, for_each_run, show_shape, vectorised, with_room};

/// A block of elements at each of several offsets.
pub struct Places {
    /// The axes that nothing picks along. Its elements exist only once it is moved by one of the offsets.
    block: Array,
    /// In bytes, in C order of `picked_shape`.
    offsets: Vec<isize>,
    picked_shape: Shape,
    /// Where the picked axes go among those of the block.
    position: usize,
    /// The order in memory of a result's picked axes, if it is not C.
    picked_order: Option<Axes>,
}

/// One array of a subscript.
pub(crate) struct Pick {
    pub shape: Shape,
    pub picked: Picked,
}

pub(crate) enum Picked {
    Positions {
        positions: Array,
        axis: usize,
        len: usize,
        stride: isize,
    },
    /// Of a mask over this many axes.
    Offsets {
        offsets: Vec<isize>,
        axes: usize,
    },
}

/// What becomes of a position that is out of bounds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stray {
    Raise,
    Wrap,
    Clip,
}

impl Places {
    /// Elements by their position in C order.
    pub fn flat(array: &Array, positions: &Array, stray: Stray) -> Result<Self> {
        let step = if let [step] = *array.strides {
            Some(step)
        } else {
            array.reshaped_view(&[array.size()]).map(|line| line.strides[0])
        };
        let offsets = match step {
            Some(step) => scaled_positions(positions, array.size(), step, 0, stray)?,
            None => {
                let positions = scaled_positions(positions, array.size(), 1, 0, stray)?;
                positions.into_iter().map(|position| array.flat_offset(position as usize)).collect()
            }
        };
        let (block, picked_shape) = (array.permuted(&[]), positions.shape.clone());
        Ok(Self { block, offsets, picked_shape, position: 0, picked_order: None })
    }

    pub(crate) fn combine(block: Array, mut picks: Vec<Pick>, position: usize) -> Result<Self> {
        let shapes: SmallVec<[&[usize]; 4]> = picks.iter().map(|pick| &*pick.shape).collect();
        let picked_shape = broadcast_shapes(&shapes).map_err(|_| mismatch(&picks))?;
        drop(shapes);
        let picked_order = (picked_shape.len() > 1 && block.size() == 1).then(|| order_of(&picks, &picked_shape));
        let offsets = if picked_shape.contains(&0) {
            Vec::new()
        } else if picks.len() == 1 {
            picks.remove(0).into_offsets()?
        } else {
            sum_offsets(picks, &picked_shape)?
        };
        Ok(Self { block, offsets, picked_shape, position, picked_order })
    }

    /// That of what is read.
    pub fn shape(&self) -> Shape {
        let mut shape = self.block.shape.clone();
        shape.insert_from_slice(self.position, &self.picked_shape);
        shape
    }

    /// A new array, laid out as NumPy's: the picked axes outermost, and the rest in the order that they had.
    pub fn read(&self) -> Result<Array> {
        let block_axes = self.block.axes_in(Order::K);
        let result = Array::unfilled_along(&self.shape(), self.block.dtype, &self.axes(None, &block_axes))?;
        if !result.is_empty() {
            let block = Block::by_run(&self.block.permuted(&block_axes))?;
            // SAFETY: every offset has been checked, and the new array has one block for each, in this order.
            unsafe { block.gather(self.block.to_read(), &self.offsets, result.to_write()) };
        }
        match &self.picked_order {
            Some(order) if !order.is_sorted() => {
                let axes = self.axes(Some(order), &block_axes);
                Ok(result.permuted(&axes).copy(Order::C)?.permuted(&inverse(&axes)))
            }
            _ => Ok(result),
        }
    }

    /// Broadcasts `values`, which have the array's type. The array must be writable.
    pub fn write(&self, values: &Array) -> Result<()> {
        assert!(self.block.writable && values.dtype == self.block.dtype);
        let shape = self.shape();
        let extra = values.shape.iter().take(values.ndim().saturating_sub(shape.len())).take_while(|&&len| len == 1);
        let kept: Axes = (extra.count()..values.ndim()).collect();
        let spread = values.permuted(&kept).broadcast_to(&shape).map_err(|_| {
            let (from, to) = (show_shape(&values.shape), show_shape(&shape));
            let to = format!("indexing result of shape {to}");
            Error::Value(format!("shape mismatch: value array of shape {from} could not be broadcast to {to}"))
        })?;
        if spread.is_empty() {
            return Ok(());
        } else if let Some(value) = values.first().filter(|_| values.size() == 1) {
            return self.fill(value);
        }
        let block_axes = self.block.axes_in(Order::K);
        let block = Block::by_run(&self.block.permuted(&block_axes))?;
        let mut source = spread.permuted(&self.axes(None, &block_axes));
        if !source.is_c_contiguous() || source.may_overlap(&self.block.whole_buffer()) {
            source = source.copy(Order::C)?;
        }
        let to = self.block.to_write();
        // SAFETY: every offset has been checked. `source` is packed in the same order, and lies elsewhere.
        unsafe { block.scatter(to, &self.offsets, source.to_read(), false) };
        Ok(())
    }

    /// As `write`, with one value.
    pub fn fill(&self, value: Scalar) -> Result<()> {
        assert!(self.block.writable && value.dtype == self.block.dtype);
        let block = match self.block.ndim() {
            0 => Block::of_bytes(value.dtype.size()),
            _ => Block::by_element(&self.block.in_reading_order(Order::K))?,
        };
        let mut bytes = [0; 16];
        // SAFETY: no element is larger than `bytes`, and every offset has been checked.
        unsafe {
            value.write(bytes.as_mut_ptr());
            block.scatter(self.block.to_write(), &self.offsets, bytes.as_ptr(), true);
        }
        Ok(())
    }

    /// As `write`, but goes through `values` in C order, over and over.
    pub fn write_cyclically(&self, values: &Array) -> Result<()> {
        assert!(self.block.writable && values.dtype == self.block.dtype && self.block.ndim() == 0);
        if values.size() <= 1 {
            return values.first().map_or(Ok(()), |value| self.fill(value));
        }
        let (source, block) = (values.copy(Order::C)?, Block::of_bytes(values.dtype.size()));
        let (to, from) = (self.block.to_write(), source.to_read());
        for offsets in self.offsets.chunks(source.size()) {
            // SAFETY: every offset has been checked, and the copy has an element for each of these.
            unsafe { block.scatter(to, offsets, from, false) };
        }
        Ok(())
    }

    /// Where each element is, in C order of `shape`, in bytes from the first element of `array`.
    pub fn offsets_in(&self, array: &Array) -> Result<Vec<isize>> {
        let (before, after): (Axes, Axes) = (0..self.block.ndim()).partition(|&axis| axis < self.position);
        let (outer, inner) = (self.block.permuted(&before), self.block.permuted(&after).element_offsets()?);
        let first = self.block.offset as isize - array.offset as isize;
        let mut all = with_room(self.block.size().saturating_mul(self.offsets.len()))?;
        for start in outer.element_offsets()? {
            all.extend(self.offsets.iter().flat_map(|place| inner.iter().map(move |at| first + start + place + at)));
        }
        Ok(all)
    }

    /// The axes of `shape`: the picked ones and then the block's, each in the given order.
    fn axes(&self, picked_order: Option<&Axes>, block_axes: &[usize]) -> Axes {
        let (first, count) = (self.position, self.picked_shape.len());
        let picked = (0..count).map(|nth| first + picked_order.map_or(nth, |order| order[nth]));
        picked.chain(block_axes.iter().map(|&axis| if axis < first { axis } else { axis + count })).collect()
    }
}

/// Each position in C order, made to lie in `0..len`, times `stride`. `axis` is for the message.
pub(crate) fn scaled_positions(
    positions: &Array,
    len: usize,
    stride: isize,
    axis: usize,
    stray: Stray,
) -> Result<Vec<isize>> {
    let positions = positions.packed(DType::Int64)?;
    let mut offsets = with_room(positions.size())?;
    let room = &mut offsets.spare_capacity_mut()[..positions.size()];
    scale(positions.as_slice(), len, stride, axis, stray, room)?;
    // SAFETY: that has written one for each position.
    unsafe { offsets.set_len(positions.size()) };
    Ok(offsets)
}

/// As `scaled_positions`, into room of the same length.
pub(crate) fn scale(
    positions: &[isize],
    len: usize,
    stride: isize,
    axis: usize,
    stray: Stray,
    offsets: &mut [MaybeUninit<isize>],
) -> Result<()> {
    assert_eq!(positions.len(), offsets.len());
    let (end, pairs, mut strays) = (len as isize, offsets.iter_mut().zip(positions), 0);
    match stray {
        Stray::Wrap if len > 0 => pairs.for_each(|(offset, at)| _ = offset.write(at.rem_euclid(end) * stride)),
        Stray::Clip if len > 0 => pairs.for_each(|(offset, &at)| _ = offset.write(at.clamp(0, end - 1) * stride)),
        _ => {
            strays = vectorised(
                #[inline(always)]
                move || {
                    let mut strays = 0;
                    for (offset, &at) in pairs {
                        let at = at + (at >> (isize::BITS - 1) & end);
                        // Negative if the position is beyond either end.
                        strays |= at | (end - 1).wrapping_sub(at);
                        offset.write(at.wrapping_mul(stride));
                    }
                    strays
                },
            )
        }
    }
    if strays >= 0 {
        return Ok(());
    }
    Err(out_of_bounds(positions.iter().copied().find(|at| !(-end..end).contains(at)).unwrap_or(end), len, axis))
}

impl Pick {
    fn into_offsets(self) -> Result<Vec<isize>> {
        match self.picked {
            Picked::Positions { positions, axis, len, stride } => {
                scaled_positions(&positions, len, stride, axis, Stray::Raise)
            }
            Picked::Offsets { offsets, .. } => Ok(offsets),
        }
    }
}

fn sum_offsets(picks: Vec<Pick>, shape: &[usize]) -> Result<Vec<isize>> {
    let size = shape.iter().fold(1, |size: usize, &len| size.saturating_mul(len));
    let mut sums = with_room(size)?;
    sums.resize(size, 0);
    for pick in picks {
        // In items of `offsets`, which are in C order of the pick's own shape.
        let mut strides: SmallVec<[isize; 4]> = SmallVec::from_elem(0, shape.len());
        strides.iter_mut().rev().zip(pick.shape.iter().rev()).fold(1, |step, (stride, &len)| {
            *stride = if len == 1 { 0 } else { step };
            step * len as isize
        });
        let (offsets, mut done) = (pick.into_offsets()?, 0);
        for_each_run(shape, &[&strides], |starts: &[isize], len: usize, steps: &[isize]| {
            let (run, offsets) = (sums[done..done + len].iter_mut(), &offsets[starts[0] as usize..]);
            match steps[0] {
                0 => run.for_each(|sum| *sum += offsets[0]),
                _ => run.zip(offsets).for_each(|(sum, offset)| *sum += offset),
            }
            done += len;
        });
    }
    Ok(sums)
}

fn order_of(picks: &[Pick], shape: &[usize]) -> Axes {
    let arrays = picks.iter().filter_map(|pick| match &pick.picked {
        Picked::Positions { positions, .. } => Some(positions),
        Picked::Offsets { .. } => None,
    });
    loop_order(shape.len(), &arrays.collect::<Vec<_>>(), Order::K)
}

fn mismatch(picks: &[Pick]) -> Error {
    let shown = |pick: &Pick| {
        let times = if let Picked::Offsets { axes, .. } = pick.picked { axes.max(1) } else { pick.shape.len().min(1) };
        format!("{} ", show_shape(&pick.shape)).repeat(times)
    };
    let shapes: String = picks.iter().map(shown).collect();
    Error::Index(format!("shape mismatch: indexing arrays could not be broadcast together with shapes {shapes}"))
}

fn inverse(axes: &[usize]) -> Axes {
    let mut places: Axes = (0..axes.len()).collect();
    places.sort_by_key(|&place| axes[place]);
    places
}
