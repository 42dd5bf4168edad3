//! Kernels: loops cut out of a graph so that their iterations can run in any order.
//!
//! The graph keeps its own copy of each loop. Now and then it offers the remaining iterations to the kernel, which
//! runs some, all or none of them, and gives back the loop's variables as they are after those. Whatever a kernel
//! cannot do (an error, a `break`, a call to the host) is one thing to it: failure. The chunk that failed and all
//! later ones are undone, and the graph runs those iterations in order.
//!
//! This is the static stage of the analysis. What depends on addresses and bounds is left in [`Kernel::accesses`]
//! for [`crate::dependence`].

mod accesses;
pub mod address;
mod attach;
mod bounds;
pub(crate) mod carried;
mod copies;
pub(crate) mod counted;
mod endless;
mod extract;
mod extremes;
mod fold;
pub mod needs;
mod ordered;
mod prints;
mod reach;
mod regroup;
pub mod rehearsal;
pub mod rough;
mod rows;
mod running;
pub(crate) mod sink;
mod sums;
mod supplies;
mod trace;
mod updates;

pub use accesses::{Access, Touch, column_bit};
pub use carried::{combine, identity};
pub use copies::Merge;
pub use endless::MAY_BE_ENDLESS;
pub use prints::{Deferral, Deferred, Operand, Script};
pub use reach::{Reach, reaches};
pub use supplies::Supply;

use rustc_hash::FxHashMap;

use crate::cfg::Cfg;
use crate::cost::outlook::Outlook;
use crate::ir::{Binary, Block, Broken, Class, Func, Level, Value, verify};

/// Serialised, it has only what running a chunk needs.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Kernel {
    /// Runs `in0` iterations. The loop's variables follow, then what it reads from outside, then a sequence for each log.
    /// Returns the variables, then the flags that [`Variable::Last`] names.
    pub body: Func,
    pub variables: Vec<Variable>,
    /// How many words the graph passes: the inputs of `body` before its logs.
    pub arguments: usize,
    pub logs: Vec<Log>,
    #[serde(skip)]
    pub accesses: Vec<Access>,
    /// Set if it reads memory that the host refills.
    #[serde(skip)]
    pub supplies: Option<Vec<Supply>>,
    /// Some paths were cut off unanalysed, so a failure may hide a dependence.
    pub speculative: bool,
    /// A recurrence that is no reduction was split off, to run in order.
    pub split: bool,
    /// The front end's name for the loop.
    pub source: u32,
    /// The kernel of the nearest enclosing loop that has one.
    pub parent: Option<usize>,
    /// The same loop with the same arguments, where each chunk has its own copy of some sequences.
    #[serde(skip)]
    pub private: Option<Box<Kernel>>,
    /// For reports: the graph's value that each instruction of `body` was copied from.
    #[serde(skip)]
    pub origins: FxHashMap<Value, Value>,
}

/// How a variable of the loop gets its value after several chunks have run.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Variable {
    Unchanged,
    Counter(Step),
    /// Each chunk starts from the operation's identity.
    Reduction(Binary),
    /// From the last chunk whose result at this position says that it assigned the variable.
    Last {
        assigned: usize,
    },
    /// Computed by the fold of a log.
    Folded,
    /// A recurrence. Only a body from [`crate::restructure::stages`], whose chunks hand it on, may be run.
    Carried,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Step {
    Constant(i64),
    Argument(u32),
}

/// A sequence that each chunk appends to, and that is then committed in the order of the chunks.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Log {
    pub class: Class,
    pub commit: Commit,
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub enum Commit {
    /// Onto the sequence that is this argument.
    Extend(u32),
    /// Through a function that takes the kernel's arguments, with the log in place of `in0`, and returns `variables`.
    /// If it is `filtered`, chunks log less once those variables have seen some iterations.
    Fold { func: Box<Func>, variables: Vec<usize>, filtered: bool },
    /// By a proof that the fold may be regrouped. `sum_up` takes what such a function does, and returns a summary of the
    /// log. `apply` takes the kernel's arguments and then that, and returns `variables`. Either may fail.
    Regrouped { sum_up: Box<Func>, apply: Box<Func>, variables: Vec<usize> },
    /// By the host, which runs a script for each row: the one that the column `tag` names, or else the only one.
    Print {
        #[serde(skip)]
        scripts: Vec<Script>,
        tag: Option<u8>,
    },
    /// Into the sequence that is this argument, which must not be the memory of any of `rivals`.
    Merge { target: u32, merge: Merge, rivals: Vec<u32> },
}

