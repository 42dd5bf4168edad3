//! What compiled code calls to make and change sequences, and to run a scalar routine on each lane.
//!
//! Every function here is called only by lowered code, with live references of the classes that the IR names, and
//! with indexes that it has checked. That is the argument for each `unsafe` block.

use std::sync::LazyLock;

use pyp_analyzer::ir::{SeqOp, Storage, Ty};

use crate::context::{Context, MOST_LANES};
use crate::heap::Heap;
use crate::seq::{Layout, Seq};

/// The address of the function for `op`. It takes the heap, then the layout if it has no operand to copy, then the operands.
pub fn address(op: SeqOp) -> usize {
    (match op {
        SeqOp::New => new as *const (),
        SeqOp::Zeros => zeros as *const (),
        SeqOp::Record => record as *const (),
        SeqOp::ExactSum => exact_sum as *const (),
        SeqOp::Call(address) => return address,
        SeqOp::Long(op) => return crate::long::address(op),
        SeqOp::Table(_) | SeqOp::Text(_) => unreachable!("{op} depends on the columns"),
        SeqOp::Unknown | SeqOp::Peek | SeqOp::Poke => unreachable!("{op} does nothing"),
        SeqOp::Slice => slice as *const (),
        SeqOp::Repeat => repeat as *const (),
        SeqOp::Concat => concat as *const (),
        SeqOp::Splice => splice as *const (),
        SeqOp::Reverse => reverse as *const (),
        SeqOp::Sort => sort as *const (),
        SeqOp::Order => order as *const (),
        SeqOp::Compare => compare as *const (),
    }) as usize
}

extern "C" fn new(heap: &mut Heap, layout: &'static Layout, capacity: usize) -> u64 {
    heap.allocate_at_least(layout, capacity).word()
}

extern "C" fn zeros(heap: &mut Heap, layout: &'static Layout, len: usize) -> u64 {
    let seq = heap.allocate(layout, len);
    seq.fill_with_zeros();
    seq.word()
}

extern "C" fn record(heap: &mut Heap, layout: &'static Layout) -> u64 {
    let seq = heap.allocate_compact(layout, 1);
    seq.pad();
    seq.word()
}

extern "C" fn slice(heap: &mut Heap, source: &Seq, start: usize, step: isize, count: usize) -> u64 {
    source.mark_read((0..count).map(|n| start.wrapping_add_signed(step * n.cast_signed())));
    let copy = heap.allocate_at_least(source.layout(), count);
    copy.extend_stepping(source, start, step, count);
    copy.word()
}

/// Gives the reference to nothing if there is no memory for it.
extern "C" fn repeat(heap: &mut Heap, source: &Seq, times: usize) -> u64 {
    let (mut copy, len) = (Seq::new(source.layout()), source.len() * times);
    source.mark_read(0..source.len());
    if len > 0 {
        if !copy.try_resize(len) {
            return Seq::nothing();
        }
        copy.extend(source, 0, source.len());
        copy.fill_to(len);
    }
    heap.keep(copy).word()
}

extern "C" fn concat(heap: &mut Heap, left: &Seq, right: &Seq) -> u64 {
    [left, right].into_iter().for_each(|seq| seq.mark_read(0..seq.len()));
    let both = heap.allocate_at_least(left.layout(), left.len() + right.len());
    both.extend(left, 0, left.len());
    both.extend(right, 0, right.len());
    both.word()
}

pub extern "C" fn concat_text(heap: &mut Heap, left: &Seq, right: &Seq) -> u64 {
    /// A shorter string is as cheap to copy as to share.
    const LONG: usize = 512;
    if left.bytes_used() < LONG || right.len() > left.len() {
        return concat(heap, left, right);
    }
    let (both, bytes) = left.joined_to_grow(right);
    heap.keep_costing(both, size_of::<Seq>() + bytes).word()
}

unsafe extern "C" fn splice(heap: &mut Heap, target: *mut Seq, start: usize, stop: usize, source: *const Seq) {
    // SAFETY: see the module's note.
    unsafe { splice_part(heap, target, start, stop, source, 0, (*source).len()) }
}

pub unsafe extern "C" fn splice_part(
    heap: &mut Heap,
    target: *mut Seq,
    start: usize,
    stop: usize,
    mut source: *const Seq,
    mut from: usize,
    count: usize,
) {
    // SAFETY: see the module's note. A source that is the target is copied first.
    unsafe {
        if count == 0 {
            // An empty slice may start anywhere.
            (source, from) = (Seq::nothing() as *const Seq, 0);
        } else if std::ptr::eq(source, target) {
            (source, from) = (slice(heap, &*source, from, 1, count) as *const Seq, 0);
        }
        (*source).mark_read(from..from + count);
        (*target).mark_splice(start..stop, count);
        charging(heap, &mut *target, |target| target.splice_part(start..stop, &*source, from..from + count));
    }
}

