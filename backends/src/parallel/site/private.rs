//! Runs a loop whose iterations are not independent through its second kernel, whose chunks have private copies.

use std::time::Duration;

use pyp_analyzer::cost;
use pyp_analyzer::dependence::{self, Memory};
use pyp_analyzer::kernel::{Commit, Log, Merge};

use super::{Next, Site, kernel_of};
use crate::context::Host;
use crate::heap::Heap;
use crate::parallel::machine::Machine;
use crate::parallel::undo::Live;

/// The work that a chunk must hold for each element that it copies: about eight times what copying and merging cost.
const EACH_ELEMENT: Duration = Duration::from_nanos(30);
/// The most elements to copy, whatever the work.
const MOST_ELEMENTS: u64 = 1 << 20;

impl Site {
    /// Whether this site, which has such a kernel, can run the next `trips` iterations, and with profit.
    /// `shares_inside` says that the loops inside it could have the threads.
    pub(super) fn suits(
        &mut self,
        args: &[u64],
        trips: u64,
        each: f64,
        shares_inside: bool,
        machine: &Machine,
    ) -> bool {
        let Some(kernel) = kernel_of(&self.waiting, &self.compiled) else {
            return false;
        };
        // SAFETY: only sequences that the arguments refer to are looked at.
        let live = unsafe { Live::new() };
        let identity = |word: u32| live.identity(args[word as usize]);
        let is_shared = |log: &Log| match &log.commit {
            Commit::Merge { target, rivals, .. } => rivals.iter().any(|&rival| identity(rival) == identity(*target)),
            _ => false,
        };
        let elements: u64 = kernel.copies().map(|(word, _)| live.len(args[word as usize])).sum();
        let (paying, shared) =
            (cost::trips_in(EACH_ELEMENT.mul_f64(elements as f64), each), trips / machine.width() as u64);
        self.least_chunk = paying.min(shared).max(1);
        // Sums that must be added in order are added by one thread.
        let replays = kernel.copies().any(|(_, merge)| matches!(merge, Merge::InOrder { .. }));
        machine.width() > 1
            && elements <= MOST_ELEMENTS
            && (machine.forced || paying <= shared && !(replays && shares_inside))
            && !kernel.logs.iter().any(is_shared)
            && dependence::prove(kernel, args, trips, &live).trips() == trips
    }

    /// As [`Site::run`], once the private site suits.
    pub(super) unsafe fn run_private(
        &mut self,
        words: &mut [u64],
        heap: &mut Heap,
        host: &mut dyn Host,
        machine: &mut Machine,
    ) -> (u64, Option<u64>) {
        let mut private = self.private.take().expect("it suits");
        if let Err(error) = private.prepare(machine) {
            self.stats.error = Some(error);
        }
        let Some((plan, _)) = &private.compiled else { return (0, Some(0)) };
        self.stats.copies = plan.kernel.copies().map(|(_, merge)| merge).collect();
        let failures = self.stats.failures;
        // The graph tells only the first kernel of changes to lists.
        private.proofs.forget();
        let witness = self.stats.witness.take();
        self.trade_records(&mut private);
        // SAFETY: the caller's promise. Both kernels take the same arguments.
        let (done, wait) = match unsafe { private.choose(words, false, machine) } {
            Next::Run(choice, length) => {
                private.update(choice.way, machine.forced, None, machine);
                // SAFETY: the same.
                unsafe { private.run(&choice, length, words, heap, host, machine) }
            }
            Next::Wait(wait) => (0, wait),
            Next::Private => unreachable!("a private kernel has none of its own"),
        };
        self.trade_records(&mut private);

        // It may have failed because the list carries values from one iteration to the next after all.
        let is_doubted = self.stats.failures > failures && self.stats.copies.contains(&Merge::Scratch);
        if is_doubted || self.stats.shortest_run.is_some() {
            self.stats.witness = witness;
        }
        if is_doubted {
            self.stats.shortest_run = Some(done.clamp(1, self.stats.shortest_run.unwrap_or(u64::MAX).max(1)));
        }
        if is_doubted && done == 0 && self.stats.trips == 0 {
            self.stats.copies.clear();
        } else {
            self.private = Some(private);
        }
        (done, wait)
    }

    /// Swaps what is known of the loop, as opposed to its code.
    fn trade_records(&mut self, other: &mut Site) {
        std::mem::swap(&mut self.stats, &mut other.stats);
        std::mem::swap(&mut self.pricing, &mut other.pricing);
        std::mem::swap(&mut self.each, &mut other.each);
        std::mem::swap(&mut self.seen, &mut other.seen);
        std::mem::swap(&mut self.worked, &mut other.worked);
        std::mem::swap(&mut self.backoff, &mut other.backoff);
        std::mem::swap(&mut self.strikes, &mut other.strikes);
    }
}
