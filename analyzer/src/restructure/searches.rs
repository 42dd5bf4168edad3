//! Keeps more of the candidates that cannot win out of a search's log, as in `change = max(change, x)`.
//!
//! A kernel logs those that beat what was best when the strip began, which may be all of them. A row of a wavefront
//! has no lanes, so it can raise that bar as it goes. What passes is still folded in order, which settles ties and NaNs.

use crate::cfg::Cfg;
use crate::ir::{Binary, Block, End, Func, Op, Value};
use crate::kernel::{Commit, Kernel};

/// `func` is a copy of the kernel's body.
pub fn thin(func: &mut Func, kernel: &Kernel) {
    for log in &kernel.logs {
        let Commit::Fold { variables, filtered: true, .. } = &log.commit else { continue };
        let cfg = Cfg::new(func);
        for nest in &cfg.loops[1..] {
            let is_routine = |block: Block| cfg.depth(block) == nest.depth && cfg.dominates(block, nest.latch());
            let mut routine = nest.blocks.iter().copied().filter(|&block| is_routine(block));
            let Some(Filter { test, side, arms, join }) =
                routine.find_map(|block| Filter::at(func, &cfg, block, variables))
            else {
                continue;
            };
            let (start, candidate) = (func[test].args[side], func[test].args[1 - side]);
            let [bar, raised] = [nest.header, join].map(|block| func.new_param(block, func[start].ty, false));
            for (block, value) in
                [(arms[0], candidate), (arms[1], bar), (nest.preheader(), start), (nest.latch(), raised)]
            {
                func.jump_args_mut(block).push(value);
            }
            func.values[test].args[side] = bar;
            func.blocks[arms[0]].cold = true;
        }
    }
}

/// A branch that logs a candidate only if it beats the argument of a search's variable.
struct Filter {
    test: Value,
    /// Which operand of the test is that argument.
    side: usize,
    arms: [Block; 2],
    join: Block,
}

impl Filter {
    fn at(func: &Func, cfg: &Cfg, block: Block, variables: &[usize]) -> Option<Filter> {
        let End::Branch(test, yes, no) = func.blocks[block].end else { return None };
        let Op::Binary(Binary::Lt | Binary::Le | Binary::FLt | Binary::FLe) = func[test].op else { return None };
        let is_start = |&arg: &Value| variables.iter().any(|&index| func[arg].op == Op::Input(1 + index as u32));
        let (side, &End::Jump(join, _)) = (func[test].args.iter().position(is_start)?, &func.blocks[yes].end) else {
            return None;
        };
        let logs = func.blocks[yes].insts.iter().any(|&value| matches!(func[value].op, Op::Append(_)));
        let is_diamond = cfg.preds[join].len() == 2 && func.blocks[no].end.successors()[..] == [join];
        (logs && is_diamond && cfg.home(test) == block).then_some(Filter { test, side, arms: [yes, no], join })
    }
}
