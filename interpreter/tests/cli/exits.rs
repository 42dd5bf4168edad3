//! How a run ends: statuses, tracebacks, signals and broken pipes.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;

use crate::sandbox::{Outcome, Sandbox, pyp};

#[test]
fn system_exit_sets_the_status() {
    pyp(&["-c", "exit()"]).printed("");
    assert_eq!(pyp(&["-c", "exit(259)"]).status.code(), Some(3));
    assert_eq!(pyp(&["-c", "exit(-1)"]).status.code(), Some(255));
    pyp(&["-c", "exit('no input')"]).failed(1, "no input\n");
}

#[test]
fn an_uncaught_exception_shows_its_line() {
    pyp(&["-c", "x = 0\nprint(1 / x)"]).failed(1, "line 2, in <module>\n    print(1 / x)\n");
    pyp(&["-c", "x = ("]).failed(1, "SyntaxError: '(' was never closed");
    pyp(&["-c", "import json; json.loads('')"]).failed(1, "json/decoder.py\", line ");
}

#[test]
fn a_failing_excepthook_shows_both_exceptions() {
    let outcome = pyp(&["-c", "import sys; sys.excepthook = lambda *_: 1 / 0; raise KeyError"]);
    outcome.failed(1, "ZeroDivisionError: division by zero\n\nOriginal exception was:");
}

#[test]
fn a_missing_program_is_named() {
    pyp(&["absent.py"]).failed(2, "absent.py': [Errno 2] No such file or directory\n");
    pyp(&["-m", "absent"]).failed(1, "No module named absent");
}

#[test]
fn threads_then_atexit_then_finalisers_run_last() {
    let code = "import atexit, threading\n\
                class Last:\n def __del__(self): print('finaliser')\n\
                last = Last()\n\
                atexit.register(print, 'atexit')\n\
                threading.Thread(target=lambda: (threading.main_thread().join(), print('thread'))).start()";
    pyp(&["-c", code]).printed("thread\natexit\nfinaliser\n");
}

#[test]
fn ctrl_c_interrupts_any_wait_and_ends_the_process_by_the_signal() {
    for wait in ["while True: pass", "time.sleep(60)", "threading.Event().wait(60)", "input()"] {
        let code = format!("import atexit, threading, time\natexit.register(print, 'bye')\nprint(flush=True)\n{wait}");
        let sandbox = Sandbox::new();
        let mut child = sandbox.pyp(&["-c", &code]).spawn().unwrap();
        let _open_input = child.stdin.take();
        BufReader::with_capacity(1, child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(100));
        // SAFETY: the call takes no pointer, and the child has not been reaped, so the id is still its own.
        unsafe { libc::kill(child.id().try_into().unwrap(), libc::SIGINT) };
        let outcome = Outcome::from(child.wait_with_output().unwrap());
        assert_eq!((outcome.status.signal(), outcome.stdout.as_str()), (Some(libc::SIGINT), "bye\n"), "{wait}");
        assert!(outcome.stderr.ends_with("KeyboardInterrupt\n"), "{outcome:?}");
    }
}

#[test]
fn output_lost_to_a_broken_pipe_is_reported_once() {
    let sandbox = Sandbox::new();
    let mut child = sandbox.pyp(&["-c", "import sys; sys.stdin.read(); print('lost')"]).spawn().unwrap();
    drop(child.stdout.take());
    let outcome = Outcome::from(child.wait_with_output().unwrap());
    outcome.failed(120, "Exception ignored while flushing sys.stdout");
    assert_eq!(outcome.stderr.matches("BrokenPipeError").count(), 1);
}

#[test]
fn endless_recursion_and_nesting_are_errors_not_crashes() {
    pyp(&["-c", "def f(*a): f(*a)\nf()"]).failed(1, "RecursionError");
    pyp(&["-c", "eval('+'.join(['1.5'] * 200_000))"]).failed(1, "RecursionError");
}
