//! Computes the words of a `random.Random` ahead of compiled code, and then moves the generator to where that got.
//!
//! Words are numbered from the start of the state that the generator had at the entry, and kept untempered. So the
//! state after any of them is the block of words around it.

use pyp_backends::{Heap, Layout};
use pyp_layout::{STATE_WORDS, Twister};
use pyp_lifter::RING;
use rustpython_vm::{AsObject, PyObject};

use crate::session::Session;

/// A word follows from those that are this far, `STATE_WORDS` and one fewer behind it.
const NEAREST: usize = 227;
/// The ring keeps this many of the words that have been drawn, for a guard that goes back a little.
const KEPT: usize = 4 * STATE_WORDS;

pub struct Stream {
    twister: Twister,
    ring: Vec<u32>,
    supplied: usize,
}

impl Session<'_> {
    /// The sequence that compiled code reads the words from.
    pub fn open_stream(&mut self, generator: &PyObject, layout: &'static Layout, heap: &mut Heap) -> Option<u64> {
        // SAFETY: no other thread runs for as long as the session lasts.
        let twister = unsafe { Twister::of(generator) }?;
        let ring = self.world.spare_rings.pop().unwrap_or_else(|| vec![0; RING]);
        let (stream, seq) = (self.streams.push_mut(Stream { twister, ring, supplied: 0 }), heap.allocate(layout, 0));
        stream.restart();
        // SAFETY: the ring is never resized, and is kept until the heap has been cleared.
        unsafe { seq.borrow(stream.ring.as_mut_ptr().cast(), RING) };
        Some(seq.word())
    }

    /// Has at least so many words computed, and more as more have been drawn. Gives how many there are.
    pub fn supply(&mut self, generator: &PyObject, needed: usize) -> usize {
        let stream = self.stream(generator);
        stream.extend(needed + needed.min(RING - KEPT));
        stream.supplied
    }

    /// Leaves the generator as it is after so many words. A loop may carry the count of one that only the host drew from.
    pub fn settle_stream(&mut self, generator: &PyObject, drawn: usize) {
        if !self.streams.iter().any(|it| it.twister.is_of(generator)) {
            return;
        }
        let (stream, block) = (self.stream(generator), drawn.saturating_sub(1) / STATE_WORDS * STATE_WORDS);
        if block + RING < stream.supplied {
            stream.restart();
            stream.extend(drawn);
        }
        stream.twister.set_state(&std::array::from_fn(|index| stream.ring[(block + index) % RING]), drawn - block);
    }

    fn stream(&mut self, generator: &PyObject) -> &mut Stream {
        self.streams.iter_mut().find(|it| it.twister.is_of(generator.as_object())).expect("it was opened at the entry")
    }
}

impl Stream {
    pub fn into_ring(self) -> Vec<u32> {
        self.ring
    }

    fn restart(&mut self) {
        self.ring[..STATE_WORDS].copy_from_slice(self.twister.words());
        self.supplied = STATE_WORDS;
    }

    /// Only whole blocks are computed.
    fn extend(&mut self, count: usize) {
        let (end, mut run) = (count.next_multiple_of(STATE_WORDS), [0; NEAREST]);
        while self.supplied < end {
            let starts = [STATE_WORDS, STATE_WORDS - 1, NEAREST, 0].map(|behind| (self.supplied - behind) % RING);
            let length = starts.iter().map(|start| RING - start).fold(NEAREST.min(end - self.supplied), usize::min);
            let [oldest, next, nearest, _] = starts.map(|start| &self.ring[start..][..length]);
            for (word, ((oldest, next), nearest)) in run.iter_mut().zip(oldest.iter().zip(next).zip(nearest)) {
                let joined = oldest & 0x8000_0000 | next & 0x7fff_ffff;
                *word = nearest ^ joined >> 1 ^ (joined & 1).wrapping_neg() & 0x9908_b0df;
            }
            self.ring[starts[3]..][..length].copy_from_slice(&run[..length]);
            self.supplied += length;
        }
    }
}
