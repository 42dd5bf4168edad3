//! Calls: a Python function is inlined unless it needs a helper, a builtin gets its fast form, and the host makes the harmless rest.

use pyp_analyzer::ir::{Binary, Emit, Op, Ty};
use rustpython_compiler_core::bytecode::{CodeFlags, MakeFunctionFlag, Opcode};

use crate::builtin::{Builtin, Effect, Gives, Native};
use crate::code::{Author, Code, CodeId, Constant, Instr, Name};
use crate::host::{Doing, Guess};
use crate::lifter::{Flow, Lifter, Reach, Stop, raises, unsupported};
use crate::live::{Look, Path, Sample, Step};
use crate::profile::Doubt;
use crate::region::HostOp;
use crate::state::{Frame, Link, Object};
use crate::types::{LONGEST_TUPLE, SeqKind, Type, array_element};
use crate::value::Val;

/// The most frames that are inlined at once.
const DEEPEST: usize = 16;

#[derive(Clone)]
pub(crate) struct Arguments {
    /// The last are those with `keywords`.
    pub values: Vec<Val>,
    pub keywords: Vec<String>,
    /// The keywords as the tuple that the VM takes, or `None`.
    names: Val,
}

impl Arguments {
    pub fn positional(values: Vec<Val>) -> Self {
        Self { values, keywords: Vec::new(), names: Val::None }
    }
}

