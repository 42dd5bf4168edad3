//! Drives the abstract interpretation: passes over the bytecode until the types of all loops have settled.
//!
//! A pass builds the whole graph. When a back edge brings a type that its loop's header did not expect, or a store
//! widens a class, the pass goes on to find more of the same, and its graph is then thrown away.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Instant;

use pyp_analyzer::ir::{self, Block, Emit, Func};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::code::{Code, CodeId, Instr, Name};
use crate::inputs::Inputs;
use crate::linear::{Linear, LinearHints};
use crate::live::{Live, Path, Step};
use crate::merge::{Arrival, Header, Order};
use crate::numpy::Summers;
use crate::profile::{Cause, Doubt, Lessons, Origin, Profile, Spot};
use crate::records::Member;
use crate::recursion::{Recursion, RecursionHints};
use crate::region::{HostSite, Region, SourceLoop};
use crate::state::{Frame, Link, Shape, Slot, State};
use crate::trail::Trail;
use crate::types::Type;
use crate::value::Val;

/// Past this many values, the region ends with its entry's loops. Past the next, it is tried again with less in it.
const ENOUGH: usize = 4_000;
const TOO_LARGE: usize = 20_000;
/// A state can grow without end, and with no code to show for it, as when a loop wraps an iterator in another.
const LARGEST_SHAPE: usize = 1_000;
const MOST_PASSES: u32 = 80;

/// Where a frame is taken over.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub spot: Spot,
    /// The depth of its stack.
    pub depth: u32,
    /// See `pyp_backends::has_exact_powers`.
    pub exact_powers: bool,
    pub summers: Summers,
    /// A region that has not been lifted by then is too large.
    pub deadline: Option<Instant>,
}

#[derive(Debug, thiserror::Error)]
pub enum LiftError {
    #[error("it is too large to compile")]
    TooLarge,
    #[error("it asks whether numbers or new tuples are one object")]
    Identity,
    #[error("its types must be worked out afresh")]
    Void,
    #[error("the compiler built broken IR: {0}")]
    Broken(#[from] ir::Broken),
}

/// Lifts and optimises the region that starts at `entry`.
pub fn lift(entry: Entry, live: &mut dyn Live, profile: &mut Profile, lessons: &Lessons) -> Result<Region, LiftError> {
    let mut observed = FxHashSet::default();
    for reach in [Reach::Onward, Reach::Loop, Reach::Frame] {
        let mut hints = Hints::default();
        for _ in 0..MOST_PASSES {
            profile.classes.changed = false;
            let mut lifter = Lifter::new(entry, reach, live, profile, lessons, &mut hints, &mut observed);
            lifter.run();
            let tests_identity = lifter.codes.values().any(|code| code.tests_identity);
            if tests_identity && !std::mem::replace(&mut lifter.profile.whole_tuples, true) || lifter.profile.is_void {
                return Err(LiftError::Void);
            }
            if lifter.needs_objects && reach != Reach::Onward {
                return Err(LiftError::Identity);
            }
            if lifter.too_large || lifter.needs_objects {
                break;
            }
            if !lifter.stale && !lifter.profile.classes.changed {
                return lifter.finish();
            }
        }
    }
    Err(LiftError::TooLarge)
}

/// How much a region takes in.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    /// All that follows the entry, so that what was adopted stays native.
    Onward,
    /// The innermost loop around the entry.
    Loop,
    /// That loop, with no calls inlined.
    Frame,
}

/// What earlier passes found.
#[derive(Default)]
pub(crate) struct Hints {
    /// For each loop's header, the slots that change in it and their types.
    pub loops: FxHashMap<Shape, FxHashMap<Slot, Type>>,
    /// Paths that are read, so that a variable that may hold one gets its words and not just a tag.
    pub eager: FxHashSet<Path>,
    /// Iterators and generators to adopt at the entry.
    pub adopted: Vec<Path>,
    /// The appends of comprehensions that need their lists.
    pub untallied: FxHashSet<Spot>,
    /// Attributes that are set or got by the host or in records, which therefore cannot also be kept as variables.
    pub host_stores: FxHashSet<Name>,
    pub host_loads: FxHashSet<Name>,
    pub kept_stores: FxHashSet<Name>,
    /// Attributes that are assigned on the classes that have them, and those that are read from anything else.
    pub class_stores: FxHashSet<Name>,
    pub other_loads: FxHashSet<Name>,
    /// What records hold or vouch for, in the order of their bits.
    pub members: Vec<Member>,
    /// In this pass, an attribute may have stopped being a variable.
    pub attribute_released: bool,
    /// The instructions whose exceptions are left to the interpreter.
    pub uncaught: FxHashSet<Spot>,
    /// Those that would drop a generator that cleans up.
    pub unanchoring: FxHashSet<Spot>,
    /// The classes of the dicts and sets that helpers add keys to.
    pub grown_in_helpers: Vec<ir::Class>,
    pub recursion: RecursionHints,
    pub linear: LinearHints,
}

