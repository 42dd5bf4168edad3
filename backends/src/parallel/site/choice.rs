//! Decides whether a loop is better off on the GPU, over all the entries that it is expected to have.
//!
//! The CPU's side is its measured time. The GPU's is predicted, and corrected by what its launches took, so a wrong move
//! is taken back. Nothing waits: the CPU goes on while the device opens and the shader compiles.

use std::time::{Duration, Instant};

use pyp_analyzer::cost::{GpuRates, Prospect, Work};
use pyp_analyzer::dependence::Method;
use pyp_analyzer::kernel::Variable;

use super::{Site, kernel_of};
use crate::calibration::rates;
use crate::gpu::barriers::Needs;
use crate::gpu::{GpuStats, Readiness, Status};
use crate::heap::Heap;
use crate::parallel::machine::Machine;
use crate::parallel::schedules::Schedules;
use crate::parallel::undo::Live;

/// How long a verdict stands. One for the CPU stands twice as long each time, up to the second.
const STANDS: [Duration; 2] = [Duration::from_millis(4), Duration::from_millis(256)];
/// The seconds on the device after which its time is believed, since its first launches are slow.
const SETTLED: f64 = 5e-3;
/// Data that has moved this many times is taken not to stay on the device.
const RESTLESS: f64 = 3.0;
/// The seconds of one thread that must be left of an entry, for the choice to be made again in the middle of it.
const WORTH_ASKING: f64 = 0.05;

#[derive(Default)]
pub(super) struct Leaning {
    verdict: Option<Verdict>,
    is_ruled_out: bool,
    is_compiled: bool,
    /// It runs between other loops' launches, and how many of those there had been when it last looked.
    is_among_launches: bool,
    other_launches: u64,
    /// The entries that the loop had had when the graph's present run began, and how many the last run had.
    entered_before: f64,
    last_stay: f64,
    /// The seconds that were predicted for its launches.
    promised: f64,
    stint: Stint,
}

/// It holds for entries of about the same size, until its time is up.
#[derive(Clone, Copy)]
struct Verdict {
    /// The seconds that an iteration should take on the GPU, if that is where it goes.
    on_gpu: Option<f64>,
    cycles: f64,
    made: Instant,
    stands: Duration,
}

/// The launches since the last loop joined the device. Before that, it may have been pulling the data back.
#[derive(Default)]
struct Stint {
    gpu_loops: u32,
    /// The bytes that its launches touched, and those that had moved before the first, with their seconds.
    touched: f64,
    before: (f64, f64),
}

impl Leaning {
    /// Whether strips on the CPU should stop, so that the rest of the entry can move. An inspection is not repeated.
    pub fn is_due(&self, seconds_left: f64, method: Method) -> bool {
        seconds_left >= WORTH_ASKING
            && method != Method::Inspector
            && self.verdict.is_some_and(|verdict| verdict.made.elapsed() >= verdict.stands)
    }
}

impl Site {
    /// The graph has left, and its data has left the device.
    pub fn end_run(&mut self) {
        self.proofs.forget();
        self.offload.report(&mut self.stats);
        let stay = self.pricing.entered - std::mem::replace(&mut self.leaning.entered_before, self.pricing.entered);
        self.leaning.last_stay = if stay > 0.0 { stay } else { self.leaning.last_stay };
    }

    /// As [`Site::run_on_gpu`], if that pays. Only a loop that `is_large` is worth opening a device for.
    pub(super) unsafe fn run_on_gpu_if_it_pays(
        &mut self,
        is_large: bool,
        words: &mut [u64],
        heap: &mut Heap,
        machine: &mut Machine,
    ) -> Option<u64> {
        if !is_large && !machine.gpu.is_in_use() {
            return None;
        }
        if self.leaning.stint.gpu_loops != machine.gpu_loops {
            self.offload.report(&mut self.stats);
            let stint = Stint { gpu_loops: machine.gpu_loops, touched: 0.0, before: moved(&self.stats.gpu) };
            (self.leaning.stint, self.leaning.verdict) = (stint, None);
        }
        let (trips, cycles) = (words[0], self.pricing.cycles(words[0]));
        let holds = |it: &Verdict| (0.5..=2.0).contains(&(cycles / it.cycles)) && it.made.elapsed() < it.stands;
        if !self.leaning.is_ruled_out && !self.leaning.verdict.as_ref().is_some_and(holds) {
            if !self.update_subscripts(machine) {
                return Some(0);
            }
            // SAFETY: the caller's promise, and the subscripts are up to date.
            self.leaning.verdict = unsafe { self.judge(words, machine) };
            self.leaning.is_ruled_out = self.leaning.verdict.is_none();
        }

        let on_gpu = self.leaning.verdict.and_then(|verdict| verdict.on_gpu);
        // Even a loop that stays on the CPU must not take the data away from the launches inside it.
        if on_gpu.is_none() && machine.gpu.held() == Needs::NOTHING {
            return None;
        }
        // SAFETY: the caller's promise.
        let wait = unsafe { self.run_on_gpu(on_gpu.is_some(), words, heap, machine) };
        if let Some(each) = on_gpu.filter(|_| self.left < trips) {
            let (done, work) = ((trips - self.left) as f64, &self.pricing.work);
            machine.gpu_loops += u32::from(self.leaning.promised == 0.0);
            self.leaning.promised += each * done;
            self.leaning.stint.touched += work.traffic() * done / work.trips;
        }
        wait
    }

