//! Lists every load and store of a finished kernel, for a back end that must move the elements to another memory.
//!
//! [`Kernel::accesses`] has only those that could conflict. An address may name too many elements, but never too few.

use super::Kernel;
use super::address::{Address, Rule};
use super::counted::Counted;
use super::trace::Reader;
use crate::cfg::Cfg;
use crate::ir::{Block, Class, Func, Op, Value};

#[derive(Clone, Debug, PartialEq)]
pub struct Reach {
    pub class: Class,
    pub column: u8,
    pub writes: bool,
    /// It is made once for each value of the counters in its address, unless the kernel fails.
    pub is_certain: bool,
    pub address: Address,
}

pub fn reaches(kernel: &Kernel) -> Vec<Reach> {
    let mut body = kernel.body.clone();
    let cfg = Cfg::new(&body);
    let counted = cfg.loops.iter().map(|nest| Counted::find(&mut body, &cfg, nest)).collect();
    let insts: Vec<Value> = cfg.order.iter().flat_map(|&block| &body.blocks[block].insts).copied().collect();
    let writes = |class, column| insts.iter().any(|&value| body[value].op == Op::Store(class, column));
    let reader = Reader { func: &body, cfg: &cfg, counted, variables: &kernel.variables, writes: &writes };
    let mut reaches = Vec::new();
    for &value in &insts {
        let (op @ (Op::Load(class, column) | Op::Store(class, column)), args) = (body[value].op, &body[value].args)
        else {
            continue;
        };
        let seq = body[args[0]].args.first().filter(|_| matches!(body[args[0]].op, Op::Column(..)));
        // A column that was chosen by a branch may be that of any sequence.
        let address = seq.map_or_else(
            || Address::new(Vec::new(), None, None),
            |&seq| reader.address(Some(value), seq, Some(args[1])),
        );
        let counters = address.terms.iter().filter(|term| matches!(term.rule, Rule::Counter { .. })).count();
        let home = cfg.home(value);
        let is_certain = counters as u32 + 1 == cfg.depth(home) && always_runs(&body, &cfg, &reader.counted, home);
        let reach = Reach { class, column, writes: op.writes().is_some(), is_certain, address };
        if !reaches.contains(&reach) {
            reaches.push(reach);
        }
    }
    reaches
}

/// Whether `block` runs in each iteration of the loops around it, each of which runs to the end of its count.
fn always_runs(body: &Func, cfg: &Cfg, counted: &[Option<Counted>], mut block: Block) -> bool {
    while let Some(index) = cfg.innermost(block) {
        let nest = &cfg.loops[index];
        let counts = |counted: &Counted| counted.tests.len() == 1 && counted.decides_all_exits(body, nest);
        if !cfg.dominates(block, nest.latch()) || !counted[index].as_ref().is_some_and(counts) {
            return false;
        }
        block = nest.preheader();
    }
    true
}
