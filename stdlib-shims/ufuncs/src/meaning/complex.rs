//! Ufuncs on complex numbers.
//!
//! Products and absolute values in arrays use fused steps, as NumPy's vector loops do. Operators on scalars do not.

use std::f64::consts::{LN_2, LOG2_E, LOG10_E};

use pyp_analyzer::ir::{Binary, Emit, Math, Op, Ty, Unary, Value};

use super::Body;
use crate::Element::{Complex, Real};
use crate::Ufunc::*;
use crate::{DType, Element, Ufunc, routines};

type Parts = [Value; 2];

impl Body<'_> {
    /// With one input, `w` is `z`.
    pub(super) fn complex(&mut self, ufunc: Ufunc, z: Element, w: Element) -> Element {
        let (Complex(a, b), Complex(c, d)) = (z, w) else { unreachable!("a complex loop has complex inputs") };
        let [real, imaginary] = match ufunc {
            Add => [self.plus(a, c), self.plus(b, d)],
            Subtract => [self.minus(a, c), self.minus(b, d)],
            Multiply | Square => self.product([a, b], [c, d]),
            Divide => self.quotient([a, b], [c, d]),
            Reciprocal => self.inverse([a, b]),
            Negative => [self.negated(a), self.negated(b)],
            Conjugate => [a, self.negated(b)],
            Rint => [a, b].map(|part| self.unary(Unary::Nearest, part)),
            Absolute => return Real(self.modulus([a, b])),
            Isnan => return Real(self.has_nan(z)),
            Isinf => return Real(self.has_infinity([a, b])),
            Isfinite => {
                let finite = [a, b].map(|part| self.unary(Unary::IsFinite, part));
                return Real(self.all(&finite));
            }
            Sign => self.direction([a, b]),
            Exp => self.exponential([a, b]),
            Exp2 => {
                let exponent = self.times_constant([a, b], LN_2);
                self.exponential(exponent)
            }
            Expm1 => self.exponential_less_one([a, b]),
            Log2 | Log10 => {
                let natural = self.complex_library(Log, &[a, b]);
                self.times_constant(natural, if ufunc == Log2 { LOG2_E } else { LOG10_E })
            }
            Log1p => {
                let one = self.float(1.0);
                let moved = self.plus(a, one);
                let size = self.library(Hypot, &[moved, b]);
                [self.library(Log, &[size]), self.library(Arctan2, &[b, moved])]
            }
            _ => self.complex_library(ufunc, &[a, b, c, d][..2 * ufunc.nin()]),
        };
        Complex(real, imaginary)
    }

    fn product(&mut self, [a, b]: Parts, [c, d]: Parts) -> Parts {
        let (bd, bc) = (self.times(b, d), self.times(b, c));
        if self.scalar {
            let (ac, ad) = (self.times(a, c), self.times(a, d));
            return [self.minus(ac, bd), self.plus(ad, bc)];
        }
        let minus_bd = self.negated(bd);
        [self.fused(a, c, minus_bd), self.fused(a, d, bc)]
    }

    /// Smith's method: whether the real part is the larger, the ratio of the smaller part to the larger, and
    /// `|z|² / larger`.
    fn balanced(&mut self, [c, d]: Parts) -> (Value, Value, Value) {
        let (width, height) = (self.abs(c), self.abs(d));
        let (is_wide, nan) = (self.binary(Binary::FLe, height, width), self.has_nan(Complex(c, d)));
        // NumPy finds a NaN invalid here. As zero over zero it gives the same result, and the hardware flags it too.
        let zero = self.float(0.0);
        let [larger, smaller] = [(c, d), (d, c)].map(|(if_wide, if_tall)| {
            let part = self.select(is_wide, if_wide, if_tall);
            self.select(nan, zero, part)
        });
        let ratio = self.over(smaller, larger);
        let extra = self.times(smaller, ratio);
        (is_wide, ratio, self.plus(larger, extra))
    }

    fn quotient(&mut self, [a, b]: Parts, [c, d]: Parts) -> Parts {
        // A zero divisor divides each part on its own. The way that is not taken works on ones, so that it has no fault.
        let (zero, one, by_zero) = (self.float(0.0), self.float(1.0), self.is_origin([c, d]));
        let divisor = self.select(by_zero, zero, one);
        let at_zero = [a, b].map(|part| self.over(part, divisor));
        let [a, b, c] = [a, b, c].map(|part| self.select(by_zero, one, part));

        let (is_wide, ratio, norm) = self.balanced([c, d]);
        let scale = self.over(one, norm);
        let (first, second) = (self.select(is_wide, a, b), self.select(is_wide, b, a));
        let (first_share, second_share) = (self.times(first, ratio), self.times(second, ratio));
        let real = self.plus(first, second_share);
        let (left, right) = (self.select(is_wide, b, first_share), self.select(is_wide, first_share, a));
        let imaginary = self.minus(left, right);
        [(real, at_zero[0]), (imaginary, at_zero[1])].map(|(part, at_zero)| {
            let scaled = self.times(part, scale);
            self.select(by_zero, at_zero, scaled)
        })
    }

    fn inverse(&mut self, z: Parts) -> Parts {
        let ((is_wide, ratio, norm), one) = (self.balanced(z), self.float(1.0));
        let (real, imaginary) = (self.select(is_wide, one, ratio), self.select(is_wide, ratio, one));
        [real, self.negated(imaginary)].map(|part| self.over(part, norm))
    }

    fn modulus(&mut self, [a, b]: Parts) -> Value {
        if self.scalar {
            return self.math(routines::real(Hypot, self.dtype.part()), &[a, b]);
        }
        // NumPy reports no fault of this loop.
        let faults = self.faults.clone();
        let (width, height) = (self.abs(a), self.abs(b));
        let is_tall = self.binary(Binary::FLt, width, height);
        let (larger, smaller) = (self.select(is_tall, height, width), self.select(is_tall, width, height));
        let (one, infinity, is_zero) = (self.float(1.0), self.float(f64::INFINITY), self.is_zero(larger));
        let divisor = self.select(is_zero, one, larger);
        let ratio = self.over(smaller, divisor);
        let square = self.fused(ratio, ratio, one);
        let stretch = self.root(square);
        let (size, is_infinite) = (self.times(stretch, larger), self.has_infinity([a, b]));
        self.faults = faults;
        self.select(is_infinite, infinity, size)
    }

    /// `z / |z|`, where an infinite part counts as one and the other as nothing.
    fn direction(&mut self, z: Parts) -> Parts {
        let size = self.library(Hypot, &z);
        let [zero, one, nan] = [0.0, 1.0, f64::NAN].map(|constant| self.float(constant));
        let (is_zero, is_huge, infinite) =
            (self.is_zero(size), self.is_infinite(size), z.map(|it| self.is_infinite(it)));
        let (both, not_real) = (self.all(&infinite), self.not(infinite[0]));
        [(z[0], infinite[0]), (z[1], not_real)].map(|(part, leads)| {
            let (ratio, unit) = (self.fdiv(part, size), self.binary(Binary::CopySign, one, part));
            let (ratio, along_axis) = (self.rounded(ratio), self.select(leads, unit, zero));
            let cases = [(is_huge, along_axis), (both, nan), (is_zero, zero)];
            cases.into_iter().fold(ratio, |otherwise, (holds, result)| self.select(holds, result, otherwise))
        })
    }

    /// Within the range of `exp`, C's `cexp` is the plain formula, and that needs fewer calls.
    fn exponential(&mut self, [a, b]: Parts) -> Parts {
        let limit = if self.dtype == DType::Complex64 { 88.0 } else { 709.0 };
        let width = self.abs(a);
        let is_plain = [self.with_float(Binary::FLt, width, limit), self.unary(Unary::IsFinite, b)];
        let (is_plain, part) = (self.all(&is_plain), self.dtype.part());
        let (size, [real, imaginary]) =
            (self.math(routines::real(Exp, part), &[a]), routines::complex(Exp, self.dtype));
        let results = [(Cos, real), (Sin, imaginary)].map(|(wave, routine)| {
            let wave = self.math(routines::real(wave, part), &[b]);
            let product = self.fmul(size, wave);
            let shortcut = self.rounded(product);
            self.emit(Op::Patch(routine), &[is_plain, shortcut, a, b], Ty::Float)
        });
        self.watch(&results, &[a, b], None);
        results
    }

    fn exponential_less_one(&mut self, [a, b]: Parts) -> Parts {
        let two = self.float(2.0);
        let half_angle = self.over(b, two);
        let [grown, size, cosine, sine, half_sine] =
            [(Expm1, a), (Exp, a), (Cos, b), (Sin, b), (Sin, half_angle)].map(|(ufunc, x)| self.library(ufunc, &[x]));
        let twice = self.times(two, half_sine);
        let (along, versine) = (self.times(grown, cosine), self.times(twice, half_sine));
        [self.minus(along, versine), self.times(size, sine)]
    }

    fn complex_library(&mut self, ufunc: Ufunc, operands: &[Value]) -> Parts {
        let results = routines::complex(ufunc, self.dtype).map(|routine: Math| self.math(routine, operands));
        let has_poles = self.bool(matches!(ufunc, Log | Arctan | Arctanh));
        self.watch(&results, operands, Some(has_poles));
        results
    }

    fn times_constant(&mut self, z: Parts, factor: f64) -> Parts {
        let factor = self.constant(factor);
        z.map(|part| self.times(part, factor))
    }

    fn is_origin(&mut self, z: Parts) -> Value {
        let zeros = z.map(|part| self.is_zero(part));
        self.all(&zeros)
    }

    fn has_infinity(&mut self, z: Parts) -> Value {
        let [real, imaginary] = z.map(|part| self.is_infinite(part));
        self.or(real, imaginary)
    }
}
