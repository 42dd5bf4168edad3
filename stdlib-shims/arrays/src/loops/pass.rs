//! Runs a kernel over a loop nest.
//!
//! The evaluator wants runs of adjacent elements. An operand that has long ones is used where it is. Any other is
//! *staged*: copied a block at a time, so that short rows and odd strides still make full blocks.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use pyp_backends::evaluate::crew;
use pyp_ufuncs::{DType, Scalar};
use smallvec::SmallVec;

use super::kernel::{Kernel, Recipe, parts};
use super::parts::Parts;
use super::strided::{Nest, Strided, Tile, View};

/// A run that is worth a call of the evaluator to itself.
const LONG: usize = 96;
const STAGE: usize = 24 << 10;
/// Finding the fault behind a flag repeats this many elements.
const LONGEST_BLOCK: usize = 8192;
/// The least work that is worth a task, in the evaluator's units. One takes about as long as moving 4 bytes.
const TASK: usize = 150_000;

pub struct Pass {
    pub kernel: &'static Kernel,
    columns: SmallVec<[Column; 4]>,
    inputs: usize,
    /// Blocks do not cross multiples of `row`. They end on multiples of `period`, which divides `block`.
    row: usize,
    period: usize,
    block: usize,
    bytes: usize,
}

enum Column {
    Constant(u64),
    InPlace(Strided),
    /// With its offset in the stage.
    Staged(Strided, usize),
    /// Complex numbers, which are two of the evaluator's columns. The stage has the parts, and then room for the whole.
    Parts(Strided, usize),
}

/// What one thread needs to run a pass.
pub struct Stage<'a> {
    room: &'a mut MaybeUninit<Room>,
    /// What each staged input holds, if that is one tile. Broadcasting makes the same one come again.
    tiles: SmallVec<[Tile; 4]>,
    /// The kernel's checks that have held.
    pub held: u64,
}

#[repr(align(64))]
pub struct Room(#[expect(dead_code, reason = "it is reached by address")] [u8; STAGE]);

/// Gathers the operands of a pass, inputs first.
pub struct Operands<'a> {
    pub recipe: Recipe,
    nest: Nest<'a>,
    size: usize,
    columns: SmallVec<[Column; 4]>,
    inputs: usize,
}

impl<'a> Operands<'a> {
    #[inline]
    pub fn new(nest: Nest<'a>) -> Self {
        Self { recipe: Recipe::default(), nest, size: nest.size(), columns: SmallVec::new(), inputs: 0 }
    }

    pub fn scalar(&mut self, scalar: Scalar) {
        let mut bytes = [0; 24];
        // SAFETY: there is room for any element.
        unsafe { scalar.write(bytes.as_mut_ptr()) };
        let word = |offset: usize| u64::from_ne_bytes(*bytes[offset..].first_chunk().expect("there is room"));
        parts(scalar.dtype).for_each(|offset| self.columns.push(Column::Constant(word(offset))));
        self.recipe.leaves.push((scalar.dtype, true));
        self.inputs = self.columns.len();
    }

    pub fn input(&mut self, view: View<'_>) {
        let strided = Strided::new(view, self.nest);
        let uniform = strided.inner.1 == 0 && self.is_long(&strided);
        self.recipe.leaves.push((view.dtype, uniform));
        self.push(strided, view.dtype, uniform, false);
        self.inputs = self.columns.len();
    }

    /// It may be an input too, but must not otherwise overlap one.
    pub fn output(&mut self, view: View<'_>, is_read: bool) {
        self.recipe.outputs.push(view.dtype);
        self.push(Strided::new(view, self.nest), view.dtype, false, is_read);
    }

    #[inline]
    pub fn into_pass(mut self) -> Pass {
        let (mut row, mut period, mut staged, mut bytes) = (self.size, 1, 0, 0);
        for column in &self.columns {
            let (Column::InPlace(strided) | Column::Staged(strided, _) | Column::Parts(strided, _)) = column else {
                continue;
            };
            (bytes, staged) = (bytes + strided.size, staged + column.room());
            match column {
                Column::InPlace(_) => row = row.min(strided.inner.0),
                _ if strided.inner.0 < LONG => period = period.max(strided.inner.0),
                _ => {}
            }
        }
        let mut block = LONGEST_BLOCK;
        if let Some(room) = STAGE.checked_div(staged) {
            let (room, mut used) = ((room / 16 * 16).min(LONGEST_BLOCK), 0);
            period = if period <= room { period } else { 1 };
            // Whole vectors, if the period leaves room for that.
            block = room - room % if 16 * period <= room { 16 * period } else { period };
            for column in &mut self.columns {
                let size = column.room();
                if let Column::Staged(_, offset) | Column::Parts(_, offset) = column {
                    (*offset, used) = (used, used + room * size);
                }
            }
        }
        let kernel = Kernel::find(&self.recipe);
        kernel.evaluator.warm(self.size);
        Pass { kernel, columns: self.columns, inputs: self.inputs, row, period, block, bytes }
    }

    fn is_long(&self, strided: &Strided) -> bool {
        strided.inner.0 >= LONG || strided.is_one_run()
    }

