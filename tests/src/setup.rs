//! The ways of running pyp that tests compare.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fmt, fs};

use tempfile::TempDir;

use crate::{Finished, Report, Running};

/// One choice of pyp's options and variables. A failure inside the compiler always aborts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setup {
    backend: &'static str,
    threads: Option<u32>,
    stress: Option<u64>,
    llvm: bool,
    dump: bool,
    adapter: bool,
    trial: Option<&'static str>,
    vectors: Option<&'static str>,
    ranks: Option<u32>,
    patience: Option<u32>,
}

/// A finished run, with its report or why there is none.
pub struct Outcome {
    pub process: Finished,
    pub report: Result<Report, String>,
}

/// A run in progress.
pub struct Started {
    pub process: Running,
    report_folder: TempDir,
}

impl Setup {
    pub const AUTO: Self = Self {
        backend: "auto",
        threads: None,
        stress: None,
        llvm: true,
        dump: false,
        adapter: true,
        trial: None,
        vectors: None,
        ranks: None,
        patience: None,
    };
    pub const INTERPRETER: Self = Self { backend: "interpreter", ..Self::AUTO };
    pub const NATIVE: Self = Self { backend: "native", ..Self::AUTO };
    /// Three threads split most trip counts unevenly.
    pub const THREADS: Self = Self::threads(3);
    /// What falls to the CPU is left to Cranelift, since other setups test LLVM.
    pub const GPU: Self = Self { backend: "gpu", ..Self::THREADS.without_llvm() };

    /// Only a hang takes this long, even on a busy machine.
    pub const LIMIT: Duration = Duration::from_secs(180);

    pub const fn threads(count: u32) -> Self {
        Self { backend: "threads", threads: Some(count), ..Self::AUTO }
    }

    pub const fn cluster(ranks: u32) -> Self {
        Self { backend: "cluster", ..Self::AUTO.on_ranks(ranks) }
    }

    /// Runs the build that has MPI, under `mpirun`, with one thread for each rank.
    pub const fn on_ranks(self, ranks: u32) -> Self {
        Self { ranks: Some(ranks), ..self.with_threads(1) }
    }

    pub const fn with_threads(self, count: u32) -> Self {
        Self { threads: Some(count), ..self }
    }

    /// Sets `PYP_PATIENCE`.
    pub const fn with_patience(self, seconds: u32) -> Self {
        Self { patience: Some(seconds), ..self }
    }

    /// Hands back to the interpreter at every guard in turn.
    pub const fn stressed(self, seed: u64) -> Self {
        Self { stress: Some(seed), ..self }
    }

    /// Leaves every kernel to Cranelift.
    pub const fn without_llvm(self) -> Self {
        Self { llvm: false, ..self }
    }

    /// Hides every Vulkan driver.
    pub const fn without_adapter(self) -> Self {
        Self { adapter: false, ..self }
    }

    /// Sets `PYP_GPU_TRIAL`.
    pub const fn with_trial(self, trial: &'static str) -> Self {
        Self { trial: Some(trial), ..self }
    }

    /// Sets `PYP_VECTORS`.
    pub const fn with_vectors(self, vectors: &'static str) -> Self {
        Self { vectors: Some(vectors), ..self }
    }

    /// Prints the IR on stderr.
    pub const fn dumping_ir(self) -> Self {
        Self { dump: true, ..self }
    }

    pub fn has_threads(self) -> bool {
        self.backend == "threads"
    }

    pub fn has_gpu(self) -> bool {
        self.backend == "gpu"
    }

