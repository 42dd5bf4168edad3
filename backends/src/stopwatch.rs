//! Times a stretch of this thread's work, without the time in which the system ran something else.
//!
//! A short stretch stands for much more, as a few iterations do for a loop, so one lost time slice would mislead for long.

use std::time::{Duration, Instant};

/// A shorter stretch has lost no time slice, so the dearer clock is not read again.
const MAY_HAVE_WAITED: Duration = Duration::from_micros(100);

#[derive(Clone, Copy)]
pub struct Stopwatch {
    used: Duration,
    start: Instant,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self { used: thread_time(), start: Instant::now() }
    }

    pub fn elapsed(&self) -> Duration {
        let passed = self.start.elapsed();
        if passed < MAY_HAVE_WAITED {
            return passed;
        }
        // Some systems move a thread's clock only at their ticks.
        thread_time().checked_sub(self.used).filter(|used| !used.is_zero()).map_or(passed, |used| used.min(passed))
    }
}

fn thread_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes only to `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
