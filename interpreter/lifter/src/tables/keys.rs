//! Which types can be a native table's keys: those whose values are equal just when their words are.

use pyp_analyzer::ir::table::Keys;
use pyp_analyzer::ir::{Binary, Emit, Storage, Ty, Value};

use super::Table;
use crate::attributes::Found;
use crate::code::Name;
use crate::lifter::{Flow, Lifter};
use crate::live::{Example, Fact, Look, Path, Step};
use crate::profile::Doubt;
use crate::records::Records;
use crate::state::Object;
use crate::types::{Classes, SeqKind, Type};
use crate::value::Val;

/// An instance this deep in a key is not looked into, since it may hold its like.
const DEEPEST_INSTANCE: usize = 3;
/// The same for a long tuple.
const DEEPEST_TUPLE: u32 = 3;

impl Classes {
    /// How keys of this type compare. A plain handle among them must be a record that equals only itself.
    pub fn keys(&self, ty: &Type) -> Option<Keys> {
        self.keys_within(ty, DEEPEST_TUPLE)
    }

    fn keys_within(&self, ty: &Type, levels: u32) -> Option<Keys> {
        let mut keys = Keys::default();
        (ty.words().len() <= Keys::MOST_WORDS).then(|| self.describe(ty, levels, &mut keys))?.map(|()| keys)
    }

    fn describe(&self, ty: &Type, levels: u32, keys: &mut Keys) -> Option<()> {
        let bit = 1u16.checked_shl(keys.words.into()).unwrap_or(0);
        match ty {
            Type::Never | Type::None => return Some(()),
            Type::Bool | Type::Int | Type::Word | Type::Float | Type::Char | Type::Object(_) => {}
            Type::Complex => keys.words += 1,
            Type::Keyed(_, parts) => {
                parts[..parts.len() - 1].iter().try_for_each(|field| self.describe(field, levels, keys))?;
                keys.ignored |= 1 << keys.words;
            }
            Type::Number => (keys.ignored, keys.words) = (keys.ignored | bit, keys.words + 1),
            Type::Seq(SeqKind::Str | SeqKind::Bytes, _) => keys.by_content |= bit,
            Type::Seq(SeqKind::Tuple, class) => {
                let element = &self.get(*class).element;
                let by_content: u16 = self.keys_within(element, levels.checked_sub(1)?)?.by_content;
                let is_plain = |(index, word)| {
                    word != Storage::F64 && (word != Storage::Ref || by_content & (1u16 << index) != 0u16)
                };
                (0..).zip(element.words()).all(is_plain).then(|| keys.by_content |= bit)?
            }
            Type::Tuple(parts) => return parts.iter().try_for_each(|part| self.describe(part, levels, keys)),
            Type::Union(all) => {
                (!ty.any(&|part| matches!(part, Type::Keyed(..)))).then_some(())?;
                keys.words += 1;
                let may_meet = |index: usize| all[..index].iter().any(|other| may_be_equal(other, &all[index]));
                (!(0..all.len()).any(may_meet)).then_some(())?;
                return all.iter().try_for_each(|one| self.describe(one, levels, keys));
            }
            _ => return None,
        }
        keys.words += 1;
        Some(())
    }
}

/// Of two alternatives of a union.
fn may_be_equal(a: &Type, b: &Type) -> bool {
    let is_number =
        |ty: &Type| matches!(ty, Type::Bool | Type::Int | Type::Word | Type::Float | Type::Number | Type::Complex);
    let is_long_tuple = |ty: &Type| matches!(ty, Type::Seq(SeqKind::Tuple, _));
    let is_tuple = |ty: &Type| is_long_tuple(ty) || matches!(ty, Type::Tuple(_));
    is_number(a) && is_number(b) || is_tuple(a) && is_tuple(b) && (is_long_tuple(a) || is_long_tuple(b))
}

