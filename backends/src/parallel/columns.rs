//! Runs a strip of an [interchanged](pyp_analyzer::restructure::interchange) nest, with a part of each row on each thread.
//!
//! Only all the parts together make whole iterations. So if one fails, the whole strip is undone.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::claims::Claims;
use super::machine::Machine;
use super::strip::{Outcome, Strip};
use super::undo::{Live, Undo};
use crate::code::RETURNED;
use crate::context::Context;
use crate::heap::Heap;

impl Strip<'_> {
    /// Leaves the loop's variables in `args`. `undo` is only memory to use again.
    ///
    /// # Safety
    /// As for [`Strip::run`], and the nest must have been shown to keep to its columns.
    pub unsafe fn run_by_columns(
        &self,
        args: &mut [u64],
        undo: &mut Undo,
        parts: usize,
        threads: usize,
        heap: &mut Heap,
        machine: &mut Machine,
    ) -> Outcome {
        // SAFETY: the proof names only sequences that the arguments refer to.
        let live = unsafe { Live::new() };
        match self.proof {
            Some(proof) => undo.save(proof, self.first, self.first + self.trips, &live),
            None => undo.clear(),
        }
        let (code, claims) = (self.codes[0], Claims::new(parts, threads));
        let inputs: Vec<_> = [self.trips].iter().chain(&args[1..]).copied().collect();
        // The results of the last part, how many have succeeded, and their time.
        let finished = Mutex::new((Vec::new(), 0, Duration::ZERO));
        machine.share(threads, &|| {
            while let Some(part) = claims.claim() {
                let (mut words, mut heap, start) = (vec![0; code.words], Heap::for_worker(), Instant::now());
                let mut context =
                    Context { part: [part as i64, parts as i64], ..Context::new(&inputs, &mut words, &mut heap, 0) };
                // SAFETY: these are the kernel's arguments, and no other part touches what this one writes.
                if unsafe { code.call(&mut context) } != RETURNED {
                    return;
                }
                let (results, succeeded, time) = &mut *finished.lock();
                (*succeeded, *time) = (*succeeded + 1, *time + start.elapsed());
                if part + 1 == parts {
                    *results = words;
                }
            }
        });
        let (results, succeeded, time) = finished.into_inner();
        if succeeded < parts {
            undo.restore(&live);
            return Outcome { failed: Some(0), ..Outcome::default() };
        }
        // SAFETY: the caller's promise, and the threads are done.
        unsafe { self.plan.commit(&results, &[], self.trips, args, heap) };
        Outcome { trips: self.trips, work: [(self.trips, time), Default::default()], ..Outcome::default() }
    }
}
