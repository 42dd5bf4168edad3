//! What the GPU does that a program's output does not show, and what it does when the device lets it down.
//!
//! These run the real path through wgpu, on lavapipe.

use std::collections::BTreeMap;
use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use pyp_tests::{Backend, Outcome, Program, Setup, programs_folder};

const SMOOTHING: &str = "
import numpy as np
def run(old, new, steps):
    for _ in range(steps):
        for i in range(1, len(old) - 1):
            new[i] = (old[i - 1] + old[i + 1]) * 0.5
        for i in range(1, len(old) - 1):
            old[i] = new[i] + 1.0
    return old[len(old) // 2]
";

#[test]
fn the_array_workloads_run_there() {
    let driver = "import runpy, sys; w = runpy.run_path(sys.argv[1]); \
                  print(w['digest'](w['run'](*w['setup'](w['SIZES']['small']))))";
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../benches/workloads");
    let digests = std::fs::read_to_string(folder.join("expected.json")).unwrap();
    let digests: BTreeMap<String, serde_json::Value> = serde_json::from_str(&digests).unwrap();
    let stays_off = |(name, digest): &(String, serde_json::Value)| {
        let outcome = Setup::GPU.run(["-c", driver, folder.join(format!("{name}.py")).to_str().unwrap()]);
        assert_eq!(outcome.process.stdout.trim_end(), digest["small"], "{name}: {}", outcome.process);
        assert_eq!(outcome.process.stderr, "", "{name}");
        !outcome.report.unwrap().loops.iter().any(|entry| entry.backend == Backend::Gpu && entry.parallel)
    };
    let arrays = digests.into_iter().filter(|(name, _)| name.starts_with("arrays/"));
    // It needs `--fast-math`.
    assert_eq!(arrays.filter(stays_off).map(|(name, _)| name).collect::<Vec<_>>(), ["arrays/black_scholes"]);
}

#[test]
fn data_stays_on_the_device_and_launches_are_batched() {
    let outcome = explained(Setup::GPU, &format!("{SMOOTHING}print(run(np.zeros(2000), np.zeros(2000), 300))"));
    assert_eq!(outcome.process.stdout, "300.0\n");
    assert_eq!(total(&outcome, "launches"), 600);
    assert!(total(&outcome, "waited for") <= 200, "{}", outcome.process.stderr);
    // A slow machine ends a batch now and then.
    assert!(total(&outcome, "bytes down") <= 20 * 32_000, "{}", outcome.process.stderr);
    assert!(total(&outcome, "bytes up") <= 32_000, "{}", outcome.process.stderr);
}

#[test]
fn only_what_is_needed_moves() {
    let code = "
import numpy as np
def run(a, out):
    for i in range(10):
        for j in range(100):
            out[i + 20, j] = a[5000 + 100 * i + j] * 2
out = np.ones((1000, 100))
run(np.arange(100_000.0), out)
print(out.sum())";
    let outcome = explained(Setup::GPU, code);
    assert_eq!(outcome.process.stdout, "11098000.0\n");
    assert_eq!([total(&outcome, "bytes up"), total(&outcome, "bytes down")], [8000, 8000]);
}

#[test]
fn an_array_over_the_binding_limit_is_split() {
    // lavapipe binds 128 MiB.
    let code = "
import numpy as np
def run(a):
    for i in range(0, len(a), 1000):
        a[i] = a[i] + i
a = np.zeros(17_000_000)
run(a)
print(a.sum(), a[16_999_000])";
    let outcome = explained(Setup::GPU, code);
    assert_eq!(outcome.process.stdout, "144491500000.0 16999000.0\n");
    assert!(total(&outcome, "launches") >= 2 && is_on_gpu(&outcome, 4), "{}", outcome.process.stderr);
}

#[test]
fn small_limits_change_no_result() {
    for trial in ["binding=4096,staging=1024", "binding=2048,buffer=8192"] {
        for name in ["time_loops", "copies", "failing_launches"] {
            let (program, report) = check(name, trial);
            assert!(report.entries_in(&program.path).any(|entry| entry.backend == Backend::Gpu), "{name}, {trial}");
        }
    }
}

#[test]
fn random_time_loops_agree_with_the_interpreter() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/gpu/random_steps.py");
    for (first, setup) in [("0", Setup::GPU), ("100", Setup::GPU.with_trial("binding=2048,staging=1024").stressed(1))] {
        let [expected, found] = [Setup::INTERPRETER, setup].map(|setup| setup.run([script, first, "40"]));
        assert!(expected.process.succeeded() && found.process.succeeded(), "{setup}: {}", found.process);
        assert_eq!(found.process.stdout, expected.process.stdout, "{setup}");
        assert!(found.report.unwrap().loops.iter().any(|entry| entry.backend == Backend::Gpu), "{setup}");
    }
}

