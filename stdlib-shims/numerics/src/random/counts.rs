//! The discrete distributions.

use std::f64::consts::TAU;

use super::{Bounded, Stream};

impl Stream {
    /// By multiplying uniforms, or for a large mean by Hörmann's transformed rejection.
    pub(super) fn poisson(&mut self, mean: f64) -> i64 {
        if mean == 0.0 {
            return 0;
        }
        if mean < 10.0 || mean.is_nan() {
            let (floor, mut product, mut count) = ((-mean).exp(), self.unit(), 0);
            while product > floor {
                product *= self.unit();
                count += 1;
            }
            return count;
        }
        let b = 0.931 + 2.53 * mean.sqrt();
        let a = -0.059 + 0.02483 * b;
        loop {
            let (u, v) = (self.unit() - 0.5, self.unit());
            let margin = 0.5 - u.abs();
            let k = ((2.0 * a / margin + b) * u + mean + 0.43).floor();
            if margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2.0) {
                return k as i64;
            }
            if k < 0.0 || (margin < 0.013 && v > margin) {
                continue;
            }
            let hat = v.ln() + (1.1239 + 1.1328 / (b - 3.4)).ln() - (a / (margin * margin) + b).ln();
            if hat <= -mean + k * mean.ln() - ln_factorial(k) {
                return k as i64;
            }
        }
    }

    pub fn binomial(&mut self, trials: i64, p: f64) -> i64 {
        if (trials == 0 || p == 0.0) && !self.legacy {
            return 0;
        }
        let rarer = if p <= 0.5 { p } else { 1.0 - p };
        let count = if rarer * trials as f64 > 30.0 {
            self.binomial_by_rejection(trials, rarer)
        } else {
            self.binomial_by_inversion(trials, rarer)
        };
        if p <= 0.5 { count } else { trials - count }
    }

    /// Deals the trials out by conditional binomials. `counts` has an element for each chance.
    pub fn multinomial(&mut self, mut trials: i64, chances: &[f64], counts: &mut [i64]) {
        counts.fill(0);
        let Some((last, others)) = counts.split_last_mut() else { return };
        let mut remaining = 1.0;
        for (count, chance) in others.iter_mut().zip(chances) {
            *count = self.binomial(trials, chance / remaining);
            trials -= *count;
            if trials <= 0 {
                return;
            }
            remaining -= chance;
        }
        *last = trials;
    }

    fn binomial_by_inversion(&mut self, trials: i64, p: f64) -> i64 {
        let (n, q) = (trials as f64, 1.0 - p);
        let none = (n * self.ln_complement(p)).exp();
        let most = n.min(n * p + 10.0 * (n * p * q + 1.0).sqrt()) as i64;
        let (mut count, mut mass, mut u) = (0, none, self.unit());
        while u > mass {
            count += 1;
            (count, mass, u) = if count > most {
                (0, none, self.unit())
            } else {
                (count, (trials - count + 1) as f64 * p * mass / (count as f64 * q), u - mass)
            };
        }
        count
    }

    /// Kachitvichyanukul and Schmeiser's BTPE: a triangle, two parallelograms and two exponential tails.
    fn binomial_by_rejection(&mut self, trials: i64, p: f64) -> i64 {
        let (n, q) = (trials as f64, 1.0 - p);
        let peak = n * p + p;
        let mode = peak.floor();
        let triangle = (2.195 * (n * p * q).sqrt() - 4.6 * q).floor() + 0.5;
        let middle = mode + 0.5;
        let (left, right) = (middle - triangle, middle + triangle);
        let c = 0.134 + 20.5 / (15.3 + mode);
        let rate = |a: f64| a * (1.0 + a / 2.0);
        let (left_rate, right_rate) = (rate((peak - left) / (peak - left * p)), rate((right - peak) / (right * q)));
        let body = triangle * (1.0 + 2.0 * c);
        let with_left = body + c / left_rate;
        let whole = with_left + c / right_rate;
        loop {
            let (u, v) = (self.unit() * whole, self.unit());
            let (x, height) = if u <= triangle {
                return (middle - triangle * v + u).floor() as i64;
            } else if u <= body {
                let x = left + (u - triangle) / c;
                (x, v * c + 1.0 - (mode - x + 0.5).abs() / triangle)
            } else if u <= with_left {
                (left + v.ln() / left_rate, v * (u - body) * left_rate)
            } else {
                (right - v.ln() / right_rate, v * (u - with_left) * right_rate)
            };
            let count = x.floor();
            if (0.0..=n).contains(&count) && (u > body || height <= 1.0) && self.is_under(n, p, mode, count, height) {
                return count as i64;
            }
        }
    }

    /// Whether `height` is at most the binomial mass at `count`, relative to that at the mode.
    fn is_under(&self, n: f64, p: f64, mode: f64, count: f64, height: f64) -> bool {
        let (q, k) = (1.0 - p, (count - mode).abs());
        let variance = n * p * q;
        if k <= 20.0 || k >= variance / 2.0 - 1.0 {
            let odds = p / q;
            let steps =
                (mode.min(count) as i64 + 1..=mode.max(count) as i64).map(|i| odds * (n + 1.0) / i as f64 - odds);
            return height <= steps.fold(1.0, |mass, step| if mode < count { mass * step } else { mass / step });
        }
        let error = k / variance * ((k * (k / 3.0 + 0.625) + 1.0 / 6.0) / variance + 0.5);
        let (estimate, level) = (-k * k / (2.0 * variance), height.ln());
        if level < estimate - error || level > estimate + error {
            return level < estimate;
        }
        // The paper misprints a coefficient and two signs of Stirling's correction, and `RandomState` keeps them.
        let (leading, sign) = if self.legacy { (13680.0, 1.0) } else { (13860.0, -1.0) };
        let stirling = |x: f64| {
            let square = x * x;
            (leading - (462.0 - (132.0 - (99.0 - 140.0 / square) / square) / square) / square) / x / 166_320.0
        };
        let (x, f, z, w) = (count + 1.0, mode + 1.0, n + 1.0 - mode, n - count + 1.0);
        let main =
            (mode + 0.5) * (f / x).ln() + (n - mode + 0.5) * (z / w).ln() + (count - mode) * (w * p / (x * q)).ln();
        level.is_nan() || level <= main + stirling(f) + stirling(z) + sign * stirling(x) + sign * stirling(w)
    }

    pub(super) fn negative_binomial(&mut self, successes: f64, p: f64) -> i64 {
        let mean = (1.0 - p) / p * self.gamma(successes);
        self.poisson(mean)
    }

    pub(super) fn geometric(&mut self, p: f64) -> i64 {
        if p < 1.0 / 3.0 {
            let logarithm = if self.legacy { (-self.unit()).ln_1p() } else { -self.exponential() };
            return (logarithm / self.ln_complement(p)).ceil() as i64;
        }
        let (u, mut count, mut mass, mut total) = (self.unit(), 1, p, p);
        while u > total && mass > 0.0 {
            mass *= 1.0 - p;
            total += mass;
            count += 1;
        }
        count
    }

    /// Devroye's rejection method.
    pub(super) fn zipf(&mut self, exponent: f64) -> i64 {
        if exponent >= 1025.0 {
            return 1;
        }
        let (most, excess) = (i64::MAX as f64, exponent - 1.0);
        let (b, least) = (2f64.powf(excess), if self.legacy { 0.0 } else { most.powf(-excess) });
        loop {
            let (u, v) = (self.unit(), self.unit());
            let x = (u * least + (1.0 - u)).powf(-1.0 / excess).floor();
            let t = (1.0 + 1.0 / x).powf(excess);
            if (1.0..=most).contains(&x) && v * x * (t - 1.0) / (b - 1.0) <= t / b {
                return x as i64;
            }
        }
    }

    /// Kemp's second accelerated method.
    pub(super) fn log_series(&mut self, p: f64) -> i64 {
        loop {
            let v = self.unit();
            if v >= p {
                return 1;
            }
            let logarithm = self.ln_complement(p) * self.unit();
            let q = -self.exp_m1(logarithm);
            if v > q * q {
                return if v >= q { 1 } else { 2 };
            }
            let count = (1.0 + v.ln() / q.ln()).floor() as i64;
            if count >= 1 && v != 0.0 {
                return count;
            }
        }
    }

    pub(super) fn hypergeometric(&mut self, good: i64, bad: i64, sample: i64) -> i64 {
        match self.legacy {
            true if sample <= 10 => self.legacy_urn(good, bad, sample),
            false if sample < 10 || sample > good + bad - 10 => self.urn(good, bad, sample),
            _ => self.hypergeometric_by_ratio(good, bad, sample),
        }
    }

    /// Takes out the sample or its complement, whichever is smaller, one item at a time.
    fn urn(&mut self, good: i64, bad: i64, sample: i64) -> i64 {
        let (mut total, mut good_left) = (good + bad, good);
        let complement = sample > total / 2;
        let mut draws = if complement { total - sample } else { sample };
        while draws > 0 && good_left > 0 && total > good_left {
            (total, draws) = (total - 1, draws - 1);
            good_left -= i64::from(Bounded::new(64, true).draw(self, total as u64) < good_left as u64);
        }
        if total == good_left {
            good_left -= draws;
        }
        if complement { good_left } else { good - good_left }
    }

    fn legacy_urn(&mut self, good: i64, bad: i64, sample: i64) -> i64 {
        let (outside, fewer) = ((good + bad - sample) as f64, good.min(bad) as f64);
        let mut left = fewer;
        for draws in (1..=sample).rev() {
            if left > 0.0 {
                left -= (self.unit() + left / (outside + draws as f64)).floor();
            }
        }
        let taken = (fewer - left) as i64;
        if good > bad { sample - taken } else { taken }
    }

    /// Stadlober's ratio of uniforms.
    fn hypergeometric_by_ratio(&mut self, good: i64, bad: i64, sample: i64) -> i64 {
        let draws = sample.min(good + bad - sample);
        let [total, n, fewer, more] = [good + bad, draws, good.min(bad), good.max(bad)].map(|count| count as f64);
        let p = fewer / total;
        let (counted, q) = if self.legacy { (sample as f64, 1.0 - p) } else { (n, more / total) };
        let (centre, spread) = (n * p + 0.5, ((total - n) * counted * p * q / (total - 1.0) + 0.5).sqrt());
        let width = 1.715_527_769_921_413_5 * spread + 0.898_916_162_058_898_8;
        let end = (n.min(fewer) + 1.0).min((centre + 16.0 * spread).floor());
        let weight =
            |k: f64| ln_factorial(k) + ln_factorial(fewer - k) + ln_factorial(n - k) + ln_factorial(more - n + k);
        let at_mode = weight(((n + 1.0) * (fewer + 1.0) / (total + 2.0)).floor());
        let taken = loop {
            let (u, v) = (self.unit(), self.unit());
            let x = centre + width * (v - 0.5) / u;
            if !(0.0..end).contains(&x) {
                continue;
            }
            let t = at_mode - weight(x.floor());
            if u * (4.0 - u) - 3.0 <= t || (u * (u - t) < 1.0 && 2.0 * u.ln() <= t) {
                break x as i64;
            }
        };
        let taken = if good > bad { draws - taken } else { taken };
        if draws < sample { good - taken } else { taken }
    }
}

/// By Stirling's series, which is summed far enough from zero to be accurate.
fn ln_factorial(count: f64) -> f64 {
    const SERIES: [f64; 10] = [
        1.0 / 12.0,
        -1.0 / 360.0,
        1.0 / 1260.0,
        -1.0 / 1680.0,
        1.0 / 1188.0,
        -691.0 / 360_360.0,
        1.0 / 156.0,
        -3617.0 / 122_400.0,
        43867.0 / 244_188.0,
        -174_611.0 / 125_400.0,
    ];
    if count < 6.0 {
        return f64::from((2..=count as u32).product::<u32>()).ln();
    }
    let x = count + 1.0;
    let correction = SERIES.iter().rev().fold(0.0, |sum, term| sum * ((1.0 / x) * (1.0 / x)) + term);
    correction / x + 0.5 * TAU.ln() + (x - 0.5) * x.ln() - x
}
