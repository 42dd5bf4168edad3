//! The two steps of a quicksort in AVX-512: dividing words around a pivot, and sorting a few in registers.

use std::arch::x86_64::*;

/// The most words that `sort_short` takes.
pub(super) const SHORT: usize = 16 * LANES;
const LANES: usize = 8;
/// Words are read this many at a time, so that the choice of which end to read is made less often.
const BATCH: usize = 4 * LANES;

pub(super) fn is_available() -> bool {
    is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("popcnt")
}

/// Moves the words that are below `pivot` to the front, and returns how many they are.
///
/// A batch is set aside from each end. The gaps that this leaves are filled, and more is read from the narrower one.
#[target_feature(enable = "avx512f,popcnt")]
pub(super) fn put_first(words: &mut [u64], pivot: u64) -> usize {
    let len = words.len();
    assert!(len >= 2 * BATCH);
    let mut aside = [0; 3 * BATCH];
    let odd = len % BATCH;
    aside[..BATCH].copy_from_slice(&words[len - BATCH..]);
    aside[BATCH..2 * BATCH + odd].copy_from_slice(&words[..BATCH + odd]);
    let (start, pivots) = (words.as_mut_ptr().cast::<i64>(), _mm512_set1_epi64(pivot.cast_signed()));
    // The gaps are from `low` to `unread.start`, and from `unread.end` to `high`.
    let (mut low, mut high, mut unread) = (0, len, BATCH + odd..len - BATCH);
    let deal = |vector: __m512i, used: u8, low: &mut usize, high: &mut usize| {
        let below = _mm512_mask_cmplt_epu64_mask(used, vector, pivots);
        let (lows, highs) = (below.count_ones() as usize, (used & !below).count_ones() as usize);
        *high -= highs;
        // SAFETY: only the dealt words are stored, and the gaps together are as wide as all that is set aside or read.
        unsafe {
            _mm512_mask_storeu_epi64(start.add(*low), first_lanes(lows), _mm512_maskz_compress_epi64(below, vector));
            let above = _mm512_maskz_compress_epi64(used & !below, vector);
            _mm512_mask_storeu_epi64(start.add(*high), first_lanes(highs), above);
        }
        *low += lows;
    };
    while !unread.is_empty() {
        // Afterwards both gaps have room for a batch.
        let from = if unread.start - low <= high - unread.end {
            unread.start += BATCH;
            unread.start - BATCH
        } else {
            unread.end -= BATCH;
            unread.end
        };
        // SAFETY: the batch lies within the words.
        let batch: [__m512i; BATCH / LANES] = unsafe { start.add(from).cast::<[__m512i; _]>().read_unaligned() };
        for vector in batch {
            deal(vector, u8::MAX, &mut low, &mut high);
        }
    }
    for words in aside[..2 * BATCH + odd].chunks(LANES) {
        deal(load(words), first_lanes(words.len()), &mut low, &mut high);
    }
    low
}

#[target_feature(enable = "avx512f")]
pub(super) fn sort_short(words: &mut [u64]) {
    match words.len().div_ceil(LANES) {
        ..=1 => sort_in::<1>(words),
        2 => sort_in::<2>(words),
        3..=4 => sort_in::<4>(words),
        5..=8 => sort_in::<8>(words),
        _ => sort_in::<16>(words),
    }
}

/// A bitonic network over `N` vectors.
#[target_feature(enable = "avx512f")]
fn sort_in<const N: usize>(words: &mut [u64]) {
    assert!(words.len() <= N * LANES);
    let len = words.len();
    let part = |nth: usize| (nth * LANES).min(len)..((nth + 1) * LANES).min(len);
    let mut vectors = [_mm512_setzero_si512(); N];
    for (nth, vector) in vectors.iter_mut().enumerate() {
        let pairs = order::<1, 0xAA>(load(&words[part(nth)]));
        let fours = order::<1, 0xAA>(order::<3, 0xCC>(pairs));
        *vector = order::<1, 0xAA>(order::<2, 0xCC>(order::<7, 0xF0>(fours)));
    }
    merge::<N, 1>(&mut vectors);
    merge::<N, 2>(&mut vectors);
    merge::<N, 4>(&mut vectors);
    merge::<N, 8>(&mut vectors);
    for (nth, vector) in vectors.into_iter().enumerate() {
        let words = &mut words[part(nth)];
        // SAFETY: only as many lanes are stored as there are words.
        unsafe { _mm512_mask_storeu_epi64(words.as_mut_ptr().cast(), first_lanes(words.len()), vector) };
    }
}

/// Merges each two neighbouring sorted runs of `RUN` vectors.
#[inline]
#[target_feature(enable = "avx512f")]
fn merge<const N: usize, const RUN: usize>(vectors: &mut [__m512i; N]) {
    if RUN >= N {
        return;
    }
    for nth in 0..N {
        if nth & RUN == 0 {
            let mirror = nth ^ (2 * RUN - 1);
            let (low, high) = (vectors[nth], partners::<7>(vectors[mirror]));
            (vectors[nth], vectors[mirror]) = (_mm512_min_epu64(low, high), _mm512_max_epu64(low, high));
        }
    }
    for distance in [4, 2, 1] {
        for nth in 0..N {
            if distance < RUN && nth & distance == 0 {
                let (low, high) = (vectors[nth], vectors[nth | distance]);
                (vectors[nth], vectors[nth | distance]) = (_mm512_min_epu64(low, high), _mm512_max_epu64(low, high));
            }
        }
    }
    for vector in vectors {
        *vector = order::<1, 0xAA>(order::<2, 0xCC>(order::<4, 0xF0>(*vector)));
    }
}

/// Orders each lane with its partner. The lanes in `UPPER` get the greater word.
#[inline]
#[target_feature(enable = "avx512f")]
fn order<const FLIP: i64, const UPPER: u8>(vector: __m512i) -> __m512i {
    let other = partners::<FLIP>(vector);
    _mm512_mask_max_epu64(_mm512_min_epu64(vector, other), UPPER, vector, other)
}

/// Lane `i` gets lane `i ^ FLIP`.
#[inline]
#[target_feature(enable = "avx512f")]
fn partners<const FLIP: i64>(vector: __m512i) -> __m512i {
    let lanes = _mm512_xor_si512(_mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7), _mm512_set1_epi64(FLIP));
    _mm512_permutexvar_epi64(lanes, vector)
}

/// Up to eight words. The spare lanes sort last.
#[inline]
#[target_feature(enable = "avx512f")]
fn load(words: &[u64]) -> __m512i {
    // SAFETY: only as many lanes are loaded as there are words.
    unsafe { _mm512_mask_loadu_epi64(_mm512_set1_epi64(-1), first_lanes(words.len()), words.as_ptr().cast()) }
}

#[inline]
fn first_lanes(count: usize) -> u8 {
    ((1u32 << count) - 1) as u8
}
