//! Compiles kernels and helpers with LLVM, which has full-width vectors. The library is loaded when first needed.

mod library;
mod streams;
mod text;

use std::ffi::CStr;
use std::sync::{Arc, LazyLock, OnceLock};

use parking_lot::{Mutex, MutexGuard};
use pyp_analyzer::ir::{Func, Op};
use pyp_analyzer::lanes::Vectors;

use crate::code::{Code, CompileError};
use crate::cranelift::Function;
use crate::lower::{self, Target};
use library::Llvm;

/// A kernel comes with its lanes and is waited for. A helper is small, and gains up to a tenth from more work.
const KERNEL_PASSES: &CStr = c"default<O1>";
const HELPER_PASSES: &CStr = c"default<O2>";

static LLVM: OnceLock<Option<Mutex<Llvm>>> = OnceLock::new();

/// Functions that enter each other, in machine code that lasts as long as this.
pub struct Linked {
    pub addresses: Vec<usize>,
    /// A bound on the stack that a call of any takes.
    pub largest_frame: usize,
    _table: Arc<usize>,
}

fn lock() -> Result<MutexGuard<'static, Llvm>, CompileError> {
    Ok(LLVM.get_or_init(|| Llvm::find().map(Mutex::new)).as_ref().ok_or(CompileError::NoLlvm)?.lock())
}

pub fn compile(func: &Func, target: Target) -> Result<Code, CompileError> {
    let mut llvm = lock()?;
    let lowered = lower::run(func, target);
    let address = llvm.compile(KERNEL_PASSES, |name| text::module(&lowered.func, name)).map_err(CompileError::Llvm)?;
    // SAFETY: this is the lowered function, and the JIT keeps it for as long as its address is shared.
    Ok(unsafe { Code::new(*address as *const u8, lowered.words, address) })
}

/// Frees the machine code of kernels that have been dropped. If LLVM is busy, that is left to a later call.
pub fn free_unused_code() {
    if let Some(mut llvm) = LLVM.get().and_then(|llvm| llvm.as_ref()?.try_lock()) {
        llvm.free_unused();
    }
}

/// Gives the addresses of the functions from `first` on.
pub fn link(functions: &[Function], first: usize) -> Result<Linked, CompileError> {
    /// For saved registers, alignment and the arguments of calls.
    const SPARE_WORDS: usize = 64;
    let table =
        lock()?.compile(HELPER_PASSES, |name| text::linked(functions, first, name)).map_err(CompileError::Llvm)?;
    // SAFETY: this is the table, and the JIT keeps it for as long as its address is shared.
    let addresses = unsafe { std::slice::from_raw_parts(*table as *const usize, functions.len() - first) };
    // At worst, each value is spilled to a word of its own.
    let words = |Function { func, arguments, .. }: &Function| {
        let values = func.blocks.values().flat_map(|block| block.params.iter().chain(&block.insts));
        let size = |&value| if let Op::Frame(words) = func[value].op { 1 + words as usize } else { 1 };
        SPARE_WORDS + 2 * arguments.len() + values.map(size).sum::<usize>()
    };
    let largest_frame = 8 * functions.iter().map(words).max().unwrap_or(1);
    Ok(Linked { addresses: addresses.to_vec(), largest_frame, _table: table })
}

/// The lanes are two vector registers' worth, so that one's latency hides behind the other's work.
/// `PYP_VECTORS=avx2` or `avx512` shapes code as for that processor, so that tests reach both on either.
pub fn vectors() -> Vectors {
    const AVX2: Vectors = Vectors { lanes: 8, is_avx512: false };
    const AVX512: Vectors = Vectors { lanes: 16, is_avx512: true };
    static CHOSEN: LazyLock<Vectors> = LazyLock::new(|| match std::env::var("PYP_VECTORS").as_deref() {
        Ok("avx2") => AVX2,
        Ok("avx512") => AVX512,
        _ => cfg_select! {
            target_arch = "x86_64" => if std::is_x86_feature_detected!("avx512dq") { AVX512 } else { AVX2 },
            _ => Vectors { lanes: 4, ..AVX2 },
        },
    });
    *CHOSEN
}
