//! Cargo does not know that `py_freeze!` reads the Python modules.

fn main() {
    println!("cargo::rerun-if-changed=python");
}
