//! Runs an entry on the CPU strip by strip, and after each revises its time, its code and its threads.
//!
//! The timings only steer, so a wrong one costs speed and never a wrong result.

use std::time::Instant;

use pyp_analyzer::cost;
use pyp_analyzer::restructure::Schedule;

use super::{STRIKES, Site};
use crate::cluster;
use crate::context::Host;
use crate::heap::Heap;
use crate::parallel::checkpoint::Checkpoint;
use crate::parallel::machine::Machine;
use crate::parallel::prices::Meter;
use crate::parallel::schedules::{CHUNKS, Choice, Schedules};
use crate::parallel::strip::{Plan, Strip};
use crate::parallel::undo::Live;

/// While its threads rest, it may be this many times slower than the graph, since they will gain that back.
const INDULGENCE: f64 = 1.3;

impl Site {
    /// Runs up to `length` iterations. Gives how many it did, and how many to wait if it should be asked again.
    pub(super) unsafe fn run(
        &mut self,
        choice: &Choice,
        length: u64,
        words: &mut [u64],
        heap: &mut Heap,
        host: &mut dyn Host,
        machine: &mut Machine,
    ) -> (u64, Option<u64>) {
        let deals = choice.way == Schedules::INDEPENDENT && self.pays_to_deal(length, machine);
        let (plan, schedules) = self.compiled.as_mut().expect("prepared");
        let (args, way) = (&mut words[..plan.kernel.arguments], schedules.way(choice.way));
        let is_block = length < args[0].min(plan.headroom(args));
        self.stats.schedule = way.schedule().or(is_block.then_some(Schedule::Blocks)).or(self.stats.schedule);
        let (mut done, mut each, mut clock) = (0, self.each.expect("measured"), choice.asked);
        let (before, mut spent) = ((self.seen - each * length as f64).max(0.0), 0.0);
        // SAFETY: these are the arguments, and the graph is paused.
        let mut deal =
            deals.then(|| unsafe { self.dealing.begin(&plan.kernel, args, &mut self.stats.cluster) }).flatten();
        while done < length && plan.headroom(args) > 0 {
            let left = length - done;
            let spread = !self.sharing.is_resting() && self.pricing.pays_to_share(each * left as f64, machine.threads);
            // Sharing a core with LLVM would stall a short strip, but not a long one.
            let is_long = machine.forced || each >= cost::LONG_ITERATION.as_secs_f64();
            let threads = if is_long {
                machine.threads
            } else if spread {
                machine.free_threads()
            } else {
                1
            };
            let is_interchanged = way.schedule() == Some(Schedule::Interchange);
            let tiles = cost::tiles(&self.pricing.work).filter(|_| is_interchanged && !way.variants.is_racing());
            // Threads differ in speed and in what their caches hold, which would decide a race.
            let threads = if way.variants.is_racing() && !is_long {
                1
            } else {
                way.threads(threads, each, tiles.is_some(), machine.forced)
            };
            let mut deal = deal.as_mut().filter(|deal| deal.is_winning() && !way.variants.is_racing());
            // A failure is dear under a checkpoint, and where there was one there may be more.
            let may_repeat = deal.is_none() && way.may_repeat() && self.stats.failures == 0 && !self.has_recovered;
            // SAFETY: it looks only at sequences that the arguments refer to.
            let live = unsafe { Live::new() };
            let is_brief = self.pricing.work.is_exact && each <= cost::SURE_CHUNK.as_secs_f64();
            let may_be_sure = is_brief && may_repeat && way.schedule().is_none() && plan.kernel.gathers_nothing();
            let is_cheap =
                |(_, loops): &&(_, bool)| !loops || each >= cost::WORTH_A_PART.as_secs_f64() * threads as f64;
            let rehearsal = way.variants.best().rehearsal.as_ref().filter(|_| may_be_sure).filter(is_cheap);
            let covered = match self.sweep.as_mut().filter(|_| may_repeat && rehearsal.is_none()) {
                Some(sweep) => {
                    Checkpoint::covers(machine, sweep, args, each * length as f64, &live).then(|| Box::from(&*args))
                }
                None => {
                    machine.checkpoint.disturb();
                    None
                }
            };
            let entrants = way.variants.entrants();
            let own_lanes = entrants
                .iter()
                .filter_map(|it| it.lanes.as_ref())
                .find(|(loops, _)| loops.contains(&plan.kernel.source));
            let own_lanes = own_lanes.map_or(1, |&(_, lanes)| lanes.into());
            let chunk = match tiles {
                Some(_) => cost::trips_in(cost::STRIP_BY_TILES, each / threads as f64),
                None if rehearsal.is_some() => cost::sure_trips(each, left, threads, own_lanes),
                None => way.chunk(each, &self.pricing.work, left, threads, own_lanes, covered.is_some()),
            };
            // Strips are kept short while better code may be on its way.
            let chunks = if way.variants.is_settled() {
                CHUNKS
            } else {
                cost::trips_in(cost::LONG_ITERATION, each * chunk as f64).clamp(2, CHUNKS)
            };
            let (chunk, chunks, width) = deal.as_mut().map_or((chunk, chunks, threads), |deal| {
                deal.shape(&plan.kernel, each, left, threads, own_lanes, way.variants.is_settled())
            });
            let (chunk, trips) = plan.cut(chunk.max(self.least_chunk), chunks, width, each, done, left);
            let is_by_columns = is_interchanged && (threads > 1 || tiles.is_some());
            // Without the cost model, the time of a row is a guess at first, and all that a strip writes is saved.
            let most = if machine.forced { done.saturating_mul(8).max(2) } else { left };
            let trips = if is_by_columns { chunk.min(most).min(left) } else { trips };
            let baton = way.baton.as_ref().inspect(|baton| baton.reset(args, trips.div_ceil(chunk) as usize));
            let started = Instant::now();
            // Long logs end a strip early, which must leave no gap.
            let seats =
                if way.schedule().is_none() && plan.kernel.logs.is_empty() && deal.is_none() { threads } else { 1 };
            // SAFETY: `args` have been kept up to date.
            let is_sure = rehearsal.is_some_and(|(guards, _)| unsafe { Plan::rehearse(guards, args, trips, heap) });
            let proof = (covered.is_none() && !is_sure).then_some(&choice.proof);
            let strip = Strip {
                plan,
                proof,
                is_sure,
                codes: entrants.map(|it| &*it.code),
                first: done,
                trips,
                chunk,
                seats,
                baton,
            };
            // SAFETY: `args` have been kept up to date since the proofs, which are those that the way needs.
            let outcome = unsafe {
                match is_by_columns {
                    true => {
                        strip.run_by_columns(args, &mut self.undo, tiles.unwrap_or(threads), threads, heap, machine)
                    }
                    false => strip.run(args, &mut self.slots, (threads, deal.as_deref_mut()), heap, host, machine),
                }
            };
            machine.checkpoint.pass(started.elapsed().as_secs_f64());
            if let Some(args) = covered {
                machine.checkpoint.note(&entrants[0].code, args, outcome.trips);
                if outcome.trips < trips {
                    self.has_recovered = true;
                    // SAFETY: the threads are done, and the graph and the other sites report what they change.
                    unsafe { machine.checkpoint.recover(heap) };
                }
            }

            done += outcome.trips;
            self.stats.trips += outcome.trips;
            self.stats.printed += outcome.printed;
            self.stats.threaded_trips += if width > 1 { outcome.trips } else { 0 };
            cluster::add_shares(&mut self.stats.cluster.trips, &outcome.ranks);
            self.stats.lanes.clone_from(&way.variants.best().lanes);
            self.stats.code = Some(way.variants.best().body.clone());
            let work = (outcome.work[0].1 + outcome.work[1].1).as_secs_f64();
            spent += work;
            self.worked += work;
            self.seen = self.seen.max(before + spent);
            let own_trips = outcome.ranks.first().copied().unwrap_or(outcome.trips);
            if own_trips > 0 {
                each = way.revise(each, (work / own_trips as f64).max(1e-10), threads);
                self.each = Some(each);
                way.end_strip(threads, started.elapsed().as_secs_f64() / outcome.trips as f64);
            }
            let wall = std::mem::replace(&mut clock, Instant::now()).elapsed().as_secs_f64();
            let is_plain = way.schedule().is_none();
            if let Some(deal) = &mut deal {
                deal.note(wall, each * outcome.trips as f64 / threads as f64, each * length as f64);
            } else if is_plain {
                self.sharing.note(threads, wall, work);
            }
            let prices = &mut self.stats.prices;
            if prices.has_lanes != self.stats.lanes.is_some() {
                (prices.has_lanes, prices.alone, prices.shared) =
                    (!prices.has_lanes, Meter::default(), Meter::default());
            }
            let meter = if threads > 1 { &mut prices.shared } else { &mut prices.alone };
            meter.add(wall, self.pricing.cycles(own_trips));
            // Threads that lose say nothing against the code.
            if !way.variants.may_improve() && (!is_plain || width == 1) {
                // Restructured code is not the graph's loop, so its own time says little about that.
                let beats_graph = !is_plain && wall < self.each_in_graph * outcome.trips as f64;
                let allowed = work * way.variants.speed() * if self.sharing.is_resting() { INDULGENCE } else { 1.0 };
                self.strikes = if wall > allowed && !beats_graph { self.strikes + 1 } else { 0 };
            }
            way.variants.learn(&outcome);

            if machine.target.attention.is_raised() || heap.debt > 0 && outcome.failed.is_none() {
                return (done, Some(0));
            }
            if outcome.failed.is_some() {
                match way.variants.doubt(machine) {
                    Ok(true) => return (done, Some(0)),
                    Ok(false) => {}
                    Err(error) => self.stats.error = Some(error),
                }
                self.stats.failures += 1;
                self.backoff = if done < 4 * chunk { self.backoff.saturating_mul(2) } else { 1 };
                return (done, Some(chunk.saturating_mul(self.backoff)));
            }
            if self.strikes >= STRIKES && !machine.forced {
                // Other entries may still gain from other ways.
                if choice.way != Schedules::INDEPENDENT {
                    self.strikes = 0;
                    schedules.give_up(choice.way);
                }
                return (done, None);
            }
            // What this entry has done already says nothing of whether another will follow.
            let worth_llvm = self.pricing.is_worth_llvm(before + each * (length - done) as f64, false, machine);
            if let Err(error) = way.variants.update(worth_llvm, machine) {
                self.stats.error = Some(error);
            }
            if is_plain && !is_block && self.leaning.is_due(each * (length - done) as f64, self.stats.method) {
                break;
            }
        }
        self.backoff = 1;
        (done, Some(0))
    }
}
