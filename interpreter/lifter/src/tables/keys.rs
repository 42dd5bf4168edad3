//! Which types can be a native table's keys: those whose values are equal just when their words are.

use pyp_analyzer::ir::table::Keys;
use pyp_analyzer::ir::{Binary, Emit, Storage, Ty, Value};

use super::Table;
use crate::lifter::{Flow, Lifter};
use crate::live::Fact;
use crate::profile::Doubt;
use crate::records::Records;
use crate::types::{Classes, SeqKind, Type};
use crate::value::Val;

impl Classes {
    /// How keys of this type compare. A handle among them must be a record that is hashed by its identity.
    pub fn keys(&self, ty: &Type) -> Option<Keys> {
        let mut keys = Keys::default();
        (ty.words().len() <= Keys::MOST_WORDS).then(|| self.describe(ty, &mut keys))?.map(|()| keys)
    }

    fn describe(&self, ty: &Type, keys: &mut Keys) -> Option<()> {
        let bit = 1u16.checked_shl(keys.words.into()).unwrap_or(0);
        match ty {
            Type::Never | Type::None => return Some(()),
            Type::Bool | Type::Int | Type::Word | Type::Float | Type::Char | Type::Object(_) => {}
            Type::Number => (keys.ignored, keys.words) = (keys.ignored | bit, keys.words + 1),
            Type::Seq(SeqKind::Str | SeqKind::Bytes, _) => keys.by_content |= bit,
            Type::Seq(SeqKind::Tuple, class) => {
                let element = &self.get(*class).element;
                let is_plain = !element.words().iter().any(|it| matches!(it, Storage::Ref | Storage::F64));
                (is_plain && self.keys(element).is_some()).then(|| keys.by_content |= bit)?
            }
            Type::Tuple(parts) => return parts.iter().try_for_each(|part| self.describe(part, keys)),
            Type::Union(all) => {
                keys.words += 1;
                let may_meet = |index: usize| all[..index].iter().any(|other| may_be_equal(other, &all[index]));
                (!(0..all.len()).any(may_meet)).then_some(())?;
                return all.iter().try_for_each(|one| self.describe(one, keys));
            }
            _ => return None,
        }
        keys.words += 1;
        Some(())
    }
}

/// Of two alternatives of a union.
fn may_be_equal(a: &Type, b: &Type) -> bool {
    let is_number = |ty: &Type| matches!(ty, Type::Bool | Type::Int | Type::Word | Type::Float | Type::Number);
    let is_long_tuple = |ty: &Type| matches!(ty, Type::Seq(SeqKind::Tuple, _));
    let is_tuple = |ty: &Type| is_long_tuple(ty) || matches!(ty, Type::Tuple(_));
    is_number(a) && is_number(b) || is_tuple(a) && is_tuple(b) && (is_long_tuple(a) || is_long_tuple(b))
}

impl Lifter<'_> {
    /// How the table's keys compare, and the operands of an operation on this one.
    pub(super) fn key_words(&mut self, table: Table, key: &Val) -> Flow<(Keys, Vec<Value>)> {
        let key = self.like_keys(table, key)?;
        let words = self.part_words(table, 0, &key)?;
        let (ty, _) = self.part_of(table, 0)?;
        let Some(keys) = self.profile.classes.keys(&ty) else { return self.leave_to_the_vm(table) };
        for &word in words.iter().filter(|&&word| self.func[word].ty == Ty::Float).collect::<Vec<_>>() {
            let ordinary = self.binary(Binary::FEq, word, word);
            self.guard(ordinary, Doubt::Raises)?;
        }
        if ty.any(&|part| matches!(part, Type::Object(_))) {
            let key = Val::assemble(&ty, &self.profile.classes, &mut words.iter().copied());
            self.require_hashable(table, &key)?;
        }
        Ok((keys, [&[table.seq], &words[..]].concat()))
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

fn holds_handle(val: &Val) -> bool {
    match val {
        Val::Tuple(parts) | Val::Union(_, parts) => parts.iter().any(holds_handle),
        _ => matches!(val, Val::Object(..)),
    }
}
