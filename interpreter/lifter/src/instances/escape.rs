//! Turns virtual instances into records.
//!
//! That happens where one is stored or handed on, at a loop's header, and where paths meet that disagree about it. The
//! record has no object in the VM until something there needs one.

use std::collections::BTreeMap;

use pyp_analyzer::ir::{Emit, Op, SeqOp, Ty};
use rustpython_compiler_core::bytecode::Opcode;

use super::Birth;
use crate::code::Name;
use crate::lifter::{Flow, Lifter, unsupported};
use crate::live::{Example, Fact, Look, Step};
use crate::records::{Field, Member, Records};
use crate::region::HostOp;
use crate::state::{Link, Object, State};
use crate::types::Type;
use crate::value::{ObjectId, Val};

/// Where a state holds a value: in a frame, in an object that is no instance, or in a place.
type Holder = (u8, usize, usize);

impl Lifter<'_> {
    /// The value with a record for each instance in it. The state has those records too from now on.
    pub(crate) fn escaped(&mut self, val: &Val) -> Flow<Val> {
        match *val {
            Val::Tuple(ref items) if val.holds_virtual() => {
                Ok(Val::Tuple(items.iter().map(|item| self.escaped(item)).collect::<Flow<_>>()?))
            }
            Val::Virtual(id) if let Object::Escaped(record) = &self.state.objects[id] => Ok(record.clone()),
            Val::Virtual(id) if self.instance(val).is_some() => self.escape(id),
            _ if self.gathered(val).is_some() => self.escape_gathered(val),
            _ => Ok(val.clone()),
        }
    }

    pub(crate) fn escape_all(&mut self) -> Flow {
        if self.state.has_escapers() {
            let mut live = self.state.reached(self.state.roots());
            live.retain(|&id| matches!(self.state.objects[id], Object::Instance(..)));
            live.into_iter().try_for_each(|id| self.escaped(&Val::Virtual(id)).map(drop))?;
        }
        Ok(())
    }

    /// Before these are passed to a helper, which may also read any place.
    pub(crate) fn escape_from(&mut self, values: &mut [&mut Val]) -> Flow {
        let roots = values.iter().map(|val| Val::clone(val)).chain(self.state.places.values().cloned()).collect();
        for id in self.state.reached(roots) {
            self.escaped(&Val::Virtual(id))?;
        }
        values.iter_mut().try_for_each(|val| self.escaped(val).map(|record| **val = record))
    }

    /// These states are at one instruction. For each, the instances that the others do not hold in the same way.
    pub(crate) fn disputed_instances(states: &[&State]) -> Option<Vec<Vec<ObjectId>>> {
        if states.len() < 2 || !states.iter().any(|state| state.has_escapers()) {
            return None;
        }
        let all: Vec<_> = states.iter().map(|state| outlines(state)).collect();
        let disputed = |own: &BTreeMap<Holder, (Val, Vec<u32>)>| {
            let is_shared =
                |holder, outline| all.iter().all(|other| other.get(holder).map(|it| &it.1) == Some(outline));
            let lost = own.iter().filter(|&(holder, (_, outline))| !is_shared(holder, outline));
            lost.flat_map(|(_, (val, _))| val.virtuals()).collect::<Vec<_>>()
        };
        Some(all.iter().map(disputed).collect::<Vec<_>>()).filter(|all| all.iter().any(|own| !own.is_empty()))
    }

    fn escape(&mut self, id: ObjectId) -> Flow<Val> {
        let group = self.state.reached(vec![Val::Virtual(id)]);
        if group.iter().any(|&other| !matches!(self.state.objects[other], Object::Instance(..))) {
            return unsupported("keeping an instance that holds an iterator or a closure");
        }
        if group.iter().any(|&other| self.birth_of(other).is_error) {
            return unsupported("keeping an exception");
        }
        // Guards on the way go back to where all of them were still virtual.
        self.ensure_checkpoint();
        for &other in &group {
            self.enrol_fields(other);
        }
        let records = self.records().filter(|_| !self.profile.without_records);
        let has_room = |records: &Records, id| self.birth_of(id).names.iter().all(|&it| records.field(it).is_some());
        match records.filter(|records| group.iter().all(|&other| has_room(records, other))) {
            Some(records) => self.allocate_records(&group, &records)?,
            None => self.have_host_make(id, &mut Vec::new())?,
        }
        self.escaped(&Val::Virtual(id))
    }

    fn enrol_fields(&mut self, id: ObjectId) {
        let Birth { class, names, .. } = self.birth_of(id).clone();
        if let Step::Pinned(pinned) = self.profile.paths.step(class) {
            self.stale |= self.live.meet(pinned);
        }
        if self.profile.without_records {
            return;
        }
        self.enrol(Member::Header);
        for &name in &names {
            self.field_class(name);
            self.stale |= self.profile.born_fields.insert(name);
        }
        // What its `__init__` has yet to set.
        let frames = self.state.frames.iter().filter(|frame| frame.locals.first() == Some(&Val::Virtual(id)));
        let codes: Vec<_> = frames.filter(|it| matches!(it.link, Link::Init(_))).map(|frame| frame.code).collect();
        for code in codes.into_iter().map(|code| self.code(code)).collect::<Vec<_>>() {
            let stores = code.instrs().filter(|instr| instr.op == Opcode::StoreAttr);
            for name in stores.map(|instr| code.names[instr.arg as usize]).filter(|name| !names.contains(name)) {
                self.let_instances_gain(name);
            }
        }
    }

    /// Lets the records that compiled code makes hold this field before they have it.
    pub(crate) fn let_instances_gain(&mut self, name: Name) {
        let class = self.field_class(name);
        self.profile.classes.widen(class, &Type::Unbound);
        self.profile.classes.note_write(class, false);
        self.stale |= self.profile.born_fields.insert(name);
    }

    /// The innermost come first. A field that leads back to one that is yet to be made is set afterwards.
    fn allocate_records(&mut self, group: &[ObjectId], records: &Records) -> Flow {
        let (header, before, mut later) = (self.header_class(), self.state.clone(), Vec::new());
        let outcome = group.iter().rev().try_for_each(|&id| {
            let Object::Instance(number, values) = self.state.objects[id].clone() else { unreachable!("checked") };
            let (birth, mut words) = (self.birth_of(id).clone(), Vec::new());
            let mut mask = self.flags_of(&birth, records);
            for field in &records.fields {
                let own = birth.names.iter().position(|&name| name == field.name).map(|index| values[index].clone());
                let Some(val) = own.or_else(|| self.stand_in_for(&birth, field)) else {
                    continue;
                };
                mask |= field.bit;
                if val.holds_virtual() {
                    later.push((id, *field, val));
                } else {
                    words.extend((field.column..).zip(self.row(field.class, &val)?));
                }
            }
            let own = [self.int(mask.cast_signed()), self.address_of(birth.class), self.int(i64::from(number) + 1)];
            words.extend([Records::MASK, Records::KIND, Records::BIRTH].into_iter().zip(own));
            words.retain(|&(_, word)| self.func.constant(word) != Some(0));
            let operands: Vec<_> = words.into_iter().flat_map(|(at, word)| [self.int(at.into()), word]).collect();
            let record = self.emit(Op::Seq(SeqOp::Record, header), &operands, Ty::Ref);
            self.state.replace_object(id, Val::Object(record, Example::BORN));
            Ok(())
        });
        let fill = |this: &mut Self, (id, field, val): (ObjectId, Field, Val)| {
            let (record, row) = (this.escaped(&Val::Virtual(id))?.words()[0], this.row(field.class, &val)?);
            this.initialise(record, field, &row);
            Ok(())
        };
        outcome.and_then(|()| later.into_iter().try_for_each(|it| fill(self, it))).inspect_err(|_| self.state = before)
    }

    /// What a new record holds for a field that its instance lacks: the class's value, or room for one of its own.
    fn stand_in_for(&mut self, birth: &Birth, field: &Field) -> Option<Val> {
        let (member, data) = (self.path(Step::Member(birth.class, field.name)), self.profile.classes.get(field.class));
        let (is_written, may_lack) = (data.written, data.element.alternatives().contains(&Type::Unbound));
        let look = self.glance(member);
        if look.is_plain_value() && !is_written {
            self.look(member);
            return Some(Val::Entry(member));
        }
        let Look::Class { plain: true, has_dict } = self.look(birth.class) else { return None };
        let has_room = look == Look::Unbound && has_dict
            || look == Look::Slot(field.name) && self.fact(birth.class, Fact::HasSlot(field.name));
        (may_lack && is_written && has_room && !birth.is_tuple && self.look(member) == look).then_some(Val::Unbound)
    }

    /// The bits of a new record's mask that are not about its fields.
    fn flags_of(&mut self, birth: &Birth, records: &Records) -> u64 {
        let class = birth.class;
        let hides = |this: &mut Self, &name: &Name| {
            let member = this.path(Step::Member(class, name));
            records.methods.contains(&name) && this.look(member) != Look::Unbound
        };
        let flags = [
            (Records::SETTABLE, !birth.is_tuple && matches!(self.look(class), Look::Class { plain: true, .. })),
            (Records::TRUE, self.is_always_true(class)),
            (Records::HONEST, true),
            (Records::UNHIDDEN, !birth.names.iter().any(|name| hides(self, name))),
            (Records::DISTINCT, self.fact(class, Fact::Distinct)),
            (Records::HASHABLE, self.fact(class, Fact::Hashable)),
        ];
        let bases = records.bases.iter().filter(|&&(base, _)| self.fact(class, Fact::Derives(base))).map(|it| it.1);
        bases.sum::<u64>() | flags.into_iter().filter(|&(_, holds)| holds).map(|(bit, _)| bit).sum::<u64>()
    }

    /// Where there are no records, or no room in them. `within` are the instances that wait for this one.
    pub(super) fn have_host_make(&mut self, id: ObjectId, within: &mut Vec<ObjectId>) -> Flow {
        if within.contains(&id) {
            return unsupported("instances that hold each other");
        }
        within.push(id);
        while let Some(&inner) = self.fields_of(id).iter().flat_map(Val::virtuals).collect::<Vec<_>>().first() {
            self.have_host_make(inner, within)?;
        }
        within.pop();
        let Object::Instance(birth, fields) = self.state.objects[id].clone() else { unreachable!("checked") };
        let made = self.host_with_result(HostOp::Instance(birth), &fields, Type::Object(Example::BORN))?;
        self.state.replace_object(id, made);
        Ok(())
    }
}

