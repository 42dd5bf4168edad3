//! Builds the function that replays, over a log, the part of a loop that must run in order.

use rustc_hash::FxHashMap;

use super::ordered::Stage;
use super::rows::Rows;
use crate::ir::{Binary, Cursor, Emit, End, Func, Op, Ty, Value};

/// Each stage is one place of `rows`. `variables` are positions among the kernel's.
pub fn build(body: &Func, stages: &[Stage], rows: &Rows, variables: &[usize]) -> Func {
    let mut func = Func::new();
    func.classes = body.classes.clone();
    let (class, header) = (rows.class, func.new_block());
    let state: Vec<_> = stages[0].before.iter().map(|&it| func.new_param(header, body[it].ty, false)).collect();
    let row = func.new_param(header, Ty::Int, false);

    let mut at = Cursor::new(&mut func, Func::ENTRY);
    let log = at.input(0, Ty::Ref);
    let count = at.emit(Op::Len(class), &[log], Ty::Int);
    let columns: Vec<_> =
        (0..body.classes[class].len()).map(|it| at.emit(Op::Column(class, it as u8), &[log], Ty::Int)).collect();
    let load = |at: &mut Cursor<'_>, column: u8, ty| {
        at.emit(Op::Load(class, column), &[columns[usize::from(column)], row], ty)
    };
    let mut start: Vec<_> =
        variables.iter().zip(&state).map(|(&index, &it)| at.input(1 + index as u32, at.func[it].ty)).collect();
    start.push(at.int(0));
    at.end(End::Jump(header, start));
    at.block = header;
    let more = at.lt(row, count);
    let (mut rest, done) = at.branch(more);
    at.func.blocks[done].end = End::Return(state.clone());

    for (place, stage) in stages.iter().enumerate() {
        at.block = rest;
        if let Some(tag) = rows.tag.filter(|_| place + 1 < stages.len()) {
            let tag = load(&mut at, tag, Ty::Int);
            let is_it = at.with_int(Binary::Eq, tag, place as i64);
            (at.block, rest) = at.branch(is_it);
        }
        let mut copies: FxHashMap<_, _> = stage.before.iter().copied().zip(state.iter().copied()).collect();
        for &(value, column) in &rows.places[place] {
            copies.insert(value, load(&mut at, column, body[value].ty));
        }
        let copy = |at: &mut Cursor<'_>, copies: &FxHashMap<Value, Value>, value: Value| {
            copies.get(&value).copied().unwrap_or_else(|| at.func.floating(body[value].op, body[value].ty))
        };
        for &value in &stage.steps {
            let args: Vec<_> = body[value].args.iter().map(|&arg| copy(&mut at, &copies, arg)).collect();
            copies.insert(value, at.emit(body[value].op, &args, body[value].ty));
        }
        let mut next: Vec<_> = stage.updates.iter().map(|&update| copy(&mut at, &copies, update)).collect();
        next.push(at.with_int(Binary::Add, row, 1));
        at.end(End::Jump(header, next));
    }
    func
}
