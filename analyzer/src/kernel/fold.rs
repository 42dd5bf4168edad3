//! Builds the function that replays, over a log, the part of a loop that must run in order.

use rustc_hash::FxHashMap;

use super::ordered::Stage;
use super::rows::Rows;
use crate::ir::{Binary, Cursor, Emit, End, Func, Op, Ty, Value};

/// Each stage is one place of `rows`. `variables` are positions among the kernel's.
pub fn build(body: &Func, stages: &[Stage], rows: &Rows, variables: &[usize]) -> Func {
    let mut func = Func::new();
    func.classes = body.classes.clone();
    let mut at = Cursor::new(&mut func, Func::ENTRY);
    let start = variables.iter().zip(&stages[0].before).map(|(&index, &it)| at.input(1 + index as u32, body[it].ty));
    let start = start.collect();
    let state = Replay::new(&mut at, rows).each_row(&mut at, 0, start, |at, place, state, terms| {
        let (stage, logged) = (&stages[place], rows.places[place].iter().map(|&(value, _)| value));
        let known = stage.before.iter().copied().chain(logged).zip(state.iter().chain(terms).copied());
        let mut copies: FxHashMap<_, _> = known.collect();
        let copy = |at: &mut Cursor<'_>, copies: &FxHashMap<Value, Value>, value: Value| {
            copies.get(&value).copied().unwrap_or_else(|| at.func.floating(body[value].op, body[value].ty))
        };
        for &value in &stage.steps {
            let args: Vec<_> = body[value].args.iter().map(|&arg| copy(at, &copies, arg)).collect();
            copies.insert(value, at.emit(body[value].op, &args, body[value].ty));
        }
        stage.updates.iter().map(|&update| copy(at, &copies, update)).collect()
    });
    at.end(End::Return(state));
    func
}

/// The log that is a function's first input.
pub struct Replay<'a> {
    rows: &'a Rows,
    pub count: Value,
    columns: Vec<Value>,
}

impl<'a> Replay<'a> {
    pub fn new(at: &mut Cursor<'_>, rows: &'a Rows) -> Self {
        let (class, log) = (rows.class, at.input(0, Ty::Ref));
        let count = at.emit(Op::Len(class), &[log], Ty::Int);
        let columns = (0..at.func.classes[class].len()).map(|it| at.emit(Op::Column(class, it as u8), &[log], Ty::Int));
        Self { rows, count, columns: columns.collect() }
    }

    /// What this place logged in that row.
    pub fn terms(&self, at: &mut Cursor<'_>, place: usize, row: Value) -> Vec<Value> {
        self.rows.places[place].iter().map(|&(_, column)| self.load(at, column, row)).collect()
    }

    fn load(&self, at: &mut Cursor<'_>, column: u8, row: Value) -> Value {
        let (class, index) = (self.rows.class, usize::from(column));
        at.emit(Op::Load(class, column), &[self.columns[index], row], at.func.classes[class][index].ty())
    }

    /// Emits a loop over the rows from `first` on, and gives the last state. `step` takes a row's place, the state and
    /// the row's terms.
    pub fn each_row(
        &self,
        at: &mut Cursor<'_>,
        first: i64,
        mut start: Vec<Value>,
        mut step: impl FnMut(&mut Cursor<'_>, usize, &[Value], &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let header = at.func.new_block();
        let state: Vec<_> = start.iter().map(|&it| at.func.new_param(header, at.func[it].ty, false)).collect();
        let row = at.func.new_param(header, Ty::Int, false);
        start.push(at.int(first));
        at.end(End::Jump(header, start));
        at.block = header;
        let more = at.lt(row, self.count);
        let (mut rest, done) = at.branch(more);
        for place in 0..self.rows.places.len() {
            at.block = rest;
            if let Some(tag) = self.rows.tag.filter(|_| place + 1 < self.rows.places.len()) {
                let tag = self.load(at, tag, row);
                let is_it = at.with_int(Binary::Eq, tag, place as i64);
                (at.block, rest) = at.branch(is_it);
            }
            let terms = self.terms(at, place, row);
            let mut next = step(at, place, &state, &terms);
            next.push(at.with_int(Binary::Add, row, 1));
            at.end(End::Jump(header, next));
        }
        at.block = done;
        state
    }
}
