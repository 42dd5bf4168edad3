//! Takes plain instances in as records, and writes their fields back.
//!
//! An instance has one record in a session, found by its address, and every handle to it is that record. For a field
//! that the record holds, the record is the truth. For any other, the instance is. Making a record never fails: a field
//! that does not fit its type, or that could be seen or changed behind the record's back, is just not held.

mod born;
mod ways;
mod worth;

use std::ops::Range;
use std::rc::Rc;
use std::time::{Duration, Instant};

use pyp_analyzer::ir::Storage;
use pyp_backends::{Layout, Seq};
use pyp_lifter::{Birth, Fact, Field, Name, Path, Profile, Records, Region, Step, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use rustpython_vm::builtins::{PyTuple, PyTypeRef};
use rustpython_vm::{AsObject, PyObject, PyObjectRef, VirtualMachine};

use crate::facts;
use crate::fragile::is_fragile_itself;
use crate::observe::Observer;
use crate::paths::Found;
use crate::session::{Session, attach, origin, seq};
use crate::take::{Hold, Taker, Words, pad};
use crate::world::{self, interned};
pub use ways::{Way, may_be_record, may_have_records, tells_its_class};
pub use worth::Worth;

/// How many values that did not fit are kept to learn from: in all, and of one type for one field.
const MISFITS: usize = 64;
const SIMILAR_MISFITS: usize = 4;
/// How many more freed entries than live ones are let be.
const SPARE_ENTRIES: usize = 1024;

/// The records of a session.
pub struct Register<'a> {
    shape: &'a Records,
    region: &'a Region,
    layout: &'static Layout,
    /// In the order in which they were made. Those from `filled` on are still empty.
    entries: Vec<Entry>,
    filled: usize,
    written_back: usize,
    by_address: FxHashMap<usize, usize>,
    /// By the address of each class met, where its plan is, if its instances can be records.
    classes: FxHashMap<usize, Option<usize>>,
    plans: Vec<Rc<Plan>>,
    /// The columns of the fields that the region may write, and what each record had in them at first.
    written: Vec<usize>,
    originals: Vec<u64>,
    /// Some record holds a field that its instance lacks.
    can_add: bool,
    /// The dicts of instances, once for each reference that the region's paths hold.
    dicts: Vec<usize>,
    /// The containers that could not be taken in, so that none is tried twice.
    refused: FxHashSet<(usize, Name)>,
    misfits: Vec<(Name, Option<PyObjectRef>)>,
    /// The time spent on filling records and writing them back.
    pub time: Duration,
}

#[derive(Clone, Copy)]
struct Entry {
    /// 0 once it has been freed.
    seq: u64,
    plan: usize,
}

/// What the instances of one class have in common.
struct Plan {
    class: PyTypeRef,
    flags: u64,
    /// How many items a named tuple has names for.
    length: Option<usize>,
    /// One for each field.
    ways: Vec<Way>,
    /// Those of the region's that the class has.
    methods: Vec<Name>,
}

impl<'a> Register<'a> {
    pub fn of(region: &'a Region, found: &Found) -> Option<Self> {
        let shape = region.records.as_ref()?;
        let paths = (0..region.paths.count() as u32).map(Path);
        let dicts = paths.filter(|&path| matches!(region.paths.step(path), Step::Dict(_)));
        let written = shape.fields.iter().filter(|field| region.classes.get(field.class).written);
        let (entries, by_address, classes, plans, originals, refused, misfits) = Default::default();
        Some(Self {
            shape,
            region,
            layout: Layout::of(&shape.columns),
            entries,
            filled: 0,
            written_back: 0,
            by_address,
            classes,
            plans,
            written: written.flat_map(|field| field.columns()).collect(),
            originals,
            can_add: false,
            dicts: dicts.filter_map(|path| Some(found.get(path)?.get_id())).collect(),
            refused,
            misfits,
            time: Duration::ZERO,
        })
    }

    /// Has the next compilation expect the values and the classes that were met. Returns whether any of that is news.
    pub fn teach(&self, profile: &mut Profile, observer: &mut Observer<'_>) -> bool {
        let mut news = false;
        for (name, value) in &self.misfits {
            news |= profile.widen_field(*name, |ty, classes| observer.widen(value.as_deref(), ty, classes));
        }
        // A class is looked for by name wherever a method is called, so it is the last thing to blame.
        news || self.plans.iter().filter(|plan| observer.keepsakes.meet(plan.class.as_object())).count() > 0
    }

    /// A record lasts while the VM can reach its instance. Its first values last with it, so that no other takes their address.
    pub fn roots(&self, roots: &mut Vec<u64>) {
        for (index, entry) in self.entries[..self.filled].iter().enumerate().filter(|(_, entry)| entry.seq != 0) {
            if origin(seq(entry.seq)).is_some_and(|object| object.strong_count() > 1) {
                roots.push(entry.seq);
            }
            let originals = self.written.iter().zip(self.originals_of(index));
            roots.extend(originals.filter(|&(&column, _)| self.shape.columns[column] == Storage::Ref).map(|it| it.1));
        }
    }

