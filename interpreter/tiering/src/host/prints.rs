//! Prints for compiled code: at once for a graph, and a chunk at a time for a kernel.
//!
//! A chunk's prints are rehearsed first, which finds every error but the system's. If a write fails even so, the chunk
//! is undone, and the graph runs it again: the prints already made are skipped, and the next raises that error.

use pyp_analyzer::kernel::Deferral;
use pyp_lifter::{Effect, HostOp, HostSite, SeqKind, Type, Val};
use rustpython_vm::builtins::{PyBaseExceptionRef, PyList, PyStr, PyTuple};
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyResult, VirtualMachine};

use super::{Server, Trouble, is_leaf, require};
use crate::paths::Found;
use crate::world::{self, World};

#[derive(Default)]
pub struct Printer {
    /// Prints are gathered instead of made, and only values that cannot change may be read.
    pub(super) rehearsing: bool,
    gathered: Vec<Print>,
    /// The last that was found to be plain.
    stream: Option<PyObjectRef>,
    /// An error that is due after this many more prints, which have been made already.
    owed: Option<(usize, PyBaseExceptionRef)>,
}

struct Print {
    callee: PyObjectRef,
    arguments: Vec<PyObjectRef>,
    positional: usize,
    names: Option<Vec<PyObjectRef>>,
}

/// Whether a kernel may leave this operation until its chunk is committed.
pub fn deferral(site: &HostSite, found: &Found, world: &mut World, vm: &VirtualMachine) -> Deferral {
    let callee = match (site.op, site.operands.first()) {
        (HostOp::Call, Some(&Val::Entry(path))) => found.get(path),
        _ => None,
    };
    let mut effect = |callee: &PyObject| match world::unbind(callee, vm) {
        Some((descriptor, _)) => world.native(&descriptor, vm).map(|it| it.effect),
        None => world.native(callee, vm).map(|it| it.effect),
    };
    let computes =
        matches!(site.op, HostOp::Format | HostOp::Stringify(_) | HostOp::Join | HostOp::Binary(_) | HostOp::Call);
    match site.result {
        _ if !site.operands.iter().all(may_be_frozen) => Deferral::Never,
        Type::None | Type::Int if callee.and_then(&mut effect) == Some(Effect::Prints) => Deferral::Prints,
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
        Val::Float(_) | Val::Number { .. } | Val::Complex(..) | Val::Scalar(..) | Val::Blend(..) => true,
        other => matches!(other, Val::Entry(_) | Val::Object(..)),
    }
}

impl Printer {
    pub(super) fn owes_an_error(&self) -> bool {
        self.owed.is_some()
    }
}

impl Server<'_, '_> {
    /// The arguments are turned to text first, so that nothing is written unless all of it can be.
    pub(super) fn print(
        &mut self,
        callee: PyObjectRef,
        mut arguments: Vec<PyObjectRef>,
        positional: usize,
        names: Option<&[PyObjectRef]>,
    ) -> Result<PyObjectRef, Trouble> {
        let vm = self.session.vm;
        require(self.printing_limit.is_some())?;
        let is_method = pyp_layout::method_def(&callee, vm).is_none();
        let is_file = |name: &PyObjectRef| name.downcast_ref::<PyStr>().is_some_and(|name| name.as_bytes() == b"file");
        let named = names.and_then(|names| names.iter().position(is_file)).map(|index| positional + index);
        let stream = match if is_method { Some(0) } else { named } {
            Some(index) => arguments.get(index).cloned(),
            None => vm.sys_module.dict().get_item_opt("stdout", vm).ok().flatten().filter(|_| !self.assigns_stdout),
        };
        let stream = match stream {
            Some(writer) if is_method && world::is_native(writer.class(), "writer") => {
                // What it would give is not known until it has written.
                require(!self.printer.rehearsing && !self.printer.owes_an_error())?;
                arguments.iter().skip(1).try_for_each(|row| self.may_look_in(row))?;
                stream_of_rows(&writer, &arguments[1..], vm)
            }
            stream => stream,
        };
        let stream = stream.ok_or(Trouble::Declined)?;
        if self.printer.stream.as_ref().is_none_or(|last| !last.is(&stream)) {
            require(is_plain_stream(&stream, vm))?;
            self.printer.stream = Some(stream.clone());
        }
        for (index, argument) in
            arguments.iter_mut().enumerate().skip(is_method.into()).filter(|&(index, _)| Some(index) != named)
        {
            self.may_read(argument)?;
            if index < positional && !is_method {
                *argument = argument.str(vm).map_err(|_| Trouble::Declined)?.into();
            }
        }
        let print = Print { callee, arguments, positional, names: names.map(<[_]>::to_vec) };
        if !self.printer.rehearsing && !self.printer.owes_an_error() {
            return self.write(print).map_err(Trouble::Raised);
        }

        let mut texts = print.arguments.iter().filter_map(|argument| argument.downcast_ref::<PyStr>());
        let result = match texts.clone().next().filter(|_| is_method) {
            Some(text) => vm.ctx.new_int(text.char_len()).into(),
            None => vm.ctx.none(),
        };
        match self.printer.owed.take() {
            Some((0, error)) => return Err(Trouble::Raised(error)),
            Some((made, error)) => self.printer.owed = Some((made - 1, error)),
            None => {
                require(texts.all(|text| can_encode(text.as_bytes(), &stream, vm)))?;
                self.printer.gathered.push(print);
            }
        }
        Ok(result)
    }

