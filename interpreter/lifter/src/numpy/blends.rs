//! Variables that hold a Python number at first and a NumPy scalar later, or either by turns.
//!
//! Most operations give the same whichever it is, and then need no branch.

use pyp_analyzer::ir::{Emit, Unary, Value};
use pyp_ufuncs::{DType, Element, Kind, Operand, result_type};

use super::form::{Blend, Tag, element_words};
use crate::lifter::{Flow, Lifter};
use crate::profile::Doubt;
use crate::value::Val;

impl Lifter<'_> {
    /// The words of `val` as a blend, if it is one of the things that the blend may be.
    pub(crate) fn blended(&mut self, val: &Val, blend: Blend) -> Flow<Option<Vec<Value>>> {
        let [numpy, int, float, complex] =
            [Tag::Numpy, Tag::Int, Tag::Float, Tag::Complex].map(|it| self.int(it as i64));
        let (tag, mut words) = match *val {
            Val::Scalar(_, element) => (numpy, element_words(element)),
            Val::Complex(x, y) => (complex, vec![x, y]),
            Val::Int(x) if blend.dtype.is_integer() => (int, vec![x]),
            _ if let Some((is_int, x)) = self.as_mixed(val, Doubt::Numbers)? => {
                (self.select(is_int, int, float), vec![x])
            }
            _ => return Ok(None),
        };
        if blend.dtype.kind() == Kind::Complex && words.len() == 1 {
            words.push(self.float(0.0));
        }
        Ok(Some([vec![tag], words].concat()))
    }

    /// What a blend is when it has this tag.
    pub(crate) fn blend_as(&mut self, tag: Tag, dtype: DType, element: Element) -> Val {
        match (tag, element) {
            (Tag::Numpy, _) => Val::Scalar(dtype, element),
            (Tag::Int, Element::Real(x)) if dtype.is_integer() => Val::Int(x),
            (Tag::Int, _) => Val::Int(self.unary(Unary::ToInt, element.real())),
            (Tag::Complex, Element::Complex(x, y)) => Val::Complex(x, y),
            _ => Val::Float(element.real()),
        }
    }

    /// Resolves an operator's operands. A blend becomes a Python number where that gives the same loop and values.
    /// If `only_compared`, nothing but the truth of a comparison is wanted.
    pub(crate) fn without_blends(&mut self, a: &Val, b: &Val, only_compared: bool) -> [Val; 2] {
        let (a, b) = (self.resolve(a), self.resolve(b));
        if self.generic {
            return [a, b];
        }
        let is_wide = |val: &Val| match val {
            Val::Blend(blend, ..) => blend.dtype == DType::Float64 || blend.dtype.is_integer(),
            _ => val.is_real(),
        };
        // Python compares an int with a float exactly, and guards that it is small enough for NumPy to agree.
        if only_compared && is_wide(&a) && is_wide(&b) {
            return [a, b].map(|val| loosened(&val).unwrap_or(val));
        }
        let beside = |val: &Val, other: &Val| {
            let (&Val::Blend(blend, ..), Some(other)) = (val, other.dtype()) else { return None };
            let gives = |own: Operand| result_type(&[own, other.into()]);
            let agrees = |tag| match tag {
                Tag::Numpy => true,
                Tag::Int => gives(Operand::WeakInt) == gives(blend.dtype.into()),
                Tag::Float => gives(Operand::WeakFloat) == gives(blend.dtype.into()),
                Tag::Complex => gives(Operand::WeakComplex) == gives(blend.dtype.into()),
            };
            let is_absorbed = other.kind() != Kind::Bool && gives(blend.dtype.into()) == other;
            loosened(val).filter(|_| is_absorbed && blend.tags().all(agrees))
        };
        [beside(&a, &b).unwrap_or_else(|| a.clone()), beside(&b, &a).unwrap_or(b)]
    }
}

/// The Python number that has a blend's value, and the kind of its dtype.
pub(super) fn loosened(val: &Val) -> Option<Val> {
    match *val {
        Val::Blend(_, _, Element::Complex(x, y)) => Some(Val::Complex(x, y)),
        Val::Blend(blend, _, Element::Real(x)) => {
            Some(if blend.dtype.is_integer() { Val::Int(x) } else { Val::Float(x) })
        }
        _ => None,
    }
}
