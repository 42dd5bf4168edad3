//! Repairs and fast versions of RustPython's standard modules.
//!
//! [`build_repaired`] is the way in. Each fault of the stock VM has one file in `repairs/`.

mod folder_listings;
mod frozen_code;
pub mod patch;
mod repairs;

pub use repairs::build_repaired;
pub use repairs::extremes::Extreme;
pub use repairs::frozen_library::is_library_file;
pub use repairs::gamma::{ordinary_gamma, ordinary_lgamma};
pub use repairs::inplace_sites::{NEVER, never_specialise};
pub use repairs::interruptible_waits::{ring_signal_bell, slice_sleeps};
pub use repairs::lru_cache::{PlainCache, keep_result, plain_cache};
pub use repairs::old_cycles::collect_old_cycles;
pub use repairs::sum::Total;
pub use repairs::traced_ranges::plain_form;
