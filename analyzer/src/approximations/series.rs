//! The series that all approximations come down to, each after its operand has been brought near zero.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, FRAC_2_SQRT_PI, FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, SQRT_2};

use super::number::{Number, Pair};
use crate::ir::{Binary, Unary};

/// What `LN_2` leaves out, and what `FRAC_PI_2` does.
pub const LN_2_REST: f64 = 2.319_046_813_846_299_6e-17;
const QUARTER_TURN_REST: [f64; 2] = [6.123_233_995_736_766e-17, -1.497_384_904_859_169_8e-33];
/// `(1 + 2x) exp(x²) erfc(x)` for `x` from 0.5 to 28, in powers of `(x - 4) / (x + 4)`: the polynomial through its
/// values at 22 Chebyshev nodes.
const SCALED_ERFC: [f64; 22] = [
    1.2329951186255526,
    -0.13962111684056253,
    0.015379652102619027,
    0.0680970542546948,
    -0.10103906603625375,
    0.09373283499828751,
    -0.06633036581360713,
    0.03716751553818893,
    -0.01619773403826592,
    0.0050319699756138135,
    -0.0007577734486762808,
    -0.00019925671345040716,
    0.00015062249512264785,
    -2.4398983809134553e-05,
    -1.12247322473501e-05,
    5.7086428044048145e-06,
    2.9955790685567077e-07,
    -8.22559563206072e-07,
    6.702452833728971e-08,
    1.0568025135820959e-07,
    -1.2224048303152388e-08,
    -1.0476718674668371e-08,
];

/// A constant as its first 26 bits and the others, so that each has an exact product with a modest whole number.
fn halves(constant: f64) -> [f64; 2] {
    let first = f64::from_bits(constant.to_bits() >> 27 << 27);
    [first, constant - first]
}

fn factorial(number: u32) -> f64 {
    (1..=number).map(f64::from).product()
}

/// `count` terms, of which every `step`th is kept.
fn inverse_factorials(first: u32, step: u32, count: u32) -> impl DoubleEndedIterator<Item = f64> {
    (0..count).map(move |term| 1.0 / factorial(first + term * step))
}

fn inverse_odd_numbers(top: f64, first: u32, count: u32) -> impl DoubleEndedIterator<Item = f64> {
    (0..count).map(move |term| top / f64::from(first + 2 * term))
}

fn power_of_two(exponent: Number<'_>) -> Number<'_> {
    exponent.binary(Binary::Add, 1023).binary(Binary::Shl, 52).unary(Unary::FromBits)
}

/// `exp(x + low)` as an exponent of two and `r`, where what is left is `1 + r.0 + r.1`.
fn split_exp<'a>((x, low): Pair<'a>) -> (Number<'a>, Pair<'a>) {
    let ((count, exponent), [first, second]) = (x.rounded(LOG2_E), halves(LN_2));
    let (r, low) = count.mul_add(-first, x).plus_smaller(count.mul_add(-(second + LN_2_REST), low));
    (exponent, (r, (r * r).mul_add(r.polynomial(inverse_factorials(2, 1, 12)), low)))
}

/// `factor * exp(x)`, for any `x` but a NaN. Scaling in two steps overflows and underflows as the true result would.
pub fn scaled_exp<'a>((x, low): Pair<'a>, factor: Option<Number<'a>>) -> Number<'a> {
    let is_modest = x.abs().below(760.0);
    let (exponent, (r, tail)) =
        split_exp((is_modest.choose(x, x.constant(760.0).signed_by(x)), is_modest.choose(low, 0.0)));
    let near_one = factor.map_or_else(|| (r + tail) + 1.0, |factor| (r + tail).mul_add(factor, factor));
    let half = exponent.binary(Binary::Shr, 1);
    near_one * power_of_two(half) * power_of_two(exponent.binary(Binary::Sub, half))
}

