//! One copy of all that a run writes to, in place of a copy for each chunk.
//!
//! Where writes are scattered over most of a sequence, copying it whole is several times quicker than gathering each
//! chunk's elements. No element is written by two iterations, so what it held before the run, it held before its chunk.
//! Only a chunk that has to be undone then needs its footprint.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::{Elements, Independent, Memory};
use crate::ir::Storage;
use crate::kernel::{Kernel, Touch, column_bit};

/// The bytes that one thread copies at a time.
const PAGE: usize = 1 << 20;
/// Shorter runs stay in cache, where gathering is quick.
const FEWEST_TRIPS: u64 = 1 << 16;
/// Copying this many bytes takes about as long as gathering one element.
const GATHER: u64 = 32;

/// Pages to use again, since touching new memory costs more than the copy.
pub type Spare = Arc<Mutex<Vec<Vec<u8>>>>;

pub struct Backup {
    proof: Independent,
    columns: Vec<Column>,
    pages: Vec<OnceLock<Vec<u8>>>,
    /// The first page that no thread has begun.
    next: AtomicUsize,
    spare: Spare,
}

struct Column {
    seq: u64,
    column: usize,
    /// Of an element.
    size: usize,
    first_page: usize,
}

impl Backup {
    /// One that has copied nothing yet, if it would pay.
    pub(super) fn plan(kernel: &Kernel, proof: &Independent, memory: &impl Memory, spare: &Spare) -> Option<Backup> {
        let finding = &proof.finding;
        let is_scattered = || finding.writes.iter().any(|it| it.exact.as_ref().is_some_and(|it| it.is_one_element()));
        // A loop that has stopped once may stop often.
        if finding.run < finding.asked.max(FEWEST_TRIPS) || proof.skipped > 0 || !is_scattered() {
            return None;
        }
        let (mut columns, mut pages, mut bytes) = (Vec::<Column>::new(), 0, 0);
        for access in kernel.accesses.iter().filter(|access| access.touch == Touch::Write) {
            let path = access.address.path.as_ref().filter(|path| path.rows.is_empty())?;
            let (seq, storages) = (proof.args[path.root as usize], kernel.body.classes[access.class].iter());
            for (column, &storage) in storages.enumerate().filter(|&(it, _)| access.columns & column_bit(it) != 0) {
                // A chunk's references are found through its own copy.
                (storage != Storage::Ref && memory.len(seq) > 0).then_some(())?;
                if !columns.iter().any(|it| (it.seq, it.column) == (seq, column)) {
                    let length = memory.bytes(seq, column).len();
                    columns.push(Column { seq, column, size: storage.size(), first_page: pages });
                    (pages, bytes) = (pages + length.div_ceil(PAGE), bytes + length as u64);
                }
            }
        }
        (bytes / GATHER <= finding.run).then(|| Backup {
            proof: Independent { finding: Arc::clone(finding), args: proof.args.clone(), skipped: 0, backup: None },
            columns,
            pages: (0..pages).map(|_| OnceLock::new()).collect(),
            next: AtomicUsize::new(0),
            spare: Arc::clone(spare),
        })
    }

    /// Returns when all is copied. Each chunk must call it before it runs, and the first to do so share the work.
    pub fn complete(&self, memory: &impl Memory) {
        let unclaimed = std::iter::repeat_with(|| self.next.fetch_add(1, Relaxed));
        for page in unclaimed.take_while(|&page| page < self.pages.len()).chain(0..self.pages.len()) {
            self.pages[page].get_or_init(|| {
                let column = self.columns.iter().rfind(|it| it.first_page <= page).expect("the first starts at 0");
                let rest = &memory.bytes(column.seq, column.column)[(page - column.first_page) * PAGE..];
                let mut copy = self.spare.lock().unwrap_or_else(PoisonError::into_inner).pop().unwrap_or_default();
                copy.clear();
                copy.extend_from_slice(&rest[..rest.len().min(PAGE)]);
                copy
            });
        }
    }

    /// Gives the sequence, column, index and old bytes of each element that iterations `start..end` may have written.
    pub fn undo(&self, start: u64, end: u64, memory: &impl Memory, put: &mut impl FnMut(u64, usize, usize, &[u8])) {
        self.proof.footprint(start, end, memory, &mut |written, elements| {
            let mut restore = |seq: u64, index: u64| {
                let is_hit =
                    |it: &&Column| it.seq == seq && written & column_bit(it.column) != 0 && index < memory.len(seq);
                for &Column { column, size, first_page, .. } in self.columns.iter().filter(is_hit) {
                    let at = index as usize * size;
                    let page = self.pages[first_page + at / PAGE].get().expect("the chunk completed it");
                    put(seq, column, index as usize, &page[at % PAGE..][..size]);
                }
            };
            match elements {
                Elements::Span(span) => {
                    (0..span.count).for_each(|step| restore(span.seq, span.first + step * span.stride))
                }
                Elements::List { seq, indexes } => indexes.iter().for_each(|index| restore(seq, index.cast_unsigned())),
            }
        });
    }
}

impl Drop for Backup {
    fn drop(&mut self) {
        let pages = self.pages.drain(..).filter_map(OnceLock::into_inner);
        self.spare.lock().unwrap_or_else(PoisonError::into_inner).extend(pages);
    }
}
