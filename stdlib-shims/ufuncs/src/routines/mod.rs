//! What is too long to write as IR. The IR calls these as pure functions of `f64`s and `i64`s.

mod complex;
mod real;

use pyp_analyzer::ir::{Function, Routine};

pub use complex::complex;
pub use real::{EXPONENT, LDEXP, MANTISSA, quick, real};

/// These three take the bits of unsigned integers.
pub static GCD: Routine = Routine { name: "unsigned_gcd", function: Function::Int2(gcd) };
pub static LCM: Routine = Routine { name: "unsigned_lcm", function: Function::Int2(lcm) };
pub static WRAPPING_POW: Routine = Routine { name: "wrapping_pow", function: Function::Int2(wrapping_pow) };

extern "C" fn gcd(a: i64, b: i64) -> i64 {
    let (mut a, mut b) = (a.cast_unsigned(), b.cast_unsigned());
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a.cast_signed()
}

extern "C" fn lcm(a: i64, b: i64) -> i64 {
    a.cast_unsigned().checked_div(gcd(a, b).cast_unsigned()).unwrap_or(0).cast_signed().wrapping_mul(b)
}

extern "C" fn wrapping_pow(base: i64, exponent: i64) -> i64 {
    let (mut square, mut exponent, mut power) = (base, exponent.cast_unsigned(), 1i64);
    while exponent != 0 {
        if exponent & 1 == 1 {
            power = power.wrapping_mul(square);
        }
        (square, exponent) = (square.wrapping_mul(square), exponent >> 1);
    }
    power
}

/// A [`Math`](pyp_analyzer::ir::Math) that calls a function of floats, given as its name, operands and result.
macro_rules! routine {
    ($name:expr, ($x:ident) $result:expr) => {
        routine!($name, Float1, ($x) $result)
    };
    ($name:expr, ($x:ident, $y:ident) $result:expr) => {
        routine!($name, Float2, ($x, $y) $result)
    };
    ($name:expr, ($($x:ident),*) $result:expr) => {
        routine!($name, Float4, ($($x),*) $result)
    };
    ($name:expr, $shape:ident, ($($x:ident),*) $result:expr) => {{
        use pyp_analyzer::ir::{Function, Math, Routine};
        extern "C" fn function($($x: f64),*) -> f64 {
            $result.into()
        }
        Math::Other(&Routine { name: $name, function: Function::$shape(function) })
    }};
}

use routine;
