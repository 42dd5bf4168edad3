//! Which types hold which, by NumPy 2's rules. Values play no part.

use strum::VariantArray;

use crate::{DType, Kind};

/// A Python number is weak: it takes the other operands' type if that is of its kind or above. A Python `bool` is typed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Typed(DType),
    WeakInt,
    WeakFloat,
    WeakComplex,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Casting {
    No,
    Equiv,
    Safe,
    SameKind,
    Unsafe,
}

impl From<DType> for Operand {
    fn from(dtype: DType) -> Self {
        Operand::Typed(dtype)
    }
}

impl Operand {
    /// The type that it has on its own.
    pub fn dtype(self) -> DType {
        match self {
            Operand::Typed(dtype) => dtype,
            Operand::WeakInt => DType::Int64,
            Operand::WeakFloat => DType::Float64,
            Operand::WeakComplex => DType::Complex128,
        }
    }

    pub fn is_weak(self) -> bool {
        !matches!(self, Operand::Typed(_))
    }
}

pub fn promote(a: DType, b: DType) -> DType {
    result_type(&[a.into(), b.into()])
}

pub fn result_type(operands: &[Operand]) -> DType {
    let typed = operands.iter().filter(|it| !it.is_weak());
    let holders = typed.fold(DTypes::ALL, |holders, it| holders.and(DTypes::holding(it.dtype())));
    let strong = holders.first().unwrap_or(DType::Complex128);
    operands.iter().fold(strong, |dtype, operand| match (operand, dtype.kind()) {
        (Operand::WeakComplex, Kind::Float) => promote(dtype, DType::Complex64),
        (Operand::Typed(_), _) | (_, Kind::Float | Kind::Complex) => dtype,
        (Operand::WeakInt, Kind::Signed | Kind::Unsigned) => dtype,
        _ => operand.dtype(),
    })
}

pub fn can_cast(from: DType, to: DType, casting: Casting) -> bool {
    match casting {
        Casting::No | Casting::Equiv => from == to,
        Casting::Safe => DTypes::holding(from).has(to),
        Casting::SameKind => from.kind() <= to.kind(),
        Casting::Unsafe => true,
    }
}

/// A set of types.
#[derive(Clone, Copy)]
pub(crate) struct DTypes(u16);

impl DTypes {
    pub const ALL: DTypes = DTypes::of("?bBhHiIlLefdFD");

    /// The types with these of NumPy's letters.
    pub const fn of(codes: &str) -> DTypes {
        let (mut bits, mut pair) = (0, 0);
        while pair < codes.len() * DType::CODES.len() {
            let (given, index) = (pair / DType::CODES.len(), pair % DType::CODES.len());
            bits |= ((codes.as_bytes()[given] == DType::CODES[index]) as u16) << index;
            pair += 1;
        }
        DTypes(bits)
    }

    /// The types to which a cast is safe.
    pub fn holding(dtype: DType) -> DTypes {
        const HOLDERS: [DTypes; 14] = [
            DTypes::ALL,
            DTypes::of("bhilefdFD"),
            DTypes::of("BhHiIlLefdFD"),
            DTypes::of("hilfdFD"),
            DTypes::of("HiIlLfdFD"),
            DTypes::of("ildD"),
            DTypes::of("IlLdD"),
            DTypes::of("ldD"),
            DTypes::of("LdD"),
            DTypes::of("efdFD"),
            DTypes::of("fdFD"),
            DTypes::of("dD"),
            DTypes::of("FD"),
            DTypes::of("D"),
        ];
        HOLDERS[dtype as usize]
    }

    pub fn and(self, other: DTypes) -> DTypes {
        DTypes(self.0 & other.0)
    }

    pub fn has(self, dtype: DType) -> bool {
        self.0 >> dtype as u8 & 1 == 1
    }

    pub fn first(self) -> Option<DType> {
        DType::VARIANTS.get(self.0.trailing_zeros() as usize).copied()
    }

    pub fn iter(self) -> impl Iterator<Item = DType> {
        DType::VARIANTS.iter().copied().filter(move |&dtype| self.has(dtype))
    }
}
