//! How well the cost model chooses: `auto` against each forced back end, from tiny sizes to past the last crossover.
//!
//! Each time is that of the first call of a workload in a new process, so it holds all compiling, opening and copying,
//! and none of the process's start-up, which would hide the differences.

use std::path::Path;

use crate::Result;
use crate::arrays::{self, Workload};

const SIZES: u32 = 8;
/// From the lowest tier up.
const FORCED: [&str; 4] = ["interpreter", "native", "threads", "gpu"];
/// A back end this many times slower than one of a higher tier is not run at larger sizes.
const HOPELESS: f64 = 8.0;
/// Short processes are run more often than asked: until this many seconds have gone on a size, or so many times.
const PATIENCE: (f64, usize) = (1.5, 9);
/// Timings do not tell apart what is closer than this.
const TIE: f64 = 1.05;

struct Point {
    place: String,
    /// The time of `auto` over that of the best forced back end.
    ratio: f64,
    /// `auto` used another tier than that one's.
    differs: bool,
}

pub fn run(pyp: &Path, runs: usize, workloads: &[&Workload], with_gpu: bool) -> Result<()> {
    let forced = &FORCED[..3 + usize::from(with_gpu)];
    let columns: String = forced.iter().map(|name| format!("{name:>12}")).collect();
    println!("{:<32}{columns}{:>12}{:>8}  auto used", "first call, ms", "auto", "ratio");
    let mut points = Vec::new();
    for workload in workloads {
        let mut racing = forced.to_vec();
        for step in 0..SIZES {
            let size = workload.size(f64::from(step) / f64::from(SIZES - 1), with_gpu);
            let mut times = best_times(pyp, runs, workload, &size, &[&racing[..], &["auto"]].concat())?;
            let auto = times.pop().expect("it came last");
            let (&best, &winner) = times.iter().zip(&racing).min_by(|a, b| a.0.total_cmp(b.0)).expect("one stays");
            let used = arrays::tier(pyp, &["--backend=auto"], workload, &size)?;

            let time_of = |name| racing.iter().position(|it| it == name).map(|index| times[index]);
            let cell = |name| time_of(name).map_or("-".to_owned(), |time| format!("{:.2}", 1e3 * time));
            let cells: String = forced.iter().map(|name| format!("{:>12}", cell(name))).collect();
            let point =
                Point { place: format!("{} {size}", workload.name), ratio: auto / best, differs: used != winner };
            println!("{:<32}{cells}{:>12.2}{:>8.2}  {used}", point.place, 1e3 * auto, point.ratio);
            points.push(point);

            let lower =
                racing.iter().zip(&times).take_while(|&(&name, &time)| name != winner && time > HOPELESS * best);
            racing.drain(..lower.count());
        }
    }
    summarise(&points);
    Ok(())
}

/// The back ends take turns, so that a change in the machine's load falls on all.
fn best_times(pyp: &Path, runs: usize, workload: &Workload, size: &str, backends: &[&str]) -> Result<Vec<f64>> {
    let (mut times, mut digest, mut spent) = (vec![f64::INFINITY; backends.len()], None, 0.0);
    for round in 0.. {
        if round >= runs && (spent >= PATIENCE.0 || round >= PATIENCE.1) {
            break;
        }
        for (backend, best) in backends.iter().zip(&mut times) {
            let mut command = arrays::command(pyp, &[format!("--backend={backend}")], workload.source, size, 1);
            let run = arrays::run(command.args((round > 0).then_some("no-digest")))?;
            if round == 0 && *digest.get_or_insert_with(|| run.digest.clone()) != run.digest {
                return Err(format!("{} {size} has another result under {backend}", workload.name).into());
            }
            (*best, spent) = (best.min(run.calls[0]), spent + run.whole);
        }
    }
    Ok(times)
}

fn summarise(points: &[Point]) {
    let mean = |of: &dyn Fn(&Point) -> f64| points.iter().map(of).sum::<f64>() / points.len() as f64;
    let percent = |holds: &dyn Fn(&Point) -> bool| 100.0 * mean(&|point| holds(point).into());
    let worst = points.iter().max_by(|a, b| a.ratio.total_cmp(&b.ratio)).expect("there is a workload");
    println!("\nauto over the best forced back end, at {} points", points.len());
    println!("  mean                            {:.3}   (ALPyNA: 1.136)", mean(&|point| point.ratio));
    println!("  mean, with no credit for wins   {:.3}", mean(&|point| point.ratio.max(1.0)));
    println!("  worst                           {:.3}   at {}", worst.ratio, worst.place);
    println!("share of the sizes where auto used another tier than the best forced one");
    println!("  in all                          {:.1}%   (ALPyNA: 14.3%)", percent(&|point| point.differs));
    println!("  and was over 5% slower          {:.1}%", percent(&|point| point.differs && point.ratio > TIE));
}
