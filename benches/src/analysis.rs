//! What dependence analysis itself costs: its static stage, an entry that was seen before, and the inspector.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use pyp_measure::median;

use crate::Result;
use crate::measure::Python;

const SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/analysis");
const INSPECTED: [u64; 2] = [100_000, 1_000_000];

pub fn run(pyp: &Python, runs: usize, programs: &[PathBuf]) -> Result<()> {
    println!("{:<28}{:>12}{:>12}{:>12}{:>12}", "static stage, all regions", "µs", "kernels", "accesses", "bytes");
    for program in programs {
        let [micros, kernels, accesses, bytes] = static_stage(&pyp.visits(program)?);
        let name = program.file_stem().unwrap_or_default().to_string_lossy();
        println!("{name:<28}{micros:>12}{kernels:>12}{accesses:>12}{bytes:>12}");
    }

    // Threads are forced so that every entry is analysed, and there is one so that none has to be woken.
    let seconds = |script: &str, argument: &str| -> Result<f64> {
        let script = Path::new(SCRIPTS).join(script);
        let arguments: [&OsStr; 4] =
            ["--backend=threads".as_ref(), "--threads=1".as_ref(), script.as_ref(), argument.as_ref()];
        let once = |_| Ok(String::from_utf8(pyp.time(&arguments)?.stdout)?.trim().parse()?);
        Ok(median(&(0..runs).map(once).collect::<Result<Vec<_>>>()?))
    };
    println!("\n{:<28}{:>12}{:>12}", "run-time stage", "µs", "ns each");
    println!("{:<28}{:>12.2}", "repeated entry, in all", 1e6 * seconds("repeated_entry.py", "")?);
    for count in INSPECTED {
        let (name, time) = (format!("inspector, {count} indexes"), seconds("inspector.py", &count.to_string())?);
        println!("{name:<28}{:>12.0}{:>12.1}", 1e6 * time, 1e9 * time / count as f64);
    }
    Ok(())
}

/// Adds up lines such as `static stage: 213 µs, 2 kernels, 6 accesses, 4512 bytes`.
fn static_stage(visits: &str) -> [u64; 4] {
    let mut totals = [0; 4];
    for line in visits.lines().filter(|line| line.starts_with("static stage:")) {
        let numbers = line.split_whitespace().filter_map(|word| word.parse::<u64>().ok());
        totals.iter_mut().zip(numbers).for_each(|(total, number)| *total += number);
    }
    totals
}
