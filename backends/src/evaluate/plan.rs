//! A formula as a list of primitives, with a place for each value.

use std::mem::MaybeUninit;

use cranelift_entity::SecondaryMap;
use pyp_analyzer::ir::{Binary, Func, Op, Storage, Ty, Unary, Value};
use smallvec::SmallVec;

use super::Formula;
use super::primitives::{self, Arg, LANES, Operands, Primitive, UNIFORM};
use crate::math;

/// The bytes for all values of one block, and the most elements in a block.
const SCRATCH: usize = 24 << 10;
const LONGEST_BLOCK: usize = 512;
/// Keeps the registers from all falling on the same sets of the cache.
const PADDING: usize = 64;

/// What a call and a division cost, against a simple operation.
const CALL: usize = 100;
const VECTOR_CALL: usize = 15;
const INTEGER_DIVISION: usize = 10;
const FLOAT_DIVISION: usize = 5;

/// The areas that a place may be in. The columns follow.
const CONSTANTS: u16 = 0;
const UNIFORMS: u16 = 1;
const REGISTERS: u16 = 2;
const HELD: u16 = 3;
const COLUMNS: u16 = 4;

pub struct Plan {
    /// Run once, on one element.
    uniform: Vec<Step>,
    /// The uniform values that blocks read, which are then repeated.
    repeated: Vec<(Place, Ty)>,
    /// Run for each block.
    varying: Vec<Step>,
    constants: Vec<Repeated>,
    /// The bytes in an element of each column.
    sizes: Vec<usize>,
    uniforms: usize,
    block: usize,
    /// The bytes of scratch that it needs.
    scratch: usize,
    pub cost: usize,
    pub gains_from_compiling: bool,
}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Repeated([u64; UNIFORM / 8]);

/// Where the areas are, for one block of one run.
struct Areas<'a> {
    own: [usize; COLUMNS as usize],
    columns: &'a [usize],
    sizes: &'a [usize],
    /// The elements before the block.
    done: usize,
}

struct Step {
    primitive: Primitive,
    routine: usize,
    result: Place,
    args: SmallVec<[Place; 4]>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Place {
    area: u16,
    /// In bytes. While planning, a register has its number here.
    offset: u32,
}

impl Plan {
    /// `checks` are conditions, each with the bit that `run` sets if it holds.
    pub fn new(formula: &Formula, outputs: &[(Value, Storage)], checks: impl Iterator<Item = (Value, u64)>) -> Plan {
        let func = &formula.func;
        let outputs: Vec<_> = outputs.iter().map(|&(value, storage)| (stored(func, value, storage), storage)).collect();
        let checks: Vec<_> = checks.collect();
        let roots = || outputs.iter().map(|&(value, _)| value).chain(checks.iter().map(|&(value, _)| value));
        let order = formula.needed(roots());

        let columns = formula.inputs.iter().map(|input| if input.uniform { 0 } else { input.storage.size() });
        let sizes = columns.chain(outputs.iter().map(|(_, storage)| storage.size())).collect();
        let mut planner = Planner { formula, plan: Plan::empty(sizes), places: SecondaryMap::new(), uses: Vec::new() };
        let mut uses = SecondaryMap::<Value, u32>::new();
        order.iter().flat_map(|&value| func[value].args.iter().copied()).for_each(|arg| uses[arg] += 1);
        for value in order {
            let column = |index: usize| Place { area: COLUMNS + (formula.inputs.len() + index) as u16, offset: 0 };
            let own = outputs.iter().position(|&it| it == (value, Storage::of(func[value].ty))).map(column);
            let place = planner.compute(value, own, uses[value] + 1);
            for (index, &(_, storage)) in outputs.iter().enumerate().filter(|(_, output)| output.0 == value) {
                if place != column(index) {
                    planner.push(primitives::store(storage), 0, column(index), &[value], true);
                }
            }
            for &(_, bit) in checks.iter().filter(|check| check.0 == value) {
                let held = Place { area: HELD, offset: 0 };
                planner.push(primitives::any, bit as usize, held, &[value], place.varies());
            }
            planner.release(place);
        }
        planner.finish()
    }

