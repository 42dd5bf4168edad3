//! The IR of small loops, as text.

use expect_test::expect_file;
use pyp_tests::Setup;

#[test]
fn snapshot_of_a_map_loads_and_stores_runs() {
    check("map", "for i in range(len(xs)):\n  xs[i] = ns[i] * 0.5");
}

#[test]
fn snapshot_of_an_int_sum_is_checked_for_overflow() {
    check("int_sum", "for n in ns:\n  k += n");
}

#[test]
fn snapshot_of_a_float_sum_goes_through_a_log() {
    check("float_sum", "total = 0.0\n for x in xs:\n  total += x * x");
}

#[test]
fn snapshot_of_a_filter_appends_under_a_mask() {
    check("filter", "return [n for n in ns if n & 1]");
}

#[test]
fn snapshot_of_a_call_is_inlined_with_its_default() {
    check("inlined_call", "for i in range(len(ns)):\n  ns[i] = mask(ns[i])");
}

#[test]
fn snapshot_of_a_recurrence_has_no_kernel() {
    check("recurrence", "while k != 1:\n  k = 3 * k + 1 if k % 2 else k // 2");
}

/// Compiles `body` as that of a function of a list of floats, a list of ints and an int.
fn check(name: &str, body: &str) {
    let source =
        format!("def mask(n, bits=255): return n & bits\ndef f(xs, ns, k):\n {body}\nf([1.5] * 9, [3] * 9, 7)");
    let process = Setup::NATIVE.without_llvm().dumping_ir().run(["-c", &source]).process;
    assert!(process.succeeded(), "{process}");
    expect_file![format!("{}/snapshots/{name}.ir", env!("CARGO_MANIFEST_DIR"))].assert_eq(&process.stderr);
}
