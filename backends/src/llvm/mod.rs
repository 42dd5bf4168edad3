//! Compiles kernels with LLVM, which has full-width vectors. The library is loaded when first needed.

mod library;
mod streams;
mod text;

use std::sync::OnceLock;

use parking_lot::Mutex;
use pyp_analyzer::ir::Func;

use crate::code::{Code, CompileError};
use crate::lower::{self, Target};
use library::Llvm;

static LLVM: OnceLock<Option<Mutex<Llvm>>> = OnceLock::new();

pub fn compile(func: &Func, target: Target) -> Result<Code, CompileError> {
    let mut llvm = LLVM.get_or_init(|| Llvm::find().map(Mutex::new)).as_ref().ok_or(CompileError::NoLlvm)?.lock();
    let lowered = lower::run(func, target);
    let address = llvm.compile(|name| text::module(&lowered.func, name)).map_err(CompileError::Llvm)?;
    // SAFETY: this is the lowered function, and the JIT keeps it for as long as its address is shared.
    Ok(unsafe { Code::new(*address as *const u8, lowered.words, address) })
}

/// Frees the machine code of kernels that have been dropped. If LLVM is busy, that is left to a later call.
pub fn free_unused_code() {
    if let Some(mut llvm) = LLVM.get().and_then(|llvm| llvm.as_ref()?.try_lock()) {
        llvm.free_unused();
    }
}

/// Two vector registers' worth, so that one's latency hides behind the other's work.
pub fn lanes() -> u32 {
    cfg_select! {
        target_arch = "x86_64" => if std::is_x86_feature_detected!("avx512dq") { 16 } else { 8 },
        _ => 4,
    }
}
