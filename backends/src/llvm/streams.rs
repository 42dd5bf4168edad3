//! Finds the streams that code should prefetch. Only speed rests on this.
//!
//! Lanes read and write under a mask, and some processors then stop fetching ahead by themselves: on a Zen 5, a
//! sweep of two arrays in main memory took 2.4 times as long. With AVX2 they use no mask, and on a Zen 3 a prefetch only costs.

use pyp_analyzer::cfg::{Cfg, Loop};
use pyp_analyzer::ir::{Binary, Func, Op, Value};
use rustc_hash::FxHashSet;

/// How many bytes ahead to fetch, and how many one prefetch brings.
pub const AHEAD: usize = 2048;
pub const LINE: usize = 64;
/// A band must not take lines that the one before it has yet to read.
pub const AHEAD_OF_A_BAND: usize = 512;
const FEWEST_ROWS: usize = 3;

/// One access for each run of memory that a loop with lanes walks along. Neighbours, as in a stencil, share one.
pub fn find(func: &Func, cfg: &Cfg) -> FxHashSet<Value> {
    let insts = |block| func.blocks[block].insts.iter().copied();
    let has_lanes = |&&block: &&_| {
        insts(block).any(|value| func[value].op == Op::Lane) && !insts(block).any(|it| func[it].op == Op::Vector)
    };
    let masked = cfg.order.iter().filter(has_lanes).filter(|_| super::vectors().is_avx512);
    let wide: FxHashSet<_> = masked.map(|&block| cfg.innermost(block)).collect();
    let (mut seen, mut streams) = (FxHashSet::default(), FxHashSet::default());
    for &block in cfg.order.iter().filter(|&&block| wide.contains(&cfg.innermost(block))) {
        for value in insts(block).filter(|&value| matches!(func[value].op, Op::ReadRun(_) | Op::WriteRun(_))) {
            let (base, mut terms) = (func[value].args[0], Vec::new());
            add_terms(func, func[value].args[1], 6, &mut terms);
            terms.sort_unstable();
            if func[base].op != Op::Context && seen.insert((base, terms)) {
                streams.insert(value);
            }
        }
    }
    streams.extend(cfg.loops.iter().filter_map(|nest| first_row(func, cfg, nest)));
    streams
}

/// The first store of a loop that stores to several rows at once, as a band of a wavefront does.
/// The band before has just read that row, perhaps on another core, which each store would have to wait for.
fn first_row(func: &Func, cfg: &Cfg, nest: &Loop) -> Option<Value> {
    let own = nest.blocks.iter().filter(|&&block| cfg.depth(block) == nest.depth && !func.blocks[block].cold);
    let is_store = |&value: &Value| matches!(func[value].op, Op::Write(_)) && !func[value].wide;
    let stores: Vec<_> = own.flat_map(|&block| func.blocks[block].insts.iter().copied()).filter(is_store).collect();
    (nest.depth > 2 && stores.len() >= FEWEST_ROWS).then(|| stores[0])
}

/// Adds the terms of a sum, without its constants.
fn add_terms(func: &Func, value: Value, depth: u32, terms: &mut Vec<Value>) {
    match (func[value].op, &func[value].args[..]) {
        (Op::Const(_), _) => {}
        (Op::Binary(Binary::Add), &[a, b]) if depth > 0 => {
            [a, b].into_iter().for_each(|term| add_terms(func, term, depth - 1, terms));
        }
        (Op::Binary(Binary::Sub), &[a, b]) if depth > 0 && func.constant(b).is_some() => {
            add_terms(func, a, depth - 1, terms);
        }
        _ => terms.push(value),
    }
}
