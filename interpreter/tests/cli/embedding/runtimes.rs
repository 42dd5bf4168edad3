//! Runtimes among the host's threads, and what is left of one that is dropped.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Barrier};

use pyp::{Backend, Builder, Error, Runtime};

use super::{assert_ran_in_parallel, builder, start};

const SQUARES: &str =
    "def squares(a, k):\n    for i in range(len(a)):\n        a[i] = i * i + k\n    return int(a.sum())";

fn check_squares(runtime: &Runtime, k: i64) {
    let total: i64 = runtime.call("squares", (&mut vec![0i64; 10_000], k)).unwrap();
    assert_eq!(total, 333_283_335_000 + 10_000 * k);
}

#[test]
fn runtimes_on_several_threads_keep_apart() {
    let all_started = Barrier::new(3);
    std::thread::scope(|scope| {
        for k in 0..3 {
            let all_started = &all_started;
            scope.spawn(move || {
                let runtime = start(Backend::Threads, &format!("{SQUARES}\nimport math; math.own = {k}"));
                all_started.wait();
                for _ in 0..10 {
                    check_squares(&runtime, k);
                    runtime.run_string("for _ in range(2000): cycle = []; cycle.append(cycle)").unwrap();
                }
                assert_eq!(runtime.eval::<i64>("math.own").unwrap(), k);
            });
        }
    });
}

#[test]
fn a_runtime_inherits_nothing_from_one_that_was_dropped() {
    let source = "
        import codecs, numpy
        assert '€'.encode('cp1252').decode('cp1251') == 'Ђ'
        assert codecs.charmap_decode(b'a', None, None) == ('a', 1)
        assert numpy.seterr(over='raise')['over'] == 'warn'";
    for _ in 0..2 {
        builder(Backend::Auto).build().unwrap().run_string(source).unwrap();
    }
}

#[test]
fn endless_compiled_code_holds_up_no_other_runtime() {
    let (busy, began) = (start(Backend::Native, ""), Arc::new(Barrier::new(2)));
    let own_began = Arc::clone(&began);
    busy.register("begin", move || _ = own_began.wait()).unwrap();
    std::thread::scope(|scope| {
        let spinning = scope.spawn(|| busy.run_string("begin()\nx = 1\nwhile x: x = -x"));
        began.wait();
        assert!(
            start(Backend::Auto, "import gc\nx = []; x.append(x); del x; gc.collect()").eval::<bool>("True").unwrap()
        );
        busy.interrupt_handle().interrupt();
        assert!(matches!(spinning.join().unwrap(), Err(Error::Interrupted)));
    });
}

#[test]
fn threads_with_small_stacks_share_a_runtime_and_recurse_deeply() {
    let deep = "import sys, threading; sys.setrecursionlimit(10**5)\ndef deep(n): return n and len(str(n)) * 0 + 1 + deep(*[n - 1])";
    let runtime = Arc::new(start(Backend::Auto, &format!("{SQUARES}\n{deep}")));
    let threads = [1, 2, 3].map(|k| {
        let runtime = Arc::clone(&runtime);
        let work = move || {
            check_squares(&runtime, k);
            assert_eq!(runtime.call::<i32>("deep", (20_000,)).unwrap(), 20_000);
        };
        std::thread::Builder::new().stack_size(128 << 10).spawn(work).unwrap()
    });
    drop(runtime);
    threads.into_iter().for_each(|thread| thread.join().unwrap());
}

#[test]
fn loops_run_on_the_hosts_pool() {
    let pool = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap());
    let runtime = builder(Backend::Threads).thread_pool(Arc::clone(&pool)).build().unwrap();
    let (own_pool, helped) = (Arc::clone(&pool), Arc::new(AtomicBool::new(false)));
    let own_helped = Arc::clone(&helped);
    let spy = move |i: i64| {
        own_helped.fetch_or(own_pool.current_thread_index().is_some(), Relaxed);
        i
    };
    runtime.register_pure("spy", spy).unwrap();
    runtime.run_string(format!("{SQUARES}\ndef run(a):\n    for i in range(len(a)): a[i] = spy(i)")).unwrap();
    while !helped.load(Relaxed) {
        runtime.call::<()>("run", (&mut vec![0i64; 200_000],)).unwrap();
    }
    assert_ran_in_parallel(&runtime, 6);
    // Even if every thread of the pool is waiting for this runtime.
    pool.broadcast(|thread| check_squares(&runtime, thread.index() as i64));
}

#[test]
fn runtimes_in_a_row_stay_flat() {
    run_alone("a_thousand_runtimes");
}

#[test]
fn a_runtime_forgets_the_code_that_it_has_finished_with() {
    run_alone("pipelines_in_a_row");
}

/// The other tests' memory must not count, so a short run is made in a process of its own.
fn run_alone(test: &str) {
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    let output = command.args(["--ignored", test]).env("PYP_RUNTIMES", "24").output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && text.contains("1 passed"), "{text}");
}

fn heap_in_use() -> usize {
    // SAFETY: it only reads the allocator's counters.
    let heap = unsafe { libc::mallinfo2() };
    heap.uordblks + heap.hblkhd
}

#[test]
#[ignore = "it needs a process of its own"]
fn pipelines_in_a_row_stay_flat() {
    let runtime = start(Backend::Native, "");
    // Code is forgotten in batches, so each round is longer than one and its peak counts.
    let peak = |_| {
        let run = |k: i64| {
            assert_eq!(runtime.eval::<i64>(&format!("sum(i + {k} for i in range(10))")).unwrap(), 45 + 10 * k);
            heap_in_use()
        };
        (0..300).map(run).max().unwrap()
    };
    let [first, second] = [0, 1].map(peak);
    // The report is still growing.
    assert!(second < first + first / 3, "{first} bytes, then {second}");
}

#[test]
#[ignore = "it takes minutes"]
fn a_thousand_runtimes_stay_flat() {
    let count: usize = std::env::var("PYP_RUNTIMES").map_or(1000, |count| count.parse().unwrap());
    let run = |k: usize| {
        let limit = std::time::Duration::from_secs(600);
        let runtime = Builder::new().backend(Backend::Threads).time_limit(limit).build().unwrap();
        // Each has machine code of its own.
        runtime.run_string(SQUARES.replace("+ k", &format!("+ {k}"))).unwrap();
        check_squares(&runtime, k as i64);
        runtime.run_string("import json\nclass Big: items = [0.5] * 100_000\nBig.me = Big()").unwrap();
        runtime.run_string("import numpy\ntotal = (numpy.arange(200_000) * 2 + 1).sum()").unwrap();
    };
    let in_use = || {
        let entries = |name: &str| std::fs::read_dir(format!("/proc/self/{name}")).unwrap().count();
        let mappings = std::fs::read_to_string("/proc/self/maps").unwrap().lines().count();
        (heap_in_use(), mappings, entries("task") + entries("fd"))
    };
    let warm = 8;
    (0..warm).for_each(run);
    let before = in_use();
    (warm..count).for_each(run);
    let after = in_use();
    let each = after.0.saturating_sub(before.0) / (count - warm);
    println!("{each} bytes a runtime; bytes, mappings, and threads and files: {before:?}, then {after:?}");
    assert!(each < 8 << 10 && after.1 < before.1 + 16 && after.2 <= before.2);
}
