//! Finds functions that make several long calls in a row, which other threads could make at the same time.
//!
//! Overlapping calls lose the threads and lanes of their own loops, so only calls whose loops have none are chosen.
//! That is seen when they first run, or else foreseen by lifting the caller on trial. A wrong choice costs only time.

use std::collections::BTreeMap;
use std::time::Duration;

use pyp_analyzer::forks;
use pyp_analyzer::ir::Op;
use pyp_analyzer::kernel::{Kernel, Variable, Verdict};
use pyp_layout::Frame;
use pyp_lifter::{Author, Code, CodeId, Region};
use rustc_hash::FxHashMap;
use rustpython_vm::builtins::{PyDict, PyFunction, PyStrInterned};
use rustpython_vm::bytecode::Opcode;
use rustpython_vm::{AsObject, VirtualMachine};

use crate::world::{self, World, interned};
use crate::{forecast, recursion, resume};

/// A call is long if compiled code has run this long in it without a break.
pub const LONG: Duration = Duration::from_micros(500);
const CALLERS: usize = 4;

#[derive(Default)]
pub struct Overlaps(FxHashMap<CodeId, Stage>);

enum Stage {
    /// For each of its long calls, whether all of it was sequential.
    Watched(BTreeMap<u32, bool>),
    Trial,
    Chosen(Vec<u32>),
    Refused,
}

/// What is to be done at the start of a function.
#[derive(Clone, Copy, PartialEq)]
pub enum Wish {
    None,
    Compile,
    /// Its calls have just been chosen, and its code so far does not know them.
    Recompile,
}

/// What is to become of a region.
pub enum Review {
    Keep,
    /// Lift it again, with the calls that are now chosen.
    Again,
    /// It was only wanted for calls that turn out not to overlap.
    Abandon,
}

impl Overlaps {
    /// The frame is at its start.
    pub fn wish(&mut self, id: CodeId, frame: Frame<'_>, forced: bool, world: &mut World, vm: &VirtualMachine) -> Wish {
        let stage = self.0.entry(id).or_insert_with(|| {
            let is_due = applies(frame, vm)
                && seems_independent(frame, &world.decoded(id, vm), vm)
                && (forced || forecast::is_long(frame, world, vm));
            if is_due { Stage::Trial } else { Stage::Watched(BTreeMap::new()) }
        });
        match stage {
            Stage::Watched(calls) if calls.len() > 1 => {
                let Some(chosen) = in_a_row(calls, &world.decoded(id, vm)) else { return Wish::None };
                *stage = Stage::Chosen(chosen);
                Wish::Recompile
            }
            Stage::Trial | Stage::Chosen(_) => Wish::Compile,
            _ => Wish::None,
        }
    }

    /// Compiled code has run long on this frame, so each call that led to it is long.
    pub fn note_long_visit(&mut self, frame: Frame<'_>, is_sequential: bool, world: &mut World, vm: &VirtualMachine) {
        for caller in std::iter::successors(frame.caller(), |frame| frame.caller()).take(CALLERS) {
            let object = caller.public().code();
            if !is_eligible(caller, vm) {
                continue;
            }
            let id = world.id(object);
            let call = world.decoded(id, vm).instrs().take_while(|it| it.at < caller.position()).last().copied();
            if let Stage::Watched(calls) = self.0.entry(id).or_insert_with(|| Stage::Watched(BTreeMap::new()))
                && let Some(call) = call
            {
                *calls.entry(call.at).or_insert(true) &= is_sequential;
                if calls.len() > 1 {
                    resume::announce_start(object);
                }
            }
        }
    }

    /// The positions of the calls that are to overlap.
    pub fn calls(&self, id: CodeId) -> Vec<u32> {
        if let Some(Stage::Chosen(calls)) = self.0.get(&id) { calls.clone() } else { Vec::new() }
    }

    /// Looks at a region that was lifted from the start of this function.
    pub fn review(&mut self, id: CodeId, code: &Code, region: &Region, loops: (&[Kernel], &[Verdict])) -> Review {
        let Some(stage) = self.0.get_mut(&id) else { return Review::Keep };
        let stretch = region.helpers.iter().position(|helper| helper.is_stretch);
        let recurs = region.helper_codes.contains(&id) || region.skeletons.iter().any(|&(other, _)| other == id);
        let otherwise = if code.loops.is_empty() && !recurs { Review::Abandon } else { Review::Keep };
        let (next, review) = match (&*stage, stretch) {
            (Stage::Watched(_), _) => return Review::Keep,
            (Stage::Trial, _) => match in_a_row(&lifted_calls(region, loops), code) {
                Some(calls) => (Stage::Chosen(calls), Review::Again),
                None => (Stage::Watched(BTreeMap::new()), otherwise),
            },
            (_, Some(index)) if forks::plan(&region.helpers).forks[index].is_ok() => return Review::Keep,
            (_, Some(_)) => (Stage::Refused, if code.loops.is_empty() { Review::Abandon } else { Review::Again }),
            (_, None) => (Stage::Refused, otherwise),
        };
        *stage = next;
        review
    }

