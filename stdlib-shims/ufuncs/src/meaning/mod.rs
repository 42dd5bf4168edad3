//! What each ufunc and cast does to one element, as IR.
//!
//! The IR has no branch, guard or memory, and is total. The conditions of faults are computed apart from the results,
//! so they are dead code to whoever does not ask for them.

mod casts;
mod complex;
mod floats;
mod integers;
mod order;
mod steps;

use pyp_analyzer::ir::{Block, Emit, Func, Inst, Value};
use smallvec::{SmallVec, smallvec};

use crate::{DType, Element, Fault, Kind, Signature, Ufunc};

pub use floats::{float_divmod, float_power};

pub struct Applied {
    pub results: SmallVec<[Element; 2]>,
    /// Each fault that can happen, once, with the condition under which it does.
    pub faults: SmallVec<[(Fault, Value); 2]>,
}

/// The inputs have the signature's types already.
pub fn apply(at: &mut dyn Emit, ufunc: Ufunc, signature: &Signature, inputs: &[Element]) -> Applied {
    use Ufunc::*;
    let dtype = signature.inputs[usize::from(ufunc == Where)];
    let mut body = Body { at, dtype, scalar: signature.scalar, faults: SmallVec::new() };
    let (a, b) = (inputs[0], inputs[inputs.len().min(2) - 1]);
    let results = match (ufunc, dtype.kind()) {
        (Positive, _) => smallvec![a],
        (Where, _) => smallvec![body.choose(a.real(), b, inputs[2])],
        (Clip, _) => smallvec![body.clip(a, b, inputs[2])],
        (Maximum | Minimum | Fmax | Fmin, _) => smallvec![body.extreme(ufunc, a, b)],
        _ if ufunc.is_comparison() => smallvec![Element::Real(body.compare(ufunc, signature, a, b))],
        (_, Kind::Complex) => smallvec![body.complex(ufunc, a, b)],
        (_, Kind::Float) => body.floats(ufunc, a.real(), b.real()).into_iter().map(Element::Real).collect(),
        (_, Kind::Bool) => smallvec![Element::Real(body.booleans(ufunc, a.real(), b.real()))],
        (Divmod, _) => {
            [FloorDivide, Remainder].map(|part| Element::Real(body.integers(part, a.real(), b.real()))).into()
        }
        _ => smallvec![Element::Real(body.integers(ufunc, a.real(), b.real()))],
    };
    Applied { results, faults: body.faults }
}

/// As `astype` casts: integers wrap, and an imaginary part is dropped.
pub fn cast(at: &mut dyn Emit, from: DType, to: DType, element: Element) -> Applied {
    let mut body = Body { at, dtype: to, scalar: false, faults: SmallVec::new() };
    let results = smallvec![body.cast(from, element)];
    Applied { results, faults: body.faults }
}

/// The IR of one loop's body, while it is being written.
struct Body<'a> {
    at: &'a mut dyn Emit,
    /// The type to which each step wraps or rounds.
    dtype: DType,
    scalar: bool,
    faults: SmallVec<[(Fault, Value); 2]>,
}

impl Emit for Body<'_> {
    fn func(&mut self) -> &mut Func {
        self.at.func()
    }

    fn block(&mut self) -> &mut Block {
        self.at.block()
    }

    fn emit_inst(&mut self, inst: Inst) -> Value {
        self.at.emit_inst(inst)
    }
}

impl Body<'_> {
    /// Notes that the fault happens if all the conditions hold.
    fn fault(&mut self, fault: Fault, conditions: &[Value]) {
        let condition = self.all(conditions);
        match self.faults.iter().position(|known| known.0 == fault) {
            Some(index) => self.faults[index].1 = self.or(self.faults[index].1, condition),
            None if self.func().constant(condition) == Some(0) => {}
            None => self.faults.push((fault, condition)),
        }
    }

    fn all(&mut self, conditions: &[Value]) -> Value {
        let always = self.bool(true);
        conditions.iter().fold(always, |all, &condition| self.and(all, condition))
    }

    fn choose(&mut self, condition: Value, yes: Element, no: Element) -> Element {
        match (yes, no) {
            (Element::Complex(a, b), Element::Complex(c, d)) => {
                Element::Complex(self.select(condition, a, c), self.select(condition, b, d))
            }
            _ => Element::Real(self.select(condition, yes.real(), no.real())),
        }
    }

    /// Does some work in another type.
    fn in_type<T>(&mut self, dtype: DType, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.dtype, dtype);
        let result = work(self);
        self.dtype = outer;
        result
    }
}

#[cfg(test)]
mod tests {
    use pyp_analyzer::ir::{Cursor, End, Level, verify};
    use pyp_analyzer::passes;
    use strum::VariantArray;

    use super::*;

    /// A function from the loop's inputs to its results.
    fn body(ufunc: Ufunc, signature: &Signature) -> Func {
        let mut func = Func::new();
        let mut at = Cursor::new(&mut func, Func::ENTRY);
        let inputs = signature.inputs.iter().zip(0..).map(|(dtype, index)| {
            let [real, imaginary] = [index, index + 3].map(|word| at.input(word, dtype.ty()));
            if dtype.kind() == Kind::Complex { Element::Complex(real, imaginary) } else { Element::Real(real) }
        });
        let inputs: Vec<_> = inputs.collect();
        let results = apply(&mut at, ufunc, signature, &inputs).results;
        at.end(End::Return(results.into_iter().map(Element::real).collect()));
        func
    }

    #[test]
    fn every_loop_is_well_typed() {
        for &ufunc in Ufunc::VARIANTS {
            for signature in ufunc.loops().flat_map(|it| [Signature { scalar: true, ..it.clone() }, it]) {
                let func = body(ufunc, &signature);
                assert_eq!(verify(&func, Level::Kernel), Ok(()), "{ufunc} {signature:?}");
                let types = func.blocks[Func::ENTRY].end.values().iter().map(|&result| func[result].ty);
                assert!(types.eq(signature.outputs.iter().map(|dtype| dtype.ty())), "{ufunc} {signature:?}");
            }
        }
    }

    #[test]
    fn faults_cost_nothing_unless_asked_for() {
        let steps = |ufunc: Ufunc, dtype: DType| {
            let mut func = body(ufunc, &ufunc.resolve_for_scalars(&[dtype.into(); 2]).unwrap());
            passes::tidy(&mut func);
            func.blocks[Func::ENTRY].insts.len()
        };
        assert_eq!(steps(Ufunc::Add, DType::Float64), 1);
        assert_eq!(steps(Ufunc::Divide, DType::Float32), 2);
        assert_eq!(steps(Ufunc::Add, DType::UInt8), 2);
        assert_eq!(steps(Ufunc::Multiply, DType::Int64), 1);
        assert_eq!(steps(Ufunc::Less, DType::Int32), 1);
    }
}