    /// Whether the region can link a new record to an older one.
    pub fn may_grow_chains(&self) -> bool {
        !self.region.births.is_empty() && self.written.iter().any(|&column| self.shape.columns[column] == Storage::Ref)
    }

    /// The sequence is about to be freed.
    pub fn release(&mut self, freed: &Seq) {
        let address = freed.origin as usize;
        if let Some(&index) = self.by_address.get(&address).filter(|&&index| self.entries[index].seq == freed.word()) {
            self.entries[index].seq = 0;
            self.by_address.remove(&address);
            let is_settled = self.filled == self.entries.len() && self.written_back == 0;
            if is_settled && self.entries.len() > 2 * self.by_address.len() + SPARE_ENTRIES {
                self.close_gaps();
            }
        }
    }

    fn close_gaps(&mut self) {
        let live = || (0..self.entries.len()).filter(|&index| self.entries[index].seq != 0);
        let mut moved = vec![0; self.entries.len()];
        live().enumerate().for_each(|(to, from)| moved[from] = to);
        self.originals = live().flat_map(|index| self.originals_of(index)).copied().collect();
        self.by_address.values_mut().for_each(|index| *index = moved[*index]);
        self.entries.retain(|entry| entry.seq != 0);
        self.filled = self.entries.len();
    }

    /// Whether the host may get this attribute, or with `setting`, set it.
    pub fn allows(&self, object: &PyObject, name: Name, setting: bool, vm: &VirtualMachine) -> bool {
        let Some(&index) = self.by_address.get(&object.get_id()) else { return true };
        let is_held = self.shape.field(name).is_some_and(|field| self.mask(index) & field.bit != 0);
        let is_relied_on = setting && (is_held || self.plans[self.entries[index].plan].methods.contains(&name));
        // A new attribute must come after those that compiled code has added.
        let is_gained = |field: &Field| self.changed(index, field).is_some() && is_absent(object, field.name, vm);
        let is_early =
            setting && self.can_add && is_absent(object, name, vm) && self.shape.fields.iter().any(is_gained);
        !is_relied_on && !is_early && !ways::is_back_door(object.class(), name, vm)
    }

    pub fn has(&self, object: &PyObject) -> bool {
        self.by_address.contains_key(&object.get_id())
    }

    fn mask(&self, index: usize) -> u64 {
        seq(self.entries[index].seq).get(Records::MASK.into(), 0)
    }

    fn originals_of(&self, index: usize) -> &[u64] {
        &self.originals[index * self.written.len()..][..self.written.len()]
    }

    /// The words of a field, if compiled code has changed it.
    fn changed(&self, index: usize, field: &Field) -> Option<Words> {
        let (Range { start, end }, record) = (field.columns(), seq(self.entries[index].seq));
        let words = || (start..end).map(|column| record.get(column, 0)).collect::<Words>();
        if let Some(birth) = self.birth(index) {
            let is_own = birth.names.contains(&field.name) || self.region.classes.get(field.class).written;
            return (is_own && !birth.is_tuple && self.mask(index) & field.bit != 0).then(words);
        }
        let first = self.written.iter().position(|&column| column == start).filter(|_| start < end)?;
        Some(words()).filter(|words| words[..] != self.originals_of(index)[first..][..words.len()])
    }

