//! Keeps a graph from seeing memory that is out of date, and from acting on launches that may yet prove to have failed.
//!
//! Launches only change the device's copies. Until those come back, the graph has changed nothing but its own values,
//! so it can go back to the loop header where it made the first, and start again from memory that is intact.
//! A barrier goes before all that would spoil that. It tests [`Context::held`], and mostly finds nothing to do.

use std::mem::offset_of;
use std::ops::{BitOr, Range};

use pyp_analyzer::cfg::Cfg;
use pyp_analyzer::ir::{Binary, Block, Class, Cursor, Emit, End, Exit, ExitData, Func, Op, SeqOp, Storage, Ty};
use pyp_analyzer::kernel::{Commit, Kernel};

use crate::context::Context;
use crate::program;

/// What some code needs of memory, or what the device stands in the way of. Classes may share a bit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Needs(pub u64);

const CLASS_BITS: u32 = 30;

impl Needs {
    pub const NOTHING: Needs = Needs(0);
    pub const ALL: Needs = Needs(u64::MAX);
    pub const READS: Needs = Needs((1 << CLASS_BITS) - 1);
    pub const WRITES: Needs = Needs(Self::READS.0 << CLASS_BITS);
    /// To know that the launches so far have succeeded.
    pub const CERTAINTY: Needs = Needs(1 << 60);
    /// Only to stop if one is known to have failed.
    const NO_FAILURE: Needs = Needs(1 << 61);

    pub fn read(class: Class) -> Needs {
        Needs(1 << (class.as_u32() % CLASS_BITS))
    }

    pub fn write(class: Class) -> Needs {
        Needs(Self::read(class).0 << CLASS_BITS)
    }

    pub fn meets(self, other: Needs) -> bool {
        self.0 & other.0 != 0
    }

    /// Those of running a kernel on the CPU.
    pub fn of_kernel(kernel: &Kernel) -> Needs {
        Needs::of_blocks(&kernel.body, kernel.body.blocks.keys()) | Needs::of_commits(kernel) | Needs::CERTAINTY
    }

    /// Those of committing its logs.
    pub fn of_commits(kernel: &Kernel) -> Needs {
        kernel.logs.iter().fold(Needs::NOTHING, |needs, log| match &log.commit {
            Commit::Fold { func, .. } => needs | Needs::of_blocks(func, func.blocks.keys()),
            _ => needs | Needs::write(log.class),
        })
    }

    fn of_blocks(func: &Func, blocks: impl IntoIterator<Item = Block>) -> Needs {
        let insts = blocks.into_iter().flat_map(|block| &func.blocks[block].insts);
        insts.fold(Needs::NOTHING, |needs, &value| needs | Needs::of(func[value].op))
    }

    /// An operation that is not known to be harmless needs everything.
    fn of(op: Op) -> Needs {
        match op {
            Op::Load(class, _) => Needs::read(class),
            Op::Store(class, _) | Op::Append(class) | Op::Truncate(class) => Needs::write(class),
            Op::Seq(SeqOp::Splice | SeqOp::Reverse | SeqOp::Sort, class) => Needs::write(class),
            Op::Seq(SeqOp::Slice | SeqOp::Repeat | SeqOp::Concat | SeqOp::Compare, class) => Needs::read(class),
            Op::Seq(SeqOp::New | SeqOp::Zeros | SeqOp::Record, _)
            | Op::Len(_)
            | Op::Column(..)
            | Op::Within(..)
            | Op::Below => Needs::NOTHING,
            // The first two see to their own needs.
            Op::Kernel(_) | Op::Collect(_) | Op::KernelThreshold(_) | Op::Output(_) | Op::Patch(_) => Needs::NOTHING,
            _ if op.is_pure() || op.exit().is_some() => Needs::NOTHING,
            _ => Needs::ALL,
        }
    }
}

impl BitOr for Needs {
    type Output = Needs;

    fn bitor(self, other: Needs) -> Needs {
        Needs(self.0 | other.0)
    }
}

