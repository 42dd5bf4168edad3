//! Estimates what a visit has saved, so that code which loses to the interpreter is dropped.
//!
//! Nothing counts the interpreter's time for the same work, so it is inferred from how the visit's own was spent.

use std::time::{Duration, Instant};

/// The interpreter takes at least this many times as long as compiled code that needs no help.
const SPEED_UP: f64 = 20.0;
/// The interpreter's time for an instruction, and for the event that starts a visit.
const INSTRUCTION: f64 = 14e-9;
const EVENT: f64 = 350e-9;
/// How much of the host's time the interpreter would spend too. The rest goes on checks and on making objects.
const SHARED: f64 = 0.6;
/// So much of the host's time may be counted as compiled code's, since it is only sampled. So may reading the clock.
const NOISE: f64 = 0.15;
const CLOCK: f64 = 40e-9;
/// One operation in so many is timed. It is a prime, so as not to fall in step with a loop.
const SAMPLED: u64 = 13;
/// A loss is acted on once it has come to this.
pub const BEARABLE: Duration = Duration::from_millis(4);

/// What the host has done in one visit.
#[derive(Clone, Copy, Default)]
pub struct Labour {
    operations: u64,
    /// Those of the program's that came with them.
    instructions: u64,
    timed: Duration,
}

impl Labour {
    /// Counts an operation, and gives the time if this one is to be timed.
    #[inline]
    pub fn start(&mut self, instructions: u32) -> Option<Instant> {
        (self.operations, self.instructions) = (self.operations + 1, self.instructions + u64::from(instructions));
        (self.operations % SAMPLED == 1).then(Instant::now)
    }

    pub fn end(&mut self, start: Instant) {
        self.timed += start.elapsed();
    }

    /// The seconds saved by a visit that ran for so long, and took so long to get in and out. A loss is negative.
    pub fn saving(&self, running: Duration, moving: Duration) -> f64 {
        let each = self.timed.as_secs_f64() / self.operations.div_ceil(SAMPLED).max(1) as f64;
        let (running, moving) = (running.as_secs_f64(), moving.as_secs_f64());
        let hosted = (each * self.operations as f64).min(running);
        let native = (running - hosted * (1.0 + NOISE) - CLOCK).max(0.0);
        native * SPEED_UP + hosted * SHARED + self.instructions as f64 * INSTRUCTION - running - moving - EVENT
    }
}
