//! One kernel's way to the device: cuts its iterations into launches that fit, and commits what they give.
//!
//! A kernel whose launch has failed is not launched again, so going back to an anchor always makes progress.

use std::sync::Arc;

use parking_lot::Mutex;
use pyp_analyzer::cost::Shape;
use pyp_analyzer::kernel::Kernel;

use super::barriers::{Needs, WayBack};
use super::device::{Limits, Pipeline};
use super::fault::Fault;
use super::opening::{Compiling, Gpu};
use super::placement::{Placement, Uses};
use super::session::{self, Account, Dropped, Job};
use super::shader::{Abilities, Failure, Launch, Program};
use super::{Anchor, Launched, Readiness, Traffic, pace};
use crate::code::CompileError;
use crate::heap::Heap;
use crate::parallel::{KernelStats, Live, Plan};

/// Even when forced, a kernel gets only so many launches of fewer than so many threads.
const SMALL: (u32, u64) = (2000, 1024);

#[derive(Default)]
pub struct Offload {
    /// Without one, its results come back before each offer ends.
    pub way_back: Option<WayBack>,
    /// Made when the device is first thought of.
    state: Option<Box<State>>,
}

struct State {
    program: Result<Program, Fault>,
    /// The program is for the device that is open, and not for the best that there could be.
    is_fitted: bool,
    uses: Option<Uses>,
    /// By the numbers of their shaders.
    pipelines: Vec<Option<Compiling>>,
    account: Arc<Mutex<Account>>,
    small_launches: u32,
}

/// Why no launch was made.
enum Halt {
    /// The device or the shader is not ready.
    Waiting,
    Fault(Fault),
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        Halt::Fault(fault)
    }
}

impl Offload {
    /// Whether the kernel may yet run on a device, as far as is known without opening one.
    pub fn is_possible(&mut self, kernel: &Kernel) -> bool {
        self.state(kernel).program.is_ok()
    }

    pub fn has_launched(&self) -> bool {
        self.state.as_ref().is_some_and(|state| state.account.lock().stats.launches > 0)
    }

    /// Brings the kernel's figures up to date.
    pub fn report(&self, stats: &mut KernelStats) {
        let Some(state) = &self.state else { return };
        let account = state.account.lock();
        stats.trips += account.stats.trips - stats.gpu.trips;
        stats.time += account.stats.time + account.stats.moving - (stats.gpu.time + stats.gpu.moving);
        let refusal = stats.gpu.refusal.take();
        stats.gpu.clone_from(&account.stats);
        let fault = state.program.as_ref().err().or(account.fault.as_ref());
        let fault = fault.filter(|fault| !matches!(fault, Fault::Failed(Failure::Ragged)));
        stats.gpu.refusal = refusal.or_else(|| fault.map(Fault::to_string));
        if let Some(Fault::Bug(error)) = fault {
            stats.error = Some(CompileError::Shader(error.clone()));
        }
    }

    /// Has the device opened and the shader for these arguments compiled, in the background unless forced.
    ///
    /// # Safety
    /// `args` must be the kernel's arguments, and the lists that its subscripts come from must be up to date.
    pub unsafe fn prepare(&mut self, kernel: &Kernel, args: &[u64], gpu: &mut Gpu) -> Readiness {
        let state = self.state(kernel);
        // SAFETY: the caller's promise.
        match state.next(kernel, args, args[0].max(1), gpu, &unsafe { Live::new() }) {
            Ok(_) => Readiness::Ready,
            Err(Halt::Waiting) => Readiness::Waiting,
            Err(Halt::Fault(fault)) => {
                state.refuse(fault);
                Readiness::Refused
            }
        }
    }

    /// What launching `trips` iterations would take, on the device as it is or else on an ample one.
    ///
    /// # Safety
    /// As for [`Offload::prepare`].
    pub unsafe fn traffic(&mut self, kernel: &Kernel, args: &[u64], trips: u64, gpu: &mut Gpu) -> Option<Traffic> {
        // SAFETY: the caller's promise.
        let (state, live) = (self.state(kernel), unsafe { Live::new() });
        let (program, uses) = (state.program.as_mut().ok()?, state.uses.get_or_insert_with(|| Uses::of(kernel)));
        let unlimited = Limits { binding: u64::MAX, buffer: u64::MAX };
        let placement = Placement::new((kernel, uses, program), args, trips, unlimited, &live).ok()?;
        let launch = program.launch(args, trips, &live, &placement).ok()?;
        let upload = match gpu.peek() {
            Some(opened) => opened.session.mirrors.lacking(&placement),
            None => super::mirrors::Mirrors::default().lacking(&placement),
        };
        let scaled = |amount: u64| (amount as f64 * trips as f64 / launch.trips as f64) as u64;
        let download =
            placement.claims().map(|claim| claim.written.bytes()).sum::<u64>() + scaled(8 * launch.row_words as u64);
        Some(Traffic { upload, download, threads: scaled(launch.threads), is_batched: session::is_batched(&launch) })
    }

