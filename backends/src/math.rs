//! The pure routines of the IR.

use pyp_analyzer::ir::Math;

use crate::{nan, transcendental};

macro_rules! libm {
    ($($routine:ident $name:ident($($arg:ident),*),)*) => {
        unsafe extern "C" {
            $(safe fn $name($($arg: f64),*) -> f64;)*
        }

        fn from_libm(routine: Math) -> Option<*const ()> {
            match routine {
                $(Math::$routine => Some($name as *const ()),)*
                _ => None,
            }
        }
    };
}

libm! {
    Exp exp(x), Exp2 exp2(x), Expm1 expm1(x), Log log(x), Log2 log2(x), Log10 log10(x), Log1p log1p(x),
    Sin sin(x), Cos cos(x), Tan tan(x), Asin asin(x), Acos acos(x), Atan atan(x), Atan2 atan2(y, x),
    Sinh sinh(x), Cosh cosh(x), Tanh tanh(x), Asinh asinh(x), Acosh acosh(x), Atanh atanh(x),
    Erf erf(x), Erfc erfc(x), Pow pow(x, y), Fmod fmod(x, y), Hypot hypot(x, y),
}

/// Whether `pow` is known to err by under 0.52 ulp, and there is a fused multiply-add to find residuals with.
/// `x ** 2` and `x ** 0.5` then need `pow` only when the true result is close to a rounding boundary.
pub fn has_exact_powers() -> bool {
    glibc().is_some_and(|(version, has_fma)| {
        has_fma && version.split('.').filter_map(|part| part.parse().ok()).collect::<Vec<u32>>() >= vec![2, 28]
    })
}

/// Names the routines that this machine has. glibc has others for a processor with a fused multiply-add.
pub fn library() -> String {
    let name = |(version, has_fma)| format!("glibc {version} {} FMA", if has_fma { "with" } else { "without" });
    glibc().map_or("another C library".to_owned(), name)
}

fn glibc() -> Option<(&'static str, bool)> {
    cfg_select! {
        all(target_env = "gnu", target_os = "linux", target_arch = "x86_64") => {
            // SAFETY: glibc gives a static, terminated string.
            let version = unsafe { std::ffi::CStr::from_ptr(libc::gnu_get_libc_version()) };
            Some((version.to_str().ok()?, std::is_x86_feature_detected!("fma")))
        }
        _ => None,
    }
}

/// The address of a C function with the routine's signature.
pub fn address(routine: Math) -> usize {
    let own = || match routine {
        Math::Norm2 => norm2 as *const (),
        Math::Norm3 => norm3 as *const (),
        Math::RoundDigits => round_digits as *const (),
        Math::Identify => nan::identify as *const (),
        Math::Ratio => ratio as *const (),
        Math::MulAddMod => mul_add_mod as *const (),
        Math::PowMod => pow_mod as *const (),
        Math::IntPow => int_pow as *const (),
        Math::Gcd => gcd as *const (),
        Math::Quick(function) => transcendental::address(function),
        Math::Isqrt => isqrt as *const (),
        Math::Other(routine) => routine.address(),
        _ => unreachable!("{routine} comes from libm"),
    };
    from_libm(routine).unwrap_or_else(own) as usize
}

/// The routine's result for these words, if it is one that always gives the same and takes any operands.
pub fn evaluate(routine: Math, words: &[u64]) -> Option<u64> {
    let (int, float) = (|index: usize| words[index].cast_signed(), |index: usize| f64::from_bits(words[index]));
    Some(match routine {
        Math::Ratio => ratio(int(0), int(1)).to_bits(),
        Math::Norm2 => norm2(float(0), float(1)).to_bits(),
        Math::MulAddMod => mul_add_mod(int(0), int(1), int(2), int(3)).cast_unsigned(),
        Math::PowMod => pow_mod(int(0), int(1), int(2)).cast_unsigned(),
        Math::IntPow => int_pow(int(0), int(1)).cast_unsigned(),
        Math::Gcd => gcd(int(0), int(1)).cast_unsigned(),
        Math::Isqrt => isqrt(int(0)).cast_unsigned(),
        // SAFETY: each of libm's routines takes as many floats as it has operands, and gives one.
        _ => unsafe {
            let address = from_libm(routine)?;
            match words.len() {
                1 => std::mem::transmute::<*const (), extern "C" fn(f64) -> f64>(address)(float(0)),
                _ => std::mem::transmute::<*const (), extern "C" fn(f64, f64) -> f64>(address)(float(0), float(1)),
            }
            .to_bits()
        },
    })
}

