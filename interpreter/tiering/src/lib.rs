//! Takes hot code over from RustPython, runs it compiled, and hands it back.
//!
//! One way through: an event makes a site hot (`hooks`, `counters`), the site lifts and compiles a version of its
//! region (`site`, `version`), values are taken in (`take`), compiled code runs and asks the host for what it cannot
//! do (`host`), and the frames are rebuilt (`give`, `hand_back`, `resume`).
//!
//! Compiled code never runs Python code. So between taking a frame over and handing it back, nothing can see that
//! variables and lists are being kept outside the VM.

mod budget;
mod combinatorics;
mod company;
mod consumers;
mod counters;
mod facts;
mod forecast;
mod foreign;
mod fragile;
mod give;
mod hand_back;
mod hooks;
mod host;
mod known;
mod losers;
mod numpy;
mod observe;
mod originals;
mod overlap;
mod paths;
mod prelude;
mod records;
mod recursion;
mod report;
mod resume;
mod rewind;
mod saving;
mod session;
mod signals;
mod site;
mod solo;
mod stages;
mod streams;
mod tables;
mod take;
mod tallies;
mod version;
mod world;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
pub use pyp_backends::GpuUse;
use pyp_backends::evaluate::crew;
use pyp_backends::{Attention, HostPool, Machine, Target};
use pyp_layout::Frame;
use rustpython_vm::{PyResult, VirtualMachine};

pub use company::Membership;
use consumers::Pipelines;
use counters::{Counters, Event, Interest};
pub use foreign::{PureBody, RustFunction};
use prelude::Prelude;
pub use pyp_backends::calibration::{CalibrationError, calibrate};
pub use report::{Candidate, Dependences, Edge, Entry, Link, Listing, Node, Report, Role, Tier};
use version::Engine;
use world::World;

#[derive(Clone, Debug)]
pub struct Settings {
    /// Compile the program's own loops at once.
    pub forced: bool,
    /// Use threads wherever that is correct, whatever the cost model says.
    pub forced_threads: bool,
    pub gpu: GpuUse,
    pub threads: usize,
    pub pool: Option<HostPool>,
    /// Float sums and products may be reordered.
    pub fast_math: bool,
    /// Keep what [`Tiers::finish`] reports.
    pub reports: bool,
    /// Abort on a fault of the compiler's own, and do not go on without it.
    pub strict: bool,
    /// Force a hand-back at each guard in turn, starting this far in.
    pub stress: Option<u32>,
    pub dump: Dump,
}

/// What to print on stderr, for those who work on pyp.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dump {
    /// Each graph and kernel.
    pub ir: bool,
    /// Each compilation, and each visit with how it ended.
    pub visits: bool,
}

/// The compiled tiers of one VM.
pub struct Tiers {
    counters: Mutex<Exclusive>,
    prelude: Arc<Prelude>,
    forced: bool,
    watching: AtomicBool,
    /// The number of the monitoring tool whose events it has.
    tool: Mutex<Option<usize>>,
    paused: AtomicBool,
    attention: &'static Attention,
}

struct Exclusive(Counters);

// SAFETY: the counted pointers and native sequences in it are reached only through the lock, and none is kept outside.
unsafe impl Send for Exclusive {}

#[derive(Debug, thiserror::Error)]
pub enum InstallError {
    #[error(transparent)]
    Layout(#[from] pyp_layout::Mismatch),
    #[error("this build of RustPython lacks a function that pyp wraps")]
    Missing,
}

impl Tiers {
    /// Starts watching the VM, which must not have run the program yet. Dropping the result stops that.
    pub fn install(vm: &VirtualMachine, settings: &Settings) -> Result<Arc<Tiers>, InstallError> {
        pyp_layout::self_test(vm)?;
        // Compiled code and signal handlers hold its address.
        let attention: &'static Attention = Box::leak(Box::default());
        let prelude = Arc::new(Prelude::new(vm));
        let target = Target { attention, stress: settings.stress.is_some() };
        let machine = || {
            let mut machine = Machine::new(settings.threads, settings.forced_threads, target);
            machine.pool_of_host.clone_from(&settings.pool);
            machine
        };
        crew::hire(machine());
        let engine = Engine {
            world: World::new(Arc::clone(&prelude), vm),
            lessons: Default::default(),
            machine: machine().with_gpu(settings.gpu),
            heap: Default::default(),
            fast_math: settings.fast_math,
            exact_powers: pyp_backends::has_exact_powers(),
            stress: settings.stress,
            dump: settings.dump,
            reports: settings.reports,
            released: Vec::new(),
            overlaps: Default::default(),
            repetition: Default::default(),
        };
        let counters = Mutex::new(Exclusive(Counters::new(engine, settings, attention)));
        let (watching, tool, paused) = Default::default();
        let tiers = Arc::new(Tiers { counters, prelude, forced: settings.forced, watching, tool, paused, attention });
        company::notify(attention, true);
        tiers.connect(attention, vm).map_err(|_| InstallError::Missing)?;
        Ok(tiers)
    }

