//! One element, as a value.

use half::f16;

use crate::DType;

/// The words are those of an [`Element`](crate::Element): 0 or 1, an extended integer, or the bits of an `f64`.
/// The second is the imaginary part, and otherwise 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    pub dtype: DType,
    pub words: [u64; 2],
}

impl Scalar {
    pub fn bool(value: bool) -> Self {
        Self { dtype: DType::Bool, words: [value.into(), 0] }
    }

    pub fn int64(value: i64) -> Self {
        Self { dtype: DType::Int64, words: [value.cast_unsigned(), 0] }
    }

    pub fn float64(value: f64) -> Self {
        Self { dtype: DType::Float64, words: [value.to_bits(), 0] }
    }

    pub fn complex128(real: f64, imaginary: f64) -> Self {
        Self { dtype: DType::Complex128, words: [real.to_bits(), imaginary.to_bits()] }
    }

    /// # Safety
    /// `at` must point to an element of this type, which need not be aligned.
    pub unsafe fn read(dtype: DType, at: *const u8) -> Self {
        // SAFETY: each arm reads the bytes of one element, as the caller allows.
        let word = |part: DType, at: *const u8| unsafe {
            match part {
                DType::Bool => (at.read() != 0).into(),
                DType::Int8 => i64::from(at.cast::<i8>().read()).cast_unsigned(),
                DType::UInt8 => at.read().into(),
                DType::Int16 => i64::from(at.cast::<i16>().read_unaligned()).cast_unsigned(),
                DType::UInt16 => at.cast::<u16>().read_unaligned().into(),
                DType::Int32 => i64::from(at.cast::<i32>().read_unaligned()).cast_unsigned(),
                DType::UInt32 => at.cast::<u32>().read_unaligned().into(),
                DType::Float16 => at.cast::<f16>().read_unaligned().to_f64().to_bits(),
                DType::Float32 => f64::from(at.cast::<f32>().read_unaligned()).to_bits(),
                _ => at.cast::<u64>().read_unaligned(),
            }
        };
        let part = dtype.part();
        let imaginary = if part == dtype { 0 } else { word(part, at.wrapping_add(part.size())) };
        Self { dtype, words: [word(part, at), imaginary] }
    }

    /// # Safety
    /// `at` must point to a writable element of this type, which need not be aligned.
    pub unsafe fn write(self, at: *mut u8) {
        let part = self.dtype.part();
        // SAFETY: each arm writes the bytes of one element, as the caller allows.
        let put = |word: u64, at: *mut u8| unsafe {
            match (part, part.size()) {
                (DType::Float16, _) => at.cast::<f16>().write_unaligned(f16::from_f64(f64::from_bits(word))),
                (DType::Float32, _) => at.cast::<f32>().write_unaligned(f64::from_bits(word) as f32),
                (_, 1) => at.write(word as u8),
                (_, 2) => at.cast::<u16>().write_unaligned(word as u16),
                (_, 4) => at.cast::<u32>().write_unaligned(word as u32),
                _ => at.cast::<u64>().write_unaligned(word),
            }
        };
        put(self.words[0], at);
        if part != self.dtype {
            put(self.words[1], at.wrapping_add(part.size()));
        }
    }
}