    fn birth(&self, index: usize) -> Option<&'a Birth> {
        born::birth_of(seq(self.entries[index].seq)).map(|number| &self.region.births[number as usize])
    }

    /// The next record to write back, with its changed fields in the order in which the instance is to get them.
    fn next_changes(&mut self) -> Option<(usize, Vec<(usize, Words)>)> {
        let can_change = !self.written.is_empty() || !self.region.births.is_empty();
        let index = (self.written_back..self.filled).filter(|_| can_change).find(|&it| self.entries[it].seq != 0);
        self.written_back = index.map_or(self.filled, |index| index + 1);
        let (index, fields) = (index?, &self.shape.fields);
        let changes =
            fields.iter().enumerate().filter_map(|(number, field)| Some((number, self.changed(index, field)?)));
        let (mut changes, birth): (Vec<_>, _) = (changes.collect(), self.birth(index));
        let (order, digit) =
            (seq(self.entries[index].seq).get(Records::ORDER.into(), 0), (1 << Records::DIGIT_BITS) - 1);
        if order != 0 || birth.is_some() {
            changes.sort_by_key(|&(number, _)| {
                let born = birth.and_then(|it| it.names.iter().position(|&name| name == fields[number].name));
                let is_at = |place| (order >> (place * Records::DIGIT_BITS)) & digit == fields[number].digit();
                (born.unwrap_or(usize::MAX), (0..Records::MOST_GAINED).rev().position(is_at))
            });
        }
        Some((index, changes))
    }

    fn plan(&mut self, object: &PyObject, found: &Found, vm: &VirtualMachine) -> Option<usize> {
        let class = object.class();
        *self.classes.entry(class.get_id()).or_insert_with(|| {
            may_be_record(object, vm).then(|| {
                let is_true =
                    ["__bool__", "__len__"].iter().all(|name| class.get_attr(vm.ctx.intern_str(*name)).is_none());
                let own = [
                    (Records::SETTABLE, ways::is_settable(object, vm)),
                    (Records::TRUE, is_true),
                    (Records::HONEST, tells_its_class(class, vm)),
                    (Records::DISTINCT, facts::is_distinct(class, vm)),
                    (Records::HASHABLE, facts::is_hashable(class, vm)),
                ];
                let derives = |base| facts::holds(Some(class.as_object()), Fact::Derives(base), found, vm);
                let bases = self.shape.bases.iter().map(|&(base, bit)| (bit, derives(base)));
                let flags = bases.chain(own).filter(|&(_, holds)| holds).map(|(bit, _)| bit).sum();
                let ways = self.shape.fields.iter().map(|field| Way::of(class, field.name)).collect();
                let methods = self.shape.methods.iter().copied().filter(|&it| class.has_attr(interned(it))).collect();
                let names = class.get_attr(vm.ctx.intern_str("_fields"));
                let length = names.and_then(|names| Some(names.downcast_ref::<PyTuple>()?.as_slice().len()));
                self.plans.push(Rc::new(Plan { class: class.to_owned(), flags, length, ways, methods }));
                self.plans.len() - 1
            })
        })
    }

    fn note_misfit(&mut self, name: Name, value: Option<PyObjectRef>) {
        self.refused.extend(value.iter().filter(|it| it.is_gc_tracked()).map(|it| (it.get_id(), name)));
        let class = |value: &Option<PyObjectRef>| value.as_ref().map(|it| it.class().get_id());
        let similar = self.misfits.iter().filter(|(other, it)| *other == name && class(it) == class(&value)).count();
        if similar < SIMILAR_MISFITS && self.misfits.len() < MISFITS && !value.as_deref().is_some_and(is_fragile_itself)
        {
            self.misfits.push((name, value));
        }
    }
}

impl<'b> Taker<'_, 'b> {
    /// The instance's record, if it can have one. A new one is empty until [`Taker::fill_records`].
    pub fn record(&mut self, object: &PyObject) -> Option<u64> {
        let register = self.session.records.as_mut().filter(|_| !world::is_written_in_rust(object.class()))?;
        if let Some(&index) = register.by_address.get(&object.get_id()) {
            return Some(register.entries[index].seq);
        }
        let plan = register.plan(object, self.session.found, self.session.vm).filter(|_| !is_fragile_itself(object))?;
        let length = object.downcast_ref::<PyTuple>().map(|tuple| tuple.as_slice().len());
        if length.is_some() && register.plans[plan].length.is_some_and(|named| Some(named) != length) {
            return None;
        }
        let record = self.heap.allocate_compact(register.layout, 1);
        attach(record, object.to_owned());
        register.by_address.insert(object.get_id(), register.entries.len());
        register.entries.push(Entry { seq: record.word(), plan });
        Some(record.word())
    }

    /// Fills the new records, and those that they lead to. They wait in a queue, so a chain may have any length.
    pub fn fill_records(&mut self) {
        if self.session.records.as_ref().is_none_or(|register| register.filled == register.entries.len()) {
            return;
        }
        let (start, mut row) = (Instant::now(), Words::new());
        while let register = self.session.register()
            && let Some(&entry) = register.entries.get(register.filled)
        {
            let plan = Rc::clone(&register.plans[entry.plan]);
            let record = seq(entry.seq);
            self.read_fields(origin(record).expect("a record has its instance"), &plan, &mut row);
            record.push(&row);
            let register = self.session.register();
            register.originals.extend(register.written.iter().map(|&column| record.get(column, 0)));
            register.filled += 1;
        }
        self.session.register().time += start.elapsed();
    }

    fn read_fields(&mut self, object: &PyObject, plan: &Plan, row: &mut Words) {
        let (vm, classes, register) = (self.session.vm, self.session.classes, self.session.register());
        let shape = register.shape;
        let dict = ways::own_dict(object, |dict| register.dicts.iter().filter(|&&it| it == dict).count(), vm);
        let (is_shared, dict, mut mask) = (dict.is_err(), dict.unwrap_or(None), plan.flags);
        row.clear();
        row.extend([0, plan.class.get_id() as u64, 0, 0]);
        let mut can_add = false;
        for (field, way) in shape.fields.iter().zip(&plan.ways) {
            let (data, is_safe) = (classes.get(field.class), !is_shared || matches!(way, Way::Slot(_)));
            let value = is_safe.then(|| way.get(object, dict.as_deref(), field.name, !data.written, vm)).flatten();
            let is_missing = value.is_none();
            let may_hold =
                !is_missing || is_safe && data.written && way.can_add(object, dict.as_deref(), field.name, vm);
            if may_hold && self.take_field(field, value, row) {
                mask |= field.bit;
                can_add |= is_missing;
            } else {
                row.truncate(field.column.into());
                pad(&data.element, row);
            }
        }
        self.session.register().can_add |= can_add;
        let lacks =
            |name| dict.as_ref().is_none_or(|dict| matches!(dict.inner_getitem_opt(interned(name), vm), Ok(None)));
        mask |= u64::from(!is_shared && plan.methods.iter().all(|&name| lacks(name))) * Records::UNHIDDEN;
        row[usize::from(Records::MASK)] = mask;
    }

    /// Returns whether the value fits.
    fn take_field(&mut self, field: &Field, value: Option<PyObjectRef>, row: &mut Words) -> bool {
        let (vm, data) = (self.session.vm, self.session.classes.get(field.class));
        let refused = &self.session.register().refused;
        if !refused.is_empty() && value.as_ref().is_some_and(|it| refused.contains(&(it.get_id(), field.name))) {
            return false;
        }
        let hold = if data.written { Hold::Last } else { Hold::Borrowed };
        let fits = self.take(value.as_deref(), &data.element, hold, row).is_some();
        // A handle can hold `None`, but then fails every guard that expects a record.
        if !fits || matches!(data.element, Type::Object(_)) && value.as_ref().is_some_and(|it| vm.is_none(it)) {
            self.session.register().note_misfit(field.name, value);
        }
        fits
    }
}

