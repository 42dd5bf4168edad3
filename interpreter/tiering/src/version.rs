//! One compiled version of a region: compiling it, entering it, and learning from how it left.

use std::time::{Duration, Instant};

use pyp_analyzer::ir::Storage;
use pyp_analyzer::kernel::{self, Verdict};
use pyp_analyzer::lanes;
use pyp_backends::{CompileError, Heap, Machine, Program};
use pyp_layout::Frame;
use pyp_lifter::{
    Author, Cause, Check, Doubt, Entry, Lessons, LiftError, Path, Profile, Region, Spot, Step, Type, Word,
};
use rustpython_vm::{AsObject, PyObject, PyObjectRef, VirtualMachine};

use crate::Dump;
use crate::fragile::{is_fragile, is_fragile_with};
use crate::hand_back::{HandBack, Unfinished};
use crate::host::{Server, Trouble};
use crate::numpy;
use crate::observe::{self, Keepsakes, Observer, View};
use crate::overlap::{self, Overlaps, Review};
use crate::paths::{Finder, Found};
use crate::records::{Register, Worth};
use crate::recursion::{Repetition, WORTH_AN_ATTEMPT};
use crate::report::Clues;
use crate::saving::{self, Labour};
use crate::session::{ClassInfo, Session};
use crate::streams::Stream;
use crate::take::{Hold, Taker, Words};
use crate::world::World;

/// After this many compilations, a result of unknown type is taken as a handle.
const PATIENCE: u32 = 8;
/// Code runs this many times as long as it took to enter before it makes way for the VM's collector.
const ENTRY_FACTOR: u32 = 20;
/// A loop of the standard library that takes longer to lift is a parser or the like, and would gain little.
const LIBRARY_EFFORT: Duration = Duration::from_millis(12);
/// A dump shows the same on every machine.
const DUMPED_VECTORS: lanes::Vectors = lanes::Vectors { lanes: 8, is_avx512: true };

/// What all regions of a runtime share.
pub struct Engine {
    pub world: World,
    pub lessons: Lessons,
    pub machine: Machine,
    pub heap: Heap,
    pub exact_powers: bool,
    pub fast_math: bool,
    pub stress: Option<u32>,
    pub dump: Dump,
    pub reports: bool,
    /// References to drop once other threads run again and the runtime is unlocked, since that may run finalisers.
    pub released: Vec<PyObjectRef>,
    pub repetition: Repetition,
    pub overlaps: Overlaps,
}

#[derive(Default)]
pub struct Version {
    pub profile: Profile,
    keepsakes: Keepsakes,
    /// Mutable containers are left in the VM, because copying them costs more than the work on them.
    pub in_place: bool,
    pub worth: Worth,
    /// Its types are taken from all elements, and not from a few.
    pub thorough: bool,
    /// The interpreter goes on while its machine code is made.
    pub is_unhurried: bool,
    /// So it is compiled again on this thread, where the failure is reported.
    failed_in_background: bool,
    pub compilations: u32,
    pub compiled: Option<Compiled>,
    /// Something has been learnt that its code does not know.
    pub outdated: bool,
    /// The seconds that its visits have saved, since it last changed what it takes in.
    pub balance: f64,
}

