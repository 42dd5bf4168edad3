//! The cost model as users meet it: what it predicts, what it chooses, and its calibration.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use pyp_tests::{Finished, Running, Setup, pyp_path, vulkan_driver};
use serde_json::{Value, json};
use tempfile::TempDir;

const H100: &str = include_str!("../calibrations/h100.json");

/// Its outer loop is on line 4.
const PRODUCT: &str = "\
import numpy as np
def product(a, b, c):
    n = len(a)
    for i in range(n):
        for j in range(n):
            total = 0.0
            for k in range(n):
                total += a[i, k] * b[k, j]
            c[i, j] = total
def run(n):
    a, c = np.arange(n * n).reshape(n, n) / 7.0, np.zeros((n, n))
    product(a, a.copy(), c)
    return c.sum()
";

/// A time loop around three others, of which the first is on line 4 and the second is small.
const STEPS: &str = "\
import numpy as np
def relax(a, b, n, steps):
    for _ in range(steps):
        for i in range(1, n - 1):
            for j in range(1, n - 1):
                b[i, j] = 0.25 * (a[i - 1, j] + a[i + 1, j] + a[i, j - 1] + a[i, j + 1])
        for j in range(n):
            b[0, j] = 0.5 * a[1, j]
        for i in range(n):
            for j in range(n):
                a[i, j] = b[i, j] + 0.125
def run(n):
    a = np.arange(n * n).reshape(n, n) / 7.0
    relax(a, a.copy(), n, 150)
    return a.sum()
";

#[test]
fn predictions_follow_the_trips_of_inner_loops() {
    let home = Home::new();
    let predicted = |source: &str, n: u32| home.interpreted(&format!("{source}run({n})"));
    let square = predicted(PRODUCT, 40);
    let is_near = |ratio: f64, expected: f64| (ratio / expected - 1.0).abs() < 0.05;
    assert!(is_near(predicted(PRODUCT, 80) / square, 8.0));
    assert!(is_near(predicted(&PRODUCT.replace("j in range(n)", "j in range(i)"), 40) / square, 0.5));
}

#[test]
fn the_chosen_tier_has_its_measured_time_beside_the_prediction() {
    let (run, report) = Home::new().run(&["--backend=threads", "--explain"], &format!("{PRODUCT}run(40)"));
    let (threads, interpreter) = (candidate(&report, "threads"), candidate(&report, "interpreter"));
    assert!(threads["chosen"] == true && threads["measured"].as_f64() > Some(0.0), "{threads}");
    assert!(interpreter["chosen"] == false && interpreter["measured"].is_null(), "{interpreter}");
    assert!(interpreter["predicted"].as_f64() > threads["predicted"].as_f64());
    let is_shown = |line: &str| line.contains("cost: threads, predicted") && line.contains(", measured");
    assert!(run.stderr.lines().any(is_shown), "{run}");
}

#[test]
fn a_call_is_compiled_at_its_start_only_if_it_would_outlast_compiling() {
    let compiled = |calls: &str| Home::new().run(&[], &format!("{PRODUCT}{calls}")).1["functions"] != json!([]);
    assert!(!compiled("run(13)"));
    assert!(compiled("run(60)"));
    assert!(compiled("run(6); run(60)"));
}

#[test]
fn loops_that_were_not_counted_are_counted_again_when_they_add_up() {
    let (_, report) = Home::new().run(&[], &format!("{PRODUCT}{}", "run(8); ".repeat(200)));
    assert_ne!(report["loops"], json!([]));
}

#[test]
fn a_loop_whose_counter_may_stand_still_is_not_taken_to_be_short() {
    let source = "\
def search(wanted):
    found = x = 0
    while found < wanted:
        x += 1
        if x % 1000 == 0:
            found += 1
    return x
search(200)";
    assert_ne!(Home::new().run(&[], source).1["loops"], json!([]));
}

#[test]
fn calibration_shows_progress_and_is_kept_and_used() {
    let home = Home::new();
    let (source, before) = (format!("{PRODUCT}run(20)"), home.interpreted(&format!("{PRODUCT}run(20)")));
    let run = home.finish(home.command().arg("--calibrate"));
    assert!(run.succeeded() && run.stdout.contains("[1/5]") && run.stdout.contains("[5/5]"), "{run}");
    assert!(run.stdout.contains(home.calibration().to_str().unwrap()), "{run}");
    assert_eq!(fs::read_dir(home.calibration().parent().unwrap()).unwrap().count(), 1);
    assert_ne!(home.interpreted(&source), before);
}

#[test]
fn calibration_says_when_it_cannot_be_kept() {
    let home = Home::new();
    let run = home.finish(home.command().arg("--calibrate").env("PYP_CALIBRATION", home.folder.path()));
    assert!(!run.succeeded() && run.stderr.contains("cannot write the calibration"), "{run}");
}

#[test]
fn a_damaged_or_foreign_calibration_is_ignored() {
    let (home, source) = (Home::new(), format!("{PRODUCT}run(20)"));
    let (default, slow) = (home.interpreted(&source), H100.replace("8e-9", "8e-6"));
    home.calibrate(&slow);
    assert!(home.interpreted(&source) > 100.0 * default);
    let others = [
        ("\"version\": 1", "\"version\": 2"),
        ("\"processor\": null", "\"processor\": \"another\""),
        ("\"cycle\": 2e-10", "\"cycle\": 0"),
        ("\"launch\": 2.9e-6", "\"launch\": -1"),
        ("\"llvm\": 25e-3,", ""),
    ];
    let spoilt = others.map(|(old, new)| slow.replace(old, new));
    for text in spoilt.iter().map(String::as_str).chain(["", "\0\0", "[]", &slow[..slow.len() - 9]]) {
        home.calibrate(text);
        assert_eq!(home.interpreted(&source), default, "{text}");
    }
}

