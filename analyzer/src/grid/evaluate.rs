//! Finds on the host what does not depend on the elements of arrays: the extents of axes, what is the same for all
//! threads, and often the loop's last values. Whatever does depend on them is unknown.

use cranelift_entity::SecondaryMap;

use super::axes::Nest;
use super::{MOST_AXES, PerAxis, flatten};
use crate::dependence::Memory;
use crate::ir::{Block, End, Func, Op, Ty, Value};
use crate::passes::fold;

/// The most instructions that are run to find a thread's results, and what each unknown condition counts as.
const STEPS: usize = 4000;
const FORK: usize = 250;

pub struct Evaluator<'a, M> {
    func: &'a Func,
    inputs: &'a [u64],
    memory: &'a M,
    pub coordinates: PerAxis,
    values: SecondaryMap<Value, Option<u64>>,
}

impl<'a, M: Memory> Evaluator<'a, M> {
    pub fn new(func: &'a Func, inputs: &'a [u64], memory: &'a M) -> Self {
        let values = SecondaryMap::with_capacity(func.values.len());
        Self { func, inputs, memory, coordinates: [0; MOST_AXES], values }
    }

    /// A column is given as its sequence.
    pub fn get(&self, value: Value) -> Option<u64> {
        match self.func[value].op {
            Op::Const(bits) => Some(bits),
            Op::Input(word) if self.func[value].ty == Ty::Bool => Some(self.inputs[word as usize] & 1),
            Op::Input(word) => Some(self.inputs[word as usize]),
            Op::Argument(axis) => Some(self.coordinates[axis as usize]),
            _ => self.values[value],
        }
    }

    /// Its operands must have had their turn.
    pub fn step(&mut self, value: Value) {
        self.values[value] = self.compute(value);
    }

    fn compute(&self, value: Value) -> Option<u64> {
        let inst = &self.func[value];
        let arg = |index: usize| self.get(inst.args[index]);
        let len = |seq| self.memory.len(seq);
        match inst.op {
            Op::Unary(op) => Some(fold::evaluate_unary(op, arg(0)?)),
            Op::Binary(op) | Op::Checked(op, _) => Some(fold::evaluate(op, arg(0)?, arg(1)?).unwrap_or(0)),
            Op::Select => arg(if arg(0)? == 0 { 2 } else { 1 }),
            Op::Len(_) => arg(0).map(len),
            Op::Column(..) => arg(0),
            // No thread stores a reference, so the host's are never stale.
            Op::Load(_, column) if inst.ty == Ty::Ref && arg(1)? < len(arg(0)?) => {
                self.memory.row(arg(0)?, column, arg(1)?)
            }
            _ => None,
        }
    }

    /// What the function returns, if that is the same whichever way its unknown branches go.
    pub fn results(&mut self) -> Option<Vec<u64>> {
        self.run(Func::ENTRY, &mut { STEPS })
    }

    fn run(&mut self, mut block: Block, steps: &mut usize) -> Option<Vec<u64>> {
        let func = self.func;
        loop {
            let data = &func.blocks[block];
            *steps = steps.checked_sub(1 + data.insts.len())?;
            data.insts.iter().for_each(|&value| self.step(value));
            block = match data.end {
                End::Jump(target, ref args) => {
                    let words: smallvec::SmallVec<[_; 16]> = args.iter().map(|&arg| self.get(arg)).collect();
                    func.blocks[target].params.iter().zip(words).for_each(|(&param, word)| self.values[param] = word);
                    target
                }
                End::Branch(condition, yes, no) => match self.get(condition) {
                    Some(0) => no,
                    Some(_) => yes,
                    None => {
                        *steps = steps.checked_sub(FORK)?;
                        let before = self.values.clone();
                        let first = self.run(yes, steps)?;
                        self.values = before;
                        return self.run(no, steps).filter(|second| *second == first);
                    }
                },
                End::Return(ref values) => return values.iter().map(|&value| self.get(value)).collect(),
                End::Exit(_) | End::Open => return None,
            };
        }
    }
}

/// How the number of iterations of each axis follows from the coordinates before it.
pub struct Extents {
    func: Func,
    axes: Vec<Recipe>,
}

struct Recipe {
    trips: Value,
    /// All that it needs, in order.
    steps: Vec<Value>,
    /// It is the length of a row, which may be anything in each iteration of the first axis.
    is_ragged: bool,
}

impl Extents {
    pub(super) fn new(nest: &Nest) -> Self {
        let (func, trips) = flatten::run(nest, nest.axes.len(), true);
        let recipe = |(trips, axis): (Value, &super::axes::Axis)| {
            let mut steps = Vec::new();
            slice(&func, trips, &mut steps);
            let is_ragged = !axis.is_uniform() && steps.iter().any(|&step| matches!(func[step].op, Op::Load(..)));
            Recipe { trips, steps, is_ragged }
        };
        let axes = trips.into_iter().zip(&nest.axes).map(recipe).collect();
        Self { func, axes }
    }

    /// The fewest and the most iterations of that axis. It is a guess, from the ends of the axes before it.
    pub fn range(&self, axis: usize, inputs: &[u64], memory: &impl Memory) -> Option<(u64, u64)> {
        let mut range = (u64::MAX, 0);
        self.visit(0, axis, &mut Evaluator::new(&self.func, inputs, memory), &mut range)?;
        Some(range)
    }

    fn visit(
        &self,
        axis: usize,
        last: usize,
        at: &mut Evaluator<'_, impl Memory>,
        range: &mut (u64, u64),
    ) -> Option<()> {
        self.axes[axis].steps.iter().for_each(|&step| at.step(step));
        let trips = at.get(self.axes[axis].trips)?;
        if axis == last {
            *range = (range.0.min(trips), range.1.max(trips));
            return Some(());
        }
        let stride = if axis == 0 && self.axes[last].is_ragged { 1 } else { trips.max(2) - 1 };
        (0..trips).step_by(stride as usize).try_for_each(|coordinate| {
            at.coordinates[axis] = coordinate;
            self.visit(axis + 1, last, at, range)
        })
    }
}

fn slice(func: &Func, value: Value, steps: &mut Vec<Value>) {
    if !func[value].op.is_floating() && !steps.contains(&value) {
        func[value].args.iter().for_each(|&arg| slice(func, arg, steps));
        steps.push(value);
    }
}
