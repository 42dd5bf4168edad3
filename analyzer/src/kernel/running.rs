//! Makes a counter of an index that runs on through a nest, as `k` does in `for i: for j: a[k] = ...; k += 1`.
//!
//! If the inner loop always has the same number of iterations, the outer one adds a fixed amount to `k`. The graph is
//! made to say so, and computes the same values as before.

use super::counted::Counted;
use crate::cfg::{Cfg, Loop};
use crate::ir::{Cursor, Emit, Func, Value};

pub fn run(func: &mut Func) {
    let mut cfg = Cfg::new(func);
    // Inner loops first, so that what one yields can count for the next. No block is added.
    for index in (0..cfg.loops.len()).rev() {
        if cfg.loops[index].parent.is_some() && sum_up(func, &cfg, &cfg.loops[index]).is_some() {
            cfg = Cfg::new(func);
        }
    }
}

/// `None` if nothing changed.
fn sum_up(func: &mut Func, cfg: &Cfg, inner: &Loop) -> Option<()> {
    let outer = &cfg.loops[inner.parent?];
    let counted = Counted::find(func, cfg, inner).filter(|counted| counted.decides_all_exits(func, inner))?;
    let first = func.jump_args(inner.preheader()).to_vec();
    let mut changed = None;
    for counter in &counted.counters {
        let (start, last) = (func.plain(first[counter.index]), func.blocks[inner.header].params[counter.index]);
        let Some(index) = func.blocks[outer.header].params.iter().position(|&param| param == start) else { continue };
        let bounds = counted.tests.iter().flat_map(|test| [first[test.counter.index], test.limit]);
        let operands: Vec<Value> = bounds.chain([counter.step]).collect();
        let is_fixed_in = |nest: &&Loop| operands.iter().all(|&operand| !nest.contains(cfg.home(operand)));
        let around = std::iter::successors(Some(outer), |nest| Some(&cfg.loops[nest.parent?]));
        if func.plain(func.jump_args(outer.latch())[index]) == last
            && let Some(outermost) = around.take_while(is_fixed_in).last()
        {
            let mut at = Cursor::new(func, outermost.preheader());
            let trips = counted.trips(&mut at, &first);
            let amount = at.mul(trips, counter.step);
            at.block = outer.latch();
            let next = at.add(start, amount);
            func.jump_args_mut(outer.latch())[index] = next;
            changed = Some(());
        }
    }
    changed
}
