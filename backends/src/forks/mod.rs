//! Fork-join: idle threads make a helper's later calls while it is still in an earlier one.
//!
//! Near the root of the recursion, a helper runs in a second form that comes here at each call. A [`scout`] then runs
//! ahead through the helper's IR, and posts the calls that it foresees as tasks. The helper itself goes on in program
//! order. When it comes to a call that another thread has taken, it checks that the task had the right arguments
//! and read the right data ([`copies`]), and takes its result. Otherwise it makes the call itself. So a wrong forecast
//! costs only time, and the first failure in program order is the one that counts.
//!
//! Calls below the *frontier* run plain sequential code. It moves down when a call is long or a thread is idle, and up
//! when calls are shorter than the grain or when forking takes more than its share of the time.

mod copies;
mod crew;
mod pace;
mod remote;
mod scout;

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crew::{Crew, Task};
pub use pace::{ForkStats, Pace, Tally};
use pyp_analyzer::forks::MOST_WORDS;
use pyp_analyzer::ir::Ty;
use remote::Dealer;
pub use remote::serve;
use scout::Scout;
use smallvec::SmallVec;

use crate::cluster;
use crate::context::Context;
use crate::helpers::Helpers;
use crate::parallel::Machine;
use crate::stopwatch::Stopwatch;

/// Calls that are shorter than this are not worth a task, and those that are `COARSE` times as long are worth several.
const GRAIN: Duration = Duration::from_micros(50);
const COARSE: u32 = 16;
/// Forking may take this long in each task, and one part in `SHARE` of the task's time.
const ALLOWANCE: Duration = Duration::from_micros(60);
const SHARE: u32 = 32;
/// What coming here costs a call, apart from scouting.
const DETOUR: Duration = Duration::from_nanos(200);
/// While a thread is idle, no more than this is charged for a scout that finds work for it.
const USEFUL_SCOUT: Duration = Duration::from_micros(10);
/// How many calls of one frame pass unscouted when the time for forking is spent.
const REST: u32 = 32;
/// How many levels of a call that is known to be long fork from the start.
pub const FIRST_LEVELS: i64 = 4;

/// A task on another rank is waited for this many times as long as it has had, and a while more.
const OVERDUE: u32 = 4;
const LEAST_WAIT: Duration = Duration::from_millis(500);

type Words = SmallVec<[u64; 24]>;

/// One thread's run of the outermost call, or of a task.
pub struct Strand<'a> {
    crew: &'a Crew<'a>,
    task: Option<&'a Arc<Task>>,
    /// How many frames its first call had left.
    top: i64,
    start: Instant,
    spent: Cell<Duration>,
    /// The thread's stack allowed fewer frames than Python would.
    clipped: Cell<bool>,
    frames: RefCell<Vec<Frame>>,
}

/// A running call of a helper's forking form.
struct Frame {
    helper: usize,
    /// Its next calls, as they were foreseen.
    tasks: VecDeque<Arc<Task>>,
    rest: u32,
}

/// Makes an outermost call with the pool's threads at hand. Its first `levels` fork without being asked,
/// and other ranks take tasks too after the `delay`, if there is one.
///
/// # Safety
/// As for [`Helpers::call`].
pub unsafe fn run(
    helpers: &Helpers,
    tally: &Tally,
    index: usize,
    args: &[u64],
    context: *mut Context,
    (levels, delay): (i64, Option<Duration>),
    machine: &mut Machine,
) -> u64 {
    let roster = delay.filter(|_| machine.width() > machine.threads).and_then(|_| cluster::roster());
    let dealer =
        roster.filter(|_| helpers.program().is_ok()).zip(delay).map(|(roster, delay)| Dealer::new(roster, delay));
    let (deals, context) = (dealer.is_some(), context as usize);
    let crew = Crew::new(helpers, tally, dealer, machine);
    // SAFETY: the caller's promise, on the caller's thread.
    let call = || unsafe { Strand::run(&crew, None, index, args, context as _, levels) }.0;
    let mut run = || with_crew(&crew, machine, &call);
    if deals { cluster::attending(&|| crew.poll(), run) } else { run() }
}

/// Does `work` on this thread, while the pool's take the tasks that it posts.
fn with_crew<T: Send + Sync>(crew: &Crew<'_>, machine: &mut Machine, work: &(dyn Fn() -> T + Sync)) -> T {
    let (caller, result) = (std::thread::current().id(), std::sync::OnceLock::new());
    machine.share(machine.threads, &|| {
        if std::thread::current().id() == caller {
            result.get_or_init(work);
        } else {
            crew.help(None, &|| result.get().is_some());
        }
    });
    result.into_inner().expect("the caller has a share")
}

