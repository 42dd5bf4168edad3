//! Recursive calls, which cannot be inlined. The callee is lifted once for each set of argument types, as a helper.
//!
//! A helper is lifted after the region and into the same graph, from a state of its own: the callee's frame, over one
//! that only holds the closures and cells that were passed. Its result's type settles over the passes, like a loop's.
//! Globals and cells that it assigns are passed in and given back, like arguments and results, so a failure leaves them
//! alone. [`pyp_analyzer::helpers`] sees to its other effects.

mod review;
mod stretch;

use pyp_analyzer::helpers::Draft;
use pyp_analyzer::ir::{Binary, Callee, Class, Emit, End, Op, Storage, Ty, Value};
use pyp_analyzer::skeleton::Skeleton;
pub use review::Obstruction;
use rustc_hash::FxHashSet;
use rustpython_compiler_core::bytecode::{CodeFlags, Opcode};

use crate::code::{Author, Code, CodeId};
use crate::lifter::{Flow, Lifter, Stop, unsupported};
use crate::live::{Look, Path, Step};
use crate::profile::Doubt;
use crate::state::{Frame, Link, Object, Shape, Slot, State};
use crate::types::Type;
use crate::value::{ObjectId, Val};

/// Arguments may grow without end, as when each call wraps one in a tuple.
const MOST_HELPERS: usize = 12;
/// A helper of at most this many instructions, and with no loop, inlines one level of itself.
const SMALL: usize = 50;
/// How often one wrapper is inlined into itself.
const MOST_WRAPPERS: usize = 3;
const NEEDS_HOST: Doubt = Doubt::Unsupported("recursion that has effects or needs the interpreter's objects");

/// What earlier passes found.
#[derive(Default)]
pub(crate) struct RecursionHints {
    known: Vec<Known>,
    /// Variables that the region assigns and a helper reads. They are passed like arguments.
    passed: Vec<Path>,
    /// Those that each function assigns.
    assigned: Vec<(CodeId, Path)>,
    /// Functions that loop or allocate, which gain nothing from inlining themselves.
    heavy: Vec<CodeId>,
    /// The frame that is taken over is itself run as a helper, so that its calls may overlap.
    invokes_root: bool,
}

/// A variable whose last value a helper gives back.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Output {
    Place(Path),
    Cell(ObjectId),
    /// These two are the root frame's, for a [`stretch`].
    Local(usize),
    Stack(usize),
}

struct Known {
    code: CodeId,
    shape: Shape,
    arguments: Vec<(Slot, Type)>,
    result: Type,
    outputs: Vec<(Output, Type)>,
    /// Only its base cases could succeed.
    useless: bool,
    is_stretch: bool,
}

/// The helpers of one pass.
#[derive(Default)]
pub(crate) struct Recursion {
    /// Each as its index among those known, and the state at a call.
    wanted: Vec<(usize, State)>,
    /// Those that have been started. The last is being lifted.
    pub drafts: Vec<Draft>,
    read: FxHashSet<Path>,
    /// The classes of the tables that the region is going through when it invokes one.
    pub walked: Vec<Class>,
    pub skeletons: Vec<(CodeId, Skeleton)>,
}

