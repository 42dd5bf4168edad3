//! The cheap test: each subscript as an evenly spaced range that moves with the iteration.
//!
//! That is exact for `a[i + k]` and `a[i * cols + j]`. For a triangle or a wrapped index, it names too many elements.

use smallvec::SmallVec;

use super::{Memory, Span};
use crate::ir::Binary;
use crate::kernel::address::{Address, Division, Rule, Term};
use crate::solver::gcd;

/// The elements in a cache line.
const LINE: u64 = 8;

/// In iteration `t`, some of `slope * t + low`, `... + stride`, and so on up to `slope * t + high`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Linear {
    pub slope: i128,
    low: i128,
    high: i128,
    /// 0 if `low` is `high`.
    stride: i128,
}

/// All that an access may touch. `None` stands for any.
#[derive(Clone)]
pub struct Cover {
    /// The argument that the rows start from.
    pub root: Option<u32>,
    pub rows: SmallVec<[(u8, Option<Linear>); 2]>,
    pub index: Option<Linear>,
}

impl Cover {
    /// `None` if the arguments show that the access is never made.
    pub fn of(address: &Address, args: &[u64], trips: u64, memory: &impl Memory) -> Option<Cover> {
        let mut evaluator = Evaluator { address, args, last: i128::from(trips) - 1, values: SmallVec::new() };
        for term in &address.terms {
            let value = evaluator.linear(term, memory).filter(|it| it.fits(evaluator.last));
            if matches!(term.rule, Rule::Require(truth) if value.and_then(Linear::constant) == Some((!truth).into())) {
                return None;
            }
            evaluator.values.push(value);
        }
        let (values, path) = (evaluator.values, address.path.as_ref());
        Some(Cover {
            root: path.map(|path| path.root),
            rows: path.iter().flat_map(|path| &path.rows).map(|&(column, index)| (column, values[index])).collect(),
            index: address.index.and_then(|index| values[index]),
        })
    }

    /// Names the elements of iterations `start..end`.
    pub fn spans(&self, args: &[u64], start: u64, end: u64, memory: &impl Memory, visit: &mut impl FnMut(Span)) {
        let mut within = |seq, index: Option<Linear>| visit(Linear::span(index, seq, memory.len(seq)));
        // Single elements at a fixed distance make one span, and so do ranges that follow each other closely.
        let merged = match self.index {
            _ if self.moves() => None,
            Some(index) => index.merged(start.into(), end.into()).map(Some),
            None => Some(None),
        };
        match (merged, self.index) {
            (Some(all), _) => self.sequences(args, 0, memory, &mut |seq| within(seq, all)),
            // Where iterations go down the columns of a flat grid, its rows make longer spans.
            (_, Some(index)) if !self.moves() && index.is_columnar() && end - start >= LINE => {
                let top = Linear { slope: index.slope, ..Linear::exactly(index.low) }.merged(start.into(), end.into());
                let top = top.expect("single elements are evenly spaced");
                self.sequences(args, 0, memory, &mut |seq| {
                    let (len, mut row) = (memory.len(seq), top);
                    for _ in 0..=((index.high - index.low) / index.stride) as u64 {
                        visit(Linear::span(Some(row), seq, len));
                        (row.low, row.high) = (row.low + index.stride, row.high + index.stride);
                    }
                });
            }
            _ => (start..end).for_each(|iteration| {
                let index = self.index.map(|index| index.at(iteration.into()));
                self.sequences(args, iteration, memory, &mut |seq| within(seq, index));
            }),
        }
    }
}

struct Evaluator<'a> {
    address: &'a Address,
    args: &'a [u64],
    last: i128,
    values: SmallVec<[Option<Linear>; 24]>,
}

