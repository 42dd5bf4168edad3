//! `argmin` and `argmax`: the first place of the extreme, where a NaN beats every number.

use std::hint::select_unpredictable;
use std::marker::PhantomData;

use pyp_backends::evaluate::vectors::{Loop, widest};
use pyp_ufuncs::DType;

use super::folder::Cell;
use super::folds::{Block, Bounded, Extreme, Fold};
use super::stream::{Reader, with_stream};
use crate::loops::{Nest, share};
use crate::{Array, Axes, Error, Result, Shape};

/// Writes the place in each row to the totals, which are `usize`s.
type Search = unsafe fn(&Block);

/// With no axis, the place is among all the elements in C order.
pub fn arg_extreme(array: &Array, axis: Option<usize>, greatest: bool) -> Result<Array> {
    let len = axis.map_or(array.size(), |axis| array.shape[axis]);
    if len == 0 {
        let name = if greatest { "argmax" } else { "argmin" };
        return Err(Error::Value(format!("attempt to get {name} of an empty sequence")));
    }
    let order: Axes = (0..array.ndim()).filter(|&other| Some(other) != axis).chain(axis).collect();
    let shape: Shape = axis.map_or(&[][..], |_| &order[..order.len() - 1]).iter().map(|&it| array.shape[it]).collect();
    let places = Array::unfilled(&shape, DType::Int64)?;
    if places.is_empty() {
        return Ok(places);
    }
    let (dtype, search) = if greatest { search::<true>(array.dtype) } else { search::<false>(array.dtype) };
    let first = places.to_write() as usize;
    with_stream(array, Nest { shape: &array.shape, order: &order }, [dtype; 2], |stream| {
        let at_once = stream.block / len;
        share(places.size(), stream.cost().saturating_mul(len), &|own| {
            stream.with_reader(|reader| {
                for row in own.clone().step_by(at_once.max(1)) {
                    let (rows, totals) = (at_once.min(own.end - row), first + row * size_of::<usize>());
                    // SAFETY: these rows are within the stream, and each has its own place in the result.
                    unsafe {
                        match rows {
                            0 => *(totals as *mut usize) = in_long_row(search, reader, row * len, len),
                            _ => search(&Block { totals, data: reader.read(row * len, rows * len), rows, len }),
                        }
                    }
                }
            });
        });
    })?;
    Ok(places)
}

/// Searches each block, and then the pair of its winner and the best so far.
unsafe fn in_long_row(search: Search, reader: &mut Reader<'_>, start: usize, len: usize) -> usize {
    let (size, block) = (reader.stream.size, reader.stream.block);
    let mut pair = [Cell::default(); 2];
    let (pair, mut best) = (pair.as_mut_ptr().cast::<u8>(), 0);
    // SAFETY: the caller's promise, and the pair has room for two elements.
    unsafe {
        let place_in = |data: usize, len: usize| {
            let mut place = 0usize;
            search(&Block { totals: &raw mut place as usize, data, rows: 1, len });
            place
        };
        for done in (0..len).step_by(block) {
            let len = block.min(len - done);
            let data = reader.read(start + done, len);
            let place = place_in(data, len);
            pair.add(size).copy_from_nonoverlapping((data + place * size) as *const u8, size);
            if done == 0 || place_in(pair as usize, 2) == 1 {
                pair.copy_from_nonoverlapping(pair.add(size), size);
                best = done + place;
            }
        }
    }
    best
}

/// The type to search in, and how.
fn search<const GREATEST: bool>(dtype: DType) -> (DType, Search) {
    use DType::*;
    match dtype {
        Bool => (dtype, truths::<GREATEST>),
        UInt8 => (dtype, widest::<Real<u8, GREATEST>>()),
        Int8 | Int16 | UInt16 | Int32 => (Int32, widest::<Real<i32, GREATEST>>()),
        UInt32 | Int64 => (Int64, widest::<Real<i64, GREATEST>>()),
        UInt64 => (dtype, widest::<Real<u64, GREATEST>>()),
        Float16 | Float32 => (Float32, widest::<Real<f32, GREATEST>>()),
        Float64 => (dtype, widest::<Real<f64, GREATEST>>()),
        Complex64 | Complex128 => (Complex128, complex::<GREATEST>),
    }
}

struct Real<T, const GREATEST: bool>(PhantomData<T>);

impl<T: Bounded, const GREATEST: bool> Loop for Real<T, GREATEST> {
    type Args = Block;

    /// Finds the extreme of each chunk with vectors, and looks for its place only in the chunk that wins.
    #[inline(always)]
    unsafe fn run(block: &Block) {
        const CHUNK: usize = 2048;
        const GROUP: usize = 16;
        // SAFETY: the caller's promise.
        let (places, data) = unsafe { block.slices::<usize, T>(block.rows) };
        for (place, row) in places.iter_mut().zip(data.chunks_exact(block.len)) {
            let (mut best, mut start) = (row[0], 0);
            if row.len() < 2 * GROUP {
                let mut has_nan = false;
                for (index, &element) in row.iter().enumerate() {
                    let beats = if GREATEST { element > best } else { element < best };
                    has_nan |= element.is_unordered();
                    (best, start) = (if beats { element } else { best }, select_unpredictable(beats, index, start));
                }
                *place =
                    if has_nan { row.iter().position(|element| element.is_unordered()).unwrap_or(0) } else { start };
                continue;
            }
            for (number, chunk) in row.chunks(CHUNK).enumerate() {
                let extreme = Extreme::<T, GREATEST>::run(best, chunk);
                if extreme != best && !best.is_unordered() {
                    (best, start) = (extreme, number * CHUNK);
                }
            }
            let is_it = |element: T| (element == best) | element.is_unordered();
            for group in row[start..].as_chunks::<GROUP>().0 {
                if group.iter().fold(false, |any, &element| any | is_it(element)) {
                    break;
                }
                start += GROUP;
            }
            *place = start + row[start..].iter().position(|&element| is_it(element)).unwrap_or(0);
        }
    }
}

/// Any byte but 0 is true, and a view of other memory may hold such bytes.
unsafe fn truths<const GREATEST: bool>(block: &Block) {
    const GROUP: usize = 64;
    // SAFETY: the caller's promise.
    let (places, data) = unsafe { block.slices::<usize, u8>(block.rows) };
    let is_it = |&byte: &u8| (byte != 0) == GREATEST;
    for (place, row) in places.iter_mut().zip(data.chunks_exact(block.len)) {
        let lacks_it = |group: &&[u8; GROUP]| !group.iter().fold(false, |any, byte| any | is_it(byte));
        let start = GROUP * row.as_chunks().0.iter().take_while(lacks_it).count();
        *place = row[start..].iter().position(is_it).map_or(0, |place| start + place);
    }
}

unsafe fn complex<const GREATEST: bool>(block: &Block) {
    // SAFETY: the caller's promise.
    let (places, data) = unsafe { block.slices::<usize, [f64; 2]>(block.rows) };
    for (place, row) in places.iter_mut().zip(data.chunks_exact(block.len)) {
        let beats = |index: usize, best: usize| if GREATEST { row[index] > row[best] } else { row[index] < row[best] };
        let best = || (0..row.len()).fold(0, |best, index| if beats(index, best) { index } else { best });
        *place = row.iter().position(|parts| parts.iter().any(|part| part.is_nan())).unwrap_or_else(best);
    }
}