    /// Launches up to `trips` iterations, and leaves the loop's variables in `words`.
    ///
    /// # Safety
    /// As for [`Offload::prepare`]. `words` must be those of the graph's offer, and the iterations independent.
    pub unsafe fn run(
        &mut self,
        plan: &Plan,
        words: &mut [u64],
        trips: u64,
        heap: &mut Heap,
        gpu: &mut Gpu,
    ) -> Launched {
        let anchor =
            self.way_back.as_ref().map(|way| Anchor { exit: way.exit, words: words[way.words.clone()].to_vec() });
        let (state, args) = (self.state(&plan.kernel), &mut words[..plan.kernel.arguments]);
        if anchor.is_none() && !gpu.provide(Needs::ALL) {
            return Launched::Broken;
        }
        let mut offer =
            Offer { plan, before: args.to_vec(), args, done: 0, may_stay: anchor.is_some(), anchor, is_first: false };
        // SAFETY: the caller's promise.
        match unsafe { offer.run(state, trips, heap, gpu) } {
            Ok(()) => Launched::Trips(offer.done),
            // Nothing has happened since the anchor but this offer.
            Err(Dropped) if offer.is_first => {
                gpu.peek().expect("it was launched on").session.recover();
                offer.args.copy_from_slice(&offer.before);
                Launched::Trips(0)
            }
            Err(Dropped) => Launched::Broken,
        }
    }

    fn state(&mut self, kernel: &Kernel) -> &mut State {
        let state = self.state.get_or_insert_with(|| {
            let (uses, pipelines, account) = Default::default();
            let program = program(kernel, Abilities::BEST);
            Box::new(State { program, is_fitted: false, uses, pipelines, account, small_launches: 0 })
        });
        let fault = state.account.lock().fault.take();
        fault.into_iter().for_each(|fault| state.refuse(fault));
        state
    }
}

fn program(kernel: &Kernel, abilities: Abilities) -> Result<Program, Fault> {
    let program = Program::new(kernel, abilities).map_err(Fault::Refused)?;
    if kernel.commits_may_fail() { Err(Fault::Commits) } else { Ok(program) }
}

impl State {
    fn refuse(&mut self, fault: Fault) {
        match (&mut self.program, fault) {
            (Ok(program), Fault::Failed(Failure::Ragged)) => program.narrow(),
            (Ok(_), fault) => self.program = Err(fault),
            (Err(_), _) => {}
        }
    }

    /// A launch of as many of `trips` iterations as one dispatch should have.
    fn next(
        &mut self,
        kernel: &Kernel,
        args: &[u64],
        mut trips: u64,
        gpu: &mut Gpu,
        live: &Live,
    ) -> Result<(Placement, Launch, Arc<Pipeline>), Halt> {
        self.program.as_ref().map_err(Fault::clone)?;
        let opened = gpu.opened()?.ok_or(Halt::Waiting)?;
        let (limits, abilities) = (opened.session.queue.device.limits(), opened.abilities);
        if !std::mem::replace(&mut self.is_fitted, true) {
            if let Some(flaw) = opened.flaws.iter().find(|flaw| flaw.spoils(kernel)) {
                return Err(Fault::Inexact(flaw.name()).into());
            }
            self.program = Ok(program(kernel, abilities)?);
            self.account.lock().stats.adapter = Some(Arc::clone(&opened.session.queue.device.adapter));
        }
        let (program, uses) =
            (self.program.as_mut().expect("seen above"), self.uses.get_or_insert_with(|| Uses::of(kernel)));
        let (measured, mut is_cut) = (self.account.lock().pace, false);
        let (placement, launch) = loop {
            let placement = match Placement::new((kernel, uses, program), args, trips, limits, live) {
                Err(Fault::TooLarge) if trips > 1 => {
                    trips = trips.div_ceil(2);
                    continue;
                }
                placement => placement?,
            };
            let launch = program.launch(args, trips, live, &placement).map_err(Fault::Failed)?;
            let most_threads = match measured {
                _ if std::mem::replace(&mut is_cut, true) => u64::MAX,
                Some(pace) => pace.most_threads(abilities.threads),
                None => {
                    let work = Shape::of(&kernel.body).count(args, live);
                    pace::first_threads(&work, launch.threads / launch.trips, abilities.threads)
                }
            };
            // The parts are equal, so that the last does not need a shader of its own.
            let parts = launch.threads.div_ceil(most_threads).max(1);
            match launch.trips.div_ceil(parts) {
                fitting if fitting == trips => break (placement, launch),
                fitting => trips = fitting,
            }
        };
        let shader = &launch.shader;
        self.pipelines.resize(self.pipelines.len().max(shader.id + 1), None);
        let compiling = self.pipelines[shader.id].get_or_insert_with(|| {
            let stats = &mut self.account.lock().stats;
            (stats.wgsl, stats.sources) = (Some(shader.wgsl.as_str().into()), shader.sources.clone());
            gpu.compile(shader, session::storage(program))
        });
        let pipeline = compiling.get().ok_or(Halt::Waiting)?.clone()?;
        Ok((placement, launch, pipeline))
    }
}

