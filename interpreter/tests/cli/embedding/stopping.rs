//! Time limits and interrupts. A stop that fails shows as a test that never ends.

use std::time::Duration;

use pyp::{Backend, Capture, Error, Runtime};

use super::{BACKENDS, builder, raised, start};

const LIMIT: Option<Duration> = Some(Duration::from_millis(20));

const ENDLESS: &[&str] = &[
    "while True: pass",
    "x = 0.5\nwhile x < 2: x = x * 3.9 * (1 - x)",
    "out = [0] * 64\nfor i in range(64):\n    n = i\n    while n >= 0: n = (n * 5 + 1) % 1024\n    out[i] = n",
    "def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)\nfib(80)",
    "def step(x):\n    while x: x = -x\nfor x in (step(i) for i in range(9)): pass",
    "sum(range(10**15))",
    "any(map(callable, range(10**30)))",
    "import itertools; -1 in itertools.count()",
    "import itertools; all(itertools.permutations(range(99), 9))",
    "sum(iter(int, 1))",
    "import time; time.sleep(1e6)",
    "import threading; threading.Event().wait()",
    "import select; select.poll().poll()",
    "import select; select.epoll().poll(1e6)",
];

#[test]
fn the_time_limit_stops_every_tier_and_the_runtime_goes_on() {
    for backend in BACKENDS {
        let runtime = start(backend, "import threading");
        for program in ENDLESS {
            runtime.set_time_limit(LIMIT);
            assert!(matches!(runtime.run_string(*program), Err(Error::TimedOut(_))), "{program}");
            runtime.set_time_limit(None);
            assert_eq!(runtime.eval::<i64>("sum([i * i for i in range(3000)])").unwrap(), 8_995_500_500);
        }
    }
}

/// Python calls `stop()` to have itself interrupted.
fn self_interrupting(backend: Backend, output: &Capture) -> Runtime {
    let runtime = builder(backend).stdout(output.clone()).stderr(output.clone()).build().unwrap();
    let handle = runtime.interrupt_handle();
    assert!(!handle.interrupt());
    let stop = move || {
        let handle = handle.clone();
        std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(10));
            handle.interrupt()
        });
    };
    runtime.register("stop", stop).unwrap();
    runtime.run_string("import contextlib, sys, threading\ndef spin():\n    stop()\n    while True: pass").unwrap();
    runtime
}

#[test]
fn no_handler_of_the_program_sees_a_stop() {
    let programs = [
        "while True:\n    try: spin()\n    except BaseException: print('caught')",
        "def f():\n    try: spin()\n    finally:\n        print('finally')\n        while True: pass\nf()",
        "try: 1 / 0\nexcept Exception:\n    try: spin()\n    except* BaseException: print('caught')",
        "with contextlib.suppress(BaseException): spin()\nwhile True: pass",
        "thread = threading.Thread(target=spin); thread.start(); thread.join()",
    ];
    for backend in [Backend::Interpreter, Backend::Threads] {
        let output = Capture::new();
        let runtime = self_interrupting(backend, &output);
        for program in programs {
            assert!(matches!(runtime.run_string(program), Err(Error::Interrupted)), "{program}");
            assert_eq!(output.take(), "", "{program}");
            assert!(runtime.eval::<bool>("sys.exception() is None").unwrap());
        }
        runtime.set_time_limit(LIMIT);
        // On a busy machine the thread may have had no turn in which to hear.
        while runtime.run_string("thread.join()").is_err() {}
        runtime.set_time_limit(None);
        runtime.run_string("try: 1 / 0\nexcept Exception: print('caught')").unwrap();
        assert_eq!(output.take(), "caught\n");
    }
}

#[test]
fn what_swallows_exceptions_cannot_swallow_a_stop() {
    let programs = [
        "while True:\n    with contextlib.suppress(BaseException):\n        while True: pass",
        "class Stubborn:\n    def __del__(self):\n        while True: pass\nwhile True: Stubborn()",
        "def again():\n    try: again()\n    finally: again()\nagain()",
    ];
    for backend in [Backend::Interpreter, Backend::Threads] {
        let runtime = builder(backend).stderr(Capture::new()).build().unwrap();
        runtime.run_string("import contextlib, sys").unwrap();
        for program in programs {
            runtime.set_time_limit(LIMIT);
            assert!(matches!(runtime.run_string(program), Err(Error::TimedOut(_))), "{program}");
            runtime.set_time_limit(None);
            assert!(runtime.eval::<bool>("sys.exception() is None").unwrap());
        }
    }
}

