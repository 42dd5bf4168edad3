//! Reads the lines of a text file, or its rows as `csv.reader` gives them, for compiled code.
//!
//! The built-in codecs' decoders are written in Python, so a frame must be let start. They touch nothing of the
//! program's, and the VM hears of no signal meanwhile, so only a collection could run its code. None is allowed.

use rustpython_vm::builtins::PyStr;
use rustpython_vm::protocol::{PyIter, PyIterReturn};
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyResult, VirtualMachine};

use super::{Server, is_leaf};
use crate::world::is_native;

impl Server<'_, '_> {
    pub(super) fn is_source(&mut self, object: &PyObject) -> bool {
        if self.printing_limit.is_none() || !has_source_type(object) {
            return false;
        }
        // Compiled code makes no file, so no other can come to have this address.
        if self.trusted.contains(&object.get_id()) {
            return true;
        }
        let is_plain = is_plain_source(object, self.session.vm);
        self.trusted.extend(is_plain.then(|| object.get_id()));
        is_plain
    }

    pub(super) fn read(&self, source: &PyObject) -> PyResult<PyIterReturn> {
        let vm = self.session.vm;
        let was_collecting = vm.state.gc.is_enabled();
        vm.state.gc.disable();
        let next = self.allowing_frames(|| PyIter::new(source).next(vm));
        was_collecting.then(|| vm.state.gc.enable());
        next
    }
}

fn has_source_type(object: &PyObject) -> bool {
    is_native(object.class(), "reader") || is_native(object.class(), "TextIOWrapper")
}

/// A plain file that is open for reading only, or a CSV reader of one.
pub fn is_plain_source(object: &PyObject, vm: &VirtualMachine) -> bool {
    match is_native(object.class(), "reader") {
        true => object.gc_get_referents().iter().any(|lines| is_plain_file(lines, vm)),
        false => is_plain_file(object, vm),
    }
}

/// A tuple of something like the source's items, to guess their type from.
pub fn sample_of_source(object: &PyObject, vm: &VirtualMachine) -> Option<PyObjectRef> {
    let text = is_plain_source(object, vm).then(|| vm.new_pyobj("text"))?;
    let item = if is_native(object.class(), "reader") { vm.ctx.new_list(vec![text]).into() } else { text };
    Some(vm.ctx.new_tuple(vec![item]).into())
}

/// It is built in all the way down, and it is no pipe or terminal, where a read could wait with Ctrl-C unheard.
fn is_plain_file(file: &PyObject, vm: &VirtualMachine) -> bool {
    let is_among = |name: &'static str, known: &[&str]| {
        let value = file.get_attr(name, vm).ok();
        let text = value.as_ref().and_then(|value| value.downcast_ref::<PyStr>()?.to_str());
        text.is_some_and(|text| known.iter().any(|known| known.eq_ignore_ascii_case(text)))
    };
    let is_built_in = |layer: &PyObject, kind| {
        is_native(layer.class(), kind)
            && layer.dict().is_none_or(|dict| dict.into_iter().all(|(_, it)| is_leaf(&it, vm)))
    };
    let under =
        |layer: &PyObject, name: &'static str, kind| layer.get_attr(name, vm).ok().filter(|it| is_built_in(it, kind));
    is_built_in(file, "TextIOWrapper")
        && file.weak_count().is_none_or(|count| count == 0)
        && is_among("encoding", &["utf-8", "utf8", "utf-8-sig", "ascii", "latin-1", "latin1", "cp1252"])
        && is_among("errors", &["strict", "replace", "ignore", "surrogateescape"])
        && under(file, "buffer", "BufferedReader")
            .and_then(|buffer| under(&buffer, "raw", "FileIO"))
            .is_some_and(|raw| vm.call_method(&raw, "seekable", ()).is_ok_and(|it| it.is(&vm.ctx.true_value)))
}