/// The launches for one offer of the graph.
struct Offer<'a> {
    plan: &'a Plan,
    args: &'a mut [u64],
    before: Vec<u64>,
    done: u64,
    /// Whether its results may stay on the device, and the anchor for a batch that it begins.
    may_stay: bool,
    anchor: Option<Anchor>,
    /// It did begin the batch.
    is_first: bool,
}

impl Offer<'_> {
    /// A batch can end only where the graph could be sent back to, so the offer ends when its batch must.
    unsafe fn run(&mut self, state: &mut State, trips: u64, heap: &mut Heap, gpu: &mut Gpu) -> Result<(), Dropped> {
        // SAFETY: the caller's promise.
        let (kernel, live, forced) = (&self.plan.kernel, unsafe { Live::new() }, gpu.forced);
        while let left @ 1.. = (trips - self.done).min(self.plan.headroom(self.args)) {
            let (placement, launch, pipeline) = match state.next(kernel, self.args, left, gpu, &live) {
                Ok(next) => next,
                Err(Halt::Waiting) => break,
                Err(Halt::Fault(fault)) => {
                    state.refuse(fault);
                    break;
                }
            };
            state.small_launches += u32::from(forced && launch.threads < SMALL.1);
            if state.small_launches > SMALL.0 {
                state.refuse(Fault::TooSmall);
                break;
            }
            let session = &mut gpu.peek().expect("it has a pipeline").session;
            let obstacles = session.mirrors.obstacles(&placement);
            let is_overdue = session.is_overdue() && (self.may_stay || self.done == 0);
            if self.done > 0 && (is_overdue || obstacles != Needs::NOTHING || session.queue.is_interrupted()) {
                break;
            }
            session.provide(obstacles)?;
            if is_overdue {
                session.end_batch()?;
            }
            if !session.has_batch() {
                (self.is_first, session.anchor) = (true, self.anchor.take());
            }

            let (program, account) = (state.program.as_mut().expect("it made the launch"), &state.account);
            let job = Job { account, program, pipeline: &pipeline, placement: &placement, launch: &launch };
            // SAFETY: the caller's promise, and the obstacles are gone.
            let finished = match unsafe { session.launch(&job)? } {
                Some([results, rows]) => {
                    let finished = Failure::of(results[0])
                        .map_or_else(|| program.finish(&launch, &results, &rows, &placement), Err);
                    Some(finished.map_err(|failure| session.drop_batch(Fault::Failed(failure), Some(account)))?)
                }
                None => None,
            };
            let (words, logs) = match &finished {
                Some(finished) => (&finished.words[..], &finished.logs[..]),
                None => (&launch.foreseen.as_ref().expect("it is batched")[..], &[][..]),
            };
            session.provide(Needs::of_commits(kernel))?;
            // SAFETY: these are the results of the next iterations, and the host has the memory that logs go to.
            unsafe { self.plan.commit(words, logs, launch.trips, self.args, heap) };
            self.done += launch.trips;
            if !session.has_batch() {
                break;
            }
        }
        match gpu.peek().filter(|_| !self.may_stay) {
            Some(opened) => opened.session.provide(Needs::ALL),
            None => Ok(()),
        }
    }
}
