//! The things that can run as `__main__`, and how each is started.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use rustpython_vm::builtins::{PyCode, PyDictRef, PyStrRef};
use rustpython_vm::scope::Scope;
use rustpython_vm::{AsObject, PyObjectRef, PyRef, PyResult, VirtualMachine};

use crate::{Exit, exit, prompt, search_path};

/// What to run as `__main__`.
#[derive(Clone, Debug)]
pub enum Program {
    /// A script, or a folder or zip file that has a `__main__.py`.
    File(PathBuf),
    /// A script whose first line is not Python, as with `-x`.
    FileAfterFirstLine(PathBuf),
    /// Source code, as with `-c`.
    Code(OsString),
    /// A module, as with `-m`.
    Module(OsString),
    /// Standard input: a prompt on a terminal or under `-i`, and otherwise a script.
    Stdin,
}

impl Program {
    /// A script that is not there is an exception, and no message of the command's.
    pub(crate) fn run_for_host(&self, vm: &VirtualMachine) -> PyResult<()> {
        if let Self::File(path) | Self::FileAfterFirstLine(path) = self
            && !path.is_dir()
            && !is_importable(vm, &vm.fsdecode(search_path::absolute(path)))?
        {
            let file = vm.call_method(&*vm.import("_io", 0)?, "open_code", (vm.fsdecode(path),))?;
            vm.call_method(&file, "close", ())?;
        }
        self.run(vm)
    }

    fn run(&self, vm: &VirtualMachine) -> PyResult<()> {
        match self {
            Self::File(path) => run_path(vm, path, false),
            Self::FileAfterFirstLine(path) => run_path(vm, path, true),
            Self::Code(source) => run_command(vm, vm.fsdecode(source)),
            Self::Module(name) => {
                if let Ok(current) = std::env::current_dir() {
                    search_first(vm, &current)?;
                }
                run_module(vm, vm.fsdecode(name), true)
            }
            Self::Stdin => {
                search_first(vm, Path::new(""))?;
                if stdin_is_interactive(vm) { prompt::run_session(vm) } else { run_stdin(vm) }
            }
        }
    }

    /// Runs the program, reports how it ended, and opens a prompt afterwards if that was asked for.
    pub(crate) fn run_as_main(&self, vm: &VirtualMachine) -> Exit {
        let result = self.run(vm);
        let settings = &vm.state.config.settings;
        // A program may ask for the prompt by setting the variable itself.
        let asked = !settings.ignore_environment && std::env::var_os("PYTHONINSPECT").is_some_and(|on| !on.is_empty());
        let inspect = (settings.inspect || asked) && stdin_is_interactive(vm) && !matches!(self, Self::Stdin);
        let result = if inspect {
            exit::flush_streams(vm);
            if let Err(exception) = result {
                exit::print_exception(vm, &exception);
            }
            prompt::run(vm)
        } else {
            result
        };
        result.map_or_else(|exception| Exit::report(vm, exception), |()| Exit::Status(0))
    }
}

/// Compiles through the builtin, which is the one compile path that has pyp's repairs.
pub(crate) fn compile(vm: &VirtualMachine, source: PyObjectRef, file: PyStrRef) -> PyResult<PyRef<PyCode>> {
    vm.builtins.get_attr("compile", vm)?.call((source, file, "exec", 0, true), vm)?.try_into_value(vm)
}

pub(crate) fn execute(vm: &VirtualMachine, code: PyRef<PyCode>) -> PyResult<()> {
    vm.run_code_obj(code, Scope::with_builtins(None, main_globals(vm)?, vm)).map(drop)
}

pub(crate) fn evaluate(vm: &VirtualMachine, expression: &str) -> PyResult {
    let arguments = (expression.trim(), "<string>", "eval", 0, true);
    let code = vm.builtins.get_attr("compile", vm)?.call(arguments, vm)?.try_into_value(vm)?;
    vm.run_code_obj(code, Scope::with_builtins(None, main_globals(vm)?, vm))
}

pub(crate) fn main_globals(vm: &VirtualMachine) -> PyResult<PyDictRef> {
    Ok(vm.ensure_main_module()?.dict())
}

/// Lets tracebacks show source that is in no file.
pub(crate) fn remember_source(vm: &VirtualMachine, code: &PyRef<PyCode>, source: PyStrRef, name: &str) -> PyResult<()> {
    vm.call_method(&*vm.import("linecache", 0)?, "_register_code", (code.clone(), source, name)).map(drop)
}

fn stdin_is_interactive(vm: &VirtualMachine) -> bool {
    vm.state.config.settings.interactive || io::stdin().is_terminal()
}

