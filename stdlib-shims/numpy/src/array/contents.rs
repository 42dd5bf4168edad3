//! An array's contents as something else: Python numbers, lists, bytes, text, or a copy.

use pyp_arrays::{Array, Order, check_position, with_room};
use pyp_ufuncs::{Casting, Kind, Scalar, Ufunc};
use rustpython_vm::builtins::{PyStr, PyTuple};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::types::PyComparisonOp;
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyRef, PyResult, VirtualMachine};

use super::PyArray;
use super::flat::check_flat_position;
use crate::convert::cast_array;
use crate::dtype::relations::check_cast;
use crate::scalar::methods::is_nonzero;
use crate::ufunc::new_ufunc;
use crate::{
    Names, OrRaise, as_array, bind, check_placement, from_package, new_array, new_item, new_result, to_array,
    to_casting, to_dtype, to_flag, to_isize, to_order,
};

pub(crate) fn define(names: &mut Names) {
    names.constant("ndarray", names.array.to_owned());
    names.make_generic(names.array);
    let slots = names.array_slots();
    slots.repr.store(Some(|this, vm| printed("array_repr", this, vm)));
    slots.str.store(Some(|this, vm| printed("array_str", this, vm)));
    slots.as_number.boolean.store(Some(|this, vm| truth(this.obj, vm)));
    slots.as_number.int.store(Some(|this, vm| vm.ctx.types.int_type.as_object().call((lone_item(this.obj, vm)?,), vm)));
    slots
        .as_number
        .float
        .store(Some(|this, vm| vm.ctx.types.float_type.as_object().call((lone_item(this.obj, vm)?,), vm)));
    slots.as_number.index.store(Some(|this, vm| index(this.obj, vm)));
    slots.as_sequence.contains.store(Some(|this, value, vm| contains(this.obj, value, vm)));
    names.array_method("__complex__", |args, vm| {
        vm.ctx.types.complex_type.as_object().call((lone_item(&args.args[0], vm)?,), vm)
    });
    names.array_method("__format__", format);
    names.array_method("__sizeof__", size_in_memory);
    names.method("item", item);
    names.method("tolist", to_list);
    names.method("tobytes", to_bytes);
    names.method("astype", astype);
    names.method("conj", conjugate);
    names.method("conjugate", conjugate);
    names.method("to_device", to_device);
    names.method("copy", |args, vm| copy(args, Order::C, vm));
    names.function("copy", |args, vm| copy(args, Order::K, vm));
    names.method("__copy__", |args, vm| copy(args, Order::K, vm));
    names.method("__deepcopy__", |args, vm| copy(vec![args.args[0].clone()].into(), Order::K, vm));
    names.method("tofile", |args, vm| from_package("_files", "tofile", vm)?.call(args, vm));
    names.method("dump", |args, vm| from_package("_files", "dump", vm)?.call(args, vm));
}

/// The elements' bytes, in C or F order.
pub(super) fn bytes_of(array: &Array, order: Order, vm: &VirtualMachine) -> PyResult {
    let ordered = array.permuted(&array.axes_in(order));
    let packed = if ordered.is_c_contiguous() { ordered } else { ordered.copy(Order::C).or_raise(vm)? };
    let mut bytes = with_room(packed.size() * packed.dtype.size()).or_raise(vm)?;
    bytes.extend_from_slice(packed.as_slice());
    Ok(vm.ctx.new_bytes(bytes).into())
}

fn printed(how: &'static str, this: &PyObject, vm: &VirtualMachine) -> PyResult<PyRef<PyStr>> {
    from_package("_printing", how, vm)?.call((this.to_owned(),), vm)?.try_into_value(vm)
}

fn format(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this, spec], []) = bind("__format__", ["self", "format_spec"], [], args, vm)?;
    let spec: PyRef<PyStr> = spec.try_into_value(vm)?;
    match lone_element(&this) {
        Some(value) => Ok(vm.format(&new_item(value, vm), spec)?.into()),
        None if spec.is_empty() => Ok(this.str(vm)?.into()),
        None => Err(vm.new_type_error("unsupported format string passed to numpy.ndarray.__format__")),
    }
}

