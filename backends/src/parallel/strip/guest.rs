//! Runs the chunks that rank 0 has dealt to this rank. Nothing is committed or undone here.

use std::time::Instant;

use pyp_analyzer::kernel::Kernel;
use pyp_analyzer::lanes::Loops;

use super::{Outcome, Plan, Shared, Slot, Strip};
use crate::cluster::ledger::Ledger;
use crate::cluster::orders::{Chunks, Letter, Ran, RanChunk};
use crate::code::CompileError;
use crate::helpers::Helpers;
use crate::parallel::machine::Machine;
use crate::parallel::regrouped::Regrouped;
use crate::parallel::variants::Variants;
use crate::seq::Layout;

pub struct Guest {
    plan: Plan,
    variants: Variants,
}

impl Guest {
    pub fn new(kernel: Kernel, machine: &Machine) -> Result<Guest, CompileError> {
        let logs = kernel.logs.iter().map(|log| (Layout::of(&kernel.body.classes[log.class]), None)).collect();
        let (variants, regrouped) =
            (Variants::new(Loops::independent(&kernel), machine)?, Regrouped::compile(&kernel, machine.target)?);
        Ok(Guest { plan: Plan::new(kernel, logs, regrouped), variants })
    }

    /// # Safety
    /// The ledger must hold all that the chunks and the helpers may touch.
    pub unsafe fn serve(
        &mut self,
        order: Chunks,
        helpers: Option<&Helpers>,
        ledger: &mut Ledger,
        machine: &mut Machine,
    ) -> Result<Letter, CompileError> {
        // Without LLVM, Cranelift's code stays.
        let _ = self.variants.update(true, machine);
        let (start, mut args) = (Instant::now(), ledger.resolve(order.args));
        if let Some((handle, helpers)) = order.handle.zip(helpers) {
            args[handle] = std::ptr::from_ref(helpers) as u64;
        }
        let strip = Strip {
            plan: &self.plan,
            proof: None,
            is_sure: false,
            codes: self.variants.entrants().map(|it| &*it.code),
            first: 0,
            trips: args[0],
            chunk: order.chunk,
            seats: 1,
            baton: None,
        };
        let mut slots: Vec<_> = order.writes.iter().map(|_| Slot::default()).collect();
        // SAFETY: the caller's promise.
        let shared = unsafe { Shared::new(&args, &slots, 1, usize::MAX, machine) };
        machine.share(machine.threads.min(slots.len()), &|| strip.work(&shared, &|| {}));
        shared.attention.stop_cancelling();
        let done = shared.done();
        let Shared { live, left, attention, .. } = shared;

        let (kept, mut outcome, mut chunks) = (ledger.len(), Outcome::default(), Vec::new());
        for (chunk, slot) in slots[..done].iter_mut().enumerate() {
            let results = slot.results.get_mut();
            outcome.add_work(chunk, strip.trips_of(chunk), results.time);
            // SAFETY: what the chunk made lives on in `left`, and its logs in their slot.
            chunks.push(unsafe {
                RanChunk {
                    results: ledger.words(&results.words, self.plan.roots.clone()),
                    logs: results.logs.iter().map(|log| ledger.whole(log.word())).collect(),
                    summaries: std::mem::take(&mut results.summaries),
                }
            });
        }
        let mut bulk = Vec::new();
        let parcel = ledger.pack(&mut bulk, Vec::new());
        for mut writes in order.writes.into_iter().take(done) {
            writes.rename(|name, _| ledger.word(name));
            writes.copy_out(&live, &mut bulk);
        }
        ledger.truncate(kept);
        drop(left);

        outcome.failed = (done < slots.len() && !attention.is_raised()).then_some(done % 2);
        self.variants.learn(&outcome);
        if outcome.failed.is_some() {
            self.variants.doubt(machine)?;
        }
        Ok(Letter::new(&Ran { parcel, chunks, time: start.elapsed() }, bulk))
    }
}
