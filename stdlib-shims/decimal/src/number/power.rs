//! Powers with whole exponents.
//!
//! CPython's are not always correctly rounded: it squares and multiplies with a few more digits, and rounds again.
//! The same steps are taken here, so that the last digit and the flags agree.

use super::coefficient::Rest;
use super::{Arithmetic, Coefficient, Condition, Declined, Number, Outcome, Rounding};

impl Arithmetic {
    pub fn power(&mut self, base: &Number, exponent: &Number) -> Outcome {
        let count = whole_size(exponent).ok_or(Declined::Rare)?;
        let negative = base.negative && count % 2 == 1;
        let one = Number::new(false, 1, 0);
        if base.is_zero() {
            return if count == 0 || exponent.negative { Err(Declined::Rare) } else { Ok(Number::new(negative, 0, 0)) };
        }
        let is_unit = base.compare_sizes(&one).is_eq();
        if count == 0 || is_unit && exponent.negative {
            return Ok(one.with_sign(negative));
        }
        if is_unit {
            return self.power_of_one(negative, i128::from(-base.exponent) * i128::from(count));
        }
        if let Some(result) = self.far_out_of_range(base, exponent, negative) {
            return result;
        }

        let precision = self.precision + exponent.adjusted() + 3 + i64::from(exponent.negative);
        let mut wider = Self { precision, rounding: Rounding::HalfEven, clamp: false, ..*self };
        let factor = if exponent.negative { wider.divide(&one, base)? } else { base.clone() };
        let mut result = factor.clone();
        for bit in (0..count.ilog2()).rev() {
            if result.is_finite() {
                result = wider.multiply(&result, &result)?;
            }
            if result.is_finite() && count >> bit & 1 == 1 {
                result = wider.multiply(&result, &factor)?;
            }
            if result.is_zero() {
                break;
            }
        }
        self.raised = wider.raised;
        if result.is_finite() { self.fit(Number { negative, ..result }) } else { self.overflow(negative) }
    }

    /// One, with as many of these zeros after the point as fit.
    fn power_of_one(&mut self, negative: bool, zeros: i128) -> Outcome {
        // CPython counts them in this same context, where the count can overflow.
        let are_too_many = zeros >= i128::from(self.precision) || i64::from(zeros.max(1).ilog10()) > self.max_exponent;
        if are_too_many {
            self.raise(Condition::Rounded);
        }
        let kept = if are_too_many { self.precision - 1 } else { zeros as i64 };
        Ok(Number::new(negative, Coefficient::from(1).shifted(kept)?, -kept))
    }

    /// The result, if its exponent would have more digits than the limit on exponents has.
    fn far_out_of_range(&mut self, base: &Number, exponent: &Number, negative: bool) -> Option<Outcome> {
        let length = |value: i64| Coefficient::from(u128::from(value.unsigned_abs())).digits();
        let shrinks = (base.adjusted() < 0) != exponent.negative;
        let allowed = length(if shrinks { self.tiny() } else { self.max_exponent }) - exponent.adjusted();
        // A lower bound on the exponent of the base's logarithm.
        let scale = match base.adjusted() {
            first @ 1.. => length(first) - 1,
            first @ ..-1 => length(first + 1) - 1,
            _ if allowed >= 0 => return None,
            first => {
                let distance = { Self::WIDEST }.subtract(&base.with_sign(false), &Number::new(false, 1, 0)).ok()?;
                distance.adjusted() - if first == 0 { 2 } else { 1 }
            }
        };
        (scale > allowed).then(|| {
            if shrinks { self.fit(Number::new(negative, 1, self.tiny() - 1)) } else { self.overflow(negative) }
        })
    }
}

/// Its absolute value, if that is a whole number of 64 bits.
fn whole_size(number: &Number) -> Option<u64> {
    let size = match number.exponent {
        _ if number.is_zero() => return Some(0),
        20.. => return None,
        zeros @ 0.. => number.coefficient.shifted(zeros).ok()?,
        places => Some(number.coefficient.cut(-places)).filter(|(_, rest)| *rest == Rest::Nothing)?.0,
    };
    size.small()?.try_into().ok()
}
