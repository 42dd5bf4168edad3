//! A runtime's GPU: opens it and compiles its shaders in the background, and sees it safely through `fork` and exit.

use std::ffi::c_int;
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::barriers::Needs;
use super::device::{Device, Pipeline};
use super::fault::Fault;
use super::probe::{self, Flaw};
use super::session::Session;
use super::shader::{Abilities, Shader};
use super::trial::Trial;
use super::{Anchor, GpuUse, Meter, Status};
use crate::lower::Target;
use crate::parallel::Machine;

#[derive(Default)]
pub struct Gpu {
    /// Skip the cost model: launch wherever that is correct, and wait for the device and its shaders.
    pub forced: bool,
    state: State,
    compilers: Vec<JoinHandle<Duration>>,
    /// The process that the device belongs to, once there may have been a `fork`.
    process: Option<u32>,
}

enum State {
    /// With the threads that may copy memory.
    Closed(usize, Target),
    Opening(JoinHandle<Result<Box<Opened>, String>>),
    Open(Box<Opened>),
    Absent(Option<Arc<str>>),
}

pub(super) struct Opened {
    pub session: Session,
    pub abilities: Abilities,
    pub flaws: Vec<Flaw>,
    /// By their text, since one loop may be in several graphs.
    pipelines: FxHashMap<String, Compiling>,
}

pub(super) type Compiling = Arc<OnceLock<Result<Arc<Pipeline>, Fault>>>;

impl Default for State {
    fn default() -> Self {
        State::Absent(None)
    }
}

impl Gpu {
    pub(crate) fn new(usage: GpuUse, threads: usize, target: Target) -> Self {
        let state = if usage == GpuUse::Never { State::default() } else { State::Closed(threads, target) };
        let mut this = Self { forced: usage == GpuUse::Always, state, compilers: Vec::new(), process: None };
        if this.forced {
            this.open();
        }
        this
    }

    /// Starts opening the device, unless that has been done.
    pub fn open(&mut self) {
        let (State::Closed(threads, target), forced) = (&self.state, self.forced) else { return };
        let crew = Machine::new(*threads, false, *target);
        let job = move || {
            let opened = Opened::new(crew, forced).map(Box::new);
            if forced && let Err(reason) = &opened {
                super::say_that_there_is_none(reason);
            }
            opened
        };
        self.process = None;
        self.state = spawn(job).map_or_else(|error| State::Absent(Some(error.to_string().into())), State::Opening);
    }

    pub fn status(&mut self) -> Status {
        self.update(false);
        match &self.state {
            State::Closed(..) => Status::Closed,
            State::Opening(_) => Status::Opening,
            State::Absent(reason) => Status::Absent(reason.clone().unwrap_or_else(|| "it was not asked for".into())),
            State::Open(opened) => match &opened.session.queue.device {
                device if let Some(reason) = device.loss() => Status::Absent(Arc::clone(reason)),
                device => Status::Ready(Arc::clone(&device.adapter)),
            },
        }
    }

    pub fn meter(&self) -> Meter {
        self.session().map_or_else(Meter::default, |session| session.queue.meter)
    }

    /// Returns when all launches have run. If one has failed, the graph's next barrier finds that.
    pub fn wait(&mut self) {
        self.provide(Needs::CERTAINTY);
    }

    /// Ends the threads of its own, as a `fork` and an exit need. The driver's are idle whenever no graph runs.
    pub fn stop_threads(&mut self) {
        self.update(true);
        self.join_compilers(true);
        if let State::Open(opened) = &mut self.state {
            opened.session.mover.crew.stop_threads();
            self.process = Some(std::process::id());
        }
    }

    /// Whether graphs need barriers.
    pub(crate) fn is_in_use(&self) -> bool {
        matches!(self.state, State::Open(_)) || self.forced && matches!(self.state, State::Opening(_))
    }

    /// The needs that [`Gpu::provide`] would have work with.
    pub(crate) fn held(&self) -> Needs {
        self.session().map_or(Needs::NOTHING, Session::held)
    }

    /// Lets the host do what has these needs. If this gives false, it must not, and the graph must leave.
    pub(crate) fn provide(&mut self, needs: Needs) -> bool {
        let State::Open(opened) = &mut self.state else { return true };
        opened.session.provide(needs).is_ok()
    }

    pub(crate) fn begin_run(&mut self) {
        self.update(false);
    }

    /// Leaves all to the host. Gives where the graph must seem to have left, if its last launches came to nothing.
    pub(crate) fn end_run(&mut self) -> Option<Anchor> {
        let State::Open(opened) = &mut self.state else { return None };
        let session = &mut opened.session;
        let outcome = session.provide(Needs::ALL);
        session.mirrors.end_run(&mut session.queue);
        session.mover.shrink();
        outcome.err().map(|_| session.recover().expect("a batch that outlives its offer has an anchor"))
    }