    pub fn refuse(&mut self, id: CodeId) {
        self.0.insert(id, Stage::Refused);
    }

    pub fn forget(&mut self, id: CodeId) {
        self.0.remove(&id);
    }
}

/// Whether this function's calls could overlap, and it names one that has a loop.
pub fn applies(frame: Frame<'_>, vm: &VirtualMachine) -> bool {
    is_eligible(frame, vm) && frame.public().code().names.iter().any(|name| names_loop(frame, name, vm))
}

/// A recursion is not, since it gains more from forking at every level or from becoming a loop.
fn is_eligible(frame: Frame<'_>, vm: &VirtualMachine) -> bool {
    let code = frame.public().code();
    forecast::is_plain(code) && world::author(code, vm) == Author::User && !recursion::may_recur(frame, vm)
}

fn names_loop(frame: Frame<'_>, name: &'static PyStrInterned, vm: &VirtualMachine) -> bool {
    let globals = frame.public().globals().as_object().downcast_ref_if_exact::<PyDict>(vm);
    let function = globals.and_then(|it| it.get_item_opt(name, vm).ok()?).filter(|it| it.downcastable::<PyFunction>());
    function.and_then(|it| world::function_code(&it, vm)).is_some_and(|code| forecast::has_loop(&code, vm))
}

/// Whether one such function is called straight after another, and its arguments name nothing that was assigned between.
fn seems_independent(frame: Frame<'_>, code: &Code, vm: &VirtualMachine) -> bool {
    use Opcode::*;
    let (mut started, mut has_ended, mut follows) = (false, false, false);
    let (mut assigned, mut between) = (Vec::<u32>::new(), Vec::new());
    for instr in code.instrs() {
        let (arg, high, low) = (instr.arg, instr.arg >> 4, instr.arg & 15);
        match instr.op {
            _ if instr.target().is_some() || code.loops_around(instr.at).next().is_some() => {
                (started, has_ended, follows) = (false, false, false);
            }
            LoadGlobal if low & 1 == 1 && names_loop(frame, interned(code.names[arg as usize >> 1]), vm) => {
                (started, follows, between) = (true, has_ended, std::mem::take(&mut assigned));
            }
            Call | CallKw if follows => return true,
            Call | CallKw => has_ended = started,
            StoreFast => assigned.push(arg),
            StoreFastLoadFast => assigned.push(high),
            StoreFastStoreFast => assigned.extend([high, low]),
            LoadFast | LoadFastBorrow => follows &= !between.contains(&arg),
            LoadFastLoadFast | LoadFastBorrowLoadFastBorrow => {
                follows &= !between.contains(&high) && !between.contains(&low);
            }
            _ => {}
        }
    }
    false
}

/// For each instruction of the root that led to a loop or a recursion, whether all of those are sequential.
fn lifted_calls(region: &Region, (kernels, verdicts): (&[Kernel], &[Verdict])) -> BTreeMap<u32, bool> {
    let (func, mut calls) = (&region.func, BTreeMap::new());
    let is_in_order = |kernel: &Kernel| {
        kernel.split || kernel.variables.iter().any(|it| matches!(it, Variable::Carried | Variable::Folded))
    };
    let loops = verdicts.iter().filter_map(|verdict| {
        let is_sequential = verdict.kernel.ok().is_none_or(|kernel| is_in_order(&kernels[kernel]));
        Some((*func.blocks[verdict.header].insts.first()?, is_sequential))
    });
    let values = func.blocks.values().flat_map(|block| &block.insts).copied();
    let invocations = values.filter(|&value| matches!(func[value].op, Op::Invoke(_))).map(|value| (value, true));
    for (value, is_sequential) in loops.chain(invocations) {
        if let Some(root) = region.trail.of_value(value).first() {
            *calls.entry(root.pc).or_insert(true) &= is_sequential;
        }
    }
    calls
}

/// The most sequential calls that have no jump and no other long call between them, outside all loops, if several.
fn in_a_row(calls: &BTreeMap<u32, bool>, code: &Code) -> Option<Vec<u32>> {
    let mut rows = vec![Vec::new()];
    for instr in code.instrs() {
        let call = calls.get(&instr.at).map(|&it| it && matches!(instr.op, Opcode::Call | Opcode::CallKw));
        if instr.is_target || instr.target().is_some() || instr.op == Opcode::ReturnValue || call == Some(false) {
            rows.push(Vec::new());
        }
        if call == Some(true) && code.at(instr.at).is_some() && code.loops_around(instr.at).next().is_none() {
            rows.last_mut()?.push(instr.at);
        }
    }
    rows.into_iter().max_by_key(Vec::len).filter(|row| row.len() > 1)
}
