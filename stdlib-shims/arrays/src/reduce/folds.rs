//! The inner loops of the usual reductions, on adjacent elements.

use std::marker::PhantomData;
use std::slice;

use pyp_backends::evaluate::vectors::Loop;

use super::pairwise::{Term, pairwise_sum};

/// Adjacent rows of adjacent elements, and their totals. All are aligned.
#[derive(Clone, Copy)]
pub struct Block {
    pub totals: usize,
    pub data: usize,
    pub rows: usize,
    pub len: usize,
}

/// How a run may be split without changing the result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Freedom {
    Anywhere,
    /// Where [`halves`](super::pairwise::halves) says.
    Pairwise,
    Nowhere,
}

pub trait Fold {
    type Element: Copy;
    const FREEDOM: Freedom;

    fn pair(total: Self::Element, element: Self::Element) -> Self::Element;

    #[inline(always)]
    fn run(mut total: Self::Element, elements: &[Self::Element]) -> Self::Element {
        for &element in elements {
            total = Self::pair(total, element);
        }
        total
    }
}

macro_rules! words {
    ($($name:ident $pair:expr,)*) => {$(
        pub struct $name;

        impl Fold for $name {
            type Element = u64;
            const FREEDOM: Freedom = Freedom::Anywhere;

            #[inline(always)]
            fn pair(total: u64, element: u64) -> u64 {
                $pair(total, element)
            }
        }
    )*};
}

words! {
    WrappingSum u64::wrapping_add,
    WrappingProduct u64::wrapping_mul,
    And std::ops::BitAnd::bitand,
    Or std::ops::BitOr::bitor,
    Xor std::ops::BitXor::bitxor,
}

pub struct Parity;

impl Fold for Parity {
    type Element = u8;
    const FREEDOM: Freedom = Freedom::Anywhere;

    #[inline(always)]
    fn pair(total: u8, element: u8) -> u8 {
        total ^ u8::from(element != 0)
    }
}

pub struct Sum<T>(PhantomData<T>);

impl<T: Term> Fold for Sum<T> {
    type Element = T;
    const FREEDOM: Freedom = Freedom::Pairwise;

    #[inline(always)]
    fn pair(total: T, element: T) -> T {
        total + element
    }

    #[inline(always)]
    fn run(total: T, elements: &[T]) -> T {
        total + pairwise_sum(elements)
    }
}

pub struct Product<T>(PhantomData<T>);

impl<T: Copy + std::ops::Mul<Output = T>> Fold for Product<T> {
    type Element = T;
    const FREEDOM: Freedom = Freedom::Nowhere;

    #[inline(always)]
    fn pair(total: T, element: T) -> T {
        total * element
    }
}

pub trait Bounded: Copy + PartialOrd {
    const LEAST: Self;
    const GREATEST: Self;
    const IS_FLOAT: bool;

    #[inline(always)]
    fn is_unordered(self) -> bool {
        self.partial_cmp(&self).is_none()
    }
}

macro_rules! bounded {
    ($least:ident $greatest:ident $is_float:literal: $($ty:ty)*) => {$(
        impl Bounded for $ty {
            const LEAST: Self = Self::$least;
            const GREATEST: Self = Self::$greatest;
            const IS_FLOAT: bool = $is_float;
        }
    )*};
}

bounded!(MIN MAX false: i8 u8 i16 u16 i32 u32 i64 u64);
bounded!(NEG_INFINITY INFINITY true: f32 f64);

/// A NaN wins, unless it is skipped.
pub struct Extreme<T, const GREATEST: bool, const SKIPS_NAN: bool = false>(PhantomData<T>);
pub type Greatest<T> = Extreme<T, true>;
pub type Least<T> = Extreme<T, false>;

impl<T: Bounded, const GREATEST: bool, const SKIPS_NAN: bool> Fold for Extreme<T, GREATEST, SKIPS_NAN> {
    type Element = T;
    const FREEDOM: Freedom = Freedom::Anywhere;

    #[inline(always)]
    fn pair(total: T, element: T) -> T {
        let stays = if GREATEST { total > element } else { total < element };
        if stays | (if SKIPS_NAN { element } else { total }).is_unordered() { total } else { element }
    }

