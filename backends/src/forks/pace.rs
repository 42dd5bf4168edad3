//! Decides which outermost calls get the pool's threads, from how long the last ones took, and counts what came of it.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::remote::WORTH_RANKS;
use super::{FIRST_LEVELS, GRAIN};

/// A call after short ones may still be long. So many in a row get threads on that chance, and one more each `CHANCE`.
const CHANCES: u32 = 48;
const CHANCE: Duration = Duration::from_micros(200);
/// After a call this short, which had no chance left, so many are not even timed.
const BRIEF: Duration = Duration::from_micros(2);
const UNTIMED: u32 = 15;
/// Forking can make a short call look long. So after so many calls with threads, some run alone for comparison.
const BETWEEN_TRIALS: RangeInclusive<u32> = 16..=1024;
/// That is not needed for calls that are longer than this.
const SURELY_LONG: Duration = Duration::from_millis(10);
/// For as long as they are faster alone, they stay so until that has lasted this many times as long.
const ALONE_FACTOR: u32 = 32;
/// Under a forced back end, this many tasks run on copies even if no other thread takes them.
const PRACTICE: u64 = 100;
/// Forking stops when this many more tasks were stale than twice those that were not.
const PATIENCE: u64 = 8;

/// What happened to the calls of a helper.
#[derive(Clone, Debug, Default)]
pub struct ForkStats {
    /// Calls that were foreseen and offered to other threads.
    pub offered: u64,
    /// Of those that were taken, how many held, and how many had read something that an earlier call left changed.
    pub held: u64,
    pub stale: u64,
    /// Those that held, by the rank that made them.
    pub ranks: Vec<u64>,
}

#[derive(Default)]
pub struct Tally {
    offered: AtomicU64,
    held: AtomicU64,
    stale: AtomicU64,
    practised: AtomicU64,
    ranks: Mutex<Vec<u64>>,
}

pub struct Pace {
    /// The longest of the last few calls.
    recent: Duration,
    /// When all the chances that have been taken are paid for.
    paid: Instant,
    untimed: u32,
    pub time: Duration,
    /// The calls with threads since the last trial, how many of them make the next due, and the calls of that trial.
    shared: Calls,
    between_trials: u32,
    alone: Option<Calls>,
}

#[derive(Clone, Copy, Default)]
struct Calls {
    count: u32,
    time: Duration,
}

impl Calls {
    fn add(&mut self, count: u32, each: Duration) {
        (self.count, self.time) = (self.count + count, self.time + each * count);
    }

    fn mean(self) -> Duration {
        self.time / self.count
    }
}

impl Default for Pace {
    fn default() -> Self {
        Self {
            recent: GRAIN * 4,
            paid: Instant::now(),
            untimed: 0,
            time: Duration::ZERO,
            shared: Calls::default(),
            between_trials: *BETWEEN_TRIALS.start(),
            alone: None,
        }
    }
}

impl Pace {
    /// The time at which the next call starts, if it is to be timed.
    #[inline]
    pub fn start(&mut self) -> Option<Instant> {
        self.untimed = self.untimed.saturating_sub(1);
        (self.untimed == 0).then(Instant::now)
    }

    /// How many levels of that call fork from the start, if it gets threads.
    pub fn levels(&mut self, now: Instant) -> Option<i64> {
        if self.alone.is_some() {
            return None;
        }
        if self.recent > GRAIN * 2 {
            return Some(FIRST_LEVELS);
        }
        let paid = self.paid.max(now) + CHANCE;
        (paid < now + CHANCE * CHANCES).then(|| {
            self.paid = paid;
            0
        })
    }

    /// How long the next call must last to be worth other ranks, if it may be.
    pub fn delay_for_ranks(&self) -> Option<Duration> {
        if self.recent > WORTH_RANKS { Some(Duration::ZERO) } else { self.time.is_zero().then_some(WORTH_RANKS) }
    }

    pub fn finish(&mut self, start: Instant, had_threads: bool) {
        let time = start.elapsed();
        self.untimed = if time < BRIEF && !had_threads { UNTIMED + 1 } else { 0 };
        self.recent = time.max(self.recent / 2);
        self.time += time * self.untimed.max(1);
        self.compare(time, had_threads);
    }

    fn compare(&mut self, time: Duration, had_threads: bool) {
        match &mut self.alone {
            None if had_threads => {
                self.shared.add(1, time);
                if self.shared.count >= self.between_trials {
                    match self.shared.mean() {
                        mean if mean > GRAIN && mean < SURELY_LONG => self.alone = Some(Calls::default()),
                        _ => self.shared = Calls::default(),
                    }
                }
            }
            None => {}
            Some(alone) => {
                alone.add(self.untimed.max(1), time);
                let threads_win = alone.mean() > self.shared.mean();
                if threads_win || alone.time > self.shared.time * ALONE_FACTOR {
                    let between = if threads_win { self.between_trials * 4 } else { 0 };
                    self.between_trials = between.clamp(*BETWEEN_TRIALS.start(), *BETWEEN_TRIALS.end());
                    (self.shared, self.alone) = Default::default();
                }
            }
        }
    }
}

impl Tally {
    /// One that never forks at a loss.
    pub fn practised() -> Tally {
        Tally { practised: PRACTICE.into(), ..Tally::default() }
    }

    /// Counts a task that held, in a job of so many ranks.
    pub fn credit(&self, rank: usize, ranks: usize) {
        let mut counts = self.ranks.lock();
        counts.resize(ranks, 0);
        counts[rank] += 1;
    }

    pub fn offer(&self, count: usize) {
        self.offered.fetch_add(count as u64, Relaxed);
    }

    pub fn note(&self, held: bool) {
        (if held { &self.held } else { &self.stale }).fetch_add(1, Relaxed);
    }

    pub fn is_futile(&self) -> bool {
        self.stale.load(Relaxed) > PATIENCE + 2 * self.held.load(Relaxed)
    }

    pub fn needs_practice(&self) -> bool {
        self.practised.load(Relaxed) < PRACTICE && self.offered.load(Relaxed) < PRACTICE * 20
    }

    /// Counts one task of practice, if it is `wanted`.
    pub fn takes_practice(&self, wanted: bool) -> bool {
        wanted && self.practised.fetch_add(1, Relaxed) < PRACTICE
    }

    pub fn added_to(&self, mut sum: ForkStats) -> ForkStats {
        crate::cluster::add_shares(&mut sum.ranks, &self.ranks.lock());
        let [offered, held, stale] = [&self.offered, &self.held, &self.stale].map(|count| count.load(Relaxed));
        ForkStats { offered: sum.offered + offered, held: sum.held + held, stale: sum.stale + stale, ..sum }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The share of calls that get threads, where each takes so many microseconds with them and without.
    fn share_with_threads(shared: u64, alone: u64) -> f64 {
        let mut pace = Pace::default();
        let call = |_: &u32| {
            let has_threads = pace.alone.is_none();
            pace.compare(Duration::from_micros(if has_threads { shared } else { alone }), has_threads);
            has_threads
        };
        (0..100_000).filter(call).count() as f64 / 1e5
    }

    #[test]
    fn calls_keep_their_threads_only_where_those_make_them_faster() {
        assert!(share_with_threads(300, 500) > 0.99);
        assert!(share_with_threads(300, 200) < 0.03);
        assert!(share_with_threads(500, 5) < 0.001);
    }
}
