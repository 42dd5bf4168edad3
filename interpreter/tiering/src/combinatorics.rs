//! Converts between the lifter's digits and the states of the VM's `product`, `combinations` and `permutations`.
//!
//! The lifter's digits are those of a nest of loops, so they may be too few, or one past their limits.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pyp_layout::stages::Stage as Mirror;
use pyp_lifter::{ENDED, Form, Stage};
use rustpython_vm::PyObjectRef;

use crate::stages::{Part, Reading};

struct Nest<'a> {
    pools: Vec<&'a [PyObjectRef]>,
    ended: &'a AtomicBool,
    /// For each place, the first digit that is too large.
    limits: Vec<usize>,
}

pub fn read<'a>(mirror: &Mirror<'a>, stage: Stage) -> Option<Reading<'a>> {
    let nest = Nest::of(mirror, stage).filter(|nest| !nest.ended.load(Relaxed) && !nest.limits.contains(&0))?;
    let (mut digits, is_given): (Vec<_>, _) = match mirror {
        Mirror::Product(it) => (it.indices.read().clone(), false),
        Mirror::Multisets(it) => (it.indices.read().clone(), false),
        Mirror::Combinations(it) => (it.indices.read().clone(), it.last.read().is_some()),
        Mirror::Permutations(it) => {
            let digits = nest.limits.iter().zip(&*it.cycles.read()).map(|(limit, left)| limit - left).collect();
            (digits, it.last.read().is_some())
        }
        _ => return None,
    };
    *digits.last_mut()? += usize::from(is_given);
    let width = digits.len();
    if stage.is_flat(width) {
        let total = nest.limits.iter().try_fold(1usize, |total, &limit| total.checked_mul(limit));
        let total = total.filter(|&total| total <= ENDED as usize)?;
        digits = vec![total, digits.iter().zip(&nest.limits).fold(0, |rank, (digit, limit)| rank * limit + digit)];
    }
    let (pools, digits) = (nest.pools.into_iter().map(Part::Pool), digits.into_iter().map(Part::Number));
    Some(Reading::new(stage, pools.collect(), digits.collect(), width))
}

pub fn write(mirror: &Mirror<'_>, form: Form, changing: Vec<usize>) {
    let nest = Nest::of(mirror, form.stage).expect("it was read or made as a stage");
    let Some(mut digits) = nest.next_digits(form, changing) else { return nest.ended.store(true, Relaxed) };
    // A new one is already there, and no item comes before the first.
    let is_first = digits.iter().zip(0..).all(|(&digit, place)| digit == place * form.stage.gap().unwrap_or(0));
    match mirror {
        _ if is_first => {}
        Mirror::Product(it) => *it.indices.write() = digits,
        Mirror::Multisets(it) => *it.indices.write() = digits,
        Mirror::Combinations(it) => {
            *it.last.write() = Some(digits.iter().map(|&index| it.pool[index].clone()).collect());
            // The VM only adds one to the last index, so these need not be those of a combination.
            *digits.last_mut().expect("it has a place") -= 1;
            *it.indices.write() = digits;
        }
        Mirror::Permutations(it) => {
            for (digit, limit) in digits.iter_mut().zip(&nest.limits).rev() {
                *digit = (*digit + limit - 1) % limit;
                if *digit != limit - 1 {
                    break;
                }
            }
            let mut others: Vec<_> = (0..it.pool.len()).collect();
            let last: Vec<_> = digits.iter().map(|&digit| others.remove(digit)).collect();
            *it.cycles.write() = nest.limits.iter().zip(&digits).map(|(limit, digit)| limit - digit).collect();
            *it.indices.write() = [&last[..], &others].concat();
            *it.last.write() = Some(last);
        }
        _ => unreachable!("it is a nest"),
    }
}

impl<'a> Nest<'a> {
    fn of(mirror: &Mirror<'a>, stage: Stage) -> Option<Self> {
        let (pools, width, ended) = match *mirror {
            Mirror::Product(it) => (&it.pools[..], it.pools.len(), &it.ended),
            Mirror::Combinations(it) => (std::slice::from_ref(&it.pool), it.width.load(Relaxed), &it.ended),
            Mirror::Multisets(it) => (std::slice::from_ref(&it.pool), it.width.load(Relaxed), &it.ended),
            Mirror::Permutations(it) => (std::slice::from_ref(&it.pool), it.width.load(Relaxed), &it.ended),
            _ => return None,
        };
        let limit = |(pool, place): (&Vec<_>, _)| pool.len().saturating_sub(stage.slack(place, width));
        stage.allows(width).then(|| Nest {
            limits: pools.iter().cycle().zip(0..width).map(limit).collect(),
            pools: pools.iter().map(Vec::as_slice).collect(),
            ended,
        })
    }

    /// Those of the next item, if there is one.
    fn next_digits(&self, form: Form, mut digits: Vec<usize>) -> Option<Vec<usize>> {
        if form.closed || self.limits.contains(&0) {
            return None;
        }
        if form.stage.is_flat(self.limits.len()) {
            let mut rank = digits[1];
            digits = self.limits.clone();
            for digit in digits.iter_mut().rev() {
                (*digit, rank) = (rank % *digit, rank / *digit);
            }
            return (rank == 0).then_some(digits);
        }
        loop {
            let place = digits.len() - 1;
            if digits[place] >= self.limits[place] {
                digits.pop();
                *digits.last_mut()? += 1;
            } else if digits.len() < self.limits.len() {
                digits.push(form.stage.gap().map_or(0, |gap| digits[place] + gap));
            } else {
                return Some(digits);
            }
        }
    }
}
