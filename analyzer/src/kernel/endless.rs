//! Marks the inner loops of a kernel whose length depends on data.
//!
//! Lanes, stages and wavefronts start an iteration before those ahead of it in the same chunk have ended. One of those
//! may leave the loop, and the later one, which the program would never have begun, may never end. So in such code,
//! these loops get a limited number of iterations for each chunk, and then fail.

use super::counted::Counted;
use super::extract::FAIL;
use crate::cfg::Cfg;
use crate::ir::{ExitData, Func, Op, Value};

/// The cause of the exit of such a loop's poll.
pub const MAY_BE_ENDLESS: u32 = 1;
/// A limit that is computed in more steps than this is taken to depend on data.
const DEPTH: u32 = 8;

pub fn mark(func: &mut Func) {
    let cfg = Cfg::new(func);
    let Some((own, inner)) = cfg.loops.split_first() else { return };
    let counted: Vec<_> = cfg.loops.iter().map(|nest| Counted::find(func, &cfg, nest)).collect();
    let counters = cfg.loops.iter().zip(&counted).flat_map(|(nest, counted)| {
        let params = &func.blocks[nest.header].params;
        counted.iter().flat_map(|counted| &counted.counters).map(|counter| params[counter.index])
    });
    let counters: Vec<_> = counters.collect();
    let is_given = |value: Value| !own.contains(cfg.home(value)) || counters.contains(&value);
    let exit = func.exits.push(ExitData { cause: MAY_BE_ENDLESS, ..FAIL });
    for (nest, counted) in inner.iter().zip(&counted[1..]) {
        if !counted.iter().flat_map(|counted| &counted.tests).any(|test| is_fixed(func, test.limit, &is_given, DEPTH)) {
            let polls = func.blocks[nest.header].insts.iter().filter(|&&value| matches!(func[value].op, Op::Poll(_)));
            polls.copied().collect::<Vec<_>>().into_iter().for_each(|poll| func.values[poll].op = Op::Poll(exit));
        }
    }
}

/// Whether it comes from the kernel's arguments, its counters and the lengths of sequences.
fn is_fixed(func: &Func, value: Value, is_given: &dyn Fn(Value) -> bool, depth: u32) -> bool {
    match func[value].op {
        _ if is_given(value) => true,
        Op::Len(_) => true,
        Op::Param | Op::Load(..) => false,
        _ => depth > 0 && func[value].args.iter().all(|&arg| is_fixed(func, arg, is_given, depth - 1)),
    }
}
