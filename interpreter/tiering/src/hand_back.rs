//! Rebuilds the interpreter's state from a snapshot: its virtual objects, its variables and its frames.

use pyp_layout::Frame;
use pyp_lifter::{Author, Builtin, ENDED, IteratorKind, Link, Object, Path, Paths, Spot, State, Step, Val};
use rustpython_vm::builtins::descriptor::PyClassMethodDescriptor;
use rustpython_vm::builtins::{PyDict, PyGenerator};
use rustpython_vm::function::{FuncArgs, KwArgs};
use rustpython_vm::{AsObject, PyObjectRef, PyResult};

use crate::consumers::Client;
use crate::host::Trouble;
use crate::resume::{self, Contents, Continuation, Job, Operation, Resumer, Waiting};
use crate::session::Session;
use crate::stages;
use crate::tables::walks;
use crate::world::interned;

/// An instruction that the host has done, and that must not be done again.
pub struct Unfinished {
    pub trouble: Trouble,
    /// How many operands it pops, and the next instruction.
    pub completion: (usize, u32),
}

pub struct HandBack<'a> {
    pub state: &'a State,
    pub words: &'a [u64],
    pub paths: &'a Paths,
    /// The frame is about to return, so its locals matter only if something holds it.
    pub returning: bool,
}

impl HandBack<'_> {
    /// What the frames and dicts held before is added to the session's released references.
    pub fn run(&self, session: &mut Session<'_>, root: Frame<'_>, unfinished: Option<Unfinished>) {
        let mut maker = Maker {
            state: self.state,
            words: self.words,
            made: vec![None; self.state.objects.len()],
            unfilled: Vec::new(),
        };
        for (_, val) in &self.state.adopted {
            maker.give(session, val);
        }
        let changed = self.state.places.iter().filter(|&(&path, val)| *val != Val::Entry(path));
        let places: Vec<_> = changed.map(|(&path, val)| (path, maker.give(session, val))).collect();

        let skip_locals = self.returning && !root.is_held();
        let contents = |(depth, frame)| maker.contents(session, frame, depth == 0 && skip_locals);
        let mut frames: Vec<_> = self.state.frames.iter().enumerate().map(contents).collect();
        if let Some(unfinished) = unfinished {
            finish(frames.last_mut().expect("a frame"), unfinished, session);
        }
        for (depth, frame) in self.state.frames.iter().enumerate().skip(1).rev() {
            let waiting = Waiting::new(frames.pop().expect("one for each"));
            let operand = match frame.link {
                Link::Generator(id) => {
                    let generator = maker.object(session, id);
                    with_frame(&generator, |frame| waiting.in_generator(frame, &mut session.released));
                    continue;
                }
                Link::Statement(operands) => operands - 1,
                Link::Contains => 1,
                link => link.operands().max(1),
            };
            let function = maker.give(session, &frame.function).expect("a frame has a function");
            let stack = &mut frames[depth - 1].stack;
            let index = stack.len() - operand;
            let is_the_programs =
                |below: &&pyp_lifter::Frame| session.world.decoded(below.code, session.vm).author != Author::Prelude;
            let caller = self.state.frames[..depth].iter().rev().find(is_the_programs);
            let client = caller.map(|below| Client { call: Spot { code: below.code, pc: below.pc }, code: None });
            let call = Continuation { function, waiting, client };
            let job = match (frame.link, &stack[index..]) {
                (Link::Step, [Some(iterator)]) => Job::Step(call, maker.step_of(session, iterator)),
                (Link::Next, [Some(iterator)]) => Job::Next(call, iterator.clone()),
                (Link::Init(_), [Some(instance), ..]) => Job::Init(call, instance.clone()),
                (Link::Operator(attempt), [Some(a), Some(b)]) => {
                    let below = &self.state.frames[depth - 1];
                    let instr = session.world.decoded(below.code, session.vm).at(below.pc).expect("it was followed");
                    Job::Operate(call, Operation { instr, attempt, operands: [a.clone(), b.clone()] })
                }
                (Link::Attribute, _) => Job::Attribute(call),
                _ => Job::Continue(call),
            };
            stack[index] = Some(Resumer::object(job, session.vm));
        }
        maker.fill(session);

        frames.pop().expect("the root").install(root, &mut session.released);
        if skip_locals {
            // These would die with the frame in a moment, and then need not be written back.
            let twins = (0..self.state.frames[0].locals.len())
                .filter(|&index| root.local(index).is_some_and(|local| session.is_twin(local)));
            twins.for_each(|index| drop(root.set_local(index, None)));
        }
        for (path, value) in places {
            self.assign(session, path, value);
        }
    }

    fn assign(&self, session: &mut Session<'_>, place: Path, value: Option<PyObjectRef>) {
        let (vm, found) = (session.vm, session.found);
        match (self.paths.step(place), value) {
            (Step::Contents(cell), value) => {
                drop(pyp_layout::set_cell_contents(found.get(cell).expect("a cell"), value, vm))
            }
            (Step::Item(dict, name), Some(value)) => {
                let dict = found.get(dict).and_then(|dict| dict.downcast_ref::<PyDict>()).expect("a dict");
                dict.set_item(interned(name), value, vm).expect("a string is hashable");
            }
            (Step::Member(class, name), Some(value)) => {
                found.get(class).expect("a class").set_attr(interned(name), value, vm).expect("it is an ordinary class")
            }
            (Step::Drawn(generator), Some(drawn)) => {
                let drawn = drawn.try_into_value(vm).expect("it is a count");
                session.settle_stream(found.get(generator).expect("a generator"), drawn)
            }
            // It was unbound before, and the path that assigns it was not taken.
            _ => {}
        }
    }
}

