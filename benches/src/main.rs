//! Times whole programs under pyp and CPython in one run, so that the ratios hold on a noisy machine.

mod analysis;
mod arrays;
mod gpu;
mod measure;
mod race;
mod scaling;
mod sweep;

use std::error::Error;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use lexopt::prelude::*;
use measure::Python;
use pyp_measure::{geometric_mean, median};

const HELP: &str = "\
Times programs under pyp and CPython, checks that they print the same, and measures start-up and Ctrl-C.

usage: pyp-bench [options] [PROGRAM...]

  PROGRAM          a script, or the name of one in benches/programs (default: all of those, then the latencies)
  --analysis       measure dependence analysis instead, which needs no CPython
  --scaling        time each program on one thread and on all cores instead, which needs no CPython
  --race           race CPython, PyPy and Numba on benches/workloads instead; PROGRAM is a workload or a group
  --write FOLDER   also write the race's page and chart there
  --sweep          race auto against each forced back end over sizes of the array workloads, or of those named
  --gpu            on a machine with a GPU: race numba.cuda, scale the threads, and sweep; CPython needs numba-cuda
  --cpython PATH   CPython 3.14 (default python3.14), with NumPy and Numba for the race
  --pypy PATH      default pypy3
  --pyp PATH       default: the pyp beside this command
  --runs N         take the median of N runs of each program (default 3)

Times are for the whole process, so they include start-up and compiling. PYP_* variables reach pyp.";

const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/programs");
const START_UP_RUNS: usize = 41;
const INTERRUPT_RUNS: usize = 7;

/// Endless loops for Ctrl-C to stop.
const ENDLESS: [(&str, &str); 2] = [
    ("sequential", "while True:\n        total = (total * total + 1) % 1009"),
    ("parallel", "for i in range(2**62):\n        total += i % 3"),
];

type Result<T> = std::result::Result<T, Box<dyn Error>>;

struct Options {
    pyp: Python,
    cpython: Python,
    pypy: Python,
    runs: usize,
    race: bool,
    folder: Option<PathBuf>,
    analysis: bool,
    scaling: bool,
    sweep: bool,
    gpu: bool,
    programs: Vec<OsString>,
}

