//! Runs the two halves of a regrouped fold: a chunk sums up its own log, and the summaries are applied in order.

use pyp_analyzer::kernel::{Commit, Kernel};

use crate::code::{Code, CompileError, RETURNED};
use crate::context::Context;
use crate::cranelift;
use crate::heap::Heap;
use crate::lower::Target;
use crate::seq::Seq;

/// The code for all such folds of one kernel.
pub struct Regrouped(Vec<Fold>);

struct Fold {
    log: usize,
    variables: Vec<usize>,
    sum_up: Code,
    apply: Code,
}

/// One for each fold.
pub type Summaries = Vec<Vec<u64>>;

impl Regrouped {
    pub fn compile(kernel: &Kernel, target: Target) -> Result<Self, CompileError> {
        let mut folds = Vec::new();
        for (log, commit) in kernel.logs.iter().map(|log| &log.commit).enumerate() {
            if let Commit::Regrouped { sum_up, apply, variables } = commit {
                let (sum_up, apply) = (cranelift::compile(sum_up, target)?, cranelift::compile(apply, target)?);
                folds.push(Fold { log, variables: variables.clone(), sum_up, apply });
            }
        }
        Ok(Self(folds))
    }

    /// Empties the logs that it sums up. `None` if the chunk must fail.
    ///
    /// # Safety
    /// `args` must be the kernel's arguments, and `logs` those of a chunk that has succeeded.
    pub unsafe fn sum_up(&self, args: &mut [u64], logs: &mut [Seq], heap: &mut Heap) -> Option<Summaries> {
        let one = |fold: &Fold| {
            args[0] = logs[fold.log].word();
            // SAFETY: it takes the kernel's arguments, with its log first.
            let summary = unsafe { call(&fold.sum_up, args, heap) };
            logs[fold.log].clear();
            summary
        };
        self.0.iter().map(one).collect()
    }

    /// The folded variables with their next values. `None` if the chunk must be undone.
    ///
    /// # Safety
    /// `args` must be the kernel's arguments before the chunk that gave these summaries, and no more.
    pub unsafe fn apply(&self, args: &[u64], summaries: &Summaries, heap: &mut Heap) -> Option<Vec<(usize, u64)>> {
        let mut next = Vec::new();
        for (fold, summary) in self.0.iter().zip(summaries) {
            // SAFETY: it takes the kernel's arguments, and then a summary.
            next.extend(
                fold.variables.iter().copied().zip(unsafe { call(&fold.apply, &[args, summary].concat(), heap) }?),
            );
        }
        Some(next)
    }
}

unsafe fn call(code: &Code, inputs: &[u64], heap: &mut Heap) -> Option<Vec<u64>> {
    let mut words = vec![0; code.words];
    // SAFETY: the caller's promise.
    (unsafe { code.call(&mut Context::new(inputs, &mut words, heap, 0)) } == RETURNED).then_some(words)
}