    /// Makes the prints that were gathered, or only forgets them. Returns whether all were made.
    pub(super) fn write_gathered(&mut self, wanted: bool) -> bool {
        let gathered = std::mem::take(&mut self.printer.gathered);
        let mut prints = gathered.into_iter().enumerate().filter(|_| wanted);
        let failure = prints.find_map(|(made, print)| Some((made, self.write(print).err()?)));
        self.printer.owed = self.printer.owed.take().or(failure);
        wanted && !self.printer.owes_an_error()
    }

    fn write(&self, Print { callee, arguments, positional, names }: Print) -> PyResult {
        let vm = self.session.vm;
        // An encoder may be written in Python.
        self.allowing_frames(|| callee.vectorcall(arguments, positional, names.as_deref(), vm))
    }
}

/// The file that a CSV writer writes to, if it is given one row, whose fields need no Python code to become text.
fn stream_of_rows(writer: &PyObject, arguments: &[PyObjectRef], vm: &VirtualMachine) -> Option<PyObjectRef> {
    let [row] = arguments else { return None };
    let are_plain = |fields: &[PyObjectRef]| fields.iter().all(|field| is_leaf(field, vm));
    match row.downcast_ref_if_exact::<PyList>(vm) {
        Some(list) => are_plain(&list.borrow_vec()),
        None => are_plain(row.downcast_ref_if_exact::<PyTuple>(vm)?.as_slice()),
    }
    .then_some(())?;
    let owner =
        |write: &PyObjectRef| Some(pyp_layout::method_def(write, vm).filter(|it| it.0.name == "write")?.1?.to_owned());
    writer.gc_get_referents().iter().find_map(owner)
}

fn can_encode(text: &[u8], stream: &PyObject, vm: &VirtualMachine) -> bool {
    let is_utf8 = |name: PyObjectRef| {
        name.downcast_ref::<PyStr>().is_some_and(|name| name.as_bytes().eq_ignore_ascii_case(b"utf-8"))
    };
    text.is_ascii() || str::from_utf8(text).is_ok() && stream.get_attr("encoding", vm).is_ok_and(is_utf8)
}

/// A text file of the built-in kind, all the way down to its descriptor or to the embedder's writer.
fn is_plain_stream(stream: &PyObject, vm: &VirtualMachine) -> bool {
    let mut layer = stream.to_owned();
    for (kind, inner) in [("TextIOWrapper", "buffer"), ("BufferedWriter", "raw")] {
        if world::is_native(layer.class(), kind) && layer.dict().is_none_or(|dict| !dict.contains_key("write", vm)) {
            let Ok(next) = layer.get_attr(inner, vm) else { return false };
            layer = next;
        }
    }
    !layer.is(stream) && ["FileIO", "HostStream"].iter().any(|kind| world::is_native(layer.class(), kind))
}
