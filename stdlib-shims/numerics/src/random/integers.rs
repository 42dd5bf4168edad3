//! Uniform integers, and the shuffles and samples that are made of them.

use std::collections::HashSet;

use super::Stream;

/// Draws integers of one width. Narrow ones are cut from 32-bit words, whose unused bits go when this does.
pub struct Bounded {
    bits: u32,
    /// Reject masked words, as `RandomState` does, rather than use Lemire's multiplication.
    masked: bool,
    word: u32,
    left: u32,
}

impl Bounded {
    /// `bits` is 1, 8, 16, 32 or 64.
    pub fn new(bits: u32, masked: bool) -> Self {
        Self { bits, masked, word: 0, left: 0 }
    }

    /// Uniform on `0..=most`, which must fit the width.
    #[inline(always)]
    pub fn draw(&mut self, stream: &mut Stream, most: u64) -> u64 {
        match self.bits {
            _ if most == 0 => 0,
            _ if most > u32::MAX.into() => self.draw_from(stream, most, 64),
            32.. => self.draw_from(stream, most, 32),
            bits => self.draw_from(stream, most, bits.min(16)),
        }
    }

    /// Inlined, so that each width has its own masks and shifts.
    #[inline(always)]
    fn draw_from(&mut self, stream: &mut Stream, most: u64, bits: u32) -> u64 {
        let full = u64::MAX >> (64 - bits);
        if self.masked || most == full {
            let mask = u64::MAX >> most.leading_zeros();
            loop {
                let value = self.take(stream, bits) & mask;
                if value <= most {
                    return value;
                }
            }
        }
        let count = most + 1;
        loop {
            let product = u128::from(self.take(stream, bits) & full) * u128::from(count);
            let fraction = product as u64 & full;
            if fraction >= count || fraction >= (full - most) % count {
                return (product >> bits) as u64;
            }
        }
    }

    /// The low `bits` of the result are fresh.
    #[inline(always)]
    fn take(&mut self, stream: &mut Stream, bits: u32) -> u64 {
        match bits {
            64 => stream.bits64(),
            32 => stream.bits32().into(),
            _ => {
                (self.word, self.left) =
                    if self.left == 0 { (stream.bits32(), 32 - bits) } else { (self.word >> bits, self.left - bits) };
                self.word.into()
            }
        }
    }
}

impl Stream {
    /// Fisher and Yates' shuffle.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        self.shuffle_tail(items, 1, true);
    }

    /// Shuffles until the items from `first` on are settled.
    pub fn shuffle_tail<T>(&mut self, items: &mut [T], first: usize, masked: bool) {
        let mut bounded = Bounded::new(64, masked);
        for at in (first..items.len()).rev() {
            items.swap(at, bounded.draw(self, at as u64) as usize);
        }
    }

    /// Floyd's sample of distinct numbers below `population`, of which there must be enough.
    pub fn sample(&mut self, population: u64, chosen: &mut [i64]) {
        let (mut bounded, mut seen) = (Bounded::new(64, false), HashSet::new());
        let first = population - chosen.len() as u64;
        for (slot, most) in chosen.iter_mut().zip(first..) {
            let drawn = bounded.draw(self, most);
            let fresh = if seen.contains(&drawn) { most } else { drawn };
            seen.insert(fresh);
            *slot = fresh.cast_signed();
        }
    }
}
