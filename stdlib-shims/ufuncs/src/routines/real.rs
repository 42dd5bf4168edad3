//! Functions of real numbers, from the platform's libm in the precision of the loop.

use std::ffi::c_int;
use std::{f32::consts as single, f64::consts as double};

use half::f16;
use pyp_analyzer::ir::{Function, Math, Quick, Routine};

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

/// pyp's own routine, for most of the loops where NumPy has its own too. The result must still be rounded.
pub fn quick(ufunc: Ufunc, dtype: DType) -> Option<Math> {
    Some(Math::Quick(match ufunc {
        _ if dtype != dtype.part() => return None,
        Ufunc::Exp => Quick::Exp,
        Ufunc::Exp2 => Quick::Exp2,
        Ufunc::Expm1 => Quick::Expm1,
        Ufunc::Log => Quick::Log,
        Ufunc::Log2 => Quick::Log2,
        Ufunc::Log10 => Quick::Log10,
        Ufunc::Log1p => Quick::Log1p,
        Ufunc::Power => Quick::Pow,
        Ufunc::Sinh => Quick::Sinh,
        Ufunc::Cosh => Quick::Cosh,
        Ufunc::Tanh => Quick::Tanh,
        Ufunc::Arctan => Quick::Atan,
        Ufunc::Arctan2 => Quick::Atan2,
        Ufunc::Sin if dtype == DType::Float32 => Quick::ShortSin,
        Ufunc::Cos if dtype == DType::Float32 => Quick::ShortCos,
        _ => return None,
    }))
}

/// The routine for a ufunc on `float32` or `float64`. Only `nextafter` has one for `float16`.
/// Some that are [`quick`] are here too, for the parts of complex numbers.
pub fn real(ufunc: Ufunc, dtype: DType) -> Math {
    let [for_single, for_double] = match ufunc {
        Ufunc::Exp => libm!(Exp, expf(x)),
        Ufunc::Expm1 => libm!(Expm1, expm1f(x)),
        Ufunc::Log => libm!(Log, logf(x)),
        Ufunc::Sin => libm!(Sin, sinf(x)),
        Ufunc::Cos => libm!(Cos, cosf(x)),
        Ufunc::Tan => libm!(Tan, tanf(x)),
        Ufunc::Arcsin => libm!(Asin, asinf(x)),
        Ufunc::Arccos => libm!(Acos, acosf(x)),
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