impl Lifter<'_> {
    pub(crate) fn call_instruction(&mut self, count: usize, with_keywords: bool) -> Flow {
        let operands = count + 2 + usize::from(with_keywords);
        let mut arguments = Arguments::positional(self.peek_many(operands - 1));
        if with_keywords {
            arguments.names = arguments.values.pop().expect("the names are on top");
            let Some(Constant::Tuple(names)) = self.constant_of(&arguments.names) else {
                return unsupported("these keywords");
            };
            arguments.keywords = names
                .into_iter()
                .filter_map(|name| if let Constant::Text(text) = name { Some(text) } else { None })
                .collect();
        }
        if self.narrow_null(&arguments.values[0])? {
            arguments.values.remove(0);
        }
        let result = self.operand(operands - 1).and_then(|callee| self.call(&callee, arguments, operands))?;
        self.replace(operands, [result])
    }

    /// `f(*items, **named)` for a short tuple or for as many items as `f` takes, and `zip(*rows)`.
    pub(crate) fn call_unpacked(&mut self) -> Flow {
        let (callee, items) = (self.operand(3)?, self.operand(1)?);
        let is_mutable = |ty: &Type| matches!(ty, Type::Seq(kind, _) if kind.is_mutable());
        let (names, named) = match self.peek(0) {
            Val::Unbound => Default::default(),
            keywords => self.keywords_in(&keywords)?,
        };
        let mut values = match items {
            _ if self.peek(2) != Val::Unbound => return unsupported("a call with `*`"),
            Val::Tuple(items) => items.to_vec(),
            // Lists that come out of one sequence share a class, which would keep the callee's loops from being inspected.
            Val::Seq(SeqKind::List | SeqKind::Tuple, class, _)
                if !self.profile.classes.get(class).element.any(&is_mutable)
                    && let Some(count) = self.arity(&callee).and_then(|most| most.checked_sub(names.len())) =>
            {
                let len = self.length(&items)?;
                let fits = self.with_int(Binary::Eq, len, count as i64);
                let item = |index| {
                    let index = self.int(index as i64);
                    self.guard_value(fits, index, Doubt::Raises).and_then(|index| self.item(&items, index))
                };
                let values = (0..count).map(item).collect::<Flow<_>>()?;
                self.guard(fits, Doubt::Raises).map(|()| values)?
            }
            _ if names.is_empty() => return self.transpose(&callee, &items).and_then(|it| self.replace(4, [it])),
            _ => return unsupported("a call with `*`"),
        };
        values.extend(named);
        let mut arguments = Arguments::positional(values);
        if !names.is_empty() {
            arguments.keywords = names.iter().map(|name| name.text.to_owned()).collect();
            arguments.names = Val::tuple(names.into_iter().map(|name| Val::Entry(self.path(Step::Name(name)))));
        }
        let result = self.call(&callee, arguments, 4)?;
        self.replace(4, [result])
    }

    /// How many positional arguments a function or a method written in Python takes at most, if there is a most.
    fn arity(&mut self, callee: &Val) -> Option<usize> {
        match *callee {
            Val::Virtual(id) if let Object::Bound { callee, .. } = self.state.objects[id].clone() => {
                self.arity(&callee)?.checked_sub(1)
            }
            Val::Entry(path) if self.glance(path) == Look::Bound => {
                let function = Val::Entry(self.path(Step::Callee(path)));
                self.arity(&function)?.checked_sub(1)
            }
            _ => {
                let code = self.function_parts(callee).ok().map(|(code, _)| self.code(code))?;
                (!code.flags.contains(CodeFlags::VARARGS)).then_some(code.positional)
            }
        }
    }

    fn narrow_null(&mut self, val: &Val) -> Flow<bool> {
        match val {
            Val::Union(_, all) if all.contains(&Val::Unbound) => Err(Stop::Split(val.clone())),
            Val::Entry(path) if self.glance(*path) == Look::Unbound => Ok(self.look(*path) == Look::Unbound),
            Val::Entry(path) => {
                self.require_bound(*path);
                Ok(false)
            }
            _ => Ok(*val == Val::Unbound),
        }
    }

    pub(crate) fn constant_of(&mut self, val: &Val) -> Option<Constant> {
        let Val::Entry(path) = *val else { return None };
        let Step::Constant(code, index) = self.profile.paths.step(path) else { return None };
        self.code(code).constants.get(index as usize).cloned()
    }

    /// `operands` is how many the instruction pops.
    pub(crate) fn call(&mut self, callee: &Val, mut arguments: Arguments, operands: usize) -> Flow<Val> {
        let (inner, receiver) = match *callee {
            Val::Entry(path) if self.profile.paths.step(path) == Step::Prelude("keep_result") => {
                return self.keep_result(&arguments.values, operands);
            }
            Val::Entry(path) => match self.look(path) {
                Look::Function(_) => {
                    return match (self.profile.paths.step(path), &arguments.values[..]) {
                        (Step::Prelude("as_iterator"), [items]) => self.as_iterator(items, operands),
                        (Step::Prelude("order_of"), [ranks, reverse]) => self.order_of(ranks, reverse),
                        (Step::Prelude(name), _) if name.starts_with("odd_") => raises(),
                        _ => self.inline(callee, arguments, Link::Call(operands)),
                    };
                }
                Look::Native(Native { builtin: None, .. }) | Look::Descriptor | Look::Bound | Look::Other
                    if let Some(result) = self.call_base_method(path, &arguments)? =>
                {
                    return Ok(result);
                }
                Look::Native(native) => return self.call_native(callee, native, arguments, operands),
                Look::Descriptor
                    if let Step::Member(class, name) = self.profile.paths.step(path)
                        && let builtin @ Some(_) = self.class_method(class, name) =>
                {
                    let native =
                        Native { builtin, effect: Effect::Unknown, gives: Gives::Unknown, binds: false, owner: None };
                    return self.call_native(callee, native, arguments, operands);
                }
                Look::Bound => (Val::Entry(self.path(Step::Callee(path))), Val::Entry(self.path(Step::Receiver(path)))),
                Look::Partial { positional, keywords } => {
                    return self.call_partial(path, (positional, &keywords), arguments, operands);
                }
                Look::ItemGetter(indexes) => return self.get_items(&indexes, &arguments),
                Look::AttrGetter(name) => return self.get_named(name, &arguments),
                Look::Cached(bound) => return self.call_cached(path, bound, &arguments, operands),
                Look::Class { .. } => return self.instantiate(path, arguments, operands),
                Look::Other => return self.call_instance(callee, &arguments, operands),
                _ => return unsupported("a call to this kind of object"),
            },
            Val::Virtual(id) => match self.state.objects[id].clone() {
                Object::Bound { callee, receiver } => (callee, receiver),
                Object::ItemGetter(indexes) => return self.get_items(&indexes, &arguments),
                Object::AttrGetter(name) => return self.get_named(name, &arguments),
                Object::Instance(..) => return self.call_instance(callee, &arguments, operands),
                _ => return self.inline(callee, arguments, Link::Call(operands)),
            },
            Val::Object(handle, example) => {
                self.enter_call_method(callee, &arguments, operands)?;
                let (mut likely, is_open) = (self.live.pin_functions(example), self.learned(Doubt::Polymorphic));
                while let Some(pinned) = likely.pop() {
                    let function = self.path(Step::Pinned(pinned));
                    let (address, expected) = (self.emit(Op::Origin, &[handle], Ty::Int), self.address_of(function));
                    let (same, function) = (self.eq(address, expected), Val::Entry(function));
                    if likely.is_empty() && !is_open {
                        self.guard(same, Doubt::Polymorphic)?;
                        return self.call(&function, arguments, operands);
                    }
                    let is_other = self.not(same);
                    self.forked = true;
                    self.unless(is_other, |this| {
                        this.call(&function, arguments.clone(), operands)
                            .and_then(|it| this.finish_with(operands, [it]))
                    })?;
                }
                return self.call_with_host(callee, arguments, Guess::Type(Type::Never), Doing::Once(operands));
            }
            _ => return raises(),
        };
        arguments.values.insert(0, receiver);
        self.call(&inner, arguments, operands)
    }

    fn call_instance(&mut self, callee: &Val, arguments: &Arguments, operands: usize) -> Flow<Val> {
        self.enter_call_method(callee, arguments, operands)?;
        unsupported("a call to this kind of object")
    }

    fn call_native(&mut self, callee: &Val, native: Native, mut arguments: Arguments, operands: usize) -> Flow<Val> {
        if let Some(builtin) = native.builtin {
            self.builtin_on_instance(builtin, &arguments, operands)?;
        }
        // The prelude's version of a function is inlined like any other.
        if !matches!(native.builtin, Some(Builtin::Written(_))) {
            arguments.values = arguments.values.iter().map(|val| self.escaped(val)).collect::<Flow<_>>()?;
        }
        if let Some(builtin) = native.builtin.filter(|_| !self.generic)
            && let Some(result) = self.builtin(builtin, native, &arguments, operands)?
        {
            return Ok(result);
        }
        let first = arguments.values.first().map_or(Val::None, |first| first.clone());
        let doing = match native.effect {
            Effect::Unknown => return unsupported("a call to this built-in function"),
            Effect::Reads | Effect::Computes(_) => Doing::Nothing,
            Effect::Prints | Effect::Draws => Doing::Once(operands),
            _ => match self.narrow(&first)? {
                Val::Seq(kind, class, _) if kind.is_mutable() && native.effect == Effect::Changes => {
                    self.profile.classes.note_write(class, true);
                    arguments.values[0] = self.resolve(&first);
                    return self.call_with_host(
                        callee,
                        arguments,
                        Guess::Type(Type::None),
                        Doing::Changing(operands, class),
                    );
                }
                Val::Seq(..) => return unsupported("this use of a list's method"),
                _ => Doing::Once(operands),
            },
        };
        let guess = Guess::Type(match native.gives {
            Gives::Item | Gives::Value => {
                let sample = if native.gives == Gives::Item { Sample::Item } else { Sample::Value };
                return self.call_with_host(callee, arguments, Guess::From(first, sample), doing);
            }
            Gives::None => Type::None,
            Gives::Bool => Type::Bool,
            Gives::Int => Type::Int,
            Gives::Float => Type::Float,
            Gives::Str => self.text_type(),
            Gives::Bytes => self.made_type(SeqKind::Bytes),
            Gives::ByteArray => self.made_type(SeqKind::ByteArray),
            Gives::Array => self.type_code(&first).map_or(Type::Never, |code| self.made_type(SeqKind::Array(code))),
            Gives::Dict => Type::Object(self.live.example_of_builtin("dict")),
            Gives::Set => Type::Object(self.live.example_of_builtin("set")),
            Gives::Unknown => Type::Never,
        });
        self.call_with_host(callee, arguments, guess, doing)
    }

    /// If it is a constant that names a kind of `array.array` that compiled code handles.
    pub(crate) fn type_code(&self, val: &Val) -> Option<u8> {
        let &Val::Char(code) = val else { return None };
        u8::try_from(self.func.constant(code)?).ok().filter(|&code| array_element(code).is_some())
    }

    fn made_type(&mut self, kind: SeqKind) -> Type {
        Type::Seq(kind, self.made_class(kind))
    }

    fn call_with_host(&mut self, callee: &Val, arguments: Arguments, guess: Guess, doing: Doing) -> Flow<Val> {
        let operands: Vec<_> = [callee.clone()].into_iter().chain(arguments.values).chain([arguments.names]).collect();
        self.host(HostOp::Call, &operands, guess, doing)
    }

    pub(crate) fn call_prelude(&mut self, name: &'static str, arguments: Arguments, link: Link) -> Flow<Val> {
        let function = Val::Entry(self.path(Step::Prelude(name)));
        self.inline(&function, arguments, link)
    }

    /// Goes on in a new frame. Only a generator function or a recursive call gives its result at once.
    pub(crate) fn inline(&mut self, function: &Val, arguments: Arguments, link: Link) -> Flow<Val> {
        let (id, globals) = self.function_parts(function)?;
        let code = self.code(id);
        if let Link::Call(operands) = link
            && self.is_next_level(function, id, &code)
        {
            return self.call_next_level(&code, arguments, operands);
        }
        let awaited = self.end_of_await(&code, link);
        let recurs = awaited.is_some()
            || !self.becomes_loops(id, &code, link, self.state.frames.len()) && self.recurs(id, &code);
        if recurs && (code.is_generator() || !matches!(link, Link::Call(_)) || self.profile.refuses(id)) {
            return unsupported("this recursion");
        }
        if awaited.is_none() {
            self.may_inline(&code, &arguments)?;
        }
        let instance = arguments.values.first().cloned();
        let locals = self.bind(function, &code, arguments)?;
        let mut frame = Frame::new(id, function.clone(), globals, locals, link);
        if recurs {
            self.escape_from(&mut frame.values().collect::<Vec<_>>())?;
            self.realise_for_helper(&mut frame.locals)?;
            let result = self.invoke(frame)?;
            let Some(end) = awaited else { return Ok(result) };
            self.replace(link.operands(), [result])?;
            self.jump(end)?;
            unreachable!("a jump ends the flow");
        }
        if code.is_generator() && matches!(link, Link::Call(_)) && !code.cleans_up {
            frame.link = Link::Generator(self.state.objects.len());
            return Ok(self.state.create(Object::Suspended { frame: Box::new(frame), consumer: None }));
        }
        if code.is_generator() {
            return unsupported("a generator with `try` or `with` around a `yield`");
        }
        self.ensure_checkpoint();
        // The caller keeps only what its instruction needs in order to be run again with the callee's result.
        let unpacks = self.current().op == Opcode::CallFunctionEx;
        let stack = &mut self.state.top_mut().stack;
        let held = stack.len() - link.operands();
        let is_needed =
            |val: &Val| *val == Val::Unbound || matches!(val, Val::Entry(_)) || matches!(link, Link::Operator(_));
        // An empty tuple will do for any operand but that of `**`, and only a tuple for that of `*`.
        stack[held..].iter_mut().filter(|val| !is_needed(val)).for_each(|val| *val = Val::tuple([]));
        if unpacks {
            stack[held + 2..].clone_from_slice(&[Val::tuple([]), Val::Unbound]);
        }
        if let Link::Init(_) = link {
            stack[held] = instance.expect("`__init__` has an instance");
        }
        self.enter_frame(frame)
    }

    /// If this call makes a coroutine of the program's and awaits it at once: the instruction that gets the result.
    ///
    /// Nothing can see such a coroutine unless it suspends. So it is a helper, which fails if it would.
    fn end_of_await(&mut self, callee: &Code, link: Link) -> Option<u32> {
        let is_plain = callee.flags.contains(CodeFlags::COROUTINE);
        (is_plain && callee.author == Author::User && matches!(link, Link::Call(_))).then_some(())?;
        let code = self.current_code();
        let after = |instr: Instr, op| code.at(instr.next).filter(|next| next.op == op);
        let call = Some(self.current()).filter(|instr| matches!(instr.op, Opcode::Call | Opcode::CallKw))?;
        let send = after(after(after(call, Opcode::GetAwaitable)?, Opcode::LoadConst)?, Opcode::Send)?;
        Some(code.at(send.target()?).filter(|end| end.op == Opcode::EndSend)?.next)
    }

    pub(crate) fn enter_frame<T>(&mut self, frame: Frame) -> Flow<T> {
        self.state.frames.push(frame);
        self.depth = self.depth.max(self.state.frames.len() - 1);
        self.arrive(false);
        Err(Stop::Ended)
    }

    /// In any of the frames.
    pub(crate) fn is_in_loop(&mut self) -> bool {
        let places: Vec<_> = self.state.frames.iter().map(|frame| (frame.code, frame.place())).collect();
        places.into_iter().any(|(code, pc)| self.code(code).loops_around(pc).next().is_some())
    }

    fn may_inline(&mut self, code: &Code, arguments: &Arguments) -> Flow {
        // The interpreter would need the table written back.
        let has_table = matches!(arguments.values.first(), Some(Val::Table(_)));
        let (in_loop, frames) = (self.is_in_loop() || self.is_in_helper() || has_table, &self.state.frames);
        if code.flags.intersects(CodeFlags::COROUTINE | CodeFlags::ASYNC_GENERATOR)
            || !code.flags.contains(CodeFlags::OPTIMIZED)
        {
            unsupported("a call to a coroutine")
        } else if frames.len() > DEEPEST || self.reach == Reach::Frame || code.author == Author::Library && !in_loop {
            unsupported("a call that was not inlined")
        } else {
            Ok(())
        }
    }

    fn function_parts(&mut self, function: &Val) -> Flow<(CodeId, Path)> {
        match *function {
            Val::Entry(path) if let Look::Function(code) = self.look(path) => {
                let globals = self.path(Step::GlobalsOf(path));
                Ok((code, if self.code(code).author == Author::Prelude { globals } else { self.canonical(globals) }))
            }
            Val::Virtual(id) if let Object::Function { code, globals, .. } = self.state.objects[id] => {
                Ok((code, globals))
            }
            _ => unsupported("a call to this kind of object"),
        }
    }

    /// The callee's locals. Where the arguments do not fit, the interpreter says why.
    pub(crate) fn bind(&mut self, function: &Val, code: &Code, mut arguments: Arguments) -> Flow<Vec<Val>> {
        for val in arguments.values.iter_mut().filter(|val| val.is_array()) {
            *val = self.settle(val)?;
        }
        let mut locals = vec![None; code.locals];
        let named = arguments.values.split_off(arguments.values.len() - arguments.keywords.len());
        let extra = arguments.values.split_off(code.positional.min(arguments.values.len()));
        locals.iter_mut().zip(arguments.values).for_each(|(local, val)| *local = Some(val));
        match code.flags.contains(CodeFlags::VARARGS) {
            true if extra.len() <= LONGEST_TUPLE => locals[code.parameters.len()] = Some(self.make_tuple(&extra)?),
            true => return unsupported("so many arguments for `*`"),
            false if extra.is_empty() => {}
            false => return raises(),
        }
        let (takes_any, mut names, mut others) = (code.flags.contains(CodeFlags::VARKEYWORDS), Vec::new(), Vec::new());
        for (keyword, val) in arguments.keywords.iter().zip(named) {
            let index = code
                .parameters
                .iter()
                .position(|name| name.text == keyword)
                .filter(|&index| index >= code.positional_only);
            if index.is_none() && takes_any {
                names.push(self.live.intern(keyword));
                others.push(val);
            } else if index.is_none_or(|index| locals[index].replace(val).is_some()) {
                return raises();
            }
        }
        if takes_any {
            let index = code.parameters.len() + usize::from(code.flags.contains(CodeFlags::VARARGS));
            locals[index] = Some(self.gather(Some(names), &others)?);
        }
        for (index, local) in
            locals[..code.parameters.len()].iter_mut().enumerate().filter(|(_, local)| local.is_none())
        {
            let default = match *function {
                Val::Entry(path) if index >= code.positional => self.keyword_default(path, code.parameters[index])?,
                Val::Entry(path) => Val::Entry(self.path(Step::Default(path, index as u32))),
                Val::Virtual(id) if let Object::Function { defaults, .. } = self.state.objects[id].clone() => {
                    match self.resolve(&defaults) {
                        Val::Tuple(all) if index < code.positional && index + all.len() >= code.positional => {
                            all[index + all.len() - code.positional].clone()
                        }
                        _ => Val::Unbound,
                    }
                }
                _ => Val::Unbound,
            };
            *local = Some(self.bound(&default)?);
        }
        Ok(locals.into_iter().map(|local| local.unwrap_or(Val::Unbound)).collect())
    }

    pub(crate) fn keyword_default(&mut self, function: Path, name: Name) -> Flow<Val> {
        let mut dict = self.path(Step::KeywordDefaults(function));
        if self.look(dict) != Look::Dict {
            return raises();
        }
        // The program can reach its own functions' dicts, and change them.
        if !self.profile.paths.is_fixed(dict) {
            dict = self.canonical(dict);
        }
        let place = self.path(Step::Item(dict, name));
        Ok(self.read_place(place))
    }

    pub(crate) fn return_value(&mut self) -> Flow {
        let (mut result, link) = (self.peek(0), self.state.top().link);
        if link == Link::Root {
            self.checkpoint = None;
            return Err(Stop::HandBack(Doubt::Returned));
        }
        if self.cleaning_generator().is_some() {
            return unsupported("the end of a generator that cleans up");
        }
        if self.is_in_helper() && self.state.frames.len() == 2 {
            return self.return_from_helper();
        }
        if link == Link::Step {
            return self.return_from_step(&result);
        }
        match link {
            Link::Contains => result = Val::Bool(self.truth(&result)?),
            Link::Operator(attempt) => result = self.operator_result(attempt, &result)?,
            Link::Init(_) if self.narrow(&result)? != Val::None => return raises(),
            // The loops of a recursion know nothing of virtual instances.
            Link::Init(_) if self.is_restartable() => self.escape_all()?,
            _ => {}
        }
        if link == Link::Unpack && !matches!(result, Val::Tuple(_)) {
            return unsupported("unpacking these items");
        }
        let frame = self.leave_frame();
        let instr = self.current();
        match (link, result) {
            (Link::Init(operands), _) => self.replace(operands, [self.peek(operands - 1)])?,
            (Link::Statement(operands), _) => self.replace(operands, [])?,
            (Link::Generator(id), result) => {
                self.state.objects[id] = Object::Finished(frame.function);
                if instr.op == Opcode::Send {
                    self.replace(1, [result])?;
                }
                return self.jump(instr.target().expect("a `FOR_ITER` jumps"));
            }
            (Link::Contains, Val::Bool(found)) if instr.arg == 1 => {
                let missing = self.not(found);
                self.replace(2, [Val::Bool(missing)])?;
            }
            (Link::Unpack, Val::Tuple(items)) => self.replace(1, items.iter().rev().cloned())?,
            (_, result) => {
                let for_call = instr.op == Opcode::LoadAttr && instr.arg & 1 == 1;
                self.replace(link.operands(), [result].into_iter().chain(for_call.then_some(Val::Unbound)))?;
            }
        }
        self.jump(instr.next)
    }

    pub(crate) fn yield_value(&mut self, instr: Instr) -> Flow {
        let Link::Generator(id) = self.state.top().link else { return unsupported("a `yield` to the interpreter") };
        let mut frame = self.leave_frame();
        let item = frame.stack.pop().expect("a value to yield");
        frame.pc = instr.next;
        self.state.objects[id] = Object::Suspended { frame: Box::new(frame), consumer: Some(self.consumer()) };
        let sent = usize::from(self.current().op == Opcode::Send);
        self.finish_with(sent, [item])
    }

    pub(crate) fn leave_frame(&mut self) -> Frame {
        self.prefer_shallow_checkpoint(self.state.frames.len());
        self.state.frames.pop().expect("an inlined frame")
    }

    pub(crate) fn make_function(&mut self) -> Flow {
        let Val::Entry(path) = self.peek(0) else { return unsupported("this definition") };
        let Look::Code(code) = self.look(path) else { return unsupported("this definition") };
        let function = self.state.create(Object::function(code, self.state.top().globals));
        self.replace(1, [function])
    }

    pub(crate) fn set_function_attribute(&mut self, flag: u32) -> Flow {
        let (function, val) = (self.peek(0), self.peek(1));
        let Val::Virtual(id) = function else { return unsupported("this definition") };
        match (&mut self.state.objects[id], MakeFunctionFlag::try_from(flag)) {
            (Object::Function { defaults, .. }, Ok(MakeFunctionFlag::Defaults)) => *defaults = val,
            (Object::Function { closure, .. }, Ok(MakeFunctionFlag::Closure)) => *closure = val,
            (Object::Function { annotate, .. }, Ok(MakeFunctionFlag::Annotate)) => *annotate = val,
            _ => return unsupported("defining a function with keyword defaults"),
        }
        self.replace(2, [function])
    }
}
