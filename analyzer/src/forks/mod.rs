//! Finds the helpers whose calls may overlap, and what a call that is made ahead of its turn must take copies of.
//!
//! In `f(a) + f(b)` the second call's arguments need nothing from the first. In `f(m - 1, f(m, n - 1))` they do.
//! That half of the plan is only advice, since the runtime checks each call that it made early against the real one.
//! The other half, in [`kinds`], is relied on.

mod kinds;
mod private;

use std::collections::{BTreeSet, VecDeque};

use cranelift_entity::{EntitySet, SecondaryMap};
pub use kinds::{Kind, Kinds, Sharing};

use crate::cfg::Cfg;
use crate::helpers::{Helper, reach};
use crate::ir::{Block, Func, Op, SeqOp, Ty, Value};
use crate::skeleton::Skeleton;

/// The most words that a call and the values around it may take up.
pub const MOST_WORDS: usize = 256;

pub struct Plan {
    /// One for each helper.
    pub forks: Vec<Result<Fork, Hindrance>>,
    /// For each helper: itself, and all that it may invoke.
    pub reaches: Vec<BTreeSet<usize>>,
    pub kinds: Kinds,
}

pub struct Fork {
    pub skeleton: Skeleton,
    pub sites: Vec<Site>,
    /// How many edges lie between a block and the nearest call.
    pub distances: SecondaryMap<Block, Option<u32>>,
}

/// An invocation in a helper.
pub struct Site {
    pub value: Value,
    pub block: Block,
    pub index: usize,
    pub helper: usize,
    /// What has been computed by then, and may be needed on the way to a later call.
    pub known: Vec<Value>,
}

/// Why a helper's calls stay in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Hindrance {
    #[error("it makes none that is not inlined")]
    Leaf,
    #[error("each call makes at most one more")]
    Linear,
    #[error("each call needs what the one before it returned or assigned")]
    Dependent,
    #[error("too many values are live across its calls")]
    Crowded,
    #[error("it works on text, dicts, sets or deques, sorts by a key, or both makes instances and changes things")]
    Opaque,
}

pub fn plan(helpers: &[Helper]) -> Plan {
    let cfgs: Vec<_> = helpers.iter().map(|helper| Cfg::new(&helper.body)).collect();
    let kinds = Kinds::find(helpers, &cfgs);
    let reaches: Vec<_> = (0..helpers.len()).map(|index| reach(helpers, index)).collect();
    let forks = helpers.iter().zip(&cfgs).zip(&reaches).map(|((helper, cfg), reach)| {
        let changed = reach.iter().flat_map(|&callee| helpers[callee].changes());
        let fork = fork(helper, cfg, &changed.filter_map(|class| kinds.classes.get(&class).copied()).collect())?;
        // A task's copy of a sequence is checked by the marks on its elements, which these routines do not leave.
        let changes = reach.iter().any(|&it| helpers[it].changes().next().is_some());
        let is_opaque = |op| match op {
            Op::Seq(SeqOp::Record, _) => changes,
            _ => matches!(op, Op::Seq(SeqOp::Table(_) | SeqOp::Text(_) | SeqOp::Long(_) | SeqOp::Order, _)),
        };
        if reach.iter().any(|&it| helpers[it].ops().any(is_opaque)) { Err(Hindrance::Opaque) } else { Ok(fork) }
    });
    Plan { forks: forks.collect(), reaches, kinds }
}

impl Plan {
    pub fn forks(&self) -> bool {
        self.forks.iter().any(Result::is_ok)
    }
}

/// `sharings` are those of the sequences that its calls change.
fn fork(helper: &Helper, cfg: &Cfg, sharings: &BTreeSet<Sharing>) -> Result<Fork, Hindrance> {
    let (func, mut sites) = (&helper.body, Vec::new());
    for &block in &cfg.order {
        for (index, &value) in func.blocks[block].insts.iter().enumerate() {
            if let Op::Invoke(callee) = func[value].op {
                sites.push(Site { value, block, index, helper: callee.helper.into(), known: Vec::new() });
            }
        }
    }
    let distances = distances(cfg, &sites);
    let mut hindrance = Some(if sites.is_empty() { Hindrance::Leaf } else { Hindrance::Linear });
    for site in &mut sites {
        let ahead = ahead_of(func, site, &distances);
        let (next, waiting) = (next_calls(func, site), dependents(func, cfg, site.value));
        if next.iter().any(|&call| func[call].args.iter().any(|&arg| waiting.contains(arg))) {
            hindrance = hindrance.and(Some(Hindrance::Dependent));
        } else if !next.is_empty() {
            hindrance = None;
        }
        site.known = known(func, cfg, site, &ahead);
        if site.known.len() + func[site.value].args.len() >= MOST_WORDS {
            return Err(Hindrance::Crowded);
        }
    }
    let skeleton = if helper.is_stretch { Skeleton::IndependentCalls } else { skeleton(func, cfg, &sites, sharings) };
    hindrance.map_or(Ok(Fork { skeleton, sites, distances }), Err)
}