    #[inline]
    fn push(&mut self, mut strided: Strided, dtype: DType, uniform: bool, must_stage: bool) {
        let in_place = uniform || !must_stage && strided.has_adjacent_elements() && self.is_long(&strided);
        match dtype == dtype.part() {
            true if in_place => self.columns.push(Column::InPlace(strided)),
            true => self.columns.push(Column::Staged(strided, 0)),
            false if uniform => {
                self.columns.push(Column::InPlace(strided.clone()));
                strided.address += strided.size / 2;
                self.columns.push(Column::InPlace(strided));
            }
            false => self.columns.push(Column::Parts(strided, 0)),
        }
    }
}

impl Column {
    /// The bytes of the stage for each element.
    fn room(&self) -> usize {
        match self {
            Column::Staged(strided, _) => strided.size,
            Column::Parts(strided, _) => 2 * strided.size,
            _ => 0,
        }
    }
}

impl Pass {
    /// For one element, in the evaluator's units.
    pub fn cost(&self) -> usize {
        self.kernel.evaluator.cost() + self.bytes / 4
    }

    /// Runs the whole nest, on threads if it is large. Gives the checks that held.
    ///
    /// # Safety
    /// The operands must still be there, and `size` must be the nest's.
    pub unsafe fn run_all(&self, size: usize) -> u64 {
        let held = AtomicU64::new(0);
        share(size, self.cost(), &|range| {
            let mut room = MaybeUninit::uninit();
            let mut stage = Stage::new(&mut room, held.load(Relaxed));
            // SAFETY: the caller's promise, and the ranges are disjoint.
            unsafe { self.run(range, 0, &mut stage) };
            if stage.held != 0 {
                held.fetch_or(stage.held, Relaxed);
            }
        });
        held.into_inner()
    }

    /// `shift` is added to the addresses of the outputs.
    ///
    /// # Safety
    /// The operands must still be there, and the range must be within the nest. The stage may serve only this pass.
    pub unsafe fn run(&self, Range { mut start, end }: Range<usize>, shift: usize, stage: &mut Stage<'_>) {
        let room = stage.room.as_mut_ptr() as usize;
        let mut addresses = SmallVec::<[usize; 32]>::new();
        while start < end {
            let (in_row, in_period) = if start == 0 { (0, 0) } else { (start % self.row, start % self.period) };
            let count = (end - start).min(self.row - in_row).min(self.block - in_period);
            addresses.clear();
            for (index, column) in self.columns.iter().enumerate() {
                let is_input = index < self.inputs;
                let address = match column {
                    Column::Constant(word) => std::ptr::from_ref(word) as usize,
                    Column::InPlace(strided) if is_input => strided.tile(start, 1).address,
                    Column::InPlace(strided) => strided.tile(start, 1).address.wrapping_add(shift),
                    Column::Staged(strided, offset) => {
                        if is_input && !stage.holds(index, strided.tile(start, count), count) {
                            // SAFETY: the column has room for a block.
                            unsafe { strided.gather(start..start + count, room + offset) };
                        }
                        room + offset
                    }
                    Column::Parts(strided, offset) => {
                        let parts = Parts::new(room + offset, count, strided.size);
                        if is_input {
                            // SAFETY: the column has room for a block.
                            unsafe { parts.split(strided, start) };
                        }
                        addresses.push(parts.real);
                        parts.imaginary
                    }
                };
                addresses.push(address);
            }
            // SAFETY: the block lies within one run of each column that is in place, and outputs that are read are staged.
            unsafe { self.kernel.evaluator.run(count, &addresses, &mut stage.held) };
            for column in &self.columns[self.inputs..] {
                // SAFETY: the evaluator has just filled the column.
                unsafe {
                    match column {
                        Column::Staged(strided, offset) => strided.scatter(start..start + count, room + offset, shift),
                        Column::Parts(strided, offset) => {
                            Parts::new(room + offset, count, strided.size).join(strided, start, shift)
                        }
                        _ => {}
                    }
                }
            }
            start += count;
        }
    }
}

impl<'a> Stage<'a> {
    pub fn new(room: &'a mut MaybeUninit<Room>, held: u64) -> Self {
        Self { room, tiles: SmallVec::new(), held }
    }

    /// Whether the column holds these elements already. Notes that it will.
    fn holds(&mut self, column: usize, tile: Tile, count: usize) -> bool {
        if self.tiles.len() <= column {
            self.tiles.resize(column + 1, Tile::default());
        }
        let is_whole = tile.rows * tile.len == count;
        std::mem::replace(&mut self.tiles[column], if is_whole { tile } else { Tile::default() }) == tile && is_whole
    }
}

/// Into how many tasks to split elements of this cost.
pub fn tasks(size: usize, cost: usize) -> usize {
    match crew::threads() {
        1 => 1,
        threads => (size.saturating_mul(cost) / TASK).clamp(1, (16 * threads).min(size.max(1))),
    }
}

/// Runs `work` on ranges that together are `0..size`, on threads if that pays.
#[inline]
pub fn share(size: usize, cost: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
    let tasks = tasks(size, cost);
    if tasks == 1 {
        return work(0..size);
    }
    // Tasks that are long end with a cache line.
    let each = size.div_ceil(tasks).next_multiple_of(if size / tasks >= 512 { 64 } else { 1 });
    crew::for_each(size.div_ceil(each), &|task| work(task * each..size.min((task + 1) * each)));
}
