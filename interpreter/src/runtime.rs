//! A running Python, and the ways to give it work.

use std::panic::resume_unwind;
use std::path::PathBuf;
use std::thread::JoinHandle;

use crossbeam_channel::{Receiver, Sender, bounded};
use rustpython_vm::{Interpreter, VirtualMachine};

use crate::{Builder, Error, Exit, Options, Program, exit, python_thread, startup, tiers};

/// One Python interpreter, on a thread of its own.
///
/// Programs run in the same `__main__` module, so a later one sees the names that an earlier one made. Dropping the
/// runtime waits for Python's threads, runs its `atexit` functions and writes the report.
pub struct Runtime {
    jobs: Sender<Job>,
    thread: Option<JoinHandle<Exit>>,
    handles_signals: bool,
}

enum Job {
    /// Gives the status with which a child that the job forked should end.
    Run(Box<dyn FnOnce(&VirtualMachine) -> Exit + Send>),
    End(Exit),
}

impl Runtime {
    /// Runs a script, or a folder or zip file that has a `__main__.py`.
    pub fn run_file(&self, path: impl Into<PathBuf>) -> Result<(), Error> {
        self.run(Program::File(path.into()))
    }

    /// Runs source code, as `-c` does.
    pub fn run_string(&self, source: impl Into<String>) -> Result<(), Error> {
        self.run(Program::Code(source.into().into()))
    }

    /// Runs a module, as `-m` does.
    pub fn run_module(&self, name: impl Into<String>) -> Result<(), Error> {
        self.run(Program::Module(name.into().into()))
    }

    /// Runs a program. An exception that nothing catches is returned, not printed.
    pub fn run(&self, program: Program) -> Result<(), Error> {
        self.call(move |vm| {
            let result = program.run(vm).map_err(|exception| Error::from_exception(vm, exception));
            exit::flush_streams(vm);
            let status = match result {
                Ok(()) => 0,
                Err(Error::Exit(status)) => status,
                Err(_) => 1,
            };
            (result, Exit::Status(status))
        })
    }

    /// Runs a program as the `python` command does: prints an uncaught exception, honours `-i`, and shuts down.
    pub fn run_main(mut self, program: Program) -> Exit {
        let exit = self.call(move |vm| {
            let exit = program.run_as_main(vm);
            (exit, exit)
        });
        self.end(exit)
    }

    /// Calls `visit` on Python's thread, to read or set Python values through RustPython's API.
    pub fn enter<T: Send + 'static>(&self, visit: impl FnOnce(&VirtualMachine) -> T + Send + 'static) -> T {
        self.call(move |vm| (visit(vm), Exit::Status(0)))
    }

    pub(crate) fn start(builder: Builder) -> Result<Self, Error> {
        let handles_signals = builder.settings.install_signal_handlers;
        // With no buffer, a job cannot be left waiting for a thread that has panicked.
        let (jobs, inbox) = bounded(0);
        let thread = python_thread::spawn({
            let builder = builder.clone();
            move || serve(startup::boot(&builder), &builder.options, &inbox)
        })?;
        let runtime = Self { jobs, thread: Some(thread), handles_signals };
        runtime.enter(move |vm| {
            startup::configure(vm, &builder).map_err(|exception| Error::from_exception(vm, exception))
        })?;
        Ok(runtime)
    }

    fn call<T: Send + 'static>(&self, job: impl FnOnce(&VirtualMachine) -> (T, Exit) + Send + 'static) -> T {
        let (answer, answered) = bounded(1);
        let caller = std::process::id();
        let job = Job::Run(Box::new(move |vm| {
            let (value, exit) = job(vm);
            // After a fork the caller's thread does not exist.
            if std::process::id() == caller {
                let _ = answer.send(value);
            }
            exit
        }));
        let value = self.waiting(|| self.jobs.send(job).ok().and_then(|()| answered.recv().ok()));
        value.expect("Python's thread has panicked")
    }

    fn end(&mut self, exit: Exit) -> Exit {
        let Some(thread) = self.thread.take() else { return exit };
        // If the thread is gone, joining it says why.
        let _ = self.jobs.send(Job::End(exit));
        match self.waiting(|| thread.join()) {
            Ok(exit) => exit,
            Err(_) if std::thread::panicking() => exit,
            Err(panic) => resume_unwind(panic),
        }
    }

    fn waiting<T>(&self, wait: impl FnOnce() -> T) -> T {
        if self.handles_signals { python_thread::yielding_signals(wait) } else { wait() }
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        self.end(Exit::Status(0));
    }
}

/// The life of Python's thread.
fn serve(interpreter: Interpreter, options: &Options, jobs: &Receiver<Job>) -> Exit {
    let parent = std::process::id();
    let forked = || std::process::id() != parent;
    let exit = loop {
        match jobs.recv().unwrap_or(Job::End(Exit::Status(0))) {
            Job::End(exit) => break exit,
            Job::Run(job) => {
                let exit = interpreter.enter(job);
                if forked() {
                    break exit;
                }
            }
        }
    };
    interpreter.enter(|vm| {
        exit::run_last_code(vm);
        if !forked() {
            tiers::finish(vm, options);
        }
    });
    let exit = exit::finalize(interpreter, exit);
    // This is the only thread that a forked child has, so nothing else can end it.
    if forked() { exit.end_process() } else { exit }
}
