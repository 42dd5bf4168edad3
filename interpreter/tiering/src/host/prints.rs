//! Prints for compiled code: at once for a graph, and a chunk at a time for a kernel.
//!
//! A chunk's prints are rehearsed first, which finds every error but the system's. If a write fails even so, the chunk
//! is undone, and the graph runs it again: the prints already made are skipped, and the next raises that error.

use std::ops::Range;

use pyp_analyzer::kernel::Deferral;
use pyp_layout::csv::Writer;
use pyp_lifter::{Effect, HostOp, HostSite, SeqKind, Type, Val};
use pyp_speedups::csv_rows::Row;
use rustpython_vm::builtins::descriptor::PyMethodDescriptor;
use rustpython_vm::builtins::{PyBaseExceptionRef, PyStr, PyTuple};
use rustpython_vm::{PyObject, PyObjectRef, PyResult, VirtualMachine};
use smallvec::SmallVec;

use super::outbox::Outbox;
use super::{Server, Trouble, is_leaf, require};
use crate::paths::Found;
use crate::world::{self, World};

#[derive(Default)]
pub struct Printer {
    /// Prints are gathered instead of made, and only values that cannot change may be read.
    pub(super) rehearsing: bool,
    gathered: Vec<Print>,
    /// The text of all of those, or else of the one that is being made.
    text: String,
    outbox: Outbox,
    /// An error that is due after this many more prints, which have been made already.
    owed: Option<(usize, PyBaseExceptionRef)>,
}

struct Print {
    file: PyObjectRef,
    text: Range<usize>,
    /// Where its pieces end. Only those before one that cannot be encoded are written.
    ends: SmallVec<[usize; 8]>,
    flushes: bool,
}

/// A call that prints, with its receiver if it is a method.
pub(super) enum Printing {
    Print,
    Write(Option<PyObjectRef>),
    WriteRow(Option<PyObjectRef>),
}

/// Whether a kernel may leave this operation until its chunk is committed.
pub fn deferral(site: &HostSite, found: &Found, world: &mut World, vm: &VirtualMachine) -> Deferral {
    let callee = match (site.op, site.operands.first()) {
        (HostOp::Call, Some(&Val::Entry(path))) => found.get(path),
        _ => None,
    };
    let computes =
        matches!(site.op, HostOp::Format | HostOp::Stringify(_) | HostOp::Join | HostOp::Binary(_) | HostOp::Call);
    match site.result {
        _ if site.op == HostOp::Supply => Deferral::Supplies,
        _ if !site.operands.iter().all(may_be_frozen) => Deferral::Never,
        Type::None | Type::Int if callee.is_some_and(|it| is_printing(it, world, vm)) => Deferral::Prints,
        Type::Seq(SeqKind::Str, _) if computes && site.completion.is_none() => Deferral::Formats,
        _ => Deferral::Never,
    }
}

/// What the VM's own objects are is seen at the rehearsal.
fn may_be_frozen(val: &Val) -> bool {
    match val {
        Val::Tuple(parts) => parts.iter().all(may_be_frozen),
        Val::Union(_, parts) => parts.iter().all(may_be_frozen),
        Val::Seq(kind, ..) => *kind == SeqKind::Str,
        Val::Unbound | Val::None | Val::Bool(_) | Val::Int(_) | Val::Word(_) | Val::Big(..) | Val::Char(_) => true,
        Val::Huge(_) => true,
        Val::Float(_) | Val::Number { .. } | Val::Complex(..) | Val::Scalar(..) | Val::Blend(..) => true,
        other => matches!(other, Val::Entry(_) | Val::Object(..)),
    }
}

/// Whether it is `print`, or a method that writes text.
fn is_printing(callee: &PyObject, world: &mut World, vm: &VirtualMachine) -> bool {
    let descriptor = world::unbind(callee, vm).map(|(descriptor, _)| descriptor);
    world.native(descriptor.as_deref().unwrap_or(callee), vm).is_some_and(|it| it.effect == Effect::Prints)
}

impl Printer {
    pub(super) fn owes_an_error(&self) -> bool {
        self.owed.is_some()
    }

    fn make(&mut self, print: &Print, vm: &VirtualMachine) -> PyResult<()> {
        let mut start = print.text.start;
        for &end in print.ends.iter().chain([&print.text.end]) {
            self.outbox.write(&print.file, &self.text[std::mem::replace(&mut start, end)..end], vm)?;
        }
        if print.flushes { self.outbox.flush(&print.file, vm) } else { Ok(()) }
    }
}

impl Server<'_, '_> {
    pub(super) fn printing(&mut self, site: &HostSite, words: &[u64]) -> Option<Printing> {
        let vm = self.session.vm;
        let callee = site.operands.first().filter(|it| matches!(it, Val::Entry(_) | Val::Object(..)));
        let callee =
            self.session.give(callee.filter(|_| site.op == HostOp::Call && site.completion.is_some())?, words)?;
        let (def, receiver) = match callee.downcast_ref::<PyMethodDescriptor>() {
            Some(descriptor) => (descriptor.method, None),
            None => pyp_layout::method_def(&callee, vm)?,
        };
        let printing = match def.name {
            "print" => Printing::Print,
            "write" => Printing::Write(receiver.map(ToOwned::to_owned)),
            "writerow" => Printing::WriteRow(receiver.map(ToOwned::to_owned)),
            _ => return None,
        };
        is_printing(&callee, self.session.world, vm).then_some(printing)
    }