fn truth(this: &PyObject, vm: &VirtualMachine) -> PyResult<bool> {
    let array = PyArray::of(this, vm)?.array();
    match array.first() {
        Some(value) if array.size() == 1 => Ok(is_nonzero(value)),
        Some(_) => Err(vm.new_value_error(
            "The truth value of an array with more than one element is ambiguous. Use a.any() or a.all()",
        )),
        None => Err(vm.new_value_error(
            "The truth value of an empty array is ambiguous. Use `array.size > 0` to check that an array is not empty.",
        )),
    }
}

/// That of an array with no axes.
fn lone_element(this: &PyObject) -> Option<Scalar> {
    as_array(this).filter(|array| array.ndim() == 0)?.first()
}

fn lone_item(this: &PyObject, vm: &VirtualMachine) -> PyResult {
    let item = lone_element(this).map(|value| new_item(value, vm));
    item.ok_or_else(|| vm.new_type_error("only 0-dimensional arrays can be converted to Python scalars"))
}

fn index(this: &PyObject, vm: &VirtualMachine) -> PyResult {
    let item = lone_element(this).filter(|value| value.dtype.is_integer()).map(|value| new_item(value, vm));
    item.ok_or_else(|| vm.new_type_error("only integer scalar arrays can be converted to a scalar index"))
}

fn contains(this: &PyObject, value: &PyObject, vm: &VirtualMachine) -> PyResult<bool> {
    let equal = this.to_owned().rich_compare(value.to_owned(), PyComparisonOp::Eq, vm)?;
    Ok(pyp_arrays::count_nonzero(&to_array(&equal, None, vm)?).or_raise(vm)? > 0)
}

/// What NumPy reports, since lessons compare it with the size of a list.
fn size_in_memory(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this], []) = bind("__sizeof__", ["self"], [], args, vm)?;
    let this = PyArray::of(&this, vm)?;
    let array = this.array();
    let owned = if this.owns_data() { array.size() * array.dtype.size() } else { 0 };
    Ok(vm.new_pyobj(96 + 16 * array.ndim() + owned))
}

fn item(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    if let Some(error) = args.check_kwargs_empty(vm) {
        return Err(error);
    }
    if let Some(value) = crate::as_scalar(&args.args[0]).filter(|_| args.args.len() == 1) {
        return Ok(new_item(value, vm));
    }
    let array = to_array(&args.args[0], None, vm)?;
    let positions = match &args.args[1..] {
        [only] => only.downcast_ref::<PyTuple>().map_or(&args.args[1..], |tuple| tuple.as_slice()),
        positions => positions,
    };
    let flat = match positions {
        [] if array.size() == 1 => 0,
        [] => return Err(vm.new_value_error("can only convert an array of size 1 to a Python scalar")),
        [position] if array.ndim() != 1 => check_flat_position(to_isize(position, vm)?, array.size(), vm)?,
        _ if positions.len() != array.ndim() => return Err(vm.new_value_error("incorrect number of indices for array")),
        _ => positions.iter().zip(&array.shape).enumerate().try_fold(0, |flat, (axis, (position, &len))| {
            PyResult::Ok(flat * len + check_position(to_isize(position, vm)?, len, axis).or_raise(vm)?)
        })?,
    };
    Ok(new_item(array.flat_element(flat).expect("the position has been checked"), vm))
}

fn to_list(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this], []) = bind("tolist", ["self"], [], args, vm)?;
    let array = to_array(&this, None, vm)?;
    // Fails at once if the lists could never fit.
    let most_items = array.shape.iter().take_while(|&&len| len > 0).product::<usize>();
    if most_items > 1 << 32 {
        with_room::<PyObjectRef>(most_items).or_raise(vm)?;
    }
    nested_lists(&array, 0, 0, vm)
}

fn nested_lists(array: &Array, axis: usize, offset: isize, vm: &VirtualMachine) -> PyResult {
    let (start, dtype) = (array.to_read(), array.dtype);
    // SAFETY: it is called only with the offsets of elements.
    let item = |offset| new_item(unsafe { Scalar::read(dtype, start.offset(offset)) }, vm);
    let Some(&len) = array.shape.get(axis) else { return Ok(item(offset)) };
    let offsets = (0..len as isize).map(|at| offset + at * array.strides[axis]);
    let mut items = with_room(len).or_raise(vm)?;
    if axis + 1 == array.ndim() {
        items.extend(offsets.map(item));
    } else {
        for offset in offsets {
            items.push(nested_lists(array, axis + 1, offset, vm)?);
        }
    }
    Ok(vm.ctx.new_list(items).into())
}

