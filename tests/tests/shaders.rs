//! The shaders of small loops, as the report's page shows them, and the functions that `--fast-math` gives them.

use expect_test::expect_file;
use pyp_tests::{Backend, Setup};

#[test]
fn snapshot_of_a_stencil_has_two_axes_and_reports_nothing() {
    check("stencil", "for i in range(1, 40):\n  for j in range(64):\n   c[i, j] = 0.5 * (a[i - 1, j] + a[i, j])");
}

#[test]
fn snapshot_of_a_product_has_a_tile_in_each_thread() {
    let nest = "for i in range(32):\n  for k in range(64):\n   for j in range(32):\n    c[i, j] += a[i, k] * a[k, j]";
    check("product", nest);
}

#[test]
fn snapshot_of_a_search_has_a_metered_loop_a_reduction_and_a_log() {
    let search = "while n > 1 and n != 16:\n   n = n >> 1 ^ n & 1\n  total += n\n  if n > 1:\n   found.append(byte)";
    check("search", &format!("total, found = 0, [0]\n for byte in bytes(range(99)):\n  n = byte\n  {search}"));
}

const FUNCTIONS: &str = "
from math import *
def run(xs, out):
    total = 0.0
    for i in range(len(xs)):
        x = xs[i]
        waves = sin(9 * x) + cos(x) + tan(x) + atan2(x, 0.3) + asin(x) + acos(x) + hypot(x, 2.0) + x ** 2
        out[i] = 30 + waves + exp(x) + log(x + 2) + (x + 1) ** 1.7 + erf(3 * x) + erfc(x) + tanh(x) + log10(x + 3)
        total += out[i]
    return total
out = [0.0] * 2000
print(run([n / 1000 - 1 for n in range(2000)], out), *out)";

#[test]
fn fast_math_puts_the_functions_of_math_on_the_gpu_and_in_lanes() {
    let run = |setup: Setup, options: &[&str]| {
        let outcome = setup.run(options.iter().chain(&["-c", FUNCTIONS]));
        assert!(outcome.process.succeeded(), "{}", outcome.process);
        let values: Vec<f64> = outcome.process.stdout.split_whitespace().map(|word| word.parse().unwrap()).collect();
        (values, outcome.report.unwrap().loops.iter().find(|entry| entry.line == 5).unwrap().backend)
    };
    let (exact, backend) = run(Setup::GPU, &[]);
    assert_eq!((exact.len(), backend), (2001, Backend::Threads));
    for (setup, expected) in [(Setup::GPU, Backend::Gpu), (Setup::THREADS, Backend::Threads)] {
        let (fast, backend) = run(setup, &["--fast-math"]);
        assert_eq!((fast.len(), backend), (exact.len(), expected));
        assert_ne!(fast[1..], exact[1..]);
        assert!(fast.iter().zip(&exact).all(|(fast, exact)| (fast / exact - 1.0).abs() < 1e-13));
    }
}

/// Runs `body` as that of a function of two square arrays.
fn check(name: &str, body: &str) {
    let source = format!("import numpy as np\ndef f(a, c):\n {body}\nf(np.ones((64, 64)), np.ones((64, 64)))");
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("report.html");
    let process = Setup::GPU.run([&format!("--report={}", page.display()), "-c", &source]).process;
    assert!(process.succeeded(), "{process}");
    let page = std::fs::read_to_string(page).unwrap();
    let listing = page.split_once("WGSL of the shader").expect("the page has a shader").1;
    let escaped = listing.split_once("<pre").unwrap().1.split_once('>').unwrap().1.split_once("</pre>").unwrap().0;
    let shader = escaped.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&");
    expect_file![format!("{}/snapshots/{name}.wgsl", env!("CARGO_MANIFEST_DIR"))].assert_eq(&shader);
}
