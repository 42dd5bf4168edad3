//! Finds hot recursive functions, which are entered at their start, and keeps a failing call from being tried at every level.

use std::borrow::Borrow;
use std::time::{Duration, Instant};

use pyp_layout::Frame;
use pyp_lifter::Author;
use rustpython_vm::builtins::{PyCode, PyStrInterned};
use rustpython_vm::bytecode::CodeFlags;
use rustpython_vm::{AsObject, Py, PyObject, VirtualMachine};

use crate::world;

/// Recursive calls before a function is compiled.
const HOT: u32 = 1500;
/// A function is no longer watched after this many calls in a row that were not recursive.
const PATIENCE: u32 = 200;
/// The longest cycle of calls that is noticed.
const CYCLE: usize = 6;
/// A rest is this many times as long as the last one in the same call, or as the time that may have been wasted.
const REST_FACTOR: u32 = 4;
const FIRST_REST: Duration = Duration::from_millis(5);
/// Enough for time slices to have grown to their longest.
const INTERRUPTIONS: u32 = 5;
/// Compiled code that runs this long before a helper fails has paid for the attempt.
pub const WORTH_AN_ATTEMPT: Duration = Duration::from_micros(200);

/// Counts the starts of one function.
#[derive(Default)]
pub struct Starts {
    recursive: u32,
    others_in_a_row: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Heat {
    Cold,
    Watched,
    Hot,
}

impl Starts {
    /// Counts what compiling the function would have saved on a callee, as so many recursive calls.
    pub fn warm(&mut self, heat: u32) {
        if self.recursive > 0 {
            self.recursive = self.recursive.saturating_add(heat);
        }
    }

    pub fn count(&mut self, frame: Frame<'_>, forced: bool, vm: &VirtualMachine) -> Heat {
        let hot = if forced { 1 } else { HOT };
        if self.recursive < hot && self.others_in_a_row < PATIENCE {
            if self.recursive + self.others_in_a_row == 0 && !may_recur(frame, vm) {
                self.others_in_a_row = PATIENCE;
            } else if with_callers(frame).skip(1).any(|caller| caller.public().code().is(frame.public().code())) {
                (self.recursive, self.others_in_a_row) = (self.recursive + 1, 0);
            } else {
                self.others_in_a_row += 1;
            }
        }
        match self.others_in_a_row {
            _ if self.recursive >= hot => Heat::Hot,
            PATIENCE.. => Heat::Cold,
            _ => Heat::Watched,
        }
    }
}

/// Whether this is a plain function or a coroutine of the program's that names itself or one that led to it, or is a lambda.
pub fn may_recur(frame: Frame<'_>, vm: &VirtualMachine) -> bool {
    let code = frame.public().code();
    let is_named = |other: Frame<'_>| names(code, other.public().code().obj_name);
    // A lambda has no name to look for.
    let is_lambda = code.obj_name.as_bytes() == b"<lambda>";
    code.flags.contains(CodeFlags::OPTIMIZED)
        && !code.flags.intersects(CodeFlags::GENERATOR | CodeFlags::ASYNC_GENERATOR)
        && (is_lambda || with_callers(frame).any(is_named))
        && world::author(code, vm) == Author::User
}

/// Generator expressions and lambdas inside the code count too.
fn names(code: &Py<PyCode>, name: &PyStrInterned) -> bool {
    let mut inner = code.constants.iter().filter_map(|it| Borrow::<PyObject>::borrow(it).downcast_ref::<PyCode>());
    code.names.iter().chain(&code.freevars).any(|&used| std::ptr::eq(used, name)) || inner.any(|it| names(it, name))
}

fn with_callers(frame: Frame<'_>) -> impl Iterator<Item = Frame<'_>> {
    std::iter::successors(Some(frame), |frame| frame.caller()).take(1 + CYCLE)
}

/// A call that failed, and that the interpreter is making again. Its inner calls would fail in turn, each after doing
/// most of the same work, so for a while none is tried.
#[derive(Default)]
pub struct Repetition {
    rest: Option<Rest>,
    /// The depth of the last call that was interrupted, and how many have been, each inside the one before.
    interrupted: (usize, u32),
}

struct Rest {
    depth: usize,
    start: Instant,
    length: Duration,
}

impl Repetition {
    /// A call may be longer than any time slice, or than the time between signals.
    pub fn note_interruption(&mut self, wasted: Duration, in_loop: bool, vm: &VirtualMachine) {
        let (depth, (last, count)) = (vm.current_recursion_depth(), self.interrupted);
        self.interrupted = (depth, if depth > last && !in_loop { count + 1 } else { 0 });
        if self.interrupted.1 > INTERRUPTIONS {
            self.begin(wasted, vm);
        }
    }

    pub fn begin(&mut self, wasted: Duration, vm: &VirtualMachine) {
        if !self.goes_on(vm) {
            let (depth, last) =
                self.rest.as_ref().map_or((vm.current_recursion_depth(), FIRST_REST), |it| (it.depth, it.length));
            self.rest = Some(Rest { depth, start: Instant::now(), length: last.max(wasted) * REST_FACTOR });
        }
    }

    /// Whether the running frame seems to be inside that call, and the while is not over.
    pub fn goes_on(&mut self, vm: &VirtualMachine) -> bool {
        self.rest.take_if(|rest| vm.current_recursion_depth() <= rest.depth);
        self.rest.as_ref().is_some_and(|rest| rest.start.elapsed() < rest.length)
    }
}
