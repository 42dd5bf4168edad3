//! One operand of a loop nest: where each of its elements is, and how to move many at once.
//!
//! Elements are numbered in the order in which the nest visits them, so any stretch of the work is just a range.

use std::ops::Range;

use pyp_ufuncs::DType;
use smallvec::SmallVec;

use crate::{Array, order};

/// The loops over a shape that has elements.
#[derive(Clone, Copy)]
pub struct Nest<'a> {
    pub shape: &'a [usize],
    /// The outermost axis is first.
    pub order: &'a [usize],
}

/// Neighbouring axes that one stride covers: that of `axis`, the innermost.
#[derive(Clone, Copy)]
pub struct Span {
    pub len: usize,
    pub axis: usize,
}

/// Elements whose memory has been asked for.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub address: usize,
    pub dtype: DType,
    pub shape: &'a [usize],
    pub strides: &'a [isize],
}

#[derive(Clone)]
pub struct Strided {
    pub address: usize,
    /// Of an element, in bytes.
    pub size: usize,
    /// The length and stride of the innermost span, and then of the others from the inside out.
    pub inner: (usize, isize),
    outer: SmallVec<[(usize, isize); 2]>,
}

/// Rows of elements. The steps are between rows and within one.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Tile {
    pub address: usize,
    pub rows: usize,
    pub len: usize,
    steps: [isize; 2],
}

impl Nest<'_> {
    pub fn size(self) -> usize {
        self.shape.iter().product()
    }

    /// Merges the axes that every operand steps through evenly. The innermost is first, and none has length 1.
    #[inline]
    pub fn spans(self, operands: usize, step: impl Fn(usize, usize) -> isize) -> SmallVec<[Span; 4]> {
        let mut spans = SmallVec::<[Span; 4]>::new();
        for &axis in self.order.iter().rev().filter(|&&axis| self.shape[axis] != 1) {
            let continues = |span: &Span| {
                (0..operands).all(|it| step(it, span.axis).wrapping_mul(span.len as isize) == step(it, axis))
            };
            match spans.last_mut() {
                Some(span) if continues(span) => span.len *= self.shape[axis],
                _ => spans.push(Span { len: self.shape[axis], axis }),
            }
        }
        spans
    }
}

impl<'a> View<'a> {
    pub fn to_read(array: &'a Array) -> Self {
        Self { address: array.to_read() as usize, dtype: array.dtype, shape: &array.shape, strides: &array.strides }
    }

    pub fn to_write(array: &'a Array) -> Self {
        Self { address: array.to_write() as usize, dtype: array.dtype, shape: &array.shape, strides: &array.strides }
    }

    #[inline]
    pub fn step(&self, axis: usize, nest: Nest<'_>) -> isize {
        order::step(self.shape, self.strides, axis, nest.shape.len())
    }
}

impl Strided {
    /// The view must broadcast to the nest's shape.
    #[inline]
    pub fn new(view: View<'_>, nest: Nest<'_>) -> Self {
        if let &[len @ (2..)] = nest.shape {
            let inner = (len, view.step(0, nest));
            return Self { address: view.address, size: view.dtype.size(), inner, outer: SmallVec::new() };
        }
        Self::along(view, nest, &nest.spans(1, |_, axis| view.step(axis, nest)))
    }

    #[inline]
    pub fn along(view: View<'_>, nest: Nest<'_>, spans: &[Span]) -> Self {
        let (size, mut spans) = (view.dtype.size(), spans.iter().map(|span| (span.len, view.step(span.axis, nest))));
        Self { address: view.address, size, inner: spans.next().unwrap_or((1, size as isize)), outer: spans.collect() }
    }

    pub fn is_one_run(&self) -> bool {
        self.outer.is_empty()
    }

    pub fn has_adjacent_elements(&self) -> bool {
        self.inner.1 == self.size as isize
    }

    pub fn is_aligned(&self, alignment: usize) -> bool {
        let bits = self.outer.iter().fold(self.address | self.inner.1 as usize, |bits, span| bits | span.1 as usize);
        bits.is_multiple_of(alignment)
    }

    /// The largest tile of at most `most` elements that starts with this one.
    #[inline]
    pub fn tile(&self, position: usize, most: usize) -> Tile {
        let (len, step) = self.inner;
        let Some(&(rows, row_step)) = self.outer.first() else {
            let address = self.address.wrapping_add_signed(position as isize * step);
            return Tile { address, rows: 1, len: most, steps: [0, step] };
        };
        let (mut rest, index) = (position / len, position % len);
        let (mut address, row) = (self.address.wrapping_add_signed(index as isize * step), rest % rows);
        for &(len, step) in &self.outer {
            address = address.wrapping_add_signed((rest % len) as isize * step);
            rest /= len;
        }
        let (rows, len) =
            if index > 0 || most <= len { (1, most.min(len - index)) } else { ((most / len).min(rows - row), len) };
        Tile { address, rows, len, steps: [row_step, step] }
    }

