//! Compiles kernels with LLVM, which has full-width vectors. The library is loaded when first needed.

mod library;
mod streams;
mod text;

use std::sync::LazyLock;

use parking_lot::Mutex;
use pyp_analyzer::ir::Func;

use crate::code::{Code, CompileError};
use crate::lower::{self, Target};
use library::Llvm;

pub fn compile(func: &Func, target: Target) -> Result<Code, CompileError> {
    static LLVM: LazyLock<Option<Mutex<Llvm>>> = LazyLock::new(|| Llvm::find().map(Mutex::new));
    let mut llvm = LLVM.as_ref().ok_or(CompileError::NoLlvm)?.lock();
    let lowered = lower::run(func, target);
    let address = llvm.compile(|name| text::module(&lowered.func, name)).map_err(CompileError::Llvm)?;
    // SAFETY: this is the lowered function, and the JIT that holds it lasts as long as the process.
    Ok(unsafe { Code::new(address, lowered.words, ()) })
}

/// Two vector registers' worth, so that one's latency hides behind the other's work.
pub fn lanes() -> u32 {
    cfg_select! {
        target_arch = "x86_64" => if std::is_x86_feature_detected!("avx512dq") { 16 } else { 8 },
        _ => 4,
    }
}
