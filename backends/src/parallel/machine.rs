//! The threads of one runtime: a pool for chunks, and one that compiles. Each starts when first needed.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;
use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};
use rustc_hash::FxHashSet;

use super::checkpoint::Checkpoint;
use crate::cores;
use crate::gpu::{Gpu, GpuUse};
use crate::lower::Target;

/// How long a helper waits for the next strip before it lets the pool put it to sleep.
const LINGER: Duration = Duration::from_micros(200);
/// Recursion that needs more is left to the calling thread.
const WORKER_STACK: usize = 16 << 20;
/// LLVM takes its jobs one at a time. Each that waits holds a thread, and holds up the end of the runtime.
const BACKLOG: usize = 4;

pub struct Machine {
    pub(crate) threads: usize,
    other_threads: usize,
    /// Skip the cost model: use kernels wherever they are correct, and wait for their code.
    pub forced: bool,
    pub target: Target,
    pub(crate) checkpoint: Checkpoint,
    /// The fingerprints of the loops that have been worth LLVM.
    pub(super) optimised: FxHashSet<u64>,
    pub gpu: Gpu,
    /// Where helpers run, if not on a pool of the machine's own.
    pub pool_of_host: Option<HostPool>,
    /// How many loops the cost model has moved there.
    pub(super) gpu_loops: u32,
    pool: Option<ThreadPool>,
    board: Arc<Board>,
    workers: Vec<JoinHandle<()>>,
    compilers: Vec<JoinHandle<()>>,
}

/// A pool of the program that embeds pyp.
#[derive(Clone, Debug)]
pub enum HostPool {
    Global,
    Given(Arc<ThreadPool>),
}

impl HostPool {
    pub fn threads(&self) -> usize {
        match self {
            Self::Global => rayon::current_num_threads(),
            Self::Given(pool) => pool.current_num_threads(),
        }
    }
}

/// Where the calling thread posts work for the pool.
#[derive(Default)]
struct Board {
    /// Odd while work is posted.
    epoch: AtomicUsize,
    work: Mutex<Option<&'static (dyn Fn() + Sync)>>,
    /// The core of the thread that posted it.
    core: AtomicUsize,
    /// Helpers that have taken the work, and helpers that are awake.
    busy: AtomicUsize,
    awake: AtomicUsize,
}

impl Machine {
    pub fn new(threads: usize, forced: bool, target: Target) -> Self {
        let (checkpoint, workers, compilers) = Default::default();
        Self {
            threads: threads.max(1),
            other_threads: crate::cluster::roster().map_or(0, |roster| roster.other_threads()),
            forced,
            target,
            checkpoint,
            optimised: FxHashSet::default(),
            gpu: Gpu::default(),
            pool_of_host: None,
            gpu_loops: 0,
            pool: None,
            board: Arc::default(),
            workers,
            compilers,
        }
    }

    pub fn with_gpu(mut self, usage: GpuUse) -> Self {
        self.gpu = Gpu::new(usage, self.threads, self.target);
        self
    }

    /// Its threads, and those of other ranks.
    pub(crate) fn width(&self) -> usize {
        self.threads + self.other_threads
    }

    pub fn has_threads(&self) -> bool {
        self.threads > 1
    }

    /// Ends every thread, as a `fork` needs. They start again on demand, in the parent and the child alike.
    pub fn stop_threads(&mut self) {
        self.gpu.stop_threads();
        self.pool = None;
        for thread in self.workers.drain(..).chain(self.compilers.drain(..)) {
            let _ = thread.join();
        }
    }

    /// The threads that a strip may use: one fewer while LLVM has a core.
    pub(crate) fn free_threads(&mut self) -> usize {
        let compiling = self.unfinished_jobs().min(1);
        (self.threads - compiling).max(1)
    }

    /// Whether a job that can be asked for again had better be.
    pub(super) fn has_backlog(&mut self) -> bool {
        !self.forced && self.unfinished_jobs() >= BACKLOG
    }

    fn unfinished_jobs(&mut self) -> usize {
        self.compilers.retain(|thread| !thread.is_finished());
        self.compilers.len()
    }