#[test]
fn auto_opens_no_device_for_a_loop_that_would_end_first() {
    let home = Home::new();
    home.calibrate(H100);
    let (_, report) = home.run(&[], &format!("{PRODUCT}run(500)"));
    let gpu = candidate(&report, "gpu");
    assert!(gpu["setup"].as_f64() > Some(0.135) && gpu["measured"].is_null(), "{gpu}");
    assert!(gpu["predicted"].as_f64() < candidate(&report, "threads")["predicted"].as_f64());
}

#[test]
fn auto_never_picks_a_software_adapter() {
    let (run, report) = Home::new().until_tried(PRODUCT);
    let gpu = candidate(&report, "gpu");
    assert!(gpu["note"].as_str().is_some_and(|note| note.ends_with("is software")), "{run}");
    assert!(gpu["measured"].is_null() && gpu["chosen"] == false, "{run}");
}

#[test]
fn auto_moves_to_a_device_that_promises_a_gain_and_gives_the_same_results() {
    for source in [PRODUCT, STEPS] {
        let (run, report) = Home { trial: "hardware", ..Home::new() }.until_tried(source);
        assert!(candidate(&report, "gpu")["measured"].as_f64() > Some(0.0), "{run}");
        let (on_cpu, _) = Home::new().run(&["--backend=threads"], &format!("{source}print(run(450))"));
        assert_eq!(run.stdout, on_cpu.stdout.repeat(4));
    }
}

#[test]
fn a_forced_device_has_its_measured_time_beside_the_prediction() {
    let (run, report) = Home::new().run(&["--backend=gpu", "--explain"], &format!("{PRODUCT}run(40)"));
    let gpu = candidate(&report, "gpu");
    assert!(gpu["chosen"] == true && gpu["measured"].as_f64() > Some(0.0), "{run}");
    assert!(gpu["setup"].as_f64() > gpu["predicted"].as_f64(), "{run}");
}

/// A home folder with an empty cache.
struct Home {
    folder: TempDir,
    trial: &'static str,
}

impl Home {
    fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), trial: "" }
    }

    fn calibration(&self) -> PathBuf {
        self.folder.path().join(".cache/pyp/calibration.json")
    }

    fn calibrate(&self, text: &str) {
        fs::create_dir_all(self.calibration().parent().unwrap()).unwrap();
        fs::write(self.calibration(), text).unwrap();
    }

    fn command(&self) -> Command {
        let mut command = Command::new(pyp_path());
        command.env_clear().env("HOME", self.folder.path()).env("PYP_STRICT", "1").env("PYP_GPU_TRIAL", self.trial);
        command.env("VK_DRIVER_FILES", vulkan_driver()).env("VK_ICD_FILENAMES", vulkan_driver());
        command.envs(std::env::var_os("PYP_LLVM").map(|path| ("PYP_LLVM", path)));
        command
    }

    fn finish(&self, command: &mut Command) -> Finished {
        Running::start(command).finish(Setup::LIMIT)
    }

    fn run(&self, options: &[&str], source: &str) -> (Finished, Value) {
        let report = self.folder.path().join("report.json");
        let mut command = self.command();
        let run =
            self.finish(command.args(options).arg("--threads=2").arg("--report").arg(&report).args(["-c", source]));
        assert!(run.succeeded(), "{run}");
        (run, serde_json::from_slice(&fs::read(report).unwrap()).unwrap())
    }

    /// Four calls on an H100 that opens at once. It opens in the background, so they get ever longer pauses.
    fn until_tried(&self, source: &str) -> (Finished, Value) {
        self.calibrate(&H100.replace("\"start_up\": 0.135", "\"start_up\": 1e-4").replace("0.04,", "1e-4,"));
        let calls = |pause: f64| format!("{source}import time\nfor _ in 'abcd': print(run(450)); time.sleep({pause})");
        let is_tried = |gpu: &Value| gpu["note"].as_str().is_some_and(|note| !note.contains("not ready"));
        let mut runs = [0.3, 1.5, 6.0, 24.0].into_iter().map(|pause| self.run(&["--explain"], &calls(pause)));
        runs.find(|(_, report)| candidate(report, "gpu")["measured"].is_f64() || is_tried(candidate(report, "gpu")))
            .expect("the device should be tried")
    }

    /// The time that is predicted for the interpreter, which depends on nothing that is measured.
    fn interpreted(&self, source: &str) -> f64 {
        candidate(&self.run(&["--backend=threads"], source).1, "interpreter")["predicted"].as_f64().unwrap()
    }
}

/// Of the loop on line 4.
fn candidate<'a>(report: &'a Value, backend: &str) -> &'a Value {
    let entry = report["loops"].as_array().unwrap().iter().find(|entry| entry["line"] == 4);
    let found = entry.and_then(|entry| entry["candidates"].as_array()?.iter().find(|it| it["backend"] == backend));
    found.unwrap_or_else(|| panic!("no price for {backend} in {report}"))
}
