//! Hash tables and rings, laid out as [`pyp_analyzer::ir::table`] says.
//!
//! A table's index has two slots for each row, and is probed linearly. A slot holds 32 bits of its key's hash above
//! the number of its row plus one, so growing needs no key, and a miss seldom looks at one.

use pyp_analyzer::ir::Storage;
use pyp_analyzer::ir::table::{
    CHANGES, COUNT, EDGE, FIRST, HEADER, Keys, LIVE, RING_COLUMNS, TABLE_COLUMNS, THINNED, TableOp,
};
use smallvec::SmallVec;

use crate::heap::Heap;
use crate::routines::charging;
use crate::seq::{Layout, Seq};

const LEAST_ROOM: usize = 8;
/// Below this, a table grows fourfold.
const SMALL: usize = 1024;
const MOST_ROOM: usize = 1 << 31;
/// The first of the two columns of slots, and of the key's.
const SLOTS: usize = 2;
const KEY: usize = TABLE_COLUMNS.len();

/// The function for `op` on tables with these columns. It takes the heap, and then the layout, the table, or the
/// table, [`bits`] and the key's address.
pub(crate) fn address(op: TableOp, columns: &[Storage]) -> usize {
    fn keyed<const WORDS: usize, const TEXTS: u16>(op: TableOp) -> *const () {
        match op {
            TableOp::Find(_) => find::<WORDS, TEXTS> as *const (),
            TableOp::Remove(_) => remove::<WORDS, TEXTS> as *const (),
            _ => insert::<WORDS, TEXTS> as *const (),
        }
    }
    (match op {
        TableOp::New => new as *const (),
        TableOp::Find(keys) | TableOp::Insert(keys) | TableOp::Remove(keys) => {
            let is_whole =
                columns[KEY..][..keys.words.into()].iter().all(|it| matches!(it, Storage::I64 | Storage::Ref));
            match (is_whole && keys.ignored == 0, keys.words, keys.by_content) {
                (true, 1, 0) => keyed::<1, 0>(op),
                (true, 1, 1) => keyed::<1, 1>(op),
                (true, 2, 0) => keyed::<2, 0>(op),
                (true, 2, 3) => keyed::<2, 3>(op),
                (true, 3, 0) => keyed::<3, 0>(op),
                _ => keyed::<0, 0>(op),
            }
        }

        TableOp::Clear => clear as *const (),
        TableOp::Widen => widen as *const (),
    }) as usize
}

pub(crate) fn bits(keys: Keys) -> i64 {
    i64::from(keys.words) << 32 | i64::from(keys.ignored) << 16 | i64::from(keys.by_content)
}

/// A key, and how it compares. Unless `WORDS` is 0, it is known to be so many whole words that all count, and `TEXTS`
/// are those that count by their elements.
#[derive(Clone, Copy)]
struct Key<'a, const WORDS: usize = 0, const TEXTS: u16 = 0> {
    words: &'a [u64],
    keys: Keys,
}

impl<const WORDS: usize, const TEXTS: u16> Key<'_, WORDS, TEXTS> {
    /// # Safety
    /// Lowered code has written the key's words there.
    #[inline(always)]
    unsafe fn at(bits: u64, words: *const u64) -> Self {
        let keys = match WORDS {
            0 => Keys { words: (bits >> 32) as u8, ignored: (bits >> 16) as u16, by_content: bits as u16 },
            _ => Keys { words: WORDS as u8, ignored: 0, by_content: TEXTS },
        };
        // SAFETY: the caller's promise.
        Self { words: unsafe { std::slice::from_raw_parts(words, keys.words.into()) }, keys }
    }

    #[inline(always)]
    fn hash(self) -> u32 {
        let mut hash = 0x243f_6a88_85a3_08d3;
        for (index, &word) in self.words.iter().enumerate() {
            if self.keys.ignored >> index & 1 == 0 {
                // Dropping the top bit gives the two zeros of floats one hash.
                let word = if self.keys.by_content >> index & 1 == 1 {
                    content(word).content_hash().into()
                } else {
                    word << 1
                };
                let wide = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
                hash = wide as u64 ^ (wide >> 64) as u64;
            }
        }
        (hash >> 32) as u32
    }

    #[inline(always)]
    fn is_at(self, table: &Seq, row: usize) -> bool {
        for (index, &word) in self.words.iter().enumerate() {
            let held = if WORDS == 0 { table.get(KEY + index, row) } else { table.whole_word(KEY + index, row) };
            let is_equal = held == word
                || self.keys.ignored >> index & 1 == 1
                || self.keys.by_content >> index & 1 == 1 && content(held).has_elements_of(content(word))
                || WORDS == 0 && (held | word) << 1 == 0 && table.layout().storage(KEY + index) == Storage::F64;
            if !is_equal {
                return false;
            }
        }
        true
    }

    /// The slot that holds it, with its row, or else the empty slot where it would go.
    #[inline(always)]
    fn probe(self, table: &Seq, hash: u32) -> (usize, Option<usize>) {
        let mut slot = table.home(hash);
        loop {
            match table.slot(slot) {
                0 => return (slot, None),
                held if hash_in(held) == hash && self.is_at(table, row_in(held)) => return (slot, Some(row_in(held))),
                _ => slot = table.after(slot),
            }
        }
    }
}

