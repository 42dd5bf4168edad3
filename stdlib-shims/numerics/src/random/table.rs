//! Each distribution that draws one number: its NumPy name, its parameters, what they must satisfy, and its sampler.

use super::Stream;

pub struct Distribution {
    pub name: &'static str,
    pub parameters: &'static [Parameter],
    pub draw: Draw,
    /// Where `Generator` takes `dtype` and `out`, the sampler for `float32`.
    pub single: Option<fn(&mut Stream, &Arguments) -> f32>,
    /// What is wrong with the arguments taken together, for `RandomState` or not.
    pub conflict: fn(&Arguments, bool) -> Option<&'static str>,
}

#[derive(Clone, Copy)]
pub enum Draw {
    Real(fn(&mut Stream, &Arguments) -> f64),
    Count(fn(&mut Stream, &Arguments) -> i64),
}

pub struct Parameter {
    pub name: &'static str,
    pub default: Option<f64>,
    pub rule: Rule,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    Any,
    /// An integer, and not negative.
    Whole,
    /// As `Whole`, and for `RandomState` not zero.
    Sample,
    NotNegative,
    Positive,
    /// As `Positive`, which lets NaN through, but for `Generator` not NaN.
    PositiveNumber,
    AboveOne,
    Chance,
    PositiveChance,
    UncertainChance,
    PoissonMean,
}

/// The bits of an `i64` for a parameter that is an integer, and otherwise of an `f64`.
#[derive(Clone, Copy, Default)]
pub struct Arguments(pub [u64; 3]);

impl Arguments {
    pub fn real(&self, at: usize) -> f64 {
        f64::from_bits(self.0[at])
    }

    fn whole(&self, at: usize) -> i64 {
        self.0[at].cast_signed()
    }
}

/// Ten standard deviations below the largest count.
const MOST_POISSON_MEAN: f64 = 9.223_372_006_484_771e18;

impl Parameter {
    /// What is wrong with a value, in NumPy's words, which differ for one of an array.
    pub fn complaint(&self, word: u64, legacy: bool, in_array: bool) -> Option<String> {
        let (x, name) = (f64::from_bits(word), self.name);
        let nan = if in_array { "contains NaNs" } else { "is NaN" };
        Some(match self.rule {
            Sample if legacy && word.cast_signed() < 1 => format!("{name} < 1 or {name} {nan}"),
            Whole | Sample if word.cast_signed() < 0 => format!("{name} < 0"),
            NotNegative if x.is_sign_negative() && !x.is_nan() => format!("{name} < 0"),
            PositiveNumber if x.is_nan() && !legacy => format!("{name} must not be NaN"),
            Positive | PositiveNumber if x <= 0.0 => format!("{name} <= 0"),
            AboveOne if x <= 1.0 || x.is_nan() => format!("{name} <= 1 or {name} {nan}"),
            Chance if !(0.0..=1.0).contains(&x) => format!("{name} < 0, {name} > 1 or {name} {nan}"),
            PositiveChance if !(x > 0.0 && x <= 1.0) => format!("{name} <= 0, {name} > 1 or {name} contains NaNs"),
            UncertainChance if !(0.0..1.0).contains(&x) => format!("{name} < 0, {name} >= 1 or {name} {nan}"),
            PoissonMean if x > MOST_POISSON_MEAN || (x.is_nan() && in_array) => format!("{name} value too large"),
            PoissonMean if x < 0.0 || x.is_nan() => format!("{name} < 0 or {name} {nan}"),
            _ => return None,
        })
    }
}

use Rule::*;

const LOC: Parameter = optional("loc", 0.0, Any);
const SCALE: Parameter = optional("scale", 1.0, NotNegative);
const SHAPE: Parameter = required("shape", NotNegative);
const A: Parameter = required("a", Positive);
const DF: Parameter = required("df", Positive);
const DFNUM: Parameter = required("dfnum", Positive);
const DFDEN: Parameter = required("dfden", Positive);
const NONC: Parameter = required("nonc", NotNegative);

pub const UNIT: Distribution = real("random", &[], |s, _| s.unit()).or_single(|s, _| s.unit_single());
pub const NORMAL: Distribution = real("standard_normal", &[], |s, _| s.normal()).or_single(|s, _| s.normal_single());
pub const EXPONENTIAL_BY_INVERSION: Distribution = real("standard_exponential", &[], |s, _| -(-s.unit()).ln_1p())
    .or_single(|s, _| -(-f64::from(s.unit_single())).ln_1p() as f32);

