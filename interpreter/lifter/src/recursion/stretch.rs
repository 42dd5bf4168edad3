//! Long calls in straight-line code, such as `a = f(n); b = g(n)`, which may overlap as a recursion's calls do.
//!
//! The *stretch* of the root frame from the first call to the last is lifted as a helper, and so is each callee. It
//! gives back the locals that it assigned and the whole stack. If any of these helpers is useless, all is inlined as ever.

use super::Output;
use crate::lifter::{Flow, Lifter, Stop};
use crate::state::{Frame, Link};

impl Lifter<'_> {
    /// Before each instruction. Stops it at the start of the stretch in the graph, and after its end in the helper.
    pub(crate) fn follow_stretch(&mut self) -> Flow {
        let [first, .., last] = self.profile.overlapping[..] else { return Ok(()) };
        let pc = self.state.top().pc;
        if self.is_in_stretch() && pc > last {
            (0..self.state.top().stack.len()).for_each(|index| self.note_assignment(Output::Stack(index)));
            return self.return_from_helper();
        }
        if pc != first || self.state.frames.len() > 1 || !self.may_have_stretch() {
            return Ok(());
        }
        self.depth = self.depth.max(1);
        self.escape_all()?;
        self.invoke(Frame { link: Link::Call(0), ..self.state.top().clone() })?;
        self.state.top_mut().pc = self.current_code().at(last).expect("a call is there").next;
        self.arrive(false);
        Err(Stop::Ended)
    }

    pub(super) fn may_have_stretch(&self) -> bool {
        !self.profile.overlapping.is_empty() && !self.hints.recursion.known.iter().any(|known| known.useless)
    }

    /// Whether the top frame stands in for the root's.
    pub(crate) fn is_in_stretch(&self) -> bool {
        self.is_in_helper()
            && self.state.frames.len() == 2
            && self.hints.recursion.known[self.current_helper()].is_stretch
    }

    /// Whether the current instruction is one of the long calls.
    pub(super) fn overlaps(&self) -> bool {
        self.is_in_stretch() && self.profile.overlapping.contains(&self.state.top().pc)
    }
}
