//! The run-time stage: decides, from a kernel's actual arguments, how many of its next iterations are independent.
//!
//! `a[i] = a[i + k]` is independent for any count if `k` is 0, and for `k` iterations at a time otherwise. Two
//! accesses are first compared by their subscripts, as if they were in one sequence. If that shows nothing, the
//! sequences themselves are compared, row by row. Doubt shortens the run: that costs speed, never a wrong result.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::Binary;
use crate::kernel::{Access, Expr, Kernel, Place, Touch};

/// A view of the sequences that a kernel's arguments refer to.
pub trait Memory {
    fn len(&self, seq: u64) -> u64;
    /// The same for two sequences whose indexes name the same elements, as with the views of one array.
    fn identity(&self, seq: u64) -> u64;
    /// The sequence in a column of an element, or `None` if that element is something else.
    fn row(&self, seq: u64, column: u8, index: u64) -> Option<u64>;
}

/// Proof that a kernel's next iterations may run in any order.
pub struct Independent {
    trips: u64,
    writes: Vec<Resolved>,
}

/// Elements `first`, `first + stride`, ... of one sequence, `count` in all.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub seq: u64,
    pub first: u64,
    pub stride: u64,
    pub count: u64,
}

/// Finds the longest run of independent iterations, up to `trips`, that starts at the kernel's next one.
/// That can be none, if the loop reads a sequence that it appends to.
pub fn prove(kernel: &Kernel, args: &[u64], trips: u64, memory: &impl Memory) -> Independent {
    let evaluator = Evaluator { args, last: i128::from(trips) - 1 };
    let accesses: Vec<_> = kernel.accesses.iter().map(|access| evaluator.access(access)).collect();
    let (mut safe, mut doubtful) = (trips, SmallVec::<[usize; 8]>::new());
    for (a, first) in kernel.accesses.iter().enumerate() {
        for (b, second) in kernel.accesses.iter().enumerate().filter(|(_, second)| second.class == first.class) {
            match (first.touch, second.touch) {
                (Touch::Append, _) if a != b && accesses[b].may_reach(accesses[a].root, trips, memory) => {
                    return Independent { trips: 0, writes: Vec::new() };
                }
                (Touch::Write, Touch::Read | Touch::Write) => {
                    let distance = distance(accesses[a].index, accesses[b].index, trips);
                    if distance < trips && !accesses[a].is_apart_from(&accesses[b], memory) {
                        safe = safe.min(distance);
                        doubtful.extend([a, b]);
                    }
                }
                _ => {}
            }
        }
    }
    if safe < trips {
        doubtful.sort_unstable();
        doubtful.dedup();
        safe = safe.max(apart_until(doubtful.iter().map(|&index| &accesses[index]), trips, memory));
    }
    Independent { trips: safe, writes: accesses.into_iter().filter(|access| access.writes).collect() }
}

impl Independent {
    pub fn trips(&self) -> u64 {
        self.trips
    }

    /// Names all that iterations `start..end` may write. No other iteration of the run touches any of it.
    pub fn footprint(&self, start: u64, end: u64, memory: &impl Memory, visit: &mut impl FnMut(Span)) {
        for access in &self.writes {
            let mut within = |seq, index: Option<Linear>| visit(Linear::span(index, seq, memory.len(seq)));
            let steady = access.rows.iter().all(|(_, index)| index.is_none_or(|index| index.slope == 0));
            // Single elements at a fixed distance make one span, and so do ranges that follow each other closely.
            match access.index.filter(|_| steady).and_then(|index| index.merged(start.into(), end.into())) {
                Some(all) => access.sequences(0, memory, &mut |seq| within(seq, Some(all))),
                None => (start..end).for_each(|iteration| {
                    let index = access.index.map(|index| index.at(iteration.into()));
                    access.sequences(iteration, memory, &mut |seq| within(seq, index));
                }),
            }
        }
    }
}

