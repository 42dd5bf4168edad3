//! Going through a table or a ring, and the views of a dict.

use pyp_analyzer::ir::table::{CHANGES, COUNT, EDGE, LIVE};
use pyp_analyzer::ir::{Binary, Emit, End, Op, Ty, Value};

use super::{Table, TableKind};
use crate::iterate::Ending;
use crate::lifter::{Flow, Lifter};
use crate::live::{Example, IteratorKind};
use crate::profile::Doubt;
use crate::region::HostOp;
use crate::state::{ENDED, Object};
use crate::types::Type;
use crate::value::{ObjectId, Val};

/// What is taken from each entry. The items of a set or a deque count as keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Aspect {
    Keys,
    Values,
    Items,
}

impl Lifter<'_> {
    pub(crate) fn table_iterator(&mut self, table: Table, aspect: Aspect) -> Val {
        let end = self.table_header(table, if table.kind == TableKind::Deque { COUNT } else { EDGE });
        let numbers = [self.int(0), end, self.table_header(table, CHANGES)].map(Val::Int);
        let parts = [Val::Table(table)].into_iter().chain(numbers).collect();
        self.state.create(Object::Iterator(IteratorKind::Entries(aspect), parts))
    }

    /// The table behind a view, and what the view shows of it.
    pub(crate) fn viewed(&self, val: &Val) -> Option<(Table, Aspect)> {
        let &Val::Virtual(id) = val else { return None };
        let Object::View(aspect, Val::Table(table)) = self.state.objects[id] else { return None };
        Some((table, aspect))
    }

    /// The value with real views in place of virtual ones.
    pub(crate) fn with_real_views(&mut self, val: &Val) -> Flow<Val> {
        let Some((table, aspect)) = self.viewed(val) else { return Ok(val.clone()) };
        self.host_with_result(HostOp::View(aspect), &[Val::Table(table)], Type::Object(Example::default()))
    }

    /// Gives the next item, and the position after it.
    pub(crate) fn step_entries(
        &mut self,
        id: ObjectId,
        (table, aspect): (Table, Aspect),
        [position, stop, changes]: [Value; 3],
        end: Ending<'_>,
    ) -> Flow<(Val, Value)> {
        let is_unchanged = |this: &mut Self| {
            let now = this.table_header(table, CHANGES);
            this.eq(now, changes)
        };
        let more = self.unfolded(Binary::Lt, position, stop);
        self.unless(more, |this| {
            let (unchanged, has_ended) = (is_unchanged(this), this.with_int(Binary::Eq, position, ENDED));
            let is_fine = this.or(unchanged, has_ended);
            this.require(is_fine, Doubt::Unsupported("a change to a dict, a set or a deque while going through it"));
            let ended = Val::Int(this.int(ENDED));
            let Object::Iterator(_, parts) = &mut this.state.objects[id] else { unreachable!("it is being stepped") };
            parts[1] = ended;
            end(this)
        })?;
        let unchanged = is_unchanged(self);
        let position = self.guard_value(unchanged, position, Doubt::Raises)?;
        let (position, row) = match table.kind {
            TableKind::Deque => (position, self.ring_place(table, position)),
            _ => self.next_entry(table, position).map(|row| (row, row))?,
        };
        let item = match aspect {
            Aspect::Keys => self.load_part(table, 0, row)?,
            Aspect::Values => self.load_part(table, 1, row)?,
            Aspect::Items => Val::tuple([self.load_part(table, 0, row)?, self.load_part(table, 1, row)?]),
        };
        Ok((item, self.with_int(Binary::Add, position, 1)))
    }

    /// The first row from this one on that holds an entry. There is one, since the last always does.
    fn next_entry(&mut self, table: Table, row: Value) -> Flow<Value> {
        let is_live = |this: &mut Self, row| {
            let room = this.emit(Op::Len(table.class), &[table.seq], Ty::Int);
            let place = [
                this.emit(Op::Column(table.class, LIVE), &[table.seq], Ty::Int),
                this.emit(Op::Below, &[row, room], Ty::Int),
            ];
            this.emit(Op::Load(table.class, LIVE), &place, Ty::Bool)
        };
        // Without gaps the loop counts, and so may be parallel.
        if !self.learned(Doubt::Gap) {
            let live = is_live(self, row);
            return self.guard_value(live, row, Doubt::Gap);
        }
        let header = self.func.new_block();
        let current = self.func.new_param(header, Ty::Int, false);
        self.end(End::Jump(header, vec![row]));
        self.block = header;
        let live = is_live(self, current);
        let (found, gap) = self.branch(live);
        self.block = gap;
        let next = self.with_int(Binary::Add, current, 1);
        self.end(End::Jump(header, vec![next]));
        self.block = found;
        Ok(current)
    }
}
