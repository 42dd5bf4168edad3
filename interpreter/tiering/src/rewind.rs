//! Where an interpreted `for` loop stands, and how to take back the step with which it has fetched its first item.
//!
//! That step is the first event that the VM gives for the loop. Compiled code that started there would run the first
//! iteration apart from the others, and the loop might be called parallel though that one meets another.

use pyp_layout::{Frame, Iterator};
use pyp_lifter::{Code, ENDED};
use rustpython_vm::builtins::PyList;
use rustpython_vm::bytecode::Opcode;
use rustpython_vm::{AsObject, PyObject, PyObjectRef, VirtualMachine};

use crate::world;

/// Sends the frame from `pc`, just after a `FOR_ITER`, back to its loop's header, which it gives.
/// Does nothing unless fetching the item again runs no Python code. What the stack held is added to `old`.
pub fn to_header(
    frame: Frame<'_>,
    code: &Code,
    pc: u32,
    old: &mut Vec<PyObjectRef>,
    vm: &VirtualMachine,
) -> Option<u32> {
    let header =
        code.loops.iter().map(|range| *range.start()).find(|&at| code.at(at).is_some_and(|it| it.next == pc))?;
    let (item, mut moves) = (frame.depth().checked_sub(1)?, Vec::new());
    step_back(frame.operand(item.checked_sub(1)?)?, &mut moves, vm)?;
    for (iterator, next) in moves {
        pyp_numpy::move_array_iterator(iterator, usize::try_from(next).ok());
        old.extend(pyp_layout::move_iterator(iterator, next, vm));
    }
    frame.set_stack((0..item).map(|index| frame.operand(index).map(ToOwned::to_owned)).collect(), old);
    frame.jump(header);
    Some(header)
}

/// Whether the frame is at the header of a `for` loop that is about to end.
pub fn is_spent(frame: Frame<'_>, code: &Code, pc: u32, vm: &VirtualMachine) -> bool {
    let top = frame.depth().checked_sub(1).and_then(|top| frame.operand(top));
    let iterator = top.filter(|_| code.at(pc).is_some_and(|it| it.op == Opcode::ForIter));
    match iterator.and_then(|it| world::iterator(it, ENDED / 2, vm)) {
        Some(Iterator::Range { next, stop, step }) => stop.cmp(&next) != step.cmp(&0),
        Some(Iterator::Forward(list, index)) => {
            list.downcast_ref::<PyList>().is_some_and(|list| index >= list.borrow_vec().len())
        }
        _ => false,
    }
}

/// Finds where this iterator and those inside it were one step ago.
fn step_back<'a>(object: &'a PyObject, moves: &mut Vec<(&'a PyObject, i64)>, vm: &VirtualMachine) -> Option<()> {
    // One that is zipped with itself has taken two steps.
    if moves.iter().any(|(other, _)| other.is(object)) {
        return None;
    }
    let next = match world::iterator(object, ENDED / 2, vm)? {
        Iterator::Range { next, step, .. } => next - step,
        Iterator::Forward(_, index) => index.checked_sub(1)? as i64,
        Iterator::Backward(sequence, index) => {
            sequence.downcast_ref_if_exact::<PyList>(vm).map(|_| index as i64 + 1)?
        }
        Iterator::Enumerate(inner, count) => step_back(inner, moves, vm).and(count.checked_sub(1))? as i64,
        Iterator::Zip(all, _) => return all.iter().try_for_each(|inner| step_back(inner, moves, vm)),
    };
    moves.push((object, next));
    Some(())
}
