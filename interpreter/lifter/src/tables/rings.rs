//! Deques.

use pyp_analyzer::ir::table::{CHANGES, COUNT, EDGE, LIMIT, TableOp, UNLIMITED};
use pyp_analyzer::ir::{Binary, Emit, End, Op, SeqOp, Ty, Value};

use super::{Table, TableKind};
use crate::lifter::{Flow, Lifter, raises};
use crate::profile::Doubt;
use crate::value::Val;

impl Lifter<'_> {
    /// An empty deque that keeps at most `limit` items, unless that is `None`.
    pub(super) fn new_ring(&mut self, limit: &Val) -> Flow<Option<Table>> {
        let limit = match self.narrow(limit)? {
            Val::None => self.int(UNLIMITED),
            limit => {
                let Some(limit) = self.as_index(&limit)? else { return Ok(None) };
                let modest = self.between(limit, 0, UNLIMITED - 1);
                self.guard_value(modest, limit, Doubt::Unusual)?
            }
        };
        Ok(self.new_table(TableKind::Deque).inspect(|&ring| self.set_table_header(ring, LIMIT, limit)))
    }

    /// The row of the item at this index, which may be one past either end.
    pub(super) fn ring_place(&mut self, ring: Table, index: Value) -> Value {
        let (first, room) = (self.table_header(ring, EDGE), self.emit(Op::Len(ring.class), &[ring.seq], Ty::Int));
        let (place, mask) = (self.add(first, index), self.with_int(Binary::Sub, room, 1));
        self.and(place, mask)
    }

    /// The same for an index that the program gives.
    pub(super) fn ring_row(&mut self, ring: Table, index: &Val) -> Flow<Value> {
        let Some(index) = self.as_index(index)? else { return raises() };
        let count = self.table_length(ring);
        self.position(index, count, false).map(|index| self.ring_place(ring, index))
    }

    pub(super) fn store_in_ring(&mut self, ring: Table, index: &Val, val: &Val) -> Flow {
        let (words, row) = (self.part_words(ring, 0, val)?, self.ring_row(ring, index)?);
        self.store_part(ring, 0, row, &words)?;
        self.changed(ring.class, false);
        Ok(())
    }

    /// A deque that is at its limit loses the item at its other end.
    pub(super) fn push(&mut self, ring: Table, val: &Val, at_front: bool) -> Flow {
        let words = self.part_words(ring, 0, val)?;
        let (count, room) = (self.table_length(ring), self.emit(Op::Len(ring.class), &[ring.seq], Ty::Int));
        let is_full = self.eq(count, room);
        let ((full, roomy), join) = (self.branch(is_full), self.func.new_block());
        (self.block, self.func.blocks[full].cold) = (full, true);
        self.emit(Op::Seq(SeqOp::Table(TableOp::Widen), ring.class), &[ring.seq], Ty::Unit);
        [full, roomy].into_iter().for_each(|block| self.func.blocks[block].end = End::Jump(join, Vec::new()));
        self.block = join;

        let index = if at_front { self.int(-1) } else { count };
        let (row, limit) = (self.ring_place(ring, index), self.table_header(ring, LIMIT));
        let (longer, is_at_limit) = (self.with_int(Binary::Add, count, 1), self.eq(count, limit));
        let dropped = self.unary(pyp_analyzer::ir::Unary::FromBool, is_at_limit);
        let (first, count) = (if at_front { row } else { self.ring_place(ring, dropped) }, self.sub(longer, dropped));
        self.store_part(ring, 0, row, &words)?;
        self.move_ends(ring, first, count);
        Ok(())
    }

    pub(super) fn pop_end(&mut self, ring: Table, at_front: bool) -> Flow<Val> {
        let count = self.table_length(ring);
        let has_items = self.with_int(Binary::Ne, count, 0);
        self.raise_unless(has_items, "IndexError")?;
        let (shorter, zero, step) = (self.with_int(Binary::Sub, count, 1), self.int(0), self.int(at_front.into()));
        let (row, first) = (self.ring_place(ring, if at_front { zero } else { shorter }), self.ring_place(ring, step));
        let item = self.load_part(ring, 0, row)?;
        self.move_ends(ring, first, shorter);
        Ok(item)
    }

    pub(super) fn move_ends(&mut self, ring: Table, first: Value, count: Value) {
        let changes = self.table_header(ring, CHANGES);
        let changes = self.with_int(Binary::Add, changes, 1);
        for (element, value) in [(EDGE, first), (COUNT, count), (CHANGES, changes)] {
            self.set_table_header(ring, element, value);
        }
        self.changed(ring.class, true);
    }
}
