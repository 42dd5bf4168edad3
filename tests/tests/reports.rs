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

/// The start of a loop, up to the first line of its body.
const LOOP: &str = "\
import math; n = 2000; s = 1; table = {}; rows = list(map(list, [range(30)] * n))
a = same = list(range(n + 1)); b = a[:]; order = a[::-1]
for i in range(50, n):
    ";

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
fn a_function_has_its_skeleton_or_what_prevented_one() {
    const CALL: &str = "seen = {}\nf(16, [0] * 20)\n";
    let stated = |body: &str| {
        let script = Script::new(&format!("def f(n, xs):\n    if n < 2:\n        return 1\n    {body}\n{CALL}"));
        let outcome = script.run(Setup::THREADS, &["--explain"]);
        let reason = script.entry(&outcome.report.unwrap().functions, 1).reason.clone();
        assert!(outcome.process.stderr.contains(&reason), "`{reason}` is missing:\n{}", outcome.process.stderr);
        reason
    };
    for (body, reason) in [
        ("return f(n - 1, xs) + f(n - 2, xs)", "tree recursion"),
        ("return f(n - 1, xs[1:]) + f(n - 2, xs[2:])", "divide and conquer"),
        ("xs[n] = n; return f(n - 1, xs) + f(n - 2, xs)", "backtracking"),
        ("xs[0] += 1; return f(n - 1, xs) + f(n - 2, xs)", "left changed"),
        ("return f(f(n - 1, xs) % n, xs) + 1", "each call needs what the one before it returned"),
        ("seen[n] = f(n - 1, xs) + f(n - 2, xs); return seen[n]", "it works on text, dicts, sets or deques"),
        (
            "seen[range(n)] = f(n - 1, xs) + f(n - 2, xs); return seen[range(n)]",
            "line 4 subscripts a dict or another object in seen[range(n)]",
        ),
    ] {
        assert!(stated(body).contains(reason), "{body}: {}", stated(body));
    }
}

#[test]
fn linear_recursions_and_pipelines_have_their_skeletons() {
    const START: &str =
        "from functools import reduce\nfrom itertools import accumulate\nxs = eval('[*range(1, 600)]')\n";
    for (code, wanted) in [
        ("[xs[0] * 2] + f(xs[1:]) if xs else []", ": map\n"),
        ("xs[0] / 3 - f(xs[1:]) if xs else 0", ": map-reduce\n"),
        ("f(xs[1 + xs[0] % 2 :]) if xs else 0", ": tail recursion\n"),
        ("sum(map(abs, filter(lambda x: x % 3, xs)))", "skeleton: filter, map-reduce\n"),
        ("list(accumulate(x * x for x in xs))", "skeleton: scan, map\n"),
        ("reduce(lambda h, x: (h * 33 + x) & 0xFFFFFFFF, xs)", "associative fold"),
        ("reduce(lambda h, x: (h * 6364136223846793005 + x) & 0xFFFF, xs)", "associative fold"),
    ] {
        let script = Script::new(&format!("{START}def f(xs):\n    return {code}\nf(xs)\n"));
        let explained = script.run(Setup::THREADS, &["--explain"]).process.stderr;
        assert!(explained.contains(wanted), "{code}: `{wanted}` is missing:\n{explained}");
    }
}

#[test]
fn long_calls_in_a_row_overlap_unless_an_effect_is_named() {
    const CALLEES: &str = "\
def orbit(x):
    while x != 1:
        x = x // 2 if x % 2 == 0 else 3 * x + 1
    return x
def loud(x):
    while x > 9:
        x //= 3
    print(x)
";
    let entry = |body: &str| {
        let script = Script::new(&format!("{CALLEES}def both(x):\n    {body}\nboth(27)\n"));
        script.entry(&script.run(Setup::THREADS, &[]).report.unwrap().functions, 9).clone()
    };
    let apart = entry("a = orbit(x); x += 2; print(a, orbit(x) + orbit(x + 1))");
    assert!(apart.parallel && apart.reason == "independent calls", "{apart}");
    let loud = entry("return orbit(x), loud(x)");
    assert!(!loud.parallel && loud.reason.contains("one after the other, because line 8"), "{loud}");
}

