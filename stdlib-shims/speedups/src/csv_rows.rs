//! Upstream's `writerow` searches for each character of the line ending at each byte of each field, twice.
//!
//! Here a row of strings and numbers is joined directly. Compiled code joins its rows with the same [`Row`].

use std::sync::Once;

use pyp_layout::csv::{Dialect, Quoting, Writer};
use pyp_stdlib_shims::patch;
use rustpython_vm::builtins::{PyList, PyModule, PyStr, PyTuple};
use rustpython_vm::{AsObject, Py, PyObject, PyObjectRef, PyResult, VirtualMachine};

use crate::fields::Spec;
use crate::positional;

/// A line that is being made at the end of a text. Whatever needs an escape, or is an error, gives `None`.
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
        let (bytes, ending) = (&text.as_bytes()[start..], dialect.ending.as_bytes());
        let has = |mark: Option<u8>| mark.is_some_and(|mark| bytes.iter().any(|&byte| byte == mark));
        let splits = |byte: &u8| [dialect.delimiter, b'\r', b'\n'].iter().chain(ending).any(|mark| mark == byte);
        let (has_quote, is_special) = (has(dialect.quote), bytes.iter().any(splits));
        let wants_quotes = match dialect.quoting {
            _ if has(dialect.escape) || has_quote && !dialect.doubles_quotes => return None,
            Quoting::None => return (!has_quote && !is_special).then_some(()),
            Quoting::Minimal => false,
            Quoting::All => true,
            Quoting::NonNumeric => field != Field::Number,
            Quoting::Strings => field == Field::Text,
            Quoting::NotNull => field != Field::None,
        };
        if wants_quotes || has_quote || is_special {
            let quote = char::from(dialect.quote?);
            let plain = text.split_off(start);
            text.push(quote);
            text.extend(plain.chars().flat_map(|it| std::iter::repeat_n(it, 1 + usize::from(it == quote))));
            text.push(quote);
        }
        Some(())
    }

    /// Only a row whose fields are strings, numbers and `None`.
    pub fn push_all(&mut self, row: &PyObject, vm: &VirtualMachine) -> Option<()> {
        let mut push = |field: &PyObjectRef| self.push(|text| write_field(field, text, vm));
        match row.downcast_ref_if_exact::<PyList>(vm) {
            Some(list) => list.borrow_vec().iter().try_for_each(push),
            None => row.downcast_ref_if_exact::<PyTuple>(vm)?.as_slice().iter().try_for_each(&mut push),
        }
    }

    pub fn end(self) -> Option<()> {
        // A lone empty field has quotes, or is an error.
        (self.fields != 1 || self.text.len() > self.start).then(|| self.text.push_str(&self.dialect.ending))
    }
}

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
        [writer, row] if let Some(result) = write(writer, row, vm) => result,
        _ => stock.call(args, vm),
    });
    patch::method(&vm.ctx, class, "writerows", move |stock, args, vm| {
        let [writer, rows] = positional(&args) else { return stock.call(args, vm) };
        for row in rows.get_iter(vm)?.into_iter::<PyObjectRef>(vm) {
            let row = row?;
            write(writer, &row, vm).unwrap_or_else(|| write_row.call((writer.clone(), row), vm))?;
        }
        Ok(vm.ctx.none())
    });
}

fn write(writer: &PyObject, fields: &PyObject, vm: &VirtualMachine) -> Option<PyResult> {
    let (writer, mut line) = (Writer::of(writer)?, String::with_capacity(128));
    let _turn = writer.lock.try_lock()?;
    let mut row = Row::new(&writer.dialect, &mut line)?;
    row.push_all(fields, vm).and_then(|()| row.end())?;
    Some(writer.write.call((line,), vm))
}
