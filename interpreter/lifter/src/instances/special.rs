//! Operators, statements and builtins that an instance's class defines in Python. Its method is inlined.
//!
//! Each function here either ends the flow, having entered a method or finished the instruction, or else returns, and
//! leaves the instruction to be done in the ordinary way.

use pyp_analyzer::ir::{Binary, Emit, Op, Ty};
use rustpython_compiler_core::bytecode::oparg::COMPARE_OP_BOOL_MASK;
use rustpython_compiler_core::bytecode::{BinaryOperator, ComparisonOperator, ConvertValueOparg, Opcode};

use crate::attributes::Found;
use crate::builtin::Builtin;
use crate::calls::Arguments;
use crate::code::{Constant, Instr, Name};
use crate::lifter::{Flow, Lifter, Stop, raises, unsupported};
use crate::live::{Fact, Look, Path, Step};
use crate::profile::Doubt;
use crate::region::Check;
use crate::state::Link;
use crate::value::Val;

/// Which of an operator's methods is running, and so what is left to try if it gives `NotImplemented`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Attempt {
    InPlace,
    Forward,
    /// `__eq__`, for `!=`.
    Negated,
    /// The left operand has declined.
    Reflected,
}

/// Gives the path of something that a class has, if it has it.
pub(super) type Find<'a> = &'a dyn Fn(&mut Lifter<'_>, Path) -> Option<Path>;

/// The methods of a `BINARY_OP` or a `COMPARE_OP`: for the left operand, for the right, and in place if it is that.
pub fn method_names(instr: Instr) -> Option<(String, String, Option<String>)> {
    use BinaryOperator::*;
    use ComparisonOperator::*;
    if instr.op == Opcode::CompareOp {
        let (own, other) = match ComparisonOperator::try_from(instr.arg).ok()? {
            Less => ("lt", "gt"),
            LessOrEqual => ("le", "ge"),
            Greater => ("gt", "lt"),
            GreaterOrEqual => ("ge", "le"),
            Equal => ("eq", "eq"),
            NotEqual => ("ne", "ne"),
        };
        return Some((format!("__{own}__"), format!("__{other}__"), None));
    }
    let written = BinaryOperator::try_from(instr.arg).ok()?;
    let op = crate::numbers::out_of_place(written);
    let name = match op {
        Add => "add",
        Subtract => "sub",
        Multiply => "mul",
        TrueDivide => "truediv",
        FloorDivide => "floordiv",
        Remainder => "mod",
        Power => "pow",
        MatrixMultiply => "matmul",
        And => "and",
        Or => "or",
        Xor => "xor",
        Lshift => "lshift",
        Rshift => "rshift",
        _ => return None,
    };
    Some((format!("__{name}__"), format!("__r{name}__"), (op != written).then(|| format!("__i{name}__"))))
}

impl Lifter<'_> {
    pub(super) fn call_special_method(&mut self, instr: Instr) -> Flow {
        use Opcode::*;
        let is_subscript = instr.op == BinaryOp && instr.arg == u32::from(BinaryOperator::Subscr);
        match instr.op {
            BinaryOp if is_subscript => {
                self.open_tuple(1, "__getitem__")?;
                self.special(1, "__getitem__", &[0], Link::Result(2))
            }
            BinaryOp | CompareOp => self.operator(instr),
            UnaryNegative => self.special(0, "__neg__", &[], Link::Result(1)),
            UnaryInvert => self.special(0, "__invert__", &[], Link::Result(1)),
            ContainsOp => self.special(0, "__contains__", &[1], Link::Contains),
            StoreSubscr => self.special(1, "__setitem__", &[0, 2], Link::Statement(3)),
            UnpackSequence => self.open_tuple(0, "__iter__"),
            ToBool => self.instance_truth(&self.peek(0), Link::Result(1)),
            GetIter => {
                self.open_tuple(0, "__iter__")?;
                self.checked_special(&self.peek(0), "__iter__", "checked_iterator", Link::Result(1))
            }
            ForIter => self.special(0, "__next__", &[], Link::Next),
            FormatSimple => self.instance_text(&self.peek(0), Some("__format__"), Link::Result(1)),
            ConvertValue => match ConvertValueOparg::try_from(instr.arg) {
                Ok(ConvertValueOparg::Str) => self.instance_text(&self.peek(0), None, Link::Result(1)),
                Ok(ConvertValueOparg::Repr) => {
                    self.checked_special(&self.peek(0), "__repr__", "checked_repr", Link::Result(1))
                }
                _ => Ok(()),
            },
            StoreAttr => self.call_setter(instr.arg as usize),
            LoadSpecial if instr.arg < 2 => self.load_context_method(["__enter__", "__exit__"][instr.arg as usize]),
            LoadSuperAttr => self.load_from_base(instr.arg),
            MatchClass => self.match_class(instr.arg as usize),
            LoadAttr if instr.arg & 1 == 0 && self.name(instr.arg as usize >> 1).text == "__class__" => {
                let find =
                    |this: &mut Lifter<'_>, class| this.inherits(class, "__class__", Builtin::Object).then_some(class);
                self.dispatch(&self.peek(0), &find, &|this, class| this.finish_with(1, [Val::Entry(class)]))
            }
            _ => Ok(()),
        }
    }

    /// `operands` is how many the call pops.
    pub(crate) fn builtin_on_instance(&mut self, builtin: Builtin, arguments: &Arguments, operands: usize) -> Flow {
        let link = Link::Call(operands);
        match (builtin, &arguments.values[..]) {
            _ if !arguments.keywords.is_empty() => Ok(()),
            (Builtin::Len, [owner]) => self.checked_special(owner, "__len__", "checked_length", link),
            (Builtin::Bool, [owner]) => self.instance_truth(owner, link),
            (Builtin::Iter, [owner]) => self.checked_special(owner, "__iter__", "checked_iterator", link),
            (Builtin::Repr, [owner]) => self.checked_special(owner, "__repr__", "checked_repr", link),
            (Builtin::Str, [owner]) => self.instance_text(owner, None, link),
            (Builtin::HasAttr, [owner, name]) => {
                let [yes, no] = [true, false].map(|truth| Val::Bool(self.bool(truth)));
                self.probe_attribute([owner, name], [Some(&yes), Some(&no)], operands)
            }
            (Builtin::GetAttr, [owner, name, default @ ..]) if default.len() < 2 => {
                self.probe_attribute([owner, name], [None, default.first()], operands)
            }
            (Builtin::Abs, [owner]) => self.call_method_of(owner, "__abs__", &[], link),
            (Builtin::Next, [owner]) => self.call_method_of(owner, "__next__", &[], link),
            (Builtin::Type, [owner]) => {
                self.dispatch(owner, &|_, class| Some(class), &|this, it| this.finish_with(operands, [Val::Entry(it)]))
            }
            (Builtin::IsInstance, [owner, classes]) if let Some(id) = self.instance(owner) => {
                let Some(truth) = self.is_instance_of(self.birth_of(id).class, classes) else { return Ok(()) };
                let truth = Val::Bool(self.bool(truth));
                self.finish_with(operands, [truth])
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn enter_call_method(&mut self, callee: &Val, arguments: &Arguments, operands: usize) -> Flow {
        self.dispatch(callee, &|this, class| this.python_method(class, "__call__"), &|this, method| {
            let mut arguments = arguments.clone();
            arguments.values.insert(0, callee.clone());
            let result = this.inline(&Val::Entry(method), arguments, Link::Call(operands))?;
            this.finish_with(operands, [result])
        })
    }

    /// What `__iter__` has given, if it is sure to be an iterator. The call of this pops `operands`.
    pub(crate) fn as_iterator(&mut self, items: &Val, operands: usize) -> Flow<Val> {
        self.dispatch(items, &|this, class| this.python_method(class, "__next__"), &|this, method| {
            this.look(method);
            this.finish_with(operands, [items.clone()])
        })?;
        match self.narrow(items)? {
            items @ Val::Virtual(id) if self.state.objects[id].is_iterator() => Ok(items),
            _ => unsupported("this kind of iterator"),
        }
    }

    /// Replaces operands by results, and goes on with the next instruction.
    pub(crate) fn finish_with<T>(&mut self, operands: usize, results: impl IntoIterator<Item = Val>) -> Flow<T> {
        self.replace(operands, results)?;
        let next = self.current().next;
        self.jump(next)
    }

    /// Has `work` end the flow wherever `owner` is an instance of a class in which `find` finds something.
    pub(super) fn dispatch(&mut self, owner: &Val, find: Find<'_>, work: &dyn Fn(&mut Self, Path) -> Flow) -> Flow {
        let classes = match self.narrow_instance(owner)? {
            Val::Virtual(id) if self.instance(owner).is_some() => vec![self.birth_of(id).class],
            Val::Entry(path) if matches!(self.glance(path), Look::Other | Look::Class { .. }) => {
                let class = self.path(Step::Type(path));
                Vec::from_iter(self.live.holds(&self.profile.paths, class, Fact::Python).then_some(class))
            }
            Val::Object(_, example) if example.0 != 0 && !self.generic && !self.learned(Doubt::Polymorphic) => {
                self.live.record_classes(example).into_iter().map(|it| self.path(Step::Pinned(it))).collect()
            }
            _ => return Ok(()),
        };
        let mut groups: Vec<(Path, Vec<Path>)> = Vec::new();
        // An instance that equals only itself needs no method for `==`.
        let (instr, mut may_pass) = (self.current(), false);
        let is_equality = instr.op == Opcode::CompareOp
            && matches!(
                ComparisonOperator::try_from(instr.arg),
                Ok(ComparisonOperator::Equal | ComparisonOperator::NotEqual)
            );
        for class in classes {
            let Some(found) = find(self, class) else {
                may_pass |= is_equality && self.live.holds(&self.profile.paths, class, Fact::Distinct);
                continue;
            };
            match groups.iter_mut().find(|(first, _)| self.require_if_same(found, *first)) {
                Some((_, classes)) => classes.push(class),
                None => groups.push((found, vec![class])),
            }
        }
        let Val::Object(handle, example) = self.resolve_instance(owner) else {
            return groups.pop().map_or(Ok(()), |(found, _)| work(self, found));
        };
        while let Some((found, classes)) = groups.pop() {
            let (kind, mut is_among) = (self.class_of(handle, example)?, self.bool(false));
            for class in classes {
                let address = self.address_of(class);
                let same = self.eq(kind, address);
                is_among = self.or(is_among, same);
            }
            if groups.is_empty() && !may_pass && !self.learned(Doubt::Field) {
                self.guard(is_among, Doubt::Field)?;
                return work(self, found);
            }
            let is_other = self.not(is_among);
            self.unless(is_other, |this| work(this, found))?;
            self.forked = true;
        }
        Ok(())
    }

    /// Splits a value that may be an instance. Unlike [`Lifter::narrow`], it takes nothing in.
    fn narrow_instance(&mut self, val: &Val) -> Flow<Val> {
        match self.resolve_instance(val) {
            Val::Union(_, all) if all.iter().any(Val::is_opaque) => Err(Stop::Split(self.resolve_instance(val))),
            one => Ok(one),
        }
    }

    fn resolve_instance(&mut self, val: &Val) -> Val {
        let is_object =
            matches!(*val, Val::Entry(path) if matches!(self.glance(path), Look::Other | Look::Class { .. }));
        if is_object { val.clone() } else { self.known_value(val) }
    }

    fn may_be_instance(&mut self, val: &Val) -> bool {
        match *val {
            Val::Entry(path) => self.glance(path) == Look::Other,
            Val::Union(_, ref all) => all.iter().any(Val::is_opaque),
            _ => matches!(val, Val::Object(..)) || self.instance(val).is_some(),
        }
    }

    /// The method of this name, if the class has one that is written in Python.
    fn python_method(&mut self, class: Path, name: &str) -> Option<Path> {
        let member = self.member(class, name);
        matches!(self.glance(member), Look::Function(_)).then_some(member)
    }

    fn enter_method(&mut self, method: Path, values: Vec<Val>, link: Link) -> Flow {
        let made = self.inline(&Val::Entry(method), Arguments::positional(values), link)?;
        self.finish_with(link.operands(), [made])
    }

    fn call_method_of(&mut self, owner: &Val, name: &str, rest: &[Val], link: Link) -> Flow {
        let values = [std::slice::from_ref(owner), rest].concat();
        self.dispatch(owner, &|this, class| this.python_method(class, name), &|this, method| {
            this.enter_method(method, values.clone(), link)
        })
    }

    /// For the operand this far from the top, with those at `rest` as arguments.
    fn special(&mut self, owner: usize, name: &str, rest: &[usize], link: Link) -> Flow {
        let rest: Vec<_> = rest.iter().map(|&depth| self.peek(depth)).collect();
        self.call_method_of(&self.peek(owner), name, &rest, link)
    }

    /// Through a function of the prelude, which checks what the method gives.
    fn checked_special(&mut self, owner: &Val, name: &str, checker: &'static str, link: Link) -> Flow {
        self.dispatch(owner, &|this, class| this.python_method(class, name), &|this, method| {
            let checker = this.path(Step::Prelude(checker));
            this.enter_method(checker, vec![Val::Entry(method), owner.clone()], link)
        })
    }

    /// `str(owner)`, unless its class overrides the method of `object` that leads there, `through`.
    fn instance_text(&mut self, owner: &Val, through: Option<&str>, link: Link) -> Flow {
        let find = |this: &mut Lifter<'_>, class| {
            let method = this.python_method(class, "__str__").or_else(|| {
                this.python_method(class, "__repr__").filter(|_| this.inherits(class, "__str__", Builtin::Object))
            })?;
            through.is_none_or(|name| this.inherits(class, name, Builtin::Object)).then_some(method)
        };
        self.dispatch(owner, &find, &|this, method| {
            let checker = this.path(Step::Prelude("checked_str"));
            this.enter_method(checker, vec![Val::Entry(method), owner.clone()], link)
        })
    }

    fn instance_truth(&mut self, owner: &Val, link: Link) -> Flow {
        self.checked_special(owner, "__bool__", "checked_truth", link)?;
        let find = |this: &mut Lifter<'_>, class| {
            let (length, truth) = (this.python_method(class, "__len__")?, this.member(class, "__bool__"));
            (this.look(truth) == Look::Unbound).then_some(length)
        };
        self.dispatch(owner, &find, &|this, method| {
            let checker = this.path(Step::Prelude("has_length"));
            this.enter_method(checker, vec![Val::Entry(method), owner.clone()], link)
        })
    }

    fn operator(&mut self, instr: Instr) -> Flow {
        let (a, b) = (self.peek(1), self.peek(0));
        let (may_be_left, may_be_right) = (self.may_be_instance(&a), self.may_be_instance(&b));
        let names = if may_be_left || may_be_right { method_names(instr) } else { None };
        let Some((forward, reflected, in_place)) = names else { return Ok(()) };
        let is_comparison = instr.op == Opcode::CompareOp;
        // An instance of a subclass, on the right, would be asked first.
        let is_first = |this: &mut Lifter<'_>, class| {
            !may_be_right
                || this.instance(&b).is_some_and(|id| this.birth_of(id).class == class)
                || this.fact(class, Fact::Leaf)
        };
        let lacks = |this: &mut Lifter<'_>, class, name: &str| {
            let member = this.member(class, name);
            if is_comparison { this.inherits(class, name, Builtin::Object) } else { this.look(member) == Look::Unbound }
        };
        let attempt = |this: &mut Self, owner: &Val, other: &Val, find: Find<'_>, attempt| {
            let values = vec![owner.clone(), other.clone()];
            this.dispatch(owner, find, &|this, it| this.enter_method(it, values.clone(), Link::Operator(attempt)))
        };
        if let Some(name) = &in_place {
            attempt(self, &a, &b, &|this, class| this.python_method(class, name), Attempt::InPlace)?;
        }
        let find = |this: &mut Lifter<'_>, class| {
            let method = this.python_method(class, &forward)?;
            (in_place.as_ref().is_none_or(|name| lacks(this, class, name)) && is_first(this, class)).then_some(method)
        };
        attempt(self, &a, &b, &find, Attempt::Forward)?;
        if forward == "__ne__" {
            let find = |this: &mut Lifter<'_>, class| {
                this.python_method(class, "__eq__").filter(|_| lacks(this, class, "__ne__") && is_first(this, class))
            };
            attempt(self, &a, &b, &find, Attempt::Negated)?;
        }
        if !may_be_left && (self.narrow(&a)?.is_number() || self.narrow(&a)? == Val::None) {
            // A number declines only what is no number itself.
            let find = |this: &mut Lifter<'_>, class| {
                let is_number = [Builtin::Int, Builtin::Float, Builtin::Complex].into_iter().any(|base| {
                    let base = this.path(Step::Known(base));
                    this.fact(class, Fact::Derives(base))
                });
                this.python_method(class, &reflected).filter(|_| !is_number)
            };
            return attempt(self, &b, &a, &find, Attempt::Reflected);
        }
        if is_comparison && may_be_left && may_be_right && !matches!(&*forward, "__eq__" | "__ne__") {
            // A class with only `__lt__` is compared the other way round by `>`.
            let find = |this: &mut Lifter<'_>, class| {
                this.python_method(class, &reflected).filter(|_| lacks(this, class, &forward)).map(|_| class)
            };
            self.dispatch(&a, &find, &|this, class| {
                let same = |this: &mut Lifter<'_>, other| this.require_if_same(other, class).then_some(other);
                this.dispatch(&b, &same, &|this, class| {
                    let method = this.member(class, &reflected);
                    this.enter_method(method, vec![b.clone(), a.clone()], Link::Operator(Attempt::Reflected))
                })?;
                unsupported("comparing instances of two classes")
            })?;
        }
        match (is_comparison, may_be_left, may_be_right) {
            (false, ..) => Ok(()),
            (_, true, true) => self.with_items(&a, &forward, &|this, first| {
                this.with_items(&b, &reflected, &|this, second| this.again_with(&[(1, first.clone()), (0, second)]))?;
                unsupported("comparing a named tuple with another kind of instance")
            }),
            _ => self.open_tuple(may_be_left.into(), if may_be_left { &forward } else { &reflected }),
        }
    }

    /// What an operator gives, when its method returns `result`. The frame is still the method's.
    pub(crate) fn operator_result(&mut self, attempt: Attempt, result: &Val) -> Flow<Val> {
        let declined = self.path(Step::Prelude("NotImplemented"));
        match self.narrow_instance(result)? {
            Val::Entry(path) if self.require_if_same(path, declined) => {
                return unsupported("an operator that gives `NotImplemented`");
            }
            Val::Entry(path) => self.inputs.check(path, Check::Other(declined)),
            Val::Object(handle, _) => {
                let (origin, address) = (self.emit(Op::Origin, &[handle], Ty::Int), self.address_of(declined));
                let is_other = self.binary(Binary::Ne, origin, address);
                self.guard(is_other, Doubt::Raises)?;
            }
            _ => {}
        }
        let caller = self.state.frames[self.state.frames.len() - 2].spot();
        let instr = self.code(caller.code).at(caller.pc).expect("it was followed");
        if attempt != Attempt::Negated && (instr.op != Opcode::CompareOp || instr.arg & COMPARE_OP_BOOL_MASK == 0) {
            return Ok(result.clone());
        }
        let result = self.escaped(result)?;
        let truth = self.truth(&result)?;
        Ok(Val::Bool(if attempt == Attempt::Negated { self.not(truth) } else { truth }))
    }

    /// Puts a named tuple's items in its place on the stack, unless its class has a method of its own by this name.
    fn open_tuple(&mut self, depth: usize, method: &str) -> Flow {
        self.with_items(&self.peek(depth), method, &|this, items| this.again_with(&[(depth, items)]))
    }

    fn with_items(&mut self, owner: &Val, method: &str, work: &dyn Fn(&mut Self, Val) -> Flow) -> Flow {
        let find = |this: &mut Lifter<'_>, class| {
            this.live.tuple_fields(&this.profile.paths, class)?;
            let class = this.pinned_class(class);
            this.tuple_fields(class).filter(|_| this.inherits(class, method, Builtin::Tuple)).map(|_| class)
        };
        self.dispatch(owner, &find, &|this, class| {
            let names = this.tuple_fields(class).expect("it was found");
            let items = match this.instance(owner) {
                Some(id) => this.fields_of(id),
                None => names.iter().map(|&name| this.read_field(owner, name)).collect::<Flow<_>>()?,
            };
            work(this, Val::tuple(items))
        })
    }

    /// Starts the instruction again, with these as the operands so far from the top.
    fn again_with(&mut self, operands: &[(usize, Val)]) -> Flow {
        self.ensure_checkpoint();
        let stack = &mut self.state.top_mut().stack;
        let top = stack.len() - 1;
        operands.iter().for_each(|(depth, val)| stack[top - depth] = val.clone());
        self.again()
    }

    fn call_setter(&mut self, name: usize) -> Flow {
        let (name, values) = (self.name(name), vec![self.peek(0), self.peek(1)]);
        let find = |this: &mut Lifter<'_>, class| {
            let member = this.path(Step::Member(class, name));
            (this.glance(member) == Look::Property).then(|| this.look(member))?;
            let setter = this.path(Step::Setter(member));
            let is_plain = matches!(this.look(class), Look::Class { plain: true, .. });
            (is_plain && matches!(this.glance(setter), Look::Function(_))).then_some(setter)
        };
        self.dispatch(&values[0], &find, &|this, setter| this.enter_method(setter, values.clone(), Link::Statement(2)))
    }

    fn load_context_method(&mut self, name: &str) -> Flow {
        let owner = self.peek(0);
        self.dispatch(&owner, &|this, class| this.python_method(class, name), &|this, method| {
            this.look(method);
            this.finish_with(1, [Val::Entry(method), owner.clone()])
        })
    }

    /// `super().name`.
    fn load_from_base(&mut self, arg: u32) -> Flow {
        let (name, owner, callee) = (self.name(arg as usize >> 2), self.peek(0), self.peek(2));
        let (Val::Entry(callee), Val::Entry(start)) = (callee, self.peek(1)) else { return Ok(()) };
        let real = self.path(Step::Prelude("super"));
        if !self.require_if_same(callee, real) || name.text == "__class__" {
            return Ok(());
        }
        if let (&Val::Entry(class), "__new__") = (&owner, name.text) {
            let (member, object) =
                (self.path(Step::MemberAfter(class, start, name)), self.path(Step::Known(Builtin::Object)));
            let default = self.path(Step::Member(object, name));
            if self.require_if_same(member, default) {
                return self
                    .finish_with(3, [Val::Entry(default)].into_iter().chain((arg & 1 == 1).then_some(Val::Unbound)));
            }
        }
        let find = |this: &mut Lifter<'_>, class| {
            let member = this.path(Step::MemberAfter(class, start, name));
            let object = this.path(Step::Known(Builtin::Object));
            let default = this.path(Step::Member(object, name));
            let is_method = matches!(this.look(member), Look::Function(_))
                || matches!(name.text, "__init__" | "__setattr__") && this.require_if_same(member, default)
                || this.is_error_init(member, &owner);
            is_method.then_some(member)
        };
        self.dispatch(&owner, &find, &|this, method| {
            this.replace(3, [owner.clone()])?;
            this.give_attribute(Found::Method(method), owner.clone(), arg & 1 == 1)?;
            this.finish_with(0, [])
        })
    }

    /// A pattern such as `Point(x, y=0)`.
    fn match_class(&mut self, positional: usize) -> Flow {
        let (subject, Val::Entry(class)) = (self.narrow(&self.peek(2))?, self.peek(1)) else { return Ok(()) };
        let mut names = if positional == 0 { Vec::new() } else { self.match_names(class, positional)? };
        match (self.constant_of(&self.peek(0)), self.peek(0)) {
            (Some(Constant::Tuple(keywords)), _) => {
                for keyword in keywords {
                    let Constant::Text(text) = keyword else { return Ok(()) };
                    names.push(self.live.intern(&text));
                }
            }
            (_, Val::Tuple(none)) if none.is_empty() => {}
            _ => return Ok(()),
        }
        if (1..names.len()).any(|index| names[..index].contains(&names[index])) {
            return raises();
        }
        let subject = self.escaped(&subject)?;
        let subject = self.as_handle(&subject);
        let is_it = match self.is_record_of(&subject, &Val::Entry(class))? {
            Some(is_it) => is_it,
            None => match self.is_instance(&subject, &Val::Entry(class))? {
                Some(truth) => self.bool(truth),
                None => return Ok(()),
            },
        };
        self.unless(is_it, |this| this.finish_with(3, [Val::None]))?;
        let is_itself = positional == 1 && matches!(self.look(class), Look::Native(_));
        let field = |(index, &name)| {
            if is_itself && index == 0 { Ok(subject.clone()) } else { self.read_field(&subject, name) }
        };
        let items = names.iter().enumerate().map(field).collect::<Flow<Vec<_>>>()?;
        self.finish_with(3, [Val::tuple(items)])
    }

    fn match_names(&mut self, class: Path, count: usize) -> Flow<Vec<Name>> {
        use Builtin::*;
        if let Look::Native(native) = self.look(class) {
            let matches_itself = matches!(native.builtin, Some(Bool | Int | Float | Str | Bytes | List | Tuple | Dict));
            return if matches_itself && count == 1 { Ok(vec![self.live.intern("")]) } else { raises() };
        }
        let listed = self.member(class, "__match_args__");
        let listed = self.pinned_class(listed);
        match self.live.names_in(&self.profile.paths, listed).filter(|all| all.len() >= count) {
            Some(all) => Ok(all[..count].to_vec()),
            None => raises(),
        }
    }
}
