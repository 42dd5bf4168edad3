//! What is remembered between compilations of one region: types seen, and speculations that failed.

use pyp_analyzer::ir::Class;
use pyp_ufuncs::Fault;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::code::{CodeId, Name};
use crate::instances::Birth;
use crate::live::{Path, Paths};
use crate::recursion::Obstruction;
use crate::types::{Classes, Type};

/// An instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Spot {
    pub code: CodeId,
    pub pc: u32,
}

/// An instruction with the calls that led to it, and a number that tells apart what it needs.
pub type Origin = (SmallVec<[Spot; 4]>, u32);

/// Why compiled code hands back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Doubt {
    #[error("the code ended")]
    Returned,
    #[error("a signal or another thread needed attention")]
    Interrupted,
    #[error("an operation was about to raise")]
    Raises,
    #[error("{0} has no compiled form")]
    Unsupported(&'static str),
    #[error("an operation needed Python code, or gave a type not seen before")]
    Host(u32),
    /// The helper for this code failed, with a cause of its own.
    #[error("a recursive call did not finish")]
    Call(CodeId),
    #[error("a recursive function had a long nest of loops")]
    Impure,

    // Each of these is a speculation, which is not made again where it failed.
    #[error("an integer outgrew 64 bits")]
    Overflow,
    #[error("a big integer had to be made")]
    BigInt,
    #[error("an operation on big integers had no such result")]
    Huge,
    #[error("an index was negative or out of range")]
    Index,
    #[error("a range was very long, or had an unexpected step")]
    Range,
    #[error("an operand was out of the ordinary")]
    Unusual,
    #[error("an object had another type, or another function was called")]
    Polymorphic,
    #[error("an object lacked an attribute, or had one of another type")]
    Field,
    #[error("an integer could not share a variable or list with other numbers")]
    Numbers,
    #[error("a recursive function changed a list that is older than its outermost call")]
    Shares,
    #[error("an exception was raised and caught")]
    Caught,
    #[error("a `defaultdict` lacked a key")]
    Missing,
    #[error("a dict or a set had lost entries")]
    Gap,
    #[error("a character was not ASCII")]
    Text,
    #[error("NumPy gave an infinity or a NaN")]
    NotFinite,
    #[error("NumPy was about to report {}", .0.words())]
    Warns(Fault),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cause {
    pub spot: Spot,
    pub doubt: Doubt,
    /// The spot is in the prelude, where what fails for one caller says nothing about others.
    pub in_prelude: bool,
    /// The recursive function whose loops were dropped, and whose call is to be made again.
    pub restarts: Option<CodeId>,
}

/// Speculations that failed. With `true`: only that the check must not be moved out of its loop.
#[derive(Default)]
pub struct Lessons(FxHashSet<(Spot, Doubt, bool)>);

impl Lessons {
    pub(crate) fn has(&self, spot: Spot, doubt: Doubt, hoisted: bool) -> bool {
        self.0.contains(&(spot, doubt, hoisted))
    }

    /// Whether this has failed anywhere in that code.
    pub(crate) fn has_in(&self, code: CodeId, doubt: Doubt) -> bool {
        self.has(Spot { code, pc: u32::MAX }, doubt, false)
    }
}

pub struct Profile {
    pub paths: Paths,
    pub classes: Classes,
    /// Paths whose value was taken as a constant, and then changed.
    pub varying: FxHashSet<Path>,
    /// Take results of unknown type as handles, and not as a reason to learn the type and compile again.
    pub impatient: bool,
    /// Some of the code tests identity, or has tuples of any length as keys, so a short tuple of the VM's stays one object, as a long one does.
    pub whole_tuples: bool,
    /// Instances stay the VM's, because taking them in costs more than the work on them.
    pub without_records: bool,
    /// The VM's dicts, sets and deques stay there.
    pub without_tables: bool,
    /// The instructions that make theirs in the VM too. `None` if all do.
    hosted: Option<FxHashSet<SmallVec<[Spot; 4]>>>,
    /// Something has been learnt that goes against the types seen.
    pub is_void: bool,
    pub(crate) births: Vec<Birth>,
    /// The fields of the records that compiled code makes.
    pub(crate) born_fields: FxHashSet<Name>,
    /// The region ends with the loops around its entry, so that what suits them is not forced on later ones.
    pub confined: bool,
    /// The positions of the root's calls that are to overlap. No jump lies between them, and no loop around them.
    pub overlapping: Vec<u32>,
    /// The classes of the columns of records: for each field, and for those that come first.
    pub(crate) fields: FxHashMap<Name, Class>,
    pub(crate) header: Option<Class>,
    pub(crate) order: Option<Class>,
    pub(crate) inputs: FxHashMap<Path, Type>,
    pub(crate) results: FxHashMap<Origin, Type>,
    pub(crate) made: FxHashMap<Origin, Class>,
    pub(crate) lessons: Lessons,
    /// How often each recursive function has done what a helper cannot.
    lapses: FxHashMap<CodeId, u32>,
    /// For the report: the first thing in each recursive function that a helper cannot do.
    pub(crate) obstructions: FxHashMap<CodeId, Obstruction>,
}

impl Default for Profile {
    fn default() -> Self {
        Self::with(Classes::new(false), Lessons::default())
    }
}

impl Profile {
    fn with(classes: Classes, lessons: Lessons) -> Self {
        let (paths, varying, inputs, results, made, fields, header, order, without_records, confined, lapses) =
            Default::default();
        Self {
            paths,
            classes,
            varying,
            impatient: false,
            whole_tuples: false,
            without_records,
            without_tables: false,
            hosted: Some(FxHashSet::default()),
            is_void: false,
            births: Vec::new(),
            born_fields: FxHashSet::default(),
            confined,
            fields,
            header,
            order,
            inputs,
            results,
            made,
            lessons,
            lapses,
            overlapping: Vec::new(),
            obstructions: FxHashMap::default(),
        }
    }

    /// Forgets the types seen, but not the lessons.
    pub fn forget_types(&mut self) {
        let blank = Self::with(Classes::new(self.classes.separate_numbers), std::mem::take(&mut self.lessons));
        *self = Self {
            whole_tuples: self.whole_tuples,
            without_records: self.without_records,
            without_tables: self.without_tables,
            hosted: self.hosted.take(),
            confined: self.confined,
            overlapping: std::mem::take(&mut self.overlapping),
            ..blank
        };
    }

    pub(crate) fn hosts_tables_at(&self, (spots, _): &Origin) -> bool {
        self.hosted.as_ref().is_none_or(|hosted| hosted.contains(spots))
    }

    /// Leaves to the VM the tables of this class that compiled code makes, or else all that it takes, or else all.
    pub(crate) fn host_tables_of(&mut self, class: Class) {
        if std::mem::replace(&mut self.is_void, true) {
            return;
        }
        let makers = self.made.iter().filter(|&(_, &made)| self.classes.root(made) == self.classes.root(class));
        let hosted = self.hosted.get_or_insert_default();
        let is_news = makers.filter(|((spots, _), _)| hosted.insert(spots.clone())).count() > 0;
        if !is_news && std::mem::replace(&mut self.without_tables, true) {
            self.hosted = None;
        }
    }

    /// Takes note of a failed guard. Returns whether compiling again would give other code.
    pub fn learn(&mut self, cause: Cause, hoisted: bool, shared: &mut Lessons) -> bool {
        let lessons = if cause.in_prelude { &mut self.lessons } else { shared };
        match cause.doubt {
            _ if hoisted => drop(lessons.0.insert((cause.spot, cause.doubt, true))),
            Doubt::Returned | Doubt::Interrupted | Doubt::Raises | Doubt::Unsupported(_) | Doubt::Host(_) => {
                return false;
            }
            Doubt::Call(_) | Doubt::Impure => return false,
            Doubt::Text => self.classes.widen_text(),
            Doubt::Numbers => {
                self.classes.separate_numbers = true;
                self.forget_types();
            }
            // The guard stays for as long as the warning is shown.
            doubt @ Doubt::Warns(_) if lessons.has(cause.spot, doubt, false) => return false,
            doubt => {
                lessons.0.extend([cause.spot, Spot { pc: u32::MAX, ..cause.spot }].map(|spot| (spot, doubt, false)))
            }
        }
        true
    }

    /// Lets `widen` change the type of a field. Returns whether anything changed.
    pub fn widen_field(&mut self, name: Name, widen: impl FnOnce(&mut Type, &mut Classes)) -> bool {
        let Some(&class) = self.fields.get(&name) else { return false };
        let mut ty = self.classes.get(class).element.clone();
        self.classes.changed = false;
        widen(&mut ty, &mut self.classes);
        self.classes.widen(class, &ty);
        self.classes.changed
    }

    /// Takes note that this code did what a helper cannot. Returns whether its calls are now left to the interpreter.
    pub fn note_lapse(&mut self, code: CodeId) -> bool {
        *self.lapses.entry(code).or_default() += 1;
        self.refuses(code)
    }

    /// The recursive functions that are left to the interpreter, and what for.
    pub fn obstructions(&self) -> impl Iterator<Item = (CodeId, &Obstruction)> {
        self.obstructions.iter().filter(|&(&code, it)| it.is_fatal || self.refuses(code)).map(|(&code, it)| (code, it))
    }

    pub(crate) fn refuses(&self, code: CodeId) -> bool {
        /// One call that fails can count a few times, if the interpreter takes long to repeat it.
        const MOST_LAPSES: u32 = 5;
        self.lapses.get(&code).is_some_and(|&count| count >= MOST_LAPSES)
    }

    /// Lets `widen` change the type that a host operation is expected to give. Returns whether anything changed.
    pub fn widen_result(&mut self, origin: &Origin, widen: impl FnOnce(&mut Type, &mut Classes)) -> bool {
        let ty = self.results.entry(origin.clone()).or_default();
        let before = ty.clone();
        self.classes.changed = false;
        widen(ty, &mut self.classes);
        self.classes.changed || *ty != before
    }
}
