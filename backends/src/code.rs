//! A compiled function, whichever compiler made it.

use crate::context::Context;

/// What a function returns after `End::Return`.
pub const RETURNED: u64 = u64::MAX;

#[derive(Clone, Debug, thiserror::Error)]
pub enum CompileError {
    #[error("Cranelift failed: {0}")]
    Cranelift(String),
    #[error("LLVM failed: {0}")]
    Llvm(String),
    #[error("the shader failed: {0}")]
    Shader(String),
    #[error("no usable libLLVM was found")]
    NoLlvm,
    #[error("the IR is broken: {0}")]
    Broken(String),
}

pub struct Code {
    entry: unsafe extern "C" fn(*mut Context) -> u64,
    /// How many words the function may use.
    pub words: usize,
    /// Keeps the machine code mapped.
    _owner: Box<dyn Send + Sync>,
}

impl Code {
    /// # Safety
    /// `address` must be that of a lowered function, and stay valid while `owner` lives.
    pub unsafe fn new(address: *const u8, words: usize, owner: impl Send + Sync + 'static) -> Self {
        // SAFETY: the caller's promise. Every lowered function has this signature.
        let entry = unsafe { std::mem::transmute::<*const u8, unsafe extern "C" fn(*mut Context) -> u64>(address) };
        Self { entry, words, _owner: Box::new(owner) }
    }

    /// Gives [`RETURNED`], or the number of the exit taken.
    ///
    /// # Safety
    /// The context's inputs must have the types and classes that the IR gave them, and its words be as many as needed.
    pub unsafe fn call(&self, context: &mut Context) -> u64 {
        // SAFETY: the caller's promise, and `self` keeps the code mapped.
        unsafe { (self.entry)(context) }
    }
}