extern "C" fn norm2(x: f64, y: f64) -> f64 {
    pymath::math::hypot(&[x, y])
}

extern "C" fn norm3(x: f64, y: f64, z: f64) -> f64 {
    pymath::math::hypot(&[x, y, z])
}

extern "C" fn round_digits(x: f64, digits: i64) -> f64 {
    let digits = digits.clamp(0, 22) as usize;
    let scale = (0..digits).fold(1.0, |scale, _| scale * 10.0);
    let scaled = x * scale;
    let whole = scaled.round_ties_even();
    // Away from a tie the product's own rounding cannot change the digits, and dividing two exact numbers rounds once.
    if scaled.abs() < 1e12 && (scaled - whole).abs() < 0.499 {
        return whole / scale;
    }
    format!("{x:.digits$}").parse().unwrap_or(x)
}

extern "C" fn ratio(a: i64, b: i64) -> f64 {
    let sign = if (a < 0) == (b < 0) { 1.0 } else { -1.0 };
    let (top, bottom) = (u128::from(a.unsigned_abs()), u128::from(b.unsigned_abs().max(1)));
    let shift = top.leading_zeros().min(127);
    // The quotient has 64 bits or more, so a remainder noted in its last bit rounds as the true value would.
    let quotient = ((top << shift) / bottom) | u128::from((top << shift) % bottom != 0);
    sign * quotient as f64 / (1u128 << shift) as f64
}

extern "C" fn mul_add_mod(a: i64, b: i64, c: i64, modulus: i64) -> i64 {
    let (value, modulus) = (i128::from(a) * i128::from(b) + i128::from(c), modulus.max(1));
    match u128::try_from(value) {
        Ok(value) => (value % modulus as u128) as i64,
        Err(_) => value.rem_euclid(modulus.into()) as i64,
    }
}

extern "C" fn pow_mod(base: i64, mut exponent: i64, modulus: i64) -> i64 {
    let modulus = modulus.max(1);
    let times = |a: i64, b: i64| a.checked_mul(b).map_or_else(|| mul_add_mod(a, b, 0, modulus), |it| it % modulus);
    let (mut square, mut result) = (base.rem_euclid(modulus), 1 % modulus);
    while exponent > 0 {
        if exponent & 1 == 1 {
            result = times(result, square);
        }
        (square, exponent) = (times(square, square), exponent >> 1);
    }
    result
}

extern "C" fn int_pow(base: i64, exponent: i64) -> i64 {
    u32::try_from(exponent).ok().and_then(|exponent| base.checked_pow(exponent)).unwrap_or(i64::MIN)
}

extern "C" fn gcd(a: i64, b: i64) -> i64 {
    let (mut a, mut b) = (a.unsigned_abs(), b.unsigned_abs());
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a.cast_signed()
}

extern "C" fn isqrt(n: i64) -> i64 {
    n.max(0).isqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_to_digits_agrees_with_exact_decimal_rounding() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..100_000 {
            let (x, digits) =
                (f64::from(rng.i32(-2_000_000..2_000_000)) / [200.0, 1000.0, 7.0][rng.usize(..3)], rng.usize(..8));
            let exact: f64 = format!("{x:.digits$}").parse().unwrap();
            assert_eq!(round_digits(x, digits as i64).to_bits(), exact.to_bits(), "round({x}, {digits})");
        }
    }

    #[test]
    fn a_ratio_is_rounded_once() {
        // Rounding the numerator first would give 3002399751580330.5.
        assert_eq!(ratio((1 << 53) + 1, 3), 3002399751580331.0);
        assert_eq!(ratio(0, -5).to_bits(), (-0.0f64).to_bits());
        assert_eq!(ratio(i64::MIN, -1), 2f64.powi(63));
    }
}
