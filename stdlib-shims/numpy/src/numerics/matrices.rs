//! Products of stacks of matrices of any type, which every kind of product comes down to.

use pyp_arrays::{Array, Order, Shape, crew, for_each_run};
use pyp_numerics::products::{Ring, View};
use pyp_ufuncs::{DType, Fault, Faults, Scalar, promote};
use rustpython_vm::builtins::PyBaseExceptionRef;
use rustpython_vm::{PyResult, VirtualMachine};

use crate::convert::{cast_array, with_dtype};
use crate::{OrRaise, report};

/// What a product of this type is computed in.
pub(super) fn ring_of(dtype: DType) -> (Ring, DType) {
    match dtype {
        DType::Float16 | DType::Float32 => (Ring::Single, DType::Float32),
        DType::Float64 => (Ring::Double, dtype),
        DType::Complex64 | DType::Complex128 => (Ring::Complex, DType::Complex128),
        _ => (Ring::Integer, DType::Int64),
    }
}

/// The sum of the products of two vectors of one length. Faults are reported under `name`.
pub(super) fn vector_product(name: &str, a: &Array, b: &Array, vm: &VirtualMachine) -> PyResult<Scalar> {
    assert!(a.ndim() == 1 && a.shape == b.shape);
    if a.dtype == DType::Float64 && b.dtype == DType::Float64 && has_whole_steps(a) && has_whole_steps(b) {
        let (len, mut sum) = (a.shape[0], 0f64);
        let left = View { start: a.to_read(), rows: 1, columns: len, steps: [0, a.strides[0] / 8] };
        let right = View { start: b.to_read(), rows: len, columns: 1, steps: [b.strides[0] / 8, 0] };
        let out = View { start: (&raw mut sum).cast_const().cast(), rows: 1, columns: 1, steps: [1, 1] };
        // SAFETY: the views are the two arrays, whose type and alignment were just checked, and a local variable.
        unsafe { Ring::Double.multiply(out, left, right, crew::for_each) };
        if sum.is_finite() {
            return Ok(Scalar::float64(sum));
        }
    }
    let product = multiply(name, a.with_new_axis(0), b.with_new_axis(1), &[], promote(a.dtype, b.dtype), vm)?;
    Ok(product.first().expect("it is 1 by 1"))
}

/// Multiplies over the last two axes, which must fit. The others must broadcast to `stack`.
/// Faults are reported under `name`, unless it is empty.
pub(super) fn multiply(
    name: &str,
    a: Array,
    b: Array,
    stack: &[usize],
    dtype: DType,
    vm: &VirtualMachine,
) -> PyResult<Array> {
    let (ring, wide) = ring_of(dtype);
    let prepare = |input: Array| {
        let input = if input.dtype == wide || dtype.is_integer() { input } else { with_dtype(input, Some(dtype), vm)? };
        if input.dtype == wide && has_whole_steps(&input) { Ok(input) } else { cast_array(&input, wide, Order::K, vm) }
    };
    let (a, b) = (prepare(a)?, prepare(b)?);
    let [left, right] = [&a, &b].map(view_of);
    assert_eq!(left.columns, right.rows);
    let shape: Shape = stack.iter().copied().chain([left.rows, right.columns]).collect();
    if a.is_empty() || b.is_empty() {
        return Array::zeros(&shape, dtype).or_raise(vm);
    }
    let out = Array::unfilled(&shape, wide).or_raise(vm)?;
    let result = View { start: out.to_write(), ..view_of(&out) };
    let at = |offsets: [isize; 3]| {
        let moved = |view: View<u8>, at: usize| View { start: view.start.wrapping_offset(offsets[at]), ..view };
        // SAFETY: each view is one matrix of an aligned array of the ring's type, and `out` is new and in C order.
        unsafe { ring.multiply(moved(result, 0), moved(left, 1), moved(right, 2), crew::for_each) }
    };
    if stack.is_empty() {
        at([0; 3]);
    } else {
        let spread = |input: &Array| {
            let shape: Shape = stack.iter().chain(&input.shape[input.ndim() - 2..]).copied().collect();
            input.broadcast_to(&shape).or_raise(vm)
        };
        let (a, b) = (spread(&a)?, spread(&b)?);
        let strides = [&out, &a, &b].map(|array| &array.strides[..stack.len()]);
        for_each_run(stack, &strides, |offsets: &[isize], len: usize, steps: &[isize]| {
            (0..len as isize).for_each(|index| at([0, 1, 2].map(|operand| offsets[operand] + index * steps[operand])));
        });
    }
    if dtype.is_inexact() && !is_finite(&out) && !name.is_empty() {
        report(faults_of(&out, [a, b], vm)?, name, vm)?;
    }
    with_dtype(out, Some(dtype), vm)
}

/// Whether the elements are aligned, and the strides are whole elements.
fn has_whole_steps(array: &Array) -> bool {
    let whole = array.strides.iter().all(|&stride| stride as usize & (array.dtype.size() - 1) == 0);
    whole && array.to_read().addr() & (array.dtype.part().size() - 1) == 0
}

/// The first matrix of a stack.
pub(super) fn view_of(array: &Array) -> View<u8> {
    let (at, shift) = (array.ndim() - 2, array.dtype.size().trailing_zeros());
    let steps = [array.strides[at] >> shift, array.strides[at + 1] >> shift];
    View { start: array.to_read(), rows: array.shape[at], columns: array.shape[at + 1], steps }
}

/// Of a packed array of single or double precision.
fn is_finite(array: &Array) -> bool {
    !holds(array, |x| !x.is_finite())
}

#[inline]
fn holds(array: &Array, test: impl Fn(f64) -> bool) -> bool {
    match array.dtype {
        DType::Float32 => array.as_slice::<f32>().iter().fold(false, |any, &x| any | test(x.into())),
        _ => array.as_slice::<f64>().iter().fold(false, |any, &x| any | test(x)),
    }
}

/// Judges by what the result has that the inputs lack.
#[cold]
fn faults_of(out: &Array, [a, b]: [Array; 2], vm: &VirtualMachine) -> PyResult<Faults> {
    let (a, b) = (a.packed(out.dtype).or_raise(vm)?, b.packed(out.dtype).or_raise(vm)?);
    let mut faults = Faults::NONE;
    if is_finite(&a) && is_finite(&b) {
        faults |= Fault::Overflow.into();
    }
    if holds(out, f64::is_nan) && !holds(&a, f64::is_nan) && !holds(&b, f64::is_nan) {
        faults |= Fault::Invalid.into();
    }
    Ok(faults)
}

pub(super) fn core_mismatch(
    name: &str,
    operand: &str,
    axis: usize,
    [found, expected]: [usize; 2],
    signature: &str,
    vm: &VirtualMachine,
) -> PyBaseExceptionRef {
    vm.new_value_error(format!(
        "{name}: {operand} has a mismatch in its core dimension {axis}, with gufunc signature {signature} (size \
         {found} is different from {expected})"
    ))
}

pub(super) fn too_few_axes(
    name: &str,
    operand: &str,
    [found, needed]: [usize; 2],
    signature: &str,
    vm: &VirtualMachine,
) -> PyBaseExceptionRef {
    vm.new_value_error(format!(
        "{name}: {operand} does not have enough dimensions (has {found}, gufunc core with signature {signature} \
         requires {needed})"
    ))
}
