//! The threads of one outermost call, and the tasks that they share.
//!
//! An idle thread takes the oldest task, which is mostly the largest. One that waits for a task takes only what that
//! task has posted, so it is never held up by work that the program would not have reached.

use std::collections::VecDeque;
use std::mem::MaybeUninit;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pyp_analyzer::forks::MOST_WORDS;

use super::copies::{Copies, Forecast};
use super::remote::Dealer;
use super::{FIRST_LEVELS, Strand, Tally, Words};
use crate::context::{Attention, Context};
use crate::cores;
use crate::heap::Heap;
use crate::helpers::Helpers;
use crate::parallel::Machine;

/// For each thread, how many waiting tasks are enough.
const PLENTY: usize = 2;
/// A task is left alone for this long, since its owner may be about to get there.
const RIPE: Duration = Duration::from_micros(8);
/// An idle thread moves the frontier down this often, and less often the longer that has been in vain.
const BEG: Duration = Duration::from_micros(8);
/// After this long with nothing to do, a thread naps between looks.
const WAKEFUL: Duration = Duration::from_millis(2);
const NAP: Duration = Duration::from_micros(50);
/// A wait for a task on copies needs a watchman once it has lasted this long, who then looks at these intervals.
const UNWATCHED: Duration = Duration::from_micros(100);
const ROUND: Duration = Duration::from_millis(10);

pub struct Crew<'a> {
    pub helpers: &'a Helpers,
    pub tally: &'a Tally,
    threads: usize,
    forced: bool,
    attention: &'static Attention,
    board: Mutex<Board>,
    posted: AtomicUsize,
    idle: AtomicUsize,
    dealer: Option<Mutex<Dealer>>,
}

#[derive(Default)]
struct Board {
    tasks: VecDeque<Arc<Task>>,
    running: Vec<Running>,
}

struct Running {
    task: Option<Arc<Task>>,
    /// The address of its context, whose rank and frontier other threads may set.
    context: usize,
    top: i64,
}

/// A call that was foreseen.
pub struct Task {
    pub forecast: Forecast,
    /// The address of its owner's inputs.
    pub inputs: usize,
    /// The task in which it was posted.
    parent: Option<Arc<Task>>,
    /// When it was posted, and on which core.
    pub posted: Instant,
    core: usize,
    /// The rank that has taken it, or 0.
    pub rank: AtomicUsize,
    cancelled: AtomicBool,
    done: AtomicBool,
    /// For each image: a mark for each element of its copy, or none.
    pub marks: OnceLock<Vec<Box<[AtomicU8]>>>,
    outcome: Mutex<Option<Outcome>>,
}

pub struct Outcome {
    pub status: u64,
    pub clipped: bool,
    pub results: Words,
    pub heap: Heap,
    pub copies: Copies,
}

impl Task {
    pub fn new(forecast: Forecast, inputs: *const u64, parent: Option<Arc<Task>>, posted: Instant) -> Task {
        let (cancelled, done, marks, outcome) = Default::default();
        Task {
            forecast,
            inputs: inputs as usize,
            parent,
            posted,
            core: cores::current(),
            rank: AtomicUsize::new(0),
            cancelled,
            done,
            marks,
            outcome,
        }
    }

    pub fn finish(&self, outcome: Option<Outcome>) {
        *self.outcome.lock() = outcome;
        self.done.store(true, Release);
    }

    pub fn take_outcome(&self) -> Option<Outcome> {
        self.outcome.lock().take()
    }

    pub fn is_cancelled(&self) -> bool {
        self.lineage().any(|task| task.cancelled.load(Relaxed))
    }

    fn is_done(&self) -> bool {
        self.done.load(Acquire)
    }

    fn lineage(&self) -> impl Iterator<Item = &Task> {
        std::iter::successors(Some(self), |task| task.parent.as_deref())
    }
}

/// `None` stands for the outermost call.
fn is_within(task: Option<&Task>, outer: Option<&Task>) -> bool {
    outer.is_none_or(|outer| task.is_some_and(|task| task.lineage().any(|it| std::ptr::eq(it, outer))))
}