/// Why an instruction did not complete.
pub(crate) enum Stop {
    /// Run it again for each type that this operand may have.
    Split(Val),
    /// Leave it to the interpreter.
    HandBack(Doubt),
    /// Control has gone elsewhere, or cannot get here.
    Ended,
}

pub(crate) type Flow<T = ()> = Result<T, Stop>;

pub(crate) fn unsupported<T>(what: &'static str) -> Flow<T> {
    Err(Stop::HandBack(Doubt::Unsupported(what)))
}

pub(crate) fn raises<T>() -> Flow<T> {
    Err(Stop::HandBack(Doubt::Raises))
}

pub(crate) struct Lifter<'a> {
    pub entry: Entry,
    pub reach: Reach,
    pub live: &'a mut dyn Live,
    pub profile: &'a mut Profile,
    pub lessons: &'a Lessons,
    pub hints: &'a mut Hints,
    /// The paths whose types have been taken from their live values in this compilation.
    pub observed: &'a mut FxHashSet<Path>,
    /// This pass relied on something that has since changed.
    pub stale: bool,
    too_large: bool,
    /// A loop tests the identity of unboxed values. Handing back would not help, since that makes new objects.
    pub needs_objects: bool,

    pub func: Func,
    pub block: Block,
    /// An instruction only reads the state until it can no longer stop, so it can always be left to the interpreter.
    pub state: State,
    /// A state with no side effect since. Guards go back to it, and the interpreter repeats what came after.
    pub checkpoint: Option<ir::State>,
    /// Use no fast form for this instruction.
    pub generic: bool,
    /// Other ways through this instruction that are yet to be followed, and whether each is generic.
    pub forks: Vec<(Arrival, bool)>,
    pub forked: bool,
    pub waiting: BTreeMap<Order, Vec<Arrival>>,
    pub headers: FxHashMap<Shape, Header>,

    /// The instruction that is being followed.
    pub following: Spot,
    /// The places on the entry's stack that hold generators which clean up.
    pub anchors: Vec<(usize, Path)>,
    pub inputs: Inputs,
    pub snapshots: Vec<State>,
    pub causes: Vec<Cause>,
    pub hosts: Vec<HostSite>,
    /// The instructions followed since the last of those.
    pub unhosted: u32,
    pub loops: Vec<SourceLoop>,
    pub depth: usize,
    pub recursion: Recursion,
    pub linear: Linear,
    pub trail: Trail,
    codes: FxHashMap<CodeId, Rc<Code>>,
}

impl Emit for Lifter<'_> {
    fn func(&mut self) -> &mut Func {
        &mut self.func
    }

    fn block(&mut self) -> &mut Block {
        &mut self.block
    }
}

impl<'a> Lifter<'a> {
    fn new(
        entry: Entry,
        reach: Reach,
        live: &'a mut dyn Live,
        profile: &'a mut Profile,
        lessons: &'a Lessons,
        hints: &'a mut Hints,
        observed: &'a mut FxHashSet<Path>,
    ) -> Self {
        let state = State { frames: Vec::new(), objects: Vec::new(), places: BTreeMap::new(), adopted: Vec::new() };
        let (forks, waiting, headers, inputs, snapshots, causes, hosts, loops, codes) = Default::default();
        Self {
            entry,
            reach,
            live,
            profile,
            lessons,
            hints,
            observed,
            stale: false,
            func: Func::new(),
            block: Func::ENTRY,
            state,
            checkpoint: None,
            generic: false,
            forks,
            forked: false,
            waiting,
            headers,
            following: entry.spot,
            anchors: Vec::new(),
            inputs,
            snapshots,
            causes,
            hosts,
            unhosted: 0,
            loops,
            depth: 0,
            recursion: Recursion::default(),
            linear: Linear::default(),
            trail: Trail::default(),
            too_large: false,
            needs_objects: false,
            codes,
        }
    }

    fn run(&mut self) {
        self.enter();
        match self.invoke_root() {
            Err(Stop::HandBack(doubt)) => self.hand_back(doubt),
            Err(_) => {}
            Ok(()) => self.arrive(false),
        }
        if self.waiting.is_empty() {
            self.start_helper();
        }
        while let Some(((position, shape), arrivals)) = self.waiting.pop_first() {
            self.too_large = shape.len() > LARGEST_SHAPE || self.entry.deadline.is_some_and(|it| Instant::now() > it);
            if !self.too_large
                && let Some(arrivals) = self.agree_on_instances(&position, arrivals)
                && self.merge(shape, arrivals).is_ok()
            {
                while self.instruction() {}
            }
            self.too_large |= self.func.values.len().max(self.headers.len()) > TOO_LARGE;
            if self.too_large {
                return;
            }
            if self.waiting.is_empty() {
                self.start_helper();
            }
        }
        self.end_trail();
        self.drop_stale_hints();
        self.review_levels();
        self.review_helpers();
    }

