//! Fits an exact result to a precision and a range of exponents.

use super::coefficient::Rest;
use super::{Coefficient, Condition, Conditions, Declined, Kind, Number, Outcome};

/// The highest precision, and the largest exponent of a first digit.
pub const LIMIT: i64 = 999_999_999_999_999_999;

/// The settings of one operation, and what it has had to report.
#[derive(Clone, Copy, Debug)]
pub struct Arithmetic {
    pub precision: i64,
    pub rounding: Rounding,
    pub min_exponent: i64,
    pub max_exponent: i64,
    pub clamp: bool,
    pub raised: Conditions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
pub enum Rounding {
    #[strum(serialize = "ROUND_UP")]
    Up,
    #[strum(serialize = "ROUND_DOWN")]
    Down,
    #[strum(serialize = "ROUND_CEILING")]
    Ceiling,
    #[strum(serialize = "ROUND_FLOOR")]
    Floor,
    #[strum(serialize = "ROUND_HALF_UP")]
    HalfUp,
    #[strum(serialize = "ROUND_HALF_DOWN")]
    HalfDown,
    #[strum(serialize = "ROUND_HALF_EVEN")]
    HalfEven,
    #[strum(serialize = "ROUND_05UP")]
    ZeroFiveUp,
}

impl Rounding {
    /// The coefficient that stands for `kept` and what was cut off it.
    #[inline]
    pub(super) fn apply(self, negative: bool, kept: Coefficient, rest: Rest) -> Coefficient {
        let goes_up = rest != Rest::Nothing
            && match self {
                Self::Up => true,
                Self::Down => false,
                Self::Ceiling => !negative,
                Self::Floor => negative,
                Self::HalfUp => rest >= Rest::Half,
                Self::HalfDown => rest > Rest::Half,
                Self::HalfEven => rest > Rest::Half || rest == Rest::Half && kept.is_odd(),
                Self::ZeroFiveUp => kept.modulo(5) == 0,
            };
        if goes_up { &kept + &1.into() } else { kept }
    }
}

impl Arithmetic {
    /// Every number that can exist fits it.
    pub const WIDEST: Self = Self {
        precision: LIMIT,
        rounding: Rounding::HalfEven,
        min_exponent: -LIMIT,
        max_exponent: LIMIT,
        clamp: false,
        raised: 0,
    };

    /// The lowest exponent of a last digit.
    pub fn tiny(&self) -> i64 {
        self.min_exponent - self.precision + 1
    }

    /// The highest exponent of a last digit, when clamping.
    pub fn top(&self) -> i64 {
        self.max_exponent - self.precision + 1
    }

    #[inline]
    pub fn raise(&mut self, condition: Condition) {
        self.raised |= condition.bit();
    }

    #[inline]
    pub fn fit(&mut self, number: Number) -> Outcome {
        self.fit_truncated(number, false)
    }

    /// If `has_more`, the true value goes on after these digits, which must then be more than the precision.
    #[inline]
    pub(super) fn fit_truncated(&mut self, mut number: Number, has_more: bool) -> Outcome {
        let digits = number.coefficient.digits();
        let adjusted = number.exponent + digits - 1;
        if self.clamp || adjusted < self.min_exponent || adjusted >= self.max_exponent {
            return self.fit_near_limits(number, has_more);
        }
        if digits > self.precision {
            self.shorten(&mut number, digits, has_more);
        }
        Ok(number)
    }

