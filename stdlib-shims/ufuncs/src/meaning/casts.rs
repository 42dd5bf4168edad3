//! Casts. Where C leaves a result undefined, this gives what x86-64's scalar instructions give.

use pyp_analyzer::ir::{Binary, Emit, Unary, Value};

use super::Body;
use crate::{Casting, DType, Element, Fault, Kind, can_cast};

const TWO_TO_THE_63: f64 = (1u64 << 63) as f64;

impl Body<'_> {
    pub(super) fn cast(&mut self, from: DType, element: Element) -> Element {
        let part = from.part();
        let real = self.cast_part(part, element.real());
        match (element, self.dtype.kind()) {
            (Element::Complex(_, imaginary), Kind::Complex) => Element::Complex(real, self.cast_part(part, imaginary)),
            (Element::Complex(_, imaginary), Kind::Bool) => {
                let imaginary = self.cast_part(part, imaginary);
                Element::Real(self.or(real, imaginary))
            }
            (_, Kind::Complex) => Element::Complex(real, self.float(0.0)),
            _ => Element::Real(real),
        }
    }

    fn cast_part(&mut self, from: DType, x: Value) -> Value {
        let to = self.dtype.part();
        let is_safe = can_cast(from, to, Casting::Safe);
        match (from.kind(), to.kind()) {
            _ if from == to => x,
            (Kind::Bool, Kind::Float) => {
                let (one, zero) = (self.float(1.0), self.float(0.0));
                self.select(x, one, zero)
            }
            (Kind::Bool, _) => self.unary(Unary::FromBool, x),
            (Kind::Float, Kind::Bool) => self.with_float(Binary::FNe, x, 0.0),
            (Kind::Float, Kind::Float) if is_safe => x,
            (Kind::Float, Kind::Float) => self.narrowed(x),
            (Kind::Float, _) => self.truncated(x),
            (_, Kind::Bool) => self.with_int(Binary::Ne, x, 0),
            (_, Kind::Float) => {
                let x = if from.size() == 8 && to == DType::Float32 { self.within_53_bits(from, x) } else { x };
                let wide = self.unary(if from == DType::UInt64 { Unary::UnsignedToFloat } else { Unary::ToFloat }, x);
                match to {
                    _ if is_safe => wide,
                    DType::Float16 => self.narrowed(wide),
                    _ => self.rounded(wide),
                }
            }
            _ if is_safe => x,
            _ => self.wrapped(x),
        }
    }

    /// An integer that an `f64` holds, and that is nearest to the same `f32`: its low bits are gathered into one.
    fn within_53_bits(&mut self, from: DType, x: Value) -> Value {
        let least = if from == DType::UInt64 { 0 } else { -1 << 53 };
        let (is_exact, low) = (self.between(x, least, 1 << 53), self.with_int(Binary::And, x, 0x7ff));
        let carry = self.with_int(Binary::Add, low, 0x7ff);
        let marked = self.or(x, carry);
        let gathered = self.with_int(Binary::And, marked, !0x7ff);
        self.select(is_exact, x, gathered)
    }

    /// A float as an integer. What does not fit the machine's 32 or 64 bits becomes the least such integer.
    pub(super) fn truncated(&mut self, x: Value) -> Value {
        if self.dtype != DType::UInt64 {
            let bits = if can_cast(self.dtype, DType::Int32, Casting::Safe) { 32 } else { 64 };
            let whole = self.converted(x, bits);
            return if self.dtype == DType::Int32 { whole } else { self.wrapped(whole) };
        }
        let (top, lowered) = (self.float(TWO_TO_THE_63), self.with_float(Binary::FSub, x, TWO_TO_THE_63));
        let is_high = self.binary(Binary::FLe, top, x);
        let (low, high_bit) = (self.select(is_high, lowered, x), self.unary(Unary::FromBool, is_high));
        let (low, high_bit) = (self.converted(low, 64), self.with_int(Binary::Shl, high_bit, 63));
        self.xor(low, high_bit)
    }

    fn converted(&mut self, x: Value, bits: u32) -> Value {
        let least = -1i64 << (bits - 1);
        let below = self.float((least as f64 - 1.0).min((least as f64).next_down()));
        let (high_enough, low_enough) =
            (self.binary(Binary::FLt, below, x), self.with_float(Binary::FLt, x, -(least as f64)));
        let fits = self.and(high_enough, low_enough);
        let (whole, least, misfit) = (self.unary(Unary::ToInt, x), self.int(least), self.not(fits));
        self.fault(Fault::Invalid, &[misfit]);
        self.select(fits, whole, least)
    }

    /// The integer of the loop's type with the same low bits.
    pub(super) fn wrapped(&mut self, x: Value) -> Value {
        let unused = 64 - 8 * self.dtype.size() as i64;
        if self.dtype.kind() == Kind::Unsigned {
            return self.with_int(Binary::And, x, (u64::MAX >> unused).cast_signed());
        }
        let raised = self.with_int(Binary::Shl, x, unused);
        self.with_int(Binary::Shr, raised, unused)
    }
}
