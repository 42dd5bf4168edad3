//! Lifts Python bytecode to pyp's IR, from the point where a frame is taken over.
//!
//! The lifter interprets the bytecode abstractly, starting from the live values. It inlines calls and generators,
//! keeps iterators, cells and small tuples virtual, and guards what it assumes. An operation with no fast form is
//! left to the host, and one that would run Python code hands the frames back. So a region is all the code that can
//! be reached from its entry without running the interpreter.
//!
//! This crate needs only the bytecode's definition. It sees live values through [`Live`].

mod attributes;
mod builtin;
mod builtins;
mod calls;
mod cleanups;
mod code;
mod coerce;
mod combinatorics;
mod compare;
mod draws;
mod exceptions;
mod finish;
mod foreign;
mod gathered;
mod guards;
mod host;
mod inputs;
mod instances;
mod instructions;
mod iterate;
mod lifter;
mod linear;
mod live;
mod merge;
mod methods;
mod numbers;
mod numpy;
mod pipelines;
mod profile;
mod records;
mod recursion;
mod region;
mod sequences;
mod skeletons;
mod slices;
mod sorting;
mod stages;
mod state;
mod tables;
mod tallies;
mod templates;
mod text;
mod trail;
mod types;
mod value;
mod variables;

pub use builtin::{Builtin, Effect, Gives, Native, Numpy};
pub use code::{Author, Code, CodeId, Instr, Name};
pub use draws::RING;
pub use foreign::Foreign;
pub use instances::{Attempt, Birth, method_names};
pub use lifter::{Entry, LiftError, lift};
pub use linear::Lazy;
pub use live::{Example, Fact, IteratorKind, Live, Look, Path, Paths, Sample, Step};
pub use numbers::out_of_place;
pub use numpy::Summers;
pub use numpy::form::{ArrayType, Blend, LONGEST_AXIS, MOST_AXES, Tag, View};
pub use profile::{Cause, Doubt, Lessons, Profile, Spot};
pub use records::{Field, Records};
pub use recursion::Obstruction;
pub use region::{Check, HostOp, HostSite, Region, Snapshot, SourceLoop, Warning, Word};
pub use skeletons::Pattern;
pub use stages::{Form, Outcome, Stage};
pub use state::{ENDED, Frame, Link, Object, State};
pub use tables::{Aspect, Factory, Table, TableKind};
pub use tallies::Tally;
pub use trail::{Trail, Variable};
pub use types::{Classes, EXACT, LONGEST_TUPLE, SeqKind, Type, array_element};
pub use value::{BigOp, Val};

/// Python versions of the builtins that loop. They are inlined like any function, and can be handed back anywhere.
pub const PRELUDE: &str = concat!(
    include_str!("prelude.py"),
    include_str!("operators.py"),
    include_str!("containers.py"),
    include_str!("strings.py")
);
