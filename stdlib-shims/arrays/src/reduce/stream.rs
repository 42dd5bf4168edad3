//! The elements of an array as a reduction wants them: adjacent, aligned, in its order and of its type.
//!
//! They are read in place if they are like that already. A deferred array is computed a block at a time.

use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

use pyp_ufuncs::{DType, Faults};

use crate::loops::{Deferred, Expression, Input, Nest, Node, Pass, Room, Stage, Strided, View};
use crate::{Array, Result, order};

pub struct Stream {
    supply: Supply,
    /// Of an element, in bytes.
    pub size: usize,
    /// The most elements in one read.
    pub block: usize,
    held: AtomicU64,
    faults: AtomicU8,
}

#[expect(clippy::large_enum_variant, reason = "there is one, on the stack")]
enum Supply {
    Stored {
        strided: Strided,
        in_place: bool,
    },
    /// Its output starts at address 0.
    Computed(Pass),
}

/// One thread's access to a stream.
pub struct Reader<'a> {
    pub stream: &'a Stream,
    stage: Stage<'a>,
    room: &'a mut MaybeUninit<Room>,
    /// Those of the caller's own arithmetic, to be given with the stream's.
    pub faults: Faults,
}

/// Lets `work` read the array's elements, cast to `through` and then to `dtype`. The nest has the array's shape.
pub fn with_stream(
    array: &Array,
    nest: Nest<'_>,
    [through, dtype]: [DType; 2],
    work: impl FnOnce(&Stream),
) -> Result<Faults> {
    let (input, size) = (Input::Array(array), dtype.size());
    let deferred = Deferred::of(input, nest.size());
    let (mut expression, mut block) = (Expression::default(), size_of::<Room>() / size);
    let supply = if deferred.is_none() && array.dtype == through && through == dtype {
        let strided = Strided::new(View::to_read(array), nest);
        let in_place = strided.has_adjacent_elements() && strided.is_aligned(dtype.part().size());
        block *= if in_place && strided.is_one_run() { 16 } else { 1 };
        Supply::Stored { strided, in_place }
    } else {
        let source = expression.operand(input, deferred.as_deref());
        expression.push(Node::cast(source, through));
        let (strides, _) = order::packed(nest.shape, dtype, nest.order.iter().copied())?;
        let mut operands = expression.operands(nest);
        operands.output(View { address: 0, dtype, shape: nest.shape, strides: &strides }, false);
        Supply::Computed(operands.into_pass())
    };
    let stream = Stream { supply, size, block, held: 0.into(), faults: 0.into() };
    work(&stream);
    let mut faults = Faults(stream.faults.into_inner());
    if let Supply::Computed(pass) = &stream.supply {
        faults |= expression.faults(pass.kernel, stream.held.into_inner());
    }
    Ok(faults)
}

impl Stream {
    /// For one element, in the evaluator's units.
    pub fn cost(&self) -> usize {
        match &self.supply {
            Supply::Stored { .. } => self.size.div_ceil(4),
            Supply::Computed(pass) => pass.cost(),
        }
    }

    /// Whether leaving elements unread could hide a fault.
    pub fn may_fault(&self) -> bool {
        matches!(&self.supply, Supply::Computed(pass) if pass.kernel.evaluator.has_checks())
    }

    #[inline]
    pub fn with_reader<T>(&self, work: impl FnOnce(&mut Reader<'_>) -> T) -> T {
        let (mut staging, mut room) = (MaybeUninit::uninit(), MaybeUninit::uninit());
        let stage = Stage::new(&mut staging, self.held.load(Relaxed));
        let mut reader = Reader { stream: self, stage, room: &mut room, faults: Faults::NONE };
        let result = work(&mut reader);
        if reader.stage.held != 0 || reader.faults != Faults::NONE {
            self.held.fetch_or(reader.stage.held, Relaxed);
            self.faults.fetch_or(reader.faults.0, Relaxed);
        }
        result
    }
}

impl Reader<'_> {
    /// The address of `count` elements, which stay there until the next read.
    ///
    /// # Safety
    /// They must be within the nest.
    pub unsafe fn read(&mut self, start: usize, count: usize) -> usize {
        assert!(count <= self.stream.block);
        let room = self.room.as_mut_ptr() as usize;
        // SAFETY: the caller's promise. There is room for a block, unless all of the stream is in place.
        unsafe {
            match &self.stream.supply {
                Supply::Stored { strided, in_place } => {
                    let tile = strided.tile(start, count);
                    if *in_place && tile.len == count {
                        return tile.address;
                    }
                    strided.gather(start..start + count, room);
                }
                Supply::Computed(pass) => {
                    pass.run(start..start + count, room.wrapping_sub(start * self.stream.size), &mut self.stage);
                }
            }
        }
        room
    }
}
