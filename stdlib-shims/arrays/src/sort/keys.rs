//! Turns elements into unsigned integers of the same order, so that one sort and one search serve every type.
//!
//! NaNs come last, in a descending order too. Complex numbers go by which parts are NaN, then by each part.

use pyp_ufuncs::{DType, Kind};

use crate::{Result, with_room};

/// How the bits of one real type become keys.
#[derive(Clone, Copy)]
pub(super) struct Keys {
    size: usize,
    kind: Kind,
    sign: u64,
    /// All bits set, which is also the key of a NaN.
    top: u64,
    /// The greatest magnitude that is not a NaN.
    infinity: u64,
    /// `top` for a descending order.
    flip: u64,
    /// Whether `-0.0` has the key of `0.0`, and so cannot be told from it afterwards.
    merges_zeros: bool,
}

impl Keys {
    /// For a complex type, those of its parts.
    pub fn of(dtype: DType, descending: bool) -> Self {
        let part = dtype.part();
        let top = u64::MAX >> (64 - 8 * part.size());
        let infinity = match part {
            DType::Float16 => half::f16::INFINITY.to_bits().into(),
            DType::Float32 => f32::INFINITY.to_bits().into(),
            _ => f64::INFINITY.to_bits(),
        };
        let flip = if descending { top } else { 0 };
        Self { size: part.size(), kind: part.kind(), sign: top / 2 + 1, top, infinity, flip, merges_zeros: true }
    }

    pub fn reversible(self) -> Self {
        Self { merges_zeros: false, ..self }
    }

    /// Replaces `keys` with those of packed numbers.
    pub fn read(self, bytes: &[u8], keys: &mut Vec<u64>) -> Result<()> {
        if keys.capacity() < bytes.len() / self.size {
            *keys = with_room(bytes.len() / self.size)?;
        }
        keys.clear();
        match self.size {
            1 => keys.extend(bytes.iter().map(|&bits| self.key(bits.into()))),
            2 => keys.extend(bytes.as_chunks().0.iter().map(|&bits| self.key(u16::from_ne_bytes(bits).into()))),
            4 => keys.extend(bytes.as_chunks().0.iter().map(|&bits| self.key(u32::from_ne_bytes(bits).into()))),
            _ => keys.extend(bytes.as_chunks().0.iter().map(|&bits| self.key(u64::from_ne_bytes(bits)))),
        }
        Ok(())
    }

    /// The key of one of packed numbers.
    #[inline]
    pub fn at(self, bytes: &[u8], position: usize) -> u64 {
        self.key(match self.size {
            1 => bytes[position].into(),
            2 => u16::from_ne_bytes(bytes.as_chunks().0[position]).into(),
            4 => u32::from_ne_bytes(bytes.as_chunks().0[position]).into(),
            _ => u64::from_ne_bytes(bytes.as_chunks().0[position]),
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
        let all = keys.iter().map(|&key| self.bits(key));
        match self.size {
            1 => bytes.iter_mut().zip(all).for_each(|(to, bits)| *to = bits as u8),
            2 => bytes.as_chunks_mut().0.iter_mut().zip(all).for_each(|(to, bits)| *to = (bits as u16).to_ne_bytes()),
            4 => bytes.as_chunks_mut().0.iter_mut().zip(all).for_each(|(to, bits)| *to = (bits as u32).to_ne_bytes()),
            _ => bytes.as_chunks_mut().0.iter_mut().zip(all).for_each(|(to, bits)| *to = bits.to_ne_bytes()),
        }
    }

    #[inline]
    fn key(self, bits: u64) -> u64 {
        match self.kind {
            Kind::Bool => u64::from(bits != 0) ^ self.flip,
            Kind::Unsigned => bits ^ self.flip,
            Kind::Signed => bits ^ self.sign ^ self.flip,
            _ => {
                let magnitude = bits & !self.sign;
                let is_negative = (bits != magnitude) & !(self.merges_zeros & (magnitude == 0));
                let key = std::hint::select_unpredictable(is_negative, bits ^ self.top, bits | self.sign);
                if magnitude > self.infinity { self.top } else { key ^ self.flip }
            }
        }
    }

    #[inline]
    fn bits(self, key: u64) -> u64 {
        let ascending = key ^ self.flip;
        match self.kind {
            Kind::Bool | Kind::Unsigned => ascending,
            Kind::Signed => ascending ^ self.sign,
            // The usual quiet NaN.
            _ if key == self.top => self.infinity | self.infinity >> 1,
            _ => ascending ^ if ascending & self.sign == 0 { self.top } else { self.sign },
        }
    }
}
