//! Gathers the lanes that fail their guards, so that a stretch of arithmetic has one test and one branch.
//!
//! A failed chunk is undone whole, so the test may wait until something could do harm with a wrong value.

use rustc_hash::FxHashSet;

use super::body::Widener;
use crate::ir::{Emit, Exit, Op, Ty, Value};

#[derive(Default)]
pub struct Unchecked {
    /// The lanes that have failed since the last test.
    pub failed: Option<Value>,
    /// The old values that may be wrong in those lanes.
    values: FxHashSet<Value>,
}

impl Widener<'_> {
    pub(super) fn fail(&self) -> Exit {
        self.old.exits.keys().next().expect("a kernel has a way to fail")
    }

    pub(super) fn require(&mut self, condition: Value, active: Value) {
        if !self.at.func[condition].wide {
            self.at.emit(Op::Guard(self.fail()), &[condition], Ty::Unit);
            return;
        }
        let broken = self.at.not(condition);
        let broken = self.at.and(broken, active);
        self.unchecked.failed = Some(self.unchecked.failed.map_or(broken, |before| self.at.or(before, broken)));
    }

    /// Tests what has been required so far.
    pub(super) fn settle(&mut self) {
        self.test_lanes();
        self.unchecked.values.clear();
    }

    pub(super) fn test_lanes(&mut self) {
        if let Some(failed) = self.unchecked.failed.take() {
            let any = self.at.emit(Op::Any, &[failed], Ty::Bool);
            let holds = self.at.not(any);
            self.at.emit(Op::Guard(self.fail()), &[holds], Ty::Unit);
        }
    }

    /// Settles if the old instruction cannot go ahead without that. A load rests on its guards only through its operands.
    pub(super) fn settle_for(&mut self, old: Value) {
        let inst = &self.old[old];
        let is_doubtful = inst.args.iter().any(|arg| self.unchecked.values.contains(arg));
        match inst.op {
            Op::Guard(_) | Op::Checked(..) => drop(self.unchecked.values.insert(old)),
            Op::Binary(op) if op.divides() => drop(self.unchecked.values.insert(old)),
            Op::Within(..) | Op::Below => self.unchecked.values.extend(self.unchecked.failed.map(|_| old)),
            Op::Unary(_) | Op::Binary(_) | Op::Select | Op::Fma => {
                self.unchecked.values.extend(is_doubtful.then_some(old))
            }
            Op::Load(..) if !is_doubtful => {}
            _ => self.settle(),
        }
    }
}
