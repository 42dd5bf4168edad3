//! Upstream's `writerow` searches for each character of the line ending at each byte of each field, twice.
//!
//! Here a row of strings and numbers that need no quotes is joined directly.

use std::cell::RefCell;
use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering};

use pyp_stdlib_shims::patch;
use rustpython_vm::builtins::{PyFloat, PyInt, PyList, PyModule, PyStr, PyTuple};
use rustpython_vm::object::Traverse;
use rustpython_vm::{AsObject, Py, PyObject, PyObjectRef, PyResult, VirtualMachine};

use crate::fields::Spec;
use crate::positional;

const QUOTE_MINIMAL: u8 = 0;

/// What matters of a dialect that quotes only where it must.
struct Dialect {
    delimiter: char,
    ending: String,
    /// The bytes that would need quotes or an escape.
    is_special: [bool; 256],
}

/// A writer's address, and the number of writers made so far, which tells it from an earlier one at that address.
type Identity = (usize, u64);

static WRITERS_MADE: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// Reading a dialect is slow, so those of the latest writers are kept.
    static DIALECTS: RefCell<Vec<(Identity, Option<Dialect>)>> = const { RefCell::new(Vec::new()) };
}

const KEPT_DIALECTS: usize = 8;

pub(crate) fn install(vm: &VirtualMachine, module: &Py<PyModule>) -> PyResult<()> {
    patch::function(vm, module, "writer", |stock, args, vm| {
        let writer = stock.call(args, vm)?;
        WRITERS_MADE.fetch_add(1, Ordering::Release);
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

fn write(writer: &PyObject, row: &PyObject, vm: &VirtualMachine) -> Option<PyResult> {
    // The stock one holds the writer's lock while it writes, which keeps threads apart.
    if vm.state.thread_count.load() > 0 {
        return None;
    }
    let line = with_dialect(writer, vm, |dialect| match row.downcast_ref_if_exact::<PyList>(vm) {
        Some(list) => join(&list.borrow_vec(), dialect, vm),
        None => join(row.downcast_ref_if_exact::<PyTuple>(vm)?.as_slice(), dialect, vm),
    })?;
    // Apart from its class, a writer refers only to the `write` that it was given.
    let mut targets = Vec::new();
    writer.traverse(&mut |referent| targets.extend((!referent.is(writer.class())).then(|| referent.to_owned())));
    let [target] = &targets[..] else { return None };
    Some(target.call((line,), vm))
}

fn join(fields: &[PyObjectRef], dialect: &Dialect, vm: &VirtualMachine) -> Option<String> {
    let mut line = String::with_capacity(16 * fields.len());
    for (index, field) in fields.iter().enumerate() {
        if index > 0 {
            line.push(dialect.delimiter);
        }
        let start = line.len();
        if !vm.is_none(field) && Spec::default().write(field, &mut line, vm).is_none() {
            let is_number = field.downcast_ref_if_exact::<PyFloat>(vm).is_some()
                || field.downcast_ref_if_exact::<PyInt>(vm).is_some();
            line.push_str(is_number.then(|| field.repr(vm).ok())??.to_str()?);
        }
        if line.as_bytes()[start..].iter().any(|&byte| dialect.is_special[usize::from(byte)]) {
            return None;
        }
    }
    // A lone empty field has quotes.
    (!line.is_empty()).then(|| line + &dialect.ending)
}

fn with_dialect<T>(writer: &PyObject, vm: &VirtualMachine, then: impl FnOnce(&Dialect) -> Option<T>) -> Option<T> {
    let identity = (writer.get_id(), WRITERS_MADE.load(Ordering::Acquire));
    DIALECTS.with_borrow_mut(|dialects| {
        let index = dialects.iter().position(|(known, _)| *known == identity).or_else(|| {
            dialects.retain(|(known, _)| known.1 == identity.1);
            // With more writers than that in turn, reading their dialects would cost more than it saves.
            (dialects.len() < KEPT_DIALECTS).then(|| {
                dialects.push((identity, read_dialect(writer, vm)));
                dialects.len() - 1
            })
        })?;
        then(dialects[index].1.as_ref()?)
    })
}

fn read_dialect(writer: &PyObject, vm: &VirtualMachine) -> Option<Dialect> {
    let dialect = writer.get_attr("dialect", vm).ok()?;
    let text = |name: &'static str| {
        let value = dialect.get_attr(name, vm).ok()?;
        if vm.is_none(&value) { Some(String::new()) } else { Some(value.downcast_ref::<PyStr>()?.to_str()?.to_owned()) }
    };
    let quoting: u8 = dialect.get_attr("quoting", vm).ok()?.try_into_value(vm).ok()?;
    let (delimiter, ending) = (text("delimiter")?, text("lineterminator")?);
    let special = [&delimiter, &ending, &text("quotechar")?, &text("escapechar")?, "\r\n"].concat();
    // Between spaces, an empty field may need quotes.
    if quoting != QUOTE_MINIMAL || delimiter == " " || !special.is_ascii() {
        return None;
    }
    let mut is_special = [false; 256];
    special.bytes().for_each(|byte| is_special[usize::from(byte)] = true);
    Some(Dialect { delimiter: delimiter.chars().next()?, ending, is_special })
}
