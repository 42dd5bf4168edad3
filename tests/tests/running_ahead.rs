//! Running ahead takes bounded memory and meets a failing stream in order, and `--fast-math` changes only last digits.

use pyp_tests::{Backend, Outcome, Setup};

/// Each defines `work(n)`, whose part that runs in order needs 8 bytes from each of `n` steps.
const LONG_LOOPS: [&str; 2] = [
    "
def work(n):
    x = 0.3
    for i in range(n):
        push = (i & 7) * 1e-9
        if x < 0.5:
            x = 1.99 * x + push
        else:
            x = 1.99 * (1 - x) + push
    return x
",
    "
def work(n):
    total = 0.0
    for i in range(4):
        for j in range(n // 4):
            total += (i + j) * 0.1
    return total
",
];

/// Prints the result, then how many megabytes the peak of resident memory rose by.
const MEASURE: &str = "
def peak():
    with open('/proc/self/status') as status:
        return int(status.read().split('VmHWM:')[1].split()[0]) // 1024

work(10**6)
before = peak()
print(work(10**8), peak() - before)
";

const SUMS: &str = "
def work(xs):
    total, product, bins, level, squares = 0.0, 1.0, [0.0] * 3, 0.0, 0
    for i in range(len(xs)):
        total += xs[i]
        product *= 1 + xs[i] / 1000
    for i in range(len(xs)):
        bins[i % 3] += xs[i]
    for i in range(len(xs)):
        level = level * 0.5 + xs[i]
        squares += i * i
    print(total, product, bins[1], level, squares)

work([1 / (i + 1) for i in range(100_000)])
";

const BROKEN_PIPE: &str = "
import os

def work(out, file):
    for i in range(len(out)):
        out[i] = i * i % 1009
        print(i, end=' ', file=file)
        print(out[i], file=file)

reader, writer = os.pipe()
os.close(reader)
out = [0] * 20_000
try:
    work(out, open(writer, 'w'))
except BrokenPipeError as error:
    print(error.__traceback__.tb_next.tb_lineno, sum(out), flush=True)
    os._exit(0)
";

#[test]
fn a_hundred_million_steps_run_ahead_in_constant_memory() {
    for work in LONG_LOOPS {
        let source = [work, MEASURE].concat();
        let ahead = run(Setup::THREADS, &["-c", &source]);
        let (words, in_order) = (words(&ahead), words(&run(Setup::NATIVE, &["-c", &source])));
        assert_eq!(words[0], in_order[0]);
        assert!(words[1].parse::<u32>().unwrap() < 256, "{work} took {} MB more", words[1]);
        let loops = ahead.report.unwrap().loops;
        assert!(loops.iter().any(|entry| entry.backend == Backend::Threads), "{loops:#?}");
    }
}

#[test]
fn fast_math_reorders_only_float_sums_and_products() {
    let exact = words(&run(Setup::THREADS, &["-c", SUMS]));
    let fast = words(&run(Setup::THREADS, &["--fast-math", "-c", SUMS]));
    assert_ne!(fast[..3], exact[..3]);
    for (fast, exact) in fast.iter().zip(&exact) {
        let ratio = fast.parse::<f64>().unwrap() / exact.parse::<f64>().unwrap();
        assert!((ratio - 1.0).abs() < 1e-11, "{fast} is far from {exact}");
    }
    assert_eq!(fast[3..], exact[3..]);
}

#[test]
fn a_write_fails_at_the_same_print_as_in_order() {
    let [ahead, in_order] = [Setup::THREADS, Setup::INTERPRETER].map(|setup| words(&run(setup, &["-c", BROKEN_PIPE])));
    assert_eq!((ahead.len(), &ahead), (2, &in_order));
}

fn run(setup: Setup, arguments: &[&str]) -> Outcome {
    let outcome = setup.run(arguments);
    assert!(outcome.process.succeeded(), "{}", outcome.process);
    outcome
}

fn words(outcome: &Outcome) -> Vec<String> {
    outcome.process.stdout.split_whitespace().map(str::to_owned).collect()
}
