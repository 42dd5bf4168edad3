//! What the cost model predicted for a loop in each tier, beside what was measured, for reports.

use pyp_analyzer::cost::{GpuRates, Prospect, Work};

use super::KernelStats;
use crate::calibration::rates;

#[derive(Clone, Debug, Default)]
pub struct Prices {
    /// The largest entry that was counted. All times are scaled to it.
    pub(super) work: Option<Work>,
    /// How many times its count it measured in its first iterations, if its trips depend on data.
    pub(super) weight: Option<f64>,
    pub(super) threads: usize,
    pub(super) has_lanes: bool,
    pub(super) in_graph: Meter,
    pub(super) alone: Meter,
    pub(super) shared: Meter,
    /// Its price on the GPU, if its kernel could run there, with the cycles of the entry that this is for.
    on_gpu: Option<(Price, f64)>,
    /// The cycles that were launched.
    pub(super) launched: f64,
    /// What kept it off the GPU, other than its price.
    pub gpu_note: Option<String>,
}

/// The seconds that so many of the model's cycles took.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Meter {
    seconds: f64,
    cycles: f64,
}

/// The seconds of one entry in one tier, and those that are spent once to get there.
#[derive(Clone, Copy, Debug)]
pub struct Price {
    pub predicted: f64,
    pub measured: Option<f64>,
    pub setup: f64,
}

impl KernelStats {
    /// In the interpreter, on one thread, on all and on the GPU, where each is possible.
    pub fn candidates(&self) -> [Option<Price>; 4] {
        let (prices, rates) = (&self.prices, rates());
        let Some(counted) = prices.work else { return [None; 4] };
        let (work, cycles) = (counted.heavier(prices.weight.unwrap_or(1.0)), counted.operations.cycles());
        let setup = rates.cranelift + if prices.has_lanes { rates.llvm } else { 0.0 };
        let on_cpu =
            |threads, measured| Price { predicted: rates.on_cpu(&work, prices.has_lanes, threads), measured, setup };
        let alone = prices.alone.time_of(cycles).or(prices.in_graph.time_of(cycles).filter(|_| !prices.has_lanes));
        let shared = prices.shared.time_of(cycles);
        let launches = Meter { seconds: self.gpu.time.as_secs_f64(), cycles: prices.launched };
        let launched = launches.time_of(cycles).filter(|_| self.gpu.trips > 0);
        let is_free = self.shortest_run.is_none();
        [
            Some(Price { predicted: rates.interpreted(&work.operations), measured: None, setup: 0.0 }),
            Some(on_cpu(1, alone)),
            (is_free && prices.threads > 1 || shared.is_some()).then(|| on_cpu(prices.threads, shared)),
            prices.on_gpu.filter(|_| is_free || launched.is_some()).map(|(it, _)| Price { measured: launched, ..it }),
        ]
    }
}

impl Prices {
    /// Whether the GPU has no price yet for an entry as large as this.
    pub(super) fn lacks_gpu(&self, counted: &Work) -> bool {
        self.on_gpu.is_none_or(|(_, cycles)| cycles < counted.operations.cycles())
    }

    /// The set-up is the most that was ever still to come.
    pub(super) fn note_gpu(&mut self, gpu: &GpuRates, prospect: &Prospect, counted: &Work) {
        let (before, largest) = self.on_gpu.map_or((0.0, 0.0), |(price, cycles)| (price.setup, cycles));
        if counted.operations.cycles() >= largest {
            let setup = before.max(gpu.wait(prospect) + gpu.transfer(prospect));
            self.on_gpu =
                Some((Price { predicted: prospect.on_gpu, measured: None, setup }, counted.operations.cycles()));
        }
    }

    /// Keeps the prices of whichever kernel of a loop did more.
    pub(super) fn add(&mut self, other: &Prices) {
        let size = |it: &Prices| it.in_graph.cycles + it.alone.cycles + it.shared.cycles + it.launched;
        if other.work.is_some() && (self.work.is_none() || size(other) > size(self)) {
            self.clone_from(other);
        }
    }
}

impl Meter {
    pub fn time_of(&self, cycles: f64) -> Option<f64> {
        (self.cycles > 0.0).then(|| self.seconds / self.cycles * cycles)
    }

    pub fn add(&mut self, seconds: f64, cycles: f64) {
        self.seconds += seconds;
        self.cycles += cycles;
    }
}
