//! Upstream's `writerow` searches for each character of the line ending at each byte of each field, twice.
//! It also puts quotes around a field whose quote characters it has escaped.
//!
//! Here a row is joined directly. Compiled code joins its rows with the same [`Row`].

use std::sync::Once;

use pyp_layout::csv::{Dialect, Quoting, Writer};
use pyp_stdlib_shims::patch;
use rustpython_vm::builtins::{PyModule, PyStr};
use rustpython_vm::protocol::PyNumber;
use rustpython_vm::{AsObject, Py, PyObject, PyObjectRef, PyResult, VirtualMachine};

use crate::fields::Spec;
use crate::positional;

/// A line that is being made at the end of a text. An error, and a few rare cases, give `None`.
pub struct Row<'a> {
    dialect: &'a Dialect,
    text: &'a mut String,
    start: usize,
    fields: usize,
}

/// What a field was before it became text.
#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    None,
    Number,
    Text,
    Other,
}

impl<'a> Row<'a> {
    pub fn new(dialect: &'a Dialect, text: &'a mut String) -> Option<Self> {
        let marks = [Some(dialect.delimiter), dialect.quote, dialect.escape];
        let is_ascii = dialect.ending.is_ascii() && marks.iter().flatten().all(u8::is_ascii);
        // Between spaces that are skipped, an empty field has rules of its own.
        let skips_fields = dialect.delimiter == b' ' && dialect.skips_spaces;
        (is_ascii && !skips_fields).then_some(Self { dialect, start: text.len(), text, fields: 0 })
    }

    pub fn push(&mut self, write: impl FnOnce(&mut String) -> Option<Field>) -> Option<()> {
        let Self { dialect, text, fields, .. } = self;
        text.extend((*fields > 0).then_some(char::from(dialect.delimiter)));
        *fields += 1;
        let (start, field) = (text.len(), write(text)?);
        let marks = [Some(dialect.delimiter), dialect.quote, dialect.escape].map(|mark| mark.unwrap_or(b'\n'));
        let is_special = |byte: u8| marks.iter().chain(b"\r\n").chain(dialect.ending.as_bytes()).any(|&it| it == byte);
        let mut has_quotes = match dialect.quoting {
            Quoting::Minimal | Quoting::None => false,
            Quoting::All => true,
            Quoting::NonNumeric => field != Field::Number,
            Quoting::Strings => field == Field::Text,
            Quoting::NotNull => field != Field::None,
        };
        if text.as_bytes()[start..].iter().any(|&byte| is_special(byte)) {
            for character in text.split_off(start).chars() {
                if let Some(byte) = u8::try_from(character).ok().filter(|&byte| is_special(byte)) {
                    let is_quote = Some(byte) == dialect.quote;
                    let is_escaped = dialect.quoting == Quoting::None
                        || if is_quote { !dialect.doubles_quotes } else { Some(byte) == dialect.escape };
                    has_quotes |= !is_escaped;
                    text.extend(if is_escaped { Some(dialect.escape?.into()) } else { is_quote.then_some(character) });
                }
                text.push(character);
            }
        }
        if has_quotes {
            text.insert(start, dialect.quote?.into());
            text.push(dialect.quote?.into());
        }
        Some(())
    }

    pub fn end(self) -> Option<()> {
        // A lone empty field has quotes, or is an error.
        (self.fields != 1 || self.text.len() > self.start).then(|| self.text.push_str(&self.dialect.ending))
    }
}

/// Only a string, a number of a built-in type, or `None`.
pub fn write_field(field: &PyObject, text: &mut String, vm: &VirtualMachine) -> Option<Field> {
    if vm.is_none(field) {
        return Some(Field::None);
    }
    if Spec::default().write(field, text, vm).is_none() {
        let is_number = [vm.ctx.types.int_type, vm.ctx.types.bool_type].iter().any(|it| field.class().is(*it));
        text.push_str(is_number.then(|| field.repr(vm).ok())??.to_str()?);
    }
    Some(if field.downcastable::<PyStr>() { Field::Text } else { Field::Number })
}

/// The same for any object, whose `__str__` it may run.
pub fn write_any(field: &PyObject, text: &mut String, vm: &VirtualMachine) -> PyResult<Option<Field>> {
    if let Some(kind) = write_field(field, text, vm) {
        return Ok(Some(kind));
    }
    let (spelt, kind) = match field.downcast_ref::<PyStr>() {
        Some(own) => (own.to_owned(), Field::Text),
        None => (field.str(vm)?, if PyNumber::check(field) { Field::Number } else { Field::Other }),
    };
    Ok(spelt.to_str().map(|it| text.push_str(it)).map(|()| kind))
}

pub(crate) fn install(vm: &VirtualMachine, module: &Py<PyModule>) -> PyResult<()> {
    patch::function(vm, module, "writer", |stock, args, vm| {
        let writer = stock.call(args, vm)?;
        // The module does not name the type.
        static CLASS: Once = Once::new();
        CLASS.call_once(|| install_in_class(&writer, vm));
        Ok(writer)
    })
}

fn install_in_class(writer: &PyObject, vm: &VirtualMachine) {
    let class = &**Box::leak(Box::new(writer.class().to_owned()));
    let write_row = patch::Stock::method(class, "writerow", &vm.ctx);
    patch::method(&vm.ctx, class, "writerow", |stock, args, vm| match positional(&args) {
        [writer, row] => write(writer, row, stock, vm),
        _ => stock.call(args, vm),
    });
    patch::method(&vm.ctx, class, "writerows", move |stock, args, vm| {
        let [writer, rows] = positional(&args) else { return stock.call(args, vm) };
        for row in rows.get_iter(vm)?.into_iter::<PyObjectRef>(vm) {
            write(writer, &*row?, write_row, vm)?;
        }
        Ok(vm.ctx.none())
    });
}

fn write(object: &PyObject, row: &PyObject, stock: patch::Stock, vm: &VirtualMachine) -> PyResult {
    let (Some(writer), Ok(fields)) = (Writer::of(object), row.get_iter(vm)) else {
        return stock.call((object.to_owned(), row.to_owned()), vm);
    };
    let (fields, mut line) =
        (fields.into_iter(vm).collect::<PyResult<Vec<PyObjectRef>>>()?, String::with_capacity(128));
    let mut error = None;
    let joined = Row::new(&writer.dialect, &mut line).and_then(|mut row| {
        for field in &fields {
            row.push(|text| write_any(field, text, vm).map_err(|it| error = Some(it)).ok()?)?;
        }
        row.end()
    });
    error.map_or(Ok(()), Err)?;
    match joined.and_then(|()| writer.lock.try_lock()) {
        Some(_turn) => writer.write.call((line,), vm),
        None => stock.call((object.to_owned(), vm.ctx.new_list(fields)), vm),
    }
}
