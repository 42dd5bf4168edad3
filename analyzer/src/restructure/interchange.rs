//! Moves a nest's inner loop outside, in as many *parts* as there are threads, where only that loop is independent.
//!
//! Each part runs all the rows, and the same stretch of steps in each. So a row is still walked along its memory, a
//! thread keeps to its own columns, and none waits for another:
//!
//! ```text
//!          part 0    part 1
//! row 0   # # # # | # # # #
//! row 1   # # # # | # # >
//! row 2   # # >   |
//! ```
//!
//! Every part repeats what lies around the inner loop. The last gives the kernel's variables. The run-time stage must
//! show that [accesses meet only in one column](crate::dependence::keeps_to_columns).

use super::copy::{Copier, Plain, levels};
use crate::cfg::Cfg;
use crate::ir::{Binary, Cursor, Emit, End, Func, Math, Op, Storage, Ty, Value};
use crate::kernel::Kernel;
use crate::kernel::carried::Uses;
use crate::lanes::Loops;
use crate::passes::tidy;

/// Parts start at multiples of this, so that each has whole vectors.
const ALIGNMENT: i64 = 16;

/// Whether the kernel has the form for it.
pub fn fits(kernel: &Kernel) -> bool {
    let mut func = kernel.body.clone();
    let cfg = Cfg::new(&func);
    let Some((outer, inner)) = levels(&mut func, &cfg).filter(|_| cfg.loops.len() == 2) else { return false };
    let is_fixed = |value: Value| !outer.nest.contains(cfg.home(value));
    let first = func.jump_args(inner.nest.preheader())[inner.test.counter.index];
    // It makes no list, and calls nothing that might not end.
    let is_simple = |value: Value| match func[value].op {
        Op::Load(..) | Op::Store(..) | Op::Len(_) | Op::Column(..) | Op::Within(..) | Op::Below => true,
        // Each part would give its own identity to a NaN that they share.
        Op::Math(Math::Identify) | Op::Patch(Math::Identify) => inner.nest.contains(cfg.home(value)),
        op => op.is_pure() || op.exit().is_some(),
    };
    is_fixed(first)
        && is_fixed(inner.test.limit)
        && kernel.gathers_nothing()
        && func.blocks.values().flat_map(|block| block.insts.iter().copied()).all(is_simple)
        && leaves_only_last_values(&func, &cfg, &outer, &inner)
}

/// `part` is the word of the context that holds the part's number, and the next holds how many there are.
pub fn build(kernel: &Kernel, part: usize) -> Option<Loops> {
    let mut body = kernel.body.clone();
    let cfg = Cfg::new(&body);
    let (outer, inner) = levels(&mut body, &cfg)?;
    let (old, nest) = (body.clone(), inner.nest);
    let mut first = old.jump_args(nest.preheader()).to_vec();

    let mut at = Cursor::new(&mut body, outer.nest.preheader());
    let [number, parts] = [part, part + 1].map(|word| {
        let args = [at.func.floating(Op::Context, Ty::Int), at.int(word as i64)];
        at.emit(Op::Read(Storage::I64), &args, Ty::Int)
    });
    let steps = inner.trips(&mut at, &Copier::new(&old), &first);
    let (share, next) = (at.binary(Binary::UDiv, steps, parts), at.with_int(Binary::Add, number, 1));
    let [start, end] = [number, next].map(|number| {
        let before = at.mul(share, number);
        at.with_int(Binary::And, before, -ALIGNMENT)
    });
    // So the last part has the last step, if there is any.
    let is_last = at.eq(next, parts);
    let end = at.select(is_last, steps, end);

    at.block = nest.preheader();
    for (first, &step) in first.iter_mut().zip(&inner.steps) {
        if let Some(step) = step {
            let distance = at.mul(start, step);
            *first = at.add(*first, distance);
        }
    }
    let step = at.func.new_param(nest.header, Ty::Int, false);
    *at.func.jump_args_mut(nest.preheader()) = first.into_iter().chain([start]).collect();
    at.block = nest.latch();
    let next = at.with_int(Binary::Add, step, 1);
    at.func.jump_args_mut(nest.latch()).push(next);
    at.block = nest.header;
    let more = at.lt(step, end);
    at.end(End::Branch(more, inner.test.stay, inner.test.leave));
    tidy(&mut body);
    Some(Loops { body, independent: vec![nest.header], in_order: vec![outer.nest.header] })
}

/// Whether each step sets the inner loop's variables afresh, and nothing after it acts on them. They are then right in
/// the last part, and harmless in the others.
fn leaves_only_last_values(func: &Func, cfg: &Cfg, outer: &Plain<'_>, inner: &Plain<'_>) -> bool {
    let (uses, nest) = (Uses::new(func, outer.nest), inner.nest);
    let state: Vec<_> = inner.state(&inner.params).collect();
    let is_inside = |value: Value| nest.contains(cfg.home(value));
    let is_idle = |value: Value| !uses.is_condition(value) && (func[value].op == Op::Param || func[value].op.is_pure());
    let is_harmless = |&param: &Value| {
        let may_be_inside = |value: &Value| !state.contains(&param) || state.contains(value);
        uses.closure(param, |_, _| true).iter().all(|it| if is_inside(*it) { may_be_inside(it) } else { is_idle(*it) })
    };
    inner.params.iter().all(is_harmless)
        && state.iter().all(|&param| !uses.is_condition(param))
        && inner.state(func.jump_args(nest.latch())).all(|next| !state.contains(&next))
}