    /// Prices a kernel that is forced on to the GPU, for reports.
    ///
    /// # Safety
    /// `words` must start with the kernel's arguments.
    pub(super) unsafe fn price_forced(&mut self, words: &[u64], machine: &mut Machine) {
        if let Some(gpu) = &rates().gpu
            && self.stats.prices.lacks_gpu(&self.pricing.work)
            && self.may_use_gpu()
            && self.update_subscripts(machine)
        {
            let work = self.pricing.work;
            let mut prospect = Prospect::of(gpu, &work);
            // SAFETY: the caller's promise, and the subscripts are up to date.
            unsafe { self.refine(&mut prospect, gpu, &work, words, machine) };
            self.stats.prices.note_gpu(gpu, &prospect, &work);
        }
    }

    /// `None` if the loop can never move. The subscripts must be up to date.
    unsafe fn judge(&mut self, words: &[u64], machine: &mut Machine) -> Option<Verdict> {
        let (gpu, trips, last) = (rates().gpu.as_ref()?, words[0], self.leaning.verdict);
        if let Status::Absent(reason) = machine.gpu.status() {
            self.stats.prices.gpu_note = Some(reason.to_string());
            return None;
        }
        if !self.may_use_gpu() || self.kernel()?.variables.contains(&Variable::Carried) {
            return None;
        }
        let stands = last.map_or(STANDS[0], |last| (2 * last.stands).min(STANDS[1]));
        let for_cpu = Verdict { on_gpu: None, cycles: self.pricing.cycles(trips), made: Instant::now(), stands };
        // The loops inside one that is not independent have their own chance.
        if self.stats.shortest_run.is_some() {
            return None;
        }

        let (work, mut prospect) = self.prospect(gpu, trips, machine);
        if self.stats.prices.lacks_gpu(&self.pricing.work) {
            self.stats.prices.note_gpu(gpu, &prospect, &self.pricing.work);
        }
        if !gpu.pays(&prospect) && !self.leaning.is_among_launches && !self.offload.has_launched() {
            return Some(for_cpu);
        }
        // SAFETY: the caller's promise.
        if !unsafe { self.is_independent(words) } {
            return Some(for_cpu);
        }
        // SAFETY: the same.
        unsafe { self.refine(&mut prospect, gpu, &work, words, machine) };
        self.stats.prices.note_gpu(gpu, &prospect, &self.pricing.work);
        let each = prospect.on_gpu / work.trips;
        self.correct(&mut prospect, &work, machine);
        if !gpu.pays(&prospect) {
            if self.offload.has_launched() {
                self.stats.prices.gpu_note = Some("it was tried, and did not pay".to_owned());
            }
            return Some(for_cpu);
        }

        let kernel = kernel_of(&self.waiting, &self.compiled)?;
        // SAFETY: the same.
        let readiness = unsafe { self.offload.prepare(kernel, &words[..kernel.arguments], &mut machine.gpu) };
        self.offload.report(&mut self.stats);
        self.leaning.is_compiled = readiness == Readiness::Ready;
        self.stats.prices.gpu_note = match readiness {
            Readiness::Ready => None,
            Readiness::Waiting => Some("it was not ready in time".to_owned()),
            Readiness::Refused => self.stats.gpu.refusal.clone(),
        };
        let verdict = Verdict { on_gpu: self.leaning.is_compiled.then_some(each), stands: STANDS[0], ..for_cpu };
        (readiness != Readiness::Refused).then_some(verdict)
    }