fn run_command(vm: &VirtualMachine, mut source: PyStrRef) -> PyResult<()> {
    // Python 3.14 lets `-c` code be indented as a whole.
    let text = source.to_string_lossy();
    if text.lines().find(|line| !line.trim().is_empty()).is_some_and(|line| line.starts_with([' ', '\t'])) {
        source = vm.call_method(&*vm.import("textwrap", 0)?, "dedent", (source.clone(),))?.try_into_value(vm)?;
    }
    let code = compile(vm, source.clone().into(), vm.ctx.new_str("<string>"))?;
    remember_source(vm, &code, source, "<string>")?;
    search_first(vm, Path::new(""))?;
    execute(vm, code)
}

fn run_module(vm: &VirtualMachine, name: PyStrRef, set_argv: bool) -> PyResult<()> {
    vm.call_method(&*vm.import("runpy", 0)?, "_run_module_as_main", (name, set_argv)).map(drop)
}

fn run_stdin(vm: &VirtualMachine) -> PyResult<()> {
    let mut source = Vec::new();
    io::stdin().read_to_end(&mut source).map_err(|error| cannot_open(vm, vm.ctx.new_str("<stdin>"), &error))?;
    let name = vm.ctx.new_str("<stdin>");
    describe_main(vm, &name, None)?;
    execute(vm, compile(vm, vm.ctx.new_bytes(source).into(), name)?)
}

fn run_path(vm: &VirtualMachine, given: &Path, skip_first_line: bool) -> PyResult<()> {
    let path = search_path::absolute(given);
    let name = vm.fsdecode(&path);
    if is_importable(vm, &name)? {
        vm.insert_sys_path(name.into())?;
        return run_module(vm, vm.ctx.new_str("__main__"), false);
    }
    let mut source = std::fs::read(&path).map_err(|error| cannot_open(vm, name.clone(), &error))?;
    // A script that is a link imports from beside its target.
    let target = path.canonicalize().unwrap_or_else(|_| path.clone());
    search_first(vm, target.parent().unwrap_or(&target))?;

    if path.extension().is_some_and(|extension| extension == "pyc") {
        describe_main(vm, &name, Some("SourcelessFileLoader"))?;
        let loader = main_globals(vm)?.get_item("__loader__", vm)?;
        return execute(vm, vm.call_method(&loader, "get_code", ("__main__",))?.try_into_value(vm)?);
    }
    if skip_first_line {
        // The line break stays, so that line numbers are the file's.
        source.drain(..source.iter().position(|&byte| byte == b'\n').unwrap_or(source.len()));
    }
    describe_main(vm, &name, Some("SourceFileLoader"))?;
    execute(vm, compile(vm, vm.ctx.new_bytes(source).into(), name)?)
}

/// Whether `path` is a folder or an archive that modules can be imported from.
fn is_importable(vm: &VirtualMachine, path: &PyStrRef) -> PyResult<bool> {
    let hooks: Vec<PyObjectRef> = vm.sys_module.get_attr("path_hooks", vm)?.try_to_value(vm)?;
    for hook in hooks {
        match hook.call((path.clone(),), vm) {
            Ok(_) => return Ok(true),
            Err(refusal) if refusal.fast_isinstance(vm.ctx.exceptions.import_error) => {}
            Err(failure) => return Err(failure),
        }
    }
    Ok(false)
}

fn describe_main(vm: &VirtualMachine, file: &PyStrRef, loader: Option<&str>) -> PyResult<()> {
    let globals = main_globals(vm)?;
    globals.set_item("__file__", file.clone().into(), vm)?;
    globals.set_item("__cached__", vm.ctx.none(), vm)?;
    if let Some(class) = loader {
        let loader =
            vm.call_method(&*vm.import("_frozen_importlib_external", 0)?, class, ("__main__", file.clone()))?;
        globals.set_item("__loader__", loader, vm)?;
    }
    Ok(())
}

/// Puts `folder` at the front of `sys.path`, unless `-P` or `-I` forbids it or it is there already.
fn search_first(vm: &VirtualMachine, folder: &Path) -> PyResult<()> {
    let folder: PyObjectRef = vm.fsdecode(folder).into();
    let first = vm.sys_module.get_attr("path", vm)?.get_item(&0usize, vm);
    // A host may run a script any number of times.
    let is_guest = !vm.state.config.settings.install_signal_handlers;
    let repeated =
        (is_guest || folder.length(vm)? == 0) && first.is_ok_and(|first| vm.bool_eq(&first, &folder).unwrap_or(false));
    if vm.state.config.settings.safe_path || repeated { Ok(()) } else { vm.insert_sys_path(folder) }
}

/// Says that a script cannot be read, and gives the `SystemExit` that ends the run with CPython's status.
fn cannot_open(vm: &VirtualMachine, name: PyStrRef, error: &io::Error) -> rustpython_vm::builtins::PyBaseExceptionRef {
    let name = name.as_object().repr(vm).unwrap_or(name);
    let number = error.raw_os_error().unwrap_or_default();
    let reason = error.to_string().replace(&format!(" (os error {number})"), "");
    exit::write_error(vm, &format!("pyp: can't open file {name}: [Errno {number}] {reason}\n"));
    vm.new_system_exit(vec![vm.ctx.new_int(2).into()].into())
}
