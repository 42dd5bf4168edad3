//! Gets a stop to the threads that are interpreting, with no signal of the system's.
//!
//! Each thread's VM has a queue of closures, which it runs between two instructions when it finds a flag set. The
//! process has one such flag, and the first VM to see it clears it. So the threads of all runtimes are signalled, and
//! one that was not meant sets the flag again and steps aside.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::time::Instant;

use parking_lot::Mutex;
use pyp_stdlib_shims::ring_signal_bell;
use pyp_tiering::Tiers;
use rustpython_vm::signal::{UserSignalReceiver, UserSignalSender, user_signal_channel};
use rustpython_vm::{PyResult, VirtualMachine};

use super::{GRACE, SLOW_TICK, Stopper, TICK, unwinding};

static LISTENERS: Mutex<Vec<Weak<Listener>>> = Mutex::new(Vec::new());

/// One thread of one runtime. It is signalled for as long as this lives.
pub(crate) struct Listener {
    stopper: Weak<Stopper>,
    queue: UserSignalSender,
    is_queued: AtomicBool,
    /// When it first raised for the last stop that it heard.
    raised: Mutex<Option<Instant>>,
}

/// Gives the queue for the VM that is about to be made.
pub(crate) fn listen_on_main_thread(stopper: &Arc<Stopper>) -> UserSignalReceiver {
    let (listener, queue) = Listener::new(stopper);
    stopper.state.lock().main_thread = Some(listener);
    queue
}

/// For a thread that Python has just started, and that has run nothing yet.
pub(crate) fn listen_on_new_thread(stopper: &Arc<Stopper>, vm: &VirtualMachine) -> PyResult<Arc<Listener>> {
    let (listener, queue) = Listener::new(stopper);
    // SAFETY: this VM belongs to this thread and has cells, so no caller takes it to be unchanging. Only the queue is
    // written, which nothing has looked at yet. RustPython offers no earlier moment.
    unsafe { std::ptr::from_ref(vm).cast_mut().as_mut() }.expect("a reference").set_user_signal_channel(queue);
    // A VM looks for signals only once it has a table of handlers, which asking for one makes.
    vm.call_method(&*vm.import("_signal", 0)?, "getsignal", (libc::SIGINT,))?;
    Ok(listener)
}

pub(super) fn signal_all() {
    LISTENERS.lock().iter().filter_map(Weak::upgrade).for_each(|listener| listener.signal());
    ring_signal_bell();
}

impl Listener {
    fn new(stopper: &Arc<Stopper>) -> (Arc<Self>, UserSignalReceiver) {
        let (queue, receiver) = user_signal_channel();
        let (is_queued, raised) = Default::default();
        let listener = Arc::new(Self { stopper: Arc::downgrade(stopper), queue, is_queued, raised });
        let mut all = LISTENERS.lock();
        all.retain(|other| other.strong_count() > 0);
        all.push(Arc::downgrade(&listener));
        (listener, receiver)
    }

    fn signal(self: &Arc<Self>) {
        if !self.is_queued.swap(true, SeqCst) {
            let (weak, sent) = (Arc::downgrade(self), Instant::now());
            let _ = self.queue.send(Box::new(move |vm| weak.upgrade().map_or(Ok(()), |it| it.hear(sent, vm))));
        }
    }

    fn hear(self: &Arc<Self>, sent: Instant, vm: &VirtualMachine) -> PyResult<()> {
        let stopper = self.stopper.upgrade();
        let Some((stop, stopper)) = stopper.as_ref().and_then(|stopper| stopper.current()).zip(stopper) else {
            if sent.elapsed() < SLOW_TICK {
                vm.allow_threads(|| {
                    ring_signal_bell();
                    std::thread::sleep(TICK / 2);
                });
            }
            self.is_queued.store(false, SeqCst);
            return Ok(());
        };
        self.is_queued.store(false, SeqCst);
        let mut raised = self.raised.lock();
        raised.take_if(|first| *first < stop.since);
        let is_spared = |code: &_| unwinding::is_spared(code, *raised, stop, vm);
        if vm.current_frame().is_some_and(|frame| is_spared(frame.iframe().code()))
            || stop.since.elapsed() < GRACE && Tiers::is_handing_back()
        {
            return Ok(());
        }
        let first = *raised.get_or_insert_with(Instant::now);
        // Something swallows the exception, as `__exit__` or `__del__` can, so from now on each instruction raises.
        if first.elapsed() > GRACE {
            self.signal();
        }
        Err(unwinding::begin(&stopper, first, vm))
    }
}
