//! Sets of bytes, as ranges.

use std::ops::Range;

/// In order, with gaps between them.
#[derive(Clone, Default)]
pub struct Ranges(Vec<Range<u64>>);

impl Ranges {
    pub fn add(&mut self, mut new: Range<u64>) {
        if new.is_empty() {
            return;
        }
        let (from, to) =
            (self.0.partition_point(|it| it.end < new.start), self.0.partition_point(|it| it.start <= new.end));
        if from < to {
            new = new.start.min(self.0[from].start)..new.end.max(self.0[to - 1].end);
        }
        self.0.splice(from..to, [new]);
    }

    /// The parts of `wanted` that are not in the set.
    pub fn missing(&self, wanted: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let starts = [0].into_iter().chain(self.0.iter().map(|it| it.end));
        let gaps = starts.zip(self.0.iter().map(|it| it.start).chain([u64::MAX]));
        gaps.map(move |(start, end)| start.max(wanted.start)..end.min(wanted.end)).filter(|gap| !gap.is_empty())
    }

    pub fn iter(&self) -> impl Iterator<Item = Range<u64>> {
        self.0.iter().cloned()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn bytes(&self) -> u64 {
        self.iter().map(|it| it.end - it.start).sum()
    }

    /// The shortest range that holds them all.
    pub fn hull(&self) -> Range<u64> {
        self.0.first().zip(self.0.last()).map_or(0..0, |(first, last)| first.start..last.end)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn ranges_agree_with_a_set() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let (mut ranges, mut set) = (Ranges::default(), BTreeSet::new());
            for _ in 0..6 {
                let start = rng.u64(0..40);
                let range = start..start + rng.u64(0..8);
                let missing: Vec<_> = ranges.missing(range.clone()).flatten().collect();
                assert_eq!(missing, range.clone().filter(|byte| !set.contains(byte)).collect::<Vec<_>>());
                ranges.add(range.clone());
                set.extend(range);
                assert!(ranges.iter().flatten().eq(set.iter().copied()));
                assert!(ranges.0.is_sorted_by(|a, b| a.end < b.start));
            }
        }
    }
}
