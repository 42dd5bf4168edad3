//! Decides whether a region gains by taking instances in, or should leave their attributes to the host.
//!
//! Taking in costs time for each instance that can be reached, and saves time for each access, which nothing counts.
//! So where the cost is large the other way is tried, and the faster one stays. Visits that differ can mislead this.

use std::time::Duration;

use crate::version::Visit;

/// A verdict needs this many visits, or two that together took this long. It must come before the site's own.
const VISITS: u32 = 128;
const LONG: Duration = Duration::from_millis(20);
/// No loop, even one on many threads, runs more than about this many times slower with the help of the host.
const HOST_FACTOR: u32 = 1000;
/// Few run less than this many times slower.
const TRIAL_FACTOR: u32 = 3;
/// Less than this in each visit is not worth compiling again for.
const SMALL: Duration = Duration::from_micros(1);

#[derive(Default)]
pub struct Worth {
    stage: Stage,
    visits: u32,
    recording: Duration,
    rest: Duration,
    cut_short: u32,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Untried,
    /// It is running without records. With them, a visit took this long, and this share needed the interpreter.
    Trying(Duration, f64),
    Settled,
}

impl Worth {
    /// Gives whether to have records from now on, if that is to change.
    pub fn note(&mut self, visit: &Visit, may_try: bool) -> Option<bool> {
        (self.visits, self.recording, self.rest) =
            (self.visits + 1, self.recording + visit.recording, self.rest + visit.running + visit.moving);
        self.cut_short += u32::from(visit.is_cut_short);
        let Self { stage, visits, recording, rest, cut_short } = *self;
        let cut_short = f64::from(cut_short) / f64::from(visits);
        if visits < VISITS && (visits < 2 || recording + rest < LONG) {
            return None;
        }
        let (next, change) = match stage {
            // A visit that leaves its work to the interpreter only seems to be faster.
            Stage::Trying(with, before) => {
                (Stage::Settled, (rest / visits > with || cut_short > before + 0.25).then_some(true))
            }
            _ if recording < SMALL * visits => (stage, None),
            _ if recording > rest * HOST_FACTOR => (Stage::Settled, Some(false)),
            Stage::Untried if may_try && recording > rest * TRIAL_FACTOR => {
                (Stage::Trying((recording + rest) / visits, cut_short), Some(false))
            }
            _ => (stage, None),
        };
        *self = Self { stage: next, ..Self::default() };
        change
    }
}