#[inline(always)]
fn content<'a>(word: u64) -> &'a Seq {
    // SAFETY: the word is a live reference, since the key's description says that it is one.
    unsafe { &*(word as *const Seq) }
}

#[inline(always)]
fn hash_in(slot: u64) -> u32 {
    (slot >> 32) as u32
}

#[inline(always)]
fn row_in(slot: u64) -> usize {
    slot as u32 as usize - 1
}

fn slot_for(hash: u32, row: usize) -> u64 {
    u64::from(hash) << 32 | (row as u64 + 1)
}

impl Heap {
    /// An empty table or ring with room for so many items.
    pub fn allocate_table<'a>(&mut self, layout: &'static Layout, items: usize) -> &'a mut Seq {
        let table = self.allocate_compact(layout, items.next_power_of_two().max(LEAST_ROOM));
        table.pad();
        table
    }

    /// Gives a table an entry whose first words are its key, unless it has that key.
    pub fn add_entry(&mut self, table: &mut Seq, keys: Keys, entry: &[u64]) {
        let row = Editor::new(self, table).insert(Key::<0, 0> { words: &entry[..keys.words.into()], keys });
        entry.iter().enumerate().skip(keys.words.into()).for_each(|(index, &word)| table.set(KEY + index, row, word));
    }
}

impl Seq {
    #[inline(always)]
    pub fn header(&self, element: usize) -> usize {
        // SAFETY: the header's column is of this type, and no table or ring has less room than its header needs.
        unsafe { self.header_column().add(element).read() as usize }
    }

    #[inline(always)]
    pub fn set_header(&mut self, element: usize, value: usize) {
        // SAFETY: as for reading it.
        unsafe { self.header_column().add(element).write(value as u32) }
    }

    #[inline(always)]
    fn header_column(&self) -> *mut u32 {
        assert!(self.len >= LEAST_ROOM);
        self.data.wrapping_add(self.layout().offset(HEADER.into()) * self.capacity).cast()
    }

    /// The rows of a table's entries.
    pub fn entries(&self) -> impl Iterator<Item = usize> {
        (0..self.header(EDGE)).filter(|&row| self.get(LIVE.into(), row) == 1)
    }

    /// The rows of a ring's items.
    pub fn ring_rows(&self) -> impl Iterator<Item = usize> {
        (0..self.header(COUNT)).map(|index| (self.header(EDGE) + index) & (self.len() - 1))
    }

    /// Adds an item to a ring that has room, and whose first item is in its first row.
    pub fn push_in_ring(&mut self, item: &[u64]) {
        let row = self.header(COUNT);
        item.iter().enumerate().for_each(|(index, &word)| self.set(RING_COLUMNS.len() + index, row, word));
        self.set_header(COUNT, row + 1);
    }

    #[inline(always)]
    fn home(&self, hash: u32) -> usize {
        hash as usize & (2 * self.len() - 1)
    }

    #[inline(always)]
    fn after(&self, slot: usize) -> usize {
        (slot + 1) & (2 * self.len() - 1)
    }

    /// A slot's column and row.
    #[inline(always)]
    fn place(&self, slot: usize) -> (usize, usize) {
        (SLOTS + usize::from(slot >= self.len()), slot & (self.len() - 1))
    }

    #[inline(always)]
    fn slot(&self, slot: usize) -> u64 {
        let (column, row) = self.place(slot);
        self.whole_word(column, row)
    }

    /// For a row below the length, where this column and all from the slots up to it are of whole words.
    #[inline(always)]
    fn whole_word(&self, column: usize, row: usize) -> u64 {
        // SAFETY: such columns come first in memory, in their order.
        unsafe { self.data.cast::<u64>().add((column - SLOTS) * self.capacity + row).read() }
    }

