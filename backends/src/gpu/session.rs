//! An open device, and the batch of launches whose results the host's memory does not have yet.
//!
//! A batch is *checked* when its failure flags are read, and ends when its results are written back. If anything goes
//! wrong before that, all of it is dropped, and the graph goes back to the *anchor*: where it made the first launch.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use wgpu::Buffer;

use super::barriers::Needs;
use super::device::{Device, Pipeline};
use super::fault::Fault;
use super::mirrors::Mirrors;
use super::pace::{DISPATCH, Pace};
use super::placement::Placement;
use super::queue::{Bound, Queue};
use super::shader::{Failure, Launch, Program};
use super::transfer::{Mover, Parcel, Segment};
use super::{Anchor, GpuStats};
use crate::parallel::Machine;

/// Dispatches are submitted once there are this many seconds of them, or this many, and likewise checked.
const SUBMITTED: (f64, usize) = (3e-4, 64);
const CHECKED: (f64, u32) = (2.0 * DISPATCH, 1024);
/// A batch ends after this many seconds, all of which a failure would waste, if it has written few bytes for each.
const AT_RISK: (f64, f64) = (0.25, 2e8);
/// The most kernels in a batch, and the words of results that each has.
const MOST_ENTRIES: usize = 64;
const SLOT: usize = 128;
/// The numbers of the bindings that are not the program's own.
const RESULTS: u32 = 1;
const ROWS: u32 = 2;
const HEADS: u32 = 3;

pub struct Session {
    pub queue: Queue,
    pub mover: Mover,
    pub mirrors: Mirrors,
    pub anchor: Option<Anchor>,
    /// A batch has failed, and the graph has not yet gone back.
    is_broken: bool,
    batch: Vec<Entry>,
    unchecked: Unchecked,
    /// The seconds of the batch that have been checked.
    at_risk: f64,
    flags: Buffer,
    /// For launches that are waited for.
    answers: [Option<Buffer>; 2],
    /// For bindings with no bytes: one that is only read, and one that is not.
    blanks: [Buffer; 2],
}

/// One kernel's dealings with the device.
#[derive(Default)]
pub struct Account {
    pub stats: GpuStats,
    /// Why a launch failed.
    pub fault: Option<Fault>,
    pub pace: Option<Pace>,
}

/// One kernel's part in the batch.
struct Entry {
    account: Arc<Mutex<Account>>,
    trips: u64,
    written: u64,
    /// Since the last check: the threads in all, those of the largest launch, and the seconds that they should take.
    threads: u64,
    largest: u64,
    seconds: f64,
}

#[derive(Default)]
struct Unchecked {
    launches: u32,
    /// As predicted: all of them, and those that have not been submitted.
    seconds: f64,
    backlog: f64,
    /// When the first was made, and the time that transfers had taken by then.
    start: Option<(Instant, Duration)>,
}

pub struct Job<'a> {
    pub account: &'a Arc<Mutex<Account>>,
    pub program: &'a Program,
    pub pipeline: &'a Arc<Pipeline>,
    pub placement: &'a Placement,
    pub launch: &'a Launch,
}

/// The batch is dropped, and the accounts say why.
pub struct Dropped;

/// Whether each storage binding of a program may be written, in the order of their numbers.
pub fn storage(program: &Program) -> Vec<bool> {
    [true, true, false].into_iter().chain(program.bindings().iter().map(|binding| binding.shared)).collect()
}

/// Whether the graph can go on before the launch has run.
pub fn is_batched(launch: &Launch) -> bool {
    launch.foreseen.is_some() && launch.result_words <= SLOT
}

impl Session {
    pub fn new(device: Device, crew: Machine) -> Result<Self, Fault> {
        Ok(Self {
            flags: device.storage((8 * SLOT * MOST_ENTRIES) as u64)?,
            blanks: [device.storage(16)?, device.storage(16)?],
            queue: Queue::new(device, crew.target.attention)?,
            mover: Mover::new(crew),
            mirrors: Mirrors::default(),
            anchor: None,
            is_broken: false,
            batch: Vec::new(),
            unchecked: Unchecked::default(),
            at_risk: 0.0,
            answers: Default::default(),
        })
    }

    /// The needs that [`Session::provide`] would have work with.
    pub fn held(&self) -> Needs {
        match self.batch.is_empty() {
            _ if self.is_broken => Needs::ALL,
            true => self.mirrors.watched(),
            false if self.unchecked.launches == 0 => self.mirrors.stale() | Needs::WRITES,
            false => self.mirrors.stale() | Needs::WRITES | Needs::CERTAINTY,
        }
    }

    /// Lets the host do what has these needs.
    pub fn provide(&mut self, needs: Needs) -> Result<(), Dropped> {
        if self.is_broken {
            return Err(Dropped);
        } else if needs.meets(self.mirrors.stale() | Needs::WRITES) {
            self.end_batch()?;
        } else if needs.meets(Needs::CERTAINTY) {
            self.check(&[]).map_err(|fault| self.drop_batch(fault, None))?;
        }
        self.mirrors.forget(needs);
        Ok(())
    }