    /// Copies the elements to be side by side at `packed`.
    ///
    /// # Safety
    /// The range must be within the nest, and there must be room for it, apart from the operand.
    pub unsafe fn gather(&self, range: Range<usize>, packed: usize) {
        // SAFETY: the caller's promise.
        self.tiles(range, packed, |own, packed| unsafe { copy(self.size, packed, own) });
    }

    /// # Safety
    /// As for [`Strided::gather`], which this reverses. It writes `shift` bytes further on.
    pub unsafe fn scatter(&self, range: Range<usize>, packed: usize, shift: usize) {
        let shifted = |tile: Tile| Tile { address: tile.address.wrapping_add(shift), ..tile };
        // SAFETY: the caller's promise.
        self.tiles(range, packed, |own, packed| unsafe { copy(self.size, shifted(own), packed) });
    }

    /// # Safety
    /// The operands must have the same spans and size of element, and not overlap. The range must be within the nest.
    pub unsafe fn copy_from(&self, source: &Strided, Range { mut start, end }: Range<usize>) {
        while start < end {
            let tile = self.tile(start, end - start);
            // SAFETY: the caller's promise.
            unsafe { copy(self.size, tile, source.tile(start, end - start)) };
            start += tile.rows * tile.len;
        }
    }

    fn tiles(&self, Range { mut start, end }: Range<usize>, mut address: usize, mut visit: impl FnMut(Tile, Tile)) {
        while start < end {
            let tile = self.tile(start, end - start);
            visit(tile, Tile { address, steps: [(tile.len * self.size) as isize, self.size as isize], ..tile });
            start += tile.rows * tile.len;
            address += tile.rows * tile.len * self.size;
        }
    }
}

unsafe fn copy(size: usize, to: Tile, from: Tile) {
    // SAFETY: the caller's promise, and each type has that size.
    unsafe {
        match size {
            1 => copy_as::<u8>(to, from),
            2 => copy_as::<u16>(to, from),
            4 => copy_as::<u32>(to, from),
            8 => copy_as::<u64>(to, from),
            _ => copy_as::<u128>(to, from),
        }
    }
}

unsafe fn copy_as<T: Copy>(mut to: Tile, mut from: Tile) {
    /// Rows shorter than this are copied down their columns, if they are many.
    const SHORT: usize = 8;
    /// So many lines of the cache are kept in use when one side is transposed.
    const STRIP: usize = 64;
    let size = size_of::<T>() as isize;
    if to.len < SHORT && to.rows > to.len {
        for tile in [&mut to, &mut from] {
            *tile = Tile { rows: tile.len, len: tile.rows, steps: [tile.steps[1], tile.steps[0]], ..*tile };
        }
    }
    let is_across = |tile: Tile| tile.steps[1].abs() > tile.steps[0].abs() && tile.steps[0] != 0 && tile.rows > 1;
    let strip = if is_across(to) || is_across(from) { STRIP * (1 + SHORT / to.rows) } else { to.len };
    let mut first = 0;
    while first < to.len {
        let len = strip.min(to.len - first);
        for row in 0..to.rows as isize {
            let start =
                |tile: Tile| tile.address.wrapping_add_signed(row * tile.steps[0] + first as isize * tile.steps[1]);
            let (target, source) = (start(to) as *mut T, start(from) as *const T);
            // Inlined for each pair of steps below, so that those loops become vectors.
            let stepping = |to: isize, from: isize| {
                for index in 0..len as isize {
                    // SAFETY: these are elements of the tiles.
                    unsafe {
                        target
                            .byte_offset(index * to)
                            .write_unaligned(source.byte_offset(index * from).read_unaligned())
                    };
                }
            };
            // SAFETY: as above, and the tiles do not overlap.
            unsafe {
                match (to.steps[1], from.steps[1]) {
                    steps if steps == (size, size) => {
                        target.cast::<u8>().copy_from_nonoverlapping(source.cast(), len * size as usize)
                    }
                    steps if steps == (size, 0) => {
                        let value = source.read_unaligned();
                        (0..len).for_each(|index| target.add(index).write_unaligned(value));
                    }
                    steps if steps == (size, 2 * size) => stepping(size, 2 * size),
                    steps if steps == (size, -size) => stepping(size, -size),
                    (to, from) => stepping(to, from),
                }
            }
        }
        first += len;
    }
}
