//! Says how many threads a kernel's next dispatch may have.
//!
//! A dispatch cannot be stopped. Ctrl-C waits for it, and a driver may reset a GPU that is kept from drawing the screen.

use pyp_analyzer::cost::Work;

/// The seconds that a dispatch should take, and the most that it may take for the sake of filling the device.
pub const DISPATCH: f64 = 0.025;
const LONGEST: f64 = 1.0;
/// The cost model's cycles that a slow GPU does in a second.
const SLOW: f64 = 1e11;

/// What has been measured of a kernel.
#[derive(Clone, Copy)]
pub struct Pace {
    /// The seconds for each thread, and the most threads in a launch that was timed.
    pub each: f64,
    pub largest: u64,
}

impl Pace {
    /// On a device that `filling` threads keep busy.
    pub fn most_threads(self, filling: u64) -> u64 {
        // Threads may be far dearer than those that were timed, so launches grow by steps.
        let wanted = ((DISPATCH / self.each) as u64).min(32 * self.largest).max(4 * filling);
        bounded(wanted, self.each, filling)
    }
}

/// The same before any launch has been timed, if each iteration of `work` has `spread` threads.
pub fn first_threads(work: &Work, spread: u64, filling: u64) -> u64 {
    let cycles = work.operations.cycles() / (work.trips * spread as f64);
    bounded(16 * filling, if work.is_exact { cycles / SLOW } else { f64::INFINITY }, filling)
}

/// With very few threads, a dispatch takes as long as one of them, and fewer would not shorten it.
fn bounded(wanted: u64, each: f64, filling: u64) -> u64 {
    wanted.min((LONGEST / each) as u64).max(filling / 8)
}

#[cfg(test)]
mod tests {
    use pyp_analyzer::cost::Operations;

    use super::*;

    const FILLING: u64 = 1 << 15;

    #[test]
    fn a_first_dispatch_is_small_if_its_threads_are_long_or_of_unknown_length() {
        let threads = |cycles: f64, is_exact| {
            let operations = Operations { inline: 1e6 * cycles, ..Operations::default() };
            first_threads(&Work { trips: 1e3, operations, is_exact, ..Work::default() }, 1000, FILLING)
        };
        assert_eq!([threads(100.0, true), threads(100.0, false)], [16 * FILLING, FILLING / 8]);
        assert_eq!([threads(SLOW / 8192.0, true), threads(SLOW, true)], [8192, FILLING / 8]);
    }

    #[test]
    fn a_later_one_fills_the_device_unless_that_takes_too_long() {
        let threads = |each| Pace { each, largest: 1 << 20 }.most_threads(FILLING);
        assert_eq!([1e-12, 1e-6, LONGEST / 8192.0, 1.0].map(threads), [1 << 25, 4 * FILLING, 8192, FILLING / 8]);
    }
}
