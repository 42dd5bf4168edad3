//! The identity of a NaN, which `in` and `==` on lists can see.
//!
//! An unboxed NaN that has an identity is a signalling one, numbered in its payload. Copying keeps the number, and
//! arithmetic makes the NaN quiet, which stands for a new object.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const SIGN: u64 = 1 << 63;
const QUIET: u64 = 1 << 51;
const INFINITY: u64 = 0x7ff << 52;

static COUNT: AtomicU64 = AtomicU64::new(0);

/// Keeps the identities that this rank gives apart from those of the others.
pub(crate) fn number_apart(rank: usize) {
    COUNT.store((rank as u64) << 38, Relaxed);
}

/// A NaN with the sign of `like`, and an identity that no other has.
pub fn fresh(like: f64) -> f64 {
    let number = COUNT.fetch_add(1, Relaxed) % (QUIET - 1) + 1;
    f64::from_bits(like.to_bits() & SIGN | INFINITY | number)
}

pub fn has_identity(nan: f64) -> bool {
    nan.to_bits() & QUIET == 0
}

/// The NaN that Python's own operations give, with the sign of `like`.
pub fn ordinary(like: f64) -> f64 {
    f64::NAN.copysign(like)
}

/// Any float, with its identity dropped if it has one.
pub fn anonymous(x: f64) -> f64 {
    if x.is_nan() && has_identity(x) { ordinary(x) } else { x }
}

pub(crate) extern "C" fn identify(x: f64) -> f64 {
    if x.is_nan() && !has_identity(x) { fresh(x) } else { x }
}
