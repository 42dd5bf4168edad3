//! Turns what compiled code prints into text, with no objects in between where the values are native.

use pyp_analyzer::ir::Value;
use pyp_backends::push_float;
use pyp_lifter::{SeqKind, Val};
use pyp_speedups::csv_rows::{Field, Row, write_any, write_field};
use rustpython_vm::builtins::{PyList, PyTuple};
use rustpython_vm::{PyObject, PyObjectRef, VirtualMachine};

use super::{Server, is_leaf};
use crate::session::seq;
use crate::take::Words;

impl Server<'_, '_> {
    /// Appends `str(val)`. `None` if that needs Python code, or has a lone surrogate.
    pub(super) fn spell(&mut self, val: &Val, words: &[u64], text: &mut String) -> Option<()> {
        match spell_native(val, words, text) {
            Some(Field::None) => text.push_str("None"),
            Some(_) => {}
            None => {
                let object = self.session.give(val, words)?;
                self.may_read(&object).ok()?;
                text.push_str(object.str(self.session.vm).ok()?.to_str()?);
            }
        }
        Some(())
    }

    /// The same for what must be a string. If it is `None`, `usual` stands for it.
    pub(super) fn spell_text(
        &mut self,
        val: &Val,
        words: &[u64],
        usual: Option<&str>,
        text: &mut String,
    ) -> Option<()> {
        let field = spell_native(val, words, text).or_else(|| {
            let object = self.session.give(val, words)?;
            write_field(&object, text, self.session.vm)
        })?;
        match field {
            Field::Text => Some(()),
            Field::None => usual.map(|usual| text.push_str(usual)),
            Field::Number | Field::Other => None,
        }
    }

    pub(super) fn spell_row(&mut self, fields: &Val, words: &[u64], row: &mut Row<'_>) -> Option<()> {
        match *fields {
            Val::Tuple(ref all) => all.iter().try_for_each(|val| row.push(|text| self.spell_field(val, words, text))),
            Val::Seq(SeqKind::List | SeqKind::Tuple, class, value) => {
                let (all, info) = (seq(word(value, words)), self.session.info(self.session.classes.root(class)));
                (0..all.len()).try_for_each(|index| {
                    let words: Words = (0..info.layout.columns().len()).map(|column| all.get(column, index)).collect();
                    row.push(|text| self.spell_field(&info.element, &words, text))
                })
            }
            _ => {
                let (object, vm) = (self.session.give(fields, words)?, self.session.vm);
                self.may_read(&object).ok()?;
                let mut push = |field: &PyObjectRef| row.push(|text| spell_leaf(field, text, vm));
                match object.downcast_ref_if_exact::<PyList>(vm) {
                    Some(list) => list.borrow_vec().iter().try_for_each(push),
                    None => object.downcast_ref_if_exact::<PyTuple>(vm)?.as_slice().iter().try_for_each(&mut push),
                }
            }
        }
    }

    fn spell_field(&mut self, val: &Val, words: &[u64], text: &mut String) -> Option<Field> {
        spell_native(val, words, text).or_else(|| spell_leaf(&*self.session.give(val, words)?, text, self.session.vm))
    }
}

fn spell_leaf(object: &PyObject, text: &mut String, vm: &VirtualMachine) -> Option<Field> {
    is_leaf(object, vm).then(|| write_any(object, text, vm))?.ok()?
}

/// It writes nothing for `None`, nor if it fails.
fn spell_native(val: &Val, words: &[u64], text: &mut String) -> Option<Field> {
    let word = |value| word(value, words);
    let mut digits = itoa::Buffer::new();
    match *val {
        Val::None => return Some(Field::None),
        Val::Union(tag, ref all) => return spell_native(&all[word(tag) as usize], words, text),
        Val::Char(code) => return char::from_u32(word(code) as u32).map(|it| text.push(it)).map(|()| Field::Text),
        Val::Seq(SeqKind::Str, _, value) => {
            return pyp_backends::push_text(seq(word(value)), text).map(|()| Field::Text);
        }
        Val::Bool(value) => text.push_str(if word(value) & 1 == 1 { "True" } else { "False" }),
        Val::Int(value) => text.push_str(digits.format(word(value).cast_signed())),
        Val::Word(value) => text.push_str(digits.format(word(value))),
        Val::Number { is_int, value } if word(is_int) & 1 == 1 => {
            text.push_str(digits.format(f64::from_bits(word(value)) as i64));
        }
        Val::Float(value) | Val::Number { value, .. } => push_float(f64::from_bits(word(value)), text),
        _ => return None,
    }
    Some(Field::Number)
}

fn word(value: Value, words: &[u64]) -> u64 {
    words[value.as_u32() as usize]
}
