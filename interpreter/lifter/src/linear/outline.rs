//! Finds the functions that call themselves at most once on each path, and lays out their code as two loops.
//!
//! The loops hold copies of the function's instructions, at positions far past its own, which only the lifter sees.
//! A call is found by its name alone, so the lifter checks that it is to the same function.

use std::ops::RangeInclusive;

use rustpython_compiler_core::bytecode::{CodeFlags, Opcode};

use crate::code::{Code, Instr, reachable};

/// The room for one copy of the code.
const COPY: u32 = 1 << 20;
/// The header of the descent, and the start of its copy.
pub const LEVEL: u32 = 1 << 28;
pub const DOWN: u32 = LEVEL + 1;
/// Where the base cases meet.
pub const TURN: u32 = DOWN + COPY + 1;
/// The header of the ascent, and the start of its copy.
pub const NEXT: u32 = TURN + 1;
pub const UP: u32 = NEXT + 1;
pub const LEAVE: u32 = UP + COPY + 1;

pub const MOST_PARAMETERS: usize = 16;

pub struct Outline {
    /// The recursive calls.
    pub calls: Vec<u32>,
    /// As [`Code::loops`], for the two loops and the copies of the function's own.
    pub loops: Vec<RangeInclusive<u32>>,
    /// Whether control may go from each instruction to a recursive call, and to a `return` that has none before it.
    may_recur: Vec<bool>,
    may_end: Vec<bool>,
}

impl Outline {
    /// `is_named` says whether an instruction loads something of the function's own name.
    pub fn of(code: &Code, is_named: impl Fn(&Instr) -> bool) -> Option<Outline> {
        let unusual = CodeFlags::GENERATOR | CodeFlags::COROUTINE | CodeFlags::VARARGS;
        if code.flags.intersects(unusual)
            || code.parameters.len() > MOST_PARAMETERS
            || code.instrs.len() > COPY as usize
            || !code.instrs().any(&is_named)
        {
            return None;
        }
        let calls = calls_by_name(code, is_named);
        let is_last = |&call: &u32| {
            let later = reachable(&code.instrs, code.at(call).map_or(0, |it| it.next), &(0..=u32::MAX));
            calls.iter().all(|&other| !later[other as usize])
        };
        if calls.is_empty() || !calls.iter().all(is_last) {
            return None;
        }
        let copied = |start: u32| {
            let inner = code.loops.iter().map(move |range| range.start() + start..=range.end() + start);
            std::iter::once(start - 1..=start + COPY).chain(inner)
        };
        Some(Outline {
            loops: copied(DOWN).chain(copied(UP)).collect(),
            may_recur: leading_to(code, &calls, |pc, _| calls.contains(&pc)),
            may_end: leading_to(code, &calls, |_, instr| instr.op == Opcode::ReturnValue),
            calls,
        })
    }

    /// The instruction at a position in the loops. Those that are no copy take the place of the first call in reports.
    pub fn at(&self, code: &Code, pc: u32) -> Option<Instr> {
        if matches!(pc, LEVEL | TURN | NEXT | LEAVE) {
            return Some(Instr { op: Opcode::Nop, next: pc + 1, is_target: true, ..code.at(self.calls[0])? });
        }
        let instr = (*code.instrs.get(original(pc) as usize)?)?;
        Some(Instr { next: instr.next + (pc - original(pc)), ..instr })
    }

    pub fn is_call(&self, pc: u32) -> bool {
        self.calls.contains(&original(pc))
    }

    pub fn may_recur(&self, pc: u32) -> bool {
        self.may_recur[original(pc) as usize]
    }

    /// Whether all paths from here make a recursive call, or raise.
    pub fn must_recur(&self, pc: u32) -> bool {
        self.may_recur(pc) && !self.may_end[original(pc) as usize]
    }

    /// Whether a base case can be reached from here.
    pub fn may_end(&self, pc: u32) -> bool {
        self.may_end[original(pc) as usize]
    }
}

/// The position that an instruction was copied from.
pub fn original(pc: u32) -> u32 {
    [UP, DOWN].into_iter().find_map(|start| pc.checked_sub(start)).unwrap_or(pc)
}

/// Whether the local may be read from `pc` on, before it is assigned.
pub fn is_live(code: &Code, pc: u32, local: usize) -> bool {
    use Opcode::*;
    let (mut pending, mut seen) = (vec![original(pc)], vec![false; code.instrs.len()]);
    while let Some(pc) = pending.pop() {
        let Some(instr) = code.at(pc).filter(|_| !std::mem::replace(&mut seen[pc as usize], true)) else { continue };
        let [whole, high, low] = [instr.arg, instr.arg >> 4, instr.arg & 15].map(|it| it as usize == local);
        let (assigns, reads) = match instr.op {
            StoreFast => (whole, false),
            StoreFastStoreFast => (high || low, false),
            StoreFastLoadFast => (high, low),
            LoadFastLoadFast | LoadFastBorrowLoadFastBorrow => (false, high || low),
            LoadFast | LoadFastBorrow | LoadFastCheck | LoadFastAndClear | DeleteFast => (false, whole),
            LoadDeref | StoreDeref | MakeCell => (false, whole),
            _ => (false, false),
        };
        match (assigns, reads) {
            (true, _) => {}
            (_, true) => return true,
            _ => pending.extend(instr.successors()),
        }
    }
    false
}

/// Follows the depth of the stack, to pair each load of the name with the call that pops it.
fn calls_by_name(code: &Code, is_named: impl Fn(&Instr) -> bool) -> Vec<u32> {
    let (mut calls, mut seen) = (Vec::new(), vec![false; code.instrs.len()]);
    let mut pending = vec![(0, 0u32, Vec::new())];
    while let Some((pc, depth, mut callees)) = pending.pop() {
        let Some(instr) = code.at(pc).filter(|_| !std::mem::replace(&mut seen[pc as usize], true)) else { continue };
        let effect = instr.op.stack_effect_info(instr.arg);
        let base = depth.saturating_sub(effect.popped());
        if matches!(instr.op, Opcode::Call | Opcode::CallKw) && callees.contains(&base) {
            calls.push(pc);
        }
        callees.retain(|&callee| callee < base);
        callees.extend(is_named(&instr).then_some(base));
        for next in instr.successors() {
            let is_exhausted = instr.op == Opcode::ForIter && next != instr.next;
            pending.push((next, base + effect.pushed() - u32::from(is_exhausted), callees.clone()));
        }
    }
    calls.sort_unstable();
    calls
}

/// The instructions from which control can get to a goal without passing any of `calls`.
fn leading_to(code: &Code, calls: &[u32], is_goal: impl Fn(u32, &Instr) -> bool) -> Vec<bool> {
    let (mut leads, mut changed) = (vec![false; code.instrs.len()], true);
    while std::mem::take(&mut changed) {
        for (pc, instr) in (0..code.instrs.len() as u32).rev().filter_map(|pc| Some((pc, code.at(pc)?))) {
            let passes = !calls.contains(&pc) && instr.successors().any(|next| leads.get(next as usize) == Some(&true));
            if !leads[pc as usize] && (passes || is_goal(pc, &instr)) {
                (leads[pc as usize], changed) = (true, true);
            }
        }
    }
    leads
}
