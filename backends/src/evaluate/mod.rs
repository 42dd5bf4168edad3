//! Runs straight-line IR over runs of elements, without waiting for a compiler.
//!
//! Each operation is one precompiled loop over a block that fits the first cache. A formula that proves hot is also
//! given to LLVM, whose single loop takes over when it is ready. Both give the same bits.

mod compiled;
pub mod crew;
pub mod flags;
mod mostly;
mod plan;
mod primitives;
pub mod vectors;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use pyp_analyzer::ir::{End, Func, Storage, Value};
use pyp_analyzer::passes;

use compiled::Compiled;
use plan::Plan;

/// Operations on single elements after which a formula is compiled. They take about as long as LLVM does.
const HOT: u64 = 400_000_000;
/// Fewer elements than this take less time than the call.
const SHORT: usize = 64;

/// What to compute for each element.
pub struct Formula {
    /// One open block of pure operations.
    pub func: Func,
    /// What each `Op::Input` is read from.
    pub inputs: Vec<Column>,
    /// Narrow storage keeps the low bits, or the nearest `f32`.
    pub outputs: Vec<(Value, Storage)>,
    /// At most 64.
    pub checks: Vec<Check>,
}

#[derive(Clone, Copy)]
pub struct Column {
    pub storage: Storage,
    /// One element stands for the whole run.
    pub uniform: bool,
}

/// A condition, of which the caller wants to know whether it held for any element.
#[derive(Clone, Copy)]
pub struct Check {
    pub condition: Value,
    pub trigger: Trigger,
}

/// A flag of the hardware that computing the outputs raises wherever a condition holds. While the flag stays down,
/// the condition need not be computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger {
    /// Invalid, divide or overflow.
    Error,
    Underflow,
    None,
}

pub struct Evaluator {
    formula: Formula,
    /// Computes the outputs, and the checks that have no trigger.
    main: Plan,
    /// For each trigger, the bits of its checks and the plan that computes them.
    confirming: [(Trigger, u64, OnceLock<Plan>); 2],
    heat: AtomicU64,
    compiled: OnceLock<Compiled>,
}

impl Evaluator {
    pub fn new(mut formula: Formula) -> Self {
        formula.tidy();
        let bits = |trigger| formula.checks(trigger).map(|(_, bit)| bit).sum();
        let confirming = [Trigger::Error, Trigger::Underflow].map(|trigger| (trigger, bits(trigger), OnceLock::new()));
        let main = Plan::new(&formula, &formula.outputs, formula.checks(Trigger::None));
        Self { formula, main, confirming, heat: AtomicU64::new(0), compiled: OnceLock::new() }
    }

    /// The time for one element, in units of one simple operation.
    pub fn cost(&self) -> usize {
        self.main.cost
    }

    pub fn has_checks(&self) -> bool {
        !self.formula.checks.is_empty()
    }

    /// Counts elements that are about to be computed, and starts the compiler once they are many.
    #[inline]
    pub fn warm(&'static self, elements: usize) {
        if elements < SHORT || !self.main.gains_from_compiling || self.heat.load(Relaxed) >= HOT {
            return;
        }
        let work =
            if crew::is_eager() { HOT } else { (elements as u64).saturating_mul(self.main.cost as u64).min(HOT) };
        let before = self.heat.fetch_add(work, Relaxed);
        if before < HOT && before + work >= HOT {
            crew::compile(|target| drop(Compiled::new(&self.formula, target).map(|code| self.compiled.set(code))));
        }
    }

    /// Computes `len` elements. `columns` are the addresses of the inputs and then of the outputs. Sets a bit of
    /// `held` for each check that held.
    ///
    /// # Safety
    /// Each column must hold `len` adjacent elements of its storage, or one if it is uniform. No output may overlap
    /// another column.
    pub unsafe fn run(&self, len: usize, columns: &[usize], held: &mut u64) {
        assert_eq!(columns.len(), self.formula.inputs.len() + self.formula.outputs.len());
        let watches = self.confirming.iter().any(|(_, bits, _)| bits & !*held != 0);
        // SAFETY: the caller's promise, here and below.
        *held |= unsafe {
            match self.compiled.get().filter(|code| len >= code.lanes) {
                Some(code) => code.run(len, columns),
                None => self.main.run(len, columns),
            }
        };
        // Reading the flags is slow, so they are not cleared first. One left by other code only costs a second look.
        let raised = if watches { flags::take() } else { return };
        let raised = [raised.divide() || raised.overflow() || raised.invalid(), raised.underflow()];
        for ((trigger, bits, plan), raised) in self.confirming.iter().zip(raised) {
            if raised && bits & !*held != 0 {
                let plan = plan.get_or_init(|| Plan::new(&self.formula, &[], self.formula.checks(*trigger)));
                // SAFETY: as above. The inputs are as they were.
                *held |= unsafe { plan.run(len, columns) };
                flags::take();
            }
        }
    }
}