/// How a graph can be made to seem as if it had left just before an offer.
#[derive(Clone)]
pub struct WayBack {
    pub exit: Exit,
    /// Where the offer's words have the values of that exit's state.
    pub words: Range<usize>,
}

/// Adds the barriers. Gives the way back to each kernel's offer, where it `may_launch` and there is one.
pub fn add(graph: &mut Func, may_launch: &[bool]) -> Vec<Option<WayBack>> {
    let cfg = Cfg::new(graph);
    let (mut ways, mut offers, mut launching) = (vec![None; may_launch.len()], Vec::new(), Vec::new());
    for &block in &cfg.order {
        for value in graph.blocks[block].insts.clone() {
            let Op::Kernel(id) = graph[value].op else { continue };
            offers.push(block);
            launching.extend(may_launch[id as usize].then_some(block));
            let first = cfg.innermost(block).and_then(|it| graph.blocks[cfg.loops[it].header].insts.first());
            if let (true, Some(Op::Poll(exit))) = (may_launch[id as usize], first.map(|&it| graph[it].op)) {
                let (state, start) = (graph.exit_values(exit).to_vec(), graph[value].args.len());
                ways[id as usize] = Some(WayBack { exit, words: start..start + state.len() });
                graph.values[value].args.extend(state);
            }
        }
    }

    // Nothing goes to the device in a loop with no launch, so one barrier before it is enough. It may also be a loop
    // that never ends, and that a failure would have kept the program from.
    let is_quiet = |index: usize| !launching.iter().any(|&block| cfg.loops[index].contains(block));
    let mut at_ends: Vec<_> = offers.into_iter().map(|block| (block, Needs::NO_FAILURE)).collect();
    for (index, nest) in cfg.loops.iter().enumerate() {
        if is_quiet(index) && !nest.parent.is_some_and(is_quiet) {
            let needs = Needs::of_blocks(graph, nest.blocks.iter().copied()) | Needs::CERTAINTY;
            at_ends.extend(nest.entries.iter().map(|&entry| (entry, needs)));
        }
    }
    let others = cfg.order.iter().filter(|&&block| !cfg.innermost(block).is_some_and(is_quiet));
    let inside: Vec<_> = others.map(|&block| (block, Needs::of_blocks(graph, [block]))).collect();

    let failure = graph.exits.push(ExitData { state: None, cause: 0, hoisted: false });
    for (block, needs) in at_ends {
        insert(graph, block, graph.blocks[block].insts.len(), needs, failure);
    }
    for (block, needs) in inside.into_iter().filter(|&(_, needs)| needs != Needs::NOTHING) {
        let first = graph.blocks[block].insts.iter().position(|&value| Needs::of(graph[value].op) != Needs::NOTHING);
        insert(graph, block, first.expect("something had needs"), needs, failure);
    }
    ways
}

/// Puts a barrier before the instruction at `index`.
fn insert(graph: &mut Func, block: Block, index: usize, needs: Needs, failure: Exit) {
    let rest = graph.split_block(block, index);
    let mut at = Cursor::new(graph, block);
    let (context, word) = (at.func.floating(Op::Context, Ty::Int), at.int((offset_of!(Context, held) / 8) as i64));
    let (held, needs) = (at.emit(Op::Read(Storage::I64), &[context, word], Ty::Int), at.int(needs.0.cast_signed()));
    let obstacles = at.and(held, needs);
    let is_clear = at.with_int(Binary::Eq, obstacles, 0);
    let (clear, blocked) = at.branch(is_clear);
    at.func.blocks[clear].end = End::Jump(rest, Vec::new());
    (at.block, at.func.blocks[blocked].cold) = (blocked, true);
    let status = at.emit(Op::Call(program::call_barrier as *const () as usize), &[context, needs], Ty::Int);
    let is_sound = at.with_int(Binary::Eq, status, 0);
    at.emit(Op::Guard(failure), &[is_sound], Ty::Unit);
    at.end(End::Jump(rest, Vec::new()));
}
