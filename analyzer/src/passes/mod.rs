//! The optimiser: one pass a file, run in a fixed order.

mod dead_code;
pub(crate) mod finite;
mod flow;
pub mod fold;
pub(crate) mod hoist;
mod identities;
mod idle;
pub(crate) mod merges;
pub(crate) mod narrow;
mod number;
mod params;
pub(crate) mod polls;
pub(crate) mod ranges;
mod selects;

use crate::ir::{Broken, Func, Level, verify};

/// Optimises a graph. `may_hoist` says whether a guard with that cause may be moved out of its loop.
pub fn optimise(func: &mut Func, may_hoist: &dyn Fn(u32) -> bool) -> Result<(), Broken> {
    let check = |func: &Func| verify(func, Level::Graph);
    check(func)?;
    identities::run(func);
    tidy(func);
    ranges::run(func);
    // After ranges, which remove the checks that would keep a branch's arms from being computed ahead.
    tidy(func);
    selects::run(func);
    tidy(func);
    hoist::run(func, may_hoist);
    // After hoisting, which leaves the limits of tests outside their loops.
    idle::run(func);
    finite::run(func);
    tidy(func);
    check(func)
}

/// Removes what is redundant, and puts loops in their canonical form: one way in, and one way back.
pub fn tidy(func: &mut Func) {
    flow::run(func);
    params::run(func);
    number::run(func);
    // Numbering finds constant branches and equal arguments.
    if flow::run(func) | params::run(func) {
        number::run(func);
        flow::run(func);
    }
    dead_code::run(func);
}