impl Formula {
    fn tidy(&mut self) {
        assert!(self.checks.len() <= 64);
        let outputs = self.outputs.iter_mut().map(|(value, _)| value);
        let mut results: Vec<_> = outputs.chain(self.checks.iter_mut().map(|check| &mut check.condition)).collect();
        self.func.blocks[Func::ENTRY].end = End::Return(results.iter().map(|value| **value).collect());
        passes::tidy(&mut self.func);
        results.iter_mut().zip(self.func.blocks[Func::ENTRY].end.values()).for_each(|(old, &new)| **old = new);
    }

    /// The conditions with this trigger, each with its bit.
    fn checks(&self, trigger: Trigger) -> impl Iterator<Item = (Value, u64)> {
        let chosen = self.checks.iter().enumerate().filter(move |(_, check)| check.trigger == trigger);
        chosen.map(|(index, check)| (check.condition, 1 << index))
    }

    /// The values that `roots` need, each after its operands.
    fn needed(&self, roots: impl Iterator<Item = Value>) -> Vec<Value> {
        fn visit(func: &Func, value: Value, seen: &mut [bool], order: &mut Vec<Value>) {
            if !std::mem::replace(&mut seen[value.as_u32() as usize], true) {
                func[value].args.iter().for_each(|&arg| visit(func, arg, seen, order));
                order.push(value);
            }
        }
        let (mut seen, mut order) = (vec![false; self.func.values.len()], Vec::new());
        roots.for_each(|root| visit(&self.func, root, &mut seen, &mut order));
        order
    }
}

#[cfg(test)]
mod tests {
    use pyp_analyzer::ir::{Binary, Cursor, Emit, Ty};

    use super::*;
    use crate::{Attention, Target};

    /// `x / y` of a run of `f32` and one integer, checking for a negative `x` and for division by zero.
    fn quotient() -> Evaluator {
        let mut func = Func::new();
        let mut at = Cursor::new(&mut func, Func::ENTRY);
        let (x, y) = (at.input(0, Ty::Float), at.input(1, Ty::Int));
        let y = at.unary(pyp_analyzer::ir::Unary::ToFloat, y);
        let outputs = vec![(at.fdiv(x, y), Storage::F64)];
        let negative = Check { condition: at.with_float(Binary::FLt, x, 0.0), trigger: Trigger::None };
        let divides = Check { condition: at.with_float(Binary::FEq, y, 0.0), trigger: Trigger::Error };
        let inputs =
            vec![Column { storage: Storage::F32, uniform: false }, Column { storage: Storage::I8, uniform: true }];
        Evaluator::new(Formula { func, inputs, outputs, checks: vec![negative, divides] })
    }

    fn check(evaluator: &Evaluator) {
        for (len, divisor) in [(1, 3i8), (15, -2), (16, 0), (37, 7), (5003, 0)] {
            let xs: Vec<_> = (0..len).map(|index| 35.5 - index as f32).collect();
            let (mut out, mut held) = (vec![0.0f64; len], 0);
            let columns = [xs.as_ptr() as usize, &raw const divisor as usize, out.as_mut_ptr() as usize];
            // SAFETY: the columns are separate, and of the formula's types.
            unsafe { evaluator.run(len, &columns, &mut held) };
            assert!(xs.iter().zip(&out).all(|(&x, &y)| f64::from(x) / f64::from(divisor) == y));
            assert_eq!(held, u64::from(len > 36) | u64::from(divisor == 0) << 1);
        }
    }

    #[test]
    fn blocks_and_compiled_code_give_the_same_outputs_and_findings() {
        let evaluator = quotient();
        check(&evaluator);
        let target = Target { attention: Box::leak(Box::<Attention>::default()), stress: false };
        if let Some(code) = Compiled::new(&evaluator.formula, target) {
            assert!(evaluator.compiled.set(code).is_ok());
            check(&evaluator);
        }
    }
}
