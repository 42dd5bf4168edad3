//! The compiled helpers of one graph, and the way into them from the graph and its kernels.
//!
//! Helpers call each other directly, and count down one number as they go deeper. It starts as the lesser of the frames
//! that Python's recursion limit leaves and those that fit on this thread's stack.

use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pyp_analyzer::forks::{MOST_WORDS, Plan};
use pyp_analyzer::helpers::Helper;
use pyp_analyzer::ir::Op;
use pyp_analyzer::kernel::needs::Homebound;

use crate::cluster::orders::HelperProgram;
use crate::code::CompileError;
use crate::context::Context;
use crate::cranelift::{self, Function, Linked};
use crate::forks::{self, ForkStats, Pace, Tally};
use crate::lower::helpers::Forms;
use crate::parallel::Machine;
use crate::{llvm, program};

/// The most words that a helper may give.
const MOST_RESULTS: usize = 48;
/// The stack that is left for the routines that helpers call, and for signal handlers.
const RESERVE: usize = 128 << 10;
/// LLVM compiles helpers once their graph has run this long.
const WORTH_LLVM: Duration = Duration::from_millis(25);
/// A failure is rare if this many outermost calls have succeeded in the same run.
const MANY_SUCCESSES: u64 = 16;

/// Takes the address of a helper's arguments, gives its status, and leaves its results in the context's words.
pub type Entrance = unsafe extern "C" fn(*mut Context, *const u64) -> u64;

pub struct Helpers {
    pub all: Vec<Helper>,
    pub plan: Plan,
    /// For each helper: what has come of the outermost calls of it, if they may fork.
    records: Vec<Option<(Tally, Mutex<Pace>)>>,
    /// They take their caller's frame of roots.
    pub collects: bool,
    /// Some have a second form, which forks.
    forks: bool,
    /// The helpers, their entrances, and then each forking form before its entrance.
    code: Linked,
    forking: Vec<usize>,
    /// The helpers and their entrances, until LLVM is given them. Then what it made of the entrances.
    unoptimised: Mutex<Option<Vec<Function>>>,
    optimised: Arc<OnceLock<llvm::Linked>>,
    /// The time in the graph's runs, until that is worth LLVM.
    time: Duration,
    /// What other ranks are sent.
    program: OnceLock<Result<HelperProgram, Homebound>>,
    /// How many of the graph's inputs they may read.
    pub input_count: usize,
    /// These two are set for each run of the graph.
    pub inputs: *const u64,
    pub frames: i64,
    /// The status of the graph's last invocation.
    status: AtomicU64,
    /// The outermost calls that have succeeded in this run, until they are many.
    successes: AtomicU64,
}

// SAFETY: the inputs are only read, and only while the run that set them lasts.
unsafe impl Send for Helpers {}
// SAFETY: as above.
unsafe impl Sync for Helpers {}

/// The exit by which a helper failed.
#[derive(Clone, Copy, Debug)]
pub struct Failure {
    pub cause: u32,
    pub hoisted: bool,
    /// Many calls before it succeeded.
    pub is_rare: bool,
}

impl Failure {
    pub(crate) fn status(cause: u32, hoisted: bool) -> u64 {
        u64::from(cause) << 2 | u64::from(hoisted) << 1 | 1
    }
}

impl Helpers {
    pub fn compile(helpers: &[Helper], machine: &Machine) -> Result<Helpers, CompileError> {
        Self::compile_for(helpers, machine.width() > 1, machine)
    }

