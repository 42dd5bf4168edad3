//! Searches for a least or greatest value.
//!
//! Of integers, with nothing else kept, that is a reduction. Otherwise ties and NaNs make the order matter, so it is
//! folded in order, but over the few candidates that beat what was best when the strip began.

use crate::ir::{Args, Binary, Cursor, Emit, Func, Op, Ty, Value};

/// Turns each choice of the smaller or the larger of two integers into one operation.
pub fn run(func: &mut Func) {
    for value in func.blocks.values().flat_map(|block| block.insts.clone()).collect::<Vec<_>>() {
        if let (Op::Select, &[condition, yes, no], Ty::Int) = (func[value].op, &func[value].args[..], func[value].ty)
            && let Some(op) = prefers(func, condition, yes, no)
        {
            (func.values[value].op, func.values[value].args) = (Op::Binary(op), Args::from_slice(&[no, yes]));
        }
    }
}

/// `Min` or `Max`, if `condition` says that `new` is below or above `old`.
pub fn prefers(func: &Func, condition: Value, new: Value, old: Value) -> Option<Binary> {
    let Op::Binary(Binary::Lt | Binary::Le | Binary::FLt | Binary::FLe) = func[condition].op else { return None };
    match func[condition].args[..] {
        [a, b] if [a, b] == [new, old] => Some(Binary::Min),
        [a, b] if [a, b] == [old, new] => Some(Binary::Max),
        _ => None,
    }
}

/// If these updates are a search, a condition without which they change nothing. `starts` are earlier values of
/// the variables, and `folded` all that the kernel does not compute.
pub fn may_improve(
    at: &mut Cursor<'_>,
    before: &[Value],
    updates: &[Value],
    starts: &[Value],
    folded: &[Value],
) -> Option<Value> {
    let func = &*at.func;
    let condition = *updates.iter().find(|&&it| func[it].op == Op::Select).map(|&it| &func[it].args[0])?;
    let key = before.iter().position(|old| func[condition].args.contains(old))?;
    let (best, candidate) = (before[key], *func[condition].args.iter().find(|&&arg| arg != before[key])?);
    let op = prefers(func, condition, candidate, best).filter(|_| !folded.contains(&candidate))?;
    let follows = |(index, (&old, &update)): (usize, (&Value, &Value))| match (func[update].op, &func[update].args[..])
    {
        (Op::Select, &[test, new, kept]) => test == condition && kept == old && (index != key || new == candidate),
        (other, &[a, b]) => {
            index == key && other == Op::Binary(op) && [[best, candidate], [candidate, best]].contains(&[a, b])
        }
        _ => false,
    };
    before.iter().zip(updates).enumerate().all(follows).then_some(())?;
    let test = func[condition].clone();
    let args: Vec<_> = test.args.iter().map(|&arg| if arg == best { starts[key] } else { arg }).collect();
    Some(at.emit(test.op, &args, Ty::Bool))
}
