//! Exact conversions to and from ints and floats, and the hash that agrees with theirs.

use malachite_base::num::arithmetic::traits::{Gcd, ModPow, Pow, UnsignedAbs};
use malachite_nz::integer::Integer;
use malachite_nz::natural::Natural;

use super::{Arithmetic, Coefficient, Kind, Number, Outcome, Rounding};

/// Python hashes every rational number modulo this prime.
const MODULUS: u64 = (1 << 61) - 1;
const INVERSE_OF_TEN: u64 = ((9 * MODULUS as u128 + 1) / 10) as u64;

impl Number {
    pub fn from_integer(value: &Integer) -> Self {
        Self::new(*value < 0, Coefficient::from_natural(value.unsigned_abs()), 0)
    }

    pub fn from_float(value: f64) -> Self {
        let negative = value.is_sign_negative();
        if value.is_nan() {
            return Self::special(Kind::QuietNan, false);
        } else if value.is_infinite() {
            return Self::special(Kind::Infinite, negative);
        } else if value == 0.0 {
            return Self::new(negative, 0, 0);
        }
        let (biased, fraction) = (value.abs().to_bits() >> 52, value.to_bits() & ((1 << 52) - 1));
        let mantissa = fraction | u64::from(biased > 0) << 52;
        let twos = biased.max(1).cast_signed() - 1075 + i64::from(mantissa.trailing_zeros());
        let odd = Natural::from(mantissa >> mantissa.trailing_zeros());
        // A half is five tenths.
        let size = if twos < 0 { odd * Natural::from(5u32).pow(twos.unsigned_abs()) } else { odd << twos };
        Self::new(negative, Coefficient::from_natural(size), twos.min(0))
    }

    /// The nearest float.
    pub fn to_float(&self) -> f64 {
        let size = match (self.kind, self.coefficient.small()) {
            // Both parts are exact as floats, so only the one operation rounds.
            (Kind::Finite, Some(small)) if small < 1 << 53 && self.exponent.abs() <= 19 => {
                let (small, power) = (small as u64 as f64, 10u64.pow(self.exponent.unsigned_abs() as u32) as f64);
                if self.exponent < 0 { small / power } else { small * power }
            }
            (Kind::Finite, _) => format!("{}e{}", self.coefficient, self.exponent).parse().expect("it is a numeral"),
            (Kind::Infinite, _) => f64::INFINITY,
            _ => f64::NAN,
        };
        if self.negative { -size } else { size }
    }

    /// It must be finite.
    pub fn to_integer(&self, rounding: Rounding) -> Outcome<Integer> {
        let whole = Arithmetic { rounding, ..Arithmetic::WIDEST }.rescale(self, 0)?;
        Ok(Integer::from_sign_and_abs(!self.negative, whole.coefficient.natural().into_owned()))
    }

    /// In lowest terms. It must be finite.
    pub fn to_ratio(&self) -> Outcome<(Integer, Integer)> {
        let places = if self.is_zero() { 0 } else { (-self.exponent).max(0) };
        let (above, below) = (self.coefficient.shifted(self.exponent.max(0))?, Coefficient::from(1).shifted(places)?);
        let (above, below) = (&*above.natural(), &*below.natural());
        let common = above.gcd(below);
        Ok((Integer::from_sign_and_abs(!self.negative, above / &common), (below / &common).into()))
    }

    /// It must not be a NaN.
    pub fn hash(&self) -> i64 {
        let size = if self.is_finite() {
            let step = if self.exponent < 0 { INVERSE_OF_TEN } else { 10 };
            let scale = match self.exponent.unsigned_abs() {
                places @ ..8 => (0..places).fold(1, |scale, _| multiply_modulo(scale, step)),
                places => step.mod_pow(places, MODULUS),
            };
            multiply_modulo(self.coefficient.modulo(MODULUS), scale).cast_signed()
        } else {
            314_159
        };
        // No hash is -1.
        if self.negative { -size - i64::from(size == 1) } else { size }
    }
}

fn multiply_modulo(left: u64, right: u64) -> u64 {
    // 2⁶¹ is one, so the product's high part can be added to its low part.
    let product = u128::from(left) * u128::from(right);
    ((product >> 61) as u64 + (product as u64 & MODULUS)) % MODULUS
}
