//! The common functions of `cmath`, for ordinary arguments. The VM has the rest, and the tables for infinities.

use pyp_analyzer::ir::{Binary, Emit, Function, Math, Routine, Unary, Value};

use crate::builtin::Cmath;
use crate::lifter::{Flow, Lifter};
use crate::profile::Doubt;
use crate::value::Val;

unsafe extern "C" {
    safe fn sincos(angle: f64, sine: &mut f64, cosine: &mut f64);
}

/// CPython gets both from `sincos`, whose last bits need not be those of `sin` and `cos`.
extern "C" fn from_sincos<const PART: usize>(angle: f64) -> f64 {
    let (mut cosine, mut sine) = (0.0, 0.0);
    sincos(angle, &mut sine, &mut cosine);
    [cosine, sine][PART]
}

static TURN: [Routine; 2] = [
    Routine { name: "cos_of_sincos", function: Function::Float1(from_sincos::<0>) },
    Routine { name: "sin_of_sincos", function: Function::Float1(from_sincos::<1>) },
];

/// Sizes within these need none of CPython's scaling.
const ORDINARY: [f64; 2] = [1e-150, 1e150];
const LARGEST_EXPONENT: f64 = 708.0;

impl Lifter<'_> {
    pub(super) fn cmath(&mut self, function: Cmath, args: &[Val]) -> Flow<Option<Val>> {
        let mut operands = Vec::new();
        for arg in args {
            let Some((real, imaginary)) = self.parts(arg)? else { return Ok(None) };
            operands.push((real, imaginary));
        }
        let zero = self.float(0.0);
        let (x, y) = match (function, &operands[..]) {
            (Cmath::Rect, &[(size, None), (angle, None)]) => return self.on_circle(size, angle).map(Some),
            (Cmath::Rect, _) | (_, [] | [_, _, ..]) => return Ok(None),
            (_, &[(x, y)]) => (x, y.unwrap_or(zero)),
        };
        Ok(Some(match function {
            Cmath::Exp => {
                let size = self.unary(Unary::FAbs, x);
                let is_modest = self.with_float(Binary::FLt, size, LARGEST_EXPONENT);
                self.guard(is_modest, Doubt::Unusual)?;
                let size = self.math(Math::Exp, &[x]);
                self.on_circle(size, y)?
            }
            Cmath::Phase => Val::Float(self.phase(x, y)?),
            Cmath::Polar => Val::tuple([Val::Float(self.math(Math::Hypot, &[x, y])), Val::Float(self.phase(x, y)?)]),
            _ => self.complex_root(x, y)?,
        }))
    }

    fn on_circle(&mut self, size: Value, angle: Value) -> Flow<Val> {
        let (size, angle) = (self.finite(size)?, self.finite(angle)?);
        let [cosine, sine] = [0, 1].map(|part| self.math(Math::Other(&TURN[part]), &[angle]));
        Ok(Val::Complex(self.fmul(size, cosine), self.fmul(size, sine)))
    }

    fn phase(&mut self, x: Value, y: Value) -> Flow<Value> {
        self.ordinary_sizes(x, y)?;
        Ok(self.math(Math::Atan2, &[y, x]))
    }

    fn complex_root(&mut self, x: Value, y: Value) -> Flow<Val> {
        let [across, up] = self.ordinary_sizes(x, y)?;
        let [a, b] = [across, up].map(|size| self.with_float(Binary::FDiv, size, 8.0));
        let length = self.math(Math::Hypot, &[a, b]);
        let sum = self.fadd(a, length);
        let root = self.unary(Unary::Sqrt, sum);
        let larger = self.fadd(root, root);
        let (twice, zero) = (self.fadd(larger, larger), self.float(0.0));
        let (smaller, is_right) = (self.fdiv(up, twice), self.binary(Binary::FLe, zero, x));
        let (real, imaginary) = (self.select(is_right, larger, smaller), self.select(is_right, smaller, larger));
        Ok(Val::Complex(real, self.binary(Binary::CopySign, imaginary, y)))
    }

    /// Gives the parts' sizes. Each is ordinary, or one is zero.
    fn ordinary_sizes(&mut self, x: Value, y: Value) -> Flow<[Value; 2]> {
        let (sizes, least) = ([x, y].map(|part| self.unary(Unary::FAbs, part)), self.float(ORDINARY[0]));
        let sum = self.fadd(sizes[0], sizes[1]);
        let mut holds = self.with_float(Binary::FLt, sum, ORDINARY[1]);
        for (size, other) in [(sizes[0], sizes[1]), (sizes[1], sizes[0])] {
            let is_zero = self.with_float(Binary::FEq, size, 0.0);
            let judged = self.select(is_zero, other, size);
            let is_large = self.binary(Binary::FLt, least, judged);
            holds = self.and(holds, is_large);
        }
        self.guard(holds, Doubt::Unusual)?;
        Ok(sizes)
    }
}