#[test]
fn a_run_too_long_for_one_dispatch_takes_several() {
    let outcome = explained(Setup::GPU, "total = 0\nfor i in range(3_000_000):\n    total += i % 7\nprint(total)");
    assert_eq!(outcome.process.stdout, "8999994\n");
    assert!(total(&outcome, "launches") > 1 && is_on_gpu(&outcome, 2), "{}", outcome.process.stderr);
}

#[test]
fn a_loop_that_the_driver_cuts_short_is_redone() {
    let path = programs_folder().join("gpu/long_inner_loops.py");
    let outcome = Setup::GPU.run(["--explain".as_ref(), path.as_os_str()]);
    assert_eq!(outcome.process.stdout, std::fs::read_to_string(path.with_extension("out")).unwrap());
    assert_says(&outcome, "gpu: not used, because the driver cut a long inner loop short");
}

/// The submissions include uploads, batches, and each round of a download.
#[test]
fn a_device_may_be_lost_at_any_submission() {
    let code =
        format!("{SMOOTHING}old, new = np.arange(400.0), np.ones(400)\nprint(run(old, new, 5), old.sum(), new.sum())");
    let expected = explained(Setup::INTERPRETER, &code).process.stdout;
    let survives = |submission: &u32| {
        let outcome = explained(Setup::GPU.with_trial(format!("staging=2048,lose={submission}").leak()), &code);
        assert_eq!(outcome.process.stdout, expected, "lost at submission {submission}");
        !outcome.process.stderr.contains("because the device was lost")
    };
    assert!((1..100).find(survives).is_some_and(|submission| submission > 8));
}

#[test]
fn a_failed_allocation_leaves_the_loop_to_the_cpu() {
    let code = format!("{SMOOTHING}print(run(np.zeros(2000), np.zeros(2000), 7))");
    let outcome = explained(Setup::GPU.with_trial("memory=20000"), &code);
    assert_eq!(outcome.process.stdout, "7.0\n");
    assert_says(&outcome, "gpu: not used, because the device ran out of memory");
    // Here it comes in the middle of a batch.
    check("time_loops", "memory=50000");
}

#[test]
fn an_adapter_gets_only_what_it_does_exactly() {
    let code = "
xs = [float(i) for i in range(100)]
for i in range(100):
    xs[i] = xs[i] * 3
for i in range(100):
    xs[i] = xs[i] / 3
print(sum(xs))";
    let outcome = explained(Setup::GPU.with_trial("inexact"), code);
    assert_eq!(outcome.process.stdout, "4950.0\n");
    assert_eq!([is_on_gpu(&outcome, 3), is_on_gpu(&outcome, 5)], [true, false]);
    assert_says(&outcome, "gpu: not used, because this adapter does not compute division exactly");
}

/// These products are exact, so they do not show that lavapipe's `fma` rounds twice.
#[test]
fn shaders_for_an_adapter_that_fuses_are_right() {
    let code = "
import math
xs = [i * 0.75 - 300 for i in range(999)]
for i in range(999):
    xs[i] = xs[i] % 7.0 + xs[i] // -2.5 + math.fma(xs[i], 3.0, 0.5) + math.fmod(2.0 ** 80, i + 1.0)
print(xs)";
    let outcome = explained(Setup::GPU.with_trial("fuses"), code);
    assert_eq!(outcome.process.stdout, explained(Setup::INTERPRETER, code).process.stdout);
    assert!(is_on_gpu(&outcome, 4), "{}", outcome.process.stderr);
}

