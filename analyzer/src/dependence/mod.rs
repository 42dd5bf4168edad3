//! The run-time stage: decides, from a kernel's actual arguments, how many of its next iterations are independent.
//!
//! `a[i] = a[i + k]` is independent for any count if `k` is 0, and for `k` iterations at a time otherwise. Each pair of
//! accesses goes only as far through the [`Method`]s as it must, and a [`Prover`] remembers the answers.
//! Doubt shortens the run: that costs speed, never a wrong result.

mod backup;
mod exact;
mod extent;
mod inspector;
mod linear;
mod prover;
mod question;
mod rows;
#[cfg(test)]
mod tests;
mod walk;

use std::sync::Arc;

pub use backup::Backup;
pub use extent::{extent, filled};
use linear::{Cover, Linear};
pub use prover::Prover;
use question::{Clash, Question};
use rows::Tables;
pub use walk::are_below;
use walk::{Indexes, Piece};

use crate::ir::Value;
use crate::kernel::Kernel;
use crate::kernel::address::Address;

/// The work that [`prove`], [`keeps_lag`] and [`keeps_to_columns`] may do. A unit is about a nanosecond.
const WORK: u64 = 20_000_000;

/// A view of the sequences that a kernel's arguments refer to.
pub trait Memory {
    fn len(&self, seq: u64) -> u64;
    /// The same for two sequences whose indexes name the same elements, as with the views of one array.
    fn identity(&self, seq: u64) -> u64;
    /// The sequence in a column of an element, or `None` if that element is something else.
    fn row(&self, seq: u64, column: u8, index: u64) -> Option<u64>;
    /// Replaces each index with the word in that column of its element, or with 0 if there is none.
    fn load(&self, seq: u64, column: u8, indexes: &mut [i64]);
    fn bytes(&self, seq: u64, column: usize) -> &[u8];
}

/// Proof that a kernel's next iterations may run in any order.
pub struct Independent {
    finding: Arc<Finding>,
    /// The arguments as they were at the finding's first iteration, and how many iterations have run since.
    args: Vec<u64>,
    skipped: u64,
    backup: Option<Arc<Backup>>,
}

/// The ways to show that accesses do not meet, from the cheapest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Method {
    /// Their subscripts are ranges that stay apart, or their sequences are different arguments.
    #[default]
    Subscripts,
    /// Each iteration has rows of its own.
    Rows,
    /// No integers solve their equations.
    Solver,
    /// Their addresses were computed and compared.
    Inspector,
}

/// The dependence that ends a run of independent iterations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Witness {
    /// Positions in [`Kernel::accesses`], and an instruction of each.
    pub earlier: usize,
    pub later: usize,
    pub insts: [Value; 2],
    pub kind: Kind,
    /// In iterations.
    pub distance: u64,
    /// Otherwise it could only not be ruled out, and the two may be the other way round.
    pub certain: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The later access reads what the earlier wrote.
    Flow,
    /// It overwrites what the earlier read.
    Anti,
    /// Both write.
    Output,
    /// It looks at a sequence that the earlier appends to.
    Append,
}

/// Elements `first`, `first + stride`, ... of one sequence, `count` in all.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Span {
    pub seq: u64,
    pub first: u64,
    pub stride: u64,
    pub count: u64,
}

/// A part of a footprint.
#[derive(Clone, Copy, Debug)]
pub enum Elements<'a> {
    Span(Span),
    /// Indexes that are out of range name nothing.
    List {
        seq: u64,
        indexes: &'a [i64],
    },
}

/// What was found for one set of arguments.
struct Finding {
    asked: u64,
    run: u64,
    writes: Vec<Write>,
    witness: Option<Witness>,
    method: Method,
    /// It holds only while the lists that were looked into do not change.
    reads_data: bool,
    /// More work might have found a longer run.
    is_hasty: bool,
}

struct Write {
    /// See [`crate::kernel::column_bit`].
    columns: u64,
    cover: Cover,
    /// The address, if the cover has no root, or other iterations write some of it so that it must not be restored.
    exact: Option<Arc<Address>>,
}

