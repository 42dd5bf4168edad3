//! What stands in for the device in a build without the feature `gpu`: there is never an adapter.

use pyp_analyzer::kernel::Kernel;

use super::barriers::{Needs, WayBack};
use super::{Anchor, GpuUse, Launched, Meter, Readiness, Status, Traffic};
use crate::heap::Heap;
use crate::lower::Target;
use crate::parallel::{KernelStats, Plan};

const REASON: &str = "this build of pyp has no support for it";

#[derive(Default)]
pub struct Gpu {
    pub forced: bool,
}

impl Gpu {
    pub(crate) fn new(usage: GpuUse, _: usize, _: Target) -> Self {
        if usage == GpuUse::Always {
            super::say_that_there_is_none(REASON);
        }
        Self::default()
    }

    pub fn status(&mut self) -> Status {
        Status::Absent(REASON.into())
    }

    pub fn meter(&self) -> Meter {
        Meter::default()
    }

    pub fn open(&mut self) {}

    pub fn wait(&mut self) {}

    pub fn stop_threads(&mut self) {}

    pub(crate) fn is_in_use(&self) -> bool {
        false
    }

    pub(crate) fn held(&self) -> Needs {
        Needs::NOTHING
    }

    pub(crate) fn provide(&mut self, _: Needs) -> bool {
        true
    }

    pub(crate) fn begin_run(&mut self) {}

    pub(crate) fn end_run(&mut self) -> Option<Anchor> {
        None
    }
}

#[derive(Default)]
pub struct Offload {
    pub way_back: Option<WayBack>,
}

impl Offload {
    pub fn is_possible(&mut self, _: &Kernel) -> bool {
        false
    }

    pub fn has_launched(&self) -> bool {
        false
    }

    pub fn report(&self, _: &mut KernelStats) {}

    pub unsafe fn prepare(&mut self, _: &Kernel, _: &[u64], _: &mut Gpu) -> Readiness {
        Readiness::Refused
    }

    pub unsafe fn traffic(&mut self, _: &Kernel, _: &[u64], _: u64, _: &mut Gpu) -> Option<Traffic> {
        None
    }

    pub unsafe fn run(&mut self, _: &Plan, _: &mut [u64], _: u64, _: &mut Heap, _: &mut Gpu) -> Launched {
        Launched::Trips(0)
    }
}