/// A helper's sequential form calls this from above the frontier, with its arguments in the context's words.
pub unsafe extern "C" fn enter(context: *mut Context, helper: usize) -> u64 {
    // SAFETY: only a strand lowers a context's frontier, and lowered code has written these words.
    unsafe {
        let strand = &*(*context).strand;
        let (helpers, count) = (strand.crew.helpers, strand.crew.helpers.all[helper].arguments.len());
        let mut args = Words::from_slice(std::slice::from_raw_parts((*context).words, count));
        (*context).frame = if helpers.collects { *(*context).words.add(count) } else { 0 };
        strand.clip(&mut args, helpers.largest_frame());
        strand.frames.borrow_mut().push(Frame { helper, tasks: VecDeque::new(), rest: 0 });
        let start = Instant::now();
        let status = helpers.forking(helper)(context, args.as_ptr());
        let frame = strand.frames.borrow_mut().pop().expect("pushed above");
        strand.crew.cancel(frame.tasks);
        if start.elapsed() < GRAIN && !strand.crew.insists() {
            (*context).frontier.store(((*context).frontier.load(Relaxed) + 1).min(strand.top), Relaxed);
        }
        status
    }
}

/// The forking form makes each call through this. The words are its arguments, the site's known values and the frame.
pub unsafe extern "C" fn call(context: *mut Context, number: usize) -> u64 {
    // SAFETY: only `enter` runs that form, and lowered code has written these words.
    unsafe {
        let strand = &*(*context).strand;
        let (helpers, caller) = (strand.crew.helpers, strand.frames.borrow().last().expect("entered").helper);
        let site = &helpers.plan.forks[caller].as_ref().expect("it forks").sites[number];
        let count = helpers.all[site.helper].arguments.len();
        let all = count + site.known.len();
        let words =
            Words::from_slice(std::slice::from_raw_parts((*context).words, all + usize::from(helpers.collects)));
        let task = strand.foresee(&*context, number, &words[..count], &words[count..all]);
        strand.crew.poll();
        if let Some(status) = task.and_then(|task| strand.join(&task, &words[..count], context)) {
            return status;
        }

        let mut args = Words::from_slice(&words[..count]);
        let is_leaf = args[0].cast_signed() <= (*context).frontier.load(Relaxed);
        let start = (is_leaf && strand.frames.borrow().last().is_some_and(|it| it.rest == 0)).then(Instant::now);
        (*context).frame = words.get(all).copied().unwrap_or(0);
        let status = strand.descend(site.helper, &mut args, context);
        if start.is_some_and(|start| start.elapsed() > GRAIN * COARSE) {
            (*context).frontier.fetch_min(args[0].cast_signed() - 1, Relaxed);
        }
        status
    }
}

