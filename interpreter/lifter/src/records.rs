//! Fields of instances, as columns of their handles.
//!
//! The handle of a plain instance is a *record*: a sequence of one element, with columns for every field that the
//! region uses. Fields go by name, whatever the instance's class, and each is a class of sequences of its own, so a
//! store to `p.x` disturbs nothing that is known about `p.y`. A mask says which fields a record holds. One that is
//! missing, is of an unforeseen type or could be reached in another way is not held, and stays with the host.
//! So a wrong guess here fails a guard, and costs only speed.

use pyp_analyzer::ir::{Binary, Class, Emit, Op, Storage, Ty, Value};

use crate::attributes::Found;
use crate::code::Name;
use crate::lifter::{Flow, Lifter, Stop, raises, unsupported};
use crate::live::{Example, Fact, Look, Path, Step};
use crate::profile::Doubt;
use crate::region::Check;
use crate::types::{SeqKind, Type};
use crate::value::Val;

/// Every record has room for all of them.
const MOST_COLUMNS: usize = 160;
/// The mask's other bits are flags.
const MOST_MEMBERS: usize = 58;

/// How a region's records are laid out.
#[derive(Clone, Debug)]
pub struct Records {
    pub columns: Vec<Storage>,
    pub fields: Vec<Field>,
    /// The names of the methods, and of the constants of classes, that are looked up.
    pub methods: Vec<Name>,
    /// Classes, each with the bit that says that the instance's class derives from it.
    pub bases: Vec<(Path, u64)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub name: Name,
    /// Its element is the field's type, which may be unbound if compiled code can add the field.
    pub class: Class,
    /// The first of its columns.
    pub column: u8,
    pub width: u8,
    /// The bit of the mask that says that a record holds it.
    pub bit: u64,
}

impl Records {
    /// The columns that come before the fields: the mask, the address of the instance's class, the order, and
    /// the birth.
    pub const MASK: u8 = 0;
    pub const KIND: u8 = 1;
    /// The digits of the fields that the instance has gained, the latest lowest, since its dict remembers their order.
    pub const ORDER: u8 = 2;
    pub const DIGIT_BITS: u32 = 6;
    /// The most fields that an instance can gain in one visit.
    pub const MOST_GAINED: u32 = u64::BITS / Self::DIGIT_BITS;
    /// For an instance that compiled code has made, the number of its [`crate::Birth`] plus one. Else 0.
    pub const BIRTH: u8 = 3;
    /// In the mask: the class sets attributes in the default way.
    pub const SETTABLE: u64 = 1 << MOST_MEMBERS;
    /// In the mask: the class has neither `__bool__` nor `__len__`.
    pub const TRUE: u64 = Self::SETTABLE << 1;
    /// In the mask: the instance does not claim to be of another class.
    pub const HONEST: u64 = Self::SETTABLE << 2;
    /// In the mask: no attribute of the instance hides one of the methods.
    pub const UNHIDDEN: u64 = Self::SETTABLE << 3;
    /// In the mask: see [`Fact::Distinct`].
    pub const DISTINCT: u64 = Self::SETTABLE << 4;
    pub const HASHABLE: u64 = Self::SETTABLE << 5;

    pub fn field(&self, name: Name) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }
}

impl Field {
    /// What stands for it in a record's order.
    pub fn digit(&self) -> u64 {
        u64::from(self.bit.trailing_zeros()) + 1
    }

    pub fn columns(&self) -> std::ops::Range<usize> {
        self.column.into()..usize::from(self.column + self.width)
    }
}

/// What records are used for. A field and a base each take a bit of the mask.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Member {
    Field(Name),
    Base(Path),
    Method(Name),
    /// Only what every record has.
    Header,
}

impl Member {
    fn has_bit(self) -> bool {
        matches!(self, Member::Field(_) | Member::Base(_))
    }
}

/// A handle that has been checked to be a record.
#[derive(Clone, Copy)]
struct Record {
    seq: Value,
    /// Zero, but only behind that check.
    index: Value,
    /// What a record lacks is left to the host, and is no reason to hand back.
    wary: bool,
}

