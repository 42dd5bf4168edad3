//! The functions that `--fast-math` uses stay within their bounds of the C library's.

use cranelift_entity::SecondaryMap;
use pyp_analyzer::approximations::emit;
use pyp_analyzer::ir::{Cursor, Emit, Func, Math, Op, Ty, Value};
use pyp_analyzer::passes::fold;

unsafe extern "C" {
    safe fn erf(x: f64) -> f64;
    safe fn erfc(x: f64) -> f64;
    safe fn asinh(x: f64) -> f64;
    safe fn acosh(x: f64) -> f64;
    safe fn atanh(x: f64) -> f64;
}

type Reference = fn(f64, f64) -> f64;

/// Each routine, the library's, and the most floats that may lie between their results. docs/shaders.md has these too.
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
        let errors = (0..100_000).filter_map(|_| {
            let (x, y) = (operand(&mut rng), operand(&mut rng));
            Some((approximation(x, y)?.to_bits().abs_diff(reference(x, y).to_bits()), x, y))
        });
        let errors: Vec<_> = errors.collect();
        assert!(errors.len() > 25_000, "{routine} applies to only {} operands", errors.len());
        let (ulps, x, y) = errors.into_iter().max_by_key(|error| error.0).expect("there are some");
        let finding = format!("{routine}({x:?}, {y:?}) is off by {ulps}; fused: {fuses}");
        println!("{finding}");
        too_far.extend((ulps > bound).then_some(finding));
    }
    assert!(too_far.is_empty(), "{too_far:#?}");
}
