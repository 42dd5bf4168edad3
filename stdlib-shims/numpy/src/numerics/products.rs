//! `dot`, `vdot`, `inner`, `matmul` with its operators, and `correlate`.

use num_complex::Complex64;
use pyp_arrays::{Array, Input, MAX_AXES, Order, Shape, broadcast_shapes, show_shape};
use pyp_numerics::products::View;
use pyp_ufuncs::{Casting, DType, Kind, can_cast, promote};
use rustpython_vm::builtins::{PyList, PyTuple};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyResult, VirtualMachine};

use super::matrices::{core_mismatch, multiply, ring_of, too_few_axes, vector_product, view_of};
use crate::convert::{as_array_object, as_element, as_index, cast_array, cast_into, with_dtype};
use crate::ufunc::run::ufunc_type_error;
use crate::{
    Names, OrRaise, as_array, bind, new_array, new_result, new_scalar, to_array, to_casting, to_optional_dtype,
    to_order, to_text,
};

const MATMUL: &str = "(n?,k),(k,m?)->(n?,m?)";

pub(super) fn define(names: &mut Names) {
    names.function("dot", dot);
    names.array_method("dot", dot);
    names.function("vdot", vdot);
    names.function("inner", inner);
    names.function("matmul", matmul);
    names.function("correlate", correlate);
    let slots = &names.array_slots().as_number;
    slots.matrix_multiply.store(Some(operator));
    slots.right_matrix_multiply.store(Some(operator));
    slots.inplace_matrix_multiply.store(Some(in_place));
}

fn dot(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([a, b], [out]) = bind("dot", ["a", "b"], ["out"], args, vm)?;
    let (a, b) = (to_array(&a, None, vm)?, to_array(&b, None, vm)?);
    let Some(out) = out else { return contract("dot", a, b, vm) };
    let target = as_array(&out).ok_or_else(|| vm.new_type_error("'out' must be an array"))?;
    let result = to_array(&*contract("dot", a, b, vm)?, None, vm)?;
    if target.dtype != result.dtype || target.ndim() != result.ndim() || !target.is_c_contiguous() || !target.writable {
        return Err(vm.new_value_error(
            "output array is not acceptable (must have the right datatype, number of dimensions, and be a C-Array)",
        ));
    }
    if target.shape != result.shape {
        return Err(vm.new_value_error("output array has wrong dimensions"));
    }
    cast_into(&target, Input::Array(&result), vm)?;
    Ok(if result.ndim() == 0 { new_result(result, vm) } else { out })
}

fn inner(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([a, b], []) = bind("inner", ["a", "b"], [], args, vm)?;
    let (a, b) = (to_array(&a, None, vm)?, to_array(&b, None, vm)?);
    let b = if a.ndim() > 0 && b.ndim() > 1 { b.with_axes_swapped(b.ndim() - 2, b.ndim() - 1) } else { b };
    contract("", a, b, vm)
}

fn vdot(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([a, b], []) = bind("vdot", ["a", "b"], [], args, vm)?;
    let (a, b) = (to_array(&a, None, vm)?, to_array(&b, None, vm)?);
    let len = a.size();
    if b.size() != len {
        return Err(vm.new_value_error(format!("cannot reshape array of size {} into shape ({len},)", b.size())));
    }
    let (a, b) = (reshaped(conjugate(a, vm)?, &[len], vm)?, reshaped(b, &[len], vm)?);
    Ok(new_scalar(vector_product("", &a, &b, vm)?, vm))
}

/// Sums over the last axis of `a` and the last but one of `b`. With no `name`, faults go unreported.
fn contract(name: &str, a: Array, b: Array, vm: &VirtualMachine) -> PyResult {
    if a.ndim() == 0 || b.ndim() == 0 {
        return vm._mul(&new_array(a, vm), &new_array(b, vm));
    }
    let (last, across) = (a.ndim() - 1, b.ndim().saturating_sub(2));
    let (depth, other) = (a.shape[last], b.shape[across]);
    if depth != other {
        let (first, second) = (show_shape(&a.shape), show_shape(&b.shape));
        let message =
            format!("shapes {first} and {second} not aligned: {depth} (dim {last}) != {other} (dim {across})");
        return Err(vm.new_value_error(message));
    }
    if a.ndim() == 1 && b.ndim() == 1 {
        return Ok(new_scalar(vector_product(name, &a, &b, vm)?, vm));
    }
    if a.ndim() <= 2 && b.ndim() <= 2 {
        return Ok(new_array(stacked_product(name, a, b, vm)?, vm));
    }
    let dtype = promote(a.dtype, b.dtype);
    let b = if across > 0 { b.with_axis_moved(across, 0) } else { b };
    let shape: Shape = a.shape[..last].iter().chain(&b.shape[1..]).copied().collect();
    if shape.len() > MAX_AXES {
        return Err(vm.new_value_error("dot: too many dimensions in result"));
    }
    let (rows, columns) = (a.shape[..last].iter().product(), b.shape[1..].iter().product());
    let (a, b) = (reshaped(a, &[rows, depth], vm)?, reshaped(b, &[depth, columns], vm)?);
    Ok(new_array(reshaped(multiply(name, a, b, &[], dtype, vm)?, &shape, vm)?, vm))
}