fn distances(cfg: &Cfg, sites: &[Site]) -> SecondaryMap<Block, Option<u32>> {
    let mut distances = SecondaryMap::<_, Option<u32>>::new();
    let mut pending: VecDeque<_> = sites.iter().map(|site| (site.block, 0)).collect();
    while let Some((block, distance)) = pending.pop_front() {
        if distances[block].is_none() {
            distances[block] = Some(distance);
            pending.extend(cfg.preds[block].iter().map(|&pred| (pred, distance + 1)));
        }
    }
    distances
}

/// The calls that may come straight after the one at `site`.
fn next_calls(func: &Func, site: &Site) -> Vec<Value> {
    let (mut next, mut pending, mut seen) = (Vec::new(), vec![(site.block, site.index + 1)], EntitySet::new());
    while let Some((block, start)) = pending.pop() {
        let data = &func.blocks[block];
        match data.insts[start..].iter().find(|&&value| matches!(func[value].op, Op::Invoke(_))) {
            Some(&call) => next.push(call),
            None => pending.extend(data.end.successors().into_iter().filter(|&to| seen.insert(to)).map(|to| (to, 0))),
        }
    }
    next
}

/// The code between a call and those that may follow it.
struct Ahead {
    insts: Vec<Value>,
    /// The operands of its jumps and branches.
    passed: Vec<Value>,
}

fn ahead_of(func: &Func, site: &Site, distances: &SecondaryMap<Block, Option<u32>>) -> Ahead {
    let own = &func.blocks[site.block];
    let mut ahead = Ahead { insts: own.insts[site.index + 1..].to_vec(), passed: own.end.values().to_vec() };
    let (mut pending, mut seen) = (own.end.successors().to_vec(), EntitySet::new());
    while let Some(block) = pending.pop() {
        if distances[block].is_some() && seen.insert(block) {
            ahead.insts.extend(&func.blocks[block].insts);
            ahead.passed.extend(func.blocks[block].end.values());
            pending.extend(func.blocks[block].end.successors());
        }
    }
    ahead
}

/// A column is left out for its sequence, which is all that the runtime needs.
fn known(func: &Func, cfg: &Cfg, site: &Site, ahead: &Ahead) -> Vec<Value> {
    let is_there = |&value: &Value| match func[value].op {
        op if op.is_floating() => matches!(op, Op::Argument(_)),
        _ if cfg.home(value) == site.block => !func.blocks[site.block].insts[site.index..].contains(&value),
        _ => cfg.dominates(cfg.home(value), site.block),
    };
    let used = ahead.insts.iter().flat_map(|&value| &func[value].args).chain(&ahead.passed);
    let mut known: Vec<_> = used.map(|&value| sequence_of(func, value)).filter(is_there).collect();
    known.sort_unstable();
    known.dedup();
    known
}

/// The sequence of a column. Any other value is itself.
pub fn sequence_of(func: &Func, value: Value) -> Value {
    if matches!(func[value].op, Op::Column(..)) { func[value].args[0] } else { value }
}

/// The values that are computed from what `call` gives.
fn dependents(func: &Func, cfg: &Cfg, call: Value) -> EntitySet<Value> {
    let (mut found, mut changed) = (EntitySet::new(), true);
    found.insert(call);
    while std::mem::take(&mut changed) {
        for data in cfg.order.iter().map(|&block| &func.blocks[block]) {
            for &value in data.params.iter().chain(&data.insts) {
                let depends = match func[value].op {
                    Op::Param => cfg.sources(func, value).any(|source| found.contains(source)),
                    _ => func[value].args.iter().any(|&arg| found.contains(arg)),
                };
                changed |= depends && found.insert(value);
            }
        }
    }
    found
}

fn skeleton(func: &Func, cfg: &Cfg, sites: &[Site], sharings: &BTreeSet<Sharing>) -> Skeleton {
    let has = |sharing| sharings.contains(&sharing);
    let stores_in_loop =
        cfg.loops.iter().flat_map(|nest| nest.insts(func)).any(|it| matches!(func[it].op, Op::Store(..)));
    let calls_in_loop = sites.iter().any(|site| cfg.depth(site.block) > 0);
    let is_new = |&arg: &Value| func[arg].ty == Ty::Ref && func[arg].op.allocates();
    if has(Sharing::Marked) && stores_in_loop && !calls_in_loop {
        Skeleton::InPlace
    } else if has(Sharing::Marked) || has(Sharing::Whole) {
        Skeleton::Backtracking
    } else if !calls_in_loop && sites.iter().any(|site| func[site.value].args.iter().any(is_new)) {
        Skeleton::DivideAndConquer
    } else {
        Skeleton::TreeRecursion
    }
}