#[test]
fn a_recursion_with_a_loop_is_not_taken_for_long_calls_in_a_row() {
    let script = Script::new(
        "\
def f(xs):
    if len(xs) == 1:
        return xs
    even, odd = f(xs[::2]), f(xs[1::2])
    return [a + b for a, b in zip(even, odd)] * 2
f([1] * 512)
",
    );
    let report = script.run(Setup::THREADS, &[]).report.unwrap();
    assert_eq!(script.entry(&report.functions, FUNCTION).reason, "divide and conquer");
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

#[test]
fn a_dependence_is_quoted_with_its_lines() {
    for (body, expected) in [
        ("x = a[i-1]\n    a[i] = x * x % 7", "line 4 reads a[i-1], which the previous iteration wrote on line 5"),
        ("a[i] += a[i - 3]", "line 4 reads a[i - 3], which the iteration 3 before it wrote on line 4"),
        ("a[i] = a[i + 1] * 2", "line 4 overwrites a[i], which the previous iteration read on line 4 as a[i + 1]"),
        ("a[i // 2] = i", "line 4 overwrites a[i // 2], which the previous iteration wrote on line 4"),
        (
            "é = 1; a[i] = same[i - 1] + é",
            "line 4 reads same[i - 1], which the previous iteration wrote on line 4 as a[i]",
        ),
    ] {
        let entry = explain_loop(body);
        assert!(entry.reason.ends_with(expected) && !entry.parallel, "{entry}");
    }
}

#[test]
fn a_carried_variable_is_named() {
    let entry = explain_loop("x = a[i] + s\n    b[i] = x\n    s = x % 7");
    assert!(entry.reason.ends_with("line 4 uses s, which the previous iteration computed on line 6"), "{entry}");
    let entry = explain_loop("if i % 3:\n        s = a[i]\n    b[i] = s");
    assert!(entry.reason.ends_with("line 6 uses s, which an earlier iteration may have computed on line 5"), "{entry}");
    let script = Script::new(SOURCE);
    let report = script.run(Setup::THREADS, &[]).report.unwrap();
    let entry = script.entry(&report.loops, CARRIED);
    assert!(entry.reason.ends_with("line 7 uses state, which the previous iteration computed on line 7"), "{entry}");
}

#[test]
fn an_operation_that_needs_the_vm_is_named() {
    let entry = explain_loop("x = a[i]\n    table[range(x % 5)] = i");
    assert!(entry.reason.contains("line 5 subscripts a dict or another object in table[range(x % 5)]"), "{entry}");
    let entry = explain_loop("b[i] = 1\n    with open(__file__):\n        pass");
    assert!(entry.reason.contains("line 5 needs the interpreter"), "{entry}");
}

#[test]
fn without_a_file_the_lines_are_still_given() {
    let source = format!("{LOOP}a[i] += a[i - 1]");
    let report = Setup::THREADS.run(["-c", &source]).report.unwrap();
    let expected = "line 4 reads an element, which the previous iteration wrote on line 4";
    assert!(report.loops.iter().any(|entry| entry.reason.ends_with(expected)), "{report:#?}");
}

#[test]
fn the_bound_grows_with_the_work_beside_the_chain() {
    let bound = |body| explain_loop(body).bound.unwrap_or_else(|| panic!("no bound for {body}"));
    let (chain, beside) = ("a[i] = (a[i - 1] * 3 + i) % 11", "b[i] = int(math.sin(i) * math.cos(i) * 9)");
    let (alone, together, apart) = (chain.to_owned(), format!("{chain}; {beside}"), chain.replace("- 1", "- 3"));
    assert!((1.0..2.0).contains(&bound(&alone)) && bound(&together) > 3.0 && bound(&apart) > 2.5);
    // Nothing flows from one iteration to the next.
    assert_eq!(explain_loop("a[i] = a[i + 1]").bound, None);
}

#[test]
fn advice_fits_the_obstacle() {
    for (body, expected) in [
        ("a[i] = a[i + 1] * 2", "read from a copy"),
        ("a[i] = same[i - 1] + 1", "a and same share their elements"),
        ("table[range(i % 5)] = i", "lists or arrays"),
        ("table[i % 5] = i", "use a list that has its full size"),
    ] {
        let advice = explain_loop(body).advice.unwrap_or_default();
        assert!(advice.contains(expected), "{body}: {advice}");
    }
    assert_eq!(explain_loop("a[i] += 1").advice, None);
}

#[test]
fn the_schedule_names_each_part_of_the_plan() {
    for (body, part) in [
        ("a[i] += 1", "threads"),
        ("a[i] += a[i - 40]", "blocks of 40"),
        ("a[order[i]] += b[i] * i", "inspector"),
        ("s += a[i] / 3", "ordered fold"),
        ("s = a[i] / 3 + abs(s)", "distribution"),
        ("a[b[i] % 10] += 1", "private copies"),
        ("s = (s * s + i) % 1009\n    b[i] = int(math.sin(s) * math.cos(i) * 9)", "doacross"),
        ("for j in range(30):\n        rows[i][j] = (rows[i - 1][j] + j) % 7", "interchange"),
        ("for j in range(1, 30):\n        rows[i][j] = (rows[i - 1][j] + rows[i][j - 1]) % 7", "wavefront"),
    ] {
        let entry = explain_loop(body);
        assert!(entry.plan().any(|other| other == part), "{body}: {:?}", entry.schedule);
    }
}

#[test]
fn a_loop_inside_a_parallel_one_says_so() {
    let script = Script::new(SOURCE);
    let report = script.run(Setup::THREADS, &[]).report.unwrap();
    let entry = script.entry(&report.loops, INNER);
    assert!(entry.reason.starts_with("part of the loop on line 2, which has the threads; its own"), "{entry}");
}

/// The entry of a loop whose body starts on line 4.
fn explain_loop(body: &str) -> Entry {
    let script = Script::new(&format!("{LOOP}{body}\n"));
    script.entry(&script.run(Setup::THREADS, &[]).report.unwrap().loops, 3).clone()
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
