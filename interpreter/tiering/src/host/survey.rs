//! Notices when checking an operation's operands costs far more than the operation, as for a search of a long list.

use std::time::Instant;

use super::{Trouble, require};

/// Checks of more items than this are timed.
const LONG: usize = 256;
/// An operation gets no more long checks once this many in a row have each taken this many times as long as it did.
const STRIKES: u8 = 4;
const FACTOR: u32 = 8;

/// The checks made for one operation.
#[derive(Default)]
pub struct Survey {
    strikes: u8,
    items: usize,
    span: Option<(Instant, Instant)>,
}

impl Survey {
    pub fn new(strikes: u8) -> Self {
        Self { strikes, ..Self::default() }
    }

    /// So many more items are about to be looked at.
    pub fn afford(&mut self, items: usize) -> Result<(), Trouble> {
        self.items += items;
        if self.items > LONG && self.span.is_none() {
            require(self.strikes < STRIKES)?;
            self.span = Some((Instant::now(), Instant::now()));
        }
        Ok(())
    }

    pub fn checked(&mut self) {
        if let Some((_, end)) = &mut self.span {
            *end = Instant::now();
        }
    }

    /// Call it when the operation is done.
    pub fn strikes(&self) -> u8 {
        self.span.map_or(
            self.strikes,
            |(start, end)| if end - start > FACTOR * end.elapsed() { self.strikes + 1 } else { 0 },
        )
    }
}
