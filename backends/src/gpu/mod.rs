//! Runs kernels on a GPU, through wgpu.
//!
//! One way through: a site's [`Offload`] gets a launch from `shader`, `placement` says which bytes it needs, `mirrors`
//! finds or fills their copies on the device, and the `session` queues it. Results come back when one of the graph's
//! [`barriers`] needs them. Until then the host's memory is as it was, so any failure is met by going back to it.

#[cfg(not(feature = "gpu"))]
mod absent;
pub(crate) mod barriers;
#[cfg(feature = "gpu")]
mod device;
#[cfg(feature = "gpu")]
mod fault;
#[cfg(feature = "gpu")]
mod mirrors;
#[cfg(feature = "gpu")]
mod offload;
#[cfg(feature = "gpu")]
mod opening;
#[cfg(feature = "gpu")]
mod operands;
#[cfg(feature = "gpu")]
mod pace;
#[cfg(feature = "gpu")]
mod placement;
#[cfg(feature = "gpu")]
mod probe;
#[cfg(feature = "gpu")]
mod queue;
#[cfg(feature = "gpu")]
mod ranges;
#[cfg(feature = "gpu")]
mod session;
#[cfg(feature = "gpu")]
pub mod shader;
#[cfg(feature = "gpu")]
mod transfer;
#[cfg(feature = "gpu")]
mod trial;

use std::sync::Arc;
use std::time::Duration;

use pyp_analyzer::ir::Exit;

#[cfg(not(feature = "gpu"))]
pub use self::absent::{Gpu, Offload};
#[cfg(feature = "gpu")]
pub use self::{offload::Offload, opening::Gpu};

/// When loops go to the GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum GpuUse {
    #[default]
    Never,
    /// And never to an adapter that is only software.
    IfItPays,
    Always,
}

#[derive(Clone, Debug)]
pub enum Status {
    Closed,
    Opening,
    /// With the reason.
    Absent(Arc<str>),
    Ready(Arc<Adapter>),
}

#[derive(Debug)]
pub struct Adapter {
    pub name: String,
    pub is_software: bool,
}

/// Whether a kernel could be launched now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Readiness {
    Refused,
    /// The device is being opened, or the shader compiled.
    Waiting,
    Ready,
}

/// What a launch would take.
#[derive(Clone, Copy, Debug)]
pub struct Traffic {
    /// The bytes that it needs and the device lacks, and those that it writes.
    pub upload: u64,
    pub download: u64,
    pub threads: u64,
    /// The graph need not wait for it.
    pub is_batched: bool,
}

/// All that a device has done.
#[derive(Clone, Copy, Debug, Default)]
pub struct Meter {
    pub launches: u64,
    pub round_trips: u64,
    pub uploaded: u64,
    pub downloaded: u64,
    pub moving: Duration,
    /// For launches to end.
    pub waiting: Duration,
    pub opening: Duration,
    pub compiling: Duration,
}

/// What the device did for one kernel.
#[derive(Clone, Debug, Default)]
pub struct GpuStats {
    /// Iterations whose results were used.
    pub trips: u64,
    pub launches: u64,
    /// How often its launches were waited for.
    pub round_trips: u64,
    /// Its share of the device's time, and of the time and the bytes of transfers.
    pub time: Duration,
    pub moving: Duration,
    pub uploaded: u64,
    pub downloaded: u64,
    pub adapter: Option<Arc<Adapter>>,
    /// The shader that it last asked for, and the source loops that have the threads in it.
    pub wgsl: Option<Arc<str>>,
    pub sources: Vec<u32>,
    /// Why it stayed off the device, or left it.
    pub refusal: Option<String>,
}

/// How a graph would have left at the last moment when the host's memory was up to date.
pub struct Anchor {
    pub exit: Exit,
    pub words: Vec<u64>,
}

/// What became of an offer to the device.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Launched {
    /// So many iterations, which may be none.
    Trips(u64),
    /// Earlier launches have failed, so the graph must go back to its anchor.
    Broken,
}

impl GpuStats {
    pub fn add(&mut self, other: &GpuStats) {
        self.trips += other.trips;
        self.launches += other.launches;
        self.round_trips += other.round_trips;
        self.time += other.time;
        self.moving += other.moving;
        self.uploaded += other.uploaded;
        self.downloaded += other.downloaded;
        self.adapter = other.adapter.clone().or(self.adapter.take());
        if other.wgsl.is_some() {
            (self.wgsl, self.sources) = (other.wgsl.clone(), other.sources.clone());
        }
        self.refusal = other.refusal.clone().or(self.refusal.take());
    }
}

fn say_that_there_is_none(reason: &str) {
    eprintln!("pyp: the GPU is not used, because {reason}; loops run on the CPU");
}
