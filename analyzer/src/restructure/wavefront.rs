//! Runs a nest such as a Gauss-Seidel sweep or an edit-distance table as a wavefront.
//!
//! An iteration of the kernel's loop is a *row*, and one of its inner loop a *step*. A row's steps form a chain, which
//! leaves most of a core idle. So a *band* of rows takes steps in turn, each [`LAG`] steps behind the one before, and
//! the next band may follow on another thread:
//!
//! ```text
//! row 0   # # # # # # # # # # # # >
//! row 1   # # # # # # # # >
//! row 2   # # # # >
//! ```
//!
//! The rows of a band all run what precedes the inner loop, then their steps, then what follows it. The run-time stage
//! must show that no row needs a step further than the lag ahead of its own, and that no two write one element.

use rustc_hash::FxHashMap;

use super::copy::{Copier, Plain, enter, go_on_if, levels, require};
use super::{Relay, recurrence, searches};
use crate::cfg::Cfg;
use crate::cost;
use crate::ir::{Binary, Block, Class, Cursor, Emit, End, Func, Op, SeqOp, Ty, Value};
use crate::kernel::carried::{Role, Uses, identity};
use crate::kernel::{Kernel, Variable};
use crate::lanes::Loops;
use crate::passes::tidy;

/// How many steps each row stays behind the one before.
pub const LAG: i64 = 4;
/// The steps between two looks at the band before.
const STRETCH: i64 = 128;
/// The cycles of work that a band should have in each step, to fill the gaps in the rows' chains.
const IN_FLIGHT: f64 = 160.0;
const MOST_ROWS: f64 = 8.0;
/// The room that a row's own log starts with.
const ROOM: i64 = 64;

/// How a band gets the next value of a variable of the kernel's loop.
#[derive(Clone, Copy)]
enum Share {
    Counter(Value),
    Reduction(Binary),
    /// From its last row, which assigns it if any does.
    Last,
    /// From the last row that leaves the variable at this position true.
    Flagged(usize),
    Flag,
}

/// The rows in a band, if the kernel has the form of a wavefront.
pub fn rows(kernel: &Kernel) -> Option<u64> {
    let mut func = kernel.body.clone();
    let cfg = Cfg::new(&func);
    let (_, inner) = levels(&mut func, &cfg)?;
    let fitting = (IN_FLIGHT / cost::iteration(&func, &cfg, inner.nest)).clamp(1.0, MOST_ROWS);
    // A recursive call that the program would never have made might take for ever.
    let calls = func.values.values().any(|inst| matches!(inst.op, Op::Invoke(_)));
    let fits = !calls && !kernel.variables.contains(&Variable::Carried) && recurrence::is_evident(&func, &cfg, &inner);
    fits.then_some(fitting as u64)
}

pub fn build(kernel: &Kernel, rows: u64, relay: &Relay) -> Option<Loops> {
    let mut old = kernel.body.clone();
    searches::thin(&mut old, kernel);
    let shares = shares(&mut old)?;
    let cfg = Cfg::new(&old);
    let (_, inner) = levels(&mut old, &cfg)?;
    let held = recurrence::hold_stored(&mut old, &cfg, &inner);
    let cfg = Cfg::new(&old);
    let (outer, inner) = levels(&mut old, &cfg)?;
    let (mut body, old) = (old.clone(), &old);
    let mut at = Cursor::new(&mut body, outer.nest.preheader());
    let (header, params) = enter(&mut at, old.jump_args(outer.nest.preheader()).to_vec());
    let (left, count) = (outer.trips(&mut at, &Copier::new(old), &params), at.int(rows as i64));
    let (is_whole, is_last) = (at.le(count, left), at.eq(count, left));
    let rest = go_on_if(&mut at, is_whole);

    let logs = logs(old, kernel, &cfg);
    let in_order = vec![header, outer.nest.header, inner.nest.header];
    let mut band =
        Band { at, old, cfg: &cfg, outer: &outer, inner: &inner, relay, held: &held, shares, logs, in_order };
    let begun = band.at.int(1);
    relay.wait(&mut band.at, begun);
    let mut rows: Vec<_> = (0..rows as i64).map(|number| band.begin(number, &params)).collect();
    let states = band.sweep(&mut rows, is_last);
    relay.wait_for_end(&mut band.at);
    let next = rows.iter_mut().zip(states).fold(params.clone(), |next, (row, state)| band.end(row, &state, next));
    let Band { mut at, in_order, .. } = band;
    at.end(End::Jump(header, next));

    // Rows that do not fill a band run in the old loop.
    at.block = rest;
    relay.wait_for_end(&mut at);
    at.end(End::Jump(outer.nest.header, params));
    at.block = outer.test.leave;
    relay.finish(&mut at);
    tidy(&mut body);
    Some(Loops { body, independent: Vec::new(), in_order })
}

