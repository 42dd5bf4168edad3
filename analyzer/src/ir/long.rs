//! Operations on integers of any size.
//!
//! An operand is two values: an integer and a reference. If the reference is to nothing, the integer is its value.
//! Otherwise the reference is to a value that never changes.

use super::Ty;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, serde::Serialize, serde::Deserialize)]
#[strum(serialize_all = "snake_case")]
pub enum LongOp {
    /// These take two operands and give a reference, whatever the size of the result. It is to nothing where Python
    /// would raise, or give no int, or one of more than [`MOST_BITS`].
    Add,
    Sub,
    Mul,
    FloorDiv,
    FloorMod,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Pow,
    /// Of two operands: -1, 0 or 1.
    Compare,
    /// Of one.
    BitLength,
    /// `bits`: a reference to them as an unsigned number.
    FromWord,
    /// `reference`: its value, or `i64::MIN` if that does not fit.
    Small,
}

/// One operation cannot be interrupted, and a kernel may run ahead into one that the program never reaches.
pub const MOST_BITS: u64 = 1 << 24;

impl LongOp {
    pub fn result(self) -> Ty {
        if matches!(self, LongOp::Compare | LongOp::BitLength | LongOp::Small) { Ty::Int } else { Ty::Ref }
    }
}
