//! How a reduction combines elements.
//!
//! A formula carries no state from one element to the next, so the usual reductions have loops of their own.
//! Any other ufunc runs its IR on one element at a time.

use num_complex::Complex;
use pyp_backends::evaluate::flags;
use pyp_backends::evaluate::vectors::widest;
use pyp_ufuncs::{DType, Fault, Faults, Kind, Scalar, Signature, Ufunc};

use super::folds::{
    self, Across, Along, Block, Bounded, Extreme, Fold, Freedom, Greatest, Least, Product, Sum, Updates,
};
use super::pairwise::Term;
use crate::cast_scalar;
use crate::loops::{Kernel, Node};

/// Room for one element of any type.
pub type Cell = [u64; 2];

/// Its loops require that the block is there, of the folder's type, and apart from its totals.
pub struct Folder {
    /// The type of the elements and of the totals. It gives the same results as the loop's, once they are cast back.
    pub dtype: DType,
    pub freedom: Freedom,
    /// A total that the first element replaces.
    pub neutral: Option<Scalar>,
    /// A total that no element can change.
    pub absorbing: Option<u8>,
    /// Totals are `float32` within a run, and rounded to `float16` after it.
    rounds: bool,
    loops: Loops,
}

enum Loops {
    Typed {
        along: unsafe fn(&Block),
        across: unsafe fn(&Block),
        scan: unsafe fn(&Block),
        update: unsafe fn(&Updates<'_>),
    },
    General {
        chained: &'static Kernel,
        across: &'static Kernel,
    },
}

impl Folder {
    pub fn new(ufunc: Ufunc, dtype: DType) -> Self {
        use DType::*;
        use Ufunc::*;
        let wide = if dtype == UInt64 { UInt64 } else { Int64 };
        let folder = match (ufunc, dtype.kind()) {
            (Add | Maximum | Fmax | LogicalOr | BitwiseOr, Kind::Bool) => {
                Self { absorbing: Some(1), ..Self::typed::<Greatest<u8>>(Bool, 0) }
            }
            (Multiply | Minimum | Fmin | LogicalAnd | BitwiseAnd, Kind::Bool) => {
                Self { absorbing: Some(0), ..Self::typed::<Least<u8>>(Bool, 1) }
            }
            (LogicalXor | BitwiseXor, Kind::Bool) => Self::typed::<folds::Parity>(Bool, 0),
            (Add, _) if dtype.is_integer() => Self::typed::<folds::WrappingSum>(wide, 0),
            (Multiply, _) if dtype.is_integer() => Self::typed::<folds::WrappingProduct>(wide, 1),
            (BitwiseAnd, _) if dtype.is_integer() => Self::typed::<folds::And>(wide, u64::MAX),
            (BitwiseOr, _) if dtype.is_integer() => Self::typed::<folds::Or>(wide, 0),
            (BitwiseXor, _) if dtype.is_integer() => Self::typed::<folds::Xor>(wide, 0),
            (Add, _) => match dtype {
                Float64 => Self::typed::<Sum<f64>>(dtype, Term::NOTHING),
                Complex64 => Self::typed::<Sum<Complex<f32>>>(dtype, Term::NOTHING),
                Complex128 => Self::typed::<Sum<Complex<f64>>>(dtype, Term::NOTHING),
                _ => Self::typed::<Sum<f32>>(Float32, Term::NOTHING),
            },
            (Multiply, Kind::Float) if dtype == Float64 => Self::typed::<Product<f64>>(dtype, 1.0),
            (Multiply, Kind::Float) => Self::typed::<Product<f32>>(Float32, 1.0),
            (Fmax, _) if dtype == Float64 => Self::typed::<Extreme<f64, true, true>>(dtype, f64::NAN),
            (Fmin, _) if dtype == Float64 => Self::typed::<Extreme<f64, false, true>>(dtype, f64::NAN),
            (Fmax, _) if dtype == Float32 => Self::typed::<Extreme<f32, true, true>>(dtype, f32::NAN),
            (Fmin, _) if dtype == Float32 => Self::typed::<Extreme<f32, false, true>>(dtype, f32::NAN),
            (Maximum | Minimum | Fmax | Fmin, _) => {
                return Self::extreme(matches!(ufunc, Maximum | Fmax), dtype)
                    .unwrap_or_else(|| Self::general(ufunc, dtype));
            }
            _ => return Self::general(ufunc, dtype),
        };
        Self { rounds: dtype == Float16, ..folder }
    }

