//! Time limits and interrupts: who wants a call stopped, and the thread that sees to it.
//!
//! The watchdog has compiled code hand back, and keeps signalling the VM's threads until the call has ended
//! ([`signalling`]). Each then raises, and the program's own handlers are skipped ([`unwinding`]).
//! A stop can be late, since only a few [`builtins`] listen while they are busy, but a call that was stopped always fails.

mod builtins;
mod signalling;
mod unwinding;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use pyp_tiering::Tiers;
use rustpython_vm::VirtualMachine;

use crate::{Error, Result};
pub(crate) use builtins::make_builtins_listen;
use signalling::Listener;
pub(crate) use signalling::{listen_on_main_thread, listen_on_new_thread};
pub(crate) use unwinding::release_import_lock;

/// How long the standard library may take to clean up, as an import that was cut short must.
const GRACE: Duration = Duration::from_millis(30);
/// The time between signals, at first and when the call has turned out to be deaf.
const TICK: Duration = Duration::from_millis(1);
const SLOW_TICK: Duration = Duration::from_millis(20);
const DEAF: Duration = Duration::from_millis(250);
/// The least time that each step of dropping a runtime is given.
const CLOSING: Duration = Duration::from_secs(1);

/// Stops the call that a [`Runtime`](crate::Runtime) is running, from any thread.
///
/// ```
/// let runtime = pyp::Runtime::new()?;
/// let handle = runtime.interrupt_handle();
/// std::thread::spawn(move || while !handle.interrupt() {});
/// assert!(matches!(runtime.run_string("while True: pass"), Err(pyp::Error::Interrupted)));
/// # Ok::<(), pyp::Error>(())
/// ```
#[derive(Clone)]
pub struct InterruptHandle(pub(crate) Arc<Stopper>);

impl InterruptHandle {
    /// Makes the running call fail with [`Error::Interrupted`], and does not wait for that.
    ///
    /// Returns whether a call was running. If none was, later ones are not affected.
    pub fn interrupt(&self) -> bool {
        let mut state = self.0.state.lock();
        if state.is_running {
            self.0.stop(&mut state, None);
            // Even with no watchdog, the one signal above is likely to be heard.
            let _ = self.0.start_watchdog(&mut state);
            self.0.changed.notify_one();
        }
        state.is_running
    }
}

impl std::fmt::Debug for InterruptHandle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("InterruptHandle").finish_non_exhaustive()
    }
}

#[derive(Default)]
pub(crate) struct Stopper {
    state: Mutex<State>,
    changed: Condvar,
    /// Whether `state` has a stop.
    is_stopping: AtomicBool,
}

#[derive(Default)]
struct State {
    limit: Option<Duration>,
    is_running: bool,
    /// When the running call's time is up, and the limit that it began under.
    deadline: Option<(Instant, Duration)>,
    stop: Option<Stop>,
    tiers: Option<Arc<Tiers>>,
    main_thread: Option<Arc<Listener>>,
    watchdog: Option<JoinHandle<()>>,
    is_retired: bool,
}

#[derive(Clone, Copy)]
struct Stop {
    since: Instant,
    /// `None` for an interrupt.
    limit: Option<Duration>,
}

impl Stop {
    fn error(self) -> Error {
        self.limit.map_or(Error::Interrupted, Error::TimedOut)
    }
}

impl Stopper {
    pub fn set_limit(&self, limit: Option<Duration>) {
        self.state.lock().limit = limit;
        self.changed.notify_one();
    }

    /// A limit that suits a call may be too short for Python's shutting down.
    pub fn allow_for_closing(&self) {
        let mut state = self.state.lock();
        state.limit = state.limit.map(|limit| limit.max(CLOSING));
    }

    pub fn set_tiers(&self, tiers: Option<Arc<Tiers>>) {
        self.state.lock().tiers = tiers;
    }

    pub fn tiers(&self) -> Option<Arc<Tiers>> {
        self.state.lock().tiers.clone()
    }

    pub fn is_stopping(&self) -> bool {
        self.is_stopping.load(Relaxed)
    }

    /// A call from the host begins.
    pub fn begin(self: &Arc<Self>) -> Result<()> {
        let mut state = self.state.lock();
        if let Some(limit) = state.limit {
            self.start_watchdog(&mut state)?;
            state.deadline = Instant::now().checked_add(limit).map(|deadline| (deadline, limit));
        }
        state.is_running = true;
        Ok(())
    }

    /// The error of the running call, if it is being stopped.
    pub fn verdict(&self) -> Result<()> {
        self.current().map_or(Ok(()), |stop| Err(stop.error()))
    }

    pub fn end(&self, vm: &VirtualMachine) -> Result<()> {
        // The program's other threads may not have heard yet.
        while self.current().is_some_and(|stop| stop.since.elapsed() < 2 * GRACE) && vm.state.thread_count.load() > 0 {
            vm.allow_threads(|| std::thread::sleep(TICK));
        }
        let mut state = self.state.lock();
        (state.is_running, state.deadline) = (false, None);
        let Some(stop) = state.stop.take() else { return Ok(()) };
        self.is_stopping.store(false, Relaxed);
        state.tiers.iter().for_each(|tiers| tiers.resume());
        drop(state);
        unwinding::end(vm);
        Err(stop.error())
    }

    /// Ends the watchdog.
    pub fn retire(&self) {
        let mut state = self.state.lock();
        (state.is_retired, state.is_running, state.main_thread) = (true, false, None);
        let watchdog = state.watchdog.take();
        drop(state);
        self.changed.notify_one();
        watchdog.map(JoinHandle::join);
    }

    fn current(&self) -> Option<Stop> {
        if self.is_stopping() { self.state.lock().stop } else { None }
    }

    /// Begins a stop, or goes on with the one that has begun.
    fn stop(&self, state: &mut State, limit: Option<Duration>) -> Stop {
        let stop = *state.stop.get_or_insert_with(|| Stop { since: Instant::now(), limit });
        self.is_stopping.store(true, Relaxed);
        state.tiers.iter().for_each(|tiers| tiers.pause());
        signalling::signal_all();
        stop
    }

    fn start_watchdog(self: &Arc<Self>, state: &mut State) -> std::io::Result<()> {
        if state.watchdog.is_none() {
            let (stopper, builder) = (Arc::clone(self), std::thread::Builder::new().name("pyp-watchdog".to_owned()));
            state.watchdog = Some(builder.spawn(move || stopper.watch())?);
        }
        Ok(())
    }

    fn watch(&self) {
        let mut state = self.state.lock();
        while !state.is_retired {
            let now = Instant::now();
            let exceeded = state.deadline.filter(|&(deadline, _)| deadline <= now).map(|(_, limit)| limit);
            let pause = if exceeded.is_some() || state.stop.is_some() {
                Some(if self.stop(&mut state, exceeded).since.elapsed() < DEAF { TICK } else { SLOW_TICK })
            } else {
                // No call that begins meanwhile is due sooner than this, so none has to wake the watchdog.
                let next = state.limit.map(|limit| limit.max(SLOW_TICK));
                state.deadline.map(|(deadline, _)| deadline - now).into_iter().chain(next).min()
            };
            match pause {
                Some(pause) => _ = self.changed.wait_for(&mut state, pause),
                None => self.changed.wait(&mut state),
            }
        }
    }
}
