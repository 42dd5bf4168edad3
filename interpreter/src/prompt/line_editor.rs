//! Line editing on a terminal, with history and completion of names.

use std::path::PathBuf;

use rustpython_vm::{PyResult, VirtualMachine};
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::DefaultHistory;
use rustyline::validate::Validator;
use rustyline::{CompletionType, Config, Context, Editor, Helper};

use crate::program;

pub(super) struct LineEditor<'vm> {
    vm: &'vm VirtualMachine,
    editor: Editor<Names<'vm>, DefaultHistory>,
    history: Option<PathBuf>,
}

impl<'vm> LineEditor<'vm> {
    /// Gives `None` if the terminal cannot be used.
    pub(super) fn new(vm: &'vm VirtualMachine) -> Option<Self> {
        let config = Config::builder().auto_add_history(true).completion_type(CompletionType::List).tab_stop(4);
        let mut editor = Editor::with_config(config.max_history_size(1000).ok()?.build()).ok()?;
        editor.set_helper(Some(Names(vm)));
        let history = std::env::home_dir().map(|home| home.join(".pyp_history"));
        if let Some(file) = &history {
            // There is none on the first run.
            let _ = editor.load_history(file);
        }
        Some(Self { vm, editor, history })
    }

    /// Gives `None` at the end of the input, and `KeyboardInterrupt` on Ctrl-C.
    pub(super) fn read_line(&mut self, prompt: &str) -> PyResult<Option<String>> {
        let vm = self.vm;
        // Other Python threads keep running, and may collect garbage, while the user types.
        match vm.allow_threads(|| self.editor.readline(prompt)) {
            Ok(line) => Ok(Some(line)),
            Err(ReadlineError::Interrupted) => {
                Err(vm.new_exception_empty(vm.ctx.exceptions.keyboard_interrupt.to_owned()))
            }
            Err(_) => Ok(None),
        }
    }
}

impl Drop for LineEditor<'_> {
    fn drop(&mut self) {
        if let Some(file) = &self.history {
            // A read-only home is no reason to complain at every exit.
            let _ = self.editor.append_history(file);
        }
    }
}

/// Completes the names and attributes that `__main__` can see.
struct Names<'vm>(&'vm VirtualMachine);

impl Names<'_> {
    fn starting_with(&self, word: &str) -> PyResult<Vec<String>> {
        let vm = self.0;
        let completer = vm.call_method(&*vm.import("rlcompleter", 0)?, "Completer", (program::main_globals(vm)?,))?;
        let method = if word.contains('.') { "attr_matches" } else { "global_matches" };
        vm.call_method(&completer, method, (word,))?.try_to_value(vm)
    }
}

impl Completer for Names<'_> {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        let before = &line[..cursor];
        if before.trim().is_empty() {
            return Ok((cursor, vec!["    ".to_owned()]));
        }
        let start = before.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_' || c == '.').len();
        // The editor runs detached from the VM.
        let names =
            rustpython_vm::vm::thread::attach_for_callback(self.0, || self.starting_with(&before[start..]).ok());
        Ok((start, names.unwrap_or_default()))
    }
}

impl Hinter for Names<'_> {
    type Hint = String;
}
impl Highlighter for Names<'_> {}
impl Validator for Names<'_> {}
impl Helper for Names<'_> {}
