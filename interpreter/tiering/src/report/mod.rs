//! What was done with each hot loop, and why: for `--explain` and `--report`.
//!
//! [`clues`] ties a compiled region to its source, [`journal`] gathers facts over all the regions that a loop has been
//! part of, and [`wording`], [`obstacle`] and [`plan`] put them in the terms of the Python program.

mod clues;
mod journal;
mod obstacle;
mod plan;
mod source;
mod wording;

use std::fmt::Write;

pub use clues::Clues;
pub use journal::Journal;
use serde::Serialize;

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub loops: Vec<Entry>,
    /// Functions that were compiled from their start.
    pub functions: Vec<Entry>,
}

#[derive(Debug, Serialize)]
pub struct Entry {
    pub file: String,
    pub line: u32,
    /// Where most of its work ran.
    pub backend: Tier,
    /// Each time its iterations were analysed, they were shown to be independent.
    pub parallel: bool,
    pub reason: String,
    /// The time in its kernel, or else in the compiled region that holds it.
    pub seconds: f64,
    /// How many iterations one vector instruction serves, or 0.
    pub lanes: u32,
    /// The parts of its plan, with commas between them, unless it simply ran in order.
    pub schedule: Option<String>,
    /// An estimate of the most that any schedule could gain, where a chain of dependences sets one.
    pub bound: Option<f64>,
    /// What could be changed in the program.
    pub advice: Option<String>,
    /// What `--explain` says of the plan and the bound, each after a heading.
    #[serde(skip)]
    details: Vec<(&'static str, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Tier {
    Interpreter,
    Native,
    Threads,
}

impl Report {
    pub fn to_json(&self) -> String {
        format!("{:#}\n", serde_json::json!({ "version": 1, "loops": self.loops, "functions": self.functions }))
    }

    /// A line for each loop, with its details indented below it.
    pub fn explain(&self) -> String {
        if self.loops.is_empty() {
            return "pyp: no loop was hot enough to compile\n".to_owned();
        }
        self.loops.iter().fold(String::new(), |mut text, entry| {
            let lanes = if entry.lanes > 0 { format!(", {} lanes", entry.lanes) } else { String::new() };
            let Entry { file, line, backend, seconds, reason, details, advice, .. } = entry;
            let _ = writeln!(text, "{file}:{line}: {backend}{lanes}, {seconds:.3} s: {reason}");
            let details = details.iter().map(|(heading, detail)| (*heading, detail));
            for (heading, detail) in details.chain(advice.iter().map(|advice| ("try", advice))) {
                let _ = writeln!(text, "    {heading}: {detail}");
            }
            text
        })
    }
}