    pub fn has_batch(&self) -> bool {
        !self.batch.is_empty()
    }

    /// Whether the batch should end before another launch joins it.
    pub fn is_overdue(&self) -> bool {
        self.batch.len() == MOST_ENTRIES
            || self.at_risk > AT_RISK.0 && self.at_risk * AT_RISK.1 > self.mirrors.dirty_bytes() as f64
    }

    /// Writes all results back, and keeps the copies.
    pub fn end_batch(&mut self) -> Result<(), Dropped> {
        self.check(&[]).map_err(|fault| self.drop_batch(fault, None))?;
        let (start, bytes) = (Instant::now(), self.mirrors.dirty_bytes());
        self.mirrors.write_back(&mut self.queue, &mut self.mover).map_err(|fault| self.drop_batch(fault, None))?;
        let time = start.elapsed();
        self.queue.meter.moving += time;
        for Entry { account, trips, written, .. } in self.batch.drain(..) {
            let stats = &mut account.lock().stats;
            stats.trips += trips;
            stats.downloaded += written;
            stats.moving += time.mul_f64(written as f64 / bytes.max(1) as f64);
        }
        (self.anchor, self.at_risk) = (None, 0.0);
        Ok(())
    }

    /// Gives the anchor of a batch that was dropped. Whoever takes it must go back there.
    pub fn recover(&mut self) -> Option<Anchor> {
        self.is_broken = false;
        self.anchor.take()
    }

    /// Gives the words of its results and of its rows, unless it [`is_batched`].
    ///
    /// # Safety
    /// As for [`Mirrors::supply`], and the batch must not be overdue.
    pub unsafe fn launch(&mut self, job: &Job<'_>) -> Result<Option<[Vec<u64>; 2]>, Dropped> {
        // SAFETY: the caller's promise.
        unsafe { self.try_launch(job) }.map_err(|fault| self.drop_batch(fault, Some(job.account)))
    }

    /// Blames `culprit` or else all its kernels, unless a check has found who failed.
    pub fn drop_batch(&mut self, fault: Fault, culprit: Option<&Arc<Mutex<Account>>>) -> Dropped {
        let accounts = || self.batch.iter().map(|entry| &entry.account);
        if accounts().all(|account| account.lock().fault.is_none()) {
            let blamed = accounts().filter(|_| culprit.is_none()).chain(culprit);
            blamed.for_each(|account| account.lock().fault = Some(fault.clone()));
        }
        self.queue.abandon();
        self.queue.submit(|encoder| encoder.clear_buffer(&self.flags, 0, None));
        // If this fails too, the device is gone, which the next launch will find.
        let _ = self.queue.wait();
        self.mirrors.forget(Needs::ALL);
        self.batch.clear();
        (self.unchecked, self.at_risk, self.is_broken) = (Unchecked::default(), 0.0, true);
        Dropped
    }

    unsafe fn try_launch(&mut self, job: &Job<'_>) -> Result<Option<[Vec<u64>; 2]>, Fault> {
        let Job { account, launch, .. } = *job;
        let pace = account.lock().pace.filter(|pace| launch.threads <= 2 * pace.largest);
        // A launch of unknown length is timed alone.
        if pace.is_none() {
            self.check(&[])?;
        }
        let (start, uploaded, dirty) = (Instant::now(), self.queue.meter.uploaded, self.mirrors.dirty_bytes());
        // SAFETY: the caller's promise.
        let mut bound = unsafe { self.bind(job)? };
        let uploaded = self.queue.meter.uploaded - uploaded;
        let moving = if uploaded > 0 { start.elapsed() } else { Duration::ZERO };
        self.queue.meter.moving += moving;
        let mut own = account.lock();
        own.stats.launches += 1;
        own.stats.uploaded += uploaded;
        own.stats.moving += moving;
        drop(own);

        let seconds = pace.map_or(CHECKED.0, |pace| pace.each * launch.threads as f64);
        let slot = self.enter(job, seconds, self.mirrors.dirty_bytes() - dirty);
        if !is_batched(launch) {
            return self.run_now(job, bound).map(Some);
        }
        let bytes = (8 * SLOT * slot) as u64..(8 * SLOT * (slot + 1)) as u64;
        bound.extend([Bound { number: RESULTS, buffer: self.flags.clone(), bytes }, self.blank(ROWS, true)]);
        self.queue.dispatch(job.pipeline, &launch.parameters, bound, launch.groups);
        if self.unchecked.seconds >= CHECKED.0 || self.unchecked.launches >= CHECKED.1 {
            self.check(&[])?;
        } else if self.unchecked.backlog >= SUBMITTED.0 || self.queue.backlog() >= SUBMITTED.1 {
            self.unchecked.backlog = 0.0;
            self.queue.submit(|_| {});
        }
        Ok(None)
    }

