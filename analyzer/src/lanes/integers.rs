//! Overflow checks, division and conversion of integers in lanes.
//!
//! Vector units have no overflow flags and no integer division, and AVX2 neither converts nor multiplies 64 bits. So
//! those are built from what there is. A check may fail a little early, since that only sends the chunk to scalar code.

use super::body::Widener;
use crate::ir::{Binary, Emit, Unary, Value};

/// In a sum with this, an integer of up to 51 bits lies in the float's low bits.
const SHIFTER: f64 = (3u64 << 51) as f64;
/// The size of the operands that are divided as floats.
const SMALL: i64 = 1 << 50;

impl Widener<'_> {
    pub(super) fn checked(&mut self, op: Binary, a: Value, b: Value, active: Value) -> Value {
        let constant = self.at.func.int_constant(b).filter(|b| b.unsigned_abs() < 1 << 62);
        if op == Binary::Mul && constant.is_none() {
            return self.checked_product(a, b, active);
        }
        let result = self.binary(op, a, b);
        let at = &mut self.at;
        let fits = match constant {
            Some(factor) if op == Binary::Mul => {
                let most = i64::MAX / factor.abs().max(1);
                at.between(a, -most, most)
            }
            Some(amount) if (amount >= 0) == (op == Binary::Add) => at.le(a, result),
            Some(_) => at.le(result, a),
            None => {
                // The sum has the wrong sign only if both of its terms have the other one.
                let (sum, first, second) = if op == Binary::Add { (result, a, b) } else { (a, result, b) };
                let (first, second) = (at.xor(sum, first), at.xor(sum, second));
                let signs = at.and(first, second);
                let zero = at.int(0);
                at.le(zero, signs)
            }
        };
        self.require(fits, active);
        result
    }

    fn checked_product(&mut self, a: Value, b: Value, active: Value) -> Value {
        let in_full = |w: &mut Self| {
            let (x, y) = (w.at.unary(Unary::ToFloat, a), w.at.unary(Unary::ToFloat, b));
            let product = w.at.fmul(x, y);
            let size = w.at.unary(Unary::FAbs, product);
            let fits = w.at.with_float(Binary::FLt, size, 9.2e18);
            w.require(fits, active);
            w.at.mul(a, b)
        };
        if self.given.vectors.is_avx512 {
            return in_full(self);
        }
        let [x, y] = [a, b].map(|it| self.at.with_int(Binary::Add, it, 1 << 31));
        let either = self.at.or(x, y);
        let high = self.at.with_int(Binary::UShr, either, 32);
        let are_halves = self.at.with_int(Binary::Eq, high, 0);
        let of_halves = |w: &mut Self| {
            let [x, y] = [a, b].map(|it| {
                let raised = w.at.with_int(Binary::Shl, it, 32);
                w.at.with_int(Binary::Shr, raised, 32)
            });
            w.at.mul(x, y)
        };
        let product = self.mostly(are_halves, active, of_halves, in_full);
        // With a shared factor it may be a subscript, whose stride must stay in sight.
        if self.at.func[a].wide && self.at.func[b].wide { product } else { self.at.mul(a, b) }
    }

    pub(super) fn divide(&mut self, op: Binary, a: Value, b: Value, active: Value) -> Value {
        let is_unsigned = matches!(op, Binary::UDiv | Binary::URem);
        let wants_rest = matches!(op, Binary::FloorMod | Binary::URem);
        let is_within = |w: &mut Self, value, most: i64| w.at.between(value, if is_unsigned { 0 } else { -most }, most);
        let [a_is_small, b_is_small] = [a, b].map(|it| is_within(self, it, SMALL));
        self.require(b_is_small, active);
        let divisor = self.small_float(b);
        let directly = |w: &mut Self| w.divide_small(a, divisor, wants_rest);
        if self.at.func[b].wide {
            self.require(a_is_small, active);
            return directly(self);
        }
        // A shared divisor is often the modulus of large products. A first estimate leaves little to divide.
        let in_two_steps = |w: &mut Self| {
            let has_room = is_within(w, a, i64::MAX - 2 * SMALL);
            w.require(has_room, active);
            let (dividend, one) = (w.at.unary(Unary::ToFloat, a), w.at.float(1.0));
            let inverse = w.at.fdiv(one, divisor);
            let ratio = w.at.fmul(dividend, inverse);
            let estimate = w.truncate(ratio, active);
            let most = w.at.mul(estimate, b);
            let left = w.at.sub(a, most);
            let result = w.divide_small(left, divisor, wants_rest);
            if wants_rest { result } else { w.at.add(estimate, result) }
        };
        match self.given.vectors.is_avx512 {
            true => in_two_steps(self),
            false => self.mostly(a_is_small, active, directly, in_two_steps),
        }
    }

    /// The floor of the rounded quotient is exact while both operands are below 2⁵³, and so is its product with the divisor.
    fn divide_small(&mut self, a: Value, divisor: Value, wants_rest: bool) -> Value {
        let dividend = self.small_float(a);
        let ratio = self.at.fdiv(dividend, divisor);
        let mut result = self.at.unary(Unary::Floor, ratio);
        if wants_rest {
            let most = self.at.fmul(result, divisor);
            result = self.at.fsub(dividend, most);
        }
        self.small_int(result)
    }

    pub(super) fn truncate(&mut self, x: Value, active: Value) -> Value {
        if self.given.vectors.is_avx512 {
            return self.at.unary(Unary::ToInt, x);
        }
        let size = self.at.unary(Unary::FAbs, x);
        let is_small = self.at.with_float(Binary::FLt, size, SMALL as f64);
        let by_shifting = |w: &mut Self| {
            let whole = w.at.unary(Unary::Trunc, x);
            w.small_int(whole)
        };
        self.mostly(is_small, active, by_shifting, |w| w.at.unary(Unary::ToInt, x))
    }

    fn small_float(&mut self, int: Value) -> Value {
        if self.given.vectors.is_avx512 || !self.at.func[int].wide {
            return self.at.unary(Unary::ToFloat, int);
        }
        let bits = self.at.with_int(Binary::Add, int, SHIFTER.to_bits().cast_signed());
        let shifted = self.at.unary(Unary::FromBits, bits);
        self.at.with_float(Binary::FSub, shifted, SHIFTER)
    }

    fn small_int(&mut self, whole: Value) -> Value {
        if self.given.vectors.is_avx512 {
            return self.at.unary(Unary::ToInt, whole);
        }
        let shifted = self.at.with_float(Binary::FAdd, whole, SHIFTER);
        let bits = self.at.unary(Unary::Bits, shifted);
        self.at.with_int(Binary::Sub, bits, SHIFTER.to_bits().cast_signed())
    }
}
