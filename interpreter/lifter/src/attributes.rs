//! Attributes. Those of an object known at the entry are variables, like globals. Those of other instances are
//! in their records, or left to the host. Methods are found on the type.

use pyp_analyzer::ir::Emit;

use crate::Stage;
use crate::builtin::{Builtin, Numpy};
use crate::calls::Arguments;
use crate::code::Name;
use crate::host::{Doing, Guess};
use crate::lifter::{Flow, Lifter, raises, unsupported};
use crate::live::{Fact, Look, Path, Sample, Step};
use crate::profile::Doubt;
use crate::region::HostOp;
use crate::state::{Link, Object};
use crate::types::{SeqKind, Type};
use crate::value::Val;

pub(crate) enum Found {
    Value(Val),
    /// Takes the object as its first argument.
    Method(Path),
    Property(Path),
    /// A static method.
    Static(Path),
}

impl Found {
    /// Whether an attribute of the instance would come before it.
    pub fn can_be_hidden(&self) -> bool {
        !matches!(self, Found::Property(_))
    }
}

impl Lifter<'_> {
    /// What this attribute is, if it is a built-in class method with a fast form. Its descriptor takes the class first.
    pub(crate) fn class_method(&mut self, class: Path, name: Name) -> Option<Builtin> {
        let (owner, method) = match name.text {
            "from_iterable" => (Builtin::Stage(Stage::Chain), Builtin::Flatten),
            "fromkeys" => (Builtin::Dict, Builtin::FromKeys),
            _ => return None,
        };
        self.is_builtin(&Val::Entry(class), owner).then_some(method)
    }

    pub(crate) fn load_attribute(&mut self, index: usize, for_call: bool) -> Flow {
        let (name, mut owner) = (self.name(index), self.operand(0)?);
        if let Some(place) = self.class_variable(&owner, name, false) {
            let val = self.read_place(place);
            return self.give_attribute(Found::Value(val), owner, for_call);
        }
        if let Val::Entry(class) = owner
            && self.class_method(class, name).is_some()
        {
            let method = self.path(Step::Member(class, name));
            return self.give_attribute(Found::Method(method), owner, for_call);
        }
        let is_entry = matches!(owner, Val::Entry(_));
        let mut found = if is_entry { self.find(&owner, name)? } else { None };
        if found.is_none() {
            found = self.find_in_record(&owner, name, for_call)?;
        }
        if found.is_none() && !is_entry {
            found = self.find(&owner, name)?;
        }
        let found = found.map_or_else(|| self.ask_host(&owner, name), Ok)?;
        // A template stays a constant, so that it can be parsed.
        if name.text == "format" && self.constant_of(&self.peek(0)).is_some() {
            owner = self.peek(0);
        }
        self.give_attribute(found, owner, for_call)
    }

    pub(crate) fn give_attribute(&mut self, found: Found, owner: Val, for_call: bool) -> Flow {
        match found {
            Found::Value(val) => self.replace(1, [val].into_iter().chain(for_call.then_some(Val::Unbound))),
            Found::Method(method) if for_call => self.replace(1, [Val::Entry(method), owner]),
            Found::Method(method) => {
                let bound = self.state.create(Object::Bound { callee: Val::Entry(method), receiver: owner });
                self.replace(1, [bound])
            }
            Found::Static(method) => {
                let function = Val::Entry(self.path(Step::Getter(method)));
                self.give_attribute(Found::Value(function), owner, for_call)
            }
            Found::Property(property) => {
                let getter = Val::Entry(self.path(Step::Getter(property)));
                self.inline(&getter, Arguments::positional(vec![owner]), Link::Attribute).map(drop)
            }
        }
    }

    pub(crate) fn store_attribute(&mut self, index: usize) -> Flow {
        let (name, owner) = (self.name(index), self.operand(0)?);
        let is_data =
            |val: &Val| val.is_number() || val.is_text() || matches!(val, Val::None | Val::Seq(..) | Val::Table(_));
        match owner {
            _ if let Some(place) = self.class_variable(&owner, name, true) => {
                let val = self.operand(1)?;
                if !is_data(&val) {
                    return unsupported("giving a class this kind of attribute");
                }
                self.write_place(place, val);
            }
            Val::Entry(path)
                if let Some(place) = self.kept_attribute(path, name)
                    && self.may_keep_store(path, place) =>
            {
                self.hints.attribute_released |=
                    self.hints.kept_stores.insert(name) && self.hints.host_loads.contains(&name);
                self.write_place(place, self.peek(1));
            }
            _ if owner.is_opaque() => {
                self.hints.attribute_released |= self.hints.host_stores.insert(name);
                if !self.store_in_record(&owner, name, &self.peek(1))? {
                    self.host_statement(HostOp::SetAttribute(name), &[owner, self.peek(1)])?;
                }
            }
            _ => return raises(),
        }
        self.replace(2, [])
    }

    /// `None` if only the object itself can tell.
    fn find(&mut self, owner: &Val, name: Name) -> Flow<Option<Found>> {
        let class = match *owner {
            Val::Entry(path) => return self.find_on_entry(path, name),
            Val::Object(handle, example) if !self.learned(Doubt::Polymorphic) => {
                let Some(pinned) = self.live.pin_class(example) else { return Ok(None) };
                let class = self.path(Step::Pinned(pinned));
                let member = self.path(Step::Member(class, name));
                let Some(has_dict) = self.plain_class(class) else { return Ok(None) };
                let Some(found) = self.descriptor(member) else { return Ok(None) };
                let (kind, expected) = (self.class_of(handle, example)?, self.address_of(class));
                let same = self.eq(kind, expected);
                self.guard(same, Doubt::Polymorphic)?;
                if has_dict && found.can_be_hidden() {
                    self.load_with_host(name);
                    self.host_with_result(HostOp::Lacks(name), std::slice::from_ref(owner), Type::None)?;
                }
                return Ok(Some(found));
            }
            Val::Object(..) => return Ok(None),
            _ if owner.is_number() && matches!(name.text, "real" | "imag") => {
                return self.part(owner, name.text == "real").map(Found::Value).map(Some);
            }
            _ if let Some(val) = self.numpy_attribute(owner, name.text) => return Ok(Some(Found::Value(val))),
            _ => self.builtin_type(owner)?,
        };
        let class = self.path(Step::Known(class));
        let member = self.path(Step::Member(class, name));
        Ok(self.descriptor(member))
    }

    fn find_on_entry(&mut self, path: Path, name: Name) -> Flow<Option<Found>> {
        if let Some(place) = self.kept_attribute(path, name) {
            let val = self.read_place(place);
            if val != Val::Entry(place) || self.glance(place) != Look::Unbound {
                return self.bound(&val).map(Found::Value).map(Some);
            }
            self.look(place);
        }
        let is_class = matches!(self.look(path), Look::Class { .. });
        let class = if is_class { path } else { self.path(Step::Type(path)) };
        let member = self.path(Step::Member(class, name));
        if is_class {
            return Ok(self.find_on_class(path, member, name));
        }
        let Some(has_dict) = self.plain_class(class) else { return Ok(None) };
        match self.descriptor(member) {
            Some(property @ Found::Property(_)) => Ok(Some(property)),
            _ if has_dict && self.is_volatile(name) => Ok(None),
            Some(method) => Ok(Some(method)),
            None => Ok(self.look(member).is_plain_value().then_some(Found::Value(Val::Entry(member)))),
        }
    }

    fn find_on_class(&mut self, class: Path, member: Path, name: Name) -> Option<Found> {
        if !self.fact(class, Fact::Shows(name)) {
            return None;
        }
        match self.look(member) {
            Look::StaticMethod => Some(Found::Static(member)),
            Look::ClassMethod => {
                let callee = self.path(Step::Getter(member));
                let method = Object::Bound { callee: Val::Entry(callee), receiver: Val::Entry(class) };
                matches!(self.look(callee), Look::Function(_)).then(|| Found::Value(self.state.create(method)))
            }
            Look::Descriptor if ["__init__", "__setattr__"].contains(&name.text) => {
                self.inherits(class, name.text, Builtin::Object).then_some(Found::Value(Val::Entry(member)))
            }
            look => (look.is_plain_value() || matches!(look, Look::Function(_) | Look::Cached(_)))
                .then_some(Found::Value(Val::Entry(member))),
        }
    }

    /// Whether its instances have dicts, if they get and set attributes in the default way.
    fn plain_class(&mut self, class: Path) -> Option<bool> {
        match self.look(class) {
            Look::Class { plain, has_dict } => plain.then_some(has_dict),
            Look::Native(native) => match native.builtin {
                Some(Builtin::Type) => None,
                builtin => Some(matches!(builtin, Some(Builtin::Counter | Builtin::OrderedDict))),
            },
            _ => None,
        }
    }

    /// The variable that stands for this attribute of a module or a plain instance.
    fn kept_attribute(&mut self, path: Path, name: Name) -> Option<Path> {
        if self.is_volatile(name) {
            return None;
        }
        if self.look(path) != Look::Module {
            let class = self.path(Step::Type(path));
            let member = self.path(Step::Member(class, name));
            let has_say = |look| matches!(look, Look::Property | Look::Descriptor | Look::Slot(_) | Look::TupleItem(_));
            if self.plain_class(class) != Some(true) || has_say(self.look(member)) {
                return None;
            }
        } else if name.text.starts_with("__") {
            return None;
        }
        let dict = self.path(Step::Dict(path));
        (self.look(dict) == Look::Dict).then(|| self.canonical(dict)).map(|dict| self.path(Step::Item(dict, name)))
    }

    /// The variable that stands for an attribute that the region assigns on a class, such as a counter of its instances.
    /// There is none if anything else could read the attribute, as an instance or a subclass could.
    fn class_variable(&mut self, owner: &Val, name: Name, storing: bool) -> Option<Path> {
        let &Val::Entry(class) = owner else { return None };
        let is_wanted = storing || self.hints.class_stores.contains(&name);
        let is_fit = is_wanted && !self.hints.other_loads.contains(&name) && self.is_class_with_own(class, name);
        self.stale |= is_fit && self.hints.class_stores.insert(name);
        is_fit.then(|| self.canonical(class)).map(|class| self.path(Step::Member(class, name)))
    }

    fn is_class_with_own(&mut self, class: Path, name: Name) -> bool {
        matches!(self.glance(class), Look::Class { .. }) && self.fact(class, Fact::Owns(name))
    }

    /// Before the attribute is read, in any way.
    pub(crate) fn note_load(&mut self, owner: &Val, name: Name) {
        let is_other = match self.known_value(owner) {
            Val::Entry(path) => match self.glance(path) {
                Look::Class { .. } => !self.live.holds(&self.profile.paths, path, Fact::Owns(name)),
                look => !matches!(look, Look::Data | Look::Module),
            },
            other => matches!(other, Val::Object(..) | Val::Virtual(_)),
        };
        if is_other && self.hints.other_loads.insert(name) {
            self.hints.attribute_released |= self.hints.class_stores.contains(&name);
        }
    }

    /// The host gives an instance a new attribute, so that its dict has them in the order in which they came.
    fn may_keep_store(&mut self, owner: Path, place: Path) -> bool {
        if self.look(owner) == Look::Module {
            return true;
        }
        let exists = self.glance(place) != Look::Unbound;
        if exists {
            self.require_bound(place);
        }
        exists
    }

    fn is_volatile(&self, name: Name) -> bool {
        self.hints.host_stores.contains(&name)
            || self.hints.host_loads.contains(&name) && self.hints.kept_stores.contains(&name)
    }

    pub(crate) fn descriptor(&mut self, member: Path) -> Option<Found> {
        match self.look(member) {
            Look::Function(_) | Look::Cached(_) => Some(Found::Method(member)),
            Look::Native(native) if native.binds => Some(Found::Method(member)),
            Look::Property => Some(Found::Property(member)),
            Look::StaticMethod => Some(Found::Static(member)),
            _ => None,
        }
    }

    pub(crate) fn load_with_host(&mut self, name: Name) {
        self.hints.attribute_released |= self.hints.host_loads.insert(name) && self.hints.kept_stores.contains(&name);
    }

    fn ask_host(&mut self, owner: &Val, name: Name) -> Flow<Found> {
        self.load_with_host(name);
        let guess = Guess::From(owner.clone(), Sample::Attribute(name));
        self.host(HostOp::GetAttribute(name), std::slice::from_ref(owner), guess, Doing::Nothing).map(Found::Value)
    }

    pub(crate) fn address_of(&mut self, pinned: Path) -> pyp_analyzer::ir::Value {
        let address = self.live.address(&self.profile.paths, pinned);
        self.int(address as i64)
    }

    /// The type of a value that compiled code holds unboxed.
    pub(crate) fn builtin_type(&mut self, val: &Val) -> Flow<Builtin> {
        Ok(match *val {
            Val::Bool(_) => Builtin::Bool,
            Val::Int(_) | Val::Word(_) | Val::Big(..) => Builtin::Int,
            Val::Float(_) => Builtin::Float,
            Val::Complex(..) => Builtin::Complex,
            Val::Range(_) => Builtin::Range,
            Val::Char(_) | Val::Seq(SeqKind::Str, ..) => Builtin::Str,
            Val::Tuple(_) | Val::Seq(SeqKind::Tuple, ..) => Builtin::Tuple,
            Val::Seq(SeqKind::List, ..) => Builtin::List,
            Val::Seq(SeqKind::Bytes, ..) => Builtin::Bytes,
            Val::Seq(SeqKind::ByteArray, ..) => Builtin::ByteArray,
            Val::Seq(SeqKind::Array(_), ..) => Builtin::Array,
            Val::Table(table) => table.kind.builtin(),
            Val::Scalar(dtype, _) => Builtin::Numpy(Numpy::Scalar(dtype)),
            Val::Array(_) | Val::Vector(..) => Builtin::Numpy(Numpy::Class),
            Val::Number { .. } => return Err(crate::lifter::Stop::Split(val.clone())),
            _ => return unsupported("the type or an attribute of this value"),
        })
    }
}
