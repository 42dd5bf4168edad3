//! Jobs of several ranks, under a real `mpirun`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use pyp_tests::{Backend, Entry, Finished, Program, Report, Running, Setup, Started, mpirun, pyp_path};

/// Never ends, and says when all ranks have work. A rank's parent is `mpirun`.
const ENDLESS: &str = "
import os
def work(n):
    return sum([i * i % 7 for i in range(n)])
work(100_000)
print('working', os.getppid(), os.getpid(), flush=True)
while True:
    work(1_000_000)
";

fn used_all_ranks(entry: &Entry, ranks: usize) -> bool {
    entry.backend == Backend::Cluster && entry.ranks.len() == ranks && entry.ranks[1..].iter().all(|&share| share > 0)
}

fn used_other_ranks(report: &Report) -> bool {
    report.loops.iter().chain(&report.functions).any(|entry| entry.backend == Backend::Cluster)
}

fn workloads() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../benches/workloads")
}

/// Checks its digest.
fn run_workload(setup: Setup, name: &str, size: &str) -> Report {
    let driver = "import runpy, sys; w = runpy.run_path(sys.argv[1]); \
                  print(w['digest'](w['run'](*w['setup'](w['SIZES'][sys.argv[2]]))))";
    let outcome = setup.run(["-c", driver, workloads().join(format!("{name}.py")).to_str().unwrap(), size]);
    assert_eq!(outcome.process.stdout.trim_end(), digests()[name][size], "{name}: {}", outcome.process);
    outcome.report.unwrap()
}

fn digests() -> BTreeMap<String, serde_json::Value> {
    serde_json::from_str(&std::fs::read_to_string(workloads().join("expected.json")).unwrap()).unwrap()
}

fn check_traps(setup: Setup) {
    let (passed, faults): (Vec<_>, Vec<_>) =
        Program::all_in("traps").iter().map(|trap| trap.check(setup)).partition(Result::is_ok);
    assert!(faults.is_empty(), "{}", faults.into_iter().filter_map(Result::err).collect::<Vec<_>>().join("\n\n"));
    let dealt = passed.iter().flatten().filter(|report| used_other_ranks(report)).count();
    assert!(dealt * 3 >= passed.len(), "other ranks worked for only {dealt} of {} traps", passed.len());
}

fn check_workloads(setup: Setup) {
    let names: Vec<_> = digests().into_keys().filter(|name| !name.starts_with("scripts/")).collect();
    let local: Vec<_> = names.iter().filter(|name| !used_other_ranks(&run_workload(setup, name, "small"))).collect();
    assert!(local.len() * 4 <= names.len(), "other ranks did nothing for {local:?}");
}

#[test]
fn traps_on_two_ranks() {
    check_traps(Setup::cluster(2).without_llvm());
}

#[test]
fn traps_on_three_ranks() {
    check_traps(Setup::cluster(3).without_llvm());
}

#[test]
fn workloads_on_two_ranks() {
    check_workloads(Setup::cluster(2));
}

#[test]
fn workloads_on_three_ranks() {
    check_workloads(Setup::cluster(3).without_llvm());
}

#[test]
fn every_kind_of_data_crosses_to_ranks_with_one_thread_or_several() {
    let [program] = &Program::all_in("cluster")[..] else { panic!("there is one such program") };
    program.check(Setup::cluster(2).without_llvm()).unwrap();
    let report = program.check(Setup::cluster(3).with_threads(2)).unwrap();
    let source = std::fs::read_to_string(&program.path).unwrap();
    let is_dealt = |text: &str, ranks: fn(&Entry) -> bool| {
        let line = source.lines().position(|line| line.contains(text)).expect("the program has that line") as u64 + 1;
        assert!(report.entries_in(&program.path).any(|entry| entry.line == line && ranks(entry)), "{text}");
    };
    for text in [
        "a = [[",
        "order, out",
        "for x in xs:",
        "for point in points:",
        "check([f",
        "cmath.exp",
        "3 ** (",
        "nans = ",
        "fib(k",
    ] {
        is_dealt(text, |entry| used_all_ranks(entry, 3));
    }
    ["def fib", "def place"].into_iter().for_each(|text| is_dealt(text, |entry| entry.backend == Backend::Cluster));
}

#[test]
fn the_cost_model_deals_computing_and_keeps_mere_copying_local() {
    assert!(used_other_ranks(&run_workload(Setup::AUTO.on_ranks(2), "lists/count_primes", "large")));
    assert!(!used_other_ranks(&run_workload(Setup::AUTO.on_ranks(2), "arrays/vector_add", "large")));
}

#[test]
fn the_script_runs_once_and_its_children_are_no_ranks() {
    let script = "import subprocess, sys; print('once', flush=True); \
                  subprocess.run([sys.executable, '-c', 'print(6 * 7)'], check=True); sys.exit(3)";
    let Finished { status, stdout, .. } = Setup::cluster(3).run(["-c", script]).process;
    assert_eq!((status.and_then(|it| it.code()), stdout.as_str()), (Some(3), "once\n42\n"));
}

