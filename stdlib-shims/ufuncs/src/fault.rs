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

impl Fault {
    /// How NumPy's messages name it.
    pub fn words(self) -> &'static str {
        match self {
            Fault::Divide => "divide by zero",
            Fault::Overflow => "overflow",
            Fault::Underflow => "underflow",
            Fault::Invalid => "invalid value",
            Fault::NegativePower => "negative power",
        }
    }

    /// The text of a warning. `operation` is usually a ufunc's name, and `scalar` is its signature's.
    pub fn message(self, operation: &str, scalar: bool) -> String {
        format!("{} encountered in {}{operation}", self.words(), if scalar { "scalar " } else { "" })
    }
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
