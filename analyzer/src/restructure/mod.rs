//! Rewrites kernels whose iterations depend on each other, so that chunks of them can still overlap.
//!
//! A rewritten body takes and gives what the kernel's own does, so its chunks are claimed, committed and undone like
//! any others. It differs in waiting, at some points, until the chunk before it has got far enough, or in doing only a
//! part of each iteration. Every operation keeps its operands, so the bits are the same. Each rewrite says what the
//! run-time stage must show before it runs.

mod copy;
pub mod interchange;
mod parts;
mod recurrence;
mod searches;
pub mod stages;
pub mod wavefront;

use crate::ir::{Binary, Cursor, Emit, Op, Ty, Value};

/// How a loop ran whose iterations are not all independent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Schedule {
    /// Runs of independent iterations, one after another.
    Blocks,
    /// In order, as one kernel with the loops inside it.
    InOrder,
    /// In order, with the inner loop cut into a part for each thread.
    Interchange,
    /// Split: the recurrence runs in order, and the rest in parallel.
    Stages,
    /// A wavefront: each iteration runs a few steps behind the one before.
    Wavefront,
}

/// The addresses of the functions through which each chunk follows the one before it. They take the context and a mark.
#[derive(Clone, Copy)]
pub struct Relay {
    /// Returns once the chunk before has passed the mark, or gives 0 if this one is cancelled. Otherwise it gives the
    /// address of a word for each of the kernel's variables, which are a chunk's own until its last pass.
    pub wait: usize,
    /// Says that this chunk has passed the mark.
    pub pass: usize,
}

impl Relay {
    /// The mark of a chunk that no later one needs to wait for any more.
    pub const FINISHED: i64 = i64::MAX;

    fn wait(&self, at: &mut Cursor<'_>, mark: Value) -> Value {
        let status = self.call(at, self.wait, mark, Ty::Int);
        let goes_on = at.with_int(Binary::Ne, status, 0);
        copy::require(at, goes_on);
        status
    }

    fn pass(&self, at: &mut Cursor<'_>, mark: Value) {
        self.call(at, self.pass, mark, Ty::Unit);
    }

    fn wait_for_end(&self, at: &mut Cursor<'_>) -> Value {
        let mark = at.int(Self::FINISHED);
        self.wait(at, mark)
    }

    fn finish(&self, at: &mut Cursor<'_>) {
        let mark = at.int(Self::FINISHED);
        self.pass(at, mark);
    }

    fn call(&self, at: &mut Cursor<'_>, function: usize, mark: Value, ty: Ty) -> Value {
        let args = [at.func.floating(Op::Context, Ty::Int), mark];
        at.emit(Op::Call(function), &args, ty)
    }
}
