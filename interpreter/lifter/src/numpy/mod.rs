//! NumPy's arrays and scalars in compiled code. This file turns Python's operators on them into ufuncs.

mod blends;
mod calls;
mod elements;
pub(crate) mod form;
mod loops;
mod reductions;
mod views;

use pyp_analyzer::ir::{Binary, Emit, Value};
use pyp_ufuncs::{Casting, DType, Kind, Operand, Signature, Ufunc, can_cast};
use rustpython_compiler_core::bytecode::{BinaryOperator, ComparisonOperator};

use crate::host::{Doing, Guess};
use crate::lifter::{Flow, Lifter, unsupported};
use crate::profile::Doubt;
use crate::region::HostOp;
use crate::types::Type;
use crate::value::Val;
use loops::Source;
pub use reductions::Summers;

impl Lifter<'_> {
    /// One of the operands is NumPy's. `None` if there is no fast form.
    pub(crate) fn numpy_operator(&mut self, op: BinaryOperator, in_place: bool, a: &Val, b: &Val) -> Flow<Option<Val>> {
        let result = match (a, b, operator_ufunc(op)) {
            _ if self.generic => None,
            // A `float64` is a float, so Python's complex numbers take it as one.
            (Val::Complex(..), &Val::Scalar(DType::Float64, x), _) => self.arithmetic(op, a, &Val::Float(x.real()))?,
            (_, _, Some(ufunc)) => self.ufunc(ufunc, &[a.clone(), b.clone()], true)?,
            _ if in_place => None,
            _ => self.dot(a, b),
        };
        let Val::Array(target) = a else { return Ok(result) };
        if !in_place {
            return Ok(result);
        }
        let fits = |result: &Val| result.dtype().is_some_and(|from| can_cast(from, target.ty.dtype, Casting::SameKind));
        let done = match result.filter(|result| target.ty.writable && fits(result)) {
            Some(result) if result.dtype() == a.dtype() => {
                Source::of(&result).and_then(|it| self.overwrite(target, it))
            }
            Some(result) => self.assign_array(target, &result)?,
            None => None,
        };
        done.map_or_else(|| unsupported("this operator, in place on an array"), |()| Ok(Some(a.clone())))
    }

    pub(crate) fn numpy_unary(&mut self, op: HostOp, val: &Val) -> Flow<Option<Val>> {
        let ufunc = match op {
            HostOp::Negative => Ufunc::Negative,
            HostOp::Positive => Ufunc::Positive,
            _ => Ufunc::Invert,
        };
        self.ufunc(ufunc, std::slice::from_ref(val), true)
    }

    /// The result of a comparison itself, which is NumPy's boolean or an array of them.
    pub(crate) fn numpy_comparison(&mut self, op: ComparisonOperator, a: &Val, b: &Val) -> Flow<Val> {
        match if self.generic { None } else { self.compare_elements(op, a, b)? } {
            Some(result) => Ok(result),
            None => self.host(HostOp::Compare(op), &[a.clone(), b.clone()], Guess::Type(Type::Never), Doing::Nothing),
        }
    }

    pub(crate) fn compare_elements(&mut self, op: ComparisonOperator, a: &Val, b: &Val) -> Flow<Option<Val>> {
        let ufunc = match op {
            _ if matches!((a, b), (Val::Complex(..), Val::Scalar(DType::Float64, _))) => return Ok(None),
            ComparisonOperator::Less => Ufunc::Less,
            ComparisonOperator::LessOrEqual => Ufunc::LessEqual,
            ComparisonOperator::Equal => Ufunc::Equal,
            ComparisonOperator::NotEqual => Ufunc::NotEqual,
            ComparisonOperator::Greater => Ufunc::Greater,
            ComparisonOperator::GreaterOrEqual => Ufunc::GreaterEqual,
        };
        self.ufunc(ufunc, &[a.clone(), b.clone()], true)
    }

    pub(crate) fn scalar_truth(&mut self, dtype: DType, element: pyp_ufuncs::Element) -> Value {
        self.cast_element(dtype, DType::Bool, element).real()
    }

    /// `None` if the host must do it.
    fn ufunc(&mut self, ufunc: Ufunc, args: &[Val], is_operator: bool) -> Flow<Option<Val>> {
        let Some(mut operands) = args.iter().map(Val::operand).collect::<Option<Vec<_>>>() else { return Ok(None) };
        // A Python bool is at home in any scalar's loop, unlike NumPy's.
        if is_operator && matches!(args, [Val::Bool(_), Val::Scalar(dtype, _)] if *dtype != DType::Bool) {
            operands[0] = Operand::WeakInt;
        }
        let on_arrays = args.iter().any(Val::is_array);
        // An int and a float are different operands, unless a float absorbs both.
        let absorbs = operands.iter().any(|it| !it.is_weak() && it.dtype().is_inexact());
        if let Some(number) = args.iter().find(|arg| matches!(arg, Val::Number { .. }) && !absorbs) {
            return Err(crate::lifter::Stop::Split(number.clone()));
        }
        let resolved = if is_operator && !on_arrays {
            ufunc.resolve_for_scalars(&operands)
        } else {
            ufunc.resolve(&operands, None)
        };
        let Some(mut signature) = resolved.ok().filter(|_| ufunc.nout() == 1) else { return Ok(None) };
        signature.scalar |= ufunc == Ufunc::Clip && !args[1..].iter().any(Val::is_array);

        let mut sources = Vec::new();
        for (arg, &dtype) in args.iter().zip(&signature.inputs) {
            let source = match Source::of(arg) {
                Some(source) => source,
                None if let Some(element) = self.element_of(arg, dtype)? => Source::Same(element),
                None => return Ok(None),
            };
            sources.push(source);
        }
        let Some((ufunc, signature)) = self.simplest_power(ufunc, signature, &mut sources, &operands) else {
            return Ok(None);
        };
        let each = |this: &mut Self, elements: &[pyp_ufuncs::Element]| {
            let input = |(index, &element)| match args[index] {
                ref array @ (Val::Array(_) | Val::Vector(..)) => {
                    this.cast_element(array.dtype().expect("an array"), signature.inputs[index], element)
                }
                _ => element,
            };
            let inputs: Vec<_> = elements.iter().enumerate().map(input).collect();
            this.compute_element(ufunc, &signature, &inputs)
        };
        if on_arrays {
            return Ok(self.map_elements(&sources, signature.outputs[0], each));
        }
        let elements: Vec<_> = sources.iter().map(|source| self.element_at(source, &[])).collect();
        Ok(Some(Val::Scalar(signature.outputs[0], each(self, &elements))))
    }

    /// Outside the operators of scalars, a power whose exponent is one of a few values is another ufunc.
    fn simplest_power(
        &mut self,
        ufunc: Ufunc,
        signature: Signature,
        sources: &mut Vec<Source>,
        operands: &[Operand],
    ) -> Option<(Ufunc, Signature)> {
        let dtype = signature.outputs[0];
        if ufunc != Ufunc::Power || signature.scalar {
            return Some((ufunc, signature));
        }
        let exponent = match (dtype.kind(), &sources[1]) {
            (Kind::Signed | Kind::Unsigned, _) if operands[0].dtype() != DType::Bool => {
                return Some((ufunc, signature));
            }
            (Kind::Float, Source::Same(exponent)) if dtype != DType::Float16 => exponent.real(),
            _ => return None,
        };
        if let Some(simpler) = self.func.constant(exponent).and_then(|bits| Ufunc::for_exponent(f64::from_bits(bits))) {
            sources.truncate(1);
            return Some((simpler, simpler.resolve(&[dtype.into()], None).ok()?));
        }
        for special in Ufunc::SIMPLE_EXPONENTS {
            let other = self.with_float(Binary::FNe, exponent, special);
            self.require(other, Doubt::Unusual);
        }
        Some((ufunc, signature))
    }
}

/// `None` for `@`.
fn operator_ufunc(op: BinaryOperator) -> Option<Ufunc> {
    Some(match op {
        BinaryOperator::Add => Ufunc::Add,
        BinaryOperator::Subtract => Ufunc::Subtract,
        BinaryOperator::Multiply => Ufunc::Multiply,
        BinaryOperator::TrueDivide => Ufunc::Divide,
        BinaryOperator::FloorDivide => Ufunc::FloorDivide,
        BinaryOperator::Remainder => Ufunc::Remainder,
        BinaryOperator::Power => Ufunc::Power,
        BinaryOperator::And => Ufunc::BitwiseAnd,
        BinaryOperator::Or => Ufunc::BitwiseOr,
        BinaryOperator::Xor => Ufunc::BitwiseXor,
        BinaryOperator::Lshift => Ufunc::LeftShift,
        BinaryOperator::Rshift => Ufunc::RightShift,
        _ => return None,
    })
}
