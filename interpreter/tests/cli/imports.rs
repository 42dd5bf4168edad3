//! Where modules come from, and where their bytecode is kept.

use std::fs;
use std::os::unix::fs::symlink;

use crate::sandbox::{PYP, Run, Sandbox, pyp};

/// How CPython 3.14 starts a `.pyc` file.
const CPYTHON_MAGIC: [u8; 4] = [0x2b, 0x0e, b'\r', b'\n'];

#[test]
fn pythonpath_is_searched_in_order() {
    let sandbox = Sandbox::new();
    sandbox.write("a/m.py", "print('a')").write("b/m.py", "print('b')");
    sandbox.pyp(&["-c", "import m"]).env("PYTHONPATH", "absent:b:a").outcome().printed("b\n");
    sandbox.pyp(&["-E", "-c", "import m"]).env("PYTHONPATH", "a").outcome().failed(1, "No module named 'm'");
}

#[test]
fn a_programs_own_module_comes_before_the_librarys() {
    let sandbox = Sandbox::new();
    sandbox.write("queue.py", "print('mine')").write("json/__init__.py", "").write("json/decoder.py", "print('too')");
    sandbox.write("random/data.txt", "");
    sandbox.run(&["-c", "import queue, json.decoder; from random import seed"]).printed("mine\ntoo\n");
}

#[test]
fn bytecode_is_cached_under_pyps_own_name_unless_that_is_turned_off() {
    let sandbox = Sandbox::new();
    sandbox.write("m.py", "print(10.0 // 2)");
    sandbox.run(&["-B", "-c", "import m"]).printed("5.0\n");
    sandbox.run(&["-Xpycache_prefix=elsewhere", "-c", "import m"]).printed("5.0\n");
    assert!(!sandbox.path("__pycache__").exists() && sandbox.path("elsewhere").exists());

    sandbox.run(&["-c", "import m"]).printed("5.0\n");
    let cached: Vec<_> =
        fs::read_dir(sandbox.path("__pycache__")).unwrap().map(|file| file.unwrap().file_name()).collect();
    assert_eq!(cached, ["m.pyp-314.pyc"]);
    sandbox.run(&["__pycache__/m.pyp-314.pyc"]).printed("5.0\n");
}

#[test]
fn cpythons_bytecode_is_never_run() {
    let sandbox = Sandbox::new();
    sandbox.write("m.py", "print('bytecode')");
    sandbox.run(&["-m", "compileall", "-q", "--invalidation-mode=unchecked-hash", "m.py"]).printed("");
    let mut bytecode = fs::read(sandbox.path("__pycache__/m.pyp-314.pyc")).unwrap();
    assert_ne!(bytecode[..4], CPYTHON_MAGIC);
    bytecode[..4].copy_from_slice(&CPYTHON_MAGIC);

    let sandbox = Sandbox::new();
    sandbox
        .write("m.py", "print('source')")
        .write("__pycache__/m.cpython-314.pyc", &bytecode)
        .write("bare.pyc", &bytecode);
    sandbox.run(&["-c", "import m"]).printed("source\n");
    sandbox.run(&["-c", "import bare"]).failed(1, "bad magic number");
    sandbox.run(&["bare.pyc"]).failed(1, "bad magic number");
}

#[test]
fn a_virtual_environment_is_used_when_it_is_active_or_holds_the_command() {
    let sandbox = Sandbox::new();
    sandbox.write("env/pyvenv.cfg", "home = /usr/bin\ninclude-system-site-packages = false\n");
    sandbox.write("env/lib/python3.12/site-packages/editable.pth", sandbox.path("src").to_str().unwrap());
    sandbox.write("env/lib/python3.12/site-packages/installed.py", "").write("src/linked.py", "");
    let code = "import installed, linked, sys; print(sys.prefix.endswith('/env'), sys.prefix != sys.base_prefix)";
    sandbox.run(&["-c", code]).failed(1, "No module named 'installed'");
    sandbox.pyp(&["-c", code]).env("VIRTUAL_ENV", sandbox.path("env")).outcome().printed("True True\n");

    fs::create_dir(sandbox.path("env/bin")).unwrap();
    symlink(PYP, sandbox.path("env/bin/pyp")).unwrap();
    sandbox.command(sandbox.path("env/bin/pyp")).args(["-c", code]).outcome().printed("True True\n");
}

#[test]
fn a_c_extension_is_refused_with_the_reason_unless_it_has_python_source() {
    let sandbox = Sandbox::new();
    sandbox.write("package/__init__.py", "").write("package/fast.abi3.so", "");
    let refusal = "ImportError: 'package.fast' is a C extension, and pyp can import only Python modules";
    sandbox.run(&["-c", "from package import fast"]).failed(1, refusal);
    sandbox.write("package/fast.py", "print('source')").run(&["-c", "from package import fast"]).printed("source\n");
}

#[test]
fn ssl_and_sqlite_work() {
    let code = "import sqlite3, ssl\n\
                print(sqlite3.connect(':memory:').execute('select 6 * 7').fetchone())\n\
                print(len(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).get_ciphers()) > 0)";
    pyp(&["-c", code]).printed("(42,)\nTrue\n");
}
