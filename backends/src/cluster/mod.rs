//! Spreads kernels and calls over the processes of one job, which are called ranks.
//!
//! Rank 0 alone runs the program. It deals work to the others as they become free, and treats what they send back as it
//! would a thread's results. So order, undoing and errors need no rules of their own. This module knows no MPI: the
//! command gives it a [`Link`].

mod greeting;
pub(crate) mod ledger;
pub(crate) mod orders;
mod post;
mod roster;
mod worker;

use std::sync::OnceLock;
use std::time::Duration;

pub use post::{Channel, Link};
pub use roster::Rates;
pub(crate) use roster::{Roster, attending};

use post::Post;

/// What rank 0 decides for the whole job.
#[derive(Clone, Copy)]
pub struct Terms {
    /// For each rank. `None` means its share of its machine's cores.
    pub threads: Option<usize>,
    /// Whether to use the other ranks at all, and whether to skip the cost model.
    pub is_wanted: bool,
    pub forced: bool,
    /// How long a rank may be silent before the job is ended.
    pub patience: Duration,
}

pub enum Role {
    /// It is to run the program with so many threads, and then call [`disband`].
    Leader(usize),
    /// It has served the leader to the end.
    Done,
}

static ROSTER: OnceLock<Roster> = OnceLock::new();

/// Takes this process's place in the job. If the ranks do not match, it ends the process with a message.
pub fn join(link: Box<dyn Link>, terms: Terms) -> Role {
    let post = Post::open(link, terms.patience);
    if post.rank > 0 {
        worker::serve(post, greeting::introduce(post));
        return Role::Done;
    }
    let threads = greeting::welcome(post, terms);
    ROSTER.get_or_init(|| Roster::new(post, &threads, terms));
    Role::Leader(threads[0])
}

/// Lets the other ranks end.
pub fn disband() {
    ROSTER.get().filter(|roster| roster.is_own()).inspect(|roster| roster.disband());
}

/// What was measured of the link, on rank 0.
pub fn rates() -> Option<Rates> {
    roster().map(|roster| roster.rates)
}

/// The other ranks, if this process leads some and may use them.
pub(crate) fn roster() -> Option<&'static Roster> {
    ROSTER.get().filter(|roster| roster.terms.is_wanted && roster.is_own())
}

/// Adds each rank's count to its total.
pub fn add_shares(totals: &mut Vec<u64>, counts: &[u64]) {
    totals.resize(totals.len().max(counts.len()), 0);
    totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
}
