//! How the lifter sees the running program: paths to live values, and what the host can say about them.
//!
//! Compiled code never runs Python code, so what is at a path when a region is entered can change only by the
//! region's own doing. Everything learnt here is checked again at each entry, and never inside the region.

use std::rc::Rc;

use pyp_ufuncs::Faults;
use rustc_hash::FxHashMap;

use crate::builtin::{Builtin, Effect, Native};
use crate::code::{Code, CodeId, Name};
use crate::region::Warning;
use crate::stages::Form;
use crate::tables::Aspect;
use crate::tallies::Tally;
use crate::types::{Classes, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Path(pub u32);

/// An object that the host keeps during one compilation, to guess types from. 0 is none. It is a hint, so all are equal.
#[derive(Clone, Copy, Debug, Default)]
pub struct Example(pub u32);

impl Example {
    /// Stands for the instances that compiled code makes. Any real example is a greater number.
    pub const BORN: Example = Example(1);
}

impl PartialEq for Example {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// The last step of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// In the frame that is taken over.
    Local(u32),
    Stack(u32),
    Globals,
    /// That frame's names, at module level or in a class body.
    Names,
    /// How many more frames the recursion limit allows.
    Room,

    /// The same in every entry.
    Constant(CodeId, u32),
    Known(Builtin),
    Prelude(&'static str),
    Pinned(u32),
    /// The string of this one character.
    Character(u32),
    Name(Name),
    /// So many characters of a constant string, from the first number on.
    Piece(Path, u32, u32),

    Builtins,
    /// Of a dict that holds variables or attributes.
    Item(Path, Name),
    /// Of a module or an instance.
    Dict(Path),
    Contents(Path),
    Type(Path),
    /// Of a class or its bases, with no descriptor applied.
    Member(Path, Name),
    /// The same, among the bases of the first class that come after the second.
    MemberAfter(Path, Path, Name),
    /// Of a property. For a static or a class method, its function.
    Getter(Path),
    Setter(Path),

    /// Of a function.
    GlobalsOf(Path),
    Closure(Path, u32),
    /// The dict of the defaults of keyword-only parameters.
    KeywordDefaults(Path),
    /// For the positional parameter with this index.
    Default(Path, u32),
    /// Of a bound method, or the function of a generator.
    Callee(Path),
    Receiver(Path),

    /// Of an iterator, as [`IteratorKind`] lists them, or of a generator: its locals, then its stack.
    Part(Path, u32),
    /// The parts of the tally of this list, as a tuple.
    Tally(Path, Tally),
    /// Of a `random.Random`: its words, how many of them have been drawn, and how many there are. See [`crate::draws`].
    Ring(Path),
    Drawn(Path),
    Supplied(Path),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Look {
    Unbound,
    /// A number, a string, or a container that may be adopted.
    Data,
    /// 2 to this power, too large for a word.
    Power(u32),
    Native(Native),
    Function(CodeId),
    Code(CodeId),
    Bound,
    /// A `functools.partial`. Its callee, its parts and its keyword defaults are what it holds.
    Partial {
        positional: u8,
        keywords: [Option<Name>; 2],
    },
    /// An `operator.itemgetter` of these indexes.
    ItemGetter([Option<i16>; 3]),
    /// An `operator.attrgetter` of one name with no dot.
    AttrGetter(Name),
    /// A function under `lru_cache`, and its bound. Its parts are that function, a dict of its results from the least
    /// recently used on, and a list of the hits and the misses.
    Cached(Option<u32>),
    Module,
    /// `plain` if its instances' attributes are looked up and set in the default way.
    Class {
        plain: bool,
        has_dict: bool,
    },
    Property,
    StaticMethod,
    ClassMethod,
    /// What `__slots__` made for this name.
    Slot(Name),
    /// What a named tuple has for its item at this index.
    TupleItem(u32),
    /// Has a `__get__` or `__set__` of some other kind.
    Descriptor,
    /// An exact `dict`.
    Dict,
    /// Any other container that a native table may stand for.
    Table,
    Iterator(IteratorKind),
    /// Suspended, or not yet started.
    Generator {
        code: CodeId,
        pc: u32,
        depth: u32,
    },
    Other,
}

/// Something about a class that compiled code may rely on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fact {
    /// It is written in Python.
    Python,
    /// Calling it only calls its `__new__` and `__init__`, and gives what could be a record.
    Instantiable,
    /// It is an exception, and calling it does nothing but keep the arguments.
    PlainError,
    /// The same, but for an `__init__` that is written in Python.
    InitialisedError,
    /// `isinstance` goes by inheritance alone.
    Inherited,
    /// Its metaclass has no say in this attribute.
    Shows(Name),
    /// It has this attribute itself, as a value that is no descriptor, and its metaclass has no say in setting it.
    Owns(Name),
    /// No class derives from it.
    Leaf,
    Derives(Path),
    /// It is an abstract class, and has already answered that this built-in type counts as a subclass.
    Adopts(Path),
    /// Its instances have the slot that it has by this name.
    HasSlot(Name),
    /// Its instances equal only themselves, or are also hashed by their identity.
    Distinct,
    Hashable,
    /// Its instances are hashed and compared as the values of its [`Live::key_fields`] are, and those never change.
    Keyed,
}

impl Look {
    /// Whether a class that has this gives it as it is.
    pub(crate) fn is_plain_value(self) -> bool {
        matches!(self, Look::Data | Look::Other | Look::Dict | Look::Table | Look::Class { .. })
    }

    /// Whether it is `None`, or something that compiled code may be able to call and that ignores who calls it.
    pub fn is_stage_function(self) -> bool {
        match self {
            Look::Native(native) => native.builtin.is_some() || native.effect != Effect::Unknown,
            _ => matches!(
                self,
                Look::Function(_)
                    | Look::Bound
                    | Look::Partial { .. }
                    | Look::ItemGetter(_)
                    | Look::AttrGetter(_)
                    | Look::Cached(_)
                    | Look::Data
            ),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IteratorKind {
    /// Its parts are the next value, the stop and the step.
    Range,
    /// A sequence, and the next index.
    Forward,
    Backward,
    /// An iterator, and the next count.
    Enumerate,
    /// `count` iterators.
    Zip {
        count: u32,
        strict: bool,
    },
    Stage(Form),
    /// A table, the next position, the position to stop at, and how often the table had changed at the start.
    Entries(Aspect),
}

/// What a result should be guessed from.
#[derive(Clone, Copy, Debug)]
pub enum Sample {
    Itself,
    Attribute(Name),
    /// What iterating gives.
    Item,
    /// What a subscript gives.
    Value,
}

pub trait Live {
    fn code(&mut self, id: CodeId) -> Rc<Code>;
    fn look(&mut self, paths: &Paths, path: Path) -> Look;
    fn address(&mut self, paths: &Paths, path: Path) -> usize;
    fn address_of_none(&self) -> usize;
    fn intern(&mut self, text: &str) -> Name;
    fn holds(&mut self, paths: &Paths, class: Path, fact: Fact) -> bool;
    /// The names of a named tuple's items.
    fn tuple_fields(&mut self, paths: &Paths, class: Path) -> Option<Vec<Name>>;
    /// The items of a tuple of strings.
    fn names_in(&mut self, paths: &Paths, tuple: Path) -> Option<Vec<Name>>;
    /// The keys of a dict, if they are few strings.
    fn keys_in(&mut self, paths: &Paths, dict: Path) -> Option<Vec<Name>>;
    /// Those of a named tuple or a frozen dataclass.
    fn key_fields(&mut self, paths: &Paths, class: Path) -> Option<Vec<Name>>;
    /// The bits of an int or a float.
    fn bits(&mut self, paths: &Paths, path: Path) -> Option<u64>;
    /// Widens `ty` to hold the value. Sequences that are reached twice get one class.
    fn observe(&mut self, paths: &Paths, path: Path, ty: &mut Type, classes: &mut Classes);
    fn example(&mut self, paths: &Paths, path: Path) -> Example;
    /// Widens `ty` to hold a few values of this kind from the example.
    fn guess(&mut self, example: Example, sample: Sample, ty: &mut Type, classes: &mut Classes);
    /// Widens `ty` to hold this field of the instances like the example. Returns whether any has it.
    /// With `adding`, one that could gain it counts as having it unbound.
    fn guess_field(&mut self, example: Example, name: Name, adding: bool, ty: &mut Type, classes: &mut Classes)
    -> bool;
    /// Pins the classes of those that can be records.
    fn record_classes(&mut self, example: Example) -> Vec<u32>;
    /// An empty instance of the built-in type with this name.
    fn example_of_builtin(&mut self, name: &'static str) -> Example;
    /// Keeps the example's type for as long as the code lives.
    fn pin_class(&mut self, example: Example) -> Option<u32>;
    /// The same for the functions among the example and those that were found in the same place.
    fn pin_functions(&mut self, example: Example) -> Vec<u32>;
    /// The same for what is at the path.
    fn pin_at(&mut self, paths: &Paths, path: Path) -> u32;
    /// Has any record be expected to be of this pinned class too. Returns whether that is news.
    fn meet(&mut self, class: u32) -> bool;
    /// Those that NumPy's `errstate` ignores.
    fn ignored_faults(&mut self) -> Faults;
    /// Whether it would do nothing, coming from code with these globals.
    fn is_silenced(&mut self, paths: &Paths, globals: Path, warning: Warning) -> bool;
}

#[derive(Clone, Debug, Default)]
pub struct Paths {
    steps: Vec<Step>,
    known: FxHashMap<Step, Path>,
}

impl Paths {
    pub fn add(&mut self, step: Step) -> Path {
        *self.known.entry(step).or_insert_with(|| {
            self.steps.push(step);
            Path(self.steps.len() as u32 - 1)
        })
    }

    pub fn step(&self, path: Path) -> Step {
        self.steps[path.0 as usize]
    }

    pub fn count(&self) -> usize {
        self.steps.len()
    }

    /// Whether the path gives the same object at every entry.
    pub fn is_fixed(&self, path: Path) -> bool {
        match self.step(path) {
            Step::Constant(..) | Step::Known(_) | Step::Prelude(_) | Step::Pinned(_) | Step::Builtins => true,
            Step::Character(_) | Step::Name(_) | Step::Piece(..) => true,
            Step::Member(class, _) => matches!(self.step(class), Step::Known(it) if it != Builtin::Counter),
            Step::GlobalsOf(function) => self.is_fixed(function),
            Step::Default(function, _) | Step::KeywordDefaults(function) => {
                matches!(self.step(function), Step::Prelude(_))
            }
            Step::Item(dict, _) => matches!(self.step(dict), Step::KeywordDefaults(_)) && self.is_fixed(dict),
            _ => false,
        }
    }
}