/// In iteration `t`, some of `slope * t + low`, `... + stride`, and so on up to `slope * t + high`.
#[derive(Clone, Copy, Debug)]
struct Linear {
    slope: i128,
    low: i128,
    high: i128,
    /// 0 if `low` is `high`.
    stride: i128,
}

struct Resolved {
    /// 0 if the sequence is unknown.
    root: u64,
    rows: SmallVec<[(u8, Option<Linear>); 2]>,
    index: Option<Linear>,
    writes: bool,
}

struct Evaluator<'a> {
    args: &'a [u64],
    last: i128,
}

impl Evaluator<'_> {
    fn access(&self, access: &Access) -> Resolved {
        let (mut place, mut rows) = (&access.place, SmallVec::new());
        while let Place::Row { outer, column, index } = place {
            rows.insert(0, (*column, self.linear(index)));
            place = outer;
        }
        let root = if let Place::Argument(word) = place { self.args[*word as usize] } else { 0 };
        Resolved { root, rows, index: self.linear(&access.index), writes: access.touch == Touch::Write }
    }

    fn linear(&self, expr: &Expr) -> Option<Linear> {
        let exactly = |value: i64| Linear { slope: 0, low: value.into(), high: value.into(), stride: 0 };
        let linear = match expr {
            Expr::Constant(value) => exactly(*value),
            Expr::Argument(word) => exactly(self.args[*word as usize].cast_signed()),
            Expr::Iteration => Linear { slope: 1, ..exactly(0) },
            Expr::Binary(op, operands) => {
                let (a, b) = (self.linear(&operands[0])?, self.linear(&operands[1])?);
                match op {
                    Binary::Add => a.plus(b),
                    Binary::Sub => a.plus(b.times(-1)),
                    _ => a.constant().map(|a| b.times(a)).or_else(|| Some(a.times(b.constant()?)))?,
                }
            }
            Expr::Counter { upward, parts } => {
                let sign = if *upward { 1 } else { -1 };
                let [first, step, bound] = [0, 1, 2].map(|part| Some(self.linear(&parts[part])?.times(sign)));
                self.counter(first?, step?.constant().filter(|&step| step > 0)?, bound?).times(sign)
            }
            Expr::Checked(parts) => self.linear(&parts[0]).or_else(|| {
                let last = self.linear(&parts[1])?.constant().filter(|&len| len > 0)? - 1;
                Some(Linear { slope: 0, low: 0, high: last, stride: (last > 0).into() })
            })?,
            Expr::Unknown => return None,
        };
        // Past 64 bits the kernel's arithmetic wraps or fails, and this no longer describes it.
        let fits = |value: i128| i64::try_from(value).is_ok();
        (fits(linear.slope) && fits(linear.low) && fits(linear.high)).then_some(linear).filter(|it| {
            let all = it.over(self.last);
            fits(all.low) && fits(all.high)
        })
    }

    fn counter(&self, first: Linear, step: i128, bound: Linear) -> Linear {
        let (first, bound) =
            if first.slope == bound.slope { (first, bound) } else { (first.over(self.last), bound.over(self.last)) };
        let stride = gcd(first.stride, step);
        let high = first.low + (bound.high - first.low).max(0) / stride * stride;
        Linear { high, stride: if high == first.low { 0 } else { stride }, ..first }
    }
}

impl Linear {
    fn constant(self) -> Option<i128> {
        (self.slope == 0 && self.low == self.high).then_some(self.low)
    }

    fn plus(self, other: Linear) -> Linear {
        let (slope, stride) = (self.slope + other.slope, gcd(self.stride, other.stride));
        Linear { slope, low: self.low + other.low, high: self.high + other.high, stride }
    }

    fn times(self, factor: i128) -> Linear {
        let (a, b) = (self.low * factor, self.high * factor);
        Linear { slope: self.slope * factor, low: a.min(b), high: a.max(b), stride: self.stride * factor.abs() }
    }

