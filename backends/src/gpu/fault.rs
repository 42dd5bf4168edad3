//! Why a kernel stays off the device, or leaves it, worded for the person who wrote the loop.

use std::sync::Arc;

use super::shader::{Failure, Refusal};

#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    #[error("{0}")]
    Refused(Refusal),
    #[error("it prints, keeps a private copy of a list, or folds by an operator of its own")]
    Commits,
    #[error("this adapter does not compute {0} exactly")]
    Inexact(&'static str),
    #[error("one iteration uses more memory than the device can bind")]
    TooLarge,
    #[error("its lists share memory in a way that the device cannot copy")]
    Tangled,
    #[error("it is launched too often for so few iterations")]
    TooSmall,
    #[error("the device ran out of memory")]
    Memory,
    #[error("{}", describe(.0))]
    Failed(Failure),
    /// There is no device, or none any more.
    #[error("{0}")]
    Gone(Arc<str>),
    /// With the details.
    #[error("of a fault in pyp")]
    Bug(String),
}

fn describe(failure: &Failure) -> &'static str {
    match failure {
        Failure::Guard => "an iteration left the loop, raised, or met a value that needs the CPU",
        Failure::Cut => "the driver cut a long inner loop short",
        Failure::TooLong => "an iteration ran too long for one dispatch",
        Failure::Ragged => "its inner loops differ in length",
    }
}
