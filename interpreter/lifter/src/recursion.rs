//! Recursive calls, which cannot be inlined. The callee is lifted once for each set of argument types, as a helper.
//!
//! A helper is lifted after the region and into the same graph, from a state of its own: the callee's frame, over one
//! that only holds the closures and cells that were passed. Its result's type settles over the passes, like a loop's.
//! It may assign no variable but its own. [`pyp_analyzer::helpers`] sees to the rest of its purity.

use pyp_analyzer::helpers::Draft;
use pyp_analyzer::ir::{Binary, Callee, Emit, End, Op, Ty, Value};
use pyp_analyzer::skeleton::Skeleton;
use rustc_hash::FxHashSet;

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
const NEEDS_HOST: Doubt = Doubt::Unsupported("recursion that has effects or needs the interpreter's objects");

/// What earlier passes found.
#[derive(Default)]
pub(crate) struct RecursionHints {
    known: Vec<Known>,
    /// Variables that the region assigns and a helper reads. They are passed like arguments.
    passed: Vec<Path>,
}

struct Known {
    code: CodeId,
    shape: Shape,
    arguments: Vec<(Slot, Type)>,
    result: Type,
    /// Only its base cases could succeed.
    useless: bool,
}

/// The helpers of one pass.
#[derive(Default)]
pub(crate) struct Recursion {
    /// Each as its index among those known, and the state at a call.
    wanted: Vec<(usize, State)>,
    /// Those that have been started. The last is being lifted.
    pub drafts: Vec<Draft>,
    read: FxHashSet<Path>,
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
        let frames = &self.state.frames;
        if code.author != Author::Prelude && frames.iter().any(|frame| frame.code == id) {
            return !(self.is_in_helper()
                && frames.len() == 2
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
        let mut start = self.start_of(frame)?;
        let (shape, mut values) = (start.canonicalise(), Vec::new());
        start.visit(&mut |slot, val| values.extend((!val.holds_virtual()).then(|| (slot, val.clone()))));
        let (mut arguments, mut words) = (Vec::new(), vec![self.frames_left()]);
        for (slot, val) in values {
            let (val, ty) = self.passable(&val)?;
            words.extend(self.coerce(&val, &ty)?);
            arguments.push((slot, ty));
        }
        let (helper, result) = self.find_helper(shape, arguments, start)?;

        let storages = result.words();
        let callee = Callee { helper, results: storages.len() as u16, speculative: false };
        let status = self.emit(Op::Invoke(callee), &words, Ty::Int);
        let returned: Vec<_> =
            storages.iter().zip(0..).map(|(it, word)| self.emit(Op::Returned(word), &[status], it.ty())).collect();
        if !self.is_in_helper() {
            let done = self.with_int(Binary::Eq, status, 0);
            self.require(done, Doubt::Call(code));
            // It would be harmless to repeat the call, but it may have been long.
            self.checkpoint = None;
        }
        Ok(Val::assemble(&result, &self.profile.classes, &mut returned.into_iter()))
    }

    /// The state in which a helper would start, with the caller's values still in it.
    fn start_of(&mut self, frame: Frame) -> Flow<State> {
        let assigned =
            |&(path, val): &(&Path, &Val)| self.hints.recursion.passed.contains(path) && *val != Val::Entry(*path);
        let places = self.state.places.iter().filter(assigned).map(|(&path, val)| (path, val.clone())).collect();
        let base = Frame { function: Val::None, locals: Vec::new(), link: Link::Root, ..frame.clone() };
        let objects = self.state.objects.clone();
        let mut start = State { frames: vec![base, frame], objects, places, adopted: Vec::new() };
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
        Ok(start)
    }

    /// An argument or a result, and its type. A function or an instance that is known at the entry stays known.
    fn passable(&mut self, val: &Val) -> Flow<(Val, Type)> {
        let resolved = self.resolve(val);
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
        self.with_int(Binary::Sub, own, self.state.frames.len() as i64 - 1)
    }

    /// Gives its number in this pass, and its result's type.
    fn find_helper(&mut self, shape: Shape, arguments: Vec<(Slot, Type)>, start: State) -> Flow<(u16, Type)> {
        let (all, wanted) = (&mut self.hints.recursion.known, &mut self.recursion.wanted);
        let known = all.iter().position(|it| it.shape == shape && it.arguments == arguments).unwrap_or_else(|| {
            all.push(Known { code: start.top().code, shape, arguments, result: Type::Never, useless: false });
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
        match all[known].result.clone() {
            Type::Never => Err(Stop::HandBack(NEEDS_HOST)),
            result => Ok((number as u16, result)),
        }
    }

    /// Goes to the start of the next helper that is wanted, if there is one.
    pub(crate) fn start_helper(&mut self) {
        let Some((known, mut start)) = self.recursion.wanted.get(self.recursion.drafts.len()).cloned() else {
            return;
        };
        let Known { arguments: slots, result, .. } = &self.hints.recursion.known[known];
        let (mut arguments, results) = (vec![Ty::Int], result.words().iter().map(|it| it.ty()).collect());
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
        let [needs_host, impure, interrupted] = [NEEDS_HOST, Doubt::Impure, Doubt::Interrupted].map(|it| self.exit(it));
        self.recursion.drafts.push(Draft { entry: self.block, arguments, results, needs_host, impure });

        let (none, left) = (self.int(0), self.func.floating(Op::Argument(0), Ty::Int));
        let has_room = self.lt(none, left);
        self.require(has_room, Doubt::Raises);
        self.emit(Op::Poll(interrupted), &[], Ty::Unit);
        self.arrive(false);
    }

    pub(crate) fn return_from_helper(&mut self) -> Flow {
        let (val, own) = self.passable(&self.peek(0))?;
        let (known, _) = self.recursion.wanted[self.recursion.drafts.len() - 1];
        let result = &mut self.hints.recursion.known[known].result;
        let wide = self.profile.classes.join(result, &own);
        self.stale |= std::mem::replace(result, wide.clone()) != wide;
        let words = self.coerce(&val, &wide)?;
        self.end(End::Return(words));
        Err(Stop::Ended)
    }

    pub(crate) fn note_read(&mut self, place: Path) {
        if self.is_in_helper() {
            self.recursion.read.insert(place);
        }
    }

    /// Before an assignment to a place or to this cell. A helper fails if others could see it.
    pub(crate) fn note_assignment(&mut self, cell: Option<ObjectId>) {
        if self.is_in_helper() && cell.is_none_or(|id| id < self.state.frames[0].locals.len()) {
            let never = self.bool(false);
            self.require(never, Doubt::Impure);
        }
    }

    /// At the end of a pass: finds the variables that must be passed, and then the helpers that are of no use.
    pub(crate) fn review_helpers(&mut self) {
        let hints = &mut self.hints.recursion;
        for &path in self.inputs.overwritten.iter().filter(|path| self.recursion.read.contains(path)) {
            if !hints.passed.contains(&path) {
                hints.passed.push(path);
                self.stale = true;
            }
        }
        if !self.stale && !self.profile.classes.changed {
            for (&(known, _), draft) in self.recursion.wanted.iter().zip(&self.recursion.drafts) {
                hints.known[known].useless = !draft.is_useful(&self.func);
                self.stale |= hints.known[known].useless;
            }
        }
    }
}
