//! Sorts and partitions plain words: by counting if they are close together, and otherwise by quicksort.

#[cfg(target_arch = "x86_64")]
use super::wide;
use crate::{crew, for_each_part, vectorised};

/// Fewer words are sorted in less time than it takes to wake a thread.
pub(super) const WORTH_THREADS: usize = 1 << 16;

pub(super) fn sort(words: &mut [u64]) {
    if words.is_sorted() || words.len() > 256 && sort_by_counting(words) {
        return;
    }
    if words.len() <= WORTH_THREADS {
        return quicksort(words, depth_limit(words));
    }
    let mut parts = vec![words];
    // More parts than threads, since they come out uneven.
    while crew::threads() > 1
        && parts.len() < 4 * crew::threads()
        && parts.last().is_some_and(|it| it.len() > WORTH_THREADS)
    {
        let (below, above) = split(parts.pop().expect("it has a last"));
        parts.extend([below, above]);
        parts.sort_by_key(|part| part.len());
    }
    for_each_part(parts, &|part| quicksort(part, depth_limit(part)));
}

/// Gives each of `ranks`, which rise, the word that sorting would, with no greater one before it or less after it.
pub(super) fn partition(words: &mut [u64], ranks: &[usize]) {
    select(words, 0, ranks, depth_limit(words));
}

pub(super) fn bounds(words: &[u64]) -> (u64, u64) {
    vectorised(
        #[inline(always)]
        || words.iter().fold((u64::MAX, 0), |(least, most), &word| (least.min(word), most.max(word))),
    )
}

fn sort_by_counting(words: &mut [u64]) -> bool {
    let most_kinds = (words.len() as u64 / 4).min(1 << 16);
    // The first few words rule it out for nearly all other data.
    let is_close = |(least, most): (u64, u64)| (most - least < most_kinds).then_some((least, most));
    let Some((least, most)) = is_close(bounds(&words[..16])).and_then(|_| is_close(bounds(words))) else {
        return false;
    };
    let mut counts = vec![0; (most - least) as usize + 1];
    words.iter().for_each(|word| counts[(word - least) as usize] += 1);
    let mut rest = words;
    for (word, count) in (least..=most).zip(counts) {
        rest.split_off_mut(..count).expect("all were counted").fill(word);
    }
    true
}

/// Past this depth the pivots have been bad, and the standard library takes over, since it bounds its worst case.
fn depth_limit(words: &[u64]) -> u32 {
    2 * words.len().max(1).ilog2()
}

fn quicksort(words: &mut [u64], depth: u32) {
    #[cfg(target_arch = "x86_64")]
    if wide::is_available() && depth > 0 {
        if words.len() <= wide::SHORT {
            // SAFETY: the processor has the instructions.
            return unsafe { wide::sort_short(words) };
        }
        let (below, above) = split(words);
        quicksort(below, depth - 1);
        return quicksort(above, depth - 1);
    }
    let _ = depth;
    words.sort_unstable();
}

/// `words` are the part of a lane from `first` on.
fn select(words: &mut [u64], first: usize, ranks: &[usize], depth: u32) {
    if ranks.is_empty() {
        return;
    } else if words.len() <= 256 || depth == 0 {
        return quicksort(words, depth);
    }
    let end = first + words.len();
    let (below, above) = split(words);
    let (below_end, above_first) = (first + below.len(), end - above.len());
    select(below, first, &ranks[..ranks.partition_point(|&rank| rank < below_end)], depth - 1);
    select(above, above_first, &ranks[ranks.partition_point(|&rank| rank < above_first)..], depth - 1);
}

/// Two shorter parts that remain to be sorted, from over 128 words. Any words between them are in their places.
fn split(words: &mut [u64]) -> (&mut [u64], &mut [u64]) {
    #[cfg(target_arch = "x86_64")]
    if wide::is_available() {
        let mut sample: [u64; 15] = std::array::from_fn(|nth| words[(nth + 1) * (words.len() / 16)]);
        // SAFETY: the processor has the instructions.
        unsafe {
            wide::sort_short(&mut sample);
            let pivot = sample[sample.len() / 2];
            return match wide::put_first(words, pivot) {
                0 if pivot == u64::MAX => (&mut [], &mut []),
                // The pivot is the least, so its equals are finished.
                0 => {
                    let equals = wide::put_first(words, pivot + 1);
                    (&mut [], &mut words[equals..])
                }
                below => words.split_at_mut(below),
            };
        }
    }
    let (below, _, above) = words.select_nth_unstable(words.len() / 2);
    (below, above)
}
