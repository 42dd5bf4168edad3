//! Series and arithmetic that carry a second float through the steps that decide the last bit.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, FRAC_PI_4, LOG2_E, SQRT_2};

/// A number as the sum of a float and a much smaller one.
pub type Pair = (f64, f64);

/// The first part ends in zeros, so that its product with an exponent is exact.
const LN_2: Pair = (0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10);
const EIGHTH_TURN: Pair = (FRAC_PI_4, 3.061_616_997_868_383e-17);
const TWO_THIRDS: Pair = (2.0 / 3.0, 3.700_743_415_417_188e-17);
/// Adding this leaves a whole number in the low bits.
pub const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

/// A power of `e` as a power of two and what is left, which is near one.
#[inline(always)]
fn split_exp((x, low): Pair) -> (i64, Pair) {
    let rounded = x.mul_add(LOG2_E, ROUNDER);
    let count = rounded - ROUNDER;
    let (r, low) = add(count.mul_add(-LN_2.0, x), count.mul_add(-LN_2.1, low));
    let series = polynomial(r, const { inverse_factorials::<13>(2, 1) });
    let head = 1.0 + r;
    let tail = (r * r).mul_add(series, low.mul_add(head, (1.0 - head) + r));
    (rounded.to_bits().wrapping_sub(ROUNDER.to_bits()).cast_signed(), (head, tail))
}

/// Scaling in two steps overflows and underflows as the true result would.
#[inline(always)]
pub fn exp((x, low): Pair) -> f64 {
    let (exponent, (head, tail)) = split_exp((clamp(x, 760.0), clamp(low, 1e-9)));
    let half = exponent >> 1;
    (head + tail) * power_of_two(half) * power_of_two(exponent.wrapping_sub(half))
}

/// For `x` within 700 of zero.
#[inline(always)]
pub fn exp_minus_one(x: f64) -> Pair {
    let (exponent, (head, tail)) = split_exp((x, 0.0));
    let scale = power_of_two(exponent);
    let (sum, error) = add(head * scale, -1.0);
    add(sum, tail.mul_add(scale, error))
}

/// The angle of a point that is on neither axis. A series gives what is left after whole eighths of a turn.
#[inline(always)]
pub fn angle(y: f64, x: f64) -> f64 {
    let is_steep = y.abs() > x.abs();
    let (less, more) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    let is_diagonal = less > more * (SQRT_2 - 1.0);
    let (top, bottom) = if is_diagonal { (add(less, -more), add(less, more)) } else { ((less, 0.0), (more, 0.0)) };
    let (t, low) = divide(top, bottom);
    let square = t * t;
    let tail = (-t * square)
        .mul_add(polynomial(-square, const { inverse_odd_numbers::<21>(1.0, 3) }), low.mul_add(-square, low));

    let (eighths, sign) = (if is_diagonal { 1.0 } else { 0.0 }, 1.0);
    let (eighths, sign) = if is_steep { (2.0 - eighths, -sign) } else { (eighths, sign) };
    let (eighths, sign) = if x < 0.0 { (4.0 - eighths, -sign) } else { (eighths, sign) };
    let (sum, error) = add_smaller(eighths * EIGHTH_TURN.0, sign * t);
    (sum + tail.mul_add(sign, EIGHTH_TURN.1.mul_add(eighths, error))).copysign(y)
}

/// The sine of `x` and that many quarter turns, to well over the precision of an `f32`.
#[inline(always)]
pub fn short_sine(x: f64, quarters: u64) -> f64 {
    let rounded = x.mul_add(FRAC_2_PI, ROUNDER);
    let (eighths, quarters) = (2.0 * (rounded - ROUNDER), rounded.to_bits().wrapping_add(quarters));
    let r = eighths.mul_add(-EIGHTH_TURN.1, eighths.mul_add(-EIGHTH_TURN.0, x));
    let sine = r * polynomial(-r * r, const { inverse_factorials::<7>(1, 2) });
    let size = if quarters & 1 == 0 { sine } else { polynomial(-r * r, const { inverse_factorials::<8>(0, 2) }) };
    f64::from_bits(size.to_bits() ^ quarters >> 1 << 63)
}

