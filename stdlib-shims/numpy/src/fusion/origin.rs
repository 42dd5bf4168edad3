//! Where a deferred operation was asked for, and under which settings, so that it warns as it would have then.

use pyp_layout::Frame;
use pyp_ufuncs::Faults;
use rustpython_vm::builtins::{PyCode, PyDictRef};
use rustpython_vm::warn::warn_explicit;
use rustpython_vm::{AsObject, PyRef, PyResult, VirtualMachine};

pub(crate) struct Origin {
    /// The others were ignored.
    pub warned: Faults,
    code: PyRef<PyCode>,
    globals: PyDictRef,
    position: u32,
}

impl Origin {
    pub(super) fn new(frame: Frame<'_>, warned: Faults) -> Self {
        let (code, globals) = (frame.public().code().to_owned(), frame.public().globals().to_owned());
        Self { warned, code, globals, position: frame.position() }
    }

    pub fn warn(&self, message: String, vm: &VirtualMachine) -> PyResult<()> {
        let location = self.code.locations.get(self.position.saturating_sub(1) as usize);
        let (file, line) = (self.code.source_path().to_owned(), location.map_or(0, |(start, _)| start.line.get()));
        let module = self.globals.get_item_opt("__name__", vm)?.unwrap_or_else(|| vm.new_pyobj("<string>"));
        let registry =
            self.globals.get_or_insert(vm, &vm.new_pyobj("__warningregistry__"), || vm.ctx.new_dict().into())?;
        let (category, message) = (vm.ctx.exceptions.runtime_warning, vm.new_pyobj(message));
        match warn_explicit(Some(category.to_owned()), message, file, line, Some(module), registry, None, None, vm) {
            // No filter made it an error when the operation was asked for.
            Err(error) if error.fast_isinstance(category) => Ok(()),
            outcome => outcome,
        }
    }
}
