//! Strided arrays, and the loops over whole ones. Nothing here knows the VM.

mod array;
mod buffer;
mod error;

pub use array::{Array, Shape, Strides};
pub use buffer::Buffer;
pub use error::{Error, Result};

mod pending;
mod views;
pub use pending::*;
pub use views::{MAX_AXES, normalize_axis, show_shape};
