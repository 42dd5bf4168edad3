//! Copies blocks of elements between scattered places and packed memory.

use smallvec::{SmallVec, smallvec};

use crate::{Array, Result, for_each_run, with_room};

/// The layout of what is copied for each place: pieces of one size.
pub(crate) struct Block {
    pieces: SmallVec<[isize; 1]>,
    piece_size: usize,
}

impl Block {
    pub fn of_bytes(size: usize) -> Self {
        Self { pieces: smallvec![0], piece_size: size }
    }

    /// The elements of `layout` in C order, one a piece.
    pub fn by_element(layout: &Array) -> Result<Self> {
        let pieces = if layout.size() == 1 { smallvec![0] } else { layout.element_offsets()?.into() };
        Ok(Self { pieces, piece_size: layout.dtype.size() })
    }

    /// The elements of `layout` in C order, with neighbours in one piece.
    pub fn by_run(layout: &Array) -> Result<Self> {
        let size = layout.dtype.size();
        if layout.is_c_contiguous() {
            return Ok(Self::of_bytes(layout.size() * size));
        }
        let mut inner = layout.shape.iter().zip(&layout.strides).rev().filter(|(len, _)| **len != 1);
        if inner.next().is_none_or(|(_, &stride)| stride != size as isize) {
            return Self::by_element(layout);
        }
        let (mut pieces, mut piece_size) = (with_room(layout.size() / layout.shape[layout.ndim() - 1])?, size);
        for_each_run(&layout.shape, &[&layout.strides], |starts: &[isize], len: usize, _: &[isize]| {
            pieces.push(starts[0]);
            piece_size = len * size;
        });
        Ok(Self { pieces: pieces.into(), piece_size })
    }

    /// Returns the end of what it wrote.
    ///
    /// # Safety
    /// The block must be readable at each offset from `base`, and `to` must have room for all of them, elsewhere.
    pub unsafe fn gather(&self, base: *const u8, offsets: &[isize], to: *mut u8) -> *mut u8 {
        // SAFETY: passed on.
        unsafe { self.by_size::<true>(base.cast_mut(), offsets, to, self.piece_size) }
    }

    /// Later places win. With `repeat`, the one piece at `from` goes everywhere.
    ///
    /// # Safety
    /// The block must be writable at each offset from `base`, and `from` must hold all the pieces, elsewhere.
    pub unsafe fn scatter(&self, base: *mut u8, offsets: &[isize], from: *const u8, repeat: bool) {
        // SAFETY: passed on.
        unsafe { self.by_size::<false>(base, offsets, from.cast_mut(), if repeat { 0 } else { self.piece_size }) };
    }

    /// Lets the compiler turn copies of the usual sizes into single moves.
    unsafe fn by_size<const GATHER: bool>(&self, base: *mut u8, at: &[isize], packed: *mut u8, step: usize) -> *mut u8 {
        // SAFETY: passed on.
        unsafe {
            match self.piece_size {
                1 => self.copy::<GATHER>(1, base, at, packed, step),
                2 => self.copy::<GATHER>(2, base, at, packed, step),
                4 => self.copy::<GATHER>(4, base, at, packed, step),
                8 => self.copy::<GATHER>(8, base, at, packed, step),
                16 => self.copy::<GATHER>(16, base, at, packed, step),
                size => self.copy::<GATHER>(size, base, at, packed, step),
            }
        }
    }

    #[inline(always)]
    unsafe fn copy<const GATHER: bool>(
        &self,
        size: usize,
        base: *mut u8,
        offsets: &[isize],
        mut packed: *mut u8,
        step: usize,
    ) -> *mut u8 {
        let mut copy_piece = |offset: isize| {
            let place = base.wrapping_offset(offset);
            let (from, to) = if GATHER { (place, packed) } else { (packed, place) };
            // SAFETY: the callers of `gather` and `scatter` vouch for both pieces.
            unsafe { std::ptr::copy_nonoverlapping(from, to, size) };
            packed = packed.wrapping_add(step);
        };
        match *self.pieces {
            [0] => offsets.iter().for_each(|&offset| copy_piece(offset)),
            _ => offsets.iter().for_each(|offset| self.pieces.iter().for_each(|piece| copy_piece(offset + piece))),
        }
        packed
    }
}
