//! Cuts a kernel down to its guards. If those hold for a strip, it cannot fail, and so nothing needs to be saved for it.
//!
//! That is right only if no guard reads what the kernel writes, and pays only if the innermost loops have none.

use super::counted::Counted;
use crate::cfg::Cfg;
use crate::ir::{End, Func, Math, Op, Value};
use crate::passes::tidy;

/// A function that takes the kernel's arguments, changes nothing, and fails if the kernel would without an interruption.
pub fn of(body: &Func) -> Option<Func> {
    let mut func = body.clone();
    let depth = |func: &Func| Cfg::new(func).loops.iter().map(|nest| nest.depth).max().unwrap_or(0);
    let (deepest, mut written) = (depth(&func), Vec::new());
    for block in func.blocks.keys() {
        for value in std::mem::take(&mut func.blocks[block].insts) {
            match func[value].op {
                Op::Store(class, _) | Op::StoreRun(class, _) => written.push(class),
                Op::Poll(exit) if func.exits[exit].cause != super::MAY_BE_ENDLESS => {}
                Op::Guard(_) | Op::Checked(..) => func.blocks[block].insts.push(value),
                op if op.has_effect() || matches!(op, Op::Seq(..)) => return None,
                _ => func.blocks[block].insts.push(value),
            }
        }
        if let End::Return(results) = &mut func.blocks[block].end {
            results.clear();
        }
    }
    tidy(&mut func);
    while skip_an_empty_loop(&mut func) {
        tidy(&mut func);
    }
    let is_beyond_it = |value: &Value| match func[*value].op {
        Op::Load(class, _) => func[*value].wide || written.contains(&class),
        op => func[*value].wide || op == Op::Math(Math::Identify),
    };
    let cfg = Cfg::new(&func);
    let mut values =
        cfg.order.iter().flat_map(|&block| func.blocks[block].params.iter().chain(&func.blocks[block].insts));
    (!written.is_empty() && depth(&func) < deepest.min(2) && !values.any(is_beyond_it)).then_some(())?;
    func.lanes = 1;
    Some(func)
}

/// One that counts to its end, checks nothing, and leaves no value behind. Returns whether there was one.
fn skip_an_empty_loop(func: &mut Func) -> bool {
    let cfg = Cfg::new(func);
    for nest in cfg.loops.iter().rev() {
        let outside = cfg.order.iter().filter(|&&block| !nest.contains(block)).map(|&block| &func.blocks[block]);
        let mut used =
            outside.flat_map(|data| data.insts.iter().flat_map(|&it| &func[it].args).chain(data.end.values()));
        let is_empty = nest.blocks.iter().all(|&block| cfg.depth(block) == nest.depth)
            && nest.insts(func).all(|value| !func[value].op.has_effect())
            && !used.any(|&value| nest.contains(cfg.home(value)));
        if is_empty
            && let Some(counted) = Counted::find(func, &cfg, nest).filter(|it| it.decides_all_exits(func, nest))
            && let [only] = counted.tests[..]
        {
            func.blocks[nest.preheader()].end = End::Jump(only.leave, Vec::new());
            return true;
        }
    }
    false
}
