//! The functions of `math` as straight-line IR, which a GPU and a CPU's lanes use under `--fast-math`.
//!
//! They are a few ulps from the C library's: `tests/approximations.rs` has each bound. They need no table and no fused multiply-add.
//! Each applies to ordinary operands and says when it does not, so that the library can be asked instead.

mod number;
mod series;

use std::cell::RefCell;
use std::f64::consts::{LN_2, LOG2_E, LOG10_E};

use number::{Number, Writer};
use series::{LN_2_REST, angle, exp, exp_minus_one, log, long_log, long_product, scaled_exp, sine_and_cosine};

use crate::ir::{Binary, Emit, Math, Quick, Unary, Value};

/// No square of a number below this overflows, and none above its inverse underflows.
const MODERATE: f64 = 1e150;

pub fn has(routine: Math) -> bool {
    let routine = plain(routine);
    routine.is_from_libm() && routine != Math::Fmod || matches!(routine, Math::Norm2 | Math::Norm3)
}

/// The function of `math` that a routine stands for.
pub fn plain(routine: Math) -> Math {
    match routine {
        Math::Quick(Quick::ShortSin) => Math::Sin,
        Math::Quick(Quick::ShortCos) => Math::Cos,
        Math::Quick(function) => function.to_string().parse().expect("the others have the library's names"),
        _ => routine,
    }
}

/// Gives whether the approximation applies to these operands, and its value. `fuses` says that the target has a fused
/// multiply-add.
pub fn emit(at: &mut dyn Emit, routine: Math, operands: &[Value], fuses: bool) -> Option<(Value, Value)> {
    has(routine).then(|| {
        let sink = Writer { at: RefCell::new(at), fuses };
        let operands: Vec<_> = operands.iter().map(|&value| Number { sink: &sink, value }).collect();
        let (applies, result) = formula(plain(routine), &operands);
        (applies.value, result.value)
    })
}

fn formula<'a>(routine: Math, operands: &[Number<'a>]) -> (Number<'a>, Number<'a>) {
    let (x, y) = (operands[0], operands[operands.len() - 1]);
    let (size, zero, is_number) = (x.abs(), x.constant(0.0), x.equals(x));
    let is_normal = |x: Number<'a>| x.within(f64::MIN_POSITIVE, f64::MAX);
    let is_moderate = |x: Number<'a>| x.within(1.0 / MODERATE, MODERATE);
    let log_times = |factor: f64, rest: f64| {
        let (product, error) = long_product(long_log(x), (x.constant(factor), x.constant(rest)));
        (is_normal(x), product + error)
    };
    let cosine_of_arc = || ((1.0 - x) * (1.0 + x)).sqrt();
    match routine {
        Math::Exp => (is_number, exp(x)),
        Math::Exp2 => {
            let power = long_product((x.at_least(-2e3).at_most(2e3), zero), (x.constant(LN_2), x.constant(LN_2_REST)));
            (is_number, scaled_exp(power, None))
        }
        Math::Expm1 => (x.below(708.0), x.equals(0.0).choose(x, exp_minus_one(x.at_least(-40.0)))),
        Math::Log => (is_normal(x), log(x)),
        Math::Log2 => log_times(LOG2_E, 2.035_527_374_093_103_3e-17),
        Math::Log10 => log_times(LOG10_E, 1.098_319_650_216_765e-17),
        Math::Log1p => (is_normal(x + 1.0), x.equals(0.0).choose(x, log_one_plus(x))),
        Math::Pow => {
            let (whole, parity) = y.rounded(1.0);
            let power = scaled_exp(long_product(long_log(size), (y, zero)), None);
            let is_plain = is_normal(size) & (zero.below(x) | whole.equals(y));
            let is_zero = x.bits().binary(Binary::Eq, 0) & zero.below(y);
            let signed = parity.has_bit(0).choose(power.signed_by(x), power);
            ((is_plain | is_zero) & y.abs().below(1e15), is_zero.choose(0.0, signed))
        }
        Math::Sin | Math::Cos => (size.below(1e8), sine_and_cosine(x)[usize::from(routine == Math::Cos)]),
        Math::Tan => {
            let [sine, cosine] = sine_and_cosine(x);
            (size.below(1e8), sine / cosine)
        }
        Math::Asin => (x.within(-1.0, 1.0), angle(x, cosine_of_arc())),
        Math::Acos => (x.within(-1.0, 1.0), angle(cosine_of_arc(), x)),
        Math::Atan => (size.below(MODERATE), angle(x, x.constant(1.0))),
        Math::Atan2 => {
            let is_origin = x.equals(0.0) & y.bits().binary(Binary::Eq, 0);
            (is_moderate(size + y.abs()) | is_origin, is_origin.choose(x, angle(x, y)))
        }
        Math::Sinh => {
            let excess = exp_minus_one(size);
            (size.below(708.0), (0.5 * (excess + excess / (excess + 1.0))).signed_by(x))
        }
        Math::Cosh => (size.below(708.0), exp(size).mul_add(0.5, 0.5 / exp(size))),
        Math::Tanh => {
            let excess = exp_minus_one(2.0 * size.at_most(20.0));
            (is_number, (excess / (excess + 2.0)).signed_by(x))
        }
        Math::Asinh => {
            (size.below(MODERATE), log_one_plus(size + x * x / (x.mul_add(x, 1.0).sqrt() + 1.0)).signed_by(x))
        }
        Math::Acosh => (x.within(1.0, MODERATE), log_one_plus((x - 1.0) + ((x - 1.0) * (x + 1.0)).sqrt())),
        Math::Atanh => (size.below(1.0), (0.5 * log_one_plus(2.0 * size / (1.0 - size))).signed_by(x)),
        Math::Erf => (is_number, size.below(0.5).choose(series::erf(x), (1.0 - series::erfc(size)).signed_by(x))),
        Math::Erfc => {
            let tail = series::erfc(size);
            (is_number, size.below(0.5).choose(1.0 - series::erf(x), x.below(0.0).choose(2.0 - tail, tail)))
        }
        Math::Hypot | Math::Norm2 | Math::Norm3 => {
            let sizes = operands[1..].iter().fold(size, |sum, other| sum + other.abs());
            let squares = operands[1..].iter().fold(x * x, |sum, &other| other.mul_add(other, sum));
            (is_moderate(sizes) | sizes.equals(0.0), squares.unary(Unary::Sqrt))
        }
        _ => unreachable!("{routine} has no approximation"),
    }
}

fn log_one_plus(x: Number<'_>) -> Number<'_> {
    let (sum, error) = x.plus(x.constant(1.0));
    log(sum) + error / sum
}