impl Lifter<'_> {
    /// How the table's keys compare, and the operands of an operation on this one, which it may come to hold if `kept`.
    pub(super) fn key_words(&mut self, table: Table, key: &Val, kept: bool) -> Flow<(Keys, Vec<Value>)> {
        let (key, (expected, _)) = (self.like_keys(table, key)?, self.part_of(table, 0)?);
        let (key, own) = self.open_key(&key, &expected, (kept, 0))?;
        let words = self.widened_words(table, 0, &key, own)?;
        let (ty, _) = self.part_of(table, 0)?;
        let Some(keys) = self.profile.classes.keys(&ty) else { return self.leave_to_the_vm(table) };
        for &word in words.iter().filter(|&&word| self.func[word].ty == Ty::Float).collect::<Vec<_>>() {
            let ordinary = self.binary(Binary::FEq, word, word);
            self.guard(ordinary, Doubt::Raises)?;
        }
        let ty = compared(&ty);
        if ty.any(&|part| matches!(part, Type::Object(_))) {
            let key = Val::assemble(&ty, &self.profile.classes, &mut words.iter().copied());
            self.require_hashable(table, &key)?;
        }
        Ok((keys, [&[table.seq], &words[..]].concat()))
    }

    /// The key and its type, where an instance that goes by its fields has become the parts of a [`Type::Keyed`].
    fn open_key(&mut self, key: &Val, expected: &Type, (kept, depth): (bool, usize)) -> Flow<(Val, Type)> {
        let key = match *key {
            Val::Virtual(id) if let Object::Escaped(record) = &self.state.objects[id] => record.clone(),
            _ => self.resolve(key),
        };
        let key = self.as_handle(&key);
        let (class, items) = match &key {
            Val::Tuple(items) => (None, items.to_vec()),
            _ if depth < DEEPEST_INSTANCE
                && let Some((class, fields)) = self.key_fields(&key, expected)? =>
            {
                (Some(class), fields)
            }
            _ => return self.storable(&key).map(|key| (key.clone(), self.stored_type(&key))),
        };
        let (mut vals, mut types) = (Vec::new(), Vec::new());
        for (index, item) in items.iter().enumerate() {
            let part = if let Type::Tuple(parts) | Type::Keyed(_, parts) = expected { parts.get(index) } else { None };
            let (val, ty) = self.open_key(item, part.unwrap_or(&Type::Never), (kept, depth + 1))?;
            vals.push(val);
            types.push(ty);
        }
        let Some(class) = class else { return Ok((Val::tuple(vals), Type::Tuple(types))) };
        let is_unneeded = !kept && self.instance(&key).is_some();
        let handle = if is_unneeded { Val::Object(self.zero(Ty::Ref), Example::BORN) } else { self.escaped(&key)? };
        types.push(self.type_of(&handle));
        vals.push(handle);
        Ok((Val::tuple(vals), Type::Keyed(self.live.address(&self.profile.paths, class), types)))
    }

    /// The class and the fields of a named tuple or a frozen dataclass.
    fn key_fields(&mut self, key: &Val, expected: &Type) -> Flow<Option<(Path, Vec<Val>)>> {
        let class = match *key {
            _ if let Some(id) = self.instance(key) => Some(self.birth_of(id).class),
            Val::Object(_, example) if example.0 != 0 && !self.learned(Doubt::Field) => {
                self.likely_class(example, expected)
            }
            _ => None,
        };
        let Some((class, names)) = class.and_then(|class| Some((class, self.keyed_by(class)?))) else {
            return Ok(None);
        };
        let mut fields = Vec::new();
        for name in names {
            fields.push(match self.instance(key).map(|id| self.find_in_instance(id, name)) {
                Some(Some(Found::Value(val))) => val,
                Some(_) => return Ok(None),
                None => self.read_field(key, name)?,
            });
        }
        if let Val::Object(handle, example) = *key {
            let (kind, address) = (self.class_of(handle, example)?, self.address_of(class));
            let same = self.eq(kind, address);
            self.guard(same, Doubt::Field)?;
        }
        Ok(Some((class, fields)))
    }

    /// A guess at the class of a record that goes by its fields.
    fn likely_class(&mut self, example: Example, expected: &Type) -> Option<Path> {
        let classes: Vec<_> =
            self.live.record_classes(example).into_iter().map(|it| self.path(Step::Pinned(it))).collect();
        let (live, paths) = (&mut *self.live, &self.profile.paths);
        match *expected {
            Type::Keyed(address, _) => classes.into_iter().find(|&class| live.address(paths, class) == address),
            Type::Never if !classes.iter().any(|&class| live.holds(paths, class, Fact::Hashable)) => {
                classes.into_iter().find(|&class| live.holds(paths, class, Fact::Keyed))
            }
            _ => None,
        }
    }

    fn keyed_by(&mut self, class: Path) -> Option<Vec<Name>> {
        let names = self.live.key_fields(&self.profile.paths, class)?;
        self.fact(class, Fact::Keyed);
        let method = self.member(class, "__hash__");
        if !matches!(self.look(method), Look::Function(_)) {
            return self.tuple_fields(class);
        }
        // A dataclass calls whatever its module calls `hash`.
        let (globals, hash) = (self.path(Step::GlobalsOf(method)), self.live.intern("hash"));
        let globals = self.canonical(globals);
        let place = self.path(Step::Item(globals, hash));
        (self.read_place(place) == Val::Entry(place) && self.look(place) == Look::Unbound).then_some(names)
    }

    /// A short tuple becomes a sequence, if the keys are tuples of any length.
    fn like_keys(&mut self, table: Table, key: &Val) -> Flow<Val> {
        let (ty, _) = self.part_of(table, 0)?;
        let long = ty.alternatives().iter().find(|one| matches!(one, Type::Seq(SeqKind::Tuple, _)));
        match (self.resolve(key), long) {
            (Val::Tuple(items), Some(&Type::Seq(kind, class))) => self.make_in_class(kind, class, &items),
            (key, _) => Ok(key),
        }
    }

    fn require_hashable(&mut self, table: Table, key: &Val) -> Flow {
        match key {
            Val::Tuple(items) => items.iter().try_for_each(|item| self.require_hashable(table, item)),
            Val::Union(_, all) if all.iter().any(holds_handle) => self.leave_to_the_vm(table),
            Val::Object(..) if !self.has_flag(key, Records::HASHABLE, Fact::Hashable)? => self.leave_to_the_vm(table),
            _ => Ok(()),
        }
    }
}

/// The same words, with no handle where an instance goes by its fields.
fn compared(ty: &Type) -> Type {
    match ty {
        Type::Tuple(parts) => Type::Tuple(parts.iter().map(compared).collect()),
        Type::Keyed(_, parts) => {
            Type::Tuple(parts[..parts.len() - 1].iter().map(compared).chain([Type::Int]).collect())
        }
        _ => ty.clone(),
    }
}

fn holds_handle(val: &Val) -> bool {
    match val {
        Val::Tuple(parts) | Val::Union(_, parts) => parts.iter().any(holds_handle),
        _ => matches!(val, Val::Object(..)),
    }
}
