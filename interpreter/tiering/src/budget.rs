//! Keeps compiling in proportion, in a program with many loops that look hot but gain nothing.

use std::time::{Duration, Instant};

use pyp_lifter::Author;

/// So much compiling is free, and so is one part in `SHARE` of the time that compiled code has saved.
const FREE: Duration = Duration::from_millis(40);
const SHARE: u32 = 4;
/// Beyond that, each compilation is followed by a pause that is as long, times the debt in units of this.
const DEBT: Duration = Duration::from_millis(50);
/// The standard library's loops seldom gain, so for them a pause lasts this many times as long.
const LIBRARY_FACTOR: u32 = 16;

#[derive(Default)]
pub struct Budget {
    compiling: Duration,
    saved: Duration,
    /// When it began, and its length.
    pause: Option<(Instant, Duration)>,
    /// The time of the last compilation, less what waiting for the next has cost since.
    worth_waiting: Duration,
}

impl Budget {
    pub fn allows_compiling(&self, author: impl FnOnce() -> Author) -> bool {
        let factor = || if author() == Author::Library { LIBRARY_FACTOR } else { 1 };
        self.debt().is_zero() || self.pause.is_none_or(|(start, length)| start.elapsed() >= length * factor())
    }

    pub fn spend(&mut self, compiling: Duration) {
        (self.compiling, self.worth_waiting) = (self.compiling + compiling, compiling);
        self.pause = Some((Instant::now(), compiling.mul_f64(self.debt().div_duration_f64(DEBT))));
    }

    /// A visit that has lost time counts as compiling.
    /// Compiling a caller would save the `moving`.
    pub fn earn(&mut self, seconds: f64, moving: Duration) {
        self.note_waiting(if seconds > 0.0 { moving } else { Duration::ZERO });
        *if seconds < 0.0 { &mut self.compiling } else { &mut self.saved } += Duration::from_secs_f64(seconds.abs());
    }

    /// A pause ends once it has cost as much as compiling did.
    pub fn note_waiting(&mut self, cost: Duration) {
        self.worth_waiting = self.worth_waiting.saturating_sub(cost);
        self.pause.take_if(|_| self.worth_waiting.is_zero());
    }

    pub fn is_in_debt(&self) -> bool {
        !self.debt().is_zero()
    }

    fn debt(&self) -> Duration {
        self.compiling.saturating_sub(FREE + self.saved / SHARE)
    }
}