fn main() -> ExitCode {
    match parse().and_then(|options| options.map_or(Ok(()), |options| run(&options))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("pyp-bench: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> Result<()> {
    if options.race {
        let pythons = [&options.pyp, &options.cpython, &options.pypy];
        return race::run(pythons, &options.programs, options.folder.as_deref());
    }
    if options.gpu {
        return gpu::run(&options.pyp.0, &options.cpython.0, options.runs, &arrays::find(&options.programs)?);
    }
    if options.sweep {
        return sweep::run(&options.pyp.0, options.runs, &arrays::find(&options.programs)?, false);
    }
    let programs = find_programs(&options.programs)?;
    if options.analysis {
        return analysis::run(&options.pyp, options.runs, &programs);
    }
    if options.scaling {
        return scaling::run(&options.pyp, options.runs, &programs);
    }
    if !programs.is_empty() {
        compare_programs(options, &programs)?;
    }
    if options.programs.is_empty() {
        compare_latencies(options)?;
    }
    Ok(())
}

fn compare_programs(options: &Options, programs: &[PathBuf]) -> Result<()> {
    println!("{:<28}{:>12}{:>12}{:>10}", "program", "CPython, s", "pyp, s", "speed-up");
    let mut ratios = Vec::new();
    for program in programs {
        let [cpython, pyp] = in_turns(options, options.runs, |python| python.time(&[program.as_os_str()]))?;
        let name = program.file_stem().unwrap_or_default().to_string_lossy();
        if cpython.iter().chain(&pyp).any(|run| run.stdout != cpython[0].stdout) {
            return Err(format!("{name} does not print the same in every run").into());
        }
        let [cpython, pyp] = [cpython, pyp].map(|runs| median(&runs.iter().map(|run| run.seconds).collect::<Vec<_>>()));
        println!("{name:<28}{cpython:>12.3}{pyp:>12.3}{:>10.1}", cpython / pyp);
        ratios.push(cpython / pyp);
    }
    println!("{:<52}{:>10.1}\n", "geometric mean", geometric_mean(ratios).expect("there are programs"));
    Ok(())
}

fn compare_latencies(options: &Options) -> Result<()> {
    println!("{:<28}{:>12}{:>12}{:>14}", "latency", "CPython, ms", "pyp, ms", "pyp, worst");
    let row = |name: &str, [cpython, pyp]: [Vec<f64>; 2]| {
        let worst = pyp.iter().copied().fold(0.0, f64::max);
        println!("{name:<28}{:>12.1}{:>12.1}{:>14.1}", 1e3 * median(&cpython), 1e3 * median(&pyp), 1e3 * worst);
    };
    let start_up = |python: &Python| Ok(python.time(&["-c".as_ref(), "pass".as_ref()])?.seconds);
    row("start-up", in_turns(options, START_UP_RUNS, start_up)?);
    for (kind, code) in ENDLESS {
        row(&format!("Ctrl-C, {kind} loop"), in_turns(options, INTERRUPT_RUNS, |python| python.interrupt(code))?);
    }
    Ok(())
}

/// CPython's measurements and pyp's. They alternate, so that a change in the machine's load falls on both.
fn in_turns<T>(options: &Options, runs: usize, measure: impl Fn(&Python) -> Result<T>) -> Result<[Vec<T>; 2]> {
    let (mut cpython, mut pyp) = (Vec::new(), Vec::new());
    for _ in 0..runs {
        cpython.push(measure(&options.cpython)?);
        pyp.push(measure(&options.pyp)?);
    }
    Ok([cpython, pyp])
}

fn find_programs(names: &[OsString]) -> Result<Vec<PathBuf>> {
    if names.is_empty() {
        let paths = fs::read_dir(PROGRAMS).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut paths: Vec<_> = paths.filter(|path| path.extension().is_some_and(|end| end == "py")).collect();
        paths.sort();
        return Ok(paths);
    }
    let find = |name: &OsString| {
        let places = [PathBuf::from(name), Path::new(PROGRAMS).join(name).with_extension("py")];
        places.into_iter().find(|path| path.is_file()).ok_or_else(|| format!("no program {}", name.display()).into())
    };
    names.iter().map(find).collect()
}

/// `None` after printing the help.
fn parse() -> Result<Option<Options>> {
    let pyp = Python(env::current_exe()?.with_file_name("pyp"));
    let mut options = Options {
        pyp,
        cpython: Python("python3.14".into()),
        pypy: Python("pypy3".into()),
        runs: 3,
        race: false,
        folder: None,
        analysis: false,
        scaling: false,
        sweep: false,
        gpu: false,
        programs: Vec::new(),
    };
    let mut parser = lexopt::Parser::from_env();
    while let Some(argument) = parser.next()? {
        match argument {
            Long("analysis") => options.analysis = true,
            Long("scaling") => options.scaling = true,
            Long("sweep") => options.sweep = true,
            Long("gpu") => options.gpu = true,
            Long("cpython") => options.cpython = Python(parser.value()?.into()),
            Long("pyp") => options.pyp = Python(parser.value()?.into()),
            Long("pypy") => options.pypy = Python(parser.value()?.into()),
            Long("race") => options.race = true,
            Long("write") => options.folder = Some(parser.value()?.into()),
            Long("runs") => options.runs = parser.value()?.parse::<NonZeroUsize>()?.get(),
            Value(program) => options.programs.push(program),
            Short('h') | Long("help") => {
                println!("{HELP}");
                return Ok(None);
            }
            _ => return Err(argument.unexpected().into()),
        }
    }
    Ok(Some(options))
}
