//! Which stretch of a sequence an access keeps to, and which it is sure to fill.
//!
//! The first may be too long and the second too short. Both hold for iterations that do not fail.

use std::ops::Range;

use smallvec::SmallVec;

use super::Memory;
use super::linear::{Cover, Linear};
use crate::ir::Binary;
use crate::kernel::address::{Address, Rule};

/// The indexes that the next `trips` iterations may name, in a sequence of `len`.
pub fn extent(address: &Address, args: &[u64], trips: u64, len: u64, memory: &impl Memory) -> Range<u64> {
    let Some(cover) = Cover::of(address, args, trips, memory) else { return 0..0 };
    let span = Linear::span(cover.index.map(|index| index.over(i128::from(trips) - 1)), 0, len);
    span.count.checked_sub(1).map_or(0..0, |last| span.first..span.first + last * span.stride + 1)
}

/// The indexes that they do name, if those leave no gap. The access must be made for each value of its counters.
pub fn filled(address: &Address, args: &[u64], trips: u64) -> Option<Range<u64>> {
    let (mut counts, mut sums) = (SmallVec::<[i64; 4]>::new(), SmallVec::<[Option<Sum>; 24]>::new());
    for term in &address.terms {
        let arg = |index: usize| sums[term.args[index]].as_ref();
        let sum = match term.rule {
            Rule::Constant(value) => Some(Sum::of(value)),
            Rule::Argument(word) => Some(Sum::of(args[word as usize].cast_signed())),
            Rule::Iteration => Some(Sum::counter(0, 1, trips.try_into().ok()?, &mut counts)),
            Rule::Counter { upward, .. } => {
                let [first, step, bound] = [0, 1, 2].map(|part| arg(part)?.constant());
                let (distance, step) = (bound?.checked_sub(first?)?, step.filter(|&it| (it > 0) == upward)?);
                let steps = distance.checked_div(step).filter(|_| distance == 0 || (distance > 0) == upward)?;
                Some(Sum::counter(first?, step, steps.checked_add(1)?, &mut counts))
            }
            // The kernel fails on a negative index.
            Rule::Checked => arg(0).cloned(),
            Rule::Binary(op) => arg(0).zip(arg(1)).and_then(|(a, b)| a.combine(op, b)),
            _ => None,
        };
        sums.push(sum);
    }
    let index = sums[address.index?].as_ref()?;
    let mut axes: SmallVec<[_; 4]> = index.factors.iter().copied().zip(counts).filter(|axis| axis.1 > 1).collect();
    axes.sort_unstable_by_key(|&(factor, _)| factor.unsigned_abs());
    let (mut low, mut length) = (index.start, 1u64);
    for (factor, count) in axes {
        (factor.unsigned_abs() <= length).then_some(())?;
        let travel = factor.checked_mul(count - 1)?;
        (low, length) = (low.checked_add(travel.min(0))?, length.checked_add(travel.unsigned_abs())?);
    }
    let low = u64::try_from(low).ok()?;
    Some(low..low.checked_add(length)?)
}

/// `start`, plus each factor times the number of steps that a counter has taken.
#[derive(Clone)]
struct Sum {
    start: i64,
    factors: SmallVec<[i64; 4]>,
}

impl Sum {
    fn of(start: i64) -> Sum {
        Sum { start, factors: SmallVec::new() }
    }

    fn counter(start: i64, step: i64, count: i64, counts: &mut SmallVec<[i64; 4]>) -> Sum {
        let factors = counts.iter().map(|_| 0).chain([step]).collect();
        counts.push(count);
        Sum { start, factors }
    }

    fn constant(&self) -> Option<i64> {
        self.factors.is_empty().then_some(self.start)
    }

    fn combine(&self, op: Binary, other: &Sum) -> Option<Sum> {
        match op {
            Binary::Add => self.plus(other, 1),
            Binary::Sub => self.plus(other, -1),
            Binary::Mul if let Some(factor) = other.constant() => Sum::of(0).plus(self, factor),
            Binary::Mul => Sum::of(0).plus(other, self.constant()?),
            _ => None,
        }
    }

    fn plus(&self, other: &Sum, times: i64) -> Option<Sum> {
        let add = |a: i64, b: i64| a.checked_add(b.checked_mul(times)?);
        let factor = |sum: &Sum, axis: usize| sum.factors.get(axis).copied().unwrap_or(0);
        let axes = 0..self.factors.len().max(other.factors.len());
        let factors = axes.map(|axis| add(factor(self, axis), factor(other, axis))).collect::<Option<_>>()?;
        Some(Sum { start: add(self.start, other.start)?, factors })
    }
}
