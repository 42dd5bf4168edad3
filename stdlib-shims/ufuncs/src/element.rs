//! One element, in the IR.

use pyp_analyzer::ir::Value;

/// An element whose [`DType`](crate::DType) is known from elsewhere.
///
/// An integer is extended to 64 bits by its own sign, so a `uint64` is just its bits. A narrow float is the `f64` of
/// the same value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    Real(Value),
    Complex(Value, Value),
}

impl Element {
    /// The value, or its real part.
    pub fn real(self) -> Value {
        let (Element::Real(real) | Element::Complex(real, _)) = self;
        real
    }
}
