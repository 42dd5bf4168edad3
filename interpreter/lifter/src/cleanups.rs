//! Generators that run code when they are dropped, as that of a progress bar does.
//!
//! Compiled code counts no references, so it adopts one only from the stack of the frame that is taken over. Whatever
//! would move it from there, or end it, is left to the interpreter.

use crate::lifter::{Flow, Lifter, unsupported};
use crate::live::IteratorKind::{Enumerate, Zip};
use crate::live::{Look, Path, Step};
use crate::state::Link;
use crate::value::Val;

impl Lifter<'_> {
    /// The place on the stack of the iterator that this is, or is a part of.
    pub(crate) fn anchor_of(&mut self, mut path: Path) -> Option<(usize, Path)> {
        loop {
            match self.profile.paths.step(path) {
                Step::Stack(index) => return Some((index as usize, path)),
                // These two never let go of their parts.
                Step::Part(outer, _) if matches!(self.glance(outer), Look::Iterator(Enumerate | Zip { .. })) => {
                    path = outer
                }
                _ => return None,
            }
        }
    }

    /// Before an instruction.
    pub(crate) fn keep_anchors(&mut self) -> Flow {
        self.following = self.state.top().spot();
        match self.hints.unanchoring.contains(&self.following) {
            true => unsupported("dropping a generator that cleans up"),
            false => Ok(()),
        }
    }

    /// After an instruction. If it has moved one, the next pass stops before it.
    pub(crate) fn review_anchors(&mut self) {
        let is_held = |&(index, path): &(usize, Path)| {
            let adopted = self.state.adopted.iter().find(|(other, _)| *other == path);
            self.state.frames[0].stack.get(index) == adopted.map(|(_, val)| val)
        };
        if !self.is_in_helper() && !self.anchors.iter().all(is_held) && !self.stale {
            self.hints.unanchoring.insert(self.following);
            self.stale = true;
        }
    }

    /// The path of the running generator, if it is one of these.
    pub(crate) fn cleaning_generator(&mut self) -> Option<Path> {
        let Link::Generator(id) = self.state.top().link else { return None };
        let adopted = self.state.adopted.iter().find(|(_, val)| *val == Val::Virtual(id))?.0;
        self.current_code().cleans_up.then_some(adopted)
    }
}
