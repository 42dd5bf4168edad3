//! `Builder` and `Runtime`, in this process.

mod arrays;
mod functions;
mod runtimes;
mod stopping;
mod values;

use std::fmt::Debug;
use std::num::NonZeroUsize;
use std::time::Duration;

use pyp::{Backend, Builder, Capture, Error, Runtime, Tier};

use crate::sandbox::Sandbox;

const BACKENDS: [Backend; 4] = [Backend::Auto, Backend::Interpreter, Backend::Native, Backend::Threads];

fn builder(backend: Backend) -> Builder {
    Builder::new().backend(backend).threads(NonZeroUsize::new(3).unwrap())
}

/// A runtime that has run `source`.
fn start(backend: Backend, source: &str) -> Runtime {
    let runtime = builder(backend).build().unwrap();
    runtime.run_string(source).unwrap();
    runtime
}

/// As `ValueError: message`.
#[track_caller]
fn raised<T: Debug>(result: pyp::Result<T>) -> String {
    match result {
        Err(Error::Exception { class, message, .. }) => format!("{class}: {message}"),
        other => panic!("no exception, but {other:?}"),
    }
}

#[track_caller]
fn assert_ran_in_parallel(runtime: &Runtime, line: u32) {
    let report = runtime.report().unwrap();
    let is_it = |entry: &pyp::Entry| entry.line == line && entry.parallel && entry.backend == Tier::Threads;
    assert!(report.loops.iter().any(is_it), "{}", report.explain());
}

#[test]
fn output_goes_to_the_hosts_writers_even_from_parallel_loops() {
    let (out, err) = (Capture::new(), Capture::new());
    let runtime = builder(Backend::Threads).stdout(out.clone()).stderr(err.clone()).build().unwrap();
    runtime.run_string("for i in range(2000):\n    print(i * i)").unwrap();
    assert_eq!(out.take(), (0..2000).map(|i| format!("{}\n", i * i)).collect::<String>());
    assert_ran_in_parallel(&runtime, 1);

    runtime.call::<()>("print", ("é", pyp::Keyword("end", ""))).unwrap();
    runtime.run_string("import sys, warnings; sys.stdout.buffer.write(b'!'); warnings.warn('hm')").unwrap();
    assert_eq!(out.take(), "é!");
    assert!(err.take().contains("UserWarning: hm"));
    assert!(matches!(runtime.run_string("sys.exit('why')"), Err(Error::Exit(1))));
    assert_eq!(err.take(), "why\n");
    assert_eq!(raised(runtime.eval::<()>("sys.stdout.fileno()")), "UnsupportedOperation: fileno");

    runtime.run_string("class Last:\n    def __del__(self): print('last')\nlast = Last()").unwrap();
    drop(runtime);
    assert_eq!((out.take(), err.take()), ("last\n".to_owned(), String::new()));
}

#[test]
fn a_writer_that_fails_raises() {
    let full = std::fs::OpenOptions::new().write(true).open("/dev/full").unwrap();
    let runtime = Builder::new().stdout(full).build().unwrap();
    assert!(raised(runtime.run_string("print(1)")).starts_with("OSError"));
}

#[test]
fn a_script_that_is_missing_is_an_exception() {
    let error = raised(Runtime::new().unwrap().run_file(Sandbox::new().path("missing.py")));
    assert!(error.starts_with("FileNotFoundError") && error.contains("missing.py"), "{error}");
}

#[test]
fn signal_handlers_stay_the_hosts() {
    // SAFETY: all zeros is a valid `sigaction`, and this only reads the present one.
    let handler = |signal| unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction
    };
    let runtime = start(Backend::Threads, "import signal\nxs = [i * 0.5 for i in range(10_000)]");
    assert!(raised(runtime.run_string("signal.signal(signal.SIGINT, print)")).starts_with("ValueError"));
    runtime.set_time_limit(Some(Duration::from_millis(5)));
    assert!(matches!(runtime.run_string("while True: pass"), Err(Error::TimedOut(_))));
    // Rust itself watches for the end of a stack.
    for signal in (1..32).filter(|signal| ![libc::SIGSEGV, libc::SIGBUS].contains(signal)) {
        assert!([libc::SIG_DFL, libc::SIG_IGN].contains(&handler(signal)), "signal {signal}");
    }
}

/// The command's own would clash with this, if it were in the library.
#[global_allocator]
static HOSTS_ALLOCATOR: std::alloc::System = std::alloc::System;

#[test]
fn programs_share_one_main_module_and_their_failures_come_back_as_values() {
    let sandbox = Sandbox::new();
    sandbox.write("script.py", "total += sum([0.1] * 10)").write("library/tool.py", "total *= 2");
    let builder = Builder::new().backend(Backend::Interpreter).argv(["host", "2"]).path(sandbox.path("library"));
    let runtime = builder.build().unwrap();

    runtime.run_string("import sys; total = int(sys.argv[1])").unwrap();
    runtime.run_file(sandbox.path("script.py")).unwrap();
    runtime.run_module("tool").unwrap();
    let total = runtime.enter(|vm| vm.import("__main__", 0).ok()?.get_attr("total", vm).ok()?.try_into_value(vm).ok());
    assert_eq!(total, Some(6.0));

    let Err(Error::Exception { class, message, traceback }) = runtime.run_string("\nraise KeyError(total)") else {
        panic!("the exception was lost");
    };
    assert_eq!((class.as_str(), message.as_str()), ("KeyError", "6.0"));
    assert!(traceback.contains("line 2"), "{traceback}");
    assert!(matches!(runtime.run_string("sys.exit(3)"), Err(Error::Exit(3))));
}

#[test]
fn each_runtime_is_repaired_and_runs_its_atexit_functions_when_dropped() {
    let sandbox = Sandbox::new();
    for name in ["first", "second"] {
        let runtime = Builder::new().argv([sandbox.path(name)]).build().unwrap();
        let code = "import array, atexit, pathlib, sys\n\
                    atexit.register(pathlib.Path(sys.argv[0]).write_text, repr(array.array('d', [10.0 // 2])))";
        runtime.run_string(code).unwrap();
        assert!(!sandbox.path(name).exists());
        drop(runtime);
        assert_eq!(std::fs::read_to_string(sandbox.path(name)).unwrap(), "array('d', [5.0])");
    }
}

#[test]
fn a_report_that_cannot_be_written_is_refused_at_once() {
    assert!(matches!(Builder::new().report("report.txt").build(), Err(Error::Option(_))));
}

#[test]
fn the_companion_is_started_only_for_a_host_that_opts_in() {
    let environment = concat!(env!("CARGO_MANIFEST_DIR"), "/../target/companion-venv");
    let code = "import numpy as np\nprint(np.ma.masked_less([1, 2], 2))";
    let refusal = Builder::new().virtual_env(environment).build().unwrap().run_string(code).unwrap_err();
    assert!(refusal.to_string().contains("pyp's built-in NumPy lacks it"), "{refusal}");

    let output = Capture::default();
    let runtime = Builder::new().virtual_env(environment).companion(true).stdout(output.clone()).build().unwrap();
    runtime.run_string(code).unwrap();
    runtime.run_string("from scipy.special import gamma").unwrap();
    assert_eq!((output.take().as_str(), runtime.eval::<f64>("gamma(5)").unwrap()), ("[-- 2]\n", 24.0));
}
