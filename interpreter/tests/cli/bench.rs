//! `--bench`. These tests look at what was run and what was said, and never at how long it took.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use crate::sandbox::{Outcome, Run, Sandbox, pyp};

/// One back end and no Python, for the tests that need no more.
const BRIEF: [&str; 4] = ["--bench", "--backend=native", "--python=none", "--runs=2"];

/// Leaves a line in `log` for each run.
const LOGGING: &str = "\
import sys
with open('log', 'a') as log:
    print(sys.argv[1:], sys.flags.optimize, sys.stdin.read(), file=log)
print(sum([i * i for i in range(2000)]))
";

#[test]
fn every_way_runs_the_same_script_on_the_same_input() {
    let sandbox = Sandbox::new();
    let exports = ["--export-json=times.json", "--export-svg=times.svg"];
    let arguments = [&["--bench", "--threads=2", "--runs=1", "--warmup=1", "-O"], &exports[..], &["a<b>.py", "--runs"]];
    sandbox.write("a<b>.py", LOGGING);
    fake_python(&sandbox, "echo 2664667000");
    let outcome = sandbox.pyp(&arguments.concat()).env("PATH", sandbox.path("bin")).fed("input");
    assert!(outcome.status.success() && outcome.stdout.contains("had the same output and exit status"), "{outcome:?}");
    assert!(outcome.stderr.starts_with("pyp will run `-O a<b>.py --runs` many times"), "{outcome:?}");

    let json = read_json(&sandbox, "times.json");
    let results = json["results"].as_array().unwrap();
    let names: Vec<_> = results.iter().map(|result| result["name"].as_str().unwrap()).collect();
    let (first, last) = (&names[..5], &names[names.len() - 2..]);
    assert_eq!(first, ["CPython 3.9.0", "interpreter", "native", "threads, 1 thread", "threads, 2 threads"]);
    assert_eq!(last, ["auto, 1 thread", "auto, 2 threads"]);
    assert!(results.iter().all(|result| result["seconds"][0] == result["summary"]["median"]));
    assert!(json["agree"] == true && results[0]["speedup"] == 1.0 && results[4]["idle"] == false);
    assert_eq!(fs::read_to_string(sandbox.path("log")).unwrap(), "['--runs'] 1 input\n".repeat(2 * names.len() - 2));

    let svg = fs::read_to_string(sandbox.path("times.svg")).unwrap();
    assert!(names.iter().all(|name| svg.contains(name) && outcome.stdout.contains(name)));
    assert!(svg.contains("a&lt;b&gt;.py"));
}

#[test]
fn a_python_that_disagrees_fails_the_benchmark_and_one_that_lacks_a_module_does_not() {
    let against = |behaviour: &str| {
        let sandbox = Sandbox::new();
        fake_python(&sandbox, behaviour);
        brief(&sandbox, &["--python=bin/python3", "-c", "print(1); print(2)"])
    };
    said(&against("echo 1; echo 3"), 1, "differs from native on line 2 of its output:\n    - \"2\\n\"\n    + \"3\\n\"");
    said(&against("echo 1; echo 2; exit 3"), 1, "ended with exit status: 3, and native with exit status: 0");
    said(&against("echo 'ModuleNotFoundError: numpy' >&2; exit 1"), 0, "cannot run the script");
}

#[test]
fn output_that_varies_is_told_apart_and_can_be_ignored() {
    let (sandbox, code) = (Sandbox::new(), "import os; print(os.urandom(16))");
    let outcome = brief(&sandbox, &["-c", code]);
    said(&outcome, 1, "native differs from its own first run on line 1");
    said(&outcome, 1, "put --ignore-output before the script");
    said(&brief(&sandbox, &["--ignore-output", "-c", code]), 0, "had the same exit status");
}

#[test]
fn a_failing_script_runs_once_unless_that_is_to_be_ignored() {
    let (sandbox, code) = (Sandbox::new(), "open('log', 'a').write('x'); 1 / 0");
    brief(&sandbox, &["-c", code]).failed(1, "ZeroDivisionError: division by zero\npyp: the script failed");
    assert_eq!(fs::read_to_string(sandbox.path("log")).unwrap(), "x");
    brief(&sandbox, &["-c", "input()"]).failed(1, "from a pipe or from `< FILE`");
    said(&brief(&sandbox, &["--ignore-failure", "-c", code]), 0, "had the same output and exit status");
}

