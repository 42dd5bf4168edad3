//! Checks a subscript that moves with a loop's counter before the loop, at its first and last values. The same
//! goes for a divisor.
//!
//! Only a kernel can: a check that fails early costs it nothing but the chunk, which would have failed anyway. What
//! comes out of an inner loop has the same form as what went in, so it may move on out of the next.

use rustc_hash::FxHashMap;

use super::counted::Counted;
use crate::cfg::{Cfg, Loop};
use crate::ir::{Binary, Cursor, Emit, Func, Inst, Op, Ty, Unary, Value};

/// With no more iterations than this and no steeper subscripts, one cannot wrap around between two checks.
const MOST_TRIPS: i64 = 1 << 40;
const STEEPEST: i64 = 1 << 20;
/// Nor can a sum of two that start within this overflow.
const MODEST: i64 = 1 << 61;
/// Subscripts with more levels than this are not followed.
const DEPTH: u32 = 12;

pub fn run(func: &mut Func) {
    // Inner loops first. No block is added, so the loops keep their numbers.
    for index in (0..Cfg::new(func).loops.len()).rev() {
        let cfg = Cfg::new(func);
        let nest = &cfg.loops[index];
        if let Some(counted) = Counted::find(func, &cfg, nest).filter(|counted| counted.decides_all_exits(func, nest)) {
            hoist(func, &cfg, nest, &counted);
        }
    }
}

fn hoist(func: &mut Func, cfg: &Cfg, nest: &Loop, counted: &Counted) {
    let is_routine = |value: &Value| {
        let home = cfg.home(*value);
        cfg.depth(home) == nest.depth
            && cfg.dominates(home, nest.latch())
            && counted.tests.iter().all(|test| cfg.dominates(test.stay, home))
    };
    let guards: Vec<_> = nest.insts(func).filter(is_routine).collect();
    let first = func.jump_args(nest.preheader()).to_vec();
    let mut at = Cursor::new(func, nest.preheader());
    let trips = counted.trips(&mut at, &first);
    let (zero, before_last) = (at.int(0), at.with_int(Binary::Sub, trips, 1));
    let (runs, last) = (at.lt(zero, trips), at.max(before_last, zero));
    let mut mover = Mover { at, cfg, nest, counted, first, sums: Vec::new() };

    let (mut replacements, mut are_trips_checked) = (FxHashMap::default(), false);
    for guard in guards {
        let Inst { op: op @ Op::Guard(_), args, .. } = mover.at.func[guard].clone() else { continue };
        let test = mover.at.func[args[0]].clone();
        mover.sums.clear();
        if args.len() == 1
            && let Some(holds) = mover.never_zero(&test, runs, last)
        {
            mover.at.emit(op, &[holds], Ty::Unit);
            mover.at.func.blocks[cfg.home(guard)].insts.retain(|&value| value != guard);
            continue;
        }
        let (Op::Binary(Binary::ULt), &[index, len]) = (test.op, &test.args[..]) else { continue };
        let is_length = mover.at.func.int_constant(len).is_none_or(|len| len >= 0);
        let (true, Some((start, slope)), Some((len, 0))) =
            (is_length, mover.line(index, DEPTH), mover.line(len, DEPTH))
        else {
            continue;
        };
        let at = &mut mover.at;
        let (anything, span) = (at.int(-1), at.int(2 * MODEST));
        // A loop that counts down over nothing starts at -1, the one value that is not below `anything`.
        let start = if slope < 0 {
            let far = at.int(MODEST);
            let shift = at.select(runs, zero, far);
            at.add(start, shift)
        } else {
            start
        };
        // Each check is moved again by every loop further out, so needless ones would multiply with the depth.
        let mut checks = vec![(start, len)];
        if slope != 0 {
            let distance = at.with_int(Binary::Mul, last, slope);
            checks.push((at.add(start, distance), len));
        }
        if (slope != 0 || !mover.sums.is_empty()) && !std::mem::replace(&mut are_trips_checked, true) {
            checks.push((last, at.int(MOST_TRIPS)));
        }
        for (sum, op, operands) in mover.sums.drain(..) {
            at.func.values[sum].op = op;
            checks.extend(operands.iter().map(|&operand| (at.with_int(Binary::Add, operand, MODEST), span)));
        }
        for (value, limit) in checks {
            let limit = at.select(runs, limit, anything);
            let inside = at.binary(Binary::ULt, value, limit);
            at.emit(op, &[inside], Ty::Unit);
        }
        at.func.blocks[cfg.home(guard)].insts.retain(|&value| value != guard);
        replacements.extend(args.get(1).map(|&value| (guard, value)));
    }
    func.replace_uses(&replacements);
}

