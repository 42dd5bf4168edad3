//! Going through a table or a ring, and the views of a dict.

use pyp_analyzer::ir::table::{CHANGES, COUNT, EDGE, Keys, LIVE, TableOp};
use pyp_analyzer::ir::{Binary, Emit, End, Op, SeqOp, Ty, Value};

use super::{Table, TableKind};
use crate::iterate::Ending;
use crate::lifter::{Flow, Lifter, Stop};
use crate::live::{Example, IteratorKind};
use crate::profile::Doubt;
use crate::region::HostOp;
use crate::state::{ENDED, Object};
use crate::types::Type;
use crate::value::{ObjectId, Val};

const CHANGED: Doubt = Doubt::Unsupported("a change to a dict, a set or a deque while going through it");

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
            this.require(is_fine, CHANGED);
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

    /// Gives the key's row. Adding a key to a table that an iterator is going through is left to the interpreter, which
    /// can go on if the key is removed in time. Handing back after the change would make the iterator raise.
    pub(super) fn insert_unless_walked(&mut self, table: Table, keys: Keys, words: &[Value]) -> Value {
        let on_table = |this: &mut Self, op| this.emit(Op::Seq(SeqOp::Table(op), table.class), words, Ty::Int);
        let class = self.profile.classes.root(table.class);
        if self.is_in_helper() && !self.hints.grown_in_helpers.contains(&class) {
            self.hints.grown_in_helpers.push(class);
            self.stale |= self.recursion.walked.contains(&class);
        }
        let Some(is_walked) = self.is_walked(table) else { return on_table(self, TableOp::Insert(keys)) };
        let (walked, free) = self.branch(is_walked);
        let after = self.func.new_block();
        let row = self.func.new_param(after, Ty::Int, false);

        self.block = walked;
        let old = on_table(self, TableOp::Find(keys));
        let is_found = self.with_int(Binary::Ne, old, -1);
        self.require(is_found, CHANGED);
        self.end(End::Jump(after, vec![old]));

        self.block = free;
        let any = on_table(self, TableOp::Insert(keys));
        self.end(End::Jump(after, vec![any]));
        self.block = after;
        row
    }

    /// Before a helper is invoked, which cannot see the iterators of its caller.
    pub(crate) fn protect_walks(&mut self) -> Flow {
        for id in self.state.reached(self.state.roots()) {
            if let Object::Iterator(IteratorKind::Entries(_), parts) = &self.state.objects[id]
                && let [Val::Table(table), ..] = parts[..]
            {
                let class = self.profile.classes.root(table.class);
                if self.hints.grown_in_helpers.contains(&class) {
                    return Err(Stop::HandBack(CHANGED));
                }
                self.recursion.walked.push(class);
            }
        }
        Ok(())
    }

    /// `None` if no iterator that the state holds can be going through it.
    fn is_walked(&mut self, table: Table) -> Option<Value> {
        let mut is_walked = None;
        for id in self.state.reached(self.state.roots()) {
            if let Object::Iterator(IteratorKind::Entries(_), parts) = &self.state.objects[id]
                && let [Val::Table(other), Val::Int(position), ..] = parts[..]
                && self.profile.classes.root(other.class) == self.profile.classes.root(table.class)
            {
                let (is_same, goes_on) = (self.eq(other.seq, table.seq), self.with_int(Binary::Ne, position, ENDED));
                let by_this = self.and(is_same, goes_on);
                is_walked = Some(is_walked.map_or(by_this, |by_others| self.or(by_others, by_this)));
            }
        }
        is_walked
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
