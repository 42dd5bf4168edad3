//! Whether an entry of a kernel is worth dealing to other ranks, and what it keeps while it is.

use pyp_analyzer::cost::{self, Work};
use pyp_analyzer::kernel::Kernel;
use pyp_analyzer::kernel::needs::{Homebound, Needs};

use crate::calibration;
use crate::cluster::ledger::Ledger;
use crate::cluster::orders::{HelperProgram, Program};
use crate::cluster::{self, Roster};
use crate::helpers::Helpers;

/// A dealt strip lasts about this many seconds, or the second while better code may be on its way.
const STRIPS: [f64; 2] = [0.25, 0.02];
/// It has from the first to the second of these chunks for each thread.
const CHUNKS: [u64; 2] = [4, 128];
/// Orders, answers and the wait for the last rank cost an entry so many round trips, and so many seconds more.
const ROUND_TRIPS: f64 = 8.0;
const OVERHEAD: f64 = 3e-4;
/// Each byte is also copied at both ends.
const HANDLING: f64 = 2.0;
/// A measured time is believed up to this many times that of the operations which were counted.
const DOUBT: f64 = 2.0;
/// The other ranks must promise to bring the time down to this part.
const WORTH_DEALING: f64 = 0.85;
/// After so many strips in a row that were slower for it, only entries that are `LARGER` times as long are dealt.
const LOSSES: u32 = 4;
const LARGER: f64 = 4.0;
/// A forced back end deals so many entries of a kernel however short they are, and then those of `BRIEF` seconds.
const PRACTICE: u32 = 50;
const BRIEF: f64 = 5e-5;

/// What a site knows of dealing its kernel.
#[derive(Default)]
pub struct Dealing {
    shipment: Option<Result<Shipment, Homebound>>,
    entries: u32,
}

pub struct Shipment {
    pub program: Program,
    pub needs: Needs,
    /// For each rank, the iterations a second that it last did.
    pub speeds: Vec<Option<f64>>,
    losses: u32,
    /// Entries of up to so many seconds are taken to lose.
    floor: f64,
}

/// One entry. What a rank has been sent stays good for all its strips, since no iteration reads what another writes.
pub struct Deal<'a> {
    pub roster: &'static Roster,
    pub shipment: &'a mut Shipment,
    pub helpers: Option<(&'a Helpers, &'a HelperProgram)>,
    pub ledgers: Vec<Ledger>,
}

/// What became of a loop in a job with several ranks.
#[derive(Clone, Debug, Default)]
pub struct ClusterStats {
    /// The iterations that each rank ran, in the strips that were dealt.
    pub trips: Vec<u64>,
    pub obstacle: Option<Homebound>,
    /// The predicted seconds of the longest entry that was priced: on this rank alone, and on all.
    pub prices: Option<[f64; 2]>,
}

impl ClusterStats {
    pub fn add(&mut self, other: &ClusterStats) {
        cluster::add_shares(&mut self.trips, &other.trips);
        self.obstacle = self.obstacle.or(other.obstacle);
        other.prices.into_iter().for_each(|prices| self.note(prices));
    }

    fn note(&mut self, prices: [f64; 2]) {
        self.prices = self.prices.filter(|old| old[0] > prices[0]).or(Some(prices));
    }
}

impl Dealing {
    /// Whether to deal an entry that takes one thread so many seconds.
    pub fn pays(&self, seconds: f64, work: &Work, threads: usize, stats: &mut ClusterStats) -> bool {
        let Some(roster) = cluster::roster().filter(|_| !matches!(self.shipment, Some(Err(_)))) else { return false };
        if roster.terms.forced {
            return self.entries < PRACTICE || seconds > BRIEF;
        }
        // First iterations are often slow for touching new pages, which no other rank could spare this one.
        let most = if work.is_exact { DOUBT * calibration::rates().on_cpu(work, false, 1) } else { f64::INFINITY };
        let seconds = seconds.min(most);
        let (rates, others) = (roster.rates, roster.other_threads() as f64);
        let all = others + threads as f64;
        // Each rank is taken to need its own part of what is read. If that is far out, losses will show it.
        let moving = HANDLING * (work.bytes + work.written) * (others / all) / rates.bytes_per_second;
        let prices = [
            seconds / threads as f64,
            seconds / all + moving + ROUND_TRIPS * rates.round_trip.as_secs_f64() + OVERHEAD,
        ];
        stats.note(prices);
        self.shipment.iter().flatten().all(|it| seconds > it.floor) && prices[1] < WORTH_DEALING * prices[0]
    }

