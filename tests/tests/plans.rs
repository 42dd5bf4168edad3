//! The run-time stage gives one nest a different plan for each offset that it is called with.

use std::collections::BTreeSet;
use std::fs;

use pyp_tests::Setup;

const SOURCE: &str = "\
import sys
import zlib

import numpy as np

def shift(a, rows, k):
    for i in range(rows):
        for j in range(a.shape[1]):
            a[i + k, j] = a[i, j] + 4
            a[i + 16, j] = a[i, j]

a = np.arange(160 * 300.0).reshape(160, 300)
shift(a, int(sys.argv[1]), int(sys.argv[2]))
print(zlib.crc32(a.tobytes()))
";
const OUTER: u64 = 7;

#[test]
fn one_nest_gets_a_plan_for_each_offset() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("shift.py");
    fs::write(&path, SOURCE).unwrap();
    let plan = |rows: u32, k: u32| {
        let arguments = [path.to_str().unwrap().to_owned(), rows.to_string(), k.to_string()];
        let [expected, outcome] = [Setup::INTERPRETER, Setup::THREADS].map(|setup| setup.run(&arguments));
        assert!(outcome.process.succeeded(), "{}", outcome.process);
        assert_eq!(outcome.process.stdout, expected.process.stdout, "{rows} rows, k = {k}");
        let report = outcome.report.unwrap();
        let entry = report.entries_in(&path).find(|entry| entry.line == OUTER).expect("the nest is compiled");
        (entry.parallel, entry.schedule.clone(), entry.reason.clone())
    };
    // Sixteen rows are too few for the second statement to tie any together, so the first decides.
    let few = [0, 1, 8, 16, 24, 32].map(|k| plan(16, k).0);
    assert_eq!(few, [true, false, false, true, false, true]);

    // With more, at most sixteen are independent at a time, and fewer if `k` is smaller.
    let many = [0, 1, 8].map(|k| plan(64, k));
    assert!(many.iter().all(|(parallel, ..)| !parallel), "{many:#?}");
    assert!(many[0].1.is_some() && many[0].1 != many[1].1, "{many:#?}");
    assert_eq!(BTreeSet::from(many.clone()).len(), many.len(), "{many:#?}");
}
