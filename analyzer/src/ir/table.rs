//! Hash tables and rings, which are sequences with some columns of their own in front.
//!
//! The length of either is its room, a power of two, and the first elements of the column [`HEADER`] say how much of
//! that is in use. So whatever can copy, trace or restore a sequence can do the same for these.
//!
//! A table's entries are in the order in which they came, with a gap where one was removed. A ring's wrap round.

use super::Storage;

pub const HEADER: u8 = 0;
/// Whether a table's row holds an entry.
pub const LIVE: u8 = 1;
/// The last two are a table's index.
pub const TABLE_COLUMNS: &[Storage] = &[Storage::U32, Storage::Bool, Storage::I64, Storage::I64];
pub const RING_COLUMNS: &[Storage] = &[Storage::U32];

/// The elements of the header. The number of items.
pub const COUNT: usize = 0;
/// In a table, the row after the last entry. In a ring, the row of the first item.
pub const EDGE: usize = 1;
/// How often an item has come or gone.
pub const CHANGES: usize = 2;
/// In a table: whether an entry has ever been removed.
pub const THINNED: usize = 3;
/// In a table: the row of the first entry, or 0.
pub const FIRST: usize = 4;
/// In a ring: the most items that it keeps, or [`UNLIMITED`].
pub const LIMIT: usize = 3;
pub const UNLIMITED: i64 = u32::MAX as i64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, serde::Serialize, serde::Deserialize)]
#[strum(serialize_all = "snake_case")]
pub enum TableOp {
    /// An empty table or ring, with a header of zeros.
    New,
    /// `table, key...`: the row of that key, or -1.
    Find(Keys),
    /// `table, key...`: the row of that key, which is added if it is new.
    Insert(Keys),
    /// `table, key...`: the row that the key had, or -1.
    Remove(Keys),
    /// `table`.
    Clear,
    /// `ring`: doubles its room.
    Widen,
}

/// How the first columns of a table's entries compare. No float among them is a NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Keys {
    pub words: u8,
    /// A bit for each word that does not count.
    pub ignored: u16,
    /// A bit for each reference that counts by its elements, which hold no floats, and only references that count so too.
    pub by_content: u16,
}

impl Keys {
    pub const MOST_WORDS: usize = u16::BITS as usize;
}

impl TableOp {
    /// Whether it may change its first operand, and move its columns.
    pub fn changes(self) -> bool {
        !matches!(self, TableOp::New | TableOp::Find(_))
    }
}
