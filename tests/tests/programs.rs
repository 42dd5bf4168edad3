//! Every program under `programs/` prints what CPython prints, in every setup, and runs where its marks say.

use pyp_tests::{Program, Report, Setup};

/// A module of tests for each folder, with a test for each setup.
macro_rules! in_every_setup {
    ($($folder:ident: $check:ident),*) => {$(
        mod $folder {
            use super::*;

            in_every_setup!(@ $check $folder
                auto = Setup::AUTO,
                interpreter = Setup::INTERPRETER,
                native = Setup::NATIVE,
                threads = Setup::THREADS,
                gpu = Setup::GPU,
                stress = Setup::THREADS.stressed(1)
            );
        }
    )*};
    (@ $check:ident $folder:ident $($name:ident = $setup:expr),*) => {$(
        #[test]
        fn $name() {
            $check(stringify!($folder), $setup);
        }
    )*};
}

in_every_setup!(gpu: check, tiers: check, arrays: check, numpy_scripts: check, situations: check, records: check, objects: check, dependence: check, recursion: check, pipelines: check, loops: check, repairs: check, speedups: check, traps: check_traps);

#[test]
fn results_are_the_same_without_llvm() {
    check("tiers", Setup::THREADS.without_llvm());
}

/// Each setup above has lanes only as this machine's processor likes them.
#[test]
fn results_are_the_same_with_the_lanes_of_the_other_processor() {
    let has_avx512 = cfg_select! {
        target_arch = "x86_64" => std::is_x86_feature_detected!("avx512dq"),
        _ => false,
    };
    let setup = Setup::THREADS.with_vectors(if has_avx512 { "avx2" } else { "avx512" });
    check("tiers", setup);
    check("arrays", setup);
}

/// Runs all the programs before failing, so that one run shows every fault.
fn check(folder: &str, setup: Setup) -> Vec<(Program, Report)> {
    let (mut passed, mut faults) = (Vec::new(), Vec::new());
    for program in Program::all_in(folder) {
        match program.check(setup) {
            Ok(report) => passed.push((program, report)),
            Err(fault) => faults.push(fault),
        }
    }
    assert!(faults.is_empty(), "{} failed and {} passed:\n\n{}", faults.len(), passed.len(), faults.join("\n\n"));
    assert!(!passed.is_empty(), "there are no programs in {folder}");
    passed
}

/// A trap that stays in the interpreter says nothing about the compiler. Those in `base_vm` are about the VM.
fn check_traps(folder: &str, setup: Setup) {
    let mut traps = check(folder, setup);
    traps.retain(|(trap, _)| !trap.path.parent().is_some_and(|parent| parent.ends_with("base_vm")));
    if matches!(setup, Setup::NATIVE | Setup::THREADS) {
        let left_behind = traps.iter().filter(|(trap, report)| !report.compiled(&trap.path));
        let names: Vec<_> = left_behind.filter_map(|(trap, _)| trap.path.file_stem()).collect();
        assert!(names.len() * 5 <= traps.len(), "over a fifth of {} traps were not compiled: {names:?}", traps.len());
    }
}
