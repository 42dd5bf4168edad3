//! The ways to name a program, and what it finds in `sys`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use crate::sandbox::{PYP, Run, Sandbox, pyp};

#[test]
fn a_script_gets_its_arguments_even_if_they_look_like_options() {
    let sandbox = Sandbox::new();
    sandbox.write("tools/s.py", "import sys\nprint(sys.argv, __name__, __file__ == sys.path[0] + '/s.py')");
    sandbox.run(&["tools/s.py", "-O", "--explain"]).printed("['tools/s.py', '-O', '--explain'] __main__ True\n");
}

#[test]
fn a_linked_script_imports_from_beside_its_target() {
    let sandbox = Sandbox::new();
    sandbox.write("real/s.py", "import neighbour").write("real/neighbour.py", "print('found')");
    symlink("real/s.py", sandbox.path("link.py")).unwrap();
    sandbox.run(&["link.py"]).printed("found\n");
}

#[test]
fn code_ends_the_options_and_may_be_indented() {
    pyp(&["-c", "  import sys\n  print(sys.argv, repr(sys.path[0]))", "-i"]).printed("['-c', '-i'] ''\n");
}

#[test]
fn a_package_runs_as_a_module_a_folder_or_an_archive() {
    let sandbox = Sandbox::new();
    sandbox.write("app/__main__.py", "import sys\nprint(__spec__.name, sys.argv[1:])");
    sandbox.run(&["-m", "app", "x"]).printed("app.__main__ ['x']\n");
    sandbox.run(&["app", "x"]).printed("__main__ ['x']\n");
    sandbox.run(&["-m", "zipapp", "app"]).printed("");
    sandbox.run(&["app.pyz", "x"]).printed("__main__ ['x']\n");
}

#[test]
fn standard_input_is_one_script_not_a_prompt() {
    let sandbox = Sandbox::new();
    let script = "import sys\nif True:\n\n    1 + 1\nprint(sys.argv, __file__)";
    sandbox.pyp(&[]).fed(script).printed("[''] <stdin>\n");
    sandbox.pyp(&["-", "x"]).fed(script).printed("['-', 'x'] <stdin>\n");
    let failure = sandbox.pyp(&[]).fed("1 / 0\nprint('after')");
    failure.failed(1, "ZeroDivisionError");
    assert_eq!(failure.stdout, "");
}

#[test]
fn a_shebang_line_runs_it() {
    let sandbox = Sandbox::new();
    sandbox.write("tool.txt", format!("#!{PYP} -O\nimport sys\nprint(sys.argv, __debug__)"));
    // Another process makes the executable: one still open for writing here could not be run.
    let script = "cp tool.txt tool && chmod +x tool && ./tool x";
    sandbox.command("sh").args(["-c", script]).outcome().printed("['./tool', 'x'] False\n");
}

#[test]
fn arguments_need_not_be_utf8() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.pyp(&["-c", "import os, sys; print(os.fsencode(sys.argv[1]), ascii(sys.orig_argv[-1]))"]);
    command.arg(OsStr::from_bytes(b"caf\xe9")).outcome().printed("b'caf\\xe9' 'caf\\udce9'\n");
}

#[test]
fn children_start_through_sys_executable_without_the_parents_report() {
    let code = "import subprocess, sys\n\
                subprocess.run([sys.executable, '-c', 'import os; print(os.getenv(\"PYP_REPORT\"))'], check=True)";
    Sandbox::new().pyp(&["-c", code]).env("PYP_REPORT", "parent.json").outcome().printed("None\n");
}

#[test]
fn process_pools_work_with_every_start_method() {
    let script = "import multiprocessing\n\
                  if __name__ == '__main__':\n\
                  \tfor method in 'fork', 'spawn', 'forkserver':\n\
                  \t\twith multiprocessing.get_context(method).Pool(1) as pool:\n\
                  \t\t\tprint(pool.map(abs, [-1, -2]))";
    Sandbox::new().write("pools.py", script).run(&["pools.py"]).printed(&"[1, 2]\n".repeat(3));
}

#[test]
fn a_forked_child_ends_by_itself_and_only_the_programs_threads_cause_a_warning() {
    let fork = "import os, sys\nchild = os.fork()\n\
                print(os.waitstatus_to_exitcode(os.wait()[1])) if child else sys.exit(3)";
    pyp(&["-c", fork]).printed("3\n");
    let sleeper = "import threading\nthreading.Thread(target=threading.Event().wait, daemon=True).start()\n";
    pyp(&["-c", &format!("{sleeper}{fork}")]).failed(0, "is multi-threaded");
}