impl Evaluator<'_> {
    fn linear(&self, term: &Term, memory: &impl Memory) -> Option<Linear> {
        let arg = |index: usize| self.values[term.args[index]];
        let constant = |index: usize| arg(index)?.constant().map(|value| value as i64);
        let below = |len: Linear| Some(Linear::between(0, len.constant().filter(|&len| len > 0)? - 1));
        if (0..term.args.len()).all(|index| constant(index).is_some())
            && let Some(value) = term.rule.apply(|index| constant(index).unwrap_or(0))
        {
            return Some(Linear::exactly(value.into()));
        }
        match term.rule {
            Rule::Argument(word) => Some(Linear::exactly(self.args[word as usize].cast_signed().into())),
            Rule::Iteration => Some(Linear { slope: 1, ..Linear::exactly(0) }),
            Rule::Counter { upward, .. } => {
                let sign = if upward { 1 } else { -1 };
                let [first, step, bound] = [0, 1, 2].map(|part| Some(arg(part)?.times(sign)));
                Some(self.counter(first?, step?.constant().filter(|&step| step > 0)?, bound?).times(sign))
            }
            Rule::Any(_) => below(arg(0)?),
            Rule::Binary(op) => self.binary(op, arg(0), arg(1)?),
            Rule::Select => arg(if constant(0)? == 0 { 2 } else { 1 }),
            Rule::Checked => match arg(0).map(|index| (index, index.over(self.last))) {
                Some((index, all)) if all.low >= 0 => Some(index),
                Some((index, all)) if all.high < 0 && constant(1)? >= 0 => Some(index.plus(arg(1)?)),
                _ => below(arg(1)?),
            },
            Rule::Require(_) => arg(0),
            Rule::Len(_) => match self.address.terms[term.args[0]].rule {
                Rule::Sequence(word) => Some(Linear::exactly(memory.len(self.args[word as usize]).into())),
                _ => None,
            },
            _ => None,
        }
    }

    fn binary(&self, op: Binary, a: Option<Linear>, b: Linear) -> Option<Linear> {
        let range = a.map(|a| a.over(self.last));
        if let Some(division) = b.constant().and_then(|b| Division::of(op, b as i64)).filter(|it| it.gives_rest) {
            let divisor = division.divisor.into();
            let is_rest = range.is_some_and(|range| range.low >= 0 && range.high < divisor);
            return if is_rest { a } else { Some(Linear::between(0, divisor - 1)) };
        }
        let a = a?;
        let is_less = |or_equal: bool| {
            let gap = b.plus(a.times(-1)).over(self.last);
            let least = i128::from(!or_equal);
            (gap.low >= least || gap.high < least).then_some(gap.low >= least)
        };
        match op {
            Binary::Add => Some(a.plus(b)),
            Binary::Sub => Some(a.plus(b.times(-1))),
            Binary::Mul => a.constant().map(|a| b.times(a)).or_else(|| Some(a.times(b.constant()?))),
            Binary::Lt | Binary::Le => Some(Linear::exactly(is_less(op == Binary::Le)?.into())),
            Binary::Min | Binary::Max => {
                let is_least = is_less(true).or_else(|| is_less(false))?;
                Some(if is_least == (op == Binary::Min) { a } else { b })
            }
            _ => None,
        }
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
    fn exactly(value: i128) -> Linear {
        Linear::between(value, value)
    }

    fn between(low: i128, high: i128) -> Linear {
        Linear { slope: 0, low, high, stride: (high > low).into() }
    }

    /// `count` values from `first` on, if there are any.
    pub fn points(first: i64, slope: i64, count: u64) -> Option<Linear> {
        let last = count.checked_sub(1)?;
        Some(Linear { slope: slope.into(), ..Linear::exactly(first.into()) }.over(last.into()))
    }

    /// Past 64 bits the kernel's arithmetic wraps or fails, and this no longer describes it.
    fn fits(self, last: i128) -> bool {
        let fits = |value: i128| i64::try_from(value).is_ok();
        let end = || self.at(last);
        fits(self.slope) && fits(self.low) && fits(self.high) && fits(end().low) && fits(end().high)
    }

    /// Whether iterations are closer together than the elements of one, which are not too many to go through.
    fn is_columnar(self) -> bool {
        self.slope.abs() < self.stride && (self.high - self.low) / self.stride < 1 << 20
    }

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

    pub fn at(self, iteration: i128) -> Linear {
        let offset = self.slope * iteration;
        Linear { slope: 0, low: self.low + offset, high: self.high + offset, ..self }
    }

    /// Covers iterations `0..=last`, and perhaps more.
    pub fn over(self, last: i128) -> Linear {
        self.at(0).plus(Linear::between(0, last).times(self.slope))
    }

    /// Exactly the elements of iterations `start..end`, if they are evenly spaced.
    fn merged(self, start: i128, end: i128) -> Option<Linear> {
        let even = self.stride == 0 || self.slope == 0 || self.slope.abs() == self.high - self.low + self.stride;
        even.then(|| Linear { slope: self.slope, ..self.at(start) }.over(end - start - 1))
    }

    /// The elements of a sequence of `len` that an index with no slope may name.
    #[inline]
    pub fn span(index: Option<Linear>, seq: u64, len: u64) -> Span {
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
pub fn distance(a: Option<Linear>, b: Option<Linear>, trips: u64) -> u64 {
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
