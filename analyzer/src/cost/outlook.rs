//! Tells a kernel how many more times the loops around it will enter it, which is what pays for compiling and copying.
//!
//! Only loops that count by ones and have no other way out are believed, so it is nearly always too few.

use crate::cfg::{Cfg, Loop};
use crate::ir::{Binary, Cursor, Emit, Func, Value};
use crate::kernel::counted::Counted;

/// For each loop around a kernel's, two values whose difference is the iterations that it has left.
pub struct Outlook(Vec<(Value, Value)>);

impl Outlook {
    pub fn of(graph: &mut Func, cfg: &Cfg, nest: &Loop) -> Outlook {
        let around = std::iter::successors(nest.parent, |&inner| cfg.loops[inner].parent).map(|it| &cfg.loops[it]);
        let ends = |outer: &Loop| {
            let counted = Counted::find(graph, cfg, outer).filter(|it| it.decides_all_exits(graph, outer))?;
            let test = counted.tests[0];
            let counter = graph.blocks[outer.header].params[test.counter.index];
            match graph.int_constant(test.counter.step)? {
                1 => Some((test.limit, counter)),
                -1 => Some((counter, test.limit)),
                _ => None,
            }
        };
        Outlook(around.filter(|outer| outer.latches.len() == 1).filter_map(ends).collect())
    }

    /// The entries to come, with this one. The product may wrap.
    pub fn entries(&self, at: &mut Cursor<'_>) -> Value {
        let left: Vec<_> = self.0.iter().map(|&(high, low)| at.sub(high, low)).collect();
        left.into_iter().reduce(|a, b| at.binary(Binary::Mul, a, b)).unwrap_or_else(|| at.int(1))
    }
}
