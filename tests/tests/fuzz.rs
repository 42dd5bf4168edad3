//! The fuzzer's quick mode.

use std::path::Path;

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
