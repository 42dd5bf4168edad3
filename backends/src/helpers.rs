//! The compiled helpers of one graph, and the way into them from the graph and its kernels.
//!
//! Helpers call each other directly, and count down one number as they go deeper. It starts as the lesser of the frames
//! that Python's recursion limit leaves and those that fit on this thread's stack.

use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use pyp_analyzer::helpers::Helper;
use pyp_analyzer::ir::Ty;

use crate::code::CompileError;
use crate::context::Context;
use crate::cranelift::{self, Function, Linked};
use crate::lower::{self, Target};

/// The most words that a helper may give.
const MOST_RESULTS: usize = 48;
/// The stack that is left for the routines that helpers call, and for signal handlers.
const RESERVE: usize = 128 << 10;

pub struct Helpers {
    /// The helpers, then their entrances.
    code: Linked,
    results: Vec<usize>,
    /// These two are set for each run of the graph.
    pub inputs: *const u64,
    pub frames: i64,
    /// The status of the graph's last invocation.
    status: AtomicU64,
}

// SAFETY: the inputs are only read, and only while the run that set them lasts.
unsafe impl Send for Helpers {}
// SAFETY: as above.
unsafe impl Sync for Helpers {}

/// The exit by which a helper failed.
#[derive(Clone, Copy, Debug)]
pub struct Failure {
    pub cause: u32,
    pub hoisted: bool,
}

impl Failure {
    pub(crate) fn status(self) -> u64 {
        u64::from(self.cause) << 2 | u64::from(self.hoisted) << 1 | 1
    }
}

impl Helpers {
    pub fn compile(helpers: &[Helper], target: Target) -> Result<Helpers, CompileError> {
        let collects = helpers.iter().any(|helper| helper.ops().any(|op| op.allocates()));
        let results: Vec<_> = helpers.iter().map(|helper| helper.results.len()).collect();
        if results.iter().any(|&count| count > MOST_RESULTS) {
            return Err(CompileError::Broken("a helper gives too many words".to_owned()));
        }
        let bodies = helpers.iter().map(|helper| {
            let (arguments, results) = lower::helpers::signature(helper, collects);
            Function { func: lower::helpers::run(helper, collects, target).func, arguments, results: results.into() }
        });
        let entrances = helpers.iter().zip(0..).map(|(helper, index)| Function {
            func: lower::helpers::entrance(helper, index, collects, target),
            arguments: vec![Ty::Int],
            results: vec![Ty::Int],
        });
        let code = cranelift::link(&bodies.chain(entrances).collect::<Vec<_>>())?;
        Ok(Helpers { code, results, inputs: std::ptr::null(), frames: 0, status: AtomicU64::new(0) })
    }

    /// Why the graph's last invocation failed, if it did.
    pub fn take_failure(&mut self) -> Option<Failure> {
        let status = std::mem::take(self.status.get_mut());
        (status != 0).then_some(Failure { cause: (status >> 2) as u32, hoisted: status & 2 != 0 })
    }
}

/// The context's words are the handle of the helpers and the other arguments, and are replaced by the results.
pub unsafe extern "C" fn invoke(caller: &Context, index: usize) -> u64 {
    let mut results = MaybeUninit::<[u64; MOST_RESULTS]>::uninit();
    // SAFETY: lowered code has written these words and is paused, and it has room for the helper's results. The
    // handle is that of the running graph, and `compile` gave the entrances this signature.
    unsafe {
        let helpers = &*(*caller.words as *const Helpers);
        let entrance = std::mem::transmute::<usize, unsafe extern "C" fn(*mut Context, *const u64) -> u64>(
            helpers.code.addresses[helpers.results.len() + index],
        );
        *caller.words = helpers.frames.min((stack_left() / helpers.code.largest_frame) as i64).cast_unsigned();
        let debt = (*caller.heap).start_call();
        let mut context = Context::new(&[], &mut [], &mut *caller.heap, caller.rank as usize);
        (context.inputs, context.words) = (helpers.inputs, results.as_mut_ptr().cast());
        let status = entrance(&raw mut context, caller.words);
        (*caller.heap).end_call(debt);
        if status == 0 {
            (0..helpers.results[index]).for_each(|word| *caller.words.add(word) = *context.words.add(word));
        } else if !caller.run.is_null() {
            helpers.status.store(status, Relaxed);
        }
        status
    }
}

/// The context's first word is the innermost frame.
pub unsafe extern "C" fn collect(context: &Context, _: usize) -> u64 {
    let mut roots = Vec::new();
    // SAFETY: every helper in the chain is paused, and has filled in its frame.
    unsafe {
        let mut frame = *context.words as *const u64;
        while !frame.is_null() {
            roots
                .extend(std::slice::from_raw_parts(frame.add(2), *frame.add(1) as usize).iter().filter(|&&it| it != 0));
            frame = *frame as *const u64;
        }
        (*context.heap).collect_call(roots);
    }
    0
}

/// The bytes of this thread's stack that helpers may use.
fn stack_left() -> usize {
    pyp_stack::left().saturating_sub(RESERVE)
}
