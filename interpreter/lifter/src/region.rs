//! What lifting gives: a graph, and all that the host needs to enter it, serve it and take back its frames.

use std::collections::BTreeSet;

use pyp_analyzer::cfg::Cfg;
use pyp_analyzer::helpers::Helper;
use pyp_analyzer::ir::{End, ExitData, Func, Op};
use pyp_analyzer::skeleton::Skeleton;
use pyp_ufuncs::{Fault, Faults};
use rustpython_compiler_core::bytecode::{BinaryOperator, ComparisonOperator, ConvertValueOparg};

use crate::code::{CodeId, Name};
use crate::instances::Birth;
use crate::live::{Fact, Look, Path, Paths};
use crate::profile::{Cause, Doubt, Origin, Spot};
use crate::records::Records;
use crate::skeletons::Pattern;
use crate::state::State;
use crate::tables::Aspect;
use crate::trail::Trail;
use crate::types::{Classes, Type};
use crate::value::Val;

pub struct Region {
    pub func: Func,
    pub helpers: Vec<Helper>,
    /// The function of each helper.
    pub helper_codes: Vec<CodeId>,
    /// What was found in the functions that it took in.
    pub skeletons: Vec<(CodeId, Skeleton)>,
    pub paths: Paths,
    pub classes: Classes,
    pub records: Option<Records>,
    pub births: Vec<Birth>,
    /// What must hold at each entry.
    pub checks: Vec<(Path, Check)>,
    /// The values that fill the graph's input words, in order.
    pub inputs: Vec<(Path, Type)>,
    /// Dicts, cells and iterators whose contents the region keeps to itself. No two may be one object.
    pub watched: Vec<Path>,
    /// Variables that the region may overwrite. Dropping what they hold must run no finaliser.
    pub overwritten: Vec<Path>,
    /// The most frames that are inlined at once.
    pub depth: usize,

    /// These are indexed by the numbers in the graph's states, exits, host operations and loop headers.
    pub snapshots: Vec<Snapshot>,
    pub causes: Vec<Cause>,
    pub hosts: Vec<HostSite>,
    pub loops: Vec<SourceLoop>,
    pub trail: Trail,
}

impl Region {
    /// Why the region cannot run a loop or a helper, if it cannot, and has nothing to learn that would let it.
    pub fn dead_end(&self, entry: Spot) -> Option<Cause> {
        /// The instructions that make unrolled loops worth the cost of getting in and out.
        const SUBSTANTIAL: usize = 12;
        let cfg = Cfg::new(&self.func);
        let blocks = || cfg.order.iter().map(|&block| &self.func.blocks[block]);
        let exits =
            blocks().filter_map(|data| if let End::Exit(exit) = data.end { Some(self.func.exits[exit]) } else { None });
        let stays_in_loop = |exit: &ExitData| {
            exit.state.is_some_and(|state| self.snapshots[self.func.states[state].snapshot as usize].in_loop)
        };
        let (inside, outside): (Vec<_>, Vec<_>) = exits.partition(stays_in_loop);
        let cause = |exit: &ExitData| self.causes[exit.cause as usize];
        let has_cycle = cfg.order.iter().any(|&block| cfg.preds[block].iter().any(|&pred| cfg.goes_back(pred, block)));
        let is_unrolled = inside.is_empty()
            && !self.loops.is_empty()
            && blocks().map(|data| data.insts.len()).sum::<usize>() >= SUBSTANTIAL;
        let can_learn =
            inside.iter().chain(&outside).any(|exit| matches!(cause(exit).doubt, Doubt::Host(_) | Doubt::Caught));
        let ended = Cause { spot: entry, doubt: Doubt::Returned, in_prelude: false, restarts: None };
        let recurs = blocks().flat_map(|data| &data.insts).any(|&value| matches!(self.func[value].op, Op::Invoke(_)));
        (!has_cycle && !recurs && !is_unrolled && !can_learn)
            .then(|| inside.iter().chain(&outside).map(cause).next().unwrap_or(ended))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Check {
    Looks(Look),
    /// An int or a float with these bits. Its type is among the inputs.
    Bits(u64),
    Same(Path),
    Other(Path),
    /// Whether this holds of the class.
    Fact(Fact, bool),
    Bound,
    /// NumPy's `errstate` ignores just these. The path does not matter.
    Ignored(Faults),
    /// It would do nothing, coming from code whose globals are at the path.
    Silenced(Warning),
}

/// One of NumPy's floating-point warnings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Warning {
    pub fault: Fault,
    pub operation: &'static str,
    /// The operation is an operator on scalars.
    pub scalar: bool,
    pub line: u32,
}

/// A state whose words are indexes into `words`.
pub struct Snapshot {
    pub state: State,
    pub words: Vec<Word>,
    /// The frame that was taken over is inside a loop.
    pub in_loop: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Word {
    /// This value of the graph's state.
    Saved(u32),
    Input(u32),
    Constant(u64),
}

/// A loop of the user's code. One in the prelude counts as the call that led to it.
#[derive(Clone, Debug)]
pub struct SourceLoop {
    pub spot: Spot,
    pub unrolled: bool,
    pub patterns: BTreeSet<Pattern>,
}

/// An operation that the host performs on the VM's objects, if it can do so without running Python code.
pub struct HostSite {
    pub op: HostOp,
    /// Their words are indexes into the words passed.
    pub operands: Vec<Val>,
    pub result: Type,
    pub origin: Origin,
    /// For one that cannot be repeated: how many operands its instruction pops, and the next instruction.
    /// If it gives an unexpected type, the host finishes that instruction when it takes the frames back.
    pub completion: Option<(usize, u32)>,
    /// The first word is a native sequence that the operation may change.
    pub changes: bool,
    /// About how many of the program's instructions run for each time that it does.
    pub instructions: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HostOp {
    /// Gives its operand, as the result's type.
    Convert,
    Binary(BinaryOperator),
    Compare(ComparisonOperator),
    Negative,
    Positive,
    Invert,
    Truth,
    Is,
    /// `container, item`.
    Contains,
    Len,
    Type,
    /// `container, key [, value]`.
    GetItem,
    SetItem,
    DeleteItem,
    GetAttribute(Name),
    SetAttribute(Name),
    /// Declines if the instance has its own attribute of this name.
    Lacks(Name),
    /// `callable, arguments..., names of the last ones`.
    Call,
    /// `generator [, bits]`: `random()`, or `getrandbits` of 1 to 32.
    Draw,
    /// `generator, needed, supplied`: computes more of its words, and gives how many there are.
    Supply,
    Iter,
    /// Gives an unbound value at the end.
    Next,
    /// Gives a tuple of this many items.
    Unpack(u32),
    /// Of a chain of pairs: gives a list of its heads, and its last tail.
    Heads,
    /// `heads, last tail`: gives the chain, with the last of the heads in front.
    Link,
    /// `value, specification`.
    Format,
    Stringify(ConvertValueOparg),
    Join,
    /// `fields...`: an instance with this birth.
    Instance(u32),
    /// Of a dict.
    View(Aspect),
    BuildDict,
    BuildSet,
    /// `list, item`.
    Append,
    /// `set, item`, or `set, items`.
    SetAdd,
    SetUpdate,
}

impl HostOp {
    /// Whether it may keep an operand, or look for that very object.
    pub(crate) fn sees_identity(self) -> bool {
        use HostOp::*;
        matches!(self, Is | Contains | GetItem | SetItem | DeleteItem | SetAttribute(_) | Call)
            || matches!(self, Instance(_) | BuildDict | BuildSet | Append | SetAdd)
    }
}
