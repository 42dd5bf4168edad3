//! Strided arrays, and the loops over whole ones. Nothing here knows the VM.

mod array;
mod buffer;
mod error;
mod loops;
mod memory;
mod order;
mod reduce;
mod walk;

pub use array::{Array, Shape, Strides};
pub use buffer::Buffer;
pub use error::{Error, Result};
pub use loops::{
    Call, Input, WORTH_DEFERRING, assign, assign_where, cast_scalar, defer, elementwise, on_scalars, take_late_faults,
};
pub use order::{Axes, Order, broadcast_shapes, loop_order};
pub use pyp_backends::evaluate::crew;
pub use reduce::{Initial, Reduction, accumulate, arg_extreme, at, pairwise_sum, reduce, reduceat};
pub use walk::for_each_run;

mod views;
pub use views::{MAX_AXES, normalize_axis, show_shape};
