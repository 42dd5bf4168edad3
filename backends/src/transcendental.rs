//! `exp`, `log`, `pow` and `tanh` with no branch and no table, so that a loop over them becomes vectors.
//!
//! They carry a second float through the steps that decide the last bit, and err by under 0.6 ulp. So they nearly
//! always give what libm does. They need a fused multiply-add: without one, all that is used is libm.

use crate::evaluate::vectors::has_fma;

/// A number as the sum of a float and a much smaller one.
type Pair = (f64, f64);

/// The first part ends in zeros, so that its product with an exponent is exact.
const LN_2: Pair = (0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10);
const TWO_THIRDS: Pair = (2.0 / 3.0, 3.700_743_415_417_188e-17);
/// Adding this leaves a whole number in the low bits.
pub const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

/// A function of one operand ignores `y`.
pub trait Function {
    /// Whether `quick` applies.
    #[inline(always)]
    fn is_ordinary(_x: f64, _y: f64) -> bool {
        true
    }

    /// It raises a flag of the hardware where libm would, and may raise others.
    fn quick(x: f64, y: f64) -> f64;
    fn from_libm(x: f64, y: f64) -> f64;
}

pub struct Exp;
pub struct Log;
pub struct Pow;
pub struct Tanh;

impl Function for Exp {
    #[inline(always)]
    fn quick(x: f64, _: f64) -> f64 {
        exp((x, 0.0))
    }

    fn from_libm(x: f64, _: f64) -> f64 {
        x.exp()
    }
}

impl Function for Log {
    #[inline(always)]
    fn is_ordinary(x: f64, _: f64) -> bool {
        x.to_bits().wrapping_sub(f64::MIN_POSITIVE.to_bits()) <= f64::MAX.to_bits() - f64::MIN_POSITIVE.to_bits()
    }

    #[inline(always)]
    fn quick(x: f64, _: f64) -> f64 {
        log(x).0
    }

    fn from_libm(x: f64, _: f64) -> f64 {
        x.ln()
    }
}

impl Function for Pow {
    #[inline(always)]
    fn is_ordinary(x: f64, y: f64) -> bool {
        Log::is_ordinary(x.abs(), y) & (y.abs() < 1e15) & ((x > 0.0) | (y == y.floor()))
    }

    #[inline(always)]
    fn quick(x: f64, y: f64) -> f64 {
        let log = log(x.abs());
        let (product, error) = multiply(log.0, y);
        let odd = (y + ROUNDER).to_bits() << 63;
        f64::from_bits(exp((product, log.1.mul_add(y, error))).to_bits() | x.to_bits() & odd)
    }

    fn from_libm(x: f64, y: f64) -> f64 {
        x.powf(y)
    }
}

impl Function for Tanh {
    /// `t / (t + 2)`, for `t = exp(2x) - 1`.
    #[inline(always)]
    fn quick(x: f64, _: f64) -> f64 {
        let (exponent, power) = split_exp((2.0 * clamp(x.abs(), 20.0), 0.0));
        let scale = power_of_two(exponent);
        let top = add(power.0 * scale, -1.0);
        let top = add(top.0, power.1.mul_add(scale, top.1));
        let bottom = add(top.0, 2.0);
        let inverse = 1.0 / bottom.0;
        let rough = top.0 * inverse;
        let rest = (-rough).mul_add(bottom.1 + top.1, (-rough).mul_add(bottom.0, top.0) + top.1);
        rest.mul_add(inverse, rough).copysign(x)
    }

    fn from_libm(x: f64, _: f64) -> f64 {
        x.tanh()
    }
}

/// The function, to be called on one element. A caller of one operand leaves some number in the second register.
pub fn address<F: Function>() -> *const () {
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma"))]
    unsafe extern "C" fn with_fma<F: Function>(x: f64, y: f64) -> f64 {
        if F::is_ordinary(x, y) { F::quick(x, y) } else { F::from_libm(x, y) }
    }

    extern "C" fn without<F: Function>(x: f64, y: f64) -> f64 {
        F::from_libm(x, y)
    }

    if has_fma() { with_fma::<F> as *const () } else { without::<F> as *const () }
}

/// A power of `e` as a power of two and what is left, which is near one.
#[inline(always)]
fn split_exp((x, low): Pair) -> (i64, Pair) {
    let rounded = x.mul_add(std::f64::consts::LOG2_E, ROUNDER);
    let count = rounded - ROUNDER;
    let (r, low) = add(count.mul_add(-LN_2.0, x), count.mul_add(-LN_2.1, low));
    let series = polynomial(r, const { inverse_factorials() });
    let head = 1.0 + r;
    let tail = (r * r).mul_add(series, low.mul_add(head, (1.0 - head) + r));
    (rounded.to_bits().wrapping_sub(ROUNDER.to_bits()).cast_signed(), (head, tail))
}