#[test]
fn reductions_that_outgrow_a_workgroups_memory_stay_on_the_cpu() {
    let each = |line: fn(u32) -> String| (1..=40).map(line).collect::<String>();
    let (starts, updates) = (each(|n| format!("s{n} = ")), each(|n| format!("  s{n} += i % {n}\n")));
    let code = format!("def run():\n {starts}0\n for i in range(2000):\n{updates} return s2, s40\nprint(run())");
    let outcome = explained(Setup::GPU, &code);
    assert_eq!(outcome.process.stdout, "(1000, 39000)\n");
    assert_says(&outcome, "gpu: not used, because it has more reductions than the GPU has room for");
}

#[test]
fn without_an_adapter_it_says_so_and_uses_threads() {
    let outcome =
        explained(Setup::GPU.without_adapter(), &format!("{SMOOTHING}print(run(np.zeros(99), np.zeros(99), 3))"));
    assert_eq!(outcome.process.stdout, "3.0\n");
    assert_says(&outcome, "pyp: the GPU is not used, because no Vulkan adapter was found; loops run on the CPU");
    assert!(outcome.report.unwrap().loops.iter().any(|entry| entry.backend == Backend::Threads));
    assert_says(&explained(Setup::GPU.without_adapter(), "pass"), "no Vulkan adapter was found");
}

#[test]
fn a_program_may_end_while_the_device_is_opening() {
    for code in ["import os; os._exit(3)", "import os; os._exit(status=3)", "raise SystemExit(3)"] {
        let process = Setup::GPU.run(["-c", code]).process;
        assert_eq!((process.status.and_then(|it| it.code()), &process.stderr[..]), (Some(3), ""), "{code}");
    }
}

#[test]
fn ctrl_c_finds_whole_steps() {
    let code = "
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
def run(counts):
    for step in range(2**62):
        for i in range(len(counts)):
            counts[i] += 1
        if step == 50:
            print('running', flush=True)
counts = [0] * 4096
try:
    run(counts)
except KeyboardInterrupt as error:
    step = error.__traceback__.tb_next.tb_frame.f_locals['step']
    print(counts == sorted(counts, reverse=True), step <= counts[-1] <= counts[0] <= step + 1)";
    let mut run = Setup::GPU.start(["-c", code]);
    assert!(run.process.wait_for_output("running", Setup::LIMIT));
    // Lets launches pile up. No assertion depends on it.
    sleep(Duration::from_millis(200));
    run.process.signal(libc::SIGINT);
    let outcome = run.finish(Setup::LIMIT);
    assert_eq!(outcome.process.stdout, "running\nTrue True\n", "{}", outcome.process);
    assert!(is_on_gpu(&outcome, 6));
}

fn explained(setup: Setup, code: &str) -> Outcome {
    let outcome = setup.run(["--explain", "-c", code]);
    assert!(outcome.process.succeeded(), "{setup}: {}", outcome.process);
    outcome
}

fn check(name: &str, trial: &'static str) -> (Program, pyp_tests::Report) {
    let program = Program { path: programs_folder().join(format!("gpu/{name}.py")) };
    let report = program.check(Setup::GPU.with_trial(trial)).unwrap_or_else(|fault| panic!("{fault}"));
    (program, report)
}

fn assert_says(outcome: &Outcome, text: &str) {
    assert!(outcome.process.stderr.contains(text), "no '{text}' in:\n{}", outcome.process.stderr);
}

fn is_on_gpu(outcome: &Outcome, line: u64) -> bool {
    outcome.report.as_ref().unwrap().loops.iter().any(|entry| entry.line == line && entry.backend == Backend::Gpu)
}

/// The sum over all loops of one of the figures that `--explain` gives.
fn total(outcome: &Outcome, name: &str) -> u64 {
    let figure = |rest: &str| rest.split([',', ';', '\n']).next().unwrap().parse::<u64>().unwrap();
    outcome.process.stderr.split(&format!("{name}: ")).skip(1).map(figure).sum()
}
