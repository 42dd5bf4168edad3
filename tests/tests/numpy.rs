//! The built-in `numpy` does what real NumPy was recorded doing, in every suite under `numpy/`.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use pyp_tests::Setup;

#[test]
fn numpy_suites_match_their_records() {
    let files = fs::read_dir(folder()).expect("the folder of suites").map(|entry| entry.expect("a file").path());
    let scripts = files.filter(|path| path.extension().is_some_and(|extension| extension == "py"));
    let suites: Vec<_> = scripts.filter(|path| !path.ends_with("cases.py")).collect();
    assert!(!suites.is_empty(), "there are no suites");
    let check = |suite: &PathBuf| fault("harness/run.py", &["check".as_ref(), suite.file_stem()?]);
    let faults: Vec<_> = suites.iter().filter_map(check).collect();
    assert!(faults.is_empty(), "{} of {} suites failed:\n\n{}", faults.len(), suites.len(), faults.join("\n\n"));
}

#[test]
fn every_public_numpy_name_is_in_a_suite() {
    if let Some(fault) = fault("harness/run.py", &["coverage".as_ref()]) {
        panic!("{fault}");
    }
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("numpy")
}

/// What a script had to say, if it failed.
fn fault(script: &str, arguments: &[&OsStr]) -> Option<String> {
    let script = folder().join(script);
    let process = Setup::AUTO.run([script.as_os_str()].iter().chain(arguments)).process;
    (!process.succeeded()).then(|| format!("{arguments:?}: {process}\n{}", process.stdout))
}