impl<'a> Crew<'a> {
    pub fn new(helpers: &'a Helpers, tally: &'a Tally, dealer: Option<Dealer>, machine: &Machine) -> Self {
        let (board, posted, idle) = Default::default();
        let threads = if dealer.is_some() { machine.width() } else { machine.threads };
        let (forced, attention, dealer) = (machine.forced, machine.target.attention, dealer.map(Mutex::new));
        Self { helpers, tally, threads, forced, attention, board, posted, idle, dealer }
    }

    /// Sees to the other ranks, if they take part and no other thread is doing so.
    #[inline]
    pub fn poll(&self) {
        if let Some(mut dealer) = self.dealer.as_ref().and_then(Mutex::try_lock) {
            dealer.poll(self);
        }
    }

    pub fn has_ranks(&self) -> bool {
        self.dealer.is_some()
    }

    pub fn is_bare(&self) -> bool {
        self.posted.load(Relaxed) == 0 && !self.tally.is_futile()
    }

    pub fn is_needless(&self, task: &Task) -> bool {
        task.is_cancelled() || self.attention.is_raised()
    }

    pub fn take_first(&self, suits: impl Fn(&Task) -> bool) -> Option<Arc<Task>> {
        self.take(|tasks| tasks.iter().position(|task| suits(task)))
    }

    /// Whether to fork even at a loss.
    pub fn insists(&self) -> bool {
        self.forced && self.tally.needs_practice()
    }

    pub fn is_hungry(&self) -> bool {
        self.idle.load(Relaxed) > self.posted.load(Relaxed)
    }

    /// Whether enough tasks are waiting that more would only be taken back.
    pub fn has_plenty(&self) -> bool {
        self.posted.load(Relaxed) >= PLENTY * self.threads && !self.insists()
    }

    /// Other threads start from the last, away from the owner, unless the first that succeeds may end a search.
    pub fn post(&self, tasks: &VecDeque<Arc<Task>>, is_search: bool) {
        if !tasks.is_empty() {
            self.tally.offer(tasks.len());
            let mut board = self.board.lock();
            let order = (0..tasks.len()).map(|index| if is_search { index } else { tasks.len() - 1 - index });
            board.tasks.extend(order.map(|index| Arc::clone(&tasks[index])));
            self.posted.store(board.tasks.len(), Relaxed);
        }
    }

    /// Returns whether no thread had taken it.
    pub fn take_back(&self, task: &Arc<Task>) -> bool {
        self.take(|tasks| tasks.iter().rposition(|other| Arc::ptr_eq(other, task))).is_some()
    }

    /// Waits until none of them runs, since they read their owner's memory.
    pub fn cancel(&self, mut tasks: VecDeque<Arc<Task>>) {
        tasks.retain(|task| !self.take_back(task));
        tasks.iter().for_each(|task| self.stop(task));
        while !tasks.iter().all(|task| task.is_done()) {
            self.poll();
            std::thread::yield_now();
        }
    }

    /// Waits for a task and helps with it, for as long as it `may_hold`. One that started from stale data may never end.
    pub fn wait(&self, task: &Arc<Task>, may_hold: &(dyn Fn() -> bool + Sync)) {
        let (start, is_done) = (Instant::now(), || task.is_done());
        if is_done() {
            return;
        }
        if !may_hold() {
            return self.cancel([Arc::clone(task)].into());
        }
        if !task.forecast.has_marks() {
            return self.help(Some(task), &is_done);
        }
        while !is_done() && start.elapsed() < UNWATCHED {
            std::hint::spin_loop();
        }
        if is_done() {
            return;
        }
        let watch = || {
            std::thread::park_timeout(ROUND);
            while !is_done() && may_hold() {
                std::thread::park_timeout(ROUND);
            }
            if !is_done() {
                self.stop(task);
            }
        };
        std::thread::scope(|scope| {
            match std::thread::Builder::new().name("pyp-watch".to_owned()).spawn_scoped(scope, watch) {
                Ok(watchman) => {
                    self.help(Some(task), &is_done);
                    watchman.thread().unpark();
                }
                Err(_) => self.cancel([Arc::clone(task)].into()),
            }
        });
    }