/// Classifies the variables of the kernel's loop, and adds a flag for those that a row may leave unassigned.
fn shares(func: &mut Func) -> Option<Vec<Share>> {
    let cfg = Cfg::new(func);
    let (outer, inner) = levels(func, &cfg)?;
    let (nest, uses) = (outer.nest, Uses::new(func, outer.nest));
    let is_in_header =
        |member: &Value| func[*member].op == Op::Param && [nest.header, inner.nest.header].contains(&cfg.home(*member));
    let role = |&param: &Value| {
        (Role::of(func, &cfg, nest, &uses, param), uses.closure(param, |_, _| true).iter().all(is_in_header))
    };
    let roles: Vec<_> = outer.params.iter().map(role).collect();
    let (no, yes) = (func.floating(Op::Const(0), Ty::Bool), func.floating(Op::Const(1), Ty::Bool));
    let mut flags = FxHashMap::default();
    let share = |(step, role): (&Option<Value>, (Role, bool))| match (step, role) {
        (Some(step), _) => Some(Share::Counter(*step)),
        (_, (Role::Reduction(op), _)) => Some(Share::Reduction(op)),
        (_, (Role::Last(_), true)) => Some(Share::Last),
        (_, (Role::Last(web), false)) => {
            let flag = web.shadow(func, &cfg, nest, no, yes, &mut flags);
            func.blocks[nest.header].params.iter().position(|&param| param == flag).map(Share::Flagged)
        }
        (_, (Role::Carried, _)) => None,
    };
    let mut shares: Vec<_> = outer.steps.iter().zip(roles).map(share).collect::<Option<_>>()?;
    shares.resize(func.blocks[nest.header].params.len(), Share::Flag);
    Some(shares)
}

/// The logs that rows append to.
fn logs(func: &Func, kernel: &Kernel, cfg: &Cfg) -> Vec<(Value, Class)> {
    let log = |value: Value| match (func[value].op, func[value].args.first().map(|&target| (target, func[target].op))) {
        (Op::Append(class), Some((log, Op::Input(word)))) if word as usize >= kernel.arguments => Some((log, class)),
        _ => None,
    };
    let mut logs: Vec<_> = cfg.loops[0].insts(func).filter_map(log).collect();
    logs.sort_unstable();
    logs.dedup();
    logs
}

struct Band<'a> {
    at: Cursor<'a>,
    old: &'a Func,
    cfg: &'a Cfg,
    outer: &'a Plain<'a>,
    inner: &'a Plain<'a>,
    relay: &'a Relay,
    /// Loads of what the row's step before stored, each with the variable that holds it.
    held: &'a [(Value, Value)],
    shares: Vec<Share>,
    logs: Vec<(Value, Class)>,
    in_order: Vec<Block>,
}

struct Row<'a> {
    copier: Copier<'a>,
    /// How many steps behind the band's first row it is.
    lag: i64,
    /// The inner loop's first values, and its number of steps.
    first: Vec<Value>,
    steps: Value,
    /// The logs that it keeps to itself until it ends, in the order of [`Band::logs`].
    logs: Vec<Value>,
}