pub struct Compiled {
    pub region: Region,
    pub program: Program,
    pub verdicts: Vec<Verdict>,
    /// Only if a report is wanted.
    pub clues: Option<Clues>,
    pub entries: u64,
    strikes: Vec<u8>,
    /// A helper failed, and would fail again at each level of the call that the interpreter now makes.
    spoilt: bool,
    pub time: Duration,
    infos: Vec<ClassInfo>,
    fixed: Found,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Lift(#[from] LiftError),
    #[error(transparent)]
    Compile(#[from] CompileError),
    #[error("no loop can be reached without the interpreter")]
    NoLoop(Cause),
    #[error("the compiler panicked: {0}")]
    Panic(String),
}

impl Failure {
    pub fn is_a_bug(&self) -> bool {
        !matches!(
            self,
            Failure::NoLoop(_)
                | Failure::Lift(LiftError::TooLarge | LiftError::Identity)
                | Failure::Compile(CompileError::NoLlvm)
        )
    }
}

impl Compiled {
    pub fn verdict_of(&self, kernel: usize) -> &Verdict {
        self.verdicts.iter().find(|verdict| verdict.kernel == Ok(kernel)).expect("each kernel has a verdict")
    }
}

/// Why a version was not entered.
pub enum Misfit {
    /// The values are not those that it was compiled for.
    Values,
    /// They are, but for one that was taken as a constant.
    Constant(Path),
    /// No version should be entered now.
    Moment,
    /// Its machine code is still being made.
    Pending,
}

pub struct Visit {
    pub cause: Cause,
    /// It needed the interpreter inside a loop of the frame that was taken over.
    pub is_cut_short: bool,
    /// A recursive call was dropped halfway.
    pub dropped_call: bool,
    /// If it was long: whether kernels have had little part in its code's time.
    pub long: Option<bool>,
    /// The time in compiled code, and the time spent getting in and out.
    pub running: Duration,
    pub moving: Duration,
    /// The time spent on taking instances in and writing them back, which is part of neither.
    pub recording: Duration,
    /// About how many seconds more the interpreter would have taken than all that.
    pub saving: f64,
}

impl Version {
    pub fn compile(
        &mut self,
        spot: Spot,
        frame: Frame<'_>,
        engine: &mut Engine,
        vm: &VirtualMachine,
    ) -> Result<&mut Compiled, Failure> {
        self.compilations += 1;
        self.profile.impatient = self.compilations > PATIENCE;
        // Guessing reads attributes, which must not run a property.
        let limit = vm.recursion_limit.replace(vm.current_recursion_depth());
        let attempt = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.build(spot, frame, engine, vm)));
        vm.recursion_limit.set(limit);
        self.keepsakes.forget_examples();
        let message = |panic: Box<dyn std::any::Any + Send>| {
            panic
                .downcast_ref::<String>()
                .cloned()
                .or_else(|| panic.downcast_ref::<&str>().map(ToString::to_string))
                .unwrap_or_default()
        };
        (self.outdated, self.balance) = (false, self.balance.max(0.0));
        Ok(self.compiled.insert(attempt.unwrap_or_else(|panic| Err(Failure::Panic(message(panic))))?))
    }

    pub fn work_in_place(&mut self) {
        (self.in_place, self.profile.without_tables) = (true, true);
        self.use_records(false);
    }

    /// Returns whether its code took any in.
    pub fn leave_tables(&mut self) -> bool {
        let has_table = |region: &Region| region.classes.all().any(|class| !region.classes.get(class).front.is_empty());
        let may_take = !self.profile.without_tables && self.compiled.as_ref().is_some_and(|it| has_table(&it.region));
        if may_take {
            self.profile.forget_types();
            (self.profile.without_tables, self.outdated, self.balance) = (true, true, 0.0);
        }
        may_take
    }

    /// Leaves tables to the VM, or if it does already, lists too.
    pub fn copy_less(&mut self) {
        if !self.leave_tables() {
            self.work_in_place();
        }
    }

    pub fn use_records(&mut self, wanted: bool) {
        self.profile.forget_types();
        (self.profile.without_records, self.outdated, self.balance) = (!wanted || self.in_place, true, 0.0);
    }

