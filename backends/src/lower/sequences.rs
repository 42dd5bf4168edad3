//! Lowers the operations on whole sequences, which are calls of routines.

use std::mem::offset_of;

use pyp_analyzer::ir::table::TableOp;
use pyp_analyzer::ir::text::TextOp;
use pyp_analyzer::ir::{Class, Emit, Op, SeqOp, Ty, Unary, Value};

use super::{Lowering, parts};
use crate::context::Context;
use crate::seq::{Layout, Seq};
use crate::{routines, table, text};

impl Lowering {
    pub(super) fn sequence_op(&mut self, op: SeqOp, class: Class, args: &[Value], ty: Ty) -> Value {
        let mut all = vec![self.field(offset_of!(Context, heap))];
        let made = match op {
            SeqOp::New | SeqOp::Zeros | SeqOp::Record | SeqOp::Table(TableOp::New) => Some(class),
            SeqOp::Text(TextOp::Split | TextOp::SplitLines) => Some(class),
            SeqOp::Text(_) if ty == Ty::Ref => Some(Class::TEXT),
            _ => None,
        };
        all.extend(made.map(|class| self.int(std::ptr::from_ref(Layout::of(&self.func.classes[class])) as i64)));
        match op {
            SeqOp::Table(TableOp::Find(keys) | TableOp::Insert(keys) | TableOp::Remove(keys)) => {
                all.extend([args[0], self.int(table::bits(keys)), self.spill(&args[1..])])
            }
            SeqOp::Record => return self.record(class, &all, args),
            SeqOp::Text(TextOp::Build) => all.extend([self.int(args.len() as i64), self.spill(args)]),
            SeqOp::Text(op) => all.extend(args.iter().copied().chain(text::detail(op).map(|it| self.int(it)))),
            _ => all.extend(args),
        }
        let routine = match op {
            SeqOp::Splice if args.len() == parts::OPERANDS => routines::splice_part as *const () as usize,
            SeqOp::Concat if class == Class::TEXT => routines::concat_text as *const () as usize,
            SeqOp::Table(op) => table::address(op, &self.func.classes[class]),
            SeqOp::Text(op) => text::address(op, self.func.classes[Class::TEXT][0]),
            _ => routines::address(op),
        };
        self.emit(Op::Call(routine), &all, ty)
    }

    fn record(&mut self, class: Class, heap_and_layout: &[Value], pairs: &[Value]) -> Value {
        let record = self.emit(Op::Call(routines::address(SeqOp::Record)), heap_and_layout, Ty::Ref);
        let (data, layout) = (self.header(record, offset_of!(Seq, data), None), Layout::of(&self.func.classes[class]));
        for pair in pairs.chunks(2) {
            let column = self.func.constant(pair[0]).expect("a column is a constant") as usize;
            let storage = layout.storage(column);
            let index = self.int((layout.offset(column) / storage.size()) as i64);
            self.emit(Op::Write(storage), &[data, index, pair[1]], Ty::Unit);
        }
        record
    }

    /// Gives the address of these as words, in the room that lanes use for their calls.
    fn spill(&mut self, values: &[Value]) -> Value {
        let (context, start) = (self.func.floating(Op::Context, Ty::Int), offset_of!(Context, lanes));
        for (index, &value) in values.iter().enumerate() {
            let value = if self.func[value].ty == Ty::Bool { self.unary(Unary::FromBool, value) } else { value };
            self.write_word(context, start / 8 + index, value);
        }
        let start = self.int(start as i64);
        self.add(context, start)
    }
}