/// For `x = m * 2 ** k`, with `m` near one, it is `k ln 2 + 2 atanh(s)`, where `s = (m - 1) / (m + 1)`.
#[inline(always)]
pub fn log(x: f64) -> Pair {
    let exponent = x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()).cast_signed() >> 52;
    let count = f64::from_bits(ROUNDER.to_bits().wrapping_add_signed(exponent)) - ROUNDER;
    let f = f64::from_bits(x.to_bits().wrapping_sub((exponent << 52).cast_unsigned())) - 1.0;
    let inverse = 1.0 / (2.0 + f);
    let s = f * inverse;
    let s_low = (-s).mul_add(f, s.mul_add(-2.0, f)) * inverse;

    let square = multiply(s, s);
    let cube = multiply(square.0, s);
    let third = multiply(cube.0, TWO_THIRDS.0);
    let series = square.0.mul_add(polynomial(square.0, const { inverse_odd_numbers::<11>(2.0, 5) }), TWO_THIRDS.1);
    let small = square.1.mul_add(s, cube.1).mul_add(TWO_THIRDS.0, third.1);
    let slope = square.0.mul_add(square.0.mul_add(2.0, 2.0), 2.0);
    let tail = cube.0.mul_add(series, s_low.mul_add(slope, small));

    let near = add_smaller(2.0 * s, third.0);
    let whole = add_smaller(count * LN_2.0, near.0);
    add_smaller(whole.0, count.mul_add(LN_2.1, whole.1 + (near.1 + tail)))
}

const fn inverse_factorials<const N: usize>(first: usize, step: usize) -> [f64; N] {
    let (mut terms, mut factorial, mut number) = ([0.0; N], 1.0, 0);
    while number < first + N * step {
        if number >= first && (number - first).is_multiple_of(step) {
            terms[(number - first) / step] = 1.0 / factorial;
        }
        number += 1;
        factorial *= number as f64;
    }
    terms
}

const fn inverse_odd_numbers<const N: usize>(top: f64, first: usize) -> [f64; N] {
    let (mut terms, mut index) = ([0.0; N], 0);
    while index < N {
        terms[index] = top / (first + 2 * index) as f64;
        index += 1;
    }
    terms
}

#[inline(always)]
fn polynomial<const N: usize>(x: f64, terms: [f64; N]) -> f64 {
    let mut sum = terms[N - 1];
    for index in (0..N - 1).rev() {
        sum = sum.mul_add(x, terms[index]);
    }
    sum
}

/// A NaN stays.
#[inline(always)]
pub fn clamp(x: f64, limit: f64) -> f64 {
    x.clamp(-limit, limit)
}

#[inline(always)]
fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(exponent.wrapping_add(1023).cast_unsigned() << 52)
}

#[inline(always)]
pub fn plus(a: Pair, b: Pair) -> Pair {
    let (sum, error) = add(a.0, b.0);
    (sum, error + (a.1 + b.1))
}

#[inline(always)]
pub fn times(a: Pair, b: Pair) -> Pair {
    let (product, error) = multiply(a.0, b.0);
    (product, a.0.mul_add(b.1, a.1.mul_add(b.0, error)))
}

#[inline(always)]
pub fn divide(top: Pair, bottom: Pair) -> Pair {
    let inverse = 1.0 / bottom.0;
    let rough = top.0 * inverse;
    (rough, (-rough).mul_add(bottom.1, (-rough).mul_add(bottom.0, top.0) + top.1) * inverse)
}

#[inline(always)]
pub fn round(pair: Pair) -> f64 {
    pair.0 + pair.1
}

/// These three are exact.
#[inline(always)]
fn multiply(a: f64, b: f64) -> Pair {
    (a * b, a.mul_add(b, -(a * b)))
}

#[inline(always)]
pub fn add(a: f64, b: f64) -> Pair {
    let (sum, from_b) = (a + b, (a + b) - a);
    (sum, (a - (sum - from_b)) + (b - from_b))
}

/// `a` must be zero, or at least as large as `b`.
#[inline(always)]
fn add_smaller(a: f64, b: f64) -> Pair {
    (a + b, b - ((a + b) - a))
}