/// Each value of the state that holds instances, with what other states must have there in order to agree.
fn outlines(state: &State) -> BTreeMap<Holder, (Val, Vec<u32>)> {
    let frames = state.frames.iter().map(|frame| frame.clone().values().map(|val| val.clone()).collect::<Vec<_>>());
    let others = state.objects.iter().filter(|object| !matches!(object, Object::Instance(..))).map(Object::parts);
    let within = |kind: u8| {
        move |(holder, values): (usize, Vec<Val>)| {
            values.into_iter().enumerate().map(move |(index, val)| ((kind, holder, index), val))
        }
    };
    let places = state.places.iter().map(|(path, val)| ((2, path.0 as usize, 0), val.clone()));
    let all = frames.enumerate().flat_map(within(0)).chain(others.enumerate().flat_map(within(1))).chain(places);
    let mut firsts = BTreeMap::new();
    all.filter_map(|(holder, val)| {
        let (mut outline, mut pending) = (Vec::new(), vec![val.clone()]);
        let mut position = 0;
        while let Some(val) = pending.pop() {
            position += 1;
            match val {
                Val::Tuple(ref items) if val.holds_virtual() => pending.extend(items.iter().cloned()),
                Val::Virtual(id) if let Object::Instance(birth, fields) = &state.objects[id] => {
                    let first = *firsts.entry(id).or_insert((holder, position));
                    let ((kind, outer, index), place) = first;
                    outline.extend([position, *birth, kind.into(), outer as u32, index as u32, place]);
                    pending.extend(fields.iter().filter(|_| first == (holder, position)).cloned());
                }
                _ => {}
            }
        }
        (!outline.is_empty()).then_some((holder, (val, outline)))
    })
    .collect()
}
