//! Spares the copy in `a.extend(b[i:])` and `a[i:j] = b[k:l]`, where the slice is used for nothing else.

use cranelift_entity::SecondaryMap;
use pyp_analyzer::ir::{Func, Op, SeqOp, Value};

/// How many operands a splice has that takes a part of its source. The last two are the part's start and length.
pub const OPERANDS: usize = 6;

pub fn fuse(func: &mut Func) {
    let insts = func.blocks.values().flat_map(|block| &block.insts);
    if !insts.clone().any(|&value| matches!(func[value].op, Op::Seq(SeqOp::Splice, _))) {
        return;
    }
    let mut uses = SecondaryMap::<Value, u32>::new();
    let ends = func.blocks.values().flat_map(|block| block.end.values());
    let states = func.states.values().flat_map(|state| &state.values);
    insts.flat_map(|&value| &func[value].args).chain(ends).chain(states).for_each(|&value| uses[value] += 1);

    for block in func.blocks.keys() {
        let (mut slice, mut fused) = (None, Vec::new());
        for value in func.blocks[block].insts.clone() {
            match (func[value].op, &func[value].args[..], slice) {
                (Op::Seq(SeqOp::Slice, _), &[source, start, step, count], _) => {
                    let is_whole_run = func.int_constant(step) == Some(1);
                    slice = (is_whole_run && uses[value] == 1).then_some((value, [source, start, count]));
                }
                (Op::Seq(SeqOp::Splice, _), &[target, start, stop, source], Some((copy, part))) if source == copy => {
                    func.values[value].args = [target, start, stop].into_iter().chain(part).collect();
                    fused.push(copy);
                    slice = None;
                }
                // Anything else might change the source, or free it.
                (op, ..) => slice = slice.filter(|_| op.is_pure() || matches!(op, Op::Len(_))),
            }
        }
        func.blocks[block].insts.retain(|value| !fused.contains(value));
    }
}
