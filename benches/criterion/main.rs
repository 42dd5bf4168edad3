//! Times the parts of pyp through its library. Each group but `embedding` runs the `CASES` of a script beside this file.
//!
//! A back end that cannot take a loop leaves it to a lower one, so the report is asked where each case really ran.

mod embedding;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Duration;

use criterion::{BatchSize, BenchmarkId, Criterion, SamplingMode, Throughput};
use pyp::Backend::{self, Auto, Gpu, Interpreter, Native, Threads};
use pyp::{Builder, Object, Runtime};

struct Group {
    /// Its script's name, with spaces for underscores.
    name: &'static str,
    backends: &'static [Backend],
    /// With one, no time goes on waking others.
    threads: Option<NonZeroUsize>,
    /// What is timed is the first call in a new runtime.
    is_cold: bool,
}

const ONE: Option<NonZeroUsize> = Some(NonZeroUsize::MIN);

const GROUPS: [Group; 5] = [
    // `threads` proves each entry independent, and `native` runs the same loops with no proof.
    Group { name: "analysis", backends: &[Native, Threads], threads: ONE, is_cold: false },
    // `native` uses Cranelift alone, and `threads` also waits for LLVM.
    Group { name: "compiling", backends: &[Interpreter, Native, Threads], threads: ONE, is_cold: true },
    Group { name: "entry and exit", backends: &[Interpreter, Native], threads: ONE, is_cold: false },
    Group { name: "moving values", backends: &[Native], threads: ONE, is_cold: false },
    Group { name: "back ends", backends: &[Interpreter, Native, Threads, Gpu, Auto], threads: None, is_cold: false },
];

fn main() {
    let brief = Criterion::default().warm_up_time(Duration::from_millis(500)).measurement_time(Duration::from_secs(1));
    let mut criterion = brief.sample_size(20).configure_from_args();
    GROUPS.iter().for_each(|group| group.run(&mut criterion));
    embedding::benchmarks(&mut criterion);
    criterion.final_summary();
}

impl Group {
    fn run(&self, criterion: &mut Criterion) {
        let (listing, mut group) = (self.start(Interpreter), criterion.benchmark_group(self.name));
        group.sampling_mode(SamplingMode::Flat);
        if let Ok(elements) = listing.get("ELEMENTS") {
            group.throughput(Throughput::Elements(elements));
        }
        for case in listing.eval::<Vec<String>>("list(CASES)").unwrap() {
            for &backend in self.backends {
                let prepare = || {
                    let runtime = self.start(backend);
                    let function = runtime.get::<BTreeMap<String, Object>>("CASES").unwrap().remove(&case).unwrap();
                    (function, runtime)
                };
                let call = |(function, _): &(Object, Runtime)| function.call::<()>(()).unwrap();
                // A case that the filter leaves out is never prepared.
                let warm = OnceCell::new();
                group.bench_function(BenchmarkId::new(&case, backend), |bencher| {
                    let warm = warm.get_or_init(|| Some(prepare()).inspect(call).unwrap());
                    match self.is_cold {
                        true => bencher.iter_batched_ref(prepare, |cold| call(cold), BatchSize::PerIteration),
                        false => bencher.iter(|| call(warm)),
                    }
                });
                if let Some((_, runtime)) = warm.get() {
                    self.check(runtime, backend);
                }
            }
        }
        group.finish();
    }

    fn start(&self, backend: Backend) -> Runtime {
        let builder = self.threads.into_iter().fold(Builder::new().backend(backend), Builder::threads);
        let runtime = builder.build().unwrap();
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("criterion").join(self.name.replace(' ', "_"));
        runtime.run_file(script.with_extension("py")).unwrap();
        runtime
    }

    /// Says so if the time was that of another back end.
    fn check(&self, runtime: &Runtime, backend: Backend) {
        let expected = if backend == Threads && self.threads == ONE { Native } else { backend }.to_string();
        let report = runtime.report().unwrap();
        let mut entries = report.loops.iter().chain(&report.functions);
        if ![Interpreter, Auto].contains(&backend) && !entries.any(|entry| entry.backend.to_string() == expected) {
            println!("That did not run on {backend}:\n{}", report.explain());
        }
    }
}
