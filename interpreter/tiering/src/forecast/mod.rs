//! Chooses between the interpreter and compiled code when a function with loops starts, before any iteration has run.
//!
//! [`walk`] prices the call from its bytecode and its arguments. One that would outlast compiling is compiled at once.
//! One that is sure to be short does not even have its back edges counted, which would slow it by up to a half. All
//! else is left to the counters. A wrong forecast costs one needless compilation, or a few times as much interpreting.

mod value;
mod walk;

use pyp_layout::Frame;
use pyp_lifter::{Author, CodeId};
use rustpython_vm::builtins::PyCode;
use rustpython_vm::bytecode::{CodeFlags, Instruction, Opcode};
use rustpython_vm::{Py, VirtualMachine};

use crate::world::{self, World};

/// Costs are in the interpreter's simplest instructions, so they hold on faster and slower machines alike.
/// These are for a compilation, for each instruction compiled, and for the first compilation besides.
const COMPILING: f64 = 15_000.0;
const EACH_INSTRUCTION: f64 = 1_420.0;
const FIRST: f64 = 85_000.0;
/// A call goes uncounted only if at its worst it takes no longer than this many compilations.
const RISK: f64 = 8.0;
/// A shorter call saves less by going uncounted than its forecast takes.
const WORTH_A_FORECAST: f64 = 800.0;
/// An iteration, for turning what was forecast into a count of back edges.
const ITERATION: f64 = 50.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Compile,
    /// Its back edges are silent, so its next start must be reported.
    Interpret,
    /// Leave it to the counters, which have missed about so many back edges.
    Count(u32),
}

/// What has been forecast for one function.
#[derive(Default)]
pub struct Calls {
    uncounted: f64,
    is_over: bool,
}

#[derive(Default)]
pub struct Forecaster {
    silent: Vec<CodeId>,
    /// The callees of the last call that had any, and its cost. To compile one halfway through that is to pay twice.
    foreseen: (Vec<CodeId>, f64),
    has_compiled: bool,
}

impl Forecaster {
    /// The frame is at its start.
    pub fn judge(&mut self, calls: &mut Calls, frame: Frame<'_>, world: &mut World, vm: &VirtualMachine) -> Verdict {
        if calls.is_over || !applies(frame, vm) {
            calls.is_over = true;
            return Verdict::Count(0);
        }
        let (id, forecast) = (world.id(frame.public().code()), walk::run(frame, world, vm));
        let compiling = COMPILING + EACH_INSTRUCTION * forecast.size + if self.has_compiled { 0.0 } else { FIRST };
        let uncounted = calls.uncounted + forecast.cost.likely.max(forecast.cost.most / RISK);
        let allowed = compiling + if self.foreseen.0.contains(&id) { self.foreseen.1 } else { 0.0 };
        if !forecast.callees.is_empty() && forecast.cost.likely < compiling {
            self.foreseen = (forecast.callees, forecast.cost.likely);
        }
        if forecast.cost.likely >= WORTH_A_FORECAST && uncounted < allowed {
            calls.uncounted = uncounted;
            if !self.silent.contains(&id) {
                self.silent.push(id);
                set_back_edges(id, Instruction::JumpBackwardNoJit, world, vm);
            }
            return Verdict::Interpret;
        }
        calls.is_over = true;
        if let Some(index) = self.silent.iter().position(|&other| other == id) {
            set_back_edges(self.silent.swap_remove(index), Instruction::InstrumentedJumpBackward, world, vm);
        }
        if forecast.cost.likely >= compiling {
            Verdict::Compile
        } else {
            Verdict::Count((calls.uncounted / ITERATION) as u32)
        }
    }

    /// Compiled code is about to run. It may hand back in the middle of any function, whose start then goes unseen.
    pub fn before_compiled_code(&mut self, world: &mut World, vm: &VirtualMachine) {
        self.has_compiled = true;
        self.silent.drain(..).for_each(|id| set_back_edges(id, Instruction::InstrumentedJumpBackward, world, vm));
    }
}

/// Whether this is a plain function of the program's, with a loop.
pub fn applies(frame: Frame<'_>, vm: &VirtualMachine) -> bool {
    has_loop(frame.public().code(), vm)
}

/// Whether the call that starts would outlast compiling its code twice, even at the speed of compiled code.
pub fn is_long(frame: Frame<'_>, world: &mut World, vm: &VirtualMachine) -> bool {
    const SPEED_UP: f64 = 50.0;
    let forecast = walk::run(frame, world, vm);
    forecast.cost.likely >= SPEED_UP * 2.0 * (COMPILING + EACH_INSTRUCTION * forecast.size)
}

pub fn has_loop(code: &Py<PyCode>, vm: &VirtualMachine) -> bool {
    let op = |at: usize| (at < code.instructions.len()).then(|| (at, code.instructions.read_op(at).deoptimize()));
    let mut ops = std::iter::successors(op(0), |(at, instruction)| op(at + 1 + instruction.cache_entries()));
    is_plain(code)
        && world::author(code, vm) == Author::User
        && ops.any(|(_, instruction)| instruction.as_opcode() == Opcode::JumpBackward)
}

pub fn is_plain(code: &Py<PyCode>) -> bool {
    code.flags.contains(CodeFlags::OPTIMIZED)
        && !code.flags.intersects(CodeFlags::GENERATOR | CodeFlags::COROUTINE | CodeFlags::ASYNC_GENERATOR)
}

fn set_back_edges(id: CodeId, form: Instruction, world: &mut World, vm: &VirtualMachine) {
    let Some(object) = world.object(id).map(ToOwned::to_owned) else { return };
    for instr in world.decoded(id, vm).instrs().filter(|instr| instr.op == Opcode::JumpBackward) {
        // SAFETY: the callers give a form of the instruction that is there.
        unsafe { object.instructions.replace_op(instr.at as usize, form) };
    }
}