    fn at(self, iteration: i128) -> Linear {
        let offset = self.slope * iteration;
        Linear { slope: 0, low: self.low + offset, high: self.high + offset, ..self }
    }

    /// Covers iterations `0..=last`, and perhaps more.
    fn over(self, last: i128) -> Linear {
        let steps = Linear { slope: 0, low: 0, high: last, stride: (last > 0).into() }.times(self.slope);
        self.at(0).plus(steps)
    }

    /// Exactly the elements of iterations `start..end`, if they are evenly spaced.
    fn merged(self, start: i128, end: i128) -> Option<Linear> {
        let even = self.stride == 0 || self.slope.abs() == self.high - self.low + self.stride;
        even.then(|| Linear { slope: self.slope, ..self.at(start) }.over(end - start - 1))
    }

    /// The elements of a sequence of `len` that an index with no slope may name.
    fn span(index: Option<Linear>, seq: u64, len: u64) -> Span {
        let Some(Linear { low, high, stride, .. }) = index else {
            return Span { seq, first: 0, stride: 1, count: len };
        };
        let stride = stride.max(1);
        let first = if low < 0 { low.rem_euclid(stride) } else { low };
        let last = high.min(i128::from(len) - 1);
        let count = if last < first { 0 } else { (last - first) as u64 / stride as u64 + 1 };
        Span { seq, first: first as u64, stride: stride as u64, count }
    }
}

/// How many iterations in a row cannot name one index through `a` and `b`.
fn distance(a: Option<Linear>, b: Option<Linear>, trips: u64) -> u64 {
    let (Some(a), Some(b)) = (a, b) else { return 1 };
    let last = i128::from(trips) - 1;
    let (slope, gap) = match a.slope == b.slope {
        true => (a.slope.abs(), b.at(0).plus(a.at(0).times(-1))),
        false => (0, b.over(last).plus(a.over(last).times(-1))),
    };
    // Iterations `d` apart meet only if `slope * d` is one of the gaps, or the negative of one.
    let nearest = |gap: Linear| {
        let is_gap = |value: i128| (gap.low..=gap.high).contains(&value) && (value - gap.low) % gap.stride.max(1) == 0;
        if slope == 0 {
            return is_gap(0).then_some(1);
        }
        let first = (gap.low + slope - 1).div_euclid(slope).max(1);
        // The remainders repeat after `stride` steps.
        (first..=last.min(gap.high / slope).min(first + gap.stride)).find(|&distance| is_gap(slope * distance))
    };
    [nearest(gap), nearest(gap.times(-1))].into_iter().flatten().min().map_or(trips, |distance| distance as u64)
}

/// The first iteration that uses a sequence that an earlier one wrote, or writes one that an earlier one used.
fn apart_until<'a>(accesses: impl Iterator<Item = &'a Resolved> + Clone, trips: u64, memory: &impl Memory) -> u64 {
    if accesses.clone().any(|access| access.root == 0) {
        return 1;
    }
    let mut distinct: SmallVec<[&Resolved; 8]> = SmallVec::new();
    for access in accesses.clone().filter(|it| it.writes).chain(accesses.filter(|it| !it.writes)) {
        if !distinct.iter().any(|other| other.has_sequences_of(access)) {
            distinct.push(access);
        }
    }
    // For each sequence: the first iteration to use it, and whether any has written it.
    let mut users: FxHashMap<u64, (u64, bool)> = FxHashMap::default();
    let clashes = |iteration: &u64| {
        let mut clash = false;
        // What is the same in every iteration has shown all that it can after two.
        for access in distinct.iter().filter(|access| *iteration < 2 || access.moves()) {
            access.sequences(*iteration, memory, &mut |seq| {
                let (first, written) = users.entry(memory.identity(seq)).or_insert((*iteration, false));
                *written |= access.writes;
                clash |= *written && *first != *iteration;
            });
        }
        clash
    };
    let needed = if distinct.iter().any(|access| access.moves()) { trips } else { trips.min(2) };
    (0..needed).find(clashes).unwrap_or(trips)
}