    /// `None` while it is being opened.
    pub(super) fn opened(&mut self) -> Result<Option<&mut Opened>, Fault> {
        self.open();
        self.update(self.forced);
        match (self.status(), &mut self.state) {
            (Status::Absent(reason), _) => Err(Fault::Gone(reason)),
            (_, State::Open(opened)) => Ok(Some(opened)),
            _ => Ok(None),
        }
    }

    /// The device as it is, without opening it.
    pub(super) fn peek(&mut self) -> Option<&mut Opened> {
        if let State::Open(opened) = &mut self.state { Some(opened) } else { None }
    }

    /// Starts on a pipeline, and if forced, ends it too. The device must be open.
    pub(super) fn compile(&mut self, shader: &Arc<Shader>, storage: Vec<bool>) -> Compiling {
        let opened = self.peek().expect("the device is open");
        if let Some(known) = opened.pipelines.get(&shader.wgsl) {
            return Arc::clone(known);
        }
        let (compiling, device) = (Compiling::default(), opened.session.queue.device.clone());
        opened.pipelines.insert(shader.wgsl.clone(), Arc::clone(&compiling));
        let (shader, result) = (Arc::clone(shader), Arc::clone(&compiling));
        self.compilers.extend(spawn(move || {
            let start = Instant::now();
            result.get_or_init(|| device.pipeline(&shader.wgsl, &storage).map(Arc::new));
            start.elapsed()
        }));
        if self.forced {
            self.join_compilers(true);
            compiling.get_or_init(|| Err(Fault::Bug("the thread that compiles shaders stopped".to_owned())));
        }
        compiling
    }

    fn session(&self) -> Option<&Session> {
        if let State::Open(opened) = &self.state { Some(&opened.session) } else { None }
    }

    fn update(&mut self, waits: bool) {
        if self.process.is_some_and(|process| process != std::process::id()) {
            // The driver's threads and locks did not come along, so not even freeing is safe.
            let reason = "a process made by fork cannot use its parent's device";
            std::mem::forget(std::mem::replace(&mut self.state, State::Absent(Some(reason.into()))));
            self.process = None;
        }
        if matches!(&self.state, State::Opening(thread) if waits || thread.is_finished())
            && let State::Opening(thread) = std::mem::take(&mut self.state)
        {
            let outcome = thread.join().unwrap_or_else(|_| Err("the thread that opens it stopped".to_owned()));
            self.state = outcome.map_or_else(|reason| State::Absent(Some(reason.into())), State::Open);
        }
        self.join_compilers(false);
    }

    fn join_compilers(&mut self, waits: bool) {
        for thread in self.compilers.extract_if(.., |thread| waits || thread.is_finished()) {
            if let (Ok(time), State::Open(opened)) = (thread.join(), &mut self.state) {
                opened.session.queue.meter.compiling += time;
            }
        }
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        self.stop_threads();
        // Closing a device waits for its work, which may never end.
        if self.session().is_some_and(|session| session.queue.device.loss().is_some()) {
            std::mem::forget(std::mem::take(&mut self.state));
        }
    }
}

impl Opened {
    /// The error is a reason for users.
    fn new(crew: Machine, takes_software: bool) -> Result<Self, String> {
        let (start, trial) = (Instant::now(), Trial::from_env()?);
        let device = Device::open(takes_software, trial.hardware);
        spare_children_the_drivers_exit();
        let device = device?;
        let name = device.adapter.name.clone();
        let mut session = Session::new(device, crew).map_err(|fault| format!("{name} failed: {fault}"))?;
        let (abilities, flaws) = probe::run(&mut session, trial.inexact).map_err(|fault| match fault {
            Fault::Bug(error) => format!("{name} could not be tested: {error}"),
            fault => format!("{name} failed its test: {fault}"),
        })?;
        session.queue.restart(trial, start.elapsed());
        let (most_bytes, fuses) = (session.queue.device.limits().binding, abilities.fuses || trial.fuses);
        let abilities = Abilities { most_bytes, fuses, ..abilities };
        Ok(Self { session, abilities, flaws, pipelines: FxHashMap::default() })
    }
}

/// Mesa joins its threads at exit. A child of `fork` has none of them, and would wait for ever for those of its own that
/// got their stacks. Exit handlers run from the newest, so this one ends a child before any driver's is reached.
fn spare_children_the_drivers_exit() {
    unsafe extern "C" {
        fn on_exit(handler: extern "C" fn(c_int, usize), argument: usize) -> c_int;
    }
    extern "C" fn leave(status: c_int, parent: usize) {
        if std::process::id() as usize != parent {
            // SAFETY: flushing all streams and ending the process need nothing of the caller.
            unsafe {
                libc::fflush(std::ptr::null_mut());
                libc::_exit(status);
            }
        }
    }
    // SAFETY: this is glibc's signature, with an integer for the pointer that it only passes on.
    unsafe { on_exit(leave, std::process::id() as usize) };
}

fn spawn<T: Send + 'static>(job: impl FnOnce() -> T + Send + 'static) -> std::io::Result<JoinHandle<T>> {
    std::thread::Builder::new().name("pyp-gpu".to_owned()).stack_size(16 << 20).spawn(job)
}