    /// If the job panics or no thread can be had, the channel closes empty.
    pub(crate) fn in_background<T: Send + 'static>(&mut self, job: impl FnOnce() -> T + Send + 'static) -> Receiver<T> {
        let (sender, receiver) = crossbeam_channel::bounded(1);
        let builder = std::thread::Builder::new().name("pyp-compile".to_owned()).stack_size(16 << 20);
        self.compilers.extend(builder.spawn(move || drop(sender.send(job()))));
        receiver
    }

    /// Runs `work` here, and on about `threads - 1` helpers if they arrive before it is done here.
    /// So a helper that is slow to wake, or has no core, never holds the caller up.
    pub(crate) fn share(&mut self, threads: usize, work: &(dyn Fn() + Sync)) {
        if threads == 1 || self.pool_of_host.is_none() && !self.start_pool() {
            return work();
        }
        let board = &self.board;
        board.core.store(cores::current(), Ordering::Relaxed);
        // SAFETY: a helper takes the work under the lock, counting itself busy, and this function takes it back and
        // waits for the count to reach zero. No caller lets `work` unwind.
        *board.work.lock() =
            Some(unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(work) });
        board.epoch.fetch_add(1, Ordering::SeqCst);
        for _ in board.awake.load(Ordering::SeqCst)..threads - 1 {
            board.awake.fetch_add(1, Ordering::AcqRel);
            let board = Arc::clone(board);
            let help = move || board.help();
            match &self.pool_of_host {
                Some(HostPool::Global) => rayon::spawn(help),
                Some(HostPool::Given(pool)) => pool.spawn(help),
                None => self.pool.as_ref().expect("just started").spawn(help),
            }
        }
        work();
        *board.work.lock() = None;
        board.epoch.fetch_add(1, Ordering::Release);
        let mut spins = 0;
        while board.busy.load(Ordering::Acquire) > 0 {
            pause(&mut spins);
        }
    }

    fn start_pool(&mut self) -> bool {
        if self.pool.is_none() {
            let spawn = |thread: rayon::ThreadBuilder| {
                let builder = std::thread::Builder::new().name("pyp-worker".to_owned()).stack_size(WORKER_STACK);
                self.workers.push(builder.spawn(|| thread.run())?);
                Ok(())
            };
            self.pool = ThreadPoolBuilder::new().num_threads(self.threads - 1).spawn_handler(spawn).build().ok();
        }
        if self.pool.is_none() {
            self.threads = 1;
        }
        self.pool.is_some()
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        self.stop_threads();
    }
}

impl Board {
    fn help(&self) {
        let (mut served, mut idle_since, mut spins) = (0, Instant::now(), 0);
        while idle_since.elapsed() < LINGER || !self.may_sleep(served) {
            cores::leave(self.core.load(Ordering::Relaxed));
            let epoch = self.epoch.load(Ordering::Acquire);
            if epoch.is_multiple_of(2) || epoch == served {
                pause(&mut spins);
                continue;
            }
            let work = self.work.lock().inspect(|_| _ = self.busy.fetch_add(1, Ordering::AcqRel));
            if let Some(work) = work {
                work();
                self.busy.fetch_sub(1, Ordering::Release);
            }
            (served, idle_since, spins) = (epoch, Instant::now(), 0);
        }
    }

    /// Counts a helper as asleep, unless work has come for which it was taken to be awake. That work may be long.
    fn may_sleep(&self, served: usize) -> bool {
        self.awake.fetch_sub(1, Ordering::SeqCst);
        let epoch = self.epoch.load(Ordering::SeqCst);
        let is_wanted = !epoch.is_multiple_of(2) && epoch != served;
        self.awake.fetch_add(is_wanted.into(), Ordering::SeqCst);
        !is_wanted
    }
}

/// Spins at first, then offers the core to whoever is being waited for.
pub(super) fn pause(spins: &mut u32) {
    *spins = spins.saturating_add(1);
    if *spins < 2000 { std::hint::spin_loop() } else { std::thread::yield_now() }
}
