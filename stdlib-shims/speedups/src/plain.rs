//! Values that can be compared without running Python code, and so while a list is locked.
//!
//! They are exact ints, bools, floats, strings, bytes, `None`, and tuples of those. `None` from a function here means
//! only that the VM must be asked.

use std::cmp::Ordering;

use malachite_bigint::BigInt;
use num_traits::ToPrimitive;
use rustpython_vm::builtins::{PyBytes, PyFloat, PyInt, PyStr, PyTuple};
use rustpython_vm::{AsObject, PyObject, PyObjectRef, VirtualMachine};

/// How many levels of tuples are entered. Deeper ones are left to the VM, which watches its stack.
const DEPTH: u32 = 4;

#[derive(Clone, Copy)]
pub(crate) enum Plain<'a> {
    Int(&'a BigInt),
    Float(f64),
    /// In the VM's encoding, where bytes are in the order of their code points.
    Str(&'a [u8]),
    Bytes(&'a [u8]),
    /// Its items may be anything.
    Tuple(&'a [PyObjectRef]),
    Nothing,
}

impl<'a> Plain<'a> {
    #[inline(always)]
    pub(crate) fn of(object: &'a PyObject, vm: &VirtualMachine) -> Option<Self> {
        Some(if let Some(int) = object.downcast_ref_if_exact::<PyInt>(vm) {
            Self::Int(int.as_bigint())
        } else if let Some(float) = object.downcast_ref_if_exact::<PyFloat>(vm) {
            Self::Float(float.to_f64())
        } else if let Some(text) = object.downcast_ref_if_exact::<PyStr>(vm) {
            Self::Str(text.as_bytes())
        } else if let Some(tuple) = object.downcast_ref_if_exact::<PyTuple>(vm) {
            Self::Tuple(tuple.as_slice())
        } else if let Some(bytes) = object.downcast_ref_if_exact::<PyBytes>(vm) {
            Self::Bytes(bytes.as_bytes())
        } else if object.class().is(vm.ctx.types.bool_type) {
            Self::Int(object.downcast_ref::<PyInt>()?.as_bigint())
        } else if vm.is_none(object) {
            Self::Nothing
        } else {
            return None;
        })
    }
}

/// What `<` and `>` would show. A NaN has no order.
#[inline]
pub(crate) fn order(a: &PyObject, b: &PyObject, vm: &VirtualMachine) -> Option<Ordering> {
    order_within(DEPTH, a, b, vm)
}

/// The order of two tuples or two lists with these items.
pub(crate) fn order_of_items(a: &[PyObjectRef], b: &[PyObjectRef], vm: &VirtualMachine) -> Option<Ordering> {
    order_of_items_within(DEPTH, a, b, vm)
}

/// `a is b or a == b`, which is how containers compare their items.
#[inline]
pub(crate) fn same(a: &PyObject, b: &PyObject, vm: &VirtualMachine) -> Option<bool> {
    same_within(DEPTH, a, b, vm)
}

/// Whether two tuples with these items are equal.
pub(crate) fn same_items(a: &[PyObjectRef], b: &[PyObjectRef], vm: &VirtualMachine) -> Option<bool> {
    same_items_within(DEPTH, a, b, vm)
}

#[inline(always)]
fn order_within(depth: u32, a: &PyObject, b: &PyObject, vm: &VirtualMachine) -> Option<Ordering> {
    match (Plain::of(a, vm)?, Plain::of(b, vm)?) {
        (Plain::Int(a), Plain::Int(b)) => Some(a.cmp(b)),
        (Plain::Str(a), Plain::Str(b)) | (Plain::Bytes(a), Plain::Bytes(b)) => Some(a.cmp(b)),
        (Plain::Tuple(a), Plain::Tuple(b)) => order_of_items_within(depth.checked_sub(1)?, a, b, vm),
        (a, b) => exact_float(a)?.partial_cmp(&exact_float(b)?),
    }
}

fn order_of_items_within(depth: u32, a: &[PyObjectRef], b: &[PyObjectRef], vm: &VirtualMachine) -> Option<Ordering> {
    for (a, b) in a.iter().zip(b).filter(|(a, b)| !a.is(*b)) {
        let order = order_within(depth, a, b, vm)?;
        if order.is_ne() {
            return Some(order);
        }
    }
    Some(a.len().cmp(&b.len()))
}

#[inline(always)]
fn same_within(depth: u32, a: &PyObject, b: &PyObject, vm: &VirtualMachine) -> Option<bool> {
    if a.is(b) {
        return Some(true);
    }
    match (Plain::of(a, vm)?, Plain::of(b, vm)?) {
        (Plain::Int(a), Plain::Int(b)) => Some(a == b),
        (Plain::Str(a), Plain::Str(b)) | (Plain::Bytes(a), Plain::Bytes(b)) => Some(a == b),
        (Plain::Tuple(a), Plain::Tuple(b)) => same_items_within(depth.checked_sub(1)?, a, b, vm),
        (a @ (Plain::Int(_) | Plain::Float(_)), b @ (Plain::Int(_) | Plain::Float(_))) => {
            Some(exact_float(a)? == exact_float(b)?)
        }
        // Under `-b`, comparing bytes with another type may warn.
        (Plain::Bytes(_), _) | (_, Plain::Bytes(_)) => None,
        _ => Some(false),
    }
}

fn same_items_within(depth: u32, a: &[PyObjectRef], b: &[PyObjectRef], vm: &VirtualMachine) -> Option<bool> {
    for (a, b) in a.iter().zip(b) {
        if !same_within(depth, a, b, vm)? {
            return Some(false);
        }
    }
    Some(a.len() == b.len())
}

#[inline]
fn exact_float(number: Plain<'_>) -> Option<f64> {
    match number {
        Plain::Float(float) => Some(float),
        Plain::Int(int) => int.to_i64().filter(|int| int.unsigned_abs() <= 1 << 53).map(|int| int as f64),
        _ => None,
    }
}
