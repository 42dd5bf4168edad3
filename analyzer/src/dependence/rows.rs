//! Compares the sequences themselves: which rows of a list of lists are the same memory.
//!
//! A row may be listed twice, or be in two lists, so nothing is assumed that has not been looked at.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::linear::{Cover, Linear};
use super::{Memory, spend};
use crate::kernel::address::Path;

/// The work of hashing one row.
const ROW: u64 = 15;

/// What is known of whole lists of lists. It holds while none of them changes.
#[derive(Default)]
pub struct Tables(Vec<Table>);

struct Table {
    root: u64,
    columns: SmallVec<[u8; 8]>,
    is_distinct: bool,
}

impl Tables {
    const MOST: usize = 8;

    /// Whether different subscripts along `path` always lead to different sequences.
    pub fn is_distinct(&mut self, path: &Path, args: &[u64], memory: &impl Memory, work: &mut u64) -> Option<bool> {
        let (root, columns) = (args[path.root as usize], path.columns().collect());
        if let Some(known) = self.0.iter().find(|table| table.root == root && table.columns == columns) {
            return Some(known.is_distinct);
        }
        let mut count = 0;
        Cover::whole(path).sequences(args, 0, memory, &mut |_| count += 1);
        spend(work, count * ROW)?;
        let is_distinct = leaves(path, args, memory).len() as u64 == count;
        if self.0.len() == Self::MOST {
            self.0.remove(0);
        }
        self.0.push(Table { root, columns, is_distinct });
        Some(is_distinct)
    }

    pub fn roots(&self) -> impl Iterator<Item = u64> {
        self.0.iter().map(|table| table.root)
    }
}

/// The identities of all the sequences that `path` may lead to.
pub fn leaves(path: &Path, args: &[u64], memory: &impl Memory) -> FxHashSet<u64> {
    let mut leaves = FxHashSet::default();
    Cover::whole(path).sequences(args, 0, memory, &mut |seq| _ = leaves.insert(memory.identity(seq)));
    leaves
}

/// The first iteration that uses a sequence that an earlier one wrote, or writes one that an earlier one used.
/// Each cover comes with whether it writes.
pub fn apart_until(mut covers: Vec<(&Cover, bool)>, args: &[u64], trips: u64, memory: &impl Memory) -> u64 {
    if covers.iter().any(|(cover, _)| cover.root.is_none()) {
        return 1;
    }
    covers.sort_by_key(|&(_, writes)| !writes);
    let mut distinct: SmallVec<[(&Cover, bool); 8]> = SmallVec::new();
    for (cover, writes) in covers {
        if !distinct.iter().any(|(other, _)| other.root == cover.root && other.rows == cover.rows) {
            distinct.push((cover, writes));
        }
    }
    // For each sequence: the first iteration to use it, and whether any has written it.
    let mut users: FxHashMap<u64, (u64, bool)> = FxHashMap::default();
    let clashes = |iteration: &u64| {
        let mut clash = false;
        // What is the same in every iteration has shown all that it can after two.
        for (cover, writes) in distinct.iter().filter(|(cover, _)| *iteration < 2 || cover.moves()) {
            cover.sequences(args, *iteration, memory, &mut |seq| {
                let (first, written) = users.entry(memory.identity(seq)).or_insert((*iteration, false));
                *written |= writes;
                clash |= *written && *first != *iteration;
            });
        }
        clash
    };
    let needed = if distinct.iter().any(|(cover, _)| cover.moves()) { trips } else { trips.min(2) };
    (0..needed).find(clashes).unwrap_or(trips)
}

impl Cover {
    fn whole(path: &Path) -> Cover {
        Cover { root: Some(path.root), rows: path.columns().map(|column| (column, None)).collect(), index: None }
    }

    /// Whether its rows change with the iteration.
    pub fn moves(&self) -> bool {
        self.rows.iter().any(|(_, index)| index.is_some_and(|index| index.slope != 0))
    }

    /// Whether both are in arguments, and those are different memory.
    pub fn is_apart_from(&self, other: &Cover, args: &[u64], memory: &impl Memory) -> bool {
        let identity =
            |it: &Cover| it.root.filter(|_| it.rows.is_empty()).map(|root| memory.identity(args[root as usize]));
        matches!((identity(self), identity(other)), (Some(a), Some(b)) if a != b)
    }

    pub fn may_reach(&self, target: u64, args: &[u64], trips: u64, memory: &impl Memory) -> bool {
        let whole = |&(column, index): &(u8, Option<Linear>)| (column, index.map(|it| it.over(i128::from(trips) - 1)));
        let mut found = false;
        let all = Cover { rows: self.rows.iter().map(whole).collect(), ..*self };
        all.sequences(args, 0, memory, &mut |seq| found |= seq == target);
        found
    }

    /// Names those of one iteration. The root must be known.
    pub fn sequences(&self, args: &[u64], iteration: u64, memory: &impl Memory, visit: &mut impl FnMut(u64)) {
        descend(args[self.root.expect("a known root") as usize], &self.rows, iteration, memory, visit);
    }
}

fn descend(seq: u64, rows: &[(u8, Option<Linear>)], iteration: u64, memory: &impl Memory, visit: &mut impl FnMut(u64)) {
    let Some((&(column, index), rest)) = rows.split_first() else { return visit(seq) };
    let span = Linear::span(index.map(|index| index.at(iteration.into())), seq, memory.len(seq));
    for row in (0..span.count).filter_map(|step| memory.row(seq, column, span.first + step * span.stride)) {
        descend(row, rest, iteration, memory, visit);
    }
}
