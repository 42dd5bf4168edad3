//! Carries out a reduction's schedule. Threads split it only where no bit can change.

use std::ops::Range;
use std::sync::OnceLock;

use pyp_backends::evaluate::crew;

use super::folder::{Cell, Folder};
use super::folds::{Block, Freedom};
use super::pairwise::halves;
use super::schedule::Schedule;
use super::stream::{Reader, Stream};
use crate::loops::{share, tasks};

/// The elements in each piece of a run that is folded apart. It must not depend on the number of threads.
const PIECE: usize = 1 << 16;
/// The fewest bytes of a row that are worth giving to another thread.
const STRIP: usize = 2048;

/// All its methods require that `totals` holds the schedule's totals, and that the stream is of the schedule's nest.
pub struct Folding<'a> {
    pub folder: &'a Folder,
    pub schedule: &'a Schedule,
    pub totals: usize,
    /// The totals hold nothing yet, so each starts as its first element.
    pub is_fresh: bool,
}

impl Folding<'_> {
    pub unsafe fn run(&self, stream: &Stream) {
        let (schedule, size) = (self.schedule, stream.size);
        let (blocks, width, parts) = (schedule.blocks(), schedule.width(), schedule.independent_parts());
        let cost = stream.cost().saturating_mul(blocks * schedule.rows * schedule.len);
        let is_free = self.folder.freedom == Freedom::Anywhere && !self.is_fresh;
        // SAFETY: the caller's promise. No two parts that run at once have a total in common.
        unsafe {
            let part = |blocks: Range<usize>, totals: Range<usize>| {
                stream.with_reader(|reader| blocks.for_each(|block| self.block(reader, block, totals.clone())));
            };
            if parts > 1 {
                let each = blocks / parts;
                share(parts, cost / parts, &|range| part(range.start * each..range.end * each, 0..width));
            } else if schedule.is_along {
                share(width, cost / width, &|range| part(0..blocks, range));
            } else if is_free && blocks == 1 && schedule.rows * width > 4 * PIECE && width * size <= 4 * STRIP {
                self.columns_in_pieces(stream);
            } else {
                let strips = tasks(width, cost / width).min(crew::threads()).min(width * size / STRIP).max(1);
                crew::for_each(strips, &|strip| part(0..blocks, strip * width / strips..(strip + 1) * width / strips));
            }
        }
    }

    /// `mask` has a byte for each element. Each stretch of true ones is a segment of its own.
    pub unsafe fn run_where(&self, reader: &mut Reader<'_>, mask: &[u8]) {
        let (schedule, size) = (self.schedule, reader.stream.size);
        for row in 0..schedule.blocks() * schedule.rows {
            let first = self.totals + schedule.totals_of(row / schedule.rows).0 * size;
            for (offset, len) in schedule.segments() {
                let mut start = row * schedule.len + offset;
                for stretch in mask[start..start + len].chunk_by(|a, b| (*a == 0) == (*b == 0)) {
                    let len = stretch.len();
                    // SAFETY: the caller's promise.
                    unsafe {
                        match (stretch[0] != 0, schedule.is_along) {
                            (false, _) => {}
                            (_, true) => segment(self.folder, reader, first + row % schedule.rows * size, start, len),
                            _ => self.row(reader, first + start % schedule.len * size, start, len, false),
                        }
                    }
                    start += len;
                }
            }
        }
    }

    /// Folds the elements of a block that belong to some of its totals.
    unsafe fn block(&self, reader: &mut Reader<'_>, block: usize, own: Range<usize>) {
        let (schedule, folder, size) = (self.schedule, self.folder, reader.stream.size);
        let ((first, is_first), len) = (schedule.totals_of(block), schedule.len);
        let (start, totals) = (block * schedule.rows * len, self.totals + first * size);
        let (is_fresh, rows_at_once) = (is_first && self.is_fresh, reader.stream.block / len);
        // SAFETY: the caller's promise.
        unsafe {
            if schedule.is_along && rows_at_once > 1 && schedule.has_whole_runs() && !is_fresh {
                for row in own.clone().step_by(rows_at_once) {
                    let (rows, totals) = (rows_at_once.min(own.end - row), totals + row * size);
                    let data = reader.read(start + row * len, rows * len);
                    reader.faults |= folder.along(Block { totals, data, rows, len });
                    reader.faults |= folder.settle(totals, rows);
                }
            } else if schedule.is_along {
                for (total, start) in own.map(|row| (totals + row * size, start + row * len)) {
                    for (offset, len) in schedule.segments() {
                        let skipped = usize::from(is_fresh && offset == 0);
                        self.row(reader, total, start, skipped, true);
                        segment(folder, reader, total, start + offset + skipped, len - skipped);
                    }
                }
            } else if own.len() == len && rows_at_once > 0 {
                self.row(reader, totals, start, if is_fresh { len } else { 0 }, true);
                self.rows(reader, totals, start, usize::from(is_fresh)..schedule.rows);
            } else {
                let (totals, start) = (totals + own.start * size, start + own.start);
                for row in 0..schedule.rows {
                    self.row(reader, totals, start + row * len, own.len(), is_fresh && row == 0);
                }
            }
        }
    }

    /// Folds each element into a total of its own, or replaces that.
    unsafe fn row(&self, reader: &mut Reader<'_>, totals: usize, start: usize, count: usize, replaces: bool) {
        let (size, block) = (reader.stream.size, reader.stream.block);
        for done in (0..count).step_by(block) {
            let (len, totals) = (block.min(count - done), totals + done * size);
            // SAFETY: the caller's promise.
            unsafe {
                let data = reader.read(start + done, len);
                if replaces {
                    (totals as *mut u8).copy_from_nonoverlapping(data as *const u8, len * size);
                } else {
                    reader.faults |= self.folder.across(Block { totals, data, rows: 1, len });
                }
            }
        }
    }

    /// Folds whole rows, of which at least one can be read at once.
    unsafe fn rows(&self, reader: &mut Reader<'_>, totals: usize, start: usize, all: Range<usize>) {
        let len = self.schedule.len;
        let at_once = reader.stream.block / len;
        for row in all.clone().step_by(at_once) {
            let rows = at_once.min(all.end - row);
            // SAFETY: the caller's promise.
            unsafe {
                let data = reader.read(start + row * len, rows * len);
                reader.faults |= self.folder.across(Block { totals, data, rows, len });
            }
        }
    }

    /// For one block of many short rows: each piece gets totals of its own, which are then folded in order.
    unsafe fn columns_in_pieces(&self, stream: &Stream) {
        let (rows, len, size) = (self.schedule.rows, self.schedule.len, stream.size);
        let each = (PIECE / len).max(rows / 64);
        let pieces = rows.div_ceil(each);
        let mut room = vec![Cell::default(); (pieces * len * size).div_ceil(size_of::<Cell>())];
        let data = room.as_mut_ptr() as usize;
        // SAFETY: the caller's promise, and each piece has its own row of `room`.
        unsafe {
            crew::for_each(pieces, &|piece| {
                let (totals, first) = (data + piece * len * size, piece * each);
                stream.with_reader(|reader| {
                    self.row(reader, totals, first * len, len, true);
                    self.rows(reader, totals, 0, first + 1..rows.min(first + each));
                });
            });
            self.folder.across(Block { totals: self.totals, data, rows: pieces, len });
        }
    }
}

