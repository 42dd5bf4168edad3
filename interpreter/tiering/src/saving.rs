//! Estimates what a visit has saved, so that code which loses to the interpreter is dropped.
//!
//! Nothing counts the interpreter's time for the same work, so it is inferred from how the visit's own was spent.

use std::time::{Duration, Instant};

/// The interpreter takes at least this many times as long as compiled code that needs no help.
const SPEED_UP: f64 = 20.0;
/// The same for code that does need help, which mostly works on strings and containers.
const MIXED_SPEED_UP: f64 = 5.0;
/// The interpreter's time for an instruction, and for the event that starts a visit.
const INSTRUCTION: f64 = 14e-9;
pub const EVENT: Duration = Duration::from_nanos(350);
/// How much of the host's time the interpreter would spend too. The rest goes on checks and on making objects.
const SHARED: f64 = 0.6;
/// So much of the host's time may be counted as compiled code's, since it is only sampled. So may each reading of the clock.
const NOISE: f64 = 0.15;
const CLOCK: f64 = 40e-9;
/// A visit that does nothing runs for up to this long in cold caches, and for this share of the time to get in and out.
const IDLE: f64 = 400e-9;
const IDLE_SHARE: f64 = 0.1;
/// What the interpreter spends after the visit on each frame that was inlined.
pub const REBUILDING: Duration = Duration::from_micros(2);
/// So many operations are timed, and then one in so many. It is a prime, so as not to fall in step with a loop.
const SAMPLED: u64 = 13;
/// A loss is acted on once it has come to this.
pub const BEARABLE: Duration = Duration::from_millis(4);

/// What the host has done in one visit.
#[derive(Clone, Copy, Default)]
pub struct Labour {
    operations: u64,
    /// Those of the program's that came with them.
    instructions: u64,
    /// The time of the first operations, and of the sample of the later ones.
    timed: [Duration; 2],
}

impl Labour {
    /// Counts an operation, and gives the time if this one is to be timed.
    #[inline]
    pub fn start(&mut self, instructions: u32) -> Option<Instant> {
        (self.operations, self.instructions) = (self.operations + 1, self.instructions + u64::from(instructions));
        (self.operations <= SAMPLED || self.operations % SAMPLED == 1).then(Instant::now)
    }

    pub fn end(&mut self, start: Instant) {
        self.timed[usize::from(self.operations > SAMPLED)] += start.elapsed();
    }

    /// The seconds saved by a visit that ran for so long, and took so long to get in and out. A loss is negative.
    pub fn saving(&self, running: Duration, moving: Duration, is_cut_short: bool) -> f64 {
        let (first, later) = (self.operations.min(SAMPLED), self.operations.saturating_sub(SAMPLED));
        let each = self.timed[1].as_secs_f64() / later.div_ceil(SAMPLED).max(1) as f64;
        let (running, moving) = (running.as_secs_f64(), moving.as_secs_f64());
        let hosted = (self.timed[0].as_secs_f64() + each * later as f64).min(running);
        let idle = IDLE.min(moving * IDLE_SHARE);
        let native = (running - idle - hosted * (1.0 + NOISE) - CLOCK * (1 + first) as f64).max(0.0);
        let speed_up = if is_cut_short || hosted > native { MIXED_SPEED_UP } else { SPEED_UP };
        native * speed_up + hosted * SHARED + self.instructions as f64 * INSTRUCTION
            - running
            - moving
            - EVENT.as_secs_f64()
    }
}
