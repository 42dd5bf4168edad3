//! The options that choose how code runs, and the two points where the compiled tiers join the runtime.

use std::ffi::{OsStr, OsString};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pyp_backends::HostPool;
use pyp_tiering::{Dump, GpuUse, Report, Settings, Tiers};
use rustpython_vm::VirtualMachine;
use strum::VariantNames;

use crate::{Builder, Error};

/// Where hot code runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Backend {
    /// The cost model chooses.
    #[default]
    Auto,
    /// Nothing is compiled.
    Interpreter,
    /// Compiled code on one thread.
    Native,
    /// Compiled code, with independent iterations spread over threads.
    Threads,
    /// As `Threads`, with the GPU for every loop that it can run exactly.
    Gpu,
    /// As `Threads`, with the other ranks of the job for all that they can run. Only the command joins a job.
    Cluster,
}

/// pyp's own options, as opposed to Python's.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Where hot code runs.
    pub backend: Backend,
    /// How many threads a loop may use. `None` means the cores this process may use.
    pub threads: Option<NonZeroUsize>,
    /// Whether float sums and products may be reordered, which changes their last digits.
    pub fast_math: bool,
    /// Whether to say at exit, on stderr, what was done with each hot loop and why.
    pub explain: bool,
    /// Where to write the same as JSON or HTML. Absolute once the runtime is built, since programs change directory.
    pub report: Option<PathBuf>,
}

/// Called once the VM is initialised and repaired, before any user code.
pub(crate) fn install(vm: &VirtualMachine, builder: &Builder) -> Option<Arc<Tiers>> {
    let options = &builder.options;
    if options.backend == Backend::Interpreter {
        return None;
    }
    let threads = if options.backend == Backend::Native { NonZeroUsize::new(1) } else { options.threads };
    let pooled = builder.pool.as_ref().map(HostPool::threads).and_then(NonZeroUsize::new);
    // The caller's thread is one more than the pool has.
    let threads = threads.map(|asked| pooled.map_or(asked, |pooled| asked.min(pooled.saturating_add(1)))).or(pooled);
    let dump = std::env::var("PYP_DUMP").unwrap_or_default();
    let settings = Settings {
        forced: options.backend != Backend::Auto,
        forced_threads: matches!(options.backend, Backend::Threads | Backend::Gpu | Backend::Cluster),
        gpu: match options.backend {
            Backend::Auto => GpuUse::IfItPays,
            Backend::Gpu => GpuUse::Always,
            _ => GpuUse::Never,
        },
        threads: threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get),
        pool: builder.pool.clone(),
        fast_math: options.fast_math,
        reports: options.explain || options.report.is_some() || builder.is_guest(),
        strict: std::env::var_os("PYP_STRICT").is_some_and(|value| value == "1"),
        stress: std::env::var("PYP_STRESS").ok().and_then(|seed| seed.parse().ok()),
        dump: Dump { ir: dump.contains("ir"), visits: dump.contains("visits") },
    };
    Tiers::install(vm, &settings).inspect_err(|error| eprintln!("pyp: nothing will be compiled: {error}")).ok()
}

/// Called once when the program has ended, after its `atexit` functions. Not called in forked children.
pub(crate) fn finish(vm: &VirtualMachine, tiers: Option<Arc<Tiers>>, options: &Options) {
    let report = tiers.map_or_else(Report::default, |tiers| tiers.finish(vm));
    if options.explain {
        eprint!("{}", report.explain());
    }
    if let Some(path) = &options.report
        && let Err(error) = std::fs::write(path, if is_html(path) { report.to_html() } else { report.to_json() })
    {
        eprintln!("pyp: cannot write the report to '{}': {error}", path.display());
    }
}

fn is_html(report: &Path) -> bool {
    report.extension().is_some_and(|extension| extension == "html")
}

impl Options {
    /// Every option's name. It is `--NAME` on the command line and `PYP_NAME` in the environment.
    pub const NAMES: &[&str] = &["backend", "threads", "fast-math", "explain", "report"];

    /// Whether `--name` is complete without a value.
    pub fn is_switch(name: &str) -> bool {
        matches!(name, "explain" | "fast-math")
    }

    /// The options that the `PYP_*` variables give. An empty variable counts as unset.
    pub fn from_env() -> Result<Self, Error> {
        let mut options = Self::default();
        for name in Self::NAMES {
            let variable = format!("PYP_{}", name.to_uppercase().replace('-', "_"));
            if let Some(value) = std::env::var_os(&variable).filter(|value| !value.is_empty()) {
                options.set(name, &value).map_err(|error| Error::Option(format!("{variable}: {error}")))?;
            }
        }
        Ok(options)
    }

    /// Sets the option `name` from its text.
    pub fn set(&mut self, name: &str, value: &OsStr) -> Result<(), Error> {
        let text = value.to_string_lossy();
        let expected = |what: &str| Error::Option(format!("expected {what}, got '{text}'"));
        let switch = || match text.to_lowercase().as_str() {
            "1" | "true" | "yes" | "on" => Ok(true),
            "0" | "false" | "no" | "off" => Ok(false),
            _ => Err(expected("1 or 0")),
        };
        match name {
            "backend" => {
                self.backend =
                    text.parse().map_err(|_| expected(&format!("one of {}", Backend::VARIANTS.join(", "))))?
            }
            "threads" => self.threads = Some(text.parse().map_err(|_| expected("a whole number from 1 up"))?),
            "fast-math" => self.fast_math = switch()?,
            "explain" => self.explain = switch()?,
            "report" => self.report = Some(OsString::from(value).into()),
            _ => return Err(Error::Option(format!("there is no option named '{name}'"))),
        }
        Ok(())
    }

    /// Refuses a report that could not be written, now rather than after a long run.
    pub(crate) fn check(&mut self) -> Result<(), Error> {
        let Some(report) = &mut self.report else { return Ok(()) };
        let refuse = |why: &str| Error::Option(format!("cannot write a report to '{}': {why}", report.display()));
        if !is_html(report) && report.extension().is_none_or(|extension| extension != "json") {
            return Err(refuse("the name must end in .json or .html"));
        }
        let absolute = std::path::absolute(&*report).map_err(|error| refuse(&error.to_string()))?;
        if absolute.is_dir() {
            return Err(refuse("it is a folder"));
        }
        if !absolute.parent().is_some_and(|folder| folder.is_dir()) {
            return Err(refuse("its folder does not exist"));
        }
        *report = absolute;
        Ok(())
    }
}
