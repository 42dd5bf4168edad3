//! Signals reach a compiled or parallel loop that would never end, and find it in a state that Python allows.

use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use libc::{SIGINT, SIGUSR1, SIGUSR2, c_int};
use pyp_tests::{Backend, Setup};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/endless.py");
const LIMIT: Duration = Duration::from_secs(60);
/// Lets the loop get back up to speed between signals. No assertion depends on it.
const PAUSE: Duration = Duration::from_millis(200);

const CTRL_C: (c_int, &str) = (SIGINT, "KeyboardInterrupt");
const RAISING_HANDLER: (c_int, &str) = (SIGUSR2, "Stop");

#[test]
fn ctrl_c_stops_an_interpreted_loop() {
    check(Setup::INTERPRETER, "sequential", CTRL_C, Backend::Interpreter);
}

#[test]
fn ctrl_c_stops_a_compiled_loop() {
    check(Setup::NATIVE, "sequential", CTRL_C, Backend::Native);
}

#[test]
fn ctrl_c_stops_a_loop_that_was_taken_over_while_running() {
    check(Setup::AUTO, "sequential", CTRL_C, Backend::Native);
}

#[test]
fn ctrl_c_stops_a_parallel_loop_that_is_entered_again_and_again() {
    check(Setup::THREADS, "repeated", CTRL_C, Backend::Threads);
}

#[test]
fn ctrl_c_stops_one_long_parallel_loop() {
    check(Setup::THREADS, "long", CTRL_C, Backend::Threads);
}

#[test]
fn a_handler_raises_in_a_compiled_loop() {
    check(Setup::NATIVE, "repeated", RAISING_HANDLER, Backend::Native);
}

#[test]
fn a_handler_raises_in_a_parallel_loop() {
    check(Setup::THREADS, "repeated", RAISING_HANDLER, Backend::Threads);
    check(Setup::THREADS, "long", RAISING_HANDLER, Backend::Threads);
}

/// Runs a handler that returns a few times, and then ends the loop with `signal`.
fn check(setup: Setup, name: &str, (signal, exception): (c_int, &str), backend: Backend) {
    let mut run = setup.start([SCRIPT, name]);
    let deadline = Instant::now() + LIMIT;
    if run.process.wait_for_output("ready", LIMIT) {
        while !run.process.wait_for_output("running", PAUSE) && Instant::now() < deadline && run.process.is_alive() {
            run.process.signal(SIGUSR1);
        }
        sleep(PAUSE);
        run.process.signal(signal);
    }
    let outcome = run.finish(LIMIT);
    assert!(outcome.process.succeeded(), "{}\n{}", outcome.process, outcome.process.stdout);
    assert_eq!(outcome.process.stdout, format!("ready\nrunning\n{exception} in {name}\nconsistent\n"));

    let mark = format!("# watched: {name}");
    let (line, _) = (1..).zip(include_str!("endless.py").lines()).find(|(_, text)| text.ends_with(&mark)).unwrap();
    let report = outcome.report.unwrap();
    let entry = report.loops.iter().find(|entry| entry.line == line && entry.is_in(Path::new(SCRIPT)));
    assert_eq!(entry.map_or(Backend::Interpreter, |entry| entry.backend), backend, "{entry:?}");
}
