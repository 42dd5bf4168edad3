//! Primitives whose vector form holds for ordinary operands only.

use std::marker::PhantomData;

use pyp_analyzer::ir::Binary;
use pyp_analyzer::passes::fold::evaluate;

use super::primitives::{LANES, Operands};
use super::vectors::Loop;
use crate::transcendental::{Function, ROUNDER};

/// An operation on two words that has a quick form for ordinary operands.
trait Mostly {
    /// The place of the second operand.
    const SECOND: usize = 1;

    fn is_ordinary(a: u64, b: u64) -> bool;
    /// Gives any word for the others.
    fn quick(a: u64, b: u64) -> u64;
    fn slow(a: u64, b: u64) -> u64;
}

/// Runs the quick form on all elements, and then the slow one on those that need it.
#[inline(always)]
unsafe fn mostly<M: Mostly>(operands: &Operands) {
    let (len, out, a, b) = (operands.len, operands.result as *mut u64, operands.args[0], operands.args[M::SECOND]);
    // SAFETY: every index is below `len`, as a primitive may assume.
    unsafe {
        let one = |index: usize| (a.read::<u64, u64>(index), b.read::<u64, u64>(index));
        if len < LANES {
            for index in 0..len {
                let (a, b) = one(index);
                out.add(index).write_unaligned(if M::is_ordinary(a, b) { M::quick(a, b) } else { M::slow(a, b) });
            }
            return;
        }
        // The last trip steps back to end with the block.
        for start in (0..len).step_by(LANES).map(|start| start.min(len - LANES)) {
            let (a, b) = (a.read::<u64, [u64; LANES]>(start), b.read::<u64, [u64; LANES]>(start));
            let (mut results, mut odd) = ([0; LANES], 0);
            for lane in 0..LANES {
                results[lane] = M::quick(a[lane], b[lane]);
                odd |= u64::from(!M::is_ordinary(a[lane], b[lane]));
            }
            out.add(start).cast::<[u64; LANES]>().write_unaligned(results);
            for index in if odd == 0 { 0..0 } else { start..start + LANES } {
                let (a, b) = one(index);
                if !M::is_ordinary(a, b) {
                    out.add(index).write_unaligned(M::slow(a, b));
                }
            }
        }
    }
}

macro_rules! as_loop {
    () => {
        type Args = Operands;

        #[inline(always)]
        unsafe fn run(operands: &Operands) {
            // SAFETY: the caller's promise.
            unsafe { mostly::<Self>(operands) }
        }
    };
}

impl<F: Function> Loop for Vector<F> {
    as_loop!();
}

impl<const SIGNED: bool, const QUOTIENT: bool> Loop for Division<SIGNED, QUOTIENT> {
    as_loop!();
}

pub struct Vector<F>(PhantomData<F>);

impl<F: Function> Mostly for Vector<F> {
    const SECOND: usize = F::OPERANDS - 1;

    #[inline(always)]
    fn is_ordinary(a: u64, b: u64) -> bool {
        F::is_ordinary(f64::from_bits(a), f64::from_bits(b))
    }

    #[inline(always)]
    fn quick(a: u64, b: u64) -> u64 {
        F::quick(f64::from_bits(a), f64::from_bits(b)).to_bits()
    }

    fn slow(a: u64, b: u64) -> u64 {
        F::from_libm(f64::from_bits(a), f64::from_bits(b)).to_bits()
    }
}

/// Machines have vectors for dividing floats only. Below 2⁵⁰, their quotient has the right floor.
pub struct Division<const SIGNED: bool, const QUOTIENT: bool>;

impl<const SIGNED: bool, const QUOTIENT: bool> Mostly for Division<SIGNED, QUOTIENT> {
    #[inline(always)]
    fn is_ordinary(a: u64, b: u64) -> bool {
        let lift = u64::from(SIGNED) << 49;
        (a.wrapping_add(lift) | b.wrapping_add(lift)) >> 50 == 0
    }

    #[inline(always)]
    fn quick(a: u64, b: u64) -> u64 {
        let float = |word: u64| f64::from_bits(word.wrapping_add(ROUNDER.to_bits())) - ROUNDER;
        let quotient = ((float(a) / float(b)).floor() + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits());
        if QUOTIENT { quotient } else { a.wrapping_sub(quotient.wrapping_mul(b)) }
    }

    #[inline(always)]
    fn slow(a: u64, b: u64) -> u64 {
        let ops = if SIGNED { [Binary::FloorMod, Binary::FloorDiv] } else { [Binary::URem, Binary::UDiv] };
        evaluate(ops[usize::from(QUOTIENT)], a, b).unwrap_or(0)
    }
}
