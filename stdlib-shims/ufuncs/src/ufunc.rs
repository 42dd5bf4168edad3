//! The elementwise functions, and the types for which each has a loop.

use crate::promotion::DTypes;
use crate::{DType, Kind, Operand, Scalar, Signature};

/// Declares groups of ufuncs, each with its number of inputs and the letters of its loops' types.
macro_rules! ufuncs {
    ($($nin:literal $loops:literal: $($name:ident)*;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
        #[strum(serialize_all = "snake_case")]
        pub enum Ufunc {
            $($($name,)*)*
        }

        impl Ufunc {
            pub fn nin(self) -> usize {
                match self {
                    $($(Ufunc::$name)|* => $nin,)*
                }
            }

            pub(crate) fn loop_types(self) -> DTypes {
                match self {
                    $($(Ufunc::$name)|* => const { DTypes::of($loops) },)*
                }
            }
        }
    };
}

ufuncs! {
    1 "?bBhHiIlLefdFD": Absolute Isfinite Isinf Isnan LogicalNot;
    1 "?bBhHiIlLefd": Ceil Floor Trunc;
    1 "?bBhHiIlL": Invert;
    1 "bBhHiIlL": BitwiseCount;
    1 "bBhHiIlLefdFD": Conjugate Negative Positive Reciprocal Sign Square;
    1 "efdFD": Sqrt Rint Exp Exp2 Expm1 Log Log2 Log10 Log1p;
    1 "efdFD": Sin Cos Tan Arcsin Arccos Arctan Sinh Cosh Tanh Arcsinh Arccosh Arctanh;
    1 "efd": Cbrt Deg2rad Degrees Rad2deg Radians Fabs Signbit Spacing Frexp Modf;
    2 "?bBhHiIlLefdFD": Add Multiply Maximum Minimum Fmax Fmin LogicalAnd LogicalOr LogicalXor;
    2 "?bBhHiIlLefdFD": Equal NotEqual Less LessEqual Greater GreaterEqual;
    2 "?bBhHiIlL": BitwiseAnd BitwiseOr BitwiseXor;
    2 "bBhHiIlL": LeftShift RightShift Gcd Lcm;
    2 "bBhHiIlLefdFD": Subtract Power;
    2 "bBhHiIlLefd": FloorDivide Remainder Divmod Fmod;
    2 "efdFD": Divide;
    2 "dD": FloatPower;
    2 "efd": Arctan2 Copysign Heaviside Hypot Ldexp Logaddexp Logaddexp2 Nextafter;
    3 "?bBhHiIlLefdFD": Where Clip;
}

use Ufunc::*;

impl Ufunc {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn nout(self) -> usize {
        1 + usize::from(matches!(self, Divmod | Frexp | Modf))
    }

    /// What a reduction of nothing gives, before it is cast to the loop's type.
    pub fn identity(self) -> Option<Scalar> {
        Some(match self {
            Add | BitwiseOr | BitwiseXor | Gcd | Hypot => Scalar::int64(0),
            Multiply => Scalar::int64(1),
            BitwiseAnd => Scalar::int64(-1),
            LogicalAnd => Scalar::bool(true),
            LogicalOr | LogicalXor => Scalar::bool(false),
            Logaddexp | Logaddexp2 => Scalar::float64(f64::NEG_INFINITY),
            _ => return None,
        })
    }

    /// Whether it may reduce several axes at once.
    pub fn is_reorderable(self) -> bool {
        self.identity().is_some() || matches!(self, Maximum | Minimum | Fmax | Fmin)
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual)
    }

    pub fn is_logical(self) -> bool {
        matches!(self, LogicalAnd | LogicalOr | LogicalXor | LogicalNot)
    }

    /// Whether finite results prove that there was no fault but underflow.
    pub fn faults_only_if_not_finite(self, signature: &Signature) -> bool {
        match signature.outputs[0].kind() {
            Kind::Float => true,
            Kind::Complex => matches!(self, Add | Subtract | Multiply | Square | Exp | Sqrt),
            _ => false,
        }
    }

    /// Those for which [`Ufunc::for_exponent`] has an answer.
    pub const SIMPLE_EXPONENTS: [f64; 4] = [-1.0, 0.5, 1.0, 2.0];

    /// What a power of floats becomes when all elements have this exponent. The results are not always those of `pow`.
    pub fn for_exponent(exponent: f64) -> Option<Ufunc> {
        match exponent {
            -1.0 => Some(Reciprocal),
            0.5 => Some(Sqrt),
            1.0 => Some(Positive),
            2.0 => Some(Square),
            _ => None,
        }
    }

    /// The ufunc that `array ** exponent` calls in place of `power`, for some of Python's own numbers.
    pub fn for_power_operator(base: DType, exponent: Operand, value: f64) -> Option<Ufunc> {
        match (exponent, value) {
            (Operand::WeakInt, 2.0) => Some(Square),
            (Operand::WeakInt, -1.0) | (Operand::WeakFloat, 0.5) if base.is_inexact() => Self::for_exponent(value),
            _ => None,
        }
    }
}
