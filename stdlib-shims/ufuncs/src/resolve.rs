//! Chooses a ufunc's loop: the first whose types hold all the operands.

use smallvec::{SmallVec, smallvec};

use crate::Ufunc::*;
use crate::promotion::DTypes;
use crate::{Casting, DType, Kind, Operand, Ufunc, can_cast, result_type};

/// The types of one loop.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub inputs: SmallVec<[DType; 3]>,
    pub outputs: SmallVec<[DType; 2]>,
    /// It stands for an operator between scalars. There, integers warn of overflow and complex products are not fused.
    pub scalar: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoLoop {
    #[error(
        "ufunc '{0}' not supported for the input types, and the inputs could not be safely coerced to any supported \
         types according to the casting rule ''safe''"
    )]
    Inputs(Ufunc),
    /// The ufunc takes the operands' common type or none.
    #[error("ufunc '{0}' did not contain a loop with signature matching types")]
    CommonType(Ufunc),
    #[error("No loop matching the specified signature and casting was found for ufunc {0}")]
    Output(Ufunc),
    #[error(
        "numpy boolean subtract, the `-` operator, is not supported, use the bitwise_xor, the `^` operator, or the \
         logical_xor function instead."
    )]
    BooleanSubtract,
    #[error(
        "The numpy boolean negative, the `-` operator, is not supported, use the `~` operator or the logical_not \
         function instead."
    )]
    BooleanNegative,
}

impl Ufunc {
    /// Takes one operand for each input. With `dtype`, the loop gives that type, and may not hold the operands.
    pub fn resolve(self, operands: &[Operand], dtype: Option<DType>) -> Result<Signature, NoLoop> {
        let natural = self.natural_loop(operands);
        let Some(dtype) = dtype else { return natural };
        let gives_it = |signature: &Signature| signature.outputs.iter().all(|&output| output == dtype);
        let chosen = natural.ok().filter(gives_it).or_else(|| {
            let main = if self == Absolute { result_type(&[operands[0], dtype.into()]) } else { dtype };
            let main = if main.part() == dtype { main } else { dtype };
            self.loop_types().has(main).then(|| self.loop_for(main, operands)).filter(gives_it)
        });
        chosen.ok_or(NoLoop::Output(self))
    }

    /// The loop of an operator on scalars. They have loops of their own only where one of them has the common type
    /// already, and the left one is not a `numpy.bool`.
    pub fn resolve_for_scalars(self, operands: &[Operand]) -> Result<Signature, NoLoop> {
        let common = Operand::Typed(result_type(operands));
        let scalar = operands[0] != DType::Bool.into() && operands.contains(&common) && common.dtype() != DType::Bool;
        Ok(Signature { scalar, ..self.natural_loop(operands)? })
    }

    /// One loop for each type that it takes.
    pub fn loops(self) -> impl Iterator<Item = Signature> {
        self.loop_types().iter().map(move |main| self.loop_for(main, &[main.into(); 3][..self.nin()]))
    }

    fn natural_loop(self, operands: &[Operand]) -> Result<Signature, NoLoop> {
        let mains = match self {
            Where => &operands[1..],
            Ldexp => &operands[..1],
            _ => operands,
        };
        let common = match (self, operands) {
            (Ldexp, [_, exponent]) if !can_cast(exponent.dtype(), DType::Int64, Casting::Safe) => {
                return Err(NoLoop::Inputs(self));
            }
            (Ldexp, [Operand::WeakInt, Operand::Typed(exponent)]) if exponent.is_integer() => DType::Float16,
            _ => result_type(mains),
        };
        let main = match (self, common) {
            (Subtract, DType::Bool) => return Err(NoLoop::BooleanSubtract),
            (Negative, DType::Bool) => return Err(NoLoop::BooleanNegative),
            _ if self.loop_types().has(common) => common,
            (Divide, _) => DType::Float64,
            (Positive | Sign | Gcd | Lcm, _) => return Err(NoLoop::CommonType(self)),
            _ => {
                let types = mains.iter().map(|operand| if operand.is_weak() { common } else { operand.dtype() });
                let holders = types.map(DTypes::holding).fold(self.loop_types(), DTypes::and);
                holders.first().ok_or(NoLoop::Inputs(self))?
            }
        };
        Ok(self.loop_for(main, operands))
    }

    fn loop_for(self, main: DType, operands: &[Operand]) -> Signature {
        let inputs = match (self, operands) {
            (Where, _) => smallvec![DType::Bool, main, main],
            (Ldexp, [_, Operand::Typed(DType::UInt32 | DType::Int64)]) => smallvec![main, DType::Int64],
            (Ldexp, _) => smallvec![main, DType::Int32],
            // No type holds both `uint64` and `int64`, and a Python integer need not fit the other side.
            (_, [a, b]) if self.is_comparison() && a.dtype().is_integer() && b.dtype().is_integer() => {
                smallvec![a.dtype(), b.dtype()]
            }
            _ => SmallVec::from_buf_and_len([if self.is_logical() { DType::Bool } else { main }; 3], operands.len()),
        };
        let outputs = match self {
            Isfinite | Isinf | Isnan | Signbit => smallvec![DType::Bool],
            Absolute if main.kind() == Kind::Complex => smallvec![main.part()],
            BitwiseCount => smallvec![DType::UInt8],
            Frexp => smallvec![main, DType::Int32],
            _ if self.is_comparison() || self.is_logical() => smallvec![DType::Bool],
            _ => SmallVec::from_buf_and_len([main; 2], self.nout()),
        };
        Signature { inputs, outputs, scalar: false }
    }
}
