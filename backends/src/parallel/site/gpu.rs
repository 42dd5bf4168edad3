//! Gives a loop's iterations to the GPU, once they are shown to be independent.

use pyp_analyzer::kernel::address::Rule;
use pyp_analyzer::kernel::{Kernel, Variable};
use pyp_analyzer::restructure::Schedule;

use super::Site;
use crate::gpu::Launched;
use crate::gpu::barriers::Needs;
use crate::heap::Heap;
use crate::parallel::machine::Machine;
use crate::parallel::undo::Live;

/// The shortest run of independent iterations that is launched, if there are others after it.
const SHORTEST_BLOCK: u64 = 1024;

impl Site {
    /// Whether its kernel may yet run on a device, as far as is known without opening one.
    pub fn may_use_gpu(&mut self) -> bool {
        let mut offload = std::mem::take(&mut self.offload);
        let is_possible = self.kernel().is_some_and(|kernel| kernel.supplies.is_none() && offload.is_possible(kernel));
        self.offload = offload;
        is_possible
    }

    /// Whether a loop around this one should leave its iterations to the graph, so that this one is offered.
    pub fn hopes_for_gpu(&mut self) -> bool {
        self.may_use_gpu() && (self.stats.shortest_run.is_none() || self.offload.has_launched())
    }

    /// As [`Site::offer`], or `None` if the iterations are left to the CPU's kernels.
    /// Unless it `may_launch`, it only makes way for the loops inside it.
    pub(super) unsafe fn run_on_gpu(
        &mut self,
        may_launch: bool,
        words: &mut [u64],
        heap: &mut Heap,
        machine: &mut Machine,
    ) -> Option<u64> {
        let (trips, is_possible) = (words[0], may_launch && self.may_use_gpu());
        if trips == 0 || !is_possible && !self.holds_offloads {
            return None;
        }
        if let Err(error) = self.prepare(machine) {
            self.stats.error = Some(error);
        }
        if !self.update_subscripts(machine) {
            return Some(0);
        }
        let (plan, _) = self.compiled.as_ref()?;
        let (kernel, args) = (&plan.kernel, &words[..plan.kernel.arguments]);
        let asked = Some(trips.min(plan.headroom(args))).filter(|&asked| asked > 0)?;
        // SAFETY: the proofs look only at sequences that the arguments refer to.
        let (live, seen) = (unsafe { Live::new() }, (!machine.forced).then_some(self.seen));
        let run = self.proofs.prove(kernel, args, asked, &live, seen, &mut self.stats).trips();
        let is_carried = kernel.variables.contains(&Variable::Carried);
        let is_launched = is_possible && !is_carried && run >= asked.min(SHORTEST_BLOCK);
        if !is_launched && !(self.holds_offloads && (run < asked || is_carried)) {
            return None;
        }
        self.stats.analysed += 1;
        if run < asked {
            self.stats.shortest_run = Some(run.min(self.stats.shortest_run.unwrap_or(u64::MAX)));
        }
        if !is_launched {
            // A time loop. It asks again now and then, since the loops inside may turn out not to launch.
            self.gpu_wait = self.gpu_wait.saturating_mul(4).max(1);
            return Some(self.gpu_wait.min(trips + 1));
        }
        machine.checkpoint.disturb();
        // SAFETY: the caller's promise, and the proof.
        let launched = unsafe { self.offload.run(plan, words, run, heap, &mut machine.gpu) };
        self.offload.report(&mut self.stats);
        match launched {
            Launched::Trips(0) => None,
            Launched::Trips(done) => {
                self.left = trips - done;
                self.stats.prices.launched += self.pricing.cycles(done);
                self.stats.schedule = (run < asked).then_some(Schedule::Blocks).or(self.stats.schedule);
                Some((done == trips).into())
            }
            Launched::Broken => Some(0),
        }
    }

    /// Must come before the CPU's kernel runs. If it gives false, the offer must end at once.
    pub(super) fn leave_gpu(&mut self, machine: &mut Machine) -> bool {
        self.provide(machine, Needs::of_kernel)
    }

    /// The same for a proof, which reads the lists that subscripts come from.
    pub(super) fn update_subscripts(&mut self, machine: &mut Machine) -> bool {
        self.provide(machine, |kernel| {
            let terms = kernel.accesses.iter().flat_map(|access| &access.address.terms);
            let classes =
                terms.filter_map(|term| if let Rule::Load(class, _) = term.rule { Some(class) } else { None });
            classes.fold(Needs::NOTHING, |needs, class| needs | Needs::read(class))
        })
    }

    fn provide(&self, machine: &mut Machine, needs: impl Fn(&Kernel) -> Needs) -> bool {
        machine.gpu.held() == Needs::NOTHING || machine.gpu.provide(self.kernel().map_or(Needs::NOTHING, needs))
    }
}
