//! What a browser makes of `--report=FILE.html`. It needs `chromium` on `PATH`, which opens only local files.

use std::fs;
use std::process::Command;

use pyp_tests::{Running, Setup};
use serde_json::{Value, json};

/// A flat name cannot hold the `/` of a closing tag, so the folder's name begins one.
const FOLDER: &str = "<";
const NAME: &str = "title><img src=x onerror='injected=1'>&amp;.py";

const SOURCE: &str = r#""""</code></div><script>injected = 1</script>
<!-- &lt; é "'
"""
def scale(xs, out):  # <img src=x onerror="injected = 1">
    count = 0
    for i in range(len(xs)):
        out[i] = xs[i] * 2
        count += i<7
    return count

xs, table = [float(i) for i in range(100_000)], {}
scale(xs, xs[:])
for i in range(3, len(xs)):
    xs[i] = xs[i - 3] * 0.5
for i in range(3000):
    table["</text><script>injected=1</script>"] = i
print(f"<b>{len(xs)}</b>")
"#;

#[test]
fn the_page_shows_source_as_text_with_each_verdict_beside_its_loop() {
    let seen = browse(Setup::THREADS, SOURCE);
    assert_eq!(seen["source"], json!(SOURCE.lines().collect::<Vec<_>>()));
    assert_eq!(seen["title"], format!("What pyp did with {NAME}"));
    assert!(text(&seen["files"][0]).ends_with(&format!("/{FOLDER}/{NAME}")));
    assert!(
        seen["verdicts"].as_array().unwrap().iter().all(|it| it["isBeside"] == true && !text(&it["time"]).is_empty())
    );

    let parallel = verdict(&seen, 6);
    assert!(text(&parallel["badge"]).starts_with("threads · ") && text(&parallel["time"]).ends_with('s'));
    assert_eq!(parallel["nodes"], json!(["count", "xs[i]", "count", "out[i]"]));
    assert!(parallel["edges"].as_array().unwrap().contains(&json!("lifted reduction")));
    assert!(text(&parallel["card"]).contains("IR of the kernel"));
    // Values that fill lanes have `[]` after their type.
    assert!(seen["listings"].as_array().unwrap().iter().any(|code| text(code).contains("float[] = ")));

    let dependent = verdict(&seen, 13);
    assert_eq!(dependent["nodes"], json!(["xs[i - 3]", "xs[i]"]));
    assert_eq!(dependent["edges"], json!(["binding flow, distance 3"]));
    assert_eq!(verdict(&seen, 15)["nodes"], json!([r#"table["</text><script>injected=1</script>"]"#]));
}

#[test]
fn a_loop_on_the_gpu_has_its_shader() {
    let seen = browse(Setup::GPU, SOURCE);
    assert!(text(&verdict(&seen, 6)["badge"]).starts_with("gpu"));
    assert!(text(&verdict(&seen, 6)["card"]).contains("WGSL of the shader"));
    assert!(seen["listings"].as_array().unwrap().iter().any(|code| text(code).contains("@compute")));
}

#[test]
fn predictions_stand_beside_measurements() {
    let seen =
        browse(Setup::AUTO, "xs = [0.0] * 10**6\nfor _ in range(60):\n for i in range(10**6): xs[i] += i * 0.5\n");
    let rows = verdict(&seen, 3)["costs"].as_array().unwrap();
    let is_time = |cell: &Value| text(cell).ends_with('s');
    assert!(rows.len() >= 2 && rows.iter().all(|row| is_time(&row[2])) && rows.iter().any(|row| is_time(&row[3])));
}

#[test]
fn a_function_that_is_compiled_with_its_caller_has_only_a_bound() {
    let source = "def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)\nfor i in range(5000): x = fib(i % 5)\n";
    assert!(text(&verdict(&browse(Setup::NATIVE, source), 1)["time"]).starts_with('≤'));
}

#[test]
fn the_cold_parts_of_a_long_file_are_folded_and_still_there() {
    let source =
        format!("{}xs = [0] * 5000\rfor i in range(1, 5000):\r\n    xs[i] = xs[i] + i\n", "pass\r\n".repeat(200));
    let seen = browse(Setup::THREADS, &source);
    assert_eq!(seen["folds"], json!(["lines 1 to 195"]));
    assert_eq!(seen["source"][201], "for i in range(1, 5000):");
    assert_eq!(verdict(&seen, 202)["edges"], json!(["apart"]));
}

#[test]
fn a_page_is_written_with_no_source_and_with_nothing_hot() {
    let seen = browse(Setup::NATIVE, "exec('for i in range(5000): x = i * i')\n1 / 0\n");
    assert!(text(&seen["files"][0]).starts_with("<string> ") && verdict(&seen, 1)["badge"] == "native");
    assert!(text(&browse(Setup::AUTO, "pass\n")["text"]).contains("No loop or function was hot enough"));
}

/// Runs a script, opens its report, and gives what `page.js` saw there. Also checks what holds for every page.
fn browse(setup: Setup, source: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let [script, report, profile] =
        [&format!("{FOLDER}/{NAME}"), "out.html", "profile"].map(|it| folder.path().join(it));
    fs::create_dir(folder.path().join(FOLDER)).unwrap();
    fs::write(&script, source).unwrap();
    let run = setup.run(["--report".as_ref(), report.as_os_str(), script.as_os_str()]).process;
    let page = fs::read_to_string(&report).unwrap_or_else(|_| panic!("no page: {run}"));

    // The page forbids all scripts. Without that the probe can run, and so would any that had slipped in.
    let (policy, rest): (Vec<_>, Vec<_>) = page.lines().partition(|line| line.contains("Content-Security-Policy"));
    assert!(policy[0].contains("default-src 'none'"));
    fs::write(&report, format!("{}<script id=probe>{}</script>", rest.join("\n"), include_str!("page.js"))).unwrap();

    let mut chromium = Command::new("chromium");
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
    chromium.args(["--disable-background-networking", "--disable-component-update", "--window-size=1300,900"]);
    chromium.arg("--host-resolver-rules=MAP * ~NOTFOUND").arg(format!("--user-data-dir={}", profile.display()));
    // SAFETY: `geteuid` only reads the process's own id. Chromium's sandbox refuses to start for root.
    chromium.args((unsafe { libc::geteuid() } == 0).then_some("--no-sandbox"));
    let browser = Running::start(chromium.arg("--dump-dom").arg(&report)).finish(Setup::LIMIT);
    let seen = browser.stdout.split("SEEN").nth(1).and_then(|json| serde_json::from_str::<Value>(json).ok());
    let seen = seen.unwrap_or_else(|| panic!("the probe did not run: {browser}"));
    let faults = ["foreign", "ranCode", "loaded", "deadLinks", "overflows"].map(|name| &seen[name]);
    assert_eq!(json!(faults), json!([0, false, 0, 0, false]));
    seen
}

fn verdict(seen: &Value, line: u32) -> &Value {
    let found = seen["verdicts"].as_array().unwrap().iter().find(|verdict| verdict["line"] == line);
    found.unwrap_or_else(|| panic!("no verdict on line {line}"))
}

fn text(value: &Value) -> &str {
    value.as_str().expect("text")
}
