//! `Builder` and `Runtime`, in this process.

use pyp::{Backend, Builder, Error};

use crate::sandbox::Sandbox;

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
