//! The tiers that the cost model priced for a loop, each with its predicted time beside the measured one.

use pyp_backends::KernelStats;
use pyp_measure::Seconds;
use serde::Serialize;

use super::Tier;

/// A tier that was priced for a loop. Times are in seconds, for the largest entry of the loop.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Candidate {
    /// The tier.
    pub backend: Tier,
    /// What the cost model expected there.
    pub predicted: f64,
    /// `None` if it never ran there.
    pub measured: Option<f64>,
    /// What is predicted to be spent once: on compiling, opening the device and moving data.
    pub setup: f64,
    /// Most of the loop's work ran there.
    pub chosen: bool,
    /// Why it was not used, where its times do not show that.
    pub note: Option<String>,
}

pub fn of(kernel: &KernelStats, chosen: Tier) -> Vec<Candidate> {
    let tiers = [Tier::Interpreter, Tier::Native, Tier::Threads, Tier::Gpu].into_iter().zip(kernel.candidates());
    let candidate = |(backend, price): (Tier, Option<pyp_backends::Price>)| {
        let (price, is_chosen) = (price?, backend == chosen);
        Some(Candidate {
            backend,
            predicted: price.predicted,
            measured: price.measured,
            setup: price.setup,
            chosen: is_chosen,
            note: kernel.prices.gpu_note.clone().filter(|_| backend == Tier::Gpu && !is_chosen),
        })
    };
    tiers.filter_map(candidate).collect()
}

impl std::fmt::Display for Candidate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}, predicted {}", self.backend, Seconds(self.predicted))?;
        if self.setup > 0.0 {
            write!(f, " after {} to set up", Seconds(self.setup))?;
        }
        if let Some(measured) = self.measured {
            write!(f, ", measured {}", Seconds(measured))?;
        }
        self.note.iter().try_for_each(|note| write!(f, "; {note}"))
    }
}