pub fn exp(x: Number<'_>) -> Number<'_> {
    scaled_exp((x, x.constant(0.0)), None)
}

/// For `x` within 708 of zero.
pub fn exp_minus_one(x: Number<'_>) -> Number<'_> {
    let (exponent, (r, tail)) = split_exp((x, x.constant(0.0)));
    let scale = power_of_two(exponent);
    tail.mul_add(scale, r.mul_add(scale, scale - 1.0))
}

/// A positive, normal `x` as `(1 + f) * 2 ** count`, with `f` near zero.
fn split_log(x: Number<'_>) -> (Number<'_>, Number<'_>) {
    let exponent = x.bits().binary(Binary::Sub, FRAC_1_SQRT_2.to_bits().cast_signed()).binary(Binary::Shr, 52);
    let near_one = x.bits().binary(Binary::Sub, exponent.binary(Binary::Shl, 52)).unary(Unary::FromBits);
    (exponent.unary(Unary::ToFloat), near_one - 1.0)
}

/// `log(1 + f)` is `2 atanh(s)` for `s = f / (2 + f)`, and `2s` is `f - s f`.
pub fn log(x: Number<'_>) -> Number<'_> {
    let ((count, f), [first, second]) = (split_log(x), halves(LN_2));
    let s = f / (f + 2.0);
    let shortfall = (-(s * s)).mul_add((s * s).polynomial(inverse_odd_numbers(2.0, 3, 10)), f);
    count.mul_add(first, f + (-s).mul_add(shortfall, count * (second + LN_2_REST)))
}

/// The same to about 65 bits, since `pow` multiplies its error.
pub fn long_log(x: Number<'_>) -> Pair<'_> {
    let ((count, f), [first, second]) = (split_log(x), halves(LN_2));
    let inverse = 1.0 / (f + 2.0);
    let s = f * inverse;
    let (product, square) = (s.times(f), s.times(s));
    let s_low = (((f - 2.0 * s) - product.0) - product.1) * inverse;
    let cube = long_product(square, (s, x.constant(0.0)));
    // What 2/3 as a float leaves out is 2 ** -53 / 3.
    let third = long_product(cube, (x.constant(2.0 / 3.0), x.constant(f64::EPSILON / 6.0)));
    let rest = cube.0 * square.0 * square.0.polynomial(inverse_odd_numbers(2.0, 5, 11));
    let tail = s_low.mul_add(square.0.polynomial([2.0; 3].into_iter()), rest + third.1);
    let near = (2.0 * s).plus_smaller(third.0);
    let whole = (count * first).plus_smaller(near.0);
    let whole_again = whole.0.plus_smaller(count * second);
    whole_again.0.plus_smaller(count.mul_add(LN_2_REST, whole.1 + whole_again.1) + (near.1 + tail))
}

pub fn long_product<'a>(a: Pair<'a>, b: Pair<'a>) -> Pair<'a> {
    let (product, error) = a.0.times(b.0);
    (product, a.0.mul_add(b.1, a.1.mul_add(b.0, error)))
}

/// For `x` within 10⁸ of zero. The two share all but their last steps.
pub fn sine_and_cosine(x: Number<'_>) -> [Number<'_>; 2] {
    let (count, quarters) = x.rounded(FRAC_2_PI);
    let ([a, b], [c, d]) = (halves(FRAC_PI_2), halves(QUARTER_TURN_REST[0]));
    let (r, first_error) = count.mul_add(-a, x).plus(count * -b);
    let (r, second_error) = r.plus(count * -c);
    let (r, low) = r.plus_smaller(count.mul_add(-QUARTER_TURN_REST[1], count.mul_add(-d, first_error + second_error)));
    let minus_square = -(r * r);
    let sine = r + (r * minus_square).mul_add(minus_square.polynomial(inverse_factorials(3, 2, 8)), low);
    let cosine = 1.0 + minus_square.mul_add(minus_square.polynomial(inverse_factorials(2, 2, 8)), -(r * low));
    let sine = x.equals(0.0).choose(x, sine);
    [quarters, quarters.binary(Binary::Add, 1)].map(|quarters| {
        let size = quarters.has_bit(0).choose(cosine, sine);
        quarters.has_bit(1).choose(-size, size)
    })
}

/// The angle of a point that is not very near the origin, nor very far. A series gives what is left after whole
/// eighths of a turn.
pub fn angle<'a>(y: Number<'a>, x: Number<'a>) -> Number<'a> {
    let is_steep = x.abs().below(y.abs());
    let (less, more) = (is_steep.choose(x.abs(), y.abs()), is_steep.choose(y.abs(), x.abs()));
    let is_diagonal = (more * (SQRT_2 - 1.0)).below(less);
    let t = is_diagonal.choose(less - more, less) / is_diagonal.choose(less + more, more);
    let minus_square = -(t * t);
    let rest = (t * minus_square).mul_add(minus_square.polynomial(inverse_odd_numbers(1.0, 3, 20)), t);

    let mirror = |is_mirrored: Number<'a>, about: f64, (eighths, rest): Pair<'a>| {
        (is_mirrored.choose(about - eighths, eighths), is_mirrored.choose(-rest, rest))
    };
    let (eighths, rest) = mirror(x.below(0.0), 4.0, mirror(is_steep, 2.0, (is_diagonal.choose(1.0, 0.0), rest)));
    eighths.mul_add(FRAC_PI_4, eighths.mul_add(QUARTER_TURN_REST[0] / 2.0, rest)).signed_by(y)
}

/// For `x` within a half of zero.
pub fn erf(x: Number<'_>) -> Number<'_> {
    let terms = (1..12).map(|term| FRAC_2_SQRT_PI / (factorial(term) * f64::from(2 * term + 1)));
    let minus_square = -(x * x);
    x.mul_add(minus_square.mul_add(minus_square.polynomial(terms), FRAC_2_SQRT_PI - 1.0), x)
}

/// For `x` of a half or more.
pub fn erfc(x: Number<'_>) -> Number<'_> {
    let x = x.at_most(28.0);
    let scaled = ((x - 4.0) / (x + 4.0)).polynomial(SCALED_ERFC.into_iter());
    scaled_exp(x.times(-x), Some(scaled / x.mul_add(2.0, 1.0)))
}
