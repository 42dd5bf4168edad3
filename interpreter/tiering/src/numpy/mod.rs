//! NumPy's side of taking over: its arrays and scalars, its known callables, and its warnings.

mod arrays;
pub mod known;
pub mod warnings;

use pyp_analyzer::ir::Storage;
use pyp_arrays::pairwise_sum;
use pyp_backends::{Heap, Seq};
use pyp_lifter::Summers;
use pyp_numerics::products::{dot_double, dot_single};

pub use arrays::{Arrays, describe};

pub fn summers() -> Summers {
    Summers { sum: sum as *const () as usize, dot: dot as *const () as usize }
}

extern "C" fn sum(_: &mut Heap, terms: &Seq) -> f64 {
    0.0 + if is_single(terms) { pairwise_sum::<f32>(floats(terms)).into() } else { pairwise_sum::<f64>(floats(terms)) }
}

extern "C" fn dot(_: &mut Heap, a: &Seq, b: &Seq) -> f64 {
    if is_single(a) { dot_single(floats(a), floats(b)).into() } else { dot_double(floats(a), floats(b)) }
}

fn is_single(seq: &Seq) -> bool {
    seq.layout().columns().eq([Storage::F32])
}

fn floats<F: num_traits::Float>(seq: &Seq) -> &[F] {
    // SAFETY: any bytes are a float.
    unsafe { seq.column(0).align_to().1 }
}