/// Scaling in two steps overflows and underflows as the true result would.
#[inline(always)]
fn exp((x, low): Pair) -> f64 {
    let (exponent, (head, tail)) = split_exp((clamp(x, 760.0), clamp(low, 1e-9)));
    let half = exponent >> 1;
    (head + tail) * power_of_two(half) * power_of_two(exponent.wrapping_sub(half))
}

/// For `x = m * 2 ** k`, with `m` near one, it is `k ln 2 + 2 atanh(s)`, where `s = (m - 1) / (m + 1)`.
#[inline(always)]
fn log(x: f64) -> Pair {
    let exponent = x.to_bits().wrapping_sub(std::f64::consts::FRAC_1_SQRT_2.to_bits()).cast_signed() >> 52;
    let count = f64::from_bits(ROUNDER.to_bits().wrapping_add_signed(exponent)) - ROUNDER;
    let f = f64::from_bits(x.to_bits().wrapping_sub((exponent << 52).cast_unsigned())) - 1.0;
    let inverse = 1.0 / (2.0 + f);
    let s = f * inverse;
    let s_low = (-s).mul_add(f, s.mul_add(-2.0, f)) * inverse;

    let square = multiply(s, s);
    let cube = multiply(square.0, s);
    let third = multiply(cube.0, TWO_THIRDS.0);
    let series = square.0.mul_add(polynomial(square.0, const { inverse_odd_numbers() }), TWO_THIRDS.1);
    let small = square.1.mul_add(s, cube.1).mul_add(TWO_THIRDS.0, third.1);
    let slope = square.0.mul_add(square.0.mul_add(2.0, 2.0), 2.0);
    let tail = cube.0.mul_add(series, s_low.mul_add(slope, small));

    let near = add_smaller(2.0 * s, third.0);
    let whole = add_smaller(count * LN_2.0, near.0);
    add_smaller(whole.0, count.mul_add(LN_2.1, whole.1 + (near.1 + tail)))
}

/// From `1 / 2!` on.
const fn inverse_factorials() -> [f64; 13] {
    let (mut terms, mut factorial, mut index) = ([0.0; 13], 1.0, 0);
    while index < terms.len() {
        factorial *= (index + 2) as f64;
        terms[index] = 1.0 / factorial;
        index += 1;
    }
    terms
}

/// From `2 / 5` on.
const fn inverse_odd_numbers() -> [f64; 11] {
    let (mut terms, mut index) = ([0.0; 11], 0);
    while index < terms.len() {
        terms[index] = 2.0 / (2 * index + 5) as f64;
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
fn clamp(x: f64, limit: f64) -> f64 {
    x.clamp(-limit, limit)
}

#[inline(always)]
fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(exponent.wrapping_add(1023).cast_unsigned() << 52)
}

/// These three are exact.
#[inline(always)]
fn multiply(a: f64, b: f64) -> Pair {
    (a * b, a.mul_add(b, -(a * b)))
}

#[inline(always)]
fn add(a: f64, b: f64) -> Pair {
    let (sum, from_b) = (a + b, (a + b) - a);
    (sum, (a - (sum - from_b)) + (b - from_b))
}

/// `a` must be zero, or at least as large as `b`.
#[inline(always)]
fn add_smaller(a: f64, b: f64) -> Pair {
    (a + b, b - ((a + b) - a))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check<F: Function>(draw: impl Fn(&mut fastrand::Rng) -> (f64, f64), most_differences: usize) {
        let mut rng = fastrand::Rng::with_seed(1);
        let distances = (0..100_000).map(|_| draw(&mut rng)).map(|(x, y)| {
            let distance = F::quick(x, y).to_bits().abs_diff(F::from_libm(x, y).to_bits());
            assert!(F::is_ordinary(x, y) && distance <= 1, "{x} {y}");
            distance as usize
        });
        assert!(distances.sum::<usize>() <= most_differences);
    }

    #[test]
    fn results_are_libms_or_rarely_the_next_float() {
        check::<Exp>(|rng| (rng.f64() * 1500.0 - 750.0, 0.0), 3000);
        check::<Log>(|rng| ((rng.f64() * 1400.0 - 700.0).exp(), 0.0), 200);
        check::<Log>(|rng| (0.5 + rng.f64(), 0.0), 200);
        check::<Pow>(|rng| (0.5 + rng.f64(), rng.f64() * 2000.0 - 1000.0), 5000);
        check::<Pow>(|rng| (rng.f64() * 200.0 - 100.0, rng.i32(-9..9).into()), 3000);
    }

    #[test]
    fn powers_that_a_float_holds_are_exact() {
        for (base, exponent) in
            (-30i64..=30).filter(|&base| base != 0).flat_map(|base| (0..=10).map(move |it| (base, it)))
        {
            assert_eq!(Pow::quick(base as f64, exponent.into()), base.pow(exponent) as f64);
        }
    }
}
