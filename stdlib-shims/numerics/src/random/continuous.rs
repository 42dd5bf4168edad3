//! The continuous distributions that take more than a line.

use std::f64::consts::{PI, TAU};

use super::Stream;

/// Marsaglia and Tsang's method, and a rejection method below shape 1. Each step rounds to the precision asked for.
macro_rules! gamma {
    ($name:ident, $float:ty, $unit:ident, $normal:ident, $exponential:ident) => {
        pub(super) fn $name(&mut self, shape: $float) -> $float {
            if shape == 1.0 {
                return self.$exponential();
            }
            if shape == 0.0 {
                return 0.0;
            }
            if shape < 1.0 {
                loop {
                    let (u, limit) = (self.$unit(), self.$exponential());
                    let (base, slack) = if u <= 1.0 - shape {
                        (u, 0.0)
                    } else {
                        let y = -((1.0 - u) / shape).ln();
                        (1.0 - shape + shape * y, y)
                    };
                    let x = base.powf(1.0 / shape);
                    if x <= limit + slack {
                        return x;
                    }
                }
            }
            let d = shape - 1.0 / 3.0;
            let c = 1.0 / (9.0 * d).sqrt();
            loop {
                let x = self.$normal();
                let root = 1.0 + c * x;
                if root <= 0.0 {
                    continue;
                }
                let (v, u) = (root * root * root, self.$unit());
                if u < 1.0 - 0.0331 * (x * x) * (x * x) || u.ln() < 0.5 * x * x + d * (1.0 - v + v.ln()) {
                    return d * v;
                }
            }
        }
    };
}

impl Stream {
    gamma!(gamma, f64, unit, normal, exponential);
    gamma!(gamma_single, f32, unit_single, normal_single, exponential_single);

    pub(super) fn chisquare(&mut self, freedom: f64) -> f64 {
        2.0 * self.gamma(freedom / 2.0)
    }

    pub(super) fn noncentral_chisquare(&mut self, freedom: f64, offset: f64) -> f64 {
        if offset.is_nan() && !self.legacy {
            return offset;
        }
        if offset == 0.0 {
            return self.chisquare(freedom);
        }
        if freedom > 1.0 {
            let (central, shifted) = (self.chisquare(freedom - 1.0), self.normal() + offset.sqrt());
            return central + shifted * shifted;
        }
        let extra = self.poisson(offset / 2.0);
        let drawn = self.chisquare(freedom + 2.0 * extra as f64);
        if offset.is_nan() { offset } else { drawn }
    }

    /// A ratio of gammas, or Jöhnk's method where both shapes are small.
    pub(super) fn beta(&mut self, a: f64, b: f64) -> f64 {
        if !(a <= 1.0 && b <= 1.0) {
            let first = self.gamma(a);
            return first / (first + self.gamma(b));
        }
        if a.max(b) < 3e-103 && !self.legacy {
            return f64::from((a + b) * self.unit() < a);
        }
        loop {
            let (u, v) = (self.unit(), self.unit());
            let (x, y) = (u.powf(1.0 / a), v.powf(1.0 / b));
            if x + y > 1.0 || u + v == 0.0 {
                continue;
            }
            if if self.legacy { x + y > 0.0 } else { x > 0.0 && y > 0.0 } {
                return x / (x + y);
            }
            // A power underflowed, so take the ratio by logarithms.
            let excess = u.ln() / a - v.ln() / b;
            let smaller = (-excess.abs()).exp();
            return (excess.min(0.0) - if self.legacy { (1.0 + smaller).ln() } else { smaller.ln_1p() }).exp();
        }
    }

    pub(super) fn laplace(&mut self, centre: f64, scale: f64) -> f64 {
        let u = self.positive_unit();
        if u >= 0.5 { centre - scale * (2.0 - u - u).ln() } else { centre + scale * (u + u).ln() }
    }

    pub(super) fn logistic(&mut self, centre: f64, scale: f64) -> f64 {
        let u = self.positive_unit();
        centre + scale * (u / (1.0 - u)).ln()
    }

    pub(super) fn rayleigh(&mut self, scale: f64) -> f64 {
        scale * (2.0 * if self.legacy { -(-self.unit()).ln_1p() } else { self.exponential() }).sqrt()
    }

    pub(super) fn student(&mut self, freedom: f64) -> f64 {
        (freedom / 2.0).sqrt() * self.normal() / self.gamma(freedom / 2.0).sqrt()
    }

    pub(super) fn pareto(&mut self, shape: f64) -> f64 {
        let logarithm = self.exponential() / shape;
        self.exp_m1(logarithm)
    }

    pub(super) fn power(&mut self, shape: f64) -> f64 {
        let logarithm = -self.exponential();
        (0.0 - self.exp_m1(logarithm)).powf(1.0 / shape)
    }

    pub(super) fn triangular(&mut self, left: f64, mode: f64, right: f64) -> f64 {
        let (base, u) = (right - left, self.unit());
        if u <= (mode - left) / base {
            left + (u * ((mode - left) * base)).sqrt()
        } else {
            right - ((1.0 - u) * ((right - mode) * base)).sqrt()
        }
    }

    /// The method of Michael, Schucany and Haas.
    pub(super) fn wald(&mut self, mean: f64, scale: f64) -> f64 {
        let normal = self.normal();
        let y = mean * normal * normal;
        let root = if self.legacy {
            mean + mean / (2.0 * scale) * (y - (4.0 * scale * y + y * y).sqrt())
        } else {
            mean * (1.0 - 2.0 / (1.0 + (1.0 + 4.0 * scale / y).sqrt()))
        };
        if self.unit() <= mean / (mean + root) { root } else { mean * mean / root }
    }

    /// The method of Best and Fisher.
    pub(super) fn von_mises(&mut self, centre: f64, kappa: f64) -> f64 {
        if kappa.is_nan() {
            return kappa;
        }
        if kappa < 1e-8 {
            return PI * (2.0 * self.unit() - 1.0);
        }
        let r = 1.0 + (1.0 + 4.0 * kappa * kappa).sqrt();
        let rho = (r - (2.0 * r).sqrt()) / (2.0 * kappa);
        let s = if kappa < 1e-5 { 1.0 / kappa + kappa } else { (1.0 + rho * rho) / (2.0 * rho) };
        // Once `s` is lost in rounding, the loop below would never end.
        if kappa > if self.legacy { 1e15 } else { 1e6 } {
            let angle = centre + (1.0 / kappa).sqrt() * self.normal();
            let angle = if angle < -PI { angle + TAU } else { angle };
            return if angle > PI { angle - TAU } else { angle };
        }
        let cosine = loop {
            let z = (PI * self.unit()).cos();
            let w = (1.0 + s * z) / (s + z);
            let (y, v) = (kappa * (s - w), self.unit());
            if y * (2.0 - y) - v >= 0.0 || (y / v).ln() + 1.0 - y >= 0.0 {
                break w;
            }
        };
        let angle = if self.unit() < 0.5 { -cosine.acos() } else { cosine.acos() } + centre;
        let wrapped = (angle.abs() + PI) % TAU - PI;
        if angle < 0.0 { -wrapped } else { wrapped }
    }

    /// `RandomState` keeps the less accurate form.
    pub(super) fn exp_m1(&self, x: f64) -> f64 {
        if self.legacy { x.exp() - 1.0 } else { x.exp_m1() }
    }

    /// `ln(1 - x)`, likewise.
    pub(super) fn ln_complement(&self, x: f64) -> f64 {
        if self.legacy { (1.0 - x).ln() } else { (-x).ln_1p() }
    }
}