    /// Has compiled code hand back, and enters none until [`Tiers::resume`]. Any thread may call this.
    pub fn pause(&self) {
        self.paused.store(true, Ordering::SeqCst);
        self.attention.raise();
    }

    pub fn resume(&self) {
        self.paused.store(false, Ordering::SeqCst);
    }

    /// Whether frames that were inlined are being rebuilt, so that an exception from outside had better wait.
    pub fn is_handing_back() -> bool {
        resume::Waiting::any()
    }

    /// What has been done so far.
    pub fn report(&self, vm: &VirtualMachine) -> Report {
        vm.allow_threads(|| self.counters.lock()).0.report()
    }

    /// Stops compiling, and says what was done.
    pub fn finish(self: &Arc<Self>, vm: &VirtualMachine) -> Report {
        if self.watching.load(Ordering::Relaxed) {
            hooks::watch(self, false, vm);
        }
        crew::dismiss();
        company::notify(self.attention, false);
        // A daemon thread may be in compiled code, and must be able to stop this one.
        let mut counters = vm.allow_threads(|| self.counters.lock());
        counters.0.engine.machine.gpu.stop_threads();
        counters.0.record_all();
        counters.0.journal.report()
    }

    fn connect(self: &Arc<Self>, attention: &'static Attention, vm: &VirtualMachine) -> PyResult<()> {
        // Otherwise the signals are the host's.
        if vm.state.config.settings.install_signal_handlers {
            signals::intercept_all(attention, vm)?;
        }

        let tiers = Arc::downgrade(self);
        let stop_threads = move || {
            crew::stop_threads();
            if let Some(mut counters) = tiers.upgrade().as_ref().and_then(|tiers| tiers.counters.try_lock()) {
                counters.0.engine.machine.stop_threads();
            }
        };
        vm.state.before_forkers.lock().push(vm.new_function("pyp", stop_threads).into());
        consumers::install(self, vm)?;
        hooks::install(self, vm)
    }

    /// One thread at a time runs compiled code. The others are stopped, or let the event pass.
    fn event(&self, event: Event, frame: Frame<'_>, pc: u32, vm: &VirtualMachine) -> Interest {
        // The instrumented `FOR_ITER` would tell the tracer of an exception when it ends.
        if event == Event::FirstItem && is_traced(vm) {
            return Interest::Drop;
        }
        let may_run = || !is_traced(vm) && !self.paused.load(Ordering::Relaxed) && self.watching.load(Ordering::SeqCst);
        let Some(mut counters) = self.counters.try_lock().filter(|_| may_run()) else { return Interest::Keep };
        let interest = counters.0.event(event, frame, pc, vm);
        let released = std::mem::take(&mut counters.0.engine.released);
        drop(counters);
        drop(released);
        interest
    }

    /// `None` if nothing can be compiled now.
    fn with_pipelines<T>(&self, vm: &VirtualMachine, work: impl FnOnce(&mut Pipelines, &mut World) -> T) -> Option<T> {
        let mut counters =
            self.counters.try_lock().filter(|_| self.watching.load(Ordering::Relaxed) && !is_traced(vm))?;
        let Counters { pipelines, engine, .. } = &mut counters.0;
        Some(work(pipelines, &mut engine.world))
    }
}

/// The VM switches `use_tracing` off while it reports an event, so the functions themselves are looked at.
fn is_traced(vm: &VirtualMachine) -> bool {
    !vm.is_none(&vm.trace_func.borrow()) || !vm.is_none(&vm.profile_func.borrow())
}
