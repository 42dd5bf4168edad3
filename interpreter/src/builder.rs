//! Configures a [`Runtime`].

use std::ffi::OsString;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use pyp_backends::HostPool;
use rustpython_vm::Settings;

use crate::output::Writer;
use crate::{Backend, Error, Options, Runtime};

/// Everything that is fixed before Python starts.
///
/// A new builder reads nothing from the environment and installs no signal handlers.
///
/// ```
/// use std::time::Duration;
///
/// let runtime = pyp::Builder::new().time_limit(Duration::from_millis(10)).global_thread_pool().build()?;
/// assert!(matches!(runtime.run_string("while True: pass"), Err(pyp::Error::TimedOut(_))));
/// # Ok::<(), pyp::Error>(())
/// ```
#[derive(Clone)]
pub struct Builder {
    pub(crate) options: Options,
    pub(crate) settings: Settings,
    pub(crate) argv: Vec<OsString>,
    pub(crate) paths: Vec<PathBuf>,
    pub(crate) executable: Option<PathBuf>,
    pub(crate) virtual_env: Option<PathBuf>,
    pub(crate) companion: bool,
    pub(crate) companion_python: Option<PathBuf>,
    pub(crate) pycache_prefix: Option<PathBuf>,
    pub(crate) stdout: Option<Writer>,
    pub(crate) stderr: Option<Writer>,
    pub(crate) time_limit: Option<Duration>,
    pub(crate) pool: Option<HostPool>,
}

impl Builder {
    /// The defaults.
    pub fn new() -> Self {
        let mut settings = Settings::default();
        settings.install_signal_handlers = false;
        settings.utf8_mode = 1;
        Self {
            options: Options::default(),
            settings,
            argv: vec![OsString::new()],
            paths: Vec::new(),
            executable: None,
            virtual_env: None,
            companion: false,
            companion_python: None,
            pycache_prefix: None,
            stdout: None,
            stderr: None,
            time_limit: None,
            pool: None,
        }
    }

    /// Chooses where hot code runs, as `--backend` does.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.options.backend = backend;
        self
    }

    /// Limits the threads that a loop may use, as `--threads` does.
    pub fn threads(mut self, threads: NonZeroUsize) -> Self {
        self.options.threads = Some(threads);
        self
    }

    /// Runs parallel loops on your rayon pool, in place of threads of the runtime's own.
    ///
    /// The calling thread takes part, and never waits for a busy pool. By default a loop uses as many threads as the
    /// pool has.
    pub fn thread_pool(mut self, pool: impl Into<Arc<rayon::ThreadPool>>) -> Self {
        self.pool = Some(HostPool::Given(pool.into()));
        self
    }

    /// The same with rayon's global pool.
    pub fn global_thread_pool(mut self) -> Self {
        self.pool = Some(HostPool::Global);
        self
    }

    /// Stops each call that takes longer than this with [`Error::TimedOut`], which Python cannot catch.
    ///
    /// A Rust function that is running is not stopped, nor is one long operation of a built-in, nor a wait for input.
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.time_limit = Some(limit);
        self
    }

    /// Sends `sys.stdout` to `writer`, such as a [`Capture`](crate::Capture), as UTF-8 and unbuffered.
    pub fn stdout(mut self, writer: impl Write + Send + 'static) -> Self {
        self.stdout = Some(Arc::new(Mutex::new(writer)));
        self
    }

    /// The same for `sys.stderr`.
    pub fn stderr(mut self, writer: impl Write + Send + 'static) -> Self {
        self.stderr = Some(Arc::new(Mutex::new(writer)));
        self
    }

    /// Lets float sums and products be reordered and the functions of `math` be approximated, as `--fast-math` does.
    pub fn fast_math(mut self, fast_math: bool) -> Self {
        self.options.fast_math = fast_math;
        self
    }

    /// Says at the end what was done with each hot loop, as `--explain` does.
    pub fn explain(mut self, explain: bool) -> Self {
        self.options.explain = explain;
        self
    }

    /// Writes the same to a `.json` or `.html` file, as `--report` does.
    pub fn report(mut self, file: impl Into<PathBuf>) -> Self {
        self.options.report = Some(file.into());
        self
    }

    /// Replaces all of pyp's own options, for example with [`Options::from_env`].
    pub fn options(mut self, options: Options) -> Self {
        self.options = options;
        self
    }

    /// Sets `sys.argv`, the program's name included.
    pub fn argv(mut self, argv: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.argv = argv.into_iter().map(Into::into).collect();
        self
    }

    /// Adds a folder to `sys.path`, ahead of the standard library, as `PYTHONPATH` does.
    pub fn path(mut self, folder: impl Into<PathBuf>) -> Self {
        self.paths.push(folder.into());
        self
    }

    /// Sets `sys.executable`, the command that `multiprocessing` starts. Without it, that is empty.
    pub fn executable(mut self, command: impl Into<PathBuf>) -> Self {
        self.executable = Some(command.into());
        self
    }

    /// Uses the packages of a virtual environment.
    pub fn virtual_env(mut self, folder: impl Into<PathBuf>) -> Self {
        self.virtual_env = Some(folder.into());
        self
    }

    /// Lets packages that need C extensions be imported in a CPython process, which starts at the first such import.
    ///
    /// It is that of the [virtual environment](Self::virtual_env), or else `python3` on the `PATH`.
    pub fn companion(mut self, companion: bool) -> Self {
        self.companion = companion;
        self
    }

    /// The same with this CPython, as `PYP_PYTHON` does.
    pub fn companion_python(mut self, command: impl Into<PathBuf>) -> Self {
        self.companion_python = Some(command.into());
        self.companion(true)
    }

    /// Keeps cached bytecode under one folder instead of beside the sources.
    pub fn pycache_prefix(mut self, folder: impl Into<PathBuf>) -> Self {
        self.pycache_prefix = Some(folder.into());
        self
    }

    /// Changes Python's own settings, those of `-O`, `-W`, `-X` and the like.
    pub fn python(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.settings);
        self
    }

    /// Starts Python.
    pub fn build(mut self) -> Result<Runtime, Error> {
        self.options.check()?;
        Runtime::start(&self)
    }

    /// Whether the process is another program's. It is Python's own if Python handles its signals.
    pub(crate) fn is_guest(&self) -> bool {
        !self.settings.install_signal_handlers
    }
}

impl Default for Builder {
    fn default() -> Self {
        Self::new()
    }
}
