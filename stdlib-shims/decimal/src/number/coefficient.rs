//! Natural numbers that count and shift in decimal digits. Those below 2¹²⁸ need no allocation.

use std::borrow::Cow;
use std::cell::RefCell;
use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, Mul, Sub};
use std::rc::Rc;

use malachite_base::num::arithmetic::traits::{DivRem, Parity, Pow, SqrtRem};
use malachite_base::num::conversion::traits::FromStringBase;
use malachite_base::num::logic::traits::SignificantBits;
use malachite_nz::natural::Natural;

use super::{Declined, Outcome};

/// More digits than this are refused, since a failed allocation would end the process.
pub(super) const MOST_DIGITS: i64 = 1 << 32;

const POWERS: [u128; 39] = {
    let mut powers = [1; 39];
    let mut at = 1;
    while at < powers.len() {
        powers[at] = powers[at - 1] * 10;
        at += 1;
    }
    powers
};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Coefficient(Size);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Size {
    /// In halves, because the VM's objects are aligned for 64 bits.
    Small { high: u64, low: u64 },
    /// Never below 2¹²⁸.
    Large(Natural),
}

/// What was cut off a number, beside half a unit of the last digit that is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rest {
    Nothing,
    BelowHalf,
    Half,
    AboveHalf,
}

impl Coefficient {
    /// Reads ASCII digits.
    pub fn parse(digits: impl Iterator<Item = u8> + Clone) -> Self {
        if digits.clone().nth(POWERS.len() - 1).is_none() {
            return digits.fold(0, |value, digit| value * 10 + u128::from(digit - b'0')).into();
        }
        let text: String = digits.map(char::from).collect();
        Self::from_natural(Natural::from_string_base(10, &text).expect("they are digits"))
    }

    pub fn from_natural(value: Natural) -> Self {
        match *value.as_limbs_asc() {
            [] => 0.into(),
            [low] => Self(Size::Small { high: 0, low }),
            [low, high] => Self(Size::Small { high, low }),
            _ => Self(Size::Large(value)),
        }
    }

    #[inline]
    pub fn small(&self) -> Option<u128> {
        match self.0 {
            Size::Small { high, low } => Some(u128::from(high) << 64 | u128::from(low)),
            Size::Large(_) => None,
        }
    }

    pub fn natural(&self) -> Cow<'_, Natural> {
        match self.0 {
            Size::Small { high: 0, low } => Cow::Owned(low.into()),
            Size::Small { high, low } => Cow::Owned(Natural::from_owned_limbs_asc(vec![low, high])),
            Size::Large(ref value) => Cow::Borrowed(value),
        }
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        self.small() == Some(0)
    }

    pub(super) fn is_odd(&self) -> bool {
        self.small().map_or_else(|| self.natural().odd(), |value| value & 1 == 1)
    }

    /// Zero has one digit.
    #[inline]
    pub fn digits(&self) -> i64 {
        let Some(value) = self.small() else { return count_digits(&self.natural()) };
        // 1233 / 4096 is just below log₁₀ 2, so this is right or one short.
        let guess = ((128 - (value | 1).leading_zeros()) * 1233) >> 12;
        i64::from(guess) + i64::from(value | 1 >= POWERS[guess as usize])
    }

    /// With this many zeros appended.
    #[inline]
    pub fn shifted(&self, zeros: i64) -> Outcome<Self> {
        let small = self.small().zip(POWERS.get(zeros as usize)).and_then(|(value, power)| value.checked_mul(*power));
        small.map_or_else(|| self.shifted_far(zeros), |value| Ok(value.into()))
    }

    fn shifted_far(&self, zeros: i64) -> Outcome<Self> {
        if zeros == 0 || self.is_zero() {
            return Ok(self.clone());
        }
        if zeros > MOST_DIGITS {
            return Err(Declined::TooLarge);
        }
        Ok(Self::from_natural(&*self.natural() * &*power_of_ten(zeros)))
    }

    /// Without its last `count` digits, of which there must be at least one.
    #[inline]
    pub(super) fn cut(&self, count: i64) -> (Self, Rest) {
        if let (Some(value), Some(&unit)) = (self.small(), POWERS.get(count as usize)) {
            let (kept, rest) = divide_small(value, unit);
            return (kept.into(), Rest::new(rest == 0, rest.cmp(&(unit / 2))));
        }
        self.cut_far(count)
    }

    fn cut_far(&self, count: i64) -> (Self, Rest) {
        // The first test is quick, and spares most numbers the second.
        if count > POWERS.len() as i64 && count > self.digits() {
            return (0.into(), Rest::new(self.is_zero(), Ordering::Less));
        }
        let unit = power_of_ten(count);
        let (kept, rest) = (&*self.natural()).div_rem(&*unit);
        (Self::from_natural(kept), Rest::new(rest == 0u32, (rest << 1u32).cmp(&unit)))
    }

    /// Without up to `most` trailing zeros, and how many those were. It must not be zero.
    pub(super) fn trimmed(mut self, most: i64) -> (Self, i64) {
        // Each trailing zero is also one in binary.
        let twos = match self.small() {
            Some(value) => value.trailing_zeros().into(),
            None => self.natural().trailing_zeros().unwrap_or(0),
        };
        let most = most.min(twos.cast_signed());
        let (mut removed, mut step) = (0, if most > 0 { 1 << most.ilog2() } else { 0 });
        while step > 0 {
            if removed + step <= most
                && let (kept, Rest::Nothing) = self.cut(step)
            {
                (self, removed) = (kept, removed + step);
            }
            step /= 2;
        }
        (self, removed)
    }

    #[inline]
    pub(super) fn div_rem(&self, divisor: &Self) -> (Self, Self) {
        if let (Some(dividend), Some(divisor)) = (self.small(), divisor.small()) {
            let (quotient, remainder) = divide_small(dividend, divisor);
            return (quotient.into(), remainder.into());
        }
        let (quotient, remainder) = (&*self.natural()).div_rem(&*divisor.natural());
        (Self::from_natural(quotient), Self::from_natural(remainder))
    }

    pub(super) fn modulo(&self, divisor: u64) -> u64 {
        self.div_rem(&u128::from(divisor).into()).1.small().expect("it is below the divisor") as u64
    }

    /// The square root, rounded down, and whether that is exact.
    pub(super) fn root(&self) -> (Self, bool) {
        if let Some(value) = self.small() {
            let root = value.isqrt();
            return (root.into(), root * root == value);
        }
        let (root, rest) = (&*self.natural()).sqrt_rem();
        (Self::from_natural(root), rest == 0u32)
    }
}

