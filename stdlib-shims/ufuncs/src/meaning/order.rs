//! Comparisons, and the ufuncs that choose among their operands. Complex numbers are in dictionary order.

use pyp_analyzer::ir::{Binary, Emit, Unary, Value};

use super::Body;
use crate::Element::{Complex, Real};
use crate::{DType, Element, Fault, Kind, Signature, Ufunc};

impl Body<'_> {
    pub(super) fn compare(&mut self, ufunc: Ufunc, signature: &Signature, a: Element, b: Element) -> Value {
        let (mut left, mut right) = ((signature.inputs[0], a), (signature.inputs[1], b));
        if matches!(ufunc, Ufunc::Greater | Ufunc::GreaterEqual) {
            (left, right) = (right, left);
        }
        let or_equal = matches!(ufunc, Ufunc::LessEqual | Ufunc::GreaterEqual);
        let (a, b, is_equality) = (left.1, right.1, matches!(ufunc, Ufunc::Equal | Ufunc::NotEqual));
        // Where one side is a `uint64` and the other signed, a set top bit on either side decides.
        let unsigned_side = match (left.0, right.0) {
            (DType::UInt64, other) if other.kind() == Kind::Signed => Some(true),
            (other, DType::UInt64) if other.kind() == Kind::Signed => Some(false),
            _ => None,
        };
        let dtype = if right.0 == DType::UInt64 { right.0 } else { left.0 };
        let plain = match is_equality {
            true => self.equal(a, b, ufunc == Ufunc::NotEqual),
            false => self.in_type(dtype, |body| body.less(a, b, or_equal)),
        };
        if let (Complex(p, q), Complex(r, s), false) = (a, b, is_equality || self.scalar) {
            // C's ordered comparisons flag a NaN, and only the loops for real numbers clear that.
            let (same_real, nan_real) = (self.binary(Binary::FEq, p, r), self.has_nan(Complex(p, r)));
            let nan_imaginary = self.has_nan(Complex(q, s));
            self.fault(Fault::Invalid, &[nan_real]);
            self.fault(Fault::Invalid, &[same_real, nan_imaginary]);
        }
        let Some(left_is_greater) = unsigned_side else { return plain };
        let both = self.or(a.real(), b.real());
        let decided = self.with_int(Binary::Lt, both, 0);
        let answer = self.bool(if is_equality { ufunc == Ufunc::NotEqual } else { !left_is_greater });
        self.select(decided, answer, plain)
    }

    /// `maximum` and `minimum` pass a NaN on, and `fmax` and `fmin` pass it over.
    pub(super) fn extreme(&mut self, ufunc: Ufunc, a: Element, b: Element) -> Element {
        let greatest = matches!(ufunc, Ufunc::Maximum | Ufunc::Fmax);
        match self.dtype {
            DType::Bool => {
                return Real(self.binary(if greatest { Binary::Or } else { Binary::And }, a.real(), b.real()));
            }
            dtype if dtype.is_integer() && dtype != DType::UInt64 => {
                return Real(self.binary(if greatest { Binary::Max } else { Binary::Min }, a.real(), b.real()));
            }
            _ => {}
        }
        // Of two zeros, vector instructions give the second.
        let first_on_ties = !matches!(self.dtype, DType::Float32 | DType::Float64);
        let wins = if greatest { self.less(b, a, first_on_ties) } else { self.less(a, b, first_on_ties) };
        let nan = self.has_nan(if matches!(ufunc, Ufunc::Maximum | Ufunc::Minimum) { a } else { b });
        let first = self.or(wins, nan);
        self.choose(first, a, b)
    }

    pub(super) fn clip(&mut self, x: Element, least: Element, most: Element) -> Element {
        // With one pair of bounds for all elements, which `scalar` stands for here, a zero keeps its sign.
        if self.scalar && matches!(self.dtype, DType::Float32 | DType::Float64) {
            let raised = self.extreme(Ufunc::Maximum, least, x);
            return self.extreme(Ufunc::Minimum, most, raised);
        }
        if self.dtype.kind() == Kind::Complex {
            self.scalar = true;
            return [(least, true), (most, false)].into_iter().fold(x, |x, (bound, is_least)| {
                let inside = if is_least { self.less(bound, x, false) } else { self.less(x, bound, false) };
                let nan = self.has_nan(x);
                let kept = self.or(inside, nan);
                self.choose(kept, x, bound)
            });
        }
        let raised = self.extreme(Ufunc::Maximum, x, least);
        self.extreme(Ufunc::Minimum, raised, most)
    }

    fn equal(&mut self, a: Element, b: Element, negate: bool) -> Value {
        if let (Complex(p, q), Complex(r, s)) = (a, b) {
            let (real, imaginary) = (self.equal(Real(p), Real(r), negate), self.equal(Real(q), Real(s), negate));
            return self.binary(if negate { Binary::Or } else { Binary::And }, real, imaginary);
        }
        let (a, b) = (a.real(), b.real());
        match self.dtype.kind() {
            Kind::Bool => {
                let differ = self.xor(a, b);
                if negate { differ } else { self.not(differ) }
            }
            Kind::Signed | Kind::Unsigned => self.binary(if negate { Binary::Ne } else { Binary::Eq }, a, b),
            _ => self.binary(if negate { Binary::FNe } else { Binary::FEq }, a, b),
        }
    }

    fn less(&mut self, a: Element, b: Element, or_equal: bool) -> Value {
        if let (Complex(p, q), Complex(r, s)) = (a, b) {
            // Only the loops for arrays let a NaN in an imaginary part outweigh the real parts.
            let nan = if self.scalar { self.bool(false) } else { self.has_nan(Complex(q, s)) };
            let by_real = [self.less(Real(p), Real(r), false), self.not(nan)];
            let by_imaginary = [self.binary(Binary::FEq, p, r), self.less(Real(q), Real(s), or_equal)];
            let (by_real, by_imaginary) = (self.all(&by_real), self.all(&by_imaginary));
            return self.or(by_real, by_imaginary);
        }
        let (a, b) = (a.real(), b.real());
        match self.dtype {
            DType::Bool => {
                let not_a = self.not(a);
                self.binary(if or_equal { Binary::Or } else { Binary::And }, not_a, b)
            }
            DType::UInt64 if or_equal => {
                let greater = self.binary(Binary::ULt, b, a);
                self.unary(Unary::Not, greater)
            }
            DType::UInt64 => self.binary(Binary::ULt, a, b),
            dtype if dtype.is_integer() => self.binary(if or_equal { Binary::Le } else { Binary::Lt }, a, b),
            _ => self.binary(if or_equal { Binary::FLe } else { Binary::FLt }, a, b),
        }
    }

    pub(super) fn has_nan(&mut self, element: Element) -> Value {
        match element {
            Complex(real, imaginary) => {
                let (real, imaginary) = (self.is_nan(real), self.is_nan(imaginary));
                self.or(real, imaginary)
            }
            Real(x) if self.dtype.is_inexact() => self.is_nan(x),
            Real(_) => self.bool(false),
        }
    }
}
