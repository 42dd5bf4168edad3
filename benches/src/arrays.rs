//! The `arrays` workloads at any size. They are built in, so that this command can be copied to another machine.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::Result;
use crate::measure::Python;

pub struct Workload {
    pub name: &'static str,
    pub source: &'static str,
    /// The argument of its `setup` that makes about so many innermost iterations.
    size: fn(f64) -> String,
    /// Those of its tiny size, of one past the crossover to threads, and of one as large as memory allows a GPU.
    iterations: [f64; 3],
}

/// What one process did.
pub struct Run {
    /// The seconds of each call of `run`, and of the whole process.
    pub calls: Vec<f64>,
    pub whole: f64,
    pub digest: String,
    pub stderr: String,
}

macro_rules! workloads {
    ($($name:ident: $iterations:expr, $size:expr;)*) => {[$(Workload {
        name: stringify!($name),
        source: include_str!(concat!("../workloads/arrays/", stringify!($name), ".py")),
        size: $size,
        iterations: $iterations,
    }),*]};
}

static ALL: [Workload; 12] = workloads! {
    black_scholes: [1e2, 8e6, 1e8], |n| format!("{n:.0}");
    conv2d: [5e2, 1e9, 1e10], |n| format!("({0:.0}, {0:.0})", (n / 49.0).sqrt() + 6.0);
    conway: [2e2, 3e8, 2e10], |n| format!("({:.0}, {:.0})", n.powf(0.38), n.powf(0.24));
    fbcorr: [6e2, 6e8, 3e10], |n| format!("({:.0}, 8, {:.0})", (n / 600.0).powf(0.2), (n / 600.0).powf(0.4) + 4.0);
    gemm: [1.7e3, 1.5e9, 1e11], |n| format!("{:.0}", n.cbrt());
    gemver: [5e2, 1.2e8, 1e9], |n| format!("{:.0}", (n / 3.0).sqrt());
    hilbert: [2e3, 1e8, 4e8], |n| format!("{:.0}", n.sqrt());
    jacobi2d: [5e2, 5e8, 3e10], |n| format!("({:.0}, {:.0})", n.powf(0.36) + 2.0, n.powf(0.28));
    mandelbrot: [1e3, 5e8, 2e10], |n| format!("({:.0}, {:.0}, 100)", (n / 40.0).sqrt(), 1.5 * (n / 40.0).sqrt());
    saxpy: [1e3, 1e9, 5e10], |n| format!("({:.0}, {:.0})", n.powf(0.75), n.powf(0.25));
    syr2k: [4e2, 4e8, 3e10], |n| format!("({0:.0}, {0:.0})", (2.0 * n).cbrt());
    vector_add: [1e3, 5e8, 2e10], |n| format!("({:.0}, {:.0})", n.powf(0.75), n.powf(0.25));
};

/// Those with these names, or all.
pub fn find(names: &[OsString]) -> Result<Vec<&'static Workload>> {
    let named = |name: &OsString| {
        ALL.iter().find(|it| name == it.name).ok_or_else(|| format!("no workload {}", name.display()).into())
    };
    if names.is_empty() { Ok(ALL.iter().collect()) } else { names.iter().map(named).collect() }
}

impl Workload {
    /// The size this share of the way from tiny to the largest, on a logarithmic scale.
    pub fn size(&self, share: f64, for_a_gpu: bool) -> String {
        let (least, most) = (self.iterations[0], self.iterations[1 + usize::from(for_a_gpu)]);
        (self.size)(least * (most / least).powf(share))
    }
}

/// A process that will run this workload's source so many times at a size, which is a Python expression.
pub fn command(python: &Path, options: &[impl AsRef<OsStr>], source: &str, size: &str, repeats: usize) -> Command {
    let mut command = Command::new(python);
    command.args(options).args(["-c", include_str!("../sweep/drive.py"), source, size, &repeats.to_string()]);
    command.stdin(Stdio::null());
    command
}

pub fn run(command: &mut Command) -> Result<Run> {
    let name = command.get_program().display().to_string();
    let output = Python::run(command)?;
    let (whole, stderr) = (output.seconds, String::from_utf8_lossy(&output.stderr).into_owned());
    let stdout = String::from_utf8(output.stdout)?;
    let (times, digests): (Vec<_>, Vec<_>) = stdout.lines().filter_map(|line| line.split_once(' ')).unzip();
    let digest = *digests.first().ok_or_else(|| format!("{name} printed no result"))?;
    if digests.iter().any(|&other| other != digest) {
        return Err(format!("{name} gave different results in one process").into());
    }
    let calls = times.into_iter().map(str::parse).collect::<std::result::Result<_, _>>()?;
    Ok(Run { calls, whole, digest: digest.to_owned(), stderr })
}

/// The highest tier that a loop of the workload ran in, under these options.
pub fn tier(pyp: &Path, options: &[&str], workload: &Workload, size: &str) -> Result<&'static str> {
    let options = [options, &["--explain"]].concat();
    let explained = run(command(pyp, &options, workload.source, size, 1).arg("no-digest"))?.stderr;
    let loops = || explained.lines().filter_map(|line| line.strip_prefix("workload.py:")?.split_once(": "));
    let is_used = |tier: &&str| loops().any(|(_, rest)| rest.starts_with(tier));
    Ok(["gpu", "threads", "native"].into_iter().find(is_used).unwrap_or("interpreter"))
}
