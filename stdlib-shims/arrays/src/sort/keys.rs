//! Turns elements into unsigned integers of the same order, so that one sort and one search serve every type.
//!
//! NaNs come last, in a descending order too. Complex numbers go by which parts are NaN, then by each part.

use std::hint::select_unpredictable;
use std::mem::MaybeUninit;
use std::ops::Range;

use pyp_ufuncs::{DType, Kind};

use crate::{Result, vectorised, with_room};

/// How the bits of one real type become keys. One formula, with no branch, serves them all.
#[derive(Clone, Copy)]
pub(super) struct Keys {
    size: usize,
    is_float: bool,
    /// 0 if the type has none.
    sign: u64,
    /// All bits set, which is also the key of a NaN.
    top: u64,
    /// Greater bits count as these, as any byte but 0 is true.
    most: u64,
    /// The greatest magnitude that is not a NaN.
    infinity: u64,
    /// `top` for a descending order.
    flip: u64,
    /// The bits of `-0.0` if it gets the key of `0.0`, and so cannot be told from it afterwards.
    extra_zero: u64,
}

impl Keys {
    /// For a complex type, those of its parts.
    pub fn of(dtype: DType, descending: bool) -> Self {
        let (part, is_float) = (dtype.part(), dtype.is_inexact());
        let top = u64::MAX >> (64 - 8 * part.size());
        let sign = if part.kind() >= Kind::Signed { top / 2 + 1 } else { 0 };
        let infinity = match part {
            DType::Float16 => half::f16::INFINITY.to_bits().into(),
            DType::Float32 => f32::INFINITY.to_bits().into(),
            DType::Float64 => f64::INFINITY.to_bits(),
            _ => top,
        };
        let (most, flip) = (if part == DType::Bool { 1 } else { top }, if descending { top } else { 0 });
        Self {
            size: part.size(),
            is_float,
            sign,
            top,
            most,
            infinity,
            flip,
            extra_zero: if is_float { sign } else { 0 },
        }
    }

    pub fn reversible(self) -> Self {
        Self { extra_zero: 0, ..self }
    }

    /// Replaces `keys` with those of packed numbers.
    pub fn read(self, bytes: &[u8], keys: &mut Vec<u64>) -> Result<()> {
        let len = bytes.len() / self.size;
        if keys.capacity() < len {
            *keys = with_room(len)?;
        }
        keys.clear();
        let room = &mut keys.spare_capacity_mut()[..len];
        match self.size {
            1 => self.read_sized::<1>(bytes, room),
            2 => self.read_sized::<2>(bytes, room),
            4 => self.read_sized::<4>(bytes, room),
            _ => self.read_sized::<8>(bytes, room),
        }
        // SAFETY: that has written one for each number.
        unsafe { keys.set_len(len) };
        Ok(())
    }

    /// The key of one of packed numbers.
    #[inline]
    pub fn at(self, bytes: &[u8], position: usize) -> u64 {
        self.key(match self.size {
            1 => widened::<1>(bytes.as_chunks().0[position]),
            2 => widened::<2>(bytes.as_chunks().0[position]),
            4 => widened::<4>(bytes.as_chunks().0[position]),
            _ => widened::<8>(bytes.as_chunks().0[position]),
        })
    }

    /// The key of one of packed complex numbers.
    pub fn complex_at(self, bytes: &[u8], position: usize) -> [u64; 3] {
        let (real, imaginary) = (self.at(bytes, 2 * position), self.at(bytes, 2 * position + 1));
        [2 * u64::from(real == self.top) + u64::from(imaginary == self.top), real, imaginary]
    }

    /// One part of each of those keys.
    pub fn complex_column(self, bytes: &[u8], column: usize) -> Result<Vec<u64>> {
        let len = bytes.len() / (2 * self.size);
        let mut keys = with_room(len)?;
        keys.extend((0..len).map(|position| self.complex_at(bytes, position)[column]));
        Ok(keys)
    }

    /// The inverse of `read`.
    pub fn write(self, keys: &[u64], bytes: &mut [u8]) {
        match self.size {
            1 => self.write_sized::<1>(keys, bytes),
            2 => self.write_sized::<2>(keys, bytes),
            4 => self.write_sized::<4>(keys, bytes),
            _ => self.write_sized::<8>(keys, bytes),
        }
    }

    fn read_sized<const SIZE: usize>(self, bytes: &[u8], keys: &mut [MaybeUninit<u64>]) {
        vectorised(
            #[inline(always)]
            move || {
                for (key, &bits) in keys.iter_mut().zip(bytes.as_chunks::<SIZE>().0) {
                    key.write(self.key(widened(bits)));
                }
            },
        );
    }

    fn write_sized<const SIZE: usize>(self, keys: &[u64], bytes: &mut [u8]) {
        vectorised(
            #[inline(always)]
            move || {
                for (to, &key) in bytes.as_chunks_mut::<SIZE>().0.iter_mut().zip(keys) {
                    to.copy_from_slice(&self.bits(key).to_ne_bytes()[low_bytes(SIZE)]);
                }
            },
        );
    }

    #[inline(always)]
    fn key(self, bits: u64) -> u64 {
        let bits = select_unpredictable(bits == self.extra_zero, 0, bits.min(self.most));
        let magnitude = bits & !self.sign;
        // A negative float grows as its magnitude shrinks.
        let key = bits ^ select_unpredictable(self.is_float & (bits != magnitude), self.top, self.sign);
        select_unpredictable(magnitude > self.infinity, self.top, key ^ self.flip)
    }

    #[inline(always)]
    fn bits(self, key: u64) -> u64 {
        let (is_float, rising) = (self.is_float, key ^ self.flip);
        let bits = rising ^ select_unpredictable(is_float & (rising & self.sign == 0), self.top, self.sign);
        // The usual quiet NaN.
        select_unpredictable(is_float & (key == self.top), self.infinity | self.infinity >> 1, bits)
    }
}

#[inline(always)]
fn widened<const SIZE: usize>(bits: [u8; SIZE]) -> u64 {
    let mut word = [0; 8];
    word[low_bytes(SIZE)].copy_from_slice(&bits);
    u64::from_ne_bytes(word)
}

#[inline(always)]
fn low_bytes(count: usize) -> Range<usize> {
    if cfg!(target_endian = "little") { 0..count } else { 8 - count..8 }
}