    /// All but the results and the rows.
    unsafe fn bind(&mut self, Job { program, placement, .. }: &Job<'_>) -> Result<Vec<Bound>, Fault> {
        // SAFETY: the caller's promise.
        let supplied = unsafe { self.mirrors.supply(placement, &mut self.queue, &mut self.mover)? };
        let bind = |(supplied, (is_written, number)): (Option<_>, (bool, u32))| match supplied {
            Some((buffer, bytes)) => Bound { number, buffer, bytes },
            None => self.blank(number, is_written),
        };
        let numbered = storage(program).into_iter().zip(RESULTS..).skip_while(|&(_, number)| number < HEADS);
        Ok(supplied.into_iter().zip(numbered).map(bind).collect())
    }

    fn blank(&self, number: u32, is_written: bool) -> Bound {
        Bound { number, buffer: self.blanks[usize::from(is_written)].clone(), bytes: 0..16 }
    }

    /// Counts a launch as part of the batch. Gives the number of its kernel there.
    fn enter(&mut self, &Job { account, launch, .. }: &Job<'_>, seconds: f64, written: u64) -> usize {
        let slot = self.batch.iter().position(|entry| Arc::ptr_eq(&entry.account, account)).unwrap_or_else(|| {
            let account = Arc::clone(account);
            self.batch.push(Entry { account, trips: 0, written: 0, threads: 0, largest: 0, seconds: 0.0 });
            self.batch.len() - 1
        });
        let (entry, unchecked) = (&mut self.batch[slot], &mut self.unchecked);
        entry.trips += launch.trips;
        entry.written += written;
        entry.threads += launch.threads;
        entry.largest = entry.largest.max(launch.threads);
        entry.seconds += seconds;
        unchecked.launches += 1;
        unchecked.seconds += seconds;
        unchecked.backlog += seconds;
        unchecked.start.get_or_insert_with(|| (Instant::now(), self.queue.meter.moving));
        slot
    }

    fn run_now(&mut self, job: &Job<'_>, mut bound: Vec<Bound>) -> Result<[Vec<u64>; 2], Fault> {
        let mut answers = [job.launch.result_words, job.launch.row_words].map(|words| vec![0u64; words]);
        let mut buffers = Vec::new();
        for ((number, words), kept) in [RESULTS, ROWS].into_iter().zip(&answers).zip(&mut self.answers) {
            let size = 8 * words.len().max(2) as u64;
            let buffer = match kept.take().filter(|buffer| buffer.size() >= size) {
                Some(buffer) => buffer,
                None => self.queue.device.storage(size)?,
            };
            buffers.push(kept.insert(buffer.clone()).clone());
            self.queue.clear(&buffer, size);
            bound.push(Bound { number, buffer, bytes: 0..size });
        }
        self.queue.dispatch(job.pipeline, &job.launch.parameters, bound, job.launch.groups);
        let segments = answers.each_mut().map(|words| Segment::of(words));
        let parcels: Vec<_> = segments.iter().zip(&buffers).map(|(it, buffer)| Parcel::whole(it, buffer)).collect();
        self.check(&parcels)?;
        job.account.lock().stats.downloaded += size_of_val(&answers[1][..]) as u64;
        Ok(answers)
    }

    /// Waits for all launches and reads their flags, together with `answers`.
    fn check(&mut self, answers: &[Parcel<'_>]) -> Result<(), Fault> {
        let Unchecked { start: Some((start, moving)), seconds: predicted, .. } = std::mem::take(&mut self.unchecked)
        else {
            return Ok(());
        };
        let (asked, mut flags) = (Instant::now(), vec![0u64; SLOT * self.batch.len()]);
        let segments = Segment::of(&mut flags);
        let parcels = [&[Parcel::whole(&segments, &self.flags)], answers].concat();
        // SAFETY: each segment is a vector that is otherwise unused meanwhile.
        unsafe { self.mover.download(&mut self.queue, &parcels)? };
        let meter = &mut self.queue.meter;
        meter.round_trips += 1;
        meter.waiting += asked.elapsed();
        let seconds = start.elapsed().saturating_sub(meter.moving - moving).as_secs_f64().max(1e-6);
        self.at_risk += seconds;
        let mut outcome = Ok(());
        for (entry, flags) in self.batch.iter_mut().zip(flags.chunks(SLOT)).filter(|(entry, _)| entry.threads > 0) {
            let (mut account, share) = (entry.account.lock(), seconds * entry.seconds / predicted);
            let largest = account.pace.map_or(0, |pace| pace.largest).max(entry.largest);
            account.pace = Some(Pace { each: share / entry.threads as f64, largest });
            account.stats.time += Duration::from_secs_f64(share);
            account.stats.round_trips += 1;
            (entry.threads, entry.largest, entry.seconds) = (0, 0, 0.0);
            if let Some(fault) = Failure::of(flags[0]).map(Fault::Failed) {
                (account.fault, outcome) = (Some(fault.clone()), Err(fault));
            }
        }
        outcome
    }
}
