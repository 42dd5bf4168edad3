//! Hands out the chunks of a strip, so that a thread gets the same ones in each sweep and finds them in its cache.
//!
//! The chunks are dealt round the threads' seats. A thread takes another seat's if nobody is there or it has fallen
//! behind. So the earliest chunk that is left always gets a thread, even if a later one would never end.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// How many rounds a seat may be behind before others take its chunks.
const PATIENCE: usize = 2;

pub struct Claims {
    seats: Vec<Seat>,
    chunks: usize,
}

/// Each has cache lines of its own.
#[repr(align(128))]
struct Seat {
    next: AtomicUsize,
    is_taken: AtomicBool,
}

impl Claims {
    /// With one seat, the chunks are claimed strictly in order.
    pub fn new(chunks: usize, seats: usize) -> Self {
        let seat = |first| Seat { next: AtomicUsize::new(first), is_taken: AtomicBool::new(false) };
        Self { seats: (0..seats).map(seat).collect(), chunks }
    }

    pub fn is_claimed(&self, chunk: usize) -> bool {
        chunk < self.chunks && chunk < self.seats[chunk % self.seats.len()].next.load(Relaxed)
    }

    /// With one seat: how many chunks have not been claimed.
    pub fn left(&self) -> usize {
        self.chunks.saturating_sub(self.seats[0].next.load(Relaxed))
    }

    /// With one seat: the next chunks, up to `count`, if there are any.
    pub fn claim_run(&self, count: usize) -> Option<Range<usize>> {
        let end = |first: usize| Some(self.chunks.min(first + count)).filter(|&end| end > first);
        let first = self.seats[0].next.fetch_update(Relaxed, Relaxed, end).ok()?;
        Some(first..end(first)?)
    }

    /// The calling thread's next chunk.
    pub fn claim(&self) -> Option<usize> {
        let count = self.seats.len();
        let own = &self.seats[rayon::current_thread_index().map_or(0, |helper| helper + 1) % count];
        if !own.is_taken.load(Relaxed) {
            own.is_taken.store(true, Relaxed);
        }
        loop {
            let next = own.next.load(Relaxed);
            let is_due = |&(chunk, seat): &(usize, &Seat)| {
                next >= self.chunks || chunk + PATIENCE * count < next || chunk < next && !seat.is_taken.load(Relaxed)
            };
            let others = self.seats.iter().map(|seat| (seat.next.load(Relaxed), seat));
            let (chunk, seat) = others.filter(is_due).min_by_key(|&(chunk, _)| chunk).unwrap_or((next, own));
            if chunk >= self.chunks {
                return None;
            }
            if seat.next.compare_exchange(chunk, chunk + count, Relaxed, Relaxed).is_ok() {
                return Some(chunk);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_that_is_alone_takes_all_chunks_in_order() {
        for seats in 1..5 {
            let claims = Claims::new(11, seats);
            assert!(std::iter::from_fn(|| claims.claim()).eq(0..11));
        }
    }
}
