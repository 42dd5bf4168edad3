//! The stages of a pipeline: `map`, `filter` and the iterators of `itertools`, fused into the loop that drains them.
//!
//! A stage is a virtual object whose parts are just what the real one holds, so either can stand for the other between
//! any two steps. A step is a function of the prelude, and has no loop: it gives an item, ends, or *skips*, which goes
//! back to the consumer's `FOR_ITER`. So a whole pipeline is one loop, which counts if its source does.
//!
//! The number of parts belongs to a state's shape. A stage that gains and loses parts, as `chain` does, therefore
//! gets a loop for each phase, and these nest as hand-written ones would.

use std::hash::BuildHasher;

use pyp_analyzer::ir::{Binary, Emit};
use rustc_hash::FxBuildHasher;

use crate::calls::Arguments;
use crate::lifter::{Flow, Lifter, raises, unsupported};
use crate::live::IteratorKind;
use crate::profile::Spot;
use crate::state::{ENDED, Frame, Link, Object};
use crate::value::{ObjectId, Val};

/// The most iterators that the prelude's step for `zip` takes.
pub(crate) const WIDEST_ZIP: usize = 3;

/// Each has the name of its class. The prelude's steps list their parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Stage {
    Map,
    Filter,
    FilterFalse,
    StarMap,
    Compress,
    TakeWhile,
    DropWhile,
    Accumulate,
    ISlice,
    Chain,
    Pairwise,
    Count,
    Repeat,

    // These are in `combinatorics`.
    Product,
    Combinations,
    #[strum(serialize = "combinations_with_replacement")]
    Multisets,
    Permutations,
}

/// What is known of a stage while lifting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Form {
    pub stage: Stage,
    /// How many of its parts never change, and how many follow those.
    pub fixed: u8,
    pub changing: u8,
    /// The length of the tuples that a combinatoric one gives.
    pub width: u8,
    /// It will give nothing more, whatever its parts say.
    pub closed: bool,
    /// The fewest changing parts that it has had. This gives a loop that was entered in the middle a copy of its own.
    fewest: u8,
    /// While it has more than those, a hash of the frames that step it. Other frames would enter in the middle.
    pub(crate) context: u32,
}

/// The first item of what a step returns. Unless it has ended, its item and its changing parts follow.
#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString, strum::FromRepr)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Outcome {
    End,
    Give,
    Skip,
    /// It ends for good.
    Close,
}

impl Form {
    pub fn new(stage: Stage, fixed: usize, changing: usize, width: usize) -> Form {
        let [fixed, changing, width] = [fixed, changing, width].map(|count| count as u8);
        Form { stage, fixed, changing, width, closed: false, fewest: changing, context: 0 }
    }

    pub(crate) fn shape(self) -> [u32; 2] {
        let counts = u32::from_le_bytes([self.fixed, self.changing, self.width, self.fewest]);
        [2 * self.stage as u32 + u32::from(self.closed), counts]
    }
}

impl Stage {
    /// It may leave items out, for as long as there are any.
    pub fn filters(self) -> bool {
        matches!(self, Stage::Filter | Stage::FilterFalse | Stage::DropWhile | Stage::Compress)
    }

    /// Its first part is a function that it calls, or `None`.
    pub fn calls(self) -> bool {
        use Stage::*;
        matches!(self, Map | Filter | FilterFalse | StarMap | TakeWhile | DropWhile | Accumulate)
    }
}

impl IteratorKind {
    /// How many of the parts stay as they are when the prelude steps it.
    pub fn fixed_parts(self) -> usize {
        match self {
            IteratorKind::Stage(form) => form.fixed.into(),
            IteratorKind::Zip { count, .. } => count as usize,
            _ => 1,
        }
    }

    fn step_name(self) -> Option<&'static str> {
        let form = match self {
            IteratorKind::Stage(form) => form,
            IteratorKind::Enumerate => return Some("enumerate_step"),
            IteratorKind::Zip { count, strict: false } if count as usize <= WIDEST_ZIP => return Some("zip_step"),
            _ => return None,
        };
        Some(match form.stage {
            Stage::Map if form.fixed == 2 => "map_step",
            Stage::Map => "map_several_step",
            Stage::Filter => "filter_step",
            Stage::FilterFalse => "filterfalse_step",
            Stage::StarMap => "starmap_step",
            Stage::Compress => "compress_step",
            Stage::TakeWhile => "takewhile_step",
            Stage::DropWhile => "dropwhile_step",
            Stage::Accumulate => "accumulate_step",
            Stage::ISlice => "islice_step",
            Stage::Chain => "chain_step",
            Stage::Pairwise => "pairwise_step",
            Stage::Count => "count_step",
            Stage::Repeat => "repeat_step",
            Stage::Product | Stage::Combinations | Stage::Multisets | Stage::Permutations => return None,
        })
    }
}

