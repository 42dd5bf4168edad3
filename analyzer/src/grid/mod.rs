//! Lays a kernel's iterations on a grid of threads, as a GPU runs them.
//!
//! The kernel's own loop is the first axis. A loop inside it is a further axis if its variables allow that, and if the
//! run-time stage shows that threads which differ along it never touch one element. A thread runs one iteration of each
//! axis and all of every other loop, so each value sees the operations of the sequential loop, in their order.
//!
//! ```text
//! for i in range(n):             axis 0
//!     for k in range(m):         run by each thread
//!         for j in range(p):     axis 1
//!             c[i, j] += a[i, k] * b[k, j]
//! ```
//!
//! Doubt takes an axis away, or refuses the kernel. That costs speed, never a wrong result.

mod axes;
mod evaluate;
mod flatten;
mod jam;
mod nans;
mod operations;
mod proofs;
mod reuse;
mod thread;

use axes::Nest;
pub use evaluate::Evaluator;
use evaluate::Extents;
use proofs::AxisProof;
pub use reuse::Reuse;
pub use thread::{IDLE, Output, RAGGED, Site, Thread};

use crate::dependence::Memory;
use crate::ir::{Class, Func, Math, Op, Storage, Ty};
use crate::kernel::{Commit, Kernel, Variable};

pub const MOST_AXES: usize = 4;

/// A number for each axis. Those that are not in use have 1.
pub type PerAxis = [u64; MOST_AXES];

/// Why a kernel cannot run on a GPU with the results that it has on the CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("it calls {0}, whose last bit would differ on a GPU; --fast-math allows that")]
    Inexact(Math),
    #[error("it calls {0}, which has no GPU version")]
    Routine(Math),
    #[error("it makes, copies or resizes lists or arrays")]
    Sequences,
    #[error("it calls a recursive function")]
    Recursion,
    #[error("it checks the type or identity of objects")]
    Objects,
    #[error("it stores a list or an object")]
    StoresReference,
    #[error("it follows a chain of references")]
    Chain,
    #[error("an iteration uses a variable that an earlier one set")]
    Carried,
    #[error("all its iterations update one list")]
    SharedList,
    #[error("an inner loop appends, prints or adds floats up in order, any number of times")]
    UnboundedLog,
    #[error("it uses more arrays than the GPU can bind")]
    TooManyArrays,
    #[error("it has more reductions than the GPU has room for")]
    TooManyReductions,
}

/// One way to put a kernel on threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub axes: usize,
    /// An inner loop may have no iterations. Otherwise that is a failure, with the cause [`RAGGED`].
    pub may_be_empty: bool,
    /// Threads give their [`Output`]s.
    pub reports: bool,
    /// How many iterations of each axis one thread runs side by side.
    pub copies: PerAxis,
}

pub struct Grid {
    nest: Nest,
    variables: Vec<Variable>,
    /// The inputs of the kernel before its logs, and the class of each log.
    arguments: usize,
    logs: Vec<Class>,
    /// The class through which threads store the rows of all logs, as words.
    pub rows: Class,
    extents: Extents,
    /// For each axis but the first.
    proofs: Vec<AxisProof>,
    /// How many guesses about the lengths of inner loops have been wrong.
    mistakes: u32,
    fuses: bool,
}

impl Grid {
    /// `fuses` says that the device has a fused multiply-add. `nothing` is the host's word for the constant reference.
    pub fn new(kernel: &Kernel, fuses: bool, nothing: u64) -> Result<Grid, Refusal> {
        if kernel.variables.contains(&Variable::Carried) {
            return Err(Refusal::Carried);
        }
        if kernel.logs.iter().any(|log| matches!(log.commit, Commit::Merge { .. })) {
            return Err(Refusal::SharedList);
        }
        operations::check(kernel)?;
        let mut body = kernel.body.clone();
        operations::strip(&mut body, kernel.arguments);
        let [constant, word] = [0, nothing].map(|bits| body.floating(Op::Const(bits), Ty::Ref));
        body.replace_uses(&[(constant, word)].into_iter().collect());
        let rows = body.classes.push(vec![Storage::I64]);
        let nest = Nest::find(body, &kernel.variables)?;
        let proofs = (1..nest.axes.len()).map(|axis| AxisProof::new(kernel, &nest.headers(axis))).collect();
        let logs = kernel.logs.iter().map(|log| log.class).collect();
        let (variables, extents) = (kernel.variables.clone(), Extents::new(&nest));
        Ok(Grid { nest, variables, arguments: kernel.arguments, logs, rows, extents, proofs, mistakes: 0, fuses })
    }

    /// The kernel's body, with the same accesses as every [`Thread`].
    pub fn body(&self) -> &Func {
        &self.nest.func
    }

    /// The source loops that these many axes put on threads.
    pub fn sources(&self, axes: usize) -> Vec<u32> {
        let headers = (0..axes).flat_map(|axis| self.nest.headers(axis));
        headers.filter_map(|header| self.body().blocks[header].source).collect()
    }

    /// Spreads as many axes as can be shown independent, given that the next `trips` iterations of the first are.
    /// Gives their extents, whose product is at most `most` for one iteration, or `None` if the logs need more axes.
    pub fn spread(&mut self, args: &[u64], trips: u64, most: u64, memory: &impl Memory) -> Option<(Shape, PerAxis)> {
        let mut extents = [1; MOST_AXES];
        extents[0] = trips;
        let mut shape = Shape { axes: 1, may_be_empty: self.mistakes > 0, reports: true, copies: [1; MOST_AXES] };
        let (inputs, mut room) = (self.inputs(args, &extents), most);
        for (axis, proof) in (1..).zip(&mut self.proofs) {
            let is_trusted = self.mistakes < 2 || self.nest.axes[axis].is_uniform();
            let Some((least, most)) = self.extents.range(axis, &inputs, memory).filter(|_| is_trusted) else { break };
            if most == 0 || most > room || !proof.holds(&inputs[..self.arguments], most, memory) {
                break;
            }
            (extents[axis], shape.axes, room) = (most, axis + 1, room / most);
            shape.may_be_empty |= least == 0;
        }
        (shape.axes >= self.nest.fewest_axes).then_some((shape, extents))
    }

    /// Makes [`Grid::spread`] guess less, after a failure with the cause [`RAGGED`].
    pub fn narrow(&mut self) {
        self.mistakes += 1;
    }

    /// What a [`Thread`] takes: the kernel's arguments, a word for each log, and the extents.
    pub fn inputs(&self, args: &[u64], extents: &PerAxis) -> Vec<u64> {
        let logs = self.logs.iter().map(|_| 0);
        let args = args[1..self.arguments].iter().copied();
        [extents[0]].into_iter().chain(args).chain(logs).chain(*extents).collect()
    }
}
