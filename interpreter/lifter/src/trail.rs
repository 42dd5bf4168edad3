//! Where in the bytecode the graph's values and exits come from, and which variables its loops' parameters hold.
//!
//! Values and causes are numbered in the order they are made and keep their numbers through the passes, so one mark
//! serves all those of an instruction. It is only for reports: what a pass made has no place.

use pyp_analyzer::ir::{Block, Value};
use smallvec::SmallVec;

use crate::code::{CodeId, Name};
use crate::lifter::Lifter;
use crate::live::{Path, Step};
use crate::profile::Spot;
use crate::state::{Frame, Object};
use crate::value::Val;

#[derive(Default)]
pub struct Trail {
    marks: Vec<Mark>,
    variables: Vec<(Value, Variable)>,
}

/// An instruction after the calls that led to it, and the numbers that its first value and cause would have.
struct Mark {
    spots: SmallVec<[Spot; 4]>,
    value: u32,
    cause: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum Variable {
    /// Or a cell.
    Local(CodeId, u32),
    Global(Name),
    Attribute(Name),
}

impl Trail {
    /// The instruction that made `value`, after the calls that led to it.
    pub fn of_value(&self, value: Value) -> &[Spot] {
        self.last_before(|mark| mark.value <= value.as_u32())
    }

    pub fn of_cause(&self, cause: u32) -> &[Spot] {
        self.last_before(|mark| mark.cause <= cause)
    }

    pub fn variable(&self, param: Value) -> Option<Variable> {
        self.variables.iter().find(|(other, _)| *other == param).map(|&(_, variable)| variable)
    }

    fn last_before(&self, is_before: impl Fn(&Mark) -> bool) -> &[Spot] {
        self.marks[..self.marks.partition_point(is_before)].last().map_or(&[], |mark| &mark.spots)
    }
}

impl Lifter<'_> {
    /// What is made from now on belongs to the current instruction.
    pub(crate) fn mark_instruction(&mut self) {
        self.mark(self.state.frames.iter().map(Frame::spot).collect());
    }

    /// What is made from now on belongs to no instruction.
    pub(crate) fn end_trail(&mut self) {
        self.mark(SmallVec::new());
    }

    fn mark(&mut self, spots: SmallVec<[Spot; 4]>) {
        let (value, cause) = (self.func.values.len() as u32, self.causes.len() as u32);
        self.trail.marks.pop_if(|last| (last.value, last.cause) == (value, cause));
        self.trail.marks.push(Mark { spots, value, cause });
    }

    pub(crate) fn name_parameters(&mut self, header: Block) {
        let (state, params) = (&self.state, &self.func.blocks[header].params);
        let locals = || {
            let all = state.frames.iter().map(|frame| (frame.code, &frame.locals));
            all.flat_map(|(code, locals)| locals.iter().zip(0..).map(move |(val, at)| (val, Variable::Local(code, at))))
        };
        let place = |path: Path| match self.profile.paths.step(path) {
            Step::Item(dict, name) if matches!(self.profile.paths.step(dict), Step::Dict(_)) => {
                Some(Variable::Attribute(name))
            }
            Step::Item(_, name) => Some(Variable::Global(name)),
            Step::Contents(cell) => locals().find(|(val, _)| **val == Val::Entry(cell)).map(|(_, local)| local),
            _ => None,
        };
        let places = state.places.iter().filter_map(|(&path, val)| Some((val, place(path)?)));
        for (mut val, variable) in locals().chain(places) {
            if let Val::Virtual(id) = *val
                && let Object::Cell(contents) = &state.objects[id]
            {
                val = contents;
            }
            let own = val.words().into_iter().filter(|word| params.contains(word));
            self.trail.variables.extend(own.map(|param| (param, variable)));
        }
    }
}
