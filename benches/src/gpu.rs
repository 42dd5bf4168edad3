//! All that needs a machine with a GPU and many cores: the race with numba.cuda, thread scaling, and the sweep.

use std::path::Path;
use std::process::Command;

use pyp_measure::geometric_mean;

use crate::arrays::{self, Workload};
use crate::{Result, sweep};

const PORTS: &str = include_str!("../sweep/cuda.py");
const EXPECTED: &str = include_str!("../workloads/expected.json");
const LARGE: &str = "SIZES['large']";
/// The nests that are bound by computing, and how far up their range of sizes for a GPU they are scaled.
const COMPUTE_BOUND: [&str; 5] = ["black_scholes", "conv2d", "fbcorr", "gemm", "mandelbrot"];
const SCALED_AT: f64 = 0.9;
const THREADS: [usize; 5] = [1, 2, 4, 8, 16];

pub fn run(pyp: &Path, cpython: &Path, runs: usize, workloads: &[&Workload]) -> Result<()> {
    let calibration = std::env::temp_dir().join(format!("pyp-bench-{}.json", std::process::id()));
    // SAFETY: this command has one thread.
    unsafe { std::env::set_var("PYP_CALIBRATION", &calibration) };
    let outcome = calibrate(pyp).and_then(|()| {
        // A part that fails must not cost the others their turn on a borrowed machine.
        let fails = |part: Result<()>| part.inspect_err(|error| eprintln!("pyp-bench: {error}")).is_err();
        let has_failed = fails(race(pyp, cpython, runs, workloads))
            | fails(scale(pyp, workloads))
            | fails(sweep::run(pyp, runs, workloads, true));
        if has_failed { Err("not all was measured".into()) } else { Ok(()) }
    });
    let _ = std::fs::remove_file(calibration);
    outcome
}

fn calibrate(pyp: &Path) -> Result<()> {
    let status = Command::new(pyp).arg("--calibrate").status();
    if !status.map_err(|error| format!("cannot run {}: {error}", pyp.display()))?.success() {
        return Err("pyp --calibrate failed".into());
    }
    let kept = std::fs::read(std::env::var("PYP_CALIBRATION")?)?;
    match serde_json::from_slice::<serde_json::Value>(&kept)?["rates"]["gpu"].is_object() {
        true => Ok(()),
        false => Err("this machine has no GPU".into()),
    }
}

fn race(pyp: &Path, cpython: &Path, runs: usize, workloads: &[&Workload]) -> Result<()> {
    let expected: serde_json::Value = serde_json::from_str(EXPECTED)?;
    println!("\n{:<16}{:>36}{:>36}", "", "with transfers, ms", "whole process, s");
    let columns = format!("{:>12}{:>12}{:>12}", "numba.cuda", "pyp", "ratio");
    println!("{:<16}{columns}{columns}  pyp used  numba.cuda's bits", "");
    let mut ratios = [Vec::new(), Vec::new()];
    for workload in workloads {
        let Workload { name, source, .. } = workload;
        // The ports come last, since a workload may have a function of its own name.
        let ported = format!("{source}\n{PORTS}\nrun = {name}\n");
        let (theirs, their_digest) = times(cpython, &[], &ported, runs)?;
        let (ours, digest) = times(pyp, &["--backend=gpu"], source, runs)?;
        let exact = &expected[format!("arrays/{name}")]["large"];
        if *exact != digest {
            return Err(format!("pyp's result for {name} is not CPython's").into());
        }
        print!("{name:<16}");
        for (index, unit) in [1e3, 1.0].into_iter().enumerate() {
            let ratio = theirs[index] / ours[index];
            print!("{:>12.2}{:>12.2}{ratio:>12.2}", unit * theirs[index], unit * ours[index]);
            ratios[index].push(ratio);
        }
        let used = arrays::tier(pyp, &["--backend=gpu"], workload, LARGE)?;
        println!("  {used:<10}{}", if *exact == their_digest { "CPython's" } else { "differ" });
    }
    let [with_transfers, whole] = ratios.map(|ratios| geometric_mean(ratios).expect("there is a workload"));
    println!("{:<16}{with_transfers:>36.2}{whole:>36.2}\n", "geometric mean");
    Ok(())
}

/// The best time of a call once it is compiled, that of a process that makes one call, and the digest.
fn times(python: &Path, options: &[&str], source: &str, runs: usize) -> Result<([f64; 2], String)> {
    let warm = arrays::run(&mut arrays::command(python, options, source, LARGE, 1 + runs))?;
    let mut whole = f64::INFINITY;
    for _ in 0..runs {
        whole = whole.min(arrays::run(&mut arrays::command(python, options, source, LARGE, 1))?.whole);
    }
    Ok(([least(&warm.calls[1..]), whole], warm.digest))
}

fn scale(pyp: &Path, workloads: &[&Workload]) -> Result<()> {
    let cores = std::thread::available_parallelism()?.get();
    let counts: Vec<_> = THREADS.into_iter().filter(|&count| count <= cores).collect();
    let columns: String = counts.iter().map(|count| format!("{count:>8}")).collect();
    println!("{:<32}{:>10}{columns}", "speed-up with threads", "one, s");
    let mut with_most = Vec::new();
    for workload in workloads.iter().filter(|workload| COMPUTE_BOUND.contains(&workload.name)) {
        let size = workload.size(SCALED_AT, true);
        let time = |count: &usize| {
            let options = ["--backend=threads".to_owned(), format!("--threads={count}")];
            let run = arrays::run(arrays::command(pyp, &options, workload.source, &size, 3).arg("no-digest"))?;
            Ok(least(&run.calls[1..]))
        };
        let times: Vec<_> = counts.iter().map(time).collect::<Result<_>>()?;
        let gains: String = times.iter().map(|time| format!("{:>8.1}", times[0] / time)).collect();
        println!("{:<32}{:>10.3}{gains}", format!("{} {size}", workload.name), times[0]);
        with_most.push(times[0] / times[times.len() - 1]);
    }
    if let Some(mean) = geometric_mean(with_most) {
        println!("{:<42}{mean:>width$.1}\n", "geometric mean", width = columns.len());
    }
    Ok(())
}

fn least(times: &[f64]) -> f64 {
    times.iter().copied().fold(f64::INFINITY, f64::min)
}
