//! Instances that compiled code makes.
//!
//! A new instance is virtual: its fields are values of the state, and nothing is allocated. It stays so for as long as
//! it is only moved about, passed to inlined functions and has its attributes used. Otherwise it [escapes](escape).

mod by_name;
mod escape;
mod special;

use pyp_analyzer::ir::Emit;
use rustpython_compiler_core::bytecode::Opcode;
pub use special::{Attempt, method_names};

use crate::attributes::Found;
use crate::builtin::Builtin;
use crate::calls::Arguments;
use crate::code::{Constant, Instr, Name};
use crate::lifter::{Flow, Lifter, raises, unsupported};
use crate::live::{Fact, Look, Path, Step};
use crate::region::Check;
use crate::state::{Link, Object};
use crate::types::LONGEST_TUPLE;
use crate::value::{ObjectId, Val};

/// A class, and the attributes that an instance of it has been given, in that order.
#[derive(Clone, Debug, PartialEq)]
pub struct Birth {
    pub class: Path,
    pub names: Vec<Name>,
    /// They are the items of a named tuple.
    pub is_tuple: bool,
    /// It is an exception, whose first attribute is `args`. It never gets a record.
    pub is_error: bool,
}

impl Lifter<'_> {
    /// Returns whether it has done the instruction. If not, no operand that the instruction looks into is virtual.
    pub(crate) fn execute_on_instances(&mut self, instr: Instr) -> Flow<bool> {
        use Opcode::*;
        let (count, popped) = (instr.arg as usize, instr.op.stack_effect_info(instr.arg).popped() as usize);
        if instr.op == LoadAttr {
            let name = self.name(count >> 1);
            self.note_load(&self.peek(0), name);
        }
        self.call_special_method(instr)?;
        if !self.state.has_escapers() {
            return Ok(false);
        }
        match instr.op {
            LoadAttr if let Some(id) = self.instance(&self.peek(0)) => {
                let name = self.name(count >> 1);
                if let Some(found) = self.find_in_instance(id, name) {
                    return self.give_attribute(found, Val::Virtual(id), count & 1 == 1).map(|()| true);
                }
            }
            LoadAttr
                if let Val::Virtual(raised) = self.peek(0)
                    && let Object::Raised(.., Val::Virtual(id)) = self.state.objects[raised] =>
            {
                let name = self.name(count >> 1);
                if let Some(found @ Found::Value(_)) = self.find_in_instance(id, name) {
                    return self.give_attribute(found, Val::Virtual(id), count & 1 == 1).map(|()| true);
                }
            }
            RaiseVarargs if count == 1 && self.instance(&self.peek(0)).is_some_and(|id| self.birth_of(id).is_error) => {
                return Ok(false);
            }
            StoreAttr if let Some(id) = self.instance(&self.peek(0)) => {
                let (name, class) = (self.name(count), self.birth_of(id).class);
                if matches!(self.look(class), Look::Class { plain: true, .. }) && self.set(id, name, &self.peek(1))? {
                    return self.replace(2, []).map(|()| true);
                }
            }
            // Its class has no say in this, or that would have been called.
            ToBool if self.instance(&self.peek(0)).is_some_and(|id| self.is_always_true(self.birth_of(id).class)) => {
                let truth = Val::Bool(self.bool(true));
                return self.replace(1, [truth]).map(|()| true);
            }
            UnpackSequence if matches!(self.peek(0), Val::Tuple(_)) => return Ok(false),
            BinaryOp if matches!((self.peek(1), self.peek(0)), (Val::Tuple(_), Val::Int(index)) if self.func.constant(index).is_some()) =>
            {
                return Ok(false);
            }
            BuildTuple if count <= LONGEST_TUPLE => return Ok(false),
            PopTop | Copy | Swap | StoreFast | StoreFastStoreFast | StoreFastLoadFast | StoreDeref => return Ok(false),
            StoreGlobal | StoreName | ReturnValue | YieldValue | SetFunctionAttribute => return Ok(false),
            Call | CallKw | CallFunctionEx | IsOp | PopJumpIfNone | PopJumpIfNotNone => return Ok(false),
            _ => {}
        }
        for depth in 0..popped {
            self.escaped(&self.peek(depth))?;
        }
        Ok(false)
    }

    pub(crate) fn instance(&self, val: &Val) -> Option<ObjectId> {
        let &Val::Virtual(id) = val else { return None };
        matches!(self.state.objects[id], Object::Instance(..)).then_some(id)
    }

    pub(crate) fn birth_of(&self, id: ObjectId) -> &Birth {
        let Object::Instance(birth, _) = self.state.objects[id] else { unreachable!("it is an instance") };
        &self.profile.births[birth as usize]
    }

    fn fields_of(&self, id: ObjectId) -> Vec<Val> {
        let Object::Instance(_, fields) = &self.state.objects[id] else { unreachable!("it is an instance") };
        fields.clone()
    }

    fn new_instance(&mut self, birth: Birth, fields: Vec<Val>) -> Object {
        let births = &mut self.profile.births;
        let number = births.iter().position(|known| *known == birth).unwrap_or_else(|| {
            births.push(birth);
            births.len() - 1
        });
        Object::Instance(number as u32, fields)
    }

    pub(crate) fn member(&mut self, class: Path, name: &str) -> Path {
        let name = self.live.intern(name);
        self.path(Step::Member(class, name))
    }

    /// Whether the class has this from that built-in type. If so, it must at every entry.
    pub(crate) fn inherits(&mut self, class: Path, name: &str, from: Builtin) -> bool {
        let base = self.path(Step::Known(from));
        let (own, theirs) = (self.member(class, name), self.member(base, name));
        self.require_if_same(own, theirs)
    }

    /// The path that gives this very class for as long as the code lives.
    pub(crate) fn pinned_class(&mut self, class: Path) -> Path {
        let pinned = self.live.pin_at(&self.profile.paths, class);
        let pinned = self.path(Step::Pinned(pinned));
        if pinned != class {
            self.inputs.check(class, Check::Same(pinned));
        }
        pinned
    }

    /// A call of a class that has no fast form of its own.
    pub(crate) fn instantiate(&mut self, class: Path, mut arguments: Arguments, operands: usize) -> Flow<Val> {
        self.raise_new(class, &arguments, operands)?;
        let object = self.path(Step::Known(Builtin::Object));
        if arguments.values.is_empty() && self.require_if_same(class, object) {
            // It has no record.
            let Val::Virtual(id) = self.blank_instance(object) else { unreachable!("just created") };
            self.have_host_make(id, &mut Vec::new())?;
            return self.escaped(&Val::Virtual(id));
        }
        if !self.fact(class, Fact::Instantiable) {
            self.enter_call_method(&Val::Entry(class), &arguments, operands)?;
            return unsupported("making an instance of this class");
        }
        let class = self.pinned_class(class);
        let has_init = !self.inherits(class, "__init__", Builtin::Object);
        if !self.inherits(class, "__new__", Builtin::Object) {
            let new = self.member(class, "__new__");
            let function = self.path(Step::Getter(new));
            // An instance of a subclass could need its `__init__` called.
            let is_all = self.look(new) == Look::StaticMethod
                && matches!(self.look(function), Look::Function(code)
                    if self.code(code).makes_a_named_tuple() || self.fact(class, Fact::Leaf));
            if has_init || !is_all {
                return unsupported("a class with a `__new__` of its own, and an `__init__` or subclasses");
            }
            arguments.values.insert(0, Val::Entry(class));
            return self.inline(&Val::Entry(function), arguments, Link::Call(operands));
        }
        let instance = self.blank_instance(class);
        if !has_init {
            return if arguments.values.is_empty() { Ok(instance) } else { raises() };
        }
        arguments.values.insert(0, instance);
        let init = Val::Entry(self.member(class, "__init__"));
        self.inline(&init, arguments, Link::Init(operands))
    }

    /// Goes on in the `__init__` of a new exception.
    pub(crate) fn make_error(&mut self, class: Path, arguments: &Arguments, operands: usize) -> Flow {
        let (class, names) = (self.pinned_class(class), vec![self.live.intern("args")]);
        let args = self.make_tuple(&arguments.values[..arguments.values.len() - arguments.keywords.len()])?;
        let error = self.new_instance(Birth { class, names, is_tuple: false, is_error: true }, vec![args]);
        let (mut arguments, init) = (arguments.clone(), Val::Entry(self.member(class, "__init__")));
        arguments.values.insert(0, self.state.create(error));
        self.inline(&init, arguments, Link::Init(operands)).and_then(|_| raises())
    }

    /// Whether this is the `__init__` that a new exception has from a built-in class.
    pub(super) fn is_error_init(&mut self, method: Path, owner: &Val) -> bool {
        let Step::MemberAfter(class, _, Name { text: "__init__", .. }) = self.profile.paths.step(method) else {
            return false;
        };
        self.instance(owner).is_some_and(|id| self.birth_of(id).is_error && self.birth_of(id).class == class)
            && self.look(method) == Look::Descriptor
    }

    fn blank_instance(&mut self, class: Path) -> Val {
        let blank = self.new_instance(Birth { class, names: Vec::new(), is_tuple: false, is_error: false }, Vec::new());
        self.state.create(blank)
    }

    /// The `__new__`, `__init__` and `__setattr__` of `object`, and `tuple.__new__`, which classes call to make their instances.
    pub(crate) fn call_base_method(&mut self, callee: Path, arguments: &Arguments) -> Flow<Option<Val>> {
        if let ([owner @ Val::Virtual(id), args @ ..], []) = (&arguments.values[..], &arguments.keywords[..])
            && self.is_error_init(callee, owner)
        {
            let args = self.make_tuple(args)?;
            let Object::Instance(_, fields) = &mut self.state.objects[*id] else { unreachable!("it is an instance") };
            fields[0] = args;
            return Ok(Some(Val::None));
        }
        let mut is = |base, name| {
            let base = self.path(Step::Known(base));
            let method = self.member(base, name);
            arguments.keywords.is_empty() && self.require_if_same(callee, method)
        };
        match &arguments.values[..] {
            [_] if is(Builtin::Object, "__init__") => Ok(Some(Val::None)),
            &[Val::Entry(class)] if is(Builtin::Object, "__new__") => {
                let tuple = self.path(Step::Known(Builtin::Tuple));
                let is_fit = self.fact(class, Fact::Instantiable) && !self.fact(class, Fact::Derives(tuple));
                Ok(is_fit.then(|| self.pinned_class(class)).map(|class| self.blank_instance(class)))
            }
            [owner, name, val] if is(Builtin::Object, "__setattr__") => {
                let Some((id, name)) = self.instance(owner).zip(self.constant_name(name)) else { return Ok(None) };
                Ok(self.set(id, name, val)?.then_some(Val::None))
            }
            [Val::Entry(class), Val::Tuple(items)] if is(Builtin::Tuple, "__new__") => {
                if !self.fact(*class, Fact::Instantiable) {
                    return Ok(None);
                }
                let class = self.pinned_class(*class);
                let Some(names) = self.tuple_fields(class).filter(|it| it.len() == items.len()) else {
                    return Ok(None);
                };
                let made = self.new_instance(Birth { class, names, is_tuple: true, is_error: false }, items.to_vec());
                Ok(Some(self.state.create(made)))
            }
            _ => Ok(None),
        }
    }

    pub(crate) fn constant_name(&mut self, val: &Val) -> Option<Name> {
        let text = match (val, self.constant_of(val)) {
            (_, Some(Constant::Text(text))) => text,
            (&Val::Char(code), _) => char::from_u32(self.func.constant(code)? as u32)?.to_string(),
            _ => return None,
        };
        Some(self.live.intern(&text))
    }

    /// The names of the items, if the pinned class is a named tuple's.
    pub(crate) fn tuple_fields(&mut self, class: Path) -> Option<Vec<Name>> {
        let names = self.live.tuple_fields(&self.profile.paths, class)?;
        let mut reads_its_item = |(index, &name): (usize, &Name)| {
            let getter = self.path(Step::Member(class, name));
            self.look(getter) == Look::TupleItem(index as u32)
        };
        names.iter().enumerate().all(&mut reads_its_item).then_some(names)
    }

    /// `None` if only the real object can tell.
    pub(crate) fn find_in_instance(&mut self, id: ObjectId, name: Name) -> Option<Found> {
        self.note_load(&Val::Virtual(id), name);
        let Birth { class, names, .. } = self.birth_of(id);
        let (class, own) = (*class, names.iter().position(|&it| it == name).map(|at| self.fields_of(id).remove(at)));
        if name.text == "__class__" {
            return Some(Found::Value(Val::Entry(class)));
        }
        let member = self.path(Step::Member(class, name));
        match (self.look(member), own) {
            (_, Some(val)) if self.birth_of(id).is_error && name.text == "args" => Some(Found::Value(val)),
            (Look::Property, _) => Some(Found::Property(member)),
            (Look::Descriptor, _) | (Look::Unbound | Look::Slot(_) | Look::TupleItem(_), None) => None,
            (_, Some(val)) => Some(Found::Value(val)),
            (look, None) if look.is_plain_value() => Some(Found::Value(Val::Entry(member))),
            (_, None) => self.descriptor(member),
        }
    }

    /// Sets an attribute in the default way. Returns whether that needed nothing but the state.
    fn set(&mut self, id: ObjectId, name: Name, val: &Val) -> Flow<bool> {
        let (mut birth, mut fields) = (self.birth_of(id).clone(), self.fields_of(id));
        let member = self.path(Step::Member(birth.class, name));
        let has_room = match self.look(member) {
            Look::Slot(own) => own == name && self.fact(birth.class, Fact::HasSlot(name)),
            Look::Property | Look::Descriptor | Look::TupleItem(_) => false,
            _ => matches!(self.look(birth.class), Look::Class { has_dict: true, .. }),
        };
        if !has_room || birth.is_tuple {
            return Ok(false);
        }
        let val = if self.gathered(val).is_some() { self.escaped(val)? } else { self.settle(val)? };
        match birth.names.iter().position(|&it| it == name) {
            Some(index) => fields[index] = val,
            None => (birth.names.push(name), fields.push(val)).0,
        }
        self.state.objects[id] = self.new_instance(birth, fields);
        Ok(true)
    }

    pub(crate) fn is_always_true(&mut self, class: Path) -> bool {
        ["__bool__", "__len__"].into_iter().all(|name| {
            let member = self.member(class, name);
            self.look(member) == Look::Unbound
        })
    }

    /// `isinstance(instance, classes)`, if those are classes that go by inheritance alone.
    fn is_instance_of(&mut self, class: Path, classes: &Val) -> Option<bool> {
        match *classes {
            Val::Tuple(ref all) => {
                let each = all.iter().map(|base| self.is_instance_of(class, base)).collect::<Option<Vec<_>>>()?;
                Some(each.contains(&true))
            }
            Val::Entry(base) if self.fact(base, Fact::Inherited) => Some(self.fact(class, Fact::Derives(base))),
            _ => None,
        }
    }
}