#[test]
fn a_run_past_the_limit_is_stopped_and_gives_a_bound() {
    let sandbox = Sandbox::new();
    fake_python(&sandbox, "exec /bin/sleep 600");
    let outcome = brief(&sandbox, &["--python=bin/python3", "--time-limit=3", "--export-json=t.json", "-c", "pass"]);
    said(&outcome, 0, "> 3.00 s");
    assert!(outcome.stdout.contains("Fastest: native, > "), "{outcome:?}");
    assert_eq!(read_json(&sandbox, "t.json")["results"][0]["stopped_after"], 3.0);
}

#[test]
fn a_back_end_that_got_no_work_is_pointed_out() {
    let arguments = ["--backend=threads", "--threads=2", "-c", "s = 1\nfor i in range(99): s = s * s % 7"];
    let outcome = brief(&Sandbox::new(), &arguments);
    said(&outcome, 0, "threads, 2 threads (unused)");
    said(&outcome, 0, "left the work to a lower one: threads, 2 threads.");
}

#[test]
fn ctrl_c_ends_the_run_and_shows_the_results_so_far_though_stdin_stays_open() {
    let sandbox = Sandbox::new();
    fake_python(&sandbox, "echo $$ > id; /bin/mv id started; exec /bin/sleep 600");
    let mut child = sandbox.pyp(&[&BRIEF[..], &["--python=bin/python3", "-c", "pass"]].concat()).spawn().unwrap();
    let _open = child.stdin.take();
    while !sandbox.path("started").exists() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(5));
    }
    let id = fs::read_to_string(sandbox.path("started")).unwrap();
    // SAFETY: `kill` touches no memory. The child has not been reaped, so the id is still its own.
    unsafe { libc::kill(child.id().cast_signed(), libc::SIGINT) };
    let outcome = Outcome::from(child.wait_with_output().unwrap());
    assert!(outcome.status.signal() == Some(libc::SIGINT) && outcome.stdout.contains("\nnative "), "{outcome:?}");
    assert!(!Path::new("/proc").join(id.trim()).exists());
}

#[test]
fn what_cannot_be_benchmarked_is_refused_before_anything_runs() {
    for (option, complaint) in [
        ("--runs=0", "--runs: expected a whole number from 1 up"),
        ("--time-limit=-1", "--time-limit: expected seconds"),
        ("--export-svg=absent/a.svg", "--export-svg: expected a file in a folder that exists"),
        ("--python=absent", "cannot run absent"),
        ("--report=a.json", "--export-json and --export-svg save the times"),
        ("-i", "expected a script file, -c or -m"),
        ("absent.py", "cannot open 'absent.py'"),
    ] {
        pyp(&["--bench", option, "-c", "pass"]).failed(2, complaint);
    }
    pyp(&["--bench"]).failed(2, "expected a script file, -c or -m");
    pyp(&["--runs=3", "-c", "pass"]).failed(2, "--runs needs --bench");
    assert!(pyp(&["--bench", "--help"]).stdout.contains("--export-svg=FILE"));
}

fn brief(sandbox: &Sandbox, arguments: &[&str]) -> Outcome {
    sandbox.run(&[&BRIEF, arguments].concat())
}

#[track_caller]
fn said(outcome: &Outcome, status: i32, words: &str) {
    assert!(outcome.status.code() == Some(status) && outcome.stdout.contains(words), "{outcome:?}");
}

/// Makes `bin/python3`, which says what it is when asked, and otherwise does this.
fn fake_python(sandbox: &Sandbox, behaviour: &str) {
    let script = format!("#!/bin/sh\nif [ \"$1\" = -I ]; then echo \"CPython 3.9.0:$0\"; exit; fi\n{behaviour}\n");
    sandbox.write("bin/python3", script);
    fs::set_permissions(sandbox.path("bin/python3"), fs::Permissions::from_mode(0o755)).unwrap();
}

fn read_json(sandbox: &Sandbox, name: &str) -> Value {
    serde_json::from_slice(&fs::read(sandbox.path(name)).unwrap()).unwrap()
}