    /// All is turned to text first, so that nothing is written unless the whole call can be made.
    pub(super) fn print(&mut self, printing: Printing, site: &HostSite, words: &[u64]) -> Result<PyObjectRef, Trouble> {
        let (vm, is_method) = (self.session.vm, !matches!(printing, Printing::Print));
        require(self.printing_limit.is_some())?;
        let mut text = std::mem::take(&mut self.printer.text);
        text.truncate(self.printer.gathered.last().map_or(0, |last| last.text.end));
        let print = self.compose(printing, &site.operands[1..], words, &mut text);
        self.printer.text = text;
        let mut print = print.ok_or(Trouble::Declined)?;
        let is_utf8 = self.allowing_frames(|this| this.printer.outbox.examine(&print.file, vm));
        let text = &self.printer.text[print.text.clone()];
        let can_encode = is_utf8.ok_or(Trouble::Declined)? || text.is_ascii();
        let result = if is_method { vm.ctx.new_int(text.chars().count()).into() } else { vm.ctx.none() };
        if can_encode {
            print.ends.clear();
        }
        match self.printer.owed.take() {
            Some((0, error)) => return Err(Trouble::Raised(error)),
            Some((made, error)) => self.printer.owed = Some((made - 1, error)),
            None if self.printer.rehearsing => require(can_encode).map(|()| self.printer.gathered.push(print))?,
            None => self.allowing_frames(|this| this.printer.make(&print, vm)).map_err(Trouble::Raised)?,
        }
        Ok(result)
    }

    /// Makes the prints that were gathered, or only forgets them. Returns whether all were made.
    pub(super) fn write_gathered(&mut self, wanted: bool) -> bool {
        let (gathered, vm) = (std::mem::take(&mut self.printer.gathered), self.session.vm);
        let mut prints = gathered.iter().enumerate().filter(|_| wanted);
        let failure = prints.find_map(|(made, print)| {
            self.allowing_frames(|this| this.printer.make(print, vm)).err().map(|error| (made, error))
        });
        self.printer.owed = self.printer.owed.take().or(failure);
        wanted && !self.printer.owes_an_error()
    }

    /// Gives the files all their text. It must be called when compiled code has ended.
    pub fn finish_printing(&mut self) {
        if self.printing_limit.is_some() {
            self.allowing_frames(|this| this.session.released.extend(this.printer.outbox.close(this.session.vm)));
        }
    }

    /// The operands are the arguments, and then the names of the last of them.
    fn compose(&mut self, printing: Printing, operands: &[Val], words: &[u64], text: &mut String) -> Option<Print> {
        let (vm, start, (names, arguments)) = (self.session.vm, text.len(), operands.split_last()?);
        let names = self.session.give(names, words)?;
        let names = names.downcast_ref::<PyTuple>().map_or(&[][..], |names| names.as_slice());
        let mut split = |receiver: Option<PyObjectRef>| match (receiver, arguments, names) {
            (Some(receiver), [argument], []) => Some((receiver, argument)),
            (None, [receiver, argument], []) => Some((self.session.give(receiver, words)?, argument)),
            _ => None,
        };
        let file = match printing {
            Printing::Print => return self.compose_print(arguments, names, words, text),
            Printing::Write(receiver) => {
                let (file, argument) = split(receiver)?;
                self.spell_text(argument, words, None, text).map(|()| file)?
            }
            Printing::WriteRow(receiver) => {
                let (writer, fields) = split(receiver)?;
                let writer = Writer::of(&writer)?;
                let mut row = Row::new(&writer.dialect, text)?;
                self.spell_row(fields, words, &mut row).and_then(|()| row.end())?;
                pyp_layout::method_def(&writer.write, vm).filter(|(def, _)| def.name == "write")?.1?.to_owned()
            }
        };
        Some(Print { file, text: start..text.len(), ends: SmallVec::new(), flushes: false })
    }

    fn compose_print(&mut self, all: &[Val], names: &[PyObjectRef], words: &[u64], text: &mut String) -> Option<Print> {
        let (vm, start, (items, named)) = (self.session.vm, text.len(), all.split_at(all.len() - names.len()));
        let mut options = [&Val::None; 4];
        for (name, val) in names.iter().zip(named) {
            let name = name.downcast_ref::<PyStr>()?.to_str()?;
            options[["sep", "end", "file", "flush"].iter().position(|known| *known == name)?] = val;
        }
        let [separator, end, file, flush] = options;
        let file = match self.session.give(file, words)? {
            file if !vm.is_none(&file) => file,
            _ if self.assigns_stdout => return None,
            _ => vm.sys_module.dict().get_item_opt(self.session.world.stdout, vm).ok()??,
        };
        let flush = self.session.give(flush, words).filter(|flush| is_leaf(flush, vm))?;
        // A bad separator is an error even if there is no use for it.
        self.spell_text(separator, words, Some(""), text).map(|()| text.truncate(start))?;
        let mut ends = SmallVec::new();
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.spell_text(separator, words, Some(" "), text).map(|()| ends.push(text.len()))?;
            }
            self.spell(item, words, text).map(|()| ends.push(text.len()))?;
        }
        self.spell_text(end, words, Some("\n"), text)?;
        Some(Print { file, text: start..text.len(), ends, flushes: flush.try_to_bool(vm).ok()? })
    }
}
