//! Gathers the lanes that fail their guards, so that a stretch of arithmetic has one test and one branch.
//!
//! A failed chunk is undone whole, so the test may wait until something could do harm with a wrong value.

use super::body::Widener;
use crate::ir::{Emit, Exit, Op, Ty, Value};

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
        self.failed = Some(self.failed.map_or(broken, |before| self.at.or(before, broken)));
    }

    /// Tests what has been required so far.
    pub(super) fn settle(&mut self) {
        if let Some(failed) = self.failed.take() {
            let any = self.at.emit(Op::Any, &[failed], Ty::Bool);
            let holds = self.at.not(any);
            self.at.emit(Op::Guard(self.fail()), &[holds], Ty::Unit);
        }
    }
}

/// Whether it is harmless whatever its operands are. Only a scalar division can trap.
pub fn may_go_ahead(op: Op, is_wide: bool) -> bool {
    match op {
        Op::Binary(op) => is_wide || !op.divides(),
        _ => matches!(
            op,
            Op::Unary(_) | Op::Select | Op::Fma | Op::Guard(_) | Op::Checked(..) | Op::Within(..) | Op::Below
        ),
    }
}
