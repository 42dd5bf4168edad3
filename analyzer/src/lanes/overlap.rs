//! Shows that neighbouring iterations of an inner loop touch different memory, with a few comparisons before it starts.
//!
//! Lanes reorder only the iterations that share a vector, so accesses further apart than that may well meet. So may
//! two where the one that comes first in the body also reaches each element first, as in `a[i] = a[i + 1]`.

use crate::cfg::{Cfg, Loop};
use crate::ir::{Binary, Class, Cursor, Emit, Func, Math, Op, Ty, Value};
use crate::kernel::counted::Counted;

/// Subscripts with more levels than this are not followed.
const DEPTH: u32 = 12;

/// Each store must walk along one sequence. Any other access must keep its distance, or be to other memory, or else
/// the kernel fails. A read of one fixed element is let through, and a store that reaches that element fails.
/// The instructions that are `in_order` need no check.
pub fn guard(func: &mut Func, cfg: &Cfg, nest: &Loop, counted: &Counted, in_order: &[Value]) -> Option<()> {
    let accesses: Vec<_> =
        nest.insts(func).filter(|it| !in_order.contains(it)).filter_map(|value| Access::of(func, value)).collect();
    let (fail, first) = (func.exits.keys().next()?, func.jump_args(nest.preheader()).to_vec());
    let mut at = Cursor::new(func, nest.preheader());
    let trips = counted.trips(&mut at, &first);
    let lanes = at.func.lanes.into();
    let window = at.with_int(Binary::Min, trips, lanes);
    let mut prover = Prover { at, cfg, nest, counted, first, window };
    let mut guards = Vec::new();
    for write in accesses.iter().filter(|access| access.writes) {
        for other in accesses.iter().filter(|other| other.class == write.class) {
            let only_length = other.index.is_none() && !other.writes;
            if write.index.is_some() && only_length
                || write.index.is_none() && other.writes && other.index.is_none() && other.seq == write.seq
            {
                continue;
            }
            if [write.seq, other.seq].iter().any(|&seq| nest.contains(cfg.home(seq))) {
                return None;
            }
            let fixed = other.index.filter(|&index| !other.writes && !nest.contains(cfg.home(index)));
            if let (Some(index), Some(fixed), true) = (write.index, fixed, write.seq == other.seq) {
                let home = cfg.home(write.value);
                guards.push((home, Cursor::new(prover.at.func, home).binary(Binary::Ne, index, fixed)));
            } else {
                let holds = prover.never_meet(write, other);
                (prover.at.func.constant(holds) != Some(0)).then_some(())?;
                guards.push((nest.preheader(), holds));
            }
        }
    }
    for (block, holds) in guards {
        Cursor::new(func, block).emit(Op::Guard(fail), &[holds], Ty::Unit);
    }
    Some(())
}

struct Access {
    value: Value,
    class: Class,
    seq: Value,
    /// `None` for a length or an append.
    index: Option<Value>,
    writes: bool,
}

impl Access {
    fn of(func: &Func, value: Value) -> Option<Access> {
        let (op, args) = (func[value].op, &func[value].args);
        let (class, seq, index) = match op {
            Op::Len(class) | Op::Append(class) => (class, args[0], None),
            Op::Load(class, _) | Op::Store(class, _) => (class, func[args[0]].args[0], Some(func.plain(args[1]))),
            _ => return None,
        };
        Some(Access { value, class, seq, index, writes: op.has_effect() })
    }
}

/// In iteration `t`: `start + slope * t`, plus any multiple of `period`. All three are known before the loop.
#[derive(Clone, Copy)]
struct Walk {
    start: Value,
    slope: Value,
    period: Value,
}

struct Prover<'a> {
    /// At the end of the preheader.
    at: Cursor<'a>,
    cfg: &'a Cfg,
    nest: &'a Loop,
    counted: &'a Counted,
    first: Vec<Value>,
    /// The most iterations that share a vector.
    window: Value,
}

