//! The readers and writers of `csv`.
//!
//! Loading that module for a self-test would slow every start, so each object's size is checked instead.

use rustpython_vm::common::lock::PyMutex;
use rustpython_vm::object::payload_offset;
use rustpython_vm::{PyObject, PyObjectRef};

use crate::{is_native, payload};

pub struct Reader {
    pub lines: PyObjectRef,
    state: PyMutex<Progress>,
    pub dialect: Dialect,
}

struct Progress {
    line_num: u64,
    generation: u64,
}

pub struct Writer {
    /// The `write` of the file.
    pub write: PyObjectRef,
    /// The stock `writerow` holds it throughout.
    pub lock: PyMutex<()>,
    pub dialect: Dialect,
}

pub struct Dialect {
    pub delimiter: u8,
    pub quote: Option<u8>,
    pub escape: Option<u8>,
    pub doubles_quotes: bool,
    pub skips_spaces: bool,
    pub ending: String,
    pub quoting: Quoting,
    pub strict: bool,
}

#[repr(i32)]
#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    Minimal,
    All,
    NonNumeric,
    None,
    Strings,
    NotNull,
}

impl Reader {
    pub fn of(object: &PyObject) -> Option<&Reader> {
        mirrored(object, "reader")
    }

    pub fn line_number(&self) -> u64 {
        self.state.lock().line_num
    }

    /// Notes that a line has been taken from `lines`.
    pub fn count_line(&self) {
        let mut state = self.state.lock();
        (state.line_num, state.generation) = (state.line_num + 1, state.generation + 1);
    }
}

impl Writer {
    pub fn of(object: &PyObject) -> Option<&Writer> {
        mirrored(object, "writer")
    }
}

fn mirrored<'a, T>(object: &'a PyObject, name: &str) -> Option<&'a T> {
    let fits = object.class().slots.basicsize == payload_offset::<T>() + size_of::<T>();
    // SAFETY: only `_csv` has native types of those names, and both callers pass their mirrors.
    (fits && is_native(object.class(), name)).then(|| unsafe { payload(object) })
}