impl Lifter<'_> {
    /// `None` if it is for the host. Where classes differ in what they find, this finishes the instruction for all but one.
    pub(crate) fn find_in_record(&mut self, owner: &Val, name: Name, for_call: bool) -> Flow<Option<Found>> {
        let Some(example) = self.record_example(owner) else { return Ok(None) };
        let classes = self.live.record_classes(example);
        let seen = self.sample_field(example, name, false);
        let mut groups = self.descriptors(&classes, name, !seen && self.field(name).is_none());
        let may_hold = seen || groups.is_empty() && (example.0 == 0 || !classes.is_empty());
        let field = self.field(name).filter(|_| may_hold);
        if groups.is_empty() && field.is_none() {
            return Ok(None);
        }
        self.load_with_host(name);
        let doubtful = groups.is_empty() && !seen && example.0 != 0;
        let Some(record) = self.record(owner, doubtful)? else { return Ok(None) };
        while let Some((found, classes)) = groups.pop() {
            let finds = self.finds(record, &found, &classes);
            if groups.is_empty() && field.is_none() {
                return self.expect(record, finds).map(|()| Some(found));
            }
            let other = self.not(finds);
            self.unless(other, |this| {
                this.give_attribute(found, owner.clone(), for_call)?;
                let next = this.current().next;
                this.jump(next)
            })?;
            self.forked = true;
        }
        field.map(|field| self.load_field(record, field).map(Found::Value)).transpose()
    }

    /// For an instruction that has no way to leave this to the host.
    pub(crate) fn read_field(&mut self, owner: &Val, name: Name) -> Flow<Val> {
        self.note_load(owner, name);
        let example = self.record_example(owner).filter(|_| !self.learned(Doubt::Field));
        let field = example.and_then(|example| self.sample_field(example, name, false).then(|| self.field(name))?);
        let Some(field) = field else { return unsupported("reading this attribute") };
        self.load_with_host(name);
        self.record(owner, false)?.map_or_else(raises, |record| self.load_field(record, field))
    }

    /// The attribute of a handle. Where its record does not hold one, `otherwise` finishes the instruction.
    pub(crate) fn read_field_or(
        &mut self,
        owner: &Val,
        name: Name,
        otherwise: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow<Val> {
        let example = self.record_example(owner).filter(|_| !self.learned(Doubt::Field));
        let field = example.and_then(|example| self.sample_field(example, name, false).then(|| self.field(name))?);
        let record = if field.is_some() { self.record(owner, false)? } else { None };
        let Some((record, field)) = record.zip(field) else { return otherwise(self).and(Err(Stop::Ended)) };
        let held = self.has(record, field.bit);
        self.forked = true;
        self.unless(held, otherwise)?;
        self.load_field(record, field)
    }

    fn load_field(&mut self, record: Record, Field { class, column, bit, .. }: Field) -> Flow<Val> {
        let held = self.has(record, bit);
        self.expect(record, held)?;
        let ty = self.profile.classes.get(class).element.clone();
        let words: Vec<_> =
            ty.words().iter().zip(column..).map(|(it, at)| self.read(record, class, at, it.ty())).collect();
        let val = Val::assemble(&ty, &self.profile.classes, &mut words.into_iter());
        if ty == Type::Never { raises() } else { self.bound(&val) }
    }

    /// Sets a field of a record that has just been made.
    pub(crate) fn initialise(&mut self, seq: Value, field: Field, row: &[Value]) {
        let record = Record { seq, index: self.int(0), wary: false };
        row.iter().zip(field.column..).for_each(|(&word, column)| self.write(record, field.class, column, word));
    }

    /// Returns whether it did.
    pub(crate) fn store_in_record(&mut self, owner: &Val, name: Name, val: &Val) -> Flow<bool> {
        let Some(example) = self.record_example(owner) else { return Ok(false) };
        let is_late = example.0 == Example::BORN.0 && !self.profile.born_fields.contains(&name);
        if !self.profile.born_fields.is_empty() && (is_late || self.learned(Doubt::Field)) {
            self.let_instances_gain(name);
        }
        let seen = self.sample_field(example, name, true);
        let may_hold = seen || matches!(owner, Val::Object(..));
        let Some(field @ Field { class, column, bit, .. }) = self.field(name).filter(|_| may_hold) else {
            return Ok(false);
        };
        self.load_with_host(name);
        let Some(record) = self.record(owner, !seen && example.0 != 0)? else { return Ok(false) };
        let held = self.has(record, bit | Records::SETTABLE);
        self.expect(record, held)?;
        let row = self.row(class, val)?;
        self.note_order(record, field);
        // A type that has just outgrown the columns makes this pass void, so their numbers do not matter.
        for (word, column) in row.into_iter().zip(column..) {
            self.write(record, class, column, word);
        }
        // A new record may have been given its class's value for a field that seemed never to be written.
        self.stale |= !self.profile.classes.get(class).written && !self.profile.births.is_empty();
        self.changed(class, false);
        Ok(true)
    }

    /// The address of the class of a handle's object, if that is like the example.
    pub(crate) fn class_of(&mut self, handle: Value, example: Example) -> Flow<Value> {
        if !self.is_likely_record(example) {
            return Ok(self.emit(Op::Kind, &[handle], Ty::Int));
        }
        let (zero, len) = (self.int(0), self.record_len(handle));
        let exists = self.binary(Binary::ULt, zero, len);
        let index = self.guard_value(exists, zero, Doubt::Polymorphic)?;
        Ok(self.header(Record { seq: handle, index, wary: false }, Records::KIND))
    }

    /// Whether the value is from here on known to be an instance with no say in its own truth.
    pub(crate) fn is_true_record(&mut self, val: &Val) -> Flow<bool> {
        let Val::Object(_, example) = *val else { return Ok(false) };
        if self.learned(Doubt::Field) || !self.is_likely_record(example) {
            return Ok(false);
        }
        let Some(record) = self.record(val, false)? else { return Ok(false) };
        let plain = self.has(record, Records::TRUE);
        self.guard(plain, Doubt::Field).map(|()| true)
    }

    /// Whether the value is from here on known to be a record with this flag, which stands for that fact.
    pub(crate) fn has_flag(&mut self, val: &Val, flag: u64, fact: Fact) -> Flow<bool> {
        let Some(example) = self.record_example(val).filter(|it| it.0 != 0 && !self.learned(Doubt::Field)) else {
            return Ok(false);
        };
        let is_likely = self.live.record_classes(example).into_iter().any(|pinned| {
            let class = self.path(Step::Pinned(pinned));
            self.live.holds(&self.profile.paths, class, fact)
        });
        if !is_likely {
            return Ok(false);
        }
        self.enrol(Member::Header);
        let Some(record) = self.record(val, false)? else { return Ok(false) };
        let holds = self.has(record, flag);
        self.guard(holds, Doubt::Field).map(|()| true)
    }

    /// The handle of an object that is known at the entry. Any other value stays as it is.
    pub(crate) fn as_handle(&mut self, val: &Val) -> Val {
        match *val {
            Val::Entry(path) if self.glance(path) == Look::Other => self.unbox(path),
            _ => val.clone(),
        }
    }

    /// `isinstance(val, classes)`, if the mask can tell.
    pub(crate) fn is_record_of(&mut self, val: &Val, classes: &Val) -> Flow<Option<Value>> {
        let Val::Object(_, example) = *val else { return Ok(None) };
        let is_likely =
            example.0 != 0 && !self.profile.without_records && !self.live.record_classes(example).is_empty();
        if self.learned(Doubt::Field) || !is_likely {
            return Ok(None);
        }
        let mut bits = 0;
        for class in if let Val::Tuple(all) = classes { all } else { std::slice::from_ref(classes) } {
            let Val::Entry(class) = *class else { return Ok(None) };
            let is_ordinary = self.fact(class, Fact::Inherited);
            let Some(bit) = is_ordinary.then(|| self.enrol(Member::Base(class))).flatten() else { return Ok(None) };
            bits |= bit;
        }
        let Some(record) = self.record(val, false)? else { return Ok(None) };
        let (honest, mask) = (self.has(record, Records::HONEST), self.header(record, Records::MASK));
        self.guard(honest, Doubt::Field)?;
        let chosen = self.with_int(Binary::And, mask, bits.cast_signed());
        Ok(Some(self.with_int(Binary::Ne, chosen, 0)))
    }

    /// `None` if the region has no records.
    pub(crate) fn records(&self) -> Option<Records> {
        let (mut columns, mut fields, mut methods, mut bases) =
            (vec![Storage::I64, Storage::I64, Storage::I64, Storage::U32], Vec::new(), Vec::new(), Vec::new());
        methods.extend(
            self.hints.members.iter().filter_map(|it| if let Member::Method(name) = it { Some(name) } else { None }),
        );
        for (index, member) in self.hints.members.iter().filter(|member| member.has_bit()).enumerate() {
            match *member {
                Member::Method(_) | Member::Header => {}
                Member::Base(class) => bases.push((class, 1 << index)),
                Member::Field(name) => {
                    let class = self.profile.fields[&name];
                    let words = self.profile.classes.columns(class);
                    if columns.len() + words.len() <= MOST_COLUMNS {
                        fields.push(Field {
                            name,
                            class,
                            column: columns.len() as u8,
                            width: words.len() as u8,
                            bit: 1 << index,
                        });
                        columns.extend(words);
                    }
                }
            }
        }
        (!self.hints.members.is_empty()).then_some(Records { columns, fields, methods, bases })
    }

    fn record_example(&mut self, owner: &Val) -> Option<Example> {
        let may_be = match *owner {
            Val::Entry(path) => self.glance(path) == Look::Other,
            _ => matches!(owner, Val::Object(..)),
        };
        (may_be && !self.generic && !self.profile.without_records).then(|| self.example_of(owner))
    }

    pub(crate) fn is_likely_record(&mut self, example: Example) -> bool {
        !self.hints.members.is_empty() && example.0 != 0 && !self.live.record_classes(example).is_empty()
    }

    /// Makes it a field, if instances like the example have it, or with `storing` could gain it, and returns whether they do.
    fn sample_field(&mut self, example: Example, name: Name, storing: bool) -> bool {
        let profile = &mut *self.profile;
        let known = profile.fields.get(&name).map(|&class| profile.classes.get(class).element.clone());
        let mut ty = known.unwrap_or(Type::Never);
        let adding =
            storing || self.hints.members.contains(&Member::Field(name)) && ty.alternatives().contains(&Type::Unbound);
        let seen = self.live.guess_field(example, name, adding, &mut ty, &mut profile.classes)
            || profile.born_fields.contains(&name) && !self.live.record_classes(example).is_empty();
        if seen {
            let class = self.field_class(name);
            self.profile.classes.widen(class, &ty);
        }
        seen
    }

    /// Makes it a field, if there is room.
    pub(crate) fn field_class(&mut self, name: Name) -> Class {
        let profile = &mut *self.profile;
        let class = *profile.fields.entry(name).or_insert_with(|| profile.classes.create(SeqKind::List));
        self.enrol(Member::Field(name));
        class
    }

    /// Before a store to a field that the instance may lack.
    fn note_order(&mut self, record: Record, field: Field) {
        let absence = |field: &Field| match &self.profile.classes.get(field.class).element {
            Type::Union(all) => all.iter().position(|one| *one == Type::Unbound),
            _ => None,
        };
        let has_rivals = self.records().is_some_and(|it| it.fields.iter().filter_map(absence).count() > 1);
        let Some(absent) = absence(&field).filter(|_| has_rivals) else { return };
        let profile = &mut *self.profile;
        let class = *profile.order.get_or_insert_with(|| profile.classes.create(SeqKind::List));
        let (tag, order) =
            (self.read(record, field.class, field.column, Ty::Int), self.read(record, class, Records::ORDER, Ty::Int));
        let (is_new, shifted) = (
            self.with_int(Binary::Eq, tag, absent as i64),
            self.with_int(Binary::Shl, order, Records::DIGIT_BITS.into()),
        );
        let room = self.int(1 << (Records::DIGIT_BITS * (Records::MOST_GAINED - 1)));
        let (has_room, is_old) = (self.binary(Binary::ULt, order, room), self.not(is_new));
        let fits = self.or(has_room, is_old);
        self.require(fits, Doubt::Unsupported("giving one instance so many new attributes"));
        let longer = self.with_int(Binary::Or, shifted, field.digit().cast_signed());
        let order = self.select(is_new, longer, order);
        self.write(record, class, Records::ORDER, order);
        self.changed(class, false);
    }

    fn field(&self, name: Name) -> Option<Field> {
        self.records()?.field(name).copied()
    }

    /// Gives the member's bit, if it needs one and there is one to spare.
    pub(crate) fn enrol(&mut self, member: Member) -> Option<u64> {
        let members = &mut self.hints.members;
        let has_room = !member.has_bit() || members.iter().filter(|it| it.has_bit()).count() < MOST_MEMBERS;
        if !members.contains(&member) && has_room {
            // Only a new record depends on which methods there are.
            self.stale |= member.has_bit() || members.is_empty() || !self.profile.births.is_empty();
            members.push(member);
        }
        members.iter().filter(|it| it.has_bit()).position(|other| *other == member).map(|index| 1 << index)
    }

    /// The methods and properties that go by this name in these pinned classes, each with the classes that have it.
    /// Plain values count too `with_values`.
    fn descriptors(&mut self, pinned: &[u32], name: Name, with_values: bool) -> Vec<(Found, Vec<Path>)> {
        let mut groups: Vec<(Path, Found, Vec<Path>)> = Vec::new();
        for &pinned in pinned {
            let class = self.path(Step::Pinned(pinned));
            let member = self.path(Step::Member(class, name));
            let is_value = with_values && self.glance(member).is_plain_value();
            match self.glance(member) {
                _ if is_value => self.enrol(Member::Method(name)),
                Look::Property => self.enrol(Member::Header),
                Look::Function(_) | Look::Cached(_) | Look::StaticMethod => self.enrol(Member::Method(name)),
                _ => continue,
            };
            let mut address = |path| self.live.address(&self.profile.paths, path);
            match groups.iter_mut().find(|(first, ..)| address(*first) == address(member)) {
                Some((first, _, classes)) => {
                    self.inputs.check(member, Check::Same(*first));
                    classes.push(class);
                }
                None if is_value => {
                    self.look(member);
                    groups.push((member, Found::Value(Val::Entry(member)), vec![class]));
                }
                None => groups.extend(self.descriptor(member).map(|found| (member, found, vec![class]))),
            }
        }
        groups.into_iter().map(|(_, found, classes)| (found, classes)).collect()
    }

    /// Whether the record is of one of these classes, and has nothing of its own that comes first.
    fn finds(&mut self, record: Record, found: &Found, classes: &[Path]) -> Value {
        let (kind, mut finds) = (self.header(record, Records::KIND), self.bool(false));
        for &class in classes {
            let address = self.address_of(class);
            let same = self.eq(kind, address);
            finds = self.or(finds, same);
        }
        if found.can_be_hidden() {
            let unhidden = self.has(record, Records::UNHIDDEN);
            finds = self.and(finds, unhidden);
        }
        finds
    }

    fn record(&mut self, owner: &Val, doubtful: bool) -> Flow<Option<Record>> {
        let handle = if let Val::Entry(path) = *owner { self.unbox(path) } else { owner.clone() };
        let Val::Object(seq, _) = handle else { return Ok(None) };
        let (zero, len, wary) = (self.int(0), self.record_len(seq), doubtful || self.learned(Doubt::Field));
        let exists = self.binary(Binary::ULt, zero, len);
        let index = if wary {
            self.fork_generic(exists);
            self.emit(Op::Below, &[zero, len], Ty::Int)
        } else {
            self.guard_value(exists, zero, Doubt::Field)?
        };
        Ok(Some(Record { seq, index, wary }))
    }

    fn expect(&mut self, record: Record, condition: Value) -> Flow {
        if record.wary {
            self.fork_generic(condition);
            return Ok(());
        }
        self.guard(condition, Doubt::Field)
    }

    fn has(&mut self, record: Record, bits: u64) -> Value {
        let mask = self.header(record, Records::MASK);
        let chosen = self.with_int(Binary::And, mask, bits.cast_signed());
        self.with_int(Binary::Eq, chosen, bits.cast_signed())
    }

    /// The class of the mask and the kind, which nothing writes.
    pub(crate) fn header_class(&mut self) -> Class {
        let profile = &mut *self.profile;
        *profile.header.get_or_insert_with(|| profile.classes.create(SeqKind::List))
    }

    /// 1 for a record, and 0 for any other handle.
    fn record_len(&mut self, handle: Value) -> Value {
        let class = self.header_class();
        self.emit(Op::Len(class), &[handle], Ty::Int)
    }

    fn header(&mut self, record: Record, column: u8) -> Value {
        let class = self.header_class();
        self.read(record, class, column, Ty::Int)
    }

    fn read(&mut self, record: Record, class: Class, column: u8, ty: Ty) -> Value {
        let base = self.emit(Op::Column(class, column), &[record.seq], Ty::Int);
        self.emit(Op::Load(class, column), &[base, record.index], ty)
    }

    fn write(&mut self, record: Record, class: Class, column: u8, word: Value) {
        let base = self.emit(Op::Column(class, column), &[record.seq], Ty::Int);
        self.emit(Op::Store(class, column), &[base, record.index, word], Ty::Unit);
    }
}