/// Finds the longest run of independent iterations, up to `trips`, that starts at the kernel's next one.
/// That can be none, if the loop reads a sequence that it appends to. It uses no inspector, and remembers nothing.
pub fn prove(kernel: &Kernel, args: &[u64], trips: u64, memory: &impl Memory) -> Independent {
    let question = Question::new(&kernel.accesses, args, trips, memory);
    let finding = question.answer(Method::Solver, &mut Tables::default(), &mut { WORK });
    Independent { finding: Arc::new(finding), args: args.into(), skipped: 0, backup: None }
}

/// Whether each iteration may follow the one before it through the kernel's one inner loop, `lag` steps behind.
/// That is so if no access meets one that an earlier iteration makes more than `lag` steps further on.
pub fn keeps_lag(kernel: &Kernel, args: &[u64], trips: u64, memory: &impl Memory, lag: u64) -> bool {
    Question::new(&kernel.accesses, args, trips, memory).keeps_lag(lag, &mut { WORK })
}

/// Whether accesses meet, in one iteration or in two, only after the same number of steps of the kernel's one inner loop.
pub fn keeps_to_columns(kernel: &Kernel, args: &[u64], trips: u64, memory: &impl Memory) -> bool {
    Question::new(&kernel.accesses, args, trips, memory).keeps_to_columns(&mut { WORK })
}

impl Independent {
    pub fn trips(&self) -> u64 {
        self.finding.run - self.skipped
    }

    /// Why there are fewer than were asked for.
    pub fn witness(&self) -> Option<Witness> {
        self.finding.witness
    }

    /// The dearest method that was used.
    pub fn method(&self) -> Method {
        self.finding.method
    }

    /// Whether the analysis ran out of work, so that it may find more another time.
    pub fn is_hasty(&self) -> bool {
        self.finding.is_hasty
    }

    /// What chunks may use in place of copies of their footprints, while this proof lasts.
    pub fn backup(&self) -> Option<&Arc<Backup>> {
        self.backup.as_ref()
    }

    /// One that names whole ranges, where this names the very elements. It vouches for no iteration, so it is of use
    /// only to chunks that run in order.
    pub fn coarse(&self) -> Option<Independent> {
        let Finding { asked, ref writes, witness, method, reads_data, is_hasty, .. } = *self.finding;
        let coarse =
            |it: &Write| it.cover.root.map(|_| Write { columns: it.columns, cover: it.cover.clone(), exact: None });
        let writes =
            writes.iter().any(|it| it.exact.is_some()).then(|| writes.iter().map(coarse).collect::<Option<_>>())??;
        let finding = Finding { asked, run: self.skipped, writes, witness, method, reads_data, is_hasty };
        Some(Independent { finding: Arc::new(finding), args: self.args.clone(), skipped: self.skipped, backup: None })
    }

    /// Names all that iterations `start..end` may write, with the set of its columns. They may be any of those that
    /// were asked about. If they are within the run, no other iteration of the run writes any of it.
    pub fn footprint(&self, start: u64, end: u64, memory: &impl Memory, visit: &mut impl FnMut(u64, Elements<'_>)) {
        let (start, end) = (start + self.skipped, end + self.skipped);
        for Write { columns, cover, exact } in &self.finding.writes {
            let mut name = |piece: Piece<'_>, _: &mut u64| {
                let Piece { seq, indexes, .. } = piece;
                let elements = match indexes {
                    Indexes::List(indexes) => Elements::List { seq, indexes },
                    Indexes::Line { first, slope, count } => {
                        Elements::Span(Linear::span(Linear::points(first, slope, count), seq, memory.len(seq)))
                    }
                };
                visit(*columns, elements);
                Some(())
            };
            // Within the run, the proof has shown that the walk succeeds.
            let walk = |address: &Arc<Address>| {
                walk::run(address, &self.args, start..end, memory, &mut { u64::MAX }, &mut name)
            };
            if exact.as_ref().and_then(walk).is_none() {
                cover.spans(&self.args, start, end, memory, &mut |span| visit(*columns, Elements::Span(span)));
            }
        }
    }
}

/// Takes `amount` from the work that is left, if there is as much.
fn spend(work: &mut u64, amount: u64) -> Option<()> {
    *work = work.checked_sub(amount)?;
    Some(())
}