    /// Runs the tasks that lie within `outer`, and asks for more, until it `is_over`.
    pub fn help(&self, outer: Option<&Task>, is_over: &dyn Fn() -> bool) {
        let (mut since, mut begged) = (Instant::now(), Instant::now());
        self.idle.fetch_add(1, Relaxed);
        while !is_over() {
            self.poll();
            let (now, mut is_coming) = (Instant::now(), false);
            let find = |tasks: &VecDeque<Arc<Task>>| {
                let index = tasks.iter().position(|task| is_within(Some(task), outer))?;
                is_coming = true;
                (now.saturating_duration_since(tasks[index].posted) > RIPE || self.insists()).then_some(index)
            };
            if let Some(task) = (self.posted.load(Relaxed) > 0).then(|| self.take(find)).flatten() {
                self.idle.fetch_sub(1, Relaxed);
                cores::leave(task.core);
                self.run(&task);
                self.idle.fetch_add(1, Relaxed);
                (since, begged) = (Instant::now(), Instant::now());
                continue;
            }
            if !is_coming && now - begged > BEG.max((now - since) / 16) && !self.tally.is_futile() {
                self.beg(outer);
                begged = now;
            }
            if now - since > WAKEFUL && !is_coming {
                std::thread::sleep(NAP);
            } else {
                std::thread::yield_now();
            }
        }
        self.idle.fetch_sub(1, Relaxed);
    }

    /// Lets other threads stop `work`, or move its frontier, while it runs.
    ///
    /// # Safety
    /// The context must live that long.
    pub unsafe fn watching<T>(
        &self,
        task: Option<&Arc<Task>>,
        context: *mut Context,
        top: i64,
        work: impl FnOnce() -> T,
    ) -> T {
        let running = Running { task: task.cloned(), context: context as usize, top };
        let mut board = self.board.lock();
        if task.is_some_and(|task| task.is_cancelled()) {
            running.stop();
        }
        board.running.push(running);
        drop(board);
        let result = work();
        self.board.lock().running.retain(|running| running.context != context as usize);
        result
    }

    fn take(&self, find: impl FnOnce(&VecDeque<Arc<Task>>) -> Option<usize>) -> Option<Arc<Task>> {
        let mut board = self.board.lock();
        let task = find(&board.tasks).and_then(|index| board.tasks.remove(index))?;
        self.posted.store(board.tasks.len(), Relaxed);
        Some(task)
    }

    fn stop(&self, task: &Task) {
        let board = self.board.lock();
        task.cancelled.store(true, Relaxed);
        board.running.iter().filter(|it| is_within(it.task.as_deref(), Some(task))).for_each(Running::stop);
    }

    pub fn beg(&self, outer: Option<&Task>) {
        for running in self.board.lock().running.iter().filter(|it| is_within(it.task.as_deref(), outer)) {
            // SAFETY: a context is on the board only while it lives, and this field is atomic.
            let frontier = unsafe { &(*(running.context as *const Context)).frontier };
            let depth = (running.top - frontier.load(Relaxed)).max(0);
            frontier.store((running.top - depth - 1 - depth / 8).max(0), Relaxed);
        }
    }

    fn run(&self, task: &Arc<Task>) {
        task.finish((!self.is_needless(task)).then(|| self.outcome(task)));
    }

    pub fn outcome(&self, task: &Arc<Task>) -> Outcome {
        let (helper, mut heap) = (task.forecast.helper, Heap::for_task());
        let (mut copies, mut words) = (Copies::new(task, self.helpers), MaybeUninit::<[u64; MOST_WORDS]>::uninit());
        heap.rollback.holders.extend(copies.words());
        let mut context = Context::for_helper(copies.inputs.as_ptr(), words.as_mut_ptr().cast(), &mut heap, 0);
        let (args, levels) = (std::mem::take(&mut copies.args), if self.threads > 1 { FIRST_LEVELS - 1 } else { 0 });
        // SAFETY: the arguments and inputs have the helper's types. What they lead to is a copy, or else is kept alive
        // and unchanged by the task's owner until the task is done.
        let (status, clipped) = unsafe { Strand::run(self, Some(task), helper, &args, &raw mut context, levels) };
        let count = if status == 0 { self.helpers.all[helper].results.len() } else { 0 };
        // SAFETY: a helper that succeeds has left its results in the words.
        let results = Words::from_slice(unsafe { std::slice::from_raw_parts(context.words, count) });
        Outcome { status, clipped, results, heap, copies }
    }
}

impl Running {
    fn stop(&self) {
        // SAFETY: a context is on the board only while it lives, and this field is atomic.
        unsafe { &(*(self.context as *const Context)).patience }.store(i64::MAX, Relaxed);
    }
}
