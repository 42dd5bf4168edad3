//! A running Python, and the ways to give it work.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rustpython_vm::VirtualMachine;
use rustpython_vm::builtins::PyDict;

use crate::engine::Core;
use crate::{
    Arguments, Builder, Error, Exit, FromPython, Function, InterruptHandle, IntoPython, Module, Object, Program,
    PureFn, Report, Result, RustFn, Value, exit, program, startup,
};

/// One Python interpreter, with the code that it has compiled.
///
/// Programs run in the same `__main__` module, so a later one sees the names that an earlier one made. Python runs on
/// the thread that calls it. Threads may share a runtime, and their calls take turns. Dropping it waits for Python's
/// threads, runs its `atexit` functions, writes the report and frees its memory.
pub struct Runtime {
    core: Arc<Core>,
    /// The variables of `__main__`.
    globals: Object,
}

impl Runtime {
    /// Starts Python with the defaults. A [`Builder`] changes them.
    pub fn new() -> Result<Self> {
        Builder::new().build()
    }

    /// Runs a script, or a folder or zip file that has a `__main__.py`.
    pub fn run_file(&self, path: impl Into<PathBuf>) -> Result<()> {
        self.run(Program::File(path.into()))
    }

    /// Runs source code, as `-c` does. It may be indented as a whole.
    pub fn run_string(&self, source: impl Into<String>) -> Result<()> {
        self.run(Program::Code(source.into().into()))
    }

    /// Runs a module, as `-m` does.
    pub fn run_module(&self, name: impl Into<String>) -> Result<()> {
        self.run(Program::Module(name.into().into()))
    }

    /// Runs a program. An exception that nothing catches is returned, not printed.
    pub fn run(&self, program: Program) -> Result<()> {
        self.core.enter(|py| {
            let result = py.check(program.run_for_host(py.vm));
            exit::flush_streams(py.vm);
            result
        })
    }

    /// Runs a program as the `python` command does: prints an uncaught exception, honours `-i`, and shuts down.
    ///
    /// The process is expected to end next, so the runtime's memory is not freed.
    pub fn run_main(self, program: Program) -> Exit {
        let exit = self.core.visit(|py| program.run_as_main(py.vm), |exit| *exit).map_or(Exit::Status(1), |it| it.0);
        self.core.close(Some(exit)).unwrap_or(exit)
    }

    /// Evaluates an expression among the variables of `__main__`.
    pub fn eval<T: FromPython>(&self, expression: &str) -> Result<T> {
        self.core.enter(|py| {
            let result = py.checked(program::evaluate(py.vm, expression)).and_then(|value| value.extract());
            exit::flush_streams(py.vm);
            result
        })
    }

    /// Calls a function of `__main__`, or a built-in one. What is compiled for one call serves the later ones.
    ///
    /// `arguments` is a tuple of [`Argument`](crate::Argument)s, in which slices are lent as NumPy arrays.
    ///
    /// ```
    /// let runtime = pyp::Runtime::new()?;
    /// runtime.run_string("def scale(xs, factor):\n    xs *= factor\n    return len(xs)")?;
    /// let mut samples = vec![1.0, 2.5];
    /// let count: usize = runtime.call("scale", (&mut samples, 2))?;
    /// assert_eq!((count, samples), (2, vec![2.0, 5.0]));
    /// # Ok::<(), pyp::Error>(())
    /// ```
    pub fn call<T: FromPython>(&self, function: &str, arguments: impl Arguments) -> Result<T> {
        self.globals.with(|globals| variable(&globals, function)?.call(arguments))
    }

    /// Reads a variable of `__main__`, or a built-in.
    pub fn get<T: FromPython>(&self, name: &str) -> Result<T> {
        self.globals.with(|globals| variable(&globals, name)?.extract())
    }

    /// Sets a variable of `__main__`.
    pub fn set(&self, name: &str, value: impl IntoPython) -> Result<()> {
        self.globals.with(|Value { object, py }| {
            py.check(object.set_item(py.vm.ctx.intern_str(name), value.into_python(py)?.object, py.vm))
        })
    }

    /// Imports a module. A name with dots gives the innermost.
    pub fn import(&self, module: &str) -> Result<Object> {
        self.core.enter(|py| py.import(module)?.extract())
    }

    /// Gives `__main__` a Rust function, as [`Function::new`] makes it.
    pub fn register<P>(&self, name: &str, function: impl RustFn<P>) -> Result<()> {
        self.set(name, Function::new(name, function))
    }

    /// Gives `__main__` a Rust function that parallel loops can call. [`Function::pure`] says what it must promise.
    pub fn register_pure<P>(&self, name: &str, function: impl PureFn<P>) -> Result<()> {
        self.set(name, Function::pure(name, function))
    }

    /// Lets any Python code of this runtime import `module`.
    pub fn register_module(&self, module: Module) -> Result<()> {
        self.core.enter(|py| module.register(py))
    }

    /// Changes the [time limit](Builder::time_limit) of later calls.
    pub fn set_time_limit(&self, limit: Option<Duration>) {
        self.core.stopper.set_limit(limit);
    }

    /// A handle with which another thread can stop a call.
    pub fn interrupt_handle(&self) -> InterruptHandle {
        InterruptHandle(Arc::clone(&self.core.stopper))
    }

    /// What has been done with each hot loop so far, as `--explain` and `--report` say it.
    ///
    /// ```
    /// let runtime = pyp::Builder::new().backend(pyp::Backend::Threads).build()?;
    /// runtime.run_string("xs = [0] * 1000\nfor i in range(1000): xs[i] = i * i")?;
    /// let report = runtime.report()?;
    /// assert!(report.loops[0].line == 2 && report.loops[0].parallel);
    /// # Ok::<(), pyp::Error>(())
    /// ```
    pub fn report(&self) -> Result<Report> {
        self.core.enter(|py| Ok(py.core.stopper.tiers().map_or_else(Report::default, |tiers| tiers.report(py.vm))))
    }

    /// Calls `visit` with the VM, for what needs [RustPython's API](crate::vm).
    ///
    /// # Panics
    /// If the runtime cannot be entered, where the other methods give an error.
    pub fn enter<T>(&self, visit: impl FnOnce(&VirtualMachine) -> T) -> T {
        self.core.visit(|py| visit(py.vm), |_| Exit::Status(0)).unwrap_or_else(|refusal| panic!("{refusal}")).0
    }

    pub(crate) fn start(builder: &Builder) -> Result<Self> {
        let core = Core::start(builder)?;
        let globals = core.enter(|py| {
            py.check(py.core.threads.watch_starts(py.vm).and_then(|()| startup::configure(py.vm, builder)))?;
            py.checked(program::main_globals(py.vm).map(Into::into))?.extract()
        });
        let globals = globals.inspect_err(|_| _ = core.close(None))?;
        core.stopper.set_limit(builder.time_limit);
        Ok(Self { core, globals })
    }
}

fn variable<'py>(globals: &Value<'py>, name: &str) -> Result<Value<'py>> {
    let (py, own) = (globals.py, globals.object.downcast_ref::<PyDict>().expect("a module's dict"));
    let found = match py.check(own.get_item_opt(name, py.vm))? {
        None => py.check(py.vm.builtins.dict().get_item_opt(name, py.vm))?,
        found => found,
    };
    found.map(|it| py.value(it)).ok_or_else(|| Error::exception("NameError", format!("name '{name}' is not defined")))
}

impl std::fmt::Debug for Runtime {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Runtime").finish_non_exhaustive()
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        self.core.close(None);
    }
}
