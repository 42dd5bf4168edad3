//! The link between ranks, over MPI.

use mpi::Threading;
use mpi::environment::Universe;
use mpi::traits::{Communicator, Destination, Equivalence, Source};
use pyp_backends::cluster::{Channel, Link};

/// Dropping it finalises MPI.
struct Mpi(Universe);

// SAFETY: MPI has agreed to calls from any thread, one at a time, which is how a link is used.
unsafe impl Send for Mpi {}

pub fn open() -> Result<Box<dyn Link>, &'static str> {
    match mpi::initialize_with_threading(Threading::Serialized) {
        Some((universe, threading)) if threading >= Threading::Serialized => Ok(Box::new(Mpi(universe))),
        _ => Err("this MPI cannot be called from several threads"),
    }
}

impl Link for Mpi {
    fn place(&self) -> (usize, usize) {
        (self.0.world().rank() as usize, self.0.world().size() as usize)
    }

    fn send(&mut self, to: usize, channel: Channel, piece: &[u8]) {
        self.0.world().process_at_rank(to as i32).send_with_tag(piece, channel as i32);
    }

    fn try_receive(&mut self, from: Option<usize>, channel: Channel, into: &mut Vec<u8>) -> Option<usize> {
        let (world, tag) = (self.0.world(), channel as i32);
        let probe = || match from {
            Some(rank) => world.process_at_rank(rank as i32).immediate_matched_probe_with_tag(tag),
            None => world.any_process().immediate_matched_probe_with_tag(tag),
        };
        // Open MPI looks at what has come only after a probe has found nothing.
        let (message, status) = probe().or_else(probe)?;
        let start = into.len();
        into.resize(start + status.count(u8::equivalent_datatype()) as usize, 0);
        message.matched_receive_into(&mut into[start..]);
        Some(status.source_rank() as usize)
    }
}