impl Lifter<'_> {
    /// A `FOR_ITER` on a stage, or on a `zip` or an `enumerate` that is not simple.
    pub(crate) fn step_stage(&mut self, id: ObjectId, kind: IteratorKind, parts: Vec<Val>, end: u32) -> Flow<Val> {
        match (kind, kind.step_name()) {
            (IteratorKind::Stage(form), _) if form.closed => self.jump(end),
            // With an end that is never reached, its loop counts.
            (IteratorKind::Stage(Form { stage: Stage::Count, .. }), _)
                if let [Val::Int(step), Val::Int(next)] = parts[..]
                    && matches!(self.func.int_constant(step), Some(1..=ENDED)) =>
            {
                let never = self.int(ENDED);
                let more = self.unfolded(Binary::Lt, next, never);
                self.unless(more, |_| raises())?;
                let after = Val::Int(self.add(next, step));
                self.move_stage(id, &[after]);
                Ok(Val::Int(next))
            }
            (_, Some(name)) => self.call_prelude(name, Arguments::positional(parts), Link::Step),
            (IteratorKind::Stage(form), None) => self.step_combinatoric(id, form, &parts, end),
            _ => unsupported("a strict or a wide `zip` of generators"),
        }
    }

    pub(crate) fn return_from_step(&mut self, result: &Val) -> Flow {
        let Val::Tuple(result) = result else { unreachable!("a step returns a tuple that it has just made") };
        let outcome = self.func.constant(result[0].words()[0]).and_then(|it| Outcome::from_repr(it as usize));
        let outcome = outcome.expect("each `return` of a step names its outcome");
        self.leave_frame();
        let (Val::Virtual(id), instr) = (self.resolve(&self.peek(0)), self.current()) else {
            unreachable!("only a virtual iterator is stepped")
        };
        if outcome == Outcome::Close {
            self.close_stage(id);
        }
        if matches!(outcome, Outcome::End | Outcome::Close) {
            return self.jump(instr.target().expect("a `FOR_ITER` jumps"));
        }
        self.move_stage(id, &result[2..]);
        if outcome == Outcome::Skip {
            return self.skip();
        }
        self.replace(0, [result[1].clone()])?;
        self.jump(instr.next)
    }

    /// Runs the current `FOR_ITER` again. A step that has taken nothing yet is dropped, and its consumer does so.
    pub(crate) fn skip<T>(&mut self) -> Flow<T> {
        while self.state.top().link == Link::Step && self.state.top().stack.len() == 1 {
            self.leave_frame();
        }
        self.jump(self.state.top().pc)
    }

    pub(crate) fn move_stage(&mut self, id: ObjectId, changing: &[Val]) {
        let spots: Vec<_> = self.state.frames.iter().map(Frame::spot).collect();
        let context = FxBuildHasher.hash_one(spots) as u32 | 1;
        let Object::Iterator(kind, parts) = &mut self.state.objects[id] else { unreachable!("it was stepped") };
        parts.splice(kind.fixed_parts().., changing.iter().cloned());
        let IteratorKind::Stage(form) = kind else { return };
        if ![0, context].contains(&form.context) {
            form.fewest = form.changing;
        }
        form.changing = changing.len() as u8;
        form.fewest = form.fewest.min(form.changing);
        form.context = if form.fewest < form.changing { context } else { 0 };
    }

    /// For when what follows is another copy of the loop that steps them.
    pub(crate) fn reenter_stages(&mut self) {
        for object in &mut self.state.objects {
            if let Object::Iterator(IteratorKind::Stage(form), _) = object {
                (form.fewest, form.context) = (form.changing, 0);
            }
        }
    }

    pub(crate) fn close_stage(&mut self, id: ObjectId) {
        if let Object::Iterator(IteratorKind::Stage(form), _) = &mut self.state.objects[id] {
            form.closed = true;
        }
    }

    /// The `FOR_ITER` that the current one works for. It is its own, unless it is in a step.
    pub(crate) fn consumer(&self) -> Spot {
        self.state.frames.iter().rfind(|frame| frame.link != Link::Step).expect("the root is no step").spot()
    }

    /// The globals of the prelude that are constants to compiled code.
    pub(crate) fn prelude_constant(&mut self, name: &str) -> Option<Val> {
        if name == "INTERPRETED" {
            return Some(Val::Bool(self.bool(false)));
        }
        name.parse().ok().map(|outcome: Outcome| Val::Int(self.int(outcome as i64)))
    }
}
