//! Cargo does not know that `py_freeze!` reads the Python package.

fn main() {
    println!("cargo::rerun-if-changed=python");
}
