//! The differential fuzzer: generated loop programs must print the same in every tier.
//!
//! The interpreter is the judge, and CPython can check the judge. A loop that the report calls parallel must also
//! stand a trace of its reads and writes. A program depends only on the seed and its index.

mod batch;
mod generate;
mod nests;
mod shrink;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;
use std::{fmt, fs, thread};

use crate::Setup;
use batch::{Batch, Ran, Runner};

/// Each batch takes the next of these. LLVM compiles ten times slower than Cranelift, so it gets few turns.
const ROTATION: [Setup; 15] = [
    Setup::threads(2).without_llvm(),
    Setup::NATIVE.without_llvm(),
    Setup::threads(5).with_vectors("avx2"),
    Setup::threads(2).without_llvm().stressed(1),
    Setup::AUTO,
    Setup::threads(5).without_llvm(),
    Setup::NATIVE.without_llvm().stressed(2),
    Setup::NATIVE,
    Setup::threads(2).without_llvm(),
    Setup::threads(5).without_llvm().stressed(3),
    Setup::NATIVE.without_llvm(),
    Setup::threads(5).without_llvm(),
    Setup::threads(2).with_vectors("avx512"),
    Setup::GPU,
    Setup::GPU.with_trial("binding=1024,staging=1024").stressed(4),
];

/// Programs in one process. More would save little start-up time.
const LARGEST_BATCH: usize = 200;

/// CPython runs one batch in this many. It shares no factor with the length of the rotation.
const CPYTHON_EVERY: usize = 5;

pub struct Campaign {
    pub programs: usize,
    pub seed: u32,
    pub jobs: usize,
    /// Run each program in every setup, not in one.
    pub all_setups: bool,
    /// Generate only this kind of program.
    pub only: Option<Family>,
    pub keep_going: bool,
    pub cpython: Option<PathBuf>,
    /// Where failing programs are saved.
    pub out: PathBuf,
}

#[derive(Clone, Copy)]
pub enum Family {
    /// Loops full of awkward numbers, aliases, early exits and changes of type.
    Loops,
    /// Nests for the dependence analysis.
    Nests,
    Recursion,
}

#[derive(Default)]
pub struct Summary {
    pub programs: usize,
    /// Programs that raised at least once.
    pub raised: usize,
    pub compared_with_cpython: usize,
    /// Of the runs under a forced backend, those in which code left the interpreter.
    pub compiled: Share,
    /// Of the runs under `threads`, those in which a loop ran in parallel.
    pub parallel: Share,
    /// Of the runs under a forced backend, those in which a loop had lanes.
    pub lanes: Share,
    /// Of the runs under `gpu`, those in which a loop ran there.
    pub gpu: Share,
    /// Loops that were called parallel, and so traced.
    pub traced: usize,
    /// Of the runs under `threads`, how many had a loop with each plan.
    pub plans: BTreeMap<String, usize>,
    pub failures: Vec<String>,
}

#[derive(Clone, Copy, Default)]
pub struct Share {
    hits: usize,
    runs: usize,
}

/// A program on which `runner` crashed or disagreed with the interpreter.
struct Failure {
    name: String,
    source: String,
    runner: Runner,
    what: String,
}

impl Campaign {
    /// Prints each failure as it is found, and calls `progress` after each batch.
    pub fn run(&self, progress: impl Fn(&Summary) + Sync) -> Summary {
        // Even a short campaign goes through the whole rotation.
        let size = self.programs.div_ceil(ROTATION.len()).clamp(1, LARGEST_BATCH);
        let starts = Mutex::new((0..self.programs).step_by(size).enumerate());
        let summary = Mutex::new(Summary::default());
        let next = || starts.lock().unwrap().next().filter(|_| !self.is_over(&summary));
        thread::scope(|scope| {
            for _ in 0..self.jobs {
                scope.spawn(|| {
                    while let Some((turn, start)) = next() {
                        let programs = (start..self.programs.min(start + size)).map(|index| self.program(index));
                        self.check(&Batch::new(programs.collect()), turn, &summary);
                        progress(&summary.lock().unwrap());
                    }
                });
            }
        });
        summary.into_inner().unwrap()
    }

    /// The name and source of one program.
    pub fn program(&self, index: usize) -> (String, String) {
        use Family::*;
        let generate = match self.only.unwrap_or([Nests, Loops, Loops, Nests, Loops, Recursion][index % 6]) {
            Loops => generate::program,
            Nests => nests::program,
            Recursion => nests::recursive_program,
        };
        (format!("seed{}_{index}", self.seed), generate(u64::from(self.seed) << 32 | index as u64))
    }