    #[inline(always)]
    fn set_whole_word(&mut self, (column, row): (usize, usize), word: u64) {
        // SAFETY: as for reading it.
        unsafe { self.data.cast::<u64>().add((column - SLOTS) * self.capacity + row).write(word) }
    }
}

/// Changes a table, so that a helper's failure can undo that.
struct Editor<'a> {
    heap: &'a mut Heap,
    table: &'a mut Seq,
    saves: bool,
}

impl<'a> Editor<'a> {
    #[inline(always)]
    fn new(heap: &'a mut Heap, table: &'a mut Seq) -> Self {
        Self { saves: heap.is_in_call() && !table.of_call, heap, table }
    }

    #[inline(always)]
    fn set(&mut self, (column, row): (usize, usize), word: u64) {
        self.save((column, row));
        match column {
            _ if column == usize::from(HEADER) => self.table.set_header(row, word as usize),
            _ => self.table.set(column, row, word),
        }
    }

    /// For a slot, or a key that is all whole words.
    #[inline(always)]
    fn set_whole(&mut self, place: (usize, usize), word: u64) {
        self.save(place);
        self.table.set_whole_word(place, word);
    }

    #[inline(always)]
    fn save(&mut self, (column, row): (usize, usize)) {
        if self.saves {
            self.heap.rollback.save_element(self.table, column, row);
        }
    }

    #[inline(always)]
    fn add(&mut self, element: usize, step: isize) {
        self.set((HEADER.into(), element), self.table.header(element).wrapping_add_signed(step) as u64);
    }

    fn save_all(&mut self) {
        if self.saves {
            self.heap.rollback.save_from(self.table, 0);
        }
    }

    /// Gives it so many rows, of which the new ones are blank.
    fn resize(&mut self, room: usize) {
        assert!(room <= MOST_ROOM, "a dict, set or deque in compiled code has more than 2**30 items");
        charging(self.heap, self.table, |table| table.reserve(room - table.len()));
        self.table.pad_to(room);
    }

    #[inline(always)]
    fn insert<const WORDS: usize, const TEXTS: u16>(&mut self, key: Key<'_, WORDS, TEXTS>) -> usize {
        let hash = key.hash();
        let mut slot = match key.probe(self.table, hash) {
            (_, Some(row)) => return row,
            (slot, None) => slot,
        };
        if self.table.header(EDGE) == self.table.len() {
            self.rebuild();
            slot = key.probe(self.table, hash).0;
        }
        let row = self.table.header(EDGE);
        self.set_whole(self.table.place(slot), slot_for(hash, row));
        self.set((LIVE.into(), row), 1);
        for (index, &word) in key.words.iter().enumerate() {
            if WORDS == 0 { self.set((KEY + index, row), word) } else { self.set_whole((KEY + index, row), word) }
        }
        self.add(COUNT, 1);
        self.add(EDGE, 1);
        self.add(CHANGES, 1);
        row
    }

    /// Closes the gaps between entries, and grows unless that frees half the rows.
    #[cold]
    fn rebuild(&mut self) {
        self.save_all();
        let (room, count) = (self.table.len(), self.table.header(COUNT));
        let mut slots: SmallVec<[u64; 64]> =
            (0..2 * room).map(|slot| self.table.slot(slot)).filter(|&held| held != 0).collect();
        if count < room {
            let mut moved = vec![0; room];
            for (to, from) in self.table.entries().collect::<Vec<_>>().into_iter().enumerate() {
                moved[from] = to;
                self.table.move_row(KEY, from, to);
            }
            (0..room).for_each(|row| self.table.set(LIVE.into(), row, (row < count).into()));
            slots.iter_mut().for_each(|held| *held = slot_for(hash_in(*held), moved[row_in(*held)]));
            self.table.set_header(EDGE, count);
            self.table.set_header(FIRST, 0);
        }
        (SLOTS..KEY).for_each(|column| self.table.blank_column(column, 0..room));
        if count > room / 2 {
            self.resize(room * if room < SMALL { 4 } else { 2 });
        }
        for held in slots {
            let mut slot = self.table.home(hash_in(held));
            while self.table.slot(slot) != 0 {
                slot = self.table.after(slot);
            }
            self.table.set_whole_word(self.table.place(slot), held);
        }
    }

