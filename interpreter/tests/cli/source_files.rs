//! Source files as different editors save them.

use crate::sandbox::Sandbox;

const PROGRAM: &str = "if True:\n    print(ascii('''é\n'''), 10.0 // 2)\n";

#[test]
fn line_endings_marks_tabs_and_codings_change_nothing() {
    let latin1 = |text: String| text.chars().map(|letter| u8::try_from(letter).unwrap()).collect();
    let variants: [Vec<u8>; 6] = [
        PROGRAM.into(),
        PROGRAM.replace('\n', "\r\n").into(),
        PROGRAM.replace('\n', "\r").into(),
        PROGRAM.replace("    ", "\t").into(),
        format!("\u{feff}{PROGRAM}").into(),
        latin1(format!("#!/usr/bin/env pyp\n# -*- coding: latin-1 -*-\n{PROGRAM}")),
    ];
    for source in variants {
        let sandbox = Sandbox::new();
        sandbox.write("saved.py", source);
        sandbox.run(&["saved.py"]).printed("'\\xe9\\n' 5.0\n");
        sandbox.run(&["-c", "import saved"]).printed("'\\xe9\\n' 5.0\n");
    }
}

#[test]
fn an_undeclared_coding_is_an_error_that_names_the_line() {
    Sandbox::new().write("s.py", b"\nprint('\xe9')").run(&["s.py"]).failed(1, "on line 2, but no encoding declared");
}

#[test]
fn a_skipped_first_line_still_counts() {
    Sandbox::new().write("s.bat", "@pyp -x %0 %*\n1 / 0").run(&["-x", "s.bat"]).failed(1, "line 2, in <module>");
}