    fn is_over(&self, summary: &Mutex<Summary>) -> bool {
        !self.keep_going && !summary.lock().unwrap().failures.is_empty()
    }

    fn check(&self, batch: &Batch, turn: usize, summary: &Mutex<Summary>) {
        let fail = |index: usize, runner: &Runner, what: String| {
            if !self.is_over(summary) {
                let (name, source) = batch.programs[index].clone();
                let message = self.save(&shrink::run(Failure { name, source, runner: runner.clone(), what }));
                eprintln!("{message}\n");
                summary.lock().unwrap().failures.push(message);
            }
        };
        let judge = Runner::Pyp(Setup::INTERPRETER);
        let expected = batch.run(&judge).collect::<Vec<_>>();
        for (index, ran) in expected.iter().enumerate() {
            if let Err(crash) = &ran.output {
                fail(index, &judge, crash.clone());
            }
        }
        for runner in self.runners(turn) {
            for (index, ran) in batch.run(&runner).enumerate().take_while(|_| !self.is_over(summary)) {
                summary.lock().unwrap().count(&runner, &ran);
                if let Some(what) = expected[index].output.as_ref().ok().and_then(|wanted| ran.fault(wanted)) {
                    fail(index, &runner, what);
                }
            }
        }
        let mut summary = summary.lock().unwrap();
        summary.programs += expected.len();
        summary.raised +=
            expected.iter().filter(|ran| ran.output.as_ref().is_ok_and(|o| o.contains("raised "))).count();
    }

    fn runners(&self, turn: usize) -> Vec<Runner> {
        let mut runners = Vec::new();
        for (place, &setup) in ROTATION.iter().enumerate() {
            let wanted =
                if self.all_setups { !ROTATION[..place].contains(&setup) } else { place == turn % ROTATION.len() };
            runners.extend(wanted.then_some(Runner::Pyp(setup)));
        }
        let sampled = self.all_setups || turn.is_multiple_of(CPYTHON_EVERY);
        runners.extend(self.cpython.clone().filter(|_| sampled).map(Runner::CPython));
        runners
    }

    /// Saves the program beside the driver, and says how to run it.
    fn save(&self, failure: &Failure) -> String {
        let (driver, path) = (self.out.join("driver.py"), self.out.join(format!("{}.py", failure.name)));
        let message = format!("{} {} {}\n  {}", failure.runner, driver.display(), path.display(), failure.what);
        // At the end, so that line numbers stay as they were.
        let note: String = message.lines().flat_map(|line| ["# ", line, "\n"]).collect();
        fs::create_dir_all(&self.out)
            .and_then(|()| fs::write(&driver, batch::DRIVER))
            .and_then(|()| fs::write(&path, format!("{}\n{note}", failure.source)))
            .map_or_else(|error| format!("{message}\n  not saved: {error}\n{}", failure.source), |()| message.clone())
    }
}

impl Summary {
    fn count(&mut self, runner: &Runner, ran: &Ran) {
        match (runner, &ran.tiers) {
            (Runner::CPython(_), _) => self.compared_with_cpython += 1,
            (Runner::Pyp(setup), Some(tiers)) if *setup != Setup::AUTO => {
                self.compiled.count(tiers.compiled);
                self.lanes.count(tiers.lanes);
                if setup.has_gpu() {
                    self.gpu.count(tiers.gpu);
                }
                if setup.has_threads() {
                    self.traced += tiers.claims.len();
                    tiers.plans.iter().for_each(|plan| *self.plans.entry(plan.clone()).or_default() += 1);
                    self.parallel.count(tiers.parallel);
                }
            }
            (Runner::Pyp(_), _) => {}
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { programs, raised, compared_with_cpython, compiled, parallel, lanes, gpu, traced, plans, failures } =
            self;
        let raised = Share { hits: *raised, runs: *programs };
        write!(f, "{programs} programs, {} failures; {compiled} compiled, {parallel} in parallel, ", failures.len())?;
        write!(
            f,
            "{lanes} with lanes, {gpu} on the GPU, {raised} raised; {compared_with_cpython} compared with CPython"
        )?;
        write!(f, "; {traced} verdicts traced\nplans:")?;
        plans.iter().try_for_each(|(plan, &hits)| write!(f, " {plan} {:.1};", Share { hits, runs: parallel.runs }))
    }
}

impl Share {
    pub fn fraction(self) -> f64 {
        self.hits as f64 / self.runs.max(1) as f64
    }

    fn count(&mut self, hit: bool) {
        self.hits += usize::from(hit);
        self.runs += 1;
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.*}%", f.precision().unwrap_or(0), 100.0 * self.fraction())
    }
}