fn matmul(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    if args.kwargs.contains_key("axes") {
        return crate::from_package("_products", "_matmul_along", vm)?.call(args, vm);
    }
    let ([a, b], [out, dtype, casting, order]) =
        bind("matmul", ["x1", "x2"], ["out", "*dtype", "casting", "order"], args, vm)?;
    let (a, b) = (to_array(&a, None, vm)?, to_array(&b, None, vm)?);
    let (casting, order) = (to_casting(casting, Casting::SameKind, vm)?, to_order(order, Order::K, vm)?);
    let dtype = to_optional_dtype(dtype, vm)?.unwrap_or(promote(a.dtype, b.dtype));
    check_cast("input 0", a.dtype, dtype, casting, vm)?;
    check_cast("input 1", b.dtype, dtype, casting, vm)?;
    let result = stacked_product("matmul", with_dtype(a, Some(dtype), vm)?, with_dtype(b, Some(dtype), vm)?, vm)?;
    match out {
        Some(out) => deliver(&result, out, casting, vm),
        None if order == Order::F => Ok(new_result(result.copy(order).or_raise(vm)?, vm)),
        None => Ok(new_result(result, vm)),
    }
}

fn operator(a: &PyObject, b: &PyObject, vm: &VirtualMachine) -> PyResult {
    Ok(match (to_operand(a, vm)?, to_operand(b, vm)?) {
        (Some(a), Some(b)) if a.ndim() == 1 && a.shape == b.shape => {
            new_scalar(vector_product("matmul", &a, &b, vm)?, vm)
        }
        (Some(a), Some(b)) => new_result(stacked_product("matmul", a, b, vm)?, vm),
        _ => vm.ctx.not_implemented(),
    })
}

fn in_place(this: &PyObject, b: &PyObject, vm: &VirtualMachine) -> PyResult {
    let (Some(a), Some(b)) = (to_operand(this, vm)?, to_operand(b, vm)?) else { return Ok(vm.ctx.not_implemented()) };
    if a.ndim() < 1 || b.ndim() < 2 {
        return Err(vm.new_value_error(
            "inplace matrix multiplication requires the first operand to have at least one and the second at least two \
             dimensions.",
        ));
    }
    deliver(&stacked_product("matmul", a, b, vm)?, this.to_owned(), Casting::SameKind, vm)
}

/// `None` for an object that is no array, or that asks for its own `@` to be used.
fn to_operand(object: &PyObject, vm: &VirtualMachine) -> PyResult<Option<Array>> {
    if let Some(array) = as_array(object) {
        return Ok(Some(array));
    }
    let is_plain =
        object.downcastable::<PyList>() || object.downcastable::<PyTuple>() || as_element(object, None, vm).is_some();
    if is_plain || object.class().is(vm.ctx.types.range_type) {
        return to_array(object, None, vm).map(Some);
    }
    if ["__array_ufunc__", "__array_priority__"]
        .into_iter()
        .any(|name| object.class().has_attr(vm.ctx.intern_str(name)))
    {
        return Ok(None);
    }
    Ok(as_array_object(object, vm)?.map(|found| found.array()))
}

/// As `matmul`. Faults are reported under `name`.
fn stacked_product(name: &str, a: Array, b: Array, vm: &VirtualMachine) -> PyResult<Array> {
    if let Some(at) = [&a, &b].iter().position(|input| input.ndim() == 0) {
        return Err(too_few_axes("matmul", &format!("Input operand {at}"), [0, 1], MATMUL, vm));
    }
    let (is_row, is_column, dtype) = (a.ndim() == 1, b.ndim() == 1, promote(a.dtype, b.dtype));
    let (a, b) = (if is_row { a.with_new_axis(0) } else { a }, if is_column { b.with_new_axis(1) } else { b });
    let ((a_stack, a_core), (b_stack, b_core)) = (a.shape.split_at(a.ndim() - 2), b.shape.split_at(b.ndim() - 2));
    if a_core[1] != b_core[0] {
        return Err(core_mismatch("matmul", "Input operand 1", 0, [b_core[0], a_core[1]], MATMUL, vm));
    }
    let stack = if a_stack == b_stack { a_stack.into() } else { broadcast_shapes(&[a_stack, b_stack]).or_raise(vm)? };
    let mut result = multiply(name, a, b, &stack, dtype, vm)?;
    for (axis, _) in [(stack.len() + 1, is_column), (stack.len(), is_row)].into_iter().filter(|it| it.1) {
        result.shape.remove(axis);
        result.strides.remove(axis);
    }
    Ok(result)
}

