//! One loop over a block for each operation of the IR.
//!
//! A block holds a byte for each boolean, and a word for each integer or float.

use pyp_analyzer::ir::{Binary, Math, Storage, Ty, Unary};
use pyp_analyzer::passes::fold::{evaluate, evaluate_unary};

use super::mostly::{Division, Vector};
use super::vectors::{Loop, has_fma, widest};
use crate::transcendental::{self, Function, Visitor};

/// How many bytes of copies stand for a uniform value in a block of `LANES` or more: as many as one trip reads.
pub const UNIFORM: usize = 128;
pub const LANES: usize = 16;
pub const MOST_ARGS: usize = 6;

/// Requires that each operand has `len` elements, or is uniform, and that the result overlaps none.
pub type Primitive = unsafe fn(&Operands);

#[derive(Default)]
pub struct Operands {
    pub len: usize,
    pub result: usize,
    pub args: [Arg; MOST_ARGS],
    /// The address of the function that a call calls.
    pub routine: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Arg {
    pub address: usize,
    /// Of an index: all ones, or 0 for a uniform value.
    pub mask: usize,
}

impl Arg {
    /// Reads a `V` at the place of a `T`.
    #[inline(always)]
    pub unsafe fn read<T, V>(self, index: usize) -> V {
        // SAFETY: the caller's promise.
        unsafe { (self.address as *const T).add(index & self.mask).cast::<V>().read_unaligned() }
    }
}

/// A primitive that computes `$body` for each element. Whole arrays are read and written, so they become vectors.
macro_rules! each {
    (|$($arg:ident: $ty:ty),*| -> $result:ty $body:block) => {{
        struct Each;
        impl Loop for Each {
            type Args = Operands;

            #[inline(always)]
            unsafe fn run(operands: &Operands) {
                const WIDTH: usize = if size_of::<$result>() $(* size_of::<$ty>())* == 1 { 2 * LANES } else { LANES };
                let (len, out, [$($arg,)* ..]) = (operands.len, operands.result as *mut $result, operands.args);
                let mut index = 0;
                // SAFETY: every index is below `len`, as a primitive may assume.
                unsafe {
                    while index + WIDTH <= len {
                        $(let $arg = $arg.read::<$ty, [$ty; WIDTH]>(index);)*
                        let mut results = [<$result>::default(); WIDTH];
                        for (lane, result) in results.iter_mut().enumerate() {
                            $(let $arg = $arg[lane];)*
                            *result = $body;
                        }
                        out.add(index).cast::<[$result; WIDTH]>().write_unaligned(results);
                        index += WIDTH;
                    }
                    for index in index..len {
                        $(let $arg = $arg.read::<$ty, $ty>(index);)*
                        out.add(index).write_unaligned($body);
                    }
                }
            }
        }
        widest::<Each>()
    }};
}

/// `None` if the storage is already that of a block.
pub fn load(storage: Storage) -> Option<Primitive> {
    Some(match storage {
        Storage::Bool => each!(|a: u8| -> u8 { (a != 0).into() }),
        Storage::I8 => each!(|a: i8| -> i64 { a.into() }),
        Storage::U8 => each!(|a: u8| -> i64 { a.into() }),
        Storage::I16 => each!(|a: i16| -> i64 { a.into() }),
        Storage::U16 => each!(|a: u16| -> i64 { a.into() }),
        Storage::I32 => each!(|a: i32| -> i64 { a.into() }),
        Storage::U32 => each!(|a: u32| -> i64 { a.into() }),
        Storage::F32 => each!(|a: f32| -> f64 { a.into() }),
        _ => return None,
    })
}

pub fn store(storage: Storage) -> Primitive {
    match (storage, storage.size()) {
        (Storage::Bool, _) => each!(|a: u8| -> u8 { a }),
        (Storage::F32, _) => each!(|a: f64| -> f32 { a as f32 }),
        (_, 1) => each!(|a: u64| -> u8 { a as u8 }),
        (_, 2) => each!(|a: u64| -> u16 { a as u16 }),
        (_, 4) => each!(|a: u64| -> u32 { a as u32 }),
        _ => each!(|a: u64| -> u64 { a }),
    }
}

/// `None` if the bits stay as they are.
pub fn unary(op: Unary) -> Option<Primitive> {
    /// 2⁶³. Keeping within it is quicker than a conversion that saturates.
    const LIMIT: f64 = -(i64::MIN as f64);
    macro_rules! words {
        ($($op:ident)*) => {
            match op {
                Unary::Bits | Unary::FromBits => return None,
                Unary::Not => each!(|a: u8| -> u8 { a ^ 1 }),
                Unary::FromBool => each!(|a: u8| -> u64 { a.into() }),
                Unary::IsFinite => each!(|a: f64| -> u8 { a.is_finite().into() }),
                Unary::ToInt => each!(|a: f64| -> i64 { (if a.abs() < LIMIT { a } else { -LIMIT }).to_int_unchecked() }),
                $(Unary::$op => each!(|a: u64| -> u64 { evaluate_unary(Unary::$op, a) }),)*
            }
        };
    }
    Some(words!(CountOnes LeadingZeros ToFloat UnsignedToFloat FNeg FAbs Sqrt Floor Ceil Nearest Trunc Single Half))
}

pub fn binary(op: Binary, operands: Ty) -> Primitive {
    macro_rules! words {
        ($($($op:ident)* => $result:ty;)*) => {
            match (op, operands) {
                (Binary::And, Ty::Bool) => each!(|a: u8, b: u8| -> u8 { a & b }),
                (Binary::Or, Ty::Bool) => each!(|a: u8, b: u8| -> u8 { a | b }),
                (Binary::Xor | Binary::Ne, Ty::Bool) => each!(|a: u8, b: u8| -> u8 { a ^ b }),
                (Binary::Eq, Ty::Bool) => each!(|a: u8, b: u8| -> u8 { a ^ b ^ 1 }),
                (Binary::FloorDiv, _) => widest::<Division<true, true>>(),
                (Binary::FloorMod, _) => widest::<Division<true, false>>(),
                (Binary::UDiv, _) => widest::<Division<false, true>>(),
                (Binary::URem, _) => widest::<Division<false, false>>(),
                (_, Ty::Bool) => unreachable!("{op} takes no booleans"),
                $($((Binary::$op, _) => {
                    each!(|a: u64, b: u64| -> $result { evaluate(Binary::$op, a, b).unwrap_or(0) as $result })
                })*)*
            }
        };
    }
    words! {
        Add Sub Mul Div And Or Xor Shl Shr UShr Min Max FAdd FSub FMul FDiv CopySign => u64;
        Eq Ne Lt Le ULt AddOverflows SubOverflows MulOverflows FEq FNe FLt FLe => u8;
    }
}

pub fn select(ty: Ty) -> Primitive {
    use std::hint::select_unpredictable as choose;
    match ty {
        Ty::Bool => each!(|condition: u8, yes: u8, no: u8| -> u8 { choose(condition != 0, yes, no) }),
        _ => each!(|condition: u8, yes: u64, no: u64| -> u64 { choose(condition != 0, yes, no) }),
    }
}

pub fn fma() -> Primitive {
    each!(|a: f64, b: f64, c: f64| -> f64 { a.mul_add(b, c) })
}

/// A routine that has a vector form.
pub fn vector_call(routine: Math) -> Option<Primitive> {
    struct Widest;

    impl Visitor for Widest {
        type Output = Primitive;

        fn visit<F: Function>(self) -> Primitive {
            widest::<Vector<F>>()
        }
    }

    let Math::Quick(function) = routine else { return None };
    has_fma().then(|| transcendental::visit(function, Widest))
}

/// If `PATCH`, the first two operands are those of an `Op::Patch`.
pub fn call<const PATCH: bool>(routine: Math) -> Primitive {
    macro_rules! caller {
        ($($place:literal: $ty:ty),* => $result:ty) => {{
            unsafe fn call<const PATCH: bool>(operands: &Operands) {
                let (args, first) = (&operands.args, if PATCH { 2 } else { 0 });
                // SAFETY: the routine has this signature, and every index is below `len`.
                unsafe {
                    let routine = std::mem::transmute::<usize, extern "C" fn($($ty),*) -> $result>(operands.routine);
                    for index in 0..operands.len {
                        let result = match PATCH && args[0].read::<u8, u8>(index) != 0 {
                            true => args[1].read::<$result, $result>(index),
                            false => routine($(args[first + $place].read::<$ty, $ty>(index)),*),
                        };
                        (operands.result as *mut $result).add(index).write_unaligned(result);
                    }
                }
            }
            call::<PATCH>
        }};
    }
    match routine.signature() {
        ([Ty::Float], _) => caller!(0: f64 => f64),
        ([Ty::Float, Ty::Float], _) => caller!(0: f64, 1: f64 => f64),
        ([Ty::Float, _], _) => caller!(0: f64, 1: i64 => f64),
        ([Ty::Float, _, _], _) => caller!(0: f64, 1: f64, 2: f64 => f64),
        ([Ty::Float, ..], _) => caller!(0: f64, 1: f64, 2: f64, 3: f64 => f64),
        ([_], _) => caller!(0: i64 => i64),
        ([_, _], Ty::Float) => caller!(0: i64, 1: i64 => f64),
        ([_, _], _) => caller!(0: i64, 1: i64 => i64),
        ([_, _, _], _) => caller!(0: i64, 1: i64, 2: i64 => i64),
        _ => caller!(0: i64, 1: i64, 2: i64, 3: i64 => i64),
    }
}

/// Sets the bits of `routine` in the word at `result` if any boolean of the block is true.
pub unsafe fn any(operands: &Operands) {
    // SAFETY: the operand has `len` booleans, since a uniform one is only asked about one.
    unsafe {
        let block = std::slice::from_raw_parts(operands.args[0].address as *const u8, operands.len);
        if block.iter().fold(0, |any, &it| any | it) != 0 {
            *(operands.result as *mut u64) |= operands.routine as u64;
        }
    }
}