    fn build(
        &mut self,
        spot: Spot,
        frame: Frame<'_>,
        engine: &mut Engine,
        vm: &VirtualMachine,
    ) -> Result<Compiled, Failure> {
        let code = engine.world.decoded(spot.code, vm);
        let is_start = spot.pc == code.start() && code.loop_at(spot.pc).is_none();
        self.profile.overlapping = if is_start { engine.overlaps.calls(spot.code) } else { Vec::new() };
        let whole_tuples = self.profile.whole_tuples;
        let observer = Observer {
            whole_tuples,
            world: &mut engine.world,
            keepsakes: &mut self.keepsakes,
            seen: Default::default(),
            in_place: self.in_place,
            without_tables: self.profile.without_tables,
            thorough: self.thorough,
            vm,
        };
        let mut view = View { observer, frame, found: Found::default() };
        let deadline = (code.author == Author::Library).then(|| Instant::now() + LIBRARY_EFFORT);
        let (depth, exact_powers) = (frame.depth() as u32, engine.exact_powers);
        let entry = Entry { spot, depth, exact_powers, summers: numpy::summers(), deadline };
        let lifted = pyp_lifter::lift(entry, &mut view, &mut self.profile, &engine.lessons);
        if self.profile.whole_tuples != whole_tuples || self.profile.is_void {
            self.profile.forget_types();
            return self.build(spot, frame, engine, vm);
        }
        let mut region = lifted?;
        if let Some(cause) = region.dead_end(spot) {
            return Err(Failure::NoLoop(cause));
        }
        view.at(&region.paths, Path(0));
        let deferral = |site| crate::host::deferral(site, &view.found, view.observer.world, vm);
        let deferrals: Vec<_> = region.hosts.iter().map(deferral).collect();
        let fixed = view.found.into_fixed(&region.paths);

        region.func.fast_math = engine.fast_math;
        let graph = engine.reports.then(|| region.func.clone());
        let start = Instant::now();
        let (kernels, verdicts) = kernel::find(&mut region.func, &deferrals).map_err(LiftError::from)?;
        if engine.dump.visits {
            let (micros, accesses) = (start.elapsed().as_micros(), kernels.iter().flat_map(|kernel| &kernel.accesses));
            let (count, bytes) = (accesses.clone().count(), accesses.map(kernel::Access::bytes).sum::<usize>());
            eprintln!("static stage: {micros} µs, {} kernels, {count} accesses, {bytes} bytes", kernels.len());
        }
        match is_start.then(|| engine.overlaps.review(spot.code, &code, &region, (&kernels, &verdicts))) {
            Some(Review::Again) => return self.build(spot, frame, engine, vm),
            Some(Review::Abandon) => {
                let doubt = Doubt::Unsupported("calls that cannot overlap");
                return Err(Failure::NoLoop(Cause { spot, doubt, in_prelude: false, restarts: None }));
            }
            _ => {}
        }
        let clues = graph
            .map(|graph| Clues::new(spot, graph, &region, (&kernels, &verdicts, &deferrals), &mut engine.world, vm));
        if engine.dump.ir {
            eprintln!("{}", region.func);
            region.helpers.iter().for_each(|helper| eprintln!("helper:\n{}", helper.body));
            kernels.iter().for_each(|kernel| eprintln!("kernel:\n{}", kernel.body));
            let loops = kernels.iter().map(lanes::Loops::independent).map(|loops| loops.rough().unwrap_or(loops));
            let widened = loops.filter_map(|loops| lanes::choose(&loops, lanes::Kind::Counted, DUMPED_VECTORS, false));
            widened.for_each(|(body, _)| eprintln!("with lanes:\n{body}"));
        }
        let is_unhurried = self.is_unhurried && !self.failed_in_background;
        let program = Program::compile(&region.func, kernels, is_unhurried, &mut engine.machine)?;
        let program = program.with_helpers(&region.helpers, &engine.machine)?;
        let infos = ClassInfo::all(&region.classes);
        Ok(Compiled {
            strikes: vec![0; region.hosts.len()],
            region,
            program,
            verdicts,
            clues,
            entries: 0,
            spoilt: false,
            time: Duration::ZERO,
            infos,
            fixed,
        })
    }