    /// The proof is kept, so whoever runs the entry does not pay for it again.
    unsafe fn is_independent(&mut self, words: &[u64]) -> bool {
        let kernel = kernel_of(&self.waiting, &self.compiled);
        kernel.is_some_and(|kernel| {
            // SAFETY: the proofs look only at sequences that the arguments refer to.
            let (args, live) = (&words[..kernel.arguments], unsafe { Live::new() });
            self.proofs.prove(kernel, args, args[0], &live, Some(self.seen), &mut self.stats).trips() == args[0]
        })
    }

    /// The work of an entry, and the case for the GPU as far as counting shows it.
    fn prospect(&mut self, gpu: &GpuRates, trips: u64, machine: &Machine) -> (Work, Prospect) {
        let (counted, prices, each) = (self.pricing.work, &self.stats.prices, self.each.expect("measured"));
        let work = counted.heavier(self.pricing.weight(each, prices.has_lanes));
        let shared = prices.shared.time_of(counted.operations.cycles()).filter(|_| counted.is_exact);
        let mut on_cpu = shared.unwrap_or(each * work.trips / (machine.threads as f64).min(work.trips));
        let way = self.compiled.as_mut().map(|(_, schedules)| schedules.way(Schedules::INDEPENDENT));
        if !prices.has_lanes && way.is_none_or(|way| way.variants.may_improve()) {
            on_cpu = on_cpu.min(rates().on_cpu(&work, true, machine.threads));
        }

        // A loop that has been entered so many times is taken to have as many entries ahead.
        let (rest, entered) = ((trips as f64 / work.trips).min(1.0), self.pricing.entered);
        let stay = (entered - self.leaning.entered_before).max(self.leaning.last_stay).max(self.pricing.entries);
        let (leaning, others) = (&mut self.leaning, machine.gpu.meter().launches - self.stats.gpu.launches);
        let has_company = std::mem::replace(&mut leaning.other_launches, others) < others && stay > 1.0;
        // The others may leave the device for want of this one, so it does not give up before it has joined them.
        leaning.is_among_launches = has_company && machine.gpu.held().meets(Needs::WRITES)
            || leaning.is_among_launches && (has_company || leaning.promised == 0.0);
        if leaning.is_among_launches {
            on_cpu += gpu.round_trip + work.bytes / gpu.download + work.written / gpu.upload;
        }
        let prospect = Prospect {
            on_cpu,
            entries: rest + entered.max(self.pricing.entries) - 1.0,
            stay,
            is_open: machine.gpu.is_in_use(),
            is_compiled: leaning.is_compiled,
            ..Prospect::of(gpu, &work)
        };
        (work, prospect)
    }

    /// Replaces the counts with what the launch would really move and use.
    unsafe fn refine(
        &mut self,
        prospect: &mut Prospect,
        gpu: &GpuRates,
        work: &Work,
        words: &[u64],
        machine: &mut Machine,
    ) {
        let kernel = kernel_of(&self.waiting, &self.compiled);
        // SAFETY: the caller's promise.
        let traffic = kernel
            .and_then(|it| unsafe { self.offload.traffic(it, &words[..it.arguments], words[0], &mut machine.gpu) });
        if let Some(traffic) = traffic {
            let threads = traffic.threads as f64 * work.trips / words[0] as f64;
            prospect.on_gpu = gpu.entry(work, threads, traffic.is_batched);
            (prospect.upload, prospect.download) = (traffic.upload as f64, traffic.download as f64);
        }
    }

    /// Brings in what was measured on the device.
    fn correct(&mut self, prospect: &mut Prospect, work: &Work, machine: &Machine) {
        self.offload.report(&mut self.stats);
        let (time, Leaning { promised, stint, .. }) = (self.stats.gpu.time.as_secs_f64(), &self.leaning);
        if time >= SETTLED && *promised > 0.0 {
            prospect.on_gpu *= time / promised;
        }
        let (bytes, seconds) = moved(&self.stats.gpu);
        let (bytes, seconds) = (bytes - stint.before.0, seconds - stint.before.1);
        if bytes > RESTLESS * work.traffic() && seconds >= SETTLED && stint.touched > 0.0 {
            prospect.on_gpu += seconds * work.traffic() / stint.touched;
            (prospect.upload, prospect.download) = (0.0, 0.0);
        } else if *promised > 0.0 && prospect.stay > 1.0 && machine.gpu.held().meets(Needs::WRITES) {
            // Results that are there already must come back whichever is chosen.
            prospect.download = 0.0;
        }
    }
}

/// The bytes that have moved for a kernel, and the seconds that they took.
fn moved(stats: &GpuStats) -> (f64, f64) {
    ((stats.uploaded + stats.downloaded) as f64, stats.moving.as_secs_f64())
}
