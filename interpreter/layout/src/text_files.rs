//! What a text file holds between the program and its buffer: text that is decoded but unread, or written but not passed on.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rustpython_vm::builtins::{PyBytesRef, PyStrRef};
use rustpython_vm::common::lock::PyThreadMutex;
use rustpython_vm::{AsObject, PyObject, PyObjectRef, VirtualMachine};

use crate::{is_native, payload};

/// An `io.TextIOWrapper`.
#[repr(C)]
pub struct TextFile {
    buffer: usize,
    encoding: usize,
    line_buffering: AtomicBool,
    write_through: AtomicBool,
    data: PyThreadMutex<Option<Data>>,
    finalizing: AtomicBool,
}

/// With the VM's shortcut for it, if there is one.
type Encoder = (PyObjectRef, Option<fn()>);

#[expect(dead_code, reason = "the VM makes these")]
struct Data {
    encoder: Option<Encoder>,
    decoder: Option<PyObjectRef>,
    errors: PyStrRef,
    newline: Newlines,
    chunk_size: usize,
    seekable: bool,
    has_read1: bool,
    pending: Pending,
    telling: bool,
    snapshot: Option<(i32, PyBytesRef)>,
    decoded: Option<PyStrRef>,
    used: Size,
    ratio: f64,
}

#[expect(dead_code, reason = "the VM makes these")]
#[derive(Clone, Copy, PartialEq)]
enum Newlines {
    Universal,
    Passthrough,
    Lf,
    Cr,
    Crlf,
}

#[expect(dead_code, reason = "the VM makes these")]
struct Pending {
    bytes: usize,
    writes: Writes,
}

#[expect(dead_code, reason = "the VM makes these")]
enum Writes {
    None,
    One(Write),
    Many(Vec<Write>),
}

#[expect(dead_code, reason = "the VM makes these")]
enum Write {
    Text(PyStrRef),
    Bytes(PyBytesRef),
}

struct Size {
    bytes: usize,
    chars: usize,
}

impl TextFile {
    pub fn of(object: &PyObject) -> Option<&TextFile> {
        // SAFETY: the self-test shows that this is the payload of that type.
        is_native(object.class(), "TextIOWrapper").then(|| unsafe { payload(object) })
    }

    /// How many more bytes it would only keep. It is 0 unless it keeps the ends of lines too, and as they are.
    pub fn room(&self) -> usize {
        let passes_on = self.line_buffering.load(Relaxed) || self.write_through.load(Relaxed);
        let room = |data: &Data| match data.newline {
            Newlines::Cr | Newlines::Crlf => 0,
            _ => data.chunk_size.saturating_sub(data.pending.bytes + 1),
        };
        self.data.try_lock().ok().filter(|_| !passes_on).and_then(|data| data.as_ref().map(room)).unwrap_or(0)
    }

    /// Shows `accept` the next line of a file that is being iterated, if all of it has been decoded. The line counts as
    /// read unless that gives `None`. The file must be open.
    pub fn next_line<T>(&self, accept: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let mut guard = self.data.try_lock().ok()?;
        let data = guard.as_mut().filter(|data| !data.telling && data.pending.bytes == 0)?;
        let rest = data.decoded.as_ref()?.as_bytes().get(data.used.bytes..)?;
        let last = match data.newline {
            Newlines::Universal | Newlines::Lf => memchr::memchr(b'\n', rest)?,
            Newlines::Passthrough => {
                let first = memchr::memchr2(b'\n', b'\r', rest)?;
                first + usize::from(rest[first..].starts_with(b"\r\n"))
            }
            Newlines::Cr | Newlines::Crlf => return None,
        };
        let line = str::from_utf8(&rest[..=last]).ok()?;
        let (accepted, chars) = (accept(line)?, if line.is_ascii() { line.len() } else { line.chars().count() });
        data.used = Size { bytes: data.used.bytes + line.len(), chars: data.used.chars + chars };
        Some(accepted)
    }
}

pub(crate) fn self_test(vm: &VirtualMachine) -> Option<bool> {
    let io = vm.import("_io", 0).ok()?;
    let bytes = vm.call_method(&io, "BytesIO", (vm.ctx.new_bytes(b"a\nbc\nd\n".to_vec()),)).ok()?;
    let object = vm.call_method(&io, "TextIOWrapper", (bytes, "utf-8")).ok()?;
    let size = rustpython_vm::object::payload_offset::<TextFile>() + size_of::<TextFile>();
    let file = TextFile::of(&object).filter(|_| object.class().slots.basicsize == size)?;
    let (lines, room) = (object.get_iter(vm).ok()?, file.room());
    lines.next(vm).ok()?;
    let is_read = file.next_line(|line| Some(line == "bc\n"))?;
    let rest: String = vm.call_method(&object, "read", ()).ok()?.try_into_value(vm).ok()?;
    vm.call_method(&object, "write", ("xyz",)).ok()?;
    Some(is_read && rest == "d\n" && room > 3 && file.room() == room - 3)
}
