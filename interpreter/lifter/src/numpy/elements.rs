//! Single elements: converting numbers to them and back, and applying a ufunc to them.
//!
//! What a ufunc means is said in `pyp_ufuncs`. This adds the guards that leave its warnings to the interpreter.

use pyp_analyzer::ir::{Binary, Emit, Op, Ty, Unary, Value};
use pyp_ufuncs::{Applied, Casting, DType, Element, Fault, Faults, Kind, Operand, Signature, Ufunc, can_cast};

use super::blends::loosened;
use super::form::{element_words, map_element};
use crate::lifter::{Flow, Lifter};
use crate::live::Step;
use crate::profile::Doubt;
use crate::region::{Check, Warning};
use crate::value::Val;

impl Lifter<'_> {
    /// One ufunc with one result, on elements of the signature's types.
    pub(super) fn compute_element(&mut self, ufunc: Ufunc, signature: &Signature, inputs: &[Element]) -> Element {
        let step = match ufunc {
            Ufunc::Add => Some(Binary::Add),
            Ufunc::Subtract => Some(Binary::Sub),
            _ => (ufunc == Ufunc::Multiply).then_some(Binary::Mul),
        };
        // The check on Python's ints is the one that ranges, reductions and lanes understand.
        if let (Some(step), DType::Int64, true) = (step, signature.outputs[0], signature.scalar)
            && !self.ignored_faults().has(Fault::Overflow)
            && !self.is_silenced(Fault::Overflow, Some((ufunc, true)))
        {
            return Element::Real(self.checked(
                step,
                inputs[0].real(),
                inputs[1].real(),
                Doubt::Warns(Fault::Overflow),
            ));
        }
        let mut applied = pyp_ufuncs::apply(self, ufunc, signature, inputs);
        if let (Ufunc::Power, DType::Float64, &[x, y]) = (ufunc, signature.outputs[0], inputs)
            && signature.scalar
            && !self.needs_exact_faults()
        {
            let exact_powers = self.entry.exact_powers;
            applied.results[0] = Element::Real(pyp_ufuncs::float_power(self, x.real(), y.real(), exact_powers));
        }
        self.without_faults(applied, ufunc.faults_only_if_not_finite(signature), Some((ufunc, signature.scalar)))
    }

    pub(super) fn cast_element(&mut self, from: DType, to: DType, element: Element) -> Element {
        let applied = pyp_ufuncs::cast(self, from, to, element);
        self.without_faults(applied, to.is_inexact(), None)
    }

    /// The faults that `errstate` ignores. The region is entered only while that is so.
    pub(super) fn ignored_faults(&mut self) -> Faults {
        let (ignored, path) = (self.live.ignored_faults(), self.path(Step::Builtins));
        self.inputs.check(path, Check::Ignored(ignored));
        ignored
    }

    /// Infinities have been met, or a finite result may be a fault too.
    fn needs_exact_faults(&mut self) -> bool {
        self.learned_nearby(Doubt::NotFinite) || !self.ignored_faults().has(Fault::Underflow)
    }

    fn without_faults(&mut self, applied: Applied, shows_in_result: bool, doing: Option<(Ufunc, bool)>) -> Element {
        let result = applied.results[0];
        if applied.faults.is_empty() {
            return result;
        }
        let ignored = self.ignored_faults();
        let faults: Vec<_> = applied.faults.into_iter().filter(|&(fault, _)| !ignored.has(fault)).collect();
        if !faults.is_empty() && shows_in_result && !self.needs_exact_faults() {
            self.require_finite(result, Doubt::NotFinite);
            return result;
        }
        for (fault, happens) in faults {
            if !self.is_silenced(fault, doing) {
                let clean = self.not(happens);
                self.require(clean, Doubt::Warns(fault));
            }
        }
        result
    }

    /// Python shows a warning once for each line, so after that a loop need not look for the fault.
    fn is_silenced(&mut self, fault: Fault, doing: Option<(Ufunc, bool)>) -> bool {
        if !self.learned_nearby(Doubt::Warns(fault)) {
            return false;
        }
        let (globals, pc) = (self.state.top().globals, self.state.top().pc);
        let (operation, scalar) = doing.map_or(("cast", false), |(ufunc, scalar)| (ufunc.name(), scalar));
        let warning = Warning { fault, operation, scalar, line: self.current_code().line(pc) };
        let silenced = self.live.is_silenced(&self.profile.paths, globals, warning);
        if silenced {
            self.inputs.check(globals, Check::Silenced(warning));
        }
        silenced
    }

    pub(super) fn require_finite(&mut self, element: Element, doubt: Doubt) {
        for part in element_words(element) {
            let finite = self.unary(Unary::IsFinite, part);
            self.require(finite, doubt);
        }
    }

    /// A scalar or a Python number as an input of a loop. `None` if the host must convert it.
    pub(super) fn element_of(&mut self, val: &Val, dtype: DType) -> Flow<Option<Element>> {
        let (from, element) = match *val {
            Val::Scalar(from, element) => (from, element),
            Val::Bool(truth) => (DType::Bool, Element::Real(truth)),
            Val::Float(x) => (DType::Float64, Element::Real(x)),
            Val::Complex(x, y) => (DType::Complex128, Element::Complex(x, y)),
            Val::Word(word) if dtype == DType::UInt64 => (dtype, Element::Real(word)),
            // Python makes a float of an int before NumPy narrows it.
            _ if dtype.is_inexact() && val.is_real() => {
                let Some(x) = self.as_float(val)? else { return Ok(None) };
                (DType::Float64, Element::Real(x))
            }
            _ => {
                let Some(int) = self.as_index(val)? else { return Ok(None) };
                self.require_in_range(int, dtype);
                (if dtype.is_integer() { dtype } else { DType::Int64 }, Element::Real(int))
            }
        };
        Ok(Some(self.cast_element(from, dtype, element)))
    }

    /// What `a[i] = val` stores, and what `dtype(val)` gives. Unlike a cast, it refuses what does not fit.
    pub(super) fn stored_element(&mut self, val: &Val, dtype: DType) -> Flow<Option<Element>> {
        let val = match self.resolve(val) {
            ref val @ Val::Blend(blend, ..)
                if can_cast(blend.dtype, dtype, Casting::Safe) || blend.dtype.kind() == dtype.kind() =>
            {
                loosened(val).expect("a blend")
            }
            val => self.narrow(&val)?,
        };
        let Some(own) = val.operand().filter(|_| !val.is_array()).map(Operand::dtype) else { return Ok(None) };
        let val = match val {
            _ if own.kind() == Kind::Complex && dtype.kind() != Kind::Complex => return Ok(None),
            _ if !dtype.is_integer() || can_cast(own, dtype, Casting::Safe) && val.dtype().is_some() => val,
            // Into an unsigned type, NumPy's integers wrap around.
            Val::Scalar(own, _) if own.is_integer() && dtype.kind() == Kind::Unsigned => val,
            Val::Float(x) => Val::Int(self.truncate(x)?),
            Val::Scalar(own, x) if own.is_inexact() => Val::Int(self.truncate(x.real())?),
            Val::Scalar(..) => self.python_number(&val).expect("a scalar"),
            _ => val,
        };
        let element = self.element_of(&val, dtype)?;
        Ok(element.map(|element| map_element(element, &mut |part| self.anonymous(part))))
    }

    /// A NaN's identity must not reach an array's bytes.
    fn anonymous(&mut self, x: Value) -> Value {
        if self.func[x].ty != Ty::Float || self.is_anonymous(x) {
            return x;
        }
        let (ordinary, nan) = (self.binary(Binary::FEq, x, x), self.float(f64::NAN));
        let signed = self.binary(Binary::CopySign, nan, x);
        self.select(ordinary, x, signed)
    }

    /// Whether it is computed, or comes from a buffer.
    fn is_anonymous(&self, x: Value) -> bool {
        let inst = &self.func[x];
        match inst.op {
            Op::Unary(Unary::Single) | Op::Guard(_) => self.is_anonymous(*inst.args.last().expect("it passes one on")),
            Op::Load(class, _) => self.profile.classes.get(class).packed.is_some(),
            op => matches!(op, Op::Const(_) | Op::Unary(_) | Op::Binary(_) | Op::Fma | Op::Math(_)),
        }
    }

    fn require_in_range(&mut self, int: Value, dtype: DType) {
        if dtype.is_integer() && dtype != DType::Int64 {
            let (least, most) = dtype.range();
            let fits = self.between(int, least as i64, most.min(i64::MAX.into()) as i64);
            self.require(fits, Doubt::Unusual);
        }
    }

    /// `val.item()`.
    pub(crate) fn python_number(&mut self, val: &Val) -> Option<Val> {
        let &Val::Scalar(dtype, element) = val else { return None };
        Some(match (element, dtype.kind()) {
            (Element::Complex(x, y), _) => Val::Complex(x, y),
            (Element::Real(x), Kind::Bool) => Val::Bool(x),
            (Element::Real(x), Kind::Float) => Val::Float(self.renewed(x, x)),
            (Element::Real(x), _) => {
                if dtype == DType::UInt64 {
                    Val::Word(x)
                } else {
                    Val::Int(x)
                }
            }
        })
    }
}
