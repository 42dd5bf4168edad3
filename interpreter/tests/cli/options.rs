//! Python's switches and variables, and pyp's own.

use crate::sandbox::{Run, Sandbox, pyp};

#[test]
fn help_is_short_and_names_every_option() {
    let help = pyp(&["--help"]).stdout;
    assert!(help.lines().count() <= 30 && help.contains("examples:"));
    assert!(pyp::Options::NAMES.iter().all(|name| help.contains(&format!("--{name}"))));
    pyp(&["-V"]).printed(&format!("{}\n", pyp::version()));
}

#[test]
fn a_bad_option_says_what_was_expected_and_runs_nothing() {
    for (option, complaint) in [
        ("-Z", "invalid option '-Z'"),
        ("--fast", "invalid option '--fast'"),
        ("--backend=cuda", "--backend: expected one of auto, interpreter, native, threads, gpu"),
        ("--threads=0", "--threads: expected a whole number from 1 up, got '0'"),
        ("--explain=maybe", "--explain: expected 1 or 0"),
        ("--report=out.txt", "the name must end in .json"),
        ("--report=absent/out.json", "its folder does not exist"),
        ("-Xint_max_str_digits=5", "-X int_max_str_digits: expected 0, or 640 and up"),
    ] {
        let outcome = pyp(&[option, "-c", "print('ran')"]);
        outcome.failed(2, complaint);
        assert_eq!(outcome.stdout, "");
    }
    pyp(&["-c"]).failed(2, "missing argument for option '-c'");
}

#[test]
fn a_bad_variable_is_named_unless_the_environment_is_ignored() {
    let sandbox = Sandbox::new();
    for variable in ["PYP_BACKEND", "PYP_THREADS", "PYTHONHASHSEED", "PYTHONUTF8"] {
        sandbox.pyp(&["-c", "pass"]).env(variable, "x").outcome().failed(2, &format!("{variable}: expected"));
        sandbox.pyp(&["-E", "-c", "pass"]).env(variable, "x").outcome().printed("");
    }
    sandbox.pyp(&["-c", "pass"]).env("PYTHONIOENCODING", "x").outcome().failed(1, "unknown encoding: x");
}

#[test]
fn own_options_take_their_value_either_way() {
    pyp(&["--backend", "interpreter", "--threads=2", "-c", "print(1)"]).printed("1\n");
}

#[test]
fn optimising_drops_asserts_and_then_docstrings() {
    let code = "'doc'\nassert False\nprint(__doc__, 10.0 // 2)";
    pyp(&["-O", "-c", code]).printed("doc 5.0\n");
    pyp(&["-OO", "-c", code]).printed("None 5.0\n");
    Sandbox::new().pyp(&["-c", code]).env("PYTHONOPTIMIZE", "2").outcome().printed("None 5.0\n");
}

#[test]
fn unbuffered_output_survives_a_sudden_exit() {
    let code = "import os; print('out'); os._exit(0)";
    pyp(&["-c", code]).printed("");
    pyp(&["-uc", code]).printed("out\n");
    Sandbox::new().pyp(&["-c", code]).env("PYTHONUNBUFFERED", "1").outcome().printed("out\n");
}

#[test]
fn a_warning_switch_outranks_the_variable() {
    let (sandbox, code) = (Sandbox::new(), "import warnings; warnings.warn('careful')");
    sandbox.pyp(&["-c", code]).env("PYTHONWARNINGS", "ignore").outcome().printed("");
    sandbox.pyp(&["-Werror", "-c", code]).env("PYTHONWARNINGS", "ignore").outcome().failed(1, "UserWarning: careful");
}

#[test]
fn x_options_reach_sys() {
    let code = "import sys; print(sys._xoptions, sys.flags.dev_mode)";
    pyp(&["-X", "dev", "-Xmine=1", "-c", code]).printed("{'dev': True, 'mine': '1'} True\n");
}

#[test]
fn isolation_and_no_site_are_honoured() {
    let code = "import sys; print('' in sys.path, 'site' in sys.modules)";
    pyp(&["-I", "-c", code]).printed("False True\n");
    pyp(&["-S", "-c", code]).printed("True False\n");
}

#[test]
fn the_streams_take_the_encoding_asked_for() {
    let sandbox = Sandbox::new();
    sandbox.pyp(&["-c", "print('é')"]).env("PYTHONIOENCODING", "ascii:backslashreplace").outcome().printed("\\xe9\n");
}
