//! The parts of a loop's plan: how it was scheduled, how that was shown to be right, and what was left in order.

use pyp_analyzer::dependence::Method;
use pyp_analyzer::kernel::{Commit, Kernel, Variable};
use pyp_analyzer::restructure::Schedule;
use pyp_backends::KernelStats;

/// `Display` gives the name that `schedule` lists.
#[derive(Clone, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Part {
    #[strum(to_string = "blocks of {0}")]
    Blocks(u64),
    Interchange,
    Wavefront,
    Doacross,
    Distribution,
    #[strum(to_string = "one kernel")]
    Whole,
    Threads,
    #[strum(to_string = "{0} lanes")]
    Lanes(u32),
    Inspector,
    /// With what they are for.
    #[strum(to_string = "private copies")]
    Copies(String),
    #[strum(to_string = "ordered fold")]
    Fold,
    #[strum(to_string = "associative fold")]
    Regrouped,
    #[strum(to_string = "ordered appends")]
    Appends,
    #[strum(to_string = "ordered prints")]
    Prints,
}

/// The plan of a loop whose kernel ran, but for its lanes. `commits` are the kernel's.
pub fn of(stats: &KernelStats, commits: &[Part]) -> Vec<Part> {
    let schedule = stats.schedule.map(|schedule| match schedule {
        Schedule::Blocks => Part::Blocks(stats.shortest_run.unwrap_or(0)),
        Schedule::InOrder => Part::Whole,
        Schedule::Interchange => Part::Interchange,
        Schedule::Stages => Part::Doacross,
        Schedule::Wavefront => Part::Wavefront,
    });
    let mut purposes: Vec<_> = stats.copies.iter().map(ToString::to_string).collect();
    purposes.dedup();
    let parts = [
        schedule,
        stats.is_mostly_threaded().then_some(Part::Threads),
        // An inspection that found a dependence is no part of the plan.
        (stats.method == Method::Inspector && purposes.is_empty()).then_some(Part::Inspector),
        (!purposes.is_empty()).then(|| Part::Copies(purposes.join(" and "))),
    ];
    parts.into_iter().flatten().chain(commits.iter().cloned()).collect()
}

/// What a kernel gathers chunk by chunk, to be done in order.
pub fn commits(kernel: &Kernel) -> Vec<Part> {
    let mut parts = Vec::new();
    for log in &kernel.logs {
        let part = match log.commit {
            Commit::Extend(_) => Part::Appends,
            Commit::Fold { .. } if kernel.split && !kernel.variables.contains(&Variable::Carried) => Part::Distribution,
            Commit::Fold { .. } => Part::Fold,
            Commit::Regrouped { .. } => Part::Regrouped,
            Commit::Print { .. } => Part::Prints,
            Commit::Merge { .. } => continue,
        };
        parts.extend((!parts.contains(&part)).then_some(part));
    }
    parts
}

impl Part {
    /// A sentence for `--explain`, unless its first line has said it all.
    pub fn meaning(&self) -> Option<String> {
        let meaning = match self {
            Self::Threads | Self::Lanes(_) => return None,
            Self::Blocks(_) => "runs of independent iterations, one after another; the number is the shortest",
            Self::Interchange => "each thread runs all the iterations, but only its own stretch of the inner loop",
            Self::Wavefront => "each iteration runs a few steps of the inner loop behind the one before",
            Self::Doacross => "chunks of iterations hand the recurrence on in order, and overlap in all else",
            Self::Distribution => "the recurrence runs in order, after the rest of each chunk has run",
            Self::Whole => "in order, but optimised together with the loops inside it",
            Self::Inspector => "the subscripts were computed and compared before the loop ran",
            Self::Copies(purposes) => &format!("each chunk works on its own copy of a list, as {purposes}"),
            Self::Fold => "the terms of a sum or a search are computed first, and combined in order",
            Self::Regrouped => "its operator was proved to be associative or affine, so each chunk folds its own terms",
            Self::Appends => "each chunk gathers its items, and they are appended in order",
            Self::Prints => "each chunk gathers its values, and they are printed in order",
        };
        Some(format!("{self}: {meaning}"))
    }
}
