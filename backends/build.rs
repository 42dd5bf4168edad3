//! Records where the building toolchain keeps its libraries, since its libLLVM serves when no other is found.

use std::process::Command;

fn main() {
    let rustc = std::env::var_os("RUSTC").expect("Cargo names the compiler");
    let output = Command::new(rustc).args(["--print", "sysroot"]).output().expect("the compiler runs");
    println!("cargo::rustc-env=PYP_TOOLCHAIN={}", String::from_utf8_lossy(&output.stdout).trim());
    println!("cargo::rerun-if-changed=build.rs");
}
