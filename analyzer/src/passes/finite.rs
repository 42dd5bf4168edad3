//! Drops a guard that a float is finite where a later guard would fail in its place.
//!
//! NumPy warns when an operation makes an infinity or a NaN, so each is followed by such a guard. Sums and products
//! pass those values on, so one guard at the end of `a * b + c` does for both, if it leaves with the same state.

use rustc_hash::FxHashSet;

use crate::ir::{Binary, Exit, Func, Op, Unary, Value};

pub fn run(func: &mut Func) {
    for block in func.blocks.keys() {
        let mut insts = std::mem::take(&mut func.blocks[block].insts);
        let mut covered = FxHashSet::default();
        insts.reverse();
        insts.retain(|&value| {
            let Some((checked, exit)) = guarded(func, value) else { return true };
            let state = func.exits[exit].state;
            let needed = !covered.contains(&(checked, state));
            trace(func, checked, |source| covered.insert((source, state)));
            needed
        });
        insts.reverse();
        func.blocks[block].insts = insts;
    }
}

/// The float that this instruction shows to be finite, if it is such a guard.
pub fn guarded(func: &Func, value: Value) -> Option<(Value, Exit)> {
    let (Op::Guard(exit), &[condition]) = (func[value].op, &func[value].args[..]) else { return None };
    (func[condition].op == Op::Unary(Unary::IsFinite)).then(|| (func[condition].args[0], exit))
}

/// Visits the values that are finite if `value` is, going no further where `visit` gives false.
pub fn trace(func: &Func, value: Value, mut visit: impl FnMut(Value) -> bool) {
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        if visit(value) {
            pending.extend(match func[value].op {
                Op::Binary(Binary::FAdd | Binary::FSub | Binary::FMul) => &func[value].args[..],
                Op::Binary(Binary::FDiv) | Op::Unary(Unary::FNeg | Unary::FAbs | Unary::Sqrt | Unary::Single) => {
                    &func[value].args[..1]
                }
                _ => &[],
            });
        }
    }
}