impl Kernel {
    /// The arguments that chunks have their own copies of, and how each goes back.
    pub fn copies(&self) -> impl Iterator<Item = (u32, Merge)> {
        self.logs.iter().filter_map(|log| match log.commit {
            Commit::Merge { target, merge, .. } => Some((target, merge)),
            _ => None,
        })
    }

    /// Whether its iterations leave nothing to combine: no log, no reduction and no recurrence.
    pub fn gathers_nothing(&self) -> bool {
        let is_plain = |it: &Variable| matches!(it, Variable::Unchanged | Variable::Counter(_) | Variable::Last { .. });
        self.logs.is_empty() && self.variables.iter().all(is_plain)
    }

    /// Whether a chunk that has succeeded may yet have to be undone.
    pub fn commits_may_fail(&self) -> bool {
        self.logs.iter().any(|log| !matches!(log.commit, Commit::Extend(_) | Commit::Fold { .. }))
    }
}

/// Why a loop's iterations stay in order. A refusal may only mean that no proof was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Refusal {
    #[error("the number of iterations is not known when it starts")]
    Uncounted,
    #[error("every iteration does something that needs the interpreter's objects")]
    NeedsHost,
    #[error("an iteration uses a variable that an earlier one set")]
    CarriedVariable,
    #[error("it resizes or reorders a container that other iterations can reach")]
    Resizes,
    #[error("it writes to a list that cannot be identified beforehand")]
    UnknownTarget,
    #[error("its control flow has a cycle with two ways in")]
    Irreducible,
}

/// What became of one natural loop of a graph.
#[derive(Clone, Copy, Debug)]
pub struct Verdict {
    pub source: u32,
    /// In the graph as it was given.
    pub header: Block,
    pub kernel: Result<usize, Refusal>,
    /// These are as in [`Kernel`].
    pub parent: Option<usize>,
    pub speculative: bool,
    pub split: bool,
}

/// Finds the kernels of an optimised graph, and makes the graph offer its loops to them.
/// `deferrals` has an entry for each operation of the host.
pub fn find(graph: &mut Func, deferrals: &[Deferral]) -> Result<(Vec<Kernel>, Vec<Verdict>), Broken> {
    running::run(graph);
    let cfg = Cfg::new(graph);
    let (mut kernels, mut verdicts, mut offers) = (Vec::new(), Vec::new(), Vec::new());
    let mut nearest: Vec<Option<usize>> = Vec::new();
    for nest in &cfg.loops {
        let parent = nest.parent.and_then(|outer| nearest[outer]);
        nearest.push(parent);
        let Some(source) = graph.blocks[nest.header].source else { continue };
        let kernel = extract::run(graph, &cfg, nest, source, parent, deferrals).map(|(kernel, offer)| {
            kernels.push(kernel);
            offers.push((offer, Outlook::of(graph, &cfg, nest)));
            *nearest.last_mut().expect("just pushed") = Some(kernels.len() - 1);
            kernels.len() - 1
        });
        let (speculative, split) = kernel.map_or((false, false), |id| (kernels[id].speculative, kernels[id].split));
        verdicts.push(Verdict { source, header: nest.header, kernel, parent, speculative, split });
    }
    // Inner loops first: attaching splits a header, which may be the block that an inner loop is entered from.
    for (id, (offer, outlook)) in offers.iter().enumerate().rev() {
        attach::run(graph, offer, outlook, id as u32);
    }
    let private = kernels.iter().filter_map(|kernel| kernel.private.as_deref());
    kernels.iter().chain(private).try_for_each(|kernel| verify(&kernel.body, Level::Kernel))?;
    verify(graph, Level::Graph)?;
    Ok((kernels, verdicts))
}

/// How many loops deep a kernel is.
pub fn depth(kernel: &Kernel) -> u32 {
    Cfg::new(&kernel.body).loops.iter().map(|nest| nest.depth).max().unwrap_or(0)
}

/// The header of a kernel's own loop.
pub(crate) fn outermost(cfg: &Cfg) -> Option<Block> {
    cfg.loops.first().map(|nest| nest.header)
}
