//! Claims runs of a strip's chunks for other ranks, and puts what they send back where a thread would have left it.

use std::ops::Range;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::time::Duration;

use pyp_analyzer::dependence::{self, Memory};
use pyp_analyzer::kernel::needs::Need;

use super::{Shared, Strip, Undos};
use crate::cluster::orders::{Chunks, Letter, Ran, Words, Work};
use crate::heap::Heap;
use crate::parallel::deal::Deal;
use crate::parallel::undo::{Outline, Undo};
use crate::seq::Seq;

/// A rank is given work for this part of the time that the strip has left.
const SHARE_OF_REST: f64 = 0.5;
/// An order and its answer also wait about this long to be noticed.
const NOTICE: Duration = Duration::from_micros(60);

pub struct Dealer<'a, 'b> {
    deal: &'a mut Deal<'b>,
    /// For each rank: its chunks, and what each may write.
    jobs: Vec<Option<(Range<usize>, Vec<Outline>)>>,
    /// The rank that ran each chunk.
    pub owners: Vec<usize>,
    pub made: Heap,
    pub undos: Undos,
}

impl<'a, 'b> Dealer<'a, 'b> {
    pub fn new(deal: &'a mut Deal<'b>, chunks: usize) -> Self {
        deal.roster.muster();
        let jobs = deal.ledgers.iter().map(|_| None).collect();
        Dealer { deal, jobs, owners: vec![0; chunks], made: Heap::for_worker(), undos: Undos::new() }
    }

    pub fn is_waiting(&self) -> bool {
        self.jobs.iter().any(Option::is_some)
    }

    pub(super) fn poll(&mut self, strip: &Strip<'_>, shared: &Shared<'_>) {
        let roster = self.deal.roster;
        while let Some((rank, letter)) = roster.answer() {
            if let Some((chunks, writes)) = self.jobs[rank].take() {
                self.accept(rank, chunks, writes, &letter, strip, shared);
            }
        }
        for rank in 1..self.jobs.len() {
            if self.jobs[rank].take_if(|(chunks, _)| !shared.attention.allows(chunks.start)).is_some() {
                roster.give_up(rank);
            }
            if roster.is_free(rank) && shared.has_room() && shared.attention.allows(shared.slots.len()) {
                let count = self.portion(rank, strip, shared.claims.left());
                if let Some(chunks) = shared.claims.claim_run(count) {
                    self.send(rank, chunks, strip, shared);
                }
            }
        }
    }

    /// How many of the chunks that are left to give a rank. None, if it would hold the others up.
    fn portion(&self, rank: usize, strip: &Strip<'_>, left: usize) -> usize {
        let (roster, speeds) = (self.deal.roster, &self.deal.shipment.speeds);
        let Some(speed) = speeds[rank] else { return (2 * roster.threads[rank]).min(left.div_ceil(2 * speeds.len())) };
        let rest = (left as u64 * strip.chunk) as f64 / speeds.iter().flatten().sum::<f64>();
        let (delay, each) = ((roster.rates.round_trip + NOTICE).as_secs_f64(), strip.chunk as f64 / speed);
        let is_owed = roster.terms.forced && !self.owners.contains(&rank);
        ((SHARE_OF_REST * rest / each) as usize).max(usize::from(is_owed || each + delay < rest))
    }

    fn send(&mut self, rank: usize, chunks: Range<usize>, strip: &Strip<'_>, shared: &Shared<'_>) {
        let Deal { roster, shipment, helpers, ledgers } = &mut *self.deal;
        let (ledger, live, proof) = (&mut ledgers[rank], &shared.live, strip.proof.expect("a dealt strip has a proof"));
        let mut args = Vec::new();
        strip.arguments_of(chunks.start, shared.args, &mut args);
        args[0] = chunks.clone().map(|chunk| strip.trips_of(chunk)).sum();
        let outline = |chunk| Outline::of(proof, strip.iterations(chunk), live);
        let writes: Vec<_> = chunks.clone().map(outline).collect();

        let (mut named, mut all, mut bulk) = (writes.clone(), args.clone(), Vec::new());
        // SAFETY: all this is reached from the arguments, and is not collected while the kernel runs. One that stores
        // references is not dealt. Numbers that other chunks are writing may be copied, but these chunks read none.
        let run = unsafe {
            named.iter_mut().for_each(|outline| outline.rename(|word, rows| ledger.want(word, rows)));
            for &(word, ref need) in &shipment.needs.sequences {
                all[word] = ledger.want(args[word], if let Need::Whole = need { 0..usize::MAX } else { 0..0 });
                let Need::Elements(addresses) = need else { continue };
                for address in addresses.iter().filter(|_| all[word] != 0) {
                    let rows = dependence::extent(address, &args, args[0], live.len(args[word]), live);
                    ledger.want(args[word], rows.start as usize..rows.end as usize);
                }
            }
            helpers.map(|(it, program)| program.run(it.current_inputs(), it.frames, ledger))
        };
        let references = shipment.needs.sequences.iter().map(|&(word, _)| word).collect();
        let (kernel, handle, chunk) = (shipment.program.id, shipment.needs.helpers, strip.chunk);
        let work = Work::Chunks(Chunks { kernel, args: Words { all, references }, handle, chunk, writes: named });
        let programs: Vec<_> = helpers.iter().map(|(_, it)| &it.program).chain([&shipment.program]).collect();
        roster.order(rank, &programs, (ledger.pack(&mut bulk, Vec::new()), bulk), run, work);
        self.owners[chunks.clone()].fill(rank);
        self.jobs[rank] = Some((chunks, writes));
    }

    fn accept(
        &mut self,
        rank: usize,
        chunks: Range<usize>,
        writes: Vec<Outline>,
        letter: &Letter,
        strip: &Strip<'_>,
        shared: &Shared<'_>,
    ) {
        let ((ran, bulk), ledger): ((Ran, _), _) = (letter.open(), &mut self.deal.ledgers[rank]);
        let (kept, mut next, mut trips) = (ledger.len(), chunks.start, 0);
        let mut written = ledger.unpack(ran.parcel, bulk, Some(&mut self.made));
        for (ran, outline) in ran.chunks.into_iter().zip(writes) {
            let mut results = shared.slots[next].results.lock();
            (results.words, results.summaries) = (ledger.resolve(ran.results), ran.summaries);
            let take = |&name: &u64| {
                // SAFETY: the parcel has just brought it, and nothing else refers to it.
                let log = unsafe { Seq::at(ledger.word(name)) };
                self.made.debt -= log.bytes_used() as i64;
                shared.logged.fetch_add(log.bytes_used(), Relaxed);
                let mut empty = Seq::new(log.layout());
                empty.marked = true;
                std::mem::replace(log, empty)
            };
            (results.logs, results.time) = (ran.logs.iter().map(take).collect(), Duration::ZERO);
            if !strip.are_sums_modest(&results.words, shared) {
                break;
            }
            let undo = Undo::overwriting(outline, &mut written, &shared.live);
            self.undos.push_back((next, undo));
            shared.slots[next].done.store(true, Release);
            (next, trips) = (next + 1, trips + strip.trips_of(next));
        }
        ledger.truncate(kept);
        if next < chunks.end {
            shared.attention.cancel_after(next);
        } else {
            self.deal.shipment.speeds[rank] = Some(trips as f64 / ran.time.as_secs_f64().max(1e-9));
        }
    }
}
