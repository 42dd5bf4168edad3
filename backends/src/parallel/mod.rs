//! Runs kernels: decides when, with which code and on how many threads.

mod checkpoint;
mod claims;
mod columns;
mod deal;
mod machine;
mod merge;
mod prices;
mod proofs;
mod regrouped;
mod relay;
mod replay;
mod schedules;
mod sharing;
mod site;
mod strip;
mod undo;
mod variants;

use std::sync::Arc;
use std::time::Duration;

pub(crate) use checkpoint::report_changes;
pub use deal::ClusterStats;
pub use machine::{HostPool, Machine};
pub use prices::{Price, Prices};
pub(crate) use proofs::telling_changes;
use pyp_analyzer::dependence::{Method, Witness};
use pyp_analyzer::ir::Func;
use pyp_analyzer::kernel::Merge;
use pyp_analyzer::restructure::Schedule;
pub(crate) use relay::Baton;
pub use site::Site;
pub(crate) use strip::{Guest, Plan};
#[cfg(feature = "gpu")]
pub(crate) use undo::Live;
pub(crate) use undo::Outline;

use crate::code::CompileError;
use crate::gpu::GpuStats;

/// What happened to the loop of one kernel.
#[derive(Clone, Debug, Default)]
pub struct KernelStats {
    /// How often its iterations were analysed.
    pub analysed: u64,
    /// The fewest independent iterations in a row, if an analysis found that not all were.
    pub shortest_run: Option<u64>,
    /// The nearest dependence that was met.
    pub witness: Option<Witness>,
    /// The dearest method that an analysis used, how many ran the inspector, and how many were answered from memory.
    pub method: Method,
    pub inspections: u64,
    pub recalled: u64,
    /// How it last ran when not all its iterations were independent.
    pub schedule: Option<Schedule>,
    /// Chunks that failed, so that their iterations were redone in order.
    pub failures: u64,
    /// Iterations that the kernel ran, and how many of those in strips that were open to several threads.
    pub trips: u64,
    pub threaded_trips: u64,
    /// Iterations that the graph ran after the kernel had stopped.
    pub skipped_trips: u64,
    /// Rows of prints that were committed in order.
    pub printed: u64,
    /// What chunks had their own copies of.
    pub copies: Vec<Merge>,
    pub time: Duration,
    /// The source loops that have lanes in the code now in use, and how many lanes.
    pub lanes: Option<(Vec<u32>, u32)>,
    /// What that code was compiled from.
    pub code: Option<Arc<Func>>,
    /// The kernel measured slower than the loop would have been.
    pub unprofitable: bool,
    pub prices: Prices,
    pub error: Option<CompileError>,
    pub gpu: GpuStats,
    pub cluster: ClusterStats,
}

impl KernelStats {
    pub fn is_mostly_threaded(&self) -> bool {
        2 * self.threaded_trips > self.trips + self.skipped_trips
    }

    pub fn is_mostly_on_gpu(&self) -> bool {
        2 * self.gpu.trips > self.trips + self.skipped_trips
    }

    /// Keeps the witness that says most.
    fn note(&mut self, witness: Option<Witness>) {
        self.witness = self.witness.into_iter().chain(witness).min_by_key(|it| (!it.certain, it.distance));
    }

    /// Adds what happened to another kernel of the same loop.
    pub fn add(&mut self, other: &KernelStats) {
        self.analysed += other.analysed;
        self.shortest_run = self.shortest_run.into_iter().chain(other.shortest_run).min();
        self.note(other.witness);
        self.method = self.method.max(other.method);
        self.inspections += other.inspections;
        self.recalled += other.recalled;
        self.schedule = other.schedule.or(self.schedule);
        self.failures += other.failures;
        self.trips += other.trips;
        self.threaded_trips += other.threaded_trips;
        self.skipped_trips += other.skipped_trips;
        self.printed += other.printed;
        if self.copies.is_empty() {
            self.copies.clone_from(&other.copies);
        }
        self.time += other.time;
        self.prices.add(&other.prices);
        self.gpu.add(&other.gpu);
        self.cluster.add(&other.cluster);
        self.unprofitable |= other.unprofitable;
        self.error = self.error.take().or_else(|| other.error.clone());
    }
}
