//! The functions of `math` as straight-line IR, which a GPU and a CPU's lanes use under `--fast-math`.
//!
//! They are a few ulps from the C library's: the test has each bound. They need no table and no fused multiply-add.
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

#[cfg(test)]
mod tests {
    use cranelift_entity::SecondaryMap;

    use super::*;
    use crate::ir::{Cursor, Func, Op, Ty};
    use crate::passes::fold;

    unsafe extern "C" {
        safe fn erf(x: f64) -> f64;
        safe fn erfc(x: f64) -> f64;
        safe fn asinh(x: f64) -> f64;
        safe fn acosh(x: f64) -> f64;
        safe fn atanh(x: f64) -> f64;
    }

    type Reference = fn(f64, f64) -> f64;

    /// Each routine, the library's, and the most floats that may lie between their results. docs/gpu.md has these too.
    const BOUNDS: [(Math, Reference, u64); 24] = [
        (Math::Exp, |x, _| x.exp(), 1),
        (Math::Exp2, |x, _| x.exp2(), 1),
        (Math::Expm1, |x, _| x.exp_m1(), 2),
        (Math::Log, |x, _| x.ln(), 1),
        (Math::Log2, |x, _| x.log2(), 1),
        (Math::Log10, |x, _| x.log10(), 2),
        (Math::Log1p, |x, _| x.ln_1p(), 2),
        (Math::Pow, f64::powf, 2),
        (Math::Sin, |x, _| x.sin(), 1),
        (Math::Cos, |x, _| x.cos(), 1),
        (Math::Tan, |x, _| x.tan(), 3),
        (Math::Asin, |x, _| x.asin(), 3),
        (Math::Acos, |x, _| x.acos(), 3),
        (Math::Atan, |x, _| x.atan(), 2),
        (Math::Atan2, f64::atan2, 2),
        (Math::Sinh, |x, _| x.sinh(), 3),
        (Math::Cosh, |x, _| x.cosh(), 2),
        (Math::Tanh, |x, _| x.tanh(), 3),
        (Math::Asinh, |x, _| asinh(x), 3),
        (Math::Acosh, |x, _| acosh(x), 3),
        (Math::Atanh, |x, _| atanh(x), 3),
        (Math::Erf, |x, _| erf(x), 2),
        (Math::Erfc, |x, _| erfc(x), 5),
        (Math::Hypot, f64::hypot, 1),
    ];

    /// The approximation, as a function that gives `None` where it does not apply.
    fn compiled(routine: Math, fuses: bool) -> impl FnMut(f64, f64) -> Option<f64> {
        let mut func = Func::new();
        let mut at = Cursor::new(&mut func, Func::ENTRY);
        let operands: Vec<_> = (0..routine.signature().0.len() as u32).map(|word| at.input(word, Ty::Float)).collect();
        let (applies, result) = emit(&mut at, routine, &operands, fuses).expect("it has one");
        let mut words: SecondaryMap<Value, u64> = SecondaryMap::new();
        move |x, y| {
            for (value, inst) in &func.values {
                let arg = |index: usize| words[inst.args[index]];
                let float = |index: usize| f64::from_bits(arg(index));
                words[value] = match inst.op {
                    Op::Const(bits) => bits,
                    Op::Input(word) => [x, y][word as usize].to_bits(),
                    Op::Unary(op) => fold::evaluate_unary(op, arg(0)),
                    Op::Binary(op) => fold::evaluate(op, arg(0), arg(1)).expect("no integers are divided"),
                    Op::Select => arg(if arg(0) == 1 { 1 } else { 2 }),
                    Op::Fma => float(0).mul_add(float(1), float(2)).to_bits(),
                    op => panic!("{op:?} is not straight arithmetic"),
                };
            }
            (words[applies] == 1).then(|| f64::from_bits(words[result]))
        }
    }

    fn operand(rng: &mut fastrand::Rng) -> f64 {
        const EDGES: [f64; 10] = [0.0, 0.5, 1.0, 2.0, 5e-324, 709.7, 745.0, f64::MAX, f64::INFINITY, f64::NAN];
        let size = match rng.u8(..12) {
            0 => EDGES[rng.usize(..EDGES.len())],
            1 => f64::from_bits(rng.u64(..) >> 1),
            2 => f64::from(rng.u32(..40)),
            3 => f64::from(rng.u32(..50_000_000)) * std::f64::consts::FRAC_PI_2,
            4 => 1.0 + (rng.f64() - 0.5) * 0.5f64.powi(rng.i32(0..50)),
            scale => rng.f64() * [1e-9, 0.1, 1.0, 2.0, 6.0, 30.0, 2000.0][usize::from(scale - 5)],
        };
        if rng.u8(..3) == 0 { -size } else { size }
    }

    #[test]
    fn results_are_within_their_bounds_of_the_librarys() {
        let mut too_far = Vec::new();
        for ((routine, reference, bound), fuses) in BOUNDS.into_iter().flat_map(|it| [(it, false), (it, true)]) {
            let (mut approximation, mut rng) = (compiled(routine, fuses), fastrand::Rng::with_seed(1));
            let errors = (0..40_000).filter_map(|_| {
                let (x, y) = (operand(&mut rng), operand(&mut rng));
                Some((approximation(x, y)?.to_bits().abs_diff(reference(x, y).to_bits()), x, y))
            });
            let errors: Vec<_> = errors.collect();
            assert!(errors.len() > 10_000, "{routine} applies to only {} operands", errors.len());
            let worst = errors.into_iter().max_by_key(|error| error.0).filter(|error| error.0 > bound);
            too_far
                .extend(worst.map(|(ulps, x, y)| format!("{routine}({x:?}, {y:?}) is off by {ulps}; fused: {fuses}")));
        }
        assert!(too_far.is_empty(), "{too_far:#?}");
    }
}
