//! Replaces a loop that only counts, such as the search for a recursion's base case, by its last pass.
//!
//! A test that would leave compiled code becomes a guard before the loop, so its state must be from before the loop.

use crate::cfg::{Cfg, Loop};
use crate::ir::{Binary, Cursor, Emit, End, Exit, Func, Op, Ty, Value};
use crate::kernel::counted::{Counted, Test};

/// Below this, a count of trips is exact.
const MOST_TRIPS: i64 = 1 << 62;

pub fn run(func: &mut Func) {
    let cfg = Cfg::new(func);
    for nest in cfg.loops.iter().filter(|nest| cfg.is_reducible(nest)) {
        skip(func, &cfg, nest);
    }
}

fn skip(func: &mut Func, cfg: &Cfg, nest: &Loop) -> Option<()> {
    let is_from_before = |exit: Exit| func.exit_values(exit).iter().all(|&value| !nest.contains(cfg.home(value)));
    let Op::Poll(poll) = func[*func.blocks[nest.header].insts.first()?].op else { return None };
    let exit_of = |block| match func.blocks[block].end {
        End::Exit(exit) if func.blocks[block].insts.is_empty() && is_from_before(exit) => Some((block, exit)),
        _ => None,
    };
    let is_flat = nest.blocks.iter().all(|&block| cfg.depth(block) == nest.depth);
    (is_flat && is_from_before(poll)).then_some(())?;
    let exits: Vec<_> =
        nest.blocks.iter().flat_map(|&block| func.blocks[block].end.successors()).filter_map(exit_of).collect();

    let counted = Counted::find(func, cfg, nest).filter(|counted| counted.decides_all_exits(func, nest))?;
    let (params, first) = (func.blocks[nest.header].params.clone(), func.jump_args(nest.preheader()).to_vec());
    // A check of a subscript that a test has made already.
    let follows_from = |condition: Value, test: &Test| {
        let counter = test.counter.index;
        func[condition].op == Op::Binary(Binary::ULt)
            && func[condition].args[..] == [params[counter], test.limit]
            && (test.upward, test.inclusive) == (true, false)
            && func.int_constant(first[counter]).is_some_and(|start| start >= 0)
    };
    let is_idle = |value: Value| match func[value].op {
        Op::Poll(_) => true,
        Op::Guard(_) => counted.tests.iter().any(|test| follows_from(func[value].args[0], test)),
        op => !op.has_effect(),
    };
    let all_count = (0..params.len()).all(|index| counted.counter(index).is_some());
    (all_count && nest.insts(func).all(is_idle)).then_some(())?;

    let exit_of = |test: &Test| exits.iter().find(|(block, _)| *block == test.leave).map(|&(_, exit)| exit);
    let (failing, ending): (Vec<_>, Vec<_>) = counted.tests.iter().partition(|test| exit_of(test).is_some());
    let last = *ending.last()?;
    let mut at = Cursor::new(func, nest.preheader());
    let trips_by = |at: &mut Cursor<'_>, tests| Counted { counters: Vec::new(), tests }.trips(at, &first);
    let trips = trips_by(&mut at, ending);
    let is_exact = at.with_int(Binary::Lt, trips, MOST_TRIPS);
    for test in failing {
        let allowed = trips_by(&mut at, vec![test]);
        let passes = at.le(trips, allowed);
        at.emit(Op::Guard(exit_of(&test)?), &[passes], Ty::Unit);
    }
    at.emit(Op::Guard(poll), &[is_exact], Ty::Unit);
    for counter in &counted.counters {
        let distance = at.mul(trips, counter.step);
        let value = at.add(first[counter.index], distance);
        at.func.jump_args_mut(nest.preheader())[counter.index] = value;
    }
    // One of the tests now fails, so if those before the last do not, it does.
    let End::Branch(_, yes, no) = func.blocks[last.block].end else { unreachable!("a test is a branch") };
    let leaves = func.floating(Op::Const((last.leave == yes).into()), Ty::Bool);
    func.blocks[last.block].end = End::Branch(leaves, yes, no);
    func.blocks[nest.header].insts.remove(0);
    func.blocks[nest.header].source = None;
    Some(())
}
