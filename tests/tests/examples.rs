//! The scripts in `examples/` run as the README says, and leave the interpreter.

use std::path::Path;

use pyp_tests::{Program, Setup, first_difference, programs_folder};

#[test]
fn each_example_is_compiled_and_prints_what_cpython_prints() {
    let mut examples = Program::all_in(Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples"));
    // A folder holds a Rust program, whose scripts need it as their host.
    examples.retain(|Program { path }| !path.with_file_name("main.rs").exists());
    assert!(!examples.is_empty());
    for Program { path } in examples {
        let expected = programs_folder().join("examples").join(path.file_name().unwrap()).with_extension("out");
        let outcome = Setup::AUTO.run([&path]);
        assert!(outcome.process.succeeded(), "{}: {}", path.display(), outcome.process);
        let difference = first_difference(&std::fs::read_to_string(expected).unwrap(), &outcome.process.stdout);
        assert_eq!(difference, None, "{}", path.display());
        assert!(outcome.report.unwrap().compiled(&path), "{} stayed in the interpreter", path.display());
    }
}
