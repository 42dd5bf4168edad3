//! How fast a machine is, and what it follows that an entry will take in each tier.
//!
//! Each prediction is the larger of two limits: operations against the rate of computing, and bytes against bandwidth.
//! Reuse that overflows the cache and lanes that diverge are not modelled, so it tends to be too low.

use serde::{Deserialize, Serialize};

use super::work::{Operations, Work};

/// Times are in seconds, and a cycle is the unit of [`super::cycles`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rates {
    /// The time of a cycle in Cranelift's code, and how many times faster lanes are.
    pub cycle: f64,
    pub lanes_gain: f64,
    /// The time of the interpreter's simplest instructions.
    pub instruction: f64,
    /// Bytes a second: from one core's cache, from memory to one core, and from memory to all.
    pub cache_bandwidth: f64,
    pub core_bandwidth: f64,
    pub memory_bandwidth: f64,
    /// To hand a strip to the other threads and wait for the last.
    pub fork_and_join: f64,
    /// To compile a small kernel. LLVM's time includes loading it.
    pub cranelift: f64,
    pub llvm: f64,
    /// `None` if the machine is known to have no GPU.
    pub gpu: Option<GpuRates>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GpuRates {
    /// To open the device, and to compile a kernel for it.
    pub start_up: f64,
    pub compile: f64,
    /// The time between launches in a batch, and that of a launch whose end is waited for.
    pub launch: f64,
    pub round_trip: f64,
    /// Bytes a second: to the device, back from it, and within it.
    pub upload: f64,
    pub download: f64,
    pub bandwidth: f64,
    /// Cycles a second when it is full, and the threads that it takes to fill it.
    pub cycles: f64,
    pub threads: f64,
}

/// A loop that could move to the GPU.
#[derive(Clone, Copy, Debug, Default)]
pub struct Prospect {
    /// The seconds of one entry on the CPU and on the GPU, and the entries to come.
    pub on_cpu: f64,
    pub on_gpu: f64,
    pub entries: f64,
    /// How many entries in a row find the data where the last left it, and the bytes that move for those.
    pub stay: f64,
    pub upload: f64,
    pub download: f64,
    pub is_open: bool,
    pub is_compiled: bool,
}

/// The bytes that stay in one core's cache.
const CACHE: f64 = (2 << 20) as f64;
/// What the interpreter takes, in instructions, for an iteration, for an element with its subscript, and for a float.
const INTERPRETED: [f64; 3] = [8.0, 16.0, 4.0];
/// The GPU must promise this much, since its prediction has not been checked as the CPU's time has.
const MARGIN: f64 = 1.25;

impl Default for Rates {
    /// A desktop of the last few years. Its GPU is a consumer's, which is slow at `f64`.
    fn default() -> Self {
        Self {
            cycle: 2e-10,
            lanes_gain: 8.0,
            instruction: 8e-9,
            cache_bandwidth: 60e9,
            core_bandwidth: 25e9,
            memory_bandwidth: 50e9,
            fork_and_join: 5e-6,
            cranelift: 1e-3,
            llvm: 25e-3,
            gpu: Some(GpuRates {
                start_up: 0.4,
                compile: 0.05,
                launch: 1e-5,
                round_trip: 2e-4,
                upload: 6e9,
                download: 6e9,
                bandwidth: 200e9,
                cycles: 4e11,
                threads: 16384.0,
            }),
        }
    }
}

impl Rates {
    /// Whether every figure is a positive number.
    pub fn are_sound(&self) -> bool {
        let times = [self.cycle, self.instruction, self.fork_and_join, self.cranelift, self.llvm];
        let rates = [self.lanes_gain, self.cache_bandwidth, self.core_bandwidth, self.memory_bandwidth];
        let gpu = self.gpu.iter().flat_map(|it| {
            let GpuRates { start_up, compile, launch, round_trip, upload, download, bandwidth, cycles, threads } = *it;
            [start_up, compile, launch, round_trip, upload, download, bandwidth, cycles, threads]
        });
        times.into_iter().chain(rates).chain(gpu).all(|figure| (1e-15..1e18).contains(&figure))
    }

    pub fn interpreted(&self, operations: &Operations) -> f64 {
        let counts = [operations.iterations, operations.elements, operations.floats];
        let instructions: f64 = counts.iter().zip(INTERPRETED).map(|(count, each)| count * each).sum();
        instructions * self.instruction + operations.called * self.cycle
    }

    /// One entry in compiled code on so many threads.
    pub fn on_cpu(&self, work: &Work, has_lanes: bool, threads: usize) -> f64 {
        let (used, gain) = ((threads as f64).min(work.trips).max(1.0), if has_lanes { self.lanes_gain } else { 1.0 });
        let computing = (work.operations.inline / gain + work.operations.called) * self.cycle / used;
        let bandwidth = match work.bytes <= CACHE * used {
            true => self.cache_bandwidth * used,
            false => (self.core_bandwidth * used).min(self.memory_bandwidth.max(self.core_bandwidth)),
        };
        computing.max(work.traffic() / bandwidth) + if threads > 1 { self.fork_and_join } else { 0.0 }
    }

    /// Whether what takes one thread so long ends sooner on several.
    pub fn pays_to_share(&self, seconds: f64, threads: usize) -> bool {
        seconds - seconds / threads as f64 >= self.fork_and_join
    }
}

impl GpuRates {
    /// One entry whose data is on the device, with so many threads. Too few leave most of the device idle, and an
    /// entry that ends before the next can be launched starves it.
    pub fn entry(&self, work: &Work, threads: f64, is_batched: bool) -> f64 {
        let occupancy = (threads.max(1.0) / self.threads).min(1.0);
        let running = (work.operations.cycles() / (self.cycles * occupancy)).max(work.traffic() / self.bandwidth);
        if is_batched { running.max(self.launch) } else { running + self.round_trip }
    }

    /// The time before the first launch. The CPU goes on with the loop meanwhile.
    pub fn wait(&self, prospect: &Prospect) -> f64 {
        f64::from(!prospect.is_open) * self.start_up + f64::from(!prospect.is_compiled) * self.compile
    }

    pub fn transfer(&self, prospect: &Prospect) -> f64 {
        let copying = prospect.upload / self.upload + prospect.download / self.download;
        if copying > 0.0 { copying + self.round_trip } else { 0.0 }
    }

    /// Whether all the entries end sooner if the loop moves as soon as it can.
    pub fn pays(&self, prospect: &Prospect) -> bool {
        let (wait, transfer) = (self.wait(prospect), self.transfer(prospect));
        let left = prospect.entries - wait / prospect.on_cpu;
        // Opening and compiling take a core from the loop, which at worst stands still for as long.
        let cost = wait + transfer * (left / prospect.stay).max(1.0) + left * prospect.on_gpu;
        left > 0.0 && cost * if transfer == 0.0 { 1.0 } else { MARGIN } < left * prospect.on_cpu
    }
}

impl Prospect {
    /// One entry on a closed device, at best: each result has a thread, and what is written is not uploaded.
    pub fn of(gpu: &GpuRates, work: &Work) -> Self {
        let (on_gpu, upload) = (gpu.entry(work, work.width, true), work.bytes - work.written);
        Self { on_gpu, entries: 1.0, stay: 1.0, upload, download: work.written, ..Self::default() }
    }
}

impl Work {
    /// The bytes that move, since what is written is fetched first.
    pub fn traffic(&self) -> f64 {
        self.bytes + self.written
    }
}
