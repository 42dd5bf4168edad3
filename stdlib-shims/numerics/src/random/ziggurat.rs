//! The standard normal and exponential distributions: by ziggurat, or for `RandomState` by older methods.

use super::Stream;
use super::layers::*;

/// Where the bottom layers end and the tails begin.
const NORMAL_TAIL: f64 = 3.654_152_885_361_009;
const NORMAL_TAIL_INVERSE: f64 = 0.273_661_237_329_758_3;
const EXPONENTIAL_TAIL: f64 = 7.697_117_470_131_05;

impl Stream {
    pub(super) fn normal(&mut self) -> f64 {
        if self.legacy {
            return self.polar_normal();
        }
        loop {
            let bits = self.bits64();
            let (layer, magnitude) = (usize::from(bits as u8), (bits >> 9) & ((1 << 52) - 1));
            let x = magnitude.cast_signed() as f64 * f64::from_bits(NORMAL_WIDTHS[layer]);
            // A branch on the sign would be mispredicted half the time.
            let x = f64::from_bits(x.to_bits() | (bits >> 8) << 63);
            if magnitude < NORMAL_LIMITS[layer] {
                return x;
            }
            if layer == 0 {
                loop {
                    let beyond = -NORMAL_TAIL_INVERSE * (-self.unit()).ln_1p();
                    if -2.0 * (-self.unit()).ln_1p() > beyond * beyond {
                        return (NORMAL_TAIL + beyond) * if magnitude & 256 == 0 { 1.0 } else { -1.0 };
                    }
                }
            }
            if self.height_in(&NORMAL_HEIGHTS, layer) < (-0.5 * x * x).exp() {
                return x;
            }
        }
    }

    pub(super) fn normal_single(&mut self) -> f32 {
        loop {
            let bits = self.bits32();
            let (layer, magnitude) = (usize::from(bits as u8), bits >> 9);
            let x = magnitude as f32 * (f64::from_bits(NORMAL_WIDTHS[layer]) * f64::from(1 << 29)) as f32;
            let x = f32::from_bits(x.to_bits() | (bits >> 8) << 31);
            if magnitude < narrow(NORMAL_LIMITS[layer], 29) {
                return x;
            }
            if layer == 0 {
                loop {
                    let beyond = -(NORMAL_TAIL_INVERSE as f32) * (-self.unit_single()).ln_1p();
                    if -2.0 * (-self.unit_single()).ln_1p() > beyond * beyond {
                        return (NORMAL_TAIL as f32 + beyond) * if magnitude & 256 == 0 { 1.0 } else { -1.0 };
                    }
                }
            }
            let [top, bottom] = [layer - 1, layer].map(|at| f64::from_bits(NORMAL_HEIGHTS[at]) as f32);
            if f64::from((top - bottom) * self.unit_single() + bottom) < (-0.5 * f64::from(x) * f64::from(x)).exp() {
                return x;
            }
        }
    }

    pub(super) fn exponential(&mut self) -> f64 {
        if self.legacy {
            return -(1.0 - self.unit()).ln();
        }
        loop {
            let bits = self.bits64() >> 3;
            let (layer, magnitude) = (usize::from(bits as u8), bits >> 8);
            let x = magnitude.cast_signed() as f64 * f64::from_bits(EXPONENTIAL_WIDTHS[layer]);
            if magnitude < EXPONENTIAL_LIMITS[layer] {
                return x;
            }
            if layer == 0 {
                return EXPONENTIAL_TAIL - (-self.unit()).ln_1p();
            }
            if self.height_in(&EXPONENTIAL_HEIGHTS, layer) < (-x).exp() {
                return x;
            }
        }
    }

    pub(super) fn exponential_single(&mut self) -> f32 {
        loop {
            let bits = self.bits32() >> 1;
            let (layer, magnitude) = (usize::from(bits as u8), bits >> 8);
            let x = magnitude as f32 * f32::from_bits(EXPONENTIAL_WIDTHS_SINGLE[layer]);
            if magnitude < narrow(EXPONENTIAL_LIMITS[layer], 30) {
                return x;
            }
            if layer == 0 {
                return EXPONENTIAL_TAIL as f32 - (-self.unit_single()).ln_1p();
            }
            let [top, bottom] = [layer - 1, layer].map(|at| f32::from_bits(EXPONENTIAL_HEIGHTS_SINGLE[at]));
            if (top - bottom) * self.unit_single() + bottom < (-x).exp() {
                return x;
            }
        }
    }

    /// A uniform height within a layer other than the bottom one.
    fn height_in(&mut self, heights: &[u64; 256], layer: usize) -> f64 {
        let [top, bottom] = [layer - 1, layer].map(|at| f64::from_bits(heights[at]));
        (top - bottom) * self.unit() + bottom
    }

    fn polar_normal(&mut self) -> f64 {
        if let Some(spare) = self.spare_normal.take() {
            return spare;
        }
        loop {
            let (x, y) = (2.0 * self.unit() - 1.0, 2.0 * self.unit() - 1.0);
            let square = x * x + y * y;
            if square < 1.0 && square != 0.0 {
                let factor = (-2.0 * square.ln() / square).sqrt();
                self.spare_normal = Some(factor * x);
                return factor * y;
            }
        }
    }
}

/// Rounds a limit to a range that has `bits` fewer bits.
fn narrow(limit: u64, bits: u32) -> u32 {
    ((limit + (1 << (bits - 1))) >> bits) as u32
}
