//! What the cost model predicted for a loop in each tier, beside what was measured, for reports.

use pyp_analyzer::cost::{Prospect, Work};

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
    pub(super) on_gpu: Meter,
    /// The last case that was made for the GPU, if its kernel could run there.
    pub(super) prospect: Option<Prospect>,
    /// Why that was not acted on, if it was a good one.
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

impl Prices {
    /// In the interpreter, on one thread, on all and on the GPU, where each is possible.
    pub fn all(&self) -> [Option<Price>; 4] {
        let (Some(counted), rates) = (self.work, rates()) else { return [None; 4] };
        let work = counted.heavier(self.weight.unwrap_or(1.0));
        let measured = |it: Meter| (it.cycles > 0.0).then(|| it.seconds / it.cycles * counted.operations.cycles());
        let setup = rates.cranelift + if self.has_lanes { rates.llvm } else { 0.0 };
        let on_cpu = |threads, meter| Price {
            predicted: rates.on_cpu(&work, self.has_lanes, threads),
            measured: measured(meter),
            setup,
        };
        let on_gpu = rates.gpu.as_ref().zip(self.prospect).map(|(gpu, prospect)| Price {
            predicted: prospect.on_gpu,
            measured: measured(self.on_gpu),
            setup: gpu.wait(&prospect) + gpu.transfer(&prospect),
        });
        [
            Some(Price { predicted: rates.interpreted(&work.operations), measured: None, setup: 0.0 }),
            Some(on_cpu(1, if self.alone.cycles > 0.0 || self.has_lanes { self.alone } else { self.in_graph })),
            (self.threads > 1).then(|| on_cpu(self.threads, self.shared)),
            on_gpu,
        ]
    }

    /// Keeps the prices of whichever kernel of a loop did more.
    pub(super) fn add(&mut self, other: &Prices) {
        let size = |it: &Prices| [it.in_graph, it.alone, it.shared, it.on_gpu].iter().map(|it| it.cycles).sum::<f64>();
        if other.work.is_some() && (self.work.is_none() || size(other) > size(self)) {
            self.clone_from(other);
        }
    }
}

impl Meter {
    pub fn add(&mut self, seconds: f64, cycles: f64) {
        self.seconds += seconds;
        self.cycles += cycles;
    }
}
