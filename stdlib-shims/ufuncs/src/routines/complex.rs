//! Functions of complex numbers, from the platform's libm. A routine has one result, so each part has its own.
//!
//! C passes a complex number as it passes a structure of two floats, which is what [`Complex`] is.

use num_complex::{Complex, Complex32, Complex64};
use pyp_analyzer::ir::Math;

use super::routine;
use crate::{DType, Ufunc};

/// A whole exponent smaller than this is done by multiplying.
const SMALL_POWER: i32 = 100;

macro_rules! parts {
    ($function:ident, $float:ty, $(($re:ident, $im:ident)),*) => {[
        routine!(concat!(stringify!($function), "_real"), ($($re, $im),*) {
            $function($(Complex::new($re as $float, $im as $float)),*).re
        }),
        routine!(concat!(stringify!($function), "_imag"), ($($re, $im),*) {
            $function($(Complex::new($re as $float, $im as $float)),*).im
        }),
    ]};
}

macro_rules! libm {
    ($single:ident, $double:ident) => {{
        unsafe extern "C" {
            safe fn $single(z: Complex32) -> Complex32;
            safe fn $double(z: Complex64) -> Complex64;
        }
        [parts!($single, f32, (a, b)), parts!($double, f64, (a, b))]
    }};
}

/// The routines for the real and imaginary parts of a ufunc's result.
pub fn complex(ufunc: Ufunc, dtype: DType) -> [Math; 2] {
    let [for_single, for_double] = match ufunc {
        Ufunc::Sqrt => libm!(csqrtf, csqrt),
        Ufunc::Exp => libm!(cexpf, cexp),
        Ufunc::Log => libm!(clogf, clog),
        Ufunc::Sin => libm!(csinf, csin),
        Ufunc::Cos => libm!(ccosf, ccos),
        Ufunc::Tan => libm!(ctanf, ctan),
        Ufunc::Arcsin => libm!(casinf, casin),
        Ufunc::Arccos => libm!(cacosf, cacos),
        Ufunc::Arctan => libm!(catanf, catan),
        Ufunc::Sinh => libm!(csinhf, csinh),
        Ufunc::Cosh => libm!(ccoshf, ccosh),
        Ufunc::Tanh => libm!(ctanhf, ctanh),
        Ufunc::Arcsinh => libm!(casinhf, casinh),
        Ufunc::Arccosh => libm!(cacoshf, cacosh),
        Ufunc::Arctanh => libm!(catanhf, catanh),
        Ufunc::Power | Ufunc::FloatPower => {
            [parts!(single_power, f32, (a, b), (c, d)), parts!(double_power, f64, (a, b), (c, d))]
        }
        _ => unreachable!("{ufunc} has no routine for complex numbers"),
    };
    if dtype == DType::Complex128 { for_double } else { for_single }
}

macro_rules! power {
    ($name:ident, $float:ty, $general:ident) => {
        fn $name(base: Complex<$float>, exponent: Complex<$float>) -> Complex<$float> {
            unsafe extern "C" {
                safe fn $general(base: Complex<$float>, exponent: Complex<$float>) -> Complex<$float>;
            }
            let (zero, one, whole) = (Complex::ZERO, Complex::ONE, exponent.re as i32);
            match whole {
                _ if exponent == zero => return one,
                _ if base == zero && exponent.re > 0.0 => return zero,
                _ if base == zero => return Complex::new(<$float>::NAN, <$float>::NAN),
                _ if exponent != Complex::from(whole as $float) || whole.saturating_abs() >= SMALL_POWER => {
                    return $general(base, exponent);
                }
                1 => return base,
                2 => return base * base,
                3 => return base * (base * base),
                _ => {}
            }
            let (mut power, mut square) = (one, base);
            for bit in 0..=whole.abs().ilog2() {
                if whole.abs() >> bit & 1 == 1 {
                    power *= square;
                }
                square *= square;
            }
            if whole > 0 {
                return power;
            }
            // One over the power, by Smith's method. The zeros are the numerator's, and decide the signs of zeros.
            let Complex { re, im } = power;
            if power == zero {
                Complex::new(<$float>::INFINITY, <$float>::NAN)
            } else if re.abs() >= im.abs() {
                Complex::new(1.0 + 0.0 * (im / re), 0.0 - im / re) * (re + im * (im / re)).recip()
            } else {
                Complex::new(re / im + 0.0, 0.0 * (re / im) - 1.0) * (im + re * (re / im)).recip()
            }
        }
    };
}

power!(single_power, f32, cpowf);
power!(double_power, f64, cpow);
