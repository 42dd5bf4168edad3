//! Transcendental functions with no branch and no table, so that a loop over them becomes vectors.
//!
//! They err by under one ulp, and mostly by little over half, so they nearly always give what libm does. They need a
//! fused multiply-add: on a machine without one, libm does all.

mod pairs;

use std::f64::consts::{LN_2, LOG2_E, LOG10_E};

use pyp_analyzer::ir::Quick;

use crate::evaluate::vectors::has_fma;
pub use pairs::ROUNDER;
use pairs::{add, angle, clamp, divide, exp, exp_minus_one, log, plus, round, short_sine, times};

/// A function of one operand ignores the second.
pub trait Function {
    const OPERANDS: usize;

    /// Whether `quick` applies.
    fn is_ordinary(x: f64, y: f64) -> bool;
    /// It raises a flag of the hardware where libm would, and may raise others.
    fn quick(x: f64, y: f64) -> f64;
    fn from_libm(x: f64, y: f64) -> f64;
}

/// Something to do with a function whose type is known.
pub trait Visitor {
    type Output;

    fn visit<F: Function>(self) -> Self::Output;
}

macro_rules! functions {
    ($($name:ident($x:ident $(, $y:ident)?) $libm:ident, if $ordinary:expr => $quick:expr;)*) => {
        pub fn visit<V: Visitor>(function: Quick, visitor: V) -> V::Output {
            match function {$(
                Quick::$name => {
                    struct It;

                    #[allow(unused_variables, reason = "some apply to all operands")]
                    impl Function for It {
                        const OPERANDS: usize = Quick::$name.operands();

                        #[inline(always)]
                        fn is_ordinary($x: f64, second: f64) -> bool {
                            $(let $y = second;)?
                            $ordinary
                        }

                        #[inline(always)]
                        fn quick($x: f64, second: f64) -> f64 {
                            $(let $y = second;)?
                            $quick
                        }

                        fn from_libm($x: f64, second: f64) -> f64 {
                            $(let $y = second;)?
                            $x.$libm($($y)?)
                        }
                    }

                    visitor.visit::<It>()
                }
            )*}
        }
    };
}

functions! {
    Exp(x) exp, if true => exp((x, 0.0));
    Exp2(x) exp2, if x.abs() < 1000.0 => exp(times((x, 0.0), (LN_2, 2.319_046_813_846_299_6e-17)));
    Expm1(x) exp_m1, if x < 700.0 => exp_minus_one(clamp(x, 700.0)).0.copysign(x);
    Log(x) ln, if is_positive(x) => log(x).0;
    Log2(x) log2, if is_positive(x) => round(times(log(x), (LOG2_E, 2.035_527_374_093_103_3e-17)));
    Log10(x) log10, if is_positive(x) => round(times(log(x), (LOG10_E, 1.098_319_650_216_765e-17)));
    Log1p(x) ln_1p, if is_positive(x + 1.0) => {
        let (sum, error) = add(1.0, x);
        let log = log(sum);
        if x.abs() < 1e-9 { (-0.5 * x).mul_add(x, x) } else { log.0 + (log.1 + error / sum) }
    };
    Pow(x, y) powf, if is_positive(x.abs()) & (y.abs() < 1e15) & ((x > 0.0) | (y == y.floor())) => {
        let odd = (y + ROUNDER).to_bits() << 63;
        f64::from_bits(exp(times(log(x.abs()), (y, 0.0))).to_bits() | x.to_bits() & odd)
    };
    Sinh(x) sinh, if x.abs() < 700.0 => {
        let excess = exp_minus_one(x.abs());
        (0.5 * round(plus(excess, divide(excess, plus(excess, (1.0, 0.0)))))).copysign(x)
    };
    Cosh(x) cosh, if x.abs() < 700.0 => {
        let power = plus(exp_minus_one(x.abs()), (1.0, 0.0));
        0.5 * round(plus(power, divide((1.0, 0.0), power)))
    };
    Tanh(x) tanh, if true => {
        let excess = exp_minus_one(2.0 * clamp(x.abs(), 20.0));
        round(divide(excess, plus(excess, (2.0, 0.0)))).copysign(x)
    };
    Atan(x) atan, if is_moderate(x) => angle(x, 1.0);
    Atan2(y, x) atan2, if is_moderate(x) & is_moderate(y) => angle(y, x);
    ShortSin(x) sin, if (x != 0.0) & (x.abs() < 1e9) => short_sine(x, 0);
    ShortCos(x) cos, if x.abs() < 1e9 => short_sine(x, 1);
}

