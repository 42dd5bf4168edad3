//! Recognises loops that count: their counters, and the tests that end them.

use crate::cfg::{Cfg, Loop};
use crate::ir::{Binary, Block, Cursor, Emit, End, Func, Op, Ty, Unary, Value};

pub struct Counted {
    pub counters: Vec<Counter>,
    /// In the order in which an iteration meets them. There is at least one.
    pub tests: Vec<Test>,
}

/// A parameter of the header that grows by the same amount in every iteration.
#[derive(Clone, Copy)]
pub struct Counter {
    pub index: usize,
    pub step: Value,
}

#[derive(Clone, Copy)]
pub struct Test {
    pub block: Block,
    pub stay: Block,
    pub leave: Block,
    pub counter: Counter,
    pub limit: Value,
    /// The limit is a length that is read inside the loop, so it holds only while that sequence is not resized.
    pub reread: bool,
    pub upward: bool,
    pub inclusive: bool,
}

impl Counted {
    pub fn find(func: &mut Func, cfg: &Cfg, nest: &Loop) -> Option<Counted> {
        let count = func.blocks[nest.header].params.len();
        let counters: Vec<_> = (0..count).filter_map(|index| counter(func, cfg, nest, index)).collect();
        let always = nest
            .blocks
            .iter()
            .filter(|&&block| cfg.innermost(block) == cfg.innermost(nest.header) && cfg.dominates(block, nest.latch()));
        let tests: Vec<_> = always.filter_map(|&block| test(func, cfg, nest, &counters, block)).collect();
        (!tests.is_empty()).then_some(Counted { counters, tests })
    }

    pub fn counter(&self, index: usize) -> Option<Counter> {
        self.counters.iter().copied().find(|counter| counter.index == index)
    }

    /// Whether the loop ends only by its tests, after a number of iterations that is known before it starts.
    pub fn decides_all_exits(&self, func: &Func, nest: &Loop) -> bool {
        !self.has_other_exits(func, nest)
            && self.tests.iter().all(|test| !test.reread && func.constant(test.counter.step).is_some())
    }

    /// Whether a branch other than its tests leaves the loop.
    pub fn has_other_exits(&self, func: &Func, nest: &Loop) -> bool {
        let exits =
            nest.blocks.iter().flat_map(|&block| func.blocks[block].end.successors()).filter(|&to| !nest.contains(to));
        exits.count() != self.tests.len()
    }

    /// How many whole iterations pass every test, starting from these values of the header's parameters.
    pub fn trips(&self, at: &mut Cursor<'_>, values: &[Value]) -> Value {
        let counts: Vec<_> = self.tests.iter().map(|test| test.trips(at, values[test.counter.index])).collect();
        counts.into_iter().reduce(|a, b| at.min(a, b)).expect("a counted loop has a test")
    }
}

impl Test {
    fn trips(&self, at: &mut Cursor<'_>, counter: Value) -> Value {
        let limit = if self.reread { at.emit_inst(at.func[self.limit].clone()) } else { self.limit };
        let zero = at.int(0);
        let (low, high, stride) = match self.upward {
            true => (counter, limit, self.counter.step),
            false => (limit, counter, at.sub(zero, self.counter.step)),
        };
        let starts = at.binary(if self.inclusive { Binary::Le } else { Binary::Lt }, low, high);
        let advances = at.lt(zero, stride);
        let runs = at.and(starts, advances);
        // The distance may need all 64 bits. A count past the cap is never reached, so it need not be exact.
        let distance = at.sub(high, low);
        let distance = at.with_int(Binary::Sub, distance, (!self.inclusive).into());
        let stride = at.with_int(Binary::Max, stride, 1);
        let after_first = at.binary(Binary::UDiv, distance, stride);
        let cap = at.int(1 << 62);
        let modest = at.binary(Binary::ULt, after_first, cap);
        let after_first = at.select(modest, after_first, cap);
        let trips = at.with_int(Binary::Add, after_first, 1);
        at.select(runs, trips, zero)
    }
}

fn counter(func: &mut Func, cfg: &Cfg, nest: &Loop, index: usize) -> Option<Counter> {
    let step = step(func, cfg, nest, index)?;
    Some(Counter { index, step: step.unwrap_or_else(|step| func.floating(Op::Const(step.cast_unsigned()), Ty::Int)) })
}

/// What each iteration adds to this parameter of the header, if it counts: a value, or else a number that has none.
pub fn step(func: &Func, cfg: &Cfg, nest: &Loop, index: usize) -> Option<Result<Value, i64>> {
    let param = func.blocks[nest.header].params[index];
    let next = func.plain(func.jump_args(nest.latch())[index]);
    if let Some(step) = constant_gain(func, param, next).filter(|_| next != param) {
        return Some(Err(step));
    }
    let next = &func[next];
    let (Op::Binary(op) | Op::Checked(op, _), &[a, b], Ty::Int) = (next.op, &next.args[..], next.ty) else {
        return None;
    };
    let step = match op {
        Binary::Add if func.plain(a) == param => b,
        Binary::Add if func.plain(b) == param => a,
        _ => return None,
    };
    (!nest.contains(cfg.home(step))).then_some(Ok(step))
}

/// `value - param`, if `value` is made from `param` by adding and subtracting constants.
fn constant_gain(func: &Func, param: Value, mut value: Value) -> Option<i64> {
    let mut gain = 0i64;
    while value != param {
        gain = match (func[value].op, &func[value].args[..]) {
            (Op::Binary(Binary::Add) | Op::Checked(Binary::Add, _), &[_, by]) => {
                gain.checked_add(func.int_constant(by)?)?
            }
            (Op::Binary(Binary::Sub) | Op::Checked(Binary::Sub, _), &[_, by]) => {
                gain.checked_sub(func.int_constant(by)?)?
            }
            _ => return None,
        };
        value = func.plain(func[value].args[0]);
    }
    Some(gain)
}

fn test(func: &Func, cfg: &Cfg, nest: &Loop, counters: &[Counter], block: Block) -> Option<Test> {
    let End::Branch(mut condition, yes, no) = func.blocks[block].end else { return None };
    let (stay, leave) = if nest.contains(yes) { (yes, no) } else { (no, yes) };
    let mut negated = stay == no;
    if func[condition].op == Op::Unary(Unary::Not) {
        (condition, negated) = (func[condition].args[0], !negated);
    }
    let (Op::Binary(op @ (Binary::Lt | Binary::Le)), &[a, b]) = (func[condition].op, &func[condition].args[..]) else {
        return None;
    };
    let (low, high) = if negated { (b, a) } else { (a, b) };
    let params = &func.blocks[nest.header].params;
    let counter_of = |value| counters.iter().copied().find(|counter| params[counter.index] == func.plain(value));
    let (counter, limit, upward) = match counter_of(low) {
        Some(counter) => (counter, high, true),
        None => (counter_of(high)?, low, false),
    };
    let inside = |value| nest.contains(cfg.home(value));
    let reread = inside(limit);
    let fixed = !reread || matches!(func[limit].op, Op::Len(_)) && !inside(func[limit].args[0]);
    let approaches = func.int_constant(counter.step).is_none_or(|step| step != 0 && (step > 0) == upward);
    let inclusive = (op == Binary::Le) != negated;
    (!nest.contains(leave) && fixed && approaches).then_some(Test {
        block,
        stay,
        leave,
        counter,
        limit,
        reread,
        upward,
        inclusive,
    })
}