    /// The compiler puts lanes on a fold of integers, but not on one of floats.
    #[inline(always)]
    fn run(total: T, elements: &[T]) -> T {
        const LANES: usize = 32;
        if T::IS_FLOAT && elements.len() >= LANES {
            let (chunks, mut lanes) = (elements.as_chunks::<LANES>().0, [total; LANES]);
            // It does no harm to see some elements twice.
            for chunk in chunks.iter().chain(elements.last_chunk()) {
                for lane in 0..LANES {
                    lanes[lane] = Self::pair(lanes[lane], chunk[lane]);
                }
            }
            // Otherwise the order of these last steps would decide how the lanes above are laid out.
            let (lanes, mut fewer) = (std::hint::black_box(lanes), [total; LANES / 4]);
            for lane in 0..LANES / 4 {
                let [a, b, c, d] = [lanes[lane], lanes[lane + 8], lanes[lane + 16], lanes[lane + 24]];
                fewer[lane] = Self::pair(Self::pair(a, b), Self::pair(c, d));
            }
            let [a, b, c, d, e, f, g, h] = std::hint::black_box(fewer);
            let halves =
                [Self::pair(Self::pair(a, b), Self::pair(c, d)), Self::pair(Self::pair(e, f), Self::pair(g, h))];
            return Self::pair(halves[0], halves[1]);
        }
        // Each step waits for the last, and is quicker if it need not look for a NaN.
        let (mut plain, mut has_nan) = (total, total.is_unordered());
        for &element in elements {
            let stays = if GREATEST { plain > element } else { plain < element };
            plain = if stays { plain } else { element };
            has_nan |= element.is_unordered();
        }
        if has_nan { elements.iter().fold(total, |total, &element| Self::pair(total, element)) } else { plain }
    }
}

pub struct Along<F>(PhantomData<F>);

impl<F: Fold> Loop for Along<F> {
    type Args = Block;

    #[inline(always)]
    unsafe fn run(block: &Block) {
        #[inline(always)]
        fn rows<F: Fold>(totals: &mut [F::Element], data: &[F::Element], len: usize) {
            for (total, row) in totals.iter_mut().zip(data.chunks_exact(len)) {
                *total = F::run(*total, row);
            }
        }
        // SAFETY: the caller's promise.
        let (totals, data) = unsafe { block.slices(block.rows) };
        // Sums of coordinates are common, and with a known length they get lanes across the rows.
        match block.len {
            2 if F::FREEDOM == Freedom::Pairwise => rows::<F>(totals, data, 2),
            3 if F::FREEDOM == Freedom::Pairwise => rows::<F>(totals, data, 3),
            len => rows::<F>(totals, data, len),
        }
    }
}

pub struct Across<F>(PhantomData<F>);

impl<F: Fold> Loop for Across<F> {
    type Args = Block;

    #[inline(always)]
    unsafe fn run(block: &Block) {
        // SAFETY: the caller's promise.
        let (totals, data) = unsafe { block.slices::<F::Element, F::Element>(block.len) };
        if block.len < 8 && block.rows > 8 {
            for (column, total) in totals.iter_mut().enumerate() {
                *total = data.chunks_exact(block.len).fold(*total, |total, row| F::pair(total, row[column]));
            }
            return;
        }
        for row in data.chunks_exact(block.len) {
            for (total, &element) in totals.iter_mut().zip(row) {
                *total = F::pair(*total, element);
            }
        }
    }
}

/// Elements to fold into totals that lie anywhere, in turn.
pub struct Updates<'a> {
    /// The totals are at these offsets from `totals`.
    pub totals: usize,
    pub offsets: &'a [isize],
    /// Aligned elements, `step` bytes apart.
    pub data: usize,
    pub step: usize,
}

pub unsafe fn update<F: Fold>(updates: &Updates<'_>) {
    for (index, &offset) in updates.offsets.iter().enumerate() {
        let total = updates.totals.wrapping_add_signed(offset) as *mut F::Element;
        // SAFETY: the caller's promise.
        unsafe {
            total.write_unaligned(F::pair(
                total.read_unaligned(),
                *((updates.data + index * updates.step) as *const F::Element),
            ))
        };
    }
}

pub unsafe fn scan<F: Fold>(block: &Block) {
    // SAFETY: the caller's promise.
    let data = unsafe { slice::from_raw_parts_mut(block.data as *mut F::Element, block.rows * block.len) };
    if let (1, [first, rest @ ..]) = (block.len, &mut *data) {
        let mut total = *first;
        for element in rest {
            total = F::pair(total, *element);
            *element = total;
        }
        return;
    }
    data.chunks_exact_mut(block.len).reduce(|before, row| {
        row.iter_mut().zip(before).for_each(|(element, total)| *element = F::pair(*total, *element));
        row
    });
}

impl Block {
    #[inline(always)]
    pub unsafe fn slices<'a, Total, T>(&self, totals: usize) -> (&'a mut [Total], &'a [T]) {
        // SAFETY: the caller's promise.
        unsafe {
            let data = slice::from_raw_parts(self.data as *const T, self.rows * self.len);
            (slice::from_raw_parts_mut(self.totals as *mut Total, totals), data)
        }
    }
}