    /// Runs the region and hands the frame back. `before_running` is told how long getting in took.
    pub fn visit(
        &mut self,
        frame: Frame<'_>,
        engine: &mut Engine,
        alone: bool,
        before_running: impl FnOnce(Duration),
        vm: &VirtualMachine,
    ) -> Result<Visit, Misfit> {
        let start = Instant::now();
        let compiled = self.compiled.as_mut().filter(|compiled| !compiled.spoilt).ok_or(Misfit::Values)?;
        let Compiled { region, program, infos, fixed, strikes, .. } = compiled;
        let is_ready = program.is_ready();
        if is_ready.is_none() {
            (self.outdated, self.failed_in_background) = (true, true);
        }
        if is_ready != Some(true) {
            return Err(Misfit::Pending);
        }
        if vm.current_recursion_depth() + region.depth + 2 >= vm.recursion_limit.get() {
            return Err(Misfit::Moment);
        }
        // Frames may be inlined both above the first helper and below the last.
        let room = vm.recursion_limit.get().saturating_sub(vm.current_recursion_depth() + 2 * region.depth + 2);
        program.frames = if engine.repetition.goes_on(vm) { 0 } else { room as i64 };
        program.adapt(&region.func, &engine.machine);
        let (mut callee, mut is_rare, mut labour) = (None, false, Labour::default());
        let mut found = Found::default();
        found.extend(&region.paths, Some(fixed), &Finder { frame, pinned: &self.keepsakes.pinned, vm }, &engine.world);
        let watched = check(region, &found, &mut engine.world, self.in_place, vm)?;

        let mut session = Session::new(vm, &mut engine.world, region, infos, &found, &watched, engine.stress.is_some());
        session.records = Register::of(region, &found);
        let limit = vm.recursion_limit.replace(vm.current_recursion_depth());
        let outcome = inputs(region, &mut session, &mut engine.heap).map(|inputs| {
            compiled.entries += 1;
            engine.heap.settle();
            if let Some(seed) = engine.stress {
                // Each guard in turn, and then ever further, so that a long loop still ends.
                program.fuel = (f64::from(seed)
                    + compiled.entries as f64 * 1.03f64.powf(compiled.entries.saturating_sub(200) as f64))
                    as i64;
            }
            let references = region
                .inputs
                .iter()
                .flat_map(|(_, ty)| ty.words())
                .zip(&inputs)
                .filter(|(storage, _)| *storage == Storage::Ref);
            let assigns_stdout = region
                .overwritten
                .iter()
                .any(|&path| matches!(region.paths.step(path), Step::Item(_, name) if name.text == "stdout"));
            let recorded = |session: &Session<'_>| session.records.as_ref().map_or(Duration::ZERO, |it| it.time);
            let recorded_before = recorded(&session);
            let mut server = Server {
                session: &mut session,
                sites: &region.hosts,
                paths: &region.paths,
                inputs: references.map(|(_, &word)| word).collect(),
                printing_limit: alone.then_some(limit),
                assigns_stdout,
                printer: Default::default(),
                changing: None,
                twister: None,
                trouble: None,
                trusted: Vec::new(),
                field_limit: None,
                survey: Default::default(),
                strikes,
                attention: engine.machine.target.attention,
                collection_time: start + start.elapsed() * ENTRY_FACTOR,
                labour,
                judged_from: (!engine.machine.forced).then(Instant::now),
            };
            let entered = Instant::now();
            before_running(entered - start);
            let ended = crate::company::aside(&mut server, alone, vm, |host| {
                // SAFETY: the inputs were taken by the region's types, and the server takes results in the same way.
                unsafe { program.run(&inputs, &mut engine.heap, host, &mut engine.machine) }
            });
            server.finish_printing();
            let (running, trouble) = (entered.elapsed(), server.trouble);
            labour = server.labour;
            let running = running.saturating_sub(recorded(&session) - recorded_before);

            let exit = region.func.exits[ended.exit];
            let mut cause = region.causes[exit.cause as usize];
            let mut hoisted = exit.hoisted;
            let needs_sharing = ended.failure.is_some_and(|it| region.causes[it.cause as usize].doubt == Doubt::Shares);
            if ended.forced {
                (cause.doubt, hoisted) = (Doubt::Interrupted, false);
            } else if let Some(clues) = compiled.clues.as_mut().filter(|_| !needs_sharing) {
                clues.depart(ended.exit, region, session.world, vm);
            }
            callee = cause.restarts.filter(|_| !ended.forced);
            if let (Doubt::Call(code), Some(failure)) = (cause.doubt, ended.failure) {
                (callee, cause, hoisted) = (Some(code), region.causes[failure.cause as usize], failure.hoisted);
                is_rare = failure.is_rare;
            }
            let site = if let Doubt::Host(site) = cause.doubt { Some(&region.hosts[site as usize]) } else { None };
            let unexpected =
                if let Some(Trouble::Unexpected(result)) = &trouble { site.zip(Some(result)) } else { None };
            // What an outdated version lacks may be just what it has been taught since.
            let mut explained = self.outdated && cause.doubt == Doubt::Field;
            if unexpected.is_some() || cause.doubt == Doubt::Field {
                let twins = session.twins.iter().map(|(&address, twin)| (address, twin.class));
                let seen = twins.chain(session.arrays.classes()).collect();
                let mut observer = Observer {
                    whole_tuples: self.profile.whole_tuples,
                    world: session.world,
                    keepsakes: &mut self.keepsakes,
                    seen,
                    in_place: self.in_place,
                    without_tables: self.profile.without_tables,
                    thorough: true,
                    vm,
                };
                // An outdated profile may have forgotten the classes that the twins belong to.
                if let Some((site, result)) = unexpected {
                    self.outdated = self.outdated
                        || self
                            .profile
                            .widen_result(&site.origin, |ty, classes| observer.widen(result.as_deref(), ty, classes));
                } else if let Some(records) = session.records.as_ref().filter(|_| !self.outdated) {
                    explained = records.teach(&mut self.profile, &mut observer);
                    self.outdated = explained;
                }
                // An example outlives the program's own use of it, so one is kept only for a compilation that is due.
                if !self.outdated || unexpected.is_none_or(|(_, result)| result.as_deref().is_some_and(is_fragile)) {
                    self.keepsakes.forget_examples();
                }
            }
            let snapshot = &region.snapshots
                [region.func.states[exit.state.expect("a graph leaves with a state")].snapshot as usize];
            let word = |word: &Word| match *word {
                Word::Saved(index) => ended.words[index as usize],
                Word::Input(index) => inputs[index as usize],
                Word::Constant(bits) => bits,
            };
            let words: Words = snapshot.words.iter().map(word).collect();
            let unfinished = site.and_then(|site| Some(Unfinished { completion: site.completion?, trouble: trouble? }));
            HandBack {
                state: &snapshot.state,
                words: &words,
                paths: &region.paths,
                returning: cause.doubt == Doubt::Returned,
            }
            .run(&mut session, frame, unfinished);
            (cause, hoisted, running, snapshot, explained)
        });
        if outcome.is_some() || session.poison {
            session.write_back_all();
        }
        vm.recursion_limit.set(limit);
        let mut released = std::mem::take(&mut session.released);
        engine.heap.clear(|seq| released.push(session.release(seq)));
        engine.released.append(&mut released);
        session.world.spare_rings.extend(session.streams.drain(..).map(Stream::into_ring));
        let recording = session.recording;
        drop(session);
        engine.released.extend(found.into_objects());

        let (cause, hoisted, running, snapshot, explained) = outcome.ok_or(Misfit::Values)?;
        let (in_loop, rebuilding) = (snapshot.in_loop, saving::REBUILDING * (snapshot.state.frames.len() as u32 - 1));
        compiled.time += running;
        self.outdated |= !explained && self.profile.learn(cause, hoisted, &mut engine.lessons);
        if let Some(code) = callee {
            let Region { helpers, helper_codes, .. } = &compiled.region;
            let is_stretch = helpers.iter().zip(helper_codes).any(|(it, &other)| it.is_stretch && other == code);
            self.outdated = match cause.doubt {
                doubt if is_stretch && (!self.outdated || doubt == Doubt::Shares) => {
                    engine.overlaps.refuse(code);
                    true
                }
                _ if self.outdated => true,
                Doubt::Interrupted => {
                    engine.repetition.note_interruption(running, in_loop, vm);
                    false
                }
                Doubt::Impure => self.profile.note_lapse(code),
                // An error may show as a need for the host, so only a habit of that counts.
                doubt => {
                    engine.repetition.begin(running, vm);
                    let has_paid = is_rare || running >= WORTH_AN_ATTEMPT;
                    doubt != Doubt::Raises && !has_paid && self.profile.note_lapse(code)
                }
            };
            compiled.spoilt = self.outdated;
        }
        let moving = start.elapsed().saturating_sub(running + recording);
        let in_kernels = || compiled.program.kernels().map(|stats| stats.time).sum::<Duration>();
        let long = (running > overlap::LONG).then(|| in_kernels() < compiled.time / 4);
        let is_cut_short = in_loop && matches!(cause.doubt, Doubt::Unsupported(_) | Doubt::Host(_) | Doubt::Raises);
        // What a dropped call did is done again.
        let saving = match callee {
            Some(_) => -start.elapsed().as_secs_f64(),
            None => labour.saving(running, moving + recording + rebuilding, is_cut_short),
        };
        self.balance += if callee.is_some() && running >= WORTH_AN_ATTEMPT { 0.0 } else { saving };
        Ok(Visit { cause, is_cut_short, long, dropped_call: callee.is_some(), running, moving, recording, saving })
    }
}

