//! `pyp --calibrate`: times the two loops of `probes.py` under each back end, and keeps the rates that follow.
//!
//! Each back end gets a process of its own, so that loading and compiling are timed as a program would meet them.
//! Other work on the machine makes the rates too low.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use pyp_analyzer::cost::{GpuRates, Operations, Rates};

use crate::gpu::{Gpu, GpuUse, Status};
use crate::lower::Target;

/// One tap of `smooth`, as the cost model counts it.
const TAP: Operations = Operations { inline: 4.5, called: 0.0, iterations: 1.0, elements: 2.0, floats: 2.0 };
/// The bytes that `sweep` reads and writes for an element.
const ELEMENT: f64 = 24.0;

const TINY_SMOOTH: Probe = Probe("smooth", 64, 32);
const SMOOTH: Probe = Probe("smooth", 1 << 14, 64);
const TINY_SWEEP: Probe = Probe("sweep", 64, 0);
const IN_CACHE: Probe = Probe("sweep", 1 << 15, 0);
const IN_MEMORY: Probe = Probe("sweep", 1 << 22, 0);
/// One that fills a GPU, and one that leaves it nearly empty.
const WIDE: Probe = Probe("smooth", 1 << 18, 128);
const NARROW: Probe = Probe("smooth", 64, 1 << 15);
/// These end as soon as they are launched, but have enough threads for `--backend=gpu` to go on launching them.
const SHORT_SMOOTH: Probe = Probe("smooth", 1 << 12, 4);
const SHORT_SWEEP: Probe = Probe("sweep", 1 << 12, 0);

#[derive(Debug, thiserror::Error)]
pub enum CalibrationError {
    #[error("there is no cache folder to keep the calibration in; name a file in PYP_CALIBRATION")]
    NoFolder,
    #[error("cannot write the calibration to '{}': {}", .0.display(), .1)]
    Write(PathBuf, io::Error),
    #[error("cannot time the loops: {0}")]
    Probe(String),
}

