//! Runs kernels on a GPU.

#[cfg(feature = "gpu")]
pub mod shader;
