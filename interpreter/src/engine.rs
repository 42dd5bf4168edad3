//! The way into a runtime's VM, and its end.
//!
//! Python runs on whichever thread calls it, one call at a time, on a stack of the runtime's own. So a call costs no
//! switch of threads, and recursion is as deep on a small thread as on the first.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Once};

use parking_lot::{Mutex, MutexGuard};
use pyp_stack::Stack;
use pyp_tiering::{Membership, Tiers};
use rustpython_vm::stdlib::_thread::get_ident;
use rustpython_vm::vm::thread::{self, attach_for_callback};
use rustpython_vm::{Interpreter, VirtualMachine};

use crate::object::Registry;
use crate::stop::Stopper;
use crate::threads::Threads;
use crate::{Builder, Error, Exit, Options, Python, Result, exit, startup, teardown, tiers};

/// What a runtime shares with its objects, which may outlive it.
pub(crate) struct Core {
    /// `None` once the runtime has ended.
    engine: Mutex<Option<Box<Engine>>>,
    /// The thread that has the engine, or 0.
    holder: AtomicU64,
    interpreter_id: i64,
    pub objects: Registry,
    pub stopper: Arc<Stopper>,
    pub threads: Arc<Threads>,
    /// What the first call, and the first array, have set up.
    pub writes_whole_lines: AtomicBool,
    pub has_numpy: AtomicBool,
}

struct Engine {
    interpreter: Interpreter,
    stack: Stack,
    tiers: Option<Arc<Tiers>>,
    options: Options,
    _membership: Membership,
}

// SAFETY: between calls no frame of the VM is running. What it keeps for a thread, it finds anew at each entry.
unsafe impl Send for Engine {}

/// How many forks lie between this process and the one that made the first runtime.
static FORKS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static IS_SEALED: Cell<bool> = const { Cell::new(false) };
}

/// Runs code of the host's that compiled code may have called, and that must therefore start no Python.
/// `work` must not unwind.
pub(crate) fn sealed<T>(work: impl FnOnce() -> T) -> T {
    let outer = IS_SEALED.replace(true);
    let result = work();
    IS_SEALED.set(outer);
    result
}