    pub fn run(self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Outcome {
        self.start(arguments).finish(Self::LIMIT)
    }

    pub fn start(self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Started {
        let report_folder = tempfile::tempdir().expect("a temporary folder");
        let mut command = self.ranks.map_or_else(|| Command::new(pyp_path()), mpirun);
        command.args(self.ranks.map(|_| pyp_path().with_file_name("pyp-mpi")));
        // The caller's settings must not change what is tested, apart from where LLVM is.
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if text.starts_with("PYTHON") || text.starts_with("PYP_") && text != "PYP_LLVM" {
                command.env_remove(&name);
            }
        }
        command.env("PYP_CALIBRATION", report_folder.path().join("none.json"));
        let driver = if self.adapter { vulkan_driver() } else { "/nonexistent".into() };
        command.env("VK_DRIVER_FILES", &driver).env("VK_ICD_FILENAMES", &driver);
        command.envs(self.variables()).args(self.options()).arg("-B");
        command.arg(format!("--report={}", report_folder.path().join("report.json").display()));
        Started { process: Running::start(command.args(arguments)), report_folder }
    }

    fn variables(self) -> Vec<(&'static str, String)> {
        let mut variables = vec![("PYP_STRICT", "1".to_owned())];
        variables.extend(self.stress.map(|seed| ("PYP_STRESS", seed.to_string())));
        variables.extend((!self.llvm).then(|| ("PYP_LLVM", "/nonexistent".to_owned())));
        variables.extend(self.dump.then(|| ("PYP_DUMP", "ir".to_owned())));
        variables.extend(self.trial.map(|trial| ("PYP_GPU_TRIAL", trial.to_owned())));
        variables.extend(self.vectors.map(|vectors| ("PYP_VECTORS", vectors.to_owned())));
        variables.extend(self.patience.map(|seconds| ("PYP_PATIENCE", seconds.to_string())));
        variables
    }

    fn options(self) -> Vec<String> {
        let mut options = vec![format!("--backend={}", self.backend)];
        options.extend(self.threads.map(|count| format!("--threads={count}")));
        options
    }
}

/// The shell command.
impl fmt::Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.variables().iter().try_for_each(|(name, value)| write!(f, "{name}={value} "))?;
        let command = self.ranks.map_or("pyp".to_owned(), |ranks| format!("mpirun -n {ranks} pyp-mpi"));
        write!(f, "{command} {}", self.options().join(" "))
    }
}

impl Started {
    pub fn finish(self, limit: Duration) -> Outcome {
        let process = self.process.finish(limit);
        let text = fs::read_to_string(self.report_folder.path().join("report.json"));
        let report = text.map_err(|error| format!("no report: {error}")).and_then(|text| Report::parse(&text));
        Outcome { process, report }
    }
}

/// Open MPI's launcher, kept to this machine's shared memory, and with no rank tied to a core that other tests use.
pub fn mpirun(ranks: u32) -> Command {
    let mut command = Command::new("mpirun.openmpi");
    command.args(["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]);
    command.args(["--mca", "pml", "ob1", "--mca", "btl", "^tcp,openib,ofi,uct", "-n", &ranks.to_string()]);
    command
}

/// `VK_DRIVER_FILES`, or else lavapipe, so that a real GPU does not change what is tested.
pub fn vulkan_driver() -> PathBuf {
    env::var_os("VK_DRIVER_FILES").map(PathBuf::from).unwrap_or_else(|| {
        let names = ["lvp_icd.json".to_owned(), format!("lvp_icd.{}.json", env::consts::ARCH)];
        let [plain, named] = names.map(|name| Path::new("/usr/share/vulkan/icd.d").join(name));
        if plain.exists() { plain } else { named }
    })
}

/// `PYP_UNDER_TEST`, or else the `pyp` that Cargo built with this executable.
pub fn pyp_path() -> PathBuf {
    if let Some(path) = env::var_os("PYP_UNDER_TEST") {
        return path.into();
    }
    // Binaries lie beside it, and tests one folder down.
    let this = env::current_exe().expect("this executable's path");
    let found = this.ancestors().skip(1).take(2).map(|folder: &Path| folder.join("pyp")).find(|path| path.is_file());
    found.expect("pyp is not built: run `cargo build-all`, or set PYP_UNDER_TEST")
}