impl Rest {
    fn new(is_zero: bool, beside_half: Ordering) -> Self {
        match beside_half {
            _ if is_zero => Self::Nothing,
            Ordering::Less => Self::BelowHalf,
            Ordering::Equal => Self::Half,
            Ordering::Greater => Self::AboveHalf,
        }
    }

    /// When something that is not zero was cut off earlier.
    pub(super) fn and_more(self) -> Self {
        if self < Self::Half { Self::BelowHalf } else { Self::AboveHalf }
    }
}

impl From<u128> for Coefficient {
    #[inline]
    fn from(value: u128) -> Self {
        Self(Size::Small { high: (value >> 64) as u64, low: value as u64 })
    }
}

macro_rules! operator {
    ($operator:ident, $method:ident, $checked:ident) => {
        impl $operator for &Coefficient {
            type Output = Coefficient;

            #[inline]
            fn $method(self, other: Self) -> Coefficient {
                match self.small().zip(other.small()).and_then(|(left, right)| left.$checked(right)) {
                    Some(value) => value.into(),
                    None => Coefficient::from_natural((&*self.natural()).$method(&*other.natural())),
                }
            }
        }
    };
}

operator!(Add, add, checked_add);
operator!(Sub, sub, checked_sub);
operator!(Mul, mul, checked_mul);

impl fmt::Display for Coefficient {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Size::Small { high: 0, low } => low.fmt(out),
            Size::Small { .. } => self.small().unwrap_or(0).fmt(out),
            Size::Large(ref value) => value.fmt(out),
        }
    }
}

#[inline]
fn divide_small(dividend: u128, divisor: u128) -> (u128, u128) {
    let quotient = match (u64::try_from(dividend), u64::try_from(divisor)) {
        (Ok(dividend), Ok(divisor)) => (dividend / divisor).into(),
        _ => dividend / divisor,
    };
    (quotient, dividend - quotient * divisor)
}

fn count_digits(value: &Natural) -> i64 {
    // Its length in bits often leaves one answer.
    let bits = value.significant_bits() as f64;
    let (least, most) = ((bits - 1.0) * std::f64::consts::LOG10_2 - 1e-5, bits * std::f64::consts::LOG10_2 + 1e-5);
    let most = most as i64;
    most + i64::from(least as i64 == most || *value >= *power_of_ten(most))
}

/// A loop asks for the same few again and again.
fn power_of_ten(exponent: i64) -> Rc<Natural> {
    type Known = Option<(i64, Rc<Natural>)>;
    thread_local!(static RECENT: RefCell<[Known; 127]> = const { RefCell::new([const { None }; 127]) });
    const LONGEST_KEPT: i64 = 1 << 21;

    let compute = || Rc::new(Natural::from(5u32).pow(exponent.cast_unsigned()) << exponent);
    let recall = |recent: &RefCell<[Known; 127]>| match &mut recent.borrow_mut()[exponent as usize % 127] {
        Some((known, power)) if *known == exponent => power.clone(),
        place => place.insert((exponent, compute())).1.clone(),
    };
    if exponent > LONGEST_KEPT { compute() } else { RECENT.try_with(recall).unwrap_or_else(|_| compute()) }
}