    #[inline(always)]
    fn remove<const WORDS: usize, const TEXTS: u16>(&mut self, key: Key<'_, WORDS, TEXTS>) -> Option<usize> {
        let (mut gap, row) = key.probe(self.table, key.hash());
        let (row, mut slot, mask) = (row?, self.table.after(gap), 2 * self.table.len() - 1);
        // Later slots of the run move back, unless that would put them before their homes.
        while let held @ 1.. = self.table.slot(slot) {
            if slot.wrapping_sub(self.table.home(hash_in(held))) & mask >= slot.wrapping_sub(gap) & mask {
                self.set_whole(self.table.place(gap), held);
                gap = slot;
            }
            slot = self.table.after(slot);
        }
        self.set_whole(self.table.place(gap), 0);
        self.set((LIVE.into(), row), 0);
        let mut rows = self.table.header(FIRST)..self.table.header(EDGE);
        if row == rows.start || row + 1 == rows.end {
            let is_live = |&row: &usize| self.table.get(LIVE.into(), row) == 1;
            let (first, last) = (rows.clone().find(is_live), rows.rfind(is_live));
            self.set((HEADER.into(), FIRST), first.unwrap_or(0) as u64);
            self.set((HEADER.into(), EDGE), last.map_or(0, |last| last as u64 + 1));
        }
        self.set((HEADER.into(), THINNED), 1);
        self.add(COUNT, -1);
        self.add(CHANGES, 1);
        Some(row)
    }
}

extern "C" fn new(heap: &mut Heap, layout: &'static Layout) -> u64 {
    heap.allocate_table(layout, 0).word()
}

unsafe extern "C" fn find<const WORDS: usize, const TEXTS: u16>(
    _: &mut Heap,
    table: &Seq,
    keys: u64,
    words: *const u64,
) -> i64 {
    // SAFETY: only lowered code calls this.
    let key = unsafe { Key::<WORDS, TEXTS>::at(keys, words) };
    key.probe(table, key.hash()).1.map_or(-1, |row| row as i64)
}

unsafe extern "C" fn insert<const WORDS: usize, const TEXTS: u16>(
    heap: &mut Heap,
    table: &mut Seq,
    keys: u64,
    words: *const u64,
) -> usize {
    // SAFETY: only lowered code calls this.
    Editor::new(heap, table).insert(unsafe { Key::<WORDS, TEXTS>::at(keys, words) })
}

unsafe extern "C" fn remove<const WORDS: usize, const TEXTS: u16>(
    heap: &mut Heap,
    table: &mut Seq,
    keys: u64,
    words: *const u64,
) -> i64 {
    // SAFETY: only lowered code calls this.
    Editor::new(heap, table).remove(unsafe { Key::<WORDS, TEXTS>::at(keys, words) }).map_or(-1, |row| row as i64)
}

/// It goes back to the least room, so that clearing costs no more than filling did.
extern "C" fn clear(heap: &mut Heap, table: &mut Seq) {
    Editor::new(heap, table).save_all();
    let changes = table.header(CHANGES) + usize::from(table.header(COUNT) > 0);
    table.clear();
    table.pad_to(LEAST_ROOM);
    table.set_header(CHANGES, changes);
    table.set_header(THINNED, 1);
}

/// The ring is full.
extern "C" fn widen(heap: &mut Heap, ring: &mut Seq) {
    let (room, mut editor) = (ring.len(), Editor::new(heap, ring));
    editor.save_all();
    editor.resize(2 * room);
    (0..ring.header(EDGE)).for_each(|row| ring.move_row(RING_COLUMNS.len(), row, room + row));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_order_of_entries_through_growth_and_removal() {
        let (mut heap, mut random) = (Heap::default(), fastrand::Rng::with_seed(9));
        let layout = Layout::of(&[TABLE_COLUMNS, &[Storage::I64]].concat());
        let (table, keys) = (heap.allocate_table(layout, 0), Keys { words: 1, ..Keys::default() });
        let mut model = Vec::new();
        for step in 0..20_000 {
            let word = random.u64(..if step % 5000 < 2500 { 600 } else { 12 }) << 40;
            let (key, place) = (Key::<0, 0> { words: &[word], keys }, model.iter().position(|&it| it == word));
            if random.bool() {
                assert_eq!(Editor::new(&mut heap, table).remove(key).is_some(), place.is_some());
                place.map(|place| model.remove(place));
            } else {
                heap.add_entry(table, keys, &[word]);
                model.extend(place.is_none().then_some(word));
            }
            assert_eq!(table.entries().map(|row| table.get(KEY, row)).collect::<Vec<_>>(), model);
            assert_eq!(table.header(COUNT), model.len());
        }
    }
}
