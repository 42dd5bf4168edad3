//! Tells the files that the host may use: those that are built in all the way down.

use pyp_layout::csv::Reader;
use rustpython_vm::builtins::PyStr;
use rustpython_vm::{AsObject, PyObject, PyObjectRef, VirtualMachine};

use super::is_leaf;
use crate::world::is_native;

/// A plain file that is open for reading only, or a CSV reader of one. It is no pipe or terminal, where a read could
/// wait with Ctrl-C unheard.
pub fn is_plain_source(object: &PyObject, vm: &VirtualMachine) -> bool {
    let file = Reader::of(object).map_or(object, |reader| &reader.lines);
    let Some(raw) = bottom(file, "BufferedReader", vm) else { return false };
    is_native(raw.class(), "FileIO")
        && file.weak_count().is_none_or(|count| count == 0)
        && is_among(file, "encoding", &["utf-8", "utf8", "utf-8-sig", "ascii", "latin-1", "latin1", "cp1252"], vm)
        && is_among(file, "errors", &["strict", "replace", "ignore", "surrogateescape"], vm)
        && vm.call_method(&raw, "seekable", ()).is_ok_and(|it| it.is(&vm.ctx.true_value))
}

/// A plain file that writes to a descriptor, or to the embedder's writer.
pub(super) fn is_plain_sink(file: &PyObject, vm: &VirtualMachine) -> bool {
    let is_end = |raw: PyObjectRef| ["FileIO", "HostStream"].iter().any(|kind| is_native(raw.class(), kind));
    bottom(file, "BufferedWriter", vm).is_some_and(is_end)
}

pub(super) fn is_utf8(file: &PyObject, vm: &VirtualMachine) -> bool {
    is_among(file, "encoding", &["utf-8", "utf8"], vm)
}

/// What lies under a text file, and under its buffer if that is of this kind. No layer has a method of its own.
fn bottom(file: &PyObject, buffer: &str, vm: &VirtualMachine) -> Option<PyObjectRef> {
    let plain = |layer: PyObjectRef| {
        layer.dict().is_none_or(|dict| dict.into_iter().all(|(_, it)| is_leaf(&it, vm))).then_some(layer)
    };
    let file = plain(is_native(file.class(), "TextIOWrapper").then(|| file.to_owned())?)?;
    let layer = plain(file.get_attr("buffer", vm).ok()?)?;
    if is_native(layer.class(), buffer) { plain(layer.get_attr("raw", vm).ok()?) } else { Some(layer) }
}

fn is_among(file: &PyObject, attribute: &'static str, known: &[&str], vm: &VirtualMachine) -> bool {
    let value = file.get_attr(attribute, vm).ok();
    let text = value.as_ref().and_then(|value| value.downcast_ref::<PyStr>()?.to_str());
    text.is_some_and(|text| known.iter().any(|known| known.eq_ignore_ascii_case(text)))
}
