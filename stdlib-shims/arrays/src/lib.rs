//! Strided arrays, and the loops over whole ones. Nothing here knows the VM.

mod array;
mod buffer;
mod error;
mod index;
mod join;
mod loops;
mod memory;
mod nonzero;
mod order;
mod packed;
mod places;
mod reduce;
mod sharing;
mod sort;
mod steps;
mod take;
mod transfer;
mod views;
mod walk;

pub use array::{Array, Shape, Strides};
pub use buffer::{Buffer, Loan};
pub use error::{Error, Result};
pub use index::{Index, Selection, check_position, resolve_slice, select};
pub use join::{join_into, joined_shape, roll, room_to_join};
pub use loops::{
    Call, Input, Label, ScalarLoop, WORTH_DEFERRING, assign, assign_where, cast_scalar, defer, elementwise,
    elementwise_one, has_late_faults, on_scalars, take_late_faults,
};
pub use nonzero::{count_nonzero, nonzero};
pub use order::{Axes, Order, broadcast_shapes, loop_order};
pub use packed::{Plain, with_room};
pub(crate) use packed::{for_each_part, vectorised};
pub use places::{Places, Stray};
pub use pyp_backends::evaluate::crew;
pub use reduce::{Initial, Reduction, accumulate, arg_extreme, at, check_slice_starts, pairwise_sum, reduce, reduceat};
pub use sharing::share_memory;
pub use sort::{Polyline, Sorting, count_bins, search_sorted, sort, sorted_positions};
pub use steps::continue_steps;
pub use take::{choose, repeat, take};
pub use views::{MAX_AXES, normalize_axis, show_shape};
pub use walk::for_each_run;
