//! Finds the chain of operations through which an iteration waits for an earlier one, and weighs it.
//!
//! If a chain holds a quarter of each iteration's work, no schedule runs the loop more than four times as fast. Only
//! reports use this. Its weights are the cost model's, with a guess for inner trip counts, so they are estimates.

use rustc_hash::FxHashMap;

use crate::cfg::{Cfg, Loop};
use crate::cost;
use crate::ir::{Binary, Block, End, Func, Op, Unary, Value};
use crate::kernel::carried::{Role, Uses};
use crate::kernel::counted;

/// A variable that an iteration takes from the one before.
pub struct Recurrence {
    pub param: Value,
    /// The first operation that uses it, and the last that computes its next value.
    pub used: Option<Value>,
    pub computed: Option<Value>,
    /// Every iteration computes it anew.
    pub always: bool,
    /// The part of an iteration's work that lies between one value and the next, if the next depends on the last.
    pub share: Option<f64>,
}

/// The variable that is most to blame for keeping a loop in order, among those whose positions are `suspected`.
pub fn recurrence(func: &Func, cfg: &Cfg, nest: &Loop, suspected: impl Fn(usize) -> bool) -> Option<Recurrence> {
    let uses = Uses::new(func, nest);
    let passes_on = |value: Value| matches!(func[value].op, Op::Param | Op::Select);
    let describe = |(index, &param): (usize, &Value)| {
        if !suspected(index) || counted::step(func, cfg, nest, index).is_some() {
            return None;
        }
        let Role::Carried = Role::of(func, cfg, nest, &uses, param) else { return None };
        let next = func.jump_args(nest.latch())[index];
        let (copies, sources) = (uses.closure(param, |_, user| passes_on(user)), sources(func, cfg, nest, next));
        let recurrence = Recurrence {
            param,
            used: copies.iter().flat_map(|&copy| uses.of(copy)).copied().filter(|&user| !passes_on(user)).min(),
            computed: sources.iter().copied().filter(|&it| !passes_on(it) && nest.contains(cfg.home(it))).max(),
            always: !sources.contains(&param),
            share: share(func, cfg, nest, param, next).filter(|&share| share > 0.0),
        };
        // A float sum could have been folded in order, so it is blamed last.
        let is_sum = uses.closure(param, |_, _| true).into_iter().all(|value| {
            let adds = matches!(func[value].op, Op::Binary(Binary::FAdd | Binary::FSub) | Op::Unary(Unary::Single));
            adds || passes_on(value) || func[value].op == Op::Unary(Unary::IsFinite) || func[value].op.exit().is_some()
        });
        Some((!is_sum, recurrence))
    };
    let rank = |(matters, it): &(bool, Recurrence)| (*matters, it.share.unwrap_or(0.0).to_bits());
    func.blocks[nest.header].params.iter().enumerate().filter_map(describe).max_by_key(rank).map(|(_, it)| it)
}

/// The part of an iteration's work that lies on the longest chain from one value to another, if there is a chain.
pub fn share(func: &Func, cfg: &Cfg, nest: &Loop, from: Value, to: Value) -> Option<f64> {
    let weight =
        |value: Value| latency(func[value].op) * cost::repeats(cfg.depth(cfg.home(value)).saturating_sub(nest.depth));
    let mut lengths: FxHashMap<Value, f64> = [(from, weight(from))].into_iter().collect();
    // What leaves an inner loop is a parameter of its header. So the deepest bodies are settled first, and only once.
    let deepest = nest.blocks.iter().map(|&block| cfg.depth(block)).max()?;
    for depth in (nest.depth..=deepest).rev() {
        for &block in &nest.blocks {
            let data = &func.blocks[block];
            let params = data.params.iter().filter(|_| block != nest.header && cfg.depth(block) <= depth + 1);
            for &value in params.chain(data.insts.iter().filter(|_| cfg.depth(block) <= depth)) {
                let operands = match func[value].op {
                    Op::Param => cfg.sources(func, value).chain(choice(func, cfg, block)).collect(),
                    _ => func[value].args.to_vec(),
                };
                let longest = operands.iter().filter_map(|operand| lengths.get(operand).copied()).reduce(f64::max);
                lengths.extend(longest.filter(|_| value != from).map(|length| (value, length + weight(value))));
            }
        }
    }
    Some((lengths.get(&to)? / cost::iteration(func, cfg, nest)).min(1.0))
}

/// Roughly the cycles from an operation's operands to its result.
fn latency(op: Op) -> f64 {
    match op {
        Op::Param | Op::Guard(_) | Op::Within(..) | Op::Below => 0.0,
        Op::Binary(Binary::FDiv) | Op::Unary(Unary::Sqrt) => 14.0,
        Op::Binary(op) if op.takes_floats() => 4.0,
        Op::Load(..) | Op::Fma | Op::Binary(Binary::Mul) | Op::Checked(Binary::Mul, _) => 4.0,
        _ => cost::cycles(op).max(1.0),
    }
}

/// The condition that decides which way `block` is reached.
fn choice(func: &Func, cfg: &Cfg, block: Block) -> Option<Value> {
    match func.blocks[cfg.dominator(block)].end {
        End::Branch(condition, ..) => Some(condition),
        _ => None,
    }
}

/// `value`, and all that may be passed on as it within one iteration.
fn sources(func: &Func, cfg: &Cfg, nest: &Loop, value: Value) -> Vec<Value> {
    let (mut found, mut pending) = (Vec::new(), vec![value]);
    while let Some(value) = pending.pop() {
        if found.contains(&value) {
            continue;
        }
        found.push(value);
        match func[value].op {
            Op::Select => pending.extend(&func[value].args[1..]),
            Op::Param if nest.blocks[1..].contains(&cfg.home(value)) => pending.extend(cfg.sources(func, value)),
            _ => {}
        }
    }
    found
}
