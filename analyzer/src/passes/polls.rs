//! Takes the poll out of a helper's innermost loop if the length of a sequence bounds it, as in `for i in range(n): xs[i]`.
//!
//! Such a loop ends as soon as a copy of the sequence would, and the code around it still polls.

use crate::cfg::{Cfg, Loop};
use crate::ir::{Binary, Func, Op, Value};
use crate::kernel::counted::Counted;

pub fn run(func: &mut Func) {
    let cfg = Cfg::new(func);
    for nest in cfg.loops.iter().filter(|nest| cfg.is_reducible(nest)) {
        let is_innermost = nest.blocks.iter().all(|&block| cfg.depth(block) == nest.depth);
        if is_innermost && Counted::find(func, &cfg, nest).is_some_and(|it| is_bounded(func, &cfg, nest, &it)) {
            let Func { blocks, values, .. } = func;
            blocks[nest.header].insts.retain(|&value| !matches!(values[value].op, Op::Poll(_)));
        }
    }
}

fn is_bounded(func: &Func, cfg: &Cfg, nest: &Loop, counted: &Counted) -> bool {
    let moves = |value: Value| {
        let index = func.blocks[nest.header].params.iter().position(|&param| param == func.plain(value));
        index.and_then(|index| func.int_constant(counted.counter(index)?.step)).is_some_and(|step| step != 0)
    };
    let bounds_it = |&value: &Value| {
        let test = func[value].args.first().filter(|_| matches!(func[value].op, Op::Guard(_))).map(|&it| &func[it]);
        test.is_some_and(|test| {
            test.op == Op::Binary(Binary::ULt) && moves(test.args[0]) && matches!(func[test.args[1]].op, Op::Len(_))
        })
    };
    let is_slow = |op: Op| op.allocates() || op.resizes().is_some() || matches!(op, Op::Seq(..) | Op::Invoke(_));
    let always = nest.blocks.iter().filter(|&&block| cfg.dominates(block, nest.latch()));
    !nest.insts(func).any(|value| is_slow(func[value].op))
        && always.flat_map(|&block| &func.blocks[block].insts).any(bounds_it)
}