extern "C" fn reverse(_: &mut Heap, seq: &mut Seq) {
    seq.reverse();
}

extern "C" fn sort(_: &mut Heap, seq: &mut Seq, descending: u8, ignored: u64) -> u8 {
    seq.sort(descending & 1 == 1, ignored).into()
}

extern "C" fn order(heap: &mut Heap, seq: &Seq, descending: u8, ignored: u64) -> u64 {
    static INDEXES: LazyLock<&Layout> = LazyLock::new(|| Layout::of(&[Storage::I64]));
    seq.order(descending & 1 == 1, ignored).map_or_else(Seq::nothing, |order| {
        let indexes = heap.allocate_compact(*INDEXES, order.len());
        indexes.extend_words(order.into_iter().map(|index| Some(index as u64)));
        indexes.word()
    })
}

extern "C" fn exact_sum(_: &mut Heap, seq: &Seq) -> f64 {
    seq.mark_read(0..seq.len());
    pymath::math::fsum(seq.words().iter().map(|&bits| f64::from_bits(bits))).unwrap_or(f64::NAN)
}

extern "C" fn compare(_: &mut Heap, left: &Seq, right: &Seq) -> i64 {
    [left, right].into_iter().for_each(|seq| seq.mark_read(0..seq.len()));
    left.compare(right) as i64
}

pub extern "C" fn save_element(heap: &mut Heap, seq: &mut Seq, column: usize, index: usize) {
    heap.rollback.save_element(seq, column, index);
}

pub extern "C" fn save_from(heap: &mut Heap, seq: &mut Seq, start: usize) {
    heap.rollback.save_from(seq, start);
}

/// The context's first `count` words are the references that the chunk's variables hold.
pub extern "C" fn collect_chunk(context: &mut Context, count: usize) -> u64 {
    if let Some(stored) = context.stored {
        // SAFETY: lowered code has just written these words, and is paused.
        let (held, heap) = unsafe { (std::slice::from_raw_parts(context.words, count), &mut *context.heap) };
        heap.collect_young([&stored(), held].concat());
    }
    0
}

pub extern "C" fn grow(heap: &mut Heap, seq: &mut Seq, extra: usize) {
    charging(heap, seq, |seq| seq.reserve(extra));
}

#[inline]
pub fn charging(heap: &mut Heap, seq: &mut Seq, change: impl FnOnce(&mut Seq)) {
    let before = seq.bytes_held();
    change(seq);
    heap.charge(seq.bytes_held().saturating_sub(before));
}

/// The address of a function that takes the context and a routine of this signature, and calls it for each active lane.
pub fn for_lanes(operands: &[Ty], result: Ty) -> usize {
    macro_rules! caller {
        ($($row:literal: $ty:ty),* => $result:ty) => {{
            unsafe extern "C" fn call(context: &mut Context, routine: extern "C" fn($($ty),*) -> $result) {
                let rows = context.lanes.as_mut_ptr().cast::<[u64; MOST_LANES]>();
                // SAFETY: lowered code has filled in a byte for each lane, and the operands of the active ones.
                unsafe {
                    for (group, mut active) in rows.cast::<[u64; MOST_LANES / 8]>().read().into_iter().enumerate() {
                        while active != 0 {
                            let lane = group * 8 + active.trailing_zeros() as usize / 8;
                            let result = routine($(rows.add($row).cast::<$ty>().add(lane).read()),*);
                            rows.add(1).cast::<$result>().add(lane).write(result);
                            active &= active - 1;
                        }
                    }
                }
            }
            call as *const () as usize
        }};
    }
    match (operands, result) {
        ([Ty::Float], _) => caller!(2: f64 => f64),
        ([Ty::Float, Ty::Float], _) => caller!(2: f64, 3: f64 => f64),
        ([Ty::Float, Ty::Float, _], _) => caller!(2: f64, 3: f64, 4: f64 => f64),
        ([Ty::Float, _, _, _], _) => caller!(2: f64, 3: f64, 4: f64, 5: f64 => f64),
        ([Ty::Float, _], _) => caller!(2: f64, 3: i64 => f64),
        ([_, _], Ty::Float) => caller!(2: i64, 3: i64 => f64),
        ([_], _) => caller!(2: i64 => i64),
        ([_, _], _) => caller!(2: i64, 3: i64 => i64),
        ([_, _, _], _) => caller!(2: i64, 3: i64, 4: i64 => i64),
        ([_, _, _, _], _) => caller!(2: i64, 3: i64, 4: i64, 5: i64 => i64),
        _ => caller!(2: i64, 3: i64, 4: i64, 5: i64, 6: i64, 7: i64, 8: i64 => i64),
    }
}
