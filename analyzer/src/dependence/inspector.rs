//! The inspector: walks the addresses that no formula describes, and notes which iteration first writes each element.
//!
//! Its time is linear in the number of elements named. It looks at ever longer runs of iterations, so a loop that is
//! plainly sequential costs next to nothing, and it stops as soon as it sees that its work would not last.

use rustc_hash::FxHashMap;

use super::walk::{self, Indexes, Piece};
use super::{Clash, Memory, Question, spend};
use crate::kernel::Touch;

/// The elements in a page of the table.
const PAGE: usize = 1024;
/// The work of looking up a sequence, and of noting an element that may be anywhere in it.
const SEQUENCE: u64 = 20;
const SCATTERED: u64 = 3;
/// After this much work, the rest can be told from it.
const SAMPLE: u64 = 100_000;
/// Marks no element, and is later than every iteration.
const NOBODY: u32 = u32::MAX;

/// The first clash among the `chosen` accesses before iteration `until`. `None` if that could not be found out.
pub fn run<M: Memory>(
    question: &Question<'_, M>,
    chosen: &[usize],
    mut until: u64,
    work: &mut u64,
) -> Option<Option<Clash>> {
    let accesses = question.accesses;
    let (mut groups, mut first) = (Vec::new(), None);
    for column in 0..u64::BITS {
        let of_column = chosen.iter().copied().filter(|&it| accesses[it].columns >> column & 1 == 1);
        let group: (Vec<_>, Vec<_>) = of_column.partition(|&it| accesses[it].touch == Touch::Write);
        if !group.0.is_empty() && !groups.contains(&group) {
            // If no element is written twice, it does not matter by which iteration, and a bit for each will do.
            let is_scatter = group.1.is_empty() && group.0.iter().all(|&it| accesses[it].address.is_one_element());
            if !is_scatter || inspect::<M, true>(question, &group.0, &[], until, work)?.is_some() {
                first = inspect::<M, false>(question, &group.0, &group.1, until, work)?.or(first);
            }
            until = first.map_or(until, |clash: Clash| clash.later);
            groups.push(group);
        }
    }
    Some(first)
}

/// With `BITS`, any second write to an element counts, and nothing is known of it.
fn inspect<M: Memory, const BITS: bool>(
    question: &Question<'_, M>,
    writes: &[usize],
    reads: &[usize],
    until: u64,
    work: &mut u64,
) -> Option<Option<Clash>> {
    let Question { accesses, args, memory, .. } = *question;
    let shift = writes.len().next_power_of_two().trailing_zeros();
    let mut table = Table::<BITS> { writes, shift, directories: FxHashMap::default(), cells: Vec::new(), first: None };
    (until < (NOBODY >> shift).into()).then_some(())?;
    let (mut done, allowed) = (0, *work);
    while done < until && table.first.is_none() {
        let spent = allowed - *work;
        if spent > SAMPLE && u128::from(spent) * u128::from(until - done) > u128::from(*work) * u128::from(done) {
            return None;
        }
        let end = until.min(8 * done + 2);
        // A read may meet a write of any iteration, so all are looked up again when more writes are known.
        let writing = writes.iter().zip(0..).map(|(&access, number)| (access, Some(number), done));
        for (access, number, start) in writing.chain(reads.iter().map(|&access| (access, None, 0))) {
            // No clash can come sooner than this, and the rest of even one iteration may be long.
            let is_soonest = |clash: Clash| clash.later <= done.max(1);
            let mut note = |piece: Piece<'_>, work: &mut u64| {
                table.note(piece, access, number, memory, work).filter(|()| !table.first.is_some_and(is_soonest))
            };
            if walk::run(&accesses[access].address, args, start..end, memory, work, &mut note).is_none() {
                return table.first.filter(|&clash| is_soonest(clash)).map(Some);
            }
        }
        done = end;
    }
    Some(table.first)
}

