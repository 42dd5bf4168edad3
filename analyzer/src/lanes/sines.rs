//! Sines and cosines in lanes, with the bits that glibc gives.
//!
//! glibc's `sin` and `cos` err by at most 0.55 ulp, so they round correctly unless the true value is within 0.05 ulp of
//! halfway between two floats. This finds the true value to within 0.02 ulp, as a sum of two floats. Lanes that are
//! too near halfway, about one in seven, call the library, and so do those whose operand is very large or small.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use crate::ir::{Binary, Cursor, Emit, Math, Op, Ty, Unary, Value};

/// A value within this many ulps of a float is sure to be rounded to it.
const SURE: f64 = 0.43;
/// What `FRAC_PI_2` leaves out of π/2.
const QUARTER_TURN_REST: f64 = 6.123233995736766e-17;
/// The two give the angle within its quarter to 68 bits, if the operand is below this and the angle above its inverse.
const LARGEST: f64 = 1048576.0;
/// Adding this rounds to a whole number, and leaves that in the low bits.
const SHIFT: f64 = 6755399441055744.0;

/// A number and what rounding took from it.
type Pair = (Value, Value);

/// Gives whether the shortcut is the library's result, and the shortcut.
/// All but the last steps are the same for both routines, so a loop that needs both pays once.
pub fn shortcut(at: &mut Cursor<'_>, routine: Math, x: Value) -> (Value, Value) {
    let (scale, shift) = (at.float(FRAC_2_PI), at.float(SHIFT));
    let shifted = fma(at, x, scale, shift);
    let quarters = at.fsub(shifted, shift);
    let (step, rest) = (at.float(-FRAC_PI_2), at.float(-QUARTER_TURN_REST));
    let rough = fma(at, quarters, step, x);
    let angle = fma(at, quarters, rest, rough);
    let taken = at.fsub(rough, angle);
    let angle = (angle, fma(at, quarters, rest, taken));
    let [sine, cosine] = series(at, angle).map(|pair| round(at, pair));

    let (size, angle_size) = (at.unary(Unary::FAbs, x), at.unary(Unary::FAbs, angle.0));
    let (is_modest, least) = (at.with_float(Binary::FLt, size, LARGEST), at.float(1.0 / LARGEST));
    let is_clear = at.binary(Binary::FLt, least, angle_size);
    let is_usual = at.and(is_modest, is_clear);

    let quarter = at.unary(Unary::Bits, shifted);
    let quarter = at.with_int(Binary::Add, quarter, (routine == Math::Cos).into());
    let [is_odd, is_negative] = [1, 2].map(|bit| {
        let masked = at.with_int(Binary::And, quarter, bit);
        at.with_int(Binary::Ne, masked, 0)
    });
    let (is_sure, value) = (at.select(is_odd, cosine.0, sine.0), at.select(is_odd, cosine.1, sine.1));
    let negated = at.unary(Unary::FNeg, value);
    (at.and(is_usual, is_sure), at.select(is_negative, negated, value))
}

/// The sine and the cosine of an angle within π/4 of zero. Only the first terms need more than one float.
fn series(at: &mut Cursor<'_>, (angle, rest): Pair) -> [Pair; 2] {
    let (zero, one, half) = (at.float(0.0), at.float(1.0), at.float(-0.5));
    let square = times(at, (angle, zero), angle);
    let cube = times(at, square, angle);
    let (fourth, error) = times(at, square, square.0);
    let fourth = (fourth, fma(at, square.0, square.1, error));

    let (term, small) = terms(at, cube, square.0, 3);
    let sine = plus(at, angle, term, small);
    let drop = at.fmul(square.0, half);
    let small = at.fmul(square.1, half);
    let start = plus(at, one, drop, small);
    let (term, small) = terms(at, fourth, square.0, 4);
    let small = at.fadd(small, start.1);
    let cosine = plus(at, start.0, term, small);

    let minus_rest = at.unary(Unary::FNeg, rest);
    [(sine.0, fma(at, rest, cosine.0, sine.1)), (cosine.0, fma(at, minus_rest, sine.0, cosine.1))]
}

/// Eight terms of a series, from that of `power`, which is the angle to this `degree`.
fn terms(at: &mut Cursor<'_>, power: Pair, square: Value, degree: u32) -> Pair {
    let divisor = |degree: u32| (1..=degree).map(f64::from).product::<f64>() * if degree & 2 == 0 { 1.0 } else { -1.0 };
    let first = 1.0 / divisor(degree);
    let first_rest = -first.mul_add(divisor(degree), -1.0) / divisor(degree);
    let factors = (1..8).rev().map(|later| 1.0 / divisor(degree + 2 * later)).chain([first_rest]);
    let factors: Vec<_> = factors.map(|factor| at.float(factor)).collect();
    let others = factors[1..].iter().fold(factors[0], |sum, &factor| fma(at, sum, square, factor));
    let first = at.float(first);
    let (term, error) = times(at, power, first);
    (term, fma(at, power.0, others, error))
}

fn times(at: &mut Cursor<'_>, (a, rest): Pair, b: Value) -> Pair {
    let product = at.fmul(a, b);
    let negated = at.unary(Unary::FNeg, product);
    let error = fma(at, a, b, negated);
    (product, if at.func.constant(rest) == Some(0) { error } else { fma(at, rest, b, error) })
}

/// The sum of three numbers, each smaller than the one before.
fn plus(at: &mut Cursor<'_>, large: Value, middle: Value, small: Value) -> Pair {
    let (sum, error) = add(at, large, middle);
    (sum, at.fadd(error, small))
}

fn add(at: &mut Cursor<'_>, large: Value, small: Value) -> Pair {
    let sum = at.fadd(large, small);
    let added = at.fsub(sum, large);
    (sum, at.fsub(small, added))
}

/// Whether the pair is surely nearest to one float, and that float.
fn round(at: &mut Cursor<'_>, (large, small): Pair) -> (Value, Value) {
    let ((value, error), stretch) = (add(at, large, small), at.float(0.5 / SURE));
    let further = fma(at, error, stretch, value);
    (at.binary(Binary::FEq, further, value), value)
}

fn fma(at: &mut Cursor<'_>, a: Value, b: Value, c: Value) -> Value {
    at.emit(Op::Fma, &[a, b, c], Ty::Float)
}
