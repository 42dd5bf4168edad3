//! The floating-point errors that `errstate` governs.

/// In the order in which NumPy reports them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::VariantArray)]
pub enum Fault {
    Divide,
    Overflow,
    Underflow,
    Invalid,
    /// An integer to a negative power. It raises `ValueError`, whatever `errstate` says.
    NegativePower,
}

/// A set of faults, with NumPy's bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Faults(pub u8);

impl Faults {
    pub const NONE: Faults = Faults(0);

    pub fn has(self, fault: Fault) -> bool {
        self.0 & Faults::from(fault).0 != 0
    }
}

impl From<Fault> for Faults {
    fn from(fault: Fault) -> Self {
        Faults(1 << fault as u8)
    }
}

impl std::ops::BitOrAssign for Faults {
    fn bitor_assign(&mut self, other: Faults) {
        self.0 |= other.0;
    }
}
