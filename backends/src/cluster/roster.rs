//! Rank 0's view of the others: which are free, what code they have, and what it costs to reach them.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Terms;
use super::ledger::Parcel;
use super::orders::{HelperRun, Job, Order, Program, Work};
use super::post::{Letter, Post};

/// Bandwidth is measured with this many bytes.
const SAMPLE: usize = 4 << 20;
/// How often a dealer is called while the threads of rank 0 are all in long stretches of work.
const ROUND: Duration = Duration::from_millis(1);

pub struct Roster {
    post: &'static Post,
    pub terms: Terms,
    pub rates: Rates,
    /// For each rank, this one included.
    pub threads: Vec<usize>,
    members: Mutex<Vec<Member>>,
    /// A forked child must leave the link alone.
    process: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Rates {
    /// Of an empty order and its answer.
    pub round_trip: Duration,
    pub bytes_per_second: f64,
}

#[derive(Default)]
struct Member {
    /// It has had so many jobs, and may not have answered the last.
    jobs: u64,
    is_busy: bool,
    programs: Vec<(u64, Weak<[u8]>)>,
}

impl Roster {
    pub fn new(post: &'static Post, threads: &[usize], terms: Terms) -> Roster {
        // The last rank is the likeliest to be on another machine.
        let echo = |bytes: usize, times: usize| {
            let letter = Letter::new(&Order::Echo, vec![1; bytes]);
            let once = |_| {
                let start = Instant::now();
                post.send(post.size - 1, &letter);
                post.receive();
                start.elapsed()
            };
            (0..times).map(once).min().expect("it is tried at least once")
        };
        let rates = Rates { round_trip: echo(0, 8), bytes_per_second: SAMPLE as f64 / echo(SAMPLE, 3).as_secs_f64() };
        let members = threads.iter().map(|_| Member::default()).collect::<Vec<_>>().into();
        Roster { post, terms, rates, threads: threads.to_vec(), members, process: std::process::id() }
    }

    pub fn is_own(&self) -> bool {
        self.process == std::process::id()
    }

    pub fn other_threads(&self) -> usize {
        self.threads[1..].iter().sum()
    }

    pub fn is_free(&self, rank: usize) -> bool {
        !self.members.lock()[rank].is_busy
    }

    /// The rank must be free. It is sent those of the `programs` that it lacks.
    pub fn order(
        &self,
        rank: usize,
        programs: &[&Program],
        data: (Parcel, Vec<u8>),
        helpers: Option<HelperRun>,
        work: Work,
    ) {
        let mut members = self.members.lock();
        let member = &mut members[rank];
        let retired = member.programs.extract_if(.., |(_, bytes)| bytes.strong_count() == 0).map(|it| it.0).collect();
        let new: Vec<_> = programs.iter().filter(|it| member.programs.iter().all(|known| known.0 != it.id)).collect();
        member.programs.extend(new.iter().map(|it| (it.id, Arc::downgrade(&it.bytes))));
        (member.jobs, member.is_busy) = (member.jobs + 1, true);
        let programs = new.iter().map(|it| (it.id, it.bytes.to_vec())).collect();
        let job = Job { number: member.jobs, programs, retired, parcel: data.0, helpers, work };
        self.post.send(rank, &Letter::new(&Order::Job(job.into()), data.1));
    }

    /// An answer, which may be to a job that was given up.
    pub fn answer(&self) -> Option<(usize, Letter)> {
        self.post.try_receive().inspect(|&(rank, _)| self.members.lock()[rank].is_busy = false)
    }

    /// Under a forced back end, a rank that is still on a job that was given up is waited for.
    pub fn muster(&self) {
        while self.terms.forced && self.members.lock().iter().any(|member| member.is_busy) {
            super::post::wait(|| self.answer());
        }
    }

    /// The rank stays busy until it has answered.
    pub fn give_up(&self, rank: usize) {
        self.post.cancel(rank, self.members.lock()[rank].jobs);
    }

    pub fn disband(&self) {
        while self.members.lock().iter().any(|member| member.is_busy) {
            super::post::wait(|| self.answer());
        }
        (1..self.post.size).for_each(|rank| self.post.send(rank, &Letter::new(&Order::Quit, Vec::new())));
        self.post.close();
    }
}

/// Does `work`, which polls when it can, while another thread polls now and then.
pub fn attending<T>(poll: &(dyn Fn() + Sync), work: impl FnOnce() -> T) -> T {
    let is_over = AtomicBool::new(false);
    let rounds = || {
        while !is_over.load(Relaxed) {
            std::thread::park_timeout(ROUND);
            poll();
        }
    };
    std::thread::scope(|scope| {
        let dealer = std::thread::Builder::new().name("pyp-dealer".to_owned()).spawn_scoped(scope, rounds);
        let result = work();
        is_over.store(true, Relaxed);
        dealer.iter().for_each(|dealer| dealer.thread().unpark());
        result
    })
}
