//! Lets each chunk of a restructured kernel follow the one before it.
//!
//! Chunks are claimed in order and wait only for earlier ones, so the earliest that is running never waits.

use std::sync::atomic::{AtomicI64, AtomicU64, Ordering};

use pyp_analyzer::restructure::Relay;

use super::machine::pause;
use crate::context::{Attention, Context};

pub struct Baton {
    /// How far each chunk of the strip has got.
    marks: Box<[Mark]>,
    /// The same for the chunk before each, when that last looked. It spares a look at another core's cache.
    seen: Box<[Mark]>,
    variables: Box<[AtomicU64]>,
    attention: &'static Attention,
}

/// Each has cache lines of its own.
#[derive(Default)]
#[repr(align(128))]
struct Mark(AtomicI64);

impl Baton {
    pub fn new(chunks: usize, variables: usize, attention: &'static Attention) -> Self {
        let marks = || std::iter::repeat_with(Mark::default).take(chunks).collect();
        Self {
            marks: marks(),
            seen: marks(),
            variables: std::iter::repeat_with(AtomicU64::default).take(variables).collect(),
            attention,
        }
    }

    /// Code that calls these needs a baton in its context.
    pub fn relay() -> Relay {
        Relay { wait: wait as *const () as usize, pass: pass as *const () as usize }
    }

    /// Prepares for a strip that starts from these arguments.
    pub fn reset(&self, args: &[u64], chunks: usize) {
        self.marks[..chunks].iter().chain(&self.seen[..chunks]).for_each(|mark| mark.0.store(0, Ordering::Relaxed));
        self.variables.iter().zip(&args[1..]).for_each(|(variable, &word)| variable.store(word, Ordering::Relaxed));
    }
}

extern "C" fn wait(context: &Context, mark: i64) -> usize {
    let Some(baton) = context.baton else { return 0 };
    let (chunk, mut spins) = (context.rank as usize, 0);
    let seen = &baton.seen[chunk].0;
    while baton.attention.allows(chunk) {
        if chunk == 0 || seen.load(Ordering::Relaxed) >= mark {
            return baton.variables.as_ptr() as usize;
        }
        seen.store(baton.marks[chunk - 1].0.load(Ordering::Acquire), Ordering::Relaxed);
        pause(&mut spins);
    }
    0
}

extern "C" fn pass(context: &Context, mark: i64) {
    context.baton.inspect(|baton| baton.marks[context.rank as usize].0.store(mark, Ordering::Release));
}