impl Lifter<'_> {
    pub(crate) fn is_in_helper(&self) -> bool {
        !self.recursion.drafts.is_empty()
    }

    /// For the report.
    pub(crate) fn note_skeleton(&mut self, code: CodeId, skeleton: Skeleton) {
        if !self.recursion.skeletons.contains(&(code, skeleton)) {
            self.recursion.skeletons.push((code, skeleton));
        }
    }

    /// Whether a call of this code is one for a helper. Mostly, the first level of a recursion is inlined.
    pub(crate) fn recurs(&mut self, id: CodeId, code: &Code) -> bool {
        if code.author == Author::User && self.overlaps() {
            return true;
        }
        let frames = &self.state.frames;
        // A generator that recurs by way of a plain function, as in `sum(f(x) for x in xs)`, leaves the call to that.
        let mut since = frames.iter().rev().take_while(|frame| frame.code != id);
        let is_plain =
            |frame: &Frame| matches!(frame.link, Link::Call(_)) && self.live.code(frame.code).author != Author::Prelude;
        if code.is_generator() && since.any(is_plain) {
            return false;
        }
        // A decorator's wrapper is met again in other wrappers, and between the calls of the function that recurs.
        let is_wrapper =
            code.flags.contains(CodeFlags::VARARGS) && code.instrs().any(|it| it.op == Opcode::CallFunctionEx);
        if is_wrapper && frames.iter().filter(|frame| frame.code == id).count() < MOST_WRAPPERS {
            return false;
        }
        if code.author != Author::Prelude && frames.iter().any(|frame| frame.code == id) {
            return !(self.is_in_helper()
                && frames.len() == 2
                && !self.hints.recursion.heavy.contains(&id)
                && code.loops.is_empty()
                && code.instrs().count() <= SMALL);
        }
        // That level may change the list that the next returns, and only a helper can tell that it is a new one.
        let is_list = |ty: &Type| matches!(ty, Type::Seq(kind, _) if kind.is_mutable());
        let gives_list = |known: &Known| known.code == id && !known.useless && known.result.any(&is_list);
        self.hints.recursion.known.iter().any(gives_list)
            && !self.profile.refuses(id)
            && !self.is_in_helper()
            && self.is_in_loop()
    }

    /// Gives what `frame` would return.
    pub(crate) fn invoke(&mut self, frame: Frame) -> Flow<Val> {
        let code = frame.code;
        if !self.is_in_helper() {
            self.protect_walks()?;
        }
        let (mut start, cells) = self.start_of(frame)?;
        let (shape, mut values) = (start.canonicalise(), Vec::new());
        start.visit(&mut |slot, val| values.extend((!val.holds_virtual()).then(|| (slot, val.clone()))));
        let (mut arguments, mut words) = (Vec::new(), vec![self.frames_left()]);
        for (slot, val) in values {
            let (val, ty) = self.passable(&val)?;
            words.extend(self.coerce(&val, &ty)?);
            arguments.push((slot, ty));
        }
        let (helper, known) = self.find_helper(shape, arguments, start)?;
        let Known { result, outputs, .. } = &self.hints.recursion.known[known];
        let (result, outputs, storages) = (result.clone(), outputs.clone(), self.hints.recursion.known[known].words());
        if outputs.iter().any(|(output, _)| matches!(*output, Output::Cell(id) if cells[id].is_none())) {
            return unsupported("recursion that replaces a closure");
        }
        let callee = Callee { helper, results: storages.len() as u16, speculative: false, shares: false };
        let status = self.emit(Op::Invoke(callee), &words, Ty::Int);
        let returned: Vec<_> =
            storages.iter().zip(0..).map(|(it, word)| self.emit(Op::Returned(word), &[status], it.ty())).collect();
        if !self.is_in_helper() {
            let done = self.with_int(Binary::Eq, status, 0);
            self.require(done, Doubt::Call(code));
            // It would be harmless to repeat the call, but it may have been long.
            self.checkpoint = None;
        }
        let words = &mut returned.into_iter();
        let result = Val::assemble(&result, &self.profile.classes, words);
        for (output, ty) in outputs {
            match (output, Val::assemble(&ty, &self.profile.classes, words)) {
                (Output::Place(path), val) => self.write_place(path, val),
                (Output::Cell(id), val) => {
                    let id = cells[id].expect("checked above");
                    self.note_assignment(Output::Cell(id));
                    self.state.objects[id] = Object::Cell(val);
                }
                (Output::Local(index), val) => self.state.top_mut().locals[index] = val,
                (Output::Stack(index), val) => drop(self.state.top_mut().stack.splice(index.., [val])),
            }
        }
        Ok(result)
    }

    /// At the entry. Leaves the frame about to return what a helper gives for it, if that has been found worth while.
    pub(crate) fn invoke_root(&mut self) -> Flow {
        let (hints, root) = (&self.hints.recursion, self.state.top().clone());
        let is_refused = self.profile.refuses(root.code) || hints.known.iter().any(|known| known.useless);
        let Some(end) = self.root_return().filter(|_| self.hints.recursion.invokes_root && !is_refused) else {
            return Ok(());
        };
        self.mark_instruction();
        self.depth = 1;
        let result = self.invoke(Frame { link: Link::Call(0), ..root })?;
        self.state.top_mut().pc = end;
        self.replace(0, [result])
    }

    /// If the entry is the start of a function: one of its returns that lies in no loop.
    fn root_return(&mut self) -> Option<u32> {
        let (pc, code) = (self.entry.spot.pc, self.code(self.entry.spot.code));
        let returns = code.instrs().filter(|instr| instr.op == Opcode::ReturnValue).map(|instr| instr.at);
        let end = returns.filter(|&end| code.loops_around(end).next().is_none()).last();
        end.filter(|_| pc == code.start() && code.loop_at(pc).is_none() && self.entry.depth == 0)
    }

    /// The state in which a helper would start, with the caller's values still in it. Also the caller's number for each
    /// of its objects that is a plain cell.
    fn start_of(&mut self, frame: Frame) -> Flow<(State, Vec<Option<ObjectId>>)> {
        let hints = &self.hints.recursion;
        let is_passed = |&(path, val): &(&Path, &Val)| hints.passed.contains(path) && *val != Val::Entry(*path);
        let assigned = hints.assigned.iter().filter(|(code, _)| *code == frame.code);
        let assigned =
            assigned.map(|&(_, path)| (path, self.state.places.get(&path).cloned().unwrap_or(Val::Entry(path))));
        let places = self
            .state
            .places
            .iter()
            .filter(is_passed)
            .map(|(&path, val)| (path, val.clone()))
            .chain(assigned)
            .collect();
        let stack = Vec::from_iter(self.levels_for_helper());
        let base = Frame { function: Val::None, locals: Vec::new(), stack, link: Link::Root, ..frame.clone() };
        let objects = self.state.objects.clone();
        let mut start = State { frames: vec![base, frame], objects, places, adopted: Vec::new() };
        let cells = plain_cells(start.clone());
        start.canonicalise();
        if !start
            .objects
            .iter()
            .all(|it| matches!(it, Object::Cell(_) | Object::Function { .. } | Object::Bound { .. }))
        {
            return unsupported("recursion that passes on an iterator");
        }
        // Held there, they keep the first numbers.
        start.frames[0].locals = (0..start.objects.len()).map(Val::Virtual).collect();
        Ok((start, cells))
    }

    /// An argument or a result, and its type. A function or an instance that is known at the entry stays known.
    fn passable(&mut self, val: &Val) -> Flow<(Val, Type)> {
        let resolved = self.escaped(val).map(|val| self.resolve(&val))?;
        match self.settle(&resolved)? {
            val if val.holds_virtual() => unsupported("recursion that passes on an iterator or returns a closure"),
            Val::Entry(path) if self.is_linked_instance(path) => {
                let handle = self.unbox(path);
                Ok((handle.clone(), self.type_of(&handle)))
            }
            Val::Entry(path) => Ok((Val::Entry(path), Type::Entry(path))),
            val => Ok((val.clone(), self.type_of(&val))),
        }
    }

    /// Such as `node.left`, which is passed as a handle, since each node would otherwise need a helper.
    fn is_linked_instance(&mut self, path: Path) -> bool {
        let paths = &self.profile.paths;
        let Step::Item(dict, _) = paths.step(path) else { return false };
        matches!(paths.step(dict), Step::Dict(_)) && self.glance(path) == Look::Other
    }

    /// For the callee of a call that is made here. A graph learns it from the runtime.
    fn frames_left(&mut self) -> Value {
        if !self.is_in_helper() {
            return self.int(0);
        }
        let own = self.func.floating(Op::Argument(0), Ty::Int);
        let (own, used) = (self.with_int(Binary::Sub, own, self.state.frames.len() as i64 - 1), self.levels_used());
        self.sub(own, used)
    }

    /// Gives its number in this pass, and its index among those known.
    fn find_helper(&mut self, shape: Shape, arguments: Vec<(Slot, Type)>, start: State) -> Flow<(u16, usize)> {
        let is_stretch = start.top().pc > self.code(start.top().code).start();
        let (all, wanted) = (&mut self.hints.recursion.known, &mut self.recursion.wanted);
        let known = all.iter().position(|it| it.shape == shape && it.arguments == arguments).unwrap_or_else(|| {
            all.push(Known {
                code: start.top().code,
                shape,
                arguments,
                result: Type::Never,
                outputs: Vec::new(),
                useless: false,
                is_stretch,
            });
            all.len() - 1
        });
        let number = wanted.iter().position(|(other, _)| *other == known).unwrap_or(wanted.len());
        if all[known].useless {
            return Err(Stop::HandBack(NEEDS_HOST));
        }
        if number == MOST_HELPERS {
            return unsupported("recursion with so many types");
        }
        if number == wanted.len() {
            wanted.push((known, start));
        }
        let Known { result, outputs, .. } = &all[known];
        let is_unseen = outputs.iter().map(|(_, ty)| ty).chain([result]).any(|ty| *ty == Type::Never);
        if is_unseen { Err(Stop::HandBack(NEEDS_HOST)) } else { Ok((number as u16, known)) }
    }

    /// Goes to the start of the next helper that is wanted, if there is one.
    pub(crate) fn start_helper(&mut self) {
        let Some((known, mut start)) = self.recursion.wanted.get(self.recursion.drafts.len()).cloned() else {
            return;
        };
        let helper @ Known { arguments: slots, .. } = &self.hints.recursion.known[known];
        let (mut arguments, results) = (vec![Ty::Int], helper.words().iter().map(|it| it.ty()).collect());
        start.visit(&mut |slot, val| {
            if let Some((_, ty)) = slots.iter().find(|(other, _)| *other == slot) {
                let mut words = ty.words().into_iter().map(|storage| {
                    arguments.push(storage.ty());
                    self.func.floating(Op::Argument(arguments.len() as u32 - 1), storage.ty())
                });
                *val = Val::assemble(ty, &self.profile.classes, &mut words);
            }
        });
        // This keeps its states apart from those of the same code with other types.
        start.frames[0].peeling = known;
        (self.state, self.block, self.checkpoint) = (start, self.func.new_block(), None);
        let [needs_host, needs_sharing, impure, interrupted] =
            [NEEDS_HOST, Doubt::Shares, Doubt::Impure, Doubt::Interrupted].map(|it| self.exit(it));
        let (entry, shares) = (self.block, self.learned_nearby(Doubt::Shares));
        let is_stretch = self.hints.recursion.known[known].is_stretch;
        let impure = (!self.may_have_stretch()).then_some(impure);
        let draft = Draft { entry, arguments, results, shares, is_stretch, needs_host, needs_sharing, impure };
        self.recursion.drafts.push(draft);

        let (none, left) = (self.int(0), self.func.floating(Op::Argument(0), Ty::Int));
        let has_room = self.lt(none, left);
        self.require(has_room, Doubt::Raises);
        self.emit(Op::Poll(interrupted), &[], Ty::Unit);
        self.arrive(false);
    }

    pub(crate) fn return_from_helper(&mut self) -> Flow {
        let (known, mut words) = (self.current_helper(), Vec::new());
        for index in 0..=self.hints.recursion.known[known].outputs.len() {
            let val = match index.checked_sub(1).map(|index| self.hints.recursion.known[known].outputs[index].0) {
                None => self.peek(0),
                Some(Output::Place(path)) => self.read_place(path),
                Some(Output::Cell(id)) if let Object::Cell(val) = &self.state.objects[id] => val.clone(),
                Some(Output::Local(index)) => self.state.top().locals[index].clone(),
                Some(Output::Stack(index)) => self.state.top().stack[index].clone(),
                Some(Output::Cell(_)) => unreachable!("a helper's cells keep their numbers"),
            };
            let (val, own) = self.passable(&val)?;
            let Known { result, outputs, .. } = &mut self.hints.recursion.known[known];
            let ty = index.checked_sub(1).map_or(result, |index| &mut outputs[index].1);
            let wide = self.profile.classes.join(ty, &own);
            self.stale |= std::mem::replace(ty, wide.clone()) != wide;
            words.extend(self.coerce(&val, &wide)?);
        }
        self.end(End::Return(words));
        Err(Stop::Ended)
    }

    /// Its index among those known.
    fn current_helper(&self) -> usize {
        self.recursion.wanted[self.recursion.drafts.len() - 1].0
    }

    pub(crate) fn note_read(&mut self, place: Path) {
        if self.is_in_helper() {
            self.recursion.read.insert(place);
        }
    }

    /// Before an assignment. If others could see it, the helper that makes it gives the variable back.
    pub(crate) fn note_assignment(&mut self, output: Output) {
        if !self.is_in_helper() || matches!(output, Output::Cell(id) if id >= self.state.frames[0].locals.len()) {
            return;
        }
        let (index, hints) = (self.current_helper(), &mut self.hints.recursion);
        let known = &mut hints.known[index];
        if known.outputs.iter().all(|(other, _)| *other != output) {
            known.outputs.push((output, Type::Never));
            hints.assigned.extend(if let Output::Place(path) = output { Some((known.code, path)) } else { None });
            self.stale = true;
        }
    }
}

impl Known {
    fn words(&self) -> Vec<Storage> {
        [&self.result].into_iter().chain(self.outputs.iter().map(|(_, ty)| ty)).flat_map(Type::words).collect()
    }
}

/// For each object of the state once it is canonical: its present number, if it is a cell that holds no virtual value.
fn plain_cells(mut state: State) -> Vec<Option<ObjectId>> {
    for (id, object) in state.objects.iter_mut().enumerate() {
        if matches!(object, Object::Cell(val) if !val.holds_virtual()) {
            *object = Object::Cell(Val::Int(Value::from_u32(id as u32)));
        }
    }
    state.canonicalise();
    let number =
        |object: &Object| if let Object::Cell(Val::Int(id)) = object { Some(id.as_u32() as usize) } else { None };
    state.objects.iter().map(number).collect()
}
