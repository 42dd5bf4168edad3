//! Lanes for a loop that changes nothing and ends when it finds something, as a trial division does.
//!
//! A wide loop tries many iterations at once, and only finds out how many can be skipped. The scalar loop does the rest.

use rustc_hash::FxHashSet;

use super::Given;
use super::body::Widener;
use crate::cfg::Cfg;
use crate::ir::{Binary, Block, Emit, End, Func, Op, Ty};
use crate::kernel::carried::Uses;
use crate::kernel::counted;

/// Gives the header of the wide loop too.
pub fn widen(func: &Func, header: Block, given: Given) -> Option<(Func, Block)> {
    let cfg = Cfg::new(func);
    let nest = cfg.loop_at(header).filter(|nest| nest.parent.is_some())?;
    let is_flat = nest.blocks.iter().all(|&block| cfg.depth(block) == nest.depth);
    let is_idle = nest.insts(func).all(|value| !func[value].op.has_effect() || func[value].op.exit().is_some());
    (is_flat && is_idle && !given.is_independent).then_some(())?;
    // A variable that is never read is set again by the last whole iteration, which is not skipped.
    let (uses, params, mut counters) = (Uses::new(func, nest), &func.blocks[header].params, Vec::new());
    for (index, &param) in params.iter().enumerate() {
        match counted::step(func, &cfg, nest, index) {
            Some(step) => counters.push((index, step.map_or_else(Some, |it| func.int_constant(it))?)),
            None => (uses.of(param).is_empty() && !uses.is_condition(param)).then_some(())?,
        }
    }

    let (mut wide, mut varying) = (func.clone(), FxHashSet::default());
    let mut w = Widener::new(func, &cfg, &mut wide, &mut varying, &[], given);
    let (trial, stop, first) = (w.at.func.new_block(), w.at.func.new_block(), func.jump_args(nest.preheader()));
    let [tried, passed] = [trial, stop].map(|block| w.at.func.new_param(block, Ty::Int, false));
    let after = |w: &mut Widener<'_>, index: usize, step: i64, count| {
        let distance = w.at.with_int(Binary::Mul, count, step);
        w.at.add(first[index], distance)
    };
    w.at.block = nest.preheader();
    let (zero, lanes) = (w.at.int(0), w.at.int(func.lanes.into()));
    w.at.end(End::Jump(trial, vec![zero]));

    w.at.block = trial;
    let lane = w.lane_numbers();
    for &(index, step) in &counters {
        let (base, step) = (after(&mut w, index, step, tried), w.at.int(step));
        w.define_counter(params[index], base, step, lane);
    }
    let all = w.at.lt(lane, lanes);
    let (going_on, emptied) = w.trial(nest, all)?;
    emptied.into_iter().for_each(|block| w.at.func.blocks[block].end = End::Jump(stop, vec![tried]));
    let ending = w.at.not(going_on);
    let ends = w.at.emit(Op::Any, &[ending], Ty::Bool);
    let (found, again) = w.at.branch(ends);
    w.at.block = again;
    let next = w.at.add(tried, lanes);
    w.at.end(End::Jump(trial, vec![next]));
    w.at.block = found;
    let before = w.at.emit(Op::Pick, &[lane, ending], Ty::Int);
    let whole = w.at.add(tried, before);
    w.at.end(End::Jump(stop, vec![whole]));

    w.at.block = stop;
    let all_but_one = w.at.with_int(Binary::Sub, passed, 1);
    let (skipped, mut start) = (w.at.max(all_but_one, zero), first.to_vec());
    counters.iter().for_each(|&(index, step)| start[index] = after(&mut w, index, step, skipped));
    w.at.end(End::Jump(header, start));
    Some((wide, trial))
}
