//! Starts a chunk's private copy of a sequence, and merges it back.
//!
//! A merge that would overflow is refused before anything has changed, so the graph meets that overflow in order.

use pyp_analyzer::ir::{Binary, Storage};
use pyp_analyzer::kernel::{Merge, combine};

use crate::seq::Seq;

/// `copy` must be empty.
pub fn start(merge: Merge, target: &Seq, copy: &mut Seq) {
    match merge {
        Merge::InOrder { .. } => {}
        Merge::With(Binary::And | Binary::Or | Binary::Min | Binary::Max) => copy.extend(target, 0, target.len()),
        Merge::Add { .. } | Merge::With(_) | Merge::Scratch => copy.become_zeros(target.len()),
    }
}

/// The target's elements as they are to be. A scratch list needs none.
pub fn prepare(merge: Merge, target: &Seq, copy: &Seq) -> Option<Vec<u64>> {
    let olds = (0..target.len()).map(|index| target.get(0, index));
    let pairs = olds.clone().enumerate().map(|(index, old)| (old, copy.get(0, index)));
    let storage = target.layout().columns().next()?;
    match merge {
        Merge::Scratch => Some(Vec::new()),
        Merge::Add { slack: None } => Some(pairs.map(|(old, sum)| old.wrapping_add(sum)).collect()),
        Merge::Add { slack: Some(slack) } => {
            let (least, most) = storage.range();
            // The kernel's own check keeps an unsigned sum from going below zero.
            let roomy = if least == 0 { 0 } else { least + slack }..=most - slack;
            let add = |(old, sum): (u64, u64)| {
                let new =
                    old.cast_signed().checked_add(sum.cast_signed()).filter(|new| (least..=most).contains(new))?;
                roomy.contains(&old.cast_signed()).then_some(new.cast_unsigned())
            };
            pairs.map(add).collect()
        }
        Merge::With(op @ (Binary::Min | Binary::Max)) if storage == Storage::F64 => {
            let beats = |new: f64, old: f64| if op == Binary::Min { new < old } else { old < new };
            Some(
                pairs
                    .map(|(old, new)| if beats(f64::from_bits(new), f64::from_bits(old)) { new } else { old })
                    .collect(),
            )
        }
        // An infinity may call for a warning, and a NaN for an identity.
        Merge::With(Binary::FAdd) => {
            let add = |(old, sum)| if sum == 0 { old } else { combine(Binary::FAdd, old, sum) };
            pairs.map(|pair| Some(add(pair)).filter(|&new| new == pair.0 || f64::from_bits(new).is_finite())).collect()
        }
        Merge::With(op) => Some(pairs.map(|(old, new)| combine(op, old, new)).collect()),
        Merge::InOrder { finite } => {
            let mut sums: Vec<_> = olds.collect();
            for row in 0..copy.len() {
                let sum = &mut sums[copy.get(0, row) as usize];
                *sum = combine(Binary::FAdd, *sum, copy.get(1, row));
                if finite && !f64::from_bits(*sum).is_finite() {
                    return None;
                }
            }
            Some(sums)
        }
    }
}

pub fn finish(merge: Merge, target: &mut Seq, copy: &Seq, prepared: &[u64]) {
    prepared.iter().enumerate().for_each(|(index, &word)| target.set(0, index, word));
    if merge == Merge::Scratch {
        let columns = target.layout().columns().len();
        for column in 0..columns {
            for index in (0..copy.len()).filter(|&index| copy.get(columns + column, index) != 0) {
                target.set(column, index, copy.get(column, index));
            }
        }
    }
}