/// The function, to be called on one element. A caller with one operand leaves some number in the second register.
pub fn address(function: Quick) -> *const () {
    struct Address;

    impl Visitor for Address {
        type Output = *const ();

        fn visit<F: Function>(self) -> *const () {
            if has_fma() { with_fma::<F> as *const () } else { without::<F> as *const () }
        }
    }

    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma"))]
    unsafe extern "C" fn with_fma<F: Function>(x: f64, y: f64) -> f64 {
        if F::is_ordinary(x, y) { F::quick(x, y) } else { F::from_libm(x, y) }
    }

    extern "C" fn without<F: Function>(x: f64, y: f64) -> f64 {
        F::from_libm(x, y)
    }

    visit(function, Address)
}

/// And neither infinite nor subnormal.
#[inline(always)]
fn is_positive(x: f64) -> bool {
    x.to_bits().wrapping_sub(f64::MIN_POSITIVE.to_bits()) <= f64::MAX.to_bits() - f64::MIN_POSITIVE.to_bits()
}

#[inline(always)]
fn is_moderate(x: f64) -> bool {
    (x.abs() > 1e-50) & (x.abs() < 1e50)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The quick result and libm's, if the operands are ordinary.
    struct Both(f64, f64);

    impl Visitor for Both {
        type Output = Option<[f64; 2]>;

        fn visit<F: Function>(self) -> Self::Output {
            F::is_ordinary(self.0, self.1).then(|| [F::quick(self.0, self.1), F::from_libm(self.0, self.1)])
        }
    }

    #[test]
    fn results_are_libms_or_a_float_near_it() {
        use Quick::*;
        // glibc's own error is up to two ulps in the second group.
        let groups =
            [(&[Exp, Exp2, Expm1, Log, Log2, Log1p, Pow, Atan, Atan2][..], 1), (&[Log10, Sinh, Cosh, Tanh], 2)];
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..50_000 {
            let [x, y] =
                [(); 2].map(|()| (rng.f64() - 0.4) * [1e-17, 1e-9, 0.1, 2.0, 30.0, 1500.0, 1e9][rng.usize(..7)]);
            for (function, most) in groups.iter().flat_map(|(group, most)| group.iter().map(|&it| (it, *most))) {
                let [own, libm] = visit(function, Both(x, y)).unwrap_or_default();
                assert!(own.to_bits().abs_diff(libm.to_bits()) <= most, "{function}({x}, {y}) = {own}, not {libm}");
            }
            for [own, libm] in [ShortSin, ShortCos].into_iter().filter_map(|function| visit(function, Both(x, y))) {
                assert!((own - libm).abs() <= 1e-12 * libm.abs(), "{x}");
            }
        }
    }

    #[test]
    fn results_that_a_float_holds_are_exact() {
        let quick = |function, x: f64, y: f64| visit(function, Both(x, y)).expect("they are ordinary")[0];
        for exponent in 0..=10 {
            let float = f64::from(exponent);
            for base in (-30i64..=30).filter(|&base| base != 0) {
                assert_eq!(quick(Quick::Pow, base as f64, float), base.pow(exponent) as f64);
            }
            assert_eq!(quick(Quick::Log10, 10f64.powf(float), 0.0), float);
            assert_eq!(quick(Quick::Log2, quick(Quick::Exp2, 99.0 * float, 0.0), 0.0), 99.0 * float);
        }
    }
}
