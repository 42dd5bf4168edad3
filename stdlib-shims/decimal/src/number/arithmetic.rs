//! Sums, products, quotients and square roots. Each is exact, or knows that it is not, before it is rounded once.

use std::cmp::Ordering;

use super::coefficient::MOST_DIGITS;
use super::{Arithmetic, Declined, Number, Outcome, Rounding};

impl Arithmetic {
    /// The same size with this sign, as unary `+`, `-` and `abs` give it.
    pub fn signed(&mut self, number: &Number, negative: bool) -> Outcome {
        self.fit(number.with_sign(negative && (!number.is_zero() || self.rounding == Rounding::Floor)))
    }

    pub fn add(&mut self, left: &Number, right: &Number) -> Outcome {
        self.add_signed(left, right, right.negative)
    }

    pub fn subtract(&mut self, left: &Number, right: &Number) -> Outcome {
        self.add_signed(left, right, !right.negative)
    }

    #[inline]
    fn add_signed(&mut self, left: &Number, right: &Number, right_negative: bool) -> Outcome {
        match (left.is_finite(), right.is_finite()) {
            (true, true) => {}
            (false, false) if left.negative != right_negative => return Err(Declined::Rare),
            (false, _) => return Ok(left.clone()),
            (true, false) => return Ok(right.with_sign(right_negative)),
        }
        let stand_ins;
        let (mut left, mut right) = (left, right);
        if (left.exponent - right.exponent).abs() > self.precision {
            stand_ins = (self.stand_in(left, right), self.stand_in(right, left));
            (left, right) = (stand_ins.0.as_ref().unwrap_or(left), stand_ins.1.as_ref().unwrap_or(right));
        }
        let (first, second) = left.aligned(right)?;
        let (negative, size) = if left.negative == right_negative {
            (left.negative, &first + &second)
        } else {
            match first.cmp(&second) {
                Ordering::Greater => (left.negative, &first - &second),
                Ordering::Less => (right_negative, &second - &first),
                Ordering::Equal => (self.rounding == Rounding::Floor, 0.into()),
            }
        };
        self.fit(Number::new(negative, size, left.exponent.min(right.exponent)))
    }

    /// A term far below the other's last digit and the precision matters only by its sign, so one digit will do.
    fn stand_in(&self, term: &Number, other: &Number) -> Option<Number> {
        let exponent = other.exponent.min(other.adjusted() - self.precision) - 2;
        (!other.is_zero() && term.adjusted() < exponent)
            .then(|| Number::new(term.negative, u128::from(!term.is_zero()), exponent))
    }

    pub fn multiply(&mut self, left: &Number, right: &Number) -> Outcome {
        if self.precision > MOST_DIGITS && left.coefficient.digits() + right.coefficient.digits() > MOST_DIGITS {
            return Err(Declined::TooLarge);
        }
        self.fit(left.times(right))
    }

    pub fn divide(&mut self, dividend: &Number, divisor: &Number) -> Outcome {
        if divisor.is_zero() {
            return Err(Declined::Rare);
        }
        let (negative, exponent) = (dividend.negative != divisor.negative, dividend.exponent - divisor.exponent);
        if dividend.is_zero() {
            return self.fit(Number::new(negative, 0, exponent));
        }
        let (above, below) = (&dividend.coefficient, &divisor.coefficient);
        let mut zeros = (below.digits() - above.digits() + self.precision + 1).max(0);
        // A quotient that ends does so within a place for each bit of the divisor. At a vast precision, that is its
        // only chance.
        let enough = 4 * below.digits();
        if zeros > enough + 100 && above.shifted(enough)?.div_rem(below).1.is_zero() {
            zeros = enough;
        }
        let (quotient, remainder) = above.shifted(zeros)?.div_rem(below);
        if !remainder.is_zero() {
            return self.fit_truncated(Number::new(negative, quotient, exponent - zeros), true);
        }
        let (quotient, removed) = quotient.trimmed(zeros);
        self.fit(Number::new(negative, quotient, exponent - zeros + removed))
    }

    /// The quotient, rounded towards zero, and the remainder. Neither has been fitted yet.
    pub fn divide_whole(&self, dividend: &Number, divisor: &Number) -> Outcome<(Number, Number)> {
        let gap = if dividend.is_zero() { -1 } else { dividend.adjusted() - divisor.adjusted() };
        if divisor.is_zero() || gap > self.precision {
            return Err(Declined::Rare);
        }
        let exponent = dividend.exponent.min(divisor.exponent);
        let (quotient, remainder) = if gap < 0 {
            (0.into(), dividend.coefficient.shifted(dividend.exponent - exponent)?)
        } else {
            let (above, below) = dividend.aligned(divisor)?;
            above.div_rem(&below)
        };
        if quotient.digits() > self.precision {
            return Err(Declined::Rare);
        }
        let quotient = Number::new(dividend.negative != divisor.negative, quotient, 0);
        Ok((quotient, Number::new(dividend.negative, remainder, exponent)))
    }

    pub fn square_root(&mut self, number: &Number) -> Outcome {
        if number.negative && !number.is_zero() {
            return Err(Declined::Rare);
        }
        self.rounding = Rounding::HalfEven;
        let (square, exponent) = (number.coefficient.shifted(number.exponent & 1)?, number.exponent >> 1);
        let (root, is_exact) = square.root();
        if is_exact {
            return self.fit(Number::new(number.negative, root, exponent));
        }
        let missing = (self.precision + 1 - root.digits()).max(0);
        self.fit_truncated(Number::new(false, square.shifted(2 * missing)?.root().0, exponent - missing), true)
    }

    /// The greater or the lesser. Signs and then exponents decide between equal values.
    pub fn choose(&mut self, left: &Number, right: &Number, wanted: Ordering) -> Outcome {
        let by_exponent = left.exponent.cmp(&right.exponent);
        let order = left.compare(right).then(right.negative.cmp(&left.negative));
        let order = order.then(if left.negative { by_exponent.reverse() } else { by_exponent });
        self.fit(if order == wanted { left } else { right }.clone())
    }

    /// Times a power of ten.
    pub fn scale(&mut self, number: &Number, by: &Number) -> Outcome {
        let most = 2 * (self.max_exponent + self.precision).cast_unsigned();
        let places = by.coefficient.small().filter(|&places| by.exponent == 0 && places <= u128::from(most));
        let places = places.ok_or(Declined::Rare)? as i64;
        self.fit(Number { exponent: number.exponent + if by.negative { -places } else { places }, ..number.clone() })
    }
}

impl Number {
    /// The exact product.
    #[inline]
    pub fn times(&self, other: &Self) -> Self {
        let coefficient = &self.coefficient * &other.coefficient;
        Self::new(self.negative != other.negative, coefficient, self.exponent + other.exponent)
    }
}