    /// Gives the bits of the checks that held.
    ///
    /// # Safety
    /// As for [`Evaluator::run`](super::Evaluator::run).
    pub unsafe fn run(&self, len: usize, columns: &[usize]) -> u64 {
        let mut near = MaybeUninit::<[Repeated; SCRATCH / UNIFORM]>::uninit();
        let mut far =
            Vec::<Repeated>::with_capacity(if self.scratch > SCRATCH { self.scratch / UNIFORM + 1 } else { 0 });
        let scratch = if self.scratch > SCRATCH { far.as_mut_ptr() as usize } else { near.as_mut_ptr() as usize };
        let mut held = 0u64;
        let own =
            [self.constants.as_ptr() as usize, scratch, scratch + self.uniforms * UNIFORM, &raw mut held as usize];
        let mut areas = Areas { own, columns, sizes: &self.sizes, done: 0 };

        let mut operands = Operands { len: 1, ..Operands::default() };
        // SAFETY: the columns are the caller's promise, and the plan gave every other value room for a block.
        unsafe {
            self.uniform.iter().for_each(|step| step.run(&areas, &mut operands));
            for &(place, ty) in if len >= LANES { &self.repeated[..] } else { &[] } {
                let copies = place.address(&areas) as *mut Repeated;
                let word = if ty == Ty::Bool { copies.cast::<u8>().read().into() } else { copies.cast::<u64>().read() };
                copies.write(Repeated::new(word, ty));
            }
            while areas.done < len {
                operands.len = self.block.min(len - areas.done);
                self.varying.iter().for_each(|step| step.run(&areas, &mut operands));
                areas.done += operands.len;
            }
        }
        held
    }

    fn empty(sizes: Vec<usize>) -> Plan {
        let (uniform, repeated, varying, constants) = Default::default();
        let (uniforms, block, scratch, cost) = Default::default();
        Plan {
            uniform,
            repeated,
            varying,
            constants,
            sizes,
            uniforms,
            block,
            scratch,
            cost,
            gains_from_compiling: true,
        }
    }
}

/// Looks through the rounding or wrapping that storing does anyway.
fn stored(func: &Func, value: Value, storage: Storage) -> Value {
    let (inst, unused) = (&func[value], 64 - 8 * storage.size() as u64);
    let right = |value: Value| func.constant(func[value].args[1]);
    match inst.op {
        Op::Unary(Unary::Single) if storage == Storage::F32 => inst.args[0],
        Op::Binary(Binary::And) if inst.ty == Ty::Int && right(value) == Some(u64::MAX >> unused) => inst.args[0],
        Op::Binary(Binary::Shr) if right(value) == Some(unused) => {
            let shifted = inst.args[0];
            let wraps = func[shifted].op == Op::Binary(Binary::Shl) && right(shifted) == Some(unused);
            if wraps { func[shifted].args[0] } else { value }
        }
        _ => value,
    }
}

struct Planner<'a> {
    formula: &'a Formula,
    plan: Plan,
    places: SecondaryMap<Value, Place>,
    /// How many more times each register is read.
    uses: Vec<u32>,
}