/// Folds elements into one total, as one call of NumPy's inner loop does.
///
/// # Safety
/// They must be within the stream, and the total must be of the folder's type.
pub unsafe fn segment(folder: &Folder, reader: &mut Reader<'_>, total: usize, start: usize, len: usize) {
    let stream = reader.stream;
    let absorbing = folder.absorbing.filter(|_| !stream.may_fault());
    let is_split = match folder.freedom {
        Freedom::Pairwise => len > stream.block.min(PIECE),
        Freedom::Anywhere => len > 2 * PIECE && absorbing.is_none(),
        Freedom::Nowhere => false,
    };
    // SAFETY: the caller's promise.
    unsafe {
        if is_split {
            let fold = if tasks(len, stream.cost()) > 1 { on_threads } else { apart };
            let folded = fold(folder, reader, start, len);
            reader.faults |= folder.along(Block { totals: total, data: folded.as_ptr() as usize, rows: 1, len: 1 });
        } else {
            for done in (0..len).step_by(stream.block) {
                let len = stream.block.min(len - done);
                let data = reader.read(start + done, len);
                reader.faults |= folder.along(Block { totals: total, data, rows: 1, len });
                if absorbing.is_some_and(|it| it == *(total as *const u8)) {
                    break;
                }
            }
        }
        reader.faults |= folder.settle(total, 1);
    }
}

/// Folds elements from nothing, as a tree.
unsafe fn apart(folder: &Folder, reader: &mut Reader<'_>, start: usize, len: usize) -> Cell {
    let most = reader.stream.block.min(PIECE);
    let mut leaf = |reader: &mut Reader<'_>, start, len| {
        let mut total = Cell::default();
        // SAFETY: the caller's promise. A folder that may be split has a neutral total.
        unsafe {
            folder.neutral.inspect(|neutral| neutral.write(total.as_mut_ptr().cast()));
            let data = reader.read(start, len);
            reader.faults |= folder.along(Block { totals: total.as_mut_ptr() as usize, data, rows: 1, len });
        }
        total
    };
    tree(folder, reader, start, len, most, &mut leaf)
}

/// Gives what [`apart`] does, by climbing the top of the same tree twice: to find its pieces, and to join them.
unsafe fn on_threads(folder: &Folder, reader: &mut Reader<'_>, start: usize, len: usize) -> Cell {
    let (stream, mut pieces) = (reader.stream, Vec::new());
    let most = stream.block.min(PIECE).max(len / 32);
    tree(folder, reader, start, len, most, &mut |_, start, len| {
        pieces.push((start, len, OnceLock::new()));
        Cell::default()
    });
    crew::for_each(pieces.len(), &|piece| {
        let (start, len, total) = &pieces[piece];
        // SAFETY: the caller's promise.
        total.get_or_init(|| stream.with_reader(|reader| unsafe { apart(folder, reader, *start, *len) }));
    });
    let mut totals = pieces.iter().filter_map(|piece| piece.2.get());
    tree(folder, reader, start, len, most, &mut |_, _, _| *totals.next().expect("each piece was folded"))
}

type Leaf<'a> = dyn FnMut(&mut Reader<'_>, usize, usize) -> Cell + 'a;

fn tree(folder: &Folder, reader: &mut Reader<'_>, start: usize, len: usize, most: usize, leaf: &mut Leaf<'_>) -> Cell {
    if len <= most {
        return leaf(reader, start, len);
    }
    let half = halves(len, folder.dtype.size() / folder.dtype.part().size());
    let mut left = tree(folder, reader, start, half, most, leaf);
    let right = tree(folder, reader, start + half, len - half, most, leaf);
    let block = Block { totals: left.as_mut_ptr() as usize, data: right.as_ptr() as usize, rows: 1, len: 1 };
    // SAFETY: each cell holds an element.
    reader.faults |= unsafe { folder.along(block) };
    left
}
