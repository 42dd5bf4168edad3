//! What `--report` and `--explain` say, and that asking changes nothing else.

use std::fs;
use std::path::PathBuf;

use pyp_tests::{Backend, Entry, Outcome, Report, Setup};
use tempfile::TempDir;

const SOURCE: &str = "\
def work(rows):
    for row in range(len(rows)):
        for i in range(len(rows[row])):
            rows[row][i] = row * i
    state = 1
    for i in range(50_000):
        state = (state * state + i) % 1009
    return state + rows[-1][-1]

print(work([[0] * 200 for _ in range(400)]))
";
const OUTER: u64 = 2;
const INNER: u64 = 3;
const CARRIED: u64 = 6;
const FUNCTION: u64 = 1;

#[test]
fn every_loop_of_a_nest_has_an_entry() {
    let script = Script::new(SOURCE);
    let report = script.run(Setup::THREADS, &[]).report.unwrap();
    let verdict = |line| {
        let entry = script.entry(&report.loops, line);
        (entry.backend, entry.parallel)
    };
    assert_eq!(verdict(OUTER), (Backend::Threads, true));
    assert_eq!(verdict(INNER).0, Backend::Threads);
    assert_eq!(verdict(CARRIED), (Backend::Native, false));
}

#[test]
fn entries_give_a_reason_and_a_time() {
    let script = Script::new(SOURCE);
    let report = script.run(Setup::THREADS, &[]).report.unwrap();
    for entry in report.loops.iter().chain(&report.functions) {
        assert!(!entry.reason.is_empty() && entry.seconds >= 0.0, "{entry:?}");
        assert!(entry.lanes == 0 || entry.lanes > 1 && entry.lanes.is_power_of_two(), "{entry:?}");
    }
    assert!(script.entry(&report.loops, OUTER).seconds > 0.0);
}

#[test]
fn a_function_compiled_from_its_start_has_an_entry() {
    // A loop before the call would be compiled first, with the function inlined.
    let script = Script::new(&SOURCE.replace("[[0] * 200 for _ in range(400)]", "[[0] * 200] * 400"));
    let report = script.run(Setup::NATIVE, &[]).report.unwrap();
    assert_eq!(script.entry(&report.functions, FUNCTION).backend, Backend::Native);
}

#[test]
fn explain_gives_each_loop_and_its_reason_on_stderr() {
    let script = Script::new(SOURCE);
    let (plain, explained) = (script.run(Setup::THREADS, &[]), script.run(Setup::THREADS, &["--explain"]));
    assert_eq!(plain.process.stderr, "");
    assert_eq!(explained.process.stdout, plain.process.stdout);
    let (stderr, report) = (explained.process.stderr, explained.report.unwrap());
    for line in [OUTER, CARRIED] {
        let place = format!("{}:{line}: ", script.path.display());
        assert!(stderr.lines().any(|text| text.starts_with(&place)), "nothing on line {line}:\n{stderr}");
        let reason = &script.entry(&report.loops, line).reason;
        assert!(stderr.contains(reason), "`{reason}` is missing:\n{stderr}");
    }
}

#[test]
fn a_program_that_fails_is_still_reported() {
    for (ending, code) in [("1 / 0", 1), ("raise SystemExit(3)", 3)] {
        let script = Script::new(&format!("{SOURCE}{ending}\n"));
        let outcome = Setup::NATIVE.run([&script.path]);
        assert_eq!(outcome.process.status.and_then(|status| status.code()), Some(code), "{}", outcome.process);
        assert_eq!(script.entry(&outcome.report.unwrap().loops, CARRIED).backend, Backend::Native);
    }
}

#[test]
fn a_short_loop_is_not_compiled_unless_forced() {
    let script = Script::new("total = 0\nfor i in range(10):\n    total += i\n");
    let compiled = |setup| script.run(setup, &[]).report.unwrap().compiled(&script.path);
    assert!(!compiled(Setup::AUTO));
    assert!(compiled(Setup::NATIVE));
}

#[test]
fn a_report_with_a_field_missing_is_refused() {
    let error = Report::parse(r#"{"version": 1, "loops": [{"file": "a.py"}], "functions": []}"#).unwrap_err();
    assert!(error.contains("`line`"), "{error}");
}

struct Script {
    path: PathBuf,
    _folder: TempDir,
}

impl Script {
    fn new(source: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("script.py");
        fs::write(&path, source).unwrap();
        Self { path, _folder: folder }
    }

    fn run(&self, setup: Setup, options: &[&str]) -> Outcome {
        let outcome = setup.run(options.iter().copied().chain(self.path.to_str()));
        assert!(outcome.process.succeeded(), "{}", outcome.process);
        outcome
    }

    /// The one entry for `line`.
    fn entry<'a>(&self, entries: &'a [Entry], line: u64) -> &'a Entry {
        let found: Vec<_> = entries.iter().filter(|entry| entry.file == self.path && entry.line == line).collect();
        assert_eq!(found.len(), 1, "line {line} should have one entry in {entries:#?}");
        found[0]
    }
}