impl<'b> Session<'b> {
    /// The value of an attribute that is stale in the instance.
    pub fn changed_field(&mut self, object: &PyObject, name: Name) -> Option<PyObjectRef> {
        let register = self.records.as_ref()?;
        let field = register.shape.field(name)?;
        let words = register.changed(*register.by_address.get(&object.get_id())?, field)?;
        self.give(&self.info(field.class).element, &words)
    }

    /// Writes back those that have not been yet. The lists that they refer to are left for later.
    pub fn write_back_records(&mut self) {
        if self.records.as_ref().is_none_or(|register| register.written_back == register.filled) {
            return;
        }
        let (start, vm) = (Instant::now(), self.vm);
        while let Some((index, changes)) = self.register().next_changes() {
            let register = self.register();
            let (entry, shape, is_blank) = (register.entries[index], register.shape, register.birth(index).is_some());
            let (object, plan) =
                (origin(seq(entry.seq)).expect("it has its instance"), Rc::clone(&register.plans[entry.plan]));
            let dict = if changes.is_empty() { None } else { object.dict() };
            for (number, words) in changes {
                let (field, way) = (&shape.fields[number], &plan.ways[number]);
                // A new instance may have room for a field that it never got.
                let Some(value) = self.give(&self.info(field.class).element, &words) else { continue };
                if !is_blank && !matches!(self.classes.get(field.class).element, Type::Float | Type::Int) {
                    let Some(old) = way.get(object, dict.as_deref(), field.name, false, vm) else {
                        object.set_attr(interned(field.name), value, vm).expect("the instance can gain it");
                        continue;
                    };
                    self.released.extend(Some(old).filter(|old| old.is_gc_tracked()));
                }
                way.set(object, dict.as_deref(), field.name, value, vm);
            }
        }
        self.register().time += start.elapsed();
    }

    /// Ends the records' part in the session.
    pub fn end_records(&mut self) {
        if let Some(register) = self.records.take() {
            self.released.extend(register.misfits.into_iter().filter_map(|(_, value)| value));
            self.recording = register.time;
        }
    }

    fn register(&mut self) -> &mut Register<'b> {
        self.records.as_mut().expect("the region has records")
    }
}

/// The value of an instance's attribute, or the lack of one, if a record could hold that.
pub fn field_of(object: &PyObject, name: Name, vm: &VirtualMachine) -> Option<Option<PyObjectRef>> {
    let (way, dict) = (may_be_record(object, vm).then(|| Way::of(object.class(), name))?, object.dict());
    let value = way.get(object, dict.as_deref(), name, true, vm);
    (value.is_some() || way.can_add(object, dict.as_deref(), name, vm)).then_some(value)
}

fn is_absent(object: &PyObject, name: Name, vm: &VirtualMachine) -> bool {
    object.dict().is_none_or(|dict| !dict.contains_key(interned(name), vm))
}
