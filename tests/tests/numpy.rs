//! The built-in `numpy` does what real NumPy was recorded doing, in every suite under `numpy/`.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use pyp_tests::Setup;

#[test]
fn numpy_suites_match_their_records() {
    let runner = path("numpy/harness/run.py");
    let suites = scripts_in("numpy").filter(|script| !script.ends_with("cases.py"));
    expect_no_faults(suites.filter_map(|suite| fault(&[runner.as_ref(), "check".as_ref(), suite.file_stem()?])));
}

/// What real NumPy cannot judge, such as the errors for what only it supports.
#[test]
fn numpy_passes_its_own_checks() {
    expect_no_faults(scripts_in("numpy/own").filter_map(|script| fault(&[script.as_ref()])));
}

#[test]
fn every_public_numpy_name_is_in_a_suite() {
    expect_no_faults(fault(&[path("numpy/harness/run.py").as_ref(), "coverage".as_ref()]));
}

#[test]
fn the_numpy_reference_is_current() {
    expect_no_faults(fault(&[path("../scripts/numpy-reference").as_ref(), "--check".as_ref()]));
}

fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

fn scripts_in(folder: &str) -> impl Iterator<Item = PathBuf> {
    let files = fs::read_dir(path(folder)).expect("a folder of scripts").map(|entry| entry.expect("a file").path());
    files.filter(|file| file.extension().is_some_and(|extension| extension == "py"))
}

/// What a run of pyp had to say, if it failed.
fn fault(arguments: &[&OsStr]) -> Option<String> {
    let process = Setup::AUTO.run(arguments).process;
    (!process.succeeded()).then(|| format!("{arguments:?}: {process}\n{}", process.stdout))
}

fn expect_no_faults(faults: impl IntoIterator<Item = String>) {
    let faults: Vec<_> = faults.into_iter().collect();
    assert!(faults.is_empty(), "{} failed:\n\n{}", faults.len(), faults.join("\n\n"));
}
