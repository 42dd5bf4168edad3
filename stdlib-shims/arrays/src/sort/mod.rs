//! Sorts and partitions along an axis.
//!
//! Every sort that gives positions is stable, whatever kind was asked for.

mod keys;
mod search;
#[cfg(target_arch = "x86_64")]
mod wide;
mod words;

use std::hint::select_unpredictable;

use keys::Keys;
use parking_lot::Mutex;
use pyp_ufuncs::{DType, Kind};
pub use search::{Polyline, count_bins, search_sorted};

use crate::{Array, Input, Order, Result, assign, for_each_part, with_room};

/// NumPy's vector code sorts so short a lane completely when it is asked to partition it.
const SHORT_LANE: usize = 256;

#[derive(Clone, Copy, Default)]
pub struct Sorting<'a> {
    /// Whether equal elements that can be told apart must keep their order.
    pub stable: bool,
    pub descending: bool,
    /// To partition instead: the positions, in rising order, that must get their sorted elements.
    pub only: Option<&'a [usize]>,
}

/// In place. The array must be writable.
pub fn sort(array: &Array, axis: usize, how: Sorting<'_>) -> Result<()> {
    if array.is_empty() {
        return Ok(());
    }
    let lanes = array.with_axis_moved(axis, array.ndim() - 1);
    let is_in_place = lanes.is_c_contiguous();
    let mut packed = if is_in_place { lanes.clone() } else { lanes.copy(Order::C)? };
    let (len, size) = (array.shape[axis], array.dtype.size());
    let code = Keys::of(array.dtype, how.descending).reversible();
    for_each_lane(packed.as_mut_slice::<u8>(), len, size, &|_, lane, words| {
        if array.dtype.kind() == Kind::Complex || how.stable && array.dtype.is_inexact() {
            let mut order = None;
            order_lane(lane, array.dtype, how.descending, &mut order)?;
            let mut before = with_room(lane.len())?;
            before.extend_from_slice(lane);
            for (to, from) in lane.chunks_exact_mut(size).zip(order.unwrap_or_default()) {
                to.copy_from_slice(&before[from as usize * size..][..size]);
            }
            return Ok(());
        }
        code.read(lane, words)?;
        match how.only.filter(|_| len > SHORT_LANE) {
            Some(ranks) => words::partition(words, ranks),
            None => words::sort(words),
        }
        code.write(words, lane);
        Ok(())
    })?;
    if is_in_place { Ok(()) } else { assign(&lanes, Input::Array(&packed)).map(drop) }
}

/// The positions that would sort by the last of `columns`, then by the one before it, and so on. They have one shape.
pub fn sorted_positions(columns: &[Array], axis: usize, how: Sorting<'_>) -> Result<Array> {
    let (len, last) = (columns[0].shape[axis], columns[0].ndim() - 1);
    let packed = columns.iter().map(|column| column.with_axis_moved(axis, last).packed(column.dtype));
    let packed = packed.collect::<Result<Vec<Array>>>()?;
    let columns: Vec<(&[u8], DType)> = packed.iter().map(|column| (column.as_slice(), column.dtype)).collect();
    let mut positions = Array::unfilled(&packed[0].shape, DType::Int64)?;
    for_each_lane(positions.as_mut_slice::<u64>(), len.max(1), 1, &|nth, result, words| {
        let mut order = None;
        for &(bytes, dtype) in &columns {
            let lane = &bytes[nth * len * dtype.size()..][..len * dtype.size()];
            match how.only {
                Some(&[rank]) if len > SHORT_LANE && dtype.kind() != Kind::Complex => {
                    return positions_around(rank, Keys::of(dtype, how.descending), lane, words, result);
                }
                _ => order_lane(lane, dtype, how.descending, &mut order)?,
            }
        }
        result.copy_from_slice(&order.unwrap_or_default());
        Ok(())
    })?;
    positions.with_axis_moved(last, axis).packed(DType::Int64)
}

type LaneTask<'a, T> = dyn Fn(usize, &mut [T], &mut Vec<u64>) -> Result<()> + Sync + 'a;

/// Gives `task` the number of each lane, its `len * width` items, and a vector to work in.
fn for_each_lane<T: Send>(items: &mut [T], len: usize, width: usize, task: &LaneTask<'_, T>) -> Result<()> {
    let (together, outcome) = (words::WORTH_THREADS.div_ceil(len), Mutex::new(Ok(())));
    for_each_part(items.chunks_mut(together * len * width).enumerate().collect(), &|(group, items)| {
        let (mut lanes, mut words) = ((*group * together..).zip(items.chunks_exact_mut(len * width)), Vec::new());
        if let Err(error) = lanes.try_for_each(|(nth, lane)| task(nth, lane, &mut words)) {
            *outcome.lock() = Err(error);
        }
    });
    outcome.into_inner()
}

/// Stably reorders positions by the elements at them. `None` stands for all positions, rising.
fn order_lane(lane: &[u8], dtype: DType, descending: bool, order: &mut Option<Vec<u64>>) -> Result<()> {
    let code = Keys::of(dtype, descending);
    if dtype.kind() == Kind::Complex {
        return (0..3).rev().try_for_each(|column| reorder(order, code.complex_column(lane, column)?));
    }
    let mut keys = Vec::new();
    code.read(lane, &mut keys)?;
    reorder(order, keys)
}

/// Sorts single words that hold the top of a key and then its rank so far, which is far quicker than sorting pairs.
fn reorder(order: &mut Option<Vec<u64>>, mut keys: Vec<u64>) -> Result<()> {
    let mut words = with_room(keys.len())?;
    if let Some(order) = order {
        words.extend(order.iter().map(|&position| keys[position as usize]));
        std::mem::swap(&mut words, &mut keys);
        words.clear();
    }
    let ((least, most), rank_bits) = (words::bounds(&keys), usize::BITS - keys.len().leading_zeros());
    let dropped = rank_bits.saturating_sub((most - least).leading_zeros());
    let rank = |word: u64| (word & ((1 << rank_bits) - 1)) as usize;
    words.extend(keys.iter().enumerate().map(|(rank, key)| (key - least) >> dropped << rank_bits | rank as u64));
    words::sort(&mut words);
    if dropped > 0 {
        for run in words.chunk_by_mut(|a, b| (a ^ b) >> rank_bits == 0).filter(|run| run.len() > 1) {
            run.sort_by_key(|&word| keys[rank(word)]);
        }
    }
    match order {
        Some(order) => words.iter_mut().for_each(|word| *word = order[rank(*word)]),
        None => words.iter_mut().for_each(|word| *word = rank(*word) as u64),
    }
    *order = Some(words);
    Ok(())
}

/// The positions of the elements below the one of this rank, then those of its equals, then the rest.
fn positions_around(rank: usize, code: Keys, lane: &[u8], words: &mut Vec<u64>, result: &mut [u64]) -> Result<()> {
    code.read(lane, words)?;
    words::partition(words, &[rank]);
    let pivot = words[rank];
    code.read(lane, words)?;
    let (below, above) = words
        .iter()
        .fold((0, 0), |(below, above), &word| (below + usize::from(word < pivot), above + usize::from(word > pivot)));
    let (mut low, mut middle, mut high) = (0, below, result.len() - above);
    for (position, &word) in (0..).zip(&*words) {
        let (is_low, is_high) = (word < pivot, word > pivot);
        result[select_unpredictable(is_low, low, select_unpredictable(is_high, high, middle))] = position;
        low += usize::from(is_low);
        high += usize::from(is_high);
        middle += usize::from(word == pivot);
    }
    Ok(())
}
