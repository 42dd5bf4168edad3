//! Integers of any size. Each is a sequence with no elements, and a `BigInt` behind its header.

use std::borrow::Cow;

use malachite_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Pow, Signed, Zero};
use pyp_analyzer::ir::long::{LongOp, MOST_BITS};

use crate::heap::Heap;
use crate::seq::Seq;

/// Every routine takes the heap first.
pub(crate) fn address(op: LongOp) -> usize {
    macro_rules! binary {
        ($work:expr) => {{
            extern "C" fn routine(heap: &mut Heap, a: i64, long_a: &Seq, b: i64, long_b: &Seq) -> u64 {
                let work: fn(&BigInt, &BigInt) -> Option<BigInt> = $work;
                work(&operand(a, long_a), &operand(b, long_b)).map_or(Seq::nothing(), |it| new_long(heap, it).word())
            }
            routine as *const ()
        }};
    }
    (match op {
        LongOp::Add => binary!(|a, b| Some(a + b)),
        LongOp::Sub => binary!(|a, b| Some(a - b)),
        LongOp::Mul => binary!(|a, b| (a.bits() + b.bits() <= MOST_BITS).then(|| a * b)),
        LongOp::FloorDiv => binary!(|a, b| (!b.is_zero()).then(|| a.div_floor(b))),
        LongOp::FloorMod => binary!(|a, b| (!b.is_zero()).then(|| a.mod_floor(b))),
        LongOp::And => binary!(|a, b| Some(a & b)),
        LongOp::Or => binary!(|a, b| Some(a | b)),
        LongOp::Xor => binary!(|a, b| Some(a ^ b)),
        LongOp::Shl => binary!(|a, b| count(b).filter(|count| a.bits() + count <= MOST_BITS).map(|count| a << count)),
        LongOp::Shr => binary!(|a, b| count(b).map(|count| a >> count)),
        LongOp::Pow => binary!(|a, b| count(b).filter(|it| a.bits() * it <= MOST_BITS).map(|it| Pow::pow(a, it))),
        LongOp::Compare => compare as *const (),
        LongOp::BitLength => bit_length as *const (),
        LongOp::FromWord => from_word as *const (),
        LongOp::Small => small as *const (),
    }) as usize
}

#[inline]
pub fn new_long<'a>(heap: &mut Heap, value: BigInt) -> &'a mut Seq {
    let seq = Seq::holding(value);
    heap.own(seq.bytes_held(), seq)
}

#[inline(always)]
fn operand(small: i64, long: &Seq) -> Cow<'_, BigInt> {
    long.long().map_or_else(|| Cow::Owned(small.into()), Cow::Borrowed)
}

fn count(value: &BigInt) -> Option<u64> {
    u32::try_from(value).ok().filter(|_| !value.is_negative()).map(u64::from)
}

extern "C" fn compare(_: &mut Heap, a: i64, long_a: &Seq, b: i64, long_b: &Seq) -> i64 {
    operand(a, long_a).cmp(&operand(b, long_b)) as i64
}

extern "C" fn bit_length(_: &mut Heap, small: i64, long: &Seq) -> u64 {
    operand(small, long).bits()
}

extern "C" fn from_word(heap: &mut Heap, bits: u64) -> u64 {
    new_long(heap, bits.into()).word()
}

extern "C" fn small(_: &mut Heap, long: &Seq) -> i64 {
    long.long().and_then(|value| value.try_into().ok()).unwrap_or(i64::MIN)
}