impl Strand<'_> {
    /// Gives the status, and whether a failure may be due to this thread's stack.
    unsafe fn run(
        crew: &Crew<'_>,
        task: Option<&Arc<Task>>,
        index: usize,
        args: &[u64],
        context: *mut Context,
        levels: i64,
    ) -> (u64, bool) {
        let mut args = Words::from_slice(args);
        let (spent, clipped, frames) = Default::default();
        let mut strand = Strand { crew, task, top: 0, start: Instant::now(), spent, clipped, frames };
        strand.clip(&mut args, crew.helpers.largest_frame());
        strand.top = args[0].cast_signed();
        // SAFETY: the caller's promise. The strand outlives the call, and the crew forgets the context before it ends.
        let status = unsafe {
            (*context).strand = std::ptr::from_ref(&strand).cast();
            (*context).frontier.store(strand.top - levels, Relaxed);
            crew.watching(task, context, strand.top, || strand.descend(index, &mut args, context))
        };
        (status, strand.clipped.get())
    }

    /// The sequences that its waiting and running tasks refer to.
    pub fn roots(&self, roots: &mut Vec<u64>) {
        for task in self.frames.borrow().iter().flat_map(|frame| &frame.tasks) {
            roots.extend(&task.forecast.roots);
        }
    }

    unsafe fn descend(&self, helper: usize, args: &mut [u64], context: *mut Context) -> u64 {
        let (entrance, frame) = self.crew.helpers.sequential(helper);
        self.clip(args, frame);
        // SAFETY: the caller's promise, and the stack has room for as many frames as the first argument allows.
        unsafe { entrance(context, args.as_ptr()) }
    }

    fn clip(&self, args: &mut [u64], frame: usize) {
        let room = crate::helpers::room(frame);
        if room < args[0].cast_signed() {
            args[0] = room.cast_unsigned();
            self.clipped.set(true);
        }
    }

    /// Gives the task for this call, if it was foreseen. Scouts for the next ones if none is left.
    fn foresee(&self, context: &Context, number: usize, args: &[u64], known: &[u64]) -> Option<Arc<Task>> {
        let (crew, mut frames) = (self.crew, self.frames.borrow_mut());
        let frame = frames.last_mut().expect("entered");
        let fits = |task: &mut Arc<Task>| {
            let types = &crew.helpers.all[task.forecast.helper].arguments;
            let mut words = task.forecast.args.iter().zip(args).zip(types);
            task.forecast.site == number && words.all(|((foreseen, real), &ty)| foreseen == real || ty == Ty::Ref)
        };
        let task = frame.tasks.pop_front_if(fits);
        if task.is_none() {
            crew.cancel(std::mem::take(&mut frame.tasks));
        }
        if !frame.tasks.is_empty() || frame.rest > 0 {
            frame.rest = frame.rest.saturating_sub(1);
            self.spent.update(|spent| spent + if task.is_some() { DETOUR } else { Duration::ZERO });
            return task;
        }
        let start = Instant::now();
        let is_spent = self.spent.get() > ALLOWANCE + (start - self.start) / SHARE && !crew.insists();
        if is_spent || crew.tally.is_futile() {
            context.frontier.store(self.top, Relaxed);
            // The calls of a frame that has few may still be long.
            frame.rest = if task.is_none() && self.crew.is_hungry() { 0 } else { REST };
            return task;
        }
        if crew.has_plenty() {
            self.spent.update(|spent| spent + DETOUR);
            return task;
        }
        let scouting = Stopwatch::start();
        // SAFETY: the context's inputs are the graph's or a task's, and the known values are the paused helper's.
        let (forecasts, is_search) =
            unsafe { Scout::run(crew.helpers, frame.helper, number, args, known, context.inputs) };
        let (now, is_useful) = (Instant::now(), !forecasts.is_empty() && crew.is_hungry());
        let task_for = |forecast| Arc::new(Task::new(forecast, context.inputs, self.task.cloned(), now));
        frame.tasks.extend(forecasts.into_iter().map(task_for));
        let cost = if is_useful { scouting.elapsed().min(USEFUL_SCOUT) } else { scouting.elapsed() };
        crew.post(&frame.tasks, is_search);
        self.spent.update(|spent| spent + cost + DETOUR * (1 + frame.tasks.len() as u32));
        task
    }

    /// Gives the status of the task, with its results in the context's words. `None` if the call is still to be made.
    unsafe fn join(&self, task: &Arc<Task>, args: &[u64], context: *mut Context) -> Option<u64> {
        let (crew, helpers) = (self.crew, self.crew.helpers);
        if !crew.tally.takes_practice(crew.insists()) && crew.take_back(task) {
            return None;
        }
        // SAFETY: the arguments are the paused helper's, and so is all that they lead to.
        let check = || unsafe { task.check(helpers, args) };
        // What a task on another rank has read shows only when it ends, which one that read stale data may never do.
        let deadline = Instant::now() + task.posted.elapsed() * OVERDUE + LEAST_WAIT;
        let is_overdue = || task.rank.load(Relaxed) > 0 && task.forecast.has_marks() && Instant::now() > deadline;
        crew.wait(task, &|| check().is_some() && !is_overdue());
        let bound = check();
        let finished = task.take_outcome().filter(|it| !task.is_cancelled() && (it.status == 0 || !it.clipped));
        crew.tally.note(bound.is_some());
        let (bound, outcome) = bound.zip(finished)?;
        if crew.has_ranks() {
            crew.tally.credit(task.rank.load(Relaxed), cluster::roster().map_or(1, |it| it.threads.len()));
        }
        if outcome.status != 0 {
            return Some(outcome.status);
        }
        // SAFETY: as above. The context has this many words, and its heap is this thread's.
        let (words, heap) =
            unsafe { (std::slice::from_raw_parts_mut((*context).words, MOST_WORDS), &mut *(*context).heap) };
        // SAFETY: `bound` is fresh.
        unsafe { task.commit(outcome, &bound, helpers, words, heap) }.then_some(0)
    }
}