    /// Only code that is compiled `for_tasks` leaves the marks by which a task is checked.
    pub fn compile_for(helpers: &[Helper], for_tasks: bool, machine: &Machine) -> Result<Helpers, CompileError> {
        if helpers.iter().any(|it| it.results.len() > MOST_RESULTS || it.arguments.len() >= MOST_WORDS) {
            return Err(CompileError::Broken("a helper takes or gives too many words".to_owned()));
        }
        let (plan, collects) =
            (pyp_analyzer::forks::plan(helpers), helpers.iter().any(|it| it.ops().any(Op::allocates)));
        let forks = plan.forks() && for_tasks;
        let forms = Forms { helpers, plan: forks.then_some(&plan), collects, target: machine.target };
        let (indexes, mut forking) = (0..helpers.len(), vec![0; helpers.len()]);
        let mut functions: Vec<_> = indexes.clone().map(|index| forms.sequential(index)).collect();
        functions.extend(indexes.clone().map(|index| forms.entrance(index, index)));
        for (index, form) in indexes.filter_map(|index| Some((index, forms.forking(index)?))) {
            functions.extend([form, forms.entrance(index, functions.len())]);
            forking[index] = functions.len() - 1;
        }
        let code = cranelift::link(&functions)?;
        functions.truncate(2 * helpers.len());
        let input = |op| if let Op::Input(word) = op { word as usize + 1 } else { 0 };
        let input_count = helpers.iter().flat_map(|it| it.body.values.values()).map(|inst| input(inst.op)).max();
        let may_fork = |index: usize| plan.reaches[index].iter().any(|&callee| plan.forks[callee].is_ok());
        let records = (0..helpers.len()).map(|index| may_fork(index).then(Default::default)).collect();
        let (optimised, time, status, successes) = Default::default();
        Ok(Helpers {
            all: helpers.to_vec(),
            plan,
            records,
            collects,
            forks,
            code,
            forking,
            unoptimised: Mutex::new(Some(functions)),
            optimised,
            time,
            program: OnceLock::new(),
            input_count: input_count.unwrap_or(0),
            inputs: std::ptr::null(),
            frames: 0,
            status,
            successes,
        })
    }

    /// Gives what [`Helpers::finish_run`] takes.
    pub fn start_run(&mut self, machine: &mut Machine) -> Option<Instant> {
        if self.time > WORTH_LLVM {
            self.optimise(machine);
        }
        self.unoptimised.get_mut().is_some().then(Instant::now)
    }

    /// Gives why the graph's last invocation failed, if it did.
    pub fn finish_run(&mut self, start: Option<Instant>) -> Option<Failure> {
        self.time += start.map_or(Duration::ZERO, |start| start.elapsed());
        let status = std::mem::take(self.status.get_mut());
        let is_rare = std::mem::take(self.successes.get_mut()) >= MANY_SUCCESSES;
        (status != 0).then_some(Failure { cause: (status >> 2) as u32, hoisted: status & 2 != 0, is_rare })
    }

    /// Over all the outermost calls that may have led to this helper.
    pub fn stats(&self, helper: usize) -> ForkStats {
        let records = self.records.iter().zip(&self.plan.reaches).filter(|(_, reach)| reach.contains(&helper));
        records.filter_map(|(record, _)| record.as_ref()).fold(ForkStats::default(), |sum, it| it.0.added_to(sum))
    }

    pub fn program(&self) -> Result<&HelperProgram, Homebound> {
        self.program.get_or_init(|| HelperProgram::of(self)).as_ref().map_err(|obstacle| *obstacle)
    }

