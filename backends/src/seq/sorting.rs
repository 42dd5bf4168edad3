//! Puts the elements of a sequence in order.

use std::cmp::Ordering;

use pyp_analyzer::ir::Storage;

use super::Seq;

impl Seq {
    /// Returns whether it could.
    pub(crate) fn sort(&mut self, descending: bool, ignored: u64) -> bool {
        if matches!(self.layout.columns[..], [(Storage::I64, _)]) && ignored == 0 && self.len > 0 {
            // SAFETY: there are `len` aligned words, which `self` may change.
            let numbers = unsafe { std::slice::from_raw_parts_mut(self.data.cast::<i64>(), self.len) };
            sort_integers(numbers);
            if descending {
                numbers.reverse();
            }
            return true;
        }
        self.order(descending, ignored).map(|order| self.permute(order.into_iter())).is_some()
    }

    /// The indexes of a stable sort, by columns from the first. `None` if there is a NaN, where the order depends on
    /// the algorithm.
    pub(crate) fn order(&self, descending: bool, ignored: u64) -> Option<Vec<usize>> {
        let columns: Vec<_> = (0..self.layout.columns.len()).filter(|column| ignored >> column & 1 == 0).collect();
        let is_nan = |column, index| f64::from_bits(self.get(column, index)).is_nan();
        let mut floats = columns.iter().filter(|&&column| self.layout.storage(column) == Storage::F64);
        if floats.any(|&column| (0..self.len).any(|index| is_nan(column, index))) {
            return None;
        }
        let compare = |column: usize, a: usize, b: usize| match self.layout.storage(column) {
            Storage::Ref => self.string(column, a).compare(self.string(column, b)),
            _ => self.rank(column, a).cmp(&self.rank(column, b)),
        };
        let undecided = &columns[usize::from(self.layout.storage(columns[0]) != Storage::Ref)..];
        let rest = |a, b| undecided.iter().map(|&column| compare(column, a, b)).find(|order| order.is_ne());
        let rank = |index| if descending { !self.rank(columns[0], index) } else { self.rank(columns[0], index) };
        let mut order: Vec<_> = (0..self.len).map(|index| (rank(index), index)).collect();
        order.sort_unstable_by(|&(first, a), &(second, b)| {
            first.cmp(&second).then_with(|| if descending { rest(b, a) } else { rest(a, b) }.unwrap_or(a.cmp(&b)))
        });
        Some(order.into_iter().map(|(_, index)| index).collect())
    }

    /// A number that orders as the element does. For a string, it goes only by the first few characters.
    #[inline]
    fn rank(&self, column: usize, index: usize) -> i64 {
        let word = self.get(column, index);
        match self.layout.storage(column) {
            Storage::F64 => {
                // Adding zero makes the two zeros equal.
                let bits = (f64::from_bits(word) + 0.0).to_bits().cast_signed();
                if bits < 0 { bits ^ i64::MAX } else { bits }
            }
            Storage::Ref => {
                let text = self.string(column, index);
                let bits = if text.layout.width == 1 { 7 } else { 21 };
                (0..63 / bits).fold(0, |rank, at| rank << bits | if at < text.len { text.get(0, at) as i64 } else { 0 })
            }
            _ => word.cast_signed(),
        }
    }

    fn string(&self, column: usize, index: usize) -> &Seq {
        // SAFETY: callers have seen that the column holds references, and what a live sequence refers to is live.
        unsafe { &*(self.get(column, index) as *const Seq) }
    }

    pub(crate) fn compare(&self, other: &Seq) -> Ordering {
        match self.layout.columns.first() {
            Some((Storage::U8, _)) => self.column(0).cmp(other.column(0)),
            _ => (0..self.len)
                .map(|it| self.get(0, it).cast_signed())
                .cmp((0..other.len).map(|it| other.get(0, it).cast_signed())),
        }
    }
}

/// The library inserts into a short slice with a branch that cannot be predicted, which costs more than never stopping early.
fn sort_integers(numbers: &mut [i64]) {
    if numbers.len() > 20 {
        return numbers.sort_unstable();
    }
    for end in 1..numbers.len() {
        let mut larger = numbers[end];
        for number in &mut numbers[..end] {
            (*number, larger) = (larger.min(*number), larger.max(*number));
        }
        numbers[end] = larger;
    }
}
