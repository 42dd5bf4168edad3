//! The types of elements.

use pyp_analyzer::ir::Ty;

/// In the order in which NumPy searches a ufunc's loops. All are in the machine's byte order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum DType {
    Bool,
    Int8,
    UInt8,
    Int16,
    UInt16,
    Int32,
    UInt32,
    Int64,
    UInt64,
    Float16,
    Float32,
    Float64,
    Complex64,
    Complex128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Bool,
    Unsigned,
    Signed,
    Float,
    Complex,
}

impl DType {
    pub(crate) const CODES: &[u8] = b"?bBhHiIlLefdFD";

    pub fn kind(self) -> Kind {
        use DType::*;
        match self {
            Bool => Kind::Bool,
            UInt8 | UInt16 | UInt32 | UInt64 => Kind::Unsigned,
            Int8 | Int16 | Int32 | Int64 => Kind::Signed,
            Float16 | Float32 | Float64 => Kind::Float,
            Complex64 | Complex128 => Kind::Complex,
        }
    }

    /// In bytes.
    pub fn size(self) -> usize {
        use DType::*;
        match self {
            Bool | Int8 | UInt8 => 1,
            Int16 | UInt16 | Float16 => 2,
            Int32 | UInt32 | Float32 => 4,
            Int64 | UInt64 | Float64 | Complex64 => 8,
            Complex128 => 16,
        }
    }

    pub fn is_integer(self) -> bool {
        matches!(self.kind(), Kind::Unsigned | Kind::Signed)
    }

    pub fn is_inexact(self) -> bool {
        self.kind() >= Kind::Float
    }

    /// The type of the real and imaginary parts. A real type is its own.
    pub fn part(self) -> DType {
        match self {
            DType::Complex64 => DType::Float32,
            DType::Complex128 => DType::Float64,
            real => real,
        }
    }

    /// NumPy's letter for it.
    pub fn code(self) -> char {
        Self::CODES[self as usize].into()
    }

    /// The least and greatest value of an integer type.
    pub fn range(self) -> (i128, i128) {
        let count = 1i128 << (8 * self.part().size());
        if self.kind() == Kind::Signed { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
    }

    /// How the IR holds each part. See [`Element`](crate::Element).
    pub fn ty(self) -> Ty {
        match self.kind() {
            Kind::Bool => Ty::Bool,
            Kind::Unsigned | Kind::Signed => Ty::Int,
            Kind::Float | Kind::Complex => Ty::Float,
        }
    }
}
