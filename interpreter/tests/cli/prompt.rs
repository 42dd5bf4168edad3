//! The interactive prompt, on a pipe and on a terminal.

use crate::sandbox::{Run, Sandbox};

#[test]
fn statements_print_their_values_and_survive_errors() {
    let input = "def half(x):\n    return x / 2\n\nhalf(\n4)\n1 +\nhalf(None)\n_ + 10.0 // 2\nexit(3)\n";
    let outcome = Sandbox::new().pyp(&["-iq"]).fed(input);
    assert_eq!(outcome.stdout, "2.0\n7.0\n");
    outcome.failed(3, "SyntaxError");
    outcome.failed(3, "line 2, in half\n    return x / 2\n");
}

#[test]
fn the_end_of_the_input_closes_a_block_but_not_a_bracket() {
    assert_eq!(Sandbox::new().pyp(&["-iq"]).fed("if True:\n    print('ran')").stdout, "ran\n");
    Sandbox::new().pyp(&["-iq"]).fed("x = (").failed(0, "was never closed");
}

#[test]
fn inspecting_keeps_the_programs_names_and_exception() {
    let outcome = Sandbox::new().pyp(&["-i", "-c", "x = 5; exit(4)"]).fed("import sys\nx, sys.last_exc\n");
    assert_eq!((outcome.status.code(), outcome.stdout.as_str()), (Some(0), "(5, SystemExit(4))\n"));
}

#[test]
fn the_startup_file_runs_first() {
    let sandbox = Sandbox::new();
    sandbox.write("start.py", "answer = 42");
    assert_eq!(sandbox.pyp(&["-iq"]).env("PYTHONSTARTUP", "start.py").fed("answer\n").stdout, "42\n");
}

#[test]
fn a_terminal_has_editing_completion_and_history() {
    let sandbox = Sandbox::new();
    sandbox.write("typist.py", include_str!("typist.py"));
    let keys = ["banana = 20\r", "2 + bana\t\x01300\r", "\x1b[A\x01-\r", "junk\x03", "\x04"];
    let outcome = sandbox.pyp(&["typist.py"]).args(keys).env("TERM", "xterm").outcome();
    for shown in ["\n3022\r", "\n-2982\r", "KeyboardInterrupt"] {
        assert!(outcome.status.success() && outcome.stdout.contains(shown), "{shown:?} in {outcome:?}");
    }
    assert!(std::fs::read_to_string(sandbox.path(".pyp_history")).unwrap().contains("banana = 20"));
}