struct Mover<'a> {
    /// At the end of the preheader.
    at: Cursor<'a>,
    cfg: &'a Cfg,
    nest: &'a Loop,
    counted: &'a Counted,
    first: Vec<Value>,
    /// The checked sums and differences met on the way, each with its plain operation and its first operands.
    sums: Vec<(Value, Op, Vec<Value>)>,
}

impl Mover<'_> {
    /// If this tests a divisor that moves by ones: whether it stays clear of zero.
    fn never_zero(&mut self, test: &Inst, runs: Value, last: Value) -> Option<Value> {
        let (Op::Binary(Binary::FNe), &[divisor, zero]) = (test.op, &test.args[..]) else { return None };
        let func = &self.at.func;
        (func[divisor].op == Op::Unary(Unary::ToFloat) && func.constant(zero) == Some(0)).then_some(())?;
        let (start, slope) = self.line(func[divisor].args[0], DEPTH).filter(|(_, slope)| slope.abs() == 1)?;
        // Even if it wraps around, it meets zero only after this many steps.
        let zero = self.at.int(0);
        let steps = if slope < 0 { start } else { self.at.sub(zero, start) };
        let (misses, is_idle) = (self.at.binary(Binary::ULt, last, steps), self.at.not(runs));
        Some(self.at.or(misses, is_idle))
    }

    /// What `value` is in the first iteration, and how much each adds to it.
    fn line(&mut self, value: Value, depth: u32) -> Option<(Value, i64)> {
        if !self.nest.contains(self.cfg.home(value)) {
            return Some((value, 0));
        }
        let (mut inst, depth) = (self.at.func[value].clone(), depth.checked_sub(1)?);
        if let Some(inner) = inst.forwarded() {
            return self.line(inner, depth);
        }
        let params = &self.at.func.blocks[self.nest.header].params;
        if let Some(counter) = self.counted.counters.iter().find(|counter| params[counter.index] == value) {
            let step = self.at.func.int_constant(counter.step).filter(|step| step.unsigned_abs() <= STEEPEST as u64)?;
            return Some((self.first[counter.index], step));
        }
        inst.op = match inst.op {
            Op::Checked(op, _) | Op::Binary(op) if !op.divides() => Op::Binary(op),
            Op::Select => Op::Select,
            _ => return None,
        };
        let (starts, slopes): (Vec<_>, Vec<_>) =
            inst.args.iter().map(|&arg| self.line(arg, depth)).collect::<Option<Vec<_>>>()?.into_iter().unzip();
        let slope = match (inst.op, &slopes[..]) {
            _ if slopes.iter().all(|&slope| slope == 0) => 0,
            (Op::Binary(Binary::Add), [a, b]) => a + b,
            (Op::Binary(Binary::Sub), [a, b]) => a - b,
            (Op::Binary(Binary::Mul), [a, 0]) => a.checked_mul(self.at.func.int_constant(inst.args[1])?)?,
            _ => return None,
        };
        if matches!(self.at.func[value].op, Op::Checked(Binary::Add | Binary::Sub, _)) {
            self.sums.push((value, inst.op, starts.clone()));
        }
        inst.args = starts.into();
        (slope.unsigned_abs() <= STEEPEST as u64).then(|| (self.at.emit_inst(inst), slope))
    }
}