/// For each element, the first write to it: its iteration, and in the low bits which of `writes` it is.
/// With `BITS`, there is only a bit for each element, which is cleared.
struct Table<'a, const BITS: bool> {
    writes: &'a [usize],
    shift: u32,
    /// For each sequence that is written: where in `cells` the places of its pages are, and its length.
    directories: FxHashMap<u64, (usize, usize)>,
    cells: Vec<u32>,
    first: Option<Clash>,
}

impl<const BITS: bool> Table<'_, BITS> {
    /// `number` is the access's place among the writes, if it is one.
    fn note(
        &mut self,
        piece: Piece<'_>,
        access: usize,
        number: Option<u32>,
        memory: &impl Memory,
        work: &mut u64,
    ) -> Option<()> {
        spend(work, SEQUENCE)?;
        let (identity, len, size) = (memory.identity(piece.seq), memory.len(piece.seq) as usize, self.cells.len());
        let directory = match self.directories.get(&identity) {
            Some(&(directory, known)) => (known == len).then_some(directory)?,
            None if number.is_none() || len == 0 => return Some(()),
            None => {
                self.directories.insert(identity, (size, len));
                self.extend(len.div_ceil(PAGE))? as usize
            }
        };
        let (count, each) = match piece.indexes {
            Indexes::Line { count, .. } => (count, 1),
            Indexes::List(indexes) => (indexes.len() as u64, if BITS { 1 } else { SCATTERED }),
        };
        spend(work, count * each)?;
        for step in 0..count {
            let index = match piece.indexes {
                Indexes::Line { first, slope, .. } => walk::along(first, slope, step),
                Indexes::List(indexes) => indexes[step as usize],
            };
            let iteration = piece.iteration + if piece.advances { step } else { 0 };
            if let Some(index) = usize::try_from(index).ok().filter(|&index| index < len) {
                self.note_element(directory, index, len, iteration as u32, access, number)?;
            }
        }
        Some(())
    }

    #[inline(always)]
    fn note_element(
        &mut self,
        directory: usize,
        index: usize,
        len: usize,
        iteration: u32,
        access: usize,
        number: Option<u32>,
    ) -> Option<()> {
        let entry = directory + index / PAGE;
        if self.cells[entry] == NOBODY {
            if number.is_none() {
                return Some(());
            }
            self.cells[entry] = self.extend(len.min(PAGE).div_ceil(if BITS { 32 } else { 1 }))?;
        }
        if BITS {
            let (place, bit) = (self.cells[entry] as usize + index % PAGE / 32, 1 << (index % 32));
            if self.cells[place] & bit == 0 {
                self.clash(0, iteration, access);
            }
            self.cells[place] &= !bit;
            return Some(());
        }
        let place = self.cells[entry] as usize + index % PAGE;
        let writer = self.cells[place];
        if let Some(number) = number {
            self.cells[place] = writer.min(iteration << self.shift | number);
        }
        if writer != NOBODY && writer >> self.shift != iteration {
            self.clash(writer, iteration, access);
        }
        Some(())
    }

    #[cold]
    fn extend(&mut self, count: usize) -> Option<u32> {
        let start = self.cells.len();
        (start + count < NOBODY as usize && self.cells.try_reserve(count).is_ok()).then_some(())?;
        self.cells.resize(start + count, NOBODY);
        Some(start as u32)
    }

    #[cold]
    fn clash(&mut self, writer: u32, iteration: u32, access: usize) {
        let write = (writer >> self.shift, self.writes[(writer & ((1 << self.shift) - 1)) as usize]);
        let (before, after) = (write.min((iteration, access)), write.max((iteration, access)));
        if self.first.is_none_or(|first| u64::from(after.0) < first.later) {
            let distance = (after.0 - before.0).into();
            self.first = Some(Clash { accesses: [before.1, after.1], later: after.0.into(), distance, is_found: true });
        }
    }
}
