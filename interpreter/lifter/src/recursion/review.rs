//! Looks over the helpers of a pass, and tells the next pass how to lift them. Only speed rests on this, but for the
//! variables that must be passed.

use pyp_analyzer::helpers::Draft;
use pyp_analyzer::ir::{End, Op};

use super::NEEDS_HOST;
use crate::code::CodeId;
use crate::lifter::Lifter;
use crate::profile::{Doubt, Spot};
use crate::region::HostOp;

/// Something in a recursive function that a helper cannot do.
#[derive(Clone, Debug)]
pub struct Obstruction {
    /// The instruction, after the calls that led to it.
    pub spots: Vec<Spot>,
    pub what: Result<HostOp, Doubt>,
    /// No call gets past it but the base cases.
    pub is_fatal: bool,
    /// It is in the way of the root's long calls, and not of a recursion.
    pub in_stretch: bool,
}

impl Lifter<'_> {
    /// At the end of a pass.
    pub(crate) fn review_helpers(&mut self) {
        let hints = &mut self.hints.recursion;
        for &path in self.inputs.overwritten.iter().filter(|path| self.recursion.read.contains(path)) {
            if !hints.passed.contains(&path) {
                hints.passed.push(path);
                self.stale = true;
            }
        }
        let is_settled = !self.stale && !self.profile.classes.changed;
        let (mut root_forks, mut is_obstructed) = (false, false);
        for (&(known, _), draft) in self.recursion.wanted.iter().zip(&self.recursion.drafts) {
            let blocks = draft.blocks(&self.func);
            let ops = || blocks.iter().flat_map(|&block| &self.func.blocks[block].insts).map(|&it| self.func[it].op);
            // The first poll is the entry's.
            let has_loop = ops().filter(|op| matches!(op, Op::Poll(_))).count() > 1;
            let code = self.hints.recursion.known[known].code;
            if (has_loop || ops().any(Op::allocates)) && !self.hints.recursion.heavy.contains(&code) {
                self.hints.recursion.heavy.push(code);
                self.stale = true;
            }
            if is_settled {
                let useless = !draft.is_useful(&self.func);
                let obstruction = self.obstruction(draft, useless);
                let calls = ops().filter(|op| matches!(op, Op::Invoke(_))).count();
                let is_heavy = self.hints.recursion.heavy.contains(&code);
                root_forks |=
                    !draft.is_stretch && code == self.entry.spot.code && is_heavy && calls + usize::from(has_loop) > 1;
                is_obstructed |= obstruction.is_some();
                let blamed = if draft.impure.is_none() { useless.then_some(self.entry.spot.code) } else { Some(code) };
                self.profile.obstructions.extend(blamed.zip(obstruction));
                self.hints.recursion.known[known].useless = useless;
                self.stale |= useless;
            }
        }
        // What only the outermost call does, such as a print, the graph can have done and a helper cannot.
        if root_forks && !is_obstructed && !self.hints.recursion.invokes_root && self.root_return().is_some() {
            (self.hints.recursion.invokes_root, self.stale) = (true, true);
        }
    }

    pub(crate) fn helper_codes(&self) -> Vec<CodeId> {
        self.recursion.wanted.iter().map(|&(known, _)| self.hints.recursion.known[known].code).collect()
    }

    fn obstruction(&self, draft: &Draft, is_fatal: bool) -> Option<Obstruction> {
        draft.blocks(&self.func).into_iter().map(|block| &self.func.blocks[block]).find_map(|data| {
            let host = data.insts.iter().find_map(|&value| match self.func[value].op {
                Op::Host(site, _) => Some(&self.hosts[site as usize]),
                _ => None,
            });
            let (spots, what) = match (host, &data.end) {
                (Some(host), _) => (host.origin.0.to_vec(), Ok(host.op)),
                (None, &End::Exit(exit)) => {
                    let cause = self.func.exits[exit].cause;
                    let doubt = self.causes[cause as usize].doubt;
                    (matches!(doubt, Doubt::Unsupported(_)) && doubt != NEEDS_HOST).then_some(())?;
                    (self.trail.of_cause(cause).to_vec(), Err(doubt))
                }
                _ => return None,
            };
            Some(Obstruction { spots, what, is_fatal, in_stretch: draft.impure.is_none() })
        })
    }
}
