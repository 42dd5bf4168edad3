//! The first exchange: that all ranks would compute the same bits, and how many threads each may have.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::Terms;
use super::post::{Letter, Post, fail};

/// The build comes first, so that a rank of any version can read that much.
#[derive(Serialize, Deserialize)]
struct Hello {
    build: String,
    /// What decides the last bits of `math`.
    library: String,
    host: String,
    cores: Vec<usize>,
    /// No more than there are cores, and fewer under a quota.
    threads: usize,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Welcome {
    pub threads: usize,
    pub forced: bool,
}

/// On a worker.
pub fn introduce(post: &Post) -> Welcome {
    post.send(0, &Letter::new(&Hello::own(), Vec::new()));
    post.receive().1.open().0
}

/// On rank 0. Gives each rank's threads.
pub fn welcome(post: &Post, terms: Terms) -> Vec<usize> {
    let own = Hello::own();
    let mut letters: Vec<_> = (1..post.size).map(|_| post.receive()).collect();
    letters.sort_by_key(|&(rank, _)| rank);
    let read = |(rank, letter): &(usize, Letter)| {
        let build = letter.try_open::<String>().map_or("unknown".to_owned(), |(build, _)| build);
        if build != own.build {
            fail(&format!("rank {rank} runs another build of pyp ({build}) than rank 0 ({})", own.build));
        }
        let (hello, _): (Hello, _) = letter.open();
        if hello.library != own.library {
            fail(&format!("rank {rank} has {}, and rank 0 {}, so results could differ", hello.library, own.library));
        }
        hello
    };
    let mut all: Vec<_> = letters.iter().map(read).collect();
    all.insert(0, own);
    let threads: Vec<_> = (0..all.len()).map(|rank| terms.threads.unwrap_or_else(|| share(&all, rank))).collect();
    for (rank, &threads) in threads.iter().enumerate().skip(1) {
        post.send(rank, &Letter::new(&Welcome { threads, forced: terms.forced }, Vec::new()));
    }
    threads
}

/// A rank divides its cores with those that may use any of the same.
fn share(all: &[Hello], rank: usize) -> usize {
    let own = &all[rank];
    let is_rival = |other: &&Hello| other.host == own.host && other.cores.iter().any(|core| own.cores.contains(core));
    let (rivals, earlier) = (all.iter().filter(is_rival).count().max(1), all[..rank].iter().filter(is_rival).count());
    (own.threads / rivals + usize::from(earlier < own.threads % rivals)).max(1)
}

impl Hello {
    fn own() -> Hello {
        let executable =
            std::fs::read("/proc/self/exe").unwrap_or_else(|error| fail(&format!("cannot read pyp: {error}")));
        Hello {
            build: format!("{} {:016x}", env!("CARGO_PKG_VERSION"), FxBuildHasher.hash_one(executable)),
            library: crate::math::library(),
            host: std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default(),
            cores: crate::cores::allowed(),
            threads: std::thread::available_parallelism().map_or(1, Into::into),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_divide_only_the_cores_that_they_have_in_common() {
        let hello = |(host, cores): (&str, std::ops::Range<usize>)| {
            let (build, library) = Default::default();
            Hello { build, library, host: host.to_owned(), threads: cores.len(), cores: cores.collect() }
        };
        let all = [("a", 0..7), ("a", 0..7), ("a", 7..9), ("b", 0..7), ("c", 0..1), ("c", 0..1)].map(hello);
        assert_eq!(Vec::from_iter((0..6).map(|rank| share(&all, rank))), [4, 3, 2, 7, 1, 1]);
    }
}