/// The loop's name, its elements and its taps.
#[derive(Clone, Copy)]
struct Probe(&'static str, u32, u32);

/// In seconds.
#[derive(Clone, Copy)]
struct Times {
    /// What the first call took beyond a later one.
    compiling: f64,
    /// A call that runs the loop once, and each further run.
    once: f64,
    each: f64,
}

/// Measures this machine with the command `pyp`, says how that goes on `progress`, and gives the file that it wrote.
pub fn calibrate(pyp: &Path, progress: &mut dyn io::Write) -> Result<PathBuf, CalibrationError> {
    let path = super::path().ok_or(CalibrationError::NoFolder)?;
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let mut rates = Rates::default();
    let mut steps = 1..;
    let mut step = |name: &str, measure: &mut dyn FnMut() -> Result<String, CalibrationError>| {
        // Nobody need be reading.
        let _ = write!(progress, "[{}/5] {name:<12}", steps.next().unwrap_or(0)).and_then(|()| progress.flush());
        let found = measure();
        let _ = writeln!(progress, "{}", found.as_deref().unwrap_or("failed"));
        found.map(drop)
    };

    step("interpreter", &mut || {
        let [times] = time(pyp, &["--backend=interpreter"], true, [TINY_SMOOTH])?;
        rates.instruction *= times.each / TINY_SMOOTH.taps() / rates.interpreted(&TAP);
        Ok(format!("{:.1} ns an instruction", 1e9 * rates.instruction))
    })?;
    let one_thread = ["--backend=threads", "--threads=1"];
    let mut first_compilation = 0.0;
    step("native", &mut || {
        let [smooth, sweep] = time(pyp, &one_thread, false, [SMOOTH, TINY_SWEEP])?;
        (rates.cycle, first_compilation) = (smooth.each / SMOOTH.cycles(), smooth.compiling);
        // That was a region and its kernels.
        rates.cranelift = (sweep.compiling / 2.0).clamp(1e-4, 1e-2);
        Ok(format!("{:.2} ns an operation, {:.1} ms to compile", 0.5e9 * rates.cycle, 1e3 * rates.cranelift))
    })?;
    let mut alone_in_cache = 0.0;
    step("vectors", &mut || {
        let [smooth, cache, memory] = time(pyp, &one_thread, true, [SMOOTH, IN_CACHE, IN_MEMORY])?;
        rates.lanes_gain = (rates.cycle * SMOOTH.cycles() / smooth.each).max(1.0);
        rates.llvm = (smooth.compiling - first_compilation).clamp(5e-3, 0.2);
        (rates.cache_bandwidth, alone_in_cache) = (IN_CACHE.bytes() / cache.each, cache.each);
        rates.core_bandwidth = IN_MEMORY.bytes() / memory.each;
        rates.memory_bandwidth = rates.core_bandwidth;
        let (gain, compile, bandwidth) = (rates.lanes_gain, 1e3 * rates.llvm, rates.core_bandwidth / 1e9);
        Ok(format!("{gain:.1} times as fast, {compile:.0} ms to compile, {bandwidth:.0} GB/s from memory"))
    })?;
    step("threads", &mut || {
        if threads == 1 {
            return Ok("only one core".to_owned());
        }
        let [cache, memory] = time(pyp, &["--backend=threads"], true, [IN_CACHE, IN_MEMORY])?;
        rates.fork_and_join = (cache.each - alone_in_cache / threads as f64).clamp(2e-6, 5e-5);
        rates.memory_bandwidth = IN_MEMORY.bytes() / memory.each;
        let (fork, bandwidth) = (1e6 * rates.fork_and_join, rates.memory_bandwidth / 1e9);
        Ok(format!("{threads} cores, {fork:.1} µs to fork and join, {bandwidth:.0} GB/s from memory"))
    })?;
    step("GPU", &mut || {
        rates.gpu = None;
        let (name, start_up) = match find_gpu() {
            Ok(found) => found,
            Err(why) => return Ok(format!("none: {why}")),
        };
        let gpu = rates.gpu.insert(measure_gpu(pyp, start_up)?);
        let (start_up, link, bandwidth) = (1e3 * start_up, gpu.upload / 1e9, gpu.bandwidth / 1e9);
        Ok(format!("{name}, {start_up:.0} ms to open, {link:.1} GB/s to it, {bandwidth:.0} GB/s within it"))
    })?;

    if !rates.are_sound() {
        return Err(CalibrationError::Probe("the clock gave times that make no sense".to_owned()));
    }
    super::write(&path, rates).map_err(|error| CalibrationError::Write(path.clone(), error))?;
    Ok(path)
}

/// The name of the adapter that `auto` would use, and the seconds that it took to open.
fn find_gpu() -> Result<(String, f64), String> {
    let (start, target) = (Instant::now(), Target { attention: Box::leak(Box::default()), stress: false });
    let mut gpu = Gpu::new(GpuUse::IfItPays, 1, target);
    gpu.open();
    gpu.stop_threads();
    match gpu.status() {
        Status::Ready(adapter) => Ok((adapter.name.clone(), start.elapsed().as_secs_f64())),
        Status::Absent(reason) => Err(reason.to_string()),
        Status::Closed | Status::Opening => unreachable!("the thread that opens it has ended"),
    }
}

fn measure_gpu(pyp: &Path, start_up: f64) -> Result<GpuRates, CalibrationError> {
    // The first waits for the device to open.
    let [_, tiny, memory, wide, narrow] =
        time(pyp, &["--backend=gpu"], true, [SHORT_SMOOTH, SHORT_SWEEP, IN_MEMORY, WIDE, NARROW])?;
    // Both arrays go up, and one comes back.
    let link = IN_MEMORY.bytes() / (memory.once - memory.each).max(memory.once / 20.0);
    let cycles = WIDE.cycles() / wide.each;
    Ok(GpuRates {
        start_up,
        compile: tiny.compiling.max(1e-3),
        launch: tiny.each,
        round_trip: tiny.once,
        upload: link,
        download: link,
        bandwidth: IN_MEMORY.bytes() / memory.each,
        cycles,
        threads: (cycles * narrow.each / NARROW.cycles()).max(1.0) * f64::from(NARROW.1),
    })
}

fn time<const N: usize>(
    pyp: &Path,
    options: &[&str],
    with_llvm: bool,
    probes: [Probe; N],
) -> Result<[Times; N], CalibrationError> {
    let mut command = Command::new(pyp);
    command.args(options).args(["-I", "-c", include_str!("probes.py")]).stdin(Stdio::null());
    command.args(probes.map(|Probe(name, n, taps)| format!("{name},{n},{taps}")));
    command.envs((!with_llvm).then_some(("PYP_LLVM", "/nonexistent")));
    let output = command.output().map_err(|error| CalibrationError::Probe(format!("{}: {error}", pyp.display())))?;
    let text = String::from_utf8_lossy(&output.stdout);
    let numbers: Vec<f64> = text.split_whitespace().map_while(|word| word.parse().ok()).collect();
    let times = numbers.as_chunks().0.iter().map(|&[first, once, each]| Times { compiling: first - once, once, each });
    times.collect::<Vec<_>>().try_into().map_err(|_| {
        CalibrationError::Probe(format!("{}\n{}", output.status, String::from_utf8_lossy(&output.stderr).trim_end()))
    })
}

impl Probe {
    fn taps(self) -> f64 {
        f64::from(self.1) * f64::from(self.2)
    }

    fn cycles(self) -> f64 {
        self.taps() * TAP.cycles()
    }

    fn bytes(self) -> f64 {
        f64::from(self.1) * ELEMENT
    }
}