impl Core {
    /// No code of the user's runs yet.
    pub fn start(builder: &Builder) -> Result<Arc<Self>> {
        static COUNT_FORKS: Once = Once::new();
        extern "C" fn count_fork() {
            FORKS.fetch_add(1, Relaxed);
        }
        // SAFETY: the handler only adds to an atomic.
        COUNT_FORKS.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(count_fork)) });
        check_unsealed()?;

        let (membership, mut stack) = (Membership::begin(), Stack::new()?);
        let stopper = Arc::new(Stopper::default());
        let threads = Arc::new(Threads::new(builder.is_guest(), &stopper));
        let boot = || {
            let interpreter = startup::boot(builder, &stopper);
            let tiers = interpreter.enter(|vm| tiers::install(vm, builder));
            (interpreter, tiers)
        };
        let (interpreter, tiers) = apart(|| stack.run(|| threads.with_crew(boot)));
        stopper.set_tiers(tiers.clone());
        let (interpreter_id, options) = (interpreter.id(), builder.options.clone());
        let engine = Mutex::new(Some(Box::new(Engine { interpreter, stack, tiers, options, _membership: membership })));
        let (holder, objects, writes_whole_lines, has_numpy) = Default::default();
        Ok(Arc::new(Self { engine, holder, interpreter_id, objects, stopper, threads, writes_whole_lines, has_numpy }))
    }

    /// Calls `work` with Python at hand, under the time limit.
    pub fn enter<T>(self: &Arc<Self>, work: impl FnOnce(Python<'_>) -> Result<T>) -> Result<T> {
        let (result, verdict) = self.visit(work, |result| match *result {
            Ok(_) => Exit::Status(0),
            Err(Error::Exit(status)) => Exit::Status(status),
            Err(_) => Exit::Status(1),
        })?;
        verdict.and(result)
    }

    /// The same, with the result apart from whether the call was stopped. If `work` forks, the child ends with `status`.
    pub fn visit<T>(
        self: &Arc<Self>,
        work: impl FnOnce(Python<'_>) -> T,
        status: impl Fn(&T) -> Exit,
    ) -> Result<(T, Result<()>)> {
        let (mut work, mut result) = (Some(work), None);
        let verdict = self.attach(&mut |py| status(result.insert(work.take().expect("it runs once")(py))));
        match result {
            Some(result) => Ok((result, verdict)),
            None => Err(verdict.expect_err("the work was refused")),
        }
    }

    fn attach(self: &Arc<Self>, work: &mut dyn FnMut(Python<'_>) -> Exit) -> Result<()> {
        check_unsealed()?;
        if self.is_running_here() {
            thread::with_current_vm(|vm| attach_for_callback(vm, || work(Python { vm, core: self })));
            return self.stopper.verdict();
        }
        let mut slot = self.lock()?;
        // A panic leaves the VM in any state, so it then stays out of the slot and is never touched again.
        let mut engine = ManuallyDrop::new(slot.engine.take().ok_or(Error::Closed)?);
        let forks = FORKS.load(Relaxed);
        let ending = engine.run(&self.threads, |vm| {
            self.stopper.begin()?;
            self.objects.drop_unused();
            let exit = work(Python { vm, core: self });
            if FORKS.load(Relaxed) != forks {
                return Ok(Some(exit));
            }
            self.objects.drop_unused();
            self.stopper.end(vm).map(|()| None)
        });
        let mut engine = ManuallyDrop::into_inner(engine);
        // The child has none of the host's other threads, so it must not return to the host.
        if let Ok(Some(exit)) = ending {
            engine.run(&self.threads, |vm| {
                exit::run_last_code(vm);
                self.objects.clear();
            });
            engine.finalize(&self.threads, exit).end_process();
        }
        *slot.engine = Some(engine);
        ending.map(drop)
    }

    /// Runs Python's last code and writes the report. With the status of a main program, it gives the final one, and
    /// leaves the memory for the end of the process.
    pub fn close(&self, main: Option<Exit>) -> Option<Exit> {
        // A runtime that is dropped by its own Python cannot be torn down.
        let may_close = check_unsealed().is_ok() && !self.is_running_here();
        let mut slot = may_close.then(|| self.lock().ok()).flatten()?;
        let Some(mut engine) = slot.engine.take() else {
            self.stopper.retire();
            return main;
        };
        let (tiers, options) = (engine.tiers.take(), std::mem::take(&mut engine.options));
        self.stopper.allow_for_closing();
        engine.run(&self.threads, |vm| {
            let watched = |step: fn(&VirtualMachine)| {
                let _ = self.stopper.begin();
                step(vm);
                let _ = self.stopper.end(vm);
            };
            watched(exit::run_last_code);
            self.stopper.set_tiers(None);
            let account = pyp_companion::finish(vm);
            tiers::finish(vm, tiers, &options);
            eprint!("{account}");
            self.objects.clear();
            if main.is_none() {
                watched(teardown::dismantle);
                thread::cleanup_current_thread_frames(vm);
            }
        });
        self.stopper.retire();
        match main {
            Some(exit) => return Some(engine.finalize(&self.threads, exit)),
            None => engine.free(),
        }
        None
    }

    /// Whether this thread is in a Rust function that this runtime's Python called.
    fn is_running_here(&self) -> bool {
        thread::try_with_current_vm(|vm| vm.state.interpreter_id) == Some(self.interpreter_id)
    }

    fn lock(&self) -> Result<Slot<'_>> {
        if self.holder.load(Relaxed) == get_ident() {
            return Err(Error::exception(
                "RuntimeError",
                "a runtime cannot be entered from another that it has called",
            ));
        }
        let wait = || self.engine.lock();
        let engine = self.engine.try_lock().or_else(|| thread::try_with_current_vm(|vm| vm.allow_threads(wait)));
        let engine = engine.unwrap_or_else(wait);
        self.holder.store(get_ident(), Relaxed);
        Ok(Slot { engine, holder: &self.holder })
    }
}

struct Slot<'a> {
    engine: MutexGuard<'a, Option<Box<Engine>>>,
    holder: &'a AtomicU64,
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.holder.store(0, Relaxed);
    }
}

impl Engine {
    fn run<T>(&mut self, threads: &Threads, work: impl FnOnce(&VirtualMachine) -> T) -> T {
        self.interpreter.global_state.main_thread_ident.store(get_ident());
        apart(|| self.stack.run(|| threads.with_crew(|| self.interpreter.enter(work))))
    }

    fn finalize(self, threads: &Threads, exit: Exit) -> Exit {
        let Self { interpreter, mut stack, tiers, .. } = self;
        // Only a forked child still has them, and their threads are not its own.
        std::mem::forget(tiers);
        apart(|| stack.run(|| exit::finalize(interpreter, threads, exit)))
    }

    fn free(self) {
        let Self { interpreter, mut stack, .. } = self;
        stack.run(|| drop(interpreter));
        pyp_backends::free_unused_code();
    }
}

/// Hides the frames of another runtime, if one of its Rust functions is calling.
fn apart<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(*const rustpython_vm::frame::InterpreterFrame);
    impl Drop for Restore {
        fn drop(&mut self) {
            let _ = thread::set_current_frame_nosave(self.0);
        }
    }
    if !thread::current_vm_is_set() {
        return work();
    }
    let _restore = Restore(thread::set_current_frame_nosave(std::ptr::null()));
    // Leaving one VM attaches the thread to the one before, whether or not it was.
    thread::with_current_vm(|outer| attach_for_callback(outer, work))
}

fn check_unsealed() -> Result<()> {
    let refusal = || Error::exception("RuntimeError", "a pure function or an output stream cannot call Python");
    if IS_SEALED.get() { Err(refusal()) } else { Ok(()) }
}
