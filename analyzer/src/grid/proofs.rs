//! Shows that threads which differ along one axis never touch an element that one of them writes.
//!
//! The kernel's addresses are rewritten as if that axis were its own loop, with all others inside it, and go to the
//! usual analysis. An address that does not follow the axis is taken to be touched by all its threads.

use std::sync::Arc;

use crate::dependence::{Memory, Prover};
use crate::ir::{Binary, Block, Func};
use crate::kernel::address::{Address, Rule, Term};
use crate::kernel::{Access, Kernel, Touch};

/// The work for one proof, in nanoseconds or so.
const WORK: u64 = 10_000_000;

pub struct AxisProof {
    /// Only its accesses matter. It has one more argument: the number of the real kernel's last iteration.
    kernel: Kernel,
    prover: Prover,
    /// A proof ran out of work, and so would others.
    is_hard: bool,
}

impl AxisProof {
    /// `headers` are those of the axis's loops.
    pub fn new(kernel: &Kernel, headers: &[Block]) -> Self {
        let rewritten = |access: &Access| Access {
            address: Arc::new(rewrite(&access.address, headers, kernel.arguments as u32)),
            ..access.clone()
        };
        // Appends go to logs, and the proof for the first axis has shown that nothing looks at their targets.
        let elements = kernel.accesses.iter().filter(|access| matches!(access.touch, Touch::Read | Touch::Write));
        let accesses = elements.map(rewritten).collect();
        let kernel = Kernel { accesses, variables: Vec::new(), private: None, ..kernel.clone() };
        Self { prover: Prover::new(&kernel), kernel, is_hard: false }
    }

    /// The first of `args` is the number of the real kernel's iterations.
    pub fn holds(&mut self, args: &[u64], extent: u64, memory: &impl Memory) -> bool {
        // Nobody tells this prover when a list changes.
        if self.prover.reads_lists() {
            self.prover.forget();
        }
        let args = [args, &[args[0] - 1]].concat();
        let known = self.prover.recall(&self.kernel, &args, extent, memory);
        if known.is_none() && self.is_hard {
            return false;
        }
        let proof = known.unwrap_or_else(|| self.prover.prove(&self.kernel, &args, extent, memory, &mut { WORK }));
        self.is_hard |= proof.is_hasty();
        proof.trips() == extent
    }
}

fn rewrite(address: &Address, headers: &[Block], last: u32) -> Address {
    let mut terms = Vec::new();
    let mut push = |rule, args: &[usize]| {
        terms.push(Term { rule, args: args.into() });
        terms.len() - 1
    };
    let iteration = push(Rule::Iteration, &[]);
    let mut places = Vec::new();
    for term in &address.terms {
        let args: Vec<usize> = term.args.iter().map(|&arg| places[arg]).collect();
        places.push(match term.rule {
            Rule::Iteration => {
                let parts = [Rule::Constant(0), Rule::Constant(1), Rule::Argument(last)].map(|rule| push(rule, &[]));
                push(Rule::Counter { header: Func::ENTRY, upward: true }, &parts)
            }
            Rule::Counter { header, upward } if headers.contains(&header) => {
                let gone = push(Rule::Binary(Binary::Mul), &[iteration, args[1]]);
                let counter = push(Rule::Binary(Binary::Add), &[args[0], gone]);
                let passes =
                    push(Rule::Binary(Binary::Le), &if upward { [counter, args[2]] } else { [args[2], counter] });
                push(Rule::Require(true), &[passes]);
                counter
            }
            rule => push(rule, &args),
        });
    }
    let rewritten = Address::new(terms, address.seq.map(|id| places[id]), address.index.map(|id| places[id]));
    Address { vague: address.vague, ..rewritten }
}