    /// Works in the loop's own type.
    pub fn general(ufunc: Ufunc, dtype: DType) -> Self {
        let kernel = |scalar| {
            let signature = Signature { inputs: [dtype; 2][..].into(), outputs: [dtype][..].into(), scalar };
            Kernel::for_scalars(Node::on_leaves(ufunc, &signature), [dtype; 2].into_iter())
        };
        // Where each step needs the one before, NumPy multiplies complex numbers as it does scalars.
        let chained = kernel(ufunc == Ufunc::Multiply && dtype.kind() == Kind::Complex);
        let loops = Loops::General { chained, across: kernel(false) };
        Self { dtype, freedom: Freedom::Nowhere, neutral: None, absorbing: None, rounds: false, loops }
    }

    /// Folds each row into its own total. [`Folder::settle`] must follow at the end of the run.
    #[inline]
    pub unsafe fn along(&self, block: Block) -> Faults {
        // SAFETY: the caller's promise.
        unsafe {
            match self.loops {
                Loops::Typed { along, .. }
                    if self.freedom == Freedom::Pairwise && block.rows == 1 && block.len < 256 =>
                {
                    // Reading the flags takes longer than a short sum, and one that stays finite has raised none.
                    let (totals, is_finite) = (block.totals as *mut u8, |word| f64::from_bits(word).is_finite());
                    let before = Scalar::read(self.dtype, totals);
                    along(&block);
                    if Scalar::read(self.dtype, totals).words.into_iter().all(is_finite) {
                        return Faults::NONE;
                    }
                    before.write(totals);
                    self.flagged(along, &block)
                }
                Loops::Typed { along, .. } => self.flagged(along, &block),
                Loops::General { chained, .. } => self.each(chained, block, |row, _| row),
            }
        }
    }

    /// Folds each column into its own total.
    #[inline]
    pub unsafe fn across(&self, block: Block) -> Faults {
        let mut faults = Faults::NONE;
        // SAFETY: the caller's promise.
        unsafe {
            match self.loops {
                Loops::Typed { across, .. } if !self.rounds => faults = self.flagged(across, &block),
                Loops::Typed { across, .. } => {
                    for data in (0..block.rows).map(|row| block.data + row * block.len * self.dtype.size()) {
                        faults |= self.flagged(across, &Block { data, rows: 1, ..block });
                        faults |= self.settle(block.totals, block.len);
                    }
                }
                Loops::General { across, .. } => faults = self.each(across, block, |_, column| column),
            }
        }
        faults
    }

    /// Combines each row of the data with the one before it, in place. The folder must not round.
    pub unsafe fn scan(&self, block: Block) -> Faults {
        let (size, mut faults) = (self.dtype.size(), Faults::NONE);
        // SAFETY: the caller's promise.
        unsafe {
            match self.loops {
                Loops::Typed { scan, .. } => faults = self.flagged(scan, &block),
                Loops::General { chained, across } => {
                    let kernel = if block.rows > 2 { chained } else { across };
                    for at in (block.len..block.rows * block.len).map(|index| block.data + index * size) {
                        faults |= self.combine(kernel, at - block.len * size, at, at);
                    }
                }
            }
        }
        faults
    }

