//! Makes a helper mark the elements that it uses in a task's copy of a sequence.
//!
//! A search reads the start of its board over and over. So a copy counts its leading elements that have marks, and a
//! read of one of those, or of a sequence that is no copy, pays only for the test of its bounds.

use std::collections::BTreeSet;
use std::mem::offset_of;

use pyp_analyzer::forks::sequence_of;
use pyp_analyzer::ir::{Binary, Class, Emit, End, Func, Op, Storage, Ty, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowering;
use crate::seq::{READ, Seq, WRITTEN};

#[derive(Default)]
pub(super) struct Marks {
    classes: BTreeSet<Class>,
    /// Loads that are marked by the guard of their index, and those guards.
    early: FxHashSet<Value>,
    /// For each length: how many elements could be read with no mark when it was taken. That never shrinks.
    limits: FxHashMap<Value, Value>,
}

impl Marks {
    pub fn new(func: &Func, classes: BTreeSet<Class>) -> Self {
        let is_guarded_load = |&[guard, load]: &[Value; 2]| {
            let (Op::Guard(_), Op::Load(class, _)) = (func[guard].op, func[load].op) else { return false };
            let (&[test, index], &[column, used]) = (&func[guard].args[..], &func[load].args[..]) else { return false };
            let is_length =
                |len: Value| func[len].op == Op::Len(class) && func[len].args[0] == sequence_of(func, column);
            classes.contains(&class)
                && func.classes[class].len() == 1
                && used == guard
                && func[test].op == Op::Binary(Binary::ULt)
                && func[test].args[0] == index
                && is_length(func[test].args[1])
        };
        let pairs = func.blocks.values().flat_map(|block| block.insts.array_windows().copied());
        let early = pairs.filter(is_guarded_load).flatten().collect();
        Self { classes, early, limits: FxHashMap::default() }
    }
}

impl Lowering {
    /// Marks what an instruction uses. Gives the value that replaces it, if this has lowered it too.
    pub(super) fn marking(&mut self, value: Value) -> Option<Value> {
        let (marks, inst) = (&self.manner.marks, &self.func[value]);
        match (inst.op, &inst.args[..]) {
            (Op::Len(class), &[seq]) if marks.classes.contains(&class) => {
                let (len, settled) = (self.header(seq, offset_of!(Seq, len), None), self.settled_place());
                let settled = self.emit(Op::Read(Storage::U32), &[seq, settled], Ty::Int);
                let limit = self.min(len, settled);
                self.manner.marks.limits.insert(value, limit);
                return Some(len);
            }
            (Op::Guard(exit), &[test, index]) if marks.early.contains(&value) => {
                let len = self.func[test].args[1];
                let (seq, limit) = (self.func[len].args[0], marks.limits[&len]);
                let is_settled = self.binary(Binary::ULt, index, limit);
                let is_unsettled = self.not(is_settled);
                self.rarely(is_unsettled, &[], |this| {
                    this.leave_unless(test, exit);
                    this.if_marked(seq, |this, marks| {
                        this.mark(marks, index, false);
                        this.settle(seq, index);
                    });
                    Vec::new()
                });
                return Some(index);
            }
            (Op::Load(class, column) | Op::Store(class, column), &[address, index, ..])
                if marks.classes.contains(&class) && !marks.early.contains(&value) =>
            {
                let is_write = inst.ty == Ty::Unit;
                self.if_marked(sequence_of(&self.func, address), |this, marks| {
                    let place = this.with_int(Binary::Mul, index, this.func.classes[class].len() as i64);
                    let place = this.with_int(Binary::Add, place, column.into());
                    this.mark(marks, place, is_write);
                });
            }
            _ => {}
        }
        None
    }

    /// Runs `work` on the sequence's marks, if it has any.
    fn if_marked(&mut self, seq: Value, work: impl FnOnce(&mut Self, Value)) {
        let marks = self.header(seq, offset_of!(Seq, marks), None);
        let has_marks = self.with_int(Binary::Ne, marks, 0);
        let ((marking, plain), join) = (self.branch(has_marks), self.func.new_block());
        (self.block, self.func.blocks[plain].end) = (marking, End::Jump(join, Vec::new()));
        work(self, marks);
        self.block_params(join, Vec::new());
    }

    /// As [`Seq::mark`] does.
    fn mark(&mut self, marks: Value, place: Value, is_write: bool) {
        let old = self.emit(Op::Read(Storage::U8), &[marks, place], Ty::Int);
        if is_write {
            let new = self.with_int(Binary::Or, old, WRITTEN.into());
            self.emit(Op::Write(Storage::U8), &[marks, place, new], Ty::Unit);
        } else {
            let is_first = self.with_int(Binary::Eq, old, 0);
            self.rarely(is_first, &[], |this| {
                let read = this.int(READ.into());
                this.emit(Op::Write(Storage::U8), &[marks, place, read], Ty::Unit);
                Vec::new()
            });
        }
    }

    /// Counts a marked element among the leading ones, if it is the next. A count that wraps around is only too low.
    fn settle(&mut self, seq: Value, index: Value) {
        let place = self.settled_place();
        let settled = self.emit(Op::Read(Storage::U32), &[seq, place], Ty::Int);
        let is_next = self.eq(index, settled);
        self.rarely(is_next, &[], |this| {
            let settled = this.with_int(Binary::Add, settled, 1);
            this.emit(Op::Write(Storage::U32), &[seq, place, settled], Ty::Unit);
            Vec::new()
        });
    }

    fn settled_place(&mut self) -> Value {
        self.int((offset_of!(Seq, settled) / size_of::<u32>()) as i64)
    }
}
