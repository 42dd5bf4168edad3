//! Reads the lines of a text file, or its rows as `csv.reader` gives them, for compiled code.
//!
//! A line that the file has already decoded becomes native strings directly. For any other, the VM is asked. The
//! built-in codecs' decoders are written in Python, so a frame must then be let start. They touch nothing of the
//! program's, and the VM hears of no signal meanwhile, so only a collection could run its code. None is allowed.

use pyp_backends::{Heap, new_text};
use pyp_layout::TextFile;
use pyp_layout::csv::{Dialect, Quoting, Reader};
use pyp_lifter::{SeqKind, Type};
use rustpython_vm::protocol::{PyIter, PyIterReturn};
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyResult, VirtualMachine};

use super::Server;
use super::files::is_plain_source;
use crate::session::Session;
use crate::take::{Words, pad};

impl Server<'_, '_> {
    pub(super) fn is_source(&mut self, object: &PyObject) -> bool {
        if self.printing_limit.is_none() || Reader::of(object).is_none() && TextFile::of(object).is_none() {
            return false;
        }
        // Compiled code makes no file and closes none, so no other can come to have this address.
        if self.trusted.contains(&object.get_id()) {
            return true;
        }
        let is_plain = is_plain_source(object, self.session.vm);
        self.trusted.extend(is_plain.then(|| object.get_id()));
        is_plain
    }

    pub(super) fn read(&mut self, source: &PyObject) -> PyResult<PyIterReturn> {
        let vm = self.session.vm;
        let was_collecting = vm.state.gc.is_enabled();
        vm.state.gc.disable();
        let next = self.allowing_frames(|_| PyIter::new(source).next(vm));
        was_collecting.then(|| vm.state.gc.enable());
        next
    }

    /// The next item of a source, as words of this type. If it gives `None`, nothing has been read.
    pub(super) fn read_directly(&mut self, source: &PyObject, ty: &Type, heap: &mut Heap) -> Option<Words> {
        let [Type::Unbound, Type::Seq(kind, class)] = *ty.alternatives() else { return None };
        self.is_source(source).then_some(())?;
        let (session, class) = (&*self.session, self.session.classes.root(class));
        let layout = session.info(class).layout;
        let item = match (Reader::of(source), kind, &session.classes.get(class).element) {
            (None, SeqKind::Str, _) => TextFile::of(source)?.next_line(|line| new_text(heap, layout, line))?,
            (Some(reader), SeqKind::List, &Type::Seq(SeqKind::Str, text)) => {
                let limit = *self.field_limit.get_or_insert_with(|| field_limit(session).unwrap_or(0));
                let text = session.info(session.classes.root(text)).layout;
                let row = TextFile::of(&reader.lines)?.next_line(|line| {
                    let fields = plain_fields(line, &reader.dialect).filter(|_| line.len() < limit)?;
                    let row = heap.allocate_compact(layout, fields.clone().count());
                    fields.into_iter().try_for_each(|it| new_text(heap, text, it).map(|it| row.push(&[it])))?;
                    Some(row.word())
                })?;
                reader.count_line();
                row
            }
            _ => return None,
        };
        let mut words = Words::from_slice(&[1]);
        pad(&Type::Unbound, &mut words);
        words.push(item);
        Some(words)
    }
}

/// A tuple of something like the source's items, to guess their type from.
pub fn sample_of_source(object: &PyObject, vm: &VirtualMachine) -> Option<PyObjectRef> {
    let text = is_plain_source(object, vm).then(|| vm.new_pyobj("text"))?;
    let item = if Reader::of(object).is_some() { vm.ctx.new_list(vec![text]).into() } else { text };
    Some(vm.ctx.new_tuple(vec![item]).into())
}

/// Those of a line that has some, and nothing quoted, escaped or to be converted.
fn plain_fields<'a>(line: &'a str, dialect: &Dialect) -> Option<impl Iterator<Item = &'a str> + Clone + use<'a>> {
    let (line, delimiter) = (line.trim_end_matches(['\r', '\n']), dialect.delimiter);
    let marks = [dialect.quote, dialect.escape, Some(b'\r'), dialect.skips_spaces.then_some(b' ')];
    let marks = marks.map(|mark| mark.unwrap_or(b'\n'));
    let is_plain = matches!(dialect.quoting, Quoting::Minimal | Quoting::All | Quoting::None)
        && delimiter.is_ascii()
        && !line.is_empty()
        && !line.bytes().fold(false, |found, byte| marks.iter().fold(found, |found, &mark| found | (mark == byte)));
    let mut rest = Some(line);
    is_plain.then_some(std::iter::from_fn(move || {
        let text = rest?;
        let end = text.bytes().position(|byte| byte == delimiter);
        rest = end.map(|end| &text[end + 1..]);
        Some(&text[..end.unwrap_or(text.len())])
    }))
}

fn field_limit(session: &Session<'_>) -> Option<usize> {
    let vm = session.vm;
    let module = vm.sys_module.get_attr("modules", vm).ok()?.get_item("_csv", vm).ok()?;
    let function = module.dict()?.get_item_opt("field_size_limit", vm).ok()??;
    pyp_layout::method_def(&function, vm).filter(|(def, _)| def.name == "field_size_limit")?;
    function.call((), vm).ok()?.try_into_value(vm).ok()
}
