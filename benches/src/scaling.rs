//! How much faster whole programs run on all cores than on one thread.

use std::path::PathBuf;

use pyp_measure::median;

use crate::Result;
use crate::measure::Python;

pub fn run(pyp: &Python, runs: usize, programs: &[PathBuf]) -> Result<()> {
    let cores = std::thread::available_parallelism()?.get();
    println!("{:<28}{:>16}{:>16}{:>10}", "program", "1 thread, s", format!("{cores} threads, s"), "speed-up");
    for program in programs {
        let name = program.file_stem().unwrap_or_default().to_string_lossy();
        let (mut times, mut first) = ([Vec::new(), Vec::new()], None);
        // They alternate, so that a change in the machine's load falls on both.
        for _ in 0..runs {
            for (threads, times) in [1, cores].into_iter().zip(&mut times) {
                let run = pyp.time(&[format!("--threads={threads}").as_ref(), program.as_os_str()])?;
                if *first.get_or_insert_with(|| run.stdout.clone()) != run.stdout {
                    return Err(format!("{name} does not print the same in every run").into());
                }
                times.push(run.seconds);
            }
        }
        let [one, all] = times.map(|times| median(&times));
        println!("{name:<28}{one:>16.3}{all:>16.3}{:>10.2}", one / all);
    }
    Ok(())
}
