//! Real matplotlib, SciPy and pandas through the companion. The same CPython, run alone, is the judge.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use pyp_tests::{Backend, Finished, Report, Running, Setup, first_difference, pyp_path};
use tempfile::TempDir;

#[test]
fn companion_saves_the_same_pixels_after_a_parallel_loop() {
    assert!(agree("heat.py").loops.iter().any(|it| it.is_in("heat.py".as_ref()) && it.backend == Backend::Threads));
}

#[test]
fn companion_takes_a_csv_into_a_parallel_loop_and_back() {
    let report = agree("table.py");
    assert!(report.entries_in("table.py".as_ref()).any(|it| it.line == 15 && it.backend == Backend::Threads));
}

#[test]
fn companion_calls_back_into_compiled_code() {
    assert!(agree("solvers.py").compiled("solvers.py".as_ref()));
}

#[test]
fn companion_serves_a_star_import() {
    agree("star.py");
}

#[test]
fn companion_keeps_values_and_loses_no_write() {
    agree("sharing.py");
}

#[test]
fn companion_keeps_views_and_kinds() {
    agree("kinds.py");
}

#[test]
fn companion_opens_a_window() {
    let folder = Folder::new();
    let mut command = folder.command("xvfb-run");
    command.env("MPLBACKEND", "TkAgg").arg("-a").arg(pyp_path()).arg(program("window.py"));
    assert_eq!(output(&mut command), "the window is on the screen\nclosed\n");
}

#[test]
fn companion_draws_the_first_example() {
    let folder = Folder::new();
    output(folder.command(pyp_path()).arg(root().join("examples/mandelbrot.py")).arg("set.png"));
    assert!(fs::read(folder.0.path().join("set.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn companion_output_is_in_order() {
    let code = "import needs_c; print('first'); needs_c.Box(); needs_c.speak(); print('last')";
    assert_eq!(output(&mut Folder::new().pyp(code)), "first\nfrom Python\nfrom the descriptor\nlast\n");
}

#[test]
fn companion_that_dies_raises() {
    let code = "import needs_c\nfor _ in 1, 2:\n try: needs_c.die()\n except ConnectionError as error: print(error)";
    assert_eq!(output(&mut Folder::new().pyp(code)).matches("has ended with signal 9").count(), 2);
}

#[test]
fn companion_survives_an_interrupt() {
    let folder = Folder::new();
    let code = "import needs_c\ntry: needs_c.wait()\nexcept KeyboardInterrupt: print(needs_c.same('still here'))";
    let mut pyp = Running::start(&mut folder.pyp(code));
    assert!(pyp.wait_for_output("\n", Setup::LIMIT));
    pyp.signal(libc::SIGINT);
    let finished = pyp.finish(Setup::LIMIT);
    assert!(finished.succeeded() && finished.stdout.ends_with("still here\n"), "{finished}");
}

#[test]
fn companion_ends_when_pyp_is_killed() {
    let folder = Folder::new();
    let mut pyp = Running::start(&mut folder.pyp("import needs_c; needs_c.wait()"));
    assert!(pyp.wait_for_output("\n", Setup::LIMIT));
    pyp.signal(libc::SIGKILL);
    let id: u32 = pyp.finish(Setup::LIMIT).stdout.trim().trim_start_matches("waiting in ").parse().unwrap();
    let deadline = Instant::now() + Setup::LIMIT;
    while fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|state| !state.contains(") Z")) {
        assert!(Instant::now() < deadline, "the companion outlived pyp");
        sleep(Duration::from_millis(10));
    }
}

#[test]
fn companion_that_is_missing_or_lacks_a_package_says_what_to_install() {
    let folder = Folder::new();
    let failure =
        |python: &Path| finish(folder.pyp("import scipy").env_remove("VIRTUAL_ENV").env("PYP_PYTHON", python));
    for broken in ["/nonexistent/python", "/bin/false"] {
        let stderr = failure(broken.as_ref()).stderr;
        assert!(stderr.contains("Install CPython") && stderr.contains("pip install scipy"), "{stderr}");
    }
    output(folder.command(python()).args(["-m", "venv", "--without-pip", "bare"]));
    let stderr = failure(&folder.0.path().join("bare/bin/python")).stderr;
    assert!(stderr.contains("No module named 'scipy'") && stderr.contains("bare/bin/python -m pip install scipy"));
}

#[test]
fn companion_is_explained_with_the_loop_that_keeps_crossing() {
    let code = "import needs_c\nneeds_c.same(0)\nfor i in range(2000):\n needs_c.same(i)";
    let stderr = finish(Folder::new().pyp(code).env("PYP_EXPLAIN", "1")).stderr;
    assert!(stderr.contains(" s in CPython (") && stderr.contains("<string>:4: CPython"), "{stderr}");
    assert!(stderr.contains("2000 crossings\n    try: a hot loop keeps crossing"), "{stderr}");
    assert_eq!(stderr.matches("keeps crossing").count(), 1);
}

/// A working folder, with `library.py` installed as `needs_c`.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("site-packages")).unwrap();
        fs::copy(program("library.py"), folder.path().join("site-packages/needs_c.py")).unwrap();
        Self(folder)
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.0).env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command.env("VIRTUAL_ENV", environment()).env("PYTHONPATH", self.0.path().join("site-packages"));
        command.env("MPLBACKEND", "Agg").env("MPLCONFIGDIR", environment().join("matplotlib"));
        command.env("PYP_STRICT", "1").env("PYTHONUTF8", "1");
        command
    }

    fn pyp(&self, code: &str) -> Command {
        let mut command = self.command(pyp_path());
        command.args(["-c", code]);
        command
    }
}

/// Checks that pyp prints what CPython prints, and gives its report.
fn agree(name: &str) -> Report {
    let expected = output(Folder::new().command(python()).arg(program(name)));
    let folder = Folder::new();
    let options = ["--backend=threads", "--threads=3", "--report=report.json"];
    let actual = output(folder.command(pyp_path()).args(options).arg(program(name)));
    assert!(!expected.is_empty());
    assert_eq!(first_difference(&expected, &actual), None);
    Report::parse(&fs::read_to_string(folder.0.path().join("report.json")).unwrap()).unwrap()
}

fn output(command: &mut Command) -> String {
    let finished = finish(command);
    assert!(finished.succeeded(), "{finished}\n{}", finished.stderr);
    finished.stdout
}

fn finish(command: &mut Command) -> Finished {
    Running::start(command).finish(Setup::LIMIT)
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn program(name: &str) -> PathBuf {
    root().join("tests/tests/companion").join(name)
}

fn environment() -> PathBuf {
    let environment = root().join("target/companion-venv");
    assert!(environment.join("complete").exists(), "scripts/test installs the companion's packages");
    environment
}

fn python() -> PathBuf {
    environment().join("bin/python")
}
