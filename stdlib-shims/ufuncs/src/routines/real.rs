//! Functions of real numbers, from the platform's libm in the precision of the loop.

use std::ffi::c_int;
use std::{f32::consts as single, f64::consts as double};

use half::f16;
use pyp_analyzer::ir::{Function, Math, Routine};

use super::routine;
use crate::{DType, Ufunc};

pub static LDEXP: Routine = Routine { name: "ldexp", function: Function::FloatInt(scale) };
/// The two results of `frexp`.
pub static MANTISSA: Routine = Routine { name: "mantissa", function: Function::Float1(mantissa) };
pub static EXPONENT: Routine = Routine { name: "exponent", function: Function::Float1(exponent) };

unsafe extern "C" {
    safe fn ldexp(x: f64, exponent: c_int) -> f64;
    safe fn frexp(x: f64, exponent: &mut c_int) -> f64;
    safe fn nextafter(x: f64, toward: f64) -> f64;
    safe fn nextafterf(x: f32, toward: f32) -> f32;
}

/// The IR has the `f64` function already.
macro_rules! libm {
    ($double:ident, $single:ident($($x:ident),*)) => {{
        unsafe extern "C" {
            safe fn $single($($x: f32),*) -> f32;
        }
        [routine!(stringify!($single), ($($x),*) $single($($x as f32),*)), Math::$double]
    }};
}

/// The logarithm of a sum, from the logarithms of its terms. `$excess` takes minus the gap between them.
macro_rules! log_of_sum {
    ($name:literal, $float:ty, $log_of_two:expr, $excess:expr) => {
        routine!($name, (x, y) {
            let (x, y, excess): (_, _, fn($float) -> $float) = (x as $float, y as $float, $excess);
            if x == y { x + $log_of_two } else { x.max(y) + excess(-(x - y).abs()) }
        })
    };
}

/// The routine for a ufunc on `float32` or `float64`. Only `nextafter` has one for `float16`.
pub fn real(ufunc: Ufunc, dtype: DType) -> Math {
    let [for_single, for_double] = match ufunc {
        Ufunc::Exp => libm!(Exp, expf(x)),
        Ufunc::Exp2 => libm!(Exp2, exp2f(x)),
        Ufunc::Expm1 => libm!(Expm1, expm1f(x)),
        Ufunc::Log => libm!(Log, logf(x)),
        Ufunc::Log2 => libm!(Log2, log2f(x)),
        Ufunc::Log10 => libm!(Log10, log10f(x)),
        Ufunc::Log1p => libm!(Log1p, log1pf(x)),
        Ufunc::Sin => libm!(Sin, sinf(x)),
        Ufunc::Cos => libm!(Cos, cosf(x)),
        Ufunc::Tan => libm!(Tan, tanf(x)),
        Ufunc::Arcsin => libm!(Asin, asinf(x)),
        Ufunc::Arccos => libm!(Acos, acosf(x)),
        Ufunc::Arctan => libm!(Atan, atanf(x)),
        Ufunc::Sinh => libm!(Sinh, sinhf(x)),
        Ufunc::Cosh => libm!(Cosh, coshf(x)),
        Ufunc::Tanh => libm!(Tanh, tanhf(x)),
        Ufunc::Arcsinh => libm!(Asinh, asinhf(x)),
        Ufunc::Arccosh => libm!(Acosh, acoshf(x)),
        Ufunc::Arctanh => libm!(Atanh, atanhf(x)),
        Ufunc::Arctan2 => libm!(Atan2, atan2f(y, x)),
        Ufunc::Hypot => libm!(Hypot, hypotf(x, y)),
        Ufunc::Power | Ufunc::FloatPower => libm!(Pow, powf(x, y)),
        // Rust's own rounds correctly, and NumPy's nearly always does. glibc's differs from both on half of all inputs.
        Ufunc::Cbrt => [routine!("cbrtf", (x)(x as f32).cbrt()), routine!("cbrt", (x) x.cbrt())],
        Ufunc::Logaddexp => [
            log_of_sum!("logaddexpf", f32, single::LN_2, |gap| gap.exp().ln_1p()),
            log_of_sum!("logaddexp", f64, double::LN_2, |gap| gap.exp().ln_1p()),
        ],
        Ufunc::Logaddexp2 => [
            log_of_sum!("logaddexp2f", f32, 1.0, |gap| single::LOG2_E * gap.exp2().ln_1p()),
            log_of_sum!("logaddexp2", f64, 1.0, |gap| double::LOG2_E * gap.exp2().ln_1p()),
        ],
        Ufunc::Nextafter if dtype == DType::Float16 => return routine!("next_half", (x, y) next_half(x, y)),
        Ufunc::Nextafter => [
            routine!("nextafterf", (x, y) nextafterf(x as f32, y as f32)),
            routine!("nextafter", (x, y) nextafter(x, y)),
        ],
        _ => unreachable!("{ufunc} has no routine for real numbers"),
    };
    if dtype == DType::Float64 { for_double } else { for_single }
}

fn next_half(x: f64, toward: f64) -> f64 {
    if x == toward || x.is_nan() || toward.is_nan() {
        return if x == toward { toward } else { f64::NAN };
    }
    if x == 0.0 {
        return f64::from(f16::MIN_POSITIVE_SUBNORMAL).copysign(toward);
    }
    let step = if (x < toward) == (x > 0.0) { 1 } else { -1 };
    f16::from_bits(f16::from_f64(x).to_bits().wrapping_add_signed(step)).into()
}

extern "C" fn scale(x: f64, exponent: i64) -> f64 {
    ldexp(x, exponent.clamp(c_int::MIN.into(), c_int::MAX.into()) as c_int)
}

extern "C" fn mantissa(x: f64) -> f64 {
    frexp(x, &mut 0)
}

extern "C" fn exponent(x: f64) -> f64 {
    let mut exponent = 0;
    frexp(x, &mut exponent);
    exponent.into()
}
