//! The fuzzer's quick mode.

use std::fs;
use std::path::Path;

use pyp_tests::Setup;
use pyp_tests::fuzz::Campaign;

#[test]
fn generated_programs_agree_in_every_tier() {
    let campaign = Campaign {
        programs: 1200,
        seed: 1,
        jobs: 2,
        all_setups: false,
        only: None,
        keep_going: false,
        cpython: None,
        out: Path::new(env!("CARGO_TARGET_TMPDIR")).join("fuzz"),
    };
    let summary = campaign.run(|_| {});
    println!("{summary}");
    assert!(summary.failures.is_empty(), "{}", summary.failures.join("\n\n"));
    // Agreement proves nothing about a tier that never ran.
    assert!(summary.compiled.fraction() >= 0.8, "too few programs were compiled: {summary}");
    assert!(summary.parallel.fraction() >= 0.15, "too few programs ran in parallel: {summary}");
    assert!(summary.gpu.fraction() >= 0.1, "too few programs ran on the GPU: {summary}");
}

#[test]
fn generated_programs_with_objects_agree_in_every_tier() {
    let fuzzer = concat!(env!("CARGO_MANIFEST_DIR"), "/src/fuzz/objects.py");
    let (pyp, failures) = (pyp_tests::pyp_path(), Path::new(env!("CARGO_TARGET_TMPDIR")).join("fuzz"));
    let [pyp, failures] = [&*pyp, &*failures].map(|path: &Path| path.to_str().unwrap());
    let process = Setup::INTERPRETER.run(["-B", fuzzer, "--programs=50", "--pyp", pyp, "--failures", failures]).process;
    assert!(process.succeeded(), "{process}");
}

#[test]
fn the_tracer_refutes_only_loops_whose_iterations_meet() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("traced.py");
    for (body, meets) in [
        ("v = xs[i] + abs(v)", true),
        ("v *= 2; ys[i] = v; v = xs[i]", true),
        ("v = xs[i] if v < 3 else v", true),
        ("ys[i] = ys[i - 1]", true),
        ("v = v", false),
        ("v -= abs(v); v = xs[i]", false),
        ("v = xs[i] if xs[i] < v else v", false),
    ] {
        let source = format!("v, xs, ys = 1.0, [1, 2, 3, 4, 5, 6, 7.5], [0] * 7\nfor i in range(7): {body}\n");
        fs::write(&path, source).unwrap();
        let tracer = concat!(env!("CARGO_MANIFEST_DIR"), "/src/fuzz/trace.py");
        let process = Setup::INTERPRETER.run([tracer, &format!("{}:2", path.display())]).process;
        assert!(process.succeeded() && process.stdout.contains("is called parallel") == meets, "{body}: {process}");
    }
}
