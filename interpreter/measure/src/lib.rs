//! Times processes, sums the times up, and shows them in tables and charts.
//!
//! `pyp --bench`, the report and `pyp-bench` share this crate. It knows nothing of Python.

mod chart;
pub mod process;
mod statistics;
mod table;
mod units;

pub use chart::{Bar, Chart, Scale};
pub use statistics::{Summary, geometric_mean, median};
pub use table::Table;
pub use units::{Ratio, Seconds};