fn to_bytes(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this], [order]) = bind("tobytes", ["self"], ["order"], args, vm)?;
    let order = to_order(order, Order::C, vm)?;
    bytes_of(&to_array(&this, None, vm)?, if order == Order::K { Order::C } else { order }, vm)
}

fn copy(args: FuncArgs, default: Order, vm: &VirtualMachine) -> PyResult {
    let ([object], [order, _]) = bind("copy", ["a"], ["order", "subok"], args, vm)?;
    Ok(new_array(to_array(&object, None, vm)?.copy(to_order(order, default, vm)?).or_raise(vm)?, vm))
}

/// Whether an array may stand for a copy of itself in this order.
pub(crate) fn has_order(array: &Array, order: Order) -> bool {
    match order {
        Order::C => array.is_c_contiguous(),
        Order::F => array.is_f_contiguous(),
        Order::A => array.is_c_contiguous() || array.is_f_contiguous(),
        Order::K => true,
    }
}

fn astype(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this, dtype], [order, casting, _, copy]) =
        bind("astype", ["self", "dtype"], ["order", "casting", "subok", "copy"], args, vm)?;
    let (array, dtype, order) = (to_array(&this, None, vm)?, to_dtype(&dtype, vm)?, to_order(order, Order::K, vm)?);
    let keeps_values =
        |rule: &PyObjectRef| rule.downcast_ref::<PyStr>().is_some_and(|it| it.to_str() == Some("same_value"));
    if casting.as_ref().is_some_and(keeps_values) {
        let cast = cast_array(&array, dtype, order, vm)?;
        return check_values_survive(&array, &cast, vm).map(|()| new_array(cast, vm));
    }
    check_cast(array.dtype, dtype, to_casting(casting, Casting::Unsafe, vm)?, array.ndim() == 0, vm)?;
    if dtype == array.dtype && !to_flag(copy, true, vm)? && has_order(&array, order) {
        return Ok(this);
    }
    Ok(new_array(cast_array(&array, dtype, order, vm)?, vm))
}

fn check_values_survive(array: &Array, cast: &Array, vm: &VirtualMachine) -> PyResult<()> {
    let pairs = (0..).map_while(|position| array.flat_element(position).zip(cast.flat_element(position)));
    for (before, after) in pairs {
        // Python compares its numbers exactly, whatever their types.
        let (before, after) = (new_item(before, vm), new_item(after, vm));
        let equal =
            |a: &PyObjectRef, b: &PyObjectRef| a.clone().rich_compare(b.clone(), PyComparisonOp::Eq, vm)?.is_true(vm);
        if !equal(&before, &after)? && (equal(&before, &before)? || equal(&after, &after)?) {
            return Err(vm.new_value_error(format!("could not cast 'same_value' {} to {}", array.dtype, cast.dtype)));
        }
    }
    Ok(())
}

/// A real array is its own conjugate, and is not copied.
fn conjugate(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this], [out]) = bind("conjugate", ["self"], ["out"], args, vm)?;
    if out.is_none() && to_array(&this, None, vm)?.dtype.kind() != Kind::Complex {
        return Ok(this);
    }
    new_ufunc(Ufunc::Conjugate).call((this, out), vm)
}

fn to_device(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this, device], []) = bind("to_device", ["self", "device"], [], args, vm)?;
    check_placement(Some(device), None, vm).map(|()| this)
}

/// Puts a result into `out`, or makes an object of it if there is none.
pub(crate) fn deliver(
    result: Array,
    out: Option<PyObjectRef>,
    mismatch: fn() -> pyp_arrays::Error,
    vm: &VirtualMachine,
) -> PyResult {
    let Some(out) = out else { return Ok(new_result(result, vm)) };
    let target = as_array(&out).ok_or_else(|| vm.new_type_error("output must be an array"))?;
    if target.shape != result.shape {
        return Err(crate::raise(mismatch(), vm));
    }
    crate::convert::cast_into(&target, pyp_arrays::Input::Array(&result), vm).map(|()| out)
}
