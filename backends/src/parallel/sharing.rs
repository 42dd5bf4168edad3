//! Corrects the prediction that threads pay: a loop whose threads keep losing runs on one for a while, with the same code.
//!
//! They lose when other programs hold the cores. That passes, so they are tried again, ever less often.

/// Threads are taken to lose after this many strips in a row, since those that slept start late.
const LOSSES: u32 = 4;
/// The strips in the first rest, and in the longest.
const RESTS: [u32; 2] = [4, 256];

pub struct Sharing {
    /// The time of a strip on one thread over the time in its code, which leaves out saving and committing.
    overhead: f64,
    losses: u32,
    /// The strips left to run alone, and the length of the next rest.
    rest: u32,
    next_rest: u32,
}

impl Default for Sharing {
    fn default() -> Self {
        Self { overhead: 1.0, losses: 0, rest: 0, next_rest: RESTS[0] }
    }
}

impl Sharing {
    pub fn is_resting(&self) -> bool {
        self.rest > 0
    }

    /// Records a strip that took `wall` seconds, while its threads spent `work` in its code between them.
    pub fn note(&mut self, threads: usize, wall: f64, work: f64) {
        if threads == 1 {
            self.overhead = if work > 0.0 { wall / work } else { self.overhead };
            self.rest = self.rest.saturating_sub(1);
        } else if wall <= work * self.overhead {
            (self.losses, self.next_rest) = (0, RESTS[0]);
        } else if self.losses + 1 < LOSSES {
            self.losses += 1;
        } else {
            (self.losses, self.rest) = (0, self.next_rest);
            self.next_rest = (2 * self.next_rest).min(RESTS[1]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of these strips, each of one second's work, get threads.
    fn shared(sharing: &mut Sharing, strips: usize, alone: f64, together: f64) -> usize {
        let strip = |_: &usize| {
            let (threads, wall) = if sharing.is_resting() { (1, alone) } else { (2, together) };
            sharing.note(threads, wall, 1.0);
            threads > 1
        };
        (0..strips).filter(strip).count()
    }

    #[test]
    fn threads_that_lose_are_rarely_used_and_come_back_when_they_win() {
        let mut sharing = Sharing::default();
        assert!(shared(&mut sharing, 2000, 1.1, 3.0) < 100);
        assert!(shared(&mut sharing, 2000, 1.1, 0.6) > 1700);
    }

    #[test]
    fn threads_are_not_blamed_for_what_one_thread_would_spend_too() {
        assert!(shared(&mut Sharing::default(), 1000, 3.0, 1.6) > 990);
    }
}