impl Resolved {
    fn moves(&self) -> bool {
        self.rows.iter().any(|(_, index)| index.is_some_and(|index| index.slope != 0))
    }

    fn is_apart_from(&self, other: &Resolved, memory: &impl Memory) -> bool {
        let is_known = |access: &Resolved| access.rows.is_empty() && access.root != 0;
        is_known(self) && is_known(other) && memory.identity(self.root) != memory.identity(other.root)
    }

    fn has_sequences_of(&self, other: &Resolved) -> bool {
        let key =
            |&(column, index): &(u8, Option<Linear>)| (column, index.map(|it| (it.slope, it.low, it.high, it.stride)));
        self.root == other.root && self.rows.iter().map(key).eq(other.rows.iter().map(key))
    }

    fn may_reach(&self, target: u64, trips: u64, memory: &impl Memory) -> bool {
        let whole = |&(column, index): &(u8, Option<Linear>)| (column, index.map(|it| it.over(i128::from(trips) - 1)));
        let mut found = false;
        descend(self.root, &self.rows.iter().map(whole).collect::<Vec<_>>(), 0, memory, &mut |seq| {
            found |= seq == target
        });
        found
    }

    fn sequences(&self, iteration: u64, memory: &impl Memory, visit: &mut impl FnMut(u64)) {
        descend(self.root, &self.rows, iteration, memory, visit);
    }
}

fn descend(seq: u64, rows: &[(u8, Option<Linear>)], iteration: u64, memory: &impl Memory, visit: &mut impl FnMut(u64)) {
    let Some((&(column, index), rest)) = rows.split_first() else { return visit(seq) };
    let span = Linear::span(index.map(|index| index.at(iteration.into())), seq, memory.len(seq));
    for row in (0..span.count).filter_map(|step| memory.row(seq, column, span.first + step * span.stride)) {
        descend(row, rest, iteration, memory, visit);
    }
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { gcd(b, a % b) }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn random(rng: &mut fastrand::Rng) -> Linear {
        let (low, stride, count) = (rng.i128(-12..40), rng.i128(1..6), rng.i128(0..4));
        Linear { slope: rng.i128(-5..6), low, high: low + stride * count, stride: if count == 0 { 0 } else { stride } }
    }

    fn elements(index: Linear) -> BTreeSet<i128> {
        (index.low..=index.high).step_by(index.stride.max(1) as usize).collect()
    }

    #[test]
    fn iterations_nearer_than_the_distance_never_meet() {
        let (mut rng, mut proved) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..20_000 {
            let (a, mut b, trips) = (random(&mut rng), random(&mut rng), rng.u64(1..14));
            b.slope = if rng.bool() { a.slope } else { b.slope };
            let safe = distance(Some(a), Some(b), trips);
            proved += u32::from(safe == trips);
            for (s, t) in (0..trips).flat_map(|s| (0..trips).map(move |t| (s, t))) {
                let meet = !elements(a.at(s.into())).is_disjoint(&elements(b.at(t.into())));
                assert!(!meet || s == t || s.abs_diff(t) >= safe, "{a:?} and {b:?} meet at {s} and {t}, within {safe}");
            }
        }
        assert!(proved > 8_000, "only {proved} pairs were shown independent");
    }

    #[test]
    fn a_merged_footprint_is_exact() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..20_000 {
            let (index, start) = (random(&mut rng), rng.i128(0..5));
            let end = start + rng.i128(1..5);
            if let Some(all) = index.merged(start, end) {
                assert_eq!(elements(all), (start..end).flat_map(|t| elements(index.at(t))).collect(), "{index:?}");
            }
        }
    }
}