#[test]
fn a_message_may_be_longer_than_two_gibibytes() {
    let script = "
import numpy as np
n = 2**28 + 1000
a = np.ones(n)
a[-1] = 5.0
def ends(a, step):
    return [float(a[i * i % 8 * step] + a[len(a) - 1 - i % 2]) for i in range(8)]
print(ends(a, n // 4 - 1))";
    let outcome = Setup::cluster(2).without_llvm().run(["-c", script]);
    assert_eq!(outcome.process.stdout, "[6.0, 2.0, 6.0, 2.0, 6.0, 2.0, 6.0, 2.0]\n", "{}", outcome.process);
    assert!(used_other_ranks(&outcome.report.unwrap()));
}

#[test]
fn a_build_without_mpi_says_so_and_runs_nothing() {
    let finished = Running::start(mpirun(2).arg(pyp_path()).args(["-c", "print('ran')"])).finish(Setup::LIMIT);
    assert!(!finished.succeeded() && finished.stdout.is_empty(), "{finished}");
    assert_eq!(finished.stderr.matches("built without MPI").count(), 1, "{finished}");

    let alone = Running::start(mpirun(2).env("PYP_ALONE", "1").arg(pyp_path()).args(["-c", "print('ran')"]));
    assert_eq!(alone.finish(Setup::LIMIT).stdout.matches("ran").count(), 2);
}

#[test]
fn a_rank_of_another_build_ends_the_job() {
    let (folder, own) =
        (tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap(), pyp_path().with_file_name("pyp-mpi"));
    let other = folder.path().join("pyp");
    // Another process writes it, so that no thread of this one holds it open when it is run.
    let made = Command::new("sh").args(["-c", r#"cp "$0" "$1" && echo >> "$1""#]).args([&own, &other]).status();
    assert!(made.unwrap().success());
    let mut command = mpirun(1);
    command.arg(own).args(["-c", "print('ran')", ":", "-n", "1"]).arg(other).args(["-c", "print('ran')"]);
    let finished = Running::start(&mut command).finish(Setup::LIMIT);
    assert!(!finished.succeeded() && finished.stdout.is_empty(), "{finished}");
    assert!(finished.stderr.contains("rank 1 runs another build of pyp"), "{finished}");
}

/// With the processes of ranks 0 and 1.
fn endless_job(setup: Setup) -> (Started, [i32; 2]) {
    let mut job = setup.without_llvm().start(["-c", ENDLESS]);
    assert!(job.process.wait_for_output("\n", Setup::LIMIT));
    let numbers = |text: String| text.split_whitespace().filter_map(|word| word.parse().ok()).collect::<Vec<i32>>();
    let [launcher, leader] = numbers(job.process.read("stdout"))[..] else { panic!("it prints two numbers") };
    let ranks = numbers(std::fs::read_to_string(format!("/proc/{launcher}/task/{launcher}/children")).unwrap());
    (job, [leader, ranks.into_iter().find(|&rank| rank != leader).unwrap()])
}

fn signal(process: i32, signal: libc::c_int) -> bool {
    // SAFETY: `kill` touches no memory.
    unsafe { libc::kill(process, signal) == 0 }
}

/// Checks that it fails by itself, and leaves no rank running.
fn failure_of(job: Started, ranks: [i32; 2]) -> String {
    let finished = job.finish(Setup::LIMIT).process;
    assert!(finished.status.is_some_and(|status| !status.success()), "{finished}");
    let is_running = |rank| std::fs::read_link(format!("/proc/{rank}/exe")).is_ok();
    let is_over = |_| {
        std::thread::sleep(Duration::from_millis(50));
        !ranks.into_iter().any(is_running)
    };
    assert!((0..400).any(is_over));
    finished.stdout + &finished.stderr
}

#[test]
fn a_rank_that_dies_ends_the_job() {
    let (job, ranks) = endless_job(Setup::cluster(2));
    assert!(signal(ranks[1], libc::SIGKILL));
    assert!(failure_of(job, ranks).contains("rank 1"));
}

#[test]
fn a_rank_that_falls_silent_ends_the_job() {
    let (job, ranks) = endless_job(Setup::cluster(2).with_patience(5));
    assert!(signal(ranks[1], libc::SIGSTOP));
    assert!(failure_of(job, ranks).contains("pyp: rank 1 has not answered for 5 s"));
}

#[test]
fn ctrl_c_stops_every_rank_whether_it_reaches_the_launcher_or_the_ranks() {
    let (mut job, ranks) = endless_job(Setup::cluster(2));
    job.process.signal(libc::SIGINT);
    failure_of(job, ranks);

    let (job, ranks) = endless_job(Setup::cluster(2));
    assert!(ranks.into_iter().rev().all(|rank| signal(rank, libc::SIGINT)));
    assert!(failure_of(job, ranks).contains("KeyboardInterrupt"));
}

#[test]
fn a_job_that_is_given_up_leaves_its_rank_alive() {
    let script = "
import signal, time
def work(n):
    return [sum([i * j % 7 for j in range(20)]) for i in range(n)]
work(100_000)
signal.signal(signal.SIGALRM, signal.default_int_handler)
for delay in 0.02, 0.05:
    try:
        signal.setitimer(signal.ITIMER_REAL, delay)
        while True:
            work(5_000_000)
    except KeyboardInterrupt:
        time.sleep(5)
print('alive')";
    let finished = Setup::cluster(2).without_llvm().with_patience(4).run(["-c", script]).process;
    assert!(finished.succeeded() && finished.stdout == "alive\n", "{finished}");
}
