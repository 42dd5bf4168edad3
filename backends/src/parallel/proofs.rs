//! Gets one kernel's proofs: decides how much they may cost, and sees that none is used after it has ceased to hold.
//!
//! An answer that looked into lists is kept while the graph has not written lists of their classes. The graph says so
//! by setting a flag, outside its inner loops. Between two runs of the graph, anything may have changed.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pyp_analyzer::cfg::Cfg;
use pyp_analyzer::dependence::{Independent, Method, Prover};
use pyp_analyzer::ir::{Block, Cursor, Emit, Func, Op, Storage, Ty};
use pyp_analyzer::kernel::Kernel;

use super::KernelStats;
use super::undo::Live;

/// The share of a loop's time so far that may go on solving and inspecting. Two threads win as much back.
const SHARE: f64 = 0.5;
/// Work that does not show a loop independent counts this many times.
const PENALTY: u64 = 16;
/// Without the cost model, the work that one proof may take, and the work for each iteration on top of that.
const FORCED: (u64, u64) = (1 << 28, 256);

pub struct Proofs {
    prover: Prover,
    /// Set by the graph. It is boxed so that its address stays the same.
    changed: Box<AtomicBool>,
    /// Work, in nanoseconds: what has been done, and how much must be allowed before it is worth trying again.
    spent: u64,
    wanted: u64,
}

impl Proofs {
    pub fn new(kernel: &Kernel) -> Self {
        Self { prover: Prover::new(kernel), changed: Box::default(), spent: 0, wanted: 0 }
    }

    /// `seen` is the seconds of work that the loop has had, if costs matter.
    pub fn prove(
        &mut self,
        kernel: &Kernel,
        args: &[u64],
        trips: u64,
        live: &Live,
        seen: Option<f64>,
        stats: &mut KernelStats,
    ) -> Independent {
        if self.changed.load(Relaxed) {
            self.changed.store(false, Relaxed);
            self.prover.forget();
        }
        if let Some(proof) = self.prover.recall(kernel, args, trips, live) {
            stats.recalled += 1;
            return proof;
        }
        let allowed = match seen {
            Some(seen) => {
                Some(((seen * SHARE * 1e9) as u64).saturating_sub(self.spent)).filter(|&it| it >= self.wanted)
            }
            None => Some(trips.saturating_mul(FORCED.1).clamp(FORCED.0, 64 * FORCED.0)),
        };
        let mut left = allowed.unwrap_or(0);
        let proof = self.prover.prove(kernel, args, trips, live, &mut left);
        let is_fruitless = proof.trips() < trips && !proof.is_hasty();
        if let Some(allowed) = allowed {
            self.spent =
                self.spent.saturating_add((allowed - left).saturating_mul(if is_fruitless { PENALTY } else { 1 }));
            self.wanted = match proof.is_hasty() {
                true => allowed.saturating_add(allowed / 2),
                // The next will need as much, and tries with less would all be wasted.
                false if is_fruitless => allowed - left,
                false => 0,
            };
        }
        stats.method = stats.method.max(proof.method());
        stats.inspections += u64::from(proof.method() == Method::Inspector);
        stats.note(proof.witness());
        proof
    }

    /// Drops all that is known of particular lists. It must follow each run of the graph, after which they are freed.
    pub fn forget(&mut self) {
        self.prover.forget();
        self.prover.shrink();
    }

    /// The sequences that must not be freed.
    pub fn references(&self) -> impl Iterator<Item = u64> {
        self.prover.references()
    }
}

/// The graph, made to set the flag of each of its kernels' `proofs`. Its code must not outlive them.
pub fn telling_changes<'a>(graph: &'a Func, proofs: impl Iterator<Item = &'a Proofs>) -> Cow<'a, Func> {
    let (cfg, mut telling) = (LazyCell::new(|| Cfg::new(graph)), Cow::Borrowed(graph));
    for (proofs, id) in proofs.zip(0..).filter(|(proofs, _)| proofs.prover.reads_lists()) {
        for block in changing_blocks(graph, &cfg, id, &proofs.prover) {
            let mut at = Cursor::new(telling.to_mut(), block);
            let args = [at.int(proofs.changed.as_ptr() as i64), at.int(0), at.bool(true)];
            at.emit(Op::Write(Storage::Bool), &args, Ty::Unit);
        }
    }
    telling
}

/// Blocks, one of which ends between any two offers to kernel `id` that have a change to its lists between them.
fn changing_blocks(graph: &Func, cfg: &Cfg, id: u32, prover: &Prover) -> Vec<Block> {
    let ops = |block: Block| graph.blocks[block].insts.iter().map(|&value| graph[value].op);
    let has_change = |&block: &Block| ops(block).any(|op| prover.is_upset_by(op));
    // A kernel changes nothing that its loop in the graph would not.
    let offers_change = |block: Block| {
        ops(block).any(|op| matches!(op, Op::Kernel(_)))
            && cfg.innermost(block).is_none_or(|it| cfg.loops[it].blocks.iter().any(has_change))
    };
    let offer = cfg.order.iter().copied().find(|&block| ops(block).any(|op| op == Op::Kernel(id)));
    let mut blocks = Vec::new();
    for &block in cfg.order.iter().filter(|&block| has_change(block) || offers_change(*block)) {
        let around = std::iter::successors(cfg.innermost(block), |&inner| cfg.loops[inner].parent);
        match around.take_while(|&it| offer.is_none_or(|offer| !cfg.loops[it].contains(offer))).last() {
            Some(outermost) => blocks.extend(&cfg.loops[outermost].entries),
            None => blocks.push(block),
        }
    }
    blocks.sort_unstable();
    blocks.dedup();
    blocks
}
