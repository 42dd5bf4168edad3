//! Passes text on to files, many pieces in one call.
//!
//! A text file keeps what it is given until it has a chunk. Only text that the file would keep is kept here instead,
//! so each write that reaches the system, and each error, comes at the same print as in the interpreter.

use pyp_layout::TextFile;
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyResult, VirtualMachine};

use super::files;

/// Text is kept for this many files at once.
const MOST_FILES: usize = 8;

#[derive(Default)]
pub struct Outbox {
    trays: Vec<Tray>,
}

struct Tray {
    file: PyObjectRef,
    is_utf8: bool,
    text: String,
    /// How long `text` may get. It is 0 until a write has shown that the file is open.
    room: usize,
}

impl Outbox {
    /// Whether it is UTF-8, or `None` if it is no plain file.
    pub fn examine(&mut self, file: &PyObject, vm: &VirtualMachine) -> Option<bool> {
        match self.trays.iter().find(|tray| tray.file.is(file)) {
            Some(tray) => Some(tray.is_utf8),
            None => files::is_plain_sink(file, vm).then(|| self.tray(file, vm).is_utf8),
        }
    }

    /// The file must be plain. Its encoder may be written in Python, here and below.
    pub fn write(&mut self, file: &PyObject, text: &str, vm: &VirtualMachine) -> PyResult<()> {
        let tray = self.tray(file, vm);
        if tray.text.len() + text.len() < tray.room {
            tray.text.push_str(text);
            return Ok(());
        }
        tray.empty(vm);
        vm.call_method(file, "write", (text,))?;
        tray.room = TextFile::of(file).filter(|_| tray.is_utf8).map_or(0, TextFile::room);
        Ok(())
    }

    pub fn flush(&mut self, file: &PyObject, vm: &VirtualMachine) -> PyResult<()> {
        self.tray(file, vm).empty(vm);
        vm.call_method(file, "flush", ()).map(drop)
    }

    /// Gives the files, which the caller must keep until their finalisers may run.
    pub fn close(&mut self, vm: &VirtualMachine) -> impl Iterator<Item = PyObjectRef> {
        self.trays.iter_mut().for_each(|tray| tray.empty(vm));
        self.trays.drain(..).map(|tray| tray.file)
    }

    fn tray(&mut self, file: &PyObject, vm: &VirtualMachine) -> &mut Tray {
        let index = self.trays.iter().position(|tray| tray.file.is(file)).unwrap_or_else(|| {
            if self.trays.len() == MOST_FILES {
                self.trays.remove(0).empty(vm);
            }
            let (text, is_utf8) = (String::new(), files::is_utf8(file, vm));
            self.trays.push(Tray { file: file.to_owned(), is_utf8, text, room: 0 });
            self.trays.len() - 1
        });
        &mut self.trays[index]
    }
}

impl Tray {
    fn empty(&mut self, vm: &VirtualMachine) {
        self.room = 0;
        if !self.text.is_empty() {
            // The file only keeps it, which cannot fail.
            if let Err(error) = vm.call_method(&self.file, "write", (self.text.as_str(),)) {
                vm.run_unraisable(error, None, self.file.clone());
            }
            self.text.clear();
        }
    }
}
