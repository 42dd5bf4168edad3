//! Keeps other Python threads stopped while compiled code owns the VM's objects, and gives them their turns.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use pyp_backends::Attention;
use rustpython_vm::VirtualMachine;

/// The shortest time slice, and how many times the cost of moving values in and out a slice is at least.
const SLICE: Duration = Duration::from_millis(40);
const SLICE_FACTOR: u32 = 20;
/// It is longer still by this factor, for as long as other threads then wait no more than `PROMPT`.
const THRIFT: u32 = 5;
const PROMPT: Duration = Duration::from_millis(200);
/// The longest that a slice gets for the sake of a call that must start again each time that it is interrupted.
const LONGEST_SLICE: Duration = Duration::from_millis(640);
/// How long the others get to run between slices, if this thread is to keep its share.
const TURN: Duration = Duration::from_micros(500);
const TICK: Duration = Duration::from_millis(5);

/// Ends time slices. Its thread starts with the first one.
pub struct Timer {
    epoch: Instant,
    slice: Duration,
    /// Microseconds from the epoch, or 0 if no slice is running.
    deadline: Arc<AtomicU64>,
    /// The process in which the thread was started.
    process: Option<u32>,
    attention: &'static Attention,
}

pub struct Solo<'a> {
    vm: &'a VirtualMachine,
    deadline: Arc<AtomicU64>,
}

impl Timer {
    pub fn new(attention: &'static Attention) -> Self {
        Self { epoch: Instant::now(), slice: SLICE, deadline: Arc::default(), process: None, attention }
    }

    /// `None` if this is the only Python thread.
    pub fn stop_others<'a>(&mut self, vm: &'a VirtualMachine) -> Option<Solo<'a>> {
        (vm.state.thread_count.load() > 0).then(|| {
            vm.state.stop_the_world.stop_the_world(&vm.state);
            Solo { vm, deadline: Arc::clone(&self.deadline) }
        })
    }

    /// Makes slices longer while their ends waste work, and shorter again when they do not. A brief visit, such as one
    /// to a loop in the call that is being made again, shows neither.
    pub fn stretch(&mut self, wasted: bool, running: Duration) {
        if wasted || running >= SLICE {
            self.slice = if wasted { self.slice * 2 } else { self.slice / 2 }.clamp(SLICE, LONGEST_SLICE);
        }
    }

    /// Has compiled code interrupted after a slice that is long beside `overhead`.
    pub fn start_slice(&mut self, overhead: Duration) {
        let (epoch, deadline, attention) = (self.epoch, Arc::clone(&self.deadline), self.attention);
        let least = overhead * SLICE_FACTOR;
        let slice = self.slice.max(least).max((least * THRIFT).min(PROMPT));
        deadline.store((epoch.elapsed() + slice).as_micros() as u64, SeqCst);
        // A forked child has not inherited the thread.
        if self.process.replace(std::process::id()) != Some(std::process::id()) {
            let _ = std::thread::Builder::new()
                .name("pyp-timer".to_owned())
                .spawn(move || tick(epoch, &deadline, attention));
        }
    }
}

/// Runs for as long as the timer exists.
fn tick(epoch: Instant, deadline: &Arc<AtomicU64>, attention: &Attention) {
    while Arc::strong_count(deadline) > 1 {
        let due = deadline.load(SeqCst);
        if due != 0 && epoch.elapsed().as_micros() as u64 >= due {
            attention.raise();
        }
        std::thread::sleep(TICK);
    }
}

impl Drop for Solo<'_> {
    fn drop(&mut self) {
        self.deadline.store(0, SeqCst);
        self.vm.state.stop_the_world.start_the_world(&self.vm.state);
    }
}

/// Lets the threads that were stopped run, after a slice has ended.
pub fn give_turn(vm: &VirtualMachine) {
    vm.allow_threads(|| std::thread::sleep(TURN));
}
