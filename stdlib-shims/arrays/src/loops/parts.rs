//! Takes a block of complex numbers apart for the evaluator, and puts one together again.

use std::marker::PhantomData;

use pyp_backends::evaluate::vectors::{Loop, widest};

use super::strided::Strided;

/// Three adjacent areas: the real parts, the imaginary ones, and the numbers, if they are not adjacent where they are.
#[derive(Clone, Copy)]
pub struct Parts {
    pub real: usize,
    pub imaginary: usize,
    whole: usize,
    count: usize,
}

impl Parts {
    /// `room` has twice the bytes of `count` numbers of this size.
    pub fn new(room: usize, count: usize, size: usize) -> Self {
        Self { real: room, imaginary: room + count * size / 2, whole: room + count * size, count }
    }

    /// # Safety
    /// The block from `start` must be within the nest.
    pub unsafe fn split(self, source: &Strided, start: usize) {
        let run = if source.size == 8 { widest::<Move<u32, true>>() } else { widest::<Move<u64, true>>() };
        // SAFETY: the caller's promise.
        unsafe {
            match self.in_place(source, start) {
                Some(whole) => run(&Self { whole, ..self }),
                None => {
                    source.gather(start..start + self.count, self.whole);
                    run(&self);
                }
            }
        }
    }

    /// # Safety
    /// As for [`Parts::split`]. It writes `shift` bytes further on.
    pub unsafe fn join(self, target: &Strided, start: usize, shift: usize) {
        let run = if target.size == 8 { widest::<Move<u32, false>>() } else { widest::<Move<u64, false>>() };
        // SAFETY: the caller's promise.
        unsafe {
            match self.in_place(target, start) {
                Some(whole) => run(&Self { whole: whole.wrapping_add(shift), ..self }),
                None => {
                    run(&self);
                    target.scatter(start..start + self.count, self.whole, shift);
                }
            }
        }
    }

    fn in_place(self, operand: &Strided, start: usize) -> Option<usize> {
        let tile = operand.tile(start, self.count);
        (operand.has_adjacent_elements() && tile.len == self.count).then_some(tile.address)
    }
}

struct Move<T, const SPLITS: bool>(PhantomData<T>);

impl<T, const SPLITS: bool> Loop for Move<T, SPLITS> {
    type Args = Parts;

    #[inline(always)]
    unsafe fn run(parts: &Parts) {
        let ([real, imaginary, whole], count) =
            ([parts.real, parts.imaginary, parts.whole].map(|at| at as *mut T), parts.count);
        for index in 0..count {
            // SAFETY: the caller's promise.
            unsafe {
                let (pair, apart) =
                    ([whole.add(2 * index), whole.add(2 * index + 1)], [real.add(index), imaginary.add(index)]);
                let (from, to) = if SPLITS { (pair, apart) } else { (apart, pair) };
                let (first, second) = (from[0].read_unaligned(), from[1].read_unaligned());
                to[0].write_unaligned(first);
                to[1].write_unaligned(second);
            }
        }
    }
}