fn finish(top: &mut Contents, Unfinished { trouble, completion: (operands, next) }: Unfinished, session: &Session<'_>) {
    match trouble {
        Trouble::Declined | Trouble::Unexpected(None) => {}
        Trouble::Unexpected(result) => {
            top.stack.truncate(top.stack.len() - operands);
            top.stack.push(result);
            top.pc = next;
        }
        Trouble::Raised(error) => {
            let callee = top.stack.len() - operands.max(1);
            top.stack[callee] = Some(Resumer::object(Job::Raise(error), session.vm));
        }
    }
}

fn with_frame(generator: &PyObjectRef, work: impl FnOnce(Frame<'_>)) {
    if let Some(frame) = generator.downcast_ref::<PyGenerator>().and_then(|generator| generator.as_coro().frame_opt()) {
        // SAFETY: the VM is not running this generator, and no other thread is running.
        work(unsafe { Frame::of(&frame) });
    }
}

/// Makes each virtual object once. Cells, instances, dicts and generators are filled last, since they may hold themselves.
struct Maker<'a> {
    state: &'a State,
    words: &'a [u64],
    made: Vec<Option<PyObjectRef>>,
    unfilled: Vec<usize>,
}

impl Maker<'_> {
    fn give(&mut self, session: &mut Session<'_>, val: &Val) -> Option<PyObjectRef> {
        session.give_with(val, self.words, &mut |session, id| self.object(session, id))
    }

    fn contents(&mut self, session: &mut Session<'_>, frame: &pyp_lifter::Frame, skip_locals: bool) -> Contents {
        let mut all = |values: &[Val]| values.iter().map(|val| self.give(session, val)).collect();
        Contents {
            pc: frame.pc,
            locals: if skip_locals { Vec::new() } else { all(&frame.locals) },
            stack: all(&frame.stack),
        }
    }

    fn object(&mut self, session: &mut Session<'_>, id: usize) -> PyObjectRef {
        if let Some(made) = &self.made[id] {
            return made.clone();
        }
        let adopted = self.state.adopted.iter().find(|(_, val)| *val == Val::Virtual(id));
        let original = adopted.and_then(|&(path, _)| session.found.get(path)).map(ToOwned::to_owned);
        let object = original
            .map_or_else(|| self.create(session, id), Ok)
            .expect("built-in objects can be made from their own parts");
        self.made[id] = Some(object.clone());
        self.unfilled.push(id);
        object
    }

    fn parts(&mut self, session: &mut Session<'_>, parts: &[Val]) -> Vec<PyObjectRef> {
        parts.iter().map(|part| self.give(session, part).expect("a part is bound")).collect()
    }

    /// For an iterator that this has made, and that is in the middle of a step.
    fn step_of(&mut self, session: &mut Session<'_>, iterator: &PyObjectRef) -> stages::Unfinished {
        let id = self.made.iter().position(|made| made.as_ref().is_some_and(|made| made.is(iterator)));
        let Some(Object::Iterator(kind, parts)) = id.map(|id| &self.state.objects[id]) else {
            unreachable!("only a virtual iterator is stepped")
        };
        stages::Unfinished { iterator: iterator.clone(), kind: *kind, parts: self.parts(session, parts) }
    }

    fn create(&mut self, session: &mut Session<'_>, id: usize) -> PyResult {
        let (vm, state) = (session.vm, self.state);
        let types = &vm.ctx.types;
        let mut give = |session: &mut Session<'_>, val| self.give(session, val).unwrap_or_else(|| vm.ctx.none());
        let iterate = |object: PyObjectRef| object.get_iter(vm).map(Into::into);
        match &state.objects[id] {
            Object::Unrolled(items, _) => iterate(give(session, items)),
            Object::Iterator(kind, parts) => {
                let parts: Vec<_> = parts.iter().map(|part| give(session, part)).collect();
                match kind {
                    IteratorKind::Range => iterate(types.range_type.as_object().call(parts, vm)?),
                    IteratorKind::Forward => iterate(parts[0].clone()),
                    IteratorKind::Backward => {
                        // An iterator over an empty list is made as one that has ended.
                        session.refresh(parts[0].get_id());
                        session.world.builtin(Builtin::Reversed).expect("a built-in").call((parts[0].clone(),), vm)
                    }
                    IteratorKind::Entries(aspect) => {
                        session.refresh(parts[0].get_id());
                        walks::new(&parts[0], *aspect, vm)
                    }
                    IteratorKind::Enumerate => types.enumerate_type.as_object().call(parts, vm),
                    IteratorKind::Stage(form) => {
                        let class = session.world.builtin(Builtin::Stage(form.stage)).expect("the lifter saw it");
                        stages::create(&class, *form, &parts, vm)
                    }
                    IteratorKind::Zip { strict, .. } => {
                        let keywords = KwArgs::from_iter([("strict".to_owned(), vm.new_pyobj(*strict))]);
                        types.zip_type.as_object().call(FuncArgs::new(parts, keywords), vm)
                    }
                }
            }
            Object::Lazy(..) => unreachable!("a recursion's loops are left by a state from before them"),
            Object::Escaped(_) | Object::Raised(..) => unreachable!("no state that is handed back holds one"),
            Object::Instance(birth, fields) => {
                let birth = session.birth(*birth);
                let items = if birth.is_tuple { self.parts(session, fields) } else { Vec::new() };
                // One of its items may have led back to it.
                Ok(self.made[id].clone().unwrap_or_else(|| session.blank_instance(birth, items)))
            }
            Object::ItemGetter(indexes) => {
                let indexes: Vec<_> = indexes.iter().flatten().map(|&index| vm.new_pyobj(index)).collect();
                session.world.builtin(Builtin::ItemGetter).expect("the lifter saw it").call(indexes, vm)
            }
            Object::AttrGetter(name) => session
                .world
                .builtin(Builtin::AttrGetter)
                .expect("the lifter saw it")
                .call((interned(*name).to_owned(),), vm),
            Object::View(aspect, dict) => walks::view(&give(session, dict), *aspect, vm),
            Object::Tally(tally, parts) => Ok(crate::tallies::list(*tally, self.parts(session, parts), vm)),
            Object::Gathered(Some(_), _) => Ok(vm.ctx.new_dict().into()),
            Object::Gathered(None, items) => Ok(vm.ctx.new_list(self.parts(session, items)).into()),
            Object::Cell(_) => types.cell_type.as_object().call((), vm),
            Object::Function { code, globals, defaults, closure, annotate } => {
                let code: PyObjectRef =
                    session.world.object(*code).expect("a constant of code in use").to_owned().into();
                let keywords = [("argdefs", defaults), ("closure", closure)]
                    .map(|(name, val)| (name.to_owned(), give(session, val)));
                let arguments = FuncArgs::new(
                    vec![code, session.found.get(*globals).expect("a dict").to_owned()],
                    KwArgs::from_iter(keywords),
                );
                let function = types.function_type.as_object().call(arguments, vm)?;
                if *annotate != Val::None {
                    function.set_attr("__annotate__", give(session, annotate), vm)?;
                }
                Ok(function)
            }
            Object::Bound { callee, receiver } => {
                let (callee, receiver) = (give(session, callee), give(session, receiver));
                match callee.downcast_ref::<PyClassMethodDescriptor>() {
                    Some(method) => Ok(method.bind(receiver, &vm.ctx).into()),
                    None => vm.call_if_get_descriptor(&callee, receiver),
                }
            }
            Object::Suspended { frame, .. } => resume::call_blank(&give(session, &frame.function), vm),
            Object::Finished(function) => resume::call_blank(&give(session, function), vm),
            Object::Running => {
                let frame = state
                    .frames
                    .iter()
                    .find(|frame| frame.link == Link::Generator(id))
                    .expect("a running generator has a frame");
                resume::call_blank(&give(session, &frame.function), vm)
            }
        }
    }

    fn fill(&mut self, session: &mut Session<'_>) {
        let (vm, state) = (session.vm, self.state);
        while let Some(id) = self.unfilled.pop() {
            let object = self.made[id].clone().expect("it was made");
            let number = |val: &Val| self.words[val.words()[0].as_u32() as usize].cast_signed();
            let next = match &state.objects[id] {
                Object::Unrolled(_, position) => *position as i64,
                Object::Iterator(IteratorKind::Range, parts) => number(&parts[0]),
                Object::Iterator(IteratorKind::Forward | IteratorKind::Backward, parts) => {
                    Some(number(&parts[1])).filter(|&it| it != ENDED).unwrap_or(-1)
                }
                Object::Iterator(IteratorKind::Enumerate, parts)
                    if state.adopted.iter().any(|(_, val)| *val == Val::Virtual(id)) =>
                {
                    number(&parts[1])
                }
                Object::Iterator(IteratorKind::Stage(form), parts) => {
                    let parts = self.parts(session, parts);
                    session.released.extend(stages::write(&object, *form, &parts, vm));
                    continue;
                }
                Object::Iterator(IteratorKind::Entries(_), parts) => {
                    let Val::Table(table) = parts[0] else { unreachable!("its shape says which kind of table it has") };
                    let (table, numbers) = ((table.kind, number(&parts[0]) as u64), [&parts[1], &parts[3]].map(number));
                    let container = self.parts(session, &parts[..1]).remove(0);
                    session.refresh(container.get_id());
                    session.move_walk(&object, table, numbers[0], numbers[1]);
                    continue;
                }
                Object::Instance(birth, fields) => {
                    let fields = self.parts(session, fields);
                    session.fill_instance(&object, session.birth(*birth), fields);
                    continue;
                }
                Object::Gathered(Some(names), items) => {
                    for (&name, item) in names.iter().zip(self.parts(session, items)) {
                        object.set_item(interned(name), item, vm).expect("a string is hashable");
                    }
                    continue;
                }
                Object::Cell(contents) => {
                    pyp_layout::set_cell_contents(&object, self.give(session, contents), vm);
                    continue;
                }
                Object::Suspended { frame, .. } => {
                    let contents = self.contents(session, frame, false);
                    with_frame(&object, |frame| contents.install(frame, &mut session.released));
                    continue;
                }
                Object::Finished(_) => {
                    // Closing a generator that has not started runs none of it.
                    with_frame(&object, |frame| frame.jump(0));
                    let _ = vm.call_method(&object, "close", ());
                    continue;
                }
                _ => continue,
            };
            pyp_numpy::move_array_iterator(&object, usize::try_from(next).ok());
            session.released.extend(pyp_layout::move_iterator(&object, next, vm));
        }
    }
}
