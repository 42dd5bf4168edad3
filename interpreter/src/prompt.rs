//! The interactive prompt: reads a statement, runs it, prints its value or its traceback.

mod line_editor;

use std::io::{self, IsTerminal};

use rustpython_vm::builtins::{PyCode, PyStrRef};
use rustpython_vm::{AsObject, PyObjectRef, PyRef, PyResult, VirtualMachine};

use crate::{Exit, exit, program};
use line_editor::LineEditor;

/// A prompt that no program came before: greets the user and runs `PYTHONSTARTUP` first.
pub(crate) fn run_session(vm: &VirtualMachine) -> PyResult<()> {
    let settings = &vm.state.config.settings;
    if !settings.quiet {
        let hint = r#"Type "help", "copyright", "credits" or "license" for more information."#;
        exit::write_error(vm, &format!("{}\n{hint}\n", crate::version()));
    }
    if !settings.ignore_environment
        && let Some(file) = std::env::var_os("PYTHONSTARTUP").filter(|file| !file.is_empty())
    {
        match std::fs::read(&file) {
            Ok(source) => {
                let code = program::compile(vm, vm.ctx.new_bytes(source).into(), vm.fsdecode(file));
                survive(vm, code.and_then(|code| program::execute(vm, code)))?;
            }
            Err(error) => exit::write_error(vm, &format!("Could not open PYTHONSTARTUP: {error}\n")),
        }
    }
    run(vm)
}

/// Prompts until the input ends. The only error is `SystemExit`.
pub(crate) fn run(vm: &VirtualMachine) -> PyResult<()> {
    for (name, default) in [("ps1", ">>> "), ("ps2", "... ")] {
        vm.call_method(vm.sys_module.dict().as_object(), "setdefault", (name, default))?;
    }
    let mut prompt = Prompt {
        vm,
        // It remembers `from __future__` statements, and knows when a statement is complete.
        compiler: vm.call_method(&*vm.import("codeop", 0)?, "CommandCompiler", ())?,
        editor: (io::stdin().is_terminal() && io::stdout().is_terminal()).then(|| LineEditor::new(vm)).flatten(),
        statements: 0,
        ended: false,
    };
    while !prompt.ended {
        let code = prompt.read_statement();
        survive(vm, code.and_then(|code| code.map_or(Ok(()), |code| program::execute(vm, code))))?;
    }
    Ok(())
}

struct Prompt<'vm> {
    vm: &'vm VirtualMachine,
    compiler: PyObjectRef,
    editor: Option<LineEditor<'vm>>,
    statements: usize,
    ended: bool,
}

impl Prompt<'_> {
    fn read_statement(&mut self) -> PyResult<Option<PyRef<PyCode>>> {
        let vm = self.vm;
        let mut lines: Vec<String> = Vec::new();
        let file = format!("<stdin-{}>", self.statements);
        self.statements += 1;
        loop {
            let line = self.read_line(if lines.is_empty() { "ps1" } else { "ps2" })?;
            self.ended = line.is_none();
            if self.ended && lines.is_empty() {
                return Ok(None);
            }
            // The end of the input closes a block, as an empty line does.
            lines.push(line.unwrap_or_default());
            let source = vm.ctx.new_str(lines.join("\n"));
            let code = self.compile(&source, &file).inspect_err(|error| {
                error.set_traceback(None);
                let _ = error.as_object().set_attr("filename", vm.ctx.new_str("<stdin>"), vm);
            })?;
            if let Some(code) = code {
                program::remember_source(vm, &code, source, "<stdin>")?;
                return Ok(Some(code));
            }
        }
    }

    /// Gives `None` for a statement that more lines could complete.
    fn compile(&self, source: &PyStrRef, file: &str) -> PyResult<Option<PyRef<PyCode>>> {
        let vm = self.vm;
        let code = self.compiler.call((source.clone(), file, "single"), vm)?;
        if vm.is_none(&code) && self.ended {
            return program::compile(vm, source.clone().into(), vm.ctx.new_str(file)).map(Some);
        }
        code.try_into_value(vm)
    }

    fn read_line(&mut self, prompt_name: &'static str) -> PyResult<Option<String>> {
        let vm = self.vm;
        let prompt = vm.sys_module.get_attr(prompt_name, vm).and_then(|prompt| prompt.str(vm));
        let prompt = prompt.map(|prompt| prompt.to_string_lossy().into_owned()).unwrap_or_default();
        exit::flush_streams(vm);
        if let Some(editor) = &mut self.editor {
            return editor.read_line(&prompt);
        }
        exit::write_error(vm, &prompt);
        exit::flush_streams(vm);
        // Through `sys.stdin`, whose buffer `input()` shares.
        let line = vm.sys_module.get_attr("stdin", vm).and_then(|stdin| vm.call_method(&stdin, "readline", ()));
        let line = match line.and_then(|line| line.str(vm)) {
            Ok(line) => line.to_string_lossy().into_owned(),
            Err(interrupt) if interrupt.fast_isinstance(vm.ctx.exceptions.keyboard_interrupt) => return Err(interrupt),
            // `exit()` closes `sys.stdin`, but `-i` prompts all the same.
            Err(_) => io::stdin().lines().next().and_then(Result::ok).map(|line| line + "\n").unwrap_or_default(),
        };
        if line.is_empty() {
            exit::write_error(vm, "\n");
            return Ok(None);
        }
        Ok(Some(line.trim_end_matches(['\r', '\n']).to_owned()))
    }
}

/// Prints an exception and carries on, unless it asks for an exit.
fn survive(vm: &VirtualMachine, result: PyResult<()>) -> PyResult<()> {
    let Err(exception) = result else { return Ok(()) };
    if exception.fast_isinstance(vm.ctx.exceptions.system_exit) {
        return Err(exception);
    }
    exit::flush_streams(vm);
    match exit::print_exception(vm, &exception) {
        Some(Exit::Status(status)) => Err(vm.new_system_exit(vec![vm.ctx.new_int(status).into()].into())),
        _ => Ok(()),
    }
}
