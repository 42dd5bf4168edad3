//! What rank 0 asks of another, and what comes back. A reference in these is a name in the rank's [`Ledger`].

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use pyp_analyzer::forks::Sharing;
use pyp_analyzer::kernel::needs;
use serde::{Deserialize, Serialize};

use super::ledger::{Ledger, Parcel};
pub use super::post::{Letter, wait};
use crate::helpers::Helpers;
use crate::parallel::Outline;

#[derive(Serialize, Deserialize)]
pub enum Order {
    Job(Box<Job>),
    /// To be answered at once, with no bulk.
    Echo,
    Quit,
}

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub number: u64,
    /// The programs that are new to the rank, and those that it will not need again.
    pub programs: Vec<(u64, Vec<u8>)>,
    pub retired: Vec<u64>,
    pub parcel: Parcel,
    pub helpers: Option<HelperRun>,
    pub work: Work,
}

#[derive(Serialize, Deserialize)]
pub enum Work {
    Chunks(Chunks),
    Call(Call),
}

/// Consecutive chunks of a strip.
#[derive(Serialize, Deserialize)]
pub struct Chunks {
    pub kernel: u64,
    /// At the first of them, with the number of iterations in all.
    pub args: Words,
    /// The argument that is to be the handle of the helpers.
    pub handle: Option<usize>,
    pub chunk: u64,
    /// What each may write.
    pub writes: Vec<Outline>,
}

/// A task of a fork.
#[derive(Serialize, Deserialize)]
pub struct Call {
    pub helper: usize,
    pub args: Words,
    pub images: Vec<SentImage>,
}

#[derive(Serialize, Deserialize)]
pub struct SentImage {
    pub name: u64,
    pub rows: u64,
    pub sharing: Sharing,
    pub origin: usize,
}

#[derive(Serialize, Deserialize)]
pub struct HelperRun {
    pub program: u64,
    pub inputs: Words,
    pub frames: i64,
}

/// Some words, and which of them are references.
#[derive(Serialize, Deserialize)]
pub struct Words {
    pub all: Vec<u64>,
    pub references: Vec<usize>,
}

/// The answer to [`Chunks`]: those before the first that failed. What they wrote follows the parcel's bulk.
#[derive(Serialize, Deserialize)]
pub struct Ran {
    pub parcel: Parcel,
    pub chunks: Vec<RanChunk>,
    pub time: Duration,
}

#[derive(Serialize, Deserialize)]
pub struct RanChunk {
    pub results: Words,
    pub logs: Vec<u64>,
    pub summaries: Vec<Vec<u64>>,
}

/// The answer to a [`Call`].
#[derive(Serialize, Deserialize)]
pub struct Called {
    pub parcel: Parcel,
    pub status: u64,
    pub clipped: bool,
    pub results: Words,
    pub copies: Vec<ChangedCopy>,
    pub time: Duration,
}

#[derive(Serialize, Deserialize)]
pub struct ChangedCopy {
    pub rows: u64,
    pub marks: Vec<u8>,
    pub keeps_marks: bool,
}

/// The IR of a kernel or of a graph's helpers, which each rank is sent once.
pub struct Program {
    pub id: u64,
    pub bytes: Arc<[u8]>,
}

/// A graph's helpers, and which of its inputs they read as references.
pub struct HelperProgram {
    pub program: Program,
    pub references: Vec<usize>,
}

impl Program {
    pub fn new(ir: &impl Serialize) -> Program {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let bytes = postcard::to_allocvec(ir).expect("all IR can be encoded");
        Program { id: COUNT.fetch_add(1, Relaxed), bytes: bytes.into() }
    }
}

impl HelperProgram {
    pub fn of(helpers: &Helpers) -> Result<HelperProgram, needs::Homebound> {
        helpers.all.iter().try_for_each(|helper| needs::can_travel(&helper.body))?;
        let mut references: Vec<_> =
            helpers.all.iter().flat_map(|it| needs::references(&it.body)).map(|it| it.0).collect();
        references.sort_unstable();
        references.dedup();
        Ok(HelperProgram { program: Program::new(&helpers.all), references })
    }

    /// # Safety
    /// As for [`Ledger::words`].
    pub unsafe fn run(&self, inputs: &[u64], frames: i64, ledger: &mut Ledger) -> HelperRun {
        // SAFETY: the caller's promise.
        HelperRun { program: self.program.id, inputs: unsafe { ledger.words(inputs, self.references.clone()) }, frames }
    }
}