/// Checks what the region assumed. Gives the addresses of the objects that it watches.
fn check(
    region: &Region,
    found: &Found,
    world: &mut World,
    in_place: bool,
    vm: &VirtualMachine,
) -> Result<Vec<usize>, Misfit> {
    let address = |path| found.get(path).map_or(0, PyObject::get_id);
    let mut changed = None;
    for &(path, check) in &region.checks {
        let holds = match check {
            Check::Looks(look) => world.look(found.get(path), in_place, vm) == look,
            Check::Same(other) => address(path) == address(other),
            Check::Other(other) => address(path) != address(other),
            Check::Fact(fact, holds) => crate::facts::holds(found.get(path), fact, found, vm) == holds,
            Check::Bound => found.get(path).is_some(),
            Check::Ignored(faults) => pyp_numpy::ignored_faults(vm) == faults,
            Check::Silenced(warning) => numpy::warnings::is_silenced(warning, found.get(path), vm),
            Check::Bits(bits) => {
                changed = changed
                    .or((found.get(path).and_then(|object| observe::bits(object, vm)) != Some(bits)).then_some(path));
                true
            }
        };
        if !holds {
            return Err(Misfit::Values);
        }
    }
    let watched: Vec<_> = region.watched.iter().map(|&path| address(path)).collect();
    if (1..watched.len()).any(|index| watched[..index].contains(&watched[index])) {
        return Err(Misfit::Values);
    }
    let paths_to = |part: &PyObject| found.objects().filter(|object| object.is(part)).count();
    // A file that is only read may be closed a little late.
    let is_fragile = |object: &PyObject| {
        !watched.contains(&object.get_id())
            && is_fragile_with(object, paths_to)
            && !crate::host::is_plain_source(object, vm)
    };
    if region.overwritten.iter().filter_map(|&path| found.get(path)).any(is_fragile) {
        return Err(Misfit::Moment);
    }
    changed.map_or(Ok(watched), |path| Err(Misfit::Constant(path)))
}

fn inputs(region: &Region, session: &mut Session<'_>, heap: &mut Heap) -> Option<Words> {
    let (found, mut words) = (session.found, Words::new());
    let mut taker = Taker { session, heap, depth: 0 };
    for (path, ty) in &region.inputs {
        match (region.paths.step(*path), ty) {
            (Step::Ring(_), &Type::Seq(_, class)) => {
                let layout = taker.session.info(class).layout;
                words.push(taker.session.open_stream(found.get(*path)?, layout, taker.heap)?);
            }
            _ => taker.take(found.get(*path), ty, Hold::Shared, &mut words)?,
        }
    }
    taker.fill_records();
    Some(words)
}