    /// # Safety
    /// Its graph must be running.
    pub unsafe fn current_inputs(&self) -> &[u64] {
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts(self.inputs, self.input_count) }
    }

    /// The best code for a helper so far, and the most stack that one of its calls takes.
    #[inline]
    pub fn sequential(&self, index: usize) -> (Entrance, usize) {
        match self.optimised.get() {
            Some(code) => (entrance(code.addresses[index]), code.largest_frame),
            None => (entrance(self.code.addresses[self.all.len() + index]), self.code.largest_frame),
        }
    }

    pub fn forking(&self, index: usize) -> Entrance {
        entrance(self.code.addresses[self.forking[index]])
    }

    /// Starts LLVM, once. If it fails, Cranelift's code stays.
    pub fn optimise(&self, machine: &mut Machine) {
        let Some(functions) = self.unoptimised.lock().take() else { return };
        let optimised = Arc::clone(&self.optimised);
        let done = machine
            .in_background(move || llvm::link(&functions, functions.len() / 2).map(|code| _ = optimised.set(code)));
        if machine.forced {
            let outcome = done.recv();
            assert!(matches!(outcome, Ok(Ok(()) | Err(CompileError::NoLlvm))), "{outcome:?}");
        }
    }

    /// Makes an outermost call.
    ///
    /// # Safety
    /// The arguments must have the helper's types, and the context must be one for a helper.
    #[inline]
    unsafe fn call(&self, index: usize, args: &mut [u64], context: &mut Context, machine: Option<&mut Machine>) -> u64 {
        let (entrance, frame) = self.sequential(index);
        let record = machine.zip(self.records[index].as_ref());
        let timed = record.and_then(|(machine, (tally, pace))| Some((machine, tally, pace, pace.lock().start()?)));
        let Some((machine, tally, pace, start)) = timed else {
            args[0] = self.frames.min(room(frame)).cast_unsigned();
            // SAFETY: the caller's promise, and the stack has room for that many frames.
            return unsafe { entrance(context, args.as_ptr()) };
        };
        let insists = machine.forced && tally.needs_practice();
        let levels = if insists { Some(forks::FIRST_LEVELS) } else { pace.lock().levels(start) };
        let levels = levels.filter(|_| self.forks && machine.width() > 1 && !tally.is_futile());
        let delay = if insists { Some(Duration::ZERO) } else { pace.lock().delay_for_ranks() };
        args[0] = if levels.is_some() { self.frames } else { self.frames.min(room(frame)) }.cast_unsigned();
        // SAFETY: as above. A strand makes sure of its own stack.
        let status = unsafe {
            match levels {
                Some(levels) => forks::run(self, tally, index, args, context, (levels, delay), machine),
                None => entrance(context, args.as_ptr()),
            }
        };
        let mut pace = pace.lock();
        pace.finish(start, levels.is_some());
        if pace.time > WORTH_LLVM || machine.forced && machine.width() > 1 && !insists {
            self.optimise(machine);
        }
        status
    }

    /// The most stack that a call of a forking form takes.
    pub fn largest_frame(&self) -> usize {
        self.code.largest_frame
    }
}

fn entrance(address: usize) -> Entrance {
    // SAFETY: only the addresses of entrances come here, and `Forms::entrance` gave them this signature.
    unsafe { std::mem::transmute::<usize, Entrance>(address) }
}

/// The context's words are the handle of the helpers and the other arguments, and are replaced by the results.
pub unsafe extern "C" fn invoke(caller: &Context, index: usize) -> u64 {
    let mut words = MaybeUninit::<[u64; MOST_WORDS]>::uninit();
    // SAFETY: lowered code has written these words and is paused, and it has room for the helper's results. The
    // handle is that of the running graph, and only a graph's context has a run.
    unsafe {
        let helpers = &*(*caller.words as *const Helpers);
        let (helper, machine) = (&helpers.all[index], (!caller.run.is_null()).then(|| program::machine(caller)));
        assert!(machine.is_some() || !helper.shares, "a kernel could not undo what this helper changes");
        let args = std::slice::from_raw_parts_mut(caller.words, helper.arguments.len());
        let debt = (*caller.heap).start_call();
        let mut context =
            Context::for_helper(helpers.inputs, words.as_mut_ptr().cast(), &mut *caller.heap, caller.rank);
        let status = helpers.call(index, args, &mut context, machine);
        (*caller.heap).end_call(debt, status != 0);
        if status == 0 {
            (0..helper.results.len()).for_each(|word| *caller.words.add(word) = *context.words.add(word));
            // After that it is only read, so threads do not contend for it.
            if helpers.successes.load(Relaxed) < MANY_SUCCESSES {
                helpers.successes.fetch_add(1, Relaxed);
            }
        } else if !caller.run.is_null() {
            helpers.status.store(status, Relaxed);
        }
        status
    }
}

/// The context's first word is the innermost frame.
pub unsafe extern "C" fn collect(context: &Context, _: usize) -> u64 {
    let mut roots = Vec::new();
    // SAFETY: every helper in the chain is paused, and has filled in its frame. A strand outlives its calls.
    unsafe {
        let mut frame = *context.words as *const u64;
        while !frame.is_null() {
            roots
                .extend(std::slice::from_raw_parts(frame.add(2), *frame.add(1) as usize).iter().filter(|&&it| it != 0));
            frame = *frame as *const u64;
        }
        context.strand.as_ref().inspect(|strand| strand.roots(&mut roots));
        (*context.heap).collect_call(roots);
    }
    0
}

/// How many frames of this size fit on what is left of this thread's stack.
#[inline]
pub fn room(frame: usize) -> i64 {
    (stack_left() / frame) as i64
}

fn stack_left() -> usize {
    pyp_stack::left().saturating_sub(RESERVE)
}