    #[cold]
    fn fit_near_limits(&mut self, mut number: Number, has_more: bool) -> Outcome {
        if !number.is_finite() {
            return Ok(number);
        }
        let highest = if self.clamp { self.top() } else { self.max_exponent };
        if number.is_zero() {
            let exponent = number.exponent.clamp(self.tiny(), highest);
            if exponent != number.exponent {
                self.raise(Condition::Clamped);
            }
            return Ok(Number { exponent, ..number });
        }
        let digits = number.coefficient.digits();
        if number.adjusted() < self.min_exponent {
            self.raise(Condition::Subnormal);
            if number.exponent < self.tiny() && self.round_at(&mut number, self.tiny(), has_more) {
                self.raise(Condition::Underflow);
                if number.is_zero() {
                    self.raise(Condition::Clamped);
                }
            }
        } else if digits > self.precision {
            self.shorten(&mut number, digits, has_more);
        }
        if number.adjusted() > self.max_exponent {
            return self.overflow(number.negative);
        }
        if number.exponent > highest {
            self.raise(Condition::Clamped);
            return Ok(Number::new(number.negative, number.coefficient.shifted(number.exponent - highest)?, highest));
        }
        Ok(number)
    }

    pub(super) fn overflow(&mut self, negative: bool) -> Outcome {
        self.raised |= Condition::Overflow.bit() | Condition::Inexact.bit() | Condition::Rounded.bit();
        // It becomes infinite where a last digit of 9, with nearly a unit more, would go up.
        if self.rounding.apply(negative, 9.into(), Rest::AboveHalf) != 9.into() {
            return Ok(Number::special(Kind::Infinite, negative));
        }
        Ok(Number::new(negative, &Coefficient::from(1).shifted(self.precision)? - &1.into(), self.top()))
    }

    fn shorten(&mut self, number: &mut Number, digits: i64, has_more: bool) {
        let exponent = number.exponent + digits - self.precision;
        // Only a carry through all the digits makes one more, and leaves an even number.
        if self.round_at(number, exponent, has_more)
            && !number.coefficient.is_odd()
            && number.coefficient.digits() > self.precision
        {
            self.round_at(number, exponent + 1, false);
        }
    }

    /// Gives it a higher exponent, and says whether that changed its value.
    #[inline]
    fn round_at(&mut self, number: &mut Number, exponent: i64, has_more: bool) -> bool {
        let (kept, rest) = number.coefficient.cut(exponent - number.exponent);
        let rest = if has_more { rest.and_more() } else { rest };
        number.coefficient = self.rounding.apply(number.negative, kept, rest);
        number.exponent = exponent;
        self.raise(Condition::Rounded);
        if rest != Rest::Nothing {
            self.raise(Condition::Inexact);
        }
        rest != Rest::Nothing
    }

    /// With this exponent, however many digits that takes.
    #[inline]
    pub fn rescale(&mut self, number: &Number, exponent: i64) -> Outcome {
        if exponent <= number.exponent || number.is_zero() {
            let zeros = (number.exponent - exponent).max(0);
            return Ok(Number::new(number.negative, number.coefficient.shifted(zeros)?, exponent));
        }
        let mut number = number.clone();
        self.round_at(&mut number, exponent, false);
        Ok(number)
    }

    pub fn quantize(&mut self, number: &Number, exponent: i64) -> Outcome {
        let in_range = (self.tiny()..=self.max_exponent).contains(&exponent);
        if !in_range || !number.is_zero() && number.adjusted() - exponent >= self.precision {
            return Err(Declined::Rare);
        }
        let result = self.rescale(number, exponent)?;
        if result.coefficient.digits() > self.precision || result.adjusted() > self.max_exponent {
            return Err(Declined::Rare);
        }
        self.fit(result)
    }

    pub fn round_to_integer(&mut self, number: &Number) -> Outcome {
        self.rescale(number, number.exponent.max(0))
    }

    pub fn normalize(&mut self, number: &Number) -> Outcome {
        let number = self.fit(number.clone())?;
        if number.coefficient.is_zero() {
            return Ok(Number { exponent: 0, ..number });
        }
        let highest = if self.clamp { self.top() } else { self.max_exponent };
        let (coefficient, zeros) = number.coefficient.trimmed(highest - number.exponent);
        Ok(Number::new(number.negative, coefficient, number.exponent + zeros))
    }
}