    /// Declines if it has no loop of its own for totals of this type.
    pub unsafe fn update(&self, dtype: DType, updates: &Updates<'_>) -> Option<Faults> {
        let Loops::Typed { update, .. } = self.loops else { return None };
        // SAFETY: the caller's promise.
        (dtype == self.dtype).then(|| unsafe { self.flagged(update, updates) })
    }

    /// Ends a run for these adjacent totals.
    #[inline]
    pub unsafe fn settle(&self, totals: usize, count: usize) -> Faults {
        let mut faults = Faults::NONE;
        if self.rounds {
            // SAFETY: the caller's promise, and a folder that rounds works in `f32`.
            for total in unsafe { std::slice::from_raw_parts_mut(totals as *mut f32, count) } {
                let (rounded, raised) = cast_scalar(Scalar::float64((*total).into()), DType::Float16);
                *total = f64::from_bits(rounded.words[0]) as f32;
                faults |= raised;
            }
        }
        faults
    }

    fn typed<F: Fold>(dtype: DType, neutral: F::Element) -> Self {
        // SAFETY: that is the type of the element.
        let neutral = Some(unsafe { Scalar::read(dtype, (&raw const neutral).cast()) });
        let loops = Loops::Typed {
            along: widest::<Along<F>>(),
            across: widest::<Across<F>>(),
            scan: folds::scan::<F>,
            update: folds::update::<F>,
        };
        Self { dtype, freedom: F::FREEDOM, neutral, absorbing: None, rounds: false, loops }
    }

    fn extreme(greatest: bool, dtype: DType) -> Option<Self> {
        macro_rules! of {
            ($($dtype:ident $ty:ty),*) => {
                match dtype {
                    $(DType::$dtype if greatest => Self::typed::<Greatest<$ty>>(dtype, <$ty>::LEAST),
                    DType::$dtype => Self::typed::<Least<$ty>>(dtype, <$ty>::GREATEST),)*
                    _ => return None,
                }
            };
        }
        Some(of! {
            Int8 i8, UInt8 u8, Int16 i16, UInt16 u16, Int32 i32, UInt32 u32, Int64 i64, UInt64 u64, Float32 f32, Float64 f64
        })
    }

    /// The loops that round do only the arithmetic that NumPy's do, so the hardware's flags are their faults.
    #[inline]
    unsafe fn flagged<T>(&self, run: unsafe fn(&T), block: &T) -> Faults {
        let (is_exact, mut faults) = (self.freedom == Freedom::Anywhere, Faults::NONE);
        if !is_exact {
            flags::take();
        }
        // SAFETY: the caller's promise.
        unsafe { run(block) };
        if !is_exact {
            let flags = flags::take();
            let raised = [flags.overflow(), flags.underflow(), flags.invalid()];
            let all = [Fault::Overflow, Fault::Underflow, Fault::Invalid].into_iter().zip(raised);
            all.filter(|(_, raised)| *raised).for_each(|(fault, _)| faults |= fault.into());
        }
        faults
    }

    /// `total` gives the index of an element's total, from its row and column.
    unsafe fn each(&self, kernel: &Kernel, block: Block, total: fn(usize, usize) -> usize) -> Faults {
        let (size, mut faults) = (self.dtype.size(), Faults::NONE);
        for row in 0..block.rows {
            for column in 0..block.len {
                let (total, element) =
                    (block.totals + total(row, column) * size, block.data + (row * block.len + column) * size);
                // SAFETY: the caller's promise.
                faults |= unsafe { self.combine(kernel, total, element, total) };
            }
        }
        faults
    }

    unsafe fn combine(&self, kernel: &Kernel, left: usize, right: usize, result: usize) -> Faults {
        // SAFETY: the caller's promise.
        unsafe {
            let (results, faults) = kernel.on_scalars(&[
                Scalar::read(self.dtype, left as *const u8),
                Scalar::read(self.dtype, right as *const u8),
            ]);
            results[0].write(result as *mut u8);
            faults
        }
    }
}
