//! Sorts and partitions along an axis.
//!
//! Every sort that gives positions is stable, whatever kind was asked for.

use pyp_ufuncs::{DType, Kind};

use crate::keys::Keys;
use crate::{Array, Input, Order, Result, assign, with_room};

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
    let (code, mut keys, mut order) = (Keys::of(array.dtype, how.descending), with_room(len)?, Vec::new());
    for lane in packed.as_mut_slice::<u8>().chunks_exact_mut(len * size) {
        if array.dtype.kind() == Kind::Complex || how.stable && array.dtype.is_inexact() {
            start_order(&mut order, len)?;
            order_lane(lane, array.dtype, how.descending, &mut order)?;
            let mut before = with_room(lane.len())?;
            before.extend_from_slice(lane);
            for (to, &from) in lane.chunks_exact_mut(size).zip(&order) {
                to.copy_from_slice(&before[from as usize * size..][..size]);
            }
        } else {
            code.reversible().read(lane, &mut keys);
            match how.only.filter(|_| len > SHORT_LANE) {
                Some(positions) => partition(&mut keys, 0, positions),
                None => sort_keys(&mut keys),
            }
            code.write(&keys, lane);
        }
    }
    if is_in_place { Ok(()) } else { assign(&lanes, Input::Array(&packed)).map(drop) }
}

/// The positions that would sort by the last of `columns`, then by the one before it, and so on. They have one shape.
pub fn sorted_positions(columns: &[Array], axis: usize, how: Sorting<'_>) -> Result<Array> {
    let (len, last) = (columns[0].shape[axis], columns[0].ndim() - 1);
    let lanes = columns.iter().map(|column| column.with_axis_moved(axis, last).packed(column.dtype));
    let lanes = lanes.collect::<Result<Vec<Array>>>()?;
    let mut positions = Array::unfilled(&lanes[0].shape, DType::Int64)?;
    let mut order = Vec::new();
    for (nth, result) in positions.as_mut_slice::<u64>().chunks_exact_mut(len.max(1)).enumerate() {
        start_order(&mut order, len)?;
        for column in &lanes {
            let bytes = len * column.dtype.size();
            order_lane(&column.as_slice()[nth * bytes..][..bytes], column.dtype, how.descending, &mut order)?;
        }
        result.copy_from_slice(&order);
    }
    positions.with_axis_moved(last, axis).packed(DType::Int64)
}

fn start_order(order: &mut Vec<u64>, len: usize) -> Result<()> {
    if order.capacity() < len {
        *order = with_room(len)?;
    }
    order.clear();
    order.extend(0..len as u64);
    Ok(())
}

/// Stably reorders positions by the elements at them.
fn order_lane(lane: &[u8], dtype: DType, descending: bool, order: &mut Vec<u64>) -> Result<()> {
    let code = Keys::of(dtype, descending);
    if dtype.kind() == Kind::Complex {
        return (0..3).rev().try_for_each(|column| reorder(order, &code.complex_column(lane, column)?));
    }
    let mut keys = with_room(order.len())?;
    code.read(lane, &mut keys);
    reorder(order, &keys)
}

/// Sorts single words that hold the top of a key and then its rank so far, which is far quicker than sorting pairs.
fn reorder(order: &mut Vec<u64>, keys: &[u64]) -> Result<()> {
    let (least, most) = keys.iter().fold((u64::MAX, 0), |(least, most), &key| (least.min(key), most.max(key)));
    let rank_bits = usize::BITS - order.len().leading_zeros();
    let dropped = rank_bits.saturating_sub((most - least).leading_zeros());
    let position = |word: u64| order[(word & ((1 << rank_bits) - 1)) as usize];
    let mut words = with_room(order.len())?;
    words.extend((0..).zip(&*order).map(|(rank, &at)| (keys[at as usize] - least) >> dropped << rank_bits | rank));
    sort_keys(&mut words);
    if dropped > 0 {
        for run in words.chunk_by_mut(|a, b| a >> rank_bits == b >> rank_bits).filter(|run| run.len() > 1) {
            run.sort_by_key(|&word| keys[position(word) as usize]);
        }
    }
    // Looking the positions up would miss the cache, and on a first pass they are the ranks.
    if order.is_sorted() {
        words.iter_mut().for_each(|word| *word &= (1 << rank_bits) - 1);
    } else {
        words.iter_mut().for_each(|word| *word = position(*word));
    }
    *order = words;
    Ok(())
}

fn sort_keys(keys: &mut [u64]) {
    keys.sort_unstable();
}

/// `keys` are the part of a lane from `first` on.
fn partition(keys: &mut [u64], first: usize, positions: &[usize]) {
    let half = positions.len() / 2;
    if let Some(&middle) = positions.get(half) {
        let (below, _, above) = keys.select_nth_unstable(middle - first);
        partition(below, first, &positions[..half]);
        partition(above, middle + 1, &positions[half + 1..]);
    }
}