pub static DISTRIBUTIONS: &[Distribution] = &[
    UNIT,
    NORMAL,
    real("standard_exponential", &[], |s, _| s.exponential()).or_single(|s, _| s.exponential_single()),
    real("standard_gamma", &[SHAPE], |s, a| s.gamma(a.real(0))).or_single(|s, a| s.gamma_single(a.real(0) as f32)),
    real("standard_cauchy", &[], |s, _| s.normal() / s.normal()),
    real("standard_t", &[DF], |s, a| s.student(a.real(0))),
    real("uniform", &[optional("low", 0.0, Any), optional("high", 1.0, Any)], |s, a| {
        a.real(0) + (a.real(1) - a.real(0)) * s.unit()
    })
    .unless(|a, legacy| (!legacy && (a.real(1) - a.real(0)).is_sign_negative()).then_some("high - low < 0")),
    real("normal", &[LOC, SCALE], |s, a| a.real(0) + a.real(1) * s.normal()),
    real("lognormal", &[optional("mean", 0.0, Any), optional("sigma", 1.0, NotNegative)], |s, a| {
        (a.real(0) + a.real(1) * s.normal()).exp()
    }),
    real("exponential", &[SCALE], |s, a| a.real(0) * s.exponential()),
    real("gamma", &[SHAPE, SCALE], |s, a| a.real(1) * s.gamma(a.real(0))),
    real("beta", &[A, required("b", Positive)], |s, a| s.beta(a.real(0), a.real(1))),
    real("chisquare", &[DF], |s, a| s.chisquare(a.real(0))),
    real("noncentral_chisquare", &[DF, NONC], |s, a| s.noncentral_chisquare(a.real(0), a.real(1))),
    real("f", &[DFNUM, DFDEN], |s, a| s.chisquare(a.real(0)) * a.real(1) / (s.chisquare(a.real(1)) * a.real(0))),
    real("noncentral_f", &[DFNUM, DFDEN, NONC], |s, a| {
        s.noncentral_chisquare(a.real(0), a.real(2)) * a.real(1) / (s.chisquare(a.real(1)) * a.real(0))
    }),
    real("laplace", &[LOC, SCALE], |s, a| s.laplace(a.real(0), a.real(1))),
    real("logistic", &[LOC, SCALE], |s, a| s.logistic(a.real(0), a.real(1))),
    real("gumbel", &[LOC, SCALE], |s, a| a.real(0) - a.real(1) * (-(1.0 - s.positive_unit()).ln()).ln()),
    real("rayleigh", &[SCALE], |s, a| s.rayleigh(a.real(0))),
    real("pareto", &[A], |s, a| s.pareto(a.real(0))),
    real("power", &[A], |s, a| s.power(a.real(0))),
    real("weibull", &[required("a", NotNegative)], |s, a| {
        if a.real(0) == 0.0 { 0.0 } else { s.exponential().powf(1.0 / a.real(0)) }
    }),
    real("wald", &[required("mean", Positive), required("scale", Positive)], |s, a| s.wald(a.real(0), a.real(1))),
    real("vonmises", &[required("mu", Any), required("kappa", NotNegative)], |s, a| s.von_mises(a.real(0), a.real(1))),
    real("triangular", &[required("left", Any), required("mode", Any), required("right", Any)], |s, a| {
        s.triangular(a.real(0), a.real(1), a.real(2))
    })
    .unless(triangle_conflict),
    count("poisson", &[optional("lam", 1.0, PoissonMean)], |s, a| s.poisson(a.real(0))),
    count("binomial", &[required("n", Whole), required("p", Chance)], |s, a| s.binomial(a.whole(0), a.real(1))),
    count("negative_binomial", &[required("n", PositiveNumber), required("p", PositiveChance)], |s, a| {
        s.negative_binomial(a.real(0), a.real(1))
    })
    .unless(negative_binomial_conflict),
    count("geometric", &[required("p", PositiveChance)], |s, a| s.geometric(a.real(0))),
    count("zipf", &[required("a", AboveOne)], |s, a| s.zipf(a.real(0))),
    count("logseries", &[required("p", UncertainChance)], |s, a| s.log_series(a.real(0))),
    count(
        "hypergeometric",
        &[required("ngood", Whole), required("nbad", Whole), required("nsample", Sample)],
        |s, a| s.hypergeometric(a.whole(0), a.whole(1), a.whole(2)),
    )
    .unless(urn_conflict),
];

fn triangle_conflict(a: &Arguments, _: bool) -> Option<&'static str> {
    let [left, mode, right] = a.0.map(f64::from_bits);
    first([(left > mode, "left > mode"), (mode > right, "mode > right"), (left == right, "left == right")])
}

fn negative_binomial_conflict(a: &Arguments, legacy: bool) -> Option<&'static str> {
    let [n, p, _] = a.0.map(f64::from_bits);
    let too_large = !legacy && (1.0 - p) / p * (n + 10.0 * n.sqrt()) > MOST_POISSON_MEAN;
    too_large.then_some("n too large or p too small, see Generator.negative_binomial Notes")
}

fn urn_conflict(a: &Arguments, legacy: bool) -> Option<&'static str> {
    let [good, bad, sample] = a.0.map(u64::cast_signed);
    first([
        (!legacy && good.max(bad) >= 1_000_000_000, "both ngood and nbad must be less than 1000000000"),
        (good.wrapping_add(bad) < sample, "ngood + nbad < nsample"),
    ])
}

fn first<const N: usize>(conflicts: [(bool, &'static str); N]) -> Option<&'static str> {
    conflicts.into_iter().find_map(|(holds, message)| holds.then_some(message))
}

const fn required(name: &'static str, rule: Rule) -> Parameter {
    Parameter { name, default: None, rule }
}

const fn optional(name: &'static str, default: f64, rule: Rule) -> Parameter {
    Parameter { name, default: Some(default), rule }
}

type Sampler<T> = fn(&mut Stream, &Arguments) -> T;

const fn real(name: &'static str, parameters: &'static [Parameter], draw: Sampler<f64>) -> Distribution {
    Distribution { name, parameters, draw: Draw::Real(draw), single: None, conflict: |_, _| None }
}

const fn count(name: &'static str, parameters: &'static [Parameter], draw: Sampler<i64>) -> Distribution {
    Distribution { name, parameters, draw: Draw::Count(draw), single: None, conflict: |_, _| None }
}

impl Distribution {
    const fn or_single(self, single: Sampler<f32>) -> Self {
        Self { single: Some(single), ..self }
    }

    const fn unless(self, conflict: fn(&Arguments, bool) -> Option<&'static str>) -> Self {
        Self { conflict, ..self }
    }
}
