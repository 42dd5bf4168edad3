//! What a Rust program pays to start Python, to call it, and to be called by it.

use std::hint::black_box;
use std::time::Duration;

use criterion::Criterion;
use pyp::{Object, Runtime};

const SCRIPT: &str = "
def add(a, b):
    return a + b

def first(xs):
    return xs[0]

def halve(xs, ys):
    for i in range(len(xs)):
        ys[i] = 0.5 * xs[i]

def apply(function, xs):
    for i in range(len(xs)):
        xs[i] = function(xs[i])
";

pub fn benchmarks(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("embedding");
    group.bench_function("start and drop", |bencher| bencher.iter(|| Runtime::new().unwrap()));

    let runtime = Runtime::new().unwrap();
    runtime.run_string(SCRIPT).unwrap();
    let add = || runtime.call::<i64>("add", (black_box(1), 2)).unwrap();
    group.bench_function("call", |bencher| bencher.iter(add));
    runtime.set_time_limit(Some(Duration::from_secs(60)));
    group.bench_function("call with a time limit", |bencher| bencher.iter(add));
    runtime.set_time_limit(None);
    group.bench_function("eval", |bencher| bencher.iter(|| runtime.eval::<i64>("add(1, 2)").unwrap()));

    let mut xs = vec![0.5; 1_000_000];
    group.bench_function("lend a million", |bencher| bencher.iter(|| runtime.call::<f64>("first", (&xs,)).unwrap()));
    group.bench_function("copy a thousand", |bencher| {
        bencher.iter(|| runtime.call::<f64>("first", (xs[..1000].to_vec(),)).unwrap())
    });

    for count in [100, 100_000] {
        let (from, to) = xs[..2 * count].split_at_mut(count);
        group.bench_function(format!("a kernel on {count} lent"), |bencher| {
            bencher.iter(|| runtime.call::<()>("halve", (&*from, &mut *to)).unwrap())
        });
        let [from, to] = [from, to].map(|it| runtime.import("numpy")?.call_method::<Object>("array", (&*it,)));
        let (from, to) = (from.unwrap(), to.unwrap());
        group.bench_function(format!("a kernel on {count} of Python's own"), |bencher| {
            bencher.iter(|| runtime.call::<()>("halve", (&from, &to)).unwrap())
        });
    }

    runtime.register("plain", |x: f64| 1.0 - x).unwrap();
    runtime.register_pure("pure", |x: f64| 1.0 - x).unwrap();
    for (name, count) in [("plain", 1000), ("pure", xs.len())] {
        // A loop that has been left to the interpreter stays there, so each function gets a new one.
        runtime.run_string(SCRIPT).unwrap();
        let function: Object = runtime.get(name).unwrap();
        group.bench_function(format!("{count} calls of a {name} function"), |bencher| {
            bencher.iter(|| runtime.call::<()>("apply", (&function, &mut xs[..count])).unwrap())
        });
    }
    group.finish();
}
