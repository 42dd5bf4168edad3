//! Linear algebra, Fourier transforms and NumPy's random streams, on plain slices. Nothing here knows the VM.

pub mod fourier;
pub mod linalg;
pub mod products;
pub mod random;