fn deliver(result: &Array, out: PyObjectRef, casting: Casting, vm: &VirtualMachine) -> PyResult {
    let out = match out.downcast_ref::<PyTuple>().map(|tuple| tuple.as_slice()) {
        Some([only]) => only.clone(),
        _ => out,
    };
    let target = as_array(&out).ok_or_else(|| vm.new_type_error("return arrays must be of ArrayType"))?;
    check_cast("output", result.dtype, target.dtype, casting, vm)?;
    let core = result.ndim().min(2);
    let Some(start) = target.ndim().checked_sub(core) else {
        return Err(too_few_axes("matmul", "Output operand 0", [target.ndim(), core], MATMUL, vm));
    };
    for (axis, (&found, &expected)) in
        target.shape[start..].iter().zip(&result.shape[result.ndim() - core..]).enumerate()
    {
        if found != expected {
            return Err(core_mismatch("matmul", "Output operand 0", axis, [found, expected], MATMUL, vm));
        }
    }
    cast_into(&target, Input::Array(&result.broadcast_to(&target.shape).or_raise(vm)?), vm)?;
    Ok(out)
}

fn check_cast(operand: &str, from: DType, to: DType, rule: Casting, vm: &VirtualMachine) -> PyResult<()> {
    if can_cast(from, to, rule) {
        return Ok(());
    }
    let types = format!("from dtype('{from}') to dtype('{to}')");
    Err(ufunc_type_error(format!("Cannot cast ufunc 'matmul' {operand} {types} with casting rule '{rule}'"), vm))
}

fn correlate(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([a, v], [mode]) = bind("correlate", ["a", "v"], ["mode"], args, vm)?;
    let mode = mode.map_or(Ok(0), |mode| to_mode(&mode, vm))?;
    let (a, v) = (to_sequence(&a, "first", vm)?, to_sequence(&v, "second", vm)?);
    let dtype = promote(a.dtype, v.dtype);
    let (ring, wide) = ring_of(dtype);
    let [a, v] = [a, conjugate(v, vm)?].map(|input| input.with_new_axis(0).packed(wide).or_raise(vm));
    // The shorter one slides along the longer, and exchanging them reverses the result.
    let (a, v) = (a?, v?);
    let exchanged = a.size() < v.size();
    let (signal, kernel) = if exchanged { (v, a) } else { (a, v) };
    let (long, short) = (signal.size(), kernel.size());
    let (len, lead) = [(long - short + 1, 0), (long, short / 2), (long + short - 1, short - 1)][mode];
    let out = Array::unfilled(&[1, len], wide).or_raise(vm)?;
    // SAFETY: each is one packed row of the ring's type, and `out` is new.
    unsafe {
        ring.correlate(View { start: out.to_write(), ..view_of(&out) }, view_of(&signal), view_of(&kernel), lead)
    };
    let out = if exchanged { out.sliced(1, len - 1, len, -1) } else { out };
    Ok(new_array(out.at(0, 0).packed(dtype).or_raise(vm)?, vm))
}

fn to_mode(mode: &PyObject, vm: &VirtualMachine) -> PyResult<usize> {
    match as_index(mode, vm) {
        Some(number @ 0..=2) => Ok(number as usize),
        Some(_) => Err(vm.new_value_error("integer convolve/correlate mode must be 0, 1, or 2")),
        None => {
            let name = to_text(mode, "mode", vm)?;
            let found = ["valid", "same", "full"].iter().position(|known| *known == name);
            found.ok_or_else(|| {
                vm.new_value_error(format!("mode must be one of 'valid', 'same', or 'full' (got '{name}')"))
            })
        }
    }
}

fn to_sequence(object: &PyObject, which: &str, vm: &VirtualMachine) -> PyResult<Array> {
    let array = to_array(object, None, vm)?;
    match array.shape[..] {
        [] => Err(vm.new_value_error("object of too small depth for desired array")),
        [0] => Err(vm.new_value_error(format!("{which} array argument cannot be empty"))),
        [_] => Ok(array),
        _ => Err(vm.new_value_error("object too deep for desired array")),
    }
}

fn conjugate(array: Array, vm: &VirtualMachine) -> PyResult<Array> {
    if array.dtype.kind() != Kind::Complex {
        return Ok(array);
    }
    let mut copy = cast_array(&array, DType::Complex128, Order::C, vm)?;
    copy.as_mut_slice().iter_mut().for_each(|item: &mut Complex64| *item = item.conj());
    with_dtype(copy, Some(array.dtype), vm)
}

fn reshaped(array: Array, shape: &[usize], vm: &VirtualMachine) -> PyResult<Array> {
    match array.reshaped_view(shape) {
        Some(view) => Ok(view),
        None => Ok(array.copy(Order::C).or_raise(vm)?.reshaped_view(shape).expect("it is contiguous")),
    }
}
