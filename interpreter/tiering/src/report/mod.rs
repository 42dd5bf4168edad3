//! What was done with each hot loop, and why: for `--explain` and `--report`.
//!
//! [`clues`] ties a compiled region to its source, [`journal`] gathers facts over all the regions that a loop has been
//! part of, and [`wording`], [`obstacle`] and [`plan`] put them in the terms of the Python program. [`html`]
//! lays the result out as a page, with the [`dependences`] and the [`listings`].

mod candidates;
mod clues;
mod cluster;
mod dependences;
mod functions;
mod gpu;
mod html;
mod journal;
mod listings;
mod obstacle;
mod plan;
mod source;
mod wording;

use std::fmt::Write;

pub use candidates::Candidate;
pub use clues::Clues;
pub use dependences::{Dependences, Edge, Link, Node, Role};
pub use journal::Journal;
pub use listings::Listing;
use serde::Serialize;

/// What was done with each hot loop and function, and why.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The time from the start of the runtime to this report.
    pub seconds: f64,
    /// Loops that were hot or were compiled with one that was, by file and line.
    pub loops: Vec<Entry>,
    /// Functions that were compiled from their start.
    pub functions: Vec<Entry>,
}

/// What was done with one loop or function.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Entry {
    /// The name of its file, as tracebacks give it.
    pub file: String,
    /// Its first line, counted from 1.
    pub line: u32,
    /// Where most of its work ran.
    pub backend: Tier,
    /// Each time its iterations were analysed, they were shown to be independent.
    pub parallel: bool,
    /// Why, in words that may change.
    pub reason: String,
    /// The time in its kernel, or else in the compiled region that holds it, less the kernels of other loops.
    pub seconds: f64,
    /// The time is its own. Otherwise it is an upper bound.
    pub own_time: bool,
    /// How many iterations one vector instruction serves, or 0.
    pub lanes: u32,
    /// The name of the GPU on which its own kernel ran, if it did.
    pub adapter: Option<String>,
    /// If it was open to other ranks: the iterations that each then ran, or the calls that each made ahead of their turn.
    pub ranks: Vec<u64>,
    /// The parts of its plan, with commas between them, unless it simply ran in order.
    pub schedule: Option<String>,
    /// For a function: the patterns that were found in it, with commas between them.
    pub skeleton: Option<String>,
    /// An estimate of the most that any schedule could gain, where a chain of dependences sets one.
    pub bound: Option<f64>,
    /// What could be changed in the program.
    pub advice: Option<String>,
    /// The tiers that were priced for it.
    pub candidates: Vec<Candidate>,
    /// What `--explain` says of the plan and the bound, each after a heading.
    #[serde(skip)]
    details: Vec<(&'static str, String)>,
    /// Its dependence graph, which is empty for a function.
    pub dependences: Dependences,
    /// The code that was generated for it.
    #[serde(skip)]
    pub listings: Vec<Listing>,
}

/// Where code runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Tier {
    /// In RustPython's interpreter.
    Interpreter,
    /// As machine code, on one thread.
    Native,
    /// As machine code, on several threads.
    Threads,
    /// As a shader, on the GPU.
    Gpu,
    /// As machine code, on several ranks of a job.
    Cluster,
}

impl Report {
    /// What `--report=FILE.json` writes.
    pub fn to_json(&self) -> String {
        let Self { seconds, loops, functions } = self;
        format!(
            "{:#}\n",
            serde_json::json!({ "version": 1, "seconds": seconds, "loops": loops, "functions": functions })
        )
    }

    /// What `--report=FILE.html` writes: one page that needs no other file. It holds the source as that is now.
    pub fn to_html(&self) -> String {
        html::Page::new(self).to_string()
    }

    /// A line for each loop, with its details indented below it.
    pub fn explain(&self) -> String {
        let functions = || self.functions.iter().filter(|entry| entry.reason != functions::PLAIN);
        if self.loops.is_empty() && functions().next().is_none() {
            return "pyp: no loop was hot enough to compile\n".to_owned();
        }
        self.loops.iter().chain(functions()).fold(String::new(), |mut text, entry| {
            let lanes = if entry.lanes > 0 { format!(", {} lanes", entry.lanes) } else { String::new() };
            let Entry { file, line, backend, seconds, reason, .. } = entry;
            let _ = writeln!(text, "{file}:{line}: {backend}{lanes}, {seconds:.3} s: {reason}");
            for (heading, detail) in entry.remarks() {
                let _ = writeln!(text, "    {heading}: {detail}");
            }
            text
        })
    }
}

impl Entry {
    /// What there is to say beyond the reason, each under a heading.
    fn remarks(&self) -> impl Iterator<Item = (&'static str, &String)> {
        let details = self.details.iter().map(|(heading, detail)| (*heading, detail));
        details.chain(self.advice.iter().map(|advice| ("try", advice)))
    }
}