impl<'a> Band<'a> {
    /// Runs a row up to its inner loop.
    fn begin(&mut self, number: i64, params: &[Value]) -> Row<'a> {
        let at = &mut self.at;
        let start = |(&param, share): (&Value, &Share)| match *share {
            Share::Counter(step) => {
                let distance = at.with_int(Binary::Mul, step, number);
                at.add(param, distance)
            }
            Share::Reduction(op) => at.func.floating(Op::Const(identity(op).cast_unsigned()), at.func[param].ty),
            Share::Last | Share::Flagged(_) => param,
            Share::Flag => at.bool(false),
        };
        let start: Vec<_> = params.iter().zip(&self.shares).map(start).collect();
        let mut copier = Copier::new(self.old);
        let mut logs = Vec::new();
        for &(log, class) in self.logs.iter().filter(|_| number > 0) {
            let room = at.int(ROOM);
            logs.push(at.emit(Op::Seq(SeqOp::New, class), &[room], Ty::Ref));
            copier.define(&[log], &logs[logs.len() - 1..]);
        }
        copier.header(at, self.outer, &start);
        let before = self.outside(false);
        let first = copier.blocks(&mut self.at, &before, self.inner.nest.header);
        let steps = self.inner.trips(&mut self.at, &copier, &first);
        Row { copier, lag: number * LAG, first, steps, logs }
    }

    /// Takes all the steps of all rows. Gives, for each, the variables of its inner loop that do not count.
    fn sweep(&mut self, rows: &mut [Row<'a>], is_last: Value) -> Vec<Vec<Value>> {
        let at = &mut self.at;
        let zero = at.int(0);
        // From `filled` until `draining`, every row has a step to take and has taken one.
        let filled = at.int(rows[rows.len() - 1].lag + 1);
        let (mut total, mut draining, mut longest) = (zero, rows[0].steps, zero);
        for row in rows.iter() {
            let end = at.with_int(Binary::Add, row.steps, row.lag);
            (total, draining, longest) = (at.max(total, end), at.min(draining, end), at.max(longest, row.steps));
        }
        // `Share::Last` takes the last row to assign what any other does.
        let (assigns, none_does) = (at.lt(zero, rows[rows.len() - 1].steps), at.eq(longest, zero));
        let is_regular = at.or(assigns, none_does);
        require(at, is_regular);

        let start = rows.iter().flat_map(|row| self.inner.state(&row.first)).chain([zero]).collect();
        let (stretches, mut states) = enter(at, start);
        let done = states[states.len() - 1];
        let more = at.lt(done, total);
        let finished = go_on_if(at, more);
        let (is_filled, is_undrained) = (at.le(filled, done), at.lt(done, draining));
        let is_full = at.and(is_filled, is_undrained);
        let (limit, end) = (at.select(is_filled, total, filled), at.with_int(Binary::Add, done, STRETCH));
        let limit = at.select(is_full, draining, limit);
        let end = at.min(end, limit);
        let needed = at.with_int(Binary::Add, end, LAG * rows.len() as i64);
        self.relay.wait(at, needed);

        let (full, partial) = at.branch(is_full);
        for (block, is_full) in [(full, true), (partial, false)] {
            self.at.block = block;
            let states = self.stretch(rows, states.clone(), end, is_full);
            // The next chunk follows only this one's last band.
            let mark = self.at.select(is_last, end, zero);
            self.relay.pass(&mut self.at, mark);
            self.at.end(End::Jump(stretches, states));
        }
        self.at.block = finished;
        self.in_order.push(stretches);
        let width = (states.len() - 1) / rows.len();
        rows.iter().map(|_| states.drain(..width).collect()).collect()
    }

    /// Takes the band's steps up to `end`. `states` has those of the rows, and then the number of the step.
    fn stretch(&mut self, rows: &mut [Row<'a>], states: Vec<Value>, end: Value, is_full: bool) -> Vec<Value> {
        let (header, states) = enter(&mut self.at, states);
        let (step, width) = (states[states.len() - 1], (states.len() - 1) / rows.len());
        let more = self.at.lt(step, end);
        let ended = go_on_if(&mut self.at, more);
        let mut next = Vec::new();
        for (index, row) in rows.iter_mut().enumerate() {
            next.extend(self.step(row, step, &states[index * width..][..width], is_full));
        }
        next.push(self.at.with_int(Binary::Add, step, 1));
        self.at.end(End::Jump(header, next));
        self.at.block = ended;
        self.in_order.push(header);
        states
    }

    /// Takes a row's step, if it has one when the band takes this one.
    fn step(&mut self, row: &mut Row<'a>, step: Value, state: &[Value], is_full: bool) -> Vec<Value> {
        let own = self.at.with_int(Binary::Sub, step, row.lag);
        let has_one = if is_full { self.at.bool(true) } else { self.at.binary(Binary::ULt, own, row.steps) };
        let idle = go_on_if(&mut self.at, has_one);
        row.copier.stand_ins = if is_full { self.held } else { &[] };
        self.resume(row, own, state);
        let next = row.copier.blocks(&mut self.at, &self.inner.nest.blocks[1..], self.inner.nest.header);
        let (join, next) = enter(&mut self.at, self.inner.state(&next).collect());
        self.at.func.blocks[idle].end = End::Jump(join, state.to_vec());
        next
    }

    /// Enters the header of a row's inner loop, after `steps`.
    fn resume(&mut self, row: &mut Row<'a>, steps: Value, state: &[Value]) {
        let (at, mut state) = (&mut self.at, state.iter());
        let value = |(&first, step): (&Value, &Option<Value>)| match *step {
            Some(step) => {
                let distance = at.mul(steps, row.copier.value(step));
                at.add(first, distance)
            }
            None => *state.next().expect("a value for each that does not count"),
        };
        let values: Vec<_> = row.first.iter().zip(&self.inner.steps).map(value).collect();
        row.copier.header(at, self.inner, &values);
    }

    /// Runs what follows a row's inner loop. Gives the kernel's variables after it, from those before.
    fn end(&mut self, row: &mut Row<'a>, state: &[Value], before: Vec<Value>) -> Vec<Value> {
        self.resume(row, row.steps, state);
        let after = self.outside(true);
        let at = &mut self.at;
        let own = row.copier.blocks(at, &after, self.outer.nest.header);
        for (&(log, class), &rows) in self.logs.iter().zip(&row.logs) {
            let len = at.emit(Op::Len(class), &[log], Ty::Int);
            at.emit(Op::Seq(SeqOp::Splice, class), &[log, len, len, rows], Ty::Unit);
        }
        let fail = self.old.exits.keys().next().expect("a kernel has a way to fail");
        let merge = |(index, share): (usize, &Share)| match *share {
            Share::Counter(_) | Share::Last | Share::Flag => own[index],
            Share::Reduction(Binary::Add) => {
                at.emit(Op::Checked(Binary::Add, fail), &[before[index], own[index]], Ty::Int)
            }
            Share::Reduction(op) => at.binary(op, before[index], own[index]),
            Share::Flagged(flag) => at.select(own[flag], own[index], before[index]),
        };
        self.shares.iter().enumerate().map(merge).collect()
    }

    /// The blocks of a row that are before its inner loop, or else after it.
    fn outside(&self, after: bool) -> Vec<Block> {
        let inner = self.inner.nest;
        let is_wanted = |&block: &Block| !inner.contains(block) && self.cfg.dominates(inner.header, block) == after;
        self.outer.nest.blocks[1..].iter().copied().filter(is_wanted).collect()
    }
}
