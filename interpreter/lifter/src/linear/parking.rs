//! Keeps what a level needs after its call, as one row of a list, and gives it back to the ascent.

use pyp_analyzer::ir::{Binary, Emit, Op, Ty, Value};

use super::outline::{UP, original};
use super::{Lazy, OWN, PARKED, RESULT};
use crate::code::Code;
use crate::lifter::{Flow, Lifter, raises};
use crate::state::Object;
use crate::value::Val;

/// One way in which levels wait for their calls.
#[derive(Clone)]
pub struct Pending {
    /// Where they go on in the ascent.
    pc: u32,
    /// Their locals, and then their operands.
    values: Vec<Parked>,
}

#[derive(Clone)]
enum Parked {
    /// The same at every level.
    Fixed(Val),
    /// This one of the virtual objects from before the call.
    Outer(usize),
    /// The next item of the row.
    Stored,
    Tuple(Vec<Parked>),
    Lazy(Lazy, Vec<Parked>),
    Cell(Box<Parked>),
}

impl Lifter<'_> {
    pub(super) fn outer_objects(&self) -> Vec<Val> {
        self.lazy(&self.kept(OWN)).map(|(_, objects)| objects).unwrap_or_default()
    }

    /// At a call that pops so many operands.
    pub(super) fn park(&mut self, code: &Code, operands: usize) -> Flow {
        let number = self.levels().pending.len();
        let mut row = Vec::from_iter(self.levels().plan.tagged.then(|| Val::Int(self.int(number as i64))));
        let needed = self.needed_after_call(code, operands).unwrap_or_default();
        let values = self.park_all(&needed, &mut row)?;
        self.revise_plan(|plan| {
            plan.width = plan.width.max(Some(row.len()));
            plan.tagged |= number > 0;
        });
        let width = self.levels().plan.width;
        let (Val::Seq(_, class, seq), true) = (self.kept(PARKED), width >= Some(row.len())) else {
            // The plan is out of date, but the rest of the descent may have more to teach.
            self.stale = true;
            return Ok(());
        };
        row.resize(width.unwrap_or(0), Val::None);
        let row = self.make_tuple(&row).and_then(|row| self.row(class, &row))?;
        let class = self.profile.classes.root(class);
        self.emit(Op::Append(class), &[&[seq], &row[..]].concat(), Ty::Unit);
        let pc = UP + original(self.current().next);
        self.levels().pending.push(Pending { pc, values });
        Ok(())
    }

    fn park_all(&mut self, values: &[Val], row: &mut Vec<Val>) -> Flow<Vec<Parked>> {
        values.iter().map(|val| self.park_one(val, row)).collect()
    }

    fn park_one(&mut self, val: &Val, row: &mut Vec<Val>) -> Flow<Parked> {
        let first = self.levels().first;
        // An older sequence may have lost its last root.
        let is_fixed = |word: &Value| {
            self.func[*word].op.is_floating() || (word.as_u32() as usize) < first && self.func[*word].ty != Ty::Ref
        };
        Ok(match *val {
            _ if let Some(index) = self.outer_objects().iter().position(|outer| outer == val) => Parked::Outer(index),
            Val::Tuple(ref items) => Parked::Tuple(self.park_all(items, row)?),
            Val::Virtual(id) => match self.state.objects[id].clone() {
                Object::Lazy(kind @ (Lazy::Window(_) | Lazy::Cell(_) | Lazy::Literal), parts) => {
                    Parked::Lazy(kind, self.park_all(&parts, row)?)
                }
                Object::Lazy(..) => self.realise(val).and_then(|made| self.park_one(&made, row))?,
                Object::Cell(contents) => Parked::Cell(Box::new(self.park_one(&contents, row)?)),
                _ => return self.refuse(),
            },
            _ if val.words().iter().all(is_fixed) => Parked::Fixed(val.clone()),
            _ => {
                row.push(val.clone());
                Parked::Stored
            }
        })
    }

    /// Goes on after the call of the level that parked this row.
    pub(super) fn unpark<T>(&mut self, index: Value) -> Flow<T> {
        let Val::Tuple(row) = self.item(&self.kept(PARKED), index)? else { return self.refuse() };
        let (tagged, pending) = (self.levels().plan.tagged, self.levels().pending.clone());
        // The plan may be from a pass that got further. In this one no level gets to its call, so there are no rows.
        let Some((last, others)) = pending.split_last() else { return raises() };
        let items = &row[usize::from(tagged).min(row.len())..];
        for (number, other) in others.iter().enumerate() {
            let Some(&Val::Int(tag)) = row.first().filter(|_| tagged) else { return self.outdated() };
            let differs = self.with_int(Binary::Ne, tag, number as i64);
            self.unless(differs, |this| this.go_on(other, items))?;
        }
        self.go_on(last, items)
    }

    fn go_on<T>(&mut self, pending: &Pending, items: &[Val]) -> Flow<T> {
        let mut values = self.unpark_all(&pending.values, &mut items.iter().cloned())?;
        let operands = values.split_off(self.state.top().locals.len());
        let result = self.kept(RESULT);
        self.keep(RESULT, Val::Unbound);
        let frame = self.state.top_mut();
        frame.locals = values;
        frame.stack.extend(operands.into_iter().chain([result]));
        self.jump(pending.pc)
    }

    fn unpark_all(&mut self, all: &[Parked], items: &mut dyn Iterator<Item = Val>) -> Flow<Vec<Val>> {
        all.iter().map(|parked| self.unpark_one(parked, items)).collect()
    }

    fn unpark_one(&mut self, parked: &Parked, items: &mut dyn Iterator<Item = Val>) -> Flow<Val> {
        let object = match parked {
            Parked::Fixed(val) => return Ok(val.clone()),
            Parked::Outer(index) => return Ok(self.outer_objects().swap_remove(*index)),
            Parked::Stored => return items.next().map_or_else(|| self.outdated(), Ok),
            Parked::Tuple(all) => return self.unpark_all(all, items).map(Val::tuple),
            Parked::Cell(contents) => Object::Cell(self.unpark_one(contents, items)?),
            Parked::Lazy(kind, parts) => Object::Lazy(*kind, self.unpark_all(parts, items)?),
        };
        let is_window = matches!(object, Object::Lazy(Lazy::Window(_) | Lazy::Cell(_), _));
        let val = self.state.create(object);
        // Another call may park something else in the same columns.
        if is_window && self.window(&val).is_none() { self.refuse() } else { Ok(val) }
    }
}