impl Planner<'_> {
    /// `own` is the column that the value is stored to unchanged, if there is one.
    fn compute(&mut self, value: Value, own: Option<Place>, uses: u32) -> Place {
        let inst = &self.formula.func[value];
        let (mut varies, mut routine) = (inst.args.iter().any(|&arg| self.places[arg].varies()), 0);
        let primitive = match inst.op {
            Op::Const(word) => {
                self.plan.constants.push(Repeated::new(word, inst.ty));
                let offset = ((self.plan.constants.len() - 1) * UNIFORM) as u32;
                self.places[value] = Place { area: CONSTANTS, offset };
                return self.places[value];
            }
            Op::Input(index) => {
                let input = self.formula.inputs[index as usize];
                (self.places[value], varies) = (Place { area: COLUMNS + index as u16, offset: 0 }, !input.uniform);
                primitives::load(input.storage).or(input.uniform.then(|| primitives::store(input.storage)))
            }
            Op::Unary(op) => {
                self.places[value] = self.places[inst.args[0]];
                primitives::unary(op)
            }
            Op::Binary(op) => Some(primitives::binary(op, self.formula.func[inst.args[0]].ty)),
            Op::Select => Some(primitives::select(inst.ty)),
            Op::Fma => Some(primitives::fma()),
            Op::Math(math) if let Some(primitive) = primitives::vector_call(math) => Some(primitive),
            Op::Math(math) | Op::Patch(math) => {
                routine = math::address(math);
                let patches = matches!(inst.op, Op::Patch(_));
                Some(if patches { primitives::call::<true>(math) } else { primitives::call::<false>(math) })
            }
            op => unreachable!("{op:?} has no place in a formula"),
        };
        let place = match (primitive, own) {
            (None, _) => self.places[value],
            _ if !varies => self.new_uniform(),
            (_, own) => own.unwrap_or_else(|| self.new_register()),
        };
        if let Some(primitive) = primitive {
            let args = if inst.args.is_empty() { std::slice::from_ref(&value) } else { &inst.args[..] };
            self.push(primitive, routine, place, args, varies);
            self.charge(inst.op, varies);
        }
        if place.area == REGISTERS {
            self.uses[place.offset as usize] += uses;
        }
        inst.args.iter().for_each(|&arg| self.release(self.places[arg]));
        self.places[value] = place;
        place
    }

    fn push(&mut self, primitive: Primitive, routine: usize, result: Place, args: &[Value], varies: bool) {
        for &arg in args.iter().filter(|_| varies) {
            let repeated = (self.places[arg], self.formula.func[arg].ty);
            if repeated.0.area == UNIFORMS && !self.plan.repeated.contains(&repeated) {
                self.plan.repeated.push(repeated);
            }
        }
        let step = Step { primitive, routine, result, args: args.iter().map(|&arg| self.places[arg]).collect() };
        if varies { &mut self.plan.varying } else { &mut self.plan.uniform }.push(step);
    }

    fn charge(&mut self, op: Op, varies: bool) {
        let cost = match op {
            _ if !varies => 0,
            Op::Math(math) if primitives::vector_call(math).is_some() => VECTOR_CALL,
            Op::Math(_) | Op::Patch(_) => CALL,
            Op::Binary(op) if op.divides() => INTEGER_DIVISION,
            Op::Binary(Binary::FDiv) | Op::Unary(Unary::Sqrt) => FLOAT_DIVISION,
            _ => 0,
        };
        self.plan.cost += cost;
        // Compiled code would do these one lane at a time.
        self.plan.gains_from_compiling &= cost <= FLOAT_DIVISION;
    }

    fn new_uniform(&mut self) -> Place {
        self.plan.uniforms += 1;
        Place { area: UNIFORMS, offset: ((self.plan.uniforms - 1) * UNIFORM) as u32 }
    }

    fn new_register(&mut self) -> Place {
        let free = self.uses.iter().position(|&uses| uses == 0).unwrap_or_else(|| {
            self.uses.push(0);
            self.uses.len() - 1
        });
        Place { area: REGISTERS, offset: free as u32 }
    }

    fn release(&mut self, place: Place) {
        if place.area == REGISTERS {
            self.uses[place.offset as usize] -= 1;
        }
    }

    fn finish(self) -> Plan {
        let (mut plan, registers) = (self.plan, self.uses.len());
        let room = SCRATCH.saturating_sub(plan.uniforms * UNIFORM) / registers.max(1);
        plan.block = (room.saturating_sub(PADDING) / 8 / (2 * LANES) * (2 * LANES)).clamp(4 * LANES, LONGEST_BLOCK);
        let register = 8 * plan.block + PADDING;
        plan.scratch = plan.uniforms * UNIFORM + registers * register;
        let places = plan.varying.iter_mut().flat_map(|step| step.args.iter_mut().chain([&mut step.result]));
        places.filter(|place| place.area == REGISTERS).for_each(|place| place.offset *= register as u32);
        plan.cost += plan.varying.len();
        plan.gains_from_compiling &= plan.varying.len() > 1;
        plan
    }
}

impl Step {
    #[inline]
    unsafe fn run(&self, areas: &Areas<'_>, operands: &mut Operands) {
        (operands.result, operands.routine) = (self.result.address(areas), self.routine);
        for (arg, place) in operands.args.iter_mut().zip(&self.args) {
            *arg = Arg { address: place.address(areas), mask: if place.varies() { usize::MAX } else { 0 } };
        }
        // SAFETY: the caller's promise.
        unsafe { (self.primitive)(operands) }
    }
}

impl Place {
    fn varies(self) -> bool {
        self.area >= REGISTERS
    }

    fn address(self, areas: &Areas<'_>) -> usize {
        match self.area.checked_sub(COLUMNS).map(usize::from) {
            Some(column) => areas.columns[column] + areas.done * areas.sizes[column],
            None => areas.own[usize::from(self.area)] + self.offset as usize,
        }
    }
}

impl Repeated {
    fn new(word: u64, ty: Ty) -> Self {
        Self([if ty == Ty::Bool { word * 0x0101_0101_0101_0101 } else { word }; UNIFORM / 8])
    }
}