impl Prover<'_> {
    fn never_meet(&mut self, a: &Access, b: &Access) -> Value {
        let (Some(x), Some(y)) = (a.index, b.index) else { return self.at.binary(Binary::Ne, a.seq, b.seq) };
        let (x, y) = (self.walk(x, DEPTH), self.walk(y, DEPTH));
        let mut distant = self.keep_apart(x, y);
        let in_layout = if self.comes_before(a, b) { Some((x, y)) } else { self.comes_before(b, a).then_some((y, x)) };
        if let Some(leads) = in_layout.and_then(|(first, second)| self.leads(first, second)) {
            distant = self.at.or(distant, leads);
        }
        if a.seq == b.seq {
            return distant;
        }
        // Views of one buffer are sequences of their own, with the same memory and the same indexes.
        let [x, y] = [a.seq, b.seq].map(|seq| self.at.emit(Op::Column(a.class, 0), &[seq], Ty::Int));
        let (elsewhere, idle) = (self.at.binary(Binary::Ne, x, y), self.at.with_int(Binary::Eq, self.window, 0));
        let harmless = self.at.or(elsewhere, idle);
        self.at.or(harmless, distant)
    }

    /// Whether all lanes are done with `a` before any starts on `b`.
    fn comes_before(&self, a: &Access, b: &Access) -> bool {
        let (from, to) = (self.cfg.home(a.value), self.cfg.home(b.value));
        let position = |value: Value| self.at.func.blocks[from].insts.iter().position(|&it| it == value);
        let is_earlier = if from == to { position(a.value) < position(b.value) } else { self.cfg.dominates(from, to) };
        is_earlier && self.cfg.depth(from) == self.nest.depth
    }

    /// Whether `first` is ahead of `second`, where both go the same way by ones.
    fn leads(&mut self, first: Walk, second: Walk) -> Option<Value> {
        let constants =
            [first.slope, second.slope, first.period, second.period].map(|it| self.at.func.int_constant(it));
        let ahead = match constants {
            [Some(1), Some(1), Some(0), Some(0)] => self.at.sub(first.start, second.start),
            [Some(-1), Some(-1), Some(0), Some(0)] => self.at.sub(second.start, first.start),
            _ => return None,
        };
        Some(self.at.between(ahead, 0, 1 << 48))
    }

    /// Whether no two iterations of one window name the same index.
    fn keep_apart(&mut self, a: Walk, b: Walk) -> Value {
        let period = self.gcd(a.period, b.period);
        let (at, window) = (&mut self.at, self.window);
        let constants = [a.slope, b.slope, period].map(|value| at.func.int_constant(value));
        if matches!(constants, [Some(0), ..] | [_, Some(0), _] | [.., Some(1)]) {
            return at.bool(false);
        }
        let gap = at.sub(a.start, b.start);
        let (gap, step) = (magnitude(at, gap), magnitude(at, a.slope));
        let (alike, moves) = (at.eq(a.slope, b.slope), at.between(step, 1, 1 << 48));
        let span = at.mul(step, window);
        let apart = if constants[2] == Some(0) {
            let lanes = at.func.lanes.into();
            let whole = at.with_int(Binary::Mul, step, lanes);
            let (between_steps, beyond) = (at.binary(Binary::ULt, gap, step), at.le(whole, gap));
            at.or(between_steps, beyond)
        } else {
            let divisor = at.with_int(Binary::Max, period, 1);
            let rest = at.binary(Binary::URem, gap, divisor);
            let (aligned, roomy) = (at.with_int(Binary::Eq, rest, 0), at.le(span, period));
            at.and(aligned, roomy)
        };
        let walks = at.and(alike, moves);
        at.and(walks, apart)
    }

    fn walk(&mut self, index: Value, depth: u32) -> Walk {
        let (index, zero) = (self.at.func.plain(index), self.at.int(0));
        let (cfg, nest) = (self.cfg, self.nest);
        let is_fixed = |value: Value| !nest.contains(cfg.home(value));
        let inst = self.at.func[index].clone();
        let params = &self.at.func.blocks[nest.header].params;
        let counter = self.counted.counters.iter().find(|counter| params[counter.index] == index);
        match (inst.op, &inst.args[..]) {
            _ if is_fixed(index) => Walk { start: index, slope: zero, period: zero },
            _ if let Some(counter) = counter => {
                Walk { start: self.first[counter.index], slope: counter.step, period: zero }
            }
            (
                Op::Binary(op @ (Binary::Add | Binary::Sub)) | Op::Checked(op @ (Binary::Add | Binary::Sub), _),
                &[a, b],
            ) if depth > 0 => {
                let (a, b) = (self.walk(a, depth - 1), self.walk(b, depth - 1));
                let (start, slope) = (self.at.binary(op, a.start, b.start), self.at.binary(op, a.slope, b.slope));
                Walk { start, slope, period: self.gcd(a.period, b.period) }
            }
            (Op::Binary(Binary::Mul) | Op::Checked(Binary::Mul, _), &[a, b])
                if depth > 0 && (is_fixed(a) || is_fixed(b)) =>
            {
                let (factor, walk) = if is_fixed(a) { (a, b) } else { (b, a) };
                let Walk { start, slope, period } = self.walk(walk, depth - 1);
                let size = magnitude(&mut self.at, factor);
                Walk {
                    start: self.at.mul(start, factor),
                    slope: self.at.mul(slope, factor),
                    period: self.at.mul(period, size),
                }
            }
            _ => Walk { start: zero, slope: zero, period: self.at.int(1) },
        }
    }

    fn gcd(&mut self, a: Value, b: Value) -> Value {
        match [a, b].map(|value| self.at.func.int_constant(value)) {
            _ if a == b => a,
            [Some(0), _] | [_, Some(1)] => b,
            [_, Some(0)] | [Some(1), _] => a,
            _ => self.at.math(Math::Gcd, &[a, b]),
        }
    }
}

fn magnitude(at: &mut Cursor<'_>, value: Value) -> Value {
    let zero = at.int(0);
    let minus = at.sub(zero, value);
    at.max(value, minus)
}