    fn enter(&mut self) {
        let Entry { spot, depth, .. } = self.entry;
        let code = self.code(spot.code);
        let locals = (0..code.locals as u32).map(|index| Val::Entry(self.path(Step::Local(index)))).collect();
        let stack: Vec<_> = (0..depth).map(|index| self.path(Step::Stack(index))).collect();
        let globals = self.root_globals();
        let peeling = code.loops_around(spot.pc).count();
        let values = stack.iter().map(|&path| Val::Entry(path)).collect();
        let frame = Frame::new(spot.code, Val::None, globals, locals, Link::Root);
        self.state.frames.push(Frame { pc: spot.pc, stack: values, peeling, ..frame });
        for (index, &path) in stack.iter().enumerate() {
            match self.adopt(path) {
                Some(adopted) => self.state.top_mut().stack[index] = adopted,
                None => self.inputs.overwrite(path),
            }
        }
        self.adopt_tally(&stack);
        for path in self.hints.adopted.clone() {
            self.adopt(path);
        }
    }

    pub(crate) fn root_globals(&mut self) -> Path {
        let globals = self.path(Step::Globals);
        self.canonical(globals)
    }

    /// Follows one instruction in every way that it can go. Returns whether to go straight on with the next.
    fn instruction(&mut self) -> bool {
        let Some(instr) = self.current_code().at(self.state.top().pc) else {
            self.hand_back(Doubt::Unsupported("an instruction that does not decode"));
            return false;
        };
        (self.generic, self.forked, self.unhosted) = (false, false, self.unhosted + 1);
        self.mark_instruction();
        loop {
            match if self.is_past_the_end() {
                unsupported("the code after the loop")
            } else {
                self.keep_anchors().and_then(|()| self.follow_stretch()).and_then(|()| self.execute(instr))
            } {
                Ok(()) => {
                    self.state.top_mut().pc = instr.next;
                    self.review_anchors();
                    if !self.forked && !self.current_code().at(instr.next).is_some_and(|next| next.is_target) {
                        return true;
                    }
                    self.arrive(false);
                }
                Err(Stop::Split(val)) => self.split(&val),
                Err(Stop::HandBack(doubt)) => self.hand_back(doubt),
                Err(Stop::Ended) => {}
            }
            let Some((fork, generic)) = self.forks.pop() else { return false };
            self.resume(fork);
            self.generic = generic;
        }
    }

    /// Has the current instruction start again, on operands that have been changed.
    pub(crate) fn again<T>(&mut self) -> Flow<T> {
        self.forks.push((self.here(), self.generic));
        Err(Stop::Ended)
    }

    fn is_past_the_end(&mut self) -> bool {
        if self.reach == Reach::Onward && self.func.values.len() < ENOUGH && !self.is_confined() {
            return false;
        }
        let (code, pc) = (self.code(self.entry.spot.code), self.state.frames[0].place());
        let mut around = code.loops_around(self.entry.spot.pc);
        match if self.reach == Reach::Onward { around.next() } else { around.last() } {
            Some(range) => !range.contains(&pc) && self.state.frames.len() == 1,
            None => self.state.frames.len() == 1 && code.loops_around(pc).next().is_none(),
        }
    }

    fn is_confined(&mut self) -> bool {
        self.profile.confined && self.code(self.entry.spot.code).loops_around(self.entry.spot.pc).next().is_some()
    }

    pub(crate) fn code(&mut self, id: CodeId) -> Rc<Code> {
        Rc::clone(self.codes.entry(id).or_insert_with(|| self.live.code(id)))
    }

    pub(crate) fn current_code(&mut self) -> Rc<Code> {
        self.code(self.state.top().code)
    }

    pub(crate) fn current(&mut self) -> Instr {
        self.current_code().at(self.state.top().pc).expect("only decoded instructions are followed")
    }

    pub(crate) fn origin(&self, number: u32) -> Origin {
        (self.state.frames.iter().map(Frame::spot).collect(), number)
    }

    /// The operand this far from the top of the stack, as it is there.
    pub(crate) fn peek(&self, depth: usize) -> Val {
        let stack = &self.state.top().stack;
        stack[stack.len() - 1 - depth].clone()
    }

    /// The top `count` operands, deepest first.
    pub(crate) fn peek_many(&self, count: usize) -> Vec<Val> {
        let stack = &self.state.top().stack;
        stack[stack.len() - count..].to_vec()
    }

    /// The operand this far from the top, with one type.
    pub(crate) fn operand(&mut self, depth: usize) -> Flow<Val> {
        self.narrow(&self.peek(depth))
    }

    /// Completes an instruction: pops `count` operands and pushes the results.
    pub(crate) fn replace(&mut self, count: usize, results: impl IntoIterator<Item = Val>) -> Flow {
        let stack = &mut self.state.top_mut().stack;
        stack.truncate(stack.len() - count);
        stack.extend(results);
        Ok(())
    }
}