#[test]
fn waits_that_listen_for_a_stop_still_end_as_they_should() {
    let source = "
        import os, select, threading, time
        reader, writer = os.pipe()
        for poller, per_second in (select.poll(), 1000), (select.epoll(), 1):
            poller.register(reader, select.POLLIN)
            start = time.monotonic()
            assert poller.poll(0) == poller.poll(0.05 * per_second) == [] and time.sleep(0.05) is None
            assert time.monotonic() - start >= 0.1
            threading.Timer(0.05, os.write, (writer, b'x')).start()
            assert poller.poll() == [(reader, select.POLLIN)] and os.read(reader, 1)
        os.close(reader), os.close(writer)";
    assert!(raised(start(Backend::Auto, source).run_string("time.sleep(-1)")).starts_with("ValueError"));
}

#[test]
fn a_stopped_kernel_has_let_go_of_what_it_was_lent() {
    let runtime = start(Backend::Threads, "def count(a):\n    while True:\n        for i in range(len(a)): a[i] += 1");
    let mut counts = vec![0u64; 100_000];
    runtime.call::<()>("len", (&counts,)).unwrap();
    runtime.set_time_limit(Some(Duration::from_millis(200)));
    assert!(matches!(runtime.call::<()>("count", (&mut counts,)), Err(Error::TimedOut(_))));
    assert!(counts.is_sorted_by(|a, b| a >= b) && counts[0] - counts[99_999] <= 1);
}

#[test]
fn a_kernel_that_works_on_whole_lists_stops_between_two_iterations() {
    let runtime = start(Backend::Threads, "xs = list(range(100))\ndef run(n):\n    for i in range(n): sorted(xs)");
    runtime.call::<()>("run", (1000,)).unwrap();
    let report = runtime.report().unwrap();
    let listings = &report.loops.iter().find(|entry| entry.line == 3).unwrap().listings;
    assert!(listings.iter().any(|it| it.title.contains("kernel") && it.text.contains("poll")), "{listings:?}");
}

#[test]
fn a_stop_reaches_only_its_own_runtime() {
    let (busy, limited) = (start(Backend::Interpreter, ""), start(Backend::Interpreter, "import threading"));
    limited.set_time_limit(LIMIT);
    std::thread::scope(|scope| {
        let spinning = scope.spawn(|| busy.run_string("while True: pass"));
        for program in ENDLESS {
            assert!(matches!(limited.run_string(*program), Err(Error::TimedOut(_))), "{program}");
        }
        while !busy.interrupt_handle().interrupt() {}
        assert!(matches!(spinning.join().unwrap(), Err(Error::Interrupted)));
    });
}

#[test]
fn the_time_limit_also_bounds_dropping() {
    let output = Capture::new();
    let runtime = builder(Backend::Auto).stdout(output.clone()).stderr(Capture::new()).build().unwrap();
    let source = "import atexit\n@atexit.register\ndef spin():\n    print('begun')\n    while True: pass";
    runtime.run_string(source).unwrap();
    runtime.set_time_limit(LIMIT);
    drop(runtime);
    assert_eq!(output.take(), "begun\n");
}

#[test]
fn an_import_that_is_cut_short_can_be_made_again_anywhere() {
    let runtime = builder(Backend::Auto).stderr(Capture::new()).build().unwrap();
    for micros in (0..4000).step_by(200) {
        runtime.set_time_limit(Some(Duration::from_micros(micros)));
        let again = "import sys\nwhile True:\n    sys.modules.pop('colorsys', None)\n    import colorsys";
        assert!(matches!(runtime.run_string(again), Err(Error::TimedOut(_))));
    }
    runtime.set_time_limit(None);
    let check = |runtime: &Runtime| runtime.run_string("import colorsys; colorsys.hsv_to_rgb(0, 0, 0)").unwrap();
    check(&runtime);
    std::thread::spawn(move || check(&Runtime::new().unwrap())).join().unwrap();
}
