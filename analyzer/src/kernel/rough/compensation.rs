//! Takes out what `sum` adds up to correct its roundings, where the terms could be rough.
//!
//! A program may spell out the same steps for ends of its own. So the correction must go only into the sum that it is of.

use rustc_hash::FxHashMap;

use super::is_source;
use crate::cfg::Cfg;
use crate::ir::{Binary, End, Func, Op, Value};
use crate::kernel::carried::Uses;
use crate::passes::tidy;

/// `sum = total + term`, and `corrected = so_far + what that lost`.
#[derive(Clone, Copy)]
struct Step {
    total: Value,
    term: Value,
    sum: Value,
    so_far: Value,
}

/// Gives the terms.
pub fn drop(func: &mut Func) -> Vec<Value> {
    let insts = func.blocks.values().flat_map(|block| &block.insts);
    let steps: FxHashMap<_, _> = insts.filter_map(|&value| Some((value, step(func, value)?))).collect();
    let cfg = Cfg::new(func);
    let Some(nest) = cfg.loops.first().filter(|_| !steps.is_empty()) else { return Vec::new() };
    let uses = Uses::new(func, nest);
    let is_private = |&corrected: &Value| {
        let chain = uses
            .closure(corrected, |_, user| matches!(func[user].op, Op::Param | Op::Select) || steps.contains_key(&user));
        let is_harmless = |member: Value, user: Value| match (func[user].op, &func[user].args[..]) {
            _ if chain.contains(&user) => true,
            (Op::Binary(Binary::FSub), [a, b]) => a == b,
            (Op::Binary(Binary::FAdd), &[sum, _]) => {
                belong_together(func, &cfg, &steps, (sum, member), &mut Vec::new())
            }
            _ => false,
        };
        let returns = |end: &End| matches!(end, End::Return(all) if all.iter().any(|it| chain.contains(it)));
        chain
            .iter()
            .all(|&member| nest.contains(cfg.home(member)) && uses.of(member).iter().all(|&it| is_harmless(member, it)))
            && !chain.iter().any(|it| func.blocks[nest.header].params.contains(it))
            && !func.blocks.values().any(|block| returns(&block.end))
    };
    if !steps.keys().all(is_private) {
        return Vec::new();
    }
    func.replace_uses(&steps.iter().map(|(&corrected, step)| (corrected, step.so_far)).collect());
    tidy(func);
    steps.values().map(|step| step.term).collect()
}

fn step(func: &Func, corrected: Value) -> Option<Step> {
    let operands =
        |value: Value, op: Binary| (func[value].op == Op::Binary(op)).then(|| [0, 1].map(|it| func[value].args[it]));
    let choices = |value: Value| (func[value].op == Op::Select).then(|| &func[value].args[..]);
    let [so_far, lost] = operands(corrected, Binary::FAdd)?;
    let [difference, small] = operands(lost, Binary::FAdd)?;
    let [large, sum] = operands(difference, Binary::FSub)?;
    let ([total, term], large, small) = (operands(sum, Binary::FAdd)?, choices(large)?, choices(small)?);
    let is_it = large[0] == small[0] && large[1..] == [total, term] && small[1..] == [term, total];
    (is_it && is_source(func, term)).then_some(Step { total, term, sum, so_far })
}

/// Whether the second is always the correction of the first, or has no step behind it.
fn belong_together(
    func: &Func,
    cfg: &Cfg,
    steps: &FxHashMap<Value, Step>,
    pair @ (sum, correction): (Value, Value),
    assumed: &mut Vec<(Value, Value)>,
) -> bool {
    if assumed.contains(&pair) || func.constant(correction).is_some() {
        return true;
    }
    assumed.push(pair);
    let earlier: Vec<_> = match (func[sum].op, func[correction].op, steps.get(&correction)) {
        (.., Some(step)) if step.sum == sum => vec![(step.total, step.so_far)],
        (Op::Param, Op::Param, _) if cfg.home(sum) == cfg.home(correction) => {
            cfg.sources(func, sum).zip(cfg.sources(func, correction)).collect()
        }
        (Op::Select, Op::Select, _) if func[sum].args[0] == func[correction].args[0] => {
            (1..3).map(|arm| (func[sum].args[arm], func[correction].args[arm])).collect()
        }
        _ => return false,
    };
    earlier.into_iter().all(|pair| belong_together(func, cfg, steps, pair, assumed))
}