    /// # Safety
    /// `args` must be the kernel's arguments, in a run of the graph that outlasts the deal.
    pub unsafe fn begin(&mut self, kernel: &Kernel, args: &[u64], stats: &mut ClusterStats) -> Option<Deal<'_>> {
        let roster = cluster::roster()?;
        // SAFETY: the caller's promise, and that argument is the handle of the graph's helpers.
        let helpers_in = |needs: &Needs| needs.helpers.map(|word| unsafe { &*(args[word] as *const Helpers) });
        let shipment = self.shipment.get_or_insert_with(|| {
            let needs = Needs::of(kernel)?;
            helpers_in(&needs).map(Helpers::program).transpose()?;
            Ok(Shipment {
                program: Program::new(kernel),
                needs,
                speeds: vec![None; roster.threads.len()],
                losses: 0,
                floor: 0.0,
            })
        });
        let shipment = shipment.as_mut().inspect_err(|obstacle| stats.obstacle = Some(**obstacle)).ok()?;
        let helpers = helpers_in(&shipment.needs).and_then(|helpers| Some((helpers, helpers.program().ok()?)));
        shipment.losses %= LOSSES;
        self.entries = self.entries.saturating_add(1);
        Some(Deal { roster, shipment, helpers, ledgers: roster.threads.iter().map(|_| Ledger::default()).collect() })
    }
}

impl Deal<'_> {
    pub fn is_winning(&self) -> bool {
        self.shipment.losses < LOSSES
    }

    /// Records a strip that took `wall` seconds and would have taken this rank `alone`, of an entry of so many on one thread.
    pub fn note(&mut self, wall: f64, alone: f64, entry: f64) {
        self.shipment.losses = if wall > alone && !self.roster.terms.forced { self.shipment.losses + 1 } else { 0 };
        if !self.is_winning() {
            self.shipment.floor = LARGER * entry;
        }
    }

    /// Prepares for a strip that this rank runs on so many threads. Gives the iterations in a chunk, the chunks for
    /// each thread, and the threads of all ranks.
    pub fn shape(
        &mut self,
        kernel: &Kernel,
        each: f64,
        left: u64,
        threads: usize,
        lanes: u64,
        is_settled: bool,
    ) -> (u64, u64, usize) {
        // Merging has changed what the ranks were sent.
        if kernel.copies().next().is_some() {
            self.ledgers.iter_mut().for_each(|ledger| ledger.truncate(0));
        }
        // A rank that once was slow must not be left out for good.
        let own = threads as f64 / each;
        self.shipment.speeds.iter_mut().flatten().filter(|speed| **speed < own / 2.0).for_each(|speed| *speed *= 1.5);
        self.shipment.speeds[0] = Some(own);
        let all = threads + self.roster.other_threads();
        let per_thread = (left.div_ceil(all as u64) as f64).min(STRIPS[usize::from(!is_settled)] / each).ceil() as u64;
        let chunk =
            cost::trips_in(cost::CHUNK, each).clamp(per_thread.div_ceil(CHUNKS[1]), per_thread.div_ceil(CHUNKS[0]));
        let chunk = if chunk < lanes && self.roster.terms.forced { chunk } else { chunk.next_multiple_of(lanes) };
        (chunk, per_thread.div_ceil(chunk).max(2 * CHUNKS[0]), all)
    }
}
